//! Bookings whose stored JSON cannot be decoded. A read of many bookings skips them, so that one
//! damaged row affects no other booking.
//!
//! Such a read selects `Json<Decoded<T>>`, and passes the rows to `Ledger::skip_unreadable`.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use roomnight_domain::{
    booking::{CaseDetails, CaseKind},
    types::BookingId,
};
use sqlx::types::Json;

use crate::{Error, Ledger, Result, UnreadableBooking, db::Decoded};

/// For this long after a process has reported a booking, it neither reports it again nor includes
/// it in background jobs.
const REPORT_TTL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct RecentReports(Mutex<HashMap<BookingId, Instant>>);

impl RecentReports {
    fn lock_and_prune(&self) -> MutexGuard<'_, HashMap<BookingId, Instant>> {
        let mut reports = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        reports.retain(|_, reported_at| reported_at.elapsed() < REPORT_TTL);
        reports
    }

    /// Returns the ids that background jobs exclude, so that unreadable bookings cannot fill their
    /// batches.
    pub(crate) fn list_ids(&self) -> Vec<String> {
        self.lock_and_prune().keys().map(BookingId::to_string).collect()
    }

    /// Returns false if `id` was reported recently.
    fn insert(&self, id: BookingId) -> bool {
        let mut reports = self.lock_and_prune();
        !reports.contains_key(&id) && reports.insert(id, Instant::now()).is_none()
    }
}

impl Ledger {
    /// Returns the readable rows in their order, and reports the others.
    pub(crate) async fn skip_unreadable<T>(&self, rows: Vec<Json<Decoded<T>>>) -> Vec<T> {
        let mut readable = Vec::with_capacity(rows.len());
        for Json(row) in rows {
            readable.extend(self.report_if_unreadable(row).await.ok());
        }
        readable
    }

    /// Logs an unreadable booking, and opens its case.
    pub(crate) async fn report_if_unreadable<T>(
        &self,
        Decoded(result): Decoded<T>,
    ) -> Result<T, UnreadableBooking> {
        if let Err(UnreadableBooking { id, field }) = &result
            && self.unreadable_reports.insert(*id)
        {
            tracing::error!(booking = %id, field, "a stored booking cannot be read");
            // The read continues even if the database accepts no writes.
            if let Err(error) =
                self.open_case(CaseDetails::for_unreadable_booking(*id, field)).await
            {
                tracing::warn!(booking = %id, %error, "opening the case for an unreadable booking failed");
            }
        }
        result
    }

    /// Checks a random sample of the reported bookings, and closes the cases of the readable ones.
    pub async fn close_repaired_cases(&self) -> Result<()> {
        let kind = CaseKind::UnreadableBooking;
        let ids = sqlx::query_scalar!(
            "SELECT subject FROM cases WHERE resolved_at IS NULL AND type = $1 ORDER BY random() LIMIT 20",
            kind.to_string()
        );
        for id in ids.fetch_all(&self.pool).await? {
            match self.load_booking(id.parse()?).await {
                Ok(_) => _ = self.close_case(kind, &id).await?,
                Err(Error::Unreadable(_) | Error::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
