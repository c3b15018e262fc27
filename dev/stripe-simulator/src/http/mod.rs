//! The simulator's routes.

mod challenge;
mod controls;
mod endpoints;
mod gateway;
mod intents;

use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, Uri};
use axum::routing::{get, post, put};

use self::gateway::{on_delete, on_get, on_post};
use super::Provider;
use super::error::ApiError;
use super::faults::Call;
use super::objects::{Payment, Setup};

pub fn build_router(provider: Arc<Provider>) -> Router {
    Router::new()
        .nest("/v1", build_api_router())
        .nest("/sim", build_control_router())
        .fallback(reject_unknown_url)
        .with_state(provider)
}

#[rustfmt::skip]
fn build_api_router() -> Router<Arc<Provider>> {
    use endpoints::*;
    use intents::*;
    Router::new()
        .route("/payment_intents",              on_post(Call::Create, create_payment))
        .route("/payment_intents",              on_get(list_intents::<Payment>))
        .route("/payment_intents/{id}",         on_get(retrieve_intent::<Payment>))
        .route("/payment_intents/{id}/confirm", on_post(Call::Confirm, confirm_intent::<Payment>))
        .route("/payment_intents/{id}/capture", on_post(Call::Capture, capture_payment))
        .route("/payment_intents/{id}/cancel",  on_post(Call::Cancel, cancel_intent::<Payment>))
        .route("/setup_intents",                on_post(Call::Create, create_setup))
        .route("/setup_intents",                on_get(list_intents::<Setup>))
        .route("/setup_intents/{id}",           on_get(retrieve_intent::<Setup>))
        .route("/setup_intents/{id}/confirm",   on_post(Call::Confirm, confirm_intent::<Setup>))
        .route("/setup_intents/{id}/cancel",    on_post(Call::Cancel, cancel_intent::<Setup>))
        .route("/customers",                    on_post(Call::Create, create_customer))
        .route("/customers/{id}",               on_get(retrieve_customer))
        .route("/customers/{id}",               on_delete(delete_customer))
        .route("/payment_methods/{id}",         on_get(retrieve_payment_method))
        .route("/refunds",                      on_post(Call::Refund, create_refund))
        .route("/refunds",                      on_get(list_refunds))
        .route("/refunds/{id}",                 on_get(retrieve_refund))
        .route("/disputes",                     on_get(list_disputes))
        .route("/disputes/{id}",                on_get(retrieve_dispute))
        .route("/events",                       on_get(list_events))
        .route("/events/{id}",                  on_get(retrieve_event))
}

fn build_control_router() -> Router<Arc<Provider>> {
    use controls::*;
    Router::new()
        .route("/payments", get(list_payments))
        .route("/faults", post(add_fault).delete(clear_faults))
        .route("/limits", put(set_limits))
        .route("/calls", get(get_call_counts))
        .route("/webhooks", put(set_webhook_mode))
        .route("/advance", post(advance_time))
        .route("/disputes", post(open_dispute))
        .route("/disputes/{id}/close", post(close_dispute))
        .route("/3ds/{id}", get(challenge::show_challenge).post(challenge::submit_challenge))
}

async fn reject_unknown_url(uri: Uri) -> ApiError {
    ApiError::invalid_request(format!("Unrecognized request URL: {}", uri.path()))
        .with_status(StatusCode::NOT_FOUND)
}
