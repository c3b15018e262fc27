//! The fixtures that this crate's tests share.

mod cells;
mod files;
mod headings;
mod limits;

use roomnight_domain::{hotel::HotelConfig, types::DomainError};
use serde_json::json;

use crate::Options;

fn create_hotel_config() -> HotelConfig {
    let hotel = json!({"name": "Test Hotel", "city": "Lisboa", "country": "PT", "time_zone": "UTC", "currency": "EUR"});
    let config = json!({
        "id": 1, "code": "casa", "hotel": hotel,
        "room type": {"double": {"name": "Double", "max_guests": 3}},
        "rate plan": {"flex": {"name": "Flex"}, "firm": {"name": "Firm"}},
    });
    serde_json::from_value(config).unwrap()
}

fn parse_options(json: serde_json::Value) -> Options {
    serde_json::from_value(json).unwrap()
}

/// Formats each row error on its own line.
fn format_errors(error: DomainError) -> String {
    match error {
        DomainError::InvalidRows(faults) => {
            faults.listed.iter().map(|fault| format!("{fault}\n")).collect()
        }
        other => other.to_string(),
    }
}
