//! The payment provider's objects (intents, refunds, disputes and events), in Roomnight's types and
//! units.

use serde::{Deserialize, Serialize};

use crate::{
    booking::SavedCard,
    types::{Amount, BookingId, Currency, OperationId, ProviderId, RefundId},
};

/// A payment intent or a setup intent. One that only saves a card has an `amount` of zero, and
/// reports that amount as captured.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Intent {
    pub id: ProviderId,
    pub status: IntentStatus,
    pub currency: Currency,
    pub amount: Amount,
    pub last4: Option<String>,
    /// The ids under which the card will be saved. Set in the response that creates the intent.
    pub saved_card: Option<SavedCard>,
    /// `None` for a payment that another system made on the same provider account.
    pub metadata: Option<IntentMetadata>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum IntentStatus {
    Unconfirmed,
    WaitingForGuest {
        redirect_url: Option<String>,
    },
    /// The provider has not decided yet, or returned a status that this build does not recognize.
    Processing,
    Declined {
        decline_code: String,
    },
    Authorized,
    Captured(Amount),
    Canceled,
}

/// The metadata that Roomnight set on an intent or a refund. An id that does not parse is `None`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct IntentMetadata {
    pub booking_id: Option<BookingId>,
    pub operation_id: Option<OperationId>,
    pub refund_id: Option<RefundId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProviderRefund {
    pub id: ProviderId,
    pub intent_id: ProviderId,
    pub amount: Amount,
    pub status: ProviderRefundStatus,
    pub failure_reason: Option<String>,
    /// `None` for a refund made in the provider's dashboard.
    pub metadata: Option<IntentMetadata>,
}

/// The variants are in the order in which a refund can pass through them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProviderRefundStatus {
    Pending,
    Succeeded,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dispute {
    pub id: ProviderId,
    pub intent_id: ProviderId,
    /// The disputed amount or, once the dispute is lost, the amount that the bank has kept.
    pub amount: Amount,
    pub status: DisputeStatus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DisputeStatus {
    Open,
    Won,
    Lost,
}

/// The object in a webhook or a listed event. It may be stale, so it only triggers a new read from
/// the provider.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ProviderEvent {
    Intent(Intent),
    Refund(ProviderRefund),
    Dispute(Dispute),
    /// A thin event has only the id of its intent, refund or dispute.
    Thin(ProviderId),
}

impl ProviderEvent {
    /// Returns the id of the intent. For a thin event it returns the id of the event's own object,
    /// from which reconciliation finds the intent.
    pub fn get_intent_id(&self) -> &ProviderId {
        match self {
            Self::Intent(intent) => &intent.id,
            Self::Refund(refund) => &refund.intent_id,
            Self::Dispute(dispute) => &dispute.intent_id,
            Self::Thin(object_id) => object_id,
        }
    }
}

/// An intent with all of its refunds and disputes, as the provider reports them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IntentDetails {
    pub intent: Intent,
    pub refunds: Vec<ProviderRefund>,
    pub disputes: Vec<Dispute>,
}

impl IntentDetails {
    /// Returns the amount that is authorized on the guest's card, or captured and not returned.
    pub fn get_outstanding_amount(&self) -> Amount {
        let refunds =
            self.refunds.iter().filter(|refund| refund.status != ProviderRefundStatus::Failed);
        let lost = self.disputes.iter().filter(|dispute| dispute.status == DisputeStatus::Lost);
        let returned =
            refunds.map(|refund| refund.amount).chain(lost.map(|dispute| dispute.amount));
        match self.intent.status {
            IntentStatus::Authorized => self.intent.amount,
            IntentStatus::Captured(amount) => amount.excess_over(returned.sum()),
            _ => Amount::ZERO,
        }
    }
}

/// The state of one worker's queue of calls to the provider.
#[derive(Debug, Clone, PartialEq)]
pub struct ProviderBacklog {
    /// The number of payments that are waiting for a call to the provider.
    pub waiting_payments: usize,
    pub payments_per_second: f64,
}
