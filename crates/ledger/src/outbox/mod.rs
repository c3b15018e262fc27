//! The outbox and its consumers: the event feed, webhook deliveries and mail.

mod booking_links;
mod deliveries;
mod endpoints;
mod feed;
mod mail_queue;
mod reader;
mod relay;

pub use self::{
    booking_links::MailSettings,
    deliveries::{DeliveryBatch, DeliveryFilter, DueDelivery},
    feed::FeedPage,
    mail_queue::DueMail,
    reader::{OutboxBatch, OutboxCursor, OutboxEntry},
};
use crate::{Ledger, db::Pool};

/// The handle for the outbox, the event feed, webhooks and mail.
#[derive(Clone, Copy)]
pub struct Outbox<'a> {
    pool: &'a Pool,
    /// For permits, and for the cases and history entries of mail that cannot be sent.
    ledger: &'a Ledger,
}

impl<'a> Outbox<'a> {
    pub(crate) fn new(ledger: &'a Ledger) -> Self {
        Self { pool: &ledger.pool, ledger }
    }
}
