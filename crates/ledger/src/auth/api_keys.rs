//! API keys. Only their hashes are stored.

use std::time::{Duration, Instant};

use moka::sync::Cache;
use rand::distr::{Alphanumeric, SampleString};
use roomnight_domain::types::{Code, DomainError, Principal, Role, ShortText, Timestamp};
use secrecy::SecretString;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use sqlx::types::Json;

use super::Auth;
use crate::{AdmissionKey, Result};

const PREFIX_LENGTH: usize = 11;
/// How long a process accepts a cached key without querying the database again.
const API_KEY_CACHE_TTL: Duration = Duration::from_secs(1);

/// Maps a valid key's hash to its principal and the time at which the query for it started.
///
/// Entries are not evicted after `API_KEY_CACHE_TTL`: a stale entry keeps its key out of the queue
/// for unknown keys. Only valid keys are inserted, so the `api_keys` table bounds the size.
pub(super) type ApiKeyCache = Cache<[u8; 32], (Principal, Instant)>;

#[derive(Debug, Clone)]
pub struct NewPrincipal {
    pub name: ShortText,
    pub role: Role,
    pub hotels: Option<Vec<Code>>,
    pub channel: Code,
}

#[derive(Debug, Deserialize)]
pub struct ApiKeyRecord {
    pub prefix: String,
    pub principal: Principal,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

impl Auth {
    /// Creates a key. If the principal already exists, it gets an additional key, for rotation.
    pub async fn create_api_key(&self, new: &NewPrincipal) -> Result<SecretString> {
        let key = format!("rn_{}", Alphanumeric.sample_string(&mut rand::rng(), 48));
        let hotels = new
            .hotels
            .as_ref()
            .map(|hotels| hotels.iter().map(Code::to_string).collect::<Vec<_>>());
        let created = sqlx::query!(
            "WITH principal AS (
                INSERT INTO principals AS old (name, role, hotels, channel) VALUES ($1, $2, $3, $4)
                ON CONFLICT (name) DO UPDATE SET name = old.name
                WHERE (old.role, old.hotels, old.channel) IS NOT DISTINCT FROM ($2, $3, $4)
                RETURNING id
            )
            INSERT INTO api_keys (prefix, sha256, principal_id) SELECT $5, $6, id FROM principal",
            new.name.as_str(),
            new.role.to_string(),
            hotels.as_deref(),
            new.channel.as_str(),
            &key[..PREFIX_LENGTH],
            &hash_key(&key)[..],
        );
        if created.execute(&self.pool).await?.rows_affected() == 0 {
            return Err(DomainError::invalid(
                "name",
                "is taken by a principal with another role, hotels or channel",
            )
            .into());
        }
        Ok(key.into())
    }

    pub async fn list_api_keys(&self) -> Result<Vec<ApiKeyRecord>> {
        let keys = sqlx::query_scalar!(
            r#"SELECT to_json(k) AS "key!: Json<ApiKeyRecord>" FROM (
                SELECT prefix, created_at, revoked_at, p AS principal
                FROM api_keys JOIN principals p ON p.id = principal_id
            ) k ORDER BY created_at"#
        );
        Ok(keys.fetch_all(&self.pool).await?.into_iter().map(|Json(key)| key).collect())
    }

    /// Sets the rate limit of the principal `name`. `None` restores the default limit.
    pub async fn set_rate_limit(&self, name: &ShortText, per_second: Option<i32>) -> Result<()> {
        let limit = sqlx::query!(
            "UPDATE principals SET requests_per_second = $2 WHERE name = $1",
            name.as_str(),
            per_second
        );
        if limit.execute(&self.pool).await?.rows_affected() == 0 {
            return Err(DomainError::NotFound("principal").into());
        }
        Ok(())
    }

    /// Revokes a key, and returns once it has expired from the cache of every process.
    pub async fn revoke_api_key(&self, prefix: &Code) -> Result<()> {
        let revoke = sqlx::query!(
            "UPDATE api_keys SET revoked_at = coalesce(revoked_at, now()) WHERE prefix = left($1, length(prefix))",
            prefix.as_str()
        );
        if revoke.execute(&self.pool).await?.rows_affected() == 0 {
            return Err(DomainError::NotFound("key").into());
        }
        tokio::time::sleep(API_KEY_CACHE_TTL).await;
        Ok(())
    }

    pub(crate) async fn authenticate(&self, key: &str) -> Result<Option<Principal>> {
        let (hash, arrived_at) = (hash_key(key), Instant::now());
        let find_cached = || {
            let (principal, queried_at) = self.api_key_cache.get(&hash)?;
            (arrived_at.saturating_duration_since(queried_at) < API_KEY_CACHE_TTL)
                .then_some(principal)
        };
        if let Some(principal) = find_cached() {
            return Ok(Some(principal));
        }
        // One request queries the database for all concurrent requests with the same key.
        let _key_permit = self.admission.acquire_permit(AdmissionKey::ApiKey(hash)).await?;
        if let Some(principal) = find_cached() {
            return Ok(Some(principal));
        }
        let is_unknown = !self.api_key_cache.contains_key(&hash);
        let _permit = if is_unknown {
            Some(self.admission.acquire_permit(AdmissionKey::UnknownApiKeys).await?)
        } else {
            None
        };
        let queried_at = Instant::now();
        let principal = sqlx::query_scalar!(
            r#"SELECT to_json(p) AS "principal!: Json<Principal>"
            FROM api_keys JOIN principals p ON p.id = principal_id
            WHERE sha256 = $1 AND revoked_at IS NULL"#,
            &hash[..]
        );
        let Some(Json(principal)) = principal.fetch_optional(&self.pool).await? else {
            self.api_key_cache.invalidate(&hash);
            return Ok(None);
        };
        self.api_key_cache.insert(hash, (principal.clone(), queried_at));
        Ok(Some(principal))
    }
}

/// A key is long and random, so a fast hash is enough.
fn hash_key(key: &str) -> [u8; 32] {
    Sha256::digest(key).into()
}
