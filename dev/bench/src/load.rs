//! The load generation and timing that the benchmarks share.

use std::time::{Duration, Instant};

use futures::{StreamExt, future::join_all, stream};
use roomnight_testkit::{Client, Hotel, Process, Stack};
use serde_json::Value;

/// The latency of each request, and the total elapsed time.
pub struct Timings {
    sorted: Vec<Duration>,
    elapsed: Duration,
}

impl Timings {
    pub fn new(mut latencies: Vec<Duration>, elapsed: Duration) -> Self {
        latencies.sort();
        Self { sorted: latencies, elapsed }
    }

    /// Creates the timings of requests that ran one after another.
    pub fn from_sequential(latencies: Vec<Duration>) -> Self {
        let elapsed = latencies.iter().sum();
        Self::new(latencies, elapsed)
    }

    /// Merges the timings of `clients` that ran concurrently.
    pub fn merge_concurrent(clients: Vec<Self>) -> Self {
        let elapsed = clients.iter().map(|client| client.elapsed).max().unwrap();
        Self::new(clients.into_iter().flat_map(|client| client.sorted).collect(), elapsed)
    }

    pub fn per_second(&self) -> f64 {
        self.sorted.len() as f64 / self.elapsed.as_secs_f64()
    }

    pub fn percentile_ms(&self, percent: usize) -> f64 {
        self.sorted[self.sorted.len() * percent / 100].as_secs_f64() * 1000.0
    }

    pub fn median_ms(&self) -> f64 {
        self.percentile_ms(50)
    }
}

/// Runs `work` on each input, with `clients` closed-loop clients.
pub async fn time_requests<I>(
    clients: usize,
    inputs: impl IntoIterator<Item = I>,
    work: impl AsyncFn(I),
) -> Timings {
    let start = Instant::now();
    let timed = async |input| {
        let start = Instant::now();
        work(input).await;
        start.elapsed()
    };
    let latencies = stream::iter(inputs).map(&timed).buffer_unordered(clients);
    Timings::new(latencies.collect().await, start.elapsed())
}

pub async fn check_out(client: &Client, quote: &Value) -> Value {
    let hold = client.hold_quote(quote).await.expect_status(201);
    client.pay(&hold, "visa").prefer_wait(60).await.expect_status(201)
}

/// Forty large hotels, and a client that books them.
pub struct HotelFixture {
    pub client: Client,
    hotels: Vec<Hotel>,
}

impl HotelFixture {
    pub async fn create(stack: &Stack) -> Self {
        let client = stack.create_client();
        let hotel =
            |_| client.build_hotel().rooms(5000).days(110).setting("quote_seconds", 3600).create();
        Self { hotels: join_all((0..40).map(hotel)).await, client }
    }

    /// Creates `count` three-night quotes, spread over the hotels and dates.
    pub async fn create_quotes(&self, count: usize) -> Vec<Value> {
        let quote = |n: usize| {
            let arrival = 5 + (n * 37 % 95) as i64;
            self.hotels[n % self.hotels.len()].quote(arrival..arrival + 3)
        };
        stream::iter(0..count).map(quote).buffered(8).collect().await
    }

    pub async fn check_out(&self, quote: &Value) -> Value {
        check_out(&self.client, quote).await
    }

    pub async fn time_checkouts(&self, clients: usize, count: usize) -> Timings {
        time_requests(clients, self.create_quotes(count).await, async |quote| {
            drop(self.check_out(&quote).await)
        })
        .await
    }

    pub async fn create_bookings(&self, count: usize) -> Vec<Value> {
        let quotes = self.create_quotes(count).await;
        stream::iter(&quotes).map(|quote| self.check_out(quote)).buffered(32).collect().await
    }
}

/// Starts every service except `serve`, on fresh data. The SMTP URL is removed from the environment
/// and returned, because mail is measured separately.
pub async fn start_services() -> (Stack, String) {
    let binary = std::env::current_exe().unwrap().with_file_name("roomnight");
    let mut stack = Stack::start(binary, &["--no-demo", "--services-only"]).await;
    let smtp_url = stack.env.remove("SMTP_URL").unwrap();
    (stack, smtp_url)
}

/// The `serve` arguments for a ledger with copied bookings, which do not exist at the provider.
pub const NO_RECONCILIATION: &[&str] = &["--reconcile-seconds", "31536000"];

/// Asserts that the audit passes, since a measurement of incorrect behaviour is meaningless.
pub async fn assert_audit_passes(stack: &Stack) {
    let output = stack.run_command(&["audit"]).await;
    assert!(output.status.success(), "{output:?}");
}

pub fn format_memory(process: &Process) -> String {
    format_status_field(process, "VmRSS:")
}

pub fn format_peak_memory(process: &Process) -> String {
    format_status_field(process, "VmHWM:")
}

/// Reads `field` from the process's `/proc` status, which only Linux has.
fn format_status_field(process: &Process, field: &str) -> String {
    let megabytes = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", process.pid())).ok()?;
        let kibibytes = status.lines().find_map(|line| line.strip_prefix(field))?;
        Some(kibibytes.split_whitespace().next()?.parse::<u64>().ok()? * 1024 / 1_000_000)
    };
    megabytes().map_or("unknown".into(), |size| format!("{size} MB"))
}
