//! A limit on how often an event may happen.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

/// Stores the time of the last event that passed.
#[derive(Default)]
pub(crate) struct Throttle(Mutex<Option<Instant>>);

impl Throttle {
    fn lock(&self) -> MutexGuard<'_, Option<Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Records an event and returns true, unless the last one was within `min_interval`.
    pub(crate) fn try_pass(&self, min_interval: Duration) -> bool {
        let mut last_event_at = self.lock();
        let is_due = last_event_at.is_none_or(|at| at.elapsed() >= min_interval);
        if is_due {
            *last_event_at = Some(Instant::now());
        }
        is_due
    }

    pub(crate) fn has_passed_within(&self, duration: Duration) -> bool {
        self.lock().is_some_and(|at| at.elapsed() < duration)
    }
}
