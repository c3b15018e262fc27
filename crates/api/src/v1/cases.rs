//! Routes for cases, which are problems that staff must resolve.

use axum::{Json, extract::State};
use roomnight_domain::{
    booking::{Case, CaseKind},
    types::{BookingId, CaseId, LongText},
};
use roomnight_ledger::{CaseFilter, Page, Paging};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{Result, Routes};
use crate::{
    App,
    extract::{Auth, Body, Path, Query},
};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list_cases)).routes(routes!(resolve_case))
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct CaseQuery {
    booking_id: Option<BookingId>,
    #[serde(rename = "type")]
    kind: Option<CaseKind>,
    include_resolved: bool,
    limit: Option<u16>,
    after: Option<String>,
}

/// List the open cases, oldest first
#[utoipa::path(get, path = "/v1/cases", tag = "Cases", params(CaseQuery), responses((status = 200, body = Page<Case>)))]
async fn list_cases(
    State(app): State<App>,
    Auth(caller): Auth,
    Query(query): Query<CaseQuery>,
) -> Result<Json<Page<Case>>> {
    let CaseQuery { booking_id, kind, include_resolved, limit, after } = query;
    let filter = CaseFilter { booking_id, kind, include_resolved };
    Ok(Json(app.ledger().list_cases(&caller, &filter, &Paging { limit, after }).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Resolution {
    /// How the case was resolved.
    note: Option<LongText>,
}

/// Resolve a case manually
#[utoipa::path(
    post, path = "/v1/cases/{id}/resolve", tag = "Cases", params(("id" = CaseId, Path)), request_body = Resolution,
    responses((status = 200, body = Case))
)]
async fn resolve_case(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<CaseId>,
    Body(resolution): Body<Resolution>,
) -> Result<Json<Case>> {
    Ok(Json(app.ledger().resolve_case(&caller, id, resolution.note.as_ref()).await?))
}
