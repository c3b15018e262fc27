//! Routes for a stay: its balance, check-in, check-out, no-show and physical rooms.

use axum::{Json, extract::State, http::StatusCode, response::Response};
use roomnight_domain::{
    booking::{AssignmentRequest, PaymentRequest, RoomSwapRequest, StayRequest},
    types::BookingId,
};
use utoipa_axum::routes;

use super::{Result, Routes};
use crate::{
    App,
    extract::{Auth, Body, Command, CommandHeaders, Path},
    views::{BookingView, build_command_response, build_success_response},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(pay_balance))
        .routes(routes!(check_in))
        .routes(routes!(check_out))
        .routes(routes!(no_show))
        .routes(routes!(assign_rooms, unassign_rooms))
        .routes(routes!(swap_rooms))
}

/// Pay toward the balance, or save another card
#[utoipa::path(
    post, path = "/v1/bookings/{id}/payments", tag = "Stays", params(("id" = BookingId, Path), CommandHeaders),
    request_body = PaymentRequest,
    responses(
        (status = 201, description = "Paid", body = BookingView),
        (status = 202, description = "Pending, or the guest must act. Poll the `Location`", body = BookingView),
    )
)]
async fn pay_balance(
    State(app): State<App>,
    Command(call): Command,
    Path(id): Path<BookingId>,
    Body(request): Body<PaymentRequest>,
) -> Result<Response> {
    Ok(build_command_response(
        StatusCode::CREATED,
        app.starter.pay_balance(&call, id, &request).await?,
    ))
}

/// Check a guest in
///
/// If check-in charges the saved card, `operation` and `balance_due` show the result.
#[utoipa::path(
    post, path = "/v1/bookings/{id}/check-in", tag = "Stays", params(("id" = BookingId, Path), CommandHeaders),
    request_body = StayRequest, responses((status = 200, body = BookingView))
)]
async fn check_in(
    State(app): State<App>,
    Command(call): Command,
    Path(id): Path<BookingId>,
    Body(request): Body<StayRequest>,
) -> Result<Response> {
    Ok(build_success_response(app.starter.check_in(&call, id, &request).await?))
}

/// Check a guest out
///
/// A check-out before the last day frees the unused nights, and is priced as a shortened stay.
#[utoipa::path(
    post, path = "/v1/bookings/{id}/check-out", tag = "Stays", params(("id" = BookingId, Path), CommandHeaders),
    request_body = StayRequest, responses((status = 200, body = BookingView))
)]
async fn check_out(
    State(app): State<App>,
    Command(call): Command,
    Path(id): Path<BookingId>,
    Body(request): Body<StayRequest>,
) -> Result<Response> {
    Ok(build_success_response(app.starter.check_out(&call, id, &request).await?))
}

/// Record a no-show
///
/// This frees the rooms, and charges the rate plan's `no_show` penalty.
#[utoipa::path(
    post, path = "/v1/bookings/{id}/no-show", tag = "Stays", params(("id" = BookingId, Path), CommandHeaders),
    request_body = StayRequest, responses((status = 200, body = BookingView))
)]
async fn no_show(
    State(app): State<App>,
    Command(call): Command,
    Path(id): Path<BookingId>,
    Body(request): Body<StayRequest>,
) -> Result<Response> {
    Ok(build_success_response(app.starter.no_show(&call, id, &request).await?))
}

/// Assign, move or upgrade physical rooms
#[utoipa::path(
    post, path = "/v1/bookings/{id}/assignments", tag = "Stays", params(("id" = BookingId, Path), CommandHeaders),
    request_body = AssignmentRequest, responses((status = 200, body = BookingView))
)]
async fn assign_rooms(
    State(app): State<App>,
    Command(call): Command,
    Path(id): Path<BookingId>,
    Body(request): Body<AssignmentRequest>,
) -> Result<Response> {
    Ok(build_command_response(StatusCode::OK, app.starter.assign_rooms(&call, id, &request).await?))
}

/// Swap physical rooms with another booking
///
/// Both bookings change, or neither does.
#[utoipa::path(
    post, path = "/v1/bookings/{id}/room-swaps", tag = "Stays", params(("id" = BookingId, Path), CommandHeaders),
    request_body = RoomSwapRequest, responses((status = 200, body = BookingView))
)]
async fn swap_rooms(
    State(app): State<App>,
    Command(call): Command,
    Path(id): Path<BookingId>,
    Body(request): Body<RoomSwapRequest>,
) -> Result<Response> {
    Ok(build_command_response(StatusCode::OK, app.starter.swap_rooms(&call, id, &request).await?))
}

/// Unassign the physical rooms of guests who have not checked in
#[utoipa::path(
    delete, path = "/v1/bookings/{id}/assignments", tag = "Stays", params(("id" = BookingId, Path)),
    responses((status = 200, body = BookingView))
)]
async fn unassign_rooms(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<BookingId>,
) -> Result<Json<BookingView>> {
    Ok(Json(app.ledger().unassign_rooms(&caller, id).await?.into()))
}
