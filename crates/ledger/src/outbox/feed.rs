//! The event feed: the history events of the saves in the outbox.

use std::collections::BTreeMap;

use roomnight_domain::{
    events::PublishedEvent,
    types::{Caller, DomainError},
};
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use utoipa::ToSchema;

use super::{
    Outbox,
    reader::{OutboxCursor, TransactionId},
};
use crate::{
    AdmissionKey, Result,
    db::{Paging, encode_cursor},
};

/// The value of `after` that skips all past events.
const END_CURSOR: &str = "now";

#[derive(Debug, Serialize, ToSchema)]
pub struct FeedPage {
    pub items: Vec<PublishedEvent>,
    /// The same as `cursor` if more can be read at once, and otherwise `null`.
    pub next: Option<String>,
    /// Store it, and pass it as `after` to get all later events.
    pub cursor: String,
}

#[derive(Serialize, Deserialize)]
struct FeedPosition {
    after: OutboxCursor,
    /// For each transaction in which a page ended, the number of its events already returned.
    begun: BTreeMap<TransactionId, usize>,
}

impl Outbox<'_> {
    /// Returns the events that `caller` may read, from `paging.after` or else from the oldest
    /// retained event.
    pub async fn read_feed(self, caller: &Caller, paging: &Paging) -> Result<FeedPage> {
        let limit = paging.get_fetch_limit()?;
        let _permit = self
            .ledger
            .admission
            .acquire_permit(AdmissionKey::PrincipalReads(caller.principal.id))
            .await?;
        let FeedPosition { after, mut begun } = self.resolve_feed_position(paging).await?;
        let batch = self.read_entries_for(Some(caller), &after, limit).await?;
        let batch = batch.ok_or(DomainError::CursorExpired)?;
        let events = sqlx::query!(
            r#"SELECT transaction_id AS "transaction!", to_json(event) AS "event!: Json<PublishedEvent>"
            FROM ROWS FROM (
                jsonb_to_recordset($1) AS (transaction_id bigint, hotel_id integer, booking_id text, revision integer)
            ) WITH ORDINALITY save, LATERAL (
                SELECT * FROM published_events WHERE (hotel_id, booking_id, revision) = (save.hotel_id, save.booking_id, save.revision) OFFSET 0
            ) event
            ORDER BY ordinality, position"#,
            Json(batch.list_saves()) as _
        );

        let (mut items, mut next, mut has_more) = (Vec::new(), batch.next, batch.has_more);
        let events = events.fetch_all(self.pool).await?;
        for group in events.chunk_by(|a, b| a.transaction == b.transaction) {
            let transaction = group[0].transaction;
            let returned_count = begun.entry(transaction).or_default();
            let remaining = usize::from(paging.get_page_size()) - items.len();
            let new = group.iter().skip(*returned_count).take(remaining);
            *returned_count += new.len();
            items.extend(new.map(|row| row.event.0.clone()));
            if *returned_count < group.len() {
                (next, has_more) = (after.advance_towards(&next, transaction - 1), true);
                break;
            }
        }
        begun.retain(|&transaction, returned_count| {
            *returned_count > 0 && !next.has_read(transaction)
        });
        let cursor = encode_cursor(&FeedPosition { after: next, begun });
        Ok(FeedPage { items, next: has_more.then(|| cursor.clone()), cursor })
    }

    async fn resolve_feed_position(self, paging: &Paging) -> Result<FeedPosition> {
        let after = if paging.after.as_deref() == Some(END_CURSOR) {
            self.get_end_cursor().await?
        } else if let Some(position) = paging.decode_cursor()? {
            return Ok(position);
        } else {
            self.get_start_cursor().await?
        };
        Ok(FeedPosition { after, begun: BTreeMap::new() })
    }
}
