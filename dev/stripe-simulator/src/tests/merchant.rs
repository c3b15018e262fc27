//! The test fixture: one simulator per test, and an HTTP client for it.

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder, redirect};
use serde_json::{Value, json};

use crate::{Simulator, SimulatorConfig};

pub const SECRET_KEY: &str = "sk_test_merchant";
pub const WEBHOOK_SECRET: &str = "whsec_merchant";
pub const BOOKING_ID: &str = "bk_1";
pub const INTENTS: &str = "/v1/payment_intents";
pub const SETUPS: &str = "/v1/setup_intents";
pub const CUSTOMERS: &str = "/v1/customers";
pub const REFUNDS: &str = "/v1/refunds";
pub const DAY_SECONDS: u32 = 24 * 60 * 60;

pub struct Merchant {
    pub simulator: Simulator,
    pub client: Client,
}

/// The ids that a merchant stores to charge a card later.
pub struct SavedCard {
    pub customer: String,
    pub method: String,
}

impl SavedCard {
    /// Reads the ids from an intent whose `payment_method` is expanded.
    pub fn from_intent(intent: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        Self { customer: text(&intent["customer"]), method: text(&intent["payment_method"]["id"]) }
    }

    pub fn to_intent_form(&self) -> String {
        let Self { customer, method } = self;
        format!(
            "amount=10000&currency=eur&capture_method=manual\
             &customer={customer}&payment_method={method}"
        )
    }
}

pub struct TestResponse {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl TestResponse {
    /// Returns the status and the error's code, or its type if it has no code.
    pub fn get_error(&self) -> (u16, &str) {
        let error = &self.body["error"];
        let code = error["code"].as_str().or(error["type"].as_str());
        (self.status, code.unwrap_or_default())
    }

    pub fn is_replayed(&self) -> bool {
        self.headers.contains_key("Idempotent-Replayed")
    }

    pub fn get_id(&self) -> String {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body["id"].as_str().unwrap().to_owned()
    }
}

pub fn default_config() -> SimulatorConfig {
    SimulatorConfig {
        listen: ([127, 0, 0, 1], 0).into(),
        secret_key: SECRET_KEY.to_owned(),
        webhook_secret: WEBHOOK_SECRET.to_owned(),
        webhook_url: None,
        state_file: None,
    }
}

pub fn build_intent_form(card: &str) -> String {
    format!(
        "amount=10000&currency=eur&capture_method=manual&allowed_payment_method_types[]=card\
         &payment_method=pm_card_{card}&metadata[booking_id]={BOOKING_ID}"
    )
}

pub async fn send(request: RequestBuilder) -> TestResponse {
    let response = request.send().await.unwrap();
    TestResponse {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        body: response.json().await.unwrap_or_default(),
    }
}

impl Merchant {
    pub async fn new() -> Self {
        Self::with_config(default_config()).await
    }

    pub async fn with_config(config: SimulatorConfig) -> Self {
        // reqwest needs a crypto provider even for plain HTTP.
        #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
        let _already_installed = rustls::crypto::ring::default_provider().install_default();
        let client =
            Client::builder().no_proxy().tls_certs_only([]).redirect(redirect::Policy::none());
        Self { simulator: Simulator::start(config).await.unwrap(), client: client.build().unwrap() }
    }

    pub fn build_request(&self, method: Method, path: &str) -> RequestBuilder {
        let url = self.simulator.url().join(path).unwrap();
        self.client.request(method, url).bearer_auth(SECRET_KEY)
    }

    pub fn build_form_request(&self, path: &str, form: &str) -> RequestBuilder {
        self.build_request(Method::POST, path)
            .header("Content-Type", "application/x-www-form-urlencoded")
            .body(form.to_owned())
    }

    pub fn build_keyed_request(&self, key: &str, path: &str, form: &str) -> RequestBuilder {
        self.build_form_request(path, form).header("Idempotency-Key", key)
    }

    pub async fn post(&self, path: &str, form: &str) -> TestResponse {
        send(self.build_form_request(path, form)).await
    }

    pub async fn get(&self, path: &str) -> Value {
        send(self.build_request(Method::GET, path)).await.body
    }

    pub async fn send_control(&self, method: Method, path: &str, body: Value) {
        let response = send(self.build_request(method, path).json(&body)).await;
        assert!(response.status < 300, "{path} returned status {}", response.status);
    }

    pub async fn add_fault(&self, fault: Value) {
        self.send_control(Method::POST, "/sim/faults", fault).await;
    }

    pub async fn advance_time(&self, seconds: u32) {
        let body = json!({"seconds": seconds});
        self.send_control(Method::POST, "/sim/advance", body).await;
    }

    pub async fn create_intent(&self, card: &str) -> String {
        self.post(INTENTS, &build_intent_form(card)).await.get_id()
    }

    pub async fn create_customer(&self) -> String {
        self.post(CUSTOMERS, &format!("metadata[booking_id]={BOOKING_ID}")).await.get_id()
    }

    pub async fn create_setup(&self, card: &str) -> (String, SavedCard) {
        let customer = self.create_customer().await;
        let form = format!(
            "customer={customer}&payment_method=pm_card_{card}&usage=off_session\
             &allowed_payment_method_types[]=card&metadata[booking_id]={BOOKING_ID}\
             &expand[]=payment_method"
        );
        let setup = self.post(SETUPS, &form).await;
        (setup.get_id(), SavedCard::from_intent(&setup.body))
    }

    pub async fn save_card(&self, card: &str) -> SavedCard {
        let (id, card) = self.create_setup(card).await;
        self.confirm_as_guest(&id, "approve").await;
        card
    }

    /// Confirms an intent, and submits `outcome` if a 3-D Secure challenge follows.
    pub async fn confirm_as_guest(&self, id: &str, outcome: &str) {
        let intent = self.post_action(id, "confirm", "return_url=http://127.0.0.1/back").await.body;
        if let Some(url) = intent["next_action"]["redirect_to_url"]["url"].as_str() {
            assert_eq!(self.post(url, &format!("outcome={outcome}")).await.status, 303);
        }
    }

    pub async fn authorize_off_session(&self, card: &SavedCard) -> TestResponse {
        let id = self.post(INTENTS, &card.to_intent_form()).await.get_id();
        self.post_action(&id, "confirm", "off_session=true").await
    }

    pub async fn get_latest_event(&self) -> Value {
        self.get("/v1/events").await["data"][0].take()
    }

    /// Confirms, captures or cancels an intent of either kind.
    pub async fn post_action(&self, id: &str, action: &str, form: &str) -> TestResponse {
        let intents = if id.starts_with("seti_") { SETUPS } else { INTENTS };
        self.post(&format!("{intents}/{id}/{action}"), form).await
    }

    pub async fn authorize_card(&self, card: &str) -> String {
        let id = self.create_intent(card).await;
        self.post_action(&id, "confirm", "").await.get_id()
    }

    pub async fn charge_card(&self, card: &str) -> String {
        let id = self.authorize_card(card).await;
        self.post_action(&id, "capture", "").await.get_id()
    }

    pub async fn create_refund(&self, intent: &str, amount: i64) -> TestResponse {
        let form = format!("payment_intent={intent}&amount={amount}");
        self.post(REFUNDS, &form).await
    }

    pub async fn get_intent(&self, id: &str) -> Value {
        self.get(&format!("{INTENTS}/{id}?expand[]=latest_charge")).await
    }
}
