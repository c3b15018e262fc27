//! The pages for physical rooms: the rack, housekeeping and out-of-order periods.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use axum::{
    extract::Path,
    http::StatusCode,
    routing::{get, post},
};
use roomnight_domain::{
    booking::BookingStatus,
    hotel::DateRange,
    inventory::{Housekeeping, Outage, RackRoom},
    types::{BookingId, Code, Permission},
};
use roomnight_ledger::{ConfigItem, Ledger, RackBooking};
use serde_json::json;

use super::{
    context::{HotelContext, parse_paging},
    date_window::DateWindow,
    editor::update_config_item,
};
use crate::{
    auth::{CsrfForm, OptionalForm},
    display,
    fields::Fields,
    form::{FieldKind, Form, Group, decode},
    layout::Layout,
    paths::build_url,
    response::{Result, parse_id, redirect, render},
    state::Routes,
};

const STATUSES: [Housekeeping; 3] =
    [Housekeeping::Dirty, Housekeeping::Clean, Housekeeping::Inspected];

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/rack", get(show_rack))
        .route("/housekeeping", get(show_housekeeping))
        .route("/housekeeping/{room}", post(set_status))
        .route("/housekeeping/{room}/out-of-order", get(edit_outages).post(edit_outages))
}

#[derive(Template)]
#[template(path = "hotel/rack.html")]
struct RackPage<'a> {
    layout: Layout,
    context: &'a HotelContext,
    window: DateWindow,
    rows: Vec<(RackRoom, Vec<RackSpan>)>,
    unassigned: Vec<&'a RackBooking>,
    next_page_url: Option<String>,
}

/// Consecutive nights on which a room has the same booking or outage.
struct RackSpan {
    nights: usize,
    text: String,
    tone: &'static str,
    booking: Option<BookingId>,
}

async fn show_rack(context: HotelContext, query: Fields) -> Result {
    let ((ledger, caller, hotel), paging) = (context.get_scope(), parse_paging(&query)?);
    let window = DateWindow::from_query(&context, &query)?;
    let (from, through) = (window.first, window.get_last_night());
    let (rooms, bookings) = tokio::try_join!(
        ledger.hotel_config().list_rooms(caller, hotel, (Some(from), Some(through)), &paging),
        ledger.list_rack_bookings(caller, hotel, DateRange { from, through }),
    )?;
    let with_spans = |room| {
        let spans = build_spans(&room, &window);
        (room, spans)
    };
    let displaced = rooms.items.iter().flat_map(RackRoom::list_displaced);
    let displaced: BTreeSet<_> = displaced.map(|it| it.booking.booking_id).collect();
    let is_unassigned =
        |booking: &&RackBooking| booking.lacks_a_room || displaced.contains(&booking.id);
    let page = RackPage {
        layout: context.load_layout("rack").await?,
        context: &context,
        rows: rooms.items.into_iter().map(with_spans).collect(),
        unassigned: bookings.iter().filter(is_unassigned).collect(),
        next_page_url: rooms
            .next
            .map(|after| build_url("", &[("from", &from.to_string()), ("after", &after)])),
        window,
    };
    render(StatusCode::OK, &page)
}

fn build_spans(room: &RackRoom, window: &DateWindow) -> Vec<RackSpan> {
    let mut spans = Vec::<RackSpan>::new();
    for date in window.iter_dates() {
        let guest = room.find_booking(date);
        let name = guest.map(|it| it.guest_name.as_ref().unwrap_or(&it.reference));
        let (text, tone) = match (name, room.find_outage(date)) {
            (Some(name), Some(outage)) => (format!("{}: {name}", outage.reason), "bad"),
            (None, Some(outage)) => (outage.reason.to_string(), "bad"),
            (Some(name), None) => match guest.map(|it| it.status) {
                Some(BookingStatus::CheckedIn) => (name.clone(), "good"),
                Some(BookingStatus::Completed) => (name.clone(), "over"),
                _ => (name.clone(), "now"),
            },
            (None, None) => (String::new(), ""),
        };
        let booking = guest.map(|it| it.booking_id);
        match spans.last_mut() {
            Some(last) if !text.is_empty() && (last.booking, &last.text) == (booking, &text) => {
                last.nights += 1;
            }
            _ => spans.push(RackSpan { nights: 1, text, tone, booking }),
        }
    }
    spans
}

#[derive(Template)]
#[template(path = "hotel/housekeeping.html")]
struct HousekeepingPage<'a> {
    layout: Layout,
    context: &'a HotelContext,
    rooms: Vec<RackRoom>,
    after: &'a str,
    next_page_url: Option<String>,
}

async fn show_housekeeping(context: HotelContext, query: Fields) -> Result {
    let ((ledger, caller, hotel), today) = (context.get_scope(), context.get_today());
    let nights = (Some(today.plus_days(-1)), Some(today));
    let rooms =
        ledger.hotel_config().list_rooms(caller, hotel, nights, &parse_paging(&query)?).await?;
    let page = HousekeepingPage {
        layout: context.load_layout("housekeeping").await?,
        context: &context,
        rooms: rooms.items,
        after: query.get_text("after"),
        next_page_url: rooms.next.map(|after| build_url("", &[("after", &after)])),
    };
    render(StatusCode::OK, &page)
}

impl HousekeepingPage<'_> {
    fn count_rooms(&self, status: &Housekeeping) -> usize {
        self.rooms.iter().filter(|room| room.housekeeping == *status).count()
    }

    fn describe_occupancy(&self, room: &RackRoom) -> String {
        let today = self.context.get_today();
        let occupant = room.occupant.as_ref().map(|it| it.booking_id);
        let [last, next] = [today.plus_days(-1), today].map(|night| {
            let guest = room.find_booking(night).filter(|it| it.status != BookingStatus::Completed);
            guest.map(|it| it.booking_id)
        });
        let label = match (occupant, last, next) {
            (Some(_), _, None) => "Departure, still occupied",
            (Some(_), _, Some(_)) if occupant != next => "Departure, still occupied, then arrival",
            (_, Some(_), Some(_)) if last == next => "Staying on",
            (Some(_), _, Some(_)) => "Arrival, checked in",
            (None, Some(_), Some(_)) => "Departure, then arrival",
            (None, Some(_), None) => "Departure",
            (None, None, Some(_)) => "Arrival",
            (None, None, None) => "Vacant",
        };
        let suffix = if occupant.is_some() { ", still occupied" } else { "" };
        let outage = room.find_outage(today);
        outage.map_or(label.into(), |outage| format!("Out of order: {}{suffix}", outage.reason))
    }
}

async fn set_status(
    context: HotelContext,
    Path((_, room)): Path<(String, String)>,
    CsrfForm(submitted): CsrfForm,
) -> Result {
    let ((ledger, caller, hotel), room) = (context.get_scope(), parse_id("room", &room)?);
    ledger
        .hotel_config()
        .set_housekeeping(caller, hotel, &room, decode(&json!(submitted.get_text("status")))?)
        .await?;
    let list =
        build_url(&context.build_path("housekeeping"), &[("after", submitted.get_text("after"))]);
    redirect(&format!("{list}#room-{room}"))
}

async fn edit_outages(
    context: HotelContext,
    Path((_, room)): Path<(String, String)>,
    OptionalForm(submitted): OptionalForm,
) -> Result {
    context.caller().require_permission(Permission::Configure)?;
    let ((ledger, caller, hotel), room) = (context.get_scope(), parse_id::<Code>("room", &room)?);
    let period = [
        FieldKind::Date.field("from", "First night"),
        FieldKind::Date.field("through", "Last night"),
        FieldKind::Text.field("reason", "Reason"),
    ];
    let hint = "On these nights, each of its types sells one room fewer.";
    let form = Form {
        title: format!("Room {room}"),
        groups: vec![Group::new("Out of order", period).for_each_of("periods").with_hint(hint)],
        value: json!({"periods": ledger.hotel_config().get_room(caller, hotel, &room).await?.out_of_order}),
    };
    let mut failed = None;
    if let Some(submitted) = submitted {
        let save = |ledger: Ledger| {
            let (form, room, submitted) = (&form, &room, &submitted);
            async move {
                let stored =
                    ledger.hotel_config().get_room(caller, hotel, room).await?.out_of_order;
                let form = Form { value: json!({"periods": stored}), ..form.clone() };
                let mut read: BTreeMap<String, Vec<Outage>> =
                    decode(&form.parse_value(submitted)?)?;
                let periods = read.remove("periods").unwrap_or_default();
                form.ensure_unchanged(submitted, &json!({"periods": periods}))?;
                ledger.hotel_config().set_outages(caller, hotel, room, &periods).await.map(drop)
            }
        };
        match update_config_item(context.get_scope(), ConfigItem::Room(room.clone()), save).await {
            Ok(()) => return redirect(&context.build_path("housekeeping")),
            Err(error) => failed = Some((submitted, error)),
        }
    }
    context.create_editor("housekeeping", &form, failed).await?.render_response()
}
