//! How a skipped row differs from the booking that already has its `external_ref`.

use std::collections::BTreeSet;

use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    booking::{Booking, BookingStatus, Reservation, ReservationStatus, Room},
    pricing::Selection,
    types::{Amount, BookingId, ShortText},
};

const MAX_LISTED_ROWS: usize = 1000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct ColumnDifference {
    pub column: &'static str,
    /// The row's value.
    pub file: String,
    /// The booking's current value, which the import leaves unchanged.
    pub booking: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct DifferingRow {
    /// The row number, as a spreadsheet shows it.
    pub row: u32,
    pub external_ref: ShortText,
    pub booking_id: BookingId,
    pub differences: Vec<ColumnDifference>,
}

/// The skipped rows that differ from their bookings.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct DifferingRows {
    pub count: usize,
    /// The first 1,000 differing rows.
    pub items: Vec<DifferingRow>,
}

impl DifferingRows {
    pub fn compare_row(&mut self, row: u32, reservation: &Reservation, booking: &Booking) {
        let differences = list_differences(reservation, booking);
        if differences.is_empty() {
            return;
        }
        self.count += 1;
        if self.items.len() < MAX_LISTED_ROWS {
            let external_ref = reservation.external_ref.clone();
            self.items.push(DifferingRow {
                row,
                external_ref,
                booking_id: booking.id,
                differences,
            });
        }
    }
}

/// Optional columns are compared only where the row has a value.
fn list_differences(row: &Reservation, booking: &Booking) -> Vec<ColumnDifference> {
    let mut differences = Vec::new();
    let mut compare = |column, file: Option<String>, booking: String| {
        let file = file.filter(|file| *file != booking);
        differences.extend(file.map(|file| ColumnDifference { column, file, booking }));
    };
    let mut rooms: Vec<&Room> = booking.list_active_rooms().collect();
    if rooms.is_empty() {
        rooms.extend(&booking.rooms);
    }

    let status = find_differing_status(row.status, booking.status);
    compare("status", format_value(status), booking.status.to_string());
    compare("check_in", Some(row.stay.check_in.to_string()), booking.stay.check_in.to_string());
    compare("check_out", Some(row.stay.check_out.to_string()), booking.stay.check_out.to_string());
    compare("rooms", Some(row.rooms.to_string()), rooms.len().to_string());
    for (column, format) in SELECTION_COLUMNS {
        let values: BTreeSet<_> = rooms.iter().map(|room| format(&room.selection)).collect();
        compare(column, Some(format(&row.selection)), Vec::from_iter(values).join(", "));
    }
    compare("channel", format_value(row.channel.as_ref()), booking.channel.to_string());

    let (account, currency) = (booking.get_account(), booking.currency);
    let total: Amount = rooms.iter().map(|room| room.total).sum();
    for (column, file, stored) in [
        ("total", Some(row.total), total),
        ("paid", row.paid, account.paid),
        ("refunded", Some(row.refunded).filter(|amount| amount.is_positive()), account.refunded),
        ("penalty", row.penalty, account.penalty),
    ] {
        compare(column, file.map(|amount| currency.format(amount)), currency.format(stored));
    }

    if booking.erased_at.is_none() {
        let guest = booking.guest.as_ref();
        let name = format_value(booking.get_guest_name()).unwrap_or_default();
        compare("guest_name", format_value(row.guest_name.as_ref()), name);
        let email = format_value(guest.map(|guest| &guest.email)).unwrap_or_default();
        compare("guest_email", format_value(row.guest_email.as_ref()), email);
        // Without an e-mail address, the import keeps the phone number only in a note.
        if let Some(guest) = guest {
            let phone = format_value(guest.phone.as_ref()).unwrap_or_default();
            compare("guest_phone", format_value(row.guest_phone.as_ref()), phone);
        }
    }
    differences
}

type FormatSelection = fn(&Selection) -> String;

const SELECTION_COLUMNS: [(&str, FormatSelection); 4] = [
    ("room_type", |selection| selection.room_type.to_string()),
    ("rate_plan", |selection| selection.rate_plan.to_string()),
    ("adults", |selection| selection.adults.to_string()),
    ("child_ages", |selection| {
        selection.child_ages.iter().map(u8::to_string).collect::<Vec<_>>().join(" ")
    }),
];

/// The row's status, unless the booking has that status or one that follows it in a normal stay.
fn find_differing_status(row: ReservationStatus, stored: BookingStatus) -> Option<BookingStatus> {
    use BookingStatus::*;
    let (status, later_statuses): (_, &[_]) = match row {
        ReservationStatus::Confirmed => (Confirmed, &[CheckedIn, Completed]),
        ReservationStatus::CheckedIn => (CheckedIn, &[Completed]),
        ReservationStatus::CheckedOut => (Completed, &[]),
        ReservationStatus::Cancelled => (Cancelled, &[]),
        ReservationStatus::NoShow => (NoShow, &[]),
    };
    (status != stored && !later_statuses.contains(&stored)).then_some(status)
}

fn format_value(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}
