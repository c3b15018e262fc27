//! The transaction that changes a hotel's configuration and updates its nights to match.

use std::mem;

use futures::future::BoxFuture;
use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    booking::{Case, CaseDetails},
    hotel::{HotelConfig, InventoryRecalculation},
    inventory::{Inventory, Night},
    types::{Amount, Caller, Code, DomainError, Permission, Timestamp},
};
use sqlx::types::Json;

use super::HotelConfigStore;
use crate::{
    AdmissionKey, Result,
    admission::Permit,
    booking::CaseRow,
    db::Transaction,
    inventory::{InventoryChange, InventoryRange, load_config},
};

/// Holds the exclusive lock on one hotel's configuration. Bookings wait only for the nights that it
/// locks.
pub(crate) struct HotelConfigTransaction {
    pub db: Transaction,
    pub config: HotelConfig,
    pub now: Timestamp,
    /// The changes that `commit` writes to the outbox.
    pub changed: Vec<InventoryChange>,
    _permits: [Permit; 2],
}

impl<'a> HotelConfigStore<'a> {
    pub(crate) fn begin_config_transaction(
        self,
        caller: &'a Caller,
        hotel: &'a Code,
    ) -> BoxFuture<'a, Result<HotelConfigTransaction>> {
        Box::pin(async move {
            caller.require_permission(Permission::Configure)?;
            let (id, permit) = self.ledger.authorize_and_acquire_permit(caller, hotel).await?;
            // An expired hold must not prevent a reduction of the room count.
            self.ledger.expire_hotel_holds(id).await?;
            drop(permit);
            self.lock_config(hotel).await
        })
    }

    pub(crate) async fn lock_config(self, hotel: &Code) -> Result<HotelConfigTransaction> {
        // In this order, a hotel's queue holds only one of the permits that all hotels share.
        let _permits = [
            self.ledger
                .admission
                .acquire_permit(AdmissionKey::HotelConfig(
                    self.ledger.get_cached_config(hotel).await?.id,
                ))
                .await?,
            self.ledger.admission.acquire_permit(AdmissionKey::AllHotelConfigs).await?,
        ];
        let mut transaction = self.ledger.config_pool.begin().await?;
        let lock = sqlx::query_scalar!(
            r#"SELECT now() AS "now!: jiff_sqlx::Timestamp" FROM hotels WHERE code = $1 FOR NO KEY UPDATE"#,
            hotel.as_str()
        );
        let now =
            lock.fetch_optional(&mut *transaction).await?.ok_or(DomainError::NotFound("hotel"))?;
        if let Some(version) = self.ledger.expected_config_version.as_deref() {
            version.require_unchanged(&mut *transaction, hotel).await?;
        }
        let (config, _) = load_config(&mut *transaction, hotel).await?;
        Ok(HotelConfigTransaction {
            db: transaction,
            config,
            now: now.to_jiff(),
            changed: Vec::new(),
            _permits,
        })
    }
}

impl HotelConfigTransaction {
    /// Commits writes that change the configuration to `new`, unless `new` contradicts the hotel's
    /// prices or sales.
    pub(crate) fn commit_config(mut self, new: HotelConfig) -> BoxFuture<'static, Result<()>> {
        Box::pin(async move {
            let old = mem::replace(&mut self.config, new);
            if (&old.rate_plans, &old.room_types)
                != (&self.config.rate_plans, &self.config.room_types)
            {
                let lowest = self.load_lowest_prices().await?;
                self.config.require_no_negative_price(
                    "amount",
                    lowest.iter().map(|(plan, amount)| (plan, amount)),
                )?;
            }
            self.changed.push(InventoryChange::Config);
            self.recalculate_nights(&self.config.build_config_recalculation(&old, self.now))
                .await?;
            self.config.require_capacity_for_later_partitions(self.now)?;
            let update_version = sqlx::query!(
                "UPDATE hotels SET setup_version = DEFAULT, revision = revision + 1 WHERE id = $1",
                self.config.id.0
            );
            update_version.execute(&mut *self.db).await?;
            self.commit().await
        })
    }

    /// Commits, and requests an offer run, because any change may have released a room for the
    /// waitlist.
    pub(crate) fn commit(mut self) -> BoxFuture<'static, Result<()>> {
        Box::pin(async move {
            let request = sqlx::query!(
                "WITH news AS (INSERT INTO outbox (hotel_id, changed) SELECT $1, jsonb_array_elements($2))
            SELECT request_round($1) WHERE has_waitlist($1)",
                self.config.id.0,
                Json(&self.changed) as _
            );
            request.fetch_all(&mut *self.db).await?;
            Ok(self.db.commit().await?)
        })
    }

    async fn load_lowest_prices(&mut self) -> Result<Vec<(Code, Amount)>> {
        let lowest = sqlx::query_scalar!(
            r#"SELECT json_build_array(rate_plan, min(amount)) AS "lowest!: Json<(Code, Amount)>" FROM rates
            WHERE hotel_id = $1 AND date >= $2 AND amount IS NOT NULL GROUP BY rate_plan"#,
            self.config.id.0,
            self.config.hotel.today(self.now).civil().to_sqlx() as _
        );
        Ok(lowest.fetch_all(&mut *self.db).await?.into_iter().map(|Json(lowest)| lowest).collect())
    }

    /// Updates nights to match the configuration. Fails if they could then not cover what is sold.
    pub(crate) async fn recalculate_nights(
        &mut self,
        reshape: &InventoryRecalculation,
    ) -> Result<()> {
        let old = self.lock_nights(reshape).await?;
        let new = self.config.recalculate_inventory(&old, reshape, self.now);
        new.require_capacity_for_claims(&old, self.now)?;
        self.write_nights(&old, &new).await
    }

    /// Locks and returns nights. Rooms that are reserved for the waitlist count as free, because
    /// they must not block a configuration change.
    pub(crate) fn lock_nights<'a>(
        &'a mut self,
        reshape: &'a InventoryRecalculation,
    ) -> BoxFuture<'a, Result<Inventory>> {
        Box::pin(async move {
            let stored = sqlx::query_scalar!(
                r#"SELECT to_json(nights) AS "night!: Json<Night>" FROM nights
            WHERE hotel_id = $1 AND room_type = ANY ($2) AND date BETWEEN $3 AND $4
            ORDER BY room_type, date FOR NO KEY UPDATE"#,
                self.config.id.0,
                reshape.room_types.iter().map(Code::as_str).collect::<Vec<_>>() as _,
                reshape.dates.from.civil().to_sqlx() as _,
                reshape.dates.through.civil().to_sqlx() as _,
            );
            let stored = stored.fetch_all(&mut *self.db).await?;
            Ok(Inventory::from(stored.into_iter().map(|Json(night)| night).collect::<Vec<_>>())
                .without_waitlist_reservations())
        })
    }

    pub(crate) fn write_nights<'a>(
        &'a mut self,
        old: &'a Inventory,
        new: &'a Inventory,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let written = new.list_changes_since(old).collect::<Vec<_>>();
            let span = InventoryRange::from_nights(
                written.iter().map(|night| (&night.room_type, night.date)),
            );
            self.changed.extend(span.map(InventoryChange::Nights));
            let write = sqlx::query!(
                "INSERT INTO nights
            SELECT $1, room_type, date, rooms, sellable, held, confirmed, by_channel, null, capacity, limits, out_of_order
            FROM jsonb_populate_recordset(null::nights, $2)
            ON CONFLICT (hotel_id, room_type, date) DO UPDATE
            SET (rooms, sellable, capacity, limits, out_of_order) = (
                excluded.rooms, excluded.sellable, excluded.capacity, excluded.limits, excluded.out_of_order
            )",
                self.config.id.0,
                Json(written) as _
            );
            write.execute(&mut *self.db).await?;
            let set_aside = sqlx::query!(
                r#"SELECT set_aside($1, $2) AS "done: ()""#,
                self.config.id.0,
                Json(new.list_freed_since(old, self.now)) as _
            );
            set_aside.fetch_all(&mut *self.db).await?;
            Ok(())
        })
    }

    pub(crate) async fn open_case(&mut self, problem: Option<CaseDetails>) -> Result<()> {
        let cases =
            problem.map(|it| CaseRow::from(Case::open_for_hotel(self.config.id, it, self.now)));
        let open = sqlx::query!(
            r#"SELECT save_cases($1) AS "done: ()""#,
            Json(Vec::from_iter(cases)) as _
        );
        open.fetch_all(&mut *self.db).await?;
        Ok(())
    }
}
