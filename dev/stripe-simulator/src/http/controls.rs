//! The `/sim` control endpoints, with which a test inspects the simulator and injects faults.

use std::io;
use std::num::NonZeroU32;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};

use crate::Provider;
use crate::account::Account;
use crate::account::disputes::DisputeOutcome;
use crate::error::ApiError;
use crate::faults::Fault;
use crate::limits::{CallCounts, Limits};
use crate::objects::{Dispute, PaymentIntent, Refund, SetupIntent};
use crate::webhooks::DeliveryMode;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PaymentsFilter {
    booking_id: Option<String>,
}

/// The provider's objects, each list oldest first.
#[derive(Serialize)]
pub struct Payments {
    payment_intents: Vec<PaymentIntent>,
    setup_intents: Vec<SetupIntent>,
    refunds: Vec<Refund>,
    disputes: Vec<Dispute>,
}

impl Payments {
    fn load_all(account: &Account) -> io::Result<Self> {
        Ok(Self {
            payment_intents: account.intents().list_all()?,
            setup_intents: account.setups().list_all()?,
            refunds: account.refunds().list_all()?,
            disputes: account.disputes().list_all()?,
        })
    }

    /// Finds refunds through their intents, because a refund made in the dashboard has no metadata.
    fn load_for_booking(account: &Account, booking_id: &str) -> io::Result<Self> {
        let payment_intents = account.intents().list_by_tags(&[booking_id])?;
        let ids: Vec<_> = payment_intents.iter().map(|intent| &intent.id).collect();
        Ok(Self {
            setup_intents: account.setups().list_by_tags(&[booking_id])?,
            refunds: account.refunds().list_by_tags(&ids)?,
            disputes: account.disputes().list_by_tags(&ids)?,
            payment_intents,
        })
    }
}

pub async fn list_payments(
    State(provider): State<Arc<Provider>>,
    Query(filter): Query<PaymentsFilter>,
) -> Result<Json<Payments>, ApiError> {
    let payments = provider.transact(|account| match &filter.booking_id {
        Some(booking_id) => Payments::load_for_booking(account, booking_id),
        None => Payments::load_all(account),
    });
    Ok(Json(payments??))
}

pub async fn add_fault(
    State(provider): State<Arc<Provider>>,
    Json(fault): Json<Fault>,
) -> StatusCode {
    provider.lock_faults().add(fault);
    StatusCode::NO_CONTENT
}

pub async fn clear_faults(State(provider): State<Arc<Provider>>) -> StatusCode {
    provider.lock_faults().clear();
    StatusCode::NO_CONTENT
}

pub async fn set_limits(
    State(provider): State<Arc<Provider>>,
    Json(limits): Json<Limits>,
) -> StatusCode {
    provider.lock_limiter().limits = limits;
    StatusCode::NO_CONTENT
}

pub async fn get_call_counts(State(provider): State<Arc<Provider>>) -> Json<CallCounts> {
    Json(provider.lock_limiter().counts.clone())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WebhookSettings {
    mode: DeliveryMode,
}

pub async fn set_webhook_mode(
    State(provider): State<Arc<Provider>>,
    Json(settings): Json<WebhookSettings>,
) -> StatusCode {
    provider.webhooks.set_mode(settings.mode);
    StatusCode::NO_CONTENT
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AdvanceRequest {
    seconds: u32,
}

pub async fn advance_time(
    State(provider): State<Arc<Provider>>,
    Json(advance): Json<AdvanceRequest>,
) -> Result<StatusCode, ApiError> {
    provider.transact(|account| account.advance_time(advance.seconds.into()))??;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewDispute {
    payment_intent: String,
    /// Defaults to the captured amount.
    amount: Option<NonZeroU32>,
}

pub async fn open_dispute(
    State(provider): State<Arc<Provider>>,
    Json(new): Json<NewDispute>,
) -> Result<Json<Dispute>, ApiError> {
    let amount = new.amount.map(|amount| amount.get().into());
    Ok(Json(provider.transact(|account| account.dispute_payment(&new.payment_intent, amount))??))
}

pub async fn close_dispute(
    State(provider): State<Arc<Provider>>,
    Path(id): Path<String>,
    Json(outcome): Json<DisputeOutcome>,
) -> Result<Json<Dispute>, ApiError> {
    Ok(Json(provider.transact(|account| account.close_dispute(&id, outcome))??))
}
