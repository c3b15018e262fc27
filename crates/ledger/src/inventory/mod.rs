//! Reading what a hotel has on sale: its configuration, nights, rates and physical rooms.

mod bulk_reads;
mod catalogue;
mod changes;
mod config_cache;
mod rack;

pub use self::{
    bulk_reads::{HotelListing, RateSeries, RoomTypeCounts},
    changes::{InventoryChange, InventoryRange},
};
pub(crate) use self::{
    catalogue::LoadedCatalogue,
    config_cache::{HotelConfigCache, load_config},
    rack::RackQuery,
};
