//! Extracts a workflow run's steps from its Temporal history.

use std::{collections::BTreeMap, time::SystemTime};

use roomnight_domain::types::{OperationId, Timestamp};
use roomnight_starter::{BookingRun, TemporalCall, TemporalError};
use serde::Serialize;
use temporalio_common::protos::{
    coresdk::common::extract_local_activity_marker_data,
    temporal::api::{
        failure::v1::{Failure, failure::FailureInfo},
        history::v1::{HistoryEvent, history_event::Attributes},
    },
};
use utoipa::ToSchema;

pub(super) const GET_HISTORY: &str = "GetWorkflowExecutionHistory";
pub(super) const TIMER: &str = "timer";
pub(super) const SIGNAL: &str = "signal";

#[derive(Debug, Serialize, ToSchema)]
pub struct WorkflowRun {
    pub id: String,
    pub run_id: String,
    pub namespace: String,
    /// The operation's type, or `shared` for a batch workflow, which runs several operations.
    #[serde(rename = "type")]
    pub kind: String,
    /// This booking's operations in the run. Other bookings' steps are omitted.
    pub operation_ids: Vec<OperationId>,
    /// `running`, `completed`, `terminated` and so on.
    pub status: String,
    pub started_at: Option<Timestamp>,
    pub closed_at: Option<Timestamp>,
    pub steps: Vec<Step>,
}

impl WorkflowRun {
    pub fn is_batch(&self) -> bool {
        self.kind == "shared"
    }
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Step {
    /// An activity's name, `timer` or `signal`.
    pub name: String,
    pub operation_id: OperationId,
    pub at: Timestamp,
    pub status: StepStatus,
    pub attempts: u32,
    /// The error of the last failed attempt.
    pub error: Option<String>,
    /// When a timer fires, or when an activity is next retried.
    pub due_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    Running,
    Completed,
    Failed,
    Cancelled,
}

pub(super) async fn describe_run(run: &BookingRun) -> Result<WorkflowRun, TemporalError> {
    let BookingRun { handle, batch_operation_ids: shared_by } = run;
    let workflow_id = &handle.info().workflow_id;
    let describe_call = TemporalCall::new("DescribeWorkflowExecution", "workflow_id", workflow_id);
    let history_call = TemporalCall::new(GET_HISTORY, "workflow_id", workflow_id);
    let (run, events) = tokio::try_join!(
        async {
            let result = handle.describe(Default::default()).await;
            result.map_err(|error| describe_call.to_error(error))
        },
        async {
            let result = handle.fetch_history(Default::default()).into_events().await;
            result.map_err(|error| history_call.to_error(error))
        },
    )?;
    let owner = run.id().parse().ok();
    let operation_ids = shared_by.clone().unwrap_or_else(|| Vec::from_iter(owner));
    let mut steps = extract_steps(&events, owner);
    steps.retain(|step| operation_ids.contains(&step.operation_id));

    // The history records an activity's attempts only when the activity ends.
    for pending in &run.raw().pending_activities {
        let name = pending.activity_type.as_ref().map(|activity| &activity.name);
        let is_pending_step =
            |step: &&mut Step| step.status == StepStatus::Running && Some(&step.name) == name;
        if let Some(step) = steps.iter_mut().rfind(is_pending_step) {
            step.attempts = pending.attempt.unsigned_abs();
            step.error = get_failure_message(&pending.last_failure);
            step.due_at = pending.next_attempt_schedule_time.and_then(to_timestamp);
        }
    }
    let info = run.raw().workflow_execution_info.as_ref();
    let closed_at = info.and_then(|info| to_timestamp(info.close_time?));
    // A terminated run records no end for the step that was running.
    for step in &mut steps {
        if closed_at.is_some() && step.status == StepStatus::Running {
            step.status = StepStatus::Cancelled;
        }
    }
    let status = info.map(|info| info.status().as_str_name()).unwrap_or_default();
    Ok(WorkflowRun {
        id: run.id().into(),
        run_id: run.run_id().into(),
        namespace: handle.info().namespace.clone(),
        kind: run.workflow_type().into(),
        operation_ids,
        status: status.trim_start_matches("WORKFLOW_EXECUTION_STATUS_").to_lowercase(),
        started_at: run.start_time().and_then(to_timestamp),
        closed_at,
        steps,
    })
}

/// `owner` is the operation of a dedicated workflow, or `None` for a batch workflow.
fn extract_steps(events: &[HistoryEvent], owner: Option<OperationId>) -> Vec<Step> {
    let mut steps = BTreeMap::new();
    for event in events {
        steps.extend(parse_step_start(event, owner).map(|step| (event.event_id, step)));
        if let Some(attributes) = &event.attributes
            && let Some((start_event_id, status, failure)) = parse_step_update(attributes)
            && let Some(step) = steps.get_mut(&start_event_id)
        {
            step.status = status;
            step.error = get_failure_message(failure).or(step.error.take());
            if let Attributes::ActivityTaskStartedEventAttributes(task) = attributes {
                step.attempts = task.attempt.unsigned_abs();
            }
        }
    }
    steps.into_values().collect()
}

/// Returns the step that `event` starts, if any.
fn parse_step_start(event: &HistoryEvent, owner: Option<OperationId>) -> Option<Step> {
    use StepStatus::*;
    let at = to_timestamp(event.event_time?)?;
    let new_step = |name: &str, status, operation_id: Option<OperationId>| {
        let (name, operation_id) = (name.into(), operation_id?);
        Some(Step { name, operation_id, at, status, attempts: 1, error: None, due_at: None })
    };
    match event.attributes.as_ref()? {
        Attributes::MarkerRecordedEventAttributes(marker) => {
            let local = extract_local_activity_marker_data(&marker.details)?;
            let status = if marker.failure.is_some() { Failed } else { Completed };
            Some(Step {
                at: local.complete_time.and_then(to_timestamp).unwrap_or(at),
                error: get_failure_message(&marker.failure),
                ..new_step(&local.activity_type, status, owner.or(local.activity_id.parse().ok()))?
            })
        }
        Attributes::ActivityTaskScheduledEventAttributes(task) => {
            new_step(&task.activity_type.as_ref()?.name, Running, owner)
        }
        Attributes::TimerStartedEventAttributes(timer) => {
            let duration = std::time::Duration::try_from(timer.start_to_fire_timeout?).ok()?;
            Some(Step { due_at: at.checked_add(duration).ok(), ..new_step(TIMER, Running, owner)? })
        }
        Attributes::WorkflowExecutionSignaledEventAttributes(_) => {
            new_step(SIGNAL, Completed, owner)
        }
        _ => None,
    }
}

/// If the event updates a step, returns the id of the step's start event, its new status and any
/// failure.
fn parse_step_update(attributes: &Attributes) -> Option<(i64, StepStatus, &Option<Failure>)> {
    use Attributes::*;
    use StepStatus::*;
    Some(match attributes {
        ActivityTaskStartedEventAttributes(task) => {
            (task.scheduled_event_id, Running, &task.last_failure)
        }
        ActivityTaskCompletedEventAttributes(task) => (task.scheduled_event_id, Completed, &None),
        ActivityTaskFailedEventAttributes(task) => (task.scheduled_event_id, Failed, &task.failure),
        ActivityTaskTimedOutEventAttributes(task) => {
            (task.scheduled_event_id, Failed, &task.failure)
        }
        ActivityTaskCanceledEventAttributes(task) => (task.scheduled_event_id, Cancelled, &None),
        TimerFiredEventAttributes(timer) => (timer.started_event_id, Completed, &None),
        TimerCanceledEventAttributes(timer) => (timer.started_event_id, Cancelled, &None),
        _ => return None,
    })
}

fn get_failure_message(failure: &Option<Failure>) -> Option<String> {
    failure.as_ref().map(|failure| match failure.failure_info {
        Some(FailureInfo::TimeoutFailureInfo(_)) => "no answer in time".into(),
        _ => failure.message.clone(),
    })
}

fn to_timestamp(time: impl TryInto<SystemTime>) -> Option<Timestamp> {
    time.try_into().ok()?.try_into().ok()
}
