//! Guests' reviews. A change to one changes its hotel's rating, so it adds an outbox entry.

use roomnight_domain::{
    hotel::{Review, ReviewRequest},
    types::{BookingId, Caller, Code, DomainError, LongText, Role},
};
use sqlx::types::Json;

use crate::{
    Ledger, Result,
    db::{Page, Paging, UpsertResult},
    inventory::InventoryChange,
};

impl Ledger {
    /// A stay has one review, so a second replaces the first.
    pub async fn put_review(
        &self,
        caller: &Caller,
        id: BookingId,
        review: &ReviewRequest,
    ) -> Result<(UpsertResult, Review)> {
        reject_hotel_role(caller)?;
        review.check(&self.get_booking(caller, id).await?)?;
        let put = sqlx::query!(
            r#"WITH announced AS (INSERT INTO outbox (hotel_id, changed) VALUES ($1, $5))
            INSERT INTO reviews (hotel_id, booking_id, rating, text)
            -- Under a lock, so that an erasure comes wholly before it or after.
            SELECT $1, $2, $3, CASE WHEN erased_at IS NULL THEN $4 END
            FROM bookings WHERE (hotel_id, id) = ($1, $2) FOR SHARE
            ON CONFLICT (hotel_id, booking_id) DO UPDATE SET (rating, text) = ($3, excluded.text)
            RETURNING to_json(reviews) AS "review!: Json<Review>", created_at = now() AS "is_new!""#,
            id.hotel().0,
            id.to_string(),
            i32::from(review.rating),
            review.text.as_ref().map(LongText::as_str),
            Json(InventoryChange::Config) as _,
        );
        let row = put.fetch_one(&self.pool).await?;
        Ok((if row.is_new { UpsertResult::Created } else { UpsertResult::Replaced }, row.review.0))
    }

    /// Deletes the review of the booking `id`, and returns it.
    pub async fn remove_review(&self, caller: &Caller, id: BookingId) -> Result<Review> {
        reject_hotel_role(caller)?;
        self.get_booking(caller, id).await?;
        let remove = sqlx::query_scalar!(
            r#"WITH removed AS (DELETE FROM reviews WHERE (hotel_id, booking_id) = ($1, $2) RETURNING *),
            announced AS (INSERT INTO outbox (hotel_id, changed) SELECT hotel_id, $3 FROM removed)
            SELECT to_json(removed) AS "review!: Json<Review>" FROM removed"#,
            id.hotel().0,
            id.to_string(),
            Json(InventoryChange::Config) as _,
        );
        Ok(remove.fetch_optional(&self.pool).await?.ok_or(DomainError::NotFound("review"))?.0)
    }

    /// Lists reviews, newest first. Only staff get each review's booking id.
    pub async fn list_reviews(
        &self,
        caller: &Caller,
        hotel: &Code,
        paging: &Paging,
    ) -> Result<Page<Review>> {
        let (hotel_id, _permit) = self.authorize_and_acquire_permit(caller, hotel).await?;
        let rows = sqlx::query!(
            r#"SELECT position, to_json(reviews) AS "review!: Json<Review>" FROM reviews
            WHERE hotel_id = $1 AND position < $2 ORDER BY position DESC LIMIT $3"#,
            hotel_id.0,
            paging.decode_cursor()?.unwrap_or(i64::MAX),
            paging.get_fetch_limit()?,
        );
        let page = paging.build_page(rows.fetch_all(&self.pool).await?, |row| row.position);
        let is_staff = caller.owner_filter().is_none();
        Ok(page.map(|row| Review {
            booking_id: row.review.booking_id.filter(|_| is_staff),
            ..row.review.0
        }))
    }
}

fn reject_hotel_role(caller: &Caller) -> Result<(), DomainError> {
    if caller.principal.role == Role::Hotel {
        return Err(DomainError::Forbidden(
            "a hotel may not write or remove its own reviews".into(),
        ));
    }
    Ok(())
}
