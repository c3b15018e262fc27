//! Routes for a hotel's inventory and prices by night.

use axum::{Json, extract::State};
use roomnight_domain::{
    hotel::{DateRange, InventoryUpdate, Rate, RateUpdate, Restrictions, Updates},
    inventory::{AllotmentLimit, BookingSummary, Night, RackRoom},
    types::{Amount, Code, Date, Permission, Timestamp},
};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Result, Routes};
use crate::{
    App,
    extract::{Auth, Body, MIB, Path, Query},
};

pub(super) const MAX_BULK_BYTES: usize = 20 * MIB;
type BulkBody<T> = Body<Updates<T>, MAX_BULK_BYTES>;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_inventory, update_inventory))
        .routes(routes!(get_shortages))
        .routes(routes!(get_rates, update_rates))
}

#[derive(Serialize, ToSchema)]
struct Nights<T> {
    nights: Vec<T>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Night)]
struct NightView {
    room_type: Code,
    date: Date,
    rooms: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    out_of_order: Option<i32>,
    /// The rooms that are not out of order, plus the overbooking allowance.
    sellable: i32,
    held: i32,
    confirmed: i32,
    /// The unsold rooms. Allotments, a room group's limit or the waitlist may leave fewer for a
    /// channel.
    available: i32,
    /// The number of held or sold rooms in excess of the rooms that are not out of order.
    #[serde(skip_serializing_if = "Option::is_none")]
    short: Option<i32>,
    /// How many of the available rooms were freed and are reserved until the waitlist has been
    /// offered them.
    #[serde(skip_serializing_if = "Option::is_none")]
    set_aside: Option<i32>,
    /// A key with the `booking` role sees only its own channel's allotments.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    allotments: Vec<AllotmentView>,
    /// Only in the list of shortages: the bookings whose physical room is out of order on this
    /// night.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    guests: Vec<DisplacedGuest>,
}

#[derive(Serialize, ToSchema)]
struct DisplacedGuest {
    room: Code,
    #[serde(flatten)]
    booking: BookingSummary,
}

impl DisplacedGuest {
    fn find(room: &RackRoom, night: &Night) -> Option<Self> {
        room.find_outage(night.date)
            .filter(|_| room.settings.room_types.contains(&night.room_type))?;
        Some(Self { room: room.code.clone(), booking: room.find_booking(night.date)?.clone() })
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = NightAllotment)]
struct AllotmentView {
    channel: Code,
    rooms: i32,
    sold: i32,
    /// When a partition's unsold rooms go on general sale.
    reserved_until: Option<Timestamp>,
}

impl NightView {
    fn new(night: Night, channel_filter: Option<&Code>) -> Self {
        let view = |AllotmentLimit { channel, rooms, reserved_until, .. }: AllotmentLimit| {
            AllotmentView { sold: night.count_sold_by(&channel), channel, rooms, reserved_until }
        };
        let visible = night.allotments().filter(|share| {
            channel_filter.is_none_or(|channel_filter| share.channel == *channel_filter)
        });
        let allotments = visible.cloned().map(view).collect();
        let set_aside = night.set_aside.is_some().then(|| night.count_waitlist_reserved());
        let if_positive = |count| (count > 0).then_some(count);
        let (out_of_order, short) =
            (if_positive(night.physically_out_of_order()), if_positive(night.shortage()));
        let rooms = night.reported_rooms();
        let Night { room_type, date, sellable, held, confirmed, .. } = night;
        let available = (sellable - held - confirmed).max(0);
        Self {
            room_type,
            date,
            rooms,
            out_of_order,
            sellable,
            held,
            confirmed,
            available,
            short,
            set_aside,
            allotments,
            guests: Vec::new(),
        }
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = Rate)]
struct RateView {
    room_type: Code,
    rate_plan: Code,
    date: Date,
    /// `null` if the night has its base price, or follows the plan that this one is derived from.
    amount: Option<Amount>,
    #[serde(flatten)]
    restrictions: Restrictions,
}

impl From<Rate> for RateView {
    fn from(Rate { room_type, rate_plan, date, amount, restrictions }: Rate) -> Self {
        Self { room_type, rate_plan, date, amount, restrictions: restrictions.unwrap_or_default() }
    }
}

#[derive(Serialize, ToSchema)]
struct UpdateCount {
    /// The number of calendar rows that the request set.
    updated: usize,
}

/// Read the inventory
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}/inventory", tag = "Calendar", params(("hotel" = Code, Path), DateRange),
    responses((status = 200, body = Nights<NightView>))
)]
async fn get_inventory(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Query(range): Query<DateRange>,
) -> Result<Json<Nights<NightView>>> {
    let channel_filter = caller
        .require_permission(Permission::Support)
        .is_err()
        .then_some(&caller.principal.channel);
    let nights = app.ledger().hotel_config().list_nights(&caller, &hotel, range).await?;
    Ok(Json(Nights {
        nights: nights.into_iter().map(|night| NightView::new(night, channel_filter)).collect(),
    }))
}

/// List the nights with more rooms sold than there are
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}/shortages", tag = "Calendar", params(("hotel" = Code, Path), DateRange),
    responses((status = 200, body = Nights<NightView>))
)]
async fn get_shortages(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Query(range): Query<DateRange>,
) -> Result<Json<Nights<NightView>>> {
    caller.require_permission(Permission::Support)?;
    let nights = app.ledger().hotel_config().list_nights(&caller, &hotel, range).await?;
    let rooms = app
        .ledger()
        .hotel_config()
        .list_rooms_with_displaced_guests(&caller, &hotel, range)
        .await?;
    let short = nights.into_iter().filter(|night| night.shortage() > 0).map(|night| NightView {
        guests: rooms.iter().filter_map(|room| DisplacedGuest::find(room, &night)).collect(),
        ..NightView::new(night, None)
    });
    Ok(Json(Nights { nights: short.collect() }))
}

/// Set room counts
#[utoipa::path(
    patch, path = "/v1/hotels/{hotel}/inventory", tag = "Calendar", params(("hotel" = Code, Path)),
    request_body = Updates<InventoryUpdate>, responses((status = 200, body = UpdateCount))
)]
async fn update_inventory(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Body(updates): BulkBody<InventoryUpdate>,
) -> Result<Json<UpdateCount>> {
    Ok(Json(UpdateCount {
        updated: app.ledger().hotel_config().update_inventory(&caller, &hotel, &updates).await?,
    }))
}

/// Read the prices and restrictions
#[utoipa::path(
    get, path = "/v1/hotels/{hotel}/rates", tag = "Calendar", params(("hotel" = Code, Path), DateRange),
    responses((status = 200, body = Nights<RateView>))
)]
async fn get_rates(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Query(range): Query<DateRange>,
) -> Result<Json<Nights<RateView>>> {
    let rates = app.ledger().hotel_config().list_rates(&caller, &hotel, range).await?;
    Ok(Json(Nights { nights: rates.into_iter().map(RateView::from).collect() }))
}

/// Set prices and restrictions
#[utoipa::path(
    patch, path = "/v1/hotels/{hotel}/rates", tag = "Calendar", params(("hotel" = Code, Path)),
    request_body = Updates<RateUpdate>, responses((status = 200, body = UpdateCount))
)]
async fn update_rates(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(hotel): Path<Code>,
    Body(updates): BulkBody<RateUpdate>,
) -> Result<Json<UpdateCount>> {
    Ok(Json(UpdateCount {
        updated: app.ledger().hotel_config().update_rates(&caller, &hotel, &updates).await?,
    }))
}
