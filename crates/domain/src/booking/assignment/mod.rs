//! Assignments of physical rooms to the nights of a booking's rooms.
//!
//! An assignment reserves nights. [`Room::physical_room`] records where checked-in guests are now.
//! Only a check-in, a move or a check-out changes it, because guests still occupy the room on the
//! morning after their last night.

mod placement;
mod swap;

use std::collections::BTreeSet;

pub use placement::{AssignmentRequest, Placement};
use serde::{Deserialize, Serialize};
pub use swap::RoomSwapRequest;
use utoipa::ToSchema;

use super::Booking;
use crate::{
    booking::Room,
    hotel::DateRange,
    types::{Code, Date},
};

/// Consecutive nights of a booking's room that are assigned to one physical room.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Assignment {
    pub room: Code,
    pub from: Date,
    pub through: Date,
    /// The room type that these nights count against, if it differs from the one that was sold.
    pub upgraded_to: Option<Code>,
    /// The guests checked out on the assignment's first day, so the room can be assigned to others.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub released: bool,
}

impl Assignment {
    fn get_nights(&self) -> DateRange {
        DateRange { from: self.from, through: self.through }
    }
}

impl Room {
    fn find_assignment(&self, date: Date) -> Option<&Assignment> {
        self.assignments.iter().find(|it| it.get_nights().contains(date))
    }

    /// Returns the room type whose inventory the night of `date` counts against.
    pub(crate) fn get_inventory_room_type(&self, date: Date) -> &Code {
        let upgrade = self.find_assignment(date).and_then(|it| it.upgraded_to.as_ref());
        upgrade.unwrap_or(&self.selection.room_type)
    }

    /// Trims the assignments to the nights `from` to `through`, inclusive.
    pub(crate) fn trim_assignments(&mut self, DateRange { from, through }: DateRange) {
        self.assignments.retain_mut(|it| {
            (it.from, it.through) = (it.from.max(from), it.through.min(through));
            it.from <= it.through
        });
    }

    /// Ends each assignment that overlaps `nights` on the night before `nights.from`.
    fn truncate_assignments(&mut self, nights: DateRange) {
        self.assignments.retain_mut(|it| {
            if it.get_nights().overlaps(nights) {
                it.through = nights.from.plus_days(-1);
            }
            it.from <= it.through
        });
    }

    /// Adds an assignment for unassigned nights, and merges it with adjacent ones of the same room.
    fn insert_assignment(&mut self, assignment: Assignment) {
        self.assignments.push(assignment);
        self.assignments.sort_by_key(|it| it.from);
        self.assignments.dedup_by(|next, previous| {
            let is_continuation = (&next.room, &next.upgraded_to, next.from)
                == (&previous.room, &previous.upgraded_to, previous.through.plus_days(1));
            if is_continuation {
                previous.through = next.through;
            }
            is_continuation
        });
    }

    /// Releases, at check-out, the assignments that start on or after `today`. They are not
    /// removed, because an upgraded night still counts against the upgraded room type.
    pub(super) fn release_assignments(&mut self, today: Date) {
        self.assignments.iter_mut().for_each(|it| it.released = today <= it.from);
    }

    /// Returns the nights from `today` on. The range always includes the last night.
    fn get_remaining_nights(&self, today: Date) -> Option<DateRange> {
        let DateRange { from, through } = self.get_night_range()?;
        Some(DateRange { from: today.clamp(from, through), through })
    }

    pub fn needs_physical_room(&self) -> bool {
        self.is_expected() || self.is_in_house()
    }

    fn get_occupied_room(&self) -> Option<&Code> {
        self.physical_room.as_ref().filter(|_| self.is_in_house())
    }
}

impl Booking {
    /// Returns the physical rooms that the booking's guests occupy now.
    pub fn list_occupied_rooms(&self) -> BTreeSet<&Code> {
        self.rooms.iter().filter_map(Room::get_occupied_room).collect()
    }

    /// Returns the assignments that block other bookings from their physical rooms.
    pub fn list_active_assignments(&self) -> impl Iterator<Item = &Assignment> {
        self.rooms.iter().flat_map(|room| &room.assignments).filter(|it| !it.released)
    }
}
