//! Parses a row's cells as typed values. Every error names the cell's column.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt::Display,
    str::FromStr,
};

use roomnight_domain::{
    hotel::find_code,
    inventory::RowErrors,
    types::{Amount, Code, Currency, Date, DomainError, get_excerpt},
};
use rust_decimal::{Decimal, prelude::ToPrimitive};

use crate::{
    DateOrder, DecimalMark, Options, dates,
    deadline::Deadline,
    heading_rules::CellContext,
    numbers,
    sheet::{Cell, CellKind, Column, Header, Record, Sheet, normalize_text},
};

/// A cell's value, or `None` if it is blank.
pub(crate) type CellResult<T> = Result<Option<T>, DomainError>;

/// The date order, decimal mark and currency of one file.
#[derive(Clone, Copy)]
struct FileFormat {
    order: Option<DateOrder>,
    mark: Option<DecimalMark>,
    currency: Currency,
}

impl Sheet {
    /// Returns the result of `read` for each row with the row's number, or else all the rows'
    /// errors.
    pub fn parse_rows<T>(
        &self,
        options: &Options,
        currency: Currency,
        deadline: &Deadline,
        mut read: impl FnMut(&Row) -> Result<T, DomainError>,
    ) -> Result<Vec<(u32, T)>, DomainError> {
        let (dates, amounts) =
            (self.iter_texts(self.layout.dates), self.iter_texts(self.layout.amounts));
        let file_format = FileFormat {
            order: options
                .dates
                .or_else(|| find_common_value(dates.filter_map(dates::detect_order))),
            mark: options
                .decimal
                .or_else(|| find_common_value(amounts.filter_map(numbers::detect_decimal_mark))),
            currency,
        };
        self.check_heading_rules(file_format, deadline)?;
        let (mut rows, mut row_errors) = (Vec::new(), RowErrors::default());
        for row in self.iter_rows(file_format) {
            deadline.ensure_not_passed()?;
            let value = if row.record.overflows {
                Err(DomainError::invalid(
                    row.iter_cells().filter_map(|(column, _)| column.name).last().unwrap_or("any"),
                    "is followed by more cells than the header has; a separator within a cell needs quotation marks around it",
                ))
            } else {
                read(&row)
            };
            rows.extend(
                row_errors.ok_or_record(row.number(), value).map(|value| (row.number(), value)),
            );
        }
        row_errors.require_empty().map(|()| rows)
    }

    /// Reports at most one error per column with a rule, at the first row that could be misread.
    fn check_heading_rules(
        &self,
        file_format: FileFormat,
        deadline: &Deadline,
    ) -> Result<(), DomainError> {
        let (mut first_texts, mut refused_indexes) = (HashMap::new(), HashSet::new());
        let mut row_errors = RowErrors::default();
        for row in self.iter_rows(file_format) {
            deadline.ensure_not_passed()?;
            for (index, Cell { text, .. }) in row.record.iter_cells() {
                let Some(Column { heading, rule: Some(rule), .. }) = self.header.get_column(index)
                else {
                    continue;
                };
                let first_text = *first_texts.entry(index).or_insert(text);
                let evidence = CellContext { row: &row, text, first_text };
                if !refused_indexes.contains(&index) && !(rule.is_harmless)(&evidence) {
                    refused_indexes.insert(index);
                    let message =
                        format!("{:?} {}", get_excerpt(text), rule.format_message(heading));
                    row_errors.add(row.number(), DomainError::invalid(heading, message));
                }
            }
        }
        row_errors.require_empty()
    }

    fn iter_rows(&self, file_format: FileFormat) -> impl Iterator<Item = Row<'_>> {
        self.records.iter().map(move |record| Row { header: &self.header, record, file_format })
    }

    fn iter_texts(&self, columns: &[&str]) -> impl Iterator<Item = &str> {
        self.records.iter().flat_map(Record::iter_cells).filter_map(|(index, cell)| {
            let name = self.header.get_column(index)?.name?;
            (cell.kind == CellKind::Text && columns.contains(&name)).then_some(cell.text)
        })
    }
}

/// Returns the value of all the items, if there is at least one and they are equal.
fn find_common_value<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|first| items.all(|other| other == *first))
}

pub(crate) struct Row<'a> {
    header: &'a Header,
    record: &'a Record,
    file_format: FileFormat,
}

impl Row<'_> {
    pub fn number(&self) -> u32 {
        self.record.number
    }

    pub fn get_currency(&self) -> Currency {
        self.file_format.currency
    }

    pub fn has_column(&self, column: &str) -> bool {
        self.header.find_index(column).is_some()
    }

    pub fn has_value(&self, column: &str) -> bool {
        self.find_cell(column).is_some()
    }

    fn iter_cells(&self) -> impl Iterator<Item = (&Column, Cell<&str>)> {
        let cells = self.record.iter_cells();
        cells.filter_map(|(index, cell)| Some((self.header.get_column(index)?, cell)))
    }

    fn find_cell(&self, name: &str) -> Option<Cell<&str>> {
        self.record.find_cell(self.header.find_index(name)?)
    }

    fn parse_cell<T>(
        &self,
        column: &str,
        read: impl FnOnce(Cell<&str>) -> Result<T, String>,
    ) -> CellResult<T> {
        let Some(cell) = self.find_cell(column) else { return Ok(None) };
        let value = match cell.kind {
            CellKind::Error => {
                Err("is a formula that has failed, or was saved without its value".into())
            }
            _ => read(cell),
        };
        let create_error =
            |reason| DomainError::invalid(column, format!("{:?} {reason}", get_excerpt(cell.text)));
        value.map(Some).map_err(create_error)
    }

    pub fn parse_with<T>(
        &self,
        column: &str,
        read: impl FnOnce(&str) -> Result<T, String>,
    ) -> CellResult<T> {
        self.parse_cell(column, |cell| read(cell.text))
    }

    pub fn parse_text<T: FromStr<Err: Display>>(&self, column: &str) -> CellResult<T> {
        self.parse_with(column, |text| text.parse().map_err(|error: T::Err| error.to_string()))
    }

    pub fn parse_code<P>(&self, column: &str, entities: &BTreeMap<Code, P>) -> CellResult<Code> {
        self.parse_with(column, |text| find_code(entities, text).map_err(|error| error.0))
    }

    /// Parses one of `choices`, each of which has several spellings.
    pub fn parse_choice<T: Copy>(&self, column: &str, choices: &[(&[&str], T)]) -> CellResult<T> {
        self.parse_with(column, |text| {
            let text = normalize_text(text);
            let found =
                choices.iter().find(|(words, _)| words.iter().any(|it| normalize_text(it) == text));
            found.map(|(_, value)| *value).ok_or_else(|| {
                let words: Vec<_> =
                    choices.iter().filter_map(|(words, _)| words.first().copied()).collect();
                format!("must be one of {}", words.join(", "))
            })
        })
    }

    pub fn parse_flag(&self, column: &str) -> CellResult<bool> {
        let yes = ["yes", "y", "true", "1", "x", "closed"];
        self.parse_choice(column, &[(&yes, true), (&["no", "n", "false", "0", "open"], false)])
    }

    pub fn parse_date(&self, column: &str) -> CellResult<Date> {
        self.parse_with(column, |text| dates::parse_date(text, self.file_format.order))
    }

    pub fn parse_count<T: TryFrom<i64>>(&self, column: &str) -> CellResult<T> {
        self.parse_cell(column, |cell| {
            let number = self
                .parse_decimal(cell, |text| numbers::parse_number(text, self.file_format.mark))?;
            let whole =
                number.to_i64().filter(|_| number.is_integer()).ok_or("must be a whole number")?;
            whole.try_into().map_err(|_| "is too large".into())
        })
    }

    /// Parses an amount that the cell gives in major units.
    pub fn parse_amount(&self, column: &str) -> CellResult<Amount> {
        let currency = self.file_format.currency;
        self.parse_cell(column, |cell| {
            let major = self.parse_decimal(cell, |text| {
                numbers::parse_amount(text, self.file_format.mark, currency)
            })?;
            currency.to_minor_units(major).map_err(|error| error.0)
        })
    }

    fn parse_decimal(
        &self,
        cell: Cell<&str>,
        parse_text: impl Fn(&str) -> Result<Decimal, String>,
    ) -> Result<Decimal, String> {
        match (cell.kind, cell.text.parse::<f64>()) {
            // A formula's result may be off in its last binary digits.
            (CellKind::Number, Ok(number)) => numbers::parse_number(&format!("{number:.7}"), None),
            _ => parse_text(cell.text),
        }
    }

    /// Parses `column` with `read`, and fails if the cell is blank.
    pub fn parse_required<T>(
        &self,
        column: &str,
        read: impl FnOnce(&Self, &str) -> CellResult<T>,
    ) -> Result<T, DomainError> {
        roomnight_domain::pricing::require_field(column, read(self, column)?)
    }
}
