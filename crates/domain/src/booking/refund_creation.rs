//! Creating refunds: allocating an amount to payments, and converting it to their currencies.

use jiff::Timestamp;

use super::{Booking, EntryKind, Payment, PaymentStatus, Refund, RefundStatus};
use crate::{
    events::EventKind,
    payment::{DisputeStatus, Exchange, OperationParams},
    types::{Actor, Amount, OperationId, PaymentId, RefundId},
};

impl Booking {
    /// Adjusts the charge to the current rooms, and refunds whatever the guest has paid in excess
    /// of it.
    pub(super) fn refund_overpayment(&mut self, reason: &str, actor: &Actor, now: Timestamp) {
        self.post_charge_adjustment(now);
        self.write_off_remainder(actor, now);
        let overpayment = -self.get_account().balance_due;
        if overpayment.is_positive() {
            self.create_refunds(self.allocate_to_payments(overpayment), reason, actor, now);
        }
    }

    /// Refunds a payment that was captured for a failed operation. `payment` is its id and amount.
    pub(super) fn refund_orphaned_capture(
        &mut self,
        payment: Option<(PaymentId, Amount)>,
        now: Timestamp,
    ) {
        let parts = Vec::from_iter(payment);
        self.create_refunds(parts, "captured for a failed operation", &Actor::roomnight(), now);
    }

    /// Allocates `amount` to the refundable payments, newest first.
    pub(super) fn allocate_to_payments(&self, amount: Amount) -> Vec<(PaymentId, Amount)> {
        let mut remaining = amount;
        let parts = self.payments.iter().rev().map(|payment| {
            let part = remaining.min(self.get_refundable_amount(payment));
            remaining = remaining - part;
            (payment.id, part)
        });
        parts.filter(|(_, part)| part.is_positive()).collect()
    }

    /// Returns the refunds that reserve a part of `payment`, in any status.
    pub(super) fn list_payment_refunds(
        &self,
        payment: &Payment,
    ) -> impl Iterator<Item = &Refund> + Clone {
        let id = payment.id;
        self.refunds.iter().filter(move |it| it.payment_id == id && !self.is_paid_by_dispute(it))
    }

    pub(super) fn get_refundable_amount(&self, payment: &Payment) -> Amount {
        if payment.status != PaymentStatus::Captured {
            return Amount::ZERO;
        }
        let refunds = self.list_payment_refunds(payment).map(|refund| refund.amount);
        let lost = payment.disputes.iter().filter(|dispute| dispute.status == DisputeStatus::Lost);
        payment.amount.excess_over(refunds.chain(lost.map(|dispute| dispute.amount)).sum())
    }

    /// Whether a lost dispute settled `refund`, which then counts as part of the dispute's amount.
    pub fn is_paid_by_dispute(&self, refund: &Refund) -> bool {
        self.list_disputes().any(|dispute| refund.provider_id.as_ref() == Some(&dispute.id))
    }

    /// Converts a further refund of `amount` to its payment's currency. It converts the running
    /// total, so rounding errors do not accumulate and the last refund returns exactly the
    /// remainder.
    fn compute_refund_exchange(&self, payment_id: PaymentId, amount: Amount) -> Option<Exchange> {
        let payment = self.payments.iter().find(|payment| payment.id == payment_id)?;
        let (paid, earlier) = (payment.exchange?, self.list_payment_refunds(payment));
        let total = amount + earlier.clone().map(|refund| refund.amount).sum();
        let converted = paid.rate.convert(total, self.currency, paid.provider_currency);
        let owed = if total < payment.amount { converted } else { Amount::MAX_TOTAL };
        Some(
            paid.with_provider_amount(
                owed.min(paid.provider_amount)
                    .excess_over(earlier.map(Refund::get_provider_amount).sum()),
            ),
        )
    }

    /// Records a refund for each of `parts`, and returns the operation that will send them.
    pub(super) fn create_refunds(
        &mut self,
        parts: Vec<(PaymentId, Amount)>,
        reason: &str,
        actor: &Actor,
        now: Timestamp,
    ) -> OperationId {
        let id = self.begin_operation(OperationParams::Refund, None, actor, now);
        for (payment_id, amount) in parts {
            let amount = self.round_up_refund(payment_id, amount, actor, now);
            let index = self.add_refund(payment_id, Some(id), amount, reason, now);
            self.record_operation_event(EventKind::RefundRequested, id, now)
                .set_amount(amount)
                .set_detail(Some(reason));
            let refund = &self.refunds[index];
            if !refund.get_provider_amount().is_positive() {
                self.refunds[index].reference = "rounds to nothing".parse().ok();
                self.set_refund_status(index, RefundStatus::Settled, now);
            } else if self.requires_manual_refund(refund) {
                self.record_refund_rejection(
                    id,
                    refund.id,
                    "its payment was taken at the desk",
                    now,
                );
            }
        }
        id
    }

    /// Adds a pending refund, reserving its amount. Returns its index.
    pub(super) fn add_refund(
        &mut self,
        payment_id: PaymentId,
        operation_id: Option<OperationId>,
        amount: Amount,
        reason: &str,
        now: Timestamp,
    ) -> usize {
        let id = RefundId::new(self.id.hotel(), now);
        self.post_entry(EntryKind::RefundOwed, amount, Some(id.to_string()), now);
        self.refunds.push(Refund {
            id,
            payment_id,
            operation_id,
            status: RefundStatus::Pending,
            amount,
            exchange: self.compute_refund_exchange(payment_id, amount),
            reason: reason.into(),
            created_at: now,
            provider_id: None,
            earlier_provider_ids: Vec::new(),
            failure_reason: None,
            reference: None,
        });
        self.refunds.len() - 1
    }
}
