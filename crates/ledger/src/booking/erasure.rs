//! Erasing guests' personal data: on request, and after their hotel's retention period.

use roomnight_domain::{
    booking::Booking,
    types::{Actor, BookingId, Caller, DomainError, Email, ShortText, split_search_words},
};
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use utoipa::ToSchema;

use crate::{Error, Ledger, Result, auth::get_hotel_filter};

/// Identifies a guest by `email`, `guest_ref` or both.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ErasureRequest {
    pub email: Option<Email>,
    /// A `guest_ref` is specific to the web tier that sent it, so it matches only that principal's
    /// bookings.
    pub guest_ref: Option<ShortText>,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct ErasureReport {
    pub erased: Vec<BookingId>,
    /// The bookings that could not be erased. Repeat the request once they have ended.
    pub kept: Vec<RetainedBooking>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct RetainedBooking {
    pub booking_id: BookingId,
    pub reason: String,
}

impl Ledger {
    pub async fn erase_booking(&self, caller: &Caller, id: BookingId) -> Result<Booking> {
        // A web tier may name the guest as the actor, and that name must not be stored.
        let person = caller.person.clone().filter(|_| caller.owner_filter().is_none());
        self.edit_booking(&Caller { person, ..caller.clone() }, id, Booking::erase_personal_data)
            .await
    }

    /// Erases one guest from every booking and waitlist entry that `caller` may read.
    pub async fn erase_guest(
        &self,
        caller: &Caller,
        guest: &ErasureRequest,
    ) -> Result<ErasureReport> {
        if guest.email.is_none() && guest.guest_ref.is_none() {
            return Err(
                DomainError::invalid("email", "is required, unless guest_ref is given").into()
            );
        }
        let email = guest.email.as_ref().map(Email::as_str);
        let found = sqlx::query_scalar!(
            r#"WITH allowed AS (
                SELECT id FROM hotels WHERE $1::text[] IS NULL OR code = ANY ($1)
            ), wishes AS (
                UPDATE waitlist SET wish = wish - '{guest,guest_ref}'::text[]
                WHERE hotel_id IN (TABLE allowed) AND principal_id = coalesce($2, principal_id)
                  AND (lower(wish #>> '{guest,email}') = lower($3) OR (principal_id, wish ->> 'guest_ref') = ($5, $6))
            )
            SELECT to_json(id) AS "id!: Json<BookingId>" FROM (
                SELECT b.* FROM search_terms t, LATERAL (
                    SELECT hotel_id, id, principal_id FROM bookings
                    WHERE (hotel_id, id) = (t.hotel_id, t.booking_id) AND lower(guest ->> 'email') = lower($3) OFFSET 0
                ) b WHERE term = $4
                UNION
                SELECT hotel_id, id, principal_id FROM bookings WHERE (principal_id, guest_ref) = ($5, $6)
            ) found
            WHERE hotel_id IN (TABLE allowed) AND principal_id = coalesce($2, principal_id) ORDER BY id"#,
            get_hotel_filter(caller) as _,
            caller.owner_filter().map(|principal| principal.0),
            email,
            email.and_then(|email| split_search_words(email).next()),
            caller.principal.id.0,
            guest.guest_ref.as_ref().map(ShortText::as_str)
        );
        let mut report = ErasureReport::default();
        for Json(booking_id) in found.fetch_all(&self.pool).await? {
            match self.erase_booking(caller, booking_id).await {
                Ok(_) => report.erased.push(booking_id),
                Err(Error::Refused(error)) => {
                    report.kept.push(RetainedBooking { booking_id, reason: error.to_string() })
                }
                Err(Error::Unreadable(error)) => {
                    report.kept.push(RetainedBooking { booking_id, reason: error.to_string() })
                }
                Err(error) => return Err(error),
            }
        }
        Ok(report)
    }

    /// Erases a batch of the bookings whose retention period is over. Returns whether it erased
    /// any.
    pub async fn erase_bookings_past_retention(&self) -> Result<bool> {
        let expired = sqlx::query_scalar!(
            r#"SELECT to_json(old.id) AS "id!: Json<BookingId>" FROM hotels, LATERAL (
                SELECT id FROM bookings WHERE hotel_id = hotels.id AND erased_at IS NULL AND id <> ALL ($1)
                  AND check_out < rolled_on - (settings -> 'retention_days')::int
                ORDER BY check_out LIMIT 200
            ) old LIMIT 1000"#,
            &self.unreadable_reports.list_ids()
        );
        let mut has_erased = false;
        for Json(id) in expired.fetch_all(&self.pool).await? {
            let erase = |booking: &mut Booking, now| {
                booking.erase_after_retention(&Actor::roomnight(), now)
            };
            match self.update_booking(id, &erase).await {
                // The booking has unfinished operations or needs repair. A later run finds it
                // again.
                Err(Error::Refused(_) | Error::Unreadable(_)) => {}
                erased => has_erased = erased.map(|_| true)?,
            }
        }
        Ok(has_erased)
    }
}
