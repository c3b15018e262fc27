//! Tests that each attribute or element that narrows an update is applied correctly or rejected.

use serde_json::{Value, json};

use super::*;

const PRICE: &str = r#"AmountAfterTax="120""#;

/// Adds attributes to the first element of this name, or a child if `addition` is an element.
fn extend_element(xml: &str, name: &str, addition: &str) -> String {
    let openings = [' ', '>'].map(|next| xml.find(&format!("<{name}{next}")));
    let name_end = openings.into_iter().flatten().min().unwrap() + name.len() + 1;
    if !addition.starts_with('<') {
        return format!("{} {addition}{}", &xml[..name_end], &xml[name_end..]);
    }
    let (head, tail) = xml.split_at(name_end + xml[name_end..].find('>').unwrap());
    match head.strip_suffix('/') {
        Some(head) => format!("{head}>{addition}</{name}{tail}"),
        None => format!("{head}>{addition}{}", &tail[1..]),
    }
}

/// Returns one valid message of each type, with every element that is read.
fn create_messages() -> [String; 3] {
    let lengths =
        r#"<LengthsOfStay><LengthOfStay MinMaxMessageType="SetMinLOS" Time="2"/></LengthsOfStay>"#;
    let restrictions = format!(r#"{NIGHTS}{lengths}<RestrictionStatus Status="Close"/>"#);
    [
        create_counts_message(&create_inventory_item(&[(2, 4)])),
        create_availability_message("", &restrictions),
        create_rates_message(&[PRICE]),
    ]
}

/// For each message that has the element `name`, returns its results with and without `addition`.
fn read_extended(name: &str, addition: &str) -> Vec<(Result<Value, String>, Value)> {
    let has_element =
        |xml: &&String| [' ', '>'].iter().any(|it| xml.contains(&format!("<{name}{it}")));
    let read_both = |xml: &String| {
        (read_batch(&extend_element(xml, name, addition), "free"), read_batch(xml, "free").unwrap())
    };
    let results: Vec<_> = create_messages().iter().filter(has_element).map(read_both).collect();
    assert!(!results.is_empty(), "{name}");
    results
}

#[test]
fn unknown_attribute_or_child_is_rejected_on_every_element() {
    for xml in create_messages() {
        let tags = xml.split('<').filter(|tag| tag.starts_with(char::is_alphabetic));
        for name in tags.filter_map(|tag| tag.split([' ', '>']).next()) {
            for addition in [r#"Segment="vip""#, "<Segment/>"] {
                let error = read_batch(&extend_element(&xml, name, addition), "free").unwrap_err();
                assert!(error.contains("Segment") && error.contains("leave it out"), "{error}");
            }
        }
    }
}

#[test]
#[rustfmt::skip]
fn unsupported_qualifier_is_rejected_by_name() {
    for (name, additions) in [
        ("OTA_HotelRateAmountNotifRQ", &[
            r#"NotifType="Remove""#, r#"NotifScopeType="RatePlanRate""#, r#"Target="test""#,
            r#"TransactionStatusCode="Rollback""#,
        ][..]),
        ("StatusApplicationControl", &[
            r#"RatePlanType="26""#, r#"RatePlanID="corp""#, r#"RateTier="high""#, r#"Duration="P1N""#,
            r#"PromotionCode="SUN""#, r#"SubBlockCode="a""#, r#"WingIdentifier="east""#,
            r#"IsRoom="false""#, r#"InvType="Parking""#, r#"InvCodeApplication="InvGroupingCode""#,
            r#"InvBlockCodeApply="BlockCode""#, "<DestinationSystemCodes/>",
        ]),
        ("Inventory", &["<OffSell/>"]),
        ("InvCount", &[r#"ActionType="Adjustment""#, r#"ActionType="Used""#, "<InvBlockCutoff/>"]),
        ("AvailStatusMessage", &[r#"RoomGender="Female""#, r#"SharedRoomInd="true""#]),
        ("LengthOfStay", &[r#"OpenStatusIndicator="false""#, r#"TimeUnit="Week""#]),
        ("RestrictionStatus", &[r#"SellThroughOpenIndicator="true""#, r#"Restriction="TravelAgent""#]),
        ("Rate", &[
            r#"StayOverDate="Sat""#, r#"NumberOfUnits="2""#, r#"MinGuestApplicable="2""#,
            r#"MaxGuestApplicable="1""#, r#"AgeQualifyingCode="8""#, r#"MinAge="65""#,
            r#"RateTimeUnit="Week""#, "<AdditionalGuestAmounts/>", "<MealsIncluded/>",
        ]),
        ("BaseByGuestAmt", &[r#"NumberOfGuests="1""#, r#"Type="21""#, r#"MaxAge="11""#, r#"Code="a""#]),
    ] {
        for addition in additions {
            let qualifier = addition.trim_prefix('<').split(['=', '/']).next().unwrap();
            for (result, _) in read_extended(name, addition) {
                assert!(result.as_ref().is_err_and(|it| it.contains(qualifier)), "{addition}: {result:?}");
            }
        }
    }
}

#[test]
fn a_harmless_attribute_or_child_changes_nothing() {
    for (name, addition) in [
        ("OTA_HotelRateAmountNotifRQ", r#"NotifType="Overlay" NotifScopeType="ProductRate""#),
        ("OTA_HotelAvailNotifRQ", r#"TimeStamp="2027-01-01T00:00:00Z" xsi:schemaLocation="a b""#),
        ("OTA_HotelAvailNotifRQ", r#"<POS><Source><RequestorID ID="a"/></Source></POS>"#),
        ("Inventories", r#"HotelName="Casa" ChainCode="a""#),
        ("StatusApplicationControl", r#"IsRoom="true" InvCodeApplication="InvCode" Override="1""#),
        ("InvCount", r#"ActionType="Remaining""#),
        ("AvailStatusMessage", r#"LocatorID="1""#),
        ("Rate", r#"MinGuestApplicable="1" MaxGuestApplicable="3" RateTimeUnit="Day""#),
        ("Rate", "<RateDescription><Text>Summer</Text></RateDescription>"),
        ("BaseByGuestAmt", r#"NumberOfGuests="2" AgeQualifyingCode="10" Type="25""#),
    ] {
        for (result, expected) in read_extended(name, addition) {
            assert_eq!(result, Ok(expected), "{addition}");
        }
    }
}

#[test]
fn rate_narrows_its_control_and_supplies_default_decimal_places() {
    let read_rate = |addition| {
        read_batch(&extend_element(&create_rates_message(&[PRICE]), "Rate", addition), "free")
    };
    assert_eq!(read_rate(r#"Thur="1" Fri="1""#).unwrap()["rates"][0]["weekdays"], json!(["fri"]));
    assert_eq!(read_rate(r#"DecimalPlaces="1""#).unwrap()["rates"][0]["amount"], 1200);
    assert!(read_rate(r#"Mon="1""#).unwrap_err().contains("none of the weekdays"));
    assert!(read_rate(r#"Start="2027-07-02" End="2027-07-09""#).unwrap_err().contains("within"));
}

#[test]
fn contradictory_message_is_rejected() {
    let no_days = r#"Mon="0" Tue="0" Weds="0" Thur="0" Fri="0" Sat="0" Sun="0" Start"#;
    let [counts, restrictions, rates] = create_messages();
    let twice = r#"<RestrictionStatus Status="Open"/><RestrictionStatus"#;
    let extensions = "<TPA_Extensions><Channel/></TPA_Extensions>";
    for (xml, expected) in [
        (
            create_counts_message(&CLOSED.replace("AllInv", r#"InvTypeCode="double" AllInv"#)),
            "whole hotel",
        ),
        (counts.replace("Start", no_days), "every weekday false"),
        (counts.replace("<InvCounts>", "<InvCounts>3"), "has text"),
        (extend_element(&counts, "OTA_HotelInvCountNotifRQ", extensions), "Channel"),
        (restrictions.replace("<RestrictionStatus", twice), "contradicts an earlier"),
        (restrictions.replace("Start", r#"AllRateCode="false" Start"#), "RatePlanCode is required"),
        (rates.replace("Start", r#"AllInvCode="true" Start"#), "only for a closing season"),
        (rates.replace("Start", r#"RatePlanCodeType="RatePlanGroupingCode" Start"#), "each plan"),
    ] {
        let error = read_batch(&xml, "free").unwrap_err();
        assert!(error.contains(expected), "{expected}: {error}");
    }
}

#[test]
fn amounts_by_guest_count_must_match_the_plans_occupancy_prices() {
    let read_price = |xml: &str, occupancy: Value| {
        let batch =
            read_batch_with_occupancy(&xml.replace("\"123\"", "\"casa\""), "free", occupancy)?;
        Ok::<_, String>(batch["rates"][0]["amount"].clone())
    };
    let single = include_str!("channel-managers/ota_rate_single_guest_only.xml");
    let both = include_str!("channel-managers/ota_rate_by_occupancy.xml");
    let occupancy = |missing_adult| json!({"included_adults": 2, "missing_adult": missing_adult});

    for occupancy in [Value::Null, occupancy(2000)] {
        let error = read_price(single, occupancy.clone()).unwrap_err();
        assert!(error.contains("needs one amount for NumberOfGuests=\"2\""), "{error}");
        assert!(read_price(both, occupancy).unwrap_err().contains("needs one amount for the room"));
    }
    assert_eq!(read_price(both, occupancy(7000)), Ok(json!(15_000)));
    assert_eq!(read_price(single, json!({"included_adults": 1})), Ok(json!(6000)));
}

#[test]
fn unsupported_channel_manager_dialect_is_rejected_with_advice() {
    for (xml, advice) in [
        (include_str!("channel-managers/ota_count_by_single_room.xml"), "counts by room type"),
        (include_str!("channel-managers/ota_limit_without_type.xml"), "must be SetLimit"),
        (include_str!("channel-managers/ota_soap_envelope.xml"), "without its SOAP envelope"),
        (include_str!("channel-managers/ota_version_3_stop_sell.xml"), "only Version 1"),
    ] {
        let error = read_batch(&xml.replace("\"123\"", "\"casa\""), "free").unwrap_err();
        assert!(error.contains(advice), "{error}");
    }
}
