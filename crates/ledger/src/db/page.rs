//! Keyset paging, with cursors that are opaque to callers.

use data_encoding::BASE64URL_NOPAD;
use roomnight_domain::types::{Code, DomainError};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};
use sqlx::types::Json;
use utoipa::ToSchema;

use crate::Result;

const DEFAULT_LIMIT: u16 = 50;
const MAX_LIMIT: u16 = 500;
const CHECKSUM_BYTES: usize = 6;

#[derive(Debug, Clone, Default)]
pub struct Paging {
    pub limit: Option<u16>,
    /// The `next` cursor of the previous page.
    pub after: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass it as `after` for the next page. `null` on the last.
    pub next: Option<String>,
}

/// An entity with its code.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WithCode<T> {
    pub code: Code,
    #[serde(flatten)]
    pub settings: T,
}

impl Paging {
    /// Returns how many rows to fetch: one more than the page size, to detect a next page.
    pub fn get_fetch_limit(&self) -> Result<i64, DomainError> {
        DomainError::require_in_range("limit", self.get_page_size(), 1..=MAX_LIMIT)?;
        Ok(i64::from(self.get_page_size()) + 1)
    }

    pub(crate) fn get_page_size(&self) -> u16 {
        self.limit.unwrap_or(DEFAULT_LIMIT)
    }

    pub fn decode_cursor<K: DeserializeOwned>(&self) -> Result<Option<K>, DomainError> {
        let decode = |cursor: &String| {
            let bytes = BASE64URL_NOPAD.decode(cursor.as_bytes()).ok()?;
            let key =
                bytes.get(CHECKSUM_BYTES..).filter(|key| encode_with_checksum(key) == *cursor)?;
            serde_json::from_slice(key).ok()
        };
        let invalid = || DomainError::invalid("after", "must be the `next` of an earlier page");
        self.after.as_ref().map(|cursor| decode(cursor).ok_or_else(invalid)).transpose()
    }

    pub fn build_page<T, K: Serialize>(
        &self,
        rows: impl IntoIterator<Item = T>,
        key: impl Fn(&T) -> K,
    ) -> Page<T> {
        let mut rows = rows.into_iter();
        let items: Vec<_> = rows.by_ref().take(self.get_page_size().into()).collect();
        let last = rows.next().and(items.last());
        Page { next: last.map(|last| encode_cursor(&key(last))), items }
    }

    pub(crate) fn decode_code_cursor(&self) -> Result<String> {
        Ok(self.decode_cursor::<Code>()?.map(|code| code.to_string()).unwrap_or_default())
    }

    pub(crate) fn build_page_by_code<T>(&self, rows: Vec<Json<WithCode<T>>>) -> Page<WithCode<T>> {
        self.build_page(rows.into_iter().map(|Json(row)| row), |row| row.code.clone())
    }
}

pub(crate) fn encode_cursor(position: &impl Serialize) -> String {
    encode_with_checksum(&serde_json::to_vec(position).unwrap_or_default())
}

/// Prepends a checksum, so that a corrupted cursor is rejected instead of skipping rows.
fn encode_with_checksum(key: &[u8]) -> String {
    BASE64URL_NOPAD.encode(&[&Sha256::digest(key)[..CHECKSUM_BYTES], key].concat())
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(convert).collect(), next: self.next }
    }
}
