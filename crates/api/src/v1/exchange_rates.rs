//! Routes for the exchange rates of payments in a second currency.

use axum::{Json, extract::State, http::StatusCode};
use roomnight_domain::{
    payment::ExchangeRate,
    types::{Currency, DomainError},
};
use roomnight_ledger::{Page, StoredExchangeRate};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{PageQuery, Result, Routes, to_status_code};
use crate::{
    App,
    extract::{Auth, Body, Path, Query},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_exchange_rates))
        .routes(routes!(get_exchange_rate, put_exchange_rate))
}

/// List the exchange rates
#[utoipa::path(
    get, path = "/v1/exchange-rates", tag = "Exchange rates", params(PageQuery),
    responses((status = 200, body = Page<StoredExchangeRate>))
)]
async fn list_exchange_rates(
    State(app): State<App>,
    _: Auth,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<StoredExchangeRate>>> {
    Ok(Json(app.ledger().list_exchange_rates(&page.into()).await?))
}

/// Read one exchange rate
#[utoipa::path(
    get, path = "/v1/exchange-rates/{from}/{to}", tag = "Exchange rates",
    params(("from" = Currency, Path), ("to" = Currency, Path)), responses((status = 200, body = StoredExchangeRate))
)]
async fn get_exchange_rate(
    State(app): State<App>,
    _: Auth,
    Path((from, to)): Path<(Currency, Currency)>,
) -> Result<Json<StoredExchangeRate>> {
    Ok(Json(
        app.ledger()
            .find_exchange_rate(from, to)
            .await?
            .ok_or(DomainError::NotFound("exchange rate"))?,
    ))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewRate {
    rate: ExchangeRate,
}

/// Set the rate at which a booking in one currency can be paid in another
#[utoipa::path(
    put, path = "/v1/exchange-rates/{from}/{to}", tag = "Exchange rates",
    params(("from" = Currency, Path), ("to" = Currency, Path)), request_body = NewRate,
    responses((status = 201, body = StoredExchangeRate), (status = 200, body = StoredExchangeRate))
)]
async fn put_exchange_rate(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(currencies): Path<(Currency, Currency)>,
    Body(NewRate { rate }): Body<NewRate>,
) -> Result<(StatusCode, Json<StoredExchangeRate>)> {
    let (written, stored) = app.ledger().put_exchange_rate(&caller, currencies, rate).await?;
    Ok((to_status_code(written), Json(stored)))
}
