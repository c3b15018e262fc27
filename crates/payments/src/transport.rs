//! The Stripe client's HTTP transport, which sends each request when the scheduler allows it.

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use reqwest::{ClientBuilder, RequestBuilder, header};
use roomnight_domain::payment::ProviderBacklog;
use roomnight_telemetry::{SPAN_TARGET, counter, metric};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use tokio::time::timeout;
use tracing::Instrument;
use url::Url;

use crate::{
    Error, Priority,
    replies::{RawReply, Reply},
    scheduler::{Endpoint, Feedback, Limits, Scheduler},
    single_flight::SingleFlight,
};

const API_VERSION: &str = "2026-12-16.endive";
/// Stripe does not execute a call to which it responds with 429, so the call is queued again.
const MAX_RATE_LIMIT_RESENDS: usize = 5;
/// Shorter than a call's timeout. If all connections stop responding, the idle ones are closed by
/// the time that the first call fails, and do not each cause another timeout.
const POOL_IDLE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone)]
pub struct StripeConfig {
    /// The base URL, without `/v1`.
    pub api_base: Url,
    pub secret_key: SecretString,
    /// The limit for this process. The default stays within Stripe's limit for a live or a test
    /// key.
    pub requests_per_second: Option<NonZeroU32>,
    /// The timeout of one call, measured from when it leaves the scheduler's queue.
    pub timeout: Duration,
}

impl StripeConfig {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(8);
}

/// The Stripe client. Clones share their connections and their scheduler.
#[derive(Clone)]
pub struct Stripe {
    transport: Arc<Transport>,
    priority: Priority,
}

struct Transport {
    config: StripeConfig,
    http: reqwest::Client,
    scheduler: Scheduler,
    writes: SingleFlight<RawReply>,
}

pub(crate) type Form<'a> = [(&'static str, &'a str)];

/// Builds an HTTP client that follows no redirects, so that a key is sent only to the requested
/// URL.
pub fn build_http_client() -> Result<reqwest::Client, reqwest::Error> {
    create_client_builder().build()
}

fn create_client_builder() -> ClientBuilder {
    #[expect(deprecated, reason = "ring is what Temporal's SDK and sqlx are built with")]
    let _already_installed = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none())
}

impl Stripe {
    /// Creates a client whose calls have the lowest priority: see [`Stripe::with_priority`].
    pub fn new(config: StripeConfig) -> Result<Self, reqwest::Error> {
        let limits = Limits::for_key(config.secret_key.expose_secret(), config.requests_per_second);
        let http = match config.api_base.host_str() {
            // A proxy named in the environment could not reach a simulator on this machine.
            Some("127.0.0.1" | "[::1]" | "localhost") => create_client_builder().no_proxy(),
            _ => create_client_builder(),
        };
        let transport = Transport {
            http: http.pool_idle_timeout(POOL_IDLE_TIMEOUT).build()?,
            scheduler: Scheduler::new(limits),
            writes: SingleFlight::new(),
            config,
        };
        Ok(Self { transport: Arc::new(transport), priority: Priority::Background })
    }

    pub fn with_priority(&self, priority: Priority) -> Self {
        Self { transport: self.transport.clone(), priority }
    }

    pub fn get_backlog(&self) -> ProviderBacklog {
        self.transport.scheduler.get_backlog()
    }

    pub(crate) async fn get<T: DeserializeOwned>(
        &self,
        name: &'static str,
        path: &str,
        query: &Form<'_>,
    ) -> Result<T, Error> {
        let build_request = || self.transport.http.get(self.build_url(path)).query(query);
        parse_reply(
            name,
            self.schedule_request(Endpoint { name, is_write: false }, build_request).await,
        )
        .result
    }

    pub(crate) async fn post<T: DeserializeOwned>(
        &self,
        name: &'static str,
        path: &str,
        key: &str,
        form: &Form<'_>,
    ) -> Reply<T> {
        let build_request = || {
            self.transport.http.post(self.build_url(path)).header("Idempotency-Key", key).form(form)
        };
        let call = self.schedule_request(Endpoint { name, is_write: true }, build_request);
        parse_reply(name, self.transport.writes.run(key, call).await)
    }

    fn build_url(&self, path: &str) -> String {
        format!("{}/v1/{path}", self.transport.config.api_base.as_str().trim_end_matches('/'))
    }

    async fn schedule_request(
        &self,
        endpoint: Endpoint,
        build_request: impl Fn() -> RequestBuilder,
    ) -> RawReply {
        let scheduler = &self.transport.scheduler;
        let mut resend_count = 0;
        loop {
            let mut permit = scheduler.acquire_permit(endpoint, self.priority).await;
            let reply = self.send_request(endpoint.name, build_request()).await;
            let feedback = *permit.feedback.insert(reply.to_feedback());
            if feedback != Feedback::RateLimited || resend_count == MAX_RATE_LIMIT_RESENDS {
                return reply;
            }
            resend_count += 1;
        }
    }

    async fn send_request(&self, endpoint: &'static str, request: RequestBuilder) -> RawReply {
        let config = &self.transport.config;
        let request = request
            .bearer_auth(config.secret_key.expose_secret())
            .header("Stripe-Version", API_VERSION)
            .header(header::USER_AGENT, concat!("roomnight/", env!("CARGO_PKG_VERSION")));
        let span = tracing::debug_span!(
            target: SPAN_TARGET,
            "provider",
            otel.name = format!("stripe {endpoint}"),
            otel.kind = "client",
            otel.status_code = tracing::field::Empty,
        );
        let exchange = async { Reply::from_response(request.send().await).await };
        let reply = timeout(config.timeout, exchange).instrument(span.clone()).await;
        let reply = reply.unwrap_or_else(|_| {
            let reason = format!("{endpoint} timed out after {:?}", config.timeout);
            Error::Unanswered(reason).into()
        });
        counter!(metric::PROVIDER_CALLS, "call" => endpoint).increment(1);
        if let Some(error) = reply.result.as_ref().err().filter(|error| !error.is_expected()) {
            span.record("otel.status_code", "error");
            count_error(endpoint, error);
        }
        reply
    }
}

fn parse_reply<T: DeserializeOwned>(endpoint: &'static str, reply: RawReply) -> Reply<T> {
    let reply = reply.parse();
    if let Err(error @ Error::Unreadable(_)) = &reply.result {
        count_error(endpoint, error);
    }
    reply
}

fn count_error(endpoint: &'static str, error: &Error) {
    counter!(metric::PROVIDER_ERRORS, "call" => endpoint, "error" => <&str>::from(error))
        .increment(1);
}
