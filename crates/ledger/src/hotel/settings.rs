//! Creating, reading and listing hotels.

use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    hotel::{Hotel, HotelConfig},
    types::{Caller, Code, DomainError, Permission, Timestamp},
};
use sqlx::types::Json;

use super::HotelConfigStore;
use crate::{
    Ledger, Result,
    auth::get_hotel_filter,
    db::{Page, Paging, UpsertResult, WithCode},
    inventory::{InventoryChange, load_config},
};

impl HotelConfigStore<'_> {
    pub async fn put_hotel(
        self,
        caller: &Caller,
        code: &Code,
        hotel: &Hotel,
    ) -> Result<UpsertResult> {
        caller.require_permission(Permission::Configure)?;
        caller.require_hotel(code)?;
        hotel.check()?;
        let now = Timestamp::now();
        let create = sqlx::query!(
            "WITH new AS (
                INSERT INTO hotels (code, settings, rolled_on, rolls_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING id
            )
            INSERT INTO outbox (hotel_id, changed) SELECT id, $5 FROM new",
            code.as_str(),
            Json(hotel) as _,
            hotel.today(now).civil().to_sqlx() as _,
            hotel.next_midnight(now).to_sqlx() as _,
            Json(InventoryChange::Config) as _,
        );
        if create.execute(self.pool).await?.rows_affected() > 0 {
            return Ok(UpsertResult::Created);
        }
        let mut transaction = self.begin_config_transaction(caller, code).await?;
        let replace = sqlx::query!(
            "UPDATE hotels SET settings = $2, rolls_at = least(rolls_at, $4) WHERE id = $1 AND (
                settings -> 'currency' = $2::jsonb -> 'currency'
                OR NOT ($3 OR EXISTS (SELECT FROM rates WHERE hotel_id = $1) OR EXISTS (SELECT FROM bookings WHERE hotel_id = $1))
            )",
            transaction.config.id.0,
            Json(hotel) as _,
            transaction.config.has_base_prices(),
            hotel.next_midnight(now).to_sqlx() as _,
        );
        if replace.execute(&mut *transaction.db).await?.rows_affected() == 0 {
            return Err(
                DomainError::invalid("currency", "cannot change once the hotel has rates").into()
            );
        }
        let new = HotelConfig { hotel: hotel.clone(), ..transaction.config.clone() };
        transaction.commit_config(new).await.map(|()| UpsertResult::Replaced)
    }

    pub async fn get_config(self, caller: &Caller, code: &Code) -> Result<HotelConfig> {
        caller.require_permission(Permission::Support)?;
        let _permit = self.ledger.authorize_and_acquire_permit(caller, code).await?;
        Ok(load_config(self.pool, code).await?.0)
    }

    pub async fn list_hotels(
        self,
        caller: &Caller,
        paging: &Paging,
    ) -> Result<Page<WithCode<Hotel>>> {
        let hotel_filter = get_hotel_filter(caller);
        let hotels = sqlx::query_scalar!(
            r#"SELECT settings || jsonb_build_object('code', code) AS "hotel!: Json<WithCode<Hotel>>" FROM hotels
            WHERE code > $2 AND ($1::text[] IS NULL OR code = ANY ($1)) ORDER BY code LIMIT $3"#,
            hotel_filter.as_deref(),
            paging.decode_code_cursor()?,
            paging.get_fetch_limit()?
        );
        Ok(paging.build_page_by_code(hotels.fetch_all(self.pool).await?))
    }
}

impl Ledger {
    pub async fn hotel(&self, caller: &Caller, code: &Code) -> Result<Hotel> {
        let _permit = self.authorize_and_acquire_permit(caller, code).await?;
        let hotel = sqlx::query_scalar!(
            r#"SELECT settings AS "settings: Json<Hotel>" FROM hotels WHERE code = $1"#,
            code.as_str()
        );
        Ok(hotel.fetch_optional(&self.pool).await?.ok_or(DomainError::NotFound("hotel"))?.0)
    }
}
