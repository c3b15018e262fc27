//! The limit on declines for each booking, which prevents its use for testing stolen cards.

use jiff::{SignedDuration, Timestamp};

use super::{Booking, CaseDetails, CaseKind};
use crate::{
    payment::{Failure, Operation},
    types::DomainError,
};

/// After this many declines within [`DECLINE_WINDOW`], requests that use a card are rejected.
const MAX_DECLINES: usize = 5;
const DECLINE_WINDOW: SignedDuration = SignedDuration::from_hours(24);

impl Booking {
    /// Returns the requested payment operations whose card was declined, oldest first.
    pub(super) fn list_declines(&self) -> Vec<&Operation> {
        let is_declined = |operation: &&Operation| {
            operation.job.is_requested_payment()
                && operation.failure.as_ref().is_some_and(Failure::is_card_decline)
        };
        self.operations.iter().filter(is_declined).collect()
    }

    pub(super) fn require_below_decline_limit(&self, now: Timestamp) -> Result<(), DomainError> {
        let oldest_counted = self.list_declines().into_iter().nth_back(MAX_DECLINES - 1);
        let remaining = oldest_counted
            .map(|operation| DECLINE_WINDOW - now.duration_since(operation.requested_at))
            .filter(SignedDuration::is_positive);
        remaining.map_or(Ok(()), |remaining| {
            let retry_after_seconds = remaining.as_secs().unsigned_abs() + 1;
            Err(DomainError::TooManyDeclines { retry_after_seconds })
        })
    }

    /// Returns the case details for the first time that the booking reached the limit.
    pub(super) fn find_decline_limit_problem(&self) -> Option<CaseDetails> {
        let declines = self.list_declines();
        let [.., last] = declines.array_windows::<MAX_DECLINES>().find(|[first, .., last]| {
            last.requested_at.duration_since(first.requested_at) < DECLINE_WINDOW
        })?;
        Some(CaseDetails {
            kind: CaseKind::TooManyDeclines,
            subject: last.id.to_string(),
            booking_id: Some(self.id),
            summary: format!(
                "{MAX_DECLINES} cards were declined on this booking within 24 hours. It accepts \
                 another only when the oldest decline is 24 hours old."
            ),
            advice: "Someone may be testing stolen cards. Contact the guest, and cancel the \
                     booking if it is not genuine. A payment at the desk can still be recorded."
                .into(),
        })
    }
}
