//! Time-driven changes to bookings: expiring holds, and processing work that has become due.

use futures::{StreamExt, TryStreamExt, future::BoxFuture, stream};
use roomnight_domain::types::{BookingId, HotelId};
use sqlx::types::Json;

use crate::{Error, Ledger, Result};

const EXPIRY_BATCH_SIZE: usize = 500;
const DUE_BATCH_SIZE: usize = 200;
/// Midnight completes all of a hotel chain's stays at once, which must leave connections for
/// requests.
const BACKGROUND_CONCURRENCY: usize = 2;

impl Ledger {
    /// Releases a batch of expired holds in any hotel. Returns whether there may be more.
    pub async fn expire_holds(&self) -> Result<bool> {
        Ok(self.expire_hold_batch(None).await? == EXPIRY_BATCH_SIZE)
    }

    /// Releases all expired holds of `hotel`. Returns whether there were any.
    pub(crate) fn expire_hotel_holds(&self, hotel: HotelId) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async move {
            let first = self.expire_hold_batch(Some(hotel)).await?;
            // Repeat only after a full batch, because in a busy hotel another hold expires during
            // every batch.
            while first == EXPIRY_BATCH_SIZE
                && self.expire_hold_batch(Some(hotel)).await? == EXPIRY_BATCH_SIZE
            {}
            Ok(first > 0)
        })
    }

    /// Returns the number of bookings in the batch.
    async fn expire_hold_batch(&self, hotel: Option<HotelId>) -> Result<usize> {
        // The random order makes it unlikely that two processes work on the same booking.
        let expired = sqlx::query_scalar!(
            r#"SELECT to_json(id) AS "id!: Json<BookingId>" FROM (
                SELECT id FROM bookings WHERE lapses_at <= now() AND hotel_id = coalesce($1, hotel_id) AND id <> ALL ($3)
                ORDER BY lapses_at LIMIT $2
            ) lapsed ORDER BY random()"#,
            hotel.map(|hotel| hotel.0),
            EXPIRY_BATCH_SIZE as i64,
            &self.unreadable_reports.list_ids()
        );
        let expired = expired.fetch_all(&self.pool).await?.into_iter().map(|Json(id)| id).collect();
        // With `hotel`, this runs under a request's permit, which covers one connection.
        self.apply_elapsed_time(expired, if hotel.is_some() { 1 } else { BACKGROUND_CONCURRENCY })
            .await
    }

    /// Returns a batch of the bookings that have work due: a balance, a retry or the end of a stay.
    pub async fn list_due_bookings(&self) -> Result<Vec<BookingId>> {
        // The random order makes it unlikely that two workers work on the same booking.
        let due = sqlx::query_scalar!(
            r#"SELECT to_json(id) AS "id!: Json<BookingId>" FROM (
                SELECT id FROM bookings WHERE due_at <= now() AND id <> ALL ($2) ORDER BY due_at LIMIT $1
            ) due ORDER BY random()"#,
            DUE_BATCH_SIZE as i64,
            &self.unreadable_reports.list_ids()
        );
        Ok(due.fetch_all(&self.pool).await?.into_iter().map(|Json(id)| id).collect())
    }

    /// Processes a batch of due work. For a payment, that means recording an operation. Returns
    /// whether there may be more.
    pub async fn process_due_bookings(&self) -> Result<bool> {
        Ok(self.apply_elapsed_time(self.list_due_bookings().await?, BACKGROUND_CONCURRENCY).await?
            == DUE_BATCH_SIZE)
    }

    /// Returns the number of `bookings`.
    async fn apply_elapsed_time(
        &self,
        bookings: Vec<BookingId>,
        concurrency: usize,
    ) -> Result<usize> {
        let count = bookings.len();
        let process_booking = |id| async move {
            match self.load_and_expire_booking(id).await {
                Ok(_) | Err(Error::Unreadable(_)) => Ok(()),
                Err(error) => Err(error),
            }
        };
        stream::iter(bookings)
            .map(Ok)
            .try_for_each_concurrent(concurrency, process_booking)
            .await?;
        Ok(count)
    }
}
