//! Relaying outbox entries to the webhook and mail queues, and pruning relayed entries.

use std::time::Duration;

use roomnight_domain::types::Principal;
use sqlx::types::Json;

use super::{Outbox, reader::OutboxCursor};
use crate::{Result, auth::BookingVisibility};

const RELAY_BATCH_SIZE: u16 = 1000;
const PRUNE_BATCH_SIZE: i64 = 2000;

impl Outbox<'_> {
    /// Queues the webhooks and mail for a batch of entries, exactly once across all workers.
    /// Returns whether there are more entries.
    pub async fn relay_entries(self) -> Result<bool> {
        let relayed = sqlx::query_scalar!(
            r#"SELECT to_json(outbox_marks) AS "cursor!: Json<OutboxCursor>" FROM outbox_marks"#
        );
        let Json(old) = relayed.fetch_one(self.pool).await?;
        let Some(batch) = self.read_entries(&old, RELAY_BATCH_SIZE).await? else {
            return self.renumber_restored_entries().await.map(|()| false);
        };
        let (was_pending, pending) = (old.list_pending(), batch.next.list_pending());
        // The cursor is saved even without entries, because a finished transaction in `pending`
        // would block pruning.
        if !batch.entries.is_empty() || !was_pending.is_empty() {
            // Read after the batch, so it includes every endpoint that is older than an entry.
            let visibilities = self.load_subscriber_visibilities().await?;
            let relay = sqlx::query_file!(
                "queries/relay.sql",
                old.next,
                &was_pending,
                batch.next.next,
                &pending,
                Json(batch.list_saves()) as _,
                Json(visibilities) as _
            );
            relay.execute(self.pool).await?;
        }
        Ok(batch.has_more)
    }

    /// Returns which bookings each principal with an active webhook endpoint may read.
    async fn load_subscriber_visibilities(self) -> Result<Vec<BookingVisibility>> {
        let principals = sqlx::query_scalar!(
            r#"SELECT to_json(p) AS "principal!: Json<Principal>" FROM principals p
            WHERE id IN (SELECT principal_id FROM listening_endpoints)"#
        );
        let principals = principals.fetch_all(self.pool).await?;
        Ok(principals
            .into_iter()
            .map(|Json(principal)| BookingVisibility::from(principal))
            .collect())
    }

    /// Renumbers the outbox after a dump is restored on a server with lower transaction ids.
    /// Relayed entries get negative ids in the same order, and the others get the current
    /// transaction's id.
    async fn renumber_restored_entries(self) -> Result<()> {
        let adopt = sqlx::query!(
            "WITH old AS (
                SELECT * FROM outbox_marks WHERE next > (SELECT next FROM outbox_end) FOR UPDATE
            ), entry AS (
                DELETE FROM outbox USING old
                RETURNING outbox.*, at <= relayed_at AND transaction_id < next AND transaction_id <> ALL (pending) AS is_relayed
            ), kept AS (
                INSERT INTO outbox
                SELECT hotel_id,
                    CASE WHEN is_relayed THEN transaction_id - next ELSE pg_current_xact_id()::text::bigint END,
                    at, booking_id, revision, principal_id, changed
                FROM entry, old
            )
            UPDATE outbox_marks SET next = DEFAULT, pending = DEFAULT, pruned_through = old.pruned_through - old.next
            FROM old"
        );
        adopt.execute(self.pool).await?;
        Ok(())
    }

    /// Deletes a batch of relayed entries that are older than `retention`. Returns whether there
    /// may be more.
    pub async fn prune_entries(self, retention: Duration) -> Result<bool> {
        let prune = sqlx::query_scalar!(
            r#"WITH oldest AS (
                SELECT transaction_id, at FROM outbox
                WHERE transaction_id < (SELECT least(next, pending[1]) FROM outbox_marks WHERE next <= (SELECT next FROM outbox_end))
                ORDER BY transaction_id LIMIT $2
            ), marks AS (
                UPDATE outbox_marks SET pruned_through = last
                FROM (SELECT max(transaction_id) AS last FROM oldest WHERE at < now() - make_interval(secs => $1)) old
                WHERE pruned_through < last
                RETURNING pruned_through
            ), pruned AS (
                DELETE FROM outbox WHERE transaction_id <= (SELECT pruned_through FROM marks) RETURNING 1
            )
            SELECT count(*) AS "count!" FROM pruned"#,
            retention.as_secs_f64(),
            PRUNE_BATCH_SIZE
        );
        Ok(prune.fetch_one(self.pool).await? >= PRUNE_BATCH_SIZE)
    }
}
