//! The route for a hotel's reports.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use roomnight_domain::{
    hotel::{DateRange, Period, Report, ReportKind, ReportRequest},
    types::{Code, Date, DomainError},
};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{Result, Routes};
use crate::{
    App,
    extract::{Auth, Path, Query},
};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(get_report))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ReportQuery {
    from: Date,
    through: Date,
    /// The period of each row. The default is `day`.
    #[param(inline)]
    by: Option<Period>,
    /// The default is `json`.
    #[param(inline)]
    format: Option<Format>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    Json,
    Csv,
}

/// Read a report
///
/// In CSV, amounts are in major units. If a read replica is configured, a report is out of date by
/// the replication lag.
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}/reports/{report}", tag = "Reports",
    params(("hotel" = Code, Path), ("report" = ReportKind, Path), ReportQuery),
    responses((status = 200, content((Report = "application/json"), (String = "text/csv"))))
)]
async fn get_report(
    State(app): State<App>,
    Auth(caller): Auth,
    Path((hotel, name)): Path<(Code, Code)>,
    Query(ReportQuery { from, through, by, format }): Query<ReportQuery>,
) -> Result<Response> {
    let request = ReportRequest {
        kind: name.as_str().parse().map_err(|_| DomainError::NotFound("report"))?,
        dates: DateRange { from, through },
        by: by.unwrap_or_default(),
    };
    let report = app.ledger().reports().run_report(&caller, &hotel, &request).await?;
    Ok(match format {
        Some(Format::Csv) => (report.build_csv_headers(&hotel), report.to_csv()).into_response(),
        Some(Format::Json) | None => Json(report).into_response(),
    })
}
