//! Payment intents: authorizing and capturing a charge.

use std::io;

use serde_json::Value;

use super::intents::{Purpose, unexpected_state_error};
use super::journal::Span;
use super::methods::PaymentMethod;
use super::table::Table;
use super::{Account, Change};
use crate::cards::{BRAND, Card, Decline, PostCaptureBehavior};
use crate::error::ApiError;
use crate::objects::IntentStatus::{RequiresCapture, Succeeded};
use crate::objects::{
    CaptureMethod, CardDetails, Charge, ChargeStatus, Payment, PaymentIntent, PaymentMethodDetails,
    Usage,
};
use crate::token::generate_token;

const AUTHORIZATION_TTL_SECONDS: i64 = 7 * 24 * 60 * 60;

impl Purpose for Payment {
    const OBJECT: &str = "payment_intent";
    const ID_PREFIX: &str = "pi_";
    const FAILURE_EVENT: &str = "payment_failed";
    const CAN_CHARGE: bool = true;

    fn get_table(account: &Account) -> Table<'_, PaymentIntent> {
        account.intents()
    }

    fn store(account: &mut Account, intent: PaymentIntent) -> io::Result<Span> {
        account.record_change(Change::Intent(intent))
    }

    fn usage(&self) -> Option<Usage> {
        self.setup_future_usage
    }

    fn set_error(&mut self, error: Option<Value>) {
        self.last_payment_error = error;
    }

    fn authorize(
        account: &mut Account,
        mut intent: PaymentIntent,
        method: PaymentMethod,
        decline: Option<Decline>,
    ) -> Result<PaymentIntent, ApiError> {
        let mut charge = account.build_charge(&intent, &method);
        intent.purpose.latest_charge = Some(charge.id.clone());

        if let Some(decline) = decline.or(method.get_card()?.charge_decline) {
            let error = ApiError::declined(decline).with_field("charge", &charge.id);
            charge.status = ChargeStatus::Failed;
            account.record_change(Change::Charge(charge))?;
            return account.fail_attempt(intent, method, error);
        }

        account.accept_method(method, &intent)?;
        intent.status = RequiresCapture;
        intent.purpose.amount_capturable = intent.purpose.amount;
        if intent.purpose.capture_method == CaptureMethod::Manual {
            let capture_before = account.now + AUTHORIZATION_TTL_SECONDS;
            charge.payment_method_details.card.capture_before = Some(capture_before);
            account.record_change(Change::Charge(charge))?;
            account.update_intent(intent, "amount_capturable_updated")
        } else {
            account.record_change(Change::Charge(charge))?;
            account.record_change(Change::Intent(intent.clone()))?;
            account.capture_payment(&intent.id, None)
        }
    }

    fn release_funds(&mut self, account: &mut Account) -> Result<(), ApiError> {
        if self.amount_capturable > 0 {
            let mut charge = account.get_latest_charge(self)?;
            charge.payment_method_details.card.capture_before = None;
            account.record_change(Change::Charge(charge))?;
        }
        self.amount_capturable = 0;
        self.canceled_at = Some(account.now);
        Ok(())
    }
}

impl Account {
    /// Captures `amount`, or the full authorized amount, and releases the remainder.
    pub fn capture_payment(
        &mut self,
        id: &str,
        amount: Option<i64>,
    ) -> Result<PaymentIntent, ApiError> {
        let mut intent = self.intents().get(id)?;
        if intent.status != RequiresCapture {
            return Err(unexpected_state_error(&intent, "captured"));
        }
        let payment = &mut intent.purpose;
        let amount = amount.unwrap_or(payment.amount_capturable);
        if amount > payment.amount_capturable {
            return Err(ApiError::invalid_state("That is more than was authorized.")
                .with_code("amount_too_large")
                .with_param("amount_to_capture"));
        }

        let mut charge = self.get_latest_charge(payment)?;
        charge.captured = true;
        charge.amount_captured = amount;
        self.record_change(Change::Charge(charge.clone()))?;

        payment.amount_capturable = 0;
        payment.amount_received = amount;
        intent.status = Succeeded;
        let intent = self.update_intent(intent, "succeeded")?;

        if get_post_capture_behavior(&charge)? == PostCaptureBehavior::Disputed {
            self.open_dispute(charge, None)?;
        }
        Ok(intent)
    }

    pub(super) fn get_latest_charge(&self, payment: &Payment) -> Result<Charge, ApiError> {
        self.charges().get(payment.latest_charge.as_deref().unwrap_or_default())
    }

    fn build_charge(&self, intent: &PaymentIntent, method: &PaymentMethod) -> Charge {
        let details = CardDetails {
            brand: BRAND.to_owned(),
            last4: method.last4.clone(),
            capture_before: None,
        };
        Charge {
            id: generate_token("ch_"),
            created: self.now,
            status: ChargeStatus::Succeeded,
            payment_intent: intent.id.clone(),
            amount: intent.purpose.amount,
            amount_captured: 0,
            amount_refunded: 0,
            currency: intent.purpose.currency.clone(),
            captured: false,
            refunded: false,
            disputed: false,
            payment_method: method.id.clone(),
            payment_method_details: PaymentMethodDetails { card: details },
        }
    }
}

pub(super) fn get_post_capture_behavior(charge: &Charge) -> Result<PostCaptureBehavior, ApiError> {
    Ok(Card::get_by_last4(&charge.payment_method_details.card.last4)?.post_capture_behavior)
}
