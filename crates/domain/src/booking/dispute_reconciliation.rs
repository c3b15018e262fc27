//! Recording disputes: the chargeback for a lost dispute, and its reversal if the money returns.

use jiff::Timestamp;

use super::{Booking, EntryKind, Payment, Refund, RefundStatus};
use crate::{
    events::EventKind,
    payment::{Dispute, DisputeStatus},
    types::{Actor, Amount, PaymentId, ProviderId},
};

impl Dispute {
    /// Returns the amount that the guest's bank has kept, which is zero unless the dispute is lost.
    fn get_lost_amount(&self) -> Amount {
        if self.status == DisputeStatus::Lost { self.amount } else { Amount::ZERO }
    }

    /// Whether `self` is a later state than `known`. If a loss has been recorded (`was_lost`), only
    /// a smaller lost amount counts as later.
    fn supersedes(&self, known: &Self, was_lost: bool) -> bool {
        match (known.status, self.status) {
            (DisputeStatus::Open, _) => self != known,
            (_, DisputeStatus::Open) => false,
            _ if was_lost => self.get_lost_amount() < known.get_lost_amount(),
            (_, status) => status == DisputeStatus::Lost,
        }
    }
}

impl Booking {
    pub(super) fn reconcile_dispute(&mut self, report: &Dispute, now: Timestamp) {
        let was_lost = self.has_recorded_loss(&report.id);
        let is_disputed =
            |payment: &&mut Payment| payment.provider_id.as_ref() == Some(&report.intent_id);
        let Some(payment) = self.payments.iter_mut().find(is_disputed) else { return };
        let report = &Dispute {
            amount: payment.convert_to_booking_currency(report.amount),
            ..report.clone()
        };
        let earlier = match payment.disputes.iter_mut().find(|known| known.id == report.id) {
            Some(known) if !report.supersedes(known, was_lost) => return,
            Some(known) => Some(std::mem::replace(known, report.clone())),
            None => {
                payment.disputes.push(report.clone());
                None
            }
        };
        let payment_id = payment.id;
        let lost_earlier = earlier.as_ref().map_or(Amount::ZERO, Dispute::get_lost_amount);
        let reinstated = lost_earlier.excess_over(report.get_lost_amount());
        let (kind, amount) = match report.status {
            _ if reinstated.is_positive() => (EventKind::DisputeWon, reinstated),
            // Only the amount has changed, and the dispute's case shows the new one.
            DisputeStatus::Open if earlier.is_some() => return,
            DisputeStatus::Open => (EventKind::DisputeOpened, report.amount),
            DisputeStatus::Won => (EventKind::DisputeWon, report.amount),
            DisputeStatus::Lost => (EventKind::DisputeLost, report.amount),
        };
        self.record_event(kind, &Actor::provider(), now)
            .set_amount(amount)
            .set_detail(Some(&report.id));
        if reinstated.is_positive() {
            self.reverse_chargeback(report, reinstated, now);
        } else if kind == EventKind::DisputeLost {
            self.post_chargeback(payment_id, report, now);
        }
    }

    fn has_recorded_loss(&self, dispute_id: &ProviderId) -> bool {
        let has_settled = |refund: &Refund| {
            refund.provider_id.iter().chain(&refund.earlier_provider_ids).any(|id| id == dispute_id)
        };
        self.entries.iter().any(|entry| entry.source.as_deref() == Some(dispute_id.as_str()))
            || self.refunds.iter().any(has_settled)
    }

    /// Records a lost dispute. The provider rejects refunds of a disputed payment, so the bank may
    /// have returned money that was already owed to the guest. Those refunds are settled first, so
    /// that the guest is not paid twice.
    fn post_chargeback(&mut self, payment_id: PaymentId, dispute: &Dispute, now: Timestamp) {
        let (settled, remaining) = self.allocate_to_unpaid_refunds(payment_id, dispute.amount, now);
        for index in settled {
            self.refunds[index].link_to_provider_object(payment_id, &dispute.id);
            self.refunds[index].reference = "a lost dispute".parse().ok();
            let amount = self.set_refund_status(index, RefundStatus::Settled, now);
            self.record_event(EventKind::RefundSettled, &Actor::provider(), now)
                .set_amount(amount)
                .set_detail(Some(&dispute.id));
        }
        self.post_entry(EntryKind::Chargeback, remaining, Some(dispute.id.to_string()), now);
    }

    /// Records that `reinstated` of a lost dispute's amount has returned. It reverses the
    /// chargeback first, and then the settlement of refunds. A guest who has paid again in the
    /// meantime is refunded.
    fn reverse_chargeback(&mut self, dispute: &Dispute, reinstated: Amount, now: Timestamp) {
        let source = Some(dispute.id.to_string());
        let chargebacks = self.entries.iter().filter(|entry| entry.source == source);
        let reversed = reinstated.min(chargebacks.map(|entry| entry.amount).sum());
        let written_off = self.sum_write_offs_since(&source);
        self.post_entry(EntryKind::Chargeback, -reversed, source.clone(), now);
        self.reopen_refunds(dispute, reinstated - reversed, now);

        // The write-off covered a loss that is now reversed, so it must not become a refund.
        let reversed_credit = written_off.min(-self.get_account().balance_due);
        if reversed_credit.is_positive() {
            self.post_credit(-reversed_credit, "a lost dispute was won", &Actor::provider(), now);
        }
        if self.version > 0 {
            self.refund_overpayment("a lost dispute was won", &Actor::provider(), now);
        }
    }

    /// Sums the credits that had no matching refund, from the first entry of `source` on.
    fn sum_write_offs_since(&self, source: &Option<String>) -> Amount {
        let entries = self.entries.iter().skip_while(|entry| entry.source != *source);
        let sum = |kind| -> Amount {
            entries.clone().filter(|entry| entry.kind == kind).map(|entry| entry.amount).sum()
        };
        sum(EntryKind::Credit).excess_over(sum(EntryKind::RefundOwed))
    }

    /// Marks up to `amount` of the refunds that `dispute` settled as failed, so that they are owed
    /// again.
    fn reopen_refunds(&mut self, dispute: &Dispute, mut amount: Amount, now: Timestamp) {
        for index in 0..self.refunds.len() {
            let settled = self.refunds[index].clone();
            let part = amount.min(settled.amount);
            if settled.provider_id.as_ref() != Some(&dispute.id) || !part.is_positive() {
                continue;
            }
            amount = amount - part;
            self.set_refund_status(index, RefundStatus::Failed, now);
            let reopened = self.split_refund(index, part, now);
            if reopened != index {
                self.set_refund_status(index, RefundStatus::Settled, now);
            }
            let refund = &mut self.refunds[reopened];
            (refund.status, refund.provider_id, refund.reference) =
                (RefundStatus::Failed, None, None);
            refund.earlier_provider_ids.push(dispute.id.clone());
            refund.failure_reason = Some("the dispute that had paid it was won".into());
            self.record_event(EventKind::RefundFailed, &Actor::provider(), now)
                .set_amount(part)
                .set_detail(Some(&dispute.id));
        }
    }
}
