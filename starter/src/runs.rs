//! Lists the workflow runs of a booking.

use std::collections::BTreeMap;

use futures::TryStreamExt;
use roomnight_domain::{booking::Booking, types::OperationId};
use temporalio_client::{
    Client, UntypedWorkflowHandle, WorkflowExecutionInfo, errors::WorkflowInteractionError,
};

use crate::{Starter, TemporalCall, TemporalError, search_attributes::BOOKING_ID};

/// A workflow run that worked on a booking.
pub struct BookingRun {
    pub handle: UntypedWorkflowHandle<Client>,
    /// For a batch workflow, this booking's operations in it. Its history also names other
    /// bookings, and each activity's id is the id of its operation.
    pub batch_operation_ids: Option<Vec<OperationId>>,
}

impl Starter {
    /// Lists the runs of `booking`'s operations that Temporal still retains, oldest first.
    pub async fn list_workflow_runs(
        &self,
        booking: &Booking,
    ) -> Result<Vec<BookingRun>, TemporalError> {
        let booking_id = booking.id.to_string();
        let list_call = TemporalCall::new("ListWorkflowExecutions", "booking_id", &booking_id);
        let batches = self.ledger.list_batch_workflows(booking).await;
        let batches = batches.map_err(|error| {
            TemporalError(format!("cannot load the batch workflows of {booking_id}: {error}"))
        })?;
        let client = self.temporal.get_client().await?;
        let bind_handle = |workflow_id: &str, run_id: Option<&str>| {
            let info = WorkflowExecutionInfo::builder()
                .namespace(client.options().namespace.clone())
                .workflow_id(workflow_id.to_owned())
                .maybe_run_id(run_id.map(str::to_owned));
            info.build().bind_untyped(client.clone())
        };
        let mut runs = BTreeMap::new();
        let mut add_run = |started_at, workflow_id: &str, run_id: &str| {
            let shared_by = batches.get(workflow_id).cloned();
            let run = BookingRun {
                handle: bind_handle(workflow_id, Some(run_id)),
                batch_operation_ids: shared_by,
            };
            runs.insert(run_id.to_owned(), (started_at, run));
        };

        let query = format!("{} = '{}'", BOOKING_ID.name(), booking.id);
        let mut listed = client.list_workflows(query, Default::default());
        while let Some(run) = listed.try_next().await.map_err(|error| list_call.to_error(error))? {
            add_run(run.start_time(), run.id(), run.run_id());
        }
        // The list is eventually consistent and omits batch workflows, so also fetch the latest run
        // of each workflow id.
        let dedicated_ids = booking.operations.iter().map(|operation| operation.id.to_string());
        for workflow_id in dedicated_ids.chain(batches.keys().cloned()) {
            match bind_handle(&workflow_id, None).describe(Default::default()).await {
                Ok(run) => add_run(run.start_time(), run.id(), run.run_id()),
                Err(WorkflowInteractionError::NotFound(_)) => {}
                Err(error) => {
                    let call =
                        TemporalCall::new("DescribeWorkflowExecution", "workflow_id", &workflow_id);
                    return Err(call.to_error(error));
                }
            }
        }
        let mut runs: Vec<_> = runs.into_values().collect();
        runs.sort_by_key(|(started_at, _)| *started_at);
        Ok(runs.into_iter().map(|(_, run)| run).collect())
    }
}
