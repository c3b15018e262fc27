//! Rounding the amounts sent to the provider to a multiple of the currency's step, which is the
//! smallest amount that can be charged in it.
//!
//! Quoted prices are always multiples of the step. An imported total, an unrounded stored price or
//! a dashboard refund in another currency can still leave a remainder, which is credited to the
//! guest.

use jiff::Timestamp;

use super::Booking;
use crate::types::{Actor, Amount, DomainError, PaymentId};

const ROUNDING_REASON: &str = "rounding to the currency's step";

impl Booking {
    /// Rejects a requested `amount` that is not a multiple of the step, unless it equals `limit`.
    pub(super) fn require_step_or_limit(
        &self,
        amount: Amount,
        limit: Amount,
    ) -> Result<(), DomainError> {
        if amount == limit { Ok(()) } else { self.currency.require_step("amount", amount) }
    }

    /// Credits a balance that is below one step, since no card can be charged for it.
    pub(super) fn write_off_remainder(&mut self, actor: &Actor, now: Timestamp) {
        let balance = self.get_account().balance_due;
        if balance < self.currency.step() && self.get_creditable_amount().is_positive() {
            self.post_credit(self.get_creditable_amount(), ROUNDING_REASON, actor, now);
        }
    }

    /// Rounds a refund of `amount` from a card payment up to the step, and credits the difference.
    pub(super) fn round_up_refund(
        &mut self,
        payment_id: PaymentId,
        amount: Amount,
        actor: &Actor,
        now: Timestamp,
    ) -> Amount {
        let payment = self.payments.iter().find(|it| it.id == payment_id && !it.is_external());
        let refundable = payment.map_or(amount, |payment| self.get_refundable_amount(payment));
        let difference = self.currency.round_up(amount).min(refundable).excess_over(amount);
        if difference.is_positive() {
            self.post_credit(difference, ROUNDING_REASON, actor, now);
        }
        amount + difference
    }
}
