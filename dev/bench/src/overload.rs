//! Overloads one hotel at ten times the system's capacity, and measures the latency at another.

use std::{cell::RefCell, time::Duration};

use clap::{Args, value_parser};
use futures::{StreamExt, stream::FuturesUnordered};
use roomnight_testkit::{Client, Hotel, Process, Request, Stack};
use serde_json::{Value, json};
use tokio::time::{Instant, interval, sleep};

use crate::load::{HotelFixture, Timings, assert_audit_passes, format_memory};

const OVERLOAD_FACTOR: f64 = 10.0;
/// The delay between checkouts at the quiet hotel.
const CHECKOUT_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Args)]
pub struct Options {
    /// The duration of the baseline, and of each half of the overload
    #[arg(long, default_value_t = 15, value_parser = value_parser!(u64).range(1..=600))]
    seconds: u64,
}

pub async fn run(stack: &Stack, Options { seconds }: Options) {
    let (server, duration) = (stack.spawn_server(&[]).await, Duration::from_secs(seconds));
    let market = HotelFixture::create(stack).await;
    let _warm_up = market.time_checkouts(32, 300).await;
    let capacity = market.time_checkouts(32, 1500).await.per_second();
    let open = || {
        market
            .client
            .build_hotel()
            .rooms(10_000)
            .setting("max_holds_per_principal", 100_000)
            .create()
    };
    let (quiet, hot) = (open().await, open().await);
    let offered = capacity * OVERLOAD_FACTOR;
    println!("capacity: {capacity:.0} checkouts a second; offered to one hotel: {offered:.0}");

    println!("the other hotel: median and p99 of a quote, a hold, a payment, and all three");
    let watch =
        async |name| measure_quiet_hotel(name, &market.client, &quiet, &server, duration).await;
    let baseline_p99 = watch("calm").await;
    let overload =
        LoadGenerator { client: &market.client, hotel: &hot, counts: RefCell::default() };
    let p99 = tokio::select! {
        p99 = async { watch("rush").await.max(watch("rush, later").await) } => p99,
        () = overload.generate_load(offered) => unreachable!(),
    };
    println!("its p99 in the rush is {:.1} times that in the calm", p99 / baseline_p99);

    let Counts { booked, rejections } = overload.counts.take();
    let (sold, rejections) =
        (booked as f64 / (2 * seconds) as f64, Timings::new(rejections, 2 * duration));
    println!(
        "the hot hotel: {sold:.0} bookings and {:.0} refusals a second, in {:.1} ms at the median and {:.1} at p99",
        rejections.per_second(),
        rejections.median_ms(),
        rejections.percentile_ms(99)
    );
    assert_audit_passes(stack).await;
}

/// Returns the p99 of a whole checkout.
async fn measure_quiet_hotel(
    name: &str,
    client: &Client,
    hotel: &Hotel,
    server: &Process,
    duration: Duration,
) -> f64 {
    let (start, mut times) = (Instant::now(), [const { Vec::new() }; 4]);
    while start.elapsed() < duration {
        let started_at = Instant::now();
        let quote = hotel.quote(5..8).await;
        let quoted = Instant::now();
        let hold = client.hold_quote(&quote).await.expect_status(201);
        let held = Instant::now();
        client.pay(&hold, "visa").prefer_wait(60).await.expect_status(201);
        let each = [quoted - started_at, held - quoted, held.elapsed(), started_at.elapsed()];
        times.iter_mut().zip(each).for_each(|(all, time)| all.push(time));
        sleep(CHECKOUT_INTERVAL).await;
    }
    let times = times.map(Timings::from_sequential);
    let show = |it: &Timings| format!("{:>8.1}{:>7.1}", it.median_ms(), it.percentile_ms(99));
    println!(
        "{name:<12}{} ms; `serve` has {}",
        times.iter().map(show).collect::<String>(),
        format_memory(server)
    );
    times[3].percentile_ms(99)
}

struct LoadGenerator<'a> {
    client: &'a Client,
    hotel: &'a Hotel,
    counts: RefCell<Counts>,
}

#[derive(Default)]
struct Counts {
    booked: usize,
    rejections: Vec<Duration>,
}

impl LoadGenerator<'_> {
    /// Starts `per_second` checkouts a second in an open loop, regardless of the responses.
    async fn generate_load(&self, per_second: f64) {
        let mut arrivals = interval(Duration::from_secs_f64(1.0 / per_second));
        let (mut guests, mut number) = (FuturesUnordered::new(), 0);
        loop {
            tokio::select! {
                _ = arrivals.tick() => guests.push(self.run_checkout({ number += 1; number })),
                Some(_) = guests.next() => {}
            }
        }
    }

    /// Runs one checkout, and abandons it at the first rejection.
    async fn run_checkout(&self, number: i64) -> Option<()> {
        let arrival = 1 + number % 50;
        let quote =
            self.send_request(self.hotel.request_quote(arrival..arrival + 3, json!({}))).await?;
        let hold = self.send_request(self.client.hold_quote(&quote)).await?;
        self.send_request(self.client.pay(&hold, "visa").prefer_wait(60)).await?;
        self.counts.borrow_mut().booked += 1;
        Some(())
    }

    async fn send_request(&self, request: Request) -> Option<Value> {
        let (start, reply) = (Instant::now(), request.await);
        if !matches!(reply.status, 429 | 503) {
            return Some(reply.expect_status(201));
        }
        assert!(reply.headers.contains_key("Retry-After"));
        self.counts.borrow_mut().rejections.push(start.elapsed());
        None
    }
}
