//! Hotel reports. The ledger queries the sums, and this module groups them into rows and computes
//! the ratios.

mod kinds;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, iter};

use jiff::Timestamp;
pub use kinds::{ReportColumn, ReportKind, ReportUnit};
use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;

use crate::{
    hotel::{DateRange, Hotel, HotelConfig},
    pricing::{CancellationTier, describe_policy},
    types::{Amount, ClockTime, Code, Currency, Date, format_csv},
};

/// The lower bound of each lead time band, in days.
const LEAD_BANDS: [i32; 9] = [0, 1, 4, 8, 15, 31, 61, 91, 181];
/// The longest sale window.
const MAX_LEAD_DAYS: i32 = 1825;

/// How much time a row covers. A week begins on Monday.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Period {
    #[default]
    Day,
    Week,
    Month,
}

#[derive(Debug, Clone, Copy)]
pub struct ReportRequest {
    pub kind: ReportKind,
    pub dates: DateRange,
    pub by: Period,
}

/// Named sums, and the group that they were computed for.
#[derive(Debug, Clone, Deserialize)]
pub struct ReportAggregate(Group, Sums);

type Sums = BTreeMap<String, i64>;

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Group {
    Date(Date),
    LeadDays(i32),
    Policy(Code, Vec<CancellationTier>),
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Report {
    #[serde(rename = "report")]
    pub kind: ReportKind,
    pub currency: Currency,
    pub from: Date,
    pub through: Date,
    pub columns: Vec<ReportColumn>,
    /// Each row has a key for every column. A ratio with a denominator of zero is `null`.
    #[schema(value_type = Vec<Object>)]
    pub rows: Vec<ReportRow>,
    #[schema(value_type = Object)]
    pub total: ReportRow,
}

#[derive(Debug, Clone)]
pub struct ReportRow(pub Vec<(ReportColumn, ReportValue)>);

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum ReportValue {
    Text(String),
    Count(i64),
    Money(Amount),
    /// A ratio, rounded to one decimal place.
    Ratio(f64),
    Undefined,
}

impl ReportRequest {
    /// The start of each of the hotel's days, from the earliest date on which a stay in the range
    /// can have been booked to the day after the range. With these timestamps, the database needs
    /// no time zones.
    pub fn list_day_starts(&self, hotel: &Hotel) -> Vec<Timestamp> {
        let DateRange { from, through } = self.dates;
        let days = from.plus_days(-MAX_LEAD_DAYS).iter_through(through.plus_days(1));
        days.map(|day| hotel.time_zone.timestamp_at(day, ClockTime::MIDNIGHT)).collect()
    }

    pub fn build_report(&self, config: &HotelConfig, aggregates: Vec<ReportAggregate>) -> Report {
        let (mut rows, mut total) = (BTreeMap::<_, Sums>::new(), Sums::new());
        let empty =
            self.list_default_groups().into_iter().map(|it| ReportAggregate(it, Sums::new()));
        for ReportAggregate(group, sums) in empty.chain(aggregates) {
            for target in [rows.entry(self.get_row_key(&group, config)).or_default(), &mut total] {
                for (name, addend) in &sums {
                    let sum = target.entry(name.clone()).or_default();
                    *sum = sum.saturating_add(*addend);
                }
            }
        }
        let (kind, DateRange { from, through }) = (self.kind, self.dates);
        let columns = kind.list_columns();
        let rows =
            rows.into_iter().map(|((_, labels), sums)| ReportRow::new(&columns, labels, &sums));
        let (rows, total) = (rows.collect(), ReportRow::new(&columns, Vec::new(), &total));
        Report { kind, currency: config.hotel.currency, from, through, columns, rows, total }
    }

    fn list_default_groups(&self) -> Vec<Group> {
        match self.kind {
            ReportKind::Cancellations => Vec::new(),
            ReportKind::LeadTime => LEAD_BANDS.map(Group::LeadDays).into(),
            _ => self.dates.from.iter_through(self.dates.through).map(Group::Date).collect(),
        }
    }

    /// The sort order and the labels of the row to which `group` belongs.
    fn get_row_key(&self, group: &Group, config: &HotelConfig) -> (i32, Vec<String>) {
        match group {
            Group::Date(date) => {
                let first = match self.by {
                    Period::Day => *date,
                    Period::Week => date.plus_days(-(date.weekday() as i32)),
                    Period::Month => date.first_of_month(),
                };
                (0, vec![first.max(self.dates.from).to_string()])
            }
            Group::LeadDays(days) => {
                let lower_bound =
                    LEAD_BANDS.into_iter().rfind(|lower_bound| lower_bound <= days).unwrap_or(0);
                let band = match LEAD_BANDS.into_iter().find(|next| *next > lower_bound) {
                    Some(1) => "0".into(),
                    Some(next) => format!("{lower_bound} to {}", next - 1),
                    None => format!("{lower_bound} or more"),
                };
                (lower_bound, vec![band])
            }
            Group::Policy(plan, tiers) => {
                let name = config.rate_plans.get(plan).map(|plan| plan.name.to_string());
                let policy = describe_policy(tiers, config.hotel.currency);
                (0, vec![plan.to_string(), name.unwrap_or_default(), policy])
            }
        }
    }
}

impl ReportRow {
    fn new(columns: &[ReportColumn], labels: Vec<String>, sums: &Sums) -> Self {
        let sum = |name: &str| sums.get(name).copied().unwrap_or(0);
        let mut labels = labels.into_iter();
        let mut value = |column: &ReportColumn| {
            let ratio = column.ratio.map(|(part, whole)| (sum(part), sum(whole)));
            match (column.unit, ratio) {
                (ReportUnit::Text, _) => {
                    labels.next().map_or(ReportValue::Undefined, ReportValue::Text)
                }
                (ReportUnit::Money, None) => ReportValue::Money(Amount(sum(column.name))),
                (_, None) => ReportValue::Count(sum(column.name)),
                (_, Some((_, 0))) => ReportValue::Undefined,
                (unit, Some((part, whole))) => {
                    let scaled = |scale| Amount(part).prorate(Amount(scale), Amount(whole));
                    let round_ratio =
                        |scale: i64| ReportValue::Ratio(scaled(10 * scale).0 as f64 / 10.0);
                    match unit {
                        ReportUnit::Money => ReportValue::Money(scaled(1)),
                        ReportUnit::Percent => round_ratio(100),
                        ReportUnit::PerThousand => round_ratio(1000),
                        _ => round_ratio(1),
                    }
                }
            }
        };
        Self(columns.iter().map(|column| (*column, value(column))).collect())
    }
}

impl Serialize for ReportRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(column, value)| (column.name, value)))
    }
}

impl ReportValue {
    /// Formats the value, with money in major units.
    pub fn text(&self, currency: Currency) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Count(count) => count.to_string(),
            Self::Money(amount) => currency.format_major_units(*amount),
            Self::Ratio(ratio) => format!("{ratio:.1}"),
            Self::Undefined => String::new(),
        }
    }
}

impl Report {
    /// Formats the report as CSV. The total row is omitted, so that the columns can be summed.
    pub fn to_csv(&self) -> String {
        let header: Vec<_> = self.columns.iter().map(|column| column.name.to_owned()).collect();
        let cells = |row: &ReportRow| row.0.iter().map(|(_, it)| it.text(self.currency)).collect();
        format_csv(iter::once(header).chain(self.rows.iter().map(cells)))
    }

    /// The HTTP headers that make a browser save the CSV as a file.
    pub fn build_csv_headers(&self, hotel: &Code) -> [(&'static str, String); 2] {
        let Self { kind, from, through, .. } = self;
        let file = format!("attachment; filename=\"{hotel}-{kind}-{from}-{through}.csv\"");
        [("Content-Type", "text/csv; charset=utf-8".into()), ("Content-Disposition", file)]
    }
}
