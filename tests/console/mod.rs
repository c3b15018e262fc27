//! The console, over HTTP. The tests that need a browser are in `tests/browser`.

mod access;
mod actions;
pub mod client;
mod front_desk;
mod imports;
mod lookup;
mod privacy;
mod timeline;
