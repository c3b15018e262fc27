//! The calendar page: available rooms, prices and restrictions by night.

use askama::Template;
use axum::{http::StatusCode, routing::get};
use roomnight_domain::{
    hotel::Restrictions,
    pricing::{Catalogue, GridNight},
    types::{Code, Date, Stay},
};

use super::{context::HotelContext, date_window::DateWindow};
use crate::{
    fields::Fields,
    layout::Layout,
    paths::build_url,
    response::{Result, render},
    state::Routes,
};

/// A calendar with more rows than this is paginated by room type.
const MAX_ROWS: usize = 300;

pub(super) fn routes() -> Routes {
    Routes::new().route("/calendar", get(show_calendar))
}

#[derive(Template)]
#[template(path = "hotel/calendar.html")]
struct CalendarPage<'a> {
    layout: Layout,
    context: &'a HotelContext,
    window: DateWindow,
    /// For each room type, its inventory row followed by one row for each rate plan.
    blocks: Vec<Vec<Row<'a>>>,
    next_page_url: Option<String>,
    is_saved: bool,
}

struct Row<'a> {
    title: &'a str,
    cells: Vec<Cell>,
}

struct Cell {
    text: String,
    note: String,
    class: &'static str,
    /// The URL of the form that edits the cell, if the session may configure the hotel.
    href: Option<String>,
}

async fn show_calendar(context: HotelContext, query: Fields) -> Result {
    let (window, config) = (DateWindow::from_query(&context, &query)?, &context.config);
    let plans: Vec<_> = config.rate_plans.iter().filter(|(_, plan)| !plan.retired).collect();
    let mut room_types =
        config.room_types.keys().filter(|code| code.as_str() >= query.get_text("start")).cloned();
    let shown: Vec<_> = room_types.by_ref().take(MAX_ROWS.div_ceil(plans.len() + 1)).collect();
    let next_page_url =
        room_types.next().map(|next| format!("?from={}&start={next}", window.first));

    let (ledger, caller, hotel) = context.get_scope();
    let stay = Stay { check_in: window.first, check_out: window.get_next_start() };
    let catalogue = ledger.load_staff_catalogue(caller, hotel, &shown, stay).await?;
    let grid = Grid { context: &context, catalogue };
    let mut blocks = Vec::new();
    for room_type in &shown {
        let cells =
            window.iter_dates().map(|date| grid.build_inventory_cell(room_type, date)).collect();
        let rows =
            blocks.push_mut(vec![Row { title: context.get_room_type_name(room_type), cells }]);
        // A retired type has no prices, but its rooms still count in the reports.
        let is_sold = config.room_types.get(room_type).is_some_and(|it| !it.retired);
        rows.extend(plans.iter().filter(|_| is_sold).map(|(code, plan)| {
            Row {
                title: plan.name.as_str(),
                cells: window
                    .iter_dates()
                    .map(|date| grid.build_rate_cell(room_type, code, date))
                    .collect(),
            }
        }));
    }
    let (layout, is_saved) =
        (context.load_layout("calendar").await?, !query.get_text("saved").is_empty());
    let page = CalendarPage { layout, context: &context, window, blocks, next_page_url, is_saved };
    render(StatusCode::OK, &page)
}

struct Grid<'a> {
    context: &'a HotelContext,
    catalogue: Catalogue,
}

impl Grid<'_> {
    fn build_inventory_cell(&self, room_type: &Code, date: Date) -> Cell {
        let href = self.build_edit_url("calendar/rooms", room_type, "", date);
        let Some(GridNight { rooms, sold, free }) = self.catalogue.get_grid_night(room_type, date)
        else {
            return Cell { text: "–".into(), note: String::new(), class: "shut", href };
        };
        let class = match i64::from(sold) * 100 / i64::from(rooms.max(1)) {
            _ if sold > rooms => "heat-over",
            _ if rooms == 0 => "shut",
            100.. => "heat-4",
            75.. => "heat-3",
            50.. => "heat-2",
            _ if sold > 0 => "heat-1",
            _ => "heat-0",
        };
        Cell { text: free.to_string(), note: format!("{sold} of {rooms}"), class, href }
    }

    fn build_rate_cell(&self, room_type: &Code, plan: &Code, date: Date) -> Cell {
        let rate = self.catalogue.get_grid_rate(room_type, plan, date);
        let is_stopped = rate.restrictions.iter().any(|it| it.stop_sell == Some(true));
        let currency = self.context.config.hotel.currency;
        Cell {
            text: rate.price.map_or("No price".into(), |price| currency.format_major_units(price)),
            note: rate
                .restrictions
                .iter()
                .flat_map(list_restriction_labels)
                .collect::<Vec<_>>()
                .join(", "),
            class: if is_stopped || rate.price.is_none() { "shut" } else { "" },
            href: self.build_edit_url("calendar/rates", room_type, plan.as_str(), date),
        }
    }

    fn build_edit_url(
        &self,
        page: &str,
        room_type: &Code,
        plan: &str,
        date: Date,
    ) -> Option<String> {
        let date = date.to_string();
        let query = [("room_type", room_type.as_str()), ("rate_plan", plan), ("from", &date)];
        self.context.can_configure().then(|| build_url(&self.context.build_path(page), &query))
    }
}

/// Returns a short label for each restriction. The page's legend explains them.
fn list_restriction_labels(restrictions: &Restrictions) -> impl Iterator<Item = String> + use<> {
    let flags = [
        (restrictions.stop_sell, "closed"),
        (restrictions.closed_to_arrival, "no arrival"),
        (restrictions.closed_to_departure, "no departure"),
    ];
    let limits = [
        (restrictions.min_stay_arrival, "min ", ""),
        (restrictions.min_stay_through, "min ", " through"),
        (restrictions.max_stay, "max ", ""),
        (restrictions.min_days_ahead, "≥ ", " days ahead"),
        (restrictions.max_days_ahead, "≤ ", " days ahead"),
    ];
    let flags = flags.into_iter().filter(|(flag, _)| *flag == Some(true));
    flags.map(|(_, mark)| mark.into()).chain(limits.into_iter().filter_map(
        |(limit, before, after)| Some(format!("{before}{}{after}", limit.filter(|it| *it > 0)?)),
    ))
}
