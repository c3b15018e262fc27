//! The priority queue that decides which call starts next, and when. It reads no clock and spawns
//! no task.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use roomnight_domain::types::Timestamp;
use tokio::time::Instant;

use super::limits::{Limits, TokenBucket};

/// After this many consecutive failures, an endpoint gets one call per [`PROBE_INTERVAL`] until one
/// succeeds. The other calls stay in the queue, where they use no retry attempt.
const FAILURES_BEFORE_PROBING: u32 = 5;
const PROBE_INTERVAL: Duration = Duration::from_millis(500);
/// The 429s for calls that were in flight together lower the rate only once.
const SLOWDOWN_INTERVAL: Duration = Duration::from_millis(250);
const SLOWDOWN_FACTOR: f64 = 0.8;
const MIN_RATE: f64 = 2.0;
/// A 429 at a lower rate than this was caused by another client of the account.
const MIN_OBSERVED_RATE: usize = 10;
const MAX_AUTHORIZATION_DELAY: Duration = Duration::from_secs(5);
/// Create, confirm and capture.
const CALLS_PER_PAYMENT: f64 = 3.0;

/// The order of the calls, most urgent first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// A capture or a void.
    Settlement,
    Authorization {
        due_at: Timestamp,
    },
    /// Oldest first, so that a payment that a crash or a retry has delayed does not queue again.
    Creation {
        requested_at: Timestamp,
    },
    Refund,
    /// Reconciliation and the audit.
    Background,
}

impl Priority {
    /// Orders an authorization by its `deadline`, but by [`MAX_AUTHORIZATION_DELAY`] if that is
    /// sooner. Otherwise a stream of payments with short deadlines would starve the others.
    pub fn for_authorization(requested_at: Timestamp, deadline: Option<Timestamp>) -> Self {
        let latest = requested_at.checked_add(MAX_AUTHORIZATION_DELAY).unwrap_or(Timestamp::MAX);
        Self::Authorization { due_at: deadline.map_or(latest, |deadline| deadline.min(latest)) }
    }

    fn is_started_payment(self) -> bool {
        matches!(self, Self::Settlement | Self::Authorization { .. })
    }

    fn is_creation(self) -> bool {
        matches!(self, Self::Creation { .. })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Endpoint {
    pub name: &'static str,
    pub is_write: bool,
}

/// What a call's result indicates about its endpoint's health.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Feedback {
    Responded,
    RateLimited,
    Failed,
}

pub(super) struct Queue<T> {
    limits: Limits,
    account_bucket: TokenBucket,
    endpoints: BTreeMap<Endpoint, EndpointQueue<T>>,
    in_flight_count: u32,
    next_sequence: u64,
}

struct EndpointQueue<T> {
    bucket: TokenBucket,
    waiters: BTreeMap<(Priority, u64), T>,
    /// When each call of the last second started.
    recent_starts: VecDeque<Instant>,
    slowed_at: Option<Instant>,
    failure_count: u32,
}

impl<T> EndpointQueue<T> {
    fn is_probing(&self) -> bool {
        self.failure_count >= FAILURES_BEFORE_PROBING
    }

    fn get_next_priority(&self) -> Option<Priority> {
        self.waiters.keys().next().map(|(priority, _)| *priority)
    }

    /// Whether over a second's worth of authorizations, captures or voids wait for its rate limit.
    fn has_started_payments_queued(&self) -> bool {
        self.get_next_priority().is_some_and(Priority::is_started_payment)
            && self.waiters.len() as f64 > self.bucket.get_rate()
            && !self.is_probing()
    }

    fn get_ready_at(&self) -> Instant {
        let last_start = self.recent_starts.back().filter(|_| self.is_probing());
        let ready_at = self.bucket.get_ready_at();
        last_start.map_or(ready_at, |started_at| ready_at.max(*started_at + PROBE_INTERVAL))
    }

    fn slow_down(&mut self, now: Instant) {
        if self.slowed_at.is_some_and(|slowed_at| now < slowed_at + SLOWDOWN_INTERVAL) {
            return;
        }
        self.slowed_at = Some(now);
        self.bucket.refill(now);
        let observed_rate = self.recent_starts.len().max(MIN_OBSERVED_RATE) as f64;
        let rate = SLOWDOWN_FACTOR * observed_rate.min(self.bucket.get_rate());
        self.bucket.lower_rate(rate.max(MIN_RATE));
    }
}

impl<T> Queue<T> {
    pub(super) fn new(limits: Limits, now: Instant) -> Self {
        let account_bucket = TokenBucket::new(limits.requests_per_second, now);
        let endpoints = BTreeMap::new();
        Self { limits, account_bucket, endpoints, in_flight_count: 0, next_sequence: 0 }
    }

    pub(super) fn push(&mut self, endpoint: Endpoint, priority: Priority, waiter: T, now: Instant) {
        let queue = self.endpoints.entry(endpoint).or_insert_with(|| EndpointQueue {
            bucket: TokenBucket::new(self.limits.per_endpoint, now),
            waiters: BTreeMap::new(),
            recent_starts: VecDeque::new(),
            slowed_at: None,
            failure_count: 0,
        });
        queue.waiters.insert((priority, self.next_sequence), waiter);
        self.next_sequence += 1;
    }

    /// Removes the most urgent call that the limits allow at `now`, and counts it as in flight. A
    /// waiter for which `is_cancelled` is true is dropped without consuming a token.
    pub(super) fn pop(
        &mut self,
        now: Instant,
        is_cancelled: impl Fn(&T) -> bool,
    ) -> Option<(Endpoint, T)> {
        self.account_bucket.refill(now);
        for queue in self.endpoints.values_mut() {
            queue.bucket.refill(now);
            while let Some(first) = queue.waiters.first_entry()
                && is_cancelled(first.get())
            {
                first.remove();
            }
        }
        if self.get_ready_at()? > now {
            return None;
        }
        let ready = self.iter_eligible().filter(|(_, queue)| queue.get_ready_at() <= now);
        let endpoint = *ready.min_by_key(|(_, queue)| queue.waiters.keys().next())?.0;
        let queue = self.endpoints.get_mut(&endpoint)?;
        self.account_bucket.take_token();
        self.in_flight_count += 1;
        queue.bucket.take_token();
        let is_old = |started_at: &mut Instant| *started_at + Duration::from_secs(1) <= now;
        while queue.recent_starts.pop_front_if(is_old).is_some() {}
        queue.recent_starts.push_back(now);
        Some((endpoint, queue.waiters.pop_first()?.1))
    }

    /// When the next call can start. `None` if none waits, or if one in flight must finish first.
    pub(super) fn get_ready_at(&self) -> Option<Instant> {
        let ready_at = self.iter_eligible().map(|(_, queue)| queue.get_ready_at()).min()?;
        (self.in_flight_count < self.limits.concurrency)
            .then(|| ready_at.max(self.account_bucket.get_ready_at()))
    }

    /// Ends a call that was in flight. `feedback` is `None` if it was cancelled.
    pub(super) fn finish(&mut self, endpoint: Endpoint, feedback: Option<Feedback>, now: Instant) {
        self.in_flight_count -= 1;
        let Some(queue) = self.endpoints.get_mut(&endpoint) else { return };
        match feedback {
            Some(Feedback::Responded) => queue.failure_count = 0,
            Some(Feedback::RateLimited) => queue.slow_down(now),
            Some(Feedback::Failed) => queue.failure_count += 1,
            None => {}
        }
    }

    /// How many payments wait to be created, authorized, captured or voided. Captures and voids for
    /// a failing endpoint are left out, because they delay no new payment.
    pub(super) fn count_waiting_payments(&self) -> usize {
        let count_payments = |queue: &EndpointQueue<T>| {
            let is_counted = |(priority, _): &&(Priority, u64)| match priority {
                Priority::Settlement => !queue.is_probing(),
                Priority::Authorization { .. } | Priority::Creation { .. } => true,
                Priority::Refund | Priority::Background => false,
            };
            queue.waiters.keys().filter(is_counted).count()
        };
        self.iter_writes().map(count_payments).sum()
    }

    /// How many payments a second the limits now allow.
    pub(super) fn get_payment_rate(&self) -> f64 {
        let account_rate = self.account_bucket.get_rate() / CALLS_PER_PAYMENT;
        let endpoint_rates = self.iter_writes().map(|queue| queue.bucket.get_rate());
        endpoint_rates.fold(account_rate.min(self.limits.per_endpoint.into()), f64::min)
    }

    /// The endpoints whose next call may start once it has a token. New payments wait while started
    /// ones are queued, so that a backlog forms before any card is authorized.
    fn iter_eligible(&self) -> impl Iterator<Item = (&Endpoint, &EndpointQueue<T>)> {
        let may_create = !self.iter_writes().any(EndpointQueue::has_started_payments_queued);
        self.endpoints.iter().filter(move |(_, queue)| {
            queue.get_next_priority().is_some_and(|next| may_create || !next.is_creation())
        })
    }

    fn iter_writes(&self) -> impl Iterator<Item = &EndpointQueue<T>> {
        self.endpoints.iter().filter(|(endpoint, _)| endpoint.is_write).map(|(_, queue)| queue)
    }
}
