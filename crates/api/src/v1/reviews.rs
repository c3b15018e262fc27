//! Routes for guests' reviews.

use axum::{Json, extract::State, http::StatusCode};
use roomnight_domain::{
    hotel::{Review, ReviewRequest},
    types::{BookingId, Code},
};
use roomnight_ledger::Page;
use utoipa_axum::routes;

use super::{PageQuery, Result, Routes, to_status_code};
use crate::{
    App,
    extract::{Auth, Body, Path, Query},
};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(put_review, delete_review)).routes(routes!(list_reviews))
}

/// Review a completed stay
///
/// A stay has one review, so a second replaces the first.
#[utoipa::path(
    put, path = "/v1/bookings/{id}/review", tag = "Reviews", params(("id" = BookingId, Path)),
    request_body = ReviewRequest, responses((status = 201, body = Review), (status = 200, body = Review))
)]
async fn put_review(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<BookingId>,
    Body(review): Body<ReviewRequest>,
) -> Result<(StatusCode, Json<Review>)> {
    let (written, review) = app.ledger().put_review(&caller, id, &review).await?;
    Ok((to_status_code(written), Json(review)))
}

/// Delete a stay's review
#[utoipa::path(
    delete, path = "/v1/bookings/{id}/review", tag = "Reviews", params(("id" = BookingId, Path)),
    responses((status = 200, body = Review))
)]
async fn delete_review(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<BookingId>,
) -> Result<Json<Review>> {
    Ok(Json(app.ledger().remove_review(&caller, id).await?))
}

/// List a hotel's reviews, newest first
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}/reviews", tag = "Reviews", params(("hotel" = Code, Path), PageQuery),
    responses((status = 200, body = Page<Review>))
)]
async fn list_reviews(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<Review>>> {
    Ok(Json(app.ledger().list_reviews(&caller, &hotel, &page.into()).await?))
}
