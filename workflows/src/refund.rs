//! The refund workflow, which sends each refund of one operation to the provider.

use roomnight_activities::RefundActivities;
use roomnight_domain::payment::OperationState;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{WorkflowContext, WorkflowResult, workflows::join_all};

use crate::activity_runner::{ActivityRunner, HasWakeSignal, WorkflowInput};

pub(crate) async fn run_refunds(
    runner: &ActivityRunner<'_, impl HasWakeSignal>,
) -> WorkflowResult<OperationState> {
    let operation_ref = runner.operation_ref;
    let unsent = runner.run(RefundActivities::list_unsent_refunds, operation_ref).await?;
    // The refunds are sent concurrently, so that one that keeps failing does not delay the others.
    let sends =
        unsent.into_iter().map(|id| runner.run(RefundActivities::send_refund, (operation_ref, id)));
    for result in join_all(sends).await {
        result?;
    }
    runner.run(RefundActivities::finish_refunds, operation_ref).await
}

#[workflow]
#[derive(Default)]
pub struct RefundWorkflow;

#[workflow_methods]
impl RefundWorkflow {
    #[run(name = "refund")]
    pub async fn run(
        ctx: &mut WorkflowContext<Self>,
        input: WorkflowInput,
    ) -> WorkflowResult<OperationState> {
        run_refunds(&ActivityRunner::new(ctx, input)).await
    }
}

impl HasWakeSignal for RefundWorkflow {}
