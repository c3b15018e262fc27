//! The batch workflow, which runs several operations when starts are queueing for Temporal.
//!
//! It is only an optimization. Each operation runs its usual activities, independently of the
//! others, as local activities. One that must wait or retry leaves the batch and gets a dedicated
//! workflow.

use roomnight_activities::OperationActivities;
use roomnight_domain::payment::{OperationKind, OperationRef, OperationState};
use serde::{Deserialize, Serialize};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{WorkflowContext, WorkflowResult, workflows::join_all};

use crate::{
    activity_runner::{ActivityMode, ActivityRunner, HasWakeSignal, WorkflowInput},
    booking::take_payment,
    cancellation::run_cancellation,
    refund::run_refunds,
};

/// An operation in a batch workflow.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct BatchItem {
    #[serde(flatten)]
    pub operation_ref: OperationRef,
    pub kind: OperationKind,
}

#[workflow]
#[derive(Default)]
pub struct BatchWorkflow;

#[workflow_methods]
impl BatchWorkflow {
    /// Returns each item's final state, or `None` for an item that left the batch.
    #[run(name = "shared")]
    pub async fn run(
        ctx: &mut WorkflowContext<Self>,
        items: Vec<BatchItem>,
    ) -> WorkflowResult<Vec<Option<OperationState>>> {
        Ok(join_all(items.into_iter().map(|item| run_operation(ctx, item))).await)
    }
}

impl BatchWorkflow {
    pub const MAX_BATCH_SIZE: usize = 24;
}

impl HasWakeSignal for BatchWorkflow {}

async fn run_operation(
    ctx: &WorkflowContext<BatchWorkflow>,
    BatchItem { operation_ref, kind }: BatchItem,
) -> Option<OperationState> {
    let runner = ActivityRunner::new(
        ctx,
        WorkflowInput { operation_ref, activity_mode: ActivityMode::LocalOnly },
    );
    let result = match kind {
        OperationKind::Booking
        | OperationKind::Modification
        | OperationKind::Payment
        | OperationKind::Authorization
        | OperationKind::Void => take_payment(&runner).await,
        OperationKind::Cancellation => run_cancellation(&runner).await,
        OperationKind::Refund => run_refunds(&runner).await,
    };
    if result.is_err() {
        // If this fails too, the recovery job finds the operation a few seconds later.
        let _ = runner.run(OperationActivities::schedule_dedicated_workflow, operation_ref).await;
    }
    result.ok()
}
