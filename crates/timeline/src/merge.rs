//! Merges the ledger's events and the workflows' steps into one list.

use jiff::SignedDuration;
use roomnight_domain::{
    booking::Booking,
    events::Event,
    payment::Operation,
    types::{OperationId, Timestamp},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    HotelClock, Step, StepStatus, TemporalStatus, WorkflowRun, describe_wait,
    labels::{self, POLL_ACTIVITY, format_count},
    runs::{SIGNAL, TIMER},
};

/// An entry of a timeline.
#[derive(Debug, Serialize, ToSchema)]
pub struct TimelineEntry {
    /// When it happened. For a `waiting` entry, when the wait started.
    pub at: Timestamp,
    /// `at` in the hotel's time zone.
    #[schema(example = "2027-07-03 18:00:00")]
    pub local_time: String,
    pub kind: TimelineEntryKind,
    pub text: String,
    /// A reason, an error or the provider's id.
    pub detail: Option<String>,
    /// The person or system that requested it.
    pub actor: Option<String>,
    /// The authenticated principal or member of staff that sent the request.
    pub principal: Option<String>,
    pub operation_id: Option<OperationId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TimelineEntryKind {
    /// An event from the ledger.
    Event,
    /// A workflow's step or timer.
    Step,
    /// A step that failed or was retried, or a workflow that was stopped.
    #[serde(rename = "trouble")]
    #[strum(serialize = "trouble")]
    Warning,
    /// What an unfinished operation is waiting for now.
    Waiting,
}

struct Timeline<'a> {
    booking: &'a Booking,
    events: &'a [Event],
    clock: HotelClock,
    entries: Vec<TimelineEntry>,
}

pub(super) fn build_timeline(
    booking: &Booking,
    events: &[Event],
    runs: &[WorkflowRun],
    temporal: TemporalStatus,
) -> Vec<TimelineEntry> {
    let mut timeline =
        Timeline { booking, events, clock: HotelClock::for_booking(booking), entries: Vec::new() };
    timeline.add_events();
    for run in runs {
        let operations = run.operation_ids.iter().filter_map(|id| booking.find_operation(*id));
        operations.for_each(|operation| timeline.add_run(run, operation));
    }
    // The sort is stable, so a step follows any event of the same instant.
    timeline.entries.sort_by_key(|entry| entry.at);
    for operation in booking.operations.iter().filter(|operation| !operation.is_finished()) {
        timeline.add_wait(operation, runs, temporal);
    }
    timeline.entries
}

impl Timeline<'_> {
    fn add_entry(
        &mut self,
        at: Timestamp,
        kind: TimelineEntryKind,
        text: String,
        operation_id: Option<OperationId>,
    ) -> &mut TimelineEntry {
        let local_time = self.clock.format(at, "%F %T");
        let (detail, actor, principal) = (None, None, None);
        let entry =
            TimelineEntry { at, local_time, kind, text, detail, actor, principal, operation_id };
        self.entries.push_mut(entry)
    }

    fn add_events(&mut self) {
        // Keep the ledger's order, even if two writers' timestamps are in the opposite order.
        let mut at = Timestamp::MIN;
        for event in self.events {
            at = at.max(event.at);
            let text = labels::describe_event(event, self.booking);
            let entry = self.add_entry(at, TimelineEntryKind::Event, text, event.operation_id);
            if labels::is_deliberate(event.kind) {
                entry.actor = Some(event.actor.name.clone());
                entry.principal.clone_from(&event.actor.principal);
            }
            entry.detail = labels::format_detail(event);
        }
    }

    /// Temporal's timestamps for steps are off by a few milliseconds. Each step is therefore placed
    /// before the events that it wrote, and after those that earlier steps wrote.
    fn add_run(&mut self, run: &WorkflowRun, operation: &Operation) {
        let lifetime =
            run.started_at.unwrap_or(Timestamp::MIN)..=run.closed_at.unwrap_or(Timestamp::MAX);
        let mut earliest = operation.requested_at;
        for (step, poll_count) in
            condense_steps(run.steps.iter().filter(|step| step.operation_id == operation.id))
        {
            let (label, effects) = labels::get_step_label(&step.name);
            let effect = self.events.iter().find(|event| {
                event.operation_id == Some(operation.id)
                    && effects.contains(&event.kind)
                    && lifetime.contains(&event.at)
            });
            let written_at =
                effect.filter(|_| step.status == StepStatus::Completed).map(|event| event.at);
            let latest = written_at.map_or(Timestamp::MAX, |at| at - SignedDuration::from_nanos(1));
            let at = step.at.min(latest).max(earliest);
            earliest = written_at.unwrap_or(at).max(at);

            let kind = if step.error.is_some() {
                TimelineEntryKind::Warning
            } else {
                TimelineEntryKind::Step
            };
            let text = describe_step(label, &step, poll_count);
            self.add_entry(at, kind, text, Some(operation.id)).detail = step.error;
        }
        if let Some(at) = run.closed_at.filter(|_| run.status != "completed") {
            let text = format!(
                "Workflow {}; a new one takes over what is left",
                run.status.replace('_', " ")
            );
            self.add_entry(at, TimelineEntryKind::Warning, text, Some(operation.id));
        }
    }

    fn add_wait(&mut self, operation: &Operation, runs: &[WorkflowRun], temporal: TemporalStatus) {
        let mut steps = runs.iter().flat_map(|run| &run.steps);
        let running = steps
            .rfind(|step| step.operation_id == operation.id && step.status == StepStatus::Running);
        let next = running
            .and_then(|step| step.due_at)
            .map(|at| format!("next look at {}", self.clock.format(at, "%T")));
        let deadline = operation.deadline.filter(|_| operation.is_pending());
        let deadline = deadline.map(|at| format!("deadline {}", self.clock.format_to_minute(at)));
        let detail =
            next.into_iter().chain(deadline).reduce(|next, deadline| format!("{next}; {deadline}"));
        let text = format!("Waiting for {}", describe_wait(self.booking, operation, temporal));
        self.add_entry(
            operation.requested_at,
            TimelineEntryKind::Waiting,
            text,
            Some(operation.id),
        )
        .detail = detail;
    }
}

/// Merges a failed attempt with its retries, and a sequence of timers and polls into one wait.
/// Returns each step with the number of polls that it includes.
fn condense_steps<'a>(steps: impl Iterator<Item = &'a Step>) -> Vec<(Step, usize)> {
    let mut merged: Vec<(Step, usize)> = Vec::new();
    for step in steps {
        let is_successful_poll = step.name == POLL_ACTIVITY
            && step.status == StepStatus::Completed
            && step.error.is_none();
        match merged.last_mut() {
            Some((first, _)) if first.name == step.name && first.status == StepStatus::Failed => {
                first.status = step.status;
                first.attempts += step.attempts;
                first.error = step.error.clone().or(first.error.take());
            }
            Some((wait, poll_count)) if wait.name == TIMER && is_successful_poll => {
                *poll_count += 1
            }
            Some((wait, _)) if wait.name == TIMER && [TIMER, SIGNAL].contains(&&*step.name) => {}
            _ => merged.push((step.clone(), 0)),
        }
    }
    merged
}

fn describe_step(label: &str, step: &Step, poll_count: usize) -> String {
    match (step.status, step.attempts) {
        _ if poll_count > 0 => {
            format!("Wait for the bank's answer, asking {}", format_count(poll_count, "time"))
        }
        _ if step.name == TIMER => label.into(),
        (StepStatus::Completed, ..=1) => label.into(),
        (StepStatus::Completed, attempt_count) => format!("{label}: took {attempt_count} tries"),
        (StepStatus::Running, attempt_count) => format!("{label}: now on try {attempt_count}"),
        (StepStatus::Failed, _) => format!("{label}: did not work"),
        (StepStatus::Cancelled, _) => format!("{label}: stopped"),
    }
}
