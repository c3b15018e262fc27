//! The transitions of a stay: check-in, check-out, early departure, no-show and completion.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Booking, BookingStatus, MAX_ROOMS, Room, RoomStatus};
use crate::{
    events::EventKind,
    inventory::Rack,
    pricing::{RoomDraft, Terms},
    types::{Actor, Amount, ClockTime, Currency, Date, DomainError, OperationId, RoomId, Stay},
};

/// A check-in, a check-out or a no-show.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StayRequest {
    /// Defaults to every room to which the request can apply.
    pub room_ids: Option<Vec<RoomId>>,
    /// Applies to a no-show or an early departure.
    pub waive_penalty: bool,
}

/// Each command returns the operation that charges the amount that has become due, if any.
impl Booking {
    /// Checks in the requested rooms. Each gets a vacant physical room if `rack` has rooms of its
    /// type.
    pub fn check_in(
        &mut self,
        request: &StayRequest,
        rack: &Rack,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<Option<OperationId>, DomainError> {
        let rooms = self.select_rooms(request, "checked in", Room::is_expected)?;
        self.require_arrival_day("checked in", now)?;
        // A guest may arrive after midnight, even for a single night.
        let Stay { check_out, .. } = self.stay;
        if self
            .get_terms()
            .is_some_and(|it| now >= it.time_zone.timestamp_at(check_out, it.check_in_time))
        {
            return Err(DomainError::InvalidState(format!("the stay ended on {check_out}")));
        }
        self.require_idle()?;
        for index in rooms {
            self.rooms[index].checked_in_at = Some(now);
            self.assign_at_check_in(index, rack, actor, now)?;
        }
        self.update_status_from_rooms();
        self.record_event(EventKind::CheckedIn, actor, now);
        Ok(self.schedule_due_work(now))
    }

    /// Checks out the requested rooms. An early departure frees the unused nights, and is priced
    /// like a modification that shortens the stay.
    pub fn check_out(
        &mut self,
        request: &StayRequest,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<Option<OperationId>, DomainError> {
        let rooms = self.select_rooms(request, "checked out", Room::is_in_house)?;
        self.require_idle()?;
        // The first night counts as used from check-in on.
        let departure = self.get_local_date(now).max(self.stay.check_in.plus_days(1));
        let mut shortened = self.rooms.clone();
        for index in rooms {
            let room = &mut shortened[index];
            room.checked_out_at = Some(now);
            if room.nights.last().is_some_and(|last| departure <= last.date) {
                let floor =
                    if request.waive_penalty { Amount::ZERO } else { room.get_penalty_at(now) };
                *room = room.shorten_stay(
                    Stay { check_out: departure, ..self.stay },
                    self.currency,
                    now,
                );
                room.set_penalty_floor(floor, now);
            }
            room.release_assignments(self.get_local_date(now));
        }
        let count_nights =
            |rooms: &[Room]| rooms.iter().map(|room| room.nights.len()).sum::<usize>();
        let (unused_night_count, charge) = (
            count_nights(&self.rooms) - count_nights(&shortened),
            self.compute_charge_adjustment(&shortened),
        );
        self.rooms = shortened;
        if unused_night_count > 0 {
            self.version += 1;
            let last_nights =
                self.list_active_rooms().filter_map(|room| Some(room.nights.last()?.date));
            self.stay.check_out = last_nights.max().map_or(departure, |last| last.plus_days(1));
            let waiver = request.waive_penalty.then_some("penalty waived");
            self.record_event(EventKind::LeftEarly, actor, now)
                .set_amount(charge)
                .set_detail(waiver);
        }
        self.record_event(EventKind::CheckedOut, actor, now);
        if self.update_status_from_rooms() == BookingStatus::Completed {
            self.record_event(EventKind::Completed, actor, now);
        }
        self.refund_overpayment("early departure", actor, now);
        Ok(self.schedule_due_work(now))
    }

    /// Frees the rooms whose guests have not arrived, and charges the rate plan's no-show fee.
    pub fn mark_no_show(
        &mut self,
        request: &StayRequest,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<Option<OperationId>, DomainError> {
        let rooms = self.select_rooms(request, "marked as a no-show", Room::is_expected)?;
        self.require_arrival_day("marked as a no-show", now)?;
        self.require_idle()?;
        let mut fees = Amount::ZERO;
        for index in rooms {
            let room = &mut self.rooms[index];
            let fee = room
                .terms
                .no_show
                .compute_amount(room.get_base_price(), &room.nights, self.currency)
                .max(room.floor);
            room.deactivate(
                RoomStatus::NoShow,
                if request.waive_penalty { Amount::ZERO } else { fee },
            );
            fees = fees + room.penalty;
        }
        self.version += 1;
        let waiver = request.waive_penalty.then_some("penalty waived");
        self.record_event(EventKind::NoShow, actor, now).set_amount(fees).set_detail(waiver);
        if self.update_status_from_rooms() == BookingStatus::Completed {
            self.record_event(EventKind::Completed, actor, now);
        }
        self.refund_overpayment("no-show", actor, now);
        Ok(self.schedule_due_work(now))
    }

    /// Returns the end of the check-out day, if the booking is confirmed or checked in.
    pub(super) fn get_completion_time(&self) -> Option<Timestamp> {
        let zone = &self.get_terms().filter(|_| self.is_active())?.time_zone;
        Some(zone.timestamp_at(self.stay.check_out.plus_days(1), ClockTime::MIDNIGHT))
    }

    /// Completes a stay that has ended, even if no check-in was recorded. Only staff can
    /// distinguish a no-show from a check-in that the hotel recorded in another system.
    pub(super) fn complete_if_ended(&mut self, now: Timestamp) {
        let Some(end) = self.get_completion_time().filter(|end| *end <= now) else { return };
        if self.require_idle().is_ok() {
            let in_house = self.rooms.iter_mut().filter(|room| room.is_in_house());
            in_house.for_each(|room| room.checked_out_at = Some(end));
            self.status = BookingStatus::Completed;
            self.record_event(EventKind::Completed, &Actor::roomnight(), now);
        }
    }

    /// Derives the status of a booking that has been confirmed from its rooms, sets it and returns
    /// it.
    pub(super) fn update_status_from_rooms(&mut self) -> BookingStatus {
        let any = |test: fn(&Room) -> bool| self.rooms.iter().any(test);
        let has_arrived = any(|room| room.checked_in_at.is_some());
        self.status = if any(Room::needs_physical_room) {
            if has_arrived { BookingStatus::CheckedIn } else { BookingStatus::Confirmed }
        } else if has_arrived {
            BookingStatus::Completed
        } else if any(|room| room.status == RoomStatus::NoShow) {
            BookingStatus::NoShow
        } else {
            BookingStatus::Cancelled
        };
        self.status
    }

    fn get_terms(&self) -> Option<&Terms> {
        self.rooms.first().map(|room| &room.terms)
    }

    /// Returns the date at `now` in the time zone that the hotel had when the booking was sold.
    pub fn get_local_date(&self, now: Timestamp) -> Date {
        self.get_terms().map_or(self.stay.check_in, |terms| terms.time_zone.date_at(now))
    }

    fn require_arrival_day(&self, action: &str, now: Timestamp) -> Result<(), DomainError> {
        let (today, arrival) = (self.get_local_date(now), self.stay.check_in);
        if today < arrival {
            return Err(DomainError::InvalidState(format!(
                "the stay begins on {arrival}, so it cannot be {action} on {today}"
            )));
        }
        Ok(())
    }

    pub(super) fn require_rooms(&self, ids: &[RoomId]) -> Result<(), DomainError> {
        DomainError::require_count_in_range("room_ids", ids.len(), 1..=MAX_ROOMS)?;
        let unknown_id = ids.iter().find(|id| self.rooms.iter().all(|room| room.id != **id));
        unknown_id.map_or(Ok(()), |id| {
            Err(DomainError::invalid("room_ids", format!("{id} is not a room of the booking")))
        })
    }

    /// Returns the indexes of the rooms that `request` selects. There is at least one, and all
    /// satisfy `is_eligible`.
    fn select_rooms(
        &self,
        request: &StayRequest,
        action: &str,
        is_eligible: fn(&Room) -> bool,
    ) -> Result<Vec<usize>, DomainError> {
        if !self.is_active() || !self.rooms.iter().any(is_eligible) {
            return Err(DomainError::invalid_status(self.status, action));
        }
        request.room_ids.as_deref().map_or(Ok(()), |ids| self.require_rooms(ids))?;
        let is_selected = |room: &Room| {
            request.room_ids.as_ref().map_or(is_eligible(room), |ids| ids.contains(&room.id))
        };
        if let Some(room) = self.rooms.iter().find(|room| is_selected(room) && !is_eligible(room)) {
            return Err(room.build_state_error(action));
        }
        Ok((0..self.rooms.len()).filter(|index| is_selected(&self.rooms[*index])).collect())
    }
}

impl Room {
    /// Whether the room is active and its guests have not checked in yet.
    pub fn is_expected(&self) -> bool {
        self.is_active() && self.checked_in_at.is_none()
    }

    pub fn is_in_house(&self) -> bool {
        self.checked_in_at.is_some() && self.checked_out_at.is_none()
    }

    pub(super) fn build_state_error(&self, action: &str) -> DomainError {
        let state = match self.status {
            RoomStatus::Cancelled => "is cancelled",
            RoomStatus::NoShow => "was a no-show",
            RoomStatus::Active if self.is_expected() => "has not checked in",
            RoomStatus::Active if self.is_in_house() => "has checked in",
            RoomStatus::Active => "has checked out",
        };
        DomainError::InvalidState(format!("room {} {state}, so it cannot be {action}", self.id))
    }

    /// Returns this room for `stay`, the first part of its nights, at the rates at which it was
    /// sold.
    fn shorten_stay(&self, stay: Stay, currency: Currency, now: Timestamp) -> Self {
        let previous_stay = self.to_price_cap();
        let draft = RoomDraft {
            id: self.id,
            selection: self.selection.clone(),
            nights: previous_stay
                .nights
                .iter()
                .filter(|it| stay.contains(it.date))
                .cloned()
                .collect(),
            extras: self.extras.clone(),
            terms: self.terms.clone(),
            earned_discounts: self.list_earned_discounts(currency, |_, _| None),
            price_cap: self.price_cap.clone(),
            previous_stay: Some(previous_stay),
        };
        let mut room = draft.price(currency, now);
        room.copy_guest_state(self);
        room
    }
}
