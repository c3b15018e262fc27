//! Paying toward the balance on request, by card or at the front desk.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Booking, payment_creation::PaymentOptions};
use crate::{
    events::EventKind,
    payment::{Exchange, ExchangeRate, OperationParams},
    pricing::require_field,
    types::{
        Actor, Amount, Currency, DomainError, OperationId, PaymentMethod, ReturnUrl, ShortText,
        add_seconds,
    },
};

/// The timeout for a payment that holds no rooms, including 3-D Secure.
const PAYMENT_TIMEOUT_SECONDS: u32 = 15 * 60;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PaymentRequest {
    /// In the booking's currency, and at most `balance_due`.
    pub amount: Amount,
    /// Defaults to the saved card.
    pub payment_method: Option<PaymentMethod>,
    /// Set it whenever the guest is present to complete 3-D Secure.
    pub return_url: Option<ReturnUrl>,
    /// Makes `payment_method` the saved card. `amount` may then be 0.
    #[serde(default)]
    pub save_card: bool,
    /// Charges the amount in this currency, at the stored exchange rate.
    pub pay_currency: Option<Currency>,
    /// Records a payment that was taken outside the provider, such as in cash. Requires
    /// `reference`.
    #[serde(default)]
    pub external: bool,
    pub reference: Option<ShortText>,
}

impl PaymentRequest {
    fn validate(&self, balance_due: Amount, currency: Currency) -> Result<(), DomainError> {
        let uses_card = self.payment_method.is_some() || self.save_card;
        if self.external && uses_card {
            return Err(DomainError::invalid("external", "does not go with a card"));
        }
        if !self.external && self.reference.is_some() {
            return Err(DomainError::invalid("reference", "is only for an external payment"));
        }
        if self.amount < Amount::ZERO || (self.amount == Amount::ZERO && !self.save_card) {
            return Err(DomainError::invalid("amount", "must be above zero"));
        }
        if self.amount > balance_due {
            let message = format!("the balance due is {}", currency.format(balance_due));
            return Err(DomainError::invalid("amount", message));
        }
        Ok(())
    }

    fn compute_exchange(
        &self,
        booking_currency: Currency,
        rate: Option<ExchangeRate>,
    ) -> Result<Option<Exchange>, DomainError> {
        let foreign_currency = self
            .pay_currency
            .filter(|pay_currency| *pay_currency != booking_currency && self.amount.is_positive());
        let Some(pay_currency) = foreign_currency else { return Ok(None) };
        let missing_rate_error = || {
            DomainError::invalid(
                "pay_currency",
                format!("no rate from {booking_currency} to {pay_currency} is stored"),
            )
        };
        let rate = rate.ok_or_else(missing_rate_error)?;
        let provider_amount = rate.convert(self.amount, booking_currency, pay_currency);
        if !(Amount(1)..=Amount::MAX_TOTAL).contains(&provider_amount) {
            return Err(DomainError::invalid(
                "amount",
                format!("comes to {}", pay_currency.format(provider_amount)),
            ));
        }
        Ok(Some(Exchange { provider_amount, provider_currency: pay_currency, rate }))
    }
}

impl Booking {
    /// Starts a card payment and returns its operation, or records an external payment and returns
    /// `None`. `rate` is the stored exchange rate to `request.pay_currency`.
    pub fn pay_balance(
        &mut self,
        request: &PaymentRequest,
        rate: Option<ExchangeRate>,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<Option<OperationId>, DomainError> {
        if self.version == 0 {
            return Err(DomainError::InvalidState(format!(
                "a booking that is {} has no balance to pay",
                self.status
            )));
        }
        self.supersede_exclusive_operation(now)?;
        request.validate(self.get_account().balance_due, self.currency)?;
        if request.external {
            self.require_step_or_limit(request.amount, self.get_account().balance_due)?;
        } else {
            self.currency.require_step("amount", request.amount)?;
        }
        if request.save_card {
            self.require_not_erased()?;
        }
        let exchange = request.compute_exchange(self.currency, rate)?;
        if request.external {
            let reference = require_field("reference", request.reference.clone())?;
            let payment = self.add_payment(None, request.amount, now);
            (payment.exchange, payment.reference) = (exchange, Some(reference.clone()));
            self.post_payment(self.payments.len() - 1, now);
            self.record_event(EventKind::PaymentExternal, actor, now)
                .set_amount(request.amount)
                .set_detail(Some(reference));
            return Ok(None);
        }
        let id = self.begin_payment_operation(OperationParams::Payment, actor, now);
        let PaymentRequest { payment_method: method, return_url, .. } = request;
        let options = PaymentOptions { method, return_url, saves_card: request.save_card };
        self.create_payment(id, request.amount, options, now)?;
        self.find_payment_mut(id).into_iter().for_each(|payment| payment.exchange = exchange);
        self.record_operation_event(EventKind::PaymentRequested, id, now)
            .set_amount(request.amount);
        Ok(Some(id))
    }

    pub(super) fn begin_payment_operation(
        &mut self,
        job: OperationParams,
        actor: &Actor,
        now: Timestamp,
    ) -> OperationId {
        self.begin_operation(job, Some(add_seconds(now, PAYMENT_TIMEOUT_SECONDS)), actor, now)
    }
}
