//! Tests of webhook signatures, retries and delivery modes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use reqwest::Method;
use serde_json::{Value, json};
use sha2::Sha256;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::merchant::*;
use crate::SimulatorConfig;

/// The merchant's webhook endpoint.
struct WebhookReceiver {
    deliveries: mpsc::UnboundedReceiver<(HeaderMap, String)>,
    reject_next: Arc<AtomicBool>,
}

impl WebhookReceiver {
    async fn receive_delivery(&mut self) -> (HeaderMap, String) {
        let delivery = timeout(Duration::from_secs(10), self.deliveries.recv());
        delivery.await.unwrap().unwrap()
    }

    /// Returns the id of the object in the next event.
    async fn receive_object_id(&mut self) -> String {
        let event: Value = serde_json::from_str(&self.receive_delivery().await.1).unwrap();
        event["data"]["object"]["id"].as_str().unwrap().to_owned()
    }
}

async fn start_with_receiver() -> (Merchant, WebhookReceiver) {
    let (sender, deliveries) = mpsc::unbounded_channel();
    let reject_next = Arc::new(AtomicBool::new(false));
    let receiver = WebhookReceiver { deliveries, reject_next: reject_next.clone() };
    let receive = move |headers: HeaderMap, body: String| async move {
        if reject_next.swap(false, Ordering::SeqCst) {
            return StatusCode::SERVICE_UNAVAILABLE;
        }
        sender.send((headers, body)).unwrap();
        StatusCode::OK
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/", post(receive))).into_future());

    let config = SimulatorConfig { webhook_url: Some(url.parse().unwrap()), ..default_config() };
    (Merchant::with_config(config).await, receiver)
}

async fn set_mode(merchant: &Merchant, mode: &str) {
    merchant.send_control(Method::PUT, "/sim/webhooks", json!({"mode": mode})).await;
}

#[tokio::test]
async fn an_event_is_signed_on_the_real_clock() {
    let (merchant, mut receiver) = start_with_receiver().await;
    merchant.advance_time(30 * DAY_SECONDS).await;

    merchant.authorize_card("visa").await;

    let (headers, body) = receiver.receive_delivery().await;
    let header = headers["Stripe-Signature"].to_str().unwrap();
    let (time, signature) = header.strip_prefix("t=").unwrap().split_once(",v1=").unwrap();
    let mut expected = Hmac::<Sha256>::new_from_slice(WEBHOOK_SECRET.as_bytes()).unwrap();
    expected.update(format!("{time}.{body}").as_bytes());
    assert!(expected.verify_slice(&hex::decode(signature).unwrap()).is_ok());
    assert!(Timestamp::now().as_second().abs_diff(time.parse().unwrap()) < 60);
    assert!(body.contains("payment_intent.amount_capturable_updated"));
}

#[tokio::test]
async fn a_failed_delivery_is_retried() {
    let (merchant, mut receiver) = start_with_receiver().await;
    receiver.reject_next.store(true, Ordering::SeqCst);

    let id = merchant.authorize_card("visa").await;

    assert_eq!(receiver.receive_object_id().await, id);
}

#[tokio::test]
async fn events_can_be_dropped_or_duplicated() {
    let (merchant, mut receiver) = start_with_receiver().await;

    set_mode(&merchant, "drop").await;
    merchant.authorize_card("visa").await;
    set_mode(&merchant, "duplicate").await;
    let id = merchant.authorize_card("visa").await;

    assert_eq!(receiver.receive_object_id().await, id);
    assert_eq!(receiver.receive_object_id().await, id);
}

#[tokio::test]
async fn shuffled_events_all_arrive_in_another_order() {
    let (merchant, mut receiver) = start_with_receiver().await;
    set_mode(&merchant, "shuffle").await;

    let (mut sent, mut received) = (Vec::new(), Vec::new());
    for _ in 0..20 {
        sent.push(merchant.authorize_card("visa").await);
    }
    for _ in 0..20 {
        received.push(receiver.receive_object_id().await);
    }

    assert_ne!(received, sent);
    assert!(sent.iter().all(|id| received.contains(id)));
}
