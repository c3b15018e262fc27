//! The Temporal Schedule on which reconciliation runs.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use anyhow::Result;
use roomnight_starter::Temporal;
use roomnight_workflows::ReconciliationWorkflow;
use temporalio_client::{
    schedules::{
        CreateScheduleOptions, ScheduleAction, ScheduleError, ScheduleOverlapPolicy, ScheduleSpec,
    },
    tonic::Code,
};
use tokio::time::sleep;

use crate::background_jobs::run_job;

/// Creates the schedule, and recreates it if Temporal loses it.
pub(crate) async fn maintain_schedule(temporal: &Temporal, interval: Duration) -> ! {
    let is_current = AtomicBool::new(false);
    let delay = || sleep(Duration::from_secs(if is_current.load(Relaxed) { 30 } else { 2 }));
    run_job("reconciliation schedule", delay, || async {
        ensure_schedule(temporal, interval, is_current.load(Relaxed)).await?;
        is_current.store(true, Relaxed);
        Ok(false)
    })
    .await
}

async fn ensure_schedule(temporal: &Temporal, interval: Duration, is_current: bool) -> Result<()> {
    let (client, queue) = (temporal.get_client().await?, temporal.task_queue());
    let id = format!("reconciliation-{queue}");
    let schedule = client.get_schedule_handle(&id);
    match schedule.describe(Default::default()).await {
        Ok(_) if is_current => {}
        Ok(_) => {
            let set_interval = move |update: &mut temporalio_client::schedules::ScheduleUpdate| {
                update.set_spec(ScheduleSpec::from_interval(interval));
            };
            schedule.update(set_interval, Default::default()).await?;
        }
        Err(ScheduleError::Rpc(status)) if status.code() == Code::NotFound => {
            let options = CreateScheduleOptions::builder()
                .action(ScheduleAction::start_workflow(ReconciliationWorkflow::run, (), queue, &id))
                .spec(ScheduleSpec::from_interval(interval))
                .overlap_policy(ScheduleOverlapPolicy::TerminateOther);
            client.create_schedule(&id, options.build()).await?;
        }
        Err(error) => return Err(error.into()),
    }
    Ok(())
}
