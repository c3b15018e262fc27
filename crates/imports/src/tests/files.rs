//! Tests of whole CSV and xlsx files: formats, options and error messages.

use std::io::{Cursor, Write};

use serde_json::{Value, json};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{create_hotel_config, format_errors, parse_options};
use crate::{bookings, calendar};

const CLEAN: &str = "\
room_type,rate_plan,from,through,rooms,price,stop_sell
double,flex,2027-07-01,2027-07-31,10,1200.50,no
double,firm,2027-08-02,2027-08-03,8,99,yes
";

/// Returns the updates in a calendar file, or its errors.
fn read_updates(file: impl AsRef<[u8]>, option_values: Value) -> Result<Value, String> {
    let now = "2027-01-05T12:00:00Z".parse().unwrap();
    let (edits, _) = calendar::read_calendar(
        file.as_ref(),
        &parse_options(option_values),
        &create_hotel_config(),
        now,
    )
    .map_err(format_errors)?;
    Ok(json!([edits.inventory, edits.rates]))
}

/// Builds a workbook of `sheets`. A cell is a number, a date (`d` and its serial number), or text.
fn create_workbook(sheets: &[&str]) -> Vec<u8> {
    let cell = |text: &str| match (text.parse::<f64>(), text.strip_prefix("d4")) {
        (Ok(_), _) => format!("<c><v>{text}</v></c>"),
        (_, Some(serial)) => format!(r#"<c s="1"><v>4{serial}</v></c>"#),
        _ if text.starts_with('=') => format!("<c><f>{}</f><v></v></c>", &text[1..]),
        _ if text == "\"\"" => r#"<c t="str"><f>A9</f><v></v></c>"#.into(),
        _ if text.starts_with('#') => format!(r#"<c t="e"><v>{text}</v></c>"#),
        _ => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let row = |line: &str| format!("<row>{}</row>", line.split(',').map(cell).collect::<String>());
    let each = |entry: &str| -> String {
        (0..sheets.len()).map(|n| entry.replace('#', &n.to_string())).collect()
    };
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let links = |links: String| format!("<Relationships>{links}</Relationships>");
    let mut parts = vec![
        (
            "_rels/.rels".into(),
            links(format!(
                r#"<Relationship Id="w" Type="{kinds}/officeDocument" Target="xl/workbook.xml"/>"#
            )),
        ),
        (
            "xl/_rels/workbook.xml.rels".into(),
            links(each(&format!(
                r#"<Relationship Id="r#" Type="{kinds}/worksheet" Target="worksheets/#.xml"/>"#
            ))),
        ),
        (
            "xl/workbook.xml".into(),
            format!(
                r#"<workbook xmlns:r="{kinds}"><sheets>{}</sheets></workbook>"#,
                each(r#"<sheet name="Tab#" r:id="r#"/>"#)
            ),
        ),
        (
            "xl/styles.xml".into(),
            r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#
                .into(),
        ),
    ];
    for (number, sheet) in sheets.iter().enumerate() {
        let rows: String = sheet.lines().map(row).collect();
        parts.push((
            format!("xl/worksheets/{number}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn locale_encoding_and_file_format_do_not_change_the_result() {
    let clean = read_updates(CLEAN, json!({})).unwrap();
    assert_eq!(clean[1]["updates"][0]["amount"], 120_050);
    let german = "\u{feff}sep=;\r\nPreise 2027;;\r\n\r\nRoom Type;RATE PLAN;From;Through;Rooms;Price;Stop-sell;Memo\r\n\
        DOUBLE; Flex ;01.07.2027;31.07.2027;10,0;1.200,50 €;FALSE;\"a;\r\nb\"\r\n;;;;;;\r\n\
        Double;firm;2.8.2027;3.8.2027;8;99;TRUE\r\n";
    let american = CLEAN
        .replace("2027-07-01,2027-07-31", "7/1/2027,7/31/2027")
        .replace("2027-08-02,2027-08-03", "8/2/2027,8/3/2027");
    let utf_16 = format!("\u{feff}{}", CLEAN.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let typed = CLEAN.replace("2027-07-01", "d46569").replace("1200.50", "1200.4999999999998");
    let excel = create_workbook(&["Read me", &format!("Rates\n{typed}")]);
    for file in [
        german.into(),
        american.into_bytes(),
        utf_16,
        CLEAN.replace('\n', "\r").into_bytes(),
        excel,
    ] {
        assert_eq!(
            read_updates(&file, json!({})).as_ref(),
            Ok(&clean),
            "{}",
            String::from_utf8_lossy(&file)
        );
    }
}

#[test]
fn options_resolve_ambiguous_files() {
    let clean = read_updates(CLEAN, json!({})).unwrap();
    let latin = [b"Pre\xe7os\n", CLEAN.as_bytes()].concat();
    for (file, expected, option) in [
        (
            CLEAN.replace("2027-08-02", "02/08/2027").into_bytes(),
            "row 3, column from: \"02/08/2027\" is ambiguous",
            json!({"dates": "dmy"}),
        ),
        (latin, "file: is not UTF-8 on line 1", json!({"encoding": "windows-1252"})),
        (create_workbook(&[CLEAN, CLEAN]), "sheet: both Tab0 and Tab1", json!({"sheet": "tab1"})),
    ] {
        assert!(read_updates(&file, json!({})).unwrap_err().starts_with(expected), "{expected}");
        assert_eq!(read_updates(&file, option).as_ref(), Ok(&clean));
    }
    let thousands = CLEAN.replace("1200.50", "1.200");
    assert!(read_updates(&thousands, json!({})).unwrap_err().contains("is ambiguous"));
    assert_eq!(
        read_updates(&thousands, json!({"decimal": "comma"})).unwrap()[1]["updates"][0]["amount"],
        120_000
    );
}

#[test]
fn error_names_its_row_and_column() {
    for (good, bad, expected) in [
        (
            "double,firm",
            "\n\nsuite,firm",
            "row 5, column room_type: \"suite\" is not one of the hotel's codes",
        ),
        ("firm", "", "row 3, column rate_plan: is required"),
        (",8,", ",8.5,", "row 3, column rooms: \"8.5\" must be a whole number"),
        (",99,", ",99.9999,", "row 3, column price: \"99.9999\" has more decimals than EUR"),
        (",99,yes", ",99,1,", "row 3, column stop_sell: is followed by more cells"),
        (",99,yes", ",99,1,yes", "row 3, column stop_sell: is followed by more cells"),
        ("2027-08-03", "2027-08-01", "row 3, column through: must be on or after"),
        ("2027-08-02", "2020-08-02", "row 3, column from: nights before 2025-01-01 are final"),
        (
            "2027-08-02,2027-08-03",
            "2027-07-01,2027-07-31",
            "row 3, column rooms: differs from row 2",
        ),
        ("yes", "maybe", "row 3, column stop_sell: \"maybe\" must be one of yes, no"),
        (",no", ",\"no", "file: has a quotation mark in row 2"),
        ("room_type", "kind", "file: needs a header with the columns room_type"),
        ("stop_sell", "Rate", "file: has two columns for price"),
    ] {
        let error = read_updates(CLEAN.replace(good, bad), json!({})).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
    let priced = |cell| read_updates(create_workbook(&[&CLEAN.replace("99", cell)]), json!({}));
    for error in ["#REF!", "=F2*2"].map(|cell| priced(cell).unwrap_err()) {
        assert!(error.starts_with("row 3, column price") && error.contains("a formula"), "{error}");
    }
    assert!(priced("\"\"").is_ok(), "a formula may come to no text");
}

#[test]
fn every_invalid_booking_row_is_reported() {
    let file = "\
external_ref,room_type,rate_plan,check_in,nights,adults,rooms,price,currency
A1,double,flex,2027-07-01,3,2,2,100,EUR
A1,double,flex,2027-07-01,3,2,1,100,EUR
A2,double,flex,2027-07-01,0,2,1,100,EUR
A3,double,flex,2027-07-01,3,2,1,100,USD
";
    let read = |file: &str| {
        bookings::read_bookings(file.as_bytes(), &parse_options(json!({})), &create_hotel_config())
    };
    assert_eq!(
        format_errors(read(file).unwrap_err()),
        "row 3, column external_ref: A1 is also in row 2\n\
         row 4, column check_out: must be 1 to 365 days after check_in\n\
         row 5, column currency: \"USD\" must be one of EUR\n"
    );
    let huge: String =
        (0..110).map(|n| format!("A{n},double,flex,2027-07-01,365,2,50,1,\n")).collect();
    let error =
        format_errors(read(&format!("{}\n{huge}", file.lines().next().unwrap())).unwrap_err());
    assert!(error.contains("more than 2000000 room nights"), "{error}");
    let (rows, _) = read(&file.lines().take(2).collect::<Vec<_>>().join("\n")).unwrap();
    assert_eq!(rows[0].1.total.0, 60_000);
}
