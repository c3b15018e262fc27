//! Parses dates in the formats that spreadsheets and people use.

use roomnight_domain::types::Date;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const NOT_A_DATE: &str = "is not a date such as 2027-07-31";

/// Whether the day or the month comes first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DateOrder {
    Dmy,
    Mdy,
}

/// The possible interpretations of a date's text.
enum ParsedDate {
    Unambiguous(Date),
    OrderDependent {
        dmy: Option<Date>,
        mdy: Option<Date>,
        may_start_with_year: bool,
        is_dotted: bool,
    },
}

/// Returns the order of day and month in `text`, if only one order is possible.
pub(crate) fn detect_order(text: &str) -> Option<DateOrder> {
    match parse_date_candidates(text).ok()? {
        ParsedDate::OrderDependent { may_start_with_year: true, .. } => None,
        ParsedDate::OrderDependent { dmy: Some(_), mdy: None, .. } => Some(DateOrder::Dmy),
        ParsedDate::OrderDependent { dmy: None, mdy: Some(_), .. } => Some(DateOrder::Mdy),
        _ => None,
    }
}

pub(crate) fn parse_date(text: &str, order: Option<DateOrder>) -> Result<Date, String> {
    let (dmy, mdy, may_start_with_year, is_dotted) = match parse_date_candidates(text)? {
        ParsedDate::Unambiguous(date) => return Ok(date),
        ParsedDate::OrderDependent { dmy: None, mdy: None, .. } => {
            return Err("is no day of the calendar".into());
        }
        ParsedDate::OrderDependent { dmy, mdy, may_start_with_year, is_dotted } => {
            (dmy, mdy, may_start_with_year, is_dotted)
        }
    };
    match (order, dmy) {
        (Some(DateOrder::Dmy), _) => {
            dmy.ok_or("has the month first, unlike the file's other dates".into())
        }
        (Some(DateOrder::Mdy), _) => {
            mdy.ok_or("has the day first, unlike the file's other dates".into())
        }
        // Dates with full stops conventionally have the day first.
        (None, Some(date)) if (is_dotted || dmy == mdy) && !may_start_with_year => Ok(date),
        (None, _) => {
            Err("is ambiguous: write it like 2027-07-31, or set the option `dates` to dmy or mdy"
                .into())
        }
    }
}

/// Returns the weekday's index, where Monday is 0.
pub(crate) fn find_weekday_index(word: &str) -> Option<usize> {
    find_by_prefix(&WEEKDAYS, word)
}

/// Returns the index of the name that starts with `word`, which must have at least 3 letters.
fn find_by_prefix(names: &[&str], word: &str) -> Option<usize> {
    names.iter().position(|name| word.len() >= 3 && name.starts_with(word))
}

fn parse_date_candidates(text: &str) -> Result<ParsedDate, String> {
    if let Ok(date) = text.parse() {
        return Ok(ParsedDate::Unambiguous(date));
    }
    let text = text.to_lowercase();
    let text = strip_time(&text)?;
    let words = text.split(|c: char| c.is_whitespace() || "-/.,".contains(c));
    let words = words
        .filter(|word| !word.is_empty() && *word != "of" && find_weekday_index(word).is_none());
    let (months, numbers): (Vec<_>, Vec<_>) =
        words.partition(|word| find_by_prefix(&MONTHS, word).is_some());
    let strip_ordinal_suffix =
        |word| ["st", "nd", "rd", "th"].into_iter().fold(word, str::trim_end_matches);
    let numbers: Vec<&str> = numbers.into_iter().map(strip_ordinal_suffix).collect();
    if !numbers.iter().all(|word| word.bytes().all(|byte| byte.is_ascii_digit())) {
        return Err(NOT_A_DATE.into());
    }
    let month = |word| (find_by_prefix(&MONTHS, word).unwrap_or(0) + 1).to_string();
    let date = match (&months[..], &numbers[..]) {
        ([], [all]) if all.len() == 8 => create_date(&all[..4], &all[4..6], &all[6..]),
        ([], [serial]) if serial.len() == 5 => {
            return Err(
                "may be a spreadsheet's number for a day; format the column as dates".into()
            );
        }
        ([], [year, month, day]) if year.len() == 4 => create_date(year, month, day),
        ([], [first, second, year]) => {
            return Ok(ParsedDate::OrderDependent {
                dmy: create_date(year, second, first),
                mdy: create_date(year, first, second),
                is_dotted: !text.contains(['/', '-']) && text.matches('.').count() >= 2,
                may_start_with_year: first.len() == 2 && create_date(first, second, year).is_some(),
            });
        }
        ([name], [year, day]) if year.len() == 4 => create_date(year, &month(name), day),
        ([name], [day, year]) => create_date(year, &month(name), day),
        _ => return Err(NOT_A_DATE.into()),
    };
    date.map(ParsedDate::Unambiguous).ok_or("is no day of the calendar".into())
}

/// Removes a time of day. A time with its own zone is rejected unless it is midnight, because it
/// may fall on another date at the hotel.
fn strip_time(text: &str) -> Result<&str, String> {
    let Some((before, time)) = text.split_once(':') else { return Ok(text) };
    let date = before.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_midnight =
        before[date.len()..].bytes().all(|digit| digit == b'0') && time.starts_with("00");
    if !is_midnight
        && (time.contains(['z', '+', '-']) || time.contains("utc") || time.contains("gmt"))
    {
        return Err(
            "is an instant, which may be on another date at the hotel; give the date alone".into(),
        );
    }
    Ok(date.trim_suffix('t'))
}

fn create_date(year: &str, month: &str, day: &str) -> Option<Date> {
    let century = if year.len() == 2 { "20" } else { "" };
    format!("{century}{year}-{month:0>2}-{day:0>2}").parse().ok()
}
