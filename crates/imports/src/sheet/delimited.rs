//! Reads CSV, using the first separator with which one of the rows is a valid header.

use csv::ReaderBuilder;
use encoding_rs::{Encoding, UTF_8};
use roomnight_domain::types::DomainError;

use super::{Cell, MAX_COLUMNS, ReadContext, SheetBuilder, create_file_error};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// Returns one sheet for each separator that was tried.
pub(super) fn read_sheets(
    file: &[u8],
    context: &ReadContext,
) -> Result<Vec<SheetBuilder>, DomainError> {
    let requested_encoding =
        context.options.encoding.as_ref().map(|label| Encoding::for_label(label.as_bytes()));
    let unknown = || DomainError::invalid("encoding", "must be such as utf-8 or windows-1252");
    let (text, encoding, has_errors) =
        requested_encoding.unwrap_or(Some(UTF_8)).ok_or_else(unknown)?.decode(file);
    if has_errors {
        let line =
            text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
        return Err(create_file_error(format!(
            "is not {} on line {line}; save it as CSV UTF-8, or give its encoding, such as windows-1252",
            encoding.name()
        )));
    }
    // Line endings are normalized, so that rows can be counted.
    let text = text.replace("\r\n", "\n").replace('\r', "\n") + "\n";
    let mut sheets = Vec::new();
    for separator in SEPARATORS {
        if sheets.push_mut(read_with_separator(&text, separator, context)?).header.is_some() {
            break;
        }
    }
    Ok(sheets)
}

fn read_with_separator(
    text: &str,
    separator: u8,
    context: &ReadContext,
) -> Result<SheetBuilder, DomainError> {
    let mut builder = ReaderBuilder::new();
    let reader = builder.has_headers(false).flexible(true).delimiter(separator);
    let (mut reader, mut record) = (reader.from_reader(text.as_bytes()), csv::StringRecord::new());
    let (mut sheet, mut row_number) = (SheetBuilder::default(), 0);
    while reader.read_record(&mut record).map_err(create_file_error)? {
        // The reader skips empty lines, which a spreadsheet shows as rows.
        let start = record.position().map_or(0, csv::Position::byte) as usize;
        let raw = text.get(start..reader.position().byte() as usize).unwrap_or_default();
        row_number += 1 + raw.bytes().take_while(|byte| *byte == b'\n').count() as u32;
        // The reader also lets an unclosed quotation mark consume the following rows.
        let has_line_break = record.iter().any(|cell| cell.contains('\n'));
        if sheet.header.is_some() && has_line_break && raw.matches('"').count() % 2 == 1 {
            return Err(create_file_error(format!(
                "has a quotation mark in row {row_number} that is never closed"
            )));
        }
        let cells = record
            .iter()
            .enumerate()
            .filter_map(|(index, text)| Some((index, Cell::from_text(text)?)));
        let comma_count = if separator == b',' { record.len().saturating_sub(1) } else { 0 };
        if !sheet.add_row(
            context,
            row_number,
            cells.take(MAX_COLUMNS + 1).collect(),
            comma_count,
        )? {
            break;
        }
    }
    Ok(sheet)
}
