//! Tests of files that would cost far more memory or time than their size suggests.

use std::{
    collections::BTreeMap,
    io::{Cursor, Write},
    time::Duration,
};

use serde_json::json;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{create_hotel_config, format_errors, parse_options};
use crate::{bookings, deadline::Deadline};

const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const STRINGS: &str = "xl/sharedStrings.xml";
const STYLES: &str = "xl/styles.xml";
const SHEET: &str = "xl/sheet.xml";
const CSV: &str = "\
external_ref,room_type,rate_plan,check_in,nights,adults,total
A,double,flex,2027-07-10,1,2,100
";

/// A workbook whose sheets all refer to the part `SHEET`, which `parts` may replace.
fn create_workbook(sheet_count: usize, parts: &[(&str, String)]) -> Vec<u8> {
    let create_relationship = |id: usize, kind: &str, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>"#)
    };
    let workbook = create_relationship(0, "officeDocument", "xl/workbook.xml");
    let (sheets, links): (String, String) = (0..sheet_count)
        .map(|id| {
            let target = if id % 2 == 0 { "sheet.xml" } else { "/XL/Sheet.xml" };
            let sheet = format!(r#"<sheet name="Tab{id}" r:id="r{id}"/>"#);
            (sheet, create_relationship(id, "worksheet", target))
        })
        .unzip();
    let mut all_parts = BTreeMap::from([
        ("_rels/.rels", format!("<Relationships>{workbook}</Relationships>")),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
        ("xl/workbook.xml", format!("<workbook><sheets>{sheets}</sheets></workbook>")),
        (SHEET, create_sheet("")),
    ]);
    all_parts.extend(parts.iter().cloned());
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, xml) in all_parts {
        let options = SimpleFileOptions::default();
        let options = match path {
            // The padding enlarges the file, which raises the limit on the unpacked size.
            "padding" => options.compression_method(zip::CompressionMethod::Stored),
            STRINGS => options.compression_level(Some(9)),
            _ => options,
        };
        zip.start_file(path, options).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn create_sheet(rows: &str) -> String {
    format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")
}

fn create_shared_strings<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    format!(
        "<sst>{}</sst>",
        texts.map(|text| format!("<si><t>{text}</t></si>")).collect::<String>()
    )
}

fn create_row(string_indexes: impl IntoIterator<Item = usize>) -> String {
    let cells = string_indexes.into_iter().map(|index| format!(r#"<c t="s"><v>{index}</v></c>"#));
    format!("<row>{}</row>", cells.collect::<String>())
}

fn count_rows(file: &[u8], deadline: &Deadline) -> Result<usize, String> {
    let result = bookings::read_with_deadline(
        file,
        &parse_options(json!({})),
        &create_hotel_config(),
        deadline,
    );
    result.map(|(rows, _)| rows.len()).map_err(format_errors)
}

#[test]
fn small_workbook_that_exceeds_a_resource_limit_is_rejected() {
    let padding = || ("padding", " ".repeat(100_000));
    let empty_strings = |count| (STRINGS, format!("<sst>{}</sst>", "<si/>".repeat(count)));
    let styles = |xml: String| (STYLES, format!("<styleSheet>{xml}</styleSheet>"));
    let long_font = format!(r#"<fonts><font><name val="{}"/></font></fonts>"#, "x".repeat(2000));
    let long_cell = format!("<row><c><is>{}</is></c></row>", "<r><t>long</t></r>".repeat(100_000));
    let long_string = create_shared_strings([&*"x".repeat(100_000)].into_iter());
    for (sheet_count, parts, expected) in [
        (2000, vec![], "several sheets share the part"),
        (1, vec![empty_strings(2_000_000)], "unpacks to more than 8 MiB"),
        (1, vec![empty_strings(2_000_000), padding()], "shared strings"),
        (1, vec![styles("<xf/>".repeat(100_001))], "more than 100000 styles"),
        (1, vec![styles(long_font)], "1024 bytes in one tag"),
        (1, vec![(SHEET, create_sheet(&long_cell))], "1 MiB in one value"),
        (1, vec![(SHEET, "<a>".repeat(100))], "64 levels"),
        (
            1,
            vec![(STRINGS, long_string), (SHEET, create_sheet(&create_row([0; 2000])))],
            "1000 cells",
        ),
    ] {
        let file = create_workbook(sheet_count, &parts);
        let error = count_rows(&file, &Deadline::default()).unwrap_err();
        assert!(file.len() < 150_000 && error.contains(expected), "{expected}: {error}");
    }
}

#[test]
fn a_workbook_of_over_100_000_bookings_is_read() {
    const ROW_COUNT: usize = 100_001;
    let references: Vec<_> = (0..ROW_COUNT).map(|number| format!("R-{number}")).collect();
    let texts = CSV.split([',', '\n']).take(14).chain(references.iter().map(String::as_str));
    let rows = (0..ROW_COUNT).map(|number| create_row([14 + number].into_iter().chain(8..14)));
    let sheet = create_sheet(&(create_row(0..7) + &rows.collect::<String>()));
    let file = create_workbook(1, &[(STRINGS, create_shared_strings(texts)), (SHEET, sheet)]);

    assert_eq!(count_rows(&file, &Deadline::new(Duration::MAX)), Ok(ROW_COUNT));
}

#[test]
fn reading_stops_at_the_timeout_or_when_the_import_is_dropped() {
    let abandoned = Deadline::default();
    drop(abandoned.create_drop_guard());
    assert_eq!(count_rows(CSV.as_bytes(), &Deadline::default()), Ok(1));
    for deadline in [Deadline::new(Duration::ZERO), abandoned] {
        for file in [CSV.into(), create_workbook(1, &[])] {
            let error = count_rows(&file, &deadline).unwrap_err();
            assert!(error.starts_with("file: was not read within"), "{error}");
        }
    }
}

#[test]
fn an_error_repeats_only_an_excerpt_of_the_file() {
    let long = "x".repeat(5000);
    let bad_reference = create_sheet(&format!(r#"<row><c r="{long}"/></row>"#));
    for file in [
        CSV.replace("double", &long).into_bytes(),
        CSV.replace("total", &format!("total,Children {long}"))
            .replace("100", "100,1")
            .into_bytes(),
        create_workbook(1, &[(SHEET, bad_reference)]),
        create_workbook(1, &[(SHEET, format!("<{long}/>"))]),
        create_workbook(1, &[(SHEET, format!("<a></{long}>"))]),
    ] {
        let error = count_rows(&file, &Deadline::default()).unwrap_err();
        assert!(error.len() < 400, "{error}");
    }
}
