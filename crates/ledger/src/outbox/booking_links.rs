//! The link from a mail to its booking: each principal's URL, and the token that authenticates it.

use data_encoding::HEXLOWER;
use hmac::{Hmac, KeyInit, Mac};
use roomnight_domain::{
    booking::Booking,
    events::BookingUrl,
    types::{BookingId, Caller},
};
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use utoipa::ToSchema;

use super::Outbox;
use crate::{AdmissionKey, Result};

const TOKEN_BYTES: usize = 16;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MailSettings {
    /// The page to which mail links. With `null`, the worker's `ROOMNIGHT_BOOKING_URL` applies.
    pub booking_url: Option<BookingUrl>,
}

/// The HMAC key of link tokens. Not `Debug`, so that it cannot be logged.
#[derive(Deserialize)]
pub(crate) struct LinkSecret(String);

impl LinkSecret {
    /// The MAC covers the guest's address, so correcting or erasing it revokes the links sent to
    /// it.
    fn compute_mac(&self, booking: &Booking) -> Option<Hmac<Sha256>> {
        let message = format!("{} {}", booking.id, booking.guest.as_ref()?.email);
        Some(Hmac::new_from_slice(self.0.as_bytes()).ok()?.chain_update(message))
    }

    pub(crate) fn create_token(&self, booking: &Booking) -> Option<String> {
        Some(HEXLOWER.encode(&self.compute_mac(booking)?.finalize().into_bytes()[..TOKEN_BYTES]))
    }

    fn verify_token(&self, booking: &Booking, token: &str) -> bool {
        let tag = HEXLOWER.decode(token.as_bytes()).ok().filter(|tag| tag.len() == TOKEN_BYTES);
        let pair = tag.zip(self.compute_mac(booking));
        pair.is_some_and(|(tag, mac)| mac.verify_truncated_left(&tag).is_ok())
    }
}

impl Outbox<'_> {
    /// Sets the mail settings for all bookings of the caller's principal, from their next mail on.
    pub async fn put_mail_settings(self, caller: &Caller, settings: &MailSettings) -> Result<()> {
        let upsert = sqlx::query!(
            "INSERT INTO mail_settings (principal_id, booking_url) VALUES ($1, $2)
            ON CONFLICT (principal_id) DO UPDATE SET booking_url = excluded.booking_url",
            caller.principal.id.0,
            settings.booking_url.as_ref().map(BookingUrl::to_string)
        );
        upsert.execute(self.pool).await?;
        Ok(())
    }

    /// Returns whether `token` is the one that is mailed to the booking's current address.
    pub async fn verify_link_token(
        self,
        caller: &Caller,
        id: BookingId,
        token: &str,
    ) -> Result<bool> {
        let booking = self.ledger.get_booking(caller, id).await?;
        let _permit = self.ledger.admission.acquire_permit(AdmissionKey::Hotel(id.hotel())).await?;
        let secret = sqlx::query_scalar!("SELECT secret FROM link_secret");
        Ok(LinkSecret(secret.fetch_one(self.pool).await?).verify_token(&booking, token))
    }
}
