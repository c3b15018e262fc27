//! The fictional demo hotels, with their room types, rate plans and prices.

use anyhow::Result;
use roomnight_domain::{
    hotel::{Hotel, PromoCode, RatePlan, RoomType},
    types::{Caller, Code, DomainError, Timestamp},
};
use roomnight_ledger::{Error, Ledger};
use serde_json::{from_value, json};

struct DemoHotel {
    code: &'static str,
    name: &'static str,
    /// City, country and time zone.
    location: [&'static str; 3],
    latitude_and_longitude: [f64; 2],
    stars: u8,
    description: &'static str,
    currency: &'static str,
    /// The price of a double room on the flexible plan, in minor units.
    price: i64,
}

/// The code of the hotel whose holds expire after 10 seconds.
pub(crate) const SHORT_HOLD_HOTEL: &str = "pronto";

const HOTELS: [DemoHotel; 4] = [
    DemoHotel {
        code: "casa",
        name: "Casa do Rio",
        location: ["Lisboa", "PT", "Europe/Lisbon"],
        latitude_and_longitude: [38.708, -9.137],
        stars: 4,
        description: "A tiled town house, two streets from the river.",
        currency: "EUR",
        price: 12_000,
    },
    DemoHotel {
        code: "harbor",
        name: "Harbor Light Inn",
        location: ["Los Angeles", "US", "America/Los_Angeles"],
        latitude_and_longitude: [33.738, -118.279],
        stars: 3,
        description: "A wooden inn above the fishing docks.",
        currency: "USD",
        price: 19_000,
    },
    DemoHotel {
        code: "kiri",
        name: "Kiri Ryokan",
        location: ["Kyoto", "JP", "Asia/Tokyo"],
        latitude_and_longitude: [35.003, 135.778],
        stars: 5,
        description: "Tatami rooms around a moss garden.",
        currency: "JPY",
        price: 24_000,
    },
    DemoHotel {
        code: SHORT_HOLD_HOTEL,
        name: "Hotel Pronto",
        location: ["Milano", "IT", "Europe/Rome"],
        latitude_and_longitude: [45.485, 9.203],
        stars: 2,
        description: "Beside the station, for guests in a hurry.",
        currency: "EUR",
        price: 9_000,
    },
];

/// Code, name, maximum guests, room count, and price as a percentage of a double room's.
const ROOM_TYPES: [(&str, &str, u8, u8, i64); 3] = [
    ("single", "Single", 1, 6, 70),
    ("double", "Double", 3, 20, 100),
    ("suite", "Suite", 4, 1, 250),
];

/// Configures each demo hotel that has no prices yet, so that edits to a hotel survive a restart.
pub async fn load_demo_hotels(ledger: &Ledger, admin: &Caller) -> Result<()> {
    for demo in &HOTELS {
        let code = demo.code.parse()?;
        let [city, country, time_zone] = demo.location;
        let [latitude, longitude] = demo.latitude_and_longitude;
        let mut hotel: Hotel = from_value(json!({
            "name": demo.name, "city": city, "country": country, "time_zone": time_zone, "currency": demo.currency,
            "latitude": latitude, "longitude": longitude, "stars": demo.stars, "description": demo.description,
            "extras": [{"code": "breakfast", "name": "Breakfast", "amount": demo.price / 10, "per": "person_night"}],
            "taxes": [{"code": "vat", "percent": "6", "included": true, "on_extras": true}],
        }))?;
        if demo.code == SHORT_HOLD_HOTEL {
            (hotel.hold_seconds, hotel.payment_grace_seconds) = (10, 0);
        }
        let today = hotel.today(Timestamp::now());
        let dates = from_value(json!({"from": today, "through": today.plus_days(60)}))?;
        match ledger.hotel_config().list_rates(admin, &code, dates).await {
            Ok(rates) if !rates.is_empty() => {}
            Ok(_) | Err(Error::Refused(DomainError::NotFound(_))) => {
                configure_hotel(ledger, admin, &code, &hotel, demo.price).await?
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

async fn configure_hotel(
    ledger: &Ledger,
    admin: &Caller,
    code: &Code,
    hotel: &Hotel,
    price: i64,
) -> Result<()> {
    ledger.hotel_config().put_hotel(admin, code, hotel).await?;
    let flex = json!({"name": "Flexible", "cancellation": [
        {"days_before": 7, "at": "18:00", "penalty": {"nights": 1}},
        {"days_before": 1, "at": "18:00", "penalty": {"percent": "100"}},
    ]});
    let saver = json!({
        "name": "Non-refundable", "derived": {"from": "flex", "percent": "-15"},
        "modifiable": false, "cancellation": [{"penalty": {"percent": "100"}}],
    });
    for (plan, terms) in [("flex", flex), ("saver", saver)] {
        ledger
            .hotel_config()
            .put_entity::<RatePlan>(admin, code, &plan.parse()?, &from_value(terms)?)
            .await?;
    }
    let promo = from_value(json!({"percent": "10"}))?;
    ledger.hotel_config().put_entity::<PromoCode>(admin, code, &"WELCOME".parse()?, &promo).await?;

    let from = hotel.today(Timestamp::now());
    let mut weekends = Vec::new();
    for (room_type, name, max_guests, rooms, percent) in ROOM_TYPES {
        let amount = price * percent / 100;
        let settings = json!({"name": name, "max_guests": max_guests, "rooms": rooms, "base_prices": {"flex": amount}});
        ledger
            .hotel_config()
            .put_entity::<RoomType>(admin, code, &room_type.parse()?, &from_value(settings)?)
            .await?;
        weekends.push(json!({
            "room_type": room_type, "rate_plan": "flex", "from": from, "through": from.plus_days(730),
            "weekdays": ["fri", "sat"], "amount": amount * 120 / 100,
        }));
    }
    ledger
        .hotel_config()
        .update_rates(admin, code, &from_value(json!({"updates": weekends}))?)
        .await?;
    Ok(())
}
