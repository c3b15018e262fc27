//! The names of the hotels in a list of bookings.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use roomnight_domain::{
    booking::Booking,
    types::{Code, ShortText},
};

use crate::{auth::StaffSession, response::Result, state::Console};

pub(crate) struct HotelNames(BTreeMap<Code, ShortText>);

impl HotelNames {
    pub fn get_name<'a>(&'a self, booking: &'a Booking) -> &'a str {
        self.0.get(&booking.hotel).map_or(booking.hotel.as_str(), ShortText::as_str)
    }
}

impl Console {
    pub(crate) async fn load_hotel_names(
        &self,
        session: &StaffSession,
        bookings: &[Booking],
    ) -> Result<HotelNames> {
        let codes: BTreeSet<_> = bookings.iter().map(|booking| booking.hotel.clone()).collect();
        let hotels =
            try_join_all(codes.iter().map(|code| self.ledger().hotel(&session.caller, code)))
                .await?;
        Ok(HotelNames(codes.into_iter().zip(hotels.into_iter().map(|hotel| hotel.name)).collect()))
    }
}
