//! The record of which operations ran in which batch workflow.

use std::collections::BTreeMap;

use roomnight_domain::{booking::Booking, types::OperationId};

use crate::{Ledger, Result};

impl Ledger {
    /// Records that `operations` share one batch workflow, and returns a new workflow id for it.
    pub async fn record_batch_workflow(&self, operations: &[OperationId]) -> Result<String> {
        let hotels: Vec<_> = operations.iter().map(|id| id.hotel().0).collect();
        let ids: Vec<_> = operations.iter().map(OperationId::to_string).collect();
        let workflow_id = sqlx::query_scalar!(
            r#"WITH run AS (SELECT 'shared-' || gen_random_uuid() AS workflow_id),
            members AS (INSERT INTO shared_runs SELECT * FROM unnest($1::int[], $2::text[]), run)
            SELECT workflow_id AS "workflow_id!" FROM run"#,
            &hotels,
            &ids
        );
        Ok(workflow_id.fetch_one(&self.pool).await?)
    }

    /// Returns the booking's operations in each batch workflow, by workflow id.
    pub async fn list_batch_workflows(
        &self,
        booking: &Booking,
    ) -> Result<BTreeMap<String, Vec<OperationId>>> {
        let ids: Vec<_> =
            booking.operations.iter().map(|operation| operation.id.to_string()).collect();
        let rows = sqlx::query!(
            "SELECT workflow_id, operation_id FROM shared_runs WHERE hotel_id = $1 AND operation_id = ANY ($2)",
            booking.id.hotel().0,
            &ids
        );
        let mut runs = BTreeMap::<_, Vec<_>>::new();
        for row in rows.fetch_all(&self.pool).await? {
            runs.entry(row.workflow_id).or_default().push(row.operation_id.parse()?);
        }
        Ok(runs)
    }
}
