//! Table-driven and property tests of prices, restrictions and availability, and their helpers.

mod availability;
mod change_properties;
mod changes;
mod prices;
mod restrictions;

use std::ops::Range;

use serde_json::{Value, json};

use crate::{booking::*, fixtures::*, hotel::*, inventory::*, pricing::*, types::*};

/// A catalogue with one plan, `flex`. `plan` and `settings` override its and the hotel's defaults.
fn build_hotel(plan: Value, settings: Value) -> Catalogue {
    build_catalogue(json!({"flex": merge_json(json!({"name": "Flex"}), plan)}), settings)
}

fn build_default_hotel() -> Catalogue {
    build_hotel(json!({}), json!({}))
}

fn parse_code(code: &str) -> Code {
    code.parse().unwrap()
}

impl Catalogue {
    /// Quotes one `std` room for two adults on `flex`, unless `fields` overrides that.
    fn request_quote(&self, nights: Range<i32>, fields: Value) -> Result<Quote, DomainError> {
        let request = merge_json(
            merge_json(build_stay_json(nights), json!({"rooms": [build_room_json("std", "flex")]})),
            fields,
        );
        self.quote(&build_principal(), &from_json(request), None)
    }

    fn quote_total(&self, nights: Range<i32>, fields: Value) -> i64 {
        Price::from_rooms(&self.request_quote(nights, fields).unwrap().rooms).total.0
    }

    fn sell_stay(&self, nights: Range<i32>, fields: Value) -> Booking {
        let hold = Booking::create_hold(
            &self.request_quote(nights, fields).unwrap(),
            &Actor::roomnight(),
            self.now,
        );
        Booking { status: BookingStatus::Confirmed, ..hold.unwrap() }
    }

    fn put_entity<E: ConfigEntity>(
        &mut self,
        name: &str,
        entity: Value,
    ) -> Result<(), DomainError> {
        let mut new = HotelConfig::clone(&self.config);
        new.put_entity(&parse_code(name), &from_json::<E>(entity))?;
        new.require_no_negative_price("amount", [])?;
        self.edit_config(|config| *config = new);
        Ok(())
    }

    /// Restricts one date of `std` on `flex`.
    fn set_restrictions(&mut self, date: i32, restrictions: Value) {
        let rate = json!({"room_type": "std", "rate_plan": "flex", "date": get_night_date(date), "restrictions": restrictions});
        self.rates = from_json(json!([rate]));
    }

    fn set_promo_code(&mut self, terms: Value) {
        self.promotion = Some(from_json(json!({"terms": terms, "uses": 0})));
    }
}

#[track_caller]
fn get_error_message<T: std::fmt::Debug>(result: Result<T, DomainError>) -> String {
    result.unwrap_err().to_string()
}
