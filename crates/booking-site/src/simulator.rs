//! The client for the payment simulator's control API. A production site has no equivalent.

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Simulator {
    pub http: reqwest::Client,
    pub url: String,
}

impl Simulator {
    /// Delays the confirmation of the booking's next payment by `seconds`.
    pub async fn delay_confirmation(&self, booking_id: &str, seconds: u32) -> reqwest::Result<()> {
        let fault = json!({"call": "confirm", "effect": "slow", "ms": seconds * 1000, "booking_id": booking_id});
        self.send_control_request("faults", fault).await
    }

    /// Advances the simulator's clock, so that pending refunds succeed or fail.
    pub async fn settle_pending_refunds(&self) -> reqwest::Result<()> {
        self.send_control_request("advance", json!({"seconds": 1})).await
    }

    async fn send_control_request(&self, path: &str, body: Value) -> reqwest::Result<()> {
        let request = self.http.post(format!("{}/sim/{path}", self.url)).json(&body);
        request.send().await?.error_for_status().map(drop)
    }
}
