//! The fuzz targets for Roomnight's own parsers, run by `dev/fuzz/run`. No input may cause a panic.
//!
//! Each target's initial corpus is `seeds/<target>/`.

use std::{fmt::Debug, sync::LazyLock};

use hmac::{Hmac, KeyInit, Mac};
use quick_xml::{Reader, events::Event};
use roomnight_domain::{
    events::EgressAllowlist,
    hotel::HotelConfig,
    inventory::Connector,
    payment::ExchangeRate,
    types::{
        BookingId, ClockTime, Code, Currency, Date, Email, LongText, Percent, PercentChange,
        ShortText, Timestamp, Zone,
    },
};
use roomnight_imports::{Options, read_bookings, read_calendar};
use roomnight_ota::Message;
use roomnight_payments::WebhookSecret;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{from_value, json};

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

static HOTEL_CONFIG: LazyLock<HotelConfig> = LazyLock::new(|| {
    let config = json!({
        "id": 1, "code": "inn",
        "hotel": {"name": "Inn", "city": "Porto", "country": "PT", "time_zone": "UTC", "currency": "EUR"},
        "room type": {"double": {"name": "Double", "max_guests": 3}},
        "rate plan": {"flex": {"name": "Flex"}},
    });
    from_value(config).unwrap()
});

/// Returns whether the input was accepted.
pub fn run_target(target: &str, input: &[u8]) -> bool {
    match target {
        "calendar" => read_calendar(input, &Options::default(), &HOTEL_CONFIG, NOW).is_ok(),
        "bookings" => read_bookings(input, &Options::default(), &HOTEL_CONFIG).is_ok(),
        "ota" => fuzz_ota_message(input),
        "event" => fuzz_provider_event(input),
        "text" => str::from_utf8(input).is_ok_and(|lines| lines.lines().all(fuzz_text_types)),
        _ => panic!("unknown fuzz target {target:?}"),
    }
}

/// Asserts that the reply to any message is well-formed XML.
fn fuzz_ota_message(input: &[u8]) -> bool {
    let Ok(message) = Message::parse(input) else { return false };
    let accepts = |counts| {
        let connector: Connector = from_value(json!({"counts": counts})).unwrap();
        let batch = message.to_batch(&HOTEL_CONFIG, &connector);
        let (is_accepted, reply) = (batch.is_ok(), message.format_reply(batch.map(|_| Vec::new())));
        let mut reader = Reader::from_str(&reply);
        while reader.read_event().unwrap() != Event::Eof {}
        is_accepted
    };
    accepts("total") | accepts("free")
}

/// Asserts that `input` is never a valid signature header, then parses it as a signed body.
fn fuzz_provider_event(input: &[u8]) -> bool {
    let (secret, time) = (WebhookSecret("whsec".into()), NOW.as_second());
    assert!(secret.verify(&String::from_utf8_lossy(input), b"{}", NOW).is_err());
    let mac = Hmac::<sha2::Sha256>::new_from_slice(b"whsec").unwrap();
    let signature = mac.chain_update(format!("{time}.")).chain_update(input).finalize();
    let header = format!("t={time},v1={}", hex::encode(signature.into_bytes()));
    secret.verify(&header, input, NOW).unwrap().is_some()
}

fn fuzz_text_types(text: &str) -> bool {
    let checks = [
        check_round_trip::<BookingId>,
        check_round_trip::<ClockTime>,
        check_round_trip::<Code>,
        check_round_trip::<Currency>,
        check_round_trip::<Date>,
        check_round_trip::<Email>,
        check_round_trip::<ExchangeRate>,
        check_round_trip::<ShortText>,
        check_round_trip::<LongText>,
        check_round_trip::<Percent>,
        check_round_trip::<PercentChange>,
        check_round_trip::<Zone>,
    ];
    checks
        .into_iter()
        .fold(text.parse::<EgressAllowlist>().is_ok(), |any, accepts| any | accepts(text))
}

/// Asserts that an accepted value round-trips through JSON and has no NUL, which Postgres rejects.
fn check_round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(text: &str) -> bool {
    let Ok(value) = from_value::<T>(json!(text)) else { return false };
    let stored = json!(value);
    assert!(!stored.as_str().unwrap().contains('\0'));
    assert_eq!(from_value::<T>(stored).unwrap(), value);
    true
}

#[test]
fn every_seed_is_accepted() {
    let list = |dir| std::fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let seeds: Vec<_> = list(std::path::PathBuf::from("seeds")).flat_map(list).collect();
    assert!(!seeds.is_empty());
    for seed in seeds {
        let target = seed.parent().unwrap().file_name().unwrap().to_str().unwrap();
        assert!(run_target(target, &std::fs::read(&seed).unwrap()), "{seed:?}");
    }
}
