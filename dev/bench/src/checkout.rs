//! Checkout latency and throughput, compared with ordinary activities and no eager start.

use roomnight_testkit::Stack;

use crate::load::{HotelFixture, assert_audit_passes, format_peak_memory};

struct Measurements {
    median_ms: f64,
    per_second: f64,
}

pub async fn run(stack: &Stack) {
    println!("pace    median, 1 client   checkouts/s, 32 clients   p99, 32 clients   peak memory");
    let plain = measure_mode(stack, "plain", 30, 300).await;
    measure_mode(stack, "solo", 500, 2000).await;
    let tuned = measure_mode(stack, "tuned", 500, 10_000).await;
    println!(
        "tuned against plain: {:.1} times the rate, 1/{:.0} of the median",
        tuned.per_second / plain.per_second,
        plain.median_ms / tuned.median_ms
    );
    assert_audit_passes(stack).await;
}

async fn measure_mode(
    stack: &Stack,
    mode: &str,
    sequential_count: usize,
    concurrent_count: usize,
) -> Measurements {
    let server = stack.spawn_server(&["--pace", mode]).await;
    let market = HotelFixture::create(stack).await;
    let _warm_up = market.time_checkouts(32, concurrent_count / 5).await;
    let median_ms = market.time_checkouts(1, sequential_count).await.median_ms();
    let concurrent = market.time_checkouts(32, concurrent_count).await;
    let (per_second, p99_ms) = (concurrent.per_second(), concurrent.percentile_ms(99));
    let memory = format_peak_memory(&server);
    println!("{mode:<8}{median_ms:>13.1} ms{per_second:>26.0}{p99_ms:>15.0} ms{memory:>14}");
    assert!(server.stop().await);
    Measurements { median_ms, per_second }
}
