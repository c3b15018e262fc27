//! The console and the demo checkout in headless Chromium. Each test has its own `roomnight dev`.
//!
//! They need `chromedriver` on the PATH, so they run only when named:
//! `cargo test --workspace --test browser`.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "these are tests")]

mod checkout;
mod console;
mod hotel;
mod imports;
mod session;
