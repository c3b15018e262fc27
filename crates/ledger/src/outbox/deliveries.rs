//! The queue of webhook deliveries, which is also their log.
//!
//! A worker leases an endpoint, not a delivery. So each endpoint has at most one batch in progress,
//! and no endpoint waits for another.

use std::time::Duration;

use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    events::{Delivery, DeliveryAttempt, DeliveryStatus, PublishedEvent, get_delivery_retry_delay},
    types::{BookingId, Caller, DomainError, EndpointId, EventId, Timestamp},
};
use roomnight_telemetry::{counter, metric};
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use url::Url;
use utoipa::ToSchema;

use super::Outbox;
use crate::{
    Result,
    db::{Page, Paging},
};

const REPLAY_BATCH_SIZE: usize = 2000;
const DELIVERY_BATCH_SIZE: i64 = 16;
const PRUNE_BATCH_SIZE: u16 = 2000;

/// Selects the deliveries of an endpoint that match all of the given fields.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DeliveryFilter {
    pub event_id: Option<EventId>,
    pub booking_id: Option<BookingId>,
    pub status: Option<DeliveryStatus>,
    /// Queued at this time or later.
    pub since: Option<Timestamp>,
}

/// A batch for one endpoint. Not `Debug`, because it holds secrets.
#[derive(Deserialize)]
pub struct DeliveryBatch {
    pub endpoint: EndpointId,
    pub url: Url,
    pub secrets: Vec<String>,
    pub deliveries: Vec<DueDelivery>,
}

#[derive(Deserialize)]
pub struct DueDelivery {
    pub event: PublishedEvent,
    sequence: i64,
    failures: usize,
}

#[derive(Serialize)]
struct DeliveryOutcome<'a> {
    sequence: i64,
    attempt: &'a DeliveryAttempt,
    status: DeliveryStatus,
    wait_seconds: Option<f64>,
}

impl DeliveryBatch {
    /// Each attempt must end well within this time, after which another worker may take over.
    pub const LEASE_DURATION: Duration = Duration::from_secs(25);
}

impl Outbox<'_> {
    /// Lists an endpoint's deliveries, newest first.
    pub async fn list_deliveries(
        self,
        caller: &Caller,
        endpoint: EndpointId,
        filter: &DeliveryFilter,
        paging: &Paging,
    ) -> Result<Page<Delivery>> {
        self.get_endpoint(caller, endpoint).await?;
        let deliveries = sqlx::query!(
            r#"SELECT sequence AS "sequence!", to_json(log) AS "delivery!: Json<Delivery>" FROM (
                SELECT sequence, status, next_attempt_at, attempts, event_of(d) AS event
                FROM deliveries_matching($1, $2, $3, $4, $5) d WHERE sequence < $6 ORDER BY sequence DESC LIMIT $7
            ) log"#,
            endpoint.to_string(),
            filter.event_id.as_ref().map(EventId::as_str),
            filter.booking_id.map(|id| id.to_string()),
            filter.status.map(|status| status.to_string()),
            filter.get_clamped_since() as _,
            paging.decode_cursor()?.unwrap_or(i64::MAX),
            paging.get_fetch_limit()?
        );
        let deliveries = deliveries.fetch_all(self.pool).await?;
        Ok(paging.build_page(deliveries, |row| row.sequence).map(|row| row.delivery.0))
    }

    /// Makes the deliveries that match `filter` due now, and resets their retries. Returns their
    /// number.
    pub async fn replay_deliveries(
        self,
        caller: &Caller,
        endpoint: EndpointId,
        filter: &DeliveryFilter,
    ) -> Result<u64> {
        self.get_endpoint(caller, endpoint).await?;
        if *filter == DeliveryFilter::default() {
            let message = "is required, unless there is a booking_id, a status or since";
            return Err(DomainError::invalid("event_id", message).into());
        }
        // Batches keep row locks short for a worker that is sending one of these deliveries.
        let (mut count, mut after) = (0, 0);
        loop {
            let replay = sqlx::query_scalar!(
                "UPDATE webhook_deliveries SET (status, next_attempt_at, failures) = ('pending', now(), 0)
                WHERE sequence = ANY (ARRAY(
                    SELECT sequence FROM deliveries_matching($1, $2, $3, $4, $5)
                    WHERE sequence > $6 ORDER BY sequence LIMIT $7
                ))
                RETURNING sequence",
                endpoint.to_string(),
                filter.event_id.as_ref().map(EventId::as_str),
                filter.booking_id.map(|id| id.to_string()),
                filter.status.map(|status| status.to_string()),
                filter.get_clamped_since() as _,
                after,
                REPLAY_BATCH_SIZE as i64
            );
            let batch = replay.fetch_all(self.pool).await?;
            count += batch.len() as u64;
            match batch.iter().max() {
                Some(last) if batch.len() == REPLAY_BATCH_SIZE => after = *last,
                _ => return Ok(count),
            }
        }
    }

    /// Leases the endpoints that have deliveries due. A failing endpoint gets a batch of one.
    pub async fn lease_delivery_batches(self) -> Result<Vec<DeliveryBatch>> {
        let lease = sqlx::query_scalar!(
            r#"UPDATE webhook_endpoints e SET free_at = now() + make_interval(secs => $1) WHERE id = ANY (ARRAY(
                SELECT id FROM listening_endpoints e WHERE free_at <= now()
                  AND (SELECT min(next_attempt_at) FROM webhook_deliveries WHERE endpoint_id = e.id) <= now()
                ORDER BY failing, free_at LIMIT 256 FOR NO KEY UPDATE SKIP LOCKED
            ))
            RETURNING json_build_object(
                'endpoint', id,
                'url', url,
                'secrets', array_remove(ARRAY[secret, CASE WHEN rotated_at > now() - interval '1 day' THEN old_secret END], null),
                'deliveries', ARRAY(
                    SELECT json_build_object('event', event_of(d), 'sequence', sequence, 'failures', failures)
                    FROM webhook_deliveries d
                    WHERE endpoint_id = e.id AND next_attempt_at <= now()
                    ORDER BY next_attempt_at, sequence LIMIT CASE WHEN failing THEN 1 ELSE $2::bigint END
                )
            ) AS "shipment!: Json<DeliveryBatch>""#,
            DeliveryBatch::LEASE_DURATION.as_secs_f64(),
            DELIVERY_BATCH_SIZE
        );
        Ok(lease.fetch_all(self.pool).await?.into_iter().map(|Json(batch)| batch).collect())
    }

    /// Records one attempt for each delivery of `batch`, and releases the endpoint. If all attempts
    /// failed, the release is delayed, so a dead endpoint costs one attempt per second however long
    /// its queue is.
    pub async fn finish_delivery_batch(
        self,
        batch: &DeliveryBatch,
        attempts: &[DeliveryAttempt],
    ) -> Result<()> {
        let outcomes = batch.deliveries.iter().zip(attempts);
        let outcomes: Vec<_> = outcomes.map(|(due, attempt)| due.to_outcome(attempt)).collect();
        let sequences: Vec<_> = outcomes.iter().map(|outcome| outcome.sequence).collect();
        let failed_count = outcomes.iter().filter(|it| it.status == DeliveryStatus::Failed).count();
        let is_gone = attempts.iter().any(DeliveryAttempt::is_endpoint_gone);
        let finish = sqlx::query!(
            "WITH logged AS (
                UPDATE webhook_deliveries d SET
                    status = outcome.status,
                    next_attempt_at = now() + make_interval(secs => wait_seconds * (1 + random() / 10)),
                    failures = failures + (outcome.status <> 'delivered')::integer,
                    attempts = jsonb_path_query_array(attempts || attempt, '$[last - 19 to last]')
                FROM jsonb_to_recordset($2) AS outcome (sequence bigint, attempt jsonb, status text, wait_seconds float8)
                WHERE d.sequence = outcome.sequence AND d.sequence = ANY ($6) AND d.status <> 'delivered'
            )
            UPDATE webhook_endpoints
            SET failing = $3, enabled = enabled AND NOT ($4 AND url = $5), free_at = now() + make_interval(secs => $3::boolean::integer)
            WHERE id = $1",
            batch.endpoint.to_string(),
            Json(outcomes) as _,
            !attempts.is_empty() && !attempts.iter().any(DeliveryAttempt::is_success),
            is_gone,
            batch.url.as_str(),
            &sequences
        );
        finish.execute(self.pool).await?;
        if failed_count > 0 {
            counter!(metric::WEBHOOKS_DROPPED).increment(failed_count as u64);
            tracing::warn!(endpoint = %batch.endpoint, failed_count, "webhook deliveries failed their last attempt");
        }
        if is_gone {
            counter!(metric::WEBHOOK_ENDPOINTS_GONE).increment(1);
            tracing::warn!(endpoint = %batch.endpoint, "a webhook endpoint answered 410, and was disabled");
        }
        Ok(())
    }

    /// Deletes a batch of deliveries that are older than `retention`. Returns whether there may be
    /// more.
    pub async fn prune_deliveries(self, retention: Duration) -> Result<bool> {
        let prune = sqlx::query_scalar!(
            r#"DELETE FROM webhook_deliveries WHERE created_at < now() - make_interval(secs => $1)
            AND sequence = ANY (ARRAY(SELECT sequence FROM webhook_deliveries ORDER BY sequence LIMIT $2))
            RETURNING status = 'pending' AS "was_pending!""#,
            retention.as_secs_f64(),
            i64::from(PRUNE_BATCH_SIZE)
        );
        let pruned = prune.fetch_all(self.pool).await?;
        counter!(metric::WEBHOOKS_DROPPED).increment(pruned.iter().copied().map(u64::from).sum());
        Ok(pruned.len() == usize::from(PRUNE_BATCH_SIZE))
    }
}

impl DeliveryFilter {
    /// Clamps `since`, because Postgres's range of timestamps starts later than jiff's.
    fn get_clamped_since(&self) -> Option<jiff_sqlx::Timestamp> {
        self.since.map(|since| since.max(Timestamp::UNIX_EPOCH).to_sqlx())
    }
}

impl DueDelivery {
    fn to_outcome<'a>(&'a self, attempt: &'a DeliveryAttempt) -> DeliveryOutcome<'a> {
        let (status, wait) = match get_delivery_retry_delay(self.failures) {
            _ if attempt.is_success() => (DeliveryStatus::Delivered, None),
            None => (DeliveryStatus::Failed, None),
            wait => (DeliveryStatus::Pending, wait),
        };
        let wait_seconds = wait.map(|wait| wait.as_secs_f64());
        DeliveryOutcome { sequence: self.sequence, attempt, status, wait_seconds }
    }
}
