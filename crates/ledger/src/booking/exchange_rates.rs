//! Exchange rates for payments in a second currency.

use roomnight_domain::{
    booking::{Booking, PaymentRequest},
    payment::ExchangeRate,
    types::{Caller, Currency, DomainError, Permission, Timestamp},
};
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use utoipa::ToSchema;

use crate::{
    Ledger, Result,
    db::{Page, Paging, UpsertResult},
};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct StoredExchangeRate {
    #[serde(alias = "from_currency")]
    pub from: Currency,
    #[serde(alias = "to_currency")]
    pub to: Currency,
    /// The price of one unit of `from`, in `to`.
    pub rate: ExchangeRate,
    pub updated_at: Timestamp,
}

impl Ledger {
    /// Sets a rate. Payments that were already requested keep their rate, as do their refunds.
    pub async fn put_exchange_rate(
        &self,
        caller: &Caller,
        (from, to): (Currency, Currency),
        rate: ExchangeRate,
    ) -> Result<(UpsertResult, StoredExchangeRate)> {
        caller.require_permission(Permission::Configure)?;
        caller.require_all_hotels()?;
        if from == to {
            return Err(DomainError::invalid("to", "must differ from `from`").into());
        }
        let put = sqlx::query!(
            r#"INSERT INTO exchange_rates AS r VALUES ($1, $2, $3)
            ON CONFLICT (from_currency, to_currency) DO UPDATE SET rate = $3, updated_at = DEFAULT
            RETURNING to_json(r) AS "stored!: Json<StoredExchangeRate>",
                EXISTS (SELECT FROM exchange_rates WHERE (from_currency, to_currency) = ($1, $2)) AS "existed!""#,
            from.code(),
            to.code(),
            rate.to_string()
        );
        let put = put.fetch_one(&self.pool).await?;
        Ok((if put.existed { UpsertResult::Replaced } else { UpsertResult::Created }, put.stored.0))
    }

    pub async fn find_exchange_rate(
        &self,
        from: Currency,
        to: Currency,
    ) -> Result<Option<StoredExchangeRate>> {
        let rate = sqlx::query_scalar!(
            r#"SELECT to_json(r) AS "stored!: Json<StoredExchangeRate>" FROM exchange_rates r
            WHERE (from_currency, to_currency) = ($1, $2)"#,
            from.code(),
            to.code()
        );
        Ok(rate.fetch_optional(&self.pool).await?.map(|Json(rate)| rate))
    }

    pub async fn list_exchange_rates(&self, paging: &Paging) -> Result<Page<StoredExchangeRate>> {
        let last = paging.decode_cursor::<(Currency, Currency)>()?;
        let (from, to) = last.map_or(("", ""), |(from, to)| (from.code(), to.code()));
        let rates = sqlx::query_scalar!(
            r#"SELECT to_json(r) AS "stored!: Json<StoredExchangeRate>" FROM exchange_rates r
            WHERE (from_currency, to_currency) > ($1, $2) ORDER BY from_currency, to_currency LIMIT $3"#,
            from,
            to,
            paging.get_fetch_limit()?
        );
        let rates = rates.fetch_all(&self.pool).await?.into_iter().map(|Json(rate)| rate);
        Ok(paging.build_page(rates, |rate| (rate.from, rate.to)))
    }

    /// Returns the stored rate for `request`, if it pays in another currency.
    pub async fn find_payment_exchange_rate(
        &self,
        booking: &Booking,
        request: &PaymentRequest,
    ) -> Result<Option<ExchangeRate>> {
        let Some(to) = request.pay_currency else { return Ok(None) };
        Ok(self.find_exchange_rate(booking.currency, to).await?.map(|stored| stored.rate))
    }
}
