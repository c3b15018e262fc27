//! Activities that call only the ledger. Each returns the operation's resulting state, which may
//! differ from the requested one, and the workflow branches on that state.

use std::sync::Arc;

use roomnight_domain::{
    booking::Booking,
    payment::{Failure, OperationRef, OperationState},
    types::{Amount, OperationId, Timestamp},
};
use roomnight_ledger::{Error, Ledger};
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use crate::{get_operation, to_activity_error};

pub struct OperationActivities {
    pub ledger: Ledger,
}

#[activities]
impl OperationActivities {
    /// Tells a new or restarted workflow where to begin.
    #[activity(name = "open")]
    pub async fn get_operation_state(
        self: Arc<Self>,
        _: ActivityContext,
        operation_ref: OperationRef,
    ) -> Result<OperationState, ActivityError> {
        let snapshot = self
            .ledger
            .load_cached_booking(operation_ref.booking_id)
            .await
            .map_err(to_activity_error)?;
        Ok(get_operation(&snapshot.booking, operation_ref)?.state)
    }

    /// Records the authorization and reserves the rooms, or abandons the operation if they are sold
    /// out.
    #[activity(name = "pin")]
    pub async fn pin_operation(
        self: Arc<Self>,
        _: ActivityContext,
        operation_ref: OperationRef,
    ) -> Result<OperationState, ActivityError> {
        match self
            .ledger
            .apply_activity_transition(operation_ref.booking_id, |booking, now| {
                booking.pin_operation(operation_ref.operation_id, now)
            })
            .await
        {
            Err(Error::Refused(error)) if error.is_sold_out() => {
                self.apply_transition(operation_ref, Booking::abandon_as_sold_out).await
            }
            result => Ok(get_operation(&*result.map_err(to_activity_error)?, operation_ref)?.state),
        }
    }

    #[activity(name = "abandon")]
    pub async fn abandon_operation(
        self: Arc<Self>,
        _: ActivityContext,
        input: (OperationRef, Failure),
    ) -> Result<OperationState, ActivityError> {
        let (operation_ref, failure) = input;
        self.apply_transition(operation_ref, |booking, id, now| {
            booking.abandon_and_update_status(id, failure.clone(), now)
        })
        .await
    }

    /// Records the capture, which confirms the booking or applies the modification.
    #[activity(name = "confirm")]
    pub async fn complete_operation(
        self: Arc<Self>,
        _: ActivityContext,
        input: (OperationRef, Amount),
    ) -> Result<OperationState, ActivityError> {
        let (operation_ref, captured) = input;
        self.apply_transition(operation_ref, |booking, id, now| {
            booking.complete_capture(id, captured, now)
        })
        .await
    }

    /// Fails a pinned operation whose authorization was cancelled before the capture.
    #[activity(name = "forfeit")]
    pub async fn fail_capture(
        self: Arc<Self>,
        _: ActivityContext,
        operation_ref: OperationRef,
    ) -> Result<OperationState, ActivityError> {
        self.apply_transition(operation_ref, Booking::fail_capture).await
    }

    /// Finishes an abandoned operation, and records any amount that was captured before the void.
    #[activity(name = "close")]
    pub async fn complete_void(
        self: Arc<Self>,
        _: ActivityContext,
        input: (OperationRef, Amount),
    ) -> Result<OperationState, ActivityError> {
        let (operation_ref, captured) = input;
        self.apply_transition(operation_ref, |booking, id, now| {
            booking.complete_void(id, captured, now)
        })
        .await
    }

    #[activity(name = "cancel")]
    pub async fn cancel_booking(
        self: Arc<Self>,
        _: ActivityContext,
        operation_ref: OperationRef,
    ) -> Result<OperationState, ActivityError> {
        self.apply_transition(operation_ref, Booking::apply_cancellation).await
    }

    /// Makes the recovery job start the operation's dedicated workflow immediately.
    #[activity(name = "hand_over")]
    pub async fn schedule_dedicated_workflow(
        self: Arc<Self>,
        _: ActivityContext,
        operation_ref: OperationRef,
    ) -> Result<(), ActivityError> {
        self.ledger
            .schedule_recovery_now(operation_ref.operation_id)
            .await
            .map_err(to_activity_error)
    }
}

impl OperationActivities {
    async fn apply_transition(
        &self,
        operation_ref: OperationRef,
        transition: impl Fn(&mut Booking, OperationId, Timestamp) + Sync,
    ) -> crate::Result<OperationState> {
        let update =
            self.ledger.apply_activity_transition(operation_ref.booking_id, |booking, now| {
                transition(booking, operation_ref.operation_id, now)
            });
        Ok(get_operation(&*update.await.map_err(to_activity_error)?, operation_ref)?.state)
    }
}
