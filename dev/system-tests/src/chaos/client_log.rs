//! Records of the responses that each guest received, and of how long guests waited for them.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    ops::Range,
    time::{Duration, Instant},
};

use super::plan::Stay;

#[derive(Debug, Clone, Default)]
pub struct ClientLog {
    pub booking_id: Option<String>,
    pub ownership_intervals: Vec<OwnershipInterval>,
    /// The charges that the guest agreed to and saw succeed, as the guest calculates them.
    pub charges: Vec<i64>,
    /// The total refund that the guest expects, as the guest calculates it.
    pub refunds: i64,
    /// Each idempotency key, with the id in its responses: an operation's, or else a hold's.
    pub keys: BTreeSet<(String, String)>,
    /// The error code of each rejection.
    pub rejection_codes: Vec<String>,
    /// The responses that the API's contract does not allow.
    pub unexpected_responses: Vec<String>,
    pub has_timed_out: bool,
}

/// An interval in which the guest was entitled to a stay: from its confirmation until the guest's
/// next request to change or cancel it.
#[derive(Debug, Clone)]
pub struct OwnershipInterval {
    pub stay: Stay,
    pub from: Duration,
    pub until: Option<Duration>,
}

impl ClientLog {
    /// Returns the stay that the guest is entitled to now.
    pub fn get_current_stay(&self) -> Option<&Stay> {
        self.ownership_intervals
            .last()
            .filter(|interval| interval.until.is_none())
            .map(|interval| &interval.stay)
    }
}

/// The time since the run began, and a record of every wait for an operation.
pub struct Clock {
    start: Instant,
    open: RefCell<Vec<Duration>>,
    closed: RefCell<Vec<Range<Duration>>>,
}

/// A guard that records a wait, from its creation until it is dropped.
pub struct WaitGuard<'a> {
    clock: &'a Clock,
    start: Duration,
}

impl Clock {
    pub fn start() -> Self {
        Self { start: Instant::now(), open: RefCell::default(), closed: RefCell::default() }
    }

    pub fn now(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn begin_wait(&self) -> WaitGuard<'_> {
        let start = self.now();
        self.open.borrow_mut().push(start);
        WaitGuard { clock: self, start }
    }

    /// Waits until every wait that began before `instant` has ended. The guests' timeout bounds
    /// this.
    pub async fn wait_for_operations_before(&self, instant: Duration) {
        while self.open.borrow().first().is_some_and(|oldest| *oldest < instant) {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    pub fn into_waits(self) -> Vec<Range<Duration>> {
        self.closed.into_inner()
    }
}

impl Drop for WaitGuard<'_> {
    fn drop(&mut self) {
        let mut open = self.clock.open.borrow_mut();
        if let Ok(index) = open.binary_search(&self.start) {
            open.remove(index);
        }
        self.clock.closed.borrow_mut().push(self.start..self.clock.now());
    }
}
