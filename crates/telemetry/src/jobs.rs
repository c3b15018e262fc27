//! Tracks how long each background job of this process has been running or failing without a
//! success.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use crate::{gauge, metric};

/// For each job, the time of its first start since its last success.
type Jobs = BTreeMap<String, Option<Instant>>;

fn lock_jobs() -> MutexGuard<'static, Jobs> {
    static JOBS: Mutex<Jobs> = Mutex::new(Jobs::new());
    JOBS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn record_start(name: &str) {
    lock_jobs().entry(name.into()).or_default().get_or_insert_with(Instant::now);
}

pub fn record_success(name: &str) {
    lock_jobs().insert(name.into(), None);
}

/// Call this at each scrape, because a job that hangs cannot update its own gauge.
pub fn set_gauges() {
    for (name, started_at) in &*lock_jobs() {
        let stalled_for = started_at.map(|at| at.elapsed()).unwrap_or_default();
        gauge!(metric::JOB_STALLED, "name" => name.clone()).set(stalled_for);
    }
}
