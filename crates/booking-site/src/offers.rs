//! The pages that search for a hotel, list its offers and hold a room.

use askama::Template;
use axum::{
    Extension, Form,
    extract::{Query, State},
    response::{IntoResponse, Redirect, Response},
};
use futures::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Api, Checkout, Problem, Result, format_date_from_today,
    payment::redirect_after_command,
    render_page,
    responses::{
        Alternative, Booking, Hit, Hotel, List, NamedEntity, Quote, Suggestions, format_dates,
        format_money,
    },
    session::{Flash, GuestRef},
    validate_path_segment,
};

const SOLD_OUT: &str = "INVENTORY_UNAVAILABLE";
/// These error codes exclude one offer. Any other error is about the dates or the party, and
/// excludes all offers.
const NOT_ON_SALE: [&str; 2] = [SOLD_OUT, "RESTRICTION_VIOLATED"];

/// The query string of the search and rooms pages. Every field is text, so that invalid input can
/// be shown again.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SearchQuery {
    place: String,
    hotel: String,
    check_in: String,
    check_out: String,
    adults: String,
    /// The offer that the guest has just tried to hold, as returned by `Offer::get_id`.
    offer: String,
}

impl SearchQuery {
    fn create_rooms_url(&self, hotel: &str) -> String {
        let query = serde_urlencoded::to_string(Self { hotel: hotel.into(), ..self.clone() });
        format!("/demo/rooms?{}", query.unwrap_or_default())
    }

    fn describe_problem(&self, problem: &Problem) -> String {
        problem.describe_for_dates(&self.check_in, &self.check_out)
    }
}

#[derive(Template)]
#[template(path = "start.html")]
struct StartPage {
    search: SearchQuery,
    hotels: Vec<Hotel>,
    bookings: Vec<Booking>,
}

async fn list_bookings(api: &Api, GuestRef(guest_ref): GuestRef) -> Result<Vec<Booking>> {
    Ok(api.get::<List<_>>(&format!("bookings?guest_ref={guest_ref}&limit=10")).await?.items)
}

pub(crate) async fn show_start_page(
    State(Checkout { api, .. }): State<Checkout>,
    Extension(guest_ref): Extension<GuestRef>,
) -> Result {
    let hotels: List<Hotel> = api.get("hotels").await?;
    let bookings = list_bookings(&api, guest_ref).await?;
    let search = SearchQuery {
        check_in: format_date_from_today(30),
        check_out: format_date_from_today(32),
        adults: "2".into(),
        ..SearchQuery::default()
    };
    Ok(render_page(&StartPage { search, hotels: hotels.items, bookings }))
}

#[derive(Template)]
#[template(path = "hotels.html")]
struct HotelsPage {
    search: SearchQuery,
    hits: Vec<Hit>,
    /// Search counts the guest's own held rooms as taken, so their hotels are listed separately.
    holds: Vec<(Hotel, Booking)>,
    notices: Vec<String>,
}

pub(crate) async fn search_hotels(
    State(Checkout { api, .. }): State<Checkout>,
    Extension(guest_ref): Extension<GuestRef>,
    Query(search): Query<SearchQuery>,
) -> Result {
    let mut query = vec![
        ("check_in", &*search.check_in),
        ("check_out", &search.check_out),
        ("adults", &search.adults),
    ];
    query.extend(Some(("q", search.place.trim())).filter(|(_, place)| !place.is_empty()));
    let (hits, notices) = match api.search::<List<Hit>>(&query).await {
        Ok(hits) => (hits.items, Vec::new()),
        Err(problem) => (Vec::new(), vec![search.describe_problem(&problem)]),
    };
    let mut holds = Vec::new();
    for booking in
        list_bookings(&api, guest_ref).await?.into_iter().filter(Booking::is_waiting_for_guest)
    {
        holds.push((api.get(&format!("hotels/{}", booking.stay.hotel)).await?, booking));
    }
    Ok(render_page(&HotelsPage { search, hits, holds, notices }))
}

#[derive(Deserialize)]
struct RoomType {
    #[serde(flatten)]
    named: NamedEntity,
    max_guests: u16,
}

struct Offer<'a> {
    room: &'a NamedEntity,
    plan: &'a NamedEntity,
    quote: Result<Quote>,
}

impl Offer<'_> {
    fn get_id(&self) -> String {
        format_offer_id(&self.room.code, &self.plan.code)
    }

    fn find_sold_out_problem(&self) -> Option<&Problem> {
        self.quote.as_ref().err().filter(|problem| problem.code == SOLD_OUT)
    }
}

fn format_offer_id(room_type: &str, rate_plan: &str) -> String {
    format!("{room_type}.{rate_plan}")
}

struct Link {
    url: String,
    label: String,
    price: String,
}

#[derive(Template)]
#[template(path = "rooms.html")]
struct RoomsPage<'a> {
    search: SearchQuery,
    hotel: Hotel,
    offers: Vec<Offer<'a>>,
    /// Each heading with its links. No list of links is empty.
    suggestions: Vec<(&'static str, Vec<Link>)>,
    notices: Vec<String>,
}

pub(crate) async fn show_rooms(
    State(Checkout { api, .. }): State<Checkout>,
    Extension(guest_ref): Extension<GuestRef>,
    Extension(flash): Extension<Flash>,
    Query(mut search): Query<SearchQuery>,
) -> Result {
    let path = format!("hotels/{}", validate_path_segment(&search.hotel)?);
    let hotel = api.get(&path).await?;
    let rooms: List<RoomType> = api.get(&format!("{path}/room-types")).await?;
    let plans: List<NamedEntity> = api.get(&format!("{path}/rate-plans")).await?;
    let (offers, notice) =
        match quote_offers(&api, guest_ref, &search, &rooms.items, &plans.items).await {
            Ok(offers) => (offers, flash.message),
            Err(problem) => (Vec::new(), Some(search.describe_problem(&problem))),
        };

    // Suggestions come from the sold-out error of the offer that the guest just failed to hold, or
    // from that of any offer if all are unavailable.
    let attempted_offer_id = std::mem::take(&mut search.offer);
    let is_all_unavailable = offers.iter().all(|offer| offer.quote.is_err());
    let attempted_offers = offers.iter().filter(|offer| offer.get_id() == attempted_offer_id);
    let sold_out_problem = attempted_offers
        .chain(offers.iter().filter(|_| is_all_unavailable))
        .find_map(Offer::find_sold_out_problem);
    let suggestions =
        sold_out_problem.and_then(|it| Suggestions::deserialize(&*it.extensions).ok());
    let suggestions =
        list_suggestions(&suggestions.unwrap_or_default(), &search, &hotel, &rooms.items);
    Ok(render_page(&RoomsPage {
        search,
        hotel,
        offers,
        suggestions,
        notices: Vec::from_iter(notice),
    }))
}

/// Quotes each room type on each rate plan. A quote holds no inventory, but fixes the price and the
/// terms.
async fn quote_offers<'a>(
    api: &Api,
    GuestRef(guest_ref): GuestRef,
    search: &SearchQuery,
    rooms: &'a [RoomType],
    plans: &'a [NamedEntity],
) -> Result<Vec<Offer<'a>>> {
    let adults: u16 = search.adults.parse().map_err(|_| Problem::for_invalid_adult_count())?;
    let rooms = rooms.iter().filter(|room| room.max_guests >= adults && !room.named.retired);
    let plans = || plans.iter().filter(|plan| !plan.retired);
    let choices: Vec<_> = rooms.flat_map(|room| plans().map(|plan| (&room.named, plan))).collect();
    let quotes = choices.iter().map(|(room, plan)| {
        api.create_quote(json!({
            "hotel": search.hotel, "check_in": search.check_in, "check_out": search.check_out, "guest_ref": guest_ref,
            "rooms": [{"room_type": room.code, "rate_plan": plan.code, "adults": adults}],
        }))
    });
    let quotes = join_all(quotes.collect::<Vec<_>>()).await;
    let mut offers = Vec::new();
    for ((room, plan), quote) in choices.into_iter().zip(quotes) {
        match quote {
            Err(problem) if !NOT_ON_SALE.contains(&&*problem.code) => return Err(problem),
            quote => offers.push(Offer { room, plan, quote }),
        }
    }
    Ok(offers)
}

fn list_suggestions(
    Suggestions { alternatives, nearby }: &Suggestions,
    search: &SearchQuery,
    hotel: &Hotel,
    room_types: &[RoomType],
) -> Vec<(&'static str, Vec<Link>)> {
    let link_alternative = |alternative: &Alternative| {
        let Alternative { check_in, check_out, rooms, total } = alternative;
        let room = rooms.first()?;
        let name = &room_types.iter().find(|it| it.named.code == room.room_type)?.named.name;
        let alternative_search = SearchQuery {
            check_in: check_in.to_string(),
            check_out: check_out.to_string(),
            ..search.clone()
        };
        let offer_id = format_offer_id(&room.room_type, &room.rate_plan);
        Some(Link {
            url: format!("{}#{offer_id}", alternative_search.create_rooms_url(&hotel.code)),
            label: format!("{name}, {}", format_dates(*check_in, *check_out)),
            price: format_money(*total, &hotel.currency),
        })
    };
    let link_hotel = |hit: &Hit| Link {
        url: search.create_rooms_url(&hit.hotel),
        label: format!("{}, {}", hit.name, hit.city),
        price: format!("from {}", hit.format_price()),
    };
    let (other_rooms, other_dates): (Vec<_>, Vec<_>) =
        alternatives.iter().partition(|it| it.check_in.to_string() == search.check_in);
    let mut groups: Vec<(_, Vec<_>)> = vec![
        ("Other rooms", other_rooms.into_iter().filter_map(link_alternative).collect()),
        ("Other dates", other_dates.into_iter().filter_map(link_alternative).collect()),
        ("Hotels nearby", nearby.iter().map(link_hotel).collect()),
    ];
    groups.retain(|(_, links)| !links.is_empty());
    groups
}

#[derive(Deserialize)]
pub(crate) struct HoldForm {
    quote_id: String,
    offer: String,
}

/// Creates the hold. The quote's id is the idempotency key, so a double click creates one hold.
pub(crate) async fn create_hold(
    State(Checkout { api, .. }): State<Checkout>,
    guest_ref: Option<Extension<GuestRef>>,
    Query(search): Query<SearchQuery>,
    Form(HoldForm { quote_id, offer }): Form<HoldForm>,
) -> Result<Response> {
    let rooms_url = SearchQuery { offer, ..search.clone() }.create_rooms_url(&search.hotel);
    // Without its cookie, this browser could not open the hold.
    if guest_ref.is_none() {
        return Ok(Redirect::to(&rooms_url).into_response());
    }
    let message = match api
        .send_command("holds", validate_path_segment(&quote_id)?, json!({"quote_id": quote_id}))
        .await
    {
        Ok(hold) => return Ok(redirect_after_command(&hold)),
        Err(problem) if problem.code == SOLD_OUT => "Someone else has just taken that room.".into(),
        Err(problem) => search.describe_problem(&problem),
    };
    Ok(Flash { message: Some(message), ..Flash::default() }.redirect_to(&rooms_url))
}
