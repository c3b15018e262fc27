//! The flags that select the hotels which a new API key or staff account can access.

use anyhow::{Result, ensure};
use clap::Args;
use roomnight_domain::types::{Code, Role};

#[derive(Args)]
pub struct HotelScope {
    /// Allow access only to this hotel. Can be repeated
    #[arg(long = "hotel", value_name = "CODE")]
    hotels: Vec<Code>,
    /// Allow access to every hotel. The role `hotel` needs this or --hotel; for other roles it is
    /// the default
    #[arg(long, conflicts_with = "hotels")]
    all_hotels: bool,
}

impl HotelScope {
    /// Returns the sorted hotel codes, or `None` for every hotel.
    pub fn resolve_hotels(mut self, role: Role) -> Result<Option<Vec<Code>>> {
        ensure!(
            role != Role::Hotel || self.all_hotels || !self.hotels.is_empty(),
            "the role `hotel` needs --hotel CODE or --all-hotels"
        );
        self.hotels.sort();
        self.hotels.dedup();
        Ok(Some(self.hotels).filter(|hotels| !hotels.is_empty()))
    }
}
