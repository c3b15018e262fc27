//! Optimistic concurrency for a hotel's configuration: changing an item only if it is unchanged
//! since it was read.

use std::sync::Arc;

use roomnight_domain::{
    hotel::ConfigEntity,
    types::{Caller, Code, DomainError, Permission},
};
use sqlx::PgExecutor;

use crate::{Ledger, Result};

/// A part of a hotel's configuration that is replaced as a whole.
#[derive(Debug, Clone)]
pub enum ConfigItem {
    Hotel,
    Entity {
        kind: &'static str,
        code: Code,
    },
    /// A physical room, with the periods in which it is out of order.
    Room(Code),
}

impl ConfigItem {
    pub fn for_entity<P: ConfigEntity>(code: &Code) -> Self {
        Self::Entity { kind: P::KIND, code: P::normalize_code(code) }
    }

    /// Returns a digest of the stored item. A missing item also has a digest.
    async fn read_digest(&self, database: impl PgExecutor<'_>, hotel: &Code) -> Result<Vec<u8>> {
        let (kind, code) = match self {
            Self::Hotel => ("hotel", hotel),
            Self::Entity { kind, code } => (*kind, code),
            Self::Room(code) => ("room", code),
        };
        let digest = sqlx::query_scalar!(
            r#"SELECT sha256(convert_to(coalesce((
                SELECT CASE $2::text
                    WHEN 'hotel' THEN h.settings::text
                    WHEN 'room' THEN (
                        SELECT r.settings::text || ARRAY(
                            SELECT nights::text || reason FROM occupations
                            WHERE room_id = r.id AND booking_id IS NULL ORDER BY nights
                        )::text
                        FROM rooms r WHERE (r.hotel_id, r.code) = (h.id, $3)
                    )
                    ELSE (SELECT p.settings::text FROM parts p WHERE (p.hotel_id, p.kind, p.code) = (h.id, $2, $3))
                END
                FROM hotels h WHERE h.code = $1
            ), ''), 'UTF8')) AS "digest!""#,
            hotel.as_str(),
            kind,
            code.as_str()
        );
        Ok(digest.fetch_one(database).await?)
    }
}

pub(crate) struct ConfigVersion {
    item: ConfigItem,
    digest: Vec<u8>,
}

impl Ledger {
    /// Returns a handle whose configuration changes fail with `DomainError::VersionConflict` if
    /// `item` has changed since this call. Read the item after this call, and write it through the
    /// handle.
    pub async fn with_config_version(
        &self,
        caller: &Caller,
        hotel: &Code,
        item: ConfigItem,
    ) -> Result<Self> {
        caller.require_permission(Permission::Configure)?;
        caller.require_hotel(hotel)?;
        let digest = item.read_digest(&self.pool, hotel).await?;
        Ok(Self {
            expected_config_version: Some(Arc::new(ConfigVersion { item, digest })),
            ..self.clone()
        })
    }
}

impl ConfigVersion {
    /// Fails if the item has changed. `transaction` must hold the lock on the hotel's
    /// configuration.
    pub(super) async fn require_unchanged(
        &self,
        transaction: impl PgExecutor<'_>,
        hotel: &Code,
    ) -> Result<()> {
        if self.item.read_digest(transaction, hotel).await? != self.digest {
            return Err(DomainError::VersionConflict.into());
        }
        Ok(())
    }
}
