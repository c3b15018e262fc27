//! Syncing with a hotel's PMS: its connector, the batches that it sends, and the bookings that it
//! pulls.

use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    booking::Booking,
    hotel::{DateRange, InventoryRecalculation, Updates},
    inventory::{Acknowledgement, Connector, SoldDelta, SyncBatch, UnacknowledgedSales},
    types::{BookingId, Caller, Code, Date, DomainError, HotelId, Permission, Timestamp},
};
use serde::{Deserialize, Serialize};
use sqlx::{PgExecutor, types::Json};
use utoipa::ToSchema;

use super::{HotelConfigStore, transaction::HotelConfigTransaction};
use crate::{
    Ledger, Result,
    booking::PmsChange,
    db::{Decoded, Page, Paging, UpsertResult, retry_on_conflict},
};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SyncState {
    #[serde(flatten)]
    pub connector: Connector,
    /// The cursor of the last batch that was applied.
    pub cursor: Option<i64>,
    /// When a batch or a message was last applied.
    pub synced_at: Option<Timestamp>,
    /// How many bookings the PMS has yet to acknowledge.
    pub unacknowledged: i64,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct SyncResult {
    /// `false` if the batch was not newer than the hotel's cursor.
    pub applied: bool,
    /// The hotel's cursor after this request.
    pub cursor: Option<i64>,
    /// The nights on which the batch leaves fewer rooms than are sold.
    pub conflicts: Vec<SyncConflict>,
    /// Whether the batch had nights before the hotel's current date, which were skipped.
    pub past_left_out: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SyncConflict {
    pub room_type: Code,
    pub date: Date,
    /// The number of held and sold rooms beyond the night's room count.
    pub short: i32,
}

impl HotelConfigStore<'_> {
    /// Creates or replaces a connector. A new connector starts with all live bookings queued for
    /// its PMS.
    pub async fn put_connector(
        self,
        caller: &Caller,
        hotel: &Code,
        connector: &Connector,
    ) -> Result<UpsertResult> {
        let mut transaction = self.begin_config_transaction(caller, hotel).await?;
        let put = sqlx::query_scalar!(
            r#"INSERT INTO connectors VALUES ($1, $2) ON CONFLICT (hotel_id) DO UPDATE SET settings = $2
            RETURNING NOT EXISTS (SELECT FROM connectors WHERE hotel_id = $1) AS "is_new!""#,
            transaction.config.id.0,
            Json(connector) as _
        );
        let is_new = put.fetch_one(&mut *transaction.db).await?;
        if is_new {
            transaction.queue_live_bookings(self.ledger).await?;
        }
        transaction.commit().await?;
        Ok(if is_new { UpsertResult::Created } else { UpsertResult::Replaced })
    }

    /// Deletes the connector and returns its last state. Room counts are unchanged.
    pub async fn remove_connector(self, caller: &Caller, hotel: &Code) -> Result<SyncState> {
        let mut transaction = self.begin_config_transaction(caller, hotel).await?;
        let id = transaction.config.id;
        let state = load_sync_state(&mut *transaction.db, id).await?;
        let remove = sqlx::query!(
            "WITH queue AS (DELETE FROM unacknowledged WHERE hotel_id = $1) DELETE FROM connectors WHERE hotel_id = $1",
            id.0
        );
        remove.execute(&mut *transaction.db).await?;
        transaction.commit().await.map(|()| state)
    }

    pub async fn get_sync_state(self, caller: &Caller, hotel: &Code) -> Result<SyncState> {
        load_sync_state(self.pool, self.authorize_pms_access(caller, hotel).await?).await
    }

    /// Applies `batch`. Batches without a cursor apply in the order of their arrival.
    pub async fn apply_sync_batch(
        self,
        caller: &Caller,
        hotel: &Code,
        batch: &SyncBatch,
    ) -> Result<SyncResult> {
        DomainError::require_in_range("cursor", batch.cursor.unwrap_or(0), 0..=i64::MAX)?;
        retry_on_conflict(|| async {
            self.begin_config_transaction(caller, hotel)
                .await?
                .apply_sync_batch(batch.clone())
                .await
        })
        .await
    }

    /// Lists the bookings that the PMS has not acknowledged, each with the revision to acknowledge.
    pub async fn list_unacknowledged_bookings(
        self,
        caller: &Caller,
        hotel: &Code,
        paging: &Paging,
    ) -> Result<Page<(i32, Booking)>> {
        let (limit, last) = (paging.get_fetch_limit()?, paging.decode_cursor::<BookingId>()?);
        let id = self.authorize_pms_access(caller, hotel).await?;
        load_sync_state(self.pool, id).await?;
        let rows = sqlx::query!(
            r#"SELECT revision, booking_id, (
                SELECT to_json(b) FROM booking_documents b WHERE (hotel_id, id) = ($1, u.booking_id)
            ) AS "booking!: Json<Decoded<Booking>>"
            FROM unacknowledged u WHERE hotel_id = $1 AND booking_id > $2 ORDER BY booking_id LIMIT $3"#,
            id.0,
            last.map(|id| id.to_string()).unwrap_or_default(),
            limit
        );
        let Page { items: rows, next } =
            paging.build_page(rows.fetch_all(self.pool).await?, |row| row.booking_id.clone());
        let mut items = Vec::new();
        for row in rows {
            let booking = self.ledger.report_if_unreadable(row.booking.0).await;
            items.extend(booking.map(|booking| (row.revision, booking)));
        }
        Ok(Page { items, next })
    }

    /// Dequeues the acknowledged bookings. A booking that has changed again stays queued.
    pub async fn acknowledge_bookings(
        self,
        caller: &Caller,
        hotel: &Code,
        acknowledgements: &[Acknowledgement],
    ) -> Result<SyncState> {
        let id = self.authorize_pms_access(caller, hotel).await?;
        delete_acknowledged(self.pool, id, acknowledgements).await?;
        load_sync_state(self.pool, id).await
    }

    async fn authorize_pms_access(self, caller: &Caller, hotel: &Code) -> Result<HotelId> {
        caller.require_permission(Permission::Configure)?;
        self.ledger.authorize_hotel(caller, hotel).await
    }
}

impl HotelConfigTransaction {
    async fn apply_sync_batch(mut self, mut batch: SyncBatch) -> Result<SyncResult> {
        let (id, now) = (self.config.id, self.now);
        let SyncState { connector, cursor, .. } = load_sync_state(&mut *self.db, id).await?;
        if batch.cursor.is_some() && batch.cursor <= cursor {
            return Ok(SyncResult { cursor, ..SyncResult::default() });
        }
        let past_left_out = batch.skip_past_dates(self.config.hotel.today(now));
        let counts = batch.build_counts(connector.counts, &self.config, now)?;
        let rates = self.update_rates(&Updates { updates: batch.rates }).await;
        rates.map_err(|error| error.map_domain_error(|it| it.with_list_name("rates")))?;

        // While the nights are locked, their counts are consistent with the queue of pending
        // changes.
        let old = self.lock_nights(&counts.recalculation).await?;
        delete_acknowledged(&mut *self.db, id, &batch.acknowledged).await?;
        let new =
            counts.apply_to(&old, &self.load_unacknowledged_sales().await?, &self.config, now)?;
        self.write_nights(&old, &new).await?;
        self.open_case(new.find_new_conflict(&old, &self.config, now)).await?;

        let cursor = batch.cursor.or(cursor);
        let advance = sqlx::query!(
            "UPDATE connectors SET (cursor, synced_at) = ($2, now()) WHERE hotel_id = $1",
            id.0,
            cursor
        );
        advance.execute(&mut *self.db).await?;
        self.commit().await?;
        let conflicts = new.list_conflicts().map(|night| SyncConflict {
            room_type: night.room_type.clone(),
            date: night.date,
            short: night.shortage(),
        });
        Ok(SyncResult { applied: true, cursor, conflicts: conflicts.collect(), past_left_out })
    }

    async fn load_unacknowledged_sales(&mut self) -> Result<UnacknowledgedSales> {
        let queue = sqlx::query_scalar!(
            r#"SELECT sold AS "sold: Json<Vec<SoldDelta>>" FROM unacknowledged WHERE hotel_id = $1"#,
            self.config.id.0
        );
        let mut sales = UnacknowledgedSales::default();
        for Json(changes) in queue.fetch_all(&mut *self.db).await? {
            sales.add(changes);
        }
        Ok(sales)
    }

    async fn queue_live_bookings(&mut self, ledger: &Ledger) -> Result<()> {
        let (id, today) = (self.config.id.0, self.config.hotel.today(self.now));
        // With all nights locked, a concurrent save either precedes this read or sees the
        // connector.
        let all = InventoryRecalculation {
            room_types: self.config.room_types.keys().cloned().collect(),
            dates: DateRange { from: today, through: Date::MAX },
            edits: Default::default(),
        };
        self.lock_nights(&all).await?;
        let live = sqlx::query_scalar!(
            r#"SELECT to_json(b) AS "booking!: Json<Decoded<Booking>>" FROM booking_documents b
            WHERE hotel_id = $1 AND check_out > $2 AND erased_at IS NULL AND status = ANY ('{confirmed,checked_in}')"#,
            id,
            today.civil().to_sqlx() as _
        );
        let live = ledger.skip_unreadable(live.fetch_all(&mut *self.db).await?).await;
        let changes: Vec<_> =
            live.iter().filter_map(|booking| PmsChange::from_change(None, booking)).collect();
        let enqueue =
            sqlx::query!(r#"SELECT tell_pms($1, $2) AS "done: ()""#, id, Json(changes) as _);
        enqueue.fetch_all(&mut *self.db).await?;
        Ok(())
    }
}

async fn load_sync_state(database: impl PgExecutor<'_>, hotel: HotelId) -> Result<SyncState> {
    let state = sqlx::query_scalar!(
        r#"SELECT settings || jsonb_build_object(
            'cursor', cursor, 'synced_at', synced_at,
            'unacknowledged', (SELECT count(*) FROM unacknowledged WHERE hotel_id = $1)
        ) AS "state!: Json<SyncState>" FROM connectors WHERE hotel_id = $1"#,
        hotel.0
    );
    Ok(state.fetch_optional(database).await?.ok_or(DomainError::NotFound("connector"))?.0)
}

async fn delete_acknowledged(
    database: impl PgExecutor<'_>,
    hotel: HotelId,
    acknowledgements: &[Acknowledgement],
) -> Result<()> {
    let delete = sqlx::query!(
        "DELETE FROM unacknowledged WHERE hotel_id = $1
          AND (booking_id, revision) IN (SELECT * FROM jsonb_to_recordset($2) AS (booking_id text, revision integer))",
        hotel.0,
        Json(acknowledgements) as _
    );
    delete.execute(database).await?;
    Ok(())
}
