//! The worker's periodic background jobs. Their work is stored in the ledger, so a crash loses
//! none.

use std::time::Duration;

use anyhow::{Result, anyhow};
use futures::{TryFutureExt, future::join_all};
use roomnight_activities::ReconciliationActivities;
use roomnight_ledger::Ledger;
use roomnight_starter::Starter;
use roomnight_telemetry::jobs;
use tokio::time::{sleep, timeout};

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// An iteration that takes longer is cancelled, and the job runs again.
const JOB_TIMEOUT: Duration = Duration::from_mins(5);
/// Without a random delay, jobs would stay synchronized and all need a connection at the same time.
const MAX_START_JITTER: Duration = Duration::from_millis(400);
/// Longer than the lease on recently recorded work.
const START_FAILURE_BACKOFF: Duration = Duration::from_secs(5);

/// Runs `job` forever, and awaits `delay` between iterations unless `job` returns `true` (more work
/// is due). A failure is logged, and is reflected in `metric::JOB_STALLED`.
pub(crate) async fn run_job<P, C>(name: &str, delay: impl Fn() -> P, job: impl Fn() -> C) -> !
where
    P: Future<Output = ()>,
    C: Future<Output = Result<bool>>,
{
    sleep(rand::random_range(Duration::ZERO..MAX_START_JITTER)).await;
    loop {
        jobs::record_start(name);
        let result = timeout(JOB_TIMEOUT, job()).await;
        let result =
            result.unwrap_or_else(|_| Err(anyhow!("timed out after {} s", JOB_TIMEOUT.as_secs())));
        match result.inspect(|_| jobs::record_success(name)) {
            Ok(true) => continue,
            Ok(false) => {}
            Err(error) => tracing::warn!(job = name, %error, "the job failed, and will be retried"),
        }
        delay().await;
    }
}

/// Like [`run_job`], with a fixed `delay`.
pub(crate) async fn run_periodic_job<C>(delay: Duration, name: &str, job: impl Fn() -> C) -> !
where
    C: Future<Output = Result<bool>>,
{
    run_job(name, || sleep(delay), job).await
}

/// The delay of a job that leases work in order to start workflows. A node that cannot reach
/// Temporal backs off, or it would lease the same work repeatedly and withhold it from other nodes.
pub(crate) async fn wait_before_starts(starter: &Starter, normal_delay: impl Future) {
    normal_delay.await;
    let _ = timeout(START_FAILURE_BACKOFF, starter.temporal().wait_until_available()).await;
}

pub(crate) async fn run(starter: &Starter, reconciler: &ReconciliationActivities) -> ! {
    let ledger = starter.ledger();
    let waitlist_delay = || wait_before_starts(starter, sleep(POLL_INTERVAL));
    let (never, ..) = tokio::join!(
        run_periodic_job(POLL_INTERVAL, "expiry", || ledger.expire_holds().err_into()),
        run_periodic_job(POLL_INTERVAL, "provider events", || recheck_urgent_intents(reconciler)),
        run_job("waitlist", waitlist_delay, || start_waitlist_workflows(starter)),
        run_periodic_job(Duration::from_secs(1), "due work", || ledger
            .process_due_bookings()
            .err_into()),
        run_periodic_job(Duration::from_secs(2), "sale window", || ledger
            .hotel_config()
            .roll_sale_window()
            .err_into()),
        run_periodic_job(Duration::from_secs(2), "cleanup", || run_cleanup(ledger)),
        run_periodic_job(Duration::from_mins(10), "retention", || ledger
            .erase_bookings_past_retention()
            .err_into()),
    );
    never
}

/// Rechecks the intents that webhooks reported, without waiting for the next reconciliation.
async fn recheck_urgent_intents(reconciler: &ReconciliationActivities) -> Result<bool> {
    const BATCH_SIZE: u16 = 8;
    let urgent = reconciler.ledger.lease_urgent_intents(BATCH_SIZE).await?;
    let results = join_all(urgent.iter().map(|watched| reconciler.recheck_object(watched))).await;
    results.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(urgent.len() == usize::from(BATCH_SIZE))
}

/// Ensures that each due offer run of a waitlist has a running workflow.
async fn start_waitlist_workflows(starter: &Starter) -> Result<bool> {
    let due = starter.ledger().lease_offer_runs().await?;
    let starts = due
        .iter()
        .map(|(offer_run, hotel)| starter.temporal().start_waitlist_workflow(*offer_run, hotel));
    join_all(starts).await.into_iter().collect::<Result<(), _>>()?;
    Ok(!due.is_empty())
}

async fn run_cleanup(ledger: &Ledger) -> Result<bool> {
    ledger.close_overdue_cases().await?;
    ledger.close_shortage_cases().await?;
    ledger.close_repaired_cases().await?;
    ledger.prune_quotes().await?;
    Ok(false)
}
