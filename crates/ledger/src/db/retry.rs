//! Retrying an attempt that conflicted with a concurrent write.

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};

use crate::{Error, Result};

/// Each conflict means that another writer has committed, so the system always makes progress.
const MAX_ATTEMPTS: usize = 50;
/// The minimum delay before a retry. Jitter adds up to as much again.
const RETRY_DELAY: Duration = Duration::from_millis(1);

/// Runs `attempt` again while it fails with `Error::Conflict`, up to `MAX_ATTEMPTS` times in all.
pub(crate) async fn retry_on_conflict<T, F: Future<Output = Result<T>>>(
    attempt: impl Fn() -> F,
) -> Result<T> {
    let backoff = ConstantBuilder::new()
        .with_delay(RETRY_DELAY)
        .with_jitter()
        .with_max_times(MAX_ATTEMPTS - 1);
    attempt.retry(backoff).when(|error: &Error| matches!(error, Error::Conflict)).await
}
