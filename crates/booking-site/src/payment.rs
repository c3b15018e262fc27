//! Sends the commands that may charge a card.

use axum::{
    http::{HeaderMap, header},
    response::{IntoResponse, Redirect, Response},
};
use data_encoding::HEXLOWER;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::{Checkout, Result, responses::Booking};

/// The test cards: form value, payment method token and label. In production, Stripe's card form
/// supplies the token, so no card number reaches this server.
pub(crate) const CARDS: [(&str, &str, &str); 4] = [
    ("success", "pm_card_visa", "Succeeds"),
    ("decline", "pm_card_visa_chargeDeclined", "Is declined"),
    ("challenge", "pm_card_threeDSecure2Required", "Asks for 3-D Secure"),
    ("slow", "pm_card_visa", "Succeeds, with a slow provider"),
];

impl Checkout {
    /// Posts `request` to `path`, paying with the entry of [`CARDS`] that `card` names. For any
    /// other value of `card`, the API uses the saved card if it needs one.
    pub(crate) async fn send_payment_command(
        &self,
        booking: &Booking,
        path: &str,
        form_key: Uuid,
        card: &str,
        headers: &HeaderMap,
        mut request: Value,
    ) -> Result {
        if card == "slow" {
            self.simulator.delay_confirmation(&booking.id, 6).await?;
        }
        let host =
            headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        request["return_url"] =
            format!("http://{host}{}?from_bank=true", booking.get_path()).into();
        request["payment_method"] =
            json!(CARDS.iter().find(|(name, ..)| *name == card).map(|(_, token, _)| token));
        // The Back button can restore a form that was already submitted. Hashing the request into
        // the key makes a resubmission with another card a new request.
        let key = HEXLOWER.encode(&Sha256::digest(format!("{form_key} {request}")));
        Ok(redirect_after_command(&self.api.send_command(path, &key, request).await?))
    }
}

/// Redirects to the bank if 3-D Secure is pending, and otherwise to the booking's page.
pub(crate) fn redirect_after_command(booking: &Booking) -> Response {
    Redirect::to(booking.get_bank_url().unwrap_or(&booking.get_path())).into_response()
}
