//! The HTTP client that sends a webhook, signed according to the Standard Webhooks specification.

use std::time::{Duration, Instant};

use anyhow::Result;
use reqwest::{
    dns::{Addrs, Name, Resolve, Resolving},
    header::CONTENT_TYPE,
    redirect::Policy,
};
use roomnight_domain::{
    events::{AddressNotAllowed, DeliveryAttempt, EgressAllowlist, PublishedEvent},
    types::Timestamp,
};
use roomnight_ledger::DeliveryBatch;
use serde_json::json;
use standardwebhooks::{
    HEADER_WEBHOOK_ID, HEADER_WEBHOOK_SIGNATURE, HEADER_WEBHOOK_TIMESTAMP, Webhook,
};

const TIMEOUT: Duration = Duration::from_secs(15);
const _: () = assert!(TIMEOUT.as_secs() < DeliveryBatch::LEASE_DURATION.as_secs());

pub(crate) struct WebhookClient {
    http: reqwest::Client,
    allowlist: EgressAllowlist,
}

impl WebhookClient {
    pub(crate) fn new(allowlist: EgressAllowlist) -> Result<Self> {
        #[expect(deprecated, reason = "ring is what Temporal's SDK and sqlx are built with")]
        let _already_installed = rustls::crypto::ring::default_provider().install_default();
        // A redirect or a proxy would connect to an address that the allowlist has not checked.
        let http = reqwest::Client::builder()
            .dns_resolver(AllowlistResolver(allowlist.clone()))
            .redirect(Policy::none())
            .no_proxy()
            .timeout(TIMEOUT)
            .user_agent(concat!("Roomnight/", env!("CARGO_PKG_VERSION")));
        Ok(Self { http: http.build()?, allowlist })
    }

    pub(crate) async fn attempt_delivery(
        &self,
        batch: &DeliveryBatch,
        event: &PublishedEvent,
    ) -> DeliveryAttempt {
        let (at, start) = (Timestamp::now(), Instant::now());
        let result = self.send_event(batch, event, at).await;
        DeliveryAttempt {
            at,
            duration_ms: start.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
            error: result.as_ref().err().map(|error| error.root_cause().to_string()),
            status: result.ok(),
        }
    }

    /// Returns the HTTP status. The response body is never read, so the delivery log cannot expose
    /// another server's data.
    async fn send_event(
        &self,
        batch: &DeliveryBatch,
        event: &PublishedEvent,
        at: Timestamp,
    ) -> Result<u16> {
        self.allowlist.check_url(&batch.url)?;
        let body = json!({"type": event.kind, "timestamp": event.at, "data": event}).to_string();
        let mut signatures = Vec::new();
        for secret in &batch.secrets {
            let signer = Webhook::new(secret)?;
            signatures.push(signer.sign(event.id.as_str(), at.as_second(), body.as_bytes())?);
        }
        let request = self
            .http
            .post(batch.url.clone())
            .header(CONTENT_TYPE, "application/json")
            .header(HEADER_WEBHOOK_ID, event.id.as_str())
            .header(HEADER_WEBHOOK_TIMESTAMP, at.as_second())
            .header(HEADER_WEBHOOK_SIGNATURE, signatures.join(" "));
        Ok(request.body(body).send().await?.status().as_u16())
    }
}

/// A DNS resolver that returns only allowed addresses. The client connects to exactly these, so DNS
/// rebinding cannot change an address between the check and its use.
struct AllowlistResolver(EgressAllowlist);

impl Resolve for AllowlistResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let allowlist = self.0.clone();
        Box::pin(async move {
            let resolved = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let allowed: Vec<_> =
                resolved.filter(|address| allowlist.allows_address(address.ip())).collect();
            if allowed.is_empty() {
                return Err(AddressNotAllowed.into());
            }
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}
