//! Projecting the state of a booking after a command's workflows have succeeded, for previews.

use jiff::Timestamp;

use super::{Booking, CardUsage, SavedCard};
use crate::{
    payment::{Intent, IntentStatus, Operation, OperationParams, OperationState},
    types::{Amount, OperationId},
};

/// The maximum number of operations that follow from one command, such as a void and a new charge.
const MAX_FOLLOW_UP_OPERATIONS: usize = 8;

impl Booking {
    /// `self` is the result of applying a command to `before`. Applies the workflows' transitions
    /// to the operations that the command affected, as if the provider approved every payment.
    /// Refunds stay pending. The result has placeholder provider ids, and must never be saved.
    pub fn project_outcome(&self, before: &Self, now: Timestamp) -> Self {
        let is_affected =
            |operation: &Operation| before.find_operation(operation.id) != Some(operation);
        let mut booking = self.clone();
        if !self.operations.iter().any(is_affected) {
            return booking;
        }
        for index in 0..self.operations.len() + MAX_FOLLOW_UP_OPERATIONS {
            let Some(operation) = booking.operations.get(index).cloned() else { break };
            // A cancellation waits for an earlier pinned operation, and is priced after it.
            if is_affected(&operation) || operation.state == OperationState::Pinned {
                booking.simulate_workflow(&operation, now);
                booking.schedule_due_work(now);
            }
        }
        booking
    }

    /// Applies the transitions that the workflow of `operation` applies when it succeeds.
    pub(super) fn simulate_workflow(&mut self, operation: &Operation, now: Timestamp) {
        let id = operation.id;
        match (&operation.job, operation.state) {
            (OperationParams::Refund, _) => {}
            (OperationParams::Cancellation { .. }, _) => self.apply_cancellation(id, now),
            (_, OperationState::Abandoned) => self.complete_void(id, Amount::ZERO, now),
            _ => {
                if let Some(intent) = self.build_placeholder_intent(id) {
                    self.attach_intent(id, &intent, now);
                }
                self.pin_operation(id, now);
                let payment =
                    self.find_payment(id).map(|it| it.get_provider_amount(self.currency).0);
                self.complete_capture(id, payment.unwrap_or_default(), now);
            }
        }
    }

    /// `last4` is set only for the saved card, since the provider has not seen any other yet.
    fn build_placeholder_intent(&self, id: OperationId) -> Option<Intent> {
        let payment = self.find_payment(id)?;
        let (card, (amount, currency)) =
            (payment.card.as_ref()?, payment.get_provider_amount(self.currency));
        let is_saved_card = matches!(card.usage, CardUsage::Saved { .. });
        let last4 =
            self.saved_card.as_ref().filter(|_| is_saved_card).and_then(|it| it.last4.clone());
        let customer = "cus_placeholder".parse().ok()?;
        Some(Intent {
            id: "pi_placeholder".parse().ok()?,
            status: IntentStatus::Unconfirmed,
            currency,
            amount,
            last4,
            saved_card: Some(SavedCard { customer, method: card.method.clone(), last4: None }),
            metadata: None,
        })
    }
}
