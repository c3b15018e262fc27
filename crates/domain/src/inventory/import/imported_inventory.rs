//! The inventory that an import's bookings use.
//!
//! Sales on a past night have already happened, so the night gets at least as many rooms as were
//! sold, unless the hotel has set its count. Every other night must have enough free rooms, as for
//! a new sale.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::RowErrors;
use crate::{
    booking::{Booking, BookingStatus},
    hotel::{DateRange, HotelConfig, InventoryRecalculation},
    inventory::{Inventory, InventoryDelta, InventoryUsage},
    types::{Code, Date, DomainError},
};

#[derive(Default)]
pub struct ImportedInventory {
    /// The row number, channel and usage of each booking, in the file's order.
    claims: Vec<(u32, Code, InventoryUsage)>,
    /// Each channel's usage of the nights that the inventory retains.
    pub by_channel: BTreeMap<Code, InventoryUsage>,
    /// The usage of pruned nights, for which only the final counts are kept.
    pub pruned_usage: InventoryUsage,
    /// The range from the first to the last night of the completed stays.
    pub completed_range: Option<DateRange>,
}

impl ImportedInventory {
    pub fn add(&mut self, row: u32, booking: &Booking, pruned_before: Option<Date>) {
        if booking.status == BookingStatus::Completed {
            let (from, through) = (booking.stay.check_in, booking.stay.last_night());
            let history = self.completed_range.get_or_insert(DateRange { from, through });
            (history.from, history.through) =
                (history.from.min(from), history.through.max(through));
        }
        let (retained, pruned) = booking.get_inventory_usage().split_at(pruned_before);
        self.pruned_usage.add(pruned);
        if retained != InventoryUsage::default() {
            self.by_channel.entry(booking.channel.clone()).or_default().add(retained.clone());
            self.claims.push((row, booking.channel.clone(), retained));
        }
    }

    fn deltas(&self) -> impl Iterator<Item = InventoryDelta<'_>> {
        self.by_channel.values().flat_map(InventoryUsage::deltas)
    }

    /// The nights to load for [`ImportedInventory::fit_inventory`].
    pub fn build_recalculation(&self, config: &HotelConfig) -> InventoryRecalculation {
        let night =
            |delta: InventoryDelta| ((delta.room_type.clone(), delta.date), Default::default());
        config.build_recalculation(self.deltas().map(night).collect())
    }

    /// Returns `inventory` with enough rooms added to past nights, and without the import's sales.
    /// Fails with an error for each row that does not fit.
    pub fn fit_inventory(
        &self,
        inventory: &Inventory,
        config: &HotelConfig,
        now: Timestamp,
    ) -> Result<Inventory, DomainError> {
        let (today, mut total_usage) = (config.hotel.today(now), InventoryUsage::default());
        self.by_channel.values().for_each(|usage| total_usage.add(usage.clone()));
        let mut expanded = inventory.clone();
        for InventoryDelta { room_type, date, confirmed, .. } in
            total_usage.deltas().filter(|it| it.date < today)
        {
            let is_new = inventory.get_night(room_type, date).is_none();
            let default = config.room_types.get(room_type).and_then(|it| it.rooms);
            let night = expanded.get_or_insert_night(room_type, date);
            let short = night.held + night.confirmed + confirmed - night.sellable;
            if night.capacity.rooms.is_none() {
                let added_rooms = short.max(default.filter(|_| is_new).unwrap_or(0));
                (night.rooms, night.sellable) =
                    (night.rooms + added_rooms, night.sellable + added_rooms);
            }
        }

        let (mut sold, mut errors) = (expanded.clone(), RowErrors::default());
        for (row, channel, usage) in &self.claims {
            let short = sold.find_shortages(usage, channel, now);
            match usage.deltas().find(|delta| short.contains(&delta.date)) {
                Some(delta) => errors.add(*row, sold.build_no_room_error(&delta, channel)),
                None => usage.deltas().for_each(|delta| sold.record_sale(&delta, channel)),
            }
        }
        errors.require_empty().map(|()| expanded)
    }
}

impl Inventory {
    fn record_sale(&mut self, delta: &InventoryDelta, channel: &Code) {
        let night = self.get_or_insert_night(delta.room_type, delta.date);
        night.confirmed += delta.confirmed;
        *night.by_channel.entry(channel.clone()).or_default() += delta.confirmed;
    }

    fn build_no_room_error(
        &self,
        &InventoryDelta { room_type, date, confirmed, .. }: &InventoryDelta,
        channel: &Code,
    ) -> DomainError {
        let reason = match self.get_night(room_type, date) {
            None => "the calendar has no count for that night".into(),
            Some(night) if night.held + night.confirmed + confirmed <= night.sellable => {
                format!("an allotment or a room group leaves channel {channel} too few")
            }
            Some(night) => format!(
                "it has {} to sell, and {} are taken, with the rows above",
                night.sellable,
                night.held + night.confirmed
            ),
        };
        DomainError::invalid("room_type", format!("no {room_type} is left on {date}: {reason}"))
    }
}
