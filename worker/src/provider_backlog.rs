//! Reports this worker's provider queue and its active operations to the ledger. The admission of
//! payments reads the first, and recovery skips the second.

use std::time::Duration;

use roomnight_ledger::Ledger;
use roomnight_payments::Stripe;
use uuid::Uuid;

use crate::{active_operations::ActiveOperations, background_jobs::run_periodic_job};

const REPORT_INTERVAL: Duration = Duration::from_millis(500);

pub(crate) async fn run(ledger: &Ledger, stripe: &Stripe, operations: &ActiveOperations) -> ! {
    let worker_id = Uuid::new_v4();
    run_periodic_job(REPORT_INTERVAL, "provider backlog", || async {
        let operation_ids = operations.take_ids();
        if !operation_ids.is_empty() {
            ledger
                .report_provider_backlog(worker_id, &stripe.get_backlog(), &operation_ids)
                .await?;
        }
        Ok(false)
    })
    .await
}
