//! Stripe's error object.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::{Value, json};

use super::cards::Decline;
use crate::token::generate_token;

pub struct ApiError {
    pub status: StatusCode,
    /// Whether the endpoint had started to execute. Only then is the error saved under the
    /// request's idempotency key.
    pub has_executed: bool,
    /// The value of `"error"` in the response body.
    pub object: Value,
}

impl ApiError {
    pub fn new(status: StatusCode, kind: &str, message: impl Into<String>) -> Self {
        Self {
            status,
            has_executed: false,
            object: json!({"type": kind, "message": message.into()}),
        }
    }

    /// An error for a request that fails validation.
    pub fn invalid_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request_error", message)
    }

    /// An error for a valid request that the state of its object does not allow.
    pub fn invalid_state(message: impl Into<String>) -> Self {
        Self::invalid_request(message).mark_executed()
    }

    pub fn not_found(kind: &str, id: &str) -> Self {
        Self::invalid_request(format!("No such {kind}: '{id}'"))
            .with_code("resource_missing")
            .with_status(StatusCode::NOT_FOUND)
    }

    pub fn declined(decline: Decline) -> Self {
        Self::new(StatusCode::PAYMENT_REQUIRED, "card_error", decline.message)
            .with_code(decline.code)
            .with_field("decline_code", decline.decline_code)
            .mark_executed()
    }

    pub fn internal() -> Self {
        let message = "Something went wrong on our end.";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "api_error", message).mark_executed()
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    pub fn with_code(self, code: &str) -> Self {
        self.with_field("code", code)
    }

    /// Sets `param` to `name`. The status becomes 400, even if the error is about a missing object.
    pub fn with_param(self, name: &str) -> Self {
        self.with_field("param", name).with_status(StatusCode::BAD_REQUEST)
    }

    pub fn with_field(mut self, field: &str, value: impl Serialize) -> Self {
        self.object[field] = json!(value);
        self
    }

    pub fn to_body(&self) -> Value {
        json!({"error": self.object})
    }

    fn mark_executed(self) -> Self {
        Self { has_executed: true, ..self }
    }
}

impl From<serde_json::Error> for ApiError {
    fn from(error: serde_json::Error) -> Self {
        tracing::error!(%error, "the payment simulator cannot encode an object");
        Self::internal()
    }
}

impl From<std::io::Error> for ApiError {
    fn from(error: std::io::Error) -> Self {
        tracing::error!(%error, "the payment simulator cannot use its journal");
        Self::internal()
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let request_id = [("Request-Id", generate_token("req_"))];
        (self.status, request_id, Json(self.to_body())).into_response()
    }
}
