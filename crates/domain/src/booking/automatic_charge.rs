//! Automatic charges to the saved card: balances, penalties and no-show fees.
//!
//! There is no stored schedule of charges. After every transition the booking derives from its own
//! state which operation to start now and when to check again, so the charges always reflect the
//! latest modification, cancellation or payment.

use jiff::Timestamp;

use super::{Booking, Payment, PaymentStatus, Room};
use crate::{
    events::EventKind,
    hotel::{Balance, BalanceDue},
    payment::{
        DisputeStatus, Failure, Intent, IntentStatus, Operation, OperationParams, OperationState,
    },
    types::{Actor, Amount, OperationId, add_seconds},
};

/// How many days before check-in time the card is authorized. The card networks keep such an
/// authorization for more than four days.
const AUTHORIZATION_LEAD_DAYS: i32 = 2;
/// The delay from each decline to the next attempt. After the last, there is no automatic retry.
const DECLINE_RETRY_SECONDS: [u32; 2] = [3600, 24 * 3600];
/// The retry delays after failures that the card did not cause. The last delay repeats without
/// limit.
const ERROR_RETRY_SECONDS: [u32; 4] = [15 * 60, 3600, 4 * 3600, 24 * 3600];

/// The consecutive failed attempts to use the saved card for one operation kind and one amount.
pub(super) struct FailedAttempts<'a> {
    /// How many of the attempts were card declines.
    pub decline_count: usize,
    pub first: &'a Operation,
    pub last: &'a Operation,
    pub amount: Amount,
    /// The time of the next attempt, or `None` if there will be no automatic retry.
    pub next_at: Option<Timestamp>,
}

impl Booking {
    /// Starts the operation on the saved card that is due at `now`, if any, and sets `due_at` to
    /// the time of the next check. It also completes a stay that has ended, and clears the personal
    /// data of an erased booking.
    pub fn schedule_due_work(&mut self, now: Timestamp) -> Option<OperationId> {
        self.complete_if_ended(now);
        self.clear_erased_fields();
        let started =
            if self.require_idle().is_ok() { self.start_due_card_operation(now) } else { None };
        self.due_at = self.list_due_timestamps().filter(|instant| now < *instant).min();
        started
    }

    /// Returns the part of `balance_due` that is not deferred to a later time.
    pub fn get_amount_due(&self, now: Timestamp) -> Amount {
        let deferred = self.list_active_rooms().map(|room| room.get_deferred_amount(now));
        self.get_account().balance_due.excess_over(deferred.sum())
    }

    /// Returns the authorized payment that is waiting to be captured at check-in.
    pub fn find_active_authorization(&self) -> Option<&Payment> {
        self.payments.iter().find(|payment| {
            let operation = payment.operation_id.and_then(|id| self.find_operation(id));
            payment.status == PaymentStatus::Authorized
                && operation.is_some_and(Operation::is_finished)
        })
    }

    /// Returns the latest sequence of failed automatic charges. Any succeeded operation other than
    /// a refund resets the sequence, as does a different operation kind or amount.
    pub(super) fn find_failed_attempts(&self) -> Option<FailedAttempts<'_>> {
        let resets_attempts = |it: &Operation| {
            it.state == OperationState::Succeeded && it.job != OperationParams::Refund
        };
        let has_failed = |it: &&Operation| {
            matches!(it.job, OperationParams::Collection | OperationParams::Authorization)
                && it
                    .failure
                    .as_ref()
                    .is_some_and(|failure| *failure != Failure::OperationAbandoned)
        };
        let get_kind_and_amount = |it: &Operation| {
            (it.get_kind(), self.find_payment(it.id).map(|payment| payment.amount))
        };
        let since_reset = self.operations.iter().rev().take_while(|it| !resets_attempts(it));
        let failed = since_reset.filter(has_failed);
        let last = failed.clone().next()?;
        let attempts = failed.take_while(|it| get_kind_and_amount(it) == get_kind_and_amount(last));
        let is_decline =
            |it: &&Operation| it.failure.as_ref().is_some_and(Failure::is_card_decline);
        let decline_count = attempts.clone().filter(is_decline).count();
        let failure = last.failure.as_ref()?;
        let delay = if failure.is_card_decline() {
            DECLINE_RETRY_SECONDS.get(decline_count - 1)
        } else {
            ERROR_RETRY_SECONDS.iter().take(attempts.clone().count() - decline_count).next_back()
        };
        let is_final = failure.is_amount_too_small() || failure.is_hard_decline();
        let delay = delay.filter(|_| self.can_charge_saved_card() && !is_final);
        let next_at = delay.map(|delay| add_seconds(last.requested_at, *delay));
        let (first, amount) = (attempts.last()?, get_kind_and_amount(last).1?);
        Some(FailedAttempts { decline_count, first, last, amount, next_at })
    }

    /// Whether the saved card may be charged automatically. An open or lost dispute forbids that.
    pub(crate) fn can_charge_saved_card(&self) -> bool {
        self.saved_card.is_some() && self.list_disputes().all(|it| it.status == DisputeStatus::Won)
    }

    /// Starts the capture, void, collection or authorization that the booking needs at `now`.
    fn start_due_card_operation(&mut self, now: Timestamp) -> Option<OperationId> {
        let may_use_card = self.can_charge_saved_card();
        let get_chargeable =
            |amount| if may_use_card { self.currency.round_down(amount) } else { Amount::ZERO };
        let (due, to_authorize) = (
            get_chargeable(self.get_amount_due(now)),
            get_chargeable(self.get_amount_to_authorize(now)),
        );
        match self.find_active_authorization().map(|payment| (payment.operation_id, payment.amount))
        {
            Some((authorization_id, authorized)) if due.is_positive() => self
                .transfer_authorization(
                    authorization_id?,
                    OperationParams::Capture,
                    due.min(authorized),
                    now,
                ),
            Some((_, authorized)) if to_authorize.is_positive() && to_authorize <= authorized => {
                None
            }
            Some((authorization_id, authorized)) => self.transfer_authorization(
                authorization_id?,
                OperationParams::Void,
                authorized,
                now,
            ),
            None if due.is_positive() => {
                self.start_saved_card_attempt(OperationParams::Collection, due, now)
            }
            None if to_authorize.is_positive() => {
                self.start_saved_card_attempt(OperationParams::Authorization, to_authorize, now)
            }
            None => None,
        }
    }

    /// Returns the amount that check-in will charge, or zero if it is too early to authorize it.
    pub(crate) fn get_amount_to_authorize(&self, now: Timestamp) -> Amount {
        if !self.is_active() || self.get_authorization_time().is_none_or(|from| now < from) {
            return Amount::ZERO;
        }
        let is_for_check_in =
            |room: &&Room| room.balance.is_some_and(|it| it.due == BalanceDue::CheckIn);
        let rooms = self.list_active_rooms().filter(is_for_check_in);
        rooms
            .map(|room| room.get_deferred_amount(now))
            .sum::<Amount>()
            .min(self.get_account().balance_due)
    }

    fn get_authorization_time(&self) -> Option<Timestamp> {
        let room = self
            .list_active_rooms()
            .find(|room| room.balance.is_some_and(|it| it.due == BalanceDue::CheckIn))?;
        let day = self.stay.check_in.plus_days(-AUTHORIZATION_LEAD_DAYS);
        Some(room.terms.time_zone.timestamp_at(day, room.terms.check_in_time))
    }

    /// Returns the times at which work can become due without any command.
    fn list_due_timestamps(&self) -> impl Iterator<Item = Timestamp> {
        let scheduled = self.list_active_rooms().filter_map(|room| match room.balance {
            Some(Balance { due: BalanceDue::Scheduled { at }, .. }) => Some(at),
            _ => None,
        });
        let has_balance = self.get_account().balance_due.is_positive();
        let retry = self.find_failed_attempts().and_then(|tries| tries.next_at);
        let charge_times = scheduled.chain(self.get_authorization_time()).chain(retry);
        charge_times.filter(move |_| has_balance).chain(self.get_completion_time())
    }

    fn start_saved_card_attempt(
        &mut self,
        job: OperationParams,
        amount: Amount,
        now: Timestamp,
    ) -> Option<OperationId> {
        let previous =
            self.find_failed_attempts().filter(|it| (&it.last.job, it.amount) == (&job, amount));
        if previous.is_some_and(|attempts| attempts.next_at.is_none_or(|next| now < next)) {
            return None;
        }
        let card = self.saved_card.as_ref()?.to_card(None);
        let kind = if job == OperationParams::Authorization {
            EventKind::AuthorizationDue
        } else {
            EventKind::PaymentDue
        };
        let id = self.begin_payment_operation(job, &Actor::roomnight(), now);
        self.add_payment(Some(id), amount, now).card = Some(card);
        self.record_operation_event(kind, id, now).set_amount(amount);
        Some(id)
    }

    /// Moves the payment of `authorization_id` to a new operation that skips the `Open` state. A
    /// capture of `amount` starts as `Pinned`, and a void starts as `Abandoned`.
    fn transfer_authorization(
        &mut self,
        authorization_id: OperationId,
        job: OperationParams,
        amount: Amount,
        now: Timestamp,
    ) -> Option<OperationId> {
        let (state, kind) = match job {
            OperationParams::Void => (OperationState::Abandoned, EventKind::AuthorizationUnneeded),
            _ => (OperationState::Pinned, EventKind::PaymentDue),
        };
        let id = self.begin_operation(job, None, &Actor::roomnight(), now);
        self.operations.last_mut()?.state = state;
        let payment = self.find_payment_mut(authorization_id)?;
        (payment.operation_id, payment.amount) = (Some(id), amount);
        self.record_operation_event(kind, id, now).set_amount(amount);
        Some(id)
    }

    /// Records that the active authorization has expired, or was captured in the provider's
    /// dashboard.
    pub(super) fn reconcile_authorization(&mut self, intent: &Intent, now: Timestamp) {
        let authorization = self.find_active_authorization();
        let authorization =
            authorization.filter(|payment| payment.provider_id.as_ref() == Some(&intent.id));
        let Some(id) = authorization.and_then(|payment| payment.operation_id) else { return };
        match intent.status {
            IntentStatus::Canceled => {
                self.set_payment_result(id, PaymentStatus::Voided);
                self.record_operation_event(EventKind::AuthorizationLapsed, id, now);
            }
            IntentStatus::Captured(amount) => {
                self.record_capture(id, amount, now);
                self.refund_overpayment("captured beyond the balance", &Actor::provider(), now);
            }
            _ => {}
        }
    }
}
