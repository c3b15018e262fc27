//! Finds the table in a file: its header row, which may follow title rows, and the rows below it.

mod delimited;
mod header;
mod package;
mod record;
mod workbook;

use std::fmt;

use header::HeaderReader;
pub(crate) use header::{Column, Header, Layout};
pub(crate) use record::{Cell, CellKind, Record};
use roomnight_domain::types::DomainError;

use crate::{Options, Report, column_map::get_heading_key, deadline::Deadline};

pub(crate) const MAX_ROWS: usize = 500_000;
const MAX_COLUMNS: usize = 1000;
/// The header must be within this many non-empty rows of the top.
const MAX_TITLE_ROWS: usize = 50;
/// Excel's own limit of 32,767 characters, at four bytes each.
const MAX_CELL_BYTES: usize = 128 << 10;
/// The limit on the cells' text that stays in memory until the rows have been parsed.
const MAX_RETAINED_BYTES: usize = 100 << 20;

/// Keeps only the letters and digits of `text`, in lower case, so `Check-In` equals `check_in`.
pub(crate) fn normalize_text(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The table of a file.
pub(crate) struct Sheet {
    pub layout: &'static Layout,
    pub header: Header,
    pub records: Vec<Record>,
}

impl Sheet {
    pub fn read(
        file: &[u8],
        options: &Options,
        layout: &'static Layout,
        deadline: &Deadline,
    ) -> Result<Self, DomainError> {
        let header_reader = HeaderReader::new(layout, options.columns.clone().unwrap_or_default())?;
        let context = ReadContext { options, header_reader, deadline };
        let candidates = match file {
            [b'P', b'K', 3, 4, ..] => workbook::read_sheets(file, &context)?,
            [0xD0, 0xCF, 0x11, 0xE0, ..] => {
                return Err(create_file_error(
                    "is an old .xls workbook, or has a password; save it as plain .xlsx",
                ));
            }
            _ => delimited::read_sheets(file, &context)?,
        };
        let best = candidates
            .into_iter()
            .max_by_key(|it| (it.header.is_some(), it.best_candidate_columns.len()));
        let SheetBuilder { header, best_candidate_columns, records, .. } = best.unwrap_or_default();
        match header {
            Some(_) if records.is_empty() => Err(create_file_error("has no rows below its header")),
            Some(header) => Ok(Self { layout, header, records }),
            None => Err(create_file_error(format!(
                "needs a header with the columns {}; rename the file's headings, or map them in \
                 the option `columns`, like \"Heading=column\"",
                layout.list_missing_columns(&best_candidate_columns).join(", ")
            ))),
        }
    }

    pub fn create_report(&self, options: &Options) -> Report {
        let (rows, ignored_columns) = (self.records.len(), self.header.list_ignored_headings());
        Report { dry_run: options.dry_run, rows, ignored_columns, ..Report::default() }
    }
}

struct ReadContext<'a> {
    options: &'a Options,
    header_reader: HeaderReader,
    deadline: &'a Deadline,
}

/// Receives a sheet's rows one by one, and keeps those below the header.
#[derive(Default)]
struct SheetBuilder {
    header: Option<Header>,
    /// Until a header is found, the known columns of the row that has the most.
    best_candidate_columns: Vec<&'static str>,
    title_row_count: usize,
    header_comma_count: usize,
    retained_bytes: usize,
    records: Vec<Record>,
}

impl SheetBuilder {
    /// Adds a row's non-blank `cells`, with their column indexes. Returns whether to keep reading.
    ///
    /// `comma_count` is the number of commas that separate the cells. One more than in the header
    /// may be an unquoted decimal comma.
    fn add_row(
        &mut self,
        context: &ReadContext,
        row_number: u32,
        mut cells: Vec<(usize, Cell)>,
        comma_count: usize,
    ) -> Result<bool, DomainError> {
        context.deadline.ensure_not_passed()?;
        let Some(width) = cells.iter().map(|(index, _)| index + 1).max() else { return Ok(true) };
        if width > MAX_COLUMNS || self.records.len() == MAX_ROWS {
            return Err(create_file_error(format!(
                "may have at most {MAX_ROWS} rows and {MAX_COLUMNS} columns"
            )));
        }
        if cells.iter().any(|(_, cell)| cell.text.len() > MAX_CELL_BYTES) {
            let kib = MAX_CELL_BYTES >> 10;
            return Err(create_file_error(format!(
                "has a cell of more than {kib} KiB in row {row_number}"
            )));
        }
        let Some(header) = &self.header else {
            self.try_as_header(&context.header_reader, row_number, &cells, width)?;
            (self.title_row_count, self.header_comma_count) =
                (self.title_row_count + 1, comma_count);
            return Ok(self.header.is_some() || self.title_row_count < MAX_TITLE_ROWS);
        };
        // A report repeats its header on each page.
        let is_data = |(index, cell): &(usize, Cell)| {
            let column = header.get_column(*index).filter(|column| column.name.is_some());
            column.is_some_and(|column| column.key != get_heading_key(&cell.text))
        };
        if !cells.iter().any(is_data) {
            return Ok(true);
        }
        let is_retained = |column: &Column| column.name.is_some() || column.rule.is_some();
        cells.retain(|(index, _)| header.get_column(*index).is_some_and(is_retained));
        self.retained_bytes += cells.iter().map(|(_, cell)| cell.text.len()).sum::<usize>();
        if self.retained_bytes > MAX_RETAINED_BYTES {
            let mib = MAX_RETAINED_BYTES >> 20;
            return Err(create_file_error(format!(
                "has more than {mib} MiB of text; import it in parts"
            )));
        }
        let overflows = width > header.get_width() || comma_count > self.header_comma_count;
        self.records.push(Record::new(row_number, &cells, overflows));
        Ok(true)
    }

    fn try_as_header(
        &mut self,
        reader: &HeaderReader,
        row_number: u32,
        cells: &[(usize, Cell)],
        width: usize,
    ) -> Result<(), DomainError> {
        let header = reader.read_row(cells, width);
        let found = header.list_names();
        if reader.layout.list_missing_columns(&found).is_empty() {
            self.header = Some(reader.accept_header(header, row_number)?);
        } else if found.len() > self.best_candidate_columns.len() {
            self.best_candidate_columns = found;
        }
        Ok(())
    }
}

fn create_file_error(message: impl fmt::Display) -> DomainError {
    DomainError::invalid("file", message)
}
