//! A hotel's configuration, rates, nights, physical rooms and reviews, PMS sync and imports.

mod config_version;
mod entities;
mod imports;
mod nights;
mod pms_sync;
mod rates;
mod reviews;
mod rooms;
mod sale_window;
mod settings;
mod transaction;

pub(crate) use self::config_version::ConfigVersion;
pub use self::{
    config_version::ConfigItem,
    imports::{BookingsImport, CalendarImport, ImportMode},
    pms_sync::{SyncConflict, SyncResult, SyncState},
};
use crate::{Ledger, db::Pool};

/// The handle that reads and changes hotels' configuration.
#[derive(Clone, Copy)]
pub struct HotelConfigStore<'a> {
    pool: &'a Pool,
    /// For permits, the configuration pool, and expiring holds before a change.
    ledger: &'a Ledger,
}

impl<'a> HotelConfigStore<'a> {
    pub(crate) fn new(ledger: &'a Ledger) -> Self {
        Self { pool: &ledger.pool, ledger }
    }
}
