//! The HTTP API and server. Handlers only convert requests and responses: the ledger authorizes
//! every caller and validates every request.
//!
//! This crate may depend on the starter, search, ledger, imports, ota, payments, telemetry and
//! domain crates.

mod body_meter;
mod extract;
mod middleware;
mod named_fields;
mod openapi;
mod probes;
mod problem;
mod rate_limits;
mod server;
mod v1;
mod views;

use axum::Router;
pub use probes::probes;
pub use rate_limits::RateLimits;
use roomnight_domain::{events::EgressAllowlist, types::DomainError};
use roomnight_payments::WebhookSecret;
use roomnight_search::Search;
use roomnight_starter::{Ledger, Starter};
pub use server::serve;

use crate::problem::Problem;

#[derive(Clone)]
pub struct App {
    pub starter: Starter,
    /// Verifies the payment provider's webhook signatures. If it is `None`, all webhooks are
    /// rejected. Every operation also finishes without webhooks.
    pub webhook_secret: Option<WebhookSecret>,
    /// The addresses to which Roomnight may send its own webhooks.
    pub webhook_allowlist: EgressAllowlist,
    pub search: Search,
    pub rate_limits: RateLimits,
}

impl App {
    /// Starts loading the search index in the background. Only search requests wait for it.
    pub fn new(starter: Starter, webhook_secret: Option<WebhookSecret>) -> Self {
        Self {
            search: Search::start(starter.ledger()),
            starter,
            webhook_secret,
            webhook_allowlist: EgressAllowlist::default(),
            rate_limits: RateLimits::new(RateLimits::DEFAULT),
        }
    }

    fn ledger(&self) -> &Ledger {
        self.starter.ledger()
    }

    pub fn router(self) -> Router {
        let (api, document) = v1::routes().split_for_parts();
        api.merge(openapi::create_docs_router(document))
            .fallback(async || Problem::from(DomainError::NotFound("endpoint")))
            .method_not_allowed_fallback(async || Problem::method_not_allowed())
            .with_state(self.clone())
            .merge(probes(self.ledger().clone()))
    }
}
