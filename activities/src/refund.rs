//! The activities of a refund operation.

use std::sync::Arc;

use anyhow::anyhow;
use roomnight_domain::{
    booking::{Booking, Refund},
    payment::{OperationRef, OperationState},
    types::{ProviderId, RefundId, Timestamp},
};
use roomnight_ledger::Ledger;
use roomnight_payments::{Error, Priority, Stripe};
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use crate::{get_operation, run_with_heartbeats, to_activity_error};

pub struct RefundActivities {
    pub ledger: Ledger,
    pub stripe: Stripe,
}

#[activities]
impl RefundActivities {
    #[activity(name = "list_unsent_refunds")]
    pub async fn list_unsent_refunds(
        self: Arc<Self>,
        _: ActivityContext,
        operation_ref: OperationRef,
    ) -> Result<Vec<RefundId>, ActivityError> {
        let snapshot = self
            .ledger
            .load_cached_booking(operation_ref.booking_id)
            .await
            .map_err(to_activity_error)?;
        Ok(snapshot
            .booking
            .list_unsent_refunds(operation_ref.operation_id)
            .map(|refund| refund.id)
            .collect())
    }

    /// Sends one refund and records the provider's response. It first lists the intent's refunds,
    /// because an earlier attempt may have succeeded under an idempotency key that has since
    /// expired.
    #[activity(name = "send_refund")]
    pub async fn send_refund(
        self: Arc<Self>,
        context: ActivityContext,
        input: (OperationRef, RefundId),
    ) -> Result<(), ActivityError> {
        run_with_heartbeats(&context, self.find_or_send_refund(input.0, input.1)).await
    }

    #[activity(name = "finish_refunds")]
    pub async fn finish_refunds(
        self: Arc<Self>,
        _: ActivityContext,
        operation_ref: OperationRef,
    ) -> Result<OperationState, ActivityError> {
        let booking = self
            .apply_transition(operation_ref, |booking, _| {
                booking.finish_refund_operation(operation_ref.operation_id)
            })
            .await?;
        Ok(get_operation(&booking, operation_ref)?.state)
    }
}

impl RefundActivities {
    async fn find_or_send_refund(
        &self,
        operation_ref: OperationRef,
        id: RefundId,
    ) -> crate::Result<()> {
        let stripe = self.stripe.with_priority(Priority::Refund);
        let snapshot = self
            .ledger
            .load_cached_booking(operation_ref.booking_id)
            .await
            .map_err(to_activity_error)?;
        let Some((_, intent_id)) = find_unsent_refund(&snapshot.booking, operation_ref, id)? else {
            return Ok(());
        };
        let provider_refunds = stripe.list_refunds(Some(intent_id)).await?;
        let booking = self
            .apply_transition(operation_ref, |booking, now| {
                booking.reconcile_refunds(&provider_refunds, now)
            })
            .await?;

        let Some((refund, intent_id)) = find_unsent_refund(&booking, operation_ref, id)? else {
            return Ok(());
        };
        match stripe.create_refund(operation_ref, refund, intent_id, booking.currency).await {
            Ok(sent) => {
                self.apply_transition(operation_ref, |booking, now| {
                    booking.reconcile_refunds(std::slice::from_ref(&sent), now)
                })
                .await?
            }
            Err(Error::Refused { code } | Error::Rejected { code, .. }) => {
                self.apply_transition(operation_ref, |booking, now| {
                    booking.record_refund_rejection(operation_ref.operation_id, id, &code, now)
                })
                .await?
            }
            Err(error) => return Err(error.into()),
        };
        Ok(())
    }

    async fn apply_transition(
        &self,
        operation_ref: OperationRef,
        transition: impl Fn(&mut Booking, Timestamp) + Sync,
    ) -> crate::Result<Arc<Booking>> {
        self.ledger
            .apply_activity_transition(operation_ref.booking_id, transition)
            .await
            .map_err(to_activity_error)
    }
}

/// Returns refund `id` and its payment's intent id, or `None` if `operation_ref` no longer has to send it.
fn find_unsent_refund(
    booking: &Booking,
    operation_ref: OperationRef,
    id: RefundId,
) -> crate::Result<Option<(&Refund, &ProviderId)>> {
    let Some(refund) =
        booking.list_unsent_refunds(operation_ref.operation_id).find(|refund| refund.id == id)
    else {
        return Ok(None);
    };
    let intent_id =
        booking.find_refund_payment(refund).and_then(|payment| payment.provider_id.as_ref());
    Ok(Some((
        refund,
        intent_id.ok_or_else(|| anyhow!("the payment of refund {id} has no intent"))?,
    )))
}
