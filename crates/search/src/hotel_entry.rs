//! One hotel's data in the read model.

use std::{mem, sync::Arc};

use jiff::SignedDuration;
use roomnight_domain::{
    hotel::{AllotmentKind, DateRange, HotelConfig, Ratings},
    pricing::{OfferCandidate, PriceList, SearchCriteria},
    types::{Amount, Code, Currency, HotelId, Timestamp},
};
use roomnight_ledger::{HotelListing, InventoryRange, RateSeries, RoomTypeCounts};

use crate::{BestOffer, Hit, HitDetails, Profile, calendar::Calendar};

/// How many days a calendar extends past the sale window, which gains one night each day.
const SPARE_DAYS: i32 = 10;
/// Price floors are kept for parties of 1 to this many adults. A larger party uses the last floor.
const FLOOR_PARTY_SIZES: usize = 3;

pub(crate) struct HotelEntry {
    // Copies of the fields that ranking reads, to avoid a pointer dereference for every hotel.
    pub id: HotelId,
    pub currency: Currency,
    pub stars: Option<u8>,
    pub ratings: Ratings,
    pub config: Box<HotelConfig>,
    profile: Arc<Profile>,
    /// When to reload the entry, before the sale window extends past the calendar.
    pub reload_at: Timestamp,
    /// The hotel's next midnight, until which `on_sale` is valid.
    pub day_ends_at: Timestamp,
    on_sale: DateRange,
    room_types: Vec<Code>,
    rate_plans: Vec<Code>,
    price_list: PriceList,
    calendar: Calendar,
    /// For each day and party size, a lower bound on the price of any room.
    floors: Vec<[u32; FLOOR_PARTY_SIZES]>,
}

impl HotelEntry {
    /// Creates an entry with an empty calendar.
    pub(crate) fn new(HotelListing { config, ratings }: HotelListing, now: Timestamp) -> Self {
        let on_sale = config.hotel.nights_on_sale(now);
        let dates = DateRange { through: on_sale.through.plus_days(SPARE_DAYS), ..on_sale };
        let calendar = Calendar::new(&config, dates);
        // Spreads the reloads of hotels that were loaded together over the following week.
        let jitter = SignedDuration::from_mins(i64::from(config.id.0) * 97 % (6 * 24 * 60));
        Self {
            id: config.id,
            currency: config.hotel.currency,
            stars: config.hotel.stars,
            ratings,
            profile: Profile::new(&config, ratings),
            reload_at: now + SignedDuration::from_hours(24) + jitter,
            day_ends_at: config.hotel.next_midnight(now),
            on_sale,
            room_types: config.room_types.keys().cloned().collect(),
            rate_plans: config.rate_plans.keys().cloned().collect(),
            price_list: PriceList::new(&config),
            floors: vec![[0; FLOOR_PARTY_SIZES]; calendar.get_day_range(dates).len()],
            calendar,
            config: Box::new(config),
        }
    }

    /// Replaces the configuration and ratings. The calendar must be compatible with the new
    /// configuration.
    pub(crate) fn update_config(&mut self, HotelListing { config, ratings }: HotelListing) {
        (self.currency, self.stars, self.ratings) =
            (config.hotel.currency, config.hotel.stars, ratings);
        (self.price_list, self.profile) = (PriceList::new(&config), Profile::new(&config, ratings));
        let old = mem::replace(&mut *self.config, config);
        // Price floors are slow to compute, and neither a review nor a new day changes them.
        let HotelConfig { hotel, room_types, rate_plans, .. } = &*self.config;
        if (&old.hotel, &old.room_types, &old.rate_plans) != (hotel, room_types, rate_plans) {
            self.update_floors(self.calendar.dates);
        }
    }

    pub(crate) fn begin_day(&mut self, now: Timestamp) {
        let hotel = &self.config.hotel;
        (self.on_sale, self.day_ends_at) = (hotel.nights_on_sale(now), hotel.next_midnight(now));
    }

    /// Returns the nights whose partition allotments may have been released since the entry's day
    /// began. A release changes no row, so the outbox does not report it.
    pub(crate) fn get_released_span(&self, now: Timestamp) -> Option<InventoryRange> {
        let partitions =
            self.config.allotments.values().filter(|it| it.kind == AllotmentKind::Partition);
        let days = partitions.clone().filter_map(|it| it.release_days).max()?;
        let from = self.config.hotel.today(now);
        Some(InventoryRange {
            room_types: partitions.map(|it| it.room_type.clone()).collect(),
            dates: DateRange { from, through: from.plus_days(days.into()) },
        })
    }

    pub(crate) fn get_full_span(&self) -> InventoryRange {
        InventoryRange {
            room_types: self.room_types.iter().cloned().collect(),
            dates: self.calendar.dates,
        }
    }

    /// Returns the span to reload after a change to `span`, if it overlaps the calendar.
    pub(crate) fn get_affected_span(&self, span: &InventoryRange) -> Option<InventoryRange> {
        let (covered, changed) = (self.calendar.dates, span.dates);
        let (from, through) =
            (covered.from.max(changed.from), covered.through.min(changed.through));
        (from <= through).then(|| InventoryRange {
            room_types: self.config.expand_room_groups(&span.room_types),
            dates: DateRange { from, through },
        })
    }

    pub(crate) fn set_counts(
        &mut self,
        span: &InventoryRange,
        counts: Vec<RoomTypeCounts>,
        now: Timestamp,
    ) {
        self.calendar.set_counts(&self.config, span, counts, now);
    }

    pub(crate) fn set_rates(&mut self, span: &InventoryRange, runs: Vec<RateSeries>) {
        self.calendar.set_rates(&self.config, span, runs);
        self.update_floors(span.dates);
    }

    fn update_floors(&mut self, dates: DateRange) {
        let days = self.calendar.get_day_range(dates);
        for (day, floors) in self.floors.iter_mut().enumerate().take(days.end).skip(days.start) {
            for (adults, floor) in (1..).zip(floors) {
                let get_price = |room_type, plan| self.calendar.get_price(day, room_type, plan);
                let lowest = self.price_list.compute_lower_bound(adults, get_price);
                *floor = lowest.and_then(|lowest| lowest.0.try_into().ok()).unwrap_or(u32::MAX);
            }
        }
    }

    /// Returns a lower bound on the cheapest offer's total, which is much faster than finding the
    /// offer.
    pub(crate) fn get_price_floor(&self, trip: &SearchCriteria) -> Option<Amount> {
        let party = usize::from(trip.adults).clamp(1, FLOOR_PARTY_SIZES) - 1;
        let nights = self.floors.get(self.calendar.get_night_range(trip.stay)?)?;
        Some(
            Amount(nights.iter().map(|floors| i64::from(floors[party])).sum())
                .times(trip.rooms.into()),
        )
    }

    pub(crate) fn find_cheapest_offer(
        &self,
        trip: &SearchCriteria,
        channel: &Code,
        now: Timestamp,
    ) -> Option<OfferCandidate> {
        let on_sale = if now < self.day_ends_at {
            self.on_sale
        } else {
            self.config.hotel.nights_on_sale(now)
        };
        let nights = self.calendar.create_view(self.calendar.get_night_range(trip.stay)?, channel);
        self.price_list.find_cheapest(trip, channel, on_sale, &nights)
    }

    pub(crate) fn create_hit(
        &self,
        choice: OfferCandidate,
        distance_meters: Option<u32>,
    ) -> Option<Hit> {
        let offer = BestOffer {
            room_type: self.room_types.get(choice.room_type)?.clone(),
            rate_plan: self.rate_plans.get(choice.rate_plan)?.clone(),
            total: choice.total,
            available: choice.available,
        };
        Some(Hit { profile: self.profile.clone(), details: HitDetails { distance_meters, offer } })
    }
}

#[cfg(test)]
mod tests {
    use roomnight_domain::{hotel::InventoryRecalculation, inventory::Inventory, types::Stay};
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_partition_goes_on_general_sale_when_its_day_of_release_begins() {
        let config: HotelConfig = from_value(json!({
            "id": 1, "code": "casa", "rate plan": {"flex": {"name": "Flex"}},
            "hotel": {"name": "Casa", "city": "Kyoto", "country": "JP", "time_zone": "Asia/Tokyo", "currency": "JPY"},
            "room type": {"std": {"name": "Room", "max_guests": 2, "rooms": 5, "base_prices": {"flex": 9000}}},
            "allotment": {"ota": {"channel": "ota", "room_type": "std", "rooms": 3, "type": "partition", "release_days": 2}},
        }))
        .unwrap();
        let stay: Stay =
            from_value(json!({"check_in": "2027-07-10", "check_out": "2027-07-11"})).unwrap();
        let trip =
            SearchCriteria { stay, adults: 2, child_ages: Vec::new(), rooms: 1, member: false };
        let evening: Timestamp = "2027-07-07T14:00:00Z".parse().unwrap();
        let listing =
            HotelListing { config: config.clone(), ratings: Ratings { count: 0, sum: 0 } };
        let mut entry = HotelEntry::new(listing, evening);
        let available_after_reading = |entry: &mut HotelEntry, span: InventoryRange, now| {
            let InventoryRange { room_types, dates } = span.clone();
            let rows = config.recalculate_inventory(
                &Inventory::default(),
                &InventoryRecalculation { room_types, dates, edits: [].into() },
                now,
            );
            let (room_type, limited) = ("std".parse().unwrap(), rows.nights().cloned().collect());
            entry.set_counts(
                &span,
                vec![RoomTypeCounts { room_type, days: vec![], unsold: vec![], limited }],
                now,
            );
            entry.set_rates(&span, Vec::new());
            entry.find_cheapest_offer(&trip, &"direct".parse().unwrap(), now).unwrap().available
        };

        let (full_span, midnight) = (entry.get_full_span(), entry.day_ends_at);
        assert_eq!(available_after_reading(&mut entry, full_span, evening), 2);
        let released = entry.get_released_span(midnight).unwrap();
        assert_eq!(available_after_reading(&mut entry, released, midnight), 5);
    }
}
