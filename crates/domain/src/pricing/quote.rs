//! Quotes for a new stay, or for a change to a booking. A quote reserves no inventory.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::calculation::QuoteCalculation;
use crate::{
    booking::{Booking, ChangePrice, MAX_ROOMS, Room},
    hotel::{HotelConfig, ScarceHold},
    inventory::{Inventory, InventoryDelta, InventoryUsage},
    pricing::{
        Catalogue, CatalogueRevision, CatalogueScope, ExtraRequest, QuoteRequest, RoomRequest,
    },
    types::{
        BookingId, Code, Currency, DomainError, Principal, PrincipalId, QuoteId, Role, ShortText,
        Stay, add_seconds,
    },
};

/// A price and terms that are valid until `expires_at`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quote {
    pub id: QuoteId,
    pub hotel: Code,
    pub principal_id: PrincipalId,
    pub channel: Code,
    pub guest_ref: Option<ShortText>,
    pub member: bool,
    pub promo_code: Option<Code>,
    pub expires_at: Timestamp,
    /// The revision at which the restrictions were checked, and the hotel's next midnight. The
    /// check is valid until the revision changes or that time passes.
    pub checked: (CatalogueRevision, Timestamp),
    pub hold_seconds: u32,
    pub scarce_hold: Option<ScarceHold>,
    /// How many unexpired holds the principal may have at the hotel.
    pub max_holds: Option<u32>,
    pub payment_grace_seconds: u32,
    pub currency: Currency,
    pub stay: Stay,
    pub rooms: Vec<Room>,
    /// The room types that availability depends on: those of `rooms`, and those in their room
    /// groups.
    pub room_types: BTreeSet<Code>,
    pub change: Option<QuotedChange>,
}

/// The booking that a quote changes, its version when it was quoted, and the price of the change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct QuotedChange {
    pub booking_id: BookingId,
    pub version: i32,
    pub price: ChangePrice,
}

impl Quote {
    pub(crate) fn require_not_expired(&self, now: Timestamp) -> Result<(), DomainError> {
        (now < self.expires_at).ok_or(DomainError::QuoteExpired)
    }

    /// Whether the restrictions must be checked again, because the revision or the hotel's date has
    /// changed.
    pub fn needs_restriction_check(&self, revision: CatalogueRevision, now: Timestamp) -> bool {
        let (checked, until) = self.checked;
        revision != checked || now >= until
    }

    pub fn build_scope(&self, config: &HotelConfig) -> CatalogueScope {
        config.build_scope(
            &self.room_types,
            self.rooms.iter().map(|room| &room.selection.rate_plan),
            self.stay,
        )
    }

    /// Shortens the hold if it would leave any of its nights nearly full.
    pub fn apply_low_inventory_hold_ttl(&mut self, inventory: &Inventory, now: Timestamp) {
        let Some(ScarceHold { rooms_left, seconds }) = self.scarce_hold else { return };
        let demand = InventoryUsage::from_held(&self.rooms);
        let left = |delta: InventoryDelta| {
            inventory.count_free_after(&demand, delta.room_type, delta.date, &self.channel, now)
        };
        if demand.deltas().map(left).any(|left| left <= rooms_left.into()) {
            self.hold_seconds = self.hold_seconds.min(seconds);
        }
    }

    /// A request that quotes the same stay as a new booking.
    pub fn to_request(&self) -> QuoteRequest {
        let room = |room: &Room| RoomRequest {
            extras: Some(room.extras.iter().map(ExtraRequest::from).collect()),
            ..(&room.selection).into()
        };
        QuoteRequest {
            check_in: Some(self.stay.check_in),
            check_out: Some(self.stay.check_out),
            rooms: self.rooms.iter().map(room).collect(),
            promo_code: self.promo_code.clone(),
            member: self.member,
            ..QuoteRequest::default()
        }
    }
}

impl Catalogue {
    /// Prices a new stay. The inventory used by the hold `replaces` counts as free.
    pub fn quote(
        &self,
        principal: &Principal,
        request: &QuoteRequest,
        replaces: Option<&Booking>,
    ) -> Result<Quote, DomainError> {
        DomainError::require_count_in_range("rooms", request.rooms.len(), 1..=MAX_ROOMS)?;
        let mut calculation =
            QuoteCalculation::new(self, request, request.resolve_stay(None)?, None);
        let rooms = calculation.price_rooms()?;
        let promo_code = request.promo_code.as_ref().map(Code::to_uppercase);
        let mut demand = InventoryUsage::from_held(&rooms).with_promo_code(promo_code.as_ref());
        demand.subtract(replaces.map(Booking::get_inventory_usage).unwrap_or_default());
        let quote = Quote {
            guest_ref: request.guest_ref.clone(),
            promo_code,
            ..self.new_quote(principal, request, calculation.stay, rooms)
        };
        self.require_allowed(&quote, None)?;
        calculation.require_available(&demand, &principal.channel)?;
        Ok(quote)
    }

    /// Prices a change. Kept nights keep their rate and need no availability.
    pub fn quote_change(
        &self,
        principal: &Principal,
        request: &QuoteRequest,
        booking: &Booking,
    ) -> Result<Quote, DomainError> {
        booking.require_modifiable()?;
        if request.promo_code.is_some() {
            return Err(DomainError::invalid("promo_code", "is only for a new stay"));
        }
        let added = request.rooms.iter().filter(|room| room.id.is_none()).count();
        DomainError::require_count_in_range(
            "rooms",
            booking.list_active_rooms().count() + added,
            1..=MAX_ROOMS,
        )?;
        let mut calculation = QuoteCalculation::new(
            self,
            request,
            request.resolve_stay(Some(booking.stay))?,
            Some(booking),
        );
        booking.require_stay_allowed(calculation.stay, self.now)?;
        let mut rooms = booking.apply_penalty_floors(&calculation.price_rooms()?, self.now);
        // An erasure does not delete quotes, so a quote must not contain guest names.
        rooms.iter_mut().for_each(|room| room.guest_name = None);
        let price = booking.compute_change_price(&rooms, self.now);
        let mut demand = InventoryUsage::from_change(&booking.rooms, &rooms);
        demand.subtract(booking.get_inventory_usage());
        // Whoever asks for the change, the booking stays in its own channel.
        let quote = Quote {
            channel: booking.channel.clone(),
            change: Some(QuotedChange { booking_id: booking.id, version: booking.version, price }),
            ..self.new_quote(principal, request, calculation.stay, rooms)
        };
        self.require_allowed(&quote, Some(booking))?;
        calculation.require_available(&demand, &booking.channel)?;
        Ok(quote)
    }

    fn new_quote(
        &self,
        principal: &Principal,
        request: &QuoteRequest,
        stay: Stay,
        rooms: Vec<Room>,
    ) -> Quote {
        let HotelConfig { id, code, hotel, .. } = &*self.config;
        Quote {
            id: QuoteId::new(*id, self.now),
            hotel: code.clone(),
            principal_id: principal.id,
            channel: principal.channel.clone(),
            guest_ref: None,
            member: request.member,
            promo_code: None,
            expires_at: add_seconds(self.now, hotel.quote_seconds),
            checked: (self.revision, hotel.next_midnight(self.now)),
            hold_seconds: hotel.hold_seconds,
            scarce_hold: hotel.scarce_hold,
            max_holds: (principal.role == Role::Booking).then_some(hotel.max_holds_per_principal),
            payment_grace_seconds: hotel.payment_grace_seconds,
            currency: hotel.currency,
            stay,
            room_types: self
                .config
                .expand_room_groups(rooms.iter().map(|room| &room.selection.room_type)),
            rooms,
            change: None,
        }
    }
}
