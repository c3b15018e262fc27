//! The page that shows a hotel's reports and their charts.

use askama::Template;
use axum::{Json, http::StatusCode, response::IntoResponse, routing::get};
use roomnight_domain::{
    hotel::{
        DateRange, Period, Report, ReportColumn, ReportKind, ReportRequest, ReportRow, ReportUnit,
        ReportValue,
    },
    types::Date,
};

use super::{
    chart::{Chart, Point},
    context::HotelContext,
};
use crate::{
    fields::Fields,
    layout::Layout,
    response::{Result, render},
    state::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::new().route("/reports", get(show_report))
}

/// Returns a report's title, its description, and the columns to chart.
fn get_report_info(kind: &ReportKind) -> (&'static str, &'static str, &'static [&'static str]) {
    match kind {
        ReportKind::Occupancy => (
            "Occupancy and revenue",
            "By night, past and to come. ADR is revenue for each room sold, and RevPAR for each room that there is.",
            &["occupancy", "revenue", "adr", "revpar"],
        ),
        ReportKind::LeadTime => (
            "Lead time",
            "The bookings that arrive on these dates, by how far ahead they were made.",
            &["bookings", "cancelled_percent"],
        ),
        ReportKind::Cancellations => (
            "Cancellations",
            "The rooms that were to arrive on these dates, by the policy on which they were sold.",
            &["cancelled_percent", "lost_revenue"],
        ),
        ReportKind::NoShows => (
            "No-shows and walks",
            "By day of arrival: guests who did not come, and guests who were sent elsewhere.",
            &["no_shows", "walks"],
        ),
        ReportKind::Holds => (
            "Holds",
            "What became of the holds that were made on these dates.",
            &["holds", "expired_per_thousand"],
        ),
        ReportKind::Changes => (
            "Failed changes",
            "The changes of stay that were asked for on these dates. One refused at once, such as into a sold-out night, is not counted.",
            &["changes", "failed"],
        ),
        ReportKind::Funnel => (
            "Funnel",
            "From a search that showed the hotel to a confirmed booking, by the day of each step.",
            &["confirmed"],
        ),
    }
}

#[derive(Template)]
#[template(path = "hotel/reports.html")]
struct ReportsPage<'a> {
    layout: Layout,
    context: &'a HotelContext,
    request: ReportRequest,
    /// The requested period. If it is empty, the period is chosen from the date range.
    by: &'a str,
    report: Report,
}

async fn show_report(context: HotelContext, query: Fields) -> Result {
    let (ledger, caller, hotel) = context.get_scope();
    let month = get_month_range(context.get_today());
    let from = query.parse_optional("from")?.unwrap_or(month.from);
    let through = query.parse_optional("through")?.unwrap_or(month.through);
    let by = query.parse_optional("by")?.unwrap_or(match from.days_until(through) {
        ..=62 => Period::Day,
        63..=183 => Period::Week,
        _ => Period::Month,
    });
    let kind = query.parse_optional("report")?.unwrap_or(ReportKind::Occupancy);
    let request = ReportRequest { kind, dates: DateRange { from, through }, by };
    let report = ledger.reports().run_report(caller, hotel, &request).await?;
    match query.get_text("format") {
        "csv" => Ok((report.build_csv_headers(hotel), report.to_csv()).into_response()),
        "json" => Ok(Json(report).into_response()),
        _ => {
            let (layout, by) = (context.load_layout("reports").await?, query.get_text("by"));
            render(StatusCode::OK, &ReportsPage { layout, context: &context, request, by, report })
        }
    }
}

fn get_month_range(day: Date) -> DateRange {
    let from = day.first_of_month();
    DateRange { from, through: from.plus_days(31).first_of_month().plus_days(-1) }
}

impl ReportsPage<'_> {
    fn build_url(&self, kind: &ReportKind) -> String {
        let DateRange { from, through } = self.request.dates;
        format!("?report={kind}&from={from}&through={through}&by={}", self.by)
    }

    fn is_period_selected(&self, period: &str) -> bool {
        self.by == period
    }

    fn list_presets(&self) -> [(&'static str, String); 4] {
        let today = self.context.get_today();
        let month = get_month_range(today);
        let past_year =
            DateRange { from: get_month_range(month.from.plus_days(-320)).from, ..month };
        let presets = [
            ("Last month", get_month_range(month.from.plus_days(-1))),
            ("This month", month),
            ("Next 90 days", DateRange { from: today, through: today.plus_days(89) }),
            ("Last 12 months", past_year),
        ];
        presets.map(|(title, DateRange { from, through })| {
            (title, format!("?report={}&from={from}&through={through}", self.request.kind))
        })
    }

    fn format_figure(&self, column: &ReportColumn, figure: &ReportValue) -> String {
        let text = figure.text(self.report.currency);
        match (figure, column.unit) {
            (ReportValue::Undefined, _) => "–".into(),
            (_, ReportUnit::Percent) => format!("{text}%"),
            (ReportValue::Count(_) | ReportValue::Money(_), _) => separate_thousands(&text),
            _ => text.parse().map_or(text, |date| self.format_period(date, " %Y")),
        }
    }

    fn format_period(&self, first: Date, year: &str) -> String {
        let format =
            if self.request.by == Period::Month { "%b %Y" } else { &format!("%-d %b{year}") };
        first.civil().strftime(format).to_string()
    }

    fn format_column_title(&self, column: &ReportColumn) -> String {
        match column.unit {
            ReportUnit::Money => format!("{} ({})", column.title, self.report.currency),
            _ => column.title.into(),
        }
    }

    fn build_point(&self, label: String, (column, figure): &(ReportColumn, ReportValue)) -> Point {
        let value = figure.text(self.report.currency).parse().unwrap_or(0.0);
        Point { label, value, text: self.format_figure(column, figure) }
    }

    fn build_charts(&self) -> Vec<Chart> {
        let Report { kind, columns, rows, total, .. } = &self.report;
        let mut charts = Vec::new();
        if *kind == ReportKind::Funnel {
            let steps = total.0.iter().filter(|(column, _)| column.unit == ReportUnit::Count);
            let steps = steps.map(|step| self.build_point(step.0.title.into(), step));
            charts.push(Chart::new("Steps".into(), steps.collect()));
        }
        for (index, column) in columns.iter().enumerate() {
            let point = |ReportRow(cells): &ReportRow| {
                let name = cells.first()?.1.text(self.report.currency);
                let label = name.parse().map_or(name, |date| self.format_period(date, ""));
                Some(self.build_point(label, cells.get(index)?))
            };
            if get_report_info(kind).2.contains(&column.name) && !rows.is_empty() {
                charts.push(Chart::new(
                    self.format_column_title(column),
                    rows.iter().filter_map(point).collect(),
                ));
            }
        }
        charts
    }
}

/// Separates thousands with a narrow space, which no locale reads as a decimal mark.
fn separate_thousands(number: &str) -> String {
    let integer_length = number.find('.').unwrap_or(number.len());
    let spaced = number.char_indices().flat_map(|(index, digit)| {
        let starts_a_group =
            0 < index && index < integer_length && (integer_length - index).is_multiple_of(3);
        starts_a_group.then_some('\u{202f}').into_iter().chain([digit])
    });
    spaced.collect()
}
