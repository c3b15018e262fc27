//! The services that Roomnight depends on, run on one machine: Postgres, Temporal, the Stripe
//! simulator and an SMTP inbox. `roomnight dev` and the tests use them.
//!
//! This crate runs other programs and stores files. It uses none of the product's crates.

mod files;
mod inbox;
mod ports;
mod servers;
mod services;

pub use files::{read_if_exists, write_private};
pub use inbox::{Inbox, Mail};
pub use ports::free_port;
pub use servers::{Postgres, Temporal};
pub use services::{Endpoints, Services};
