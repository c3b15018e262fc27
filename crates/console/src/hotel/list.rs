//! The page that lists hotels.

use askama::Template;
use axum::{extract::State, http::StatusCode};
use roomnight_domain::{hotel::Hotel, types::Permission};
use roomnight_ledger::WithCode;

use super::context::parse_paging;
use crate::{
    auth::StaffSession,
    fields::Fields,
    layout::Layout,
    paths::{HOTELS, build_url},
    response::{Result, redirect, render},
    state::Console,
};

#[derive(Template)]
#[template(path = "hotel/list.html")]
struct HotelsPage {
    layout: Layout,
    hotels: Vec<WithCode<Hotel>>,
    can_add: bool,
    next_page_url: Option<String>,
}

pub(super) async fn list_hotels(
    State(console): State<Console>,
    session: StaffSession,
    query: Fields,
) -> Result {
    let page = console
        .ledger()
        .hotel_config()
        .list_hotels(&session.caller, &parse_paging(&query)?)
        .await?;
    let assigned_count = session.caller.principal.hotels.as_ref().map(Vec::len);
    if let ([only], Some(1)) = (&page.items[..], assigned_count) {
        return redirect(&format!("{HOTELS}/{}", only.code));
    }
    let page = HotelsPage {
        layout: console.load_layout(&session, "hotels").await?,
        can_add: session.caller.require_permission(Permission::Configure).is_ok()
            && assigned_count != Some(page.items.len()),
        hotels: page.items,
        next_page_url: page.next.map(|after| build_url(HOTELS, &[("after", &after)])),
    };
    render(StatusCode::OK, &page)
}
