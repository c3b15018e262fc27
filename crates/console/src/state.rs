//! The state that all handlers share.

use axum::Router;
use roomnight_ledger::Ledger;
use roomnight_payments::Stripe;
use roomnight_starter::Starter;
use url::Url;

pub(crate) type Routes = Router<Console>;

#[derive(Clone)]
pub struct Console {
    pub starter: Starter,
    /// Looks up the last four digits of a card token. If it is `None`, previews show the token.
    pub stripe: Option<Stripe>,
    /// The URL of Temporal's web UI. If it is `None`, pages have no links to it.
    pub temporal_ui: Option<Url>,
}

impl Console {
    pub(crate) fn ledger(&self) -> &Ledger {
        self.starter.ledger()
    }
}
