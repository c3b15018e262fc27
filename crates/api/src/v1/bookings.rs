//! Routes to find and read bookings, and to edit their guests.

use axum::{Json, extract::State};
use roomnight_domain::{
    booking::{BookingStatus, GuestEdit},
    types::{BookingId, Code, DomainError, OperationId, ShortText},
};
use roomnight_ledger::{BookingFilter, Page, Paging};
use roomnight_timeline::History;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{Result, Routes};
use crate::{
    App,
    extract::{Auth, Body, Path, Query},
    views::{BookingView, OperationView},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(find_bookings))
        .routes(routes!(get_booking, edit_guests))
        .routes(routes!(get_history))
        .routes(routes!(get_operation))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct BookingQuery {
    hotel: Option<Code>,
    guest_ref: Option<ShortText>,
    status: Option<BookingStatus>,
    /// For staff: a booking id, reference, name, e-mail address, provider id, idempotency key, or a
    /// card's last four digits.
    q: Option<ShortText>,
    limit: Option<u16>,
    after: Option<String>,
}

/// Find bookings, newest first
#[utoipa::path(get, path = "/v1/bookings", tag = "Bookings", params(BookingQuery), responses((status = 200, body = Page<BookingView>)))]
async fn find_bookings(
    State(app): State<App>,
    Auth(caller): Auth,
    Query(query): Query<BookingQuery>,
) -> Result<Json<Page<BookingView>>> {
    let BookingQuery { hotel, guest_ref, status, q, limit, after } = query;
    let filter = BookingFilter { hotel, guest_ref, status, q };
    Ok(Json(
        app.ledger()
            .list_bookings(&caller, &filter, &Paging { limit, after })
            .await?
            .map(BookingView::from),
    ))
}

/// Read a booking
#[utoipa::path(
    get, path = "/v1/bookings/{id}", tag = "Bookings", params(("id" = BookingId, Path)),
    responses((status = 200, body = BookingView))
)]
async fn get_booking(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<BookingId>,
) -> Result<Json<BookingView>> {
    Ok(Json(app.ledger().get_booking(&caller, id).await?.into()))
}

/// Edit the guest's details and the names on the rooms
#[utoipa::path(
    patch, path = "/v1/bookings/{id}", tag = "Bookings", params(("id" = BookingId, Path)), request_body = GuestEdit,
    responses((status = 200, body = BookingView))
)]
async fn edit_guests(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<BookingId>,
    Body(edit): Body<GuestEdit>,
) -> Result<Json<BookingView>> {
    Ok(Json(app.ledger().edit_guests(&caller, id, &edit).await?.into()))
}

/// Read a booking's history
#[utoipa::path(
    get, path = "/v1/bookings/{id}/history", tag = "Bookings", params(("id" = BookingId, Path)),
    responses((status = 200, body = History))
)]
async fn get_history(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<BookingId>,
) -> Result<Json<History>> {
    Ok(Json(roomnight_timeline::load_history(&app.starter, &caller, id).await?))
}

/// Read an operation
#[utoipa::path(
    get, path = "/v1/operations/{id}", tag = "Bookings", params(("id" = OperationId, Path)),
    responses((status = 200, body = OperationView))
)]
async fn get_operation(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<OperationId>,
) -> Result<Json<OperationView>> {
    let booking = app.ledger().get_booking_of_operation(&caller, id).await?;
    Ok(Json(OperationView::new(
        &booking,
        booking.find_operation(id).ok_or(DomainError::NotFound("operation"))?,
    )))
}
