//! The page that lists unfinished operations.

use askama::Template;
use axum::{extract::State, http::StatusCode, routing::get};
use roomnight_domain::{booking::Booking, payment::Operation};
use roomnight_timeline::{TemporalStatus, describe_wait};

use crate::{
    auth::StaffSession,
    display,
    hotel_names::HotelNames,
    layout::Layout,
    paths::build_booking_path,
    response::{Result, render},
    state::{Console, Routes},
};

const MAX_OPERATIONS: u16 = 100;

pub(crate) fn routes() -> Routes {
    Routes::new().route("/console/in-flight", get(list_operations))
}

#[derive(Template)]
#[template(path = "in_flight.html")]
struct InFlightPage<'a> {
    layout: Layout,
    operations: Vec<(&'a Operation, &'a Booking)>,
    hotels: HotelNames,
    is_truncated: bool,
    temporal: TemporalStatus,
}

impl InFlightPage<'_> {
    fn describe_wait(&self, booking: &Booking, operation: &Operation) -> &'static str {
        describe_wait(booking, operation, self.temporal)
    }
}

async fn list_operations(State(console): State<Console>, session: StaffSession) -> Result {
    let bookings =
        console.ledger().list_bookings_in_flight(&session.caller, MAX_OPERATIONS).await?;
    let (layout, hotels) = tokio::try_join!(
        console.load_layout(&session, "in-flight"),
        console.load_hotel_names(&session, &bookings)
    )?;
    let mut operations: Vec<_> = bookings
        .iter()
        .flat_map(|booking| booking.operations.iter().map(move |operation| (operation, booking)))
        .filter(|(operation, _)| !operation.is_finished())
        .collect();
    operations.sort_by_key(|(operation, _)| operation.requested_at);
    let is_truncated = operations.len() >= MAX_OPERATIONS.into();
    let temporal = match bookings.first() {
        Some(booking) => roomnight_timeline::check_temporal(&console.starter, booking).await,
        None => TemporalStatus::Reachable,
    };
    render(StatusCode::OK, &InFlightPage { layout, operations, hotels, is_truncated, temporal })
}
