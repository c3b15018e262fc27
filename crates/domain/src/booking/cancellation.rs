//! Cancelling a booking or some of its rooms. The penalty is computed as of the request's time.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Booking, BookingStatus, Room, RoomStatus};
use crate::{
    events::EventKind,
    payment::{Failure, OperationParams, OperationState},
    types::{Actor, Amount, Currency, DomainError, LongText, OperationId, RoomId, ShortText},
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CancellationRequest {
    /// Defaults to every room.
    pub room_ids: Option<Vec<RoomId>>,
    pub reason: Option<LongText>,
    /// The request is rejected if the penalty is now higher than this amount.
    pub max_penalty: Option<Amount>,
    pub waive_penalty: bool,
    pub by: CancellingParty,
    /// Set when the hotel has no room for the guest and relocates them. Requires `by: "hotel"`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub walk: Option<Walk>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Walk {
    /// The hotel to which the guest is relocated.
    pub to: ShortText,
    /// What the hotel pays for the relocation, outside Roomnight. It is recorded, and moves no
    /// money.
    #[serde(default)]
    pub compensation: Amount,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CancellingParty {
    #[default]
    Guest,
    /// Waives every penalty.
    Hotel,
}

impl CancellationRequest {
    pub fn waives_penalty(&self) -> bool {
        self.waive_penalty || self.by == CancellingParty::Hotel
    }

    fn validate(&self) -> Result<(), DomainError> {
        if self.max_penalty.is_some_and(|max_penalty| max_penalty < Amount::ZERO) {
            return Err(DomainError::invalid("max_penalty", "must not be negative"));
        }
        match &self.walk {
            Some(_) if self.by != CancellingParty::Hotel => {
                Err(DomainError::invalid("by", "must be `hotel` for a walk"))
            }
            Some(walk) => walk.compensation.check_price("walk.compensation"),
            None => Ok(()),
        }
    }

    fn includes_room(&self, room: &Room) -> bool {
        self.room_ids.as_ref().is_none_or(|ids| ids.contains(&room.id))
    }

    fn cancels_any_room(&self, rooms: &[Room]) -> bool {
        rooms.iter().any(|room| room.is_active() && self.includes_room(room))
    }

    fn allows_penalty(&self, penalty: Amount) -> bool {
        self.max_penalty.is_none_or(|max_penalty| penalty <= max_penalty)
    }

    /// Returns `rooms` as they are after this cancellation, and the total penalty.
    fn apply_to_rooms(&self, rooms: &[Room], requested_at: Timestamp) -> (Vec<Room>, Amount) {
        let (mut rooms, mut penalty) = (rooms.to_vec(), Amount::ZERO);
        if !self.cancels_any_room(&rooms) {
            return (rooms, penalty);
        }
        let is_cancelled = |room: &Room| room.is_active() && self.includes_room(room);
        let compensation = self.walk.as_ref().map_or(Amount::ZERO, |walk| walk.compensation);
        let weights: Vec<_> = rooms.iter().map(|room| Amount(is_cancelled(room).into())).collect();
        for (room, compensation) in rooms.iter_mut().zip(compensation.allocate(&weights)) {
            if is_cancelled(room) {
                let room_penalty = if self.waives_penalty() {
                    Amount::ZERO
                } else {
                    room.get_penalty_at(requested_at)
                };
                room.deactivate(RoomStatus::Cancelled, room_penalty);
                room.walk = self.walk.clone().map(|walk| Walk { compensation, ..walk });
                penalty = penalty + room_penalty;
            } else if !room.is_active() && self.by == CancellingParty::Hotel {
                room.penalty = Amount::ZERO;
            }
        }
        (rooms, penalty)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
pub struct CancellationPrice {
    pub currency: Currency,
    pub penalty: Amount,
    pub refund: Amount,
    /// What the guest would still owe.
    pub balance_due: Amount,
}

impl Booking {
    /// Returns the price of cancelling at `now`. Cancelling an unpaid booking is free.
    pub fn preview_cancellation(
        &self,
        request: &CancellationRequest,
        now: Timestamp,
    ) -> Result<CancellationPrice, DomainError> {
        if matches!(self.status, BookingStatus::Completed | BookingStatus::NoShow) {
            return Err(DomainError::invalid_status(self.status, "cancelled"));
        }
        request.room_ids.as_deref().map_or(Ok(()), |ids| self.require_rooms(ids))?;
        request.validate()?;
        let has_arrived =
            |room: &&Room| request.includes_room(room) && room.checked_in_at.is_some();
        if let Some(room) = self.rooms.iter().find(has_arrived) {
            return Err(room.build_state_error("cancelled; check it out instead"));
        }
        let (mut penalty, mut balance) = (Amount::ZERO, Amount::ZERO);
        if self.version > 0 {
            let rooms;
            (rooms, penalty) = request.apply_to_rooms(&self.rooms, now);
            balance = self.get_account().balance_due + self.compute_charge_adjustment(&rooms);
        }
        Ok(CancellationPrice {
            currency: self.currency,
            penalty,
            refund: (-balance).max(Amount::ZERO),
            balance_due: balance.max(Amount::ZERO),
        })
    }

    /// Returns the rooms that the succeeded cancellation operation `id` cancelled.
    pub fn list_rooms_cancelled_by(&self, id: OperationId) -> Vec<&Room> {
        let find_cancellation = |room: &Room| {
            self.operations.iter().find(|operation| {
                operation.state == OperationState::Succeeded
                    && matches!(&operation.job, OperationParams::Cancellation { request } if request.includes_room(room))
            })
        };
        let cancelled = self.rooms.iter().filter(|room| room.status == RoomStatus::Cancelled);
        cancelled.filter(|room| find_cancellation(room).is_some_and(|it| it.id == id)).collect()
    }

    /// Starts a cancellation operation, which blocks other commands until it finishes. It abandons
    /// an `Open` exclusive operation, and waits for a `Pinned` one. Returns `None` if there is
    /// nothing left to cancel.
    pub fn request_cancellation(
        &mut self,
        request: &CancellationRequest,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<Option<OperationId>, DomainError> {
        use BookingStatus::*;
        let price = self.preview_cancellation(request, now)?;
        let is_over = matches!(self.status, Expired | Released | PaymentFailed);
        if is_over || !request.cancels_any_room(&self.rooms) {
            return Ok(None);
        }
        if self.version == 0 && !self.rooms.iter().all(|room| request.includes_room(room)) {
            return Err(DomainError::invalid_status(self.status, "cancelled in part"));
        }
        self.require_no_cancellation()?;
        let concurrent_operation =
            self.find_exclusive_operation().map(|operation| (operation.id, operation.state));
        let is_pinned = matches!(concurrent_operation, Some((_, OperationState::Pinned)));
        if !is_pinned && !request.allows_penalty(price.penalty) {
            return Err(DomainError::PenaltyChanged { penalty: price.penalty });
        }

        let id = self.begin_operation(
            OperationParams::Cancellation { request: request.clone() },
            None,
            actor,
            now,
        );
        self.record_operation_event(EventKind::CancellationRequested, id, now)
            .set_detail(request.reason.as_ref());
        match concurrent_operation {
            _ if is_pinned => {}
            _ if self.version == 0 => self.release_hold(actor, now)?,
            Some((concurrent_id, _)) => {
                self.abandon_operation(concurrent_id, Failure::OperationAbandoned, now)
            }
            None => {}
        }
        Ok(Some(id))
    }

    /// Applies the cancellation `id`: frees the rooms and records the refund that is owed. Does
    /// nothing while a pinned operation is running.
    pub fn apply_cancellation(&mut self, id: OperationId, now: Timestamp) {
        if self.find_exclusive_operation().is_some() {
            return;
        }
        let Some(operation) = self.find_operation_in_state(id, OperationState::Open).cloned()
        else {
            return;
        };
        let OperationParams::Cancellation { request } = operation.job else { return };
        if !self.is_active() {
            return self.finish_operation(id, None);
        }
        let (rooms, penalty) = request.apply_to_rooms(&self.rooms, operation.requested_at);
        if !request.allows_penalty(penalty) {
            let failure = Failure::PenaltyChanged { penalty };
            self.record_operation_event(EventKind::OperationFailed, id, now)
                .set_detail(Some(&failure));
            return self.finish_operation(id, Some(failure));
        }

        self.rooms = rooms;
        self.version += 1;
        let status = self.update_status_from_rooms();
        let is_fully_cancelled = self.list_active_rooms().next().is_none();
        let kind =
            if is_fully_cancelled { EventKind::Cancelled } else { EventKind::RoomsCancelled };
        let waiver = match request.by {
            CancellingParty::Hotel => Some("by the hotel"),
            CancellingParty::Guest => request.waive_penalty.then_some("penalty waived"),
        };
        self.record_operation_event(kind, id, now).set_amount(penalty).set_detail(waiver);
        if let Some(Walk { to, compensation }) = request.walk {
            self.record_operation_event(EventKind::Walked, id, now)
                .set_amount(compensation)
                .set_detail(Some(to));
        }
        if status == BookingStatus::Completed {
            self.record_operation_event(EventKind::Completed, id, now);
        }
        self.finish_operation(id, None);
        self.refund_overpayment("cancellation", &operation.actor, now);
    }
}
