//! Routes to cancel and modify bookings.

use axum::{Json, extract::State, http::StatusCode, response::Response};
use roomnight_domain::{
    booking::{
        CancellationPrice, CancellationRequest, CancellingParty, Forecast, ModificationRequest,
    },
    types::{BookingId, DomainError},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{Result, Routes};
use crate::{
    App,
    extract::{Auth, Body, Command, CommandHeaders, Path, Query},
    views::{BookingView, build_command_response},
};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(preview_cancellation, cancel)).routes(routes!(modify))
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct PreviewQuery {
    /// Comma-separated room ids. The default is every room.
    room_ids: Option<String>,
    waive_penalty: bool,
    by: CancellingParty,
}

#[derive(Serialize, ToSchema)]
struct CancellationPreview {
    #[serde(flatten)]
    price: CancellationPrice,
    forecast: Forecast,
}

/// Preview the cost of cancelling now
#[utoipa::path(
    get, path = "/v1/bookings/{id}/cancellation", tag = "Changes", params(("id" = BookingId, Path), PreviewQuery),
    responses((status = 200, body = CancellationPreview))
)]
async fn preview_cancellation(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<BookingId>,
    Query(PreviewQuery { room_ids, waive_penalty, by }): Query<PreviewQuery>,
) -> Result<Json<CancellationPreview>> {
    let room_ids =
        room_ids.map(|ids| ids.split(',').map(|id| id.trim().parse()).collect()).transpose();
    let room_ids = room_ids.map_err(|error| DomainError::invalid("room_ids", error))?;
    let request =
        CancellationRequest { room_ids, waive_penalty, by, ..CancellationRequest::default() };
    let snapshot = app.ledger().get_snapshot(&caller, id).await?;
    let (booking, now) = (&snapshot.booking, snapshot.now());
    let price = booking.preview_cancellation(&request, now)?;
    Ok(Json(CancellationPreview { price, forecast: booking.forecast_cancellation(&request, now)? }))
}

/// Cancel a booking, or some of its rooms
#[utoipa::path(
    post, path = "/v1/bookings/{id}/cancellation", tag = "Changes", params(("id" = BookingId, Path), CommandHeaders),
    request_body = CancellationRequest,
    responses(
        (status = 200, description = "The nights are released. Any refund is sent afterwards", body = BookingView),
        (status = 202, description = "Pending. Poll the `Location`", body = BookingView),
    )
)]
async fn cancel(
    State(app): State<App>,
    Command(call): Command,
    Path(id): Path<BookingId>,
    Body(request): Body<CancellationRequest>,
) -> Result<Response> {
    Ok(build_command_response(StatusCode::OK, app.starter.cancel(&call, id, &request).await?))
}

/// Apply a quoted modification
///
/// If the modification fails, the original stay is unchanged.
#[utoipa::path(
    post, path = "/v1/bookings/{id}/modifications", tag = "Changes", params(("id" = BookingId, Path), CommandHeaders),
    request_body = ModificationRequest,
    responses(
        (status = 200, description = "Changed", body = BookingView),
        (status = 202, description = "Pending, or the guest must act. Poll the `Location`", body = BookingView),
    )
)]
async fn modify(
    State(app): State<App>,
    Command(call): Command,
    Path(id): Path<BookingId>,
    Body(request): Body<ModificationRequest>,
) -> Result<Response> {
    Ok(build_command_response(StatusCode::OK, app.starter.modify(&call, id, &request).await?))
}
