//! Reads a payment method that has not been charged yet.

use roomnight_domain::types::PaymentMethod;
use serde::Deserialize;

use crate::{Error, Stripe};

#[derive(Deserialize)]
struct PaymentMethodObject {
    card: Option<CardObject>,
}

#[derive(Deserialize)]
struct CardObject {
    last4: String,
}

impl Stripe {
    /// Returns `None` if `method` is not a card.
    pub async fn get_card_last4(&self, method: &PaymentMethod) -> Result<Option<String>, Error> {
        let path = format!("payment_methods/{method}");
        let object: PaymentMethodObject = self.get("payment_methods", &path, &[]).await?;
        Ok(object.card.map(|card| card.last4))
    }
}
