//! Verifies the signatures of Stripe's webhooks.

use hmac::{Hmac, KeyInit, Mac};
use roomnight_domain::{payment::ProviderEvent, types::Timestamp};
use secrecy::{ExposeSecret, SecretString};
use sha2::Sha256;

use crate::objects::{EventObject, StripeObject};

const TOLERANCE_SECONDS: u64 = 300;

/// A webhook endpoint's `whsec_…` secret.
#[derive(Debug, Clone)]
pub struct WebhookSecret(pub SecretString);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WebhookError {
    #[error("the Stripe-Signature header is missing or does not match the body")]
    BadSignature,
    #[error("the signature's time is more than {TOLERANCE_SECONDS} seconds from now")]
    Stale,
}

impl WebhookSecret {
    /// Verifies the signature `header` of `body`. Returns `None` for an event that Roomnight
    /// ignores.
    pub fn verify(
        &self,
        header: &str,
        body: &[u8],
        now: Timestamp,
    ) -> Result<Option<ProviderEvent>, WebhookError> {
        let values =
            |name| header.split(',').filter_map(move |item| item.trim().strip_prefix(name));
        let time = values("t=").next().ok_or(WebhookError::BadSignature)?;
        let signed = Hmac::<Sha256>::new_from_slice(self.0.expose_secret().as_bytes())
            .map_err(|_| WebhookError::BadSignature)?
            .chain_update(time)
            .chain_update(".")
            .chain_update(body);
        let mut signatures = values("v1=").filter_map(|signature| hex::decode(signature).ok());
        if !signatures.any(|signature| signed.clone().verify_slice(&signature).is_ok()) {
            return Err(WebhookError::BadSignature);
        }
        if !time.parse().is_ok_and(|time: i64| time.abs_diff(now.as_second()) <= TOLERANCE_SECONDS)
        {
            return Err(WebhookError::Stale);
        }
        Ok(serde_json::from_slice(body).ok().and_then(EventObject::into_domain))
    }
}
