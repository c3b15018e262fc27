//! Stripe's objects, under Stripe's field names. Instants are Unix seconds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

pub const API_VERSION: &str = "2026-12-16.endive";

pub type Metadata = BTreeMap<String, String>;

pub type PaymentIntent = Intent<Payment>;
pub type SetupIntent = Intent<Setup>;

/// The fields that payment intents and setup intents have in common.
#[derive(Clone, Serialize, Deserialize)]
pub struct Intent<P> {
    pub id: String,
    pub created: i64,
    pub status: IntentStatus,
    #[serde(flatten)]
    pub purpose: P,
    pub customer: Option<String>,
    pub payment_method: Option<String>,
    pub next_action: Option<Box<NextAction>>,
    pub cancellation_reason: Option<CancellationReason>,
    pub description: Option<String>,
    pub metadata: Metadata,
    pub livemode: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(tag = "object", rename = "payment_intent")]
pub struct Payment {
    pub amount: i64,
    pub amount_capturable: i64,
    pub amount_received: i64,
    pub currency: String,
    pub capture_method: CaptureMethod,
    pub setup_future_usage: Option<Usage>,
    pub latest_charge: Option<String>,
    pub last_payment_error: Option<Value>,
    pub canceled_at: Option<i64>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "object", rename = "setup_intent")]
pub struct Setup {
    pub usage: Usage,
    pub last_setup_error: Option<Value>,
}

/// Whether the cardholder will be present when a saved card is charged.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Usage {
    #[default]
    OffSession,
    OnSession,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IntentStatus {
    RequiresPaymentMethod,
    RequiresConfirmation,
    RequiresAction,
    RequiresCapture,
    Succeeded,
    Canceled,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaptureMethod {
    Automatic,
    #[default]
    AutomaticAsync,
    Manual,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CancellationReason {
    Abandoned,
    Duplicate,
    Fraudulent,
    RequestedByCustomer,
    /// Set only by the provider. A request cannot give this reason.
    Expired,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename = "redirect_to_url")]
pub struct NextAction {
    pub redirect_to_url: Redirect,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Redirect {
    pub url: String,
    pub return_url: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "object", rename = "customer")]
pub struct Customer {
    pub id: String,
    pub created: i64,
    pub metadata: Metadata,
    pub livemode: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "object", rename = "charge")]
pub struct Charge {
    pub id: String,
    pub created: i64,
    pub status: ChargeStatus,
    pub payment_intent: String,
    pub amount: i64,
    pub amount_captured: i64,
    pub amount_refunded: i64,
    pub currency: String,
    pub captured: bool,
    pub refunded: bool,
    pub disputed: bool,
    pub payment_method: String,
    pub payment_method_details: PaymentMethodDetails,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChargeStatus {
    Succeeded,
    Failed,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename = "card")]
pub struct PaymentMethodDetails {
    pub card: CardDetails,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CardDetails {
    pub brand: String,
    pub last4: String,
    pub capture_before: Option<i64>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "object", rename = "refund")]
pub struct Refund {
    pub id: String,
    pub created: i64,
    pub status: RefundStatus,
    pub payment_intent: String,
    pub charge: String,
    pub amount: i64,
    pub currency: String,
    pub reason: Option<RefundReason>,
    pub failure_reason: Option<String>,
    pub metadata: Metadata,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefundStatus {
    Pending,
    Succeeded,
    Failed,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefundReason {
    Duplicate,
    Fraudulent,
    RequestedByCustomer,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "object", rename = "dispute")]
pub struct Dispute {
    pub id: String,
    pub created: i64,
    pub status: DisputeStatus,
    pub payment_intent: String,
    pub charge: String,
    pub amount: i64,
    pub currency: String,
    pub reason: String,
    #[serde(default)]
    pub payment_method_details: DisputeDetails,
    /// The withdrawal, and any reinstatement.
    #[serde(default)]
    pub balance_transactions: Vec<BalanceTransaction>,
    pub metadata: Metadata,
    pub livemode: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct DisputeDetails {
    pub card: DisputedCard,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct DisputedCard {
    pub case_type: CaseType,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseType {
    #[default]
    Chargeback,
    Block,
    Resolution,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct BalanceTransaction {
    pub amount: i64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DisputeStatus {
    NeedsResponse,
    Won,
    Lost,
    Prevented,
}

#[derive(Clone, Serialize)]
#[serde(tag = "object", rename = "event")]
pub struct Event {
    pub id: String,
    pub created: i64,
    #[serde(rename = "type")]
    pub kind: String,
    pub api_version: &'static str,
    pub data: EventData,
    pub livemode: bool,
}

#[derive(Clone, Serialize)]
pub struct EventData {
    /// A snapshot of the object when the event was created.
    pub object: Box<RawValue>,
}
