//! Reads xlsx workbooks. A formula is read as its cached value.

use std::{collections::HashSet, io::Cursor, mem};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use roomnight_domain::types::{DomainError, get_excerpt};

use super::{
    Cell, CellKind, MAX_COLUMNS, ReadContext, SheetBuilder,
    package::{self, MAX_UNPACKED_BYTES, create_unreadable_error, ensure_unpacked_size},
};

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// Reads the sheet that the options name, or else all visible sheets. At most one may have a
/// header.
pub(super) fn read_sheets(
    file: &[u8],
    context: &ReadContext,
) -> Result<Vec<SheetBuilder>, DomainError> {
    package::check_limits(file, context.deadline)?;
    let mut workbook = Xlsx::new(Cursor::new(file)).map_err(create_unreadable_error)?;
    let is_selected = |sheet: &&calamine::Sheet| match &context.options.sheet {
        Some(name) => sheet.name.to_lowercase() == name.to_lowercase(),
        None => (sheet.visible, sheet.typ) == (SheetVisible::Visible, SheetType::WorkSheet),
    };
    let selected = workbook.sheets_metadata().iter().filter(is_selected);
    let names: Vec<_> = selected.map(|sheet| sheet.name.clone()).collect();
    if names.is_empty() {
        return Err(DomainError::invalid("sheet", "the workbook has none of that name"));
    }
    // Sheets are opened by name, so each of these would read the first one's part again.
    if names.iter().collect::<HashSet<_>>().len() < names.len() {
        return Err(create_unreadable_error("several sheets have the same name"));
    }
    let (mut sheets, mut chosen, mut shared_text_bytes) = (Vec::new(), None, 0);
    for name in &names {
        let sheet =
            sheets.push_mut(read_sheet(&mut workbook, name, context, &mut shared_text_bytes)?);
        if let Some(other) = sheet.header.as_ref().and_then(|_| chosen.replace(name)) {
            let [other, name] = [other, name].map(|name| get_excerpt(name));
            let message = format!("both {other} and {name} have the columns; name the one to read");
            return Err(DomainError::invalid("sheet", message));
        }
    }
    Ok(sheets)
}

/// Streams the cells, because one distant cell would make a dense grid enormous.
///
/// Many cells may share one string, so `shared_text_bytes` counts the string once for each cell.
fn read_sheet(
    workbook: &mut Workbook,
    name: &str,
    context: &ReadContext,
    shared_text_bytes: &mut u64,
) -> Result<SheetBuilder, DomainError> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(create_unreadable_error)?;
    let (mut sheet, mut row_number, mut cells) = (SheetBuilder::default(), 0, Vec::new());
    while let Some(next_cell) =
        reader.next_cell_with_formula_metadata().map_err(create_unreadable_error)?
    {
        let (row, index) = next_cell.pos;
        if row.saturating_add(1) != row_number
            && !sheet.add_row(context, row_number, mem::take(&mut cells), 0)?
        {
            return Ok(sheet);
        }
        row_number = row.saturating_add(1);
        if let DataRef::SharedString(text) = next_cell.value {
            *shared_text_bytes += text.len() as u64;
            ensure_unpacked_size(*shared_text_bytes, MAX_UNPACKED_BYTES)?;
        }
        if cells.len() > MAX_COLUMNS {
            return Err(create_unreadable_error(format!(
                "row {row_number} has more than {MAX_COLUMNS} cells"
            )));
        }
        let is_unsaved = next_cell.formula.is_some() && next_cell.value == DataRef::Empty;
        let unsaved = || Cell { kind: CellKind::Error, text: "=…".into() };
        let cell = if is_unsaved { Some(unsaved()) } else { convert_cell(&next_cell.value) };
        cells.extend(cell.map(|cell| (index as usize, cell)));
    }
    sheet.add_row(context, row_number, cells, 0).map(|_| sheet)
}

fn convert_cell(value: &DataRef) -> Option<Cell> {
    match value {
        DataRef::Empty => None,
        DataRef::Int(number) => Some(Cell { kind: CellKind::Number, text: number.to_string() }),
        DataRef::Float(number) => Some(Cell { kind: CellKind::Number, text: number.to_string() }),
        DataRef::Bool(flag) => Cell::from_text(&flag.to_string()),
        DataRef::SharedString(text) => Cell::from_text(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            Cell::from_text(text)
        }
        DataRef::DateTime(instant) => {
            let (year, month, day, ..) = instant.to_ymd_hms_milli();
            Cell::from_text(&format!("{year:04}-{month:02}-{day:02}"))
        }
        DataRef::Error(error) => Some(Cell { kind: CellKind::Error, text: error.to_string() }),
    }
}
