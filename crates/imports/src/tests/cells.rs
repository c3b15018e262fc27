//! Tests of the date and amount parsers.

use crate::{DateOrder, DecimalMark, dates, numbers};

#[test]
fn date_is_parsed_in_every_supported_format() {
    for text in [
        "2027-07-04",
        "2027/7/4",
        "20270704",
        "4.7.2027",
        "4 July 2027",
        "04-Jul-27",
        "July 4th, 2027",
        "Sun, 4 Jul 2027",
        "2027-Jul-04",
        "2027-07-04 00:00:00",
        "2027-07-04T15:30",
        "2027-07-04T00:00:00Z",
        "2027-07-04 3:30 PM",
    ] {
        assert_eq!(dates::parse_date(text, None), Ok("2027-07-04".parse().unwrap()), "{text}");
    }
    let date = |text, order| dates::parse_date(text, order).unwrap().to_string();
    assert_eq!(date("4/7/2027", Some(DateOrder::Dmy)), "2027-07-04");
    assert_eq!(date("4/7/27", Some(DateOrder::Mdy)), "2027-04-07");
    assert_eq!(date("07.08.2027", Some(DateOrder::Mdy)), "2027-07-08");
    assert_eq!(date("7/7/2027", None), "2027-07-07");
}

#[test]
fn ambiguous_or_invalid_date_is_rejected() {
    for (text, expected) in [
        ("04/07/2027", "is ambiguous"),
        ("27.07.10", "is ambiguous"),
        ("Thu. 7/8/2027", "is ambiguous"),
        ("27/07/07", "is ambiguous"),
        ("2027-07-04T23:00:00Z", "is an instant"),
        ("2027-02-30", "is no day"),
        ("31/31/2027", "is no day"),
        ("46572", "may be a spreadsheet's number"),
        ("July 2027", "is not a date"),
        ("日本語éé", "is not a date"),
    ] {
        let error = dates::parse_date(text, None).unwrap_err();
        assert!(error.starts_with(expected), "{text} {error}");
    }
}

#[test]
fn amount_is_parsed_with_either_decimal_mark_or_rejected_with_the_cause() {
    let read = |text, mark| {
        let bare = numbers::strip_currency(text, "EUR".parse().unwrap())?;
        numbers::parse_number(bare, mark).map(|number| number.normalize().to_string())
    };
    for text in [
        "1234.5",
        "1234,50",
        "1,234.50",
        "1.234,50",
        "1\u{a0}234,5",
        "1'234.50",
        "€1,234.50",
        "1234,50 eur",
    ] {
        assert_eq!(read(text, None), Ok("1234.5".into()), "{text}");
    }
    assert_eq!(read("1.234", Some(DecimalMark::Comma)), Ok("1234".into()));
    assert_eq!(read("1,234,567", None), Ok("1234567".into()));
    assert_eq!(read("120,-", None), Ok("120".into()));
    for (text, expected) in [
        ("1.234", "is ambiguous: it may be 1.234 or 1234"),
        ("$120", "is not an amount in EUR"),
        ("12k", "is not an amount in EUR"),
        ("-5", "must not be negative"),
        ("(5.00)", "must not be negative"),
        ("1.23E+03", "has an exponent"),
        ("EUR.950", "is ambiguous"),
        ("1,2,3", "is not a number"),
        ("10 12", "is not a number"),
        ("n/a", "is not a number"),
    ] {
        let error = read(text, None).unwrap_err();
        assert!(error.starts_with(expected), "{text} {error}");
    }
}
