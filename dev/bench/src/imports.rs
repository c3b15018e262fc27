//! Imports real bookings. It compares a tenth of the file with all of it, the import with the API,
//! and the reports with totals computed from the file.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
    path::PathBuf,
    time::Instant,
};

use clap::Args;
use reqwest::Method;
use roomnight_testkit::{
    Client, Stack,
    demand::{self, Row},
};
use serde_json::{Value, json};

use crate::load::{HotelFixture, assert_audit_passes};

#[derive(Args)]
pub struct Options {
    /// hotel_bookings.csv of "Hotel booking demand datasets", plain or as .gz
    path: PathBuf,
    /// Take only this many rows, from the top of the file
    #[arg(long)]
    rows: Option<usize>,
}

const REPORTS: [&str; 4] = ["occupancy", "cancellations", "no-shows", "lead-time"];

/// The number of bookings, and durations in seconds.
struct Measurements {
    bookings: usize,
    import: f64,
    rerun: f64,
    reports: f64,
}

#[derive(Debug, PartialEq, Eq)]
struct Totals {
    bookings: i64,
    nights: i64,
    cancellations: i64,
    no_shows: i64,
    revenue: i64,
}

pub async fn run(stack: &Stack, source: Options) {
    let mut rows = demand::read_rows(&source.path).unwrap();
    rows.truncate(source.rows.unwrap_or(usize::MAX));
    let (all, invalid): (Vec<_>, Vec<_>) = rows
        .iter()
        .partition(|row| row.find_invalid_field().is_none() && row.nightly_price_cents >= 0);
    println!(
        "{} rows, less {} with no night, no adult or a negative rate",
        rows.len(),
        invalid.len()
    );
    let server = stack.spawn_server(&[]).await;
    let client = stack.create_client();

    let market = HotelFixture::create(stack).await;
    let checkouts = all.len().min(20_000) / 10;
    let _warm_up = market.time_checkouts(32, checkouts / 5).await;
    let sequential_ms = market.time_checkouts(1, checkouts / 10).await.median_ms();
    let concurrent_ms = 1000.0 / market.time_checkouts(32, checkouts).await.per_second();

    let tenth =
        measure_import(&client, "tenth", &all.iter().copied().step_by(10).collect::<Vec<_>>())
            .await;
    let whole = measure_import(&client, "whole", &all).await;
    println!("\nbookings     import      rerun    reports");
    for Measurements { bookings, import, rerun, reports } in [&tenth, &whole] {
        println!("{bookings:>8}{import:>9.2} s{rerun:>9.2} s{reports:>9.2} s");
    }
    let ratios =
        [whole.import / tenth.import, whole.rerun / tenth.rerun, whole.reports / tenth.reports];
    println!("   ratio{:>11.1}{:>11.1}{:>11.1}", ratios[0], ratios[1], ratios[2]);
    let each_ms = 1000.0 * whole.import / whole.bookings as f64;
    println!("\n{each_ms:.3} ms a booking");
    for (clients, api_ms) in [(1, sequential_ms), (32, concurrent_ms)] {
        println!(
            "API, clients: {clients}: {api_ms:.1} ms a booking, {:.0} times as long",
            api_ms / each_ms
        );
    }
    assert!(server.stop().await);
    assert_audit_passes(stack).await;
}

async fn measure_import(client: &Client, code: &str, rows: &[&Row]) -> Measurements {
    create_hotel(client, code, rows).await;
    let file = format_csv(rows);
    let import = async |outcome: &str| {
        let request = client.request(Method::POST, &format!("/hotels/{code}/imports/bookings"));
        let start = Instant::now();
        let report = request.body(file.clone()).await.expect_status(200);
        assert_eq!(report["bookings"][outcome], rows.len());
        start.elapsed().as_secs_f64()
    };
    let (import, rerun) = (import("added").await, import("skipped").await);

    let from = rows.iter().map(|row| row.check_in).min().unwrap();
    let through = rows.iter().map(|row| row.check_out).max().unwrap();
    let (start, mut totals) = (Instant::now(), BTreeMap::new());
    for name in REPORTS {
        let path = format!("/hotels/{code}/reports/{name}?from={from}&through={through}");
        totals.insert(name, client.get(&path).await.expect_status(200)["total"].take());
    }
    let reports = start.elapsed().as_secs_f64();
    let (reported, counted) = (Totals::from_reports(&totals), Totals::from_file(rows));
    println!("{code}, by the reports: {reported:?}\n{code}, by the file:    {counted:?}");
    assert_eq!(reported, counted);
    Measurements { bookings: rows.len(), import, rerun, reports }
}

/// Creates one hotel for the rows of both hotels in the data set.
async fn create_hotel(client: &Client, code: &str, rows: &[&Row]) {
    let put = async |subpath: &str, body| {
        client.put(&format!("/hotels/{code}{subpath}"), body).await.expect_status(201)
    };
    // A long retention keeps guests stored and indexed for search, as for recent bookings.
    let hotel = json!({"name": code, "city": "Lisboa", "country": "PT", "time_zone": "Europe/Lisbon", "currency": "EUR", "retention_days": 36_500});
    put("", hotel).await;
    put("/rate-plans/flex", json!({"name": "Flexible"})).await;
    for code in BTreeSet::from_iter(rows.iter().map(|row| &row.room_type)) {
        put(&format!("/room-types/{code}"), json!({"name": code, "max_guests": 100})).await;
    }
}

fn format_csv(rows: &[&Row]) -> String {
    let mut file = String::from(
        "external_ref,status,room_type,check_in,check_out,adults,child_ages,guest_name,price,booked_on,cancelled_on,free_until\n",
    );
    for row in rows {
        let Row { line, room_type, check_in, check_out, adults, booked_on, .. } = row;
        let status = match (row.cancelled_on, row.is_no_show) {
            (Some(_), _) => "cancelled",
            (None, true) => "no_show",
            (None, false) => "completed",
        };
        let ages = row.child_ages.iter().map(u8::to_string).collect::<Vec<_>>().join(" ");
        let price =
            format!("{}.{:02}", row.nightly_price_cents / 100, row.nightly_price_cents % 100);
        let cancelled_on = row.cancelled_on.map(|on| on.to_string()).unwrap_or_default();
        let free_until = if row.is_refundable { "" } else { "never" };
        writeln!(file, "L{line},{status},{room_type},{check_in},{check_out},{adults},{ages},Test Guest,{price},{booked_on},{cancelled_on},{free_until}").unwrap();
    }
    file
}

impl Totals {
    fn from_file(rows: &[&Row]) -> Self {
        let count = |test: fn(&Row) -> bool| rows.iter().filter(|row| test(row)).count() as i64;
        let stayed = rows.iter().filter(|row| row.cancelled_on.is_none() && !row.is_no_show);
        let nights = stayed.flat_map(|row| row.iter_room_nights().map(|_| row.nightly_price_cents));
        let (nights, revenue) = nights.fold((0, 0), |(count, sum), cents| (count + 1, sum + cents));
        let (cancellations, no_shows) =
            (count(|row| row.cancelled_on.is_some()), count(|row| row.is_no_show));
        Self { bookings: count(|_| true), nights, cancellations, no_shows, revenue }
    }

    fn from_reports(totals: &BTreeMap<&str, Value>) -> Self {
        let total = |report: &str, column: &str| totals[report][column].as_i64().unwrap();
        Self {
            bookings: total("lead-time", "bookings"),
            nights: total("occupancy", "sold"),
            cancellations: total("cancellations", "cancelled"),
            no_shows: total("no-shows", "no_shows"),
            revenue: total("occupancy", "revenue"),
        }
    }
}
