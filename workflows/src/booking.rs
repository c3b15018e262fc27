//! The booking, modification and payment workflows, which take a payment before its deadline.

use std::{cell::Cell, time::Duration};

use roomnight_activities::{
    AuthorizationStatus, CaptureResult, OperationActivities, PaymentActivities,
};
use roomnight_domain::payment::OperationState::{self, Abandoned, Open, Pinned};
use temporalio_common::data_converters::RawValue;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{SyncWorkflowContext, WorkflowContext, WorkflowResult};

use crate::activity_runner::{ActivityRunner, Backoff, HasWakeSignal, WorkflowInput};

/// Authorizes, pins and captures. Every operation that takes money uses this sequence.
///
/// The ledger lets an open operation be either pinned or abandoned, never both. Only a pinned one
/// is captured and only an abandoned one is voided. A confirmed booking is therefore always paid
/// for, and losing the race with the deadline costs only a voided authorization.
pub(crate) async fn take_payment(
    runner: &ActivityRunner<'_, impl HasWakeSignal>,
) -> WorkflowResult<OperationState> {
    let operation_ref = runner.operation_ref;
    let mut state = runner.run(OperationActivities::get_operation_state, operation_ref).await?;
    if state == Open {
        state = authorize_and_pin(runner).await?;
    }
    match state {
        Pinned => match runner.run(PaymentActivities::capture_payment, operation_ref).await? {
            CaptureResult::Captured(amount) => {
                runner.run(OperationActivities::complete_operation, (operation_ref, amount)).await
            }
            CaptureResult::AuthorizationCanceled => {
                runner.run(OperationActivities::fail_capture, operation_ref).await
            }
            CaptureResult::StateChanged(state) => Ok(state),
        },
        Abandoned => {
            let captured = runner.run(PaymentActivities::void_payment, operation_ref).await?;
            runner.run(OperationActivities::complete_void, (operation_ref, captured)).await
        }
        final_state => Ok(final_state),
    }
}

async fn authorize_and_pin(
    runner: &ActivityRunner<'_, impl HasWakeSignal>,
) -> WorkflowResult<OperationState> {
    let (operation_ref, mut backoff) = (runner.operation_ref, Backoff::default());
    let mut status = runner.run(PaymentActivities::create_intent, operation_ref).await?;
    // The loop ends, because the ledger rejects any authorization 15 minutes after the deadline.
    loop {
        status = match status {
            AuthorizationStatus::Ready => {
                runner.run(PaymentActivities::authorize_payment, operation_ref).await?
            }
            AuthorizationStatus::Waiting { ms_to_deadline } => {
                let delay = match Duration::from_millis(ms_to_deadline) {
                    Duration::ZERO => backoff.next_delay().min(Duration::from_secs(30)),
                    to_deadline => backoff.next_delay().min(to_deadline),
                };
                runner.sleep(delay).await?;
                runner.run(PaymentActivities::check_authorization, operation_ref).await?
            }
            AuthorizationStatus::Authorized => {
                return runner.run(OperationActivities::pin_operation, operation_ref).await;
            }
            AuthorizationStatus::Failed(failure) => {
                return runner
                    .run(OperationActivities::abandon_operation, (operation_ref, failure))
                    .await;
            }
            AuthorizationStatus::StateChanged(state) => return Ok(state),
        };
    }
}

/// Defines workflows that differ only in their type name, so that support staff can tell them
/// apart. The ledger holds everything that is specific to an operation.
macro_rules! define_payment_workflows {
    ($($(#[doc = $doc:literal])* $workflow:ident = $name:tt;)*) => {$(
        $(#[doc = $doc])*
        #[workflow]
        #[derive(Default)]
        pub struct $workflow {
            wake_flag: Cell<bool>,
        }

        #[workflow_methods]
        impl $workflow {
            #[run(name = $name)]
            pub async fn run(
                ctx: &mut WorkflowContext<Self>,
                input: WorkflowInput,
            ) -> WorkflowResult<OperationState> {
                take_payment(&ActivityRunner::new(ctx, input)).await
            }

            #[signal(name = "wake")]
            pub fn wake(&mut self, _: &mut SyncWorkflowContext<Self>, _ignored: RawValue) {
                self.wake_flag.set(true);
            }
        }

        impl HasWakeSignal for $workflow {
            fn wake_flag(&self) -> Option<&Cell<bool>> {
                Some(&self.wake_flag)
            }
        }
    )*};
}

define_payment_workflows! {
    BookingWorkflow = "booking";
    /// It pins even when there is nothing to pay, and `complete_operation` applies the new stay.
    ModificationWorkflow = "modification";
    /// For payments that reserve no inventory. An authorization for check-in ends at the pin. Its
    /// capture is a separate operation that starts pinned, and its void is one that starts
    /// abandoned, so no workflow waits for days.
    PaymentWorkflow = "payment";
}
