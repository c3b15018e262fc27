//! The rules for which mail a guest receives, and when it is sent or retried.

mod booking_url;

use std::time::Duration;

pub use booking_url::BookingUrl;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    booking::{Booking, BookingStatus, CaseDetails, CaseKind, Payment, Refund, RefundStatus},
    hotel::Hotel,
    payment::{Failure, OperationKind},
    types::{Actor, Amount, BookingId, ProviderId},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MailKind {
    Confirmation,
    Change,
    /// A modification failed after its request had returned, so the guest may believe that it
    /// succeeded.
    ChangeFailed,
    Cancellation,
    Refund,
    RefundFailed,
    Reminder,
    /// An offer of rooms to a guest on the waitlist.
    Offer,
}

impl MailKind {
    /// Returns a description of the mail for staff.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Confirmation => "the confirmation mail",
            Self::Change => "the mail about a change",
            Self::ChangeFailed => "the mail about a failed change",
            Self::Cancellation => "the cancellation mail",
            Self::Refund => "the mail about a refund",
            Self::RefundFailed => "the mail about a failed refund",
            Self::Reminder => "the reminder mail",
            Self::Offer => "the mail with the waitlist's offer",
        }
    }
}

/// A booking's state when its mail is sent, which may be long after the mail was queued.
#[derive(Clone, Copy)]
pub struct MailContext<'a> {
    pub booking: &'a Booking,
    pub hotel: &'a Hotel,
    pub now: Timestamp,
    /// The provider's id for the refund that the mail is about, if any.
    pub refund: Option<&'a ProviderId>,
    /// How long before check-in time the reminder is sent.
    pub remind_before: Duration,
}

impl MailContext<'_> {
    pub fn get_arrival_time(self) -> Timestamp {
        self.hotel.time_zone.timestamp_at(self.booking.stay.check_in, self.hotel.check_in_time)
    }

    pub fn get_departure_time(self) -> Timestamp {
        self.hotel.time_zone.timestamp_at(self.booking.stay.check_out, self.hotel.check_out_time)
    }

    /// Whether the content of a mail of this `kind` is still true of the booking.
    pub fn should_send(self, kind: MailKind) -> bool {
        let Self { booking, now, .. } = self;
        match kind {
            MailKind::Confirmation | MailKind::Change => booking.is_active(),
            MailKind::ChangeFailed => booking.is_active() && self.has_last_change_failed(),
            MailKind::Cancellation => true,
            MailKind::RefundFailed => self.sum_failed_refunds().is_positive(),
            MailKind::Refund => self.get_refunded_amount().is_positive(),
            MailKind::Reminder => self
                .get_reminder_time()
                .is_some_and(|at| (at..self.get_arrival_time()).contains(&now)),
            MailKind::Offer => {
                booking.status == BookingStatus::Held && now < booking.hold_expires_at
            }
        }
    }

    /// Returns the amount that `refund` has paid to the guest: zero while it is pending or if it
    /// has failed.
    pub fn get_refunded_amount(self) -> Amount {
        let parts = self.booking.refunds.iter().filter(|it| it.provider_id.as_ref() == self.refund);
        parts.filter(|it| it.status.is_paid() && it.reference.is_none()).map(|it| it.amount).sum()
    }

    /// Returns the total of the card refunds that have failed and are still owed.
    pub fn sum_failed_refunds(self) -> Amount {
        let has_failed = |refund: &&Refund| {
            refund.status == RefundStatus::Failed
                && !self.booking.find_refund_payment(refund).is_some_and(Payment::is_external)
        };
        self.booking.refunds.iter().filter(has_failed).map(|refund| refund.amount).sum()
    }

    fn has_last_change_failed(self) -> bool {
        let mut operations = self.booking.operations.iter();
        let last_change = operations.rfind(|it| it.get_kind() == OperationKind::Modification);
        let failure = last_change.and_then(|operation| operation.failure.as_ref());
        failure.is_some_and(|failure| *failure != Failure::OperationAbandoned)
    }

    /// Returns when to send the reminder, after sending a mail of `kind` that was queued at
    /// `due_at`. A booking that was made before the reminder's time gets its reminder even if the
    /// confirmation is sent late.
    pub fn get_next_reminder_time(self, kind: MailKind, due_at: Timestamp) -> Option<Timestamp> {
        let sets_stay_dates = matches!(kind, MailKind::Confirmation | MailKind::Change);
        self.get_reminder_time().filter(|at| *at > if sets_stay_dates { due_at } else { self.now })
    }

    fn get_reminder_time(self) -> Option<Timestamp> {
        let at = self.get_arrival_time().checked_sub(self.remind_before).ok();
        at.filter(|_| self.booking.status == BookingStatus::Confirmed)
    }
}

/// The reason why the mail server did not accept a mail.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MailFailure {
    /// The server is down, overloaded or misconfigured. The mail itself is not the cause.
    Outage,
    Rejected,
}

impl MailFailure {
    /// Returns the retry delay for a mail that has been due for `overdue`, or `None` to stop
    /// retrying. The delay equals `overdue` within limits, which gives exponential backoff without
    /// an attempt counter.
    pub fn get_retry_delay(self, overdue: Duration) -> Option<Duration> {
        match self {
            Self::Outage => Some(overdue.clamp(Duration::from_secs(1), Duration::from_mins(5))),
            Self::Rejected => (overdue < Duration::from_hours(72))
                .then(|| overdue.clamp(Duration::from_mins(5), Duration::from_hours(12))),
        }
    }
}

impl Booking {
    /// Records in the history that a mail will never be sent. `cause` must not contain the e-mail
    /// address.
    pub fn record_dropped_mail(&mut self, kind: MailKind, cause: &str, now: Timestamp) {
        if let Ok(note) = format!("Could not send {}: {cause}.", kind.describe()).parse() {
            self.add_note(&note, &Actor::roomnight(), now);
        }
    }
}

impl CaseDetails {
    /// `subject` identifies the mail. `cause` must not contain the e-mail address, because cases
    /// are kept after erasure.
    pub fn for_rejected_mail(
        booking_id: BookingId,
        subject: String,
        kind: MailKind,
        cause: &str,
    ) -> Self {
        Self {
            kind: CaseKind::MailUndelivered,
            subject,
            booking_id: Some(booking_id),
            summary: format!("The guest has not received {}: {cause}.", kind.describe()),
            advice: "Check the guest's e-mail address. If you correct it within three days, the \
                     mail is sent and this case closes. Otherwise tell the guest another way, and \
                     resolve this case."
                .into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outage_is_retried_without_limit_and_a_rejection_is_not() {
        let week = Duration::from_hours(7 * 24);
        assert_eq!(MailFailure::Outage.get_retry_delay(week), Some(Duration::from_mins(5)));
        assert_eq!(
            MailFailure::Rejected.get_retry_delay(Duration::ZERO),
            Some(Duration::from_mins(5))
        );
        assert_eq!(MailFailure::Rejected.get_retry_delay(week), None);
    }
}
