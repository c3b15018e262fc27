//! Synchronization with a property management system (PMS) or a channel manager: the batches that
//! it sends, and the sales that it has not acknowledged.

mod counts;

use std::collections::BTreeMap;

pub use counts::PmsCounts;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    booking::Booking,
    hotel::{InventoryUpdate, RatePlan, RateUpdate},
    inventory::InventoryUsage,
    pricing::Guests,
    types::{Amount, BookingId, Code, Date, ShortText},
};

/// The settings of a hotel's connection to its PMS.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Connector {
    pub counts: CountMode,
    /// The `HotelCode` in the PMS's OpenTravel messages. The hotel's own code by default.
    pub hotel_code: Option<ShortText>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CountMode {
    /// All the rooms that Roomnight may sell, including those that it has sold.
    Total,
    /// The rooms still free, after the bookings that the PMS has acknowledged.
    Free,
}

/// One batch of updates from a PMS. It is applied atomically.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SyncBatch {
    /// Increases with each batch. A batch whose cursor is not above the hotel's stored cursor
    /// changes nothing.
    #[schema(required = true, nullable = false, minimum = 0)]
    pub cursor: Option<i64>,
    /// Each `rooms` is a total or a free count, according to the connector's `counts`.
    pub inventory: Vec<InventoryUpdate>,
    pub rates: Vec<RateUpdate>,
    /// The bookings that this batch's counts include for the first time.
    pub acknowledged: Vec<Acknowledgement>,
    /// Whether every future night that `inventory` omits is set to zero rooms.
    pub complete: bool,
}

/// Confirms that the PMS has the revision of a booking that it pulled.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Acknowledgement {
    pub booking_id: BookingId,
    pub revision: i32,
}

impl SyncBatch {
    /// Drops the nights before `today`, which a PMS may repeat but cannot change. Returns whether
    /// there were any.
    pub fn skip_past_dates(&mut self, today: Date) -> bool {
        let inventory = self.inventory.iter_mut().map(|it| (&mut it.from, it.through));
        let rates = self.rates.iter_mut().map(|it| (&mut it.from, it.through));
        let mut has_past = false;
        for (from, through) in inventory.chain(rates) {
            if *from < today && *from <= through {
                (*from, has_past) = (today.min(through), true);
            }
        }
        // A past update is emptied, not removed, so that errors keep the indexes of the request.
        let inventory = self.inventory.iter_mut().map(|it| (it.through, &mut it.weekdays));
        let rates = self.rates.iter_mut().map(|it| (it.through, &mut it.weekdays));
        let past = inventory.chain(rates).filter(|(through, _)| *through < today);
        past.for_each(|(_, weekdays)| *weekdays = Some(Vec::new()));
        has_past
    }
}

impl RatePlan {
    /// What the plan adds to its own rate for this many adults. It is negative for fewer than the
    /// rate includes.
    pub fn get_adult_supplement(&self, adults: u16) -> Amount {
        self.compute_nightly_price(Amount::ZERO, Guests { adults, child_ages: &[] })
    }
}

/// The change in a booking's confirmed rooms for one room type on one night.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SoldDelta(pub Code, pub Date, pub i32);

impl Booking {
    /// The changes in the booking's confirmed rooms since `before`. `None` if the PMS need not be
    /// notified.
    pub fn get_pms_changes(&self, before: Option<&Self>) -> Option<Vec<SoldDelta>> {
        if self.version == 0 || self.erased_at.is_some() {
            return None;
        }
        let mut net = self.get_inventory_usage();
        net.subtract(before.map_or_else(InventoryUsage::default, Self::get_inventory_usage));
        let deltas = net.deltas().filter(|delta| delta.confirmed != 0);
        let sold: Vec<_> = deltas
            .map(|delta| SoldDelta(delta.room_type.clone(), delta.date, delta.confirmed))
            .collect();
        let is_same = |old: &Self| {
            (old.version, &old.guest) == (self.version, &self.guest)
                && old.get_guest_name() == self.get_guest_name()
        };
        (!sold.is_empty() || !before.is_some_and(is_same)).then_some(sold)
    }
}

/// The sold rooms that the PMS has not acknowledged, by room type and date.
#[derive(Debug, Default)]
pub struct UnacknowledgedSales(BTreeMap<(Code, Date), i32>);

impl UnacknowledgedSales {
    /// Adds one booking's `changes` since its last acknowledgement, in order. A night's count never
    /// goes below zero, because the PMS may already know about a freed room.
    pub fn add(&mut self, changes: Vec<SoldDelta>) {
        let mut booking_rooms = BTreeMap::<_, i32>::new();
        for SoldDelta(room_type, date, rooms) in changes {
            let count = booking_rooms.entry((room_type, date)).or_default();
            *count = (*count + rooms).max(0);
        }
        booking_rooms
            .into_iter()
            .for_each(|(night, rooms)| *self.0.entry(night).or_default() += rooms);
    }
}
