//! Admitting new payments according to the length of the workers' queues for the provider.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use roomnight_domain::{
    booking::Booking,
    types::{DomainError, OperationId, Timestamp},
};

use crate::{
    Result,
    db::{Pool, Throttle},
};

/// A payment that would queue for longer is rejected, however distant its deadline is.
const MAX_QUEUE_SECONDS: f64 = 10.0;
const CACHE_TTL: Duration = Duration::from_millis(250);

/// The last read sum of all workers' backlogs, plus the payments that this process has admitted
/// since.
#[derive(Default)]
pub(crate) struct BacklogCache {
    backlog: Mutex<CachedBacklog>,
    refresh_throttle: Throttle,
}

#[derive(Default)]
struct CachedBacklog {
    waiting_payments: f64,
    /// `None` while no worker has a queue.
    payments_per_second: Option<f64>,
}

impl BacklogCache {
    fn lock(&self) -> MutexGuard<'_, CachedBacklog> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn admit(&self, max_wait_seconds: f64) -> Result<(), DomainError> {
        let mut cached = self.lock();
        let wait_seconds = cached.payments_per_second.map(|rate| cached.waiting_payments / rate);
        if let Some(wait_seconds) = wait_seconds.filter(|seconds| *seconds > max_wait_seconds) {
            let retry_after_seconds = (wait_seconds - max_wait_seconds).ceil() as u64;
            return Err(DomainError::ProviderBusy { retry_after_seconds });
        }
        cached.waiting_payments += 1.0;
        Ok(())
    }

    /// Rejects a requested card payment that would queue past its deadline or `MAX_QUEUE_SECONDS`.
    pub(crate) async fn admit_payment(
        &self,
        pool: &Pool,
        booking: &Booking,
        operation_id: OperationId,
        now: Timestamp,
    ) -> Result<()> {
        let Some(operation) = booking.find_operation(operation_id) else { return Ok(()) };
        if !operation.job.is_requested_payment() || booking.find_payment(operation_id).is_none() {
            return Ok(());
        }
        // One caller refreshes the cache, and concurrent callers use the cached value.
        if self.refresh_throttle.try_pass(CACHE_TTL) {
            let total = sqlx::query!(
                "SELECT sum(waiting_payments)::float8 AS waiting_payments, sum(payments_per_second) AS payments_per_second
                FROM provider_backlogs WHERE expires_at > now()"
            );
            let total = total.fetch_one(pool).await?;
            let mut cached = self.lock();
            cached.waiting_payments = total.waiting_payments.unwrap_or_default();
            cached.payments_per_second = total.payments_per_second;
        }
        let seconds_to_deadline =
            operation.deadline.map_or(f64::MAX, |it| it.duration_since(now).as_secs_f64());
        Ok(self.admit(seconds_to_deadline.min(MAX_QUEUE_SECONDS))?)
    }
}
