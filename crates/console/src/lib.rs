//! The staff pages under `/console`. They are rendered on the server and use no JavaScript.
//!
//! Pages call the starter and the ledger as the API does, and those check the caller's role and
//! hotels. To add a section, write a module with a `routes` function and add a link to
//! `templates/layout.html`. A handler that extracts a `StaffSession` or an `AuthenticatedForm`
//! needs no other authentication.
//!
//! This crate may depend on the starter, timeline, imports, payments (read-only), ledger and domain
//! crates.

mod actions;
mod auth;
mod banner;
mod booking_context;
mod display;
mod fields;
mod form;
mod hotel;
mod hotel_names;
mod input;
mod layout;
mod pages;
mod paths;
mod response;
mod state;

use axum::{
    Router,
    http::{HeaderValue, header},
    middleware::map_response,
    response::{Redirect, Response},
    routing::{any, get},
};
use roomnight_domain::types::DomainError;

pub use crate::state::Console;
use crate::{paths::HOME, response::PageError};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

impl Console {
    pub fn router(self) -> Router {
        let asset = |kind, text| get(move || async move { ([(header::CONTENT_TYPE, kind)], text) });
        pages::routes()
            .merge(actions::routes())
            .merge(hotel::routes(&self))
            .route("/console/style.css", asset("text/css", include_str!("../assets/style.css")))
            .route("/console/hotel.css", asset("text/css", include_str!("../assets/hotel.css")))
            .route("/console/icon.svg", asset("image/svg+xml", include_str!("../assets/icon.svg")))
            .route("/console/", get(async || Redirect::to(HOME)))
            .route("/console/{*rest}", any(async || PageError::from(DomainError::NotFound("page"))))
            .route_layer(map_response(add_security_headers))
            .with_state(self)
    }
}

async fn add_security_headers(mut response: Response) -> Response {
    let headers = [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // A URL can contain a guest's name, and a page must not stay cached after sign-out.
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
