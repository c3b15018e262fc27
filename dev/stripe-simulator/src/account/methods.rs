//! Payment methods. Each can be used for one attempt, unless that attempt saves it on a customer.

use std::io;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::intents::Purpose;
use super::{Account, Change};
use crate::cards::{BRAND, Card};
use crate::error::ApiError;
use crate::objects::{Intent, Usage};
use crate::token::generate_token;

/// A payment method as the journal stores it, including state that Stripe's API does not expose.
#[derive(Clone, Serialize, Deserialize)]
pub struct PaymentMethod {
    pub id: String,
    pub created: i64,
    pub last4: String,
    /// Whether the issuer has approved off-session charges.
    pub set_up: bool,
    used: bool,
    saved_on: Option<String>,
}

impl PaymentMethod {
    pub fn get_card(&self) -> Result<&'static Card, ApiError> {
        Card::get_by_last4(&self.last4)
    }
}

impl Account {
    pub fn render_method(&self, method: &PaymentMethod) -> Value {
        json!({
            "id": method.id,
            "object": "payment_method",
            "created": method.created,
            "type": "card",
            "card": {"brand": BRAND, "last4": method.last4},
            "customer": self.find_owner(method),
            "livemode": false,
        })
    }

    /// Returns the payment method `id`. A test card's token creates a new method on each call.
    pub fn get_method(&mut self, id: &str) -> Result<PaymentMethod, ApiError> {
        match Card::find_by_token(id) {
            Some(card) => Ok(self.create_method(card)?),
            None => self.methods().get(id),
        }
    }

    /// Returns the payment method `id`, or an error if an intent of `customer` may not use it.
    pub(super) fn get_usable_method(
        &mut self,
        id: &str,
        customer: Option<&str>,
    ) -> Result<PaymentMethod, ApiError> {
        let method = self.get_method(id).map_err(|error| error.with_param("payment_method"))?;
        let message = match self.find_owner(&method) {
            Some(owner) if Some(owner) != customer => {
                format!("This payment method belongs to {owner}. Give that as the customer.")
            }
            None if method.used => {
                "This payment method has been used and is saved on no customer.".to_owned()
            }
            _ => return Ok(method),
        };
        Err(ApiError::invalid_state(message).with_param("payment_method"))
    }

    /// Marks `method` as used by the approved `intent`, and saves it if the intent requests that.
    pub(super) fn accept_method<P: Purpose>(
        &mut self,
        mut method: PaymentMethod,
        intent: &Intent<P>,
    ) -> io::Result<()> {
        if let Some(usage) = intent.purpose.usage() {
            method.saved_on = method.saved_on.or_else(|| intent.customer.clone());
            method.set_up |= usage == Usage::OffSession;
        }
        self.mark_method_used(method)
    }

    pub(super) fn mark_method_used(&mut self, method: PaymentMethod) -> io::Result<()> {
        self.record_change(Change::Method(PaymentMethod { used: true, ..method })).map(drop)
    }

    fn create_method(&mut self, card: &Card) -> io::Result<PaymentMethod> {
        let method = PaymentMethod {
            id: generate_token("pm_"),
            created: self.now,
            last4: card.last4.to_owned(),
            set_up: false,
            used: false,
            saved_on: None,
        };
        self.record_change(Change::Method(method.clone()))?;
        Ok(method)
    }

    /// Returns the customer that `method` is attached to. Deleting a customer detaches its methods.
    fn find_owner<'a>(&self, method: &'a PaymentMethod) -> Option<&'a str> {
        method.saved_on.as_deref().filter(|customer| self.get_active_customer(customer).is_ok())
    }
}
