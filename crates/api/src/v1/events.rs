//! Routes for the event feed and webhook endpoints.

use axum::{Json, extract::State, http::StatusCode};
use roomnight_domain::{
    events::{Delivery, DeliveryStatus, Endpoint, EndpointSettings},
    types::{BookingId, EndpointId, EventId, Timestamp},
};
use roomnight_ledger::{DeliveryFilter, FeedPage, Page, Paging};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{PageQuery, Result, Routes};
use crate::{
    App,
    extract::{Auth, Body, Path, Query},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_events))
        .routes(routes!(list_endpoints, create_endpoint))
        .routes(routes!(get_endpoint, replace_endpoint, delete_endpoint))
        .routes(routes!(rotate_secret))
        .routes(routes!(list_deliveries))
        .routes(routes!(replay_deliveries))
}

/// Read the feed of booking events
///
/// Pass each response's `cursor` as `after` to receive every event that you may read, exactly once.
/// Without `after`, the feed starts at the oldest retained event. With `after=now`, it starts at
/// the next new event.
#[utoipa::path(get, path = "/v1/events", tag = "Events", params(PageQuery), responses((status = 200, body = FeedPage)))]
async fn list_events(
    State(app): State<App>,
    Auth(caller): Auth,
    Query(page): Query<PageQuery>,
) -> Result<Json<FeedPage>> {
    Ok(Json(app.ledger().outbox().read_feed(&caller, &page.into()).await?))
}

/// Create a webhook endpoint
///
/// Deliveries are signed according to the Standard Webhooks specification. Store the response's
/// `secret`: it is not returned again.
#[utoipa::path(
    post, path = "/v1/webhook-endpoints", tag = "Events", request_body = EndpointSettings,
    responses((status = 201, body = Endpoint))
)]
async fn create_endpoint(
    State(app): State<App>,
    Auth(caller): Auth,
    Body(settings): Body<EndpointSettings>,
) -> Result<(StatusCode, Json<Endpoint>)> {
    let endpoint =
        app.ledger().outbox().create_endpoint(&caller, &settings, &app.webhook_allowlist).await?;
    Ok((StatusCode::CREATED, Json(endpoint)))
}

/// List webhook endpoints
#[utoipa::path(
    get, path = "/v1/webhook-endpoints", tag = "Events", params(PageQuery), responses((status = 200, body = Page<Endpoint>))
)]
async fn list_endpoints(
    State(app): State<App>,
    Auth(caller): Auth,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<Endpoint>>> {
    Ok(Json(app.ledger().outbox().list_endpoints(&caller, &page.into()).await?))
}

/// Read a webhook endpoint
#[utoipa::path(
    get, path = "/v1/webhook-endpoints/{id}", tag = "Events", params(("id" = EndpointId, Path)),
    responses((status = 200, body = Endpoint))
)]
async fn get_endpoint(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<EndpointId>,
) -> Result<Json<Endpoint>> {
    Ok(Json(app.ledger().outbox().get_endpoint(&caller, id).await?))
}

/// Replace a webhook endpoint's settings
#[utoipa::path(
    put, path = "/v1/webhook-endpoints/{id}", tag = "Events", params(("id" = EndpointId, Path)),
    request_body = EndpointSettings, responses((status = 200, body = Endpoint))
)]
async fn replace_endpoint(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<EndpointId>,
    Body(settings): Body<EndpointSettings>,
) -> Result<Json<Endpoint>> {
    Ok(Json(
        app.ledger()
            .outbox()
            .replace_endpoint(&caller, id, &settings, &app.webhook_allowlist)
            .await?,
    ))
}

/// Delete a webhook endpoint
#[utoipa::path(
    delete, path = "/v1/webhook-endpoints/{id}", tag = "Events", params(("id" = EndpointId, Path)),
    responses((status = 200, body = Endpoint))
)]
async fn delete_endpoint(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<EndpointId>,
) -> Result<Json<Endpoint>> {
    Ok(Json(app.ledger().outbox().delete_endpoint(&caller, id).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Rotation {}

/// Rotate a webhook endpoint's secret
///
/// For one day, deliveries are also signed with the old secret.
#[utoipa::path(
    post, path = "/v1/webhook-endpoints/{id}/secret", tag = "Events", params(("id" = EndpointId, Path)),
    request_body = inline(Rotation), responses((status = 200, body = Endpoint))
)]
async fn rotate_secret(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<EndpointId>,
    Body(Rotation {}): Body<Rotation>,
) -> Result<Json<Endpoint>> {
    Ok(Json(app.ledger().outbox().rotate_secret(&caller, id).await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct DeliveryQuery {
    event_id: Option<EventId>,
    booking_id: Option<BookingId>,
    status: Option<DeliveryStatus>,
    /// Only deliveries that were queued at or after this time.
    since: Option<Timestamp>,
    #[param(minimum = 1, maximum = 500)]
    limit: Option<u16>,
    after: Option<String>,
}

/// Read an endpoint's delivery log, newest first
#[utoipa::path(
    get, path = "/v1/webhook-endpoints/{id}/deliveries", tag = "Events", params(("id" = EndpointId, Path), DeliveryQuery),
    responses((status = 200, body = Page<Delivery>))
)]
async fn list_deliveries(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<EndpointId>,
    Query(query): Query<DeliveryQuery>,
) -> Result<Json<Page<Delivery>>> {
    let DeliveryQuery { event_id, booking_id, status, since, limit, after } = query;
    let filter = DeliveryFilter { event_id, booking_id, status, since };
    Ok(Json(
        app.ledger()
            .outbox()
            .list_deliveries(&caller, id, &filter, &Paging { limit, after })
            .await?,
    ))
}

#[derive(Serialize, ToSchema)]
struct ReplayCount {
    /// The number of deliveries that were queued again.
    replayed: u64,
}

/// Send deliveries again
#[utoipa::path(
    post, path = "/v1/webhook-endpoints/{id}/replay", tag = "Events", params(("id" = EndpointId, Path)),
    request_body = DeliveryFilter, responses((status = 200, body = ReplayCount))
)]
async fn replay_deliveries(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<EndpointId>,
    Body(filter): Body<DeliveryFilter>,
) -> Result<Json<ReplayCount>> {
    Ok(Json(ReplayCount {
        replayed: app.ledger().outbox().replay_deliveries(&caller, id, &filter).await?,
    }))
}
