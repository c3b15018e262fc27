//! The pages that manage a hotel. Each extracts a `HotelContext` and extends `hotel/layout.html`.

mod calendar;
mod calendar_edits;
mod chart;
mod context;
mod date_errors;
mod date_window;
mod editor;
mod imports;
mod list;
mod new_booking;
mod reports;
mod rooms;
mod setup;
mod today;
mod waitlist;

use axum::{middleware::from_fn_with_state, routing::get};

use self::context::HotelContext;
use crate::{
    paths::HOTELS,
    response::{Result, redirect},
    state::{Console, Routes},
};

pub(crate) fn routes(console: &Console) -> Routes {
    let pages = [
        Routes::new().route("/", get(redirect_to_default_section)),
        today::routes(),
        calendar::routes(),
        calendar_edits::routes(),
        rooms::routes(),
        waitlist::routes(),
        new_booking::routes(),
        reports::routes(),
        imports::routes(),
        setup::routes(),
    ];
    let pages = pages.into_iter().fold(Routes::new(), Routes::merge);
    let pages = pages.route_layer(from_fn_with_state(console.clone(), date_errors::show_date_form));
    Routes::new()
        .route(HOTELS, get(list::list_hotels))
        .route("/console/new-hotel", get(setup::handle_new_hotel).post(setup::handle_new_hotel))
        .nest("/console/hotels/{hotel}", pages)
}

async fn redirect_to_default_section(context: HotelContext) -> Result {
    let is_new = context.config.room_types.is_empty() && context.can_configure();
    redirect(&context.build_path(if is_new { "setup" } else { "today" }))
}
