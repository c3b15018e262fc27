//! The scheduler's limits, and the token bucket that enforces a rate.

use std::{num::NonZeroU32, time::Duration};

use tokio::time::Instant;

/// A full bucket allows a burst of a quarter of a second's calls, so these rates are four fifths of
/// Stripe's limits of 100 and 25.
const LIVE_REQUESTS_PER_SECOND: u32 = 80;
const SANDBOX_REQUESTS_PER_SECOND: u32 = 20;
const BURST_SECONDS: f64 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Limits {
    pub requests_per_second: u32,
    pub per_endpoint: u32,
    pub concurrency: u32,
}

impl Limits {
    /// The per-endpoint and concurrency limits scale with `requests_per_second`, so dividing it
    /// among several processes divides all three. A sandbox has the same two limits as a live
    /// account.
    pub(crate) fn for_key(secret_key: &str, requests_per_second: Option<NonZeroU32>) -> Self {
        let is_sandbox = secret_key.contains("_test_");
        let default =
            if is_sandbox { SANDBOX_REQUESTS_PER_SECOND } else { LIVE_REQUESTS_PER_SECOND };
        let rate = requests_per_second.map_or(default, NonZeroU32::get);
        let live_rate = if is_sandbox { rate.max(LIVE_REQUESTS_PER_SECOND) } else { rate };
        Self {
            requests_per_second: rate,
            per_endpoint: (live_rate / 4).clamp(1, rate),
            concurrency: (live_rate / 2).max(1),
        }
    }
}

/// A token bucket whose rate can be lowered, and then recovers gradually to its maximum.
pub(super) struct TokenBucket {
    rate: f64,
    max_rate: f64,
    tokens: f64,
    updated_at: Instant,
}

impl TokenBucket {
    pub(super) fn new(max_rate: u32, now: Instant) -> Self {
        let rate = f64::from(max_rate);
        Self { rate, max_rate: rate, tokens: get_capacity(rate), updated_at: now }
    }

    pub(super) fn refill(&mut self, now: Instant) {
        let seconds = now.saturating_duration_since(self.updated_at).as_secs_f64();
        self.tokens = (self.tokens + seconds * self.rate).min(get_capacity(self.rate));
        self.rate = (self.rate + seconds * (self.rate / 4.0).max(2.0)).min(self.max_rate);
        self.updated_at = now;
    }

    /// Returns when the next token is available, as of the last refill.
    pub(super) fn get_ready_at(&self) -> Instant {
        self.updated_at + Duration::from_secs_f64((1.0 - self.tokens).max(0.0) / self.rate)
    }

    pub(super) fn take_token(&mut self) {
        self.tokens -= 1.0;
    }

    pub(super) fn get_rate(&self) -> f64 {
        self.rate
    }

    pub(super) fn lower_rate(&mut self, rate: f64) {
        self.rate = self.rate.min(rate);
        self.tokens = self.tokens.min(0.0);
    }
}

fn get_capacity(rate: f64) -> f64 {
    (rate * BURST_SECONDS).max(1.0)
}
