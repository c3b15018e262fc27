//! Reconciling a booking with the provider's records. Refund and dispute states are monotonic, so a
//! stale or repeated report changes nothing.

use jiff::Timestamp;

use super::{Booking, EntryKind, Payment, Refund, RefundStatus};
use crate::{
    events::EventKind,
    payment::{
        DisputeStatus, Intent, IntentDetails, IntentStatus, OperationState, ProviderEvent,
        ProviderRefund, ProviderRefundStatus,
    },
    types::{Actor, Amount, PaymentId, ProviderId},
};

impl Booking {
    pub fn find_payment_by_intent(&self, intent_id: &ProviderId) -> Option<&Payment> {
        self.payments.iter().find(|payment| payment.provider_id.as_ref() == Some(intent_id))
    }

    /// Whether `event` would change nothing, in which case the provider need not be queried.
    pub fn is_event_applied(&self, event: &ProviderEvent, now: Timestamp) -> bool {
        let mut copy = self.clone();
        match event {
            ProviderEvent::Intent(intent) if self.find_payment_by_intent(&intent.id).is_none() => {
                return false;
            }
            // Every other stored intent is tracked to its final state by its own operation.
            ProviderEvent::Intent(intent) => copy.reconcile_authorization(intent, now),
            ProviderEvent::Refund(refund) => {
                copy.reconcile_refunds(std::slice::from_ref(refund), now)
            }
            ProviderEvent::Dispute(dispute) => copy.reconcile_dispute(dispute, now),
            ProviderEvent::Thin(_) => return false,
        }
        copy == *self
    }

    /// Updates the booking to match `details`. Returns `false` and changes nothing while an
    /// operation is in flight.
    pub fn reconcile(&mut self, details: &IntentDetails, now: Timestamp) -> bool {
        if self.has_unfinished_operations() {
            return false;
        }
        self.reconcile_orphaned_capture(&details.intent, now);
        self.reconcile_authorization(&details.intent, now);
        self.reconcile_refunds(&details.refunds, now);
        for dispute in &details.disputes {
            self.reconcile_dispute(dispute, now);
        }
        true
    }

    /// Whether the intent has a pending refund or an open dispute.
    pub fn is_awaiting_provider(&self, intent_id: &ProviderId) -> bool {
        self.find_payment_by_intent(intent_id).is_some_and(|payment| {
            let is_pending = |refund: &Refund| {
                refund.payment_id == payment.id && refund.status == RefundStatus::Pending
            };
            self.refunds.iter().any(is_pending)
                || payment.disputes.iter().any(|dispute| dispute.status == DisputeStatus::Open)
        })
    }

    /// Refunds money that was captured for a failed operation on an intent that was never stored.
    fn reconcile_orphaned_capture(&mut self, intent: &Intent, now: Timestamp) {
        let IntentStatus::Captured(amount) = intent.status else { return };
        let Some(operation_id) = intent.metadata.and_then(|metadata| metadata.operation_id) else {
            return;
        };
        let is_orphaned = self.find_payment_by_intent(&intent.id).is_none()
            && intent.currency == self.currency
            && self.find_operation_in_state(operation_id, OperationState::Failed).is_some();
        if is_orphaned {
            let payment = self.add_payment(Some(operation_id), amount, now);
            (payment.provider_id, payment.last4) = (Some(intent.id.clone()), intent.last4.clone());
            let id = payment.id;
            self.post_payment(self.payments.len() - 1, now);
            self.record_operation_event(EventKind::PaymentCaptured, operation_id, now)
                .set_amount(amount);
            self.refund_orphaned_capture(Some((id, amount)), now);
        }
    }

    /// Applies the provider's refund reports. Roomnight's own refunds are applied first, so that a
    /// refund made in the dashboard settles only what is still owed.
    pub fn reconcile_refunds(&mut self, reports: &[ProviderRefund], now: Timestamp) {
        let unmatched_reports: Vec<_> =
            reports.iter().filter(|report| !self.update_matching_refunds(report, now)).collect();
        for report in unmatched_reports {
            // A stale report of an attempt that has since failed and been retried is not a new
            // refund.
            if report.status != ProviderRefundStatus::Failed && !self.is_earlier_attempt(report) {
                self.record_dashboard_refund(report, now);
            }
        }
    }

    fn is_earlier_attempt(&self, report: &ProviderRefund) -> bool {
        self.refunds.iter().any(|refund| refund.earlier_provider_ids.contains(&report.id))
    }

    /// Updates the refunds that match `report`. Returns whether any matched.
    fn update_matching_refunds(&mut self, report: &ProviderRefund, now: Timestamp) -> bool {
        let reported_ids =
            report.metadata.map(|metadata| (metadata.refund_id, metadata.operation_id));
        let mut found = false;
        for index in 0..self.refunds.len() {
            let refund = &mut self.refunds[index];
            let is_first_report = refund.is_unsent()
                && refund.get_provider_amount() == report.amount
                && reported_ids == Some((Some(refund.id), refund.operation_id));
            if !is_first_report && refund.provider_id.as_ref() != Some(&report.id) {
                continue;
            }
            found = true;
            refund.provider_id = Some(report.id.clone());
            let (status, kind) = match (refund.status, report.status) {
                _ if refund.reference.is_some() => continue,
                (RefundStatus::Failed, _) => continue,
                (_, ProviderRefundStatus::Failed) => {
                    (RefundStatus::Failed, EventKind::RefundFailed)
                }
                (RefundStatus::Pending, ProviderRefundStatus::Succeeded) => {
                    (RefundStatus::Succeeded, EventKind::RefundSucceeded)
                }
                _ if is_first_report => (RefundStatus::Pending, EventKind::RefundAccepted),
                _ => continue,
            };
            refund.failure_reason.clone_from(&report.failure_reason);
            let operation_id = refund.operation_id;
            let amount = self.set_refund_status(index, status, now);
            let detail = report.failure_reason.as_deref().unwrap_or(report.id.as_str());
            self.record_event(kind, &Actor::provider(), now)
                .set_amount(amount)
                .set_detail(Some(detail))
                .operation_id = operation_id;
        }
        found
    }

    /// Records a refund made in the provider's dashboard. It settles unpaid refunds first, and the
    /// remainder is credited.
    fn record_dashboard_refund(&mut self, report: &ProviderRefund, now: Timestamp) {
        const REASON: &str = "refunded in the provider's dashboard";
        let Some(payment) = self.find_payment_by_intent(&report.intent_id) else { return };
        let (payment_id, exchange) = (payment.id, payment.exchange);
        // The running total is converted, as it is for Roomnight's own refunds.
        let sent = self.list_payment_refunds(payment).filter(|it| it.is_accepted_by_provider());
        let total = payment.convert_to_booking_currency(
            report.amount + sent.clone().map(Refund::get_provider_amount).sum(),
        );
        let amount = (total - sent.map(|refund| refund.amount).sum()).max(Amount(1));
        self.record_event(EventKind::RefundExternal, &Actor::provider(), now)
            .set_amount(amount)
            .set_detail(Some(&report.id));
        let (mut parts, remaining) = self.allocate_to_unpaid_refunds(payment_id, amount, now);
        let settled_count = parts.len();
        if remaining.is_positive() {
            self.post_credit(remaining, REASON, &Actor::provider(), now);
            parts.push(self.add_refund(payment_id, None, remaining, REASON, now));
        }
        let amounts: Vec<_> = parts.iter().map(|index| self.refunds[*index].amount).collect();
        let shares = parts.into_iter().zip(report.amount.allocate(&amounts));
        for (position, (index, share)) in shares.enumerate() {
            self.refunds[index].link_to_provider_object(payment_id, &report.id);
            self.refunds[index].exchange =
                exchange.map(|exchange| exchange.with_provider_amount(share));
            let status = match report.status {
                ProviderRefundStatus::Succeeded if position < settled_count => {
                    RefundStatus::Settled
                }
                ProviderRefundStatus::Succeeded => RefundStatus::Succeeded,
                _ => RefundStatus::Pending,
            };
            self.set_refund_status(index, status, now);
        }
    }

    /// Allocates `amount` to unpaid refunds, splitting one if necessary. Returns their indexes and
    /// the unallocated remainder.
    ///
    /// The refunds of `payment_id` come first, because that payment may have no refundable amount
    /// left. The refunds of other payments qualify only if they have failed, because the provider
    /// may have executed one that has had no response.
    pub(super) fn allocate_to_unpaid_refunds(
        &mut self,
        payment_id: PaymentId,
        amount: Amount,
        now: Timestamp,
    ) -> (Vec<usize>, Amount) {
        let is_unpaid = |refund: &Refund| {
            refund.status == RefundStatus::Failed
                || (refund.is_unsent() && refund.payment_id == payment_id)
        };
        let mut unpaid: Vec<_> =
            (0..self.refunds.len()).filter(|index| is_unpaid(&self.refunds[*index])).collect();
        unpaid.sort_by_key(|index| self.refunds[*index].payment_id != payment_id);

        let (mut allocated, mut remaining) = (Vec::new(), amount);
        for index in unpaid {
            let part = remaining.min(self.refunds[index].amount);
            if part.is_positive() {
                allocated.push(self.split_refund(index, part, now));
                remaining = remaining - part;
            }
        }
        (allocated, remaining)
    }

    /// Splits `part` off the unpaid `refunds[index]`. Returns the index of the refund whose amount
    /// is `part`.
    pub(super) fn split_refund(&mut self, index: usize, part: Amount, now: Timestamp) -> usize {
        let Refund { id, payment_id, amount, exchange, reason, .. } = self.refunds[index].clone();
        if part == amount {
            return index;
        }
        let rest = amount - part;
        self.refunds[index].amount = rest;
        self.refunds[index].exchange =
            exchange.map(|it| it.with_provider_amount(it.provider_amount.prorate(rest, amount)));
        self.post_entry(EntryKind::RefundOwed, -part, Some(id.to_string()), now);
        self.add_refund(payment_id, None, part, &reason, now)
    }
}

impl Refund {
    /// Whether the provider has paid this refund, or is paying it.
    fn is_accepted_by_provider(&self) -> bool {
        self.provider_id.is_some()
            && self.reference.is_none()
            && self.status != RefundStatus::Failed
    }

    /// Links this refund to a dashboard refund or a dispute, `provider_id`, which pays it instead
    /// of an operation.
    pub(super) fn link_to_provider_object(
        &mut self,
        payment_id: PaymentId,
        provider_id: &ProviderId,
    ) {
        self.earlier_provider_ids.extend(self.provider_id.replace(provider_id.clone()));
        (self.payment_id, self.operation_id, self.failure_reason) = (payment_id, None, None);
    }
}
