//! Routes for refunds and credits, for staff.

use axum::{extract::State, http::StatusCode, response::Response};
use roomnight_domain::{
    booking::{Goodwill, RefundSettlement},
    types::{BookingId, RefundId},
};
use utoipa_axum::routes;

use super::{EmptyBody, Result, Routes};
use crate::{
    App,
    extract::{Body, Command, CommandHeaders, Path},
    views::{BookingView, build_command_response},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(refund))
        .routes(routes!(retry_refund))
        .routes(routes!(settle_refund))
        .routes(routes!(credit))
}

/// Issue a goodwill refund
#[utoipa::path(
    post, path = "/v1/bookings/{id}/refunds", tag = "Refunds", params(("id" = BookingId, Path), CommandHeaders),
    request_body = Goodwill,
    responses(
        (status = 201, description = "The provider has responded. The refund's `status` has the result", body = BookingView),
        (status = 202, description = "Recorded, and still being sent", body = BookingView),
    )
)]
async fn refund(
    State(app): State<App>,
    Command(call): Command,
    Path(id): Path<BookingId>,
    Body(goodwill): Body<Goodwill>,
) -> Result<Response> {
    Ok(build_command_response(StatusCode::CREATED, app.starter.refund(&call, id, &goodwill).await?))
}

/// Send a failed refund again
#[utoipa::path(
    post, path = "/v1/bookings/{id}/refunds/{refund_id}/retry", tag = "Refunds",
    params(("id" = BookingId, Path), ("refund_id" = RefundId, Path), CommandHeaders),
    responses(
        (status = 200, description = "The provider has responded. The refund's `status` has the result", body = BookingView),
        (status = 202, description = "Still being sent", body = BookingView),
    )
)]
async fn retry_refund(
    State(app): State<App>,
    Command(call): Command,
    Path((id, refund_id)): Path<(BookingId, RefundId)>,
    _: Body<EmptyBody>,
) -> Result<Response> {
    Ok(build_command_response(
        StatusCode::OK,
        app.starter.retry_refund(&call, id, refund_id).await?,
    ))
}

/// Record that a failed refund was paid another way
#[utoipa::path(
    post, path = "/v1/bookings/{id}/refunds/{refund_id}/settle", tag = "Refunds",
    params(("id" = BookingId, Path), ("refund_id" = RefundId, Path), CommandHeaders), request_body = RefundSettlement,
    responses((status = 200, body = BookingView))
)]
async fn settle_refund(
    State(app): State<App>,
    Command(call): Command,
    Path((id, refund_id)): Path<(BookingId, RefundId)>,
    Body(settlement): Body<RefundSettlement>,
) -> Result<Response> {
    Ok(build_command_response(
        StatusCode::OK,
        app.starter.settle_refund(&call, id, refund_id, &settlement).await?,
    ))
}

/// Reduce the balance due without moving money
#[utoipa::path(
    post, path = "/v1/bookings/{id}/credits", tag = "Refunds", params(("id" = BookingId, Path), CommandHeaders),
    request_body = Goodwill, responses((status = 201, body = BookingView))
)]
async fn credit(
    State(app): State<App>,
    Command(call): Command,
    Path(id): Path<BookingId>,
    Body(goodwill): Body<Goodwill>,
) -> Result<Response> {
    Ok(build_command_response(StatusCode::CREATED, app.starter.credit(&call, id, &goodwill).await?))
}
