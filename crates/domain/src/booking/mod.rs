//! The [`Booking`] aggregate, with its operations, payments, refunds and account entries.
//!
//! Every state transition is a method that takes the current time and changes the booking in
//! memory. The ledger then saves the result atomically. A transition for a request may return an
//! error, and is then not saved. A transition for a workflow never fails: it acts only if its
//! operation is in the expected state, so it is safe to run it twice, concurrently or late.

mod account;
mod assignment;
mod automatic_charge;
mod balance_payment;
mod cancellation;
mod case;
mod case_debt;
mod case_detection;
mod decline_limit;
mod dispute_reconciliation;
mod erasure;
mod failure_description;
mod forecast;
mod guest;
mod hold;
mod import;
mod modification;
mod outcome_projection;
mod payment_creation;
mod payment_transitions;
mod reconciliation;
mod redaction;
mod refund;
mod refund_creation;
mod room;
mod rounding;
mod stay_transitions;

#[cfg(test)]
mod tests;

pub use account::{Account, Entry, EntryKind};
pub use assignment::{Assignment, AssignmentRequest, Placement, RoomSwapRequest};
pub use balance_payment::PaymentRequest;
pub use cancellation::{CancellationPrice, CancellationRequest, CancellingParty, Walk};
pub use case::{Case, CaseDetails, CaseKind};
pub use case_debt::Debt;
pub use failure_description::humanize_code;
pub use forecast::{Forecast, ForecastPayment, PaymentDue};
pub use guest::{Guest, GuestDetails, GuestEdit, RoomGuest};
pub use import::{FreeUntil, Reservation, ReservationStatus};
use jiff::Timestamp;
pub use modification::{ChangePrice, ModificationRequest};
pub use payment_creation::{Card, CardUsage, Payment, PaymentStatus, SavedCard};
pub use payment_transitions::BookingRequest;
pub use refund::{Goodwill, Refund, RefundSettlement, RefundStatus};
pub use room::{MAX_ROOMS, Room, RoomStatus};
use serde::{Deserialize, Serialize};
pub use stay_transitions::StayRequest;
use utoipa::ToSchema;

use crate::{
    events::{Event, EventKind},
    inventory::InventoryUsage,
    payment::{Failure, Operation, OperationKind, OperationParams, OperationRef, OperationState},
    types::{
        Actor, BookingId, Code, Currency, DomainError, OperationId, PrincipalId, QuoteId,
        ShortText, Stay,
    },
};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BookingStatus {
    Held,
    PendingPayment,
    /// The payment deadline passed with a payment in flight. The nights are freed, and the
    /// payment's result is not yet known.
    Reconciling,
    Confirmed,
    CheckedIn,
    Completed,
    Cancelled,
    NoShow,
    Expired,
    Released,
    PaymentFailed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Booking {
    pub id: BookingId,
    /// Incremented by every save, for optimistic concurrency control. A save is rejected unless it
    /// directly follows the stored revision.
    pub revision: i32,
    pub reference: String,
    /// The booking's reference in the system from which it was imported.
    pub external_ref: Option<ShortText>,
    pub hotel: Code,
    pub principal_id: PrincipalId,
    pub channel: Code,
    pub quote_id: QuoteId,
    pub status: BookingStatus,
    /// 0 until the booking is confirmed, then 1, and incremented by each change of rooms or dates.
    pub version: i32,
    pub created_at: Timestamp,
    pub hold_expires_at: Timestamp,
    /// `hold_expires_at` plus the hotel's payment grace period.
    pub payment_deadline: Timestamp,
    pub guest_ref: Option<ShortText>,
    pub guest: Option<Guest>,
    pub promo_code: Option<Code>,
    #[serde(flatten)]
    pub stay: Stay,
    pub currency: Currency,
    pub rooms: Vec<Room>,
    pub saved_card: Option<SavedCard>,
    /// The next time at which work becomes due. See [`Booking::schedule_due_work`].
    pub due_at: Option<Timestamp>,
    pub erased_at: Option<Timestamp>,

    // The remaining fields are stored outside the booking's own row. Lists are oldest first.
    #[serde(skip_serializing)]
    pub operations: Vec<Operation>,
    #[serde(skip_serializing)]
    pub payments: Vec<Payment>,
    #[serde(skip_serializing)]
    pub refunds: Vec<Refund>,
    #[serde(skip_serializing)]
    pub entries: Vec<Entry>,
    /// Whether the guest has made a newer hold at this hotel while this one was being paid.
    #[serde(skip_serializing)]
    pub guest_holds_another: bool,
    /// The events recorded since the booking was loaded.
    #[serde(skip)]
    pub new_events: Vec<Event>,
}

impl Booking {
    pub fn list_active_rooms(&self) -> impl Iterator<Item = &Room> {
        self.rooms.iter().filter(|room| room.is_active())
    }

    pub fn find_operation(&self, id: OperationId) -> Option<&Operation> {
        self.operations.iter().find(|operation| operation.id == id)
    }

    pub fn to_operation_ref(&self, operation_id: OperationId) -> OperationRef {
        OperationRef { booking_id: self.id, operation_id }
    }

    /// Whether the guest is expected or checked in.
    pub fn is_active(&self) -> bool {
        matches!(self.status, BookingStatus::Confirmed | BookingStatus::CheckedIn)
    }

    /// Whether the status is final.
    pub fn has_ended(&self) -> bool {
        use BookingStatus::*;
        !self.is_active() && !matches!(self.status, Held | PendingPayment | Reconciling)
    }

    pub fn has_unfinished_operations(&self) -> bool {
        !self.operations.iter().all(Operation::is_finished)
    }

    /// Returns the room nights and the promo code redemption that this booking uses.
    pub fn get_inventory_usage(&self) -> InventoryUsage {
        let nights = match self.status {
            BookingStatus::Held | BookingStatus::PendingPayment => {
                InventoryUsage::from_held(&self.rooms)
            }
            BookingStatus::Confirmed | BookingStatus::CheckedIn | BookingStatus::Completed => {
                let requested_rooms = match self
                    .find_exclusive_operation()
                    .map(|operation| &operation.job)
                {
                    Some(OperationParams::Modification { rooms, holding: true, .. }) => &rooms[..],
                    _ => &[],
                };
                InventoryUsage::from_change(&self.rooms, requested_rooms)
            }
            _ => return InventoryUsage::default(),
        };
        nights.with_promo_code(self.promo_code.as_ref())
    }

    /// Expires holds and completes an ended stay as of `now`, even if no worker has done so yet.
    pub fn apply_elapsed_time(&mut self, now: Timestamp) {
        self.expire_holds(now);
        self.complete_if_ended(now);
    }

    /// Returns the pending booking, modification or payment operation. There is at most one.
    fn find_exclusive_operation(&self) -> Option<&Operation> {
        self.operations.iter().find(|operation| operation.is_exclusive())
    }

    fn require_no_cancellation(&self) -> Result<(), DomainError> {
        let is_cancelling =
            |it: &Operation| it.get_kind() == OperationKind::Cancellation && it.is_pending();
        if self.operations.iter().any(is_cancelling) {
            return Err(DomainError::OperationInProgress);
        }
        Ok(())
    }

    /// Returns an error while an operation may still change the rooms or the balance.
    fn require_idle(&self) -> Result<(), DomainError> {
        self.require_no_cancellation()?;
        self.find_exclusive_operation().map_or(Ok(()), |_| Err(DomainError::OperationInProgress))
    }

    /// Returns operation `id` if it is in `state`. This is the comparison of every compare-and-set.
    fn find_operation_in_state(
        &mut self,
        id: OperationId,
        state: OperationState,
    ) -> Option<&mut Operation> {
        self.operations.iter_mut().find(|operation| operation.id == id && operation.state == state)
    }

    fn begin_operation(
        &mut self,
        job: OperationParams,
        deadline: Option<Timestamp>,
        actor: &Actor,
        now: Timestamp,
    ) -> OperationId {
        let id = OperationId::new(self.id.hotel(), now);
        self.operations.push(Operation {
            id,
            job,
            state: OperationState::Open,
            actor: actor.clone(),
            requested_at: now,
            deadline,
            waiting: false,
            failure: None,
        });
        id
    }

    /// Finishes an `Open` operation that has nothing to undo at the provider.
    fn finish_operation(&mut self, id: OperationId, failure: Option<Failure>) {
        if let Some(operation) = self.find_operation_in_state(id, OperationState::Open) {
            operation.state =
                if failure.is_some() { OperationState::Failed } else { OperationState::Succeeded };
            operation.failure = failure;
        }
    }

    fn record_event(&mut self, kind: EventKind, actor: &Actor, at: Timestamp) -> &mut Event {
        self.new_events.push_mut(Event {
            at,
            kind,
            actor: actor.clone(),
            operation_id: None,
            amount: None,
            detail: None,
        })
    }

    /// Records an event of operation `id`, attributed to the actor who requested the operation.
    fn record_operation_event(
        &mut self,
        kind: EventKind,
        id: OperationId,
        at: Timestamp,
    ) -> &mut Event {
        let event = self.record_event(kind, &self.get_operation_actor(id), at);
        event.operation_id = Some(id);
        event
    }

    fn get_operation_actor(&self, id: OperationId) -> Actor {
        self.find_operation(id).map_or_else(Actor::roomnight, |operation| operation.actor.clone())
    }
}
