//! The pages to book at the front desk: the offers for a stay, then the guest's details. If the
//! offer is sold out, the guest joins the waitlist.

use askama::Template;
use axum::routing::get;
use roomnight_domain::{
    booking::{BookingRequest, Guest},
    pricing::{
        Offer, OfferQuery, Price, Quote, QuoteRequest, RoomRequest, WaitlistRequest,
        describe_policy,
    },
    types::{DomainError, Stay},
};
use roomnight_ledger::Error;
use roomnight_starter::Call;
use serde_json::json;

use super::{context::HotelContext, editor::LedgerResult};
use crate::{
    auth::OptionalForm,
    banner::build_result_path,
    display,
    fields::Fields,
    form::{FieldKind, Form, Group},
    input::{Input, InputKind},
    layout::Layout,
    paths::build_url,
    response::{Result, get_form_status, redirect, render},
    state::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/book", get(list_offers))
        .route("/book/guest", get(handle_guest_form).post(handle_guest_form))
}

#[derive(Template)]
#[template(path = "hotel/offers.html")]
struct OffersPage<'a> {
    layout: Layout,
    context: &'a HotelContext,
    inputs: Vec<Input>,
    offers: Vec<Offer>,
    error: Option<String>,
}

fn parse_offer_query(requested: &Fields) -> std::result::Result<(OfferQuery, Stay), DomainError> {
    let offer_query = OfferQuery {
        adults: requested.parse_required("adults")?,
        child_ages: requested.parse_ages("child_ages")?,
        rooms: requested.parse_required("rooms")?,
        member: false,
        room_type: None,
        promo_code: requested.parse_optional("promo_code")?,
    };
    DomainError::require_in_range(
        "rooms",
        offer_query.rooms.into(),
        1..=roomnight_domain::booking::MAX_ROOMS,
    )?;
    Ok((
        offer_query,
        Stay::new(requested.parse_required("check_in")?, requested.parse_required("check_out")?)?,
    ))
}

async fn list_offers(context: HotelContext, query: Fields) -> Result {
    let ((ledger, caller, hotel), today) = (context.get_scope(), context.get_today());
    let [date, number] = ["date", "number"].map(InputKind::SingleLine);
    let inputs = [
        Input::new(date.clone(), "check_in", "Check-in").with_value(today),
        Input::new(date, "check_out", "Check-out").with_value(today.plus_days(1)),
        Input::new(number.clone(), "rooms", "Rooms").with_value(1),
        Input::new(number, "adults", "Adults in each").with_value(2),
        Input::text("child_ages", "Children's ages").optional(),
        Input::text("promo_code", "Promo code").optional(),
    ];
    let inputs: Vec<_> =
        inputs.into_iter().map(|input| input.with_submitted_value(&query)).collect();
    let requested = Fields(inputs.iter().map(|it| (it.name.clone(), it.value.clone())).collect());
    let find = async {
        let (offer_query, stay) = parse_offer_query(&requested)?;
        ledger
            .list_offers(caller, hotel, &offer_query, stay)
            .await
            .inspect(|_| ledger.count_search([hotel]))
    };
    let (offers, error) = match find.await {
        Ok((_, offers)) => (offers, None),
        Err(Error::Refused(error)) => (Vec::new(), Some(display::format_error(&error))),
        Err(error) => return Err(error.into()),
    };
    let (layout, status) = (context.load_layout("book").await?, get_form_status(error.as_ref()));
    render(status, &OffersPage { layout, context: &context, inputs, offers, error })
}

impl OffersPage<'_> {
    /// Returns the URL at which `offer` can be booked or waitlisted, if it can be.
    fn build_offer_url(&self, offer: &Offer) -> Option<String> {
        let promo = match &offer.quote {
            Ok(quote) => quote.promo_code.as_ref().map_or("", |code| code.as_str()),
            Err(error) if error.allows_waitlist() => "",
            Err(_) => return None,
        };
        let stay = self.inputs.iter().filter(|input| input.name != "promo_code");
        let mut query: Vec<_> = stay.map(|it| (it.name.as_str(), it.value.as_str())).collect();
        query.extend([
            ("room_type", offer.room_type.as_str()),
            ("rate_plan", offer.rate_plan.as_str()),
            ("promo_code", promo),
        ]);
        Some(build_url(&self.context.build_path("book/guest"), &query))
    }
}

fn format_price(quote: &Quote) -> String {
    quote.currency.format(Price::from_rooms(&quote.rooms).total)
}

fn format_policy(quote: &Quote) -> String {
    let tiers = quote.rooms.first().map_or(&[][..], |room| &room.terms.cancellation);
    describe_policy(tiers, quote.currency)
}

/// Parses the requested stay and rooms from `query`.
fn parse_waitlist_request(query: &Fields) -> std::result::Result<WaitlistRequest, DomainError> {
    let (OfferQuery { adults, child_ages, rooms, .. }, Stay { check_in, check_out }) =
        parse_offer_query(query)?;
    let room = RoomRequest {
        room_type: Some(query.parse_required("room_type")?),
        rate_plan: Some(query.parse_required("rate_plan")?),
        adults: Some(adults),
        child_ages: Some(child_ages),
        ..RoomRequest::default()
    };
    let rooms = vec![room; rooms.into()];
    Ok(WaitlistRequest { check_in, check_out, rooms, guest: None, guest_ref: None, member: false })
}

async fn handle_guest_form(
    context: HotelContext,
    query: Fields,
    OptionalForm(submitted): OptionalForm,
) -> Result {
    let ((ledger, caller, hotel), waitlist_request) =
        (context.get_scope(), parse_waitlist_request(&query)?);
    let mut failed = None;
    if let Some(submitted) = submitted {
        match book_or_join_waitlist(&context, waitlist_request.clone(), &submitted).await {
            Ok(next) => return redirect(&next),
            Err(error) => failed = Some((submitted, error)),
        }
    }
    let (hotel, promo_code) = (Some(hotel.clone()), query.parse_optional("promo_code")?);
    let request = QuoteRequest { hotel, promo_code, ..waitlist_request.to_request() };
    let quote = match ledger.quote(caller, &request).await {
        Err(Error::Refused(error)) if error.allows_waitlist() => None,
        quote => Some(quote?),
    };
    let form = build_guest_form(quote.is_some());
    let mut editor = context.create_editor("book", &form, failed).await?;
    let stay = Stay { check_in: waitlist_request.check_in, check_out: waitlist_request.check_out };
    let (room_type, plan) =
        (query.parse_required("room_type")?, query.parse_required("rate_plan")?);
    let (room_type, plan) = (context.get_room_type_name(&room_type), context.get_plan_name(&plan));
    editor.facts = vec![
        ("Stay", format!("{} ({})", display::format_stay(&stay), display::format_nights(&stay))),
        ("Rooms", format!("{} × {room_type}, {plan}", waitlist_request.rooms.len())),
    ];
    editor.hidden.push(Input::new_idempotency_key());
    editor.button = "Add to the waitlist";
    if let Some(quote) = quote {
        editor.facts.extend([
            ("Price", format_price(&quote)),
            ("Charged now", context.format_amount(Price::compute_due_at_booking(&quote.rooms))),
            ("Cancellation", format_policy(&quote)),
        ]);
        editor.hidden.push(Input::hidden("quote", quote.id));
        editor.button = "Book now";
    }
    editor.render_response()
}

fn build_guest_form(is_on_sale: bool) -> Form {
    let guest = [
        FieldKind::Text.field("name", "Guest's name").required(),
        FieldKind::Text.field("email", "E-mail address").required(),
        FieldKind::Text.field("phone", "Phone"),
    ];
    let card =
        FieldKind::Text.field("payment_method", "Card token").with_hint(Input::CARD_TOKEN_HINT);
    let group = Group::new("", guest.into_iter().chain(is_on_sale.then_some(card)));
    let title = if is_on_sale { "New booking" } else { "Sold out: join the waitlist" };
    Form { title: title.into(), groups: vec![group], value: json!({}) }
}

/// Books the quote or joins the waitlist. Returns the path of the page that shows the result.
async fn book_or_join_waitlist(
    context: &HotelContext,
    waitlist_request: WaitlistRequest,
    submitted: &Fields,
) -> LedgerResult<String> {
    let (ledger, caller, hotel) = context.get_scope();
    let call = Call::new(caller.clone(), submitted.parse_required("key")?);
    let (name, email) = (submitted.parse_required("name")?, submitted.parse_required("email")?);
    let guest = Guest { name, email, phone: submitted.parse_optional("phone")? };
    let Some(quote) = submitted.parse_optional("quote")? else {
        ledger
            .join_waitlist(
                caller,
                &call.key,
                hotel,
                &WaitlistRequest { guest: Some(guest), ..waitlist_request },
            )
            .await?;
        return Ok(context.build_path("waitlist"));
    };
    let request = BookingRequest {
        hold_id: None,
        quote_id: Some(quote),
        guest,
        payment_method: submitted.parse_optional("payment_method")?,
        return_url: None,
    };
    let outcome = context.console.starter.book(&call, &request).await?;
    if let Some(failure) = outcome.operation().and_then(|operation| operation.failure.as_ref()) {
        let reason = failure.describe_for_staff();
        return Err(DomainError::InvalidState(format!("{reason}, so nothing was booked")).into());
    }
    Ok(build_result_path(&outcome.booking, 0, false))
}
