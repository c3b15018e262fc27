//! Signs events and delivers them in the background.

use std::time::Duration;

use anyhow::Result;
use backon::Retryable;
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use rand::seq::SliceRandom;
use reqwest::header::CONTENT_TYPE;
use serde::Deserialize;
use sha2::Sha256;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::objects::Event;

const QUEUE_CAPACITY: usize = 10_000;
const MAX_IN_FLIGHT: usize = 32;
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(10);
const RETRY_DELAYS: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(4)];
/// How long events are buffered before they are shuffled.
const SHUFFLE_WINDOW: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryMode {
    Deliver,
    Drop,
    Duplicate,
    Shuffle,
}

pub struct WebhookSender {
    mode: watch::Sender<DeliveryMode>,
    /// `None` if no webhook URL is configured.
    queue: Option<mpsc::Sender<Event>>,
}

impl WebhookSender {
    pub fn start(url: Option<Url>, secret: String, shutdown: &CancellationToken) -> Result<Self> {
        let mode = watch::Sender::new(DeliveryMode::Deliver);
        let Some(url) = url else {
            return Ok(Self { mode, queue: None });
        };
        let (queue, receiver) = mpsc::channel(QUEUE_CAPACITY);
        let deliveries =
            WebhookEndpoint::new(url, &secret)?.drain_queue(receiver, mode.subscribe());
        tokio::spawn(shutdown.clone().run_until_cancelled_owned(deliveries));
        let queue = Some(queue);
        Ok(Self { mode, queue })
    }

    pub fn set_mode(&self, mode: DeliveryMode) {
        self.mode.send_replace(mode);
    }

    /// Queues `event` without blocking. A full queue drops it, as Stripe occasionally does.
    pub fn send(&self, event: Event) {
        let Some(queue) = &self.queue else { return };
        let copies = match *self.mode.borrow() {
            DeliveryMode::Drop => 0,
            DeliveryMode::Deliver | DeliveryMode::Shuffle => 1,
            DeliveryMode::Duplicate => 2,
        };
        for event in std::iter::repeat_n(event, copies) {
            if queue.try_send(event).is_err() {
                tracing::debug!(
                    capacity = QUEUE_CAPACITY,
                    "the webhook queue is full; dropped an event"
                );
            }
        }
    }
}

#[derive(Clone)]
struct WebhookEndpoint {
    client: reqwest::Client,
    url: Url,
    signer: Hmac<Sha256>,
}

impl WebhookEndpoint {
    fn new(url: Url, secret: &str) -> Result<Self> {
        // reqwest needs a crypto provider even for plain HTTP.
        #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
        let _already_installed = rustls::crypto::ring::default_provider().install_default();
        let client = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(DELIVERY_TIMEOUT);
        // The system's certificates are slow to load, and may be missing.
        let client = match url.scheme() {
            "http" => client.tls_certs_only([]),
            _ => client,
        };
        Ok(Self { client: client.build()?, url, signer: Hmac::new_from_slice(secret.as_bytes())? })
    }

    async fn drain_queue(
        self,
        mut receiver: mpsc::Receiver<Event>,
        mode: watch::Receiver<DeliveryMode>,
    ) {
        let mut in_flight = JoinSet::new();
        while let Some(batch) = receive_batch(&mut receiver, &mode).await {
            for event in batch {
                if in_flight.len() == MAX_IN_FLIGHT {
                    in_flight.join_next().await;
                }
                in_flight.spawn(self.clone().deliver_event(event));
            }
        }
    }

    async fn deliver_event(self, event: Event) {
        let attempt = || self.post_event(&event);
        if let Err(error) = attempt.retry(RETRY_DELAYS.into_iter()).await {
            tracing::debug!(event = event.id, %error, "webhook delivery failed after all retries");
        }
    }

    async fn post_event(&self, event: &Event) -> Result<()> {
        let body = serde_json::to_string(event)?;
        let response = self
            .client
            .post(self.url.clone())
            .header(CONTENT_TYPE, "application/json")
            .header("Stripe-Signature", self.sign_body(&body))
            .body(body)
            .send()
            .await?;
        let status = response.status();
        // The client reuses a connection only after the response body has been read.
        response.bytes().await?;
        anyhow::ensure!(status.is_success(), "the webhook endpoint returned status {status}");
        Ok(())
    }

    fn sign_body(&self, body: &str) -> String {
        let now = Timestamp::now().as_second();
        let signer = self.signer.clone().chain_update(format!("{now}.{body}"));
        format!("t={now},v1={}", hex::encode(signer.finalize().into_bytes()))
    }
}

/// Receives the next event or, in shuffle mode, the buffered events in random order.
async fn receive_batch(
    receiver: &mut mpsc::Receiver<Event>,
    mode: &watch::Receiver<DeliveryMode>,
) -> Option<Vec<Event>> {
    let mut batch = vec![receiver.recv().await?];
    if *mode.borrow() == DeliveryMode::Shuffle {
        sleep(SHUFFLE_WINDOW).await;
        batch.extend(std::iter::from_fn(|| receiver.try_recv().ok()).take(QUEUE_CAPACITY));
        batch.shuffle(&mut rand::rng());
    }
    Some(batch)
}
