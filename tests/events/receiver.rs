//! A webhook receiver on loopback.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    body::Bytes,
    extract::Path,
    http::{HeaderMap, StatusCode, header::LOCATION},
    routing::any,
};
use standardwebhooks::Webhook;
use tokio::net::TcpListener;

use super::*;

#[derive(Debug, Clone)]
pub struct WebhookCall {
    pub path: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// It answers `/NNN` with the status NNN and a `Location` of `/200`, and never answers other paths.
pub struct WebhookReceiver {
    pub port: u16,
    calls: Arc<Mutex<Vec<WebhookCall>>>,
}

impl WebhookReceiver {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let receiver = Self { port: listener.local_addr().unwrap().port(), calls: Arc::default() };
        let calls = receiver.calls.clone();
        let answer = move |Path(path): Path<String>, headers, body| async move {
            let status = path.parse::<StatusCode>();
            calls.lock().unwrap().push(WebhookCall { path, headers, body });
            match status {
                Ok(status) => (status, [(LOCATION, "/200")]),
                Err(_) => std::future::pending().await,
            }
        };
        tokio::spawn(
            axum::serve(listener, Router::new().route("/{path}", any(answer))).into_future(),
        );
        receiver
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}/{path}", self.port)
    }

    pub fn list_calls(&self, path: &str) -> Vec<WebhookCall> {
        self.calls.lock().unwrap().iter().filter(|call| call.path == path).cloned().collect()
    }

    pub async fn wait_for_calls(&self, count: usize, path: &str) -> Vec<WebhookCall> {
        wait_until(async || self.list_calls(path), |calls| calls.len() >= count).await
    }
}

impl WebhookCall {
    /// Verifies the signature with the reference library of Standard Webhooks.
    pub fn is_signed_for(&self, endpoint: &Value) -> bool {
        let verifier = Webhook::new(endpoint["secret"].as_str().unwrap()).unwrap();
        verifier.verify(&self.body, &self.headers).is_ok()
    }

    pub fn parse_body(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}
