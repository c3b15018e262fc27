//! The recovery job, which ensures that each unfinished operation has a running workflow. A crash
//! before a start, a Temporal outage and a manually terminated workflow therefore only cause
//! delays.

use std::time::Duration;

use futures::{StreamExt, stream};
use roomnight_domain::booking::CaseDetails;
use roomnight_ledger::UnfinishedOperation;
use roomnight_starter::Starter;
use tokio::time::timeout;

use crate::background_jobs::{run_job, wait_before_starts};

const BATCH_SIZE: u16 = 64;

pub(crate) async fn run(starter: &Starter) -> ! {
    let ledger = starter.ledger();
    // The timeout is the normal case: work that another process records sends no notification.
    let delay = || {
        wait_before_starts(
            starter,
            timeout(Duration::from_millis(500), ledger.wait_for_urgent_work()),
        )
    };
    run_job("recovery", delay, || async {
        let due = ledger.lease_unfinished_operations(BATCH_SIZE).await?;
        stream::iter(&due)
            .for_each_concurrent(None, |operation| recover_operation(starter, operation))
            .await;
        Ok(due.len() == usize::from(BATCH_SIZE))
    })
    .await
}

async fn recover_operation(starter: &Starter, operation: &UnfinishedOperation) {
    let (operation_ref, kind) = (operation.operation_ref, operation.job.get_kind());
    // An outage leaves a backlog that dedicated workflows would be slow to clear. It is harmless if
    // some operations already have a workflow, because any activity may run twice concurrently.
    if operation.can_join_batch {
        let start =
            if operation.is_stalled { Starter::dispatch_stalled } else { Starter::dispatch };
        start(starter, operation_ref, kind, operation.hotel.clone());
        if !operation.needs_signal {
            return;
        }
    }
    let recover = async {
        if operation.is_overdue {
            starter
                .ledger()
                .open_case(CaseDetails::for_overdue_operation(operation_ref, kind))
                .await?;
        }
        starter.temporal().start_dedicated_workflow(operation_ref, kind, &operation.hotel).await?;
        if operation.needs_signal {
            starter.temporal().send_wake_signal(operation_ref.operation_id).await;
        }
        anyhow::Ok(())
    };
    if let Err(error) = recover.await {
        tracing::warn!(
            booking = %operation_ref.booking_id,
            operation = %operation_ref.operation_id,
            %error,
            "could not start the workflow"
        );
    }
}
