//! Loading what a hotel has on sale, in one statement for a stay of any length. The same statement
//! checks that the cached configuration is current.

use futures::future::BoxFuture;
use jiff_sqlx::ToSqlx;
use roomnight_domain::{
    booking::Booking,
    hotel::HotelConfig,
    inventory::Inventory,
    pricing::{Catalogue, CatalogueRevision, CatalogueScope, Promotion, Quote, Rates},
    types::{Code, DomainError, PrincipalId, ShortText},
};
use sqlx::types::Json;

use crate::{
    Error, Ledger, Result,
    db::{Clock, retry_on_conflict},
};

/// Selects the room types, rate plans and dates to load, given the hotel's configuration.
pub(crate) type ScopeFn<'a> =
    dyn Fn(&HotelConfig) -> Result<CatalogueScope, DomainError> + Sync + 'a;

pub(crate) struct LoadedCatalogue {
    pub catalogue: Catalogue,
    pub guests_hold: Option<Booking>,
    pub clock: Clock,
}

impl Ledger {
    pub(crate) async fn load_quote_catalogue(&self, quote: &Quote) -> Result<Catalogue> {
        Ok(self
            .load_catalogue(&quote.hotel, None, &|config| Ok(quote.build_scope(config)))
            .await?
            .catalogue)
    }

    pub(crate) fn load_catalogue<'a>(
        &'a self,
        hotel: &'a Code,
        guest: Option<(PrincipalId, &'a ShortText)>,
        get_scope: &'a ScopeFn<'a>,
    ) -> BoxFuture<'a, Result<LoadedCatalogue>> {
        Box::pin(async move {
            let attempt = || async {
                let (config, version) = self.get_versioned_config(hotel).await?;
                // An error from `get_scope` is returned only once the configuration is known to be
                // current.
                let scope = get_scope(&config);
                let empty_scope = CatalogueScope::empty();
                let CatalogueScope { room_types, rate_plans, dates, promo_code } =
                    scope.as_ref().unwrap_or(&empty_scope);
                let row = sqlx::query_file!(
                    "queries/catalogue.sql",
                    config.id.0,
                    dates.from.civil().to_sqlx() as _,
                    dates.through.civil().to_sqlx() as _,
                    Json(room_types) as _,
                    Json(rate_plans) as _,
                    promo_code.as_ref().map(Code::as_str),
                    guest.map(|(principal, _)| principal.0),
                    guest.map(|(_, guest)| guest.as_str()),
                );
                let Some(row) = row
                    .fetch_optional(&self.pool)
                    .await?
                    .filter(|row| row.setup_version == version)
                else {
                    self.config_cache.invalidate(hotel);
                    return Err(Error::Conflict);
                };
                scope?;
                let catalogue = Catalogue {
                    config,
                    inventory: row.stock.0,
                    rates: row.rates.0,
                    promotion: row.promotion.map(|Json(promotion)| promotion),
                    revision: CatalogueRevision(row.revision),
                    now: row.now.to_jiff(),
                };
                Ok(LoadedCatalogue {
                    catalogue,
                    guests_hold: row.guests_hold.map(|Json(hold)| hold),
                    clock: row.now.into(),
                })
            };
            retry_on_conflict(attempt).await
        })
    }
}
