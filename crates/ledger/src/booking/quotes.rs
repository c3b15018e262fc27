//! Creating, storing and pruning quotes.

use futures::future::BoxFuture;
use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    booking::Booking,
    pricing::{Quote, QuoteRequest, require_field},
    types::{Caller, Code, DomainError, QuoteId},
};
use sqlx::types::Json;

use crate::{Ledger, Result};

impl Ledger {
    /// Prices a new stay, or a change to a booking if `request.booking_id` is set.
    pub fn quote<'a>(
        &'a self,
        caller: &'a Caller,
        request: &'a QuoteRequest,
    ) -> BoxFuture<'a, Result<Quote>> {
        Box::pin(async move {
            let booking = match request.booking_id {
                Some(id) => Some(self.get_booking(caller, id).await?),
                None => None,
            };
            let hotel = require_field(
                "hotel",
                booking.as_ref().map(|booking| &booking.hotel).or(request.hotel.as_ref()),
            )?;
            if request.hotel.as_ref().is_some_and(|named| named != hotel) {
                return Err(DomainError::invalid("hotel", "is not the booking's hotel").into());
            }
            let hotel_id = self.authorize_hotel(caller, hotel).await?;
            let _permit = self.admission.acquire_read_permit(hotel_id).await?;
            let price = || self.compute_quote(caller, hotel, request, booking.as_ref());
            let quote = match self.retry_after_expiring_holds(hotel_id, price).await {
                Err(error) if booking.is_none() => {
                    return Err(self
                        .add_alternatives(&caller.principal, hotel, request, error)
                        .await);
                }
                quote => quote?,
            };
            let store = sqlx::query!(
                "INSERT INTO quotes VALUES ($1, $2, $3, $4)",
                quote.id.hotel().0,
                quote.id.to_string(),
                quote.expires_at.to_sqlx() as _,
                Json(&quote) as _
            );
            store.execute(&self.pool).await?;
            if booking.is_none() {
                self.count_quote(hotel);
            }
            Ok(quote)
        })
    }

    async fn compute_quote(
        &self,
        caller: &Caller,
        hotel: &Code,
        request: &QuoteRequest,
        booking: Option<&Booking>,
    ) -> Result<Quote> {
        let principal = &caller.principal;
        let guest = request.guest_ref.as_ref().map(|guest| (principal.id, guest));
        let found = self
            .load_catalogue(hotel, guest, &|config| request.build_scope(config, booking))
            .await?;
        Ok(match booking {
            Some(booking) => found.catalogue.quote_change(principal, request, booking),
            None => {
                let replaced = found.guests_hold.filter(Booking::is_replaceable);
                found.catalogue.quote(principal, request, replaced.as_ref())
            }
        }?)
    }

    pub(crate) async fn find_quote(&self, id: QuoteId) -> Result<Option<Quote>> {
        let quote = sqlx::query_scalar!(
            r#"SELECT quote AS "quote: Json<Quote>" FROM quotes WHERE (hotel_id, id) = ($1, $2)"#,
            id.hotel().0,
            id.to_string()
        );
        Ok(quote.fetch_optional(&self.pool).await?.map(|Json(quote)| quote))
    }

    /// Deletes a batch of quotes that expired over a day ago. Until then, using one fails with
    /// "expired" instead of "not found".
    pub async fn prune_quotes(&self) -> Result<()> {
        let prune = sqlx::query!(
            "DELETE FROM quotes WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM quotes WHERE expires_at < now() - interval '1 day'
                ORDER BY expires_at LIMIT 10000 FOR UPDATE SKIP LOCKED
            ))"
        );
        prune.execute(&self.pool).await?;
        Ok(())
    }
}
