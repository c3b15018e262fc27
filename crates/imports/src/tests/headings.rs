//! Tests that each file from another system is read correctly, or rejected with advice.

use roomnight_domain::{booking::Reservation, hotel::HotelConfig};
use serde_json::{Value, json};

use super::{create_hotel_config, format_errors, parse_options};
use crate::{ColumnMap, bookings, calendar};

const PRICE_IS_TOTAL: &str = include_str!("exports/booking_com_price_is_total.csv");

fn create_config_in_currency(currency: &str) -> HotelConfig {
    let mut config = create_hotel_config();
    config.hotel.currency = currency.parse().unwrap();
    config.rate_plans.retain(|code, _| code.as_str() == "flex");
    let double = config.room_types.values().next().unwrap().clone();
    config.room_types.insert("suite".parse().unwrap(), double);
    config
}

fn read_bookings(
    file: &[u8],
    currency: &str,
    option_values: Value,
) -> Result<Vec<Reservation>, String> {
    let (rows, _) = bookings::read_bookings(
        file,
        &parse_options(option_values),
        &create_config_in_currency(currency),
    )
    .map_err(format_errors)?;
    Ok(rows.into_iter().map(|(_, reservation)| reservation).collect())
}

/// Returns each row's total and number of adults.
fn read_totals(file: &str, columns: &str) -> Result<Vec<(i64, u16)>, String> {
    let rows = read_bookings(file.as_bytes(), "EUR", json!({"columns": columns}))?;
    Ok(rows.iter().map(|row| (row.total.0, row.selection.adults * row.rooms)).collect())
}

#[test]
fn price_and_adults_in_an_export_require_a_column_mapping() {
    let error = read_totals(PRICE_IS_TOTAL, "").unwrap_err();
    for advice in ["\"Price=total\"", "\"Adults=total_adults\"", "\"Children=ignore\""] {
        assert!(error.contains(&format!("set the option `columns` to {advice}")), "{error}");
    }
    let error = read_totals(PRICE_IS_TOTAL, "Children=ignore").unwrap_err();
    assert!(error.contains("column Price") && error.contains("column Adults"), "{error}");

    for columns in [
        "Price=total, adults=Total Adults, Children=ignore",
        r#"{"Price": "total", "Adults": "total_adults", "Children": "ignore"}"#,
    ] {
        assert_eq!(read_totals(PRICE_IS_TOTAL, columns), Ok(vec![(30_000, 2), (40_000, 4)]));
    }
    let per_room = read_totals(PRICE_IS_TOTAL, "Price=price,Adults=adults,Children=ignore");
    assert_eq!(per_room, Ok(vec![(90_000, 2), (160_000, 8)]));
    let uneven = PRICE_IS_TOTAL.replace(",2,4,0,", ",2,3,0,");
    let error =
        read_totals(&uneven, "Price=total,Adults=total_adults,Children=ignore").unwrap_err();
    assert!(error.contains("3 adults do not divide evenly among 2 rooms"), "{error}");
}

#[test]
fn price_is_per_night_only_in_a_native_header() {
    let read =
        |header: &str| read_totals(&format!("{header}\nA,double,2027-07-10,3,2,2,100\n"), "");
    for header in [
        "external_ref,room_type,check_in,nights,rooms,adults,price",
        "external_ref,room_type,check_in,nights,rooms,adults,price,memo,children",
        "External Ref,Room Type,Check-In,Nights,Rooms,Adults,Price",
        "EXTERNAL_REF,ROOM_TYPE,ARRIVAL,NIGHTS,ROOMS,ADULTS,PRICE",
    ] {
        assert_eq!(read(header), Ok(vec![(60_000, 4)]), "{header}");
    }
    for header in [
        "external_ref,room_type,Check-in,Nights,Rooms,Adults,Price",
        "External Ref,Room Type,Check-In,Nights,Rooms,Adults,Price,Booker country",
        "external_ref,room_type,check-in,nights,rooms,adults,price,guest name(s)",
    ] {
        assert!(read(header).unwrap_err().contains("is ambiguous"), "{header}");
    }
    let one_night =
        "external_ref,room_type,Check-in,Nights,Adults,Price\nA,double,2027-07-10,1,2,90";
    assert_eq!(read_totals(one_night, ""), Ok(vec![(9000, 2)]));
}

#[test]
fn unknown_column_is_rejected_if_it_changes_a_booking() {
    let read = |headings: &str, values: &str, columns: &str| {
        let header = format!("external_ref,room_type,check_in,nights,adults,price,{headings}");
        read_totals(&format!("{header}\nA,double,2027-07-10,2,2,100,{values}\n"), columns)
    };
    for (heading, value) in [
        ("Children", "1"),
        ("# of infants", "1"),
        ("numChildren", "2"),
        ("Persons", "3"),
        ("Booking status", "Cancelled by guest"),
        ("Cancelled", "yes"),
        ("Amount paid", "50"),
        ("Balance due", "0.00"),
        ("Refund", "20"),
        ("Currency code", "USD"),
        ("No. of rooms", "2"),
        ("City tax", "4.00"),
        ("Last name", "Guest"),
        ("Non-refundable", "yes"),
    ] {
        let error = read(heading, value, "").unwrap_err();
        assert!(error.starts_with(&format!("row 2, column {heading}:")), "{error}");
        assert!(error.contains(&format!("`columns` to \"{heading}=ignore\"")), "{error}");
        assert_eq!(read(heading, value, &format!("{heading}=ignore")), Ok(vec![(20_000, 2)]));
    }
    for (headings, values) in [
        ("Children", "0"),
        ("Children,Persons,child_ages", "1,3,7"),
        ("Currency code,Hotel,State", "EUR,Casa,CA"),
        ("Payment method,Commission amount,Cancellation reason", "card,15,ill"),
        ("Feedback,Remarks,Booker country", "5,late,de"),
    ] {
        assert_eq!(read(headings, values, ""), Ok(vec![(20_000, 2)]), "{headings}");
    }
}

#[test]
fn unknown_column_is_rejected_if_it_changes_a_calendar() {
    let read = |heading: &str, value: &str| {
        let file = format!(
            "room_type,from,through,price,{heading}\ndouble,2027-07-01,2027-07-09,80,{value}"
        );
        let now = "2027-01-05T12:00:00Z".parse().unwrap();
        let result = calendar::read_calendar(
            file.as_bytes(),
            &parse_options(json!({})),
            &create_config_in_currency("EUR"),
            now,
        );
        result.map(|(_, report)| report.ignored_columns).map_err(format_errors)
    };
    for (heading, value) in [
        ("Currency", "USD"),
        ("Guests", "1"),
        ("Closed", "yes"),
        ("MinLOS", "3"),
        ("Min stay", "3"),
        ("Days of week", "fri sat"),
        ("Weekend price", "95"),
        ("Channel", "web"),
        ("Available", "2"),
    ] {
        let error = read(heading, value).unwrap_err();
        assert!(error.contains(&format!("`columns` to \"{heading}=")), "{error}");
    }
    for (heading, value) in [("Currency", "€"), ("Season", "high"), ("Last updated", "May")] {
        assert_eq!(read(heading, value), Ok(vec![heading.into()]));
    }
}

#[test]
fn invalid_column_mapping_is_rejected() {
    for (columns, expected) in [
        ("Prize=total", "columns: the file has no heading \"Prize\""),
        ("Price=sum", "columns: \"sum\" must be ignore or one of external_ref, status,"),
        ("Children=adults", "file: has two columns for adults in row 1"),
    ] {
        let error = read_totals(PRICE_IS_TOTAL, columns).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
    for columns in ["Price", "Price=total,price=ignore", "{\"Price\": 1}"] {
        assert!(columns.parse::<ColumnMap>().is_err(), "{columns}");
    }
}

#[test]
fn amount_accepts_only_the_sign_of_the_hotels_currency() {
    let read = |file: &[u8], currency| {
        let rows = read_bookings(file, currency, json!({}))?;
        Ok::<Vec<_>, String>(rows.iter().map(|row| row.total.0).collect())
    };
    let dollars = include_str!("exports/dollar_prefix.csv");
    assert_eq!(read(include_bytes!("exports/yen_thousands.csv"), "JPY"), Ok(vec![36_000, 9000]));
    for (amount, currency, expected) in [
        ("US$300.00", "USD", Some(30_000)),
        ("300.00 $ US", "USD", Some(30_000)),
        ("CA$300.00", "CAD", Some(30_000)),
        ("A$300.00", "AUD", Some(30_000)),
        ("36.000円", "JPY", Some(36_000)),
        ("US$300.00", "CAD", None),
        ("A$300.00", "USD", None),
        ("CN¥300", "JPY", None),
        ("¥360.50", "JPY", None),
    ] {
        let totals = read(dollars.replace("US$300.00", amount).as_bytes(), currency);
        assert_eq!(totals.ok(), expected.map(|total| vec![total]), "{amount} in {currency}");
    }
}

#[test]
fn export_in_another_layout_is_rejected_with_advice() {
    for (file, advice) in [
        (&include_bytes!("exports/airbnb_export.csv")[..], "map them in the option `columns`"),
        (include_bytes!("exports/booking_com_export.csv"), "map them in the option `columns`"),
        (include_bytes!("exports/booking_com_export.xls"), "save it as plain .xlsx"),
        (
            include_bytes!("exports/two_room_types_one_booking.csv"),
            "give each row its own reference",
        ),
    ] {
        let error = read_bookings(file, "EUR", json!({})).unwrap_err();
        assert!(error.contains(advice), "{error}");
    }
}
