//! Unfinished operations, for the recovery job that ensures that each has a running workflow.

use roomnight_domain::{
    payment::{OperationParams, OperationRef},
    types::{Code, OperationId},
};
use roomnight_telemetry::TraceParent;
use serde::Deserialize;
use sqlx::types::Json;

use crate::{Ledger, Result, db::Decoded};

#[derive(Debug, Clone, Deserialize)]
pub struct UnfinishedOperation {
    #[serde(flatten)]
    pub operation_ref: OperationRef,
    pub job: OperationParams,
    pub hotel: Code,
    /// The operation is recent and no batch workflow has just handed it over, so it may join a
    /// batch.
    #[serde(rename = "may_share")]
    pub can_join_batch: bool,
    /// The operation is older than a slow activity can explain.
    pub is_stalled: bool,
    /// The workflow is waiting, and has missed a poll or its operation has been abandoned.
    #[serde(rename = "needs_waking")]
    pub needs_signal: bool,
    /// The operation is so late that a person should investigate.
    pub is_overdue: bool,
}

impl Ledger {
    /// Returns up to `limit` unfinished operations that are due for recovery, and postpones their
    /// next check. Older operations are checked less often.
    pub async fn lease_unfinished_operations(
        &self,
        limit: u16,
    ) -> Result<Vec<UnfinishedOperation>> {
        let due = sqlx::query_scalar!(
            r#"WITH due AS MATERIALIZED (
                SELECT ctid, id, check_at = '-infinity' AS is_handed_over FROM operations
                WHERE check_at <= now() ORDER BY check_at LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED
            )
            UPDATE operations
            SET check_at = now() + least(greatest((now() - requested_at) / 20, '4 seconds'), '1 minute')
            WHERE ctid = ANY (ARRAY(SELECT ctid FROM due))
            RETURNING json_build_object(
                'booking_id', booking_id,
                'operation_id', id,
                'job', job,
                'hotel', (SELECT code FROM hotels WHERE hotels.id = hotel_id),
                'may_share', requested_at > now() - interval '2 minutes'
                    AND id NOT IN (SELECT id FROM due WHERE is_handed_over),
                'is_stalled', requested_at < now() - interval '6 seconds',
                'needs_waking', waiting AND (state = 'abandoned' OR id NOT IN (SELECT id FROM due WHERE is_handed_over)),
                'is_overdue', coalesce(deadline, requested_at) < now() - interval '20 minutes'
            ) AS "operation!: Json<Decoded<UnfinishedOperation>>""#,
            i64::from(limit)
        );
        Ok(self.skip_unreadable(due.fetch_all(&self.pool).await?).await)
    }

    /// Makes an unfinished operation due for recovery, which gives it a dedicated workflow.
    pub async fn schedule_recovery_now(&self, id: OperationId) -> Result<()> {
        let update = sqlx::query!(
            "UPDATE operations SET check_at = '-infinity' WHERE (hotel_id, id) = ($1, $2) AND check_at IS NOT NULL",
            id.hotel().0,
            id.to_string()
        );
        update.execute(&self.pool).await?;
        self.urgent_work.notify_one();
        Ok(())
    }

    /// Postpones the recovery of a waiting operation until after its workflow's next poll.
    pub async fn defer_recovery_until_next_poll(&self, id: OperationId) -> Result<()> {
        let postpone = sqlx::query!(
            "UPDATE operations SET check_at = now() + (now() - requested_at) / 10 + '4 seconds'
            WHERE (hotel_id, id, state) = ($1, $2, 'open')",
            id.hotel().0,
            id.to_string()
        );
        postpone.execute(&self.pool).await?;
        Ok(())
    }

    /// Returns the trace in which the operation `id` was recorded.
    pub async fn find_operation_trace(&self, id: OperationId) -> Result<Option<TraceParent>> {
        let _permit = self.admission.acquire_activity_permit(id.hotel()).await;
        let trace = sqlx::query_scalar!(
            "SELECT trace FROM operations WHERE (hotel_id, id) = ($1, $2)",
            id.hotel().0,
            id.to_string()
        );
        Ok(trace.fetch_optional(&self.pool).await?.flatten().map(TraceParent))
    }

    /// Waits until this process records work that the worker should start at once.
    pub async fn wait_for_urgent_work(&self) {
        self.urgent_work.notified().await;
    }
}
