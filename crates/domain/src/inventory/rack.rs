//! The room rack: a hotel's physical rooms, with their assignments and outages.

use std::{collections::BTreeMap, fmt};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    booking::{Booking, BookingStatus, CaseDetails, CaseKind},
    hotel::{Capacity, DateRange, HotelConfig, InventoryRecalculation},
    types::{BookingId, Code, Date, DomainError, ShortText},
};

pub const MAX_PHYSICAL_ROOMS: i64 = 10_000;
const MAX_OUTAGES: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PhysicalRoom {
    /// The room types for which the room can be assigned. An upgrade counts against the first type.
    #[schema(min_items = 1, max_items = 10)]
    pub room_types: Vec<Code>,
    pub floor: Option<ShortText>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Housekeeping {
    Inspected,
    Clean,
    /// Also set automatically when the room's guest checks out or moves.
    Dirty,
}

/// Nights on which a room is out of order.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Outage {
    pub from: Date,
    pub through: Date,
    pub reason: ShortText,
}

/// Nights on which a room is assigned to a booking.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RackAssignment {
    pub from: Date,
    pub through: Date,
    #[serde(flatten)]
    pub booking: BookingSummary,
}

/// What staff need in order to recognize a booking.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct BookingSummary {
    pub booking_id: BookingId,
    pub reference: String,
    pub guest_name: Option<String>,
    pub status: BookingStatus,
}

impl fmt::Display for BookingSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.guest_name.as_ref().unwrap_or(&self.reference), self.booking_id)
    }
}

/// A physical room, with its outages and assignments in a range of dates.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RackRoom {
    pub code: Code,
    #[serde(flatten)]
    pub settings: PhysicalRoom,
    pub housekeeping: Housekeeping,
    /// The booking whose guests are in the room now, regardless of the requested dates.
    pub occupant: Option<BookingSummary>,
    pub out_of_order: Vec<Outage>,
    pub bookings: Vec<RackAssignment>,
}

/// Some of a hotel's rooms, in the order of their codes, with numbers compared by value.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Rack(pub Vec<RackRoom>);

impl Rack {
    pub fn find_room(&self, code: &Code) -> Option<&RackRoom> {
        self.0.iter().find(|room| room.code == *code)
    }

    /// Replaces the rack's assignments and occupants for `booking` with the booking's current ones.
    pub(crate) fn replace_assignments(&mut self, booking: &Booking) {
        let summary = BookingSummary {
            booking_id: booking.id,
            reference: booking.reference.clone(),
            guest_name: booking.get_guest_name().map(ToString::to_string),
            status: booking.status,
        };
        let occupied = booking.list_occupied_rooms();
        for room in &mut self.0 {
            room.bookings.retain(|it| it.booking.booking_id != booking.id);
            for it in booking.list_active_assignments().filter(|it| it.room == room.code) {
                let (from, through) = (it.from, it.through);
                room.bookings.push(RackAssignment { from, through, booking: summary.clone() });
            }
            room.occupant.take_if(|occupant| occupant.booking_id == booking.id);
            if occupied.contains(&room.code) {
                room.occupant = Some(summary.clone());
            }
        }
    }
}

impl PhysicalRoom {
    pub fn check(&self, config: &HotelConfig) -> Result<(), DomainError> {
        DomainError::require_count_in_range("room_types", self.room_types.len(), 1..=10)?;
        for (index, code) in self.room_types.iter().enumerate() {
            config.get_room_type("room_types", code)?;
            if self.room_types[..index].contains(code) {
                return Err(DomainError::invalid("room_types", format!("{code} is listed twice")));
            }
        }
        Ok(())
    }
}

impl Outage {
    fn nights(&self) -> DateRange {
        DateRange { from: self.from, through: self.through }
    }
}

impl RackAssignment {
    fn nights(&self) -> DateRange {
        DateRange { from: self.from, through: self.through }
    }
}

impl RackRoom {
    pub fn find_outage(&self, night: Date) -> Option<&Outage> {
        self.out_of_order.iter().find(|it| it.nights().contains(night))
    }

    /// The booking to which the room is assigned for `night`.
    pub fn find_booking(&self, night: Date) -> Option<&BookingSummary> {
        Some(&self.bookings.iter().find(|it| it.nights().contains(night))?.booking)
    }

    /// The first assignment within `nights` that belongs to a booking other than `booking_id`.
    pub(crate) fn find_other_assignment(
        &self,
        nights: DateRange,
        booking_id: BookingId,
    ) -> Option<&RackAssignment> {
        self.bookings
            .iter()
            .find(|it| it.booking.booking_id != booking_id && it.nights().overlaps(nights))
    }

    /// The assignments that overlap one of the room's outages.
    pub fn list_displaced(&self) -> impl Iterator<Item = &RackAssignment> {
        let is_displaced = |it: &&RackAssignment| {
            self.out_of_order.iter().any(|outage| outage.nights().overlaps(it.nights()))
        };
        self.bookings.iter().filter(is_displaced)
    }

    /// Why the room is unavailable on `nights`, ignoring the assignments of `booking_id`.
    pub(crate) fn describe_conflict(
        &self,
        nights: DateRange,
        booking_id: BookingId,
    ) -> Option<String> {
        if let Some(outage) = self.out_of_order.iter().find(|it| it.nights().overlaps(nights)) {
            let Outage { from, through, .. } = outage;
            return Some(format!("{} is out of order from {from} through {through}", self.code));
        }
        let RackAssignment { from, through, booking } =
            self.find_other_assignment(nights, booking_id)?;
        Some(format!("{} is given to {booking} from {from} through {through}", self.code))
    }

    /// Describes the room's occupant. `None` if the room is vacant or occupied by `booking_id`.
    pub(crate) fn describe_occupant(&self, booking_id: Option<BookingId>) -> Option<String> {
        let occupant = self.occupant.as_ref().filter(|it| Some(it.booking_id) != booking_id)?;
        Some(format!("{} is occupied until {occupant} checks out or is moved", self.code))
    }

    /// The sort key for choosing a room, where lower is better. It prefers a room that is ready if
    /// the guest arrives today, then one that serves fewer room types, then one with the fewest
    /// empty nights before `nights`.
    pub(crate) fn get_sort_key(&self, nights: DateRange, today: Date) -> impl Ord {
        let earlier = self.bookings.iter().filter(|it| it.through < nights.from);
        let gap = earlier.map(|it| it.through.days_until(nights.from)).min().unwrap_or(i32::MAX);
        let readiness = (self.occupant.is_some(), self.housekeeping);
        ((nights.from <= today).then_some(readiness), self.settings.room_types.len(), gap)
    }

    /// Replaces the room's outages. Bookings on those nights keep their assignment until staff move
    /// them.
    pub fn set_outages(&mut self, outages: &[Outage], today: Date) -> Result<(), DomainError> {
        DomainError::require_count_in_range("periods", outages.len(), 0..=MAX_OUTAGES)?;
        self.out_of_order.clear();
        for (index, outage) in outages.iter().enumerate() {
            let field = format!("periods[{index}].through");
            let (first, last) = (outage.from.max(today), today.plus_days(1825));
            DomainError::require_in_range(&field, outage.through, first..=last)?;
            let outage = Outage { from: first, ..outage.clone() };
            if self.out_of_order.iter().any(|earlier| earlier.nights().overlaps(outage.nights())) {
                return Err(DomainError::invalid(field, "overlaps an earlier period"));
            }
            self.out_of_order.push(outage);
        }
        Ok(())
    }

    /// Fails if the room is occupied, or is assigned within the dates for which it was loaded.
    pub fn require_vacant(&self) -> Result<(), DomainError> {
        let assigned = self.bookings.first().map(|RackAssignment { booking, through, .. }| {
            format!("{} is given to {booking} through {through}; move that guest first", self.code)
        });
        let reason = assigned.or_else(|| self.describe_occupant(None));
        reason.map_or(Ok(()), |reason| Err(DomainError::RoomUnavailable(reason)))
    }

    /// Returns a case for each booking that the room's outages displace, and that `old_outages` did
    /// not.
    pub fn build_displacement_cases(
        &self,
        old_outages: &[Outage],
        hotel: &Code,
        now: Timestamp,
    ) -> Vec<CaseDetails> {
        let old = Self { out_of_order: old_outages.to_vec(), ..self.clone() };
        let displaced = self
            .list_displaced()
            .filter(|it| old.list_displaced().all(|old_assignment| old_assignment != *it));
        let by_booking: BTreeMap<_, _> = displaced.map(|it| (it.booking.booking_id, it)).collect();
        let report = |RackAssignment { from, through, booking }: &RackAssignment| CaseDetails {
            kind: CaseKind::RoomShortage,
            subject: format!("{hotel}/{}/{now}/{}", self.code, booking.booking_id),
            booking_id: Some(booking.booking_id),
            summary: format!(
                "Room {} is out of order, and {booking} has it from {from} through {through}.",
                self.code
            ),
            advice: "Assign the guest another room. If none is free, upgrade a guest, walk one to \
                     another hotel, or put the room back in order."
                .into(),
        };
        by_booking.into_values().map(report).collect()
    }

    /// Yields each out-of-order night from `today` on, once for each of the room's types.
    fn list_outage_nights(&self, today: Date) -> impl Iterator<Item = (Code, Date)> {
        let dates = self
            .out_of_order
            .iter()
            .flat_map(move |it| it.from.max(today).iter_through(it.through));
        dates.flat_map(|date| self.settings.room_types.iter().map(move |code| (code.clone(), date)))
    }
}

impl HotelConfig {
    /// The recalculation that is needed when a room changes from `old` to `new`. `others` holds the
    /// hotel's other rooms that have outages.
    pub fn build_outage_recalculation(
        &self,
        old: Option<&RackRoom>,
        new: Option<&RackRoom>,
        others: &Rack,
        now: Timestamp,
    ) -> InventoryRecalculation {
        let today = self.hotel.today(now);
        let affected = old.into_iter().chain(new).flat_map(|room| room.list_outage_nights(today));
        let mut counts: BTreeMap<_, _> = affected.map(|night| (night, 0)).collect();
        for night in others.0.iter().chain(new).flat_map(|room| room.list_outage_nights(today)) {
            counts.entry(night).and_modify(|count| *count += 1);
        }
        let edit = |count| Capacity { out_of_order: Some(count), ..Capacity::default() };
        self.build_recalculation(
            counts.into_iter().map(|(night, count)| (night, edit(count))).collect(),
        )
    }
}
