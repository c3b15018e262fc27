//! The kinds of report, and the columns of each.

use serde::Serialize;
use utoipa::ToSchema;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ReportKind {
    Occupancy,
    LeadTime,
    Cancellations,
    NoShows,
    Holds,
    Changes,
    Funnel,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReportUnit {
    Text,
    Count,
    Money,
    Percent,
    PerThousand,
    Days,
}

#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
pub struct ReportColumn {
    /// The column's key in each row.
    pub name: &'static str,
    pub title: &'static str,
    pub unit: ReportUnit,
    /// The names of the sums that are the column's numerator and denominator. `None` if the column
    /// is a sum itself.
    #[serde(skip)]
    pub(super) ratio: Option<(&'static str, &'static str)>,
}

impl ReportColumn {
    fn new(name: &'static str, title: &'static str, unit: ReportUnit) -> Self {
        Self { name, title, unit, ratio: None }
    }

    fn with_ratio(self, numerator: &'static str, denominator: &'static str) -> Self {
        Self { ratio: Some((numerator, denominator)), ..self }
    }
}

impl ReportKind {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    pub fn is_by_period(self) -> bool {
        !matches!(self, Self::LeadTime | Self::Cancellations)
    }

    /// The report's columns. Text columns come first, and label the row.
    pub(super) fn list_columns(self) -> Vec<ReportColumn> {
        use ReportUnit::*;
        let column = ReportColumn::new;
        let period = column("period", "Period", Text);
        match self {
            Self::Occupancy => vec![
                period,
                column("rooms", "Room nights", Count),
                column("sold", "Sold", Count),
                column("occupancy", "Occupancy", Percent).with_ratio("sold", "rooms"),
                column("revenue", "Revenue", Money),
                column("adr", "ADR", Money).with_ratio("revenue", "sold"),
                column("revpar", "RevPAR", Money).with_ratio("revenue", "rooms"),
            ],
            Self::LeadTime => vec![
                column("lead_days", "Days ahead", Text),
                column("bookings", "Bookings", Count),
                column("cancelled", "Cancelled", Count),
                column("cancelled_percent", "Share cancelled", Percent)
                    .with_ratio("cancelled", "bookings"),
                column("average_days", "Average days ahead", Days).with_ratio("days", "bookings"),
            ],
            Self::Cancellations => vec![
                column("rate_plan", "Plan", Text),
                column("name", "Name", Text),
                column("policy", "Policy", Text),
                column("rooms", "Rooms booked", Count),
                column("cancelled", "Cancelled", Count),
                column("cancelled_percent", "Share cancelled", Percent)
                    .with_ratio("cancelled", "rooms"),
                column("free", "At no cost", Count),
                column("penalties", "Penalties", Money),
                column("lost_revenue", "Lost revenue", Money),
            ],
            Self::NoShows => vec![
                period,
                column("rooms", "Rooms expected", Count),
                column("no_shows", "No-shows", Count),
                column("no_show_percent", "Share of no-shows", Percent)
                    .with_ratio("no_shows", "rooms"),
                column("fees", "No-show fees", Money),
                column("walks", "Walks", Count),
                column("compensation", "Compensation", Money),
            ],
            Self::Holds => vec![
                period,
                column("holds", "Holds", Count),
                column("confirmed", "Confirmed", Count),
                column("released", "Released", Count),
                column("payment_failed", "Payment failed", Count),
                column("expired", "Expired", Count),
                column("expired_per_thousand", "Expired per thousand", PerThousand)
                    .with_ratio("expired", "holds"),
            ],
            Self::Changes => vec![
                period,
                column("changes", "Changes", Count),
                column("failed", "Failed", Count),
                column("failed_percent", "Share failed", Percent).with_ratio("failed", "changes"),
                column("declined", "Card declined", Count),
                column("timed_out", "Out of time", Count),
                column("abandoned", "Given up", Count),
            ],
            Self::Funnel => vec![
                period,
                column("searches", "Searches", Count),
                column("quotes", "Quotes", Count),
                column("holds", "Holds", Count),
                column("checkouts", "Began to pay", Count),
                column("confirmed", "Confirmed", Count),
                column("conversion", "Conversion", Percent).with_ratio("confirmed", "searches"),
            ],
        }
    }
}
