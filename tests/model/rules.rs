//! The booking model. It stores no counts: it applies an action to a copy, recounts, and keeps the
//! copy if no night is oversold.

use roomnight_domain::{
    booking::BookingStatus::{self, *},
    payment::OperationState,
};

use super::{
    booking::{Booking, OperationParams},
    commands::*,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rejection {
    SoldOut,
    BelowSold,
    WrongState,
    InProgress,
    HoldExpired,
    ExceedsPaid,
}

/// `(sellable, held, confirmed)`, by room type and then by night.
pub type Nights = Vec<(i32, i32, i32)>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Summary {
    pub status: BookingStatus,
    pub operations: Vec<OperationState>,
    pub paid: i64,
    pub refunded: i64,
    pub refund_due: i64,
}

#[derive(Clone)]
pub struct Model {
    sellable: Vec<i32>,
    bookings: Vec<Booking>,
}

impl Stay {
    fn get_night_indexes(self) -> std::ops::Range<usize> {
        let first = self.room_type * NIGHTS + self.first_night;
        first..first + self.nights
    }
}

impl Default for Model {
    fn default() -> Self {
        Self { sellable: vec![ROOMS; ROOM_TYPES.len() * NIGHTS], bookings: Vec::new() }
    }
}

impl Model {
    /// Returns `action` with its offsets replaced by indexes, or `None` if it has no target.
    pub fn resolve_indexes(&self, action: Action) -> Option<Action> {
        let Action::On(offset_from_end, mut booking_action) = action else { return Some(action) };
        let index = self.bookings.len().checked_sub(1)?.saturating_sub(offset_from_end);
        if let BookingAction::Step(offset_from_end, step) = booking_action {
            let fits = |job| match job {
                OperationParams::Pay | OperationParams::Change { .. } => {
                    PAYMENT_STEPS.contains(&step)
                }
                OperationParams::Cancel => step == Step::FreeRooms,
                OperationParams::Refund => matches!(step, Step::SendRefund | Step::FailRefund),
            };
            let operations = self.bookings[index].operations.iter().enumerate().rev();
            booking_action = BookingAction::Step(
                operations.filter(|(_, it)| fits(it.job)).take(offset_from_end + 1).last()?.0,
                step,
            );
        }
        Some(Action::On(index, booking_action))
    }

    pub fn apply(&mut self, action: Action) -> Result<(), Rejection> {
        let mut next = self.clone();
        let answer = next.apply_unchecked(action);
        if next
            .count_nights()
            .iter()
            .any(|(sellable, held, confirmed)| held + confirmed > *sellable)
        {
            return match action {
                Action::Capacity { .. } => Err(Rejection::BelowSold),
                // The authorization arrived after the rooms were resold, so the payment times out.
                Action::On(index, BookingAction::Step(operation, _)) => {
                    self.apply(Action::On(index, BookingAction::Step(operation, Step::TimeOut)))
                }
                _ => Err(Rejection::SoldOut),
            };
        }
        answer.map(|()| *self = next)
    }

    fn apply_unchecked(&mut self, action: Action) -> Result<(), Rejection> {
        let is_replaceable = |booking: &Booking, guest: Option<u8>| {
            guest.is_some() && booking.guest == guest && booking.is_replaceable()
        };
        match action {
            Action::Capacity { stay, rooms } => self.sellable[stay.get_night_indexes()].fill(rooms),
            Action::Hold { stay, rooms, guest } => {
                let earlier =
                    self.bookings.iter_mut().filter(|booking| is_replaceable(booking, guest));
                earlier.for_each(Booking::release);
                self.bookings.push(Booking::hold(stay, rooms, guest));
            }
            Action::On(index, booking_action) => {
                let was_replaceable = self.bookings[index].is_replaceable();
                self.bookings[index].apply(booking_action)?;
                let Booking { guest, status, .. } = self.bookings[index];
                // A decline on an older booking does not release a booking that already waits for
                // its guest.
                let guest = guest.filter(|_| !was_replaceable || status == Held);
                let is_other_hold = |(other, booking): (usize, &Booking)| {
                    other != index && (booking.guest, booking.status) == (guest, Held)
                };
                if is_replaceable(&self.bookings[index], guest)
                    && self.bookings.iter().enumerate().any(is_other_hold)
                {
                    self.bookings[index].release();
                }
            }
        }
        Ok(())
    }

    pub fn count_nights(&self) -> Nights {
        let mut nights: Nights = self.sellable.iter().map(|sellable| (*sellable, 0, 0)).collect();
        for booking in &self.bookings {
            let (own, rooms) = (booking.stay.get_night_indexes(), booking.rooms);
            match booking.status {
                Held | PendingPayment => own.clone().for_each(|cell| nights[cell].1 += rooms),
                Confirmed => own.clone().for_each(|cell| nights[cell].2 += rooms),
                _ => {}
            }
            if let Some(OperationParams::Change { to, is_holding: true }) =
                booking.find_pending_payment().map(|it| it.job)
            {
                to.get_night_indexes()
                    .filter(|cell| !own.contains(cell))
                    .for_each(|cell| nights[cell].1 += rooms);
            }
        }
        nights
    }

    /// A hold with a guest is excluded: until it is freed, it still replaces that guest's other
    /// hold.
    pub fn has_just_expired(&self, action: Action) -> bool {
        matches!(action, Action::On(index, BookingAction::Expire) if self.bookings[index].guest.is_none())
    }

    pub fn count_bookings(&self) -> usize {
        self.bookings.len()
    }

    pub fn get_summary(&self, index: usize) -> Summary {
        let Booking { status, ref operations, paid, refunded, refund_due, .. } =
            self.bookings[index];
        let operations = operations.iter().map(|operation| operation.state).collect();
        Summary { status, operations, paid, refunded, refund_due }
    }
}
