//! An example hotel website, served at `/demo`. It stores nothing and uses only the public API.
//!
//! `offers` covers the pages from a search to a hold, `booking` pays for the hold and shows the
//! booking, and `changes` modifies or cancels it. Every POST ends in a redirect, so the browser's
//! Back and reload buttons always work.
//!
//! This crate may depend on no other Roomnight crate.

mod api;
mod booking;
mod changes;
mod messages;
mod offers;
mod payment;
mod responses;
mod session;
mod simulator;

use askama::Template;
use axum::{
    Router,
    http::{Method, StatusCode, header},
    middleware,
    response::{Html, IntoResponse, Response},
    routing::{get, post},
};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

pub use crate::{
    api::{Api, Problem},
    simulator::Simulator,
};

type Result<T = Response> = std::result::Result<T, Problem>;

/// The site's state, from which [`Checkout::router`] builds its routes.
#[derive(Clone)]
pub struct Checkout {
    pub api: Api,
    pub simulator: Simulator,
}

impl Checkout {
    pub fn router(self) -> Router {
        let (style, script) =
            (include_str!("../assets/style.css"), include_str!("../assets/countdown.js"));
        Router::new()
            .route("/demo", get(offers::show_start_page))
            .route("/demo/search", get(offers::search_hotels))
            .route("/demo/rooms", get(offers::show_rooms).post(offers::create_hold))
            .route("/demo/bookings/{id}", get(booking::show_booking))
            .route("/demo/bookings/{id}/open", get(session::open_mailed_link))
            .route("/demo/bookings/{id}/pay", post(booking::pay_for_hold))
            .route("/demo/bookings/{id}/release", post(booking::release_hold))
            .route(
                "/demo/bookings/{id}/change",
                get(changes::quote_change).post(changes::change_dates),
            )
            .route(
                "/demo/bookings/{id}/cancel",
                get(changes::preview_cancellation).post(changes::cancel_booking),
            )
            .route_layer(middleware::from_fn(session::manage_cookies))
            .route("/demo/style.css", get(([(header::CONTENT_TYPE, "text/css")], style)))
            .route("/demo/countdown.js", get(([(header::CONTENT_TYPE, "text/javascript")], script)))
            .with_state(self)
    }

    /// Configures the mail about this site's bookings to link back to the site. `public_url` is the
    /// site's origin.
    pub async fn register_mail_link(&self, public_url: &str) -> anyhow::Result<()> {
        let booking_url = format!("{public_url}/demo/bookings/{{id}}/open?token={{token}}");
        let settings = json!({"booking_url": booking_url});
        self.api.send_json::<Value>(Method::PUT, "mail-settings", settings).await?;
        Ok(())
    }
}

/// Returns the UTC date that is `days` days from now, as `YYYY-MM-DD`.
pub fn format_date_from_today(days: i64) -> String {
    (Timestamp::now() + SignedDuration::from_hours(24 * days)).strftime("%F").to_string()
}

fn render_page(template: &impl Template) -> Response {
    let policy = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'";
    let headers = [
        (header::CONTENT_SECURITY_POLICY, policy),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
    ];
    let html = template.render().map(Html).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
    (headers, html).into_response()
}

/// Validates that `text`, a code or an id from the browser, is safe as a segment of an API path.
fn validate_path_segment(text: &str) -> Result<&str> {
    let is_plain =
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_plain.then_some(text).ok_or_else(Problem::not_found)
}

/// The error page for a page that cannot be rendered. A rejected form is shown again instead.
#[derive(Template)]
#[template(path = "problem.html")]
struct ProblemPage<'a> {
    problem: &'a Problem,
}

impl Problem {
    fn not_found() -> Self {
        Self::new(404, "NOT_FOUND", "there is no such page")
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::BAD_GATEWAY);
        (status, render_page(&ProblemPage { problem: &self })).into_response()
    }
}
