//! Routes for a hotel's property management system (PMS) or channel manager.

use axum::{
    Json,
    extract::State,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use roomnight_domain::{
    inventory::{Acknowledgement, Connector, SyncBatch},
    pricing::require_field,
    types::Code,
};
use roomnight_ledger::{Error, Page, SyncResult, SyncState};
use roomnight_ota::{MalformedMessage, Message};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{PageQuery, Result, Routes, calendar::MAX_BULK_BYTES, to_status_code};
use crate::{
    App,
    extract::{Auth, Body, Path, Query, RawBody},
    problem::Problem,
    views::BookingView,
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_connector, put_connector, delete_connector))
        .routes(routes!(sync_batch))
        .routes(routes!(sync_ota))
        .routes(routes!(pull_bookings))
        .routes(routes!(acknowledge_bookings))
}

#[derive(Serialize, ToSchema)]
struct PulledBooking {
    /// Send this value when acknowledging the booking.
    revision: i32,
    booking: BookingView,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Acknowledgements {
    acknowledged: Vec<Acknowledgement>,
}

/// Read the connector and its cursor
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}/sync", tag = "Sync",
    params(("hotel" = Code, Path)), responses((status = 200, body = SyncState))
)]
async fn get_connector(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
) -> Result<Json<SyncState>> {
    Ok(Json(app.ledger().hotel_config().get_sync_state(&caller, &hotel).await?))
}

/// Create or replace the connector
#[utoipa::path(
    put, path = "/v1/hotels/{hotel}/sync", tag = "Sync", params(("hotel" = Code, Path)), request_body = Connector,
    responses((status = 201, body = SyncState), (status = 200, body = SyncState))
)]
async fn put_connector(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Body(connector): Body<Connector>,
) -> Result<(StatusCode, Json<SyncState>)> {
    let written = app.ledger().hotel_config().put_connector(&caller, &hotel, &connector).await?;
    Ok((
        to_status_code(written),
        Json(app.ledger().hotel_config().get_sync_state(&caller, &hotel).await?),
    ))
}

/// Delete the connector, with its cursor
#[utoipa::path(
    delete, path = "/v1/hotels/{hotel}/sync", tag = "Sync",
    params(("hotel" = Code, Path)), responses((status = 200, body = SyncState))
)]
async fn delete_connector(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
) -> Result<Json<SyncState>> {
    Ok(Json(app.ledger().hotel_config().remove_connector(&caller, &hotel).await?))
}

/// Send a batch of counts, prices and restrictions
///
/// A count below the number of rooms sold is accepted: it stops sales, and opens a case.
#[utoipa::path(
    post, path = "/v1/hotels/{hotel}/sync/batches", tag = "Sync",
    params(("hotel" = Code, Path)), request_body = SyncBatch, responses((status = 200, body = SyncResult))
)]
async fn sync_batch(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Body(batch): Body<SyncBatch, MAX_BULK_BYTES>,
) -> Result<Json<SyncResult>> {
    require_field("cursor", batch.cursor)?;
    Ok(Json(app.ledger().hotel_config().apply_sync_batch(&caller, &hotel, &batch).await?))
}

/// Send an OpenTravel message
///
/// The body is one of `OTA_HotelInvCountNotifRQ`, `OTA_HotelAvailNotifRQ` and
/// `OTA_HotelRateAmountNotifRQ`. The matching `…RS` response contains `Success`, or `Errors` with
/// the cause.
#[utoipa::path(
    post, path = "/v1/hotels/{hotel}/sync/ota", tag = "Sync", params(("hotel" = Code, Path)),
    request_body(content = String, content_type = "application/xml"),
    responses((status = 200, content_type = "application/xml", body = String))
)]
async fn sync_ota(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    RawBody(body): RawBody<MAX_BULK_BYTES>,
) -> Result<Response> {
    let ledger = app.ledger();
    let connector = ledger.hotel_config().get_sync_state(&caller, &hotel).await?.connector;
    let message =
        Message::parse(&body).map_err(|MalformedMessage(reason)| Problem::malformed(reason))?;
    let outcome = match message
        .to_batch(&ledger.hotel_config().get_config(&caller, &hotel).await?, &connector)
    {
        Err(error) => Err(error),
        Ok(batch) => match ledger.hotel_config().apply_sync_batch(&caller, &hotel, &batch).await {
            Err(Error::Refused(error)) => Err(error),
            synced => Ok(list_warnings(&synced?)),
        },
    };
    Ok(([(header::CONTENT_TYPE, "application/xml")], message.format_reply(outcome)).into_response())
}

fn list_warnings(SyncResult { conflicts, past_left_out, .. }: &SyncResult) -> Vec<String> {
    let past =
        past_left_out.then(|| "nights before the hotel's today were left as they are".into());
    let short = conflicts.first().map(|first| {
        let (count, room_type, date) = (conflicts.len(), &first.room_type, first.date);
        format!("more rooms are sold than reported on {count} of the nights, such as {room_type} on {date}")
    });
    past.into_iter().chain(short).collect()
}

/// Pull the bookings that the PMS has not acknowledged
///
/// Returns the current state of each new, changed or cancelled booking.
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}/sync/bookings", tag = "Sync",
    params(("hotel" = Code, Path), PageQuery), responses((status = 200, body = Page<PulledBooking>))
)]
async fn pull_bookings(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<PulledBooking>>> {
    let pulled = app
        .ledger()
        .hotel_config()
        .list_unacknowledged_bookings(&caller, &hotel, &page.into())
        .await?;
    Ok(Json(pulled.map(|(revision, booking)| PulledBooking { revision, booking: booking.into() })))
}

/// Acknowledge bookings
///
/// Every count of free rooms that the PMS sends afterwards must account for these bookings.
#[utoipa::path(
    post, path = "/v1/hotels/{hotel}/sync/acknowledgements", tag = "Sync",
    params(("hotel" = Code, Path)), request_body = Acknowledgements, responses((status = 200, body = SyncState))
)]
async fn acknowledge_bookings(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Body(request): Body<Acknowledgements>,
) -> Result<Json<SyncState>> {
    Ok(Json(
        app.ledger()
            .hotel_config()
            .acknowledge_bookings(&caller, &hotel, &request.acknowledged)
            .await?,
    ))
}
