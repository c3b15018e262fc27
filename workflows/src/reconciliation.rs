//! The reconciliation workflow, which compares the provider with the ledger. Its cost is
//! proportional to what has changed or is still open. The ledger stores its progress, so a run can
//! be terminated at any point.

use std::{collections::BTreeMap, time::Duration};

use roomnight_activities::{Finding, ReconciliationActivities};
use roomnight_domain::types::ProviderId;
use serde::{Deserialize, Serialize};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{ActivityOptions, WorkflowContext, WorkflowResult};

use crate::activity_runner::{HasWakeSignal, sleep, unlimited_retry_options};

/// These keep a run's history and its result within Temporal's limits.
const MAX_PAGES: usize = 1000;
const MAX_FINDINGS: usize = 1000;
/// How many times a batch is retried if some of its intents could not be read.
const MAX_RETRIES: u32 = 3;
const INITIAL_RETRY_DELAY: Duration = Duration::from_millis(250);
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ReconciliationReport {
    pub event_pages: usize,
    pub intents_read: usize,
    pub findings: Vec<Finding>,
    /// The number of intents that are left for the next run because their booking has work in
    /// flight.
    pub intents_deferred: usize,
    /// The intents that could not be read, each with its error. The next run retries them.
    pub unread: BTreeMap<ProviderId, String>,
    /// False if the run reached a limit and left work for the next run.
    pub is_complete: bool,
}

impl ReconciliationReport {
    /// Whether the run reached a limit while it was still making progress.
    pub fn should_repeat(&self) -> bool {
        !self.is_complete && (self.event_pages == MAX_PAGES || !self.findings.is_empty())
    }
}

#[workflow]
#[derive(Default)]
pub struct ReconciliationWorkflow;

#[workflow_methods]
impl ReconciliationWorkflow {
    #[run(name = "reconciliation")]
    pub async fn run(ctx: &mut WorkflowContext<Self>) -> WorkflowResult<ReconciliationReport> {
        let mut report = ReconciliationReport::default();
        let is_caught_up = read_events(ctx, &mut report).await?;
        let has_read_all = recheck_intents(ctx, &mut report).await?;
        Ok(ReconciliationReport { is_complete: is_caught_up && has_read_all, ..report })
    }
}

impl HasWakeSignal for ReconciliationWorkflow {}

type Context = WorkflowContext<ReconciliationWorkflow>;

/// Enqueues the intents that have provider events. Returns whether it read all the events.
async fn read_events(ctx: &Context, report: &mut ReconciliationReport) -> WorkflowResult<bool> {
    let started_at = ctx
        .execute_activity(ReconciliationActivities::watch_pending_refunds, (), activity_options())
        .await?;
    while report.event_pages < MAX_PAGES {
        report.event_pages += 1;
        if ctx
            .execute_activity(
                ReconciliationActivities::read_provider_events,
                started_at,
                activity_options(),
            )
            .await?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Rechecks the enqueued intents in batches. Returns whether it read all that were due. A run that
/// resumes at an earlier run's position wraps around from the last intent to the first.
async fn recheck_intents(ctx: &Context, report: &mut ReconciliationReport) -> WorkflowResult<bool> {
    let (mut after, mut retry_count, mut is_resumed) = (None, 0, false);
    for _ in 0..MAX_PAGES {
        let batch = ctx
            .execute_activity(
                ReconciliationActivities::recheck_intents,
                after.clone(),
                activity_options(),
            )
            .await?;
        is_resumed |= batch.is_resumed;
        report.intents_read += batch.intents;
        report.findings.extend(batch.findings);
        if !batch.unread.is_empty() && retry_count < MAX_RETRIES {
            sleep(ctx, INITIAL_RETRY_DELAY * 2_u32.pow(retry_count)).await?;
            retry_count += 1;
            continue;
        }
        report.intents_deferred += batch.deferred;
        report.unread.extend(batch.unread);
        (after, retry_count) = (batch.next, 0);
        let is_complete = after.is_none() && !std::mem::take(&mut is_resumed);
        if is_complete || report.findings.len() + report.unread.len() >= MAX_FINDINGS {
            return Ok(is_complete);
        }
    }
    Ok(false)
}

fn activity_options() -> ActivityOptions {
    unlimited_retry_options(HEARTBEAT_TIMEOUT)
}
