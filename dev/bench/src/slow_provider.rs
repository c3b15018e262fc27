//! Measures the latency that Roomnight adds to a slow provider's, with many concurrent clients.

use std::time::Duration;

use futures::future::join_all;
use roomnight_testkit::Stack;
use serde_json::json;

use crate::load::{HotelFixture, Timings, assert_audit_passes, time_requests};

const CLIENTS: usize = 500;
const CHECKOUTS_PER_CLIENT: usize = 8;
const CALL_MS: u32 = 300;
/// The provider's time for one checkout: create, confirm and capture.
const PROVIDER_MS: u32 = 3 * CALL_MS;

pub async fn run(stack: &Stack) {
    let _server = stack.spawn_server(&[]).await;
    let market = HotelFixture::create(stack).await;
    let _warm_up = market.create_bookings(1000).await;
    let quotes = market.create_quotes(CLIENTS * CHECKOUTS_PER_CLIENT).await;
    let provider = &market.client.provider;
    provider
        .inject_fault(json!({"call": "any", "effect": "slow", "ms": CALL_MS, "times": u32::MAX}))
        .await;

    // Real guests do not arrive simultaneously, so the clients' starts are spread over the duration
    // of one checkout.
    let client = async |(n, quotes)| {
        tokio::time::sleep(Duration::from_millis(PROVIDER_MS.into()) * n / CLIENTS as u32).await;
        time_requests(1, quotes, async |quote| drop(market.check_out(quote).await)).await
    };
    let clients = (0..).zip(quotes.chunks(CHECKOUTS_PER_CLIENT)).map(client);
    let all = Timings::merge_concurrent(join_all(clients).await);

    println!(
        "median {:.0} ms, {:.2} times the provider's own {PROVIDER_MS} ms; p99 {:.0} ms; {:.0} checkouts/s",
        all.median_ms(),
        all.median_ms() / f64::from(PROVIDER_MS),
        all.percentile_ms(99),
        all.per_second()
    );
    provider.clear_faults().await;
    assert_audit_passes(stack).await;
}
