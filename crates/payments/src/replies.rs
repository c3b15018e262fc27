//! Parses Stripe's responses and classifies their errors.

use std::sync::Arc;

use reqwest::Response;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{Error, scheduler::Feedback};

/// The codes of 400 responses about the amount or an object's state. Any other code, except in a
/// `card_error`, indicates a problem with the account or the integration.
const REFUSAL_CODES: [&str; 8] = [
    "amount_too_large",
    "amount_too_small",
    "charge_already_refunded",
    "charge_disputed",
    "charge_expired_for_capture",
    "payment_intent_unexpected_state",
    "refund_disputed_payment",
    "setup_intent_unexpected_state",
];
const KEY_IN_USE: &str = "the same call is still running";

#[derive(Clone)]
pub(crate) struct Reply<T> {
    pub result: Result<T, Error>,
    /// Whether Stripe stored this response for an earlier request with the same key. It may be
    /// stale.
    pub is_replay: bool,
}

impl<T> From<Error> for Reply<T> {
    fn from(error: Error) -> Self {
        Self { result: Err(error), is_replay: false }
    }
}

/// A reply whose body has not been parsed.
pub(crate) type RawReply = Reply<Arc<[u8]>>;

impl RawReply {
    pub(crate) async fn from_response(response: reqwest::Result<Response>) -> Self {
        match response {
            Ok(response) => {
                let is_replay = is_header_true(&response, "Idempotent-Replayed");
                Self { result: read_body(response).await, is_replay }
            }
            Err(error) => to_transport_error(error).into(),
        }
    }

    pub(crate) fn parse<T: DeserializeOwned>(self) -> Reply<T> {
        let result = self.result.and_then(|body| {
            serde_json::from_slice(&body).map_err(|error| Error::Unreadable(error.to_string()))
        });
        Reply { result, is_replay: self.is_replay }
    }

    pub(crate) fn to_feedback(&self) -> Feedback {
        match &self.result {
            // A lock timeout concerns one object, and a replayed error concerns an earlier call.
            Err(Error::Failed { code, .. }) if code == "lock_timeout" || self.is_replay => {
                Feedback::Responded
            }
            Err(Error::Failed { status: 429, .. }) => Feedback::RateLimited,
            Err(Error::Unanswered(reason)) if reason == KEY_IN_USE => Feedback::Responded,
            Err(
                Error::Failed { .. }
                | Error::Unanswered(_)
                | Error::Unreachable
                | Error::Unauthorized,
            ) => Feedback::Failed,
            _ => Feedback::Responded,
        }
    }
}

#[derive(Deserialize)]
struct ErrorBody {
    error: ErrorDetails,
}

#[derive(Deserialize)]
struct ErrorDetails {
    r#type: String,
    code: Option<String>,
    decline_code: Option<String>,
    param: Option<String>,
}

fn is_header_true(response: &Response, name: &str) -> bool {
    response.headers().get(name).is_some_and(|value| value == "true")
}

fn to_transport_error(error: reqwest::Error) -> Error {
    if error.is_connect() {
        Error::Unreachable
    } else {
        Error::Unanswered("the connection closed".into())
    }
}

async fn read_body(response: Response) -> Result<Arc<[u8]>, Error> {
    let status = response.status().as_u16();
    let should_retry = is_header_true(&response, "Stripe-Should-Retry");
    let request_id = response.headers().get("Request-Id").cloned();
    let body = response.bytes().await.map_err(to_transport_error)?;
    if status == 200 {
        return Ok(body[..].into());
    }
    // A body that is not in Stripe's format came from a proxy, so the result is not definite.
    let Ok(ErrorBody { error }) = serde_json::from_slice(&body) else {
        return Err(Error::Failed { status, code: "not from Stripe".into() });
    };
    let ErrorDetails { r#type, code, decline_code, param } = error;
    // Neither error concerns the card, and Stripe sometimes returns a rate limit as a 400.
    let is_request_error = r#type == "idempotency_error" || code.as_deref() == Some("rate_limit");
    let is_definite = !should_retry && !is_request_error;
    let is_refusal = match code.as_deref() {
        _ if r#type == "card_error" => true,
        Some(code) => REFUSAL_CODES.contains(&code),
        // A refund of more than the refundable amount.
        None => param.as_deref() == Some("amount"),
    };
    let code = decline_code.or(code).unwrap_or(r#type);
    Err(match status {
        400 | 402 if is_definite && is_refusal => Error::Refused { code },
        400 | 402 if is_definite => {
            let request_id = request_id.as_ref().and_then(|value| value.to_str().ok());
            tracing::error!(code, param, request_id, "Stripe rejected a call");
            Error::Rejected { code, param }
        }
        401 | 403 => Error::Unauthorized,
        404 if code == "resource_missing" => Error::NotFound,
        409 => Error::Unanswered(KEY_IN_USE.into()),
        _ => Error::Failed { status, code },
    })
}
