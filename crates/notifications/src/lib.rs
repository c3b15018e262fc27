//! Sends the notifications that the ledger has queued: webhooks, and e-mail to guests.
//!
//! Delivery is at least once. No booking waits for it, and all of its state is in the ledger, so a
//! crash loses nothing. This crate may depend on the ledger, telemetry and domain crates.

mod mail;
mod webhook_client;
mod webhooks;

pub use lettre::message::Mailbox;
pub use mail::{MailConfig, Mailer};
pub use webhooks::Webhooks;
