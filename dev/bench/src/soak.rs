//! A long, steady, mixed load that detects growth in memory, latency and table sizes.

use std::{cell::RefCell, time::Duration};

use clap::{Args, value_parser};
use futures::{StreamExt, future::join_all, stream};
use roomnight_testkit::{Client, Hotel, Request, Stack, date_from_today, get_id};
use serde_json::{Value, json};
use sqlx::PgPool;
use tokio::time::{Instant, interval};

use crate::load::{Timings, assert_audit_passes, format_memory};

const GUESTS_PER_SECOND: u32 = 40;
const MAX_CONCURRENT_GUESTS: usize = 1000;
const PERIODS: u32 = 6;
const HOTELS: usize = 40;
const DAYS: i64 = 110;

#[derive(Args)]
pub struct Options {
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u64).range(1..=240))]
    minutes: u64,
}

pub async fn run(stack: &Stack, Options { minutes }: Options) {
    let (server, client) = (stack.spawn_server(&[]).await, stack.create_client());
    let pool = PgPool::connect(&stack.env["DATABASE_URL"]).await.unwrap();
    let hotel =
        |_| client.build_hotel().rooms(5000).days(DAYS).setting("hold_seconds", 30).create();
    let hotels = join_all((0..HOTELS).map(hotel)).await;
    let workload = Workload { client, hotels, times: RefCell::default() };
    let guests_per_period = (minutes * 60) as u32 * GUESTS_PER_SECOND / PERIODS;
    let arrivals = &RefCell::new(interval(Duration::from_secs(1) / GUESTS_PER_SECOND));

    println!("after each stretch: median and p99 ms of a search, a hold and a payment");
    for period in 1..=PERIODS {
        let guests = stream::iter((period - 1) * guests_per_period..period * guests_per_period)
            .then(|number| async move {
                std::future::poll_fn(|task| arrivals.borrow_mut().poll_tick(task)).await;
                number as usize
            });
        guests
            .for_each_concurrent(MAX_CONCURRENT_GUESTS, |number| workload.run_guest(number))
            .await;
        let show = |it: Timings| format!("{:>8.1}{:>7.1}", it.median_ms(), it.percentile_ms(99));
        let times: String = workload.times.take().map(Timings::from_sequential).map(show).concat();
        println!(
            "{period}{times}; `serve` has {}; {}",
            format_memory(&server),
            format_table_sizes(&pool).await
        );
    }
    assert_audit_passes(stack).await;
}

/// Formats the table sizes, including indexes. Every sale rewrites rows of `nights`, and the other
/// tables grow with the bookings.
async fn format_table_sizes(pool: &PgPool) -> String {
    let sizes = "SELECT format(
        'nights %s; %s bookings, each %s bytes in the tables that change and %s in all',
        pg_size_pretty(pg_total_relation_size('nights')),
        count(*),
        (pg_total_relation_size('bookings') + pg_total_relation_size('operations') + pg_total_relation_size('payments')) / count(*),
        pg_database_size(current_database()) / count(*)
    ) FROM bookings";
    sqlx::query_scalar(sizes).fetch_one(pool).await.unwrap()
}

struct Workload {
    client: Client,
    hotels: Vec<Hotel>,
    times: RefCell<[Vec<Duration>; 3]>,
}

#[derive(Clone, Copy)]
enum Step {
    Search,
    Hold,
    Pay,
}

impl Workload {
    /// Runs one guest's search and hold. Of every 20 guests, 8 let the hold expire, 2 release it
    /// and 10 pay. Of those who pay, one is declined first, one modifies, one cancels and one is
    /// refunded.
    async fn run_guest(&self, number: usize) {
        let (client, arrival) = (&self.client, 5 + (number * 37 % 97) as i64);
        let (from, until) = (date_from_today(arrival), date_from_today(arrival + 3));
        let search = format!("/search?city=Lisboa&check_in={from}&check_out={until}&adults=2");
        self.time_request(Step::Search, client.get(&search), 200).await;
        let quote = self.hotels[number / 20 % HOTELS].quote(arrival..arrival + 3).await;
        let hold = self.time_request(Step::Hold, client.hold_quote(&quote), 201).await;
        let pay = || self.time_request(Step::Pay, client.pay(&hold, "visa").prefer_wait(60), 201);
        match number % 20 {
            1 | 11 => {
                drop(client.delete(&format!("/holds/{}", get_id(&hold))).await.expect_status(200))
            }
            0 => {
                client.pay(&hold, "visa_chargeDeclined").prefer_wait(60).await.expect_status(402);
                pay().await;
            }
            4 => {
                let (booking, longer) = (pay().await, Hotel::build_dates(arrival..arrival + 4));
                let quote = client.quote_change(&booking, longer).await.expect_status(201);
                client.modify(&booking, &quote, "visa").prefer_wait(60).await.expect_status(200);
            }
            8 => drop(client.cancel(&pay().await).prefer_wait(60).await.expect_status(200)),
            12 => {
                let goodwill = json!({"amount": 3000, "reason": "noise"});
                client
                    .post_command(&pay().await, "refunds", goodwill)
                    .prefer_wait(60)
                    .await
                    .expect_status(201);
            }
            kind if kind % 2 == 0 => drop(pay().await),
            _ => {}
        }
    }

    async fn time_request(&self, step: Step, request: Request, status: u16) -> Value {
        let (start, reply) = (Instant::now(), request.await);
        self.times.borrow_mut()[step as usize].push(start.elapsed());
        reply.expect_status(status)
    }
}
