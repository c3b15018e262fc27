//! A booking's page, and paying for or releasing its hold.
//!
//! Each form is rendered with a new idempotency key, and the page shows the API's current state. A
//! reload or a double click therefore never repeats a command.

use askama::Template;
use axum::{
    Extension, Form,
    extract::{Query, State},
    http::HeaderMap,
    response::Response,
};
use serde::Deserialize;
use serde_json::json;
use uuid::Uuid;

use crate::{
    Checkout, Problem, Result,
    payment::{CARDS, redirect_after_command},
    render_page,
    responses::{Booking, Forecast, Hotel, NamedEntity},
    session::{AuthorizedBooking, Flash},
};

#[derive(Template)]
#[template(path = "booking.html")]
struct BookingPage {
    booking: Booking,
    hotel: Hotel,
    rooms: Vec<NamedEntity>,
    forecast: Forecast,
    /// Whether the page is waiting for an operation's result, and therefore reloads itself.
    is_polling: bool,
    notices: Vec<String>,
    name: String,
    email: String,
    card: String,
    key: Uuid,
}

#[derive(Deserialize)]
pub(crate) struct BookingQuery {
    /// Set in the `return_url`. The 3-D Secure result may reach Roomnight after the guest returns.
    from_bank: Option<String>,
}

pub(crate) async fn show_booking(
    State(Checkout { api, .. }): State<Checkout>,
    AuthorizedBooking(booking): AuthorizedBooking,
    Extension(flash): Extension<Flash>,
    Query(BookingQuery { from_bank }): Query<BookingQuery>,
) -> Result {
    let path = format!("hotels/{}", booking.stay.hotel);
    let mut rooms = Vec::new();
    for room in &booking.stay.rooms {
        rooms.push(api.get(&format!("{path}/room-types/{}", room.room_type)).await?);
    }
    let failure = flash.message.or_else(|| booking.describe_failure());
    let guest = booking.guest.as_ref();
    Ok(render_page(&BookingPage {
        hotel: api.get(&path).await?,
        forecast: api.get(&format!("bookings/{}/forecast", booking.id)).await?,
        rooms,
        is_polling: booking.is_pending()
            && (from_bank.is_some() || booking.get_bank_url().is_none()),
        notices: failure.into_iter().chain(booking.describe_failed_refunds()).collect(),
        name: flash.name.or(guest.map(|it| it.name.clone())).unwrap_or("Test Guest".into()),
        email: flash
            .email
            .or(guest.and_then(|it| it.email.clone()))
            .unwrap_or("guest@example.com".into()),
        card: flash.card.unwrap_or(CARDS[0].0.into()),
        key: Uuid::new_v4(),
        booking,
    }))
}

#[derive(Deserialize)]
pub(crate) struct PaymentForm {
    key: Uuid,
    name: String,
    email: String,
    #[serde(default)]
    card: String,
}

pub(crate) async fn pay_for_hold(
    State(site): State<Checkout>,
    AuthorizedBooking(booking): AuthorizedBooking,
    headers: HeaderMap,
    Form(PaymentForm { key, name, email, card }): Form<PaymentForm>,
) -> Response {
    let request = json!({"hold_id": booking.id, "guest": {"name": name, "email": email}});
    site.send_payment_command(&booking, "bookings", key, &card, &headers, request)
        .await
        .unwrap_or_else(|problem| {
            let message = describe_hold_problem(&problem);
            let flash = Flash { message, name: Some(name), email: Some(email), card: Some(card) };
            flash.redirect_to(&booking.get_path())
        })
}

pub(crate) async fn release_hold(
    State(Checkout { api, .. }): State<Checkout>,
    AuthorizedBooking(booking): AuthorizedBooking,
) -> Response {
    match api.delete(&format!("holds/{}", booking.id)).await {
        Ok(released) => redirect_after_command(&released),
        Err(problem) => {
            let flash = Flash { message: describe_hold_problem(&problem), ..Flash::default() };
            flash.redirect_to(&booking.get_path())
        }
    }
}

/// Returns `None` if the booking's state already explains `problem`, for example because the hold
/// has expired or is paid.
fn describe_hold_problem(problem: &Problem) -> Option<String> {
    let shown_by_state = [
        "HOLD_EXPIRED",
        "INVALID_STATE",
        "OPERATION_ABANDONED",
        "OPERATION_IN_PROGRESS",
        "PAYMENT_DECLINED",
    ];
    (!shown_by_state.contains(&&*problem.code)).then(|| problem.describe_for_guest())
}
