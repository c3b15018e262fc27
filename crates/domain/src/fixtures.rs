//! Builders and parsers that the crate's unit tests share.

use std::{ops::Range, sync::Arc};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    hotel::{DateRange, HotelConfig, InventoryRecalculation},
    inventory::Inventory,
    pricing::{Catalogue, CatalogueRevision, Rates},
    types::{Currency, Date, Principal},
};

/// The date of night 0. Tests specify nights as offsets from it.
const NIGHT_ZERO: &str = "2027-07-10";
/// The default current time, six months before night 0.
pub const DEFAULT_NOW: &str = "2027-01-05T12:00:00Z";

pub fn parse_timestamp(instant: &str) -> Timestamp {
    instant.parse().unwrap()
}

pub fn parse_date(date: &str) -> Date {
    date.parse().unwrap()
}

pub fn get_euro() -> Currency {
    "EUR".parse().unwrap()
}

pub fn from_json<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).unwrap()
}

pub fn get_night_date(offset: i32) -> Date {
    parse_date(NIGHT_ZERO).plus_days(offset)
}

pub fn build_stay_json(nights: Range<i32>) -> Value {
    json!({"check_in": get_night_date(nights.start), "check_out": get_night_date(nights.end)})
}

pub fn build_room_json(room_type: &str, plan: &str) -> Value {
    json!({"room_type": room_type, "rate_plan": plan, "adults": 2})
}

pub fn build_principal() -> Principal {
    from_json(json!({"id": 1, "name": "desk", "role": "admin", "channel": "direct"}))
}

pub fn merge_json(mut base: Value, overrides: Value) -> Value {
    base.as_object_mut().unwrap().extend(from_json::<serde_json::Map<_, _>>(overrides));
    base
}

/// Builds a hotel with nine `std` rooms at 12000 and nine `suite` rooms at 20000, on each of
/// `plans`, for 30 nights. `settings` overrides fields of the hotel.
pub fn build_catalogue(plans: Value, settings: Value) -> Catalogue {
    let room_type = |price: i64| {
        let prices = plans.as_object().unwrap().keys().map(|plan| (plan.clone(), json!(price)));
        json!({"name": "Room", "max_guests": 4, "rooms": 9, "base_prices": Value::Object(prices.collect())})
    };
    let hotel = json!({"name": "Casa", "city": "Lisboa", "country": "PT", "time_zone": "UTC", "currency": "EUR"});
    let config = from_json(json!({
        "id": 1, "code": "casa", "hotel": merge_json(hotel, settings),
        "room type": {"std": room_type(12000), "suite": room_type(20000)}, "rate plan": plans,
    }));
    let mut catalogue = Catalogue {
        config: Arc::new(config),
        inventory: Inventory::default(),
        rates: Rates::default(),
        promotion: None,
        revision: CatalogueRevision(0),
        now: parse_timestamp(DEFAULT_NOW),
    };
    catalogue.edit_config(|_| {});
    catalogue
}

impl Catalogue {
    /// Applies `change` to the hotel configuration, and recalculates the inventory.
    pub fn edit_config(&mut self, change: impl FnOnce(&mut HotelConfig)) {
        change(Arc::make_mut(&mut self.config));
        let recalculation = InventoryRecalculation {
            room_types: self.config.room_types.keys().cloned().collect(),
            dates: DateRange { from: get_night_date(0), through: get_night_date(29) },
            edits: Default::default(),
        };
        self.inventory =
            self.config.recalculate_inventory(&self.inventory, &recalculation, self.now);
    }
}
