//! Refunds, and how they settle.

use std::io;

use super::payments::get_post_capture_behavior;
use super::{Account, Change};
use crate::cards::PostCaptureBehavior;
use crate::error::ApiError;
use crate::objects::{
    Charge, Dispute, DisputeStatus, IntentStatus, Metadata, Refund, RefundReason, RefundStatus,
};
use crate::token::generate_token;

pub struct NewRefund {
    pub payment_intent: String,
    /// Defaults to the entire refundable amount.
    pub amount: Option<i64>,
    pub reason: Option<RefundReason>,
    pub metadata: Metadata,
}

impl Account {
    pub fn create_refund(&mut self, new: NewRefund) -> Result<Refund, ApiError> {
        let (charge, refundable_amount) = self.get_refundable_charge(&new.payment_intent)?;
        let amount = new.amount.unwrap_or(refundable_amount);
        if amount > refundable_amount {
            let message =
                format!("The refund ({amount}) is more than is left ({refundable_amount}).");
            return Err(ApiError::invalid_state(message).with_param("amount"));
        }

        let refund = Refund {
            id: generate_token("re_"),
            created: self.now,
            status: match get_post_capture_behavior(&charge)? {
                PostCaptureBehavior::RefundsStartPending => RefundStatus::Pending,
                _ => RefundStatus::Succeeded,
            },
            payment_intent: new.payment_intent,
            charge: charge.id.clone(),
            amount,
            currency: charge.currency.clone(),
            reason: new.reason,
            failure_reason: None,
            metadata: new.metadata,
        };
        self.add_refunded_amount(charge, amount)?;
        let span = self.record_change(Change::Refund(refund.clone()))?;
        self.emit_event("refund.created", span)?;
        Ok(refund)
    }

    /// Marks pending refunds as succeeded, and fails the refunds of cards that simulate a late
    /// failure.
    pub(super) fn settle_refunds(&mut self) -> Result<(), ApiError> {
        for id in self.unsettled_refunds.clone() {
            let mut refund = self.refunds().get(&id)?;
            let fails = refund.status != RefundStatus::Pending;
            refund.status = if fails { RefundStatus::Failed } else { RefundStatus::Succeeded };
            refund.failure_reason = fails.then(|| "expired_or_canceled_card".to_owned());
            let span = self.record_change(Change::Refund(refund.clone()))?;
            if fails {
                self.add_refunded_amount(self.charges().get(&refund.charge)?, -refund.amount)?;
                self.emit_event("refund.failed", span)?;
            }
            self.emit_event("refund.updated", span)?;
        }
        Ok(())
    }

    pub(super) fn track_refund(&mut self, refund: &Refund) -> io::Result<()> {
        let will_fail = self.charges().find(&refund.charge)?.is_some_and(|charge| {
            matches!(get_post_capture_behavior(&charge), Ok(PostCaptureBehavior::RefundsFailLater))
        });
        match (refund.status, will_fail) {
            (RefundStatus::Pending, _) | (RefundStatus::Succeeded, true) => {
                self.unsettled_refunds.insert(refund.id.clone())
            }
            _ => self.unsettled_refunds.remove(&refund.id),
        };
        Ok(())
    }

    /// Returns the intent's charge and its refundable amount.
    fn get_refundable_charge(&self, intent_id: &str) -> Result<(Charge, i64), ApiError> {
        let intent = self.intents().get(intent_id);
        let intent = intent.map_err(|error| error.with_param("payment_intent"))?;
        if intent.status != IntentStatus::Succeeded {
            let message = "This PaymentIntent has no captured charge to refund.";
            return Err(ApiError::invalid_state(message).with_param("payment_intent"));
        }
        let disputes = self.disputes().list_by_tags(&[intent_id])?;
        let charge = self.get_latest_charge(&intent.purpose)?;
        let withdrawn: i64 = disputes.iter().map(Dispute::get_withdrawn_amount).sum();
        let refundable_amount = charge.amount_captured - charge.amount_refunded - withdrawn;
        let is_open = disputes.iter().any(|dispute| dispute.status == DisputeStatus::NeedsResponse);
        if is_open || (withdrawn > 0 && refundable_amount <= 0) {
            return Err(ApiError::invalid_state("This charge has been disputed.")
                .with_code("charge_disputed"));
        }
        if charge.refunded {
            let message = "This charge has already been refunded.";
            return Err(ApiError::invalid_state(message).with_code("charge_already_refunded"));
        }
        Ok((charge, refundable_amount))
    }

    fn add_refunded_amount(&mut self, mut charge: Charge, amount: i64) -> io::Result<()> {
        charge.amount_refunded += amount;
        charge.refunded = charge.amount_refunded == charge.amount_captured;
        self.record_change(Change::Charge(charge)).map(drop)
    }
}
