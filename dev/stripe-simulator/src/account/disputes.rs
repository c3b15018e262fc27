//! Disputes: opening them, and closing them with an outcome.

use serde::Deserialize;

use super::{Account, Change};
use crate::error::ApiError;
use crate::objects::{BalanceTransaction, CaseType, Charge, Dispute, DisputeStatus, Metadata};
use crate::token::generate_token;

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum DisputeOutcome {
    /// Also allowed after `Lost`.
    Won,
    Lost {
        /// The amount that is returned to the merchant.
        #[serde(default)]
        reinstated: u32,
    },
    /// A block moves no money, and a resolution refunds the cardholder.
    Prevented { case_type: CaseType },
}

impl Dispute {
    /// Returns the amount that the cardholder has recovered through this dispute.
    pub(super) fn get_withdrawn_amount(&self) -> i64 {
        let reinstated =
            self.balance_transactions.iter().map(|transaction| transaction.amount.max(0));
        match (self.status, self.payment_method_details.card.case_type) {
            (DisputeStatus::Won, _) | (_, CaseType::Block) => 0,
            _ => self.amount - reinstated.sum::<i64>(),
        }
    }
}

impl Account {
    /// Opens a dispute for `amount` of an intent's captured charge, or for all of it.
    pub fn dispute_payment(&mut self, id: &str, amount: Option<i64>) -> Result<Dispute, ApiError> {
        let charge = self.get_latest_charge(&self.intents().get(id)?.purpose)?;
        if !charge.captured {
            return Err(ApiError::invalid_state("This PaymentIntent has no captured charge."));
        }
        self.open_dispute(charge, amount)
    }

    pub(super) fn open_dispute(
        &mut self,
        mut charge: Charge,
        amount: Option<i64>,
    ) -> Result<Dispute, ApiError> {
        let amount = amount.unwrap_or(charge.amount_captured);
        let dispute = Dispute {
            id: generate_token("dp_"),
            created: self.now,
            status: DisputeStatus::NeedsResponse,
            payment_intent: charge.payment_intent.clone(),
            charge: charge.id.clone(),
            amount,
            currency: charge.currency.clone(),
            reason: "fraudulent".to_owned(),
            payment_method_details: Default::default(),
            balance_transactions: vec![BalanceTransaction { amount: -amount }],
            metadata: Metadata::new(),
            livemode: false,
        };
        charge.disputed = true;
        self.record_change(Change::Charge(charge))?;
        let span = self.record_change(Change::Dispute(dispute.clone()))?;
        self.emit_event("charge.dispute.created", span)?;
        Ok(dispute)
    }

    pub fn close_dispute(
        &mut self,
        id: &str,
        outcome: DisputeOutcome,
    ) -> Result<Dispute, ApiError> {
        let mut dispute = self.disputes().get(id)?;
        let event_type = match (dispute.status, outcome) {
            (DisputeStatus::NeedsResponse, _) => "charge.dispute.closed",
            (DisputeStatus::Lost, DisputeOutcome::Won) => "charge.dispute.updated",
            _ => return Err(ApiError::invalid_state("This dispute is already closed.")),
        };
        let withdrawn = dispute.get_withdrawn_amount();
        let reinstated;
        (dispute.status, reinstated) = match outcome {
            DisputeOutcome::Won => (DisputeStatus::Won, withdrawn),
            DisputeOutcome::Lost { reinstated } => {
                (DisputeStatus::Lost, withdrawn.min(reinstated.into()))
            }
            DisputeOutcome::Prevented { case_type } => {
                dispute.payment_method_details.card.case_type = case_type;
                dispute.balance_transactions.retain(|_| case_type != CaseType::Block);
                (DisputeStatus::Prevented, 0)
            }
        };
        if reinstated > 0 {
            dispute.balance_transactions.push(BalanceTransaction { amount: reinstated });
        }
        let span = self.record_change(Change::Dispute(dispute.clone()))?;
        self.emit_event(event_type, span)?;
        if reinstated > 0 {
            self.emit_event("charge.dispute.funds_reinstated", span)?;
        }
        Ok(dispute)
    }
}
