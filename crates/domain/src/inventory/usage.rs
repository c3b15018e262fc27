//! The inventory that bookings use: rooms by night, and uses of promo codes.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{
    booking::Room,
    types::{Code, Date},
};

/// A signed number of rooms on one night.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct InventoryDelta<'a> {
    pub room_type: &'a Code,
    pub date: Date,
    pub held: i32,
    pub confirmed: i32,
}

/// The rooms that bookings use on each night, and their promo code uses.
///
/// The inventory changes only by the difference between a booking's usage before and after a
/// transition. So a transition cannot omit an inventory update, and a repeated transition changes
/// nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct InventoryUsage {
    nights: BTreeMap<(Code, Date), RoomCounts>,
    promo_uses: BTreeMap<Code, i32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct RoomCounts {
    held: i32,
    confirmed: i32,
}

impl InventoryUsage {
    pub fn from_held(rooms: &[Room]) -> Self {
        Self::from_change(&[], rooms)
    }

    /// The usage during a change: `confirmed` counts as confirmed, and the additional rooms that
    /// `requested` needs count as held.
    pub fn from_change(confirmed: &[Room], requested: &[Room]) -> Self {
        let mut counts = BTreeMap::<_, RoomCounts>::new();
        for night in list_room_nights(confirmed) {
            let counts = counts.entry(night).or_default();
            counts.confirmed += 1;
            counts.held -= 1;
        }
        for night in list_room_nights(requested) {
            counts.entry(night).or_default().held += 1;
        }
        counts.values_mut().for_each(|counts| counts.held = counts.held.max(0));
        Self { nights: counts, ..Self::default() }
    }

    pub fn with_promo_code(self, code: Option<&Code>) -> Self {
        Self { promo_uses: code.map(|code| (code.clone(), 1)).into_iter().collect(), ..self }
    }

    pub fn add(&mut self, other: Self) {
        self.merge(other, 1);
    }

    pub fn subtract(&mut self, other: Self) {
        self.merge(other, -1);
    }

    fn merge(&mut self, other: Self, sign: i32) {
        for (code, uses) in other.promo_uses {
            *self.promo_uses.entry(code).or_default() += sign * uses;
        }
        for (night, other_counts) in other.nights {
            let counts = self.nights.entry(night).or_default();
            counts.held += sign * other_counts.held;
            counts.confirmed += sign * other_counts.confirmed;
        }
    }

    /// Splits the usage into the nights from `first` on, and the nights before it.
    pub(crate) fn split_at(mut self, first: Option<Date>) -> (Self, Self) {
        let is_before = |(_, date): &(Code, Date), _: &mut RoomCounts| Some(*date) < first;
        let before =
            Self { nights: self.nights.extract_if(.., is_before).collect(), ..Self::default() };
        (self, before)
    }

    /// The nights with a count other than zero, by room type and date.
    pub fn deltas(&self) -> impl Iterator<Item = InventoryDelta<'_>> {
        self.nights.iter().filter(|(_, counts)| **counts != RoomCounts::default()).map(
            |((room_type, date), &RoomCounts { held, confirmed })| InventoryDelta {
                room_type,
                date: *date,
                held,
                confirmed,
            },
        )
    }

    /// The promo codes with a count other than zero.
    pub fn promo_uses(&self) -> impl Iterator<Item = (&Code, i32)> {
        self.promo_uses.iter().map(|(code, uses)| (code, *uses)).filter(|(_, uses)| *uses != 0)
    }

    /// The sum of held and confirmed rooms of `room_type` on `date`.
    pub(crate) fn count_rooms(&self, room_type: &Code, date: Date) -> i32 {
        if self.nights.is_empty() {
            return 0;
        }
        self.nights
            .get(&(room_type.clone(), date))
            .map_or(0, |counts| counts.held + counts.confirmed)
    }
}

fn list_room_nights(rooms: &[Room]) -> impl Iterator<Item = (Code, Date)> {
    rooms.iter().filter(|room| room.is_active()).flat_map(|room| {
        room.nights
            .iter()
            .map(|night| (room.get_inventory_room_type(night.date).clone(), night.date))
    })
}
