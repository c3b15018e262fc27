//! The state of reconciliation: its cursor in the provider's events, and the intents to recheck.

use std::collections::BTreeSet;

use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    booking::{Booking, CaseKind},
    payment::ProviderEvent,
    types::{Actor, OperationId, ProviderId, Timestamp},
};
use serde::Deserialize;
use sqlx::types::Json;

use crate::{Ledger, Result, db::Decoded};

/// How far the provider's events have been read. They are listed newest first.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct EventCursor {
    /// Every event up to this instant has been read.
    pub read_through: Option<Timestamp>,
    /// When the current pass began.
    pub pass_started_at: Timestamp,
    /// The oldest event that this pass has read.
    pub last_event_id: Option<ProviderId>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct WatchedIntent {
    pub intent_id: ProviderId,
    #[serde(rename = "prompts")]
    notification_count: i32,
}

impl Ledger {
    /// Queues the intents that have a pending refund for a recheck. Returns the database's time.
    pub async fn enqueue_pending_refunds_for_recheck(&self) -> Result<Timestamp> {
        let now = sqlx::query_scalar!(
            r#"WITH watched AS (
                INSERT INTO watched_intents (intent_id)
                SELECT DISTINCT (
                    SELECT provider_id FROM payments p
                    WHERE (p.hotel_id, p.booking_id, p.id) = (r.hotel_id, r.booking_id, r.payment_id)
                ) FROM refunds r WHERE status = 'pending' AND provider_id IS NOT NULL
                ORDER BY 1 ON CONFLICT DO NOTHING
            ) SELECT now() AS "now!: jiff_sqlx::Timestamp""#
        );
        Ok(now.fetch_one(&self.pool).await?.to_jiff())
    }

    /// Returns the cursor, and begins a new pass if none is in progress.
    pub async fn begin_or_resume_event_pass(&self) -> Result<EventCursor> {
        let cursor = sqlx::query_scalar!(
            r#"UPDATE reconciliation_cursor c SET pass_started_at = coalesce(pass_started_at, now())
            RETURNING to_json(c) AS "cursor!: Json<EventCursor>""#
        );
        Ok(cursor.fetch_one(&self.pool).await?.0)
    }

    /// Advances the cursor to `next_page`, or ends the pass if that is `None`. Does nothing if
    /// another worker has already moved it from `from`.
    pub async fn advance_event_cursor(
        &self,
        from: &EventCursor,
        next_page: Option<&ProviderId>,
    ) -> Result<()> {
        let update = sqlx::query!(
            "UPDATE reconciliation_cursor SET last_event_id = $3,
                read_through = CASE WHEN $3::text IS NULL THEN pass_started_at ELSE read_through END,
                pass_started_at = CASE WHEN $3 IS NOT NULL THEN pass_started_at END
            WHERE pass_started_at = $1 AND last_event_id IS NOT DISTINCT FROM $2",
            from.pass_started_at.to_sqlx() as _,
            from.last_event_id.as_ref().map(ProviderId::as_str),
            next_page.map(ProviderId::as_str)
        );
        update.execute(&self.pool).await?;
        Ok(())
    }

    /// Returns the bookings that have a payment with one of `intents`.
    pub async fn list_bookings_by_intent(
        &self,
        intents: impl IntoIterator<Item = &ProviderId>,
    ) -> Result<Vec<Booking>> {
        let bookings = sqlx::query_scalar!(
            r#"SELECT to_json(document) AS "booking!: Json<Decoded<Booking>>"
            FROM jsonb_array_elements_text($1) intent,
            LATERAL (SELECT hotel_id, booking_id FROM payments WHERE provider_id = intent OFFSET 0) payment,
            LATERAL (SELECT * FROM booking_documents WHERE (hotel_id, id) = (payment.hotel_id, booking_id) OFFSET 0) document"#,
            Json(BTreeSet::from_iter(intents)) as _
        );
        Ok(self.skip_unreadable(bookings.fetch_all(&self.pool).await?).await)
    }

    /// Queues a recheck of each intent for which `events` report something that the ledger lacks.
    /// `bookings` are the known bookings of those intents. With `is_urgent` the recheck happens
    /// within seconds, and otherwise in the next reconciliation run.
    pub async fn enqueue_intents_for_recheck(
        &self,
        events: &[ProviderEvent],
        bookings: &[Booking],
        is_urgent: bool,
    ) -> Result<()> {
        let is_changed = |event: &&ProviderEvent| {
            let booking = bookings
                .iter()
                .find(|booking| booking.find_payment_by_intent(event.get_intent_id()).is_some());
            match (booking, event) {
                (Some(booking), _) => !booking.is_event_applied(event, Timestamp::now()),
                (None, ProviderEvent::Intent(intent)) => intent.metadata.is_some(),
                // Only the intent shows whether the payment is Roomnight's.
                (
                    None,
                    ProviderEvent::Refund(_) | ProviderEvent::Dispute(_) | ProviderEvent::Thin(_),
                ) => true,
            }
        };
        let intent_ids: BTreeSet<_> =
            events.iter().filter(is_changed).map(ProviderEvent::get_intent_id).collect();
        if !intent_ids.is_empty() {
            let watch = sqlx::query!(
                "INSERT INTO watched_intents AS old (intent_id, due_at)
                SELECT jsonb_array_elements_text($1), CASE WHEN $2 THEN now() END
                ON CONFLICT (intent_id) DO UPDATE SET prompts = old.prompts + 1, due_at = least(old.due_at, excluded.due_at),
                    noticed_at = now(), read_due_at = least(old.read_due_at, now()), retry_at = NULL",
                Json(intent_ids) as _,
                is_urgent
            );
            watch.execute(&self.pool).await?;
        }
        Ok(())
    }

    /// Returns the last intent that an unfinished run has read, if there is such a run.
    pub async fn load_recheck_position(&self) -> Result<Option<ProviderId>> {
        let position = sqlx::query_scalar!("SELECT last_intent_id FROM reconciliation_cursor");
        Ok(position.fetch_one(&self.pool).await?.map(|id| id.parse()).transpose()?)
    }

    pub async fn save_recheck_position(&self, last_intent_id: Option<&ProviderId>) -> Result<()> {
        let update = sqlx::query!(
            "UPDATE reconciliation_cursor SET last_intent_id = $1",
            last_intent_id.map(ProviderId::as_str)
        );
        update.execute(&self.pool).await?;
        Ok(())
    }

    /// Returns a page of the intents that are due for a recheck, ordered by id.
    pub async fn list_due_intents(
        &self,
        after: Option<&ProviderId>,
        limit: u16,
    ) -> Result<Vec<WatchedIntent>> {
        let watched = sqlx::query_scalar!(
            r#"SELECT to_json(w) AS "watched!: Json<WatchedIntent>" FROM watched_intents w
            WHERE intent_id > $1 AND greatest(read_due_at, retry_at) <= now() ORDER BY intent_id LIMIT $2"#,
            after.map_or("", ProviderId::as_str),
            i64::from(limit)
        );
        Ok(watched.fetch_all(&self.pool).await?.into_iter().map(|Json(watched)| watched).collect())
    }

    /// Leases up to `limit` urgent intents. Each becomes due again, with a growing delay, until it
    /// is marked as checked.
    pub async fn lease_urgent_intents(&self, limit: u16) -> Result<Vec<WatchedIntent>> {
        let urgent = sqlx::query_scalar!(
            r#"UPDATE watched_intents w SET due_at = now() + greatest((now() - noticed_at) / 2, '5 seconds')
            WHERE intent_id = ANY (ARRAY(
                SELECT intent_id FROM watched_intents WHERE due_at <= now() ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED
            ))
            RETURNING to_json(w) AS "watched!: Json<WatchedIntent>""#,
            i64::from(limit)
        );
        Ok(urgent.fetch_all(&self.pool).await?.into_iter().map(|Json(watched)| watched).collect())
    }

    /// Marks an intent as checked, unless another event has arrived meanwhile. An intent that is
    /// still open stays queued. The provider's events report its changes, so its next recheck is
    /// delayed by the time since its last event, from five minutes up to a day.
    pub async fn mark_intent_checked(
        &self,
        watched: &WatchedIntent,
        is_still_open: bool,
    ) -> Result<()> {
        let mark = sqlx::query!(
            "WITH kept AS (
                UPDATE watched_intents
                SET due_at = NULL, retry_at = NULL, read_due_at = now() + least(greatest(now() - noticed_at, '5 minutes'), '1 day')
                WHERE (intent_id, prompts) = ($1, $2) AND $3
            )
            DELETE FROM watched_intents WHERE (intent_id, prompts) = ($1, $2) AND NOT $3",
            watched.intent_id.as_str(),
            watched.notification_count,
            is_still_open
        );
        mark.execute(&self.pool).await?;
        Ok(())
    }

    /// Records a failed recheck. After an intent's first minutes, the delay between retries grows.
    pub async fn mark_intent_check_failed(&self, watched: &WatchedIntent) -> Result<()> {
        let mark = sqlx::query!(
            "UPDATE watched_intents SET retry_at = now() + least((now() - greatest(noticed_at, read_due_at)) / 2 - '1 minute', '1 day')
            WHERE (intent_id, prompts) = ($1, $2)",
            watched.intent_id.as_str(),
            watched.notification_count
        );
        mark.execute(&self.pool).await?;
        Ok(())
    }

    /// Returns the operation that pays with `intent_id`, and whether its workflow waits for a
    /// signal. Returns `None` if no workflow is responsible for the intent: it is not in the
    /// ledger, or it is an authorization for check-in.
    pub async fn find_paying_operation(
        &self,
        intent_id: &ProviderId,
    ) -> Result<Option<(OperationId, bool)>> {
        let operation = sqlx::query!(
            r#"SELECT o.id, waiting AND state = 'open' AS "is_waiting!" FROM payments p, LATERAL (
                SELECT id, waiting, state FROM operations WHERE (hotel_id, id) = (p.hotel_id, p.operation_id) OFFSET 0
            ) o WHERE provider_id = $1 AND (status, state) <> ('authorized', 'succeeded')"#,
            intent_id.as_str()
        );
        let operation = operation.fetch_optional(&self.pool).await?;
        operation.map(|it| Ok((it.id.parse()?, it.is_waiting))).transpose()
    }

    /// Returns whether an urgent recheck of `intent_id` is queued, or a person has resolved its
    /// case.
    pub async fn is_recheck_queued_or_resolved(&self, intent_id: &ProviderId) -> Result<bool> {
        let query = sqlx::query_scalar!(
            r#"SELECT EXISTS (SELECT FROM watched_intents WHERE intent_id = $1 AND due_at IS NOT NULL)
                OR EXISTS (
                    SELECT FROM cases WHERE (type, subject) = ($2, $1)
                      AND (resolved_by <> $3 OR resolved_by_principal IS NOT NULL)
                ) AS "in_hand!""#,
            intent_id.as_str(),
            CaseKind::UnknownPayment.to_string(),
            Actor::roomnight().to_string()
        );
        Ok(query.fetch_one(&self.pool).await?)
    }
}
