//! Configuration entities, each identified by a code: room types, rate plans, allotments, room
//! groups and promo codes.

use roomnight_domain::{
    hotel::{ConfigEntity, MAX_ENTITIES_PER_KIND, RemovableEntity},
    types::{Caller, Code, DomainError},
};
use sqlx::types::Json;

use super::HotelConfigStore;
use crate::{
    Result,
    db::{Page, Paging, UpsertResult, WithCode},
};

impl HotelConfigStore<'_> {
    pub async fn put_entity<P: ConfigEntity>(
        self,
        caller: &Caller,
        hotel: &Code,
        code: &Code,
        part: &P,
    ) -> Result<UpsertResult> {
        let (mut transaction, code) =
            (self.begin_config_transaction(caller, hotel).await?, P::normalize_code(code));
        let mut new = transaction.config.clone();
        new.put_entity(&code, part)?;
        transaction.inherit_closures(&new, &code).await?;
        let put = sqlx::query_scalar!(
            r#"INSERT INTO parts VALUES ($1, $2, $3, $4) ON CONFLICT (hotel_id, kind, code) DO UPDATE SET settings = $4
            RETURNING NOT EXISTS (SELECT FROM parts WHERE (hotel_id, kind, code) = ($1, $2, $3)) AS "is_new!""#,
            new.id.0,
            P::KIND,
            code.as_str(),
            Json(part) as _
        );
        let is_new = put.fetch_one(&mut *transaction.db).await?;
        transaction.commit_config(new).await?;
        Ok(if is_new { UpsertResult::Created } else { UpsertResult::Replaced })
    }

    /// Deletes an entity and returns it. Existing bookings are unaffected.
    pub async fn remove_entity<P: RemovableEntity>(
        self,
        caller: &Caller,
        hotel: &Code,
        code: &Code,
    ) -> Result<WithCode<P>> {
        let (mut transaction, code) =
            (self.begin_config_transaction(caller, hotel).await?, P::normalize_code(code));
        let mut new = transaction.config.clone();
        P::entities_mut(&mut new).and_then(|all| all.remove(&code));
        let remove = sqlx::query_scalar!(
            r#"DELETE FROM parts WHERE (hotel_id, kind, code) = ($1, $2, $3) RETURNING settings"#,
            new.id.0,
            P::KIND,
            code.as_str()
        );
        let part = remove
            .fetch_optional(&mut *transaction.db)
            .await?
            .ok_or(DomainError::NotFound(P::KIND))?;
        transaction.commit_config(new).await?;
        Ok(WithCode { code, settings: decode_entity(part)? })
    }

    pub async fn get_entity<P: ConfigEntity>(
        self,
        caller: &Caller,
        hotel: &Code,
        code: &Code,
    ) -> Result<WithCode<P>> {
        let code = P::normalize_code(code);
        let (hotel_id, _permit) = self.ledger.authorize_and_acquire_permit(caller, hotel).await?;
        let part = sqlx::query_scalar!(
            "SELECT settings FROM parts WHERE (hotel_id, kind, code) = ($1, $2, $3)",
            hotel_id.0,
            P::KIND,
            code.as_str()
        );
        let part: Option<P> =
            part.fetch_optional(self.pool).await?.map(decode_entity).transpose()?;
        let settings = part
            .and_then(|part| part.into_view_for(caller))
            .ok_or(DomainError::NotFound(P::KIND))?;
        Ok(WithCode { code, settings })
    }

    pub async fn list_entities<P: ConfigEntity>(
        self,
        caller: &Caller,
        hotel: &Code,
        paging: &Paging,
    ) -> Result<Page<WithCode<P>>> {
        let (hotel_id, _permit) = self.ledger.authorize_and_acquire_permit(caller, hotel).await?;
        let parts = sqlx::query!(
            r#"SELECT to_json(code) AS "code!: Json<Code>", settings FROM parts
            WHERE (hotel_id, kind) = ($1, $2) AND code > $3 ORDER BY code LIMIT $4"#,
            hotel_id.0,
            P::KIND,
            paging.decode_code_cursor()?,
            // This fills a page even if many entities of a kind with a maximum count are hidden.
            paging.get_fetch_limit()?.max(MAX_ENTITIES_PER_KIND.into())
        );
        let mut visible = Vec::new();
        for row in parts.fetch_all(self.pool).await? {
            let shown = decode_entity::<P>(row.settings)?.into_view_for(caller);
            visible.extend(shown.map(|settings| Json(WithCode { code: row.code.0, settings })));
        }
        Ok(paging.build_page_by_code(visible))
    }
}

/// A query macro cannot name a generic type.
fn decode_entity<P: ConfigEntity>(settings: serde_json::Value) -> Result<P> {
    Ok(serde_json::from_value(settings).map_err(|error| sqlx::Error::Decode(error.into()))?)
}
