//! Runs the SDK's worker, and replaces it periodically.
//!
//! Until it is dropped, that worker retains a cancellation token for every activity that it has run
//! (`task_tokens_to_cancels` in `temporalio-sdk` 1.1). After `max_activities`, a new worker
//! therefore starts while the old one finishes its tasks. A worker that fails, for example on a
//! wrong namespace or an expired API key, is replaced too.

use std::{
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use anyhow::{Context, Result};
use futures::{FutureExt, TryStreamExt, stream};
use roomnight_telemetry::{counter, metric};
use temporalio_client::Client;
use temporalio_sdk::{
    Runtime, WorkerOptions,
    interceptors::{ActivityInboundInterceptor, ExecuteActivityInput, ExecuteActivityOutput, Next},
    runtime::RuntimeOptions,
};
use tokio::{sync::oneshot, time::sleep};
use tokio_util::sync::CancellationToken;

use crate::SHUTDOWN_GRACE;

/// How long the old worker keeps running. It exceeds the starter's call timeout, because an eager
/// start that was in flight during the replacement delivers its task to the old worker.
const WORKER_OVERLAP: Duration = Duration::from_secs(5);
/// A graceful shutdown needs Temporal to respond. Stopping without it is no worse than a crash.
const SHUTDOWN_TIMEOUT: Duration = SHUTDOWN_GRACE.saturating_mul(2);
const RESTART_DELAY: Duration = Duration::from_secs(2);

pub(crate) struct WorkerRecycler {
    pub client: Client,
    pub options: WorkerOptions,
    pub max_activities: u32,
    pub stop: CancellationToken,
}

impl WorkerRecycler {
    /// The SDK's worker is not `Send`, so it gets a dedicated thread. Activities run on the
    /// runtime.
    pub(crate) async fn run(self) -> Result<()> {
        let (done, result) = oneshot::channel();
        let tokio = tokio::runtime::Handle::current();
        std::thread::Builder::new()
            .name("workflows".into())
            .spawn(move || done.send(tokio.block_on(self.run_workers())))?;
        result.await.context("the Temporal worker panicked")?
    }

    async fn run_workers(&self) -> Result<()> {
        let runtime = &Runtime::from_current_tokio(RuntimeOptions::default())?;
        let workers = stream::try_unfold(None, async |previous: Option<oneshot::Receiver<()>>| {
            if let Some(successor_signal) = previous {
                let _ = successor_signal.await;
            }
            let (start_successor, successor_signal) = oneshot::channel();
            let worker = (self.supervise_worker(runtime, start_successor), Some(successor_signal));
            anyhow::Ok((!self.stop.is_cancelled()).then_some(worker))
        });
        tokio::select! {
            result = workers.try_for_each_concurrent(None, |worker| worker.map(Ok)) => result,
            () = self.stop.cancelled().then(|()| sleep(SHUTDOWN_TIMEOUT)) => Ok(()),
        }
    }

    /// The next worker starts when `start_successor` is dropped.
    async fn supervise_worker(&self, runtime: &Runtime, start_successor: oneshot::Sender<()>) {
        let mut start_successor = Some(start_successor);
        if let Err(error) = self.run_worker(runtime, &mut start_successor).await {
            counter!(metric::TEMPORAL_WORKER_FAILURES).increment(1);
            tracing::error!(
                error = format!("{error:#}"),
                "the Temporal worker failed, and will be restarted; \
                 check TEMPORAL_NAMESPACE and the credentials"
            );
            self.stop.run_until_cancelled(sleep(RESTART_DELAY)).await;
        }
    }

    /// Runs one SDK worker. It starts its successor as soon as the connection can register another.
    async fn run_worker(
        &self,
        runtime: &Runtime,
        start_successor: &mut Option<oneshot::Sender<()>>,
    ) -> Result<()> {
        let (mut options, exhausted) = (self.options.clone(), self.stop.child_token());
        let remaining = AtomicU32::new(self.max_activities);
        options.activity_inbound_interceptor(ActivityLimit {
            remaining,
            exhausted: exhausted.clone(),
        });
        let mut worker = temporalio_sdk::Worker::new(runtime, self.client.clone(), options)?;
        let (workers, key) = (self.client.connection().workers(), worker.worker_instance_key());
        let shut_down = worker.shutdown_handle();
        let retire = async {
            exhausted.cancelled().await;
            workers.unregister_slot_provider(key)?;
            drop(start_successor.take());
            self.stop.run_until_cancelled(sleep(WORKER_OVERLAP)).await;
            shut_down();
            Ok(())
        };
        let result = tokio::try_join!(async { anyhow::Ok(worker.run().await?) }, retire);
        if result.is_err() {
            // A connection accepts only one worker per task queue.
            shut_down();
            workers.unregister_slot_provider(key)?;
        }
        workers.finalize_unregister(key)?;
        result.map(drop)
    }
}

/// Cancels `exhausted` when the worker starts its last allowed activity.
struct ActivityLimit {
    remaining: AtomicU32,
    exhausted: CancellationToken,
}

impl ActivityInboundInterceptor for ActivityLimit {
    fn execute_activity<'a>(
        &'a self,
        input: ExecuteActivityInput,
        next: Next<'a, ExecuteActivityInput, ExecuteActivityOutput<'a>>,
    ) -> ExecuteActivityOutput<'a> {
        if self.remaining.fetch_sub(1, Ordering::Relaxed) <= 1 {
            self.exhausted.cancel();
        }
        next.run(input)
    }
}
