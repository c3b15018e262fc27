//! Replays workflow histories against this build. It runs no activity and needs no server.

mod history;

use std::{fmt, time::Duration};

use anyhow::{Context, Result, ensure};
pub use history::{History, RunHandle, bind_run_handle, get_activity_type, list_running_workflows};
use temporalio_protos::temporal::api::{
    enums::v1::EventType,
    history::v1::{self as proto, HistoryEvent, history_event::Attributes},
};
use temporalio_sdk::{
    SimplePlugin, WorkflowDefinitions,
    workflow_replayer::{
        WorkflowReplayError, WorkflowReplayFailure, WorkflowReplayer, WorkflowReplayerOptions,
    },
};

/// If a history ends during a local activity, the SDK waits this long for that activity.
const TASK_TIMEOUT: Duration = Duration::from_millis(20);
const REPLAY_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Replayer {
    sdk: WorkflowReplayer,
    workflow_types: Vec<String>,
}

/// The first event of a history that the current workflow code would not produce.
#[derive(Debug, Clone, PartialEq)]
pub struct Mismatch {
    pub event: HistoryEvent,
    /// The SDK's error message.
    pub reason: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { event, reason } = self;
        let activity =
            get_activity_type(event).map(|activity| format!(" {activity}")).unwrap_or_default();
        write!(f, "event {} ({:?}{activity}) differs: {reason}", event.event_id, event.event_type())
    }
}

impl Replayer {
    pub fn new(workflows: WorkflowDefinitions) -> Result<Self> {
        let workflow_types =
            workflows.workflow_definitions().map(|known| known.workflow_type.clone()).collect();
        let plugin = SimplePlugin::builder("roomnight").workflows(workflows).build();
        let options = WorkflowReplayerOptions::new().worker_plugin(plugin).build();
        Ok(Self { sdk: WorkflowReplayer::new(options)?, workflow_types })
    }

    /// Returns `None` if the workflow code reproduces `history`. The run need not have ended.
    pub async fn replay(&self, history: &History) -> Result<Option<Mismatch>> {
        let (kind, events) = (history.workflow_type(), history.events());
        ensure!(
            self.workflow_types.iter().any(|known| known == kind),
            "this build has no workflow of type {kind:?}"
        );
        // Events after the last decision are inputs that the workflow code has not processed yet.
        let decisions: Vec<_> =
            (0..events.len()).filter(|&index| is_decision(&events[index])).collect();
        let Some(&last) = decisions.last() else { return Ok(None) };
        let Some(mut reason) = self.find_replay_failure(&events[..=last]).await? else {
            return Ok(None);
        };

        // The SDK does not always name the event, so bisect for the shortest prefix that fails.
        let (mut low, mut high) = (0, decisions.len() - 1);
        while low < high {
            let middle = low.midpoint(high);
            match self.find_replay_failure(&events[..=decisions[middle]]).await? {
                Some(earlier) => (high, reason) = (middle, earlier),
                None => low = middle + 1,
            }
        }
        Ok(Some(Mismatch { event: events[decisions[high]].clone(), reason }))
    }

    async fn find_replay_failure(&self, events: &[HistoryEvent]) -> Result<Option<String>> {
        let mut events = events.to_vec();
        if let Some(Attributes::WorkflowExecutionStartedEventAttributes(start)) =
            events.first_mut().and_then(|first| first.attributes.as_mut())
        {
            start.workflow_task_timeout = Some(TASK_TIMEOUT.try_into()?);
        }
        let replay = self.sdk.replay_workflow(proto::History { events }.into());
        let result = tokio::time::timeout(REPLAY_TIMEOUT, replay).await;
        match result
            .with_context(|| format!("the replay timed out after {} s", REPLAY_TIMEOUT.as_secs()))?
        {
            Ok(()) => Ok(None),
            Err(WorkflowReplayError::Replay(WorkflowReplayFailure::Nondeterminism { message })) => {
                Ok(Some(message))
            }
            Err(WorkflowReplayError::Replay(failure)) => Ok(Some(failure.to_string())),
            Err(error) => Err(error.into()),
        }
    }
}

/// Whether `event` records an action of the workflow code.
fn is_decision(event: &HistoryEvent) -> bool {
    event.is_command_event() || event.event_type() == EventType::WorkflowTaskCompleted
}
