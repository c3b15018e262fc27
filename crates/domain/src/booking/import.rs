//! Importing a reservation from another system, in its current state.
//!
//! An imported booking has no operation and no card, and its payments were made outside Roomnight,
//! so nothing is charged.

use jiff::Timestamp;

use super::{Booking, BookingStatus, Guest, MAX_ROOMS, RefundStatus, Room, RoomStatus};
use crate::{
    events::EventKind,
    hotel::{BalanceTerms, HotelConfig, PaymentTerms},
    pricing::{CancellationTier, NightPrice, Penalty, Selection, Terms, require_field},
    types::{
        Amount, BookingId, Caller, ClockTime, Code, Date, DomainError, Email, LongText, Percent,
        QuoteId, RoomId, ShortText, Stay,
    },
};

const NOON: ClockTime = ClockTime::from_hour(12);
const IMPORTED_REFERENCE: &str = "imported";

/// One row of a bookings import file. The fields are named after the file's columns.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reservation {
    pub external_ref: ShortText,
    pub status: ReservationStatus,
    pub stay: Stay,
    pub selection: Selection,
    /// The number of rooms, all with the same `selection`.
    pub rooms: u16,
    pub channel: Option<Code>,
    pub guest_name: Option<ShortText>,
    pub guest_email: Option<Email>,
    pub guest_phone: Option<ShortText>,
    pub notes: Option<LongText>,
    /// The price of all rooms and nights, including every tax that Roomnight should record.
    pub total: Amount,
    pub paid: Option<Amount>,
    pub refunded: Amount,
    /// The penalty that was charged for a cancellation or a no-show.
    pub penalty: Option<Amount>,
    pub booked_on: Option<Date>,
    pub cancelled_on: Option<Date>,
    /// With `late_penalty`, cancellation terms that override those of the rate plan.
    pub free_until: Option<FreeUntil>,
    pub late_penalty: Option<Penalty>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReservationStatus {
    Confirmed,
    CheckedIn,
    CheckedOut,
    Cancelled,
    NoShow,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FreeUntil {
    Never,
    /// Cancelling is free until the end of this day, or until check-in time if it is the arrival
    /// day.
    Day(Date),
}

impl Reservation {
    pub fn count_room_nights(&self) -> usize {
        usize::from(self.rooms) * self.stay.night_count().unsigned_abs() as usize
    }

    fn validate(&self, config: &HotelConfig, today: Date) -> Result<(), DomainError> {
        use ReservationStatus::*;
        let Stay { check_in, check_out } = self.stay;
        let room_type = config.get_room_type("room_type", &self.selection.room_type)?;
        self.selection.check_with_prefix("", room_type)?;
        DomainError::require_in_range("rooms", self.rooms.into(), 1..=MAX_ROOMS)?;
        let has_ended = matches!(self.status, Cancelled | NoShow);
        let is_future = |date: Option<Date>| date.is_some_and(|date| today < date);
        let is_cancelled_before_booked =
            self.cancelled_on.zip(self.booked_on).is_some_and(|(end, on)| end < on);
        let is_early = match self.status {
            CheckedIn | NoShow => today < check_in,
            CheckedOut => today < check_out,
            Confirmed | Cancelled => false,
        };
        let checks = [
            (is_early, "status", "is too early for the dates of the stay"),
            (is_future(self.booked_on), "booked_on", "is in the future"),
            (is_future(self.cancelled_on), "cancelled_on", "is in the future"),
            (is_cancelled_before_booked, "cancelled_on", "is before booked_on"),
            (
                self.cancelled_on.is_some() && !has_ended,
                "status",
                "must be cancelled, since there is a cancelled_on",
            ),
            (
                self.penalty.is_some_and(Amount::is_positive) && !has_ended,
                "penalty",
                "is only for a cancellation or a no-show",
            ),
            (self.penalty > Some(self.total), "penalty", "is more than the total"),
            (self.refunded > self.paid.unwrap_or_default(), "refunded", "is more than was paid"),
        ];
        let failed_check = checks.into_iter().find(|(is_invalid, ..)| *is_invalid);
        failed_check
            .map_or(Ok(()), |(_, column, message)| Err(DomainError::invalid(column, message)))
    }

    fn build_terms(&self, config: &HotelConfig, is_fully_paid: bool) -> Result<Terms, DomainError> {
        let plan = config.get_rate_plan("rate_plan", &self.selection.rate_plan)?;
        let mut terms = Terms::new(plan, &config.hotel);
        // The total is already agreed, so only taxes that are included in it are kept.
        terms.taxes.retain(|tax| tax.included);
        terms.payment = match is_fully_paid {
            true => PaymentTerms::Prepaid {},
            false => PaymentTerms::PayAtHotel { balance: BalanceTerms::Desk },
        };
        if self.free_until.is_none() && self.late_penalty.is_none() {
            return Ok(terms);
        }
        let (days_before, at) = match require_field("free_until", self.free_until)? {
            FreeUntil::Never => (None, None),
            FreeUntil::Day(day) => match u16::try_from(day.days_until(self.stay.check_in)) {
                Ok(0) => (Some(0), None),
                Ok(days) => (Some(days - 1), Some(ClockTime::MIDNIGHT)),
                Err(_) => return Err(DomainError::invalid("free_until", "is after check_in")),
            },
        };
        let penalty = self.late_penalty.unwrap_or(Penalty::Percent(Percent::HUNDRED));
        penalty.check("late_penalty")?;
        terms.cancellation = vec![CancellationTier { days_before, at, penalty }];
        Ok(terms)
    }

    fn build_rooms(&self, config: &HotelConfig, terms: &Terms, sold_at: Timestamp) -> Vec<Room> {
        let currency = config.hotel.currency;
        let split_evenly =
            |amount: Amount, part_count| currency.allocate(amount, &vec![Amount(1); part_count]);
        let room = |price| {
            let prices = split_evenly(price, self.stay.nights().count());
            let nights = self.stay.nights().zip(prices);
            let nights = nights.map(|(date, amount)| NightPrice::from_rate(date, amount)).collect();
            let (id, selection) = (RoomId::new(config.id, sold_at), self.selection.clone());
            Room::new(id, selection, nights, Vec::new(), terms.clone(), currency, sold_at)
        };
        split_evenly(self.total, self.rooms.into()).into_iter().map(room).collect()
    }
}

impl Booking {
    pub fn import_reservation(
        reservation: &Reservation,
        config: &HotelConfig,
        caller: &Caller,
        now: Timestamp,
    ) -> Result<Self, DomainError> {
        use ReservationStatus::*;
        let (hotel, actor, Stay { check_in, check_out }) =
            (&config.hotel, caller.actor(), reservation.stay);
        let today = hotel.today(now);
        reservation.validate(config, today)?;
        let to_timestamp = |date, time| hotel.time_zone.timestamp_at(date, time).min(now);
        let ended_on = reservation.cancelled_on.unwrap_or(check_in);
        let sold_at = to_timestamp(reservation.booked_on.unwrap_or(check_in.min(ended_on)), NOON);
        let ended_at = to_timestamp(ended_on, NOON).max(sold_at);

        let is_active = matches!(reservation.status, Confirmed | CheckedIn | CheckedOut);
        let has_departed = is_active && (reservation.status == CheckedOut || check_out < today);
        let paid =
            reservation.paid.unwrap_or(if has_departed { reservation.total } else { Amount::ZERO });
        let retained = paid - reservation.refunded;
        let owed = if is_active {
            reservation.total
        } else {
            reservation.penalty.unwrap_or(retained.min(reservation.total))
        };
        if retained > owed {
            let [retained, owed] = [retained, owed].map(|amount| hotel.currency.format(amount));
            let message = format!(
                "leaves the hotel {retained} of the {owed} that the guest owes; put what went back in `refunded`"
            );
            return Err(DomainError::invalid("paid", message));
        }

        let id = BookingId::new(config.id, sold_at);
        let mut booking = Self {
            id,
            revision: 0,
            reference: id.reference(),
            external_ref: Some(reservation.external_ref.clone()),
            hotel: config.code.clone(),
            principal_id: caller.principal.id,
            channel: reservation
                .channel
                .clone()
                .unwrap_or_else(|| caller.principal.channel.clone()),
            quote_id: QuoteId::new(config.id, sold_at),
            status: BookingStatus::Confirmed,
            version: 1,
            created_at: sold_at,
            hold_expires_at: sold_at,
            payment_deadline: sold_at,
            guest_ref: None,
            guest: None,
            promo_code: None,
            stay: reservation.stay,
            currency: hotel.currency,
            rooms: reservation.build_rooms(
                config,
                &reservation.build_terms(config, paid >= reservation.total)?,
                sold_at,
            ),
            saved_card: None,
            due_at: None,
            erased_at: None,
            operations: Vec::new(),
            payments: Vec::new(),
            refunds: Vec::new(),
            entries: Vec::new(),
            guest_holds_another: false,
            new_events: Vec::new(),
        };
        booking.post_charge_adjustment(sold_at);
        booking.import_payments(paid, reservation.refunded, (sold_at, ended_at));
        if !is_active {
            let (status, event) = match reservation.status {
                NoShow => (RoomStatus::NoShow, EventKind::NoShow),
                _ => (RoomStatus::Cancelled, EventKind::Cancelled),
            };
            let prices: Vec<_> = booking.rooms.iter().map(Room::get_base_price).collect();
            let rooms = booking.rooms.iter_mut().zip(owed.allocate(&prices));
            rooms.for_each(|(room, penalty)| room.deactivate(status, penalty));
            booking.version += 1;
            booking.post_charge_adjustment(ended_at);
            booking.record_event(event, &actor, ended_at).set_amount(owed);
        } else if has_departed || reservation.status == CheckedIn {
            for room in &mut booking.rooms {
                room.checked_in_at = Some(to_timestamp(check_in, hotel.check_in_time));
                room.checked_out_at =
                    has_departed.then(|| to_timestamp(check_out, hotel.check_out_time));
            }
        }
        booking.update_status_from_rooms();
        booking.record_event(EventKind::Imported, &actor, now);
        // Personal data that is past its retention period is never stored.
        if check_out < today.plus_days(-hotel.retention_days.cast_signed()) {
            booking.erased_at = Some(now);
        } else {
            booking.import_guest(reservation, caller, now)?;
        }
        booking.schedule_due_work(now);
        Ok(booking)
    }

    /// Records the payment and the refund that were made before the import.
    fn import_payments(
        &mut self,
        paid: Amount,
        refunded: Amount,
        (paid_at, refunded_at): (Timestamp, Timestamp),
    ) {
        if !paid.is_positive() {
            return;
        }
        let payment = self.add_payment(None, paid, paid_at);
        payment.reference = IMPORTED_REFERENCE.parse().ok();
        let payment_id = payment.id;
        self.post_payment(0, paid_at);
        if refunded.is_positive() {
            let index =
                self.add_refund(payment_id, None, refunded, IMPORTED_REFERENCE, refunded_at);
            self.refunds[index].reference = IMPORTED_REFERENCE.parse().ok();
            self.set_refund_status(index, RefundStatus::Settled, refunded_at);
        }
    }

    /// Stores the guest's details and notes. A `Guest` requires an e-mail address, so without one
    /// the name is stored on the rooms.
    fn import_guest(
        &mut self,
        reservation: &Reservation,
        caller: &Caller,
        now: Timestamp,
    ) -> Result<(), DomainError> {
        let mut notes = Vec::from_iter(reservation.notes.as_ref().map(LongText::to_string));
        if let Some(email) = reservation.guest_email.clone() {
            let missing_name_error =
                || DomainError::invalid("guest_name", "is required with a guest_email");
            let name = reservation.guest_name.clone().ok_or_else(missing_name_error)?;
            self.guest = Some(Guest { name, email, phone: reservation.guest_phone.clone() });
        } else {
            self.rooms
                .iter_mut()
                .for_each(|room| room.guest_name.clone_from(&reservation.guest_name));
            notes.extend(reservation.guest_phone.iter().map(|phone| format!("Phone: {phone}")));
        }
        for note in notes {
            self.record_event(EventKind::Noted, &caller.actor(), now).set_detail(Some(note));
        }
        Ok(())
    }
}
