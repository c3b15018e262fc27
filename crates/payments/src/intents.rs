//! Payment intents: create, confirm, capture and cancel.
//!
//! Each call's idempotency key is derived from its object's id, so a resend takes effect once. A
//! failure that Stripe has stored under that key would be replayed forever, so if the intent shows
//! that nothing happened, the call uses a new key. That is safe, because an intent charges at most
//! once.

use roomnight_domain::{
    booking::{Card, CardUsage, Payment},
    payment::{Intent, IntentStatus, OperationRef},
    types::{Amount, Currency, ProviderId},
};
use serde::de::DeserializeOwned;
use uuid::Uuid;

use crate::{
    Error, Stripe,
    cards::is_setup_intent,
    objects::{IntentObject, StripeObject},
    replies::Reply,
    transport::Form,
    units::to_stripe,
};

/// The result of a call on an intent. `intent`, not `error`, determines what happened.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IntentCallResult {
    /// The intent's state after the call.
    pub intent: Intent,
    pub error: Option<Error>,
}

fn generate_retry_key(key: &str) -> String {
    format!("{key}:{}", Uuid::new_v4())
}

fn get_intent_path(id: &ProviderId) -> String {
    format!("{}/{id}", if is_setup_intent(id) { "setup_intents" } else { "payment_intents" })
}

impl Stripe {
    /// Creates an intent for manual capture. It is unconfirmed, so a duplicate is harmless.
    pub async fn create_intent(
        &self,
        operation_ref: OperationRef,
        payment: &Payment,
        card: &Card,
        currency: Currency,
    ) -> Result<Intent, Error> {
        let (amount, currency) = payment.get_provider_amount(currency);
        let (amount, currency) =
            (to_stripe(amount, currency)?.to_string(), currency.code().to_lowercase());
        let customer = match &card.usage {
            CardUsage::Once => None,
            CardUsage::ToSave(_) => Some(self.create_customer(operation_ref).await?),
            CardUsage::Saved { customer } => Some(customer.clone()),
        };
        let (booking_id, operation_id) =
            (operation_ref.booking_id.to_string(), operation_ref.operation_id.to_string());
        let mut form = vec![
            ("allowed_payment_method_types[]", "card"),
            ("payment_method", card.method.as_str()),
            ("metadata[booking_id]", &booking_id),
            ("metadata[operation_id]", &operation_id),
            ("expand[]", "payment_method"),
        ];
        let mut key = format!("create:{}", payment.id);
        // A retry may have created another customer, and the parameters under one key must not
        // change.
        if let Some(customer) = &customer {
            form.push(("customer", customer.as_str()));
            key = format!("{key}:{customer}");
        }
        if payment.is_card_setup() {
            form.push(("metadata[currency]", &currency));
            return self.create_setup_intent(&key, &form).await;
        }
        form.extend([("amount", &*amount), ("currency", &currency), ("capture_method", "manual")]);
        if matches!(card.usage, CardUsage::ToSave(_)) {
            form.push(("setup_future_usage", "off_session"));
        }
        self.create_object::<IntentObject>("payment_intents", &key, &form).await?.try_into_domain()
    }

    /// Creates an object of which a duplicate is harmless.
    pub(crate) async fn create_object<T: DeserializeOwned>(
        &self,
        path: &'static str,
        key: &str,
        form: &Form<'_>,
    ) -> Result<T, Error> {
        let reply: Reply<T> = self.post(path, path, key, form).await;
        if reply.is_replay && matches!(reply.result, Err(Error::Failed { .. })) {
            return self.post(path, path, &generate_retry_key(key), form).await.result;
        }
        reply.result
    }

    pub async fn get_intent(&self, id: &ProviderId) -> Result<Intent, Error> {
        self.get::<IntentObject>("retrieve", &get_intent_path(id), &[]).await?.try_into_domain()
    }

    pub async fn confirm_intent(
        &self,
        id: &ProviderId,
        card: &Card,
    ) -> Result<IntentCallResult, Error> {
        let mut form =
            Vec::from_iter(card.return_url.as_ref().map(|url| ("return_url", url.as_str())));
        form.extend(card.is_off_session().then_some(("off_session", "true")));
        self.send_intent_action("confirm", id, &form, |status| *status == IntentStatus::Unconfirmed)
            .await
    }

    /// Captures the whole authorized amount, or only `partial_amount` and releases the rest.
    pub async fn capture_intent(
        &self,
        id: &ProviderId,
        partial_amount: Option<(Amount, Currency)>,
    ) -> Result<IntentCallResult, Error> {
        let partial_amount =
            partial_amount.map(|(amount, currency)| to_stripe(amount, currency)).transpose()?;
        let partial_amount = partial_amount.map(|amount| amount.to_string());
        let form =
            Vec::from_iter(partial_amount.as_deref().map(|amount| ("amount_to_capture", amount)));
        self.send_intent_action("capture", id, &form, |status| *status == IntentStatus::Authorized)
            .await
    }

    pub async fn cancel_intent(&self, id: &ProviderId) -> Result<IntentCallResult, Error> {
        let is_live = |status: &IntentStatus| {
            !matches!(status, IntentStatus::Canceled | IntentStatus::Captured(_))
        };
        self.send_intent_action("cancel", id, &[], is_live).await
    }

    /// Sends `action` for intent `id`. Fails only if the intent cannot be read afterwards.
    /// `had_no_effect` tells from the intent's status whether a replayed call must be sent again.
    async fn send_intent_action(
        &self,
        action: &'static str,
        id: &ProviderId,
        form: &Form<'_>,
        had_no_effect: fn(&IntentStatus) -> bool,
    ) -> Result<IntentCallResult, Error> {
        let path = format!("{}/{action}", get_intent_path(id));
        let send = |key: String| {
            let path = &path;
            async move {
                let Reply { result, is_replay } =
                    self.post::<IntentObject>(action, path, &key, form).await;
                let attempt = match result {
                    Ok(intent) if !is_replay => {
                        IntentCallResult { intent: intent.try_into_domain()?, error: None }
                    }
                    result => {
                        IntentCallResult { intent: self.get_intent(id).await?, error: result.err() }
                    }
                };
                Ok::<_, Error>((attempt, is_replay))
            }
        };
        let key = format!("{action}:{id}");
        match send(key.clone()).await? {
            (attempt, true) if had_no_effect(&attempt.intent.status) => {
                Ok(send(generate_retry_key(&key)).await?.0)
            }
            (attempt, _) => Ok(attempt),
        }
    }
}
