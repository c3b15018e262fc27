//! The API client, its requests and its replies.

use std::collections::BTreeMap;

use reqwest::{Method, header::HeaderMap};
use serde_json::{Value, json};

use crate::{HotelBuilder, Provider, wait_until};

/// A client of the API with one API key, and of the payment simulator that the API uses.
#[derive(Clone)]
pub struct Client {
    pub http: reqwest::Client,
    pub url: String,
    pub api_key: String,
    pub provider: Provider,
}

/// A request builder. Awaiting it sends the request.
#[must_use]
pub struct Request {
    builder: reqwest::RequestBuilder,
    headers: HeaderMap,
}

#[derive(Debug, Clone)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// A JSON string, if the response body is not JSON.
    pub body: Value,
}

/// The `id` of a quote, booking, room, refund or operation.
#[track_caller]
pub fn get_id(object: &Value) -> &str {
    object["id"].as_str().unwrap_or_else(|| panic!("no id in {object}"))
}

/// Returns `field` of each object in `list`.
#[track_caller]
pub fn get_column(list: &Value, field: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

pub async fn send_concurrently(requests: impl IntoIterator<Item = Request>) -> Vec<Reply> {
    futures::future::join_all(requests.into_iter().map(Request::into_future)).await
}

/// Returns each status with its number of replies, in ascending order of status.
pub fn count_statuses(replies: &[Reply]) -> Vec<(u16, usize)> {
    let mut counts = BTreeMap::new();
    replies.iter().for_each(|reply| *counts.entry(reply.status).or_default() += 1);
    counts.into_iter().collect()
}

impl Client {
    pub fn new(url: &str, api_key: &str, provider_url: &str, provider_key: &str) -> Self {
        let http = roomnight_payments::build_http_client().unwrap();
        let provider = Provider {
            http: http.clone(),
            url: provider_url.trim_end_matches('/').into(),
            secret_key: provider_key.into(),
        };
        Self { http, url: url.into(), api_key: api_key.into(), provider }
    }

    /// `path` is relative to `/v1`. A POST gets a new idempotency key.
    pub fn request(&self, method: Method, path: &str) -> Request {
        let is_post = method == Method::POST;
        let request = Request::new(self.http.request(method, format!("{}/v1{path}", self.url)));
        let request = request.header("Authorization", &format!("Bearer {}", self.api_key));
        if is_post { request.idempotency_key(&uuid::Uuid::new_v4().to_string()) } else { request }
    }

    pub fn get(&self, path: &str) -> Request {
        self.request(Method::GET, path)
    }

    pub fn delete(&self, path: &str) -> Request {
        self.request(Method::DELETE, path)
    }

    pub fn post(&self, path: &str, body: Value) -> Request {
        self.request(Method::POST, path).json(&body)
    }

    pub fn put(&self, path: &str, body: Value) -> Request {
        self.request(Method::PUT, path).json(&body)
    }

    pub fn patch(&self, path: &str, body: Value) -> Request {
        self.request(Method::PATCH, path).json(&body)
    }

    pub fn build_hotel(&self) -> HotelBuilder {
        HotelBuilder::new(self.clone())
    }

    pub fn hold_quote(&self, quote: &Value) -> Request {
        self.post("/holds", json!({"quote_id": get_id(quote)}))
    }

    /// Pays for a hold or a quote. `card` is a test token without the prefix `pm_card_`.
    pub fn pay(&self, hold_or_quote: &Value, card: &str) -> Request {
        let field = if get_id(hold_or_quote).starts_with("qt_") { "quote_id" } else { "hold_id" };
        let guest = json!({"name": "Test Guest", "email": "guest@example.com"});
        self.post(
            "/bookings",
            add_card(json!({field: get_id(hold_or_quote), "guest": guest}), card),
        )
    }

    /// Posts to `path` under a booking's URL, such as `cancellation` or `refunds`.
    pub fn post_command(&self, booking: &Value, path: &str, body: Value) -> Request {
        self.post(&format!("/bookings/{}/{path}", get_id(booking)), body)
    }

    pub fn cancel(&self, booking: &Value) -> Request {
        self.post_command(booking, "cancellation", json!({}))
    }

    pub fn quote_change(&self, booking: &Value, mut change: Value) -> Request {
        change["booking_id"] = booking["id"].clone();
        self.post("/quotes", change)
    }

    pub fn modify(&self, booking: &Value, quote: &Value, card: &str) -> Request {
        self.post_command(
            booking,
            "modifications",
            add_card(json!({"quote_id": get_id(quote)}), card),
        )
    }

    /// Returns the current state of `booking`.
    pub async fn get_booking(&self, booking: &Value) -> Value {
        self.get(&format!("/bookings/{}", get_id(booking))).await.expect_status(200)
    }

    pub async fn get_history(&self, booking: &Value) -> Value {
        self.get(&format!("/bookings/{}/history", get_id(booking))).await.expect_status(200)
    }

    /// Returns the type of each open case, oldest first.
    pub async fn list_open_case_types(&self) -> Vec<Value> {
        get_column(&self.get("/cases").await.expect_status(200)["items"], "type")
    }

    /// Waits until `booking` has the top-level values in `fields`, and returns it.
    pub async fn wait_for_booking(&self, booking: &Value, fields: Value) -> Value {
        let fields = fields.as_object().unwrap();
        wait_until(
            async || self.get_booking(booking).await,
            |booking| fields.iter().all(|(name, value)| booking[name] == *value),
        )
        .await
    }
}

fn add_card(mut body: Value, card: &str) -> Value {
    body["payment_method"] = format!("pm_card_{card}").into();
    body["return_url"] = "http://127.0.0.1/back".into();
    body
}

impl Request {
    pub fn new(builder: reqwest::RequestBuilder) -> Self {
        Self { builder, headers: HeaderMap::new() }
    }

    pub fn json(self, body: &Value) -> Self {
        Self { builder: self.builder.json(body), ..self }
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { builder: self.builder.body(body.into()), ..self }
    }

    /// Sets a header, and replaces any earlier value.
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers
            .insert(name.parse::<reqwest::header::HeaderName>().unwrap(), value.parse().unwrap());
        self
    }

    pub fn idempotency_key(self, key: &str) -> Self {
        self.header("Idempotency-Key", key)
    }

    pub fn prefer_wait(self, seconds: u32) -> Self {
        self.header("Prefer", &format!("wait={seconds}"))
    }

    /// Returns connection errors, on which awaiting the request directly panics.
    pub async fn try_send(self) -> reqwest::Result<Reply> {
        let response = self.builder.headers(self.headers).send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let bytes = response.bytes().await?;
        let body = serde_json::from_slice(&bytes)
            .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        Ok(Reply { status, headers, body })
    }
}

impl IntoFuture for Request {
    type Output = Reply;
    type IntoFuture = std::pin::Pin<Box<dyn Future<Output = Reply> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async { self.try_send().await.unwrap() })
    }
}

impl Reply {
    /// Asserts that the reply has `status`, and returns its body.
    #[track_caller]
    pub fn expect_status(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }

    /// Asserts that the reply is a problem document with `status` and `code`, and returns it.
    #[track_caller]
    pub fn expect_problem(self, status: u16, code: &str) -> Value {
        assert_eq!(
            (self.status, self.body["code"].as_str()),
            (status, Some(code)),
            "{}",
            self.body
        );
        assert_eq!(self.headers["content-type"], "application/problem+json");
        self.body
    }

    /// Asserts that the reply is `INVALID_REQUEST`, and that its first error names `field`.
    #[track_caller]
    pub fn expect_invalid_field(self, field: &str) {
        let problem = self.expect_problem(422, "INVALID_REQUEST");
        assert_eq!(problem["errors"][0]["field"], field, "{problem}");
    }

    pub fn is_replayed(&self) -> bool {
        self.headers.get("Idempotent-Replayed").is_some_and(|value| value == "true")
    }
}
