//! A hotel's room counts by night.

use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    hotel::{DateRange, InventoryUpdate, Updates},
    inventory::Night,
    types::{Caller, Code},
};
use sqlx::types::Json;

use super::{HotelConfigStore, transaction::HotelConfigTransaction};
use crate::Result;

impl HotelConfigStore<'_> {
    /// Returns the number of nights that it updated.
    pub async fn update_inventory(
        self,
        caller: &Caller,
        hotel: &Code,
        updates: &Updates<InventoryUpdate>,
    ) -> Result<usize> {
        let mut transaction = self.begin_config_transaction(caller, hotel).await?;
        let nights = transaction.update_inventory(updates).await?;
        transaction.commit().await.map(|()| nights)
    }

    /// Lists the nights in `range`, including pruned nights with their final counts.
    pub async fn list_nights(
        self,
        caller: &Caller,
        hotel: &Code,
        range: DateRange,
    ) -> Result<Vec<Night>> {
        let (hotel, _permit) = self.ledger.authorize_and_acquire_permit(caller, hotel).await?;
        range.check("through")?;
        self.ledger.expire_hotel_holds(hotel).await?;
        let nights = sqlx::query_scalar!(
            r#"SELECT to_json(night) AS "night!: Json<Night>" FROM (
                SELECT * FROM nights WHERE hotel_id = $1
                UNION ALL
                SELECT hotel_id, room_type, day.date, day.rooms, day.sellable, 0, day.confirmed, '{}', null, '{}', null, 0
                FROM past_nights, unnest(dates, rooms, sellable, confirmed) AS day (date, rooms, sellable, confirmed)
                WHERE hotel_id = $1 AND month BETWEEN $2::date - 31 AND $3
            ) night
            WHERE date BETWEEN $2 AND $3 ORDER BY room_type, date"#,
            hotel.0,
            range.from.civil().to_sqlx() as _,
            range.through.civil().to_sqlx() as _,
        );
        Ok(nights.fetch_all(self.pool).await?.into_iter().map(|Json(night)| night).collect())
    }
}

impl HotelConfigTransaction {
    pub(crate) async fn update_inventory(
        &mut self,
        updates: &Updates<InventoryUpdate>,
    ) -> Result<usize> {
        let reshape = updates.merge_edits(&self.config, self.now)?;
        self.recalculate_nights(&reshape).await.map(|()| reshape.edits.len())
    }
}
