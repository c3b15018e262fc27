//! A hotel's prices and restrictions by night.

use futures::future::BoxFuture;
use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    hotel::{
        ClosedDates, ConfigEntity, DateRange, HotelConfig, Rate, RateEdits, RateUpdate, Updates,
    },
    types::{Caller, Code},
};
use sqlx::types::Json;

use super::{HotelConfigStore, transaction::HotelConfigTransaction};
use crate::{
    Result,
    inventory::{InventoryChange, InventoryRange, load_config},
};

impl HotelConfigStore<'_> {
    /// Returns the number of rates that it updated.
    pub async fn update_rates(
        self,
        caller: &Caller,
        hotel: &Code,
        updates: &Updates<RateUpdate>,
    ) -> Result<usize> {
        let mut transaction = self.begin_config_transaction(caller, hotel).await?;
        let rates = transaction.update_rates(updates).await?;
        transaction.commit().await.map(|()| rates)
    }

    pub async fn list_rates(
        self,
        caller: &Caller,
        hotel: &Code,
        range: DateRange,
    ) -> Result<Vec<Rate>> {
        let _permit = self.ledger.authorize_and_acquire_permit(caller, hotel).await?;
        let (config, _) = load_config(self.pool, hotel).await?;
        range.check("through")?;
        let visible = config
            .rate_plans
            .iter()
            .filter(|(_, plan)| (*plan).clone().into_view_for(caller).is_some());
        let rates = sqlx::query_scalar!(
            r#"SELECT to_json(rates) AS "rate!: Json<Rate>" FROM rates
            WHERE hotel_id = $1 AND date BETWEEN $2 AND $3 AND rate_plan = ANY ($4) ORDER BY room_type, rate_plan, date"#,
            config.id.0,
            range.from.civil().to_sqlx() as _,
            range.through.civil().to_sqlx() as _,
            collect_column(visible, |(code, _)| code.as_str()) as _,
        );
        // A derived plan ignores the prices that were stored before it became derived.
        let is_derived = |rate: &Rate| config.iter_lineage(&rate.rate_plan).count() > 1;
        let in_use = |Json(rate): Json<Rate>| Rate {
            amount: rate.amount.filter(|_| !is_derived(&rate)),
            ..rate
        };
        Ok(rates.fetch_all(self.pool).await?.into_iter().map(in_use).collect())
    }
}

impl HotelConfigTransaction {
    pub(crate) fn update_rates<'a>(
        &'a mut self,
        updates: &'a Updates<RateUpdate>,
    ) -> BoxFuture<'a, Result<usize>> {
        Box::pin(async move {
            let edits = updates.merge_edits(&self.config)?;
            self.clear_amounts(&edits).await?;
            self.write_rates(&edits).await.map(|()| edits.len())
        })
    }

    /// Closes on `plan` the dates that are closed on every plan. Call it before the configuration
    /// becomes `new`.
    pub(crate) async fn inherit_closures(&mut self, new: &HotelConfig, plan: &Code) -> Result<()> {
        if !new.may_open_dates(&self.config, plan) {
            return Ok(());
        }
        let today = self.config.hotel.today(self.now).civil().to_sqlx();
        let read = sqlx::query_file_scalar!("queries/closed_dates.sql", new.id.0, today as _);
        let closed = read.fetch_all(&mut *self.db).await?;
        let closed: Vec<_> = closed.into_iter().map(|Json(group)| group).collect();
        let edits = new.inherit_closures(&self.config, plan, &closed);
        if edits.is_empty() { Ok(()) } else { self.write_rates(&edits).await }
    }

    async fn clear_amounts(&mut self, edits: &RateEdits<'_>) -> Result<()> {
        let keys = edits.iter().filter(|(_, edit)| edit.clears_amount).map(|(key, _)| key);
        if keys.clone().next().is_none() {
            return Ok(());
        }
        let clear = sqlx::query!(
            "MERGE INTO rates USING unnest($2::text[], $3::text[], $4::date[]) cleared (room_type, rate_plan, date)
            ON (hotel_id, rates.room_type, rates.rate_plan, rates.date) = ($1, cleared.room_type, cleared.rate_plan, cleared.date)
            WHEN MATCHED AND restrictions IS NULL THEN DELETE
            WHEN MATCHED THEN UPDATE SET amount = NULL",
            self.config.id.0,
            collect_column(keys.clone(), |(room_type, ..)| room_type.as_str()) as _,
            collect_column(keys.clone(), |(_, rate_plan, _)| rate_plan.as_str()) as _,
            collect_column(keys, |(.., date)| date.civil().to_sqlx()) as _,
        );
        clear.execute(&mut *self.db).await?;
        Ok(())
    }

    async fn write_rates(&mut self, edits: &RateEdits<'_>) -> Result<()> {
        // The query returns one rate for each resulting combination of restrictions, for
        // validation.
        let update = sqlx::query_scalar!(
            r#"WITH written AS (
                INSERT INTO rates AS old
                SELECT $1, * FROM unnest($2::text[], $3::text[], $4::date[], $5::bigint[], $6::jsonb[])
                    AS edit (room_type, rate_plan, date, amount, restrictions)
                WHERE amount IS NOT NULL OR restrictions IS NOT NULL
                ON CONFLICT (hotel_id, room_type, rate_plan, date) DO UPDATE
                SET amount = coalesce(excluded.amount, old.amount),
                    restrictions = coalesce(old.restrictions || excluded.restrictions, excluded.restrictions, old.restrictions)
                WHERE excluded.amount IS NOT NULL AND old.amount IS DISTINCT FROM excluded.amount
                    OR NOT coalesce(old.restrictions, '{}') @> excluded.restrictions
                RETURNING *
            ), revised AS (
                UPDATE hotels SET revision = revision + 1
                WHERE id = $1 AND EXISTS (SELECT FROM written WHERE restrictions IS NOT NULL)
            )
            SELECT DISTINCT ON (restrictions) to_json(written) AS "rate!: Json<Rate>" FROM written
            WHERE restrictions IS NOT NULL ORDER BY restrictions, date"#,
            self.config.id.0,
            collect_column(edits.keys(), |(room_type, ..)| room_type.as_str()) as _,
            collect_column(edits.keys(), |(_, rate_plan, _)| rate_plan.as_str()) as _,
            collect_column(edits.keys(), |(.., date)| date.civil().to_sqlx()) as _,
            collect_column(edits.values(), |edit| edit.amount.map(|amount| amount.0)) as _,
            collect_column(edits.values(), |edit| edit.restrictions.as_ref().map(Json)) as _,
        );
        update.fetch_all(&mut *self.db).await?.iter().try_for_each(|rate| rate.check())?;
        let span = InventoryRange::from_nights(
            edits.keys().map(|&(room_type, _, date)| (room_type, date)),
        );
        self.changed.extend(span.map(InventoryChange::Rates));
        Ok(())
    }
}

fn collect_column<R, C>(rows: impl Iterator<Item = R>, get_value: impl FnMut(R) -> C) -> Vec<C> {
    rows.map(get_value).collect()
}
