//! The page that lists one day's arrivals, departures and stayovers.

use askama::Template;
use axum::{http::StatusCode, routing::get};
use roomnight_domain::{
    booking::{Booking, BookingStatus, Room},
    types::Date,
};

use super::context::HotelContext;
use crate::{
    display,
    fields::Fields,
    layout::Layout,
    paths::build_booking_path,
    response::{Result, render},
    state::Routes,
};

const MAX_BOOKINGS: u16 = 2000;

pub(super) fn routes() -> Routes {
    Routes::new().route("/today", get(show_today))
}

#[derive(Template)]
#[template(path = "hotel/today.html")]
struct TodayPage<'a> {
    layout: Layout,
    context: &'a HotelContext,
    day: Date,
    lists: [BookingList<'a>; 3],
    is_truncated: bool,
}

type RoomPredicate = fn(&Room) -> bool;

struct BookingList<'a> {
    title: &'static str,
    /// The predicate for rooms that the front desk still has to process, and their label.
    pending: Option<(RoomPredicate, &'static str)>,
    bookings: Vec<&'a Booking>,
}

impl BookingList<'_> {
    fn format_progress(&self) -> String {
        let Some((is_pending, label)) = self.pending else { return "bookings".into() };
        let live = self.bookings.iter().filter(|booking| booking.is_active());
        format!("{} {label}", live.filter(|it| it.rooms.iter().any(is_pending)).count())
    }
}

async fn show_today(context: HotelContext, query: Fields) -> Result {
    let (ledger, caller, hotel) = context.get_scope();
    let day = query.parse_optional("date")?.unwrap_or(context.get_today());
    let mut bookings = ledger.list_bookings_for_day(caller, hotel, day, MAX_BOOKINGS).await?;
    bookings.sort_by_cached_key(|it| it.get_guest_name().map(|name| name.as_str().to_lowercase()));
    let list = |title, pending, is_in: &dyn Fn(&Booking) -> bool| BookingList {
        title,
        pending,
        bookings: bookings.iter().filter(|booking| is_in(booking)).collect(),
    };
    let is_not_no_show = |booking: &Booking| booking.status != BookingStatus::NoShow;
    let lists = [
        list("Arrivals", Some((Room::is_expected as _, "to come")), &|it| it.stay.check_in == day),
        list("Departures", Some((Room::is_in_house as _, "to go")), &|it| {
            is_not_no_show(it) && it.stay.check_out == day
        }),
        list("Staying on", None, &|it| {
            is_not_no_show(it) && it.stay.check_in < day && day < it.stay.check_out
        }),
    ];
    let (layout, is_truncated) =
        (context.load_layout("today").await?, bookings.len() >= MAX_BOOKINGS.into());
    render(StatusCode::OK, &TodayPage { layout, context: &context, day, lists, is_truncated })
}

impl TodayPage<'_> {
    /// Formats each room's type and the last physical room assigned to it up to `self.day`.
    fn format_rooms(&self, booking: &Booking) -> String {
        let name = |room: &Room| {
            let name = self.context.get_room_type_name(&room.selection.room_type);
            let assignment = room.assignments.iter().rfind(|it| it.from <= self.day);
            assignment
                .map_or_else(|| name.into(), |assignment| format!("{} · {name}", assignment.room))
        };
        booking.list_active_rooms().map(name).collect::<Vec<_>>().join(", ")
    }

    /// Formats the balance due, plus the taxes that the hotel collects itself.
    fn format_amount_owed(&self, booking: &Booking) -> String {
        let taxes = booking.list_active_rooms().map(Room::get_due_at_hotel).sum();
        let parts = [(booking.get_account().balance_due, ""), (taxes, " tax")].into_iter();
        let owed = parts.filter(|(amount, _)| amount.is_positive());
        let owed =
            owed.map(|(amount, label)| format!("{}{label}", booking.currency.format(amount)));
        owed.collect::<Vec<_>>().join(" + ")
    }

    /// Returns the path and title of the front desk's next action on `booking`.
    fn get_next_action(&self, booking: &Booking) -> Option<(&'static str, &'static str)> {
        let (today, any) = (self.context.get_today(), |test| booking.rooms.iter().any(test));
        if !booking.is_active() || today < booking.stay.check_in {
            None
        } else if booking.stay.check_out <= today && any(Room::is_in_house as RoomPredicate) {
            Some(("check-out", "Check out"))
        } else {
            any(Room::is_expected).then_some(("check-in", "Check in"))
        }
    }
}
