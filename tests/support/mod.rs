//! The fixtures and helpers that every test imports.

mod api;
mod app;
mod servers;

use std::process::Command;

pub use api::TestApi;
pub use app::TestApp;
pub use roomnight_testkit::*;
use serde_json::Value;
pub use serde_json::json;
pub use servers::{Database, POSTGRES, TEMPORAL};

/// Stripe's test cards, without the prefix `pm_card_`.
pub const DECLINED_CARD: &str = "visa_chargeDeclined";
pub const THREE_D_SECURE_CARD: &str = "threeDSecure2Required";

/// Returns the standard output of `command` if it succeeds, and its standard error if it fails.
pub async fn run_command(command: Command) -> Result<String, String> {
    let output = tokio::process::Command::from(command).output().await.unwrap();
    let decode = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(decode(output.stdout)) } else { Err(decode(output.stderr)) }
}

/// Returns the provider's id for the first payment of `booking`.
pub fn get_intent_id(booking: &Value) -> &str {
    booking["payments"][0]["provider_id"].as_str().unwrap()
}
