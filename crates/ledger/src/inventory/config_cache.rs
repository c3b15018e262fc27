//! The cache of hotel configurations, and resolving a hotel's code to its id.

use std::sync::Arc;

use futures::future::BoxFuture;
use moka::sync::Cache;
use roomnight_domain::{
    hotel::HotelConfig,
    types::{Caller, Code, DomainError, HotelId},
};
use sqlx::{PgExecutor, types::Json};
use uuid::Uuid;

use crate::{AdmissionKey, Ledger, Result, admission::Permit};

/// A hotel's configuration and its `setup_version`.
pub(super) type VersionedConfig = (Arc<HotelConfig>, Uuid);
/// Entries do not expire. `load_catalogue` invalidates an entry whose version is out of date.
pub(crate) type HotelConfigCache = Cache<Code, VersionedConfig>;

pub(crate) async fn load_config(
    database: impl PgExecutor<'_>,
    hotel: &Code,
) -> Result<(HotelConfig, Uuid)> {
    let row = sqlx::query!(
        r#"SELECT setup AS "setup!: Json<HotelConfig>", setup_version AS "version!" FROM setups WHERE code = $1"#,
        hotel.as_str()
    );
    let row = row.fetch_optional(database).await?.ok_or(DomainError::NotFound("hotel"))?;
    Ok((row.setup.0, row.version))
}

impl Ledger {
    /// Returns the cached configuration of `hotel`. Only its id is guaranteed to be current.
    pub(crate) async fn get_cached_config(&self, hotel: &Code) -> Result<Arc<HotelConfig>> {
        Ok(self.get_versioned_config(hotel).await?.0)
    }

    pub(super) fn get_versioned_config<'a>(
        &'a self,
        hotel: &'a Code,
    ) -> BoxFuture<'a, Result<VersionedConfig>> {
        Box::pin(async move {
            if let Some(cached) = self.config_cache.get(hotel) {
                return Ok(cached);
            }
            let (config, version) = load_config(&self.pool, hotel).await?;
            let versioned = (Arc::new(config), version);
            self.config_cache.insert(hotel.clone(), versioned.clone());
            Ok(versioned)
        })
    }

    /// Checks that `caller` may access the hotel, and acquires a permit for it.
    pub(crate) async fn authorize_and_acquire_permit(
        &self,
        caller: &Caller,
        code: &Code,
    ) -> Result<(HotelId, Permit)> {
        let id = self.authorize_hotel(caller, code).await?;
        Ok((id, self.admission.acquire_permit(AdmissionKey::Hotel(id)).await?))
    }

    pub(crate) async fn authorize_hotel(&self, caller: &Caller, code: &Code) -> Result<HotelId> {
        caller.require_hotel(code)?;
        Ok(self.get_cached_config(code).await?.id)
    }
}
