//! Validation that several kinds of configuration entity share.

use crate::types::{Amount, Code, Date, DomainError};

pub(super) const MAX_ROOM_COUNT: i32 = 1_000_000;

pub(crate) fn unknown_code_error(field: &str, code: &Code) -> DomainError {
    DomainError::invalid(field, format!("the hotel has none called {code}"))
}

/// Checks the length of `items`, that their codes are unique, and each item with `check`.
pub(super) fn check_list<T>(
    field: &str,
    items: &[T],
    code: impl Fn(&T) -> &Code,
    check: impl Fn(&T, &str) -> Result<(), DomainError>,
) -> Result<(), DomainError> {
    DomainError::require_count_in_range(field, items.len(), 0..=50)?;
    for (index, item) in items.iter().enumerate() {
        let field = format!("{field}[{index}]");
        if items[..index].iter().any(|earlier| code(earlier) == code(item)) {
            return Err(DomainError::invalid(field, format!("{} is listed twice", code(item))));
        }
        check(item, &field)?;
    }
    Ok(())
}

/// Requires exactly one of `percent` and `amount`.
pub(super) fn require_percent_or_amount<P>(
    prefix: &str,
    percent: Option<P>,
    amount: Option<Amount>,
) -> Result<(), DomainError> {
    if percent.is_some() == amount.is_some() {
        return Err(DomainError::invalid(
            format_args!("{prefix}amount"),
            "give either amount or percent",
        ));
    }
    Ok(())
}

pub(super) fn check_date_order(
    field: &str,
    from: Option<Date>,
    through: Option<Date>,
) -> Result<(), DomainError> {
    if from.zip(through).is_some_and(|(from, through)| through < from) {
        return Err(DomainError::invalid(field, "is before the first date"));
    }
    Ok(())
}
