//! An interceptor that injects faults into activities.

use anyhow::anyhow;
use futures::FutureExt;
use roomnight_domain::types::OperationId;
use roomnight_starter::Temporal;
use temporalio_client::{ActivityIdentifier, UntypedWorkflow};
use temporalio_sdk::{
    activities::ActivityInfo,
    interceptors::{ActivityInboundInterceptor, ExecuteActivityInput, ExecuteActivityOutput, Next},
};

use super::{
    harness::TestRunRegistry,
    test_run::{Fault, InjectionPoint, TestRun},
};

pub struct FaultInterceptor {
    pub test_runs: TestRunRegistry,
    pub temporal: Temporal,
}

impl ActivityInboundInterceptor for FaultInterceptor {
    fn execute_activity<'a>(
        &'a self,
        input: ExecuteActivityInput,
        next: Next<'a, ExecuteActivityInput, ExecuteActivityOutput<'a>>,
    ) -> ExecuteActivityOutput<'a> {
        let info = input.activity_info().clone();
        let Some(test_run) = self.test_runs.find(get_operation_id(&info).map(OperationId::hotel))
        else {
            return next.run(input);
        };
        async move {
            wait_at_gate(&test_run, &info.activity_type).await;
            record_workflow_run(&test_run, &info);
            let guard = test_run.enter_point(InjectionPoint::Activity(info.activity_type.clone()));
            if guard.fault == Some(Fault::FailsBefore) {
                return Err(anyhow!("failed before its effect").into());
            }
            if guard.is_stalling() {
                self.replace_attempt(&info).await;
            }
            guard.wait_if_stalling().await;
            let result = next.run(input).await;
            guard.test_run.update_progress(|progress| {
                _ = progress.finished_activities.insert(info.activity_type)
            });
            if guard.fault == Some(Fault::FailsAfter) {
                return Err(anyhow!("failed after its effect").into());
            }
            result
        }
        .boxed()
    }
}

impl FaultInterceptor {
    /// Causes a stalled attempt to be replaced now, without waiting for its timeout.
    async fn replace_attempt(&self, info: &ActivityInfo) {
        let client = self.temporal.get_client().await.unwrap();
        if info.is_local {
            // Temporal cannot fail a local activity's attempt, so the workflow is terminated and
            // recovery starts it again. Recovery restarts an operation in a batch workflow without
            // that.
            let own_workflow = info.workflow_id.as_ref().filter(|id| **id == info.activity_id);
            if let Some(workflow_id) = own_workflow {
                let workflow = client.get_workflow_handle::<UntypedWorkflow>(workflow_id);
                workflow.terminate(Default::default()).await.unwrap();
            }
            return;
        }
        let attempt = ActivityIdentifier::from_task_token(info.task_token.clone().into());
        let handle = client.get_async_activity_handle(attempt);
        // Temporal rejects this call if the attempt has already timed out.
        let _ = handle.fail(anyhow!("stalled"), None::<()>, Default::default()).await;
    }
}

/// The operation's id is a local activity's id, or else the id of the operation's own workflow.
fn get_operation_id(info: &ActivityInfo) -> Option<OperationId> {
    info.activity_id.parse().ok().or_else(|| info.workflow_id.as_ref()?.parse().ok())
}

async fn wait_at_gate(test_run: &TestRun, activity: &str) {
    test_run.update_progress(|progress| {
        if let Some((gated_activity, is_reached)) = &mut progress.gate {
            *is_reached |= *gated_activity == activity;
        }
    });
    test_run
        .wait_for(|progress| {
            progress.gate.is_none_or(|(gated_activity, _)| gated_activity != activity)
        })
        .await;
}

fn record_workflow_run(test_run: &TestRun, info: &ActivityInfo) {
    let run = info.workflow_id.clone().zip(info.workflow_run_id.clone()).unwrap();
    test_run.update_progress(|progress| {
        progress.workflow = info.workflow_type.clone().unwrap();
        progress.is_local = info.is_local;
        if progress.is_armed && !progress.runs.contains(&run) {
            progress.runs.push(run);
        }
    });
}
