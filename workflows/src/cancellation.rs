//! The cancellation workflow. It waits for any pinned payment or change to finish, then releases
//! the inventory.
//!
//! The refund is a separate operation, so a failed refund never reopens the cancellation.

use roomnight_activities::OperationActivities;
use roomnight_domain::payment::OperationState;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{WorkflowContext, WorkflowResult};

use crate::activity_runner::{ActivityRunner, Backoff, HasWakeSignal, WorkflowInput};

pub(crate) async fn run_cancellation(
    runner: &ActivityRunner<'_, impl HasWakeSignal>,
) -> WorkflowResult<OperationState> {
    let mut backoff = Backoff::default();
    loop {
        match runner.run(OperationActivities::cancel_booking, runner.operation_ref).await? {
            OperationState::Open => runner.sleep(backoff.next_delay()).await?,
            final_state => return Ok(final_state),
        }
    }
}

#[workflow]
#[derive(Default)]
pub struct CancellationWorkflow;

#[workflow_methods]
impl CancellationWorkflow {
    #[run(name = "cancellation")]
    pub async fn run(
        ctx: &mut WorkflowContext<Self>,
        input: WorkflowInput,
    ) -> WorkflowResult<OperationState> {
        run_cancellation(&ActivityRunner::new(ctx, input)).await
    }
}

impl HasWakeSignal for CancellationWorkflow {}
