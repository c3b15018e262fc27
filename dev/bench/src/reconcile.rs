//! Times reconciliation of the same number of provider events, in a small ledger and a large one.

use std::{collections::BTreeSet, time::Instant};

use roomnight_testkit::Stack;
use serde_json::Value;

use crate::{
    grow,
    load::{HotelFixture, NO_RECONCILIATION, Timings},
};

const RUNS: usize = 5;
const REFUNDS_PER_RUN: usize = 10;

pub async fn run(stack: &Stack) {
    let _server = stack.spawn_server(NO_RECONCILIATION).await;
    let market = HotelFixture::create(stack).await;
    let provider = &market.client.provider;
    provider.set_webhook_mode("drop").await;
    let mut bookings = market.create_bookings(2 * RUNS * REFUNDS_PER_RUN).await;

    let mut medians = Vec::new();
    for size in [10_000, 100_000] {
        grow::grow_ledger(stack, size).await;
        let mut runs = Vec::new();
        for _ in 0..RUNS {
            for booking in bookings.split_off(bookings.len() - REFUNDS_PER_RUN) {
                let intent = booking["payments"][0]["provider_id"].as_str().unwrap();
                let refund = [("payment_intent", intent), ("amount", "1000")];
                provider.post("/refunds", &refund).await.expect_status(200);
            }
            let start = Instant::now();
            let output = stack.run_command(&["reconcile", "--json"]).await;
            runs.push(start.elapsed());
            let report: Value = serde_json::from_slice(&output.stdout).unwrap();
            let findings = report["findings"].as_array().unwrap().iter();
            let found: BTreeSet<_> =
                findings.map(|it| it["booking_id"].as_str().unwrap()).collect();
            assert_eq!(found.len(), REFUNDS_PER_RUN);
        }
        let median = *medians.push_mut(Timings::from_sequential(runs).median_ms());
        println!("{size:>7} bookings: {median:.0} ms to find {REFUNDS_PER_RUN} dashboard refunds");
    }
    println!("the large ledger takes {:.2} times as long", medians[1] / medians[0]);
}
