//! The page to import a calendar or bookings, and to export the calendar.
//!
//! The response to an upload is streamed while the import runs. Each chunk has a new progress bar,
//! and the style sheet shows only the last one, so progress updates without JavaScript.

use askama::Template;
use axum::{
    body::Body,
    http::{StatusCode, header},
    response::{Html, IntoResponse},
    routing::get,
};
use futures::{StreamExt, stream};
use roomnight_domain::{
    booking::BookingStatus,
    hotel::DateRange,
    inventory::{RowError, StatusTotals},
    types::{Currency, DomainError, Permission},
};
use roomnight_imports::{Import, ImportEvent, Kind, Options, Report, export_calendar};
use roomnight_ledger::Error;

use super::context::HotelContext;
use crate::{
    auth::Upload,
    display::capitalize,
    fields::Fields,
    layout::Layout,
    response::{PageError, Result, render},
    state::Routes,
};

/// The position in the template at which the progress and the outcome are inserted.
const OUTCOME_PLACEHOLDER: &str = "<!-- outcome -->";

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/imports", get(show_imports).post(upload_file))
        .route("/imports/calendar.csv", get(download_calendar))
}

#[derive(Template)]
#[template(path = "hotel/imports.html")]
struct ImportsPage<'a> {
    layout: Layout,
    context: &'a HotelContext,
    /// The options of the last upload, which prefill the form for the next one.
    submitted: &'a Fields,
}

#[derive(Template)]
#[template(path = "hotel/import_outcome.html")]
struct ImportOutcome {
    currency: Currency,
    report: Option<Report>,
    error: Option<String>,
    row_errors: Vec<RowError>,
}

impl<'a> ImportsPage<'a> {
    async fn load(context: &'a HotelContext, submitted: &'a Fields) -> Result<Self> {
        context.caller().require_permission(Permission::Configure)?;
        Ok(Self { layout: context.load_layout("imports").await?, context, submitted })
    }

    fn get_selected_attribute(&self, name: &str, value: &str) -> &str {
        if self.submitted.get_text(name) == value { " selected" } else { "" }
    }
}

async fn show_imports(context: HotelContext) -> Result {
    render(StatusCode::OK, &ImportsPage::load(&context, &Fields::default()).await?)
}

async fn upload_file(context: HotelContext, Upload(fields, file): Upload) -> Result {
    let page = ImportsPage::load(&context, &fields).await?.render()?;
    let (ledger, caller, hotel) = context.get_scope();
    let kind: Kind = fields.parse_required("kind")?;
    // An invalid option is reported above the form, which keeps the submitted values.
    let steps = match parse_options(&fields) {
        Ok(options) => {
            let import =
                Import { caller: caller.clone(), hotel: hotel.clone(), kind, options, file };
            import.into_event_stream(ledger.clone()).left_stream()
        }
        Err(error) => stream::iter([ImportEvent::End(Err(error.into()))]).right_stream(),
    };
    let currency = context.config.hotel.currency;
    let steps = steps.map(move |step| match step {
        ImportEvent::Progress { done, of } => {
            format!(r#"<progress aria-label="Rows" value="{done}" max="{of}"></progress>"#)
        }
        ImportEvent::End(result) => {
            ImportOutcome::new(result, currency).render().unwrap_or_default()
        }
    });
    let (top, bottom) = page.split_once(OUTCOME_PLACEHOLDER).unwrap_or((&page, ""));
    let top = format!(r#"{top}<progress aria-label="Reading the file"></progress>"#);
    let chunks = stream::iter([top]).chain(steps).chain(stream::iter([bottom.to_owned()]));
    Ok(Html(Body::from_stream(chunks.map(Ok::<_, !>))).into_response())
}

fn parse_options(fields: &Fields) -> std::result::Result<Options, DomainError> {
    Ok(Options {
        dry_run: fields.get_text("step") != "import",
        dates: fields.parse_optional("dates")?,
        decimal: fields.parse_optional("decimal")?,
        encoding: fields.parse_optional("encoding")?,
        sheet: fields.parse_optional("sheet")?,
        columns: fields.parse_optional("columns")?,
    })
}

impl ImportOutcome {
    /// The numeric cells of one row of the totals.
    fn format_totals(&self, totals: &StatusTotals) -> Vec<String> {
        let counts = [totals.bookings, totals.nights, totals.guests].map(|count| count.to_string());
        let amounts =
            [totals.total, totals.penalty, totals.paid, totals.refunded, totals.balance_due];
        counts
            .into_iter()
            .chain(amounts.map(|amount| self.currency.format_major_units(amount)))
            .collect()
    }

    fn format_status(&self, status: &BookingStatus) -> String {
        capitalize(&status.to_string().replace('_', " "))
    }

    fn new(result: roomnight_ledger::Result<Report>, currency: Currency) -> Self {
        let blank = Self { currency, report: None, error: None, row_errors: Vec::new() };
        match result {
            Ok(report) => Self { report: Some(report), ..blank },
            Err(Error::Refused(DomainError::InvalidRows(row_errors))) => {
                let error = format!("Rows with errors: {}.", row_errors.count);
                Self { error: Some(error), row_errors: row_errors.listed, ..blank }
            }
            Err(Error::Refused(error)) => {
                Self { error: Some(format!("{}.", capitalize(&error.to_string()))), ..blank }
            }
            Err(error) => match PageError::from(error) {
                PageError::Message(_, message) => Self { error: Some(message), ..blank },
                PageError::SignedOut { .. } => blank,
            },
        }
    }
}

async fn download_calendar(context: HotelContext, query: Fields) -> Result {
    let dates = DateRange {
        from: query.parse_required("from")?,
        through: query.parse_required("through")?,
    };
    let (ledger, caller, hotel) = context.get_scope();
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8".into()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{hotel}-calendar.csv\"")),
    ];
    Ok((headers, export_calendar(ledger, caller, hotel, dates).await?).into_response())
}
