//! Assigning physical rooms: on request, at check-in, and for the nights that a modification adds.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Assignment;
use crate::{
    booking::{Booking, MAX_ROOMS, Room},
    events::EventKind,
    hotel::{DateRange, unknown_code_error},
    inventory::{Rack, RackRoom},
    types::{Actor, Code, Date, DomainError, RoomId, Stay},
};

/// The maximum number of physical rooms whose conflicts an error message lists.
const MAX_LISTED_CONFLICTS: usize = 3;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AssignmentRequest {
    /// By default, Roomnight picks a physical room for every room that has nights without a usable
    /// one.
    pub rooms: Vec<Placement>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Placement {
    pub id: RoomId,
    /// The physical room. By default, Roomnight picks one that is free.
    pub room: Option<Code>,
    /// The first night in the physical room. Defaults to tonight, or to the arrival if that is
    /// later.
    pub from: Option<Date>,
    /// Allows a room of another type, at no charge. The nights then count against that type.
    #[serde(default)]
    pub upgrade: bool,
}

/// The nights of one of a booking's rooms for which a physical room is being assigned.
#[derive(Debug, Clone, Copy)]
pub(super) struct AssignmentTarget {
    pub room_index: usize,
    pub nights: DateRange,
    /// Whether checked-in guests move into the physical room now, in which case it must also be
    /// vacant.
    is_entering: bool,
}

impl AssignmentTarget {
    fn limit_to(self, from: Date, through: Date) -> Self {
        Self { nights: DateRange { from, through }, ..self }
    }
}

impl Booking {
    pub fn assign_rooms(
        &mut self,
        request: &AssignmentRequest,
        rack: &Rack,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<(), DomainError> {
        self.require_assignable()?;
        DomainError::require_count_in_range("rooms", request.rooms.len(), 0..=MAX_ROOMS)?;
        let today = self.get_local_date(now);
        let placements = match &request.rooms[..] {
            [] => self.rooms.iter().filter_map(|it| it.plan_placement(rack, today)).collect(),
            requested => requested.to_vec(),
        };
        // Every room is vacated first, so that two rooms of one booking can swap.
        let mut targets = Vec::new();
        for (index, placement) in placements.iter().enumerate() {
            let prefix = format!("rooms[{index}].");
            if placements[..index].iter().any(|earlier| earlier.id == placement.id) {
                return Err(DomainError::invalid(format_args!("{prefix}id"), "is listed twice"));
            }
            let target = self.find_target(&prefix, placement.id, placement.from, today)?;
            targets.push((prefix, placement, target, self.vacate_nights(target)));
        }
        for (prefix, placement, target, former) in targets {
            let room = match &placement.room {
                Some(code) => {
                    self.get_requested_room(&prefix, code, placement.upgrade, target, rack)?
                }
                None => self.find_free_room(target, former.as_ref(), rack, today)?,
            };
            self.assign_physical_room(target, room, actor, now);
        }
        Ok(())
    }

    /// Removes the assignments of the rooms that have not checked in.
    pub fn unassign_rooms(&mut self, actor: &Actor, now: Timestamp) -> Result<(), DomainError> {
        self.require_assignable()?;
        let is_assigned = |room: &&mut Room| room.is_expected() && !room.assignments.is_empty();
        let cleared =
            self.rooms.iter_mut().filter(is_assigned).map(|room| room.assignments.clear());
        if cleared.count() > 0 {
            self.record_event(EventKind::RoomUnassigned, actor, now);
        }
        Ok(())
    }

    /// Moves guests who are checking in into their assigned room, or into another if that one is
    /// occupied or out of order. They get no physical room if `rack` has none of their type.
    pub(in crate::booking) fn assign_at_check_in(
        &mut self,
        room_index: usize,
        rack: &Rack,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<(), DomainError> {
        let today = self.get_local_date(now);
        let target = self.find_target("", self.rooms[room_index].id, None, today)?;
        let DateRange { from, through } = target.nights;
        let tonight = target.limit_to(from, from);
        if let Some(assigned) = self.rooms[room_index].find_assignment(from).cloned() {
            match rack.find_room(&assigned.room).and_then(|room| self.find_conflict(room, tonight))
            {
                None => {
                    self.rooms[room_index].physical_room = Some(assigned.room);
                    return Ok(());
                }
                // Moving to a room of the type that was sold would undo the upgrade.
                Some(conflict) if assigned.upgraded_to.is_some() => {
                    return Err(DomainError::RoomUnavailable(conflict));
                }
                Some(_) => _ = self.vacate_nights(target.limit_to(from, assigned.through)),
            }
        } else if self.list_rooms_of_sold_type(target, rack).next().is_none() {
            return Ok(());
        }
        let next = self.rooms[room_index].assignments.iter().find(|it| from < it.from);
        let target = target.limit_to(from, next.map_or(through, |next| next.from.plus_days(-1)));
        if let Ok(room) = self.find_free_room(target, None, rack, today) {
            self.assign_physical_room(target, room, actor, now);
            return Ok(());
        }
        // No room is free for all the nights, so use the one that is free for the most nights.
        let runs = self.list_rooms_of_sold_type(target, rack).filter_map(|room| {
            Some((
                room,
                self.find_last_free_night(room, target, from.iter_through(target.nights.through))?,
            ))
        });
        let longest = runs.min_by_key(|(_, last)| Reverse(*last));
        let (room, last) = longest.ok_or_else(|| self.build_no_free_room_error(tonight, rack))?;
        self.assign_physical_room(target.limit_to(from, last), room, actor, now);
        Ok(())
    }

    /// Whether the booking has active assignments, and nights that `old_stay` did not have.
    pub fn has_assignments_to_extend(&self, old_stay: Stay) -> bool {
        let has_new_nights =
            self.stay.check_in < old_stay.check_in || old_stay.check_out < self.stay.check_out;
        has_new_nights && self.list_active_assignments().next().is_some()
    }

    /// Extends each assignment over the adjacent nights that a modification has added, for as long
    /// as its physical room is free. An upgrade is not extended, because the new nights count
    /// against the room type that was sold.
    pub fn extend_assignments(&mut self, old_stay: Stay, rack: &Rack, now: Timestamp) {
        let earlier = self.stay.check_in.iter_through(old_stay.check_in.plus_days(-1));
        let mut earlier: Vec<_> = earlier.collect();
        earlier.reverse();
        let later = old_stay.check_out.iter_through(self.stay.last_night()).collect();
        for (adjacent, dates) in [(old_stay.check_in, earlier), (old_stay.last_night(), later)] {
            for room_index in 0..self.rooms.len() {
                let assigned = self.rooms[room_index].find_assignment(adjacent);
                let assigned = assigned.filter(|it| it.upgraded_to.is_none());
                let Some(room) = assigned.and_then(|it| rack.find_room(&it.room)) else { continue };
                let nights = DateRange { from: adjacent, through: adjacent };
                let target = AssignmentTarget { room_index, nights, is_entering: false };
                let last = self.find_last_free_night(room, target, dates.iter().copied());
                if let Some((&first, last)) = dates.first().zip(last) {
                    let target = target.limit_to(first.min(last), first.max(last));
                    self.assign_physical_room(target, room, &Actor::roomnight(), now);
                }
            }
        }
    }

    pub(super) fn require_assignable(&self) -> Result<(), DomainError> {
        if !self.is_active() {
            return Err(DomainError::invalid_status(self.status, "given rooms"));
        }
        self.require_idle()
    }

    /// Returns the nights of room `id`, starting at `from`. `prefix` is prepended to the field name
    /// in a validation error.
    pub(super) fn find_target(
        &self,
        prefix: &str,
        id: RoomId,
        from: Option<Date>,
        today: Date,
    ) -> Result<AssignmentTarget, DomainError> {
        let unknown_room_error =
            || DomainError::invalid(format_args!("{prefix}id"), "is not a room of the booking");
        let room_index =
            self.rooms.iter().position(|room| room.id == id).ok_or_else(unknown_room_error)?;
        let room = &self.rooms[room_index];
        let remaining = room.get_remaining_nights(today).filter(|_| room.needs_physical_room());
        let remaining = remaining.ok_or_else(|| room.build_state_error("given a room"))?;
        let from = from.unwrap_or(remaining.from);
        DomainError::require_in_range(
            format_args!("{prefix}from"),
            from,
            remaining.from..=remaining.through,
        )?;
        let is_entering = room.is_in_house() && from == remaining.from;
        Ok(AssignmentTarget { room_index, nights: DateRange { from, ..remaining }, is_entering })
    }

    /// Unassigns the nights of `target`. Returns the physical room that was assigned for the first
    /// of them, or else the one that the guests occupy.
    pub(super) fn vacate_nights(&mut self, target: AssignmentTarget) -> Option<Code> {
        let room = &mut self.rooms[target.room_index];
        let assigned = room.find_assignment(target.nights.from).map(|it| it.room.clone());
        let former = assigned.or_else(|| room.physical_room.clone());
        room.truncate_assignments(target.nights);
        if target.is_entering {
            room.physical_room = None;
        }
        former
    }

    /// Returns the reason why `room` cannot be assigned to `target`, or `None` if it can.
    fn find_conflict(&self, room: &RackRoom, target: AssignmentTarget) -> Option<String> {
        let has_claim = |(index, other): (usize, &Room)| {
            let mut assignments = other.assignments.iter().filter(|it| !it.released);
            let is_assigned = assignments
                .any(|it| it.room == room.code && it.get_nights().overlaps(target.nights));
            let is_inside = target.is_entering && other.get_occupied_room() == Some(&room.code);
            index != target.room_index && (is_assigned || is_inside)
        };
        if self.rooms.iter().enumerate().any(has_claim) {
            return Some(format!("{} is given to another room of this booking", room.code));
        }
        let occupied = || room.describe_occupant(Some(self.id)).filter(|_| target.is_entering);
        room.describe_conflict(target.nights, self.id).or_else(occupied)
    }

    /// Returns the last of `dates` before the first one on which `room` cannot be assigned.
    fn find_last_free_night(
        &self,
        room: &RackRoom,
        target: AssignmentTarget,
        dates: impl Iterator<Item = Date>,
    ) -> Option<Date> {
        dates
            .take_while(|date| self.find_conflict(room, target.limit_to(*date, *date)).is_none())
            .last()
    }

    pub(super) fn get_requested_room<'a>(
        &self,
        prefix: &str,
        code: &Code,
        is_upgrade: bool,
        target: AssignmentTarget,
        rack: &'a Rack,
    ) -> Result<&'a RackRoom, DomainError> {
        let field = format!("{prefix}room");
        let room = rack.find_room(code).ok_or_else(|| unknown_code_error(&field, code))?;
        let sold = &self.rooms[target.room_index].selection.room_type;
        if !is_upgrade && !room.settings.room_types.contains(sold) {
            let message = format!("{code} is not a {sold}; set `upgrade` to give it all the same");
            return Err(DomainError::invalid(field, message));
        }
        self.find_conflict(room, target)
            .map_or(Ok(room), |conflict| Err(DomainError::RoomUnavailable(conflict)))
    }

    fn list_rooms_of_sold_type<'a>(
        &self,
        target: AssignmentTarget,
        rack: &'a Rack,
    ) -> impl Iterator<Item = &'a RackRoom> {
        let sold = &self.rooms[target.room_index].selection.room_type;
        rack.0.iter().filter(move |room| room.settings.room_types.contains(sold))
    }

    /// Returns the free room that fits `target` best, preferring `former`.
    fn find_free_room<'a>(
        &self,
        target: AssignmentTarget,
        former: Option<&Code>,
        rack: &'a Rack,
        today: Date,
    ) -> Result<&'a RackRoom, DomainError> {
        let fitting = self.list_rooms_of_sold_type(target, rack);
        let free = fitting.filter(|room| self.find_conflict(room, target).is_none());
        free.min_by_key(|room| {
            (former != Some(&room.code), room.get_sort_key(target.nights, today))
        })
        .ok_or_else(|| self.build_no_free_room_error(target, rack))
    }

    fn build_no_free_room_error(&self, target: AssignmentTarget, rack: &Rack) -> DomainError {
        let sold = &self.rooms[target.room_index].selection.room_type;
        let DateRange { from, through } = target.nights;
        let mut parts = vec![format!("no {sold} is free from {from} through {through}")];
        let conflicts = self
            .list_rooms_of_sold_type(target, rack)
            .filter_map(|it| self.find_conflict(it, target));
        parts.extend(conflicts.take(MAX_LISTED_CONFLICTS));
        DomainError::RoomUnavailable(parts.join("; "))
    }

    pub(super) fn assign_physical_room(
        &mut self,
        target: AssignmentTarget,
        rack_room: &RackRoom,
        actor: &Actor,
        now: Timestamp,
    ) {
        let (room, types) = (&mut self.rooms[target.room_index], &rack_room.settings.room_types);
        let upgraded_to =
            types.first().filter(|_| !types.contains(&room.selection.room_type)).cloned();
        let upgrade = upgraded_to.as_ref().map(|code| format!(", an upgrade to {code}"));
        let (DateRange { from, through }, code) = (target.nights, rack_room.code.clone());
        let detail = format!("{code} from {from}{}", upgrade.unwrap_or_default());
        if target.is_entering {
            room.physical_room = Some(code.clone());
        }
        room.insert_assignment(Assignment {
            room: code,
            from,
            through,
            upgraded_to,
            released: false,
        });
        self.record_event(EventKind::RoomAssigned, actor, now).set_detail(Some(detail));
    }
}

impl Room {
    /// Returns the default placement, if a remaining night has no usable physical room or a
    /// scheduled move is due.
    fn plan_placement(&self, rack: &Rack, today: Date) -> Option<Placement> {
        let remaining = self.get_remaining_nights(today).filter(|_| self.needs_physical_room())?;
        let needs_assignment = |date: &Date| {
            self.find_assignment(*date).is_none_or(|it| {
                let is_move_due = self.is_in_house() && self.get_occupied_room() != Some(&it.room);
                (is_move_due && *date == remaining.from)
                    || rack
                        .find_room(&it.room)
                        .is_some_and(|room| room.find_outage(*date).is_some())
            })
        };
        let first = remaining.from.iter_through(remaining.through).find(needs_assignment)?;
        // A checked-in guest is not moved earlier than necessary, and an upgrade is not undone.
        let keeps_earlier_nights =
            self.is_in_house() || self.assignments.iter().any(|it| it.upgraded_to.is_some());
        let from = keeps_earlier_nights.then_some(first);
        Some(Placement { id: self.id, room: None, from, upgrade: false })
    }
}
