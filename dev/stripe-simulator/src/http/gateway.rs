//! The steps common to all API calls: authentication, rate limits, fault injection and idempotency.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{MatchedPath, OriginalUri, Path, State};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::{MethodFilter, MethodRouter, on};
use serde_json::value::to_raw_value;
use tokio::time::sleep;

use super::endpoints::{Endpoint, Request};
use crate::Provider;
use crate::account::Account;
use crate::account::idempotency::{IdempotencyKey, Reply};
use crate::error::ApiError;
use crate::faults::{Call, Effect};
use crate::params::Params;

pub fn on_get(endpoint: Endpoint) -> MethodRouter<Arc<Provider>> {
    build_route(MethodFilter::GET, Call::Retrieve, endpoint)
}

pub fn on_post(call: Call, endpoint: Endpoint) -> MethodRouter<Arc<Provider>> {
    build_route(MethodFilter::POST, call, endpoint)
}

pub fn on_delete(endpoint: Endpoint) -> MethodRouter<Arc<Provider>> {
    build_route(MethodFilter::DELETE, Call::Cancel, endpoint)
}

fn build_route(
    method: MethodFilter,
    call: Call,
    endpoint: Endpoint,
) -> MethodRouter<Arc<Provider>> {
    let handler = move |State(provider): State<Arc<Provider>>,
                        id: Option<Path<String>>,
                        OriginalUri(uri): OriginalUri,
                        http_method: Method,
                        route: MatchedPath,
                        headers: HeaderMap,
                        body: Bytes| async move {
        check_secret_key(&headers, &provider.secret_key)?;
        let admission =
            provider.lock_limiter().admit_call(&format!("{http_method} {}", route.as_str()));
        let in_progress = match admission {
            Ok(in_progress) => in_progress,
            Err(reason) => {
                return Ok(
                    ([("Stripe-Rate-Limited-Reason", reason)], rate_limit_error()).into_response()
                );
            }
        };
        let params = Params::parse(uri.query().unwrap_or_default(), &body);
        let key =
            headers.get("Idempotency-Key").filter(|_| method == MethodFilter::POST).map(|text| {
                IdempotencyKey {
                    text: String::from_utf8_lossy(text.as_bytes()).into_owned(),
                    fingerprint: params.compute_fingerprint(uri.path()),
                }
            });
        let api_call = ApiCall {
            call,
            endpoint,
            uri,
            id: id.map(|Path(id)| id).unwrap_or_default(),
            params,
            key,
        };
        // A separate task lets the call continue if the client disconnects.
        let task = tokio::spawn(async move {
            let _in_progress = in_progress;
            provider.shutdown_token.run_until_cancelled(api_call.handle_request(&provider)).await
        });
        task.await.ok().flatten().unwrap_or_else(|| Ok(close_connection()))
    };
    on(method, handler)
}

fn check_secret_key(headers: &HeaderMap, secret_key: &str) -> Result<(), ApiError> {
    let bearer_token =
        headers.get(AUTHORIZATION).and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    if bearer_token != Some(secret_key.as_bytes()) {
        return Err(
            ApiError::invalid_request("Invalid API key.").with_status(StatusCode::UNAUTHORIZED)
        );
    }
    Ok(())
}

/// One API call, from its arrival to its response.
struct ApiCall {
    call: Call,
    endpoint: Endpoint,
    uri: Uri,
    id: String,
    params: Params,
    key: Option<IdempotencyKey>,
}

impl ApiCall {
    async fn handle_request(self, provider: &Provider) -> Result<Response, ApiError> {
        let (effect, delay) = self.take_fault(provider).unzip();
        let delay = delay.unwrap_or_default();
        match effect {
            Some(Effect::Unavailable) => return Err(unavailable_error()),
            Some(Effect::RateLimit) => return Err(rate_limit_error()),
            Some(Effect::AccountError) => return Err(account_error()),
            _ => {}
        }

        let claim = match &self.key {
            Some(key) => provider.lock_account().claim_key(key),
            None => Ok(None),
        };
        if effect == Some(Effect::Slow) {
            sleep(delay).await;
        }
        let response = match claim {
            Ok(None) => build_response(
                provider.transact(|account| self.execute_endpoint(account, provider, effect))??,
            ),
            Ok(Some(saved)) => {
                ([("Idempotent-Replayed", "true")], build_response(saved)).into_response()
            }
            Err(error) => error.into_response(),
        };

        match effect {
            Some(Effect::DropReply) => return Ok(close_connection()),
            Some(Effect::SlowReply) => sleep(delay).await,
            _ => {}
        }
        Ok(response)
    }

    fn take_fault(&self, provider: &Provider) -> Option<(Effect, Duration)> {
        let account = provider.lock_account();
        let object = self.params.peek("payment_intent").unwrap_or(&self.id);
        let booking_id = self
            .params
            .peek("metadata[booking_id]")
            .map(str::to_owned)
            .or_else(|| account.find_booking_id(object));
        let will_run = !self.key.as_ref().is_some_and(|key| account.is_key_known(key));
        provider.lock_faults().take_matching(self.call, booking_id.as_deref(), will_run)
    }

    /// Executes the endpoint and saves its reply in the same commit.
    fn execute_endpoint(
        self,
        account: &mut Account,
        provider: &Provider,
        effect: Option<Effect>,
    ) -> Result<Reply, ApiError> {
        let request = Request {
            path: self.uri.path(),
            id: self.id,
            params: self.params,
            base_url: &provider.url,
        };
        let result = match effect {
            Some(Effect::ErrorSaved) => Err(ApiError::internal()),
            Some(Effect::ErrorApplied) => {
                let _unreported = (self.endpoint)(account, request);
                Err(ApiError::internal())
            }
            _ => (self.endpoint)(account, request),
        };

        let (status, body, has_executed) = match result {
            Ok(object) => (StatusCode::OK, object, true),
            Err(error) => (error.status, to_raw_value(&error.to_body())?, error.has_executed),
        };
        let reply = Reply { status: status.as_u16(), body };
        if let Some(key) = self.key {
            account.release_key(key, has_executed.then_some(&reply))?;
        }
        Ok(reply)
    }
}

fn build_response(reply: Reply) -> Response {
    let status = StatusCode::from_u16(reply.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    // A retry would only replay the saved 500.
    let retry_header = status.is_server_error().then_some(("Stripe-Should-Retry", "false"));
    let json = [(CONTENT_TYPE, "application/json")];
    let body = String::from(Box::<str>::from(reply.body));
    (status, json, AppendHeaders(retry_header), body).into_response()
}

/// Returns a body that fails immediately, so the server closes the connection without a response.
fn close_connection() -> Response {
    let failure = Err::<Bytes, _>(io::Error::from(io::ErrorKind::ConnectionAborted));
    Body::from_stream(futures::stream::iter([failure])).into_response()
}

fn unavailable_error() -> ApiError {
    let message = "The service is unavailable.";
    ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "api_error", message)
}

fn rate_limit_error() -> ApiError {
    ApiError::invalid_request("Too many requests.")
        .with_code("rate_limit")
        .with_status(StatusCode::TOO_MANY_REQUESTS)
}

fn account_error() -> ApiError {
    ApiError::invalid_request("Your account cannot currently make live charges.")
        .with_code("testmode_charges_only")
}
