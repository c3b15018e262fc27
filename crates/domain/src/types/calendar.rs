//! Dates, times of day, time zones and stays.

use std::{fmt, iter, str::FromStr};

use jiff::{SignedDuration, Timestamp, civil, tz::TimeZone};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::types::{DomainError, ParseError, serde_as_text};

pub const MAX_NIGHTS: i32 = 365;

/// A date in the hotel's time zone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, ToSchema)]
#[schema(value_type = String, format = Date, example = "2027-07-10")]
pub struct Date(civil::Date);

impl Date {
    pub const MAX: Self = Self(civil::date(2999, 12, 31));

    pub fn civil(self) -> civil::Date {
        self.0
    }

    pub fn plus_days(self, days: i32) -> Self {
        Self(self.0.saturating_add(SignedDuration::from_hours(24 * i64::from(days))))
    }

    pub fn first_of_month(self) -> Self {
        Self(self.0.first_of_month())
    }

    pub fn days_until(self, later: Self) -> i32 {
        // The number of days between any two dates fits in an `i32`.
        (self.0.duration_until(later.0).as_hours() / 24) as i32
    }

    /// Every date from this one to `last`, both included.
    pub fn iter_through(self, last: Self) -> impl Iterator<Item = Self> + Clone {
        iter::successors(Some(self), |date| date.0.tomorrow().ok().map(Self))
            .take_while(move |date| *date <= last)
    }

    pub fn weekday(self) -> Weekday {
        let from_monday = self.0.weekday().to_monday_zero_offset().unsigned_abs();
        Weekday::ALL[usize::from(from_monday)]
    }
}

impl FromStr for Date {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        // jiff also parses a date from a timestamp, but that date may differ from the hotel's.
        let is_date_only = text.len() == "YYYY-MM-DD".len() && !text.contains(['T', 't', ' ']);
        text.parse::<civil::Date>()
            .ok()
            .filter(|date| is_date_only && (1970..3000).contains(&date.year()))
            .map(Self)
            .ok_or_else(|| ParseError::new("must be a real date from 1970 to 2999, as YYYY-MM-DD"))
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

serde_as_text!(Date);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Weekday {
    Mon,
    Tue,
    Wed,
    Thu,
    Fri,
    Sat,
    Sun,
}

impl Weekday {
    pub const ALL: [Self; 7] =
        [Self::Mon, Self::Tue, Self::Wed, Self::Thu, Self::Fri, Self::Sat, Self::Sun];
}

/// A time of day in the hotel's time zone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ToSchema)]
#[schema(value_type = String, example = "18:00")]
pub struct ClockTime(civil::Time);

impl ClockTime {
    pub(crate) const MIDNIGHT: Self = Self::from_hour(0);

    pub(crate) const fn from_hour(hour: i8) -> Self {
        Self(civil::time(hour, 0, 0, 0))
    }
}

impl FromStr for ClockTime {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        civil::Time::strptime("%H:%M", text)
            .map(Self)
            .map_err(|_| ParseError::new("must be a time from 00:00 to 23:59, as HH:MM"))
    }
}

impl fmt::Display for ClockTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.strftime("%H:%M").fmt(f)
    }
}

serde_as_text!(ClockTime);

/// An IANA time zone.
#[derive(Debug, Clone, PartialEq, Eq, ToSchema)]
#[schema(value_type = String, example = "Europe/Lisbon")]
pub struct Zone(TimeZone);

impl Zone {
    pub fn date_at(&self, instant: Timestamp) -> Date {
        Date(self.0.to_datetime(instant).date())
    }

    /// The instant of a local `date` and `time`. A repeated time resolves to its first occurrence,
    /// and a skipped time uses the offset from before the transition.
    pub fn timestamp_at(&self, date: Date, time: ClockTime) -> Timestamp {
        // Fails only near year 9999, which no `Date` reaches.
        self.0.to_timestamp(date.0.to_datetime(time.0)).unwrap_or(Timestamp::MAX)
    }
}

impl FromStr for Zone {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Self, ParseError> {
        TimeZone::get(name)
            .ok()
            .filter(|zone| zone.iana_name().is_some())
            .map(Self)
            .ok_or_else(|| ParseError::new("must be an IANA time zone, such as Europe/Lisbon"))
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.iana_name().unwrap_or_default())
    }
}

serde_as_text!(Zone);

/// The nights from `check_in` up to, and not including, `check_out`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Stay {
    pub check_in: Date,
    pub check_out: Date,
}

impl Stay {
    pub fn new(check_in: Date, check_out: Date) -> Result<Self, DomainError> {
        if (1..=MAX_NIGHTS).contains(&check_in.days_until(check_out)) {
            Ok(Self { check_in, check_out })
        } else {
            Err(DomainError::invalid(
                "check_out",
                format!("must be 1 to {MAX_NIGHTS} days after check_in"),
            ))
        }
    }

    pub fn night_count(self) -> i32 {
        self.check_in.days_until(self.check_out)
    }

    pub fn contains(self, night: Date) -> bool {
        (self.check_in..self.check_out).contains(&night)
    }

    pub fn last_night(self) -> Date {
        self.check_out.plus_days(-1)
    }

    pub fn nights(self) -> impl Iterator<Item = Date> + Clone {
        self.check_in.iter_through(self.last_night())
    }
}

/// Adds `seconds` to `instant`, saturating at `Timestamp::MAX`.
pub(crate) fn add_seconds(instant: Timestamp, seconds: u32) -> Timestamp {
    instant.checked_add(SignedDuration::from_secs(seconds.into())).unwrap_or(Timestamp::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::parse_date;

    #[test]
    fn a_stay_excludes_its_check_out_date() {
        let stay = Stay::new(parse_date("2028-02-28"), parse_date("2028-03-01")).unwrap();
        assert_eq!(
            stay.nights().collect::<Vec<_>>(),
            [parse_date("2028-02-28"), parse_date("2028-02-29")]
        );
    }

    #[test]
    fn a_stay_has_1_to_365_nights() {
        let first = parse_date("2027-01-01");
        for (nights, allowed) in [(-1, false), (0, false), (1, true), (365, true), (366, false)] {
            assert_eq!(Stay::new(first, first.plus_days(nights)).is_ok(), allowed, "{nights}");
        }
    }

    #[test]
    fn only_valid_dates_without_a_time_are_parsed() {
        for invalid in
            ["2027-02-30", "2027-07-10T23:00Z", "20270710", "0000-01-01", "9999-12-31", ""]
        {
            assert!(invalid.parse::<Date>().is_err(), "{invalid}");
        }
    }
}
