//! A booking's history: the ledger's events, its workflows' steps, and a timeline that merges them.
//! A step is an activity, a timer or a signal.
//!
//! The console, the history endpoint and the command line all display this crate's output. It may
//! depend on `starter`, `ledger` and `domain`.

mod clock;
mod labels;
mod merge;
mod runs;
mod summary;

use std::time::Duration;

pub use clock::HotelClock;
use futures::future::try_join_all;
pub use labels::{format_count, format_penalty};
pub use merge::{TimelineEntry, TimelineEntryKind};
use roomnight_domain::{
    booking::Booking,
    events::Event,
    types::{BookingId, Caller, Zone},
};
use roomnight_ledger::Result;
use roomnight_starter::{Starter, TemporalCall, TemporalError};
pub use runs::{Step, StepStatus, WorkflowRun};
use serde::Serialize;
pub use summary::{describe_wait, summarize_booking};
use utoipa::ToSchema;

#[derive(Debug, Serialize, ToSchema)]
pub struct History {
    /// The state of the rooms and the money, in plain language.
    pub summary: String,
    /// The time zone of the timeline's local times.
    pub time_zone: Option<Zone>,
    /// `events` merged with the workflows' steps, oldest first, followed by any current waits.
    pub timeline: Vec<TimelineEntry>,
    /// Explains what is missing from the timeline, if anything.
    pub notice: Option<&'static str>,
    /// All of the ledger's events for the booking, oldest first.
    pub events: Vec<Event>,
    /// The runs that Temporal still retains, oldest first.
    pub workflows: Vec<WorkflowRun>,
    /// The error, if `workflows` is empty because the call to Temporal failed.
    pub workflows_error: Option<String>,
}

/// While Temporal is unreachable, operations are described as waiting for it, not for the provider.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TemporalStatus {
    Reachable,
    Unreachable,
}

const TEMPORAL_CHECK_TIMEOUT: Duration = Duration::from_secs(2);
const TEMPORAL_DOWN_NOTICE: &str = "Temporal cannot be reached, so the workflows' steps are left out. \
    This is the ledger's part, which is complete for rooms and money.";
const HISTORY_EXPIRED_NOTICE: &str = "Temporal no longer keeps some of the workflows' steps. \
    The ledger's part is all here, and is complete for rooms and money.";

/// Loads the history of booking `id`, redacted for `caller`.
pub async fn load_history(starter: &Starter, caller: &Caller, id: BookingId) -> Result<History> {
    let ledger = starter.ledger();
    let booking = ledger.get_booking(caller, id).await?;
    let events = ledger.list_events(&booking).await?;
    let events = events.into_iter().filter_map(|event| event.redact_for(caller)).collect();
    Ok(build_history(starter, &booking, events).await)
}

/// Calls Temporal only if `booking` has work in flight, since no other text depends on the result.
pub async fn check_temporal(starter: &Starter, booking: &Booking) -> TemporalStatus {
    if !booking.has_unfinished_operations() {
        return TemporalStatus::Reachable;
    }
    match tokio::time::timeout(TEMPORAL_CHECK_TIMEOUT, starter.list_workflow_runs(booking)).await {
        Ok(Ok(_)) => TemporalStatus::Reachable,
        _ => TemporalStatus::Unreachable,
    }
}

/// Fetches `booking`'s workflow runs from Temporal, and merges them with its `events`.
pub async fn build_history(starter: &Starter, booking: &Booking, events: Vec<Event>) -> History {
    let booking_id = booking.id.to_string();
    let call = TemporalCall::new(runs::GET_HISTORY, "booking_id", &booking_id);
    let runs = call.with_timeout(async {
        if booking.operations.is_empty() {
            return Ok(Vec::new());
        }
        let runs = starter.list_workflow_runs(booking).await?;
        try_join_all(runs.iter().map(runs::describe_run)).await
    });
    let (workflows, workflows_error, temporal) = match runs.await {
        Ok(runs) => (runs, None, TemporalStatus::Reachable),
        Err(error) => (Vec::new(), Some(error.to_string()), TemporalStatus::Unreachable),
    };
    let has_expired_runs = booking.operations.iter().any(|operation| {
        operation.is_finished()
            && !workflows.iter().any(|run| run.operation_ids.contains(&operation.id))
    });
    History {
        summary: summarize_booking(booking, &events, temporal),
        time_zone: booking.rooms.first().map(|room| room.terms.time_zone.clone()),
        timeline: merge::build_timeline(booking, &events, &workflows, temporal),
        notice: match workflows_error {
            Some(_) => Some(TEMPORAL_DOWN_NOTICE),
            None => has_expired_runs.then_some(HISTORY_EXPIRED_NOTICE),
        },
        events,
        workflows,
        workflows_error,
    }
}

/// Exports Temporal's history of run `run_id` in the format that `roomnight replay` reads. Returns
/// `None` if `booking` has no such run, or if it is a batch workflow, which names other bookings.
pub async fn export_run_json(
    starter: &Starter,
    booking: &Booking,
    run_id: &str,
) -> Result<Option<Vec<u8>>, TemporalError> {
    let call = TemporalCall::new(runs::GET_HISTORY, "run_id", run_id);
    call.with_timeout(async {
        let mut runs = starter.list_workflow_runs(booking).await?;
        runs.retain(|run| {
            run.batch_operation_ids.is_none() && run.handle.info().run_id.as_deref() == Some(run_id)
        });
        let Some(run) = runs.first() else { return Ok(None) };
        let json = run.handle.fetch_history(Default::default()).to_json().await;
        json.map(Some).map_err(|error| call.to_error(error))
    })
    .await
}
