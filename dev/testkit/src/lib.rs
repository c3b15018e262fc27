//! A black-box test client for Roomnight. It calls the API over HTTP, and runs the binary as child
//! processes.
//!
//! It is for tests, benchmarks and system tests, so it panics on anything unexpected. It reads
//! replies as plain JSON, so that it shares no types with the code that it checks.

mod client;
pub mod demand;
mod hotel;
mod provider;
mod proxy;
mod stack;

use std::{
    fmt::Debug,
    sync::LazyLock,
    time::{Duration, Instant},
};

pub use client::{Client, Reply, Request, count_statuses, get_column, get_id, send_concurrently};
pub use hotel::{Hotel, HotelBuilder};
use jiff::{ToSpan, civil::Date};
pub use provider::{PaymentTotals, Provider};
pub use proxy::TcpProxy;
pub use stack::{Process, Stack};

/// The timeout of every wait. It is long enough for a loaded machine, and only determines how long
/// a failing test takes.
pub const WAIT_TIMEOUT: Duration = Duration::from_secs(60);

/// Polls `read` until `accept` returns true for its value, and returns that value. Panics after
/// [`WAIT_TIMEOUT`].
pub async fn wait_until<T: Debug>(read: impl AsyncFn() -> T, accept: impl Fn(&T) -> bool) -> T {
    let (start, mut pause) = (Instant::now(), Duration::from_millis(10));
    loop {
        let value = read().await;
        if accept(&value) {
            return value;
        }
        assert!(
            start.elapsed() < WAIT_TIMEOUT,
            "wait_until timed out after {WAIT_TIMEOUT:?}; the last value was {value:#?}"
        );
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(Duration::from_millis(200));
    }
}

/// Returns the UTC date `days` days from today. Today is read once, so that dates stay consistent
/// across midnight.
pub fn date_from_today(days: i64) -> String {
    static TODAY: LazyLock<jiff::Timestamp> = LazyLock::new(jiff::Timestamp::now);
    (*TODAY + jiff::SignedDuration::from_hours(24 * days)).strftime("%F").to_string()
}

pub fn iter_nights(check_in: Date, check_out: Date) -> impl Iterator<Item = Date> {
    check_in.series(1.day()).take_while(move |date| *date < check_out)
}
