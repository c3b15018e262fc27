//! Replays two years of a city hotel's real bookings through the API, in their original order.

mod comparison;
mod hotel;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use futures::{StreamExt, TryStreamExt, stream};
use indicatif::ProgressBar;
use jiff::civil::Date;
use roomnight_testkit::{
    Client, Reply, Request, Stack, date_from_today,
    demand::{self, Row},
    get_id,
};
use serde_json::{Value, json};
use tokio::{sync::OnceCell, time::sleep};

use self::comparison::Totals;
use crate::records::{AuditReport, Booking, Records};

/// An event starts only when all events at least this many positions before it have finished.
const MAX_IN_FLIGHT: usize = 256;
/// The timeout for one request, and for the refunds that follow the last request.
const COMPLETION_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Args)]
pub struct BookingsTest {
    /// hotel_bookings.csv of "Hotel booking demand datasets", plain or as .gz
    path: PathBuf,
    /// Replay only this many rows, from the top of the file
    #[arg(long)]
    rows: Option<usize>,
    /// Print the expected totals, and replay nothing
    #[arg(long)]
    count_only: bool,
}

/// A booking or a cancellation. Events are replayed in their sort order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    date: Date,
    is_cancellation: bool,
    row: usize,
}

/// The id of a row's booking, or the problem document that rejected it.
type Outcome = Result<String, Value>;

impl BookingsTest {
    pub async fn run(self, binary: &Path) -> Result<Vec<String>> {
        let rows = read_city_rows(&self.path, date_from_today(2).parse()?);
        let mut rows = rows.with_context(|| format!("cannot read {}", self.path.display()))?;
        rows.truncate(self.rows.unwrap_or(usize::MAX));
        println!("{} rows\nexpected: {}", rows.len(), Totals::from_rows(&rows));
        if self.count_only {
            return Ok(Vec::new());
        }
        let stack = Stack::start(binary, &["--no-demo"]).await;
        let violations = replay_and_check(&stack, &rows).await;
        stack.stop().await;
        violations
    }
}

/// Reads the city hotel's rows, and shifts their stays so that the first starts on `first_night`.
fn read_city_rows(path: &Path, first_night: Date) -> Result<Vec<Row>> {
    let mut rows = demand::read_rows(path)?;
    rows.retain(|row| row.is_city);
    let earliest =
        rows.iter().map(|row| row.check_in).min().context("no row has the hotel \"City Hotel\"")?;
    let shift = first_night - earliest;
    for row in &mut rows {
        row.check_in = row.check_in.checked_add(shift)?;
        row.check_out = row.check_out.checked_add(shift)?;
    }
    Ok(rows)
}

async fn replay_and_check(stack: &Stack, rows: &[Row]) -> Result<Vec<String>> {
    let (client, plans, events) =
        (stack.create_client(), hotel::assign_rate_plans(rows), build_events(rows));
    hotel::create_hotel(&client, rows, &plans, &events).await;

    let start = Instant::now();
    let outcomes = replay_events(&client, rows, &plans, &events).await?;
    let (replay_duration, start) = (start.elapsed(), Instant::now());

    let records = loop {
        let records = Records::read(&client, [hotel::CODE]).await?;
        if !records.bookings.iter().any(Booking::is_unfinished)
            || start.elapsed() > COMPLETION_TIMEOUT
        {
            break records;
        }
        sleep(Duration::from_secs(2)).await;
    };
    println!("actual:   {}", Totals::from_records(&records));
    print_rejections(rows, &outcomes);
    println!("replayed {} bookings and cancellations in {replay_duration:.0?}", events.len());

    let mut violations = comparison::find_differences(rows, &outcomes, &records);
    let start = Instant::now();
    let audit = AuditReport::run(stack.build_command(&[])).await?;
    println!("audited {} bookings in {:.1?}", audit.bookings, start.elapsed());
    violations.extend(audit.format_final_violations());
    Ok(violations)
}

fn print_rejections(rows: &[Row], outcomes: &[Outcome]) {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for (row, outcome) in rows.iter().zip(outcomes) {
        if let Err(problem) = outcome {
            lines.entry(problem["detail"].to_string()).or_default().push(row.line);
        }
    }
    for (reason, lines) in lines {
        println!("{} rejected with {reason}, the first on line {}", lines.len(), lines[0]);
    }
}

fn build_events(rows: &[Row]) -> Vec<Event> {
    let mut events = Vec::new();
    for (row, Row { booked_on, cancelled_on, .. }) in rows.iter().enumerate() {
        events.push(Event { date: *booked_on, is_cancellation: false, row });
        events.extend(cancelled_on.map(|on| Event { date: on, is_cancellation: true, row }));
    }
    events.sort_unstable();
    events
}

async fn replay_events(
    client: &Client,
    rows: &[Row],
    plans: &[String],
    events: &[Event],
) -> Result<Vec<Outcome>> {
    let outcomes: Vec<_> = rows.iter().map(|_| OnceCell::new()).collect();
    let progress = ProgressBar::new(events.len() as u64);
    let replay_event = async |event: &Event| {
        let row = &rows[event.row];
        // A cancellation whose booking is still in flight waits for it here.
        let outcome = outcomes[event.row]
            .get_or_try_init(|| book_row(client, row, &plans[event.row]))
            .await?;
        if let (Ok(id), true) = (outcome, event.is_cancellation) {
            let (key, booking) = (format!("cancel-{}", row.line), json!({"id": id}));
            let cancelled = send_with_retry(&key, || client.cancel(&booking)).await?;
            cancelled.map_err(|problem| anyhow!("line {}: {problem}", row.line))?;
        }
        progress.inc(1);
        anyhow::Ok(())
    };
    stream::iter(events).map(replay_event).buffered(MAX_IN_FLIGHT).try_collect::<()>().await?;
    progress.finish_and_clear();
    Ok(outcomes.into_iter().filter_map(OnceCell::into_inner).collect())
}

async fn book_row(client: &Client, row: &Row, rate_plan: &str) -> Result<Outcome> {
    let room = json!({
        "room_type": row.room_type, "rate_plan": rate_plan,
        "adults": row.adults, "child_ages": row.child_ages,
    });
    let stay = json!({
        "hotel": hotel::CODE, "check_in": row.check_in, "check_out": row.check_out,
        "rooms": [room],
    });
    let key = format!("book-{}", row.line);
    let booking = match send_with_retry(&key, || client.post("/quotes", stay.clone())).await? {
        Ok(quote) => send_with_retry(&key, || client.pay(&quote, "visa")).await?,
        rejection => rejection,
    };
    Ok(booking.map(|booking| get_id(&booking).into()))
}

/// Repeats a request while it is pending or the server is busy.
async fn send_with_retry(key: &str, request: impl Fn() -> Request) -> Result<Result<Value, Value>> {
    let start = Instant::now();
    loop {
        match request().idempotency_key(key).try_send().await? {
            Reply { status: 200 | 201, body, .. } => return Ok(Ok(body)),
            Reply { status: 202 | 429 | 503, .. } if start.elapsed() < COMPLETION_TIMEOUT => {
                sleep(Duration::from_millis(200)).await;
            }
            Reply { status: 400..500, body, .. } => return Ok(Err(body)),
            Reply { status, body, .. } => bail!("request {key} returned status {status}: {body}"),
        }
    }
}
