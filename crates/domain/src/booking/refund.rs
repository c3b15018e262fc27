//! Refunds and credits. A refund reserves its amount when it is recorded, and is sent afterwards.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Booking, EntryKind, Payment};
use crate::{
    events::EventKind,
    payment::{DisputeStatus, Exchange, Failure, OperationParams, OperationState},
    types::{
        Actor, Amount, DomainError, LongText, OperationId, PaymentId, ProviderId, RefundId,
        ShortText,
    },
};

/// The provider's error codes for a refund of a disputed payment.
const DISPUTE_CODES: [&str; 2] = ["charge_disputed", "refund_disputed_payment"];

/// An amount that staff refund or credit to a guest, and the reason.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Goodwill {
    pub amount: Amount,
    pub reason: LongText,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RefundSettlement {
    /// How the guest was paid instead, such as a bank transfer's number.
    pub reference: ShortText,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RefundStatus {
    Pending,
    Succeeded,
    Failed,
    /// Paid by other means, such as a bank transfer or a lost dispute.
    Settled,
}

impl RefundStatus {
    pub fn is_paid(self) -> bool {
        matches!(self, Self::Succeeded | Self::Settled)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Refund {
    pub id: RefundId,
    pub payment_id: PaymentId,
    /// The operation that sends the refund. `null` if a dashboard refund or a dispute paid it.
    pub operation_id: Option<OperationId>,
    pub status: RefundStatus,
    pub amount: Amount,
    /// The currency and rate of its payment, if that was not in the booking's currency.
    #[serde(flatten)]
    pub exchange: Option<Exchange>,
    pub reason: String,
    pub created_at: Timestamp,
    pub provider_id: Option<ProviderId>,
    /// The provider's ids for earlier attempts that failed.
    pub earlier_provider_ids: Vec<ProviderId>,
    pub failure_reason: Option<String>,
    /// How the refund was paid, if not through the provider.
    pub reference: Option<ShortText>,
}

impl Refund {
    /// Returns the amount in the currency in which the provider charged the payment.
    pub fn get_provider_amount(&self) -> Amount {
        self.exchange.map_or(self.amount, |exchange| exchange.provider_amount)
    }

    /// Whether the refund has not been sent yet, or was sent and has had no response.
    pub fn is_unsent(&self) -> bool {
        self.status == RefundStatus::Pending && self.provider_id.is_none()
    }
}

impl Booking {
    /// Starts a goodwill refund. The amount is also credited, so the guest does not owe it again.
    pub fn request_goodwill_refund(
        &mut self,
        goodwill: &Goodwill,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<OperationId, DomainError> {
        self.require_creditable(goodwill, "refunded")?;
        let refundable = self.get_account().get_retained_amount().max(Amount::ZERO);
        if goodwill.amount > refundable {
            return Err(DomainError::RefundExceedsPaid { refundable });
        }
        self.require_step_or_limit(goodwill.amount, refundable)?;
        self.post_credit(goodwill.amount, goodwill.reason.as_str(), actor, now);
        Ok(self.create_refunds(
            self.allocate_to_payments(goodwill.amount),
            goodwill.reason.as_str(),
            actor,
            now,
        ))
    }

    /// Lowers the balance due. No money moves.
    pub fn apply_goodwill_credit(
        &mut self,
        goodwill: &Goodwill,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<(), DomainError> {
        self.require_creditable(goodwill, "credited")?;
        let creditable = self.get_creditable_amount();
        if goodwill.amount > creditable {
            let message = format!(
                "at most {} of the balance due can be credited; to return money, refund it",
                self.currency.format(creditable)
            );
            return Err(DomainError::invalid("amount", message));
        }
        self.require_step_or_limit(goodwill.amount, creditable)?;
        self.post_credit(goodwill.amount, goodwill.reason.as_str(), actor, now);
        Ok(())
    }

    fn require_creditable(&self, goodwill: &Goodwill, action: &str) -> Result<(), DomainError> {
        if self.version == 0 {
            return Err(DomainError::invalid_status(self.status, action));
        }
        if !goodwill.amount.is_positive() {
            return Err(DomainError::invalid("amount", "must be above zero"));
        }
        self.require_idle()
    }

    pub(super) fn post_credit(
        &mut self,
        amount: Amount,
        reason: &str,
        actor: &Actor,
        now: Timestamp,
    ) {
        self.post_entry(EntryKind::Credit, amount, None, now);
        self.record_event(EventKind::Credited, actor, now)
            .set_amount(amount)
            .set_detail(Some(reason));
        if self.version > 0 {
            self.post_charge_adjustment(now);
        }
    }

    /// Sends a failed refund again. The retry is a new operation, so it has a new idempotency key.
    pub fn retry_refund(
        &mut self,
        id: RefundId,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<OperationId, DomainError> {
        let index = self.find_failed_refund_index(id, "retried")?;
        if self.requires_manual_refund(&self.refunds[index]) {
            let reason = "its payment was taken at the desk, so pay it back by hand and settle it";
            return Err(DomainError::InvalidState(format!(
                "the refund cannot be retried: {reason}"
            )));
        }
        let operation_id = self.begin_operation(OperationParams::Refund, None, actor, now);
        let refund = &mut self.refunds[index];
        refund.status = RefundStatus::Pending;
        refund.operation_id = Some(operation_id);
        refund.earlier_provider_ids.extend(refund.provider_id.take());
        refund.failure_reason = None;
        let amount = refund.amount;
        self.record_operation_event(EventKind::RefundRequested, operation_id, now)
            .set_amount(amount)
            .set_detail(Some("retry"));
        Ok(operation_id)
    }

    /// Records that a failed refund was paid by other means.
    pub fn settle_refund(
        &mut self,
        id: RefundId,
        settlement: &RefundSettlement,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<(), DomainError> {
        let index = self.find_failed_refund_index(id, "settled")?;
        if self.is_blocked_by_dispute(&self.refunds[index]) {
            let reason = "its payment is disputed, and the guest's bank may return the same money";
            return Err(DomainError::InvalidState(format!(
                "the refund cannot be settled until the dispute ends: {reason}"
            )));
        }
        self.refunds[index].reference = Some(settlement.reference.clone());
        let amount = self.set_refund_status(index, RefundStatus::Settled, now);
        self.record_event(EventKind::RefundSettled, actor, now)
            .set_amount(amount)
            .set_detail(Some(&settlement.reference));
        Ok(())
    }

    fn find_failed_refund_index(&self, id: RefundId, action: &str) -> Result<usize, DomainError> {
        let index = self
            .refunds
            .iter()
            .position(|refund| refund.id == id)
            .ok_or(DomainError::NotFound("refund"))?;
        match self.refunds[index].status {
            RefundStatus::Failed => self.require_no_cancellation().map(|()| index),
            status => Err(DomainError::InvalidState(format!(
                "a refund that is {status} cannot be {action}"
            ))),
        }
    }

    pub fn find_refund_payment(&self, refund: &Refund) -> Option<&Payment> {
        self.payments.iter().find(|payment| payment.id == refund.payment_id)
    }

    /// Whether the payment of `refund` is external, so that only staff can pay the refund.
    pub fn requires_manual_refund(&self, refund: &Refund) -> bool {
        self.find_refund_payment(refund).is_some_and(Payment::is_external)
    }

    /// Whether the payment of `refund` has an open dispute. The refund's failure code can show this
    /// before the dispute itself is recorded.
    pub fn is_blocked_by_dispute(&self, refund: &Refund) -> bool {
        let disputes =
            self.find_refund_payment(refund).map_or(&[][..], |payment| &payment.disputes);
        let code = refund.failure_reason.as_deref().unwrap_or_default();
        disputes.iter().any(|dispute| dispute.status == DisputeStatus::Open)
            || (disputes.is_empty() && DISPUTE_CODES.contains(&code))
    }

    /// Returns the refunds of operation `id` for which the provider has not responded yet.
    pub fn list_unsent_refunds(&self, id: OperationId) -> impl Iterator<Item = &Refund> {
        self.refunds
            .iter()
            .filter(move |refund| refund.operation_id == Some(id) && refund.is_unsent())
    }

    /// Records that the provider has definitively rejected refund `id`.
    pub fn record_refund_rejection(
        &mut self,
        operation_id: OperationId,
        id: RefundId,
        reason: &str,
        now: Timestamp,
    ) {
        let is_awaited = |refund: &Refund| {
            refund.id == id && refund.operation_id == Some(operation_id) && refund.is_unsent()
        };
        let Some(index) = self.refunds.iter().position(is_awaited) else { return };
        self.refunds[index].failure_reason = Some(reason.into());
        let amount = self.set_refund_status(index, RefundStatus::Failed, now);
        self.record_operation_event(EventKind::RefundFailed, operation_id, now)
            .set_amount(amount)
            .set_detail(Some(reason));
    }

    /// Finishes a refund operation once the provider has responded for each of its refunds.
    pub fn finish_refund_operation(&mut self, id: OperationId) {
        if self.find_operation_in_state(id, OperationState::Open).is_some()
            && self.list_unsent_refunds(id).next().is_none()
        {
            let failed = |refund: &Refund| {
                refund.operation_id == Some(id) && refund.status == RefundStatus::Failed
            };
            self.finish_operation(
                id,
                self.refunds.iter().any(failed).then_some(Failure::RefundFailed),
            );
        }
    }

    /// Sets the status of `refunds[index]`, and posts an entry if that changes the amount paid.
    /// Returns the refund's amount.
    pub(super) fn set_refund_status(
        &mut self,
        index: usize,
        status: RefundStatus,
        now: Timestamp,
    ) -> Amount {
        let refund = &mut self.refunds[index];
        let paid =
            |status: RefundStatus| if status.is_paid() { refund.amount } else { Amount::ZERO };
        let (paid_delta, amount, source) =
            (paid(status) - paid(refund.status), refund.amount, refund.id.to_string());
        refund.status = status;
        self.post_entry(EntryKind::RefundPaid, paid_delta, Some(source), now);
        amount
    }
}
