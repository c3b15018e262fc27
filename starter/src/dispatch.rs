//! Starts workflows for recorded operations: one dedicated workflow each, or batch workflows under
//! backlog.
//!
//! An empty workflow costs Temporal about as much as a full one. Starts are therefore sent in
//! batches, and if many operations were queued during one batch, the next batch runs them in batch
//! workflows. The queues need not be durable: the recovery job starts any operation that is
//! dropped or lost.

use std::{slice, sync::Arc, time::Duration};

use futures::future::join_all;
use roomnight_domain::{
    payment::{OperationKind, OperationRef},
    types::Code,
};
use roomnight_ledger::{Batcher, Ledger};
use roomnight_workflows::{BatchItem, BatchWorkflow};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{ExecutionMode, Starter, Temporal};

/// The number of queued operations from which they run in batch workflows.
const BACKLOG_THRESHOLD: usize = 4;
/// How long a batch waits for its starts. A slow Temporal thus builds the backlog that enables
/// batch workflows.
const BATCH_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_QUEUE_LENGTH: usize = 2000;
/// The delay after each batch for throttled hotels. A few full batch workflows cost Temporal
/// little, and these requests have already waited longer than this for admission.
const THROTTLED_BATCH_DELAY: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub(crate) struct Queues {
    normal: Queue,
    /// For hotels that are throttled in favour of the others.
    throttled: Queue,
}

impl Queues {
    pub(crate) fn start(ledger: &Ledger, temporal: &Temporal) -> Self {
        let launcher = Arc::new(Launcher { ledger: ledger.clone(), temporal: temporal.clone() });
        Self {
            normal: Queue::start(launcher.clone(), None),
            throttled: Queue::start(launcher, Some(THROTTLED_BATCH_DELAY)),
        }
    }
}

#[derive(Clone)]
struct Queue {
    batcher: Batcher<QueuedOperation>,
    semaphore: Arc<Semaphore>,
}

struct QueuedOperation {
    item: BatchItem,
    hotel: Code,
    is_stalled: bool,
    _permit: OwnedSemaphorePermit,
}

impl Queue {
    fn start(launcher: Arc<Launcher>, delay_after_batch: Option<Duration>) -> Self {
        let start_all = move |waiting| launcher.clone().start_workflows(waiting);
        let batcher = Batcher::start(MAX_QUEUE_LENGTH, BATCH_TIMEOUT, delay_after_batch, start_all);
        Self { batcher, semaphore: Arc::new(Semaphore::new(MAX_QUEUE_LENGTH)) }
    }
}

impl Starter {
    /// Queues the start of an operation's workflow. If the queue is full, recovery starts it later.
    pub fn dispatch(&self, operation_ref: OperationRef, kind: OperationKind, hotel: Code) {
        self.enqueue(BatchItem { operation_ref, kind }, hotel, false);
    }

    /// Like [`Self::dispatch`], for an operation that is long overdue. If its workflow is running,
    /// it also gets a batch workflow, because Temporal can be slow to reassign a dead worker's
    /// task.
    pub fn dispatch_stalled(&self, operation_ref: OperationRef, kind: OperationKind, hotel: Code) {
        self.enqueue(BatchItem { operation_ref, kind }, hotel, true);
    }

    fn enqueue(&self, item: BatchItem, hotel: Code, is_stalled: bool) {
        let is_throttled =
            self.ledger.admission().should_throttle(item.operation_ref.booking_id.hotel());
        let queue = if is_throttled { &self.queues.throttled } else { &self.queues.normal };
        if let Ok(permit) = queue.semaphore.clone().try_acquire_owned() {
            queue.batcher.push(QueuedOperation { item, hotel, is_stalled, _permit: permit });
        }
    }
}

struct Launcher {
    ledger: Ledger,
    temporal: Temporal,
}

impl Launcher {
    async fn start_workflows(self: Arc<Self>, waiting: Vec<QueuedOperation>) {
        let should_batch = match self.temporal.execution_mode() {
            ExecutionMode::Adaptive => waiting.len() >= BACKLOG_THRESHOLD,
            ExecutionMode::Batched => true,
            ExecutionMode::Unbatched | ExecutionMode::RemoteActivities => false,
        };
        if should_batch {
            let workflow_count = waiting.len().div_ceil(BatchWorkflow::MAX_BATCH_SIZE);
            let groups = waiting.chunks(waiting.len().div_ceil(workflow_count));
            join_all(groups.map(|group| self.start_batch_workflow(group))).await;
        } else {
            join_all(waiting.iter().map(|queued| self.start_dedicated_workflow(queued))).await;
        }
    }

    async fn start_dedicated_workflow(&self, queued: &QueuedOperation) {
        let QueuedOperation { item, hotel, is_stalled, .. } = queued;
        match self.temporal.start_dedicated_workflow(item.operation_ref, item.kind, hotel).await {
            Ok(false)
                if *is_stalled && self.temporal.execution_mode() == ExecutionMode::Adaptive =>
            {
                self.start_batch_workflow(slice::from_ref(queued)).await;
            }
            Ok(_) => {}
            Err(error) => log_start_failure(item.operation_ref, &error),
        }
    }

    async fn start_batch_workflow(&self, group: &[QueuedOperation]) {
        let items: Vec<_> = group.iter().map(|waiting| waiting.item).collect();
        let operation_ids: Vec<_> =
            items.iter().map(|item| item.operation_ref.operation_id).collect();
        let start = async {
            let workflow_id = self.ledger.record_batch_workflow(&operation_ids).await?;
            self.temporal.start_batch_workflow(workflow_id, items).await?;
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>(())
        };
        if let Err(error) = start.await {
            group.iter().for_each(|waiting| log_start_failure(waiting.item.operation_ref, &*error));
        }
    }
}

fn log_start_failure(operation_ref: OperationRef, error: &dyn std::error::Error) {
    tracing::warn!(
        booking = %operation_ref.booking_id,
        operation = %operation_ref.operation_id,
        %error,
        "the start failed, so the workflow will be started later"
    );
}
