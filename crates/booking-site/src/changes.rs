//! The pages that change a booking's dates or cancel it, with the forecast payments and refunds.

use askama::Template;
use axum::{
    Extension, Form,
    extract::{Query, State},
    http::{HeaderMap, Uri},
    response::Response,
};
use serde::Deserialize;
use serde_json::json;
use uuid::Uuid;

use crate::{
    Checkout, Result,
    payment::{CARDS, redirect_after_command},
    render_page,
    responses::{Booking, Cancellation, Quote},
    session::{AuthorizedBooking, Flash},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Dates {
    check_in: String,
    check_out: String,
}

#[derive(Template)]
#[template(path = "change.html")]
struct ChangePage {
    booking: Booking,
    dates: Dates,
    /// `None` if the change is not possible. `notices` then gives the reason.
    quote: Option<Quote>,
    notices: Vec<String>,
    card: String,
    key: Uuid,
}

pub(crate) async fn quote_change(
    State(Checkout { api, .. }): State<Checkout>,
    AuthorizedBooking(booking): AuthorizedBooking,
    Extension(flash): Extension<Flash>,
    Query(dates): Query<Dates>,
) -> Response {
    let Dates { check_in, check_out } = &dates;
    let change = json!({"booking_id": booking.id, "check_in": check_in, "check_out": check_out});
    let result = api.create_quote::<Quote>(change).await;
    let (quote, notice) =
        match result.and_then(|quote| quote.unavailable.clone().map_or(Ok(quote), Err)) {
            Ok(quote) if quote.stay.format_dates() == booking.stay.format_dates() => {
                (None, Some("Your booking already has these dates.".into()))
            }
            Ok(quote) => (Some(quote), flash.message),
            Err(problem) => (None, Some(problem.describe_for_dates(check_in, check_out))),
        };
    let default_card = if booking.saved_card.is_some() { "saved" } else { CARDS[0].0 };
    let card = flash.card.filter(|card| !card.is_empty()).unwrap_or(default_card.into());
    render_page(&ChangePage {
        booking,
        dates,
        quote,
        notices: Vec::from_iter(notice),
        card,
        key: Uuid::new_v4(),
    })
}

#[derive(Deserialize)]
pub(crate) struct ChangeForm {
    key: Uuid,
    quote_id: String,
    /// Empty if there is nothing to pay.
    #[serde(default)]
    card: String,
}

pub(crate) async fn change_dates(
    State(site): State<Checkout>,
    AuthorizedBooking(booking): AuthorizedBooking,
    uri: Uri,
    headers: HeaderMap,
    Form(ChangeForm { key, quote_id, card }): Form<ChangeForm>,
) -> Response {
    let path = format!("bookings/{}/modifications", booking.id);
    let request = json!({"quote_id": quote_id});
    site.send_payment_command(&booking, &path, key, &card, &headers, request).await.unwrap_or_else(
        |problem| {
            Flash { card: Some(card), ..Flash::from_problem(&problem) }
                .redirect_to(&uri.to_string())
        },
    )
}

#[derive(Template)]
#[template(path = "cancel.html")]
struct CancelPage {
    booking: Booking,
    price: Cancellation,
    notices: Vec<String>,
    key: Uuid,
}

pub(crate) async fn preview_cancellation(
    State(Checkout { api, .. }): State<Checkout>,
    AuthorizedBooking(booking): AuthorizedBooking,
    Extension(flash): Extension<Flash>,
) -> Result {
    if booking.status != "confirmed" {
        return Ok(flash.redirect_to(&booking.get_path()));
    }
    let price = api.get(&format!("bookings/{}/cancellation", booking.id)).await?;
    Ok(render_page(&CancelPage {
        booking,
        price,
        notices: Vec::from_iter(flash.message),
        key: Uuid::new_v4(),
    }))
}

#[derive(Deserialize)]
pub(crate) struct CancellationForm {
    key: Uuid,
    /// The fee that the guest was shown. The API rejects the request if the fee has risen since.
    max_penalty: i64,
}

pub(crate) async fn cancel_booking(
    State(Checkout { api, .. }): State<Checkout>,
    AuthorizedBooking(booking): AuthorizedBooking,
    uri: Uri,
    Form(form): Form<CancellationForm>,
) -> Response {
    let path = format!("bookings/{}/cancellation", booking.id);
    match api
        .send_command(&path, &form.key.to_string(), json!({"max_penalty": form.max_penalty}))
        .await
    {
        Ok(booking) => redirect_after_command(&booking),
        Err(problem) => Flash::from_problem(&problem).redirect_to(uri.path()),
    }
}
