//! Search criteria: a stay and a party, independent of any hotel.

use jiff::{Timestamp, tz::Offset};

use crate::{
    booking::MAX_ROOMS,
    pricing::{Guests, QuoteRequest, Selection},
    types::{Code, DomainError, Stay},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SearchCriteria {
    pub stay: Stay,
    /// The number of adults in each room.
    pub adults: u16,
    pub child_ages: Vec<u8>,
    pub rooms: u16,
    pub member: bool,
}

/// The criteria of a request for which `hotel` had no free room.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SoldOutQuery {
    pub hotel: Code,
    pub criteria: SearchCriteria,
}

impl SearchCriteria {
    /// The criteria of a request for a new stay. If the rooms' parties differ, the largest party is
    /// used for every room.
    pub fn from_request(request: &QuoteRequest) -> Option<Self> {
        let rooms = request.rooms.iter().filter_map(|room| room.resolve_selection("", None).ok());
        let Selection { adults, child_ages, .. } =
            rooms.max_by_key(|room| room.guests().person_count())?;
        let (stay, rooms) =
            (request.resolve_stay(None).ok()?, request.rooms.len().try_into().ok()?);
        Some(Self { stay, adults, child_ages, rooms, member: request.member })
    }

    pub fn check(&self, now: Timestamp) -> Result<(), DomainError> {
        const WESTERNMOST: Offset = Offset::constant(-12);
        DomainError::require_in_range("rooms", self.rooms.into(), 1..=MAX_ROOMS)?;
        if self.stay.check_in.civil() < WESTERNMOST.to_datetime(now).date() {
            return Err(DomainError::invalid("check_in", "is in the past"));
        }
        Selection::check_guests("", self.adults, &self.child_ages)
    }

    pub(super) fn guests(&self) -> Guests<'_> {
        Guests { adults: self.adults, child_ages: &self.child_ages }
    }
}
