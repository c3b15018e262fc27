//! Checkouts at a fixed rate under the default limits: through an outage, and at twice the limit.

use std::time::{Duration, Instant};

use futures::future::join_all;
use roomnight_testkit::Stack;
use serde_json::{Value, json};
use tokio::time::{sleep, sleep_until};

use crate::load::{HotelFixture, Timings, assert_audit_passes};

const CALL_MS: u32 = 300;
/// A live key's default, which allows [`LIMIT_PER_SECOND`] checkouts.
const REQUESTS_PER_SECOND: &str = "80";
const LIMIT_PER_SECOND: u32 = 20;
const OUTAGE_STARTS_AFTER: Duration = Duration::from_secs(10);
const OUTAGE_DURATION: Duration = Duration::from_secs(10);

struct Checkout {
    hold: Value,
    status: u16,
    payment_duration: Duration,
    finished_after: Duration,
}

pub async fn run(stack: &Stack) {
    let _server = stack.spawn_server(&["--stripe-requests-per-second", REQUESTS_PER_SECOND]).await;
    let market = HotelFixture::create(stack).await;
    market.client.provider.set_live_limits().await;
    slow_down_calls(&market).await;
    measure_outage(&market).await;
    measure_overload(&market).await;
    market.client.provider.clear_faults().await;
    assert_audit_passes(stack).await;
}

async fn measure_outage(market: &HotelFixture) {
    const RATE: u32 = 15;
    const COUNT: u32 = 825;
    let (provider, quotes) = (&market.client.provider, market.create_quotes(COUNT as usize).await);
    let outage = async {
        sleep(OUTAGE_STARTS_AFTER).await;
        provider.clear_faults().await;
        provider
            .inject_fault(json!({"call": "any", "effect": "unavailable", "times": u32::MAX}))
            .await;
        sleep(OUTAGE_DURATION).await;
        slow_down_calls(market).await;
    };
    let (checkouts, ()) = tokio::join!(check_out_at_rate(market, &quotes, RATE), outage);

    let confirmed_count = checkouts.iter().filter(|it| it.status == 201).count();
    let seconds = checkouts.iter().map(|it| it.finished_after).max().unwrap().as_secs_f64();
    let ideal_seconds = f64::from(COUNT) / f64::from(RATE) + f64::from(3 * CALL_MS) / 1000.0;
    println!(
        "outage: {confirmed_count} of {COUNT} confirmed in {seconds:.1} s, {:.2} times the ideal {ideal_seconds:.1} s, at {:.2} calls each",
        seconds / ideal_seconds,
        provider.count_calls("").await as f64 / f64::from(COUNT)
    );
}

async fn measure_overload(market: &HotelFixture) {
    const SECONDS: u32 = 40;
    let quotes = market.create_quotes((2 * LIMIT_PER_SECOND * SECONDS) as usize).await;
    let checkouts = check_out_at_rate(market, &quotes, 2 * LIMIT_PER_SECOND).await;

    let (confirmed, refused): (Vec<_>, Vec<_>) = checkouts.iter().partition(|it| it.status == 201);
    let seconds = confirmed.iter().map(|it| it.finished_after).max().unwrap().as_secs_f64();
    let goodput = confirmed.len() as f64 / seconds;
    for checkout in &refused {
        assert_eq!(checkout.status, 429);
        assert_eq!(market.client.get_booking(&checkout.hold).await["status"], "held");
    }
    let refusals = Timings::from_sequential(refused.iter().map(|it| it.payment_duration).collect());
    println!(
        "twice the limit: {goodput:.1} checkouts/s, {:.0}% of the limit; {} refused with their holds intact, in a median of {:.0} ms and a p99 of {:.0} ms",
        100.0 * goodput / f64::from(LIMIT_PER_SECOND),
        refused.len(),
        refusals.median_ms(),
        refusals.percentile_ms(99)
    );
}

/// Replaces the simulator's faults with a delay on every call.
async fn slow_down_calls(market: &HotelFixture) {
    let provider = &market.client.provider;
    provider.clear_faults().await;
    provider
        .inject_fault(json!({"call": "any", "effect": "slow", "ms": CALL_MS, "times": u32::MAX}))
        .await;
}

/// Starts `rate` checkouts a second, whether or not the earlier ones have finished.
async fn check_out_at_rate(market: &HotelFixture, quotes: &[Value], rate: u32) -> Vec<Checkout> {
    let started_at = Instant::now();
    let check_out = async |(index, quote)| {
        sleep_until((started_at + Duration::from_secs(index) / rate).into()).await;
        let hold = market.client.hold_quote(quote).await.expect_status(201);
        let paying_at = Instant::now();
        let status = market.client.pay(&hold, "visa").prefer_wait(60).await.status;
        let (payment_duration, finished_after) = (paying_at.elapsed(), started_at.elapsed());
        Checkout { hold, status, payment_duration, finished_after }
    };
    join_all((0..).zip(quotes).map(check_out)).await
}
