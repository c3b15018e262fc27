//! A hotel's inventory by night, and how many rooms a channel can sell.
//!
//! This module checks availability on a snapshot. The SQL function `move_nights` repeats the check
//! under row locks, which catches concurrent sales.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    hotel::Capacity,
    inventory::InventoryUsage,
    types::{Code, Date},
};

/// One row of a hotel's inventory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Night {
    pub room_type: Code,
    pub date: Date,
    pub rooms: i32,
    /// Sales do not read this count, because `sellable` already excludes these rooms.
    #[serde(default)]
    pub out_of_order: i32,
    /// The rooms that are in order, plus the overbooking allowance.
    pub sellable: i32,
    pub held: i32,
    pub confirmed: i32,
    /// The sum of held and confirmed rooms for each channel.
    pub by_channel: BTreeMap<Code, i32>,
    #[serde(skip_serializing)]
    pub set_aside: Option<Vec<WaitlistReservation>>,
    /// The operator's settings. Only a recalculation reads them.
    #[serde(default)]
    pub capacity: Capacity,
    pub limits: Option<NightLimits>,
}

/// Freed rooms that have not yet been offered to the waitlist. Other buyers see them as sold.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaitlistReservation {
    /// The channel that freed the rooms, if any.
    pub channel: Option<Code>,
    pub rooms: i32,
}

/// The limits that the hotel's allotments and room groups put on one night.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NightLimits {
    /// While at most this many rooms are sold, no limit can be exceeded, so the database skips the
    /// limit checks.
    pub surely_fit: i32,
    pub shares: Vec<AllotmentLimit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<GroupLimit>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AllotmentLimit {
    pub channel: Code,
    pub rooms: i32,
    /// Until this time, no other channel may sell the rooms.
    pub reserved_until: Option<Timestamp>,
    pub overflow: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GroupLimit {
    pub room_types: BTreeSet<Code>,
    /// The sellable rooms of all of `room_types` together.
    pub sellable: i32,
}

impl AllotmentLimit {
    pub fn is_reserved(&self, now: Timestamp) -> bool {
        self.reserved_until.is_some_and(|release| now < release)
    }
}

impl Night {
    pub fn allotments(&self) -> impl Iterator<Item = &AllotmentLimit> {
        self.limits.iter().flat_map(|limits| &limits.shares)
    }

    pub(crate) fn partitions(&self, now: Timestamp) -> impl Iterator<Item = &AllotmentLimit> {
        self.allotments().filter(move |allotment| allotment.is_reserved(now))
    }

    /// How many more rooms are held or sold than the hotel has in order.
    pub fn shortage(&self) -> i32 {
        (self.held + self.confirmed - (self.rooms - self.out_of_order)).max(0)
    }

    pub fn count_sold_by(&self, channel: &Code) -> i32 {
        self.by_channel.get(channel).copied().unwrap_or(0)
    }

    pub fn count_waitlist_reserved(&self) -> i32 {
        self.set_aside.iter().flatten().map(|reservation| reservation.rooms).sum()
    }

    /// The rooms that would remain in `allotment` if its channel sold `additional` more.
    fn count_unsold(&self, allotment: &AllotmentLimit, additional: i32) -> i32 {
        let reservations = self
            .set_aside
            .iter()
            .flatten()
            .filter(|reservation| reservation.channel.as_ref() == Some(&allotment.channel));
        allotment.rooms
            - self.count_sold_by(&allotment.channel)
            - reservations.map(|reservation| reservation.rooms).sum::<i32>()
            - additional
    }

    /// The rooms that would be sold or reserved if `seller` sold `additional` more.
    pub(crate) fn count_claimed(
        &self,
        seller: Option<&Code>,
        additional: i32,
        now: Timestamp,
    ) -> i32 {
        let reserved = |allotment: &AllotmentLimit| {
            self.count_unsold(
                allotment,
                if seller == Some(&allotment.channel) { additional } else { 0 },
            )
            .max(0)
        };
        self.held
            + self.confirmed
            + self.count_waitlist_reserved()
            + additional
            + self.partitions(now).map(reserved).sum::<i32>()
    }
}

/// A subset of one hotel's nights, keyed by room type and date.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Vec<Night>")]
pub struct Inventory(BTreeMap<Code, BTreeMap<Date, Night>>);

impl From<Vec<Night>> for Inventory {
    fn from(nights: Vec<Night>) -> Self {
        let mut inventory = Self::default();
        for night in nights {
            inventory.0.entry(night.room_type.clone()).or_default().insert(night.date, night);
        }
        inventory
    }
}

impl Inventory {
    pub fn get_night(&self, room_type: &Code, date: Date) -> Option<&Night> {
        self.0.get(room_type)?.get(&date)
    }

    pub fn nights(&self) -> impl Iterator<Item = &Night> {
        self.0.values().flat_map(BTreeMap::values)
    }

    pub(crate) fn nights_mut(&mut self) -> impl Iterator<Item = &mut Night> {
        self.0.values_mut().flat_map(BTreeMap::values_mut)
    }

    /// Returns the night, after inserting it with no rooms if it is missing.
    pub(crate) fn get_or_insert_night(&mut self, room_type: &Code, date: Date) -> &mut Night {
        self.0.entry(room_type.clone()).or_default().entry(date).or_insert_with(|| Night {
            room_type: room_type.clone(),
            date,
            rooms: 0,
            out_of_order: 0,
            sellable: 0,
            held: 0,
            confirmed: 0,
            set_aside: None,
            by_channel: BTreeMap::new(),
            capacity: Capacity::default(),
            limits: None,
        })
    }

    /// The inventory for waitlist offers, in which rooms reserved for the waitlist count as free.
    pub fn without_waitlist_reservations(mut self) -> Self {
        self.nights_mut().for_each(|night| night.set_aside = None);
        self
    }

    /// How many rooms `channel` can sell on a night.
    pub fn count_free(&self, room_type: &Code, date: Date, channel: &Code, now: Timestamp) -> i32 {
        self.count_free_after(&InventoryUsage::default(), room_type, date, channel, now).max(0)
    }

    /// The dates on which `channel` has too few free rooms for `demand`.
    pub fn find_shortages(
        &self,
        demand: &InventoryUsage,
        channel: &Code,
        now: Timestamp,
    ) -> BTreeSet<Date> {
        let deltas = demand.deltas().filter(|delta| delta.held + delta.confirmed > 0);
        deltas
            .filter(|delta| {
                self.count_free_after(demand, delta.room_type, delta.date, channel, now) < 0
            })
            .map(|delta| delta.date)
            .collect()
    }

    /// How many more rooms `channel` could sell on a night after it has sold `demand`.
    pub(crate) fn count_free_after(
        &self,
        demand: &InventoryUsage,
        room_type: &Code,
        date: Date,
        channel: &Code,
        now: Timestamp,
    ) -> i32 {
        let taken = demand.count_rooms(room_type, date);
        let Some(night) = self.get_night(room_type, date) else { return -taken };
        let allotment = night.allotments().find(|allotment| allotment.channel == *channel);
        let under_cap = allotment
            .filter(|allotment| !allotment.overflow)
            .map_or(i32::MAX, |allotment| night.count_unsold(allotment, 0));
        let reserved_for_channel = allotment
            .filter(|allotment| allotment.is_reserved(now))
            .map_or(0, |allotment| night.count_unsold(allotment, 0).max(0));
        let in_group = self.count_left_in_group(night, |other| {
            other.count_claimed(Some(channel), demand.count_rooms(&other.room_type, date), now)
        });
        let unclaimed = night.sellable.min(in_group) - night.count_claimed(None, 0, now);
        under_cap.min(unclaimed + reserved_for_channel) - taken
    }

    /// The rooms on `night` that are neither sold nor reserved, which a channel with no allotment
    /// can sell. A negative count means that the night is overcommitted.
    pub fn count_unclaimed(&self, night: &Night, now: Timestamp) -> i32 {
        let in_group = self.count_left_in_group(night, |other| other.count_claimed(None, 0, now));
        night.sellable.min(in_group) - night.count_claimed(None, 0, now)
    }

    /// The sellable rooms of the group of `night`, minus those claimed by the group's other room
    /// types. `i32::MAX` if the night has no group.
    fn count_left_in_group(&self, night: &Night, claims: impl Fn(&Night) -> i32) -> i32 {
        let Some(group) = night.limits.as_ref().and_then(|limits| limits.group.as_ref()) else {
            return i32::MAX;
        };
        let others = group.room_types.iter().filter(|code| **code != night.room_type);
        group.sellable
            - others.filter_map(|code| self.get_night(code, night.date)).map(claims).sum::<i32>()
    }
}
