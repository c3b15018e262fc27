//! The worker. It runs the workflows, their activities, and the background jobs that recover
//! unfinished operations and expire holds. Any number of workers may run, and any may crash.
//!
//! This crate may depend on `starter`, `notifications`, `workflows`, `activities` and their
//! dependencies.

mod active_operations;
mod background_jobs;
mod interceptor;
mod outbox;
mod provider_backlog;
mod recovery;
mod recycler;
pub mod replay;
mod schedule;

use std::time::Duration;

use anyhow::Result;
use roomnight_activities::{
    OperationActivities, PaymentActivities, ReconciliationActivities, RefundActivities,
    WaitlistActivities,
};
use roomnight_notifications::{Mailer, Webhooks};
use roomnight_payments::Stripe;
use roomnight_starter::Starter;
use roomnight_telemetry::{counter, metric};
use roomnight_workflows::{
    BatchWorkflow, BookingWorkflow, CancellationWorkflow, ModificationWorkflow, PaymentWorkflow,
    ReconciliationWorkflow, RefundWorkflow, WaitlistWorkflow,
};
use temporalio_client::Client;
use temporalio_sdk::{
    SimplePlugin, WorkerOptions, WorkflowDefinitions,
    runtime::{
        PollerBehavior,
        worker_tuner::{FixedSizeSlotSupplier, TunerHolder},
    },
};
use tokio_util::sync::CancellationToken;

use crate::{active_operations::ActiveOperations, recycler::WorkerRecycler};

/// An activity mostly waits for the provider, so many can run concurrently.
const TASK_SLOTS: usize = 1000;
/// Pollers for each task queue. Temporal splits a queue into four partitions, and a partition
/// without a poller drains slowly.
const POLLERS: usize = 8;
/// How long a workflow task waits for the worker that ran the previous one, which may have died.
const STICKY_QUEUE_TIMEOUT: Duration = Duration::from_secs(1);
/// By default the SDK sends a heartbeat just before its timeout, which a busy machine can miss.
const MAX_HEARTBEAT_INTERVAL: Duration = Duration::from_secs(3);
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);
/// The SDK retains about 10 MB for this many activities.
const MAX_ACTIVITIES_PER_WORKER: u32 = 40_000;

pub struct Worker {
    starter: Starter,
    reconciler: ReconciliationActivities,
    reconciliation_interval: Duration,
    pub webhooks: Webhooks,
    /// If it is `None`, no mail is sent to guests.
    pub mailer: Option<Mailer>,
    /// The SDK's options, to which interceptors and plugins can be added.
    pub options: WorkerOptions,
    /// The number of activities after which the SDK's worker is replaced, to free its memory.
    pub max_activities_per_worker: u32,
}

impl Worker {
    pub fn new(
        starter: Starter,
        stripe: Stripe,
        reconciliation_interval: Duration,
    ) -> Result<Self> {
        let ledger = starter.ledger().clone();
        let reconciler =
            ReconciliationActivities { ledger: ledger.clone(), stripe: stripe.clone() };
        let slots = FixedSizeSlotSupplier::new;
        let tuner = TunerHolder::builder()
            .workflow_task_slot_supplier(slots(TASK_SLOTS))
            .activity_task_slot_supplier(slots(TASK_SLOTS))
            .local_activity_task_slot_supplier(slots(TASK_SLOTS))
            .nexus_task_slot_supplier(slots(1));
        let options = WorkerOptions::new(starter.temporal().task_queue())
            .worker_plugin(
                SimplePlugin::builder("roomnight").workflows(build_workflow_definitions()?).build(),
            )
            .register_activities(OperationActivities { ledger: ledger.clone() })
            .register_activities(PaymentActivities {
                ledger: ledger.clone(),
                stripe: stripe.clone(),
            })
            .register_activities(WaitlistActivities { ledger: ledger.clone() })
            .register_activities(RefundActivities { ledger: ledger.clone(), stripe })
            .register_activities(reconciler.clone())
            .activity_inbound_interceptor(interceptor::TracingInterceptor(ledger))
            .tuner(tuner.build())
            // Half poll the shared task queue, and half poll this worker's sticky queue.
            .workflow_task_poller_behavior(PollerBehavior::SimpleMaximum(2 * POLLERS))
            .nonsticky_to_sticky_poll_ratio(0.5)
            .activity_task_poller_behavior(PollerBehavior::SimpleMaximum(POLLERS))
            .sticky_queue_schedule_to_start_timeout(STICKY_QUEUE_TIMEOUT)
            .max_heartbeat_throttle_interval(MAX_HEARTBEAT_INTERVAL)
            .graceful_shutdown_period(SHUTDOWN_GRACE)
            .build();
        let (webhooks, mailer, max_activities_per_worker) =
            (Webhooks::default(), None, MAX_ACTIVITIES_PER_WORKER);
        Ok(Self {
            starter,
            reconciler,
            reconciliation_interval,
            webhooks,
            mailer,
            options,
            max_activities_per_worker,
        })
    }

    /// Runs until `stop` is cancelled. Holds still expire while Temporal is down or rejects the
    /// worker.
    pub async fn run(self, stop: CancellationToken) -> Result<()> {
        let Self {
            starter,
            reconciler,
            reconciliation_interval,
            webhooks,
            mailer,
            mut options,
            max_activities_per_worker,
        } = self;
        let active_operations = ActiveOperations::default();
        options.activity_inbound_interceptor(active_operations.clone());
        let jobs = async {
            tokio::join!(
                recovery::run(&starter),
                provider_backlog::run(starter.ledger(), &reconciler.stripe, &active_operations),
                background_jobs::run(&starter, &reconciler),
                outbox::run(starter.ledger(), &webhooks, mailer.as_ref()),
                schedule::maintain_schedule(starter.temporal(), reconciliation_interval),
            )
        };
        let workflows = async {
            let Some(client) = stop.run_until_cancelled(connect_with_retries(&starter)).await
            else {
                return Ok(());
            };
            WorkerRecycler {
                client,
                options,
                max_activities: max_activities_per_worker,
                stop: stop.clone(),
            }
            .run()
            .await
        };
        tokio::select! {
            result = workflows => result,
            (never, ..) = jobs => never,
        }
    }
}

/// Registers every workflow type, for the worker and for replay.
pub fn build_workflow_definitions() -> Result<WorkflowDefinitions> {
    let mut workflows = WorkflowDefinitions::new();
    workflows
        .register_workflow::<BookingWorkflow>()?
        .register_workflow::<ModificationWorkflow>()?
        .register_workflow::<CancellationWorkflow>()?
        .register_workflow::<PaymentWorkflow>()?
        .register_workflow::<RefundWorkflow>()?
        .register_workflow::<BatchWorkflow>()?
        .register_workflow::<WaitlistWorkflow>()?
        .register_workflow::<ReconciliationWorkflow>()?;
    Ok(workflows)
}

async fn connect_with_retries(starter: &Starter) -> Client {
    loop {
        match starter.temporal().get_client().await {
            Ok(client) => return client.clone(),
            Err(error) => {
                counter!(metric::TEMPORAL_WORKER_FAILURES).increment(1);
                tracing::warn!(%error, "the worker cannot connect to Temporal, and will retry");
            }
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}
