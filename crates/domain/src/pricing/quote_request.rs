//! Requests for a quote.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    booking::{Booking, MAX_ROOMS},
    hotel::HotelConfig,
    pricing::{CatalogueScope, Selection},
    types::{BookingId, Code, Date, DomainError, RoomId, ShortText, Stay},
};

/// A stay to price. With `booking_id`, it changes that booking, and omitted fields keep their
/// current values.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct QuoteRequest {
    pub hotel: Option<Code>,
    pub booking_id: Option<BookingId>,
    pub check_in: Option<Date>,
    pub check_out: Option<Date>,
    #[serde(default)]
    pub rooms: Vec<RoomRequest>,
    /// The client's id for the guest. A new hold replaces this guest's earlier hold.
    pub guest_ref: Option<ShortText>,
    /// A promo code. It is not allowed with `booking_id`.
    pub promo_code: Option<Code>,
    /// The extras for every room that lists none of its own.
    pub extras: Option<Vec<ExtraRequest>>,
    /// Whether the guest may book members-only plans. Roomnight does not verify this.
    #[serde(default)]
    pub member: bool,
}

/// A room to price. With `id` it changes that room of the booking; without, it is a new one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RoomRequest {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<RoomId>,
    pub room_type: Option<Code>,
    pub rate_plan: Option<Code>,
    pub adults: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub child_ages: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extras: Option<Vec<ExtraRequest>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExtraRequest {
    pub code: Code,
    /// The quantity. 1 by default.
    pub quantity: Option<u16>,
}

pub fn require_field<T>(field: impl std::fmt::Display, value: Option<T>) -> Result<T, DomainError> {
    value.ok_or_else(|| DomainError::invalid(field, "is required"))
}

impl QuoteRequest {
    pub(super) fn resolve_stay(&self, current: Option<Stay>) -> Result<Stay, DomainError> {
        Stay::new(
            require_field("check_in", self.check_in.or(current.map(|stay| stay.check_in)))?,
            require_field("check_out", self.check_out.or(current.map(|stay| stay.check_out)))?,
        )
    }

    /// The scope that is needed to price this request, which changes `booking` if that is given.
    pub fn build_scope(
        &self,
        config: &HotelConfig,
        booking: Option<&Booking>,
    ) -> Result<CatalogueScope, DomainError> {
        let current =
            || booking.into_iter().flat_map(Booking::list_active_rooms).map(|room| &room.selection);
        let room_types = self.rooms.iter().filter_map(|room| room.room_type.as_ref());
        let plans = self.rooms.iter().filter_map(|room| room.rate_plan.as_ref());
        DomainError::require_count_in_range("rooms", self.rooms.len(), 0..=MAX_ROOMS)?;
        let scope = config.build_scope(
            room_types.chain(current().map(|room| &room.room_type)),
            plans.chain(current().map(|room| &room.rate_plan)),
            self.resolve_stay(booking.map(|booking| booking.stay))?,
        );
        let promo_code = booking.map_or(&self.promo_code, |booking| &booking.promo_code);
        Ok(CatalogueScope { promo_code: promo_code.as_ref().map(Code::to_uppercase), ..scope })
    }
}

impl RoomRequest {
    pub(super) fn resolve_selection(
        &self,
        field: &str,
        current: Option<&Selection>,
    ) -> Result<Selection, DomainError> {
        let child_ages = self.child_ages.as_ref().or(current.map(|room| &room.child_ages));
        let mut child_ages = child_ages.cloned().unwrap_or_default();
        child_ages.sort_unstable();
        let room_type = self.room_type.as_ref().or(current.map(|room| &room.room_type));
        let rate_plan = self.rate_plan.as_ref().or(current.map(|room| &room.rate_plan));
        Ok(Selection {
            room_type: require_field(format_args!("{field}.room_type"), room_type)?.clone(),
            rate_plan: require_field(format_args!("{field}.rate_plan"), rate_plan)?.clone(),
            adults: require_field(
                format_args!("{field}.adults"),
                self.adults.or(current.map(|room| room.adults)),
            )?,
            child_ages,
        })
    }
}

impl From<&Selection> for RoomRequest {
    fn from(room: &Selection) -> Self {
        Self {
            room_type: Some(room.room_type.clone()),
            rate_plan: Some(room.rate_plan.clone()),
            adults: Some(room.adults),
            child_ages: Some(room.child_ages.clone()),
            ..Self::default()
        }
    }
}
