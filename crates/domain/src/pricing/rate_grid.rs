//! The cells of the staff's calendar grid: counts and rates for each room type, plan and night.

use crate::{
    hotel::Restrictions,
    pricing::{Catalogue, Selection},
    types::{Amount, Code, Date},
};

/// One room type on one night.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GridNight {
    /// The room count, excluding overbooking and rooms that are out of order.
    pub rooms: i32,
    /// The sum of held and confirmed rooms.
    pub sold: i32,
    /// The rooms that are neither sold nor reserved for a channel.
    pub free: i32,
}

/// One room type on one plan on one night.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GridRate {
    /// The price before occupancy supplements, discounts and added taxes.
    pub price: Option<Amount>,
    /// The restrictions of the plan, and of the plans that it is derived from.
    pub restrictions: Vec<Restrictions>,
}

impl Catalogue {
    pub fn get_grid_night(&self, room_type: &Code, date: Date) -> Option<GridNight> {
        self.inventory.get_night(room_type, date).map(|night| GridNight {
            rooms: night.rooms - night.out_of_order,
            sold: night.held + night.confirmed,
            free: self.inventory.count_unclaimed(night, self.now).max(0),
        })
    }

    pub fn get_grid_rate(&self, room_type: &Code, rate_plan: &Code, date: Date) -> GridRate {
        let (room_type, rate_plan) = (room_type.clone(), rate_plan.clone());
        let room = Selection { room_type, rate_plan, adults: 1, child_ages: Vec::new() };
        GridRate {
            price: self.find_nightly_price(&room, date).map(|price| price.rate),
            restrictions: self.list_restrictions(&room, date).copied().collect(),
        }
    }
}
