//! Redacting text written by staff from the bookings and events that the `booking` role reads.

use super::Booking;
use crate::{
    events::{Event, EventKind},
    types::{Caller, Permission},
};

/// The reasons that Roomnight itself gives to a refund. Any other is free text from staff.
const SYSTEM_REFUND_REASONS: [&str; 10] = [
    "a lost dispute was won",
    "cancellation",
    "captured beyond the balance",
    "captured for a failed operation",
    "early departure",
    "erased",
    "modification",
    "no-show",
    "refunded in the provider's dashboard",
    "retry",
];
const REDACTED_REASON: &str = "goodwill";

fn redact_reason(reason: &mut String) {
    if !SYSTEM_REFUND_REASONS.contains(&reason.as_str()) {
        *reason = REDACTED_REASON.into();
    }
}

impl Booking {
    /// Returns the booking as `caller` may read it. The result must never be saved.
    pub fn redact_for(mut self, caller: &Caller) -> Self {
        if caller.require_permission(Permission::Support).is_err() {
            self.refunds.iter_mut().for_each(|refund| redact_reason(&mut refund.reason));
        }
        self
    }
}

impl Event {
    /// Returns the event as `caller` may read it, or `None` if only staff may read it.
    pub fn redact_for(mut self, caller: &Caller) -> Option<Self> {
        if caller.require_permission(Permission::Support).is_ok() {
            return Some(self);
        }
        let is_own = self.actor.principal == caller.actor().principal;
        match self.kind {
            EventKind::Noted => return None,
            EventKind::Credited => self.detail = None,
            EventKind::CancellationRequested if !is_own => self.detail = None,
            EventKind::RefundRequested => self.detail.iter_mut().for_each(redact_reason),
            _ => {}
        }
        Some(self)
    }
}
