//! Writing CSV that is safe to open in a spreadsheet.

use rust_decimal::Decimal;

/// Formats `rows` as CSV, escaping any text that a spreadsheet would run as a formula.
pub fn format_csv(
    rows: impl IntoIterator<Item = impl IntoIterator<Item = impl AsRef<str>>>,
) -> String {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for row in rows {
        // Writing to memory cannot fail.
        let _ = writer.write_record(row.into_iter().map(|cell| escape_formula(cell.as_ref())));
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

/// Prefixes a formula with an apostrophe, which makes a spreadsheet treat it as text. Some
/// spreadsheets start a new cell after a semicolon or a tab, so each such segment is escaped too.
fn escape_formula(cell: &str) -> String {
    if Decimal::from_str_exact(cell).is_ok() {
        return cell.into();
    }
    let escape = |segment: &str| {
        let start = segment.trim_start_matches([' ', '"']);
        if start.starts_with(['=', '+', '-', '@']) { format!("'{segment}") } else { segment.into() }
    };
    cell.split_inclusive([';', '\t', '\r', '\n']).map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_escaped_and_numbers_are_not() {
        for (cell, expected) in [
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", "' @SUM(A1)"),
            ("-2+3", "'-2+3"),
            ("\t=A1", "\t'=A1"),
            ("Flex;+A1", "Flex;'+A1"),
            ("-12.50", "-12.50"),
            ("2027-07-10", "2027-07-10"),
            ("Bed, \"large\"", "\"Bed, \"\"large\"\"\""),
        ] {
            assert_eq!(format_csv([[cell, "x"]]), format!("{expected},x\n"));
        }
    }
}
