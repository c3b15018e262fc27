//! Stripe's rate and concurrency limits, as set through `/sim/limits`.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

/// A limit that is null or left out does not apply.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    requests_per_second: Option<usize>,
    per_endpoint: Option<usize>,
    concurrency: Option<usize>,
}

/// How many API calls have arrived since the simulator started.
#[derive(Clone, Default, Serialize)]
pub struct CallCounts {
    /// By method and route, such as `POST /v1/payment_intents/{id}/capture`.
    calls: HashMap<String, u64>,
    /// How many of those calls a limit rejected.
    rate_limited: u64,
}

#[derive(Default)]
pub struct Limiter {
    pub limits: Limits,
    pub counts: CallCounts,
    account_window: SlidingWindow,
    endpoint_windows: HashMap<String, SlidingWindow>,
    /// Each call in progress holds a clone.
    in_progress: Arc<()>,
}

/// The arrival times of the calls that were admitted in the last second.
#[derive(Default)]
struct SlidingWindow(VecDeque<Instant>);

impl SlidingWindow {
    fn count_calls(&mut self, now: Instant) -> usize {
        let is_expired = |arrived_at: &mut Instant| *arrived_at + Duration::from_secs(1) <= now;
        while self.0.pop_front_if(is_expired).is_some() {}
        self.0.len()
    }
}

impl Limiter {
    /// Admits a call, which is in progress until the result is dropped. An error is the value of
    /// the header `Stripe-Rate-Limited-Reason`.
    pub fn admit_call(&mut self, endpoint: &str) -> Result<Arc<()>, &'static str> {
        let (now, Limits { requests_per_second, per_endpoint, concurrency }) =
            (Instant::now(), self.limits);
        *self.counts.calls.entry(endpoint.into()).or_default() += 1;
        let endpoint_window = self.endpoint_windows.entry(endpoint.into()).or_default();
        for (limit, count, reason) in [
            (requests_per_second, self.account_window.count_calls(now), "global-rate"),
            (per_endpoint, endpoint_window.count_calls(now), "endpoint-rate"),
            (concurrency, Arc::strong_count(&self.in_progress) - 1, "global-concurrency"),
        ] {
            if limit.is_some_and(|limit| count >= limit) {
                self.counts.rate_limited += 1;
                return Err(reason);
            }
        }
        self.account_window.0.push_back(now);
        endpoint_window.0.push_back(now);
        Ok(self.in_progress.clone())
    }
}
