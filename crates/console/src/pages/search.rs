//! The booking search page. With an empty query it lists the newest bookings.

use askama::Template;
use axum::{extract::State, http::StatusCode, routing::get};
use roomnight_domain::{
    booking::{Booking, BookingStatus},
    types::DomainError,
};
use roomnight_ledger::{BookingFilter, Paging};

use crate::{
    auth::StaffSession,
    display,
    fields::Fields,
    hotel_names::HotelNames,
    layout::Layout,
    paths::{HOME, build_booking_path, build_url},
    response::{Result, redirect, render},
    state::{Console, Routes},
};

pub(crate) const PAGE_SIZE: u16 = 20;

pub(crate) fn routes() -> Routes {
    Routes::new().route(HOME, get(search_bookings))
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    layout: Layout,
    q: &'a str,
    bookings: Vec<Booking>,
    hotels: HotelNames,
    next_page_url: Option<String>,
}

async fn search_bookings(
    State(console): State<Console>,
    session: StaffSession,
    fields: Fields,
) -> Result {
    // Pasted text often includes a tab or a line break.
    let text = fields.get_text("q").replace(char::is_control, " ");
    let q = text.trim();
    let search_text = Some(q).filter(|q| !q.is_empty()).map(str::parse).transpose();
    let filter = BookingFilter {
        q: search_text.map_err(|error| DomainError::invalid("search", error))?,
        ..BookingFilter::default()
    };
    let paging = Paging { limit: Some(PAGE_SIZE), after: fields.parse_optional("after")? };
    let page = console.ledger().list_bookings(&session.caller, &filter, &paging).await?;
    if let ([only], Some(_), None) = (&page.items[..], &filter.q, &paging.after) {
        return redirect(&build_booking_path(only));
    }
    let (layout, hotels) = tokio::try_join!(
        console.load_layout(&session, "bookings"),
        console.load_hotel_names(&session, &page.items)
    )?;
    let next_page_url = page.next.map(|after| build_url(HOME, &[("q", q), ("after", &after)]));
    render(StatusCode::OK, &SearchPage { layout, q, bookings: page.items, hotels, next_page_url })
}

impl SearchPage<'_> {
    /// A cancelled booking shows its original price, which is the one that its guest knows.
    fn format_price(&self, booking: &Booking) -> String {
        let is_cancelled = booking.status == BookingStatus::Cancelled;
        let rooms = booking.rooms.iter().filter(|room| is_cancelled || room.is_active());
        booking.currency.format(rooms.map(|room| room.total).sum())
    }
}
