//! Validation of imported files: row errors, inventory checks, totals, and differences from
//! existing bookings.

mod differences;
mod imported_inventory;
mod totals;

use std::fmt;

pub use differences::{ColumnDifference, DifferingRow, DifferingRows};
pub use imported_inventory::ImportedInventory;
pub use totals::{ImportTotals, StatusTotals};

use crate::types::{DomainError, ShortText};

/// The digits of a reference that is a whole number. A spreadsheet may save `007` as `7`, and
/// `1234` as `1,234` or `1234.0`, and each would otherwise be imported as a second booking.
pub fn normalize_numeric_reference(reference: &ShortText) -> Option<String> {
    let text = reference.as_str();
    let zero_fractions = [".0", ",0", ".00", ",00"];
    let whole = zero_fractions.iter().find_map(|it| text.strip_suffix(it)).unwrap_or(text);
    let groups: Vec<_> = whole.split(|c: char| c.is_whitespace() || ".,'".contains(c)).collect();
    let digits = groups.concat();
    let is_number = groups.iter().skip(1).all(|group| group.len() == 3)
        && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| digits.trim_start_matches('0').into())
}

/// One error in a row of an imported file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RowError {
    /// The row number, as a spreadsheet shows it.
    pub row: u32,
    pub column: String,
    pub message: String,
}

impl fmt::Display for RowError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "row {}, column {}: {}", self.row, self.column, self.message)
    }
}

/// The first errors in a file, and the total number of errors.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RowErrors {
    pub listed: Vec<RowError>,
    pub count: usize,
}

impl RowErrors {
    const MAX_LISTED: usize = 100;

    pub fn add(&mut self, row: u32, error: DomainError) {
        let (column, message) = match error {
            DomainError::Invalid { field, message } => (field, message),
            other => ("any".into(), other.to_string()),
        };
        self.count += 1;
        if self.listed.len() < Self::MAX_LISTED {
            self.listed.push(RowError { row, column, message });
        }
    }

    /// Returns the value of `result`, or records its error for `row` and returns `None`.
    pub fn ok_or_record<T>(&mut self, row: u32, result: Result<T, DomainError>) -> Option<T> {
        result.map_err(|error| self.add(row, error)).ok()
    }

    pub fn require_empty(mut self) -> Result<(), DomainError> {
        self.listed.sort_by_key(|error| error.row);
        if self.count == 0 { Ok(()) } else { Err(DomainError::InvalidRows(self)) }
    }
}

impl fmt::Display for RowErrors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.listed.iter().take(1).try_for_each(|first| first.fmt(f))?;
        match self.count.saturating_sub(1) {
            0 => Ok(()),
            more => write!(f, " (and {more} more)"),
        }
    }
}
