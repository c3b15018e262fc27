//! The page that lists a hotel's waitlist.

use askama::Template;
use axum::{
    extract::Path,
    http::StatusCode,
    routing::{get, post},
};
use roomnight_domain::{
    pricing::{WaitlistEntry, WaitlistStatus},
    types::Stay,
};

use super::context::{HotelContext, parse_paging};
use crate::{
    auth::CsrfForm,
    display,
    fields::Fields,
    layout::Layout,
    paths::build_url,
    response::{Result, parse_id, redirect, render},
    state::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/waitlist", get(show_waitlist))
        .route("/waitlist/{id}/remove", post(remove_entry))
}

#[derive(Template)]
#[template(path = "hotel/waitlist.html")]
struct WaitlistPage<'a> {
    layout: Layout,
    context: &'a HotelContext,
    entries: Vec<WaitlistEntry>,
    next_page_url: Option<String>,
}

async fn show_waitlist(context: HotelContext, query: Fields) -> Result {
    let (ledger, caller, hotel) = context.get_scope();
    let (requested, first) = (parse_paging(&query)?, parse_paging(&Fields::default())?);
    let (offered, waiting, page) = tokio::try_join!(
        ledger.list_waitlist_entries(caller, hotel, Some(WaitlistStatus::Offered), &first),
        ledger.list_waitlist_entries(caller, hotel, Some(WaitlistStatus::Waiting), &first),
        ledger.list_waitlist_entries(caller, hotel, None, &requested),
    )?;
    // Open entries come first on the first page, however many older entries are closed.
    let open: Vec<_> = offered.items.into_iter().chain(waiting.items).collect();
    let rest = page.items.into_iter().filter(|entry| open.iter().all(|it| it.id != entry.id));
    let entries = open.iter().filter(|_| requested.after.is_none()).cloned().chain(rest).collect();
    let next_page_url = page.next.map(|after| build_url("", &[("after", &after)]));
    let layout = context.load_layout("waitlist").await?;
    render(StatusCode::OK, &WaitlistPage { layout, context: &context, entries, next_page_url })
}

fn is_open(entry: &WaitlistEntry) -> bool {
    matches!(entry.status, WaitlistStatus::Waiting | WaitlistStatus::Offered)
}

fn get_stay(entry: &WaitlistEntry) -> Stay {
    Stay { check_in: entry.wish.check_in, check_out: entry.wish.check_out }
}

impl WaitlistPage<'_> {
    fn format_rooms(&self, entry: &WaitlistEntry) -> String {
        let room_counts = entry.wish.room_counts().into_iter();
        let room_counts = room_counts
            .map(|(code, rooms)| format!("{rooms} × {}", self.context.get_room_type_name(code)));
        room_counts.collect::<Vec<_>>().join(", ")
    }
}

async fn remove_entry(
    context: HotelContext,
    Path((_, id)): Path<(String, String)>,
    _: CsrfForm,
) -> Result {
    let (ledger, caller, hotel) = context.get_scope();
    ledger.leave_waitlist(caller, hotel, parse_id("entry on the waitlist", &id)?).await?;
    redirect(&context.build_path("waitlist"))
}
