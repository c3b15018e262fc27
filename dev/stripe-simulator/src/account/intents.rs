//! Creating and cancelling payment intents and setup intents.

use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Account;
use super::journal::Span;
use super::methods::PaymentMethod;
use super::table::Table;
use crate::cards::Decline;
use crate::error::ApiError;
use crate::objects::IntentStatus::{
    Canceled, RequiresConfirmation, RequiresPaymentMethod, Succeeded,
};
use crate::objects::{CancellationReason, Intent, Metadata, Usage};
use crate::token::generate_token;

/// The behaviour that differs between a payment intent and a setup intent.
pub trait Purpose: Clone + Serialize + DeserializeOwned {
    /// Stripe's name for the object. Its events and error codes start with it.
    const OBJECT: &str;
    const ID_PREFIX: &str;
    /// The suffix of the event type for a failed attempt.
    const FAILURE_EVENT: &str;
    /// Whether it can charge, and so has a `latest_charge` and can be confirmed `off_session`.
    const CAN_CHARGE: bool;

    fn get_table(account: &Account) -> Table<'_, Intent<Self>>;
    fn store(account: &mut Account, intent: Intent<Self>) -> io::Result<Span>;
    /// Returns the usage that the card is saved for, or `None` if the intent does not save it.
    fn usage(&self) -> Option<Usage>;
    fn set_error(&mut self, error: Option<Value>);

    /// Applies the issuer's decision: `decline` if it is given, or else the test card's outcome.
    fn authorize(
        account: &mut Account,
        intent: Intent<Self>,
        method: PaymentMethod,
        decline: Option<Decline>,
    ) -> Result<Intent<Self>, ApiError>;

    /// Releases the funds that a cancelled intent had authorized.
    fn release_funds(&mut self, _: &mut Account) -> Result<(), ApiError> {
        Ok(())
    }
}

pub struct NewIntent<P> {
    pub purpose: P,
    pub customer: Option<String>,
    /// A test card's token, or the id of a payment method.
    pub payment_method: Option<String>,
    pub description: Option<String>,
    pub metadata: Metadata,
}

impl Account {
    pub fn create_intent<P: Purpose>(&mut self, new: NewIntent<P>) -> Result<Intent<P>, ApiError> {
        let customer = new.customer.as_deref();
        self.check_customer(customer)?;
        let method =
            new.payment_method.map(|id| self.get_usable_method(&id, customer)).transpose()?;
        let intent = Intent {
            id: generate_token(P::ID_PREFIX),
            created: self.now,
            status: match method {
                Some(_) => RequiresConfirmation,
                None => RequiresPaymentMethod,
            },
            purpose: new.purpose,
            customer: new.customer,
            payment_method: method.map(|method| method.id),
            next_action: None,
            cancellation_reason: None,
            description: new.description,
            metadata: new.metadata,
            livemode: false,
        };
        P::store(self, intent.clone())?;
        Ok(intent)
    }

    pub fn cancel_intent<P: Purpose>(
        &mut self,
        id: &str,
        reason: Option<CancellationReason>,
    ) -> Result<Intent<P>, ApiError> {
        let mut intent = P::get_table(self).get(id)?;
        if matches!(intent.status, Succeeded | Canceled) {
            return Err(unexpected_state_error(&intent, "canceled"));
        }
        intent.purpose.release_funds(self)?;
        intent.status = Canceled;
        intent.next_action = None;
        intent.cancellation_reason = reason;
        self.update_intent(intent, "canceled")
    }

    /// Stores `intent` and emits the event `<object>.<event_suffix>`.
    pub(super) fn update_intent<P: Purpose>(
        &mut self,
        intent: Intent<P>,
        event_suffix: &str,
    ) -> Result<Intent<P>, ApiError> {
        let span = P::store(self, intent.clone())?;
        self.emit_event(&format!("{}.{event_suffix}", P::OBJECT), span)?;
        Ok(intent)
    }
}

pub(super) fn unexpected_state_error<P: Purpose>(intent: &Intent<P>, action: &str) -> ApiError {
    let status = json!(intent.status);
    ApiError::invalid_state(format!("An intent that is {status} cannot be {action}."))
        .with_code(&format!("{}_unexpected_state", P::OBJECT))
        .with_field(P::OBJECT, intent)
}
