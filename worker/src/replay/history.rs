//! Loads and validates a workflow run's history, from a file or from Temporal.

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures::{Stream, StreamExt};
use prost_reflect::{DescriptorPool, DeserializeOptions, DynamicMessage, MessageDescriptor};
use roomnight_starter::Temporal;
use serde::Deserialize;
use serde_json::Value;
use temporalio_client::{Client, NamespacedClient, UntypedWorkflowHandle, WorkflowExecutionInfo};
use temporalio_protos::{
    coresdk::common::extract_local_activity_marker_data,
    temporal::api::{
        enums::v1::EventType,
        history::v1::{HistoryEvent, history_event::Attributes},
    },
};

/// A handle to a workflow run on the Temporal server.
pub type RunHandle = UntypedWorkflowHandle<Client>;

static DESCRIPTOR: LazyLock<Option<MessageDescriptor>> = LazyLock::new(|| {
    let pool = DescriptorPool::decode(&include_bytes!(env!("TEMPORAL_DESCRIPTORS"))[..]).ok()?;
    pool.get_message_by_name("temporal.api.history.v1.HistoryEvent")
});

/// The consecutive events of one run, starting with its first.
#[derive(Debug, Clone, PartialEq)]
pub struct History {
    workflow_type: String,
    events: Vec<HistoryEvent>,
}

impl History {
    /// Validates `events`. The SDK panics or hangs on the histories that this rejects.
    pub fn new(events: Vec<HistoryEvent>) -> Result<Self> {
        for (event, id) in events.iter().zip(1..) {
            ensure!(
                event.event_id == id,
                "event {} is where event {id} should be. Export the whole history, oldest first",
                event.event_id
            );
            ensure!(event.event_time.is_some(), "event {id} has no time");
            let is_known = event.event_type() != EventType::Unspecified;
            ensure!(is_known || event.worker_may_ignore, "event {id} is of an unknown type");
        }
        let workflow_type = match events.first().context("it has no events")?.attributes.as_ref() {
            Some(Attributes::WorkflowExecutionStartedEventAttributes(start)) => {
                start.workflow_type.clone().context("event 1 names no workflow type")?.name
            }
            _ => bail!("event 1 is not the start of a workflow"),
        };
        for [event, next] in events.array_windows() {
            use EventType::*;
            let ends_a_task = matches!(
                next.event_type(),
                WorkflowTaskCompleted
                    | WorkflowTaskFailed
                    | WorkflowTaskTimedOut
                    | WorkflowExecutionTerminated
                    | WorkflowExecutionTimedOut
            );
            ensure!(
                ends_a_task || event.event_type() != WorkflowTaskStarted,
                "event {} starts a workflow task that never ends",
                event.event_id
            );
        }
        Ok(Self { workflow_type, events })
    }

    /// Reads what Temporal's CLI and web UI export, or what the Rust SDK's `to_json` writes.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        // `decode` honours a byte-order mark, such as the one that PowerShell's `>` writes.
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let json: Value = serde_json::from_str(&text).context("it is not JSON")?;
        let events = json.get("events").unwrap_or(&json).as_array();
        let events = events.context("it is not a history: it has no list of \"events\"")?;
        let parse = |(event, position): (&Value, usize)| {
            parse_event(event).with_context(|| format!("event {position} cannot be read"))
        };
        Self::new(events.iter().zip(1..).map(parse).collect::<Result<_>>()?)
    }

    pub async fn fetch(run: &RunHandle) -> Result<Self> {
        Self::new(run.fetch_history(Default::default()).into_events().await?)
    }

    pub fn workflow_type(&self) -> &str {
        &self.workflow_type
    }

    pub fn events(&self) -> &[HistoryEvent] {
        &self.events
    }
}

fn parse_event(json: &Value) -> Result<HistoryEvent> {
    // Only the SDK's format stores every event's attributes under the key `attributes`.
    if json.get("attributes").is_some() {
        return Ok(HistoryEvent::deserialize(json)?);
    }
    ensure!(!has_decoded_payloads(json), "its payloads are decoded. Export them as \"Encoded\"");
    let descriptor = DESCRIPTOR.clone().context("this build lacks Temporal's descriptors")?;
    // A newer server writes fields that this SDK does not know. The SDK ignores them too.
    let options = DeserializeOptions::new().deny_unknown_fields(false);
    Ok(DynamicMessage::deserialize_with_options(descriptor, json, &options)?.transcode_to()?)
}

/// The web UI can export decoded values instead of payloads, which would parse as empty payloads.
fn has_decoded_payloads(json: &Value) -> bool {
    let is_payload_field = |(name, value): (&String, &Value)| match name.as_str() {
        "data" => value.is_string(),
        name => matches!(name, "metadata" | "externalPayloads"),
    };
    let is_decoded =
        |payload: &Value| payload.as_object().is_none_or(|it| !it.iter().all(is_payload_field));
    json["payloads"].as_array().is_some_and(|payloads| payloads.iter().any(is_decoded))
        || json.as_object().is_some_and(|fields| fields.values().any(has_decoded_payloads))
}

/// Returns the type of the local or remote activity that `event` records.
pub fn get_activity_type(event: &HistoryEvent) -> Option<String> {
    match event.attributes.as_ref()? {
        Attributes::MarkerRecordedEventAttributes(marker) => {
            Some(extract_local_activity_marker_data(&marker.details)?.activity_type)
        }
        Attributes::ActivityTaskScheduledEventAttributes(task) => {
            Some(task.activity_type.clone()?.name)
        }
        _ => None,
    }
}

/// Lists the running workflows on this task queue.
pub async fn list_running_workflows(
    temporal: &Temporal,
) -> Result<impl Stream<Item = Result<RunHandle>>> {
    let client = temporal.get_client().await?.clone();
    let queue = Value::from(temporal.task_queue());
    let query = format!("ExecutionStatus = 'Running' AND TaskQueue = {queue}");
    Ok(client.list_workflows(query, Default::default()).map(move |run| {
        let run = run.map_err(|error| anyhow!("cannot list the running workflows: {error}"))?;
        Ok(bind_run_handle(&client, run.id(), run.run_id()))
    }))
}

pub fn bind_run_handle(client: &Client, workflow_id: &str, run_id: &str) -> RunHandle {
    let info = WorkflowExecutionInfo::builder()
        .namespace(client.namespace())
        .workflow_id(workflow_id.to_owned())
        .run_id(run_id.to_owned());
    info.build().bind_untyped(client.clone())
}
