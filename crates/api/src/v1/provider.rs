//! The route that receives the payment provider's webhooks.

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
};
use roomnight_domain::types::Timestamp;
use utoipa_axum::routes;

use super::{Result, Routes};
use crate::{App, extract::RawBody, problem::Problem};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(take_webhook))
}

/// Receive a signed Stripe event
#[utoipa::path(
    post, path = "/v1/provider/webhooks", tag = "Provider", security(()), params(("Stripe-Signature" = String, Header)),
    request_body = Object, responses((status = 200, description = "Accepted"))
)]
async fn take_webhook(
    State(app): State<App>,
    headers: HeaderMap,
    RawBody(body): RawBody,
) -> Result<StatusCode> {
    let reject = |detail: &dyn std::fmt::Display| {
        Problem::new(StatusCode::BAD_REQUEST, "INVALID_SIGNATURE", detail)
    };
    let secret =
        app.webhook_secret.as_ref().ok_or_else(|| reject(&"STRIPE_WEBHOOK_SECRET is not set"))?;
    let signature =
        headers.get("Stripe-Signature").and_then(|value| value.to_str().ok()).unwrap_or_default();
    if let Some(event) =
        secret.verify(signature, &body, Timestamp::now()).map_err(|error| reject(&error))?
    {
        app.starter.handle_provider_event(event).await?;
    }
    Ok(StatusCode::OK)
}
