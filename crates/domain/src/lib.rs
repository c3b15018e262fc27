//! Roomnight's business rules: bookings, payments, inventory, prices and hotel configuration.
//!
//! This crate does no I/O and reads no clock: the current time is an argument. It depends on no
//! other Roomnight crate. Start with [`booking::Booking`], whose methods are all of a booking's
//! state transitions, and with [`pricing::Catalogue`], which prices every stay.

pub mod booking;
pub mod events;
pub mod hotel;
pub mod inventory;
pub mod payment;
pub mod pricing;
pub mod types;

#[cfg(test)]
mod fixtures;
