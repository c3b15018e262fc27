//! Recalculation of a hotel's inventory from its configuration.
//!
//! Each night's row stores its own limits, so that taking a room neither reads nor locks the
//! configuration.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use super::{Allotment, AllotmentKind, Capacity, DateRange, HotelConfig, RoomGroup};
use crate::{
    inventory::{AllotmentLimit, GroupLimit, Inventory, Night, NightLimits, WaitlistReservation},
    types::{ClockTime, Code, Date, DomainError},
};

/// The nights to recalculate, and the operator's edits to some of them.
#[derive(Debug, Clone)]
pub struct InventoryRecalculation {
    pub room_types: BTreeSet<Code>,
    pub dates: DateRange,
    pub edits: BTreeMap<(Code, Date), Capacity>,
}

impl HotelConfig {
    /// Returns `codes` plus every room type that is linked to one of them through room groups.
    pub fn expand_room_groups<'a>(
        &self,
        codes: impl IntoIterator<Item = &'a Code>,
    ) -> BTreeSet<Code> {
        let mut expanded: BTreeSet<_> = codes.into_iter().cloned().collect();
        let is_partly_included = |group: &&RoomGroup, expanded: &BTreeSet<Code>| {
            !group.room_types.is_disjoint(expanded) && !group.room_types.is_subset(expanded)
        };
        while let Some(group) =
            self.room_groups.values().find(|group| is_partly_included(group, &expanded))
        {
            expanded.extend(group.room_types.iter().cloned());
        }
        expanded
    }

    pub(crate) fn build_recalculation(
        &self,
        edits: BTreeMap<(Code, Date), Capacity>,
    ) -> InventoryRecalculation {
        let dates = || edits.keys().map(|(_, date)| *date);
        let room_types: BTreeSet<_> = edits.keys().map(|(room_type, _)| room_type).collect();
        InventoryRecalculation {
            room_types: self.expand_room_groups(room_types),
            dates: DateRange {
                from: dates().min().unwrap_or(Date::MAX),
                through: dates().max().unwrap_or(Date::MAX),
            },
            edits,
        }
    }

    /// The recalculation that is needed after the configuration changes from `old`.
    pub fn build_config_recalculation(&self, old: &Self, now: Timestamp) -> InventoryRecalculation {
        let is_changed =
            |code: &&Code| self.get_capacity_rules(code) != old.get_capacity_rules(code);
        InventoryRecalculation {
            room_types: self.expand_room_groups(self.room_types.keys().filter(is_changed)),
            dates: DateRange { from: self.hotel.today(now), through: Date::MAX },
            edits: BTreeMap::new(),
        }
    }

    /// The recalculation of the nights that have entered the sale window since the hotel's date
    /// `last`.
    pub fn build_rollover_recalculation(
        &self,
        last: Date,
        now: Timestamp,
    ) -> InventoryRecalculation {
        let with_default =
            self.room_types.iter().filter(|(_, room_type)| room_type.rooms.is_some());
        InventoryRecalculation {
            room_types: self.expand_room_groups(with_default.map(|(code, _)| code)),
            dates: DateRange {
                from: self.hotel.last_night_on_sale(last).plus_days(1),
                through: self.hotel.last_night_on_sale(self.hotel.today(now)),
            },
            edits: BTreeMap::new(),
        }
    }

    fn get_capacity_rules(&self, code: &Code) -> impl PartialEq {
        let allotments = self.allotments.values().filter(|allotment| allotment.room_type == *code);
        let groups = self.room_groups.values().filter(|group| group.room_types.contains(code));
        (
            self.room_types.get(code).and_then(|room_type| room_type.rooms),
            allotments.cloned().collect::<Vec<_>>(),
            groups.cloned().collect::<Vec<_>>(),
            (self.hotel.time_zone.clone(), self.hotel.sale_window_days),
        )
    }

    /// Returns a recalculated copy of `inventory`, which must hold every stored night within
    /// `recalculation`.
    pub fn recalculate_inventory(
        &self,
        inventory: &Inventory,
        recalculation: &InventoryRecalculation,
        now: Timestamp,
    ) -> Inventory {
        let today = self.hotel.today(now);
        let default_rooms = |code: &Code| self.room_types.get(code)?.rooms;
        let mut inventory = inventory.clone();
        let last = recalculation.dates.through.min(self.hotel.last_night_on_sale(today));
        for code in recalculation.room_types.iter().filter(|code| default_rooms(code).is_some()) {
            recalculation
                .dates
                .from
                .max(today)
                .iter_through(last)
                .for_each(|date| _ = inventory.get_or_insert_night(code, date));
        }
        for ((code, date), edit) in &recalculation.edits {
            let night = inventory.get_or_insert_night(code, *date);
            // A past night has no default to return to.
            let edit = Capacity { clears_rooms: edit.clears_rooms && today <= *date, ..*edit };
            let rooms = edit.rooms.or(default_rooms(code).filter(|_| edit.clears_rooms));
            if rooms >= Some(night.count_claimed(None, 0, now)) {
                night.capacity.withdrawn = None;
            }
            night.capacity = Capacity { clears_rooms: false, ..edit.merge_over(night.capacity) };
        }
        for night in inventory.nights_mut() {
            // A past night keeps its count, as a historical record.
            let default = if night.date < today {
                Some(night.rooms)
            } else {
                default_rooms(&night.room_type)
            };
            let rooms = night.capacity.rooms.or(default).unwrap_or(0);
            let out_of_order = night.capacity.out_of_order.unwrap_or(0).min(rooms);
            (night.rooms, night.out_of_order) =
                (rooms + night.withdrawn(), out_of_order + night.withdrawn());
        }
        let with_rooms = inventory.clone();
        inventory
            .nights_mut()
            .for_each(|night| night.sellable = self.compute_sellable(night, &with_rooms));
        let with_sellable = inventory.clone();
        inventory
            .nights_mut()
            .for_each(|night| night.limits = self.compute_limits(night, &with_sellable));
        inventory
    }

    /// The room group that covers `night`, and the group's nights on the same date.
    fn find_group<'a>(
        &'a self,
        night: &Night,
        inventory: &'a Inventory,
    ) -> Option<(&'a RoomGroup, Vec<&'a Night>)> {
        let group = self.room_groups.values().find(|group| group.covers(night))?;
        Some((
            group,
            group
                .room_types
                .iter()
                .filter_map(|code| inventory.get_night(code, night.date))
                .collect(),
        ))
    }

    fn compute_sellable(&self, night: &Night, inventory: &Inventory) -> i32 {
        if night.withdrawn() > 0 {
            return night.rooms - night.out_of_order;
        }
        let own_allowance =
            night.capacity.overbook.map_or(0, |overbook| overbook.compute_allowance(night.rooms));
        // A group's allowance does not put a type on sale that has no rooms that night.
        let group = self.find_group(night, inventory).filter(|_| night.rooms > 0);
        night.rooms - night.out_of_order
            + own_allowance.max(
                group.map_or(0, |(group, members)| group.compute_allowance(sum_rooms(&members))),
            )
    }

    fn compute_limits(&self, night: &Night, inventory: &Inventory) -> Option<NightLimits> {
        let allotments = self.allotments.values().filter(|allotment| allotment.covers(night));
        let shares: Vec<_> =
            allotments.map(|allotment| self.build_allotment_limit(allotment, night.date)).collect();
        let mut worst_case_rooms = night.sellable;
        let group = self.find_group(night, inventory).map(|(group, members)| {
            let out_of_order: i32 = members.iter().map(|member| member.out_of_order).sum();
            let sellable =
                sum_rooms(&members) - out_of_order + group.compute_allowance(sum_rooms(&members));
            worst_case_rooms -=
                (members.iter().map(|member| member.sellable).sum::<i32>() - sellable).max(0);
            GroupLimit { room_types: group.room_types.clone(), sellable }
        });
        worst_case_rooms -= shares
            .iter()
            .filter(|share| share.reserved_until.is_some())
            .map(|share| share.rooms)
            .sum::<i32>();
        let caps = shares.iter().filter(|share| !share.overflow).map(|share| share.rooms);
        let surely_fit = caps.fold(worst_case_rooms, i32::min);
        (group.is_some() || !shares.is_empty()).then_some(NightLimits { surely_fit, shares, group })
    }

    /// Rejects partitions that would not fit the nights that have not yet entered the sale window.
    pub fn require_capacity_for_later_partitions(&self, now: Timestamp) -> Result<(), DomainError> {
        let first = self.hotel.last_night_on_sale(self.hotel.today(now)).plus_days(1);
        for Allotment { room_type, from, .. } in self.allotments.values() {
            let Some(rooms) = self.room_types.get(room_type).and_then(|it| it.rooms) else {
                continue;
            };
            let mut night = Inventory::default()
                .get_or_insert_night(room_type, first.max(from.unwrap_or(first)))
                .clone();
            (night.sellable, night.limits) =
                (rooms, self.compute_limits(&night, &Inventory::default()));
            night.require_capacity_for_partitions(now)?;
        }
        Ok(())
    }

    fn build_allotment_limit(&self, allotment: &Allotment, date: Date) -> AllotmentLimit {
        // Without `release_days`, a partition lasts until its night is over.
        let released_on = date.plus_days(allotment.release_days.map_or(1, |days| -i32::from(days)));
        AllotmentLimit {
            channel: allotment.channel.clone(),
            rooms: allotment.rooms,
            reserved_until: (allotment.kind == AllotmentKind::Partition)
                .then(|| self.hotel.time_zone.timestamp_at(released_on, ClockTime::MIDNIGHT)),
            overflow: allotment.overflow,
        }
    }
}

fn sum_rooms(nights: &[&Night]) -> i32 {
    nights.iter().map(|night| night.rooms).sum()
}

/// Rooms that a configuration change has made available, to one channel or to all.
#[derive(Debug, Clone, Serialize)]
pub struct FreedRooms {
    pub room_type: Code,
    pub date: Date,
    #[serde(flatten)]
    pub rooms: WaitlistReservation,
}

impl Night {
    fn require_capacity_for_partitions(&self, now: Timestamp) -> Result<(), DomainError> {
        let reserved: i32 = self.partitions(now).map(|share| share.rooms).sum();
        let Self { room_type, date, sellable, .. } = self;
        if reserved <= *sellable {
            return Ok(());
        }
        let message = format!(
            "partitions would reserve {reserved} rooms of {room_type} on {date}, and it has {sellable}"
        );
        Err(DomainError::invalid("rooms", message))
    }
}

impl Inventory {
    pub fn list_changes_since<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = &'a Night> {
        self.nights().filter(|night| old.get_night(&night.room_type, night.date) != Some(night))
    }

    /// The rooms that have become free since `old`, for all channels and for each channel with an
    /// allotment.
    pub fn list_freed_since(&self, old: &Self, now: Timestamp) -> Vec<FreedRooms> {
        let mut freed = Vec::new();
        for night @ Night { room_type, date, .. } in self.list_changes_since(old) {
            let old_night = old.get_night(room_type, *date);
            let freed_for_all = self.count_unclaimed(night, now)
                - old_night.map_or(0, |old_night| old.count_unclaimed(old_night, now).max(0));
            let shares =
                night.allotments().chain(old_night.into_iter().flat_map(Night::allotments));
            let channels: BTreeSet<_> = shares.map(|share| &share.channel).collect();
            let freed_by_channel = channels.into_iter().map(|channel| {
                let free = |inventory: &Self| inventory.count_free(room_type, *date, channel, now);
                (Some(channel.clone()), free(self) - free(old))
            });
            let gains =
                freed_by_channel.chain([(None, freed_for_all)]).filter(|(_, rooms)| *rooms > 0);
            freed.extend(gains.map(|(channel, rooms)| FreedRooms {
                room_type: room_type.clone(),
                date: *date,
                rooms: WaitlistReservation { channel, rooms },
            }));
        }
        freed
    }

    /// Rejects changes that leave a night with fewer rooms than are sold and reserved. A shortage
    /// that out-of-order rooms have already caused may remain, but may not grow.
    pub fn require_capacity_for_claims(
        &self,
        old: &Self,
        now: Timestamp,
    ) -> Result<(), DomainError> {
        let has_larger_shortage = |night: &&Night| {
            let old_night = old.get_night(&night.room_type, night.date);
            self.count_unclaimed(night, now)
                < old_night.map_or(0, |old_night| old.count_unclaimed(old_night, now).min(0))
        };
        let short: Vec<_> = self.list_changes_since(old).filter(has_larger_shortage).collect();
        short.iter().try_for_each(|night| night.require_capacity_for_partitions(now))?;
        if short.is_empty() {
            return Ok(());
        }
        let mut by_date = BTreeMap::<_, Vec<_>>::new();
        for night in short {
            by_date.entry(night.date).or_default().push(night.room_type.clone());
        }
        let (nights, room_types) = by_date.into_iter().unzip();
        Err(DomainError::CapacityBelowSold { nights, room_types })
    }
}
