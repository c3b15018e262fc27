//! The page that shows one booking and its timeline.

use askama::Template;
use axum::{
    body::Body,
    extract::{Path, State},
    response::{Html, IntoResponse},
    routing::get,
};
use futures::{StreamExt, future::ready, stream::once};
use roomnight_domain::{
    booking::{Booking, Case, Debt, Refund, RefundStatus, Room},
    hotel::Balance,
    pricing::Price,
    types::{Amount, Timestamp},
};
use roomnight_ledger::{CaseFilter, Paging};
use roomnight_timeline::{History, TimelineEntryKind, WorkflowRun, summarize_booking};
use url::Url;

use crate::{
    actions,
    auth::StaffSession,
    banner::{Banner, list_banners},
    booking_context::BookingContext,
    display,
    fields::Fields,
    layout::Layout,
    paths::build_booking_path,
    response::Result,
    state::{Console, Routes},
};

pub(crate) fn routes() -> Routes {
    Routes::new().route("/console/bookings/{id}", get(show_booking))
}

#[derive(Template)]
#[template(path = "booking.html")]
struct BookingPage<'a> {
    layout: Layout,
    context: &'a BookingContext,
    booking: &'a Booking,
    summary: String,
    cases: Vec<Case>,
    /// The result of the action that redirected to this page.
    banners: Vec<Banner>,
}

/// One line of a room's cancellation terms.
struct CancellationTerm {
    when: String,
    cost: String,
    is_in_force: bool,
}

impl BookingPage<'_> {
    fn list_cancellation_terms(&self, room: &Room) -> Vec<CancellationTerm> {
        let (context, now) = (self.context, Timestamp::now());
        let free = match room.cancellation.first() {
            None => Some("At any time".into()),
            Some(first) if first.from > self.booking.created_at => {
                Some(format!("Before {}", context.format_time(&first.from)))
            }
            Some(_) => None,
        };
        let reached = room.cancellation.iter().rposition(|deadline| deadline.from <= now);
        let is_live = room.is_active()
            && (self.booking.version > 0 || self.booking.get_inventory_expiry().is_some());
        let tiers =
            room.cancellation.iter().enumerate().map(|(index, deadline)| CancellationTerm {
                when: format!("From {}", context.format_time(&deadline.from)),
                cost: context.format_amount(&deadline.penalty),
                is_in_force: is_live && reached == Some(index),
            });
        let free = free.map(|when| CancellationTerm {
            when,
            cost: "Free".into(),
            is_in_force: is_live && reached.is_none(),
        });
        free.into_iter().chain(tiers).collect()
    }

    /// Returns the amount charged, and every other total that is not zero.
    fn list_totals(&self) -> Vec<(&'static str, Amount)> {
        let (price, account) = (Price::from_rooms(&self.booking.rooms), self.booking.get_account());
        let totals = [
            ("Price", price.total, false),
            ("To pay at the hotel", price.due_at_hotel, false),
            ("Penalty", account.penalty, false),
            ("Credited", account.credited, false),
            ("Charged", account.paid, true),
            ("Refunded", account.refunded, false),
            ("Owed to the guest", account.refund_due, false),
            ("Owed by the guest", account.balance_due, false),
        ];
        let shown =
            totals.into_iter().filter(|(_, amount, always)| *always || *amount != Amount::ZERO);
        shown.map(|(label, amount, _)| (label, amount)).collect()
    }

    fn format_balance_terms(&self, balance: &Balance) -> String {
        let when = self.context.format_due(balance);
        format!("Sold with {} to pay {when}", self.context.format_amount(&balance.amount))
    }

    fn list_refund_actions(&self, refund: &Refund) -> Vec<(String, &'static str)> {
        actions::list_settling_actions(self.booking, &Debt::ToGuest(refund))
    }

    fn find_challenge_url(&self) -> Option<&str> {
        self.booking
            .operations
            .iter()
            .find_map(|operation| self.booking.get_redirect_url(operation.id))
    }
}

#[derive(Template)]
#[template(path = "timeline.html")]
struct Timeline<'a> {
    context: &'a BookingContext,
    history: History,
}

impl Timeline<'_> {
    fn format_time(&self, instant: &Timestamp) -> String {
        self.context.clock.format(*instant, "%T")
    }

    /// Returns the date of the entry at `index`, if it differs from the previous entry's date.
    fn get_day_heading(&self, index: &usize) -> Option<String> {
        let day = |index: usize| {
            let entry = self.history.timeline.get(index)?;
            (entry.kind != TimelineEntryKind::Waiting)
                .then(|| self.context.clock.format(entry.at, "%A %-d %B %Y"))
        };
        day(*index).filter(|today| index.checked_sub(1).and_then(day).as_ref() != Some(today))
    }

    fn build_temporal_url(&self, run: &WorkflowRun) -> Option<Url> {
        let mut url = self.context.console.temporal_ui.clone()?;
        let path = ["namespaces", &run.namespace, "workflows", &run.id, &run.run_id, "history"];
        url.path_segments_mut().ok()?.pop_if_empty().extend(path);
        Some(url)
    }
}

/// Streams the page. The ledger's data is sent first, so that a slow or unavailable Temporal delays
/// only the timeline.
async fn show_booking(
    State(console): State<Console>,
    session: StaffSession,
    Path(id): Path<String>,
    fields: Fields,
) -> Result {
    let layout = console.load_layout(&session, "bookings").await?;
    let context = BookingContext::load(console, session, &id).await?;
    let (ledger, booking) = (context.console.ledger(), &context.booking);
    let (filter, paging) = (
        CaseFilter {
            booking_id: Some(booking.id),
            include_resolved: true,
            ..CaseFilter::default()
        },
        Paging::default(),
    );
    let (events, cases) = tokio::try_join!(
        ledger.list_events(booking),
        ledger.list_cases(&context.session.caller, &filter, &paging)
    )?;
    let temporal = roomnight_timeline::check_temporal(&context.console.starter, booking).await;
    let (summary, banners) =
        (summarize_booking(booking, &events, temporal), list_banners(&context, &fields));
    let page =
        BookingPage { layout, context: &context, booking, summary, cases: cases.items, banners }
            .render()?;

    let (top, bottom) = page.split_once("<!-- timeline -->").unwrap_or((&page, ""));
    let (top, bottom) = (top.to_owned(), bottom.to_owned());
    let rest = async move {
        let history =
            roomnight_timeline::build_history(&context.console.starter, &context.booking, events)
                .await;
        Timeline { context: &context, history }.render().map(|timeline| timeline + &bottom)
    };
    Ok(Html(Body::from_stream(once(ready(Ok(top))).chain(once(rest)))).into_response())
}
