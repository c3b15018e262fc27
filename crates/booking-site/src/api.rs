//! The client for Roomnight's API. The API key stays on this server and never reaches a browser.

use reqwest::{Method, RequestBuilder, header::RETRY_AFTER};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

#[derive(Clone)]
pub struct Api {
    pub http: reqwest::Client,
    /// The base URL, without `/v1`.
    pub url: String,
    /// An API key with the `booking` role.
    pub key: String,
}

/// The API's error response, or a transport failure.
#[derive(Debug, Clone, Deserialize, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    pub status: u16,
    pub code: String,
    pub detail: String,
    /// The value of the `Retry-After` header.
    #[serde(skip)]
    pub retry_after_seconds: Option<u64>,
    /// The members that depend on `code`, such as `errors` and `alternatives`.
    #[serde(flatten)]
    pub extensions: Box<Value>,
}

impl Problem {
    pub(crate) fn new(status: u16, code: &str, detail: impl ToString) -> Self {
        let (code, detail) = (code.into(), detail.to_string());
        Self { status, code, detail, retry_after_seconds: None, extensions: Box::default() }
    }

    /// Returns the request field that an `INVALID_REQUEST` error refers to.
    pub(crate) fn get_invalid_field(&self) -> Option<&str> {
        self.extensions["errors"][0]["field"].as_str()
    }
}

impl From<reqwest::Error> for Problem {
    fn from(error: reqwest::Error) -> Self {
        Self::new(503, "UNAVAILABLE", error)
    }
}

impl Api {
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Problem> {
        send_request(self.build_request(Method::GET, path)).await
    }

    pub(crate) async fn search<T: DeserializeOwned>(
        &self,
        query: &[(&str, &str)],
    ) -> Result<T, Problem> {
        send_request(self.build_request(Method::GET, "search").query(query)).await
    }

    pub(crate) async fn delete<T: DeserializeOwned>(&self, path: &str) -> Result<T, Problem> {
        send_request(self.build_request(Method::DELETE, path)).await
    }

    pub async fn create_quote<T: DeserializeOwned>(&self, stay: Value) -> Result<T, Problem> {
        self.send_json(Method::POST, "quotes", stay).await
    }

    /// Sends a request that needs no idempotency key.
    pub(crate) async fn send_json<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Value,
    ) -> Result<T, Problem> {
        send_request(self.build_request(method, path).json(&body)).await
    }

    /// Sends a request that changes inventory or moves money, with `key` as its idempotency key. If
    /// it takes more than two seconds, the response is the booking with its operation pending.
    pub async fn send_command<T: DeserializeOwned>(
        &self,
        path: &str,
        key: &str,
        body: Value,
    ) -> Result<T, Problem> {
        let request = self.build_request(Method::POST, path).json(&body);
        send_request(request.header("Idempotency-Key", key).header("Prefer", "wait=2")).await
    }

    fn build_request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/v1/{path}", self.url)).bearer_auth(&self.key)
    }
}

async fn send_request<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, Problem> {
    let response = request.send().await?;
    if response.status().is_success() {
        return Ok(response.json().await?);
    }
    let retry_after = response.headers().get(RETRY_AFTER);
    let retry_after_seconds = retry_after.and_then(|value| value.to_str().ok()?.parse().ok());
    Err(Problem { retry_after_seconds, ..response.json().await? })
}
