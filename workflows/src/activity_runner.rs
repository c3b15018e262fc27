//! How a workflow runs an activity, and how it sleeps.

use std::{cell::Cell, time::Duration};

use roomnight_domain::payment::OperationRef;
use serde::{Deserialize, Serialize};
use temporalio_common::{ActivityDefinition, RetryPolicy};
use temporalio_sdk::{
    ActivityOptions, ApplicationFailure, CancellableFuture, LocalActivityOptions, TimerOptions,
    TimerResult, WorkflowCancellationToken, WorkflowContext, WorkflowResult, WorkflowTermination,
    workflows::select,
};

/// The signal that makes a sleeping workflow poll now. Its payload is ignored, so that a signal
/// sent manually cannot break a workflow.
pub const WAKE_SIGNAL: &str = "wake";

/// The timeout of a local activity covers a full provider queue plus one call, so that queueing
/// causes no retry. The workflow task's timeout detects a dead worker much sooner.
const LOCAL_TIMEOUT: Duration = Duration::from_secs(30);
/// How long it takes to retry an activity whose worker has died.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(10);
/// The limit on one attempt, which sends heartbeats while it waits in the provider queue.
const ATTEMPT_TIMEOUT: Duration = Duration::from_mins(10);

/// The input of an operation's dedicated workflow.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct WorkflowInput {
    #[serde(flatten)]
    pub operation_ref: OperationRef,
    #[serde(rename = "attempts")]
    pub activity_mode: ActivityMode,
}

/// How each activity is run. A local activity needs no round trip to Temporal. A remote activity is
/// retried until it succeeds, and support staff can see its retries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActivityMode {
    /// One local attempt, then a remote activity if that fails.
    LocalFirst,
    /// One local attempt. A failure or a sleep removes the operation from this batch workflow.
    LocalOnly,
    #[serde(rename = "ordinary_only")]
    RemoteOnly,
}

/// The state of a workflow that can sleep.
pub(crate) trait HasWakeSignal {
    /// The flag that [`WAKE_SIGNAL`] sets, or `None` if the workflow does not handle that signal.
    fn wake_flag(&self) -> Option<&Cell<bool>> {
        None
    }
}

/// Runs the activities of one operation.
pub(crate) struct ActivityRunner<'a, W> {
    pub ctx: &'a WorkflowContext<W>,
    activity_mode: ActivityMode,
    pub operation_ref: OperationRef,
}

/// Options that retry without limit, with each delay about a third of the elapsed time. The
/// ledger's state decides when to stop. An attempt times out `heartbeat_timeout` after its start or
/// its last heartbeat.
pub(crate) fn unlimited_retry_options(heartbeat_timeout: Duration) -> ActivityOptions {
    let retry = RetryPolicy::builder()
        .initial_interval(Duration::from_millis(200))
        .backoff_coefficient(1.3)
        .maximum_interval(Duration::from_secs(120));
    ActivityOptions::with_start_to_close_timeout(ATTEMPT_TIMEOUT)
        .heartbeat_timeout(heartbeat_timeout)
        .retry_policy(retry.build())
        .build()
}

impl<'a, W: HasWakeSignal> ActivityRunner<'a, W> {
    pub(crate) fn new(
        ctx: &'a WorkflowContext<W>,
        WorkflowInput { operation_ref, activity_mode }: WorkflowInput,
    ) -> Self {
        Self { ctx, activity_mode, operation_ref }
    }

    pub(crate) async fn run<A>(&self, activity: A, input: A::Input) -> WorkflowResult<A::Output>
    where
        A: ActivityDefinition<Input: Clone>,
    {
        if self.activity_mode != ActivityMode::RemoteOnly {
            // In a batch workflow, the activity id identifies the operation.
            let options = LocalActivityOptions::builder()
                .activity_id(self.operation_ref.operation_id.to_string())
                .schedule_to_close_timeout(LOCAL_TIMEOUT)
                .retry_policy(RetryPolicy::builder().maximum_attempts(1).build());
            if let Ok(output) = self
                .ctx
                .execute_local_activity(ActivityRef(&activity), input.clone(), options.build())
                .await
            {
                return Ok(output);
            }
        }
        self.ensure_can_wait()?;
        Ok(self
            .ctx
            .execute_activity(activity, input, unlimited_retry_options(HEARTBEAT_TIMEOUT))
            .await?)
    }

    pub(crate) async fn sleep(&self, duration: Duration) -> WorkflowResult<()> {
        self.ensure_can_wait()?;
        sleep(self.ctx, duration).await
    }

    fn ensure_can_wait(&self) -> WorkflowResult<()> {
        if self.activity_mode == ActivityMode::LocalOnly {
            return Err(ApplicationFailure::new("a batch workflow cannot sleep or retry").into());
        }
        Ok(())
    }
}

/// Sleeps for `duration`, or until the wake signal if that arrives first or has already arrived.
pub(crate) async fn sleep(
    ctx: &WorkflowContext<impl HasWakeSignal>,
    duration: Duration,
) -> WorkflowResult<()> {
    // The timer has its own cancellation token, because the SDK panics if a workflow's cancellation
    // cancels a timer that fires in the same task. `wait_condition` below detects the cancellation.
    let detached =
        TimerOptions::builder(duration).cancellation_token(WorkflowCancellationToken::new());
    let mut timer = std::pin::pin!(ctx.timer(detached.build()));
    select! {
        result = timer => ensure_fired(result)?,
        woken = ctx.wait_condition(|workflow| workflow.wake_flag().is_some_and(Cell::get)) => {
            timer.cancel();
            woken?;
        }
    }
    ctx.state(|workflow| workflow.wake_flag().map(Cell::take));
    Ok(())
}

/// The SDK takes a definition by value, and its definitions are not `Clone`.
struct ActivityRef<'a, A>(&'a A);

impl<A: ActivityDefinition> ActivityDefinition for ActivityRef<'_, A> {
    type Input = A::Input;
    type Output = A::Output;

    fn name(&self) -> &str {
        self.0.name()
    }
}

fn ensure_fired(timer: TimerResult) -> WorkflowResult<()> {
    match timer {
        TimerResult::Fired => Ok(()),
        TimerResult::Cancelled => Err(WorkflowTermination::cancelled()),
    }
}

/// Polling delays: a tenth of the time already waited, and at least one second.
#[derive(Default)]
pub(crate) struct Backoff {
    waited: Duration,
}

impl Backoff {
    pub(crate) fn next_delay(&mut self) -> Duration {
        let delay = (self.waited / 10).max(Duration::from_secs(1));
        self.waited += delay;
        delay
    }
}
