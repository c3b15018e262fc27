//! Routes to quote, hold and pay for a stay.

use axum::{Json, extract::State, http::StatusCode, response::Response};
use roomnight_domain::{
    booking::{BookingRequest, Forecast},
    pricing::QuoteRequest,
    types::{BookingId, QuoteId},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Result, Routes};
use crate::{
    App,
    extract::{Auth, Body, Command, CommandHeaders, Path},
    problem::Problem,
    views::{BookingView, QuoteView, build_command_response},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(quote))
        .routes(routes!(hold))
        .routes(routes!(release))
        .routes(routes!(book))
        .routes(routes!(get_forecast))
}

#[derive(Serialize, ToSchema)]
struct QuoteReply {
    #[serde(flatten)]
    quote: QuoteView,
    /// For a modification: what the guest would pay, and when.
    #[serde(skip_serializing_if = "Option::is_none")]
    forecast: Option<Forecast>,
    /// For a modification, instead of `forecast`: the error that requesting it now would return.
    #[serde(skip_serializing_if = "Option::is_none")]
    unavailable: Option<Problem>,
}

/// Price a stay, or a change to a booking
///
/// A quote does not hold any rooms. Its price and terms are valid until it expires.
#[utoipa::path(post, path = "/v1/quotes", tag = "Checkout", request_body = QuoteRequest, responses((status = 201, body = QuoteReply)))]
async fn quote(
    State(app): State<App>,
    Auth(caller): Auth,
    Body(request): Body<QuoteRequest>,
) -> Result<(StatusCode, Json<QuoteReply>)> {
    let quote = app.ledger().quote(&caller, &request).await;
    let quote = app.add_nearby_hotels(&caller, quote).await?;
    let (mut forecast, mut unavailable) = (None, None);
    if let Some(change) = quote.change {
        let snapshot = app.ledger().get_snapshot(&caller, change.booking_id).await?;
        match snapshot.booking.forecast_change(&quote, snapshot.now()) {
            Ok(result) => forecast = Some(result),
            Err(error) => unavailable = Some(error.into()),
        }
    }
    Ok((StatusCode::CREATED, Json(QuoteReply { quote: quote.into(), forecast, unavailable })))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct HoldRequest {
    quote_id: QuoteId,
}

/// Hold a quote's rooms
///
/// A quote can be used for one hold. If it has a `guest_ref`, the hold replaces that guest's
/// earlier hold at the hotel, even one that is waiting for 3-D Secure.
#[utoipa::path(
    post, path = "/v1/holds", tag = "Checkout", params(CommandHeaders), request_body = HoldRequest,
    responses((status = 201, body = BookingView))
)]
async fn hold(
    State(app): State<App>,
    Command(call): Command,
    Body(request): Body<HoldRequest>,
) -> Result<Response> {
    let held = app.starter.hold(&call, request.quote_id).await;
    Ok(build_command_response(
        StatusCode::CREATED,
        app.add_nearby_hotels(&call.caller, held).await?,
    ))
}

/// Release a hold
///
/// This also abandons a payment that is not yet authorized. The request is idempotent.
#[utoipa::path(
    delete, path = "/v1/holds/{id}", tag = "Checkout", params(("id" = BookingId, Path)),
    responses((status = 200, body = BookingView))
)]
async fn release(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<BookingId>,
) -> Result<Json<BookingView>> {
    Ok(Json(app.ledger().release(&caller, id).await?.into()))
}

/// Read the guest's remaining payments and their due dates
///
/// For a hold, the forecast assumes that the guest pays for it.
#[utoipa::path(
    get, path = "/v1/bookings/{id}/forecast", tag = "Checkout", params(("id" = BookingId, Path)),
    responses((status = 200, body = Forecast))
)]
async fn get_forecast(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<BookingId>,
) -> Result<Json<Forecast>> {
    let snapshot = app.ledger().get_snapshot(&caller, id).await?;
    Ok(Json(snapshot.booking.forecast_payments(snapshot.now())?))
}

/// Pay for a hold, or hold and pay for a quote
#[utoipa::path(
    post, path = "/v1/bookings", tag = "Checkout", params(CommandHeaders), request_body = BookingRequest,
    responses(
        (status = 201, description = "Confirmed", body = BookingView),
        (status = 202, description = "Pending, or the guest must act. Poll the `Location`", body = BookingView),
    )
)]
async fn book(
    State(app): State<App>,
    Command(call): Command,
    Body(request): Body<BookingRequest>,
) -> Result<Response> {
    let booked = app.starter.book(&call, &request).await;
    Ok(build_command_response(
        StatusCode::CREATED,
        app.add_nearby_hotels(&call.caller, booked).await?,
    ))
}
