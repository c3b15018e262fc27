//! Authentication: API keys, staff accounts and sessions.

mod api_keys;
mod password;
mod sessions;
mod staff;
mod visibility;

pub(crate) use self::visibility::{BookingVisibility, get_hotel_filter};
pub use self::{
    api_keys::{ApiKeyRecord, NewPrincipal},
    password::Password,
    sessions::{Session, SignInResult},
    staff::StaffMember,
};
use crate::{admission::AdmissionController, db::Pool};

/// The handle for API keys, staff accounts and sessions.
pub struct Auth {
    pool: Pool,
    admission: AdmissionController,
    api_key_cache: api_keys::ApiKeyCache,
}

impl Auth {
    pub(crate) fn new(pool: Pool, admission: AdmissionController) -> Self {
        Self { pool, admission, api_key_cache: api_keys::ApiKeyCache::builder().build() }
    }
}
