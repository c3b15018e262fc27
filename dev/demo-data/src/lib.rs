//! The hotels and bookings that `roomnight dev` loads.
//!
//! The hotels are loaded through the ledger, before the server starts. The bookings are created
//! through the public API, with the booking site's client.

mod bookings;
mod hotels;

pub use bookings::create_demo_bookings;
pub use hotels::load_demo_hotels;
