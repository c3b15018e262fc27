//! The state transitions of every operation that takes a card payment.
//!
//! An operation starts as `Open`. An authorization pins it, and a decline, a timeout or a newer
//! command abandons it. Only the first of the two takes effect. The workflow then captures the
//! payment of a `Pinned` operation, or voids that of an `Abandoned` one.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Booking, BookingStatus, CardUsage, EntryKind, Guest, Payment, PaymentStatus,
    payment_creation::PaymentOptions,
};
use crate::{
    events::EventKind,
    payment::{
        DeadlineStatus, Failure, Intent, OperationParams,
        OperationState::{Abandoned, Failed, Open, Pinned, Succeeded},
    },
    pricing::Price,
    types::{
        Actor, Amount, BookingId, DomainError, OperationId, PaymentMethod, QuoteId, ReturnUrl,
    },
};

/// A hold fails at this many declines, which limits card testing.
const MAX_HOLD_DECLINES: usize = 3;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BookingRequest {
    pub hold_id: Option<BookingId>,
    /// An alternative to `hold_id`, to hold and pay in one call.
    pub quote_id: Option<QuoteId>,
    pub guest: Guest,
    /// Required unless the stay is free.
    pub payment_method: Option<PaymentMethod>,
    pub return_url: Option<ReturnUrl>,
}

impl Booking {
    /// Returns the URL that the guest must visit before operation `id` can continue.
    pub fn get_redirect_url(&self, id: OperationId) -> Option<&str> {
        self.find_operation(id).filter(|operation| operation.state == Open)?;
        self.find_payment(id)?.card.as_ref()?.redirect_url.as_deref()
    }

    /// Starts the booking operation that pays for a hold.
    pub fn pay_for_hold(
        &mut self,
        request: &BookingRequest,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<OperationId, DomainError> {
        match self.status {
            BookingStatus::Held | BookingStatus::PendingPayment | BookingStatus::Reconciling => {}
            BookingStatus::Expired => return Err(DomainError::HoldExpired),
            status => return Err(DomainError::invalid_status(status, "paid for")),
        }
        self.supersede_exclusive_operation(now)?;
        if now >= self.hold_expires_at {
            return Err(DomainError::HoldExpired);
        }
        let job = OperationParams::Booking { from_quote: request.quote_id.is_some() };
        let id = self.begin_operation(job, Some(self.payment_deadline), actor, now);
        let (amount, saves_card) =
            (Price::compute_due_at_booking(&self.rooms), self.needs_saved_card(&self.rooms));
        let BookingRequest { payment_method: method, return_url, .. } = request;
        self.create_payment(id, amount, PaymentOptions { method, return_url, saves_card }, now)?;
        self.guest = Some(request.guest.clone());
        self.status = BookingStatus::PendingPayment;
        self.record_operation_event(EventKind::PendingPayment, id, now).set_amount(amount);
        Ok(id)
    }

    /// Abandons the exclusive operation if it is waiting for the guest, so that a new one can
    /// start. Returns an error if it is in any other state, or if a cancellation is pending.
    pub(super) fn supersede_exclusive_operation(
        &mut self,
        now: Timestamp,
    ) -> Result<(), DomainError> {
        self.require_no_cancellation()?;
        match self.find_exclusive_operation().map(|operation| operation.id) {
            Some(id) if self.get_redirect_url(id).is_none() => {
                return Err(DomainError::OperationInProgress);
            }
            Some(id) => self.abandon_operation(id, Failure::OperationAbandoned, now),
            None => {}
        }
        Ok(())
    }

    /// Returns the payment of operation `id`, if the operation is `Open` and has no intent yet.
    fn find_payment_without_intent(&mut self, id: OperationId) -> Option<&mut Payment> {
        self.find_operation_in_state(id, Open)?;
        self.find_payment_mut(id)
            .filter(|payment| payment.provider_id.is_none() && payment.card.is_some())
    }

    /// Stores the payment's intent. Does nothing if one is already stored or the operation is no
    /// longer `Open`.
    pub fn attach_intent(&mut self, id: OperationId, intent: &Intent, now: Timestamp) {
        let Some(payment) = self.find_payment_without_intent(id) else { return };
        payment.provider_id = Some(intent.id.clone());
        payment.last4.clone_from(&intent.last4);
        if let Some(CardUsage::ToSave(ids)) = payment.card.as_mut().map(|card| &mut card.usage) {
            ids.clone_from(&intent.saved_card);
        }
        self.record_operation_event(EventKind::PaymentCreated, id, now)
            .set_detail(Some(&intent.id));
    }

    /// Lets a modification continue without its payment, which is below the provider's minimum.
    pub fn defer_payment(&mut self, id: OperationId, now: Timestamp) {
        let Some(amount) = self.find_payment_without_intent(id).map(|payment| payment.amount)
        else {
            return;
        };
        self.set_payment_result(id, PaymentStatus::Voided);
        self.record_operation_event(EventKind::PaymentDeferred, id, now).set_amount(amount);
    }

    /// Records that the workflow is about to wait for the provider or, if `redirect_url` is set,
    /// for the guest.
    pub fn mark_waiting(&mut self, id: OperationId, redirect_url: Option<&str>, now: Timestamp) {
        let is_new_redirect = redirect_url.is_some() && self.get_redirect_url(id).is_none();
        let Some(operation) = self.find_operation_in_state(id, Open) else { return };
        operation.waiting = true;
        if let Some(card) = self.find_payment_mut(id).and_then(|payment| payment.card.as_mut()) {
            card.redirect_url = redirect_url.map(str::to_owned);
        }
        if is_new_redirect {
            self.record_operation_event(EventKind::PaymentActionRequired, id, now);
            if self.guest_holds_another {
                self.replace_hold(&Actor::roomnight(), now);
            }
        }
    }

    /// Pins an authorized operation, after which its nights cannot expire. Nights that have already
    /// expired are reserved again, and the ledger rejects the save if they are sold out.
    pub fn pin_operation(&mut self, id: OperationId, now: Timestamp) {
        let Some(operation) = self.find_operation_in_state(id, Open) else { return };
        if operation.get_deadline_status(now) == DeadlineStatus::TooLate {
            return self.abandon_and_update_status(id, Failure::HoldExpired, now);
        }
        // An authorization for check-in is captured or voided by a separate operation.
        operation.state =
            if operation.job == OperationParams::Authorization { Succeeded } else { Pinned };
        operation.waiting = false;
        match &mut operation.job {
            OperationParams::Modification { holding, .. } => *holding = true,
            OperationParams::Booking { .. } => self.status = BookingStatus::PendingPayment,
            _ => {}
        }
        let Some(payment) = self.find_payment_mut(id).filter(|it| it.provider_id.is_some()) else {
            return;
        };
        let (amount, usage) = (payment.amount, payment.card.take().map(|card| card.usage));
        payment.set_result(PaymentStatus::Authorized);
        if amount.is_positive() {
            self.record_operation_event(EventKind::PaymentAuthorized, id, now).set_amount(amount);
        }
        if let Some(CardUsage::ToSave(Some(card))) = usage {
            self.saved_card = Some(card);
            self.record_operation_event(EventKind::CardSaved, id, now);
        }
    }

    /// Abandons an operation that could not be pinned because its expired nights are sold out.
    pub fn abandon_as_sold_out(&mut self, id: OperationId, now: Timestamp) {
        if self.find_operation_in_state(id, Open).is_some() {
            self.record_operation_event(EventKind::RoomsLost, id, now);
            self.abandon_and_update_status(id, Failure::HoldExpired, now);
        }
    }

    /// Abandons an `Open` operation and updates the booking's status. After this the operation
    /// cannot be pinned, and its payment can only be voided.
    pub fn abandon_and_update_status(&mut self, id: OperationId, failure: Failure, now: Timestamp) {
        let Some(operation) = self.find_operation_in_state(id, Open) else { return };
        // Only the operation's own workflow calls this, so the workflow needs no signal.
        operation.waiting = false;
        let job = operation.job.clone();
        let may_pay_again =
            matches!(failure, Failure::PaymentDeclined { .. } | Failure::ProviderError { .. });
        self.abandon_operation(id, failure, now);
        let OperationParams::Booking { from_quote } = job else { return };

        if !may_pay_again || self.status == BookingStatus::Reconciling {
            self.status = BookingStatus::Expired;
            self.record_operation_event(EventKind::Expired, id, now);
        } else if from_quote || self.list_declines().len() >= MAX_HOLD_DECLINES {
            self.status = BookingStatus::PaymentFailed;
            self.record_operation_event(EventKind::PaymentFailed, id, now);
        } else {
            self.status = BookingStatus::Held;
            self.expire_holds(now);
            if self.guest_holds_another {
                self.replace_hold(&Actor::roomnight(), now);
            }
        }
    }

    /// Abandons an `Open` operation. The caller updates the booking's status.
    pub(super) fn abandon_operation(&mut self, id: OperationId, failure: Failure, now: Timestamp) {
        let Some(operation) = self.find_operation_in_state(id, Open) else { return };
        operation.state = Abandoned;
        operation.failure = Some(failure.clone());
        if failure.is_hard_decline() {
            let method =
                self.find_payment(id).and_then(|it| Some(it.card.as_ref()?.method.clone()));
            self.saved_card.take_if(|saved| Some(&saved.method) == method.as_ref());
        }
        if let Failure::PaymentDeclined { decline_code } = failure {
            self.set_payment_result(id, PaymentStatus::Failed);
            self.record_operation_event(EventKind::PaymentDeclined, id, now)
                .set_detail(Some(decline_code));
        } else {
            self.record_operation_event(EventKind::OperationFailed, id, now)
                .set_detail(Some(failure));
        }
    }

    /// Completes a pinned operation after the provider has captured the amount `captured`.
    pub fn complete_capture(&mut self, id: OperationId, captured: Amount, now: Timestamp) {
        let Some(operation) = self.find_operation_in_state(id, Pinned) else { return };
        operation.state = Succeeded;
        let job = operation.job.clone();
        self.record_capture(id, captured, now);
        match job {
            OperationParams::Booking { .. } => {
                (self.status, self.version) = (BookingStatus::Confirmed, 1);
                self.post_charge_adjustment(now);
                self.record_operation_event(EventKind::Confirmed, id, now);
            }
            OperationParams::Modification { stay, rooms, .. } => {
                self.apply_modification(id, stay, rooms, now)
            }
            _ => self.refund_overpayment(
                "captured beyond the balance",
                &self.get_operation_actor(id),
                now,
            ),
        }
    }

    /// Fails a pinned operation whose authorization was cancelled before it could be captured.
    pub fn fail_capture(&mut self, id: OperationId, now: Timestamp) {
        let Some(operation) = self.find_operation_in_state(id, Pinned) else { return };
        let failure = Failure::PaymentDeclined { decline_code: "authorization_canceled".into() };
        operation.state = Failed;
        operation.failure = Some(failure.clone());
        self.set_payment_result(id, PaymentStatus::Voided);
        self.record_operation_event(EventKind::OperationFailed, id, now).set_detail(Some(failure));
        if self.status == BookingStatus::PendingPayment {
            (self.status, self.saved_card) = (BookingStatus::PaymentFailed, None);
            self.record_operation_event(EventKind::PaymentFailed, id, now);
        }
    }

    /// Finishes an abandoned operation whose intent is in a final state. `captured` is zero unless
    /// someone captured the intent in the provider's dashboard, in which case it is refunded.
    pub fn complete_void(&mut self, id: OperationId, captured: Amount, now: Timestamp) {
        let Some(operation) = self.find_operation_in_state(id, Abandoned) else { return };
        operation.state = if operation.job == OperationParams::Void { Succeeded } else { Failed };
        operation.waiting = false;
        match self.find_payment(id).map(|payment| payment.status) {
            Some(_) if captured.is_positive() => {
                self.record_capture(id, captured, now);
                self.refund_orphaned_capture(
                    self.find_payment(id).map(|payment| (payment.id, payment.amount)),
                    now,
                );
            }
            Some(PaymentStatus::Pending | PaymentStatus::Authorized) => {
                self.set_payment_result(id, PaymentStatus::Voided);
                self.record_operation_event(EventKind::PaymentVoided, id, now);
            }
            _ => {}
        }
    }

    pub(super) fn set_payment_result(&mut self, id: OperationId, status: PaymentStatus) {
        if let Some(payment) = self.find_payment_mut(id) {
            payment.set_result(status);
        }
    }

    /// Records the capture of the intent of operation `id`. `captured` is in the provider's
    /// currency.
    pub(super) fn record_capture(&mut self, id: OperationId, captured: Amount, now: Timestamp) {
        let belongs_to_operation =
            |it: &Payment| it.operation_id == Some(id) && it.provider_id.is_some();
        let Some(index) = self.payments.iter().position(belongs_to_operation) else { return };
        let payment = &mut self.payments[index];
        payment.amount = payment.convert_to_booking_currency(captured);
        payment.exchange = payment.exchange.map(|exchange| exchange.with_provider_amount(captured));
        let amount = self.post_payment(index, now);
        if amount.is_positive() {
            self.record_operation_event(EventKind::PaymentCaptured, id, now).set_amount(amount);
        }
    }

    /// Marks `payments[index]` as captured and posts its entry. Returns its amount.
    pub(super) fn post_payment(&mut self, index: usize, now: Timestamp) -> Amount {
        let payment = &mut self.payments[index];
        payment.set_result(PaymentStatus::Captured);
        let (id, amount) = (payment.id, payment.amount);
        self.post_entry(EntryKind::Payment, amount, Some(id.to_string()), now);
        amount
    }
}
