//! A hotel's daily rollover: the sale window gains a night, and old nights are pruned.

use jiff_sqlx::ToSqlx;
use roomnight_domain::types::{Code, Date};
use sqlx::types::Json;

use super::{HotelConfigStore, transaction::HotelConfigTransaction};
use crate::{Result, inventory::InventoryChange};

/// How many days a finished waitlist entry is kept.
const WAITLIST_RETENTION_DAYS: i32 = 7;

impl HotelConfigStore<'_> {
    /// Rolls over one hotel whose date has changed. Returns whether there was such a hotel.
    pub async fn roll_sale_window(self) -> Result<bool> {
        // Postponing the rollover first keeps other workers from taking the same hotel, and keeps a
        // failing hotel from blocking the rest.
        let due = sqlx::query_scalar!(
            r#"UPDATE hotels SET rolls_at = now() + interval '1 minute' WHERE id = (
                SELECT id FROM hotels WHERE rolls_at <= now() ORDER BY rolls_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
            ) RETURNING json_build_array(code, rolled_on) AS "hotel!: Json<(Code, Date)>""#
        );
        let Some(Json((hotel, rolled_on))) = due.fetch_optional(self.pool).await? else {
            return Ok(false);
        };
        let mut transaction = self.lock_config(&hotel).await?;
        transaction.advance_business_date().await?;
        transaction.prune_waitlist().await?;
        transaction.changed.push(InventoryChange::Config);
        let roll = transaction.config.build_rollover_recalculation(rolled_on, transaction.now);
        let old = transaction.lock_nights(&roll).await?;
        transaction
            .write_nights(
                &old,
                &transaction.config.recalculate_inventory(&old, &roll, transaction.now),
            )
            .await?;
        transaction.commit().await.map(|()| true)
    }
}

impl HotelConfigTransaction {
    async fn advance_business_date(&mut self) -> Result<()> {
        let (hotel, now) = (&self.config.hotel, self.now);
        let close = sqlx::query!(
            "WITH lapsed AS (
                UPDATE waitlist SET state = 'lapsed' WHERE hotel_id = $1 AND state = 'waiting' AND lower(nights) < $2
            ), old_rates AS (
                DELETE FROM rates WHERE hotel_id = $1 AND date < $4
                  AND (SELECT pruned_before < $4 FROM hotels WHERE id = $1)
            ), old_nights AS (
                DELETE FROM nights WHERE hotel_id = $1 AND date < $4
                  AND (SELECT pruned_before < $4 FROM hotels WHERE id = $1)
                RETURNING *
            ), kept AS (
                INSERT INTO past_nights
                SELECT $1, room_type, date_trunc('month', date::timestamp)::date,
                    array_agg(date), array_agg(rooms), array_agg(sellable), array_agg(confirmed)
                FROM old_nights GROUP BY 2, 3
            )
            UPDATE hotels SET (rolled_on, rolls_at, pruned_before) = ($2, $3, greatest(pruned_before, $4)) WHERE id = $1",
            self.config.id.0,
            hotel.today(now).civil().to_sqlx() as _,
            hotel.next_midnight(now).to_sqlx() as _,
            hotel.first_retained_night(now).civil().to_sqlx() as _,
        );
        close.execute(&mut *self.db).await?;
        Ok(())
    }

    /// An entry contains a guest's personal data, so it is deleted soon after it finishes or its
    /// stay ends.
    async fn prune_waitlist(&mut self) -> Result<()> {
        let prune = sqlx::query!(
            "WITH pruned AS (
                DELETE FROM waitlist WHERE hotel_id = $1 AND (upper(nights) < $2 OR finished_on + $3::integer <= $2) RETURNING id
            )
            UPDATE waitlist SET finished_on = $2
            WHERE hotel_id = $1 AND finished_on IS NULL AND id NOT IN (SELECT id FROM pruned)
              AND id IN (SELECT id FROM waitlist_entries WHERE hotel_id = $1 AND status <> ALL ('{waiting,offered}'))",
            self.config.id.0,
            self.config.hotel.today(self.now).civil().to_sqlx() as _,
            WAITLIST_RETENTION_DAYS
        );
        prune.execute(&mut *self.db).await?;
        Ok(())
    }
}
