//! Routes for a hotel's physical rooms.

use axum::{Json, extract::State, http::StatusCode};
use roomnight_domain::{
    inventory::{Housekeeping, Outage, PhysicalRoom, RackRoom},
    types::{Code, Date},
};
use roomnight_ledger::{Page, Paging};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{Result, Routes, to_status_code};
use crate::{
    App,
    extract::{Auth, Body, Path, Query},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_rooms))
        .routes(routes!(get_room, put_room, delete_room))
        .routes(routes!(set_housekeeping))
        .routes(routes!(set_outages))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct RackQuery {
    /// The first night. The default is today.
    from: Option<Date>,
    through: Option<Date>,
    /// The page size. The default is 50.
    #[param(minimum = 1, maximum = 500)]
    limit: Option<u16>,
    /// The `next` value of the previous page.
    after: Option<String>,
}

/// List the physical rooms, with their guests and outages
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}/rooms", tag = "Rooms", params(("hotel" = Code, Path), RackQuery),
    responses((status = 200, body = Page<RackRoom>))
)]
async fn list_rooms(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Query(RackQuery { from, through, limit, after }): Query<RackQuery>,
) -> Result<Json<Page<RackRoom>>> {
    Ok(Json(
        app.ledger()
            .hotel_config()
            .list_rooms(&caller, &hotel, (from, through), &Paging { limit, after })
            .await?,
    ))
}

/// Read one physical room
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}/rooms/{code}", tag = "Rooms", params(("hotel" = Code, Path), ("code" = Code, Path)),
    responses((status = 200, body = RackRoom))
)]
async fn get_room(
    State(app): State<App>,
    Auth(caller): Auth,
    Path((hotel, code)): Path<(Code, Code)>,
) -> Result<Json<RackRoom>> {
    Ok(Json(app.ledger().hotel_config().get_room(&caller, &hotel, &code).await?))
}

/// Create or replace one physical room
#[utoipa::path(
    put, path = "/v1/hotels/{hotel}/rooms/{code}", tag = "Rooms", params(("hotel" = Code, Path), ("code" = Code, Path)),
    request_body = PhysicalRoom, responses((status = 201, body = RackRoom), (status = 200, body = RackRoom))
)]
async fn put_room(
    State(app): State<App>,
    Auth(caller): Auth,
    Path((hotel, code)): Path<(Code, Code)>,
    Body(settings): Body<PhysicalRoom>,
) -> Result<(StatusCode, Json<RackRoom>)> {
    let (written, room) =
        app.ledger().hotel_config().put_room(&caller, &hotel, &code, &settings).await?;
    Ok((to_status_code(written), Json(room)))
}

/// Delete one physical room
#[utoipa::path(
    delete, path = "/v1/hotels/{hotel}/rooms/{code}", tag = "Rooms", params(("hotel" = Code, Path), ("code" = Code, Path)),
    responses((status = 200, body = RackRoom))
)]
async fn delete_room(
    State(app): State<App>,
    Auth(caller): Auth,
    Path((hotel, code)): Path<(Code, Code)>,
) -> Result<Json<RackRoom>> {
    Ok(Json(app.ledger().hotel_config().remove_room(&caller, &hotel, &code).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct HousekeepingUpdate {
    status: Housekeeping,
}

/// Set a room's housekeeping status
#[utoipa::path(
    put, path = "/v1/hotels/{hotel}/rooms/{code}/housekeeping", tag = "Rooms",
    params(("hotel" = Code, Path), ("code" = Code, Path)), request_body = HousekeepingUpdate,
    responses((status = 200, body = RackRoom))
)]
async fn set_housekeeping(
    State(app): State<App>,
    Auth(caller): Auth,
    Path((hotel, code)): Path<(Code, Code)>,
    Body(HousekeepingUpdate { status }): Body<HousekeepingUpdate>,
) -> Result<Json<RackRoom>> {
    Ok(Json(app.ledger().hotel_config().set_housekeeping(&caller, &hotel, &code, status).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Outages {
    /// An empty list puts the room back in order.
    #[schema(max_items = 20)]
    periods: Vec<Outage>,
}

/// Set when a room is out of order
///
/// Each of the room's types then has one room fewer to sell. A case is opened for each night with a
/// shortage, and for each booking that is assigned the room on those nights.
#[utoipa::path(
    put, path = "/v1/hotels/{hotel}/rooms/{code}/out-of-order", tag = "Rooms",
    params(("hotel" = Code, Path), ("code" = Code, Path)), request_body = Outages,
    responses((status = 200, body = RackRoom))
)]
async fn set_outages(
    State(app): State<App>,
    Auth(caller): Auth,
    Path((hotel, code)): Path<(Code, Code)>,
    Body(Outages { periods }): Body<Outages>,
) -> Result<Json<RackRoom>> {
    Ok(Json(app.ledger().hotel_config().set_outages(&caller, &hotel, &code, &periods).await?))
}
