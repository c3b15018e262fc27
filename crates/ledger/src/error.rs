//! The ledger's error type, and its mapping from Postgres's error codes.

use std::{borrow::Cow, collections::BTreeSet};

use roomnight_domain::types::{BookingId, Date, DomainError, ParseError};
use sqlx::postgres::PgDatabaseError;

use crate::admission_key::AdmissionKey;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A domain rule rejected the request, which changed nothing.
    #[error(transparent)]
    Refused(#[from] DomainError),
    /// A concurrent write committed first. Reloading and retrying can succeed.
    #[error("the booking is being changed by too many requests at once")]
    Conflict,
    #[error("too many requests {0} are waiting")]
    Overloaded(AdmissionKey),
    #[error("the database is unavailable: {0}")]
    Unavailable(sqlx::Error),
    #[error("the database takes no writes: {0}")]
    NotWritable(&'static str),
    #[error("the database failed: {0}")]
    Database(sqlx::Error),
    #[error("a stored value cannot be read: {0}")]
    Corrupt(#[from] ParseError),
    #[error(transparent)]
    Unreadable(#[from] UnreadableBooking),
    #[error("a password could not be hashed: {0}")]
    Hashing(String),
    #[error(transparent)]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("the database's schema is out of date; run `roomnight migrate`")]
    SchemaBehind,
    #[error("the database's schema is from another build of Roomnight, probably a later one")]
    SchemaUnknown,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("the stored booking {id} cannot be read, at `{field}`")]
pub struct UnreadableBooking {
    pub id: BookingId,
    /// The JSON path of the invalid value. Serde's own message is not kept, because it quotes the
    /// value, which can be personal data.
    pub field: String,
}

impl Error {
    /// Returns whether the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(
            self,
            Self::Conflict | Self::Overloaded(_) | Self::Unavailable(_) | Self::NotWritable(_)
        )
    }

    pub fn map_domain_error(self, transform: impl FnOnce(DomainError) -> DomainError) -> Self {
        match self {
            Self::Refused(error) => transform(error).into(),
            other => other,
        }
    }

    /// Whether Postgres rejected a value or returned one that cannot be decoded, as happens with
    /// stored JSON of an unexpected shape.
    pub(crate) fn is_data_exception(&self) -> bool {
        let Self::Database(error) = self else { return false };
        matches!(error, sqlx::Error::ColumnDecode { .. })
            || get_sqlstate(error).is_some_and(|code| code.starts_with("22"))
    }

    pub(crate) fn is_sold_out(&self) -> bool {
        matches!(self, Self::Refused(error) if error.is_sold_out())
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        const SOLD_OUT: &str = "RN001";
        const REVISION_CONFLICT: &str = "RN002";
        const PROMO_USED_UP: &str = "RN003";
        const TOO_MANY_HOLDS: &str = "RN004";
        const UNIQUE_VIOLATION: &str = "23505";
        const EXCLUSION_VIOLATION: &str = "23P01";
        const DEADLOCK: &str = "40P01";
        const REPLAY_CONFLICT: &str = "40001";
        const OUTAGE_CLASSES: [&str; 4] = ["08", "25", "53", "57"];

        match get_sqlstate(&error).as_deref() {
            Some(SOLD_OUT) => DomainError::sold_out(parse_sold_out_nights(&error)).into(),
            Some(PROMO_USED_UP) => DomainError::PromoCodeUsedUp.into(),
            Some(TOO_MANY_HOLDS) => DomainError::TooManyHolds.into(),
            Some(REVISION_CONFLICT | UNIQUE_VIOLATION | EXCLUSION_VIOLATION | DEADLOCK) => {
                Self::Conflict
            }
            Some(REPLAY_CONFLICT) => Self::Unavailable(error),
            Some(code) if OUTAGE_CLASSES.iter().any(|class| code.starts_with(class)) => {
                Self::Unavailable(error)
            }
            None if matches!(
                error,
                sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut | sqlx::Error::Protocol(_)
            ) =>
            {
                Self::Unavailable(error)
            }
            _ => Self::Database(error),
        }
    }
}

impl From<tokio::time::error::Elapsed> for Error {
    fn from(elapsed: tokio::time::error::Elapsed) -> Self {
        Self::Unavailable(sqlx::Error::Io(elapsed.into()))
    }
}

pub(crate) fn get_sqlstate(error: &sqlx::Error) -> Option<Cow<'_, str>> {
    error.as_database_error()?.code()
}

fn parse_sold_out_nights(error: &sqlx::Error) -> BTreeSet<Date> {
    let detail = error
        .as_database_error()
        .and_then(|error| error.try_downcast_ref::<PgDatabaseError>()?.detail());
    detail.and_then(|detail| serde_json::from_str(detail).ok()).unwrap_or_default()
}
