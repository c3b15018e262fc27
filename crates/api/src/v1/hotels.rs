//! Routes for hotels and their settings.

use axum::{Json, extract::State};
use roomnight_domain::{hotel::Hotel, types::Code};
use roomnight_ledger::{Page, WithCode};
use utoipa_axum::routes;

use super::{PageQuery, PutResult, Result, Routes, build_put_response};
use crate::{
    App,
    extract::{Auth, Body, Path, Query},
};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list_hotels)).routes(routes!(get_hotel, put_hotel))
}

/// List the hotels
#[utoipa::path(
    get, path = "/v1/hotels", tag = "Hotels", params(PageQuery),
    responses((status = 200, body = Page<WithCode<Hotel>>))
)]
async fn list_hotels(
    State(app): State<App>,
    Auth(caller): Auth,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<WithCode<Hotel>>>> {
    Ok(Json(app.ledger().hotel_config().list_hotels(&caller, &page.into()).await?))
}

/// Read a hotel
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}", tag = "Hotels",
    params(("hotel" = Code, Path)), responses((status = 200, body = WithCode<Hotel>))
)]
async fn get_hotel(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(code): Path<Code>,
) -> Result<Json<WithCode<Hotel>>> {
    Ok(Json(WithCode { settings: app.ledger().hotel(&caller, &code).await?, code }))
}

/// Create or replace a hotel
#[utoipa::path(
    put, path = "/v1/hotels/{hotel}", tag = "Hotels",
    params(("hotel" = Code, Path)), request_body = Hotel,
    responses((status = 201, body = WithCode<Hotel>), (status = 200, body = WithCode<Hotel>))
)]
async fn put_hotel(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(code): Path<Code>,
    Body(hotel): Body<Hotel>,
) -> PutResult<Hotel> {
    build_put_response(
        app.ledger().hotel_config().put_hotel(&caller, &code, &hotel).await?,
        code,
        hotel,
    )
}
