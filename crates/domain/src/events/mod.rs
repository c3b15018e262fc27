//! A booking's events, and the mail and webhooks that report them.

mod egress;
mod event;
mod mail;
mod webhook;

pub use egress::{AddressNotAllowed, EgressAllowlist};
pub use event::{Event, EventKind};
pub use mail::{BookingUrl, MailContext, MailFailure, MailKind};
pub use webhook::{
    Delivery, DeliveryAttempt, DeliveryStatus, Endpoint, EndpointSettings, PublishedEvent,
    get_delivery_retry_delay,
};
