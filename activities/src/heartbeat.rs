//! Heartbeats for activities that wait in the payment provider's request queue.

use std::time::Duration;

use temporalio_sdk::activities::{ActivityContext, ActivityError};

use crate::Result;

const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

/// Runs `work` and sends heartbeats, so that an attempt times out only if its worker has died. An
/// attempt that Temporal has cancelled stops, so that it is not queued alongside its retry.
pub(crate) async fn run_with_heartbeats<T>(
    context: &ActivityContext,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let send_heartbeats = async {
        loop {
            tokio::time::sleep(HEARTBEAT_INTERVAL).await;
            if context.is_cancelled() {
                let error = anyhow::anyhow!("Temporal cancelled this attempt of the activity");
                return Err(ActivityError::from(error));
            }
            context.record_heartbeat(()).await?;
        }
    };
    tokio::select! {
        result = work => result,
        error = send_heartbeats => error,
    }
}
