//! Applying a PMS's room counts to the inventory.
//!
//! The PMS is authoritative, so a count below the number of rooms sold is accepted. The difference
//! is withdrawn from sale, like rooms that are out of order.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{CountMode, SyncBatch, UnacknowledgedSales};
use crate::{
    booking::{CaseDetails, CaseKind},
    hotel::{Capacity, DateRange, HotelConfig, InventoryRecalculation, Overbook, Updates},
    inventory::{Inventory, Night},
    types::{Date, DomainError},
};

/// A batch's room counts, as one edit for each night.
pub struct PmsCounts {
    pub recalculation: InventoryRecalculation,
    counting: CountMode,
    is_complete: bool,
}

impl SyncBatch {
    pub fn build_counts(
        &self,
        counting: CountMode,
        config: &HotelConfig,
        now: Timestamp,
    ) -> Result<PmsCounts, DomainError> {
        let updates = Updates { updates: self.inventory.clone() };
        let mut recalculation =
            updates.merge_edits(config, now).map_err(|it| it.with_list_name("inventory"))?;
        if counting == CountMode::Free
            && recalculation.edits.values().any(|it| it.overbook.is_some())
        {
            return Err(DomainError::invalid(
                "inventory",
                "with free counts, only the PMS overbooks",
            ));
        }
        if self.complete {
            recalculation.room_types = config.room_types.keys().cloned().collect();
            recalculation.dates = DateRange { from: config.hotel.today(now), through: Date::MAX };
        }
        Ok(PmsCounts { recalculation, counting, is_complete: self.complete })
    }
}

impl PmsCounts {
    /// Returns a copy of `old` with the counts applied. `old` must hold every stored night within
    /// `self.recalculation`.
    pub fn apply_to(
        mut self,
        old: &Inventory,
        unacknowledged: &UnacknowledgedSales,
        config: &HotelConfig,
        now: Timestamp,
    ) -> Result<Inventory, DomainError> {
        let edits = &mut self.recalculation.edits;
        for night in old.nights().filter(|_| self.is_complete) {
            let edit = edits.entry((night.room_type.clone(), night.date)).or_default();
            edit.rooms.get_or_insert(0);
        }
        for (key @ (room_type, date), edit) in edits.iter_mut() {
            let Some(rooms) = &mut edit.rooms else { continue };
            edit.withdrawn = Some(0);
            if self.counting == CountMode::Free {
                // An overbooking allowance would be sold again after each count.
                edit.overbook = Some(Overbook::Rooms(0));
                if let Some(night) = old.get_night(room_type, *date) {
                    let acknowledged =
                        night.confirmed - unacknowledged.0.get(key).copied().unwrap_or(0);
                    *rooms += acknowledged.max(0) + night.capacity.out_of_order.unwrap_or(0);
                }
            } else if *rooms == 0 && edit.overbook.is_none() {
                edit.overbook = Some(Overbook::Rooms(0));
            }
        }
        let new = config.recalculate_inventory(old, &self.recalculation, now);
        let is_overbooked = |night: &&Night| night.sellable > night.rooms - night.out_of_order;
        let is_counted = |night: &&Night| {
            self.recalculation.edits.contains_key(&(night.room_type.clone(), night.date))
        };
        let grouped = new.nights().filter(is_overbooked).find(is_counted);
        if let Some(Night { room_type, date, .. }) =
            grouped.filter(|_| self.counting == CountMode::Free)
        {
            let message = format!(
                "a room group overbooks {room_type} on {date}; with free counts, only the PMS overbooks"
            );
            return Err(DomainError::invalid("inventory", message));
        }

        let withdrawals = new.nights().filter_map(|night| {
            let old_night = old.get_night(&night.room_type, night.date)?;
            let is_short = night.shortage() > 0 || new.count_unclaimed(night, now) < 0;
            let is_reduced = night.sellable < old_night.sellable || old_night.withdrawn() > 0;
            let withdrawn =
                (old_night.sellable + old_night.out_of_order - night.reported_rooms()).max(1);
            let edit = Capacity {
                rooms: Some(night.reported_rooms()),
                withdrawn: Some(withdrawn),
                ..Capacity::default()
            };
            (is_short && is_reduced).then(|| ((night.room_type.clone(), night.date), edit))
        });
        let edits: BTreeMap<_, _> = withdrawals.collect();
        Ok(config.recalculate_inventory(
            &new,
            &InventoryRecalculation { edits, ..self.recalculation },
            now,
        ))
    }
}

impl Inventory {
    /// The nights on which a PMS has left fewer rooms than are taken.
    pub fn list_conflicts(&self) -> impl Iterator<Item = &Night> {
        self.nights().filter(|night| night.withdrawn() > 0 && night.shortage() > 0)
    }

    /// Returns a case if any conflict is new since `old`, or has grown.
    pub fn find_new_conflict(
        &self,
        old: &Self,
        config: &HotelConfig,
        now: Timestamp,
    ) -> Option<CaseDetails> {
        let is_worse = |night: &&Night| {
            old.get_night(&night.room_type, night.date)
                .is_none_or(|old_night| old_night.shortage() < night.shortage())
        };
        let worse: Vec<_> = self.list_conflicts().filter(is_worse).collect();
        let first = worse.iter().min_by_key(|night| night.date)?;
        Some(CaseDetails {
            kind: CaseKind::InventoryConflict,
            subject: format!("{}/{now}", config.code),
            booking_id: None,
            summary: format!(
                "The PMS leaves {} fewer rooms than are sold on {} of its nights, starting with {} on {}: {} for {}.",
                config.hotel.name,
                worse.len(),
                config.get_room_type_name(&first.room_type),
                first.date,
                first.rooms - first.out_of_order,
                first.held + first.confirmed,
            ),
            advice: "No booking has been touched, and those nights are off sale. The hotel's list \
                     of shortages has them: correct the count in the PMS, upgrade a guest, or walk one."
                .into(),
        })
    }
}

impl Night {
    pub(crate) fn withdrawn(&self) -> i32 {
        self.capacity.withdrawn.unwrap_or(0)
    }

    /// The room count that the hotel or its PMS has reported.
    pub fn reported_rooms(&self) -> i32 {
        self.rooms - self.withdrawn()
    }

    /// How many of the reported rooms are physically out of order.
    pub fn physically_out_of_order(&self) -> i32 {
        self.out_of_order - self.withdrawn()
    }
}
