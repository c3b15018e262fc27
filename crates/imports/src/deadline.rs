//! The time limit on reading a file. Reading blocks a thread, so it must poll the deadline.

use std::time::{Duration, Instant};

use roomnight_domain::types::DomainError;
use tokio_util::sync::{CancellationToken, DropGuard};

const READ_TIMEOUT: Duration = Duration::from_mins(2);

pub(crate) struct Deadline {
    timeout: Duration,
    started_at: Instant,
    cancellation: CancellationToken,
}

impl Default for Deadline {
    fn default() -> Self {
        Self::new(READ_TIMEOUT)
    }
}

impl Deadline {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, started_at: Instant::now(), cancellation: CancellationToken::new() }
    }

    /// The deadline passes as soon as the guard is dropped.
    pub fn create_drop_guard(&self) -> DropGuard {
        self.cancellation.clone().drop_guard()
    }

    pub fn ensure_not_passed(&self) -> Result<(), DomainError> {
        if self.started_at.elapsed() < self.timeout && !self.cancellation.is_cancelled() {
            return Ok(());
        }
        let seconds = self.timeout.as_secs();
        Err(DomainError::invalid(
            "file",
            format!("was not read within {seconds} s; import it in parts"),
        ))
    }
}
