//! The range of dates in the calendar and the room rack.

use roomnight_domain::types::Date;

use super::context::HotelContext;
use crate::{fields::Fields, response::Result};

/// The range of nights that the calendar or the rack shows.
pub(super) struct DateWindow {
    pub first: Date,
    pub today: Date,
}

impl DateWindow {
    const NIGHTS: i32 = 14;

    pub fn from_query(context: &HotelContext, query: &Fields) -> Result<Self> {
        let today = context.get_today();
        Ok(Self { first: query.parse_optional("from")?.unwrap_or(today), today })
    }

    pub fn get_last_night(&self) -> Date {
        self.first.plus_days(Self::NIGHTS - 1)
    }

    pub fn iter_dates(&self) -> impl Iterator<Item = Date> + use<> {
        self.first.iter_through(self.get_last_night())
    }

    pub fn get_previous_start(&self) -> Date {
        self.first.plus_days(-Self::NIGHTS)
    }

    pub fn get_next_start(&self) -> Date {
        self.first.plus_days(Self::NIGHTS)
    }
}
