//! Routes for a hotel's offers and its date picker.

use axum::{Json, extract::State};
use roomnight_domain::{
    booking::Room,
    hotel::DateRange,
    pricing::{DatePickerDay, Offer, OfferQuery, Price, PriceItem},
    types::{Amount, Code, Currency, Date, DomainError, Stay},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{Result, Routes};
use crate::{
    App,
    extract::{Auth, Path, Query},
    problem::Problem,
};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list_offers)).routes(routes!(get_calendar))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct OffersQuery {
    check_in: Date,
    check_out: Date,
    /// The number of adults in each room.
    adults: u16,
    /// Comma-separated ages, such as `4,9`.
    child_ages: Option<String>,
    /// The number of rooms. The default is 1.
    rooms: Option<u16>,
    room_type: Option<Code>,
    promo_code: Option<Code>,
    member: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct CalendarQuery {
    from: Date,
    through: Date,
    /// The number of adults in each room. The default is 1.
    adults: Option<u16>,
    /// Comma-separated ages, such as `4,9`.
    child_ages: Option<String>,
    /// The number of rooms. The default is 1.
    rooms: Option<u16>,
    room_type: Option<Code>,
    member: Option<bool>,
}

pub(super) fn parse_ages(list: Option<String>) -> Result<Vec<u8>> {
    let ages =
        list.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|age| !age.is_empty());
    let invalid = |_| {
        DomainError::invalid("child_ages", "must be ages with commas between, such as 4,9").into()
    };
    ages.map(|age| age.parse().map_err(invalid)).collect()
}

#[derive(Serialize, ToSchema)]
struct Offers {
    currency: Currency,
    items: Vec<OfferView>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Offer)]
struct OfferView {
    room_type: Code,
    rate_plan: Code,
    /// The lowest number of available rooms on any night of the stay.
    available: i32,
    #[serde(flatten)]
    offer_price: Option<OfferPrice>,
    /// The error that a quote for this offer would return.
    unavailable: Option<Problem>,
}

#[derive(Serialize, ToSchema)]
struct OfferPrice {
    #[serde(flatten)]
    price: Price,
    due_now: Amount,
    items: Vec<PriceItem>,
    /// The first room, with its nights and terms, as in a quote.
    room: Option<Room>,
}

impl From<Offer> for OfferView {
    fn from(Offer { room_type, rate_plan, available, quote }: Offer) -> Self {
        let (offer_price, unavailable) = match quote.map(|quote| quote.rooms) {
            Ok(rooms) => {
                let (price, items) = (Price::from_rooms(&rooms), Price::list_items(&rooms));
                (
                    Some(OfferPrice {
                        price,
                        due_now: Price::compute_due_at_booking(&rooms),
                        items,
                        room: rooms.into_iter().next(),
                    }),
                    None,
                )
            }
            Err(error) => (None, Some(error.into())),
        };
        Self { room_type, rate_plan, available, offer_price, unavailable }
    }
}

/// List every offer for a stay
///
/// Returns each room type on each rate plan, cheapest first. An offer has its price and terms, or
/// the reason that it is unavailable.
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}/offers", tag = "Checkout", params(("hotel" = Code, Path), OffersQuery),
    responses((status = 200, body = Offers))
)]
async fn list_offers(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Query(query): Query<OffersQuery>,
) -> Result<Json<Offers>> {
    let offer_query = OfferQuery {
        adults: query.adults,
        child_ages: parse_ages(query.child_ages)?,
        rooms: query.rooms.unwrap_or(1),
        member: query.member.unwrap_or(false),
        room_type: query.room_type,
        promo_code: query.promo_code,
    };
    let stay = Stay::new(query.check_in, query.check_out)?;
    let (currency, offers) = app.ledger().list_offers(&caller, &hotel, &offer_query, stay).await?;
    app.ledger().count_search([&hotel]);
    Ok(Json(Offers { currency, items: offers.into_iter().map(OfferView::from).collect() }))
}

#[derive(Serialize, ToSchema)]
struct Calendar {
    currency: Currency,
    days: Vec<DatePickerDay>,
}

/// Read the days for a date picker
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}/calendar", tag = "Checkout", params(("hotel" = Code, Path), CalendarQuery),
    responses((status = 200, body = Calendar))
)]
async fn get_calendar(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Query(query): Query<CalendarQuery>,
) -> Result<Json<Calendar>> {
    let offer_query = OfferQuery {
        adults: query.adults.unwrap_or(1),
        child_ages: parse_ages(query.child_ages)?,
        rooms: query.rooms.unwrap_or(1),
        member: query.member.unwrap_or(false),
        room_type: query.room_type,
        promo_code: None,
    };
    let range = DateRange { from: query.from, through: query.through };
    let (currency, days) =
        app.ledger().list_calendar_days(&caller, &hotel, &offer_query, range).await?;
    Ok(Json(Calendar { currency, days }))
}
