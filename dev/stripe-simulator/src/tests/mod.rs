//! Tests of the simulator through its HTTP API.

mod faults;
mod idempotency;
mod intents;
mod lists;
mod merchant;
mod refunds;
mod restart;
mod saved_cards;
mod setups;
mod webhooks;
