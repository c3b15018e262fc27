//! Activities that call the provider about a payment. After any error, the intent's status
//! determines the result. While that status is unknown, the activity fails and is retried.

use std::sync::Arc;

use anyhow::anyhow;
use roomnight_domain::{
    booking::{Booking, Card, CardUsage, Payment},
    payment::{
        DeadlineStatus, Failure, Intent, IntentStatus, OperationKind, OperationParams,
        OperationRef, OperationState,
    },
    types::{Amount, ProviderId, Timestamp},
};
use roomnight_ledger::{Ledger, Snapshot};
use roomnight_payments::{Error, IntentCallResult, Priority, Stripe};
use serde::{Deserialize, Serialize};
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use crate::{get_operation, run_with_heartbeats, to_activity_error};

pub struct PaymentActivities {
    pub ledger: Ledger,
    pub stripe: Stripe,
}

/// The status of a payment's authorization. Its serialized names are stored in workflow histories.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AuthorizationStatus {
    /// The intent's id is stored, so the intent can be confirmed.
    Ready,
    /// The guest or the provider has not completed the authorization yet.
    Waiting { ms_to_deadline: u64 },
    /// The amount is authorized, or the operation needs no payment.
    Authorized,
    #[serde(rename = "refused")]
    Failed(Failure),
    /// The operation is no longer `open`.
    #[serde(rename = "overtaken")]
    StateChanged(OperationState),
}

/// The result of a capture. Its serialized names are stored in workflow histories.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaptureResult {
    Captured(Amount),
    /// The authorization expired, or was cancelled at the provider.
    #[serde(rename = "lost")]
    AuthorizationCanceled,
    /// The operation is not pinned.
    #[serde(rename = "overtaken")]
    StateChanged(OperationState),
}

const TIMED_OUT: AuthorizationStatus = AuthorizationStatus::Failed(Failure::HoldExpired);

fn to_declined_status(decline_code: String) -> AuthorizationStatus {
    AuthorizationStatus::Failed(Failure::PaymentDeclined { decline_code })
}

/// An open operation's payment that is not authorized yet.
struct PendingPayment<'a> {
    operation_ref: OperationRef,
    booking: &'a Booking,
    payment: &'a Payment,
    card: &'a Card,
    timing: DeadlineStatus,
}

impl<'a> PendingPayment<'a> {
    /// Returns the payment to authorize, or `Err` with the status if `snapshot` already determines
    /// it.
    fn find(
        snapshot: &'a Snapshot,
        operation_ref: OperationRef,
    ) -> crate::Result<Result<Self, AuthorizationStatus>> {
        let booking = &*snapshot.booking;
        let operation = get_operation(booking, operation_ref)?;
        let timing = operation.get_deadline_status(snapshot.now());
        let payment = booking
            .find_payment(operation_ref.operation_id)
            .and_then(|payment| Some((payment, payment.card.as_ref()?)));
        Ok(match payment {
            _ if operation.state != OperationState::Open => {
                Err(AuthorizationStatus::StateChanged(operation.state))
            }
            _ if timing == DeadlineStatus::TooLate => Err(TIMED_OUT),
            None => Err(AuthorizationStatus::Authorized),
            Some((payment, card)) => Ok(Self { operation_ref, booking, payment, card, timing }),
        })
    }

    fn create_prioritized_client(&self, stripe: &Stripe) -> crate::Result<Stripe> {
        let operation = get_operation(self.booking, self.operation_ref)?;
        let priority = Priority::for_authorization(operation.requested_at, operation.deadline);
        Ok(stripe.with_priority(priority))
    }

    fn get_intent_id(&self) -> crate::Result<&'a ProviderId> {
        let OperationRef { operation_id, .. } = self.operation_ref;
        let intent_id = self.payment.provider_id.as_ref();
        Ok(intent_id.ok_or_else(|| anyhow!("the payment of {operation_id} has no intent yet"))?)
    }
}

#[activities]
impl PaymentActivities {
    /// Creates the intent and stores its id. Only the stored intent is ever confirmed.
    #[activity(name = "create_intent")]
    pub async fn create_intent(
        self: Arc<Self>,
        context: ActivityContext,
        operation_ref: OperationRef,
    ) -> Result<AuthorizationStatus, ActivityError> {
        run_with_heartbeats(&context, self.create_and_store_intent(operation_ref)).await
    }

    /// Confirms the intent, for manual capture.
    #[activity(name = "authorize")]
    pub async fn authorize_payment(
        self: Arc<Self>,
        context: ActivityContext,
        operation_ref: OperationRef,
    ) -> Result<AuthorizationStatus, ActivityError> {
        run_with_heartbeats(&context, self.authorize_intent(operation_ref)).await
    }

    /// Reads the intent again, after a signal or a timer.
    #[activity(name = "check_authorization")]
    pub async fn check_authorization(
        self: Arc<Self>,
        context: ActivityContext,
        operation_ref: OperationRef,
    ) -> Result<AuthorizationStatus, ActivityError> {
        run_with_heartbeats(&context, self.poll_intent(operation_ref)).await
    }

    #[activity(name = "capture")]
    pub async fn capture_payment(
        self: Arc<Self>,
        context: ActivityContext,
        operation_ref: OperationRef,
    ) -> Result<CaptureResult, ActivityError> {
        run_with_heartbeats(&context, self.capture_intent(operation_ref)).await
    }

    /// Cancels the intent in any status. Returns the amount, if any, that was already captured
    /// outside Roomnight.
    #[activity(name = "void")]
    pub async fn void_payment(
        self: Arc<Self>,
        context: ActivityContext,
        operation_ref: OperationRef,
    ) -> Result<Amount, ActivityError> {
        run_with_heartbeats(&context, self.cancel_intent(operation_ref)).await
    }
}

impl PaymentActivities {
    async fn create_and_store_intent(
        &self,
        operation_ref: OperationRef,
    ) -> crate::Result<AuthorizationStatus> {
        let snapshot = self
            .ledger
            .load_cached_booking(operation_ref.booking_id)
            .await
            .map_err(to_activity_error)?;
        let PendingPayment { booking, payment, card, timing, .. } =
            match PendingPayment::find(&snapshot, operation_ref)? {
                Ok(pending) if pending.payment.provider_id.is_some() => {
                    return Ok(AuthorizationStatus::Ready);
                }
                Ok(pending) => pending,
                Err(status) => return Ok(status),
            };
        if timing == DeadlineStatus::Late {
            return Ok(TIMED_OUT);
        }
        let operation = get_operation(booking, operation_ref)?;
        let can_defer_payment = operation.get_kind() == OperationKind::Modification
            && !matches!(card.usage, CardUsage::ToSave(_));
        let stripe =
            self.stripe.with_priority(Priority::Creation { requested_at: operation.requested_at });
        match stripe.create_intent(operation_ref, payment, card, booking.currency).await {
            Ok(intent) => {
                self.apply_transition(operation_ref, |booking, now| {
                    booking.attach_intent(operation_ref.operation_id, &intent, now)
                })
                .await?
            }
            Err(error) if can_defer_payment && error.is_amount_too_small() => {
                self.apply_transition(operation_ref, |booking, now| {
                    booking.defer_payment(operation_ref.operation_id, now)
                })
                .await?;
            }
            Err(error) => return Ok(AuthorizationStatus::Failed(error.to_failure().ok_or(error)?)),
        }
        Ok(AuthorizationStatus::Ready)
    }

    async fn authorize_intent(
        &self,
        operation_ref: OperationRef,
    ) -> crate::Result<AuthorizationStatus> {
        let snapshot = self
            .ledger
            .load_cached_booking(operation_ref.booking_id)
            .await
            .map_err(to_activity_error)?;
        let pending = match PendingPayment::find(&snapshot, operation_ref)? {
            Ok(pending) => pending,
            Err(status) => return Ok(status),
        };
        if get_operation(pending.booking, operation_ref)?.waiting {
            return self.fetch_intent_status(&pending, &snapshot).await;
        }
        // Confirm even after the deadline. Another attempt or run may have sent this request, and
        // only the response under the same idempotency key shows whether it arrived.
        let stripe = pending.create_prioritized_client(&self.stripe)?;
        let attempt = stripe.confirm_intent(pending.get_intent_id()?, pending.card).await?;
        self.map_intent_status(&pending, &snapshot, attempt).await
    }

    async fn poll_intent(&self, operation_ref: OperationRef) -> crate::Result<AuthorizationStatus> {
        let snapshot = self
            .ledger
            .load_booking_with_permit(operation_ref.booking_id)
            .await
            .map_err(to_activity_error)?;
        match PendingPayment::find(&snapshot, operation_ref)? {
            Ok(pending) => self.fetch_intent_status(&pending, &snapshot).await,
            Err(status) => Ok(status),
        }
    }

    async fn capture_intent(&self, operation_ref: OperationRef) -> crate::Result<CaptureResult> {
        let Snapshot { booking, .. } = self
            .ledger
            .load_cached_booking(operation_ref.booking_id)
            .await
            .map_err(to_activity_error)?;
        let operation = get_operation(&booking, operation_ref)?;
        if operation.state != OperationState::Pinned {
            return Ok(CaptureResult::StateChanged(operation.state));
        }
        let payment =
            booking.find_payment(operation_ref.operation_id).filter(|it| !it.is_card_setup());
        let Some((payment, intent_id)) =
            payment.zip(find_stored_intent_id(&booking, operation_ref))
        else {
            return Ok(CaptureResult::Captured(Amount::ZERO));
        };
        // The amount due may now be less than the amount that was authorized for check-in.
        let partial_amount = (operation.job == OperationParams::Capture)
            .then(|| payment.get_provider_amount(booking.currency));
        let stripe = self.stripe.with_priority(Priority::Settlement);
        let mut attempt = stripe.capture_intent(intent_id, partial_amount).await?;
        let is_too_small = attempt.error.as_ref().is_some_and(Error::is_amount_too_small);
        if is_too_small || matches!(attempt.intent.status, IntentStatus::Declined { .. }) {
            attempt = stripe.cancel_intent(intent_id).await?;
        }
        Ok(get_final_amount(attempt)?
            .map_or(CaptureResult::AuthorizationCanceled, CaptureResult::Captured))
    }

    async fn cancel_intent(&self, operation_ref: OperationRef) -> crate::Result<Amount> {
        let Snapshot { booking, .. } = self
            .ledger
            .load_booking_with_permit(operation_ref.booking_id)
            .await
            .map_err(to_activity_error)?;
        let is_abandoned =
            get_operation(&booking, operation_ref)?.state == OperationState::Abandoned;
        match find_stored_intent_id(&booking, operation_ref).filter(|_| is_abandoned) {
            Some(intent_id) => {
                let stripe = self.stripe.with_priority(Priority::Settlement);
                Ok(get_final_amount(stripe.cancel_intent(intent_id).await?)?.unwrap_or_default())
            }
            None => Ok(Amount::ZERO),
        }
    }

    async fn fetch_intent_status(
        &self,
        pending: &PendingPayment<'_>,
        snapshot: &Snapshot,
    ) -> crate::Result<AuthorizationStatus> {
        let intent = pending
            .create_prioritized_client(&self.stripe)?
            .get_intent(pending.get_intent_id()?)
            .await?;
        self.map_intent_status(pending, snapshot, IntentCallResult { intent, error: None }).await
    }

    async fn map_intent_status(
        &self,
        pending: &PendingPayment<'_>,
        snapshot: &Snapshot,
        attempt: IntentCallResult,
    ) -> crate::Result<AuthorizationStatus> {
        let is_late = pending.timing == DeadlineStatus::Late;
        let redirect_url = match (attempt.intent.status, attempt.error) {
            (IntentStatus::Authorized | IntentStatus::Captured(_), _) => {
                return Ok(AuthorizationStatus::Authorized);
            }
            (IntentStatus::Declined { decline_code }, _) => {
                return Ok(to_declined_status(decline_code));
            }
            (IntentStatus::Canceled, _) => {
                return Ok(to_declined_status("authorization_canceled".into()));
            }
            (IntentStatus::Unconfirmed, Some(error)) if let Some(failure) = error.to_failure() => {
                return Ok(AuthorizationStatus::Failed(failure));
            }
            (IntentStatus::Unconfirmed, Some(error @ Error::Unanswered(_))) => {
                return Err(error.into());
            }
            (IntentStatus::Unconfirmed | IntentStatus::WaitingForGuest { .. }, _) if is_late => {
                return Ok(TIMED_OUT);
            }
            (IntentStatus::Unconfirmed, Some(error)) => return Err(error.into()),
            // This action needs Stripe.js in the guest's browser, which Roomnight does not support.
            (IntentStatus::WaitingForGuest { redirect_url: None }, _) => {
                return Ok(to_declined_status("authentication_required".into()));
            }
            (IntentStatus::WaitingForGuest { redirect_url }, _) => redirect_url,
            (IntentStatus::Unconfirmed | IntentStatus::Processing, _) => None,
        };
        let PendingPayment { operation_ref, .. } = *pending;
        let mark_waiting = |booking: &mut Booking, now| {
            booking.mark_waiting(operation_ref.operation_id, redirect_url.as_deref(), now)
        };
        let booking = self
            .ledger
            .apply_activity_transition(operation_ref.booking_id, mark_waiting)
            .await
            .map_err(to_activity_error)?;
        let operation = get_operation(&booking, operation_ref)?;
        if operation.state != OperationState::Open {
            return Ok(AuthorizationStatus::StateChanged(operation.state));
        }
        self.ledger
            .defer_recovery_until_next_poll(operation_ref.operation_id)
            .await
            .map_err(to_activity_error)?;
        let remaining_ms = operation
            .deadline
            .map_or(0, |deadline| deadline.duration_since(snapshot.now()).as_millis());
        Ok(AuthorizationStatus::Waiting { ms_to_deadline: remaining_ms.try_into().unwrap_or(0) })
    }

    async fn apply_transition(
        &self,
        operation_ref: OperationRef,
        transition: impl Fn(&mut Booking, Timestamp) + Sync,
    ) -> crate::Result<()> {
        self.ledger
            .apply_activity_transition(operation_ref.booking_id, transition)
            .await
            .map(drop)
            .map_err(to_activity_error)
    }
}

fn find_stored_intent_id(booking: &Booking, operation_ref: OperationRef) -> Option<&ProviderId> {
    booking.find_payment(operation_ref.operation_id)?.provider_id.as_ref()
}

/// Returns the amount that an intent in a final status captured, or `None` if it was cancelled.
/// Fails if the status is not final.
fn get_final_amount(
    IntentCallResult { intent: Intent { id, status, .. }, error }: IntentCallResult,
) -> crate::Result<Option<Amount>> {
    match (status, error) {
        (IntentStatus::Captured(amount), _) => Ok(Some(amount)),
        (IntentStatus::Canceled, _) => Ok(None),
        (_, Some(error)) => Err(error.into()),
        (_, None) => Err(anyhow!("the provider is still processing the payment {id}").into()),
    }
}
