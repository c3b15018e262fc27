//! Swapping physical rooms between two bookings, which works even when no room is free.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::placement::AssignmentTarget;
use crate::{
    booking::{Booking, Room},
    hotel::unknown_code_error,
    inventory::Rack,
    types::{Actor, BookingId, Code, Date, DomainError, RoomId},
};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RoomSwapRequest {
    /// The room of this booking that moves.
    pub id: RoomId,
    /// The physical room that it moves to. The guests of that room get the one that it vacates.
    pub room: Code,
    /// The first night of the swap. By default each party moves tonight, or on arrival if that is
    /// later.
    pub from: Option<Date>,
}

impl Booking {
    /// Returns the first other booking that has the requested physical room on any of the nights.
    pub fn find_swap_partner(
        &self,
        request: &RoomSwapRequest,
        rack: &Rack,
        now: Timestamp,
    ) -> Result<BookingId, DomainError> {
        self.require_assignable()?;
        let AssignmentTarget { nights, .. } =
            self.find_target("", request.id, request.from, self.get_local_date(now))?;
        let room = rack
            .find_room(&request.room)
            .ok_or_else(|| unknown_code_error("room", &request.room))?;
        let partner = room.find_other_assignment(nights, self.id).ok_or_else(|| {
            let message = format!("no other booking has {} on those nights; assign it", room.code);
            DomainError::invalid("room", message)
        })?;
        Ok(partner.booking.booking_id)
    }

    /// Swaps physical rooms with `partner`. `rack` must cover both rooms for the nights of both
    /// stays.
    pub fn swap_rooms(
        &mut self,
        partner: &mut Self,
        request: &RoomSwapRequest,
        mut rack: Rack,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<(), DomainError> {
        self.require_assignable()?;
        partner.require_assignable()?;
        let (today, initial_usage) =
            (self.get_local_date(now), [self.get_inventory_usage(), partner.get_inventory_usage()]);
        let target = self.find_target("", request.id, request.from, today)?;
        let has_room = |room: &&Room| {
            room.assignments.iter().any(|it| {
                !it.released && it.room == request.room && it.get_nights().overlaps(target.nights)
            })
        };
        let partner_room =
            partner.rooms.iter().find(has_room).ok_or(DomainError::VersionConflict)?;
        let from = request.from.map(|from| from.max(partner.stay.check_in));
        let partner_target = partner.find_target("", partner_room.id, from, today)?;

        let unassigned_error =
            || DomainError::invalid("id", "has no physical room to give in exchange");
        let former = self.vacate_nights(target).ok_or_else(unassigned_error)?;
        partner.vacate_nights(partner_target);
        rack.replace_assignments(partner);
        let room = self.get_requested_room("", &request.room, true, target, &rack)?;
        self.assign_physical_room(target, room, actor, now);
        rack.replace_assignments(self);
        let room = partner.get_requested_room("", &former, true, partner_target, &rack)?;
        partner.assign_physical_room(partner_target, room, actor, now);

        if initial_usage != [self.get_inventory_usage(), partner.get_inventory_usage()] {
            let message = format!("{former} and {} are of different types", request.room);
            return Err(DomainError::invalid("room", message));
        }
        Ok(())
    }
}
