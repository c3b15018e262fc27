//! Publishing the length of a worker's queue for the payment provider.

use roomnight_domain::{payment::ProviderBacklog, types::OperationId};
use uuid::Uuid;

use crate::{Ledger, Result};

impl Ledger {
    /// Publishes a worker's backlog for two seconds, and postpones the recovery of
    /// `active_operations`. If the worker dies, both effects expire.
    pub async fn report_provider_backlog(
        &self,
        worker_id: Uuid,
        backlog: &ProviderBacklog,
        active_operations: &[OperationId],
    ) -> Result<()> {
        let (hotels, ids): (Vec<_>, Vec<_>) =
            active_operations.iter().map(|id| (id.hotel().0, id.to_string())).unzip();
        let report = sqlx::query_file!(
            "queries/report_provider_backlog.sql",
            worker_id,
            i32::try_from(backlog.waiting_payments).unwrap_or(i32::MAX),
            backlog.payments_per_second,
            &hotels,
            &ids
        );
        report.execute(&self.pool).await?;
        Ok(())
    }
}
