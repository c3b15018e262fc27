//! Reading the outbox without gaps. Each change writes its entries in its own transaction.
//!
//! Transactions do not commit in the order of their ids, so a cursor is a snapshot: it lists the
//! earlier transactions that had not finished, and a later read looks for those again. A long
//! transaction therefore delays no other.

use std::collections::BTreeSet;

use roomnight_domain::types::{BookingId, Caller, HotelId, Timestamp};
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use super::Outbox;
use crate::{Result, auth::get_hotel_filter, inventory::InventoryChange};

pub(crate) type TransactionId = i64;

/// How many entries one read scans for the saves that a caller may read.
const MAX_SCANNED_ENTRIES: i64 = 4000;

/// A reader has read every transaction before `next`, except those in `pending`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutboxCursor {
    pub(crate) next: TransactionId,
    pending: BTreeSet<TransactionId>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct OutboxEntry {
    pub(crate) transaction_id: TransactionId,
    pub hotel_id: HotelId,
    pub at: Timestamp,
    pub booking_id: Option<BookingId>,
    pub revision: Option<i32>,
    /// `None` for a save that neither took nor released a room.
    pub changed: Option<InventoryChange>,
}

#[derive(Debug)]
pub struct OutboxBatch {
    /// A booking's saves are in order, and a transaction's entries are adjacent.
    pub entries: Vec<OutboxEntry>,
    pub next: OutboxCursor,
    pub has_more: bool,
    /// Unless `has_more` is set, everything that committed before this time has been read.
    pub as_of: Timestamp,
}

/// Identifies the save of an entry, as a query parameter.
#[derive(Serialize)]
pub(crate) struct SaveRef {
    transaction_id: TransactionId,
    hotel_id: HotelId,
    booking_id: BookingId,
    revision: i32,
}

impl OutboxCursor {
    pub(crate) fn has_read(&self, transaction: TransactionId) -> bool {
        transaction < self.next && !self.pending.contains(&transaction)
    }

    /// Returns this cursor, advanced over the transactions up to `last` that `later` has read.
    pub(crate) fn advance_towards(&self, later: &Self, last: TransactionId) -> Self {
        let next = self.next.max(last + 1);
        let is_read = |id| self.has_read(id) || (id <= last && later.has_read(id));
        let pending = self.pending.union(&later.pending).copied();
        Self { next, pending: pending.filter(|&id| id < next && !is_read(id)).collect() }
    }

    fn get_oldest_unread(&self) -> TransactionId {
        self.pending.first().map_or(self.next, |&first| first.min(self.next))
    }

    pub(crate) fn list_pending(&self) -> Vec<TransactionId> {
        self.pending.iter().copied().collect()
    }
}

impl OutboxBatch {
    pub(crate) fn list_saves(&self) -> Vec<SaveRef> {
        let save = |entry: &OutboxEntry| {
            let (booking_id, revision) = entry.booking_id.zip(entry.revision)?;
            let OutboxEntry { transaction_id, hotel_id, .. } = *entry;
            Some(SaveRef { transaction_id, hotel_id, booking_id, revision })
        };
        self.entries.iter().filter_map(save).collect()
    }
}

impl Outbox<'_> {
    /// Returns the cursor that only changes that have not yet committed follow.
    pub async fn get_end_cursor(self) -> Result<OutboxCursor> {
        let end = sqlx::query_scalar!(
            r#"SELECT to_json(outbox_end) AS "end!: Json<OutboxCursor>" FROM outbox_end"#
        );
        Ok(end.fetch_one(self.pool).await?.0)
    }

    /// Returns the cursor before the oldest retained entry.
    pub(crate) async fn get_start_cursor(self) -> Result<OutboxCursor> {
        let pruned_through = sqlx::query_scalar!("SELECT pruned_through FROM outbox_marks");
        let next = pruned_through.fetch_one(self.pool).await? + 1;
        Ok(OutboxCursor { next, pending: BTreeSet::new() })
    }

    /// Reads about `limit` entries. Returns `None` if entries that follow `after` may have been
    /// pruned.
    pub async fn read_entries(
        self,
        after: &OutboxCursor,
        limit: u16,
    ) -> Result<Option<OutboxBatch>> {
        self.read_entries_for(None, after, limit.max(1).into()).await
    }

    pub(crate) async fn read_entries_for(
        self,
        caller: Option<&Caller>,
        after: &OutboxCursor,
        limit: i64,
    ) -> Result<Option<OutboxBatch>> {
        let (owner, hotels) =
            (caller.and_then(Caller::owner_filter), caller.and_then(get_hotel_filter));
        let scan_limit = if caller.is_some() { MAX_SCANNED_ENTRIES } else { limit };
        let pending = after.list_pending();
        let read = sqlx::query_file!(
            "queries/read_outbox.sql",
            after.next,
            &pending,
            scan_limit,
            limit,
            owner.map(|owner| owner.0),
            hotels.as_deref(),
            caller.is_some()
        );
        let read = read.fetch_one(self.pool).await?;
        let Json(end) = read.end;
        // A cursor beyond the end is from another server, whose dump was restored on this one.
        if after.get_oldest_unread() <= read.pruned_through || after.next > end.next {
            return Ok(None);
        }
        Ok(Some(OutboxBatch {
            entries: read.entries.0,
            next: after.advance_towards(&end, read.stopped_after.unwrap_or(end.next - 1)),
            has_more: read.stopped_after.is_some(),
            as_of: read.now.to_jiff(),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cursor_advances_only_over_read_transactions() {
        // Transactions 0 to 4 each finish before the first snapshot, before the second, or later.
        for completion_order in 0..3_i64.pow(5) {
            let snapshot = |snapshot_index| {
                let is_finished =
                    |id: &i64| completion_order / 3_i64.pow(*id as u32) % 3 <= snapshot_index;
                let next = (0..5).rfind(is_finished).map_or(0, |id| id + 1);
                OutboxCursor { next, pending: (0..next).filter(|id| !is_finished(id)).collect() }
            };
            let (first, second) = (snapshot(0), snapshot(1));
            for last in 0..second.next {
                let moved = first.advance_towards(&second, last);
                for id in 0..6 {
                    let was_read = first.has_read(id) || (second.has_read(id) && id <= last);
                    assert_eq!(moved.has_read(id), was_read, "{first:?} {second:?} {last} {id}");
                }
                assert_eq!(moved.advance_towards(&second, second.next - 1), second);
            }
        }
    }
}
