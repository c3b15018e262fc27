//! Routes for the waitlist for sold-out stays.

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use roomnight_domain::{
    pricing::{WaitlistEntry, WaitlistRequest, WaitlistStatus},
    types::{Code, WaitlistId},
};
use roomnight_ledger::{Page, Paging};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{Result, Routes};
use crate::{
    App,
    extract::{Auth, Body, Command, CommandHeaders, Path, Query},
    views::mark_replayed,
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_waitlist, join_waitlist))
        .routes(routes!(get_waitlist_entry, leave_waitlist))
}

/// Join the waitlist for a sold-out stay
///
/// When every night is available and no earlier entry is ahead of it, the entry gets a hold. Pay
/// for it like any other hold.
#[utoipa::path(
    post, path = "/v1/hotels/{hotel}/waitlist", tag = "Waitlist", params(("hotel" = Code, Path), CommandHeaders),
    request_body = WaitlistRequest, responses((status = 201, body = WaitlistEntry))
)]
async fn join_waitlist(
    State(app): State<App>,
    Command(call): Command,
    Path(hotel): Path<Code>,
    Body(request): Body<WaitlistRequest>,
) -> Result<Response> {
    let (entry, is_replay) =
        app.ledger().join_waitlist(&call.caller, &call.key, &hotel, &request).await?;
    Ok(mark_replayed((StatusCode::CREATED, Json(entry)).into_response(), is_replay))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct WaitlistQuery {
    status: Option<WaitlistStatus>,
    #[param(minimum = 1, maximum = 500)]
    limit: Option<u16>,
    after: Option<String>,
}

/// List the waitlist, in the order of joining
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}/waitlist", tag = "Waitlist", params(("hotel" = Code, Path), WaitlistQuery),
    responses((status = 200, body = Page<WaitlistEntry>))
)]
async fn list_waitlist(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Query(WaitlistQuery { status, limit, after }): Query<WaitlistQuery>,
) -> Result<Json<Page<WaitlistEntry>>> {
    Ok(Json(
        app.ledger()
            .list_waitlist_entries(&caller, &hotel, status, &Paging { limit, after })
            .await?,
    ))
}

/// Read an entry on the waitlist
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}/waitlist/{id}", tag = "Waitlist",
    params(("hotel" = Code, Path), ("id" = WaitlistId, Path)), responses((status = 200, body = WaitlistEntry))
)]
async fn get_waitlist_entry(
    State(app): State<App>,
    Auth(caller): Auth,
    Path((hotel, id)): Path<(Code, WaitlistId)>,
) -> Result<Json<WaitlistEntry>> {
    Ok(Json(app.ledger().get_waitlist_entry(&caller, &hotel, id).await?))
}

/// Leave the waitlist, or decline its offer
#[utoipa::path(
    delete, path = "/v1/hotels/{hotel}/waitlist/{id}", tag = "Waitlist",
    params(("hotel" = Code, Path), ("id" = WaitlistId, Path)), responses((status = 200, body = WaitlistEntry))
)]
async fn leave_waitlist(
    State(app): State<App>,
    Auth(caller): Auth,
    Path((hotel, id)): Path<(Code, WaitlistId)>,
) -> Result<Json<WaitlistEntry>> {
    Ok(Json(app.ledger().leave_waitlist(&caller, &hotel, id).await?))
}
