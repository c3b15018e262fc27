//! The events of a booking's history. Each is saved with the change that it describes.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    booking::Booking,
    types::{Actor, Amount, LongText, OperationId},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Event {
    pub at: Timestamp,
    #[serde(rename = "type")]
    pub kind: EventKind,
    #[serde(flatten)]
    pub actor: Actor,
    pub operation_id: Option<OperationId>,
    pub amount: Option<Amount>,
    /// A reason, a decline code or the provider's id.
    pub detail: Option<String>,
}

impl Event {
    pub(crate) fn set_amount(&mut self, amount: Amount) -> &mut Self {
        self.amount = Some(amount);
        self
    }

    pub(crate) fn set_detail(&mut self, detail: Option<impl ToString>) -> &mut Self {
        self.detail = detail.map(|detail| detail.to_string());
        self
    }
}

impl Booking {
    /// Adds a note to the booking's history, and changes nothing else.
    pub fn add_note(&mut self, note: &LongText, actor: &Actor, at: Timestamp) {
        self.new_events.push(Event {
            at,
            kind: EventKind::Noted,
            actor: actor.clone(),
            operation_id: None,
            amount: None,
            detail: Some(note.to_string()),
        });
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum EventKind {
    #[serde(rename = "booking.held")]
    Held,
    #[serde(rename = "booking.released")]
    Released,
    #[serde(rename = "booking.expired")]
    Expired,
    #[serde(rename = "booking.pending_payment")]
    PendingPayment,
    #[serde(rename = "booking.reconciling")]
    Reconciling,
    #[serde(rename = "booking.confirmed")]
    Confirmed,
    #[serde(rename = "booking.imported")]
    Imported,
    #[serde(rename = "booking.payment_failed")]
    PaymentFailed,
    #[serde(rename = "booking.modified")]
    Modified,
    #[serde(rename = "booking.rooms_cancelled")]
    RoomsCancelled,
    #[serde(rename = "booking.cancelled")]
    Cancelled,
    #[serde(rename = "booking.walked")]
    Walked,
    #[serde(rename = "booking.checked_in")]
    CheckedIn,
    #[serde(rename = "booking.left_early")]
    LeftEarly,
    #[serde(rename = "booking.checked_out")]
    CheckedOut,
    #[serde(rename = "booking.completed")]
    Completed,
    #[serde(rename = "booking.no_show")]
    NoShow,
    #[serde(rename = "booking.room_assigned")]
    RoomAssigned,
    #[serde(rename = "booking.room_unassigned")]
    RoomUnassigned,
    #[serde(rename = "booking.erased")]
    Erased,
    #[serde(rename = "booking.guest_updated")]
    GuestUpdated,
    #[serde(rename = "booking.credited")]
    Credited,
    #[serde(rename = "booking.noted")]
    Noted,
    #[serde(rename = "cancellation.requested")]
    CancellationRequested,
    #[serde(rename = "modification.requested")]
    ModificationRequested,
    #[serde(rename = "modification.lapsed")]
    ModificationLapsed,
    #[serde(rename = "operation.failed")]
    OperationFailed,
    #[serde(rename = "operation.rooms_lost")]
    RoomsLost,
    #[serde(rename = "card.saved")]
    CardSaved,
    #[serde(rename = "authorization.due")]
    AuthorizationDue,
    #[serde(rename = "authorization.lapsed")]
    AuthorizationLapsed,
    #[serde(rename = "authorization.unneeded")]
    AuthorizationUnneeded,
    #[serde(rename = "payment.requested")]
    PaymentRequested,
    #[serde(rename = "payment.due")]
    PaymentDue,
    #[serde(rename = "payment.external")]
    PaymentExternal,
    #[serde(rename = "payment.created")]
    PaymentCreated,
    #[serde(rename = "payment.action_required")]
    PaymentActionRequired,
    #[serde(rename = "payment.authorized")]
    PaymentAuthorized,
    #[serde(rename = "payment.declined")]
    PaymentDeclined,
    #[serde(rename = "payment.deferred")]
    PaymentDeferred,
    #[serde(rename = "payment.captured")]
    PaymentCaptured,
    #[serde(rename = "payment.voided")]
    PaymentVoided,
    #[serde(rename = "refund.requested")]
    RefundRequested,
    #[serde(rename = "refund.accepted")]
    RefundAccepted,
    #[serde(rename = "refund.succeeded")]
    RefundSucceeded,
    #[serde(rename = "refund.failed")]
    RefundFailed,
    #[serde(rename = "refund.settled")]
    RefundSettled,
    #[serde(rename = "refund.external")]
    RefundExternal,
    #[serde(rename = "dispute.opened")]
    DisputeOpened,
    #[serde(rename = "dispute.won")]
    DisputeWon,
    #[serde(rename = "dispute.lost")]
    DisputeLost,
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
