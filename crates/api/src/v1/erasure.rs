//! Routes to erase a guest's personal data.

use axum::{Json, extract::State};
use roomnight_domain::types::BookingId;
use roomnight_ledger::{ErasureReport, ErasureRequest};
use utoipa_axum::routes;

use super::{EmptyBody, Result, Routes};
use crate::{
    App,
    extract::{Auth, Body, Path},
    views::BookingView,
};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(erase_booking)).routes(routes!(erase_guest))
}

/// Erase the personal data of a booking that has ended
#[utoipa::path(
    post, path = "/v1/bookings/{id}/erasure", tag = "Erasure", params(("id" = BookingId, Path)),
    request_body = Option<EmptyBody>, responses((status = 200, body = BookingView))
)]
async fn erase_booking(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<BookingId>,
    _: Body<EmptyBody>,
) -> Result<Json<BookingView>> {
    Ok(Json(app.ledger().erase_booking(&caller, id).await?.into()))
}

/// Erase one guest from all bookings that have ended, and from waitlists
#[utoipa::path(
    post, path = "/v1/erasures", tag = "Erasure", request_body = ErasureRequest,
    responses((status = 200, body = ErasureReport))
)]
async fn erase_guest(
    State(app): State<App>,
    Auth(caller): Auth,
    Body(guest): Body<ErasureRequest>,
) -> Result<Json<ErasureReport>> {
    Ok(Json(app.ledger().erase_guest(&caller, &guest).await?))
}
