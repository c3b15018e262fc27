//! A client of the payment simulator's control endpoints, and of its Stripe API.

use serde_json::{Value, json};

use crate::{Request, get_id};

#[derive(Clone)]
pub struct Provider {
    pub(crate) http: reqwest::Client,
    pub url: String,
    pub secret_key: String,
}

/// The provider's totals for one booking, in the provider's currency units.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PaymentTotals {
    pub captured: i64,
    pub refunded: i64,
    /// The number of intents that are authorized or that wait for the guest.
    pub open: usize,
}

impl Provider {
    /// Returns `{"payment_intents": […], "refunds": […]}` for `booking`.
    pub async fn get_objects(&self, booking: &Value) -> Value {
        Request::new(self.http.get(format!(
            "{}/sim/payments?booking_id={}",
            self.url,
            get_id(booking)
        )))
        .await
        .expect_status(200)
    }

    pub async fn get_totals(&self, booking: &Value) -> PaymentTotals {
        let objects = self.get_objects(booking).await;
        let having = |list: &str, statuses: &'static [&str]| {
            objects[list]
                .as_array()
                .unwrap()
                .iter()
                .filter(move |object| statuses.iter().any(|status| object["status"] == *status))
        };
        PaymentTotals {
            captured: having("payment_intents", &["succeeded"])
                .map(|intent| intent["amount_received"].as_i64().unwrap())
                .sum(),
            refunded: having("refunds", &["succeeded"])
                .map(|refund| refund["amount"].as_i64().unwrap())
                .sum(),
            open: having("payment_intents", &["requires_capture", "requires_action"]).count(),
        }
    }

    /// `fault` is an object such as `{"call": "confirm", "effect": "slow", "ms": 3000}`.
    pub async fn inject_fault(&self, fault: Value) {
        self.send_control(self.http.post(format!("{}/sim/faults", self.url)).json(&fault)).await;
    }

    /// `limits` is an object such as `{"per_endpoint": 25}`. An omitted limit does not apply.
    pub async fn set_limits(&self, limits: Value) {
        self.send_control(self.http.put(format!("{}/sim/limits", self.url)).json(&limits)).await;
    }

    /// Sets the rate limits of a live Stripe account.
    pub async fn set_live_limits(&self) {
        self.set_limits(json!({"requests_per_second": 100, "per_endpoint": 25, "concurrency": 50}))
            .await;
    }

    /// Counts the API calls whose method and route, such as `GET /v1/refunds`, start with `prefix`.
    pub async fn count_calls(&self, prefix: &str) -> u64 {
        let counts = self.get_call_counts().await;
        let calls = counts["calls"].as_object().unwrap().iter();
        calls.filter(|(route, _)| route.starts_with(prefix)).filter_map(|(_, it)| it.as_u64()).sum()
    }

    /// Counts the API calls that a rate limit rejected, which [`Self::count_calls`] includes.
    pub async fn count_rate_limited_calls(&self) -> u64 {
        self.get_call_counts().await["rate_limited"].as_u64().unwrap()
    }

    async fn get_call_counts(&self) -> Value {
        Request::new(self.http.get(format!("{}/sim/calls", self.url))).await.expect_status(200)
    }

    /// Builds a request to the control endpoint at `path`, which is relative to `/sim`.
    pub fn post_control(&self, path: &str, body: Value) -> Request {
        Request::new(self.http.post(format!("{}/sim{path}", self.url)).json(&body))
    }

    pub async fn clear_faults(&self) {
        self.send_control(self.http.delete(format!("{}/sim/faults", self.url))).await;
    }

    /// `mode` is `deliver`, `drop`, `duplicate` or `shuffle`.
    pub async fn set_webhook_mode(&self, mode: &str) {
        self.send_control(
            self.http.put(format!("{}/sim/webhooks", self.url)).json(&json!({"mode": mode})),
        )
        .await;
    }

    /// Advances the simulator's clock: authorizations expire, idempotency keys are pruned, and
    /// refunds succeed or fail.
    pub async fn advance_clock(&self, seconds: u64) {
        self.send_control(
            self.http.post(format!("{}/sim/advance", self.url)).json(&json!({"seconds": seconds})),
        )
        .await;
    }

    pub async fn close_dispute(&self, dispute: &Value, outcome: &str) {
        let url = format!("{}/sim/disputes/{}/close", self.url, get_id(dispute));
        self.send_control(self.http.post(url).json(&json!({"outcome": outcome}))).await;
    }

    /// Answers the 3-D Secure challenge of `booking`. `outcome` is `approve` or `deny`.
    pub fn answer_challenge(&self, booking: &Value, outcome: &str) -> Request {
        let url = booking["operation"]["next_action"]["redirect_url"].as_str();
        Request::new(
            self.http
                .post(url.unwrap_or_else(|| panic!("no 3-D Secure redirect_url in {booking}")))
                .form(&[("outcome", outcome)]),
        )
    }

    /// Calls Stripe's API directly, without Roomnight, as a person in the dashboard would.
    pub fn post(&self, path: &str, form: &[(&str, &str)]) -> Request {
        Request::new(
            self.http
                .post(format!("{}/v1{path}", self.url))
                .bearer_auth(&self.secret_key)
                .form(form),
        )
    }

    pub fn get(&self, path: &str) -> Request {
        Request::new(self.http.get(format!("{}/v1{path}", self.url)).bearer_auth(&self.secret_key))
    }

    async fn send_control(&self, request: reqwest::RequestBuilder) {
        let reply = Request::new(request).await;
        assert!(reply.status < 300, "{reply:?}");
    }
}
