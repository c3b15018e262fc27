//! Tests of the three message types, and the builders that the other tests share.

mod qualifiers;
mod xml;

use roomnight_domain::{hotel::HotelConfig, inventory::Connector};
use serde_json::{Value, json};

use crate::Message;

const NIGHTS: &str =
    r#"<StatusApplicationControl Start="2027-07-01" End="2027-07-03" InvTypeCode="DOUBLE"/>"#;
const ON_FLEX: &str = r#"<StatusApplicationControl Start="2027-07-01" End="2027-07-03" InvTypeCode="double" RatePlanCode="flex" Fri="1" Sat="true"/>"#;
const CLOSED: &str = r#"<Inventory><StatusApplicationControl Start="2027-07-03" End="2027-07-09" AllInvCode="true"/></Inventory>"#;

fn create_message(name: &str, list: &str, items: &str) -> String {
    format!(
        r#"<OTA_Hotel{name}NotifRQ Version="1.0"><{list} HotelCode="casa">{items}</{list}></OTA_Hotel{name}NotifRQ>"#
    )
}

fn create_counts_message(items: &str) -> String {
    create_message("InvCount", "Inventories", items)
}

fn create_inventory_item(counts: &[(u8, u8)]) -> String {
    let count =
        |(kind, count): &(u8, u8)| format!(r#"<InvCount CountType="{kind}" Count="{count}"/>"#);
    format!(
        "<Inventory>{NIGHTS}<InvCounts>{}</InvCounts></Inventory>",
        counts.iter().map(count).collect::<String>()
    )
}

fn create_availability_message(attributes: &str, children: &str) -> String {
    create_message(
        "Avail",
        "AvailStatusMessages",
        &format!("<AvailStatusMessage {attributes}>{children}</AvailStatusMessage>"),
    )
}

fn create_rates_message(amounts: &[&str]) -> String {
    let amounts: String = amounts.iter().map(|it| format!("<BaseByGuestAmt {it}/>")).collect();
    let rates = format!("<Rates><Rate><BaseByGuestAmts>{amounts}</BaseByGuestAmts></Rate></Rates>");
    create_message(
        "RateAmount",
        "RateAmountMessages",
        &format!("<RateAmountMessage>{ON_FLEX}{rates}</RateAmountMessage>"),
    )
}

/// Converts `xml` to a batch, for a hotel whose prices include a tax.
fn read_batch(xml: &str, counts: &str) -> Result<Value, String> {
    read_batch_with_occupancy(xml, counts, Value::Null)
}

fn read_batch_with_occupancy(xml: &str, counts: &str, occupancy: Value) -> Result<Value, String> {
    let taxes = json!([{"code": "vat", "percent": "6", "included": true}]);
    let config = json!({
        "id": 1, "code": "casa",
        "hotel": {"name": "Test Hotel", "city": "Lisboa", "country": "PT", "time_zone": "UTC", "currency": "EUR", "taxes": taxes},
        "room type": {"double": {"name": "Double", "max_guests": 3}},
        "rate plan": {"flex": {"name": "Flex", "occupancy": occupancy}, "firm": {"name": "Firm"}},
    });
    let config: HotelConfig = serde_json::from_value(config).unwrap();
    let connector: Connector = serde_json::from_value(json!({"counts": counts})).unwrap();
    let message = Message::parse(xml.as_bytes()).map_err(|error| error.0)?;
    Ok(json!(message.to_batch(&config, &connector).map_err(|error| error.to_string())?))
}

#[test]
fn connector_setting_selects_the_count_type() {
    let rooms = |counts, counting| {
        read_batch(&create_counts_message(&create_inventory_item(counts)), counting).unwrap()["inventory"][0]["rooms"].clone()
    };
    assert_eq!(rooms(&[(1, 10), (2, 4), (6, 1)], "total"), 9);
    assert_eq!(rooms(&[(1, 10), (2, 4), (6, 1)], "free"), 4);
    assert_eq!(rooms(&[(9, 3)], "free"), 0);
    let closed = &read_batch(&create_counts_message(CLOSED), "total").unwrap()["inventory"][0];
    assert_eq!(
        json!([closed["room_type"], closed["through"], closed["rooms"]]),
        json!(["double", "2027-07-09", 0])
    );
}

#[test]
fn restrictions_and_prices_apply_to_the_named_plans_and_weekdays() {
    let lengths = r#"<LengthsOfStay><LengthOfStay MinMaxMessageType="SetMinLOS" Time="2"/><LengthOfStay MinMaxMessageType="RemoveMaxLOS"/></LengthsOfStay>"#;
    let closed = r#"<RestrictionStatus Restriction="Arrival" Status="Close" MinAdvancedBookingOffset="P3D"/>"#;
    let batch = read_batch(
        &create_availability_message(
            r#"BookingLimit="5" BookingLimitMessageType="SetLimit""#,
            &format!("{NIGHTS}{lengths}{closed}"),
        ),
        "free",
    )
    .unwrap();
    let fields = [
        "rate_plan",
        "min_stay_arrival",
        "max_stay",
        "closed_to_arrival",
        "min_days_ahead",
        "stop_sell",
    ];
    assert_eq!(
        json!(fields.map(|name| &batch["rates"][0][name])),
        json!(["firm", 2, 0, true, 3, null])
    );
    assert_eq!(
        json!([batch["rates"][1]["rate_plan"], batch["inventory"][0]["rooms"]]),
        json!(["flex", 5])
    );

    for amount in [
        r#"AmountAfterTax="120.50" DecimalPlaces="2""#,
        r#"AmountAfterTax="12050" DecimalPlaces="2" AmountBeforeTax="1""#,
    ] {
        let rate = &read_batch(&create_rates_message(&[amount]), "free").unwrap()["rates"][0];
        assert_eq!(json!([rate["amount"], rate["weekdays"]]), json!([12050, ["fri", "sat"]]));
    }
}

#[test]
fn unsupported_message_is_rejected_with_the_cause() {
    let (free, limit) = (
        create_inventory_item(&[(2, 4)]),
        r#"BookingLimit="5" BookingLimitMessageType="SetLimit""#,
    );
    let single = r#"<Rates><Rate><BaseByGuestAmts><BaseByGuestAmt AmountAfterTax="80" NumberOfGuests="1"/></BaseByGuestAmts></Rate>"#;
    let by_guests = create_rates_message(&[r#"AmountAfterTax="120" NumberOfGuests="2""#])
        .replace("<Rates>", single);
    for (xml, expected) in [
        (create_counts_message(&create_inventory_item(&[(1, 4)])), "needs CountType 2"),
        (create_counts_message(&free).replace("casa", "other"), "HotelCode must be casa"),
        (create_counts_message(&free).replace("DOUBLE", "suite"), "InvTypeCode suite is not one"),
        (
            create_counts_message(&free).replace("InvTypeCode", r#"InvCode="101" InvTypeCode"#),
            "not by single room",
        ),
        (create_counts_message(&free).replace("07-03", "06-30"), "End must be on or after Start"),
        (create_counts_message("<Inventory/>"), "only a CompleteSet"),
        (create_counts_message(&format!("{free}{CLOSED}")), "must come before all counts"),
        (create_counts_message(&format!("{CLOSED}{free}")), "has rooms within a closing season"),
        (create_counts_message(&CLOSED.repeat(2)), "must not overlap"),
        (create_availability_message("", NIGHTS), "has neither"),
        (create_availability_message(r#"BookingLimit="5""#, NIGHTS), "must be SetLimit"),
        (
            create_availability_message(&format!(r#"{limit} BookingThreshold="1""#), NIGHTS),
            "BookingThreshold is not taken",
        ),
        (create_availability_message(limit, ON_FLEX), "on all its plans"),
        (create_availability_message(limit, NIGHTS).replace("1.0", "3.000"), "only Version 1"),
        (
            create_availability_message(limit, &format!("{NIGHTS}<HurdleRate/>")),
            "HurdleRate on line 1: is not taken",
        ),
        (create_rates_message(&[r#"AmountBeforeTax="100""#]), "AmountAfterTax is required"),
        (create_rates_message(&[r#"AmountAfterTax="100" CurrencyCode="USD""#]), "must be EUR"),
        (
            create_rates_message(&[r#"AmountAfterTax="100""#, r#"AmountAfterTax="120""#]),
            "needs one amount",
        ),
        (r#"<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>"#.into(), "no DOCTYPE"),
        (create_rates_message(&[r#"AmountAfterTax="20" AgeQualifyingCode="8""#]), "or a child"),
        (
            create_rates_message(&[r#"AmountAfterTax="70""#])
                .replace("<Rate>", r#"<Rate MinLOS="7">"#),
            "MinLOS",
        ),
        (by_guests, "needs one amount"),
        (create_counts_message(&free.replace(NIGHTS, ON_FLEX)), "on all its plans"),
        (
            create_counts_message(&free).replace("Version", r#"Target="Test" Version"#),
            "only a test",
        ),
        (r#"<a b="&c;"/>"#.into(), "is not XML"),
        ("<a>".repeat(100_000), "16 deep"),
        ("<OTA_HotelInvCountNotifRQ>".into(), "no whole element"),
        ("<OTA_PingRQ/>".into(), "must be an OTA_HotelInvCountNotifRQ"),
    ] {
        let error = read_batch(&xml, "free").unwrap_err();
        assert!(error.contains(expected), "{expected}: {error}");
    }
}
