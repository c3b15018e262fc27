//! Totals of an import's new bookings, for comparison with the source system.

use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    booking::{Booking, BookingStatus},
    types::Amount,
};

/// The sums over the added bookings that have one status.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
pub struct StatusTotals {
    pub status: BookingStatus,
    pub bookings: usize,
    /// Room nights: two rooms for three nights are six.
    pub nights: usize,
    /// The number of adults and children.
    pub guests: usize,
    /// The price of the stays, cancelled ones included.
    pub total: Amount,
    pub penalty: Amount,
    pub paid: Amount,
    pub refunded: Amount,
    pub balance_due: Amount,
}

/// One entry for each status that occurs, in the order of the booking lifecycle.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct ImportTotals(pub Vec<StatusTotals>);

impl ImportTotals {
    pub fn add_booking(&mut self, booking: &Booking) {
        let status = booking.status;
        let position = self.0.binary_search_by_key(&(status as u8), |totals| totals.status as u8);
        let index = position.unwrap_or_else(|index| {
            self.0.insert(index, StatusTotals::new(status));
            index
        });
        let (totals, account) = (&mut self.0[index], booking.get_account());
        totals.bookings += 1;
        for room in &booking.rooms {
            totals.nights += room.nights.len();
            totals.guests += usize::from(room.selection.adults) + room.selection.child_ages.len();
            totals.total = totals.total + room.total;
        }
        totals.penalty = totals.penalty + account.penalty;
        totals.paid = totals.paid + account.paid;
        totals.refunded = totals.refunded + account.refunded;
        totals.balance_due = totals.balance_due + account.balance_due;
    }
}

impl StatusTotals {
    fn new(status: BookingStatus) -> Self {
        let [total, penalty, paid, refunded, balance_due] = [Amount::ZERO; 5];
        let [bookings, nights, guests] = [0; 3];
        Self { status, bookings, nights, guests, total, penalty, paid, refunded, balance_due }
    }
}
