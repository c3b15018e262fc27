//! A thin client for the part of Stripe's API that Roomnight uses, and webhook verification.
//!
//! Only this crate knows Stripe's wire format and units: it returns `roomnight_domain` types. It
//! stores nothing, and may depend on `domain` and `telemetry`.

mod cards;
mod error;
mod intents;
mod lists;
mod objects;
mod payment_methods;
mod refunds;
mod replies;
mod scheduler;
mod single_flight;
mod transport;
mod units;
mod webhook;

#[cfg(test)]
mod tests;

pub use error::Error;
pub use intents::IntentCallResult;
pub use lists::ListPage;
pub use scheduler::Priority;
pub use transport::{Stripe, StripeConfig, build_http_client};
pub use webhook::{WebhookError, WebhookSecret};
