//! Routes to import calendars and bookings from spreadsheets, and to export the calendar.

use axum::{
    Json,
    body::Body,
    extract::State,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use roomnight_domain::{hotel::DateRange, types::Code};
use roomnight_imports::{Import, ImportEvent, Kind, MAX_FILE_BYTES, Options, Report};
use serde_json::json;
use utoipa_axum::routes;

use super::{Result, Routes};
use crate::{
    App,
    extract::{Auth, Path, Query, RawBody},
    problem::Problem,
};

const NDJSON: &str = "application/x-ndjson";

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(export_calendar, import_calendar)).routes(routes!(import_bookings))
}

/// Export the calendar
///
/// The file has the format that the calendar import accepts.
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}/imports/calendar", tag = "Imports",
    params(("hotel" = Code, Path), DateRange), responses((status = 200, content_type = "text/csv", body = String))
)]
async fn export_calendar(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Query(dates): Query<DateRange>,
) -> Result<Response> {
    let csv = roomnight_imports::export_calendar(app.ledger(), &caller, &hotel, dates).await?;
    Ok(([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], csv).into_response())
}

/// Generates one handler per import kind, because utoipa needs a separate function per route.
macro_rules! define_import_handlers {
    ($($name:ident, $kind:ident, $path:literal, $summary:literal;)*) => {$(
        #[utoipa::path(
            post, path = $path, tag = "Imports", summary = $summary,
            description = "The body is a CSV or xlsx file. The import is atomic, and sending the same file again has no further effect. With `Accept: application/x-ndjson`, the response is a stream of `progress` lines followed by one `report` or `problem`.",
            params(("hotel" = Code, Path), Options), request_body(content = String, content_type = "application/octet-stream"),
            responses((status = 200, body = Report))
        )]
        async fn $name(
            State(app): State<App>,
            Auth(caller): Auth,
            Path(hotel): Path<Code>,
            Query(options): Query<Options>,
            headers: HeaderMap,
            RawBody(file): RawBody<MAX_FILE_BYTES>,
        ) -> Result<Response> {
            run_import(&app, &headers, Import { caller, hotel, kind: Kind::$kind, options, file: file.into() }).await
        }
    )*};
}

define_import_handlers! {
    import_calendar, Calendar, "/v1/hotels/{hotel}/imports/calendar", "Import counts, prices and restrictions";
    import_bookings, Bookings, "/v1/hotels/{hotel}/imports/bookings", "Import existing reservations";
}

async fn run_import(app: &App, headers: &HeaderMap, import: Import) -> Result<Response> {
    if headers.get(header::ACCEPT).is_none_or(|accept| accept != NDJSON) {
        return Ok(Json(import.run(app.ledger(), |_, _| {}).await?).into_response());
    }
    let lines = import.into_event_stream(app.ledger().clone()).map(|step| {
        let line = match step {
            ImportEvent::Progress { done, of } => json!({"progress": {"done": done, "of": of}}),
            ImportEvent::End(Ok(report)) => json!({"report": report}),
            ImportEvent::End(Err(error)) => json!({"problem": Problem::from(error)}),
        };
        Ok::<_, !>(format!("{line}\n"))
    });
    Ok(([(header::CONTENT_TYPE, NDJSON)], Body::from_stream(lines)).into_response())
}
