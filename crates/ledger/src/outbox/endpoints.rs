//! Webhook endpoints. Each belongs to a principal, and receives the events that it may read.

use data_encoding::BASE64;
use roomnight_domain::{
    events::{EgressAllowlist, Endpoint, EndpointSettings},
    types::{Caller, DomainError, EndpointId, HotelId, Role, Timestamp},
};
use sqlx::types::Json;

use super::Outbox;
use crate::{
    Result,
    db::{Page, Paging},
};

/// The maximum for one principal.
const MAX_ENDPOINTS: i64 = 16;
/// An endpoint may serve any number of hotels, so its id contains no hotel.
const NO_HOTEL: HotelId = HotelId(0);
const ENDPOINT_NOT_FOUND: DomainError = DomainError::NotFound("webhook endpoint");

impl Outbox<'_> {
    pub async fn create_endpoint(
        self,
        caller: &Caller,
        settings: &EndpointSettings,
        allowlist: &EgressAllowlist,
    ) -> Result<Endpoint> {
        settings.validate(allowlist)?;
        let secret = generate_secret();
        // Locking the principal keeps concurrent requests within `MAX_ENDPOINTS`.
        let mut transaction = self.pool.begin().await?;
        let lock = sqlx::query!(
            "SELECT id FROM principals WHERE id = $1 FOR NO KEY UPDATE",
            caller.principal.id.0
        );
        lock.fetch_one(&mut *transaction).await?;
        let create = sqlx::query_scalar!(
            r#"INSERT INTO webhook_endpoints AS new (id, principal_id, secret, url, types, enabled)
            SELECT $1, $2, $3, url, types, enabled FROM jsonb_populate_record(null::webhook_endpoints, $4)
            WHERE (SELECT count(*) FROM webhook_endpoints WHERE principal_id = $2) < $5
            RETURNING to_json(new) AS "endpoint!: Json<Endpoint>""#,
            EndpointId::new(NO_HOTEL, Timestamp::now()).to_string(),
            caller.principal.id.0,
            secret,
            Json(settings) as _,
            MAX_ENDPOINTS
        );
        let too_many =
            format!("would be one more than the {MAX_ENDPOINTS} that a principal may have");
        let created = create.fetch_optional(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(Endpoint {
            secret: Some(secret),
            ..created.ok_or(DomainError::invalid("url", too_many))?.0
        })
    }

    pub async fn get_endpoint(self, caller: &Caller, id: EndpointId) -> Result<Endpoint> {
        let endpoint = sqlx::query_scalar!(
            r#"SELECT to_json(e) AS "endpoint!: Json<Endpoint>" FROM webhook_endpoints e
            WHERE id = $1 AND principal_id = coalesce($2, principal_id)"#,
            id.to_string(),
            get_owner_filter(caller)
        );
        Ok(endpoint.fetch_optional(self.pool).await?.ok_or(ENDPOINT_NOT_FOUND)?.0)
    }

    /// Lists endpoints, oldest first.
    pub async fn list_endpoints(self, caller: &Caller, paging: &Paging) -> Result<Page<Endpoint>> {
        let endpoints = sqlx::query_scalar!(
            r#"SELECT to_json(e) AS "endpoint!: Json<Endpoint>" FROM webhook_endpoints e
            WHERE id > $1 AND principal_id = coalesce($2, principal_id) ORDER BY id LIMIT $3"#,
            paging.decode_cursor::<EndpointId>()?.map(|id| id.to_string()).unwrap_or_default(),
            get_owner_filter(caller),
            paging.get_fetch_limit()?
        );
        let endpoints = endpoints.fetch_all(self.pool).await?;
        Ok(paging.build_page(endpoints, |endpoint| endpoint.id).map(|Json(endpoint)| endpoint))
    }

    /// Replaces an endpoint's settings. Pending deliveries go to the new URL.
    pub async fn replace_endpoint(
        self,
        caller: &Caller,
        id: EndpointId,
        settings: &EndpointSettings,
        allowlist: &EgressAllowlist,
    ) -> Result<Endpoint> {
        settings.validate(allowlist)?;
        let replace = sqlx::query_scalar!(
            r#"UPDATE webhook_endpoints e
            SET (url, types, enabled) = (SELECT url, types, enabled FROM jsonb_populate_record(null::webhook_endpoints, $3))
            WHERE id = $1 AND principal_id = coalesce($2, principal_id)
            RETURNING to_json(e) AS "endpoint!: Json<Endpoint>""#,
            id.to_string(),
            get_owner_filter(caller),
            Json(settings) as _
        );
        Ok(replace.fetch_optional(self.pool).await?.ok_or(ENDPOINT_NOT_FOUND)?.0)
    }

    /// Replaces the signing secret. For a day, deliveries are also signed with the old one.
    pub async fn rotate_secret(self, caller: &Caller, id: EndpointId) -> Result<Endpoint> {
        let secret = generate_secret();
        let rotate = sqlx::query_scalar!(
            r#"UPDATE webhook_endpoints e SET (secret, old_secret, rotated_at) = ($3, secret, now())
            WHERE id = $1 AND principal_id = coalesce($2, principal_id)
            RETURNING to_json(e) AS "endpoint!: Json<Endpoint>""#,
            id.to_string(),
            get_owner_filter(caller),
            secret
        );
        let rotated = rotate.fetch_optional(self.pool).await?.ok_or(ENDPOINT_NOT_FOUND)?;
        Ok(Endpoint { secret: Some(secret), ..rotated.0 })
    }

    /// Deletes an endpoint and returns it. Its delivery log may be long, so it is left for pruning.
    pub async fn delete_endpoint(self, caller: &Caller, id: EndpointId) -> Result<Endpoint> {
        let delete = sqlx::query_scalar!(
            r#"DELETE FROM webhook_endpoints e WHERE id = $1 AND principal_id = coalesce($2, principal_id)
            RETURNING to_json(e) AS "endpoint!: Json<Endpoint>""#,
            id.to_string(),
            get_owner_filter(caller)
        );
        Ok(delete.fetch_optional(self.pool).await?.ok_or(ENDPOINT_NOT_FOUND)?.0)
    }
}

/// Returns the principal whose endpoints `caller` may access, or `None` for an admin of all hotels,
/// who may access all endpoints.
fn get_owner_filter(Caller { principal, .. }: &Caller) -> Option<i32> {
    (principal.role != Role::Admin || principal.hotels.is_some()).then_some(principal.id.0)
}

fn generate_secret() -> String {
    format!("whsec_{}", BASE64.encode(&rand::random::<[u8; 32]>()))
}
