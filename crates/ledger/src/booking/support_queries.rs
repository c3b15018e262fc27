//! Queries for the support desk's overview of pending work.

use roomnight_domain::{
    booking::Booking,
    types::{Caller, Permission},
};
use sqlx::types::Json;

use crate::{Ledger, Result, auth::get_hotel_filter, db::Decoded};

impl Ledger {
    /// Returns the bookings of the `limit` oldest unfinished operations.
    pub async fn list_bookings_in_flight(
        &self,
        caller: &Caller,
        limit: u16,
    ) -> Result<Vec<Booking>> {
        caller.require_permission(Permission::Support)?;
        let bookings = sqlx::query_scalar!(
            r#"SELECT to_json(document) AS "booking!: Json<Decoded<Booking>>" FROM (
                SELECT DISTINCT * FROM (
                    SELECT hotel_id, booking_id FROM operations WHERE check_at IS NOT NULL
                      AND ($1::text[] IS NULL OR hotel_id IN (SELECT id FROM hotels WHERE code = ANY ($1)))
                    ORDER BY requested_at LIMIT $2
                ) oldest
            ) busy, LATERAL (
                SELECT * FROM booking_documents WHERE (hotel_id, id) = (busy.hotel_id, booking_id) OFFSET 0
            ) document"#,
            get_hotel_filter(caller) as _,
            i64::from(limit)
        );
        Ok(self.skip_unreadable(bookings.fetch_all(&self.pool).await?).await)
    }

    /// Counts the open cases, up to `limit`.
    pub async fn count_open_cases(&self, caller: &Caller, limit: u16) -> Result<i64> {
        caller.require_permission(Permission::Support)?;
        let count = sqlx::query_scalar!(
            r#"SELECT count(*) AS "count!" FROM (
                SELECT FROM cases WHERE resolved_at IS NULL
                  AND ($1::text[] IS NULL OR hotel_id IN (SELECT id FROM hotels WHERE code = ANY ($1)))
                LIMIT $2
            ) open"#,
            get_hotel_filter(caller) as _,
            i64::from(limit)
        );
        Ok(count.fetch_one(&self.pool).await?)
    }
}
