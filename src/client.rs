//! The HTTP client with which commands call the API.

use anyhow::{Context, Result, bail};
use clap::Args;
use reqwest::{Method, RequestBuilder, Response};
use serde_json::Value;
use url::Url;

#[derive(Args)]
pub struct ApiClient {
    #[arg(long, env = "ROOMNIGHT_URL", default_value = "http://127.0.0.1:8080", global = true)]
    url: Url,
    #[arg(long, env = "ROOMNIGHT_API_KEY", hide_env_values = true, global = true)]
    api_key: Option<String>,
    /// The person to record as the actor in the history
    #[arg(long, env = "ROOMNIGHT_ACTOR", global = true)]
    actor: Option<String>,
    /// The idempotency key: a command that is repeated with the same key takes effect once. Random
    /// by default
    #[arg(long, global = true)]
    key: Option<String>,
}

impl ApiClient {
    pub async fn get(&self, path: &str) -> Result<Value> {
        read_success_body(self.build_request(Method::GET, path)?.send().await?).await
    }

    pub async fn delete(&self, path: &str) -> Result<Value> {
        read_success_body(self.build_request(Method::DELETE, path)?.send().await?).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Result<Value> {
        read_success_body(self.build_request(Method::POST, path)?.json(&body).send().await?).await
    }

    /// Sends a POST with an idempotency key, as every change to rooms or money requires.
    pub async fn post_idempotently(&self, path: &str, body: Value) -> Result<Value> {
        let key = self.key.clone().unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
        let response = self
            .build_request(Method::POST, path)?
            .header("Idempotency-Key", &key)
            .json(&body)
            .send()
            .await;
        let describe_unknown_result = || {
            format!(
                "it may or may not have gone through: to find out safely, repeat it with --key {key}"
            )
        };
        let response = response.with_context(describe_unknown_result)?;
        if response.status().is_server_error() {
            return read_success_body(response).await.with_context(describe_unknown_result);
        }
        read_success_body(response).await
    }

    pub fn build_request(&self, method: Method, path: &str) -> Result<RequestBuilder> {
        let key = self
            .api_key
            .as_ref()
            .context("ROOMNIGHT_API_KEY is not set. `roomnight dev` writes it to its env file")?;
        let url = format!("{}/v1/{path}", self.url.as_str().trim_end_matches('/'));
        let request =
            roomnight_payments::build_http_client()?.request(method, url).bearer_auth(key);
        Ok(request.header("Roomnight-Actor", self.actor.as_deref().unwrap_or_default()))
    }
}

async fn read_success_body(response: Response) -> Result<Value> {
    parse_json_body(check_status(response).await?).await
}

/// Returns `response` if its status is a success, or else its problem details as an error.
pub async fn check_status(response: Response) -> Result<Response> {
    if response.status().is_success() {
        return Ok(response);
    }
    let problem = parse_json_body(response).await?;
    let text = |field: &str| problem[field].as_str().unwrap_or_default();
    bail!("{} ({})", text("detail"), text("code"))
}

async fn parse_json_body(response: Response) -> Result<Value> {
    let status = response.status();
    let describe_invalid_body =
        || format!("the server answered {status}, but not as Roomnight does");
    response.json().await.with_context(describe_invalid_body)
}
