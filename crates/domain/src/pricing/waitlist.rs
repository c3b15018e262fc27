//! The waitlist: a first-in, first-out queue of guests who want a sold-out stay. Each guest gets
//! one offer, which is an ordinary hold.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    booking::{Booking, Guest},
    pricing::{Catalogue, Quote, QuoteRequest, RoomRequest},
    types::{
        Actor, BookingId, Code, Date, DomainError, HotelId, Principal, PrincipalId, ShortText,
        WaitlistId,
    },
};

/// Each offer run may price every waitlist request, so the size of a request is limited.
const MAX_ROOM_NIGHTS: usize = 400;

/// The stay that a guest is waiting for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitlistRequest {
    pub check_in: Date,
    pub check_out: Date,
    pub rooms: Vec<RoomRequest>,
    pub guest: Option<Guest>,
    /// The client's id for the guest. The entry is skipped while this guest has a hold at the
    /// hotel.
    pub guest_ref: Option<ShortText>,
    #[serde(default)]
    pub member: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WaitlistEntry {
    pub id: WaitlistId,
    pub hotel: Code,
    #[serde(skip_serializing)]
    #[schema(ignore, value_type = i32)]
    pub principal_id: PrincipalId,
    pub created_at: Timestamp,
    pub status: WaitlistStatus,
    pub wish: WaitlistRequest,
    /// The hold that was offered. It is paid for like any other hold.
    pub booking_id: Option<BookingId>,
    pub offer_expires_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WaitlistStatus {
    Waiting,
    Offered,
    Accepted,
    /// The offer expired, or was released.
    Missed,
    Left,
    /// The day of arrival passed.
    Lapsed,
}

/// One pass over a hotel's waitlist that offers freed rooms to its entries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct OfferRun {
    pub hotel_id: HotelId,
    pub id: i64,
}

/// Changes whenever rooms are freed during an offer run, which must then restart from the first
/// entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaitlistGeneration(pub i64);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OfferRunStep {
    Offered(BookingId),
    NobodyFits(WaitlistGeneration),
    Over,
}

impl WaitlistRequest {
    /// The number of requested rooms of each type.
    pub fn room_counts(&self) -> BTreeMap<&Code, u32> {
        let mut counts = BTreeMap::new();
        for room_type in self.rooms.iter().filter_map(|room| room.room_type.as_ref()) {
            *counts.entry(room_type).or_default() += 1;
        }
        counts
    }

    pub fn to_request(&self) -> QuoteRequest {
        QuoteRequest {
            check_in: Some(self.check_in),
            check_out: Some(self.check_out),
            rooms: self.rooms.clone(),
            guest_ref: self.guest_ref.clone(),
            member: self.member,
            ..QuoteRequest::default()
        }
    }
}

impl Catalogue {
    /// Requires that the stay is unavailable only for lack of free rooms, which is the condition
    /// for joining the waitlist.
    pub fn require_sold_out(
        &self,
        principal: &Principal,
        waitlist_request: &WaitlistRequest,
    ) -> Result<(), DomainError> {
        let request = waitlist_request.to_request();
        if waitlist_request.rooms.len() * request.resolve_stay(None)?.nights().count()
            > MAX_ROOM_NIGHTS
        {
            return Err(DomainError::invalid(
                "rooms",
                format!("at most {MAX_ROOM_NIGHTS} room-nights can be waited for"),
            ));
        }
        match self.quote(principal, &request, None) {
            Err(error) if error.allows_waitlist() => Ok(()),
            Err(error @ DomainError::InventoryUnavailable { .. }) => {
                Err(DomainError::InvalidState(format!(
                    "a stay without a price has no waitlist: {error}"
                )))
            }
            Err(error) => Err(error),
            Ok(_) => {
                Err(DomainError::InvalidState("the rooms are free: quote and hold them".into()))
            }
        }
    }

    /// Creates a hold at the current price if the whole stay is available, counting the rooms
    /// reserved for the waitlist. Also returns how many unexpired holds the principal may have.
    pub fn create_waitlist_offer(
        self,
        principal: &Principal,
        waitlist_request: &WaitlistRequest,
        existing_hold: Option<&Booking>,
    ) -> Result<(Booking, Option<u32>), DomainError> {
        // A guest has at most one hold at a hotel, and an offer must not replace one that they are
        // paying for.
        if existing_hold.is_some() {
            return Err(DomainError::InvalidState("the guest has a hold".into()));
        }
        let catalogue = Self { inventory: self.inventory.without_waitlist_reservations(), ..self };
        let quote = catalogue.quote(principal, &waitlist_request.to_request(), None)?;
        let quote = Quote { hold_seconds: catalogue.config.hotel.waitlist_offer_seconds, ..quote };
        let hold = Booking::create_hold(&quote, &Actor::waitlist(), catalogue.now)?;
        Ok((Booking { guest: waitlist_request.guest.clone(), ..hold }, quote.max_holds))
    }
}
