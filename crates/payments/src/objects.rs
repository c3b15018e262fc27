//! Stripe's objects in their wire format, and their conversion to domain types.

use std::collections::HashMap;

use roomnight_domain::{
    booking::SavedCard,
    payment::{
        Dispute, DisputeStatus, Intent, IntentMetadata, IntentStatus, ProviderEvent,
        ProviderRefund, ProviderRefundStatus,
    },
    types::{Amount, BookingId, Currency, ProviderId},
};
use serde::Deserialize;
use serde_json::Value;

use crate::{Error, units::from_stripe};

/// The event types that Roomnight handles.
pub(crate) const EVENT_TYPES: [&str; 13] = [
    "setup_intent.succeeded",
    "setup_intent.setup_failed",
    "payment_intent.amount_capturable_updated",
    "payment_intent.succeeded",
    "payment_intent.payment_failed",
    "payment_intent.canceled",
    "refund.created",
    "refund.updated",
    "refund.failed",
    "charge.dispute.created",
    "charge.dispute.updated",
    "charge.dispute.closed",
    "charge.dispute.funds_reinstated",
];

pub(crate) trait StripeObject: serde::de::DeserializeOwned {
    type Domain;

    fn id(&self) -> &ProviderId;

    /// Returns `None` if the object cannot belong to a Roomnight payment, such as the refund of a
    /// charge that has no intent.
    fn into_domain(self) -> Option<Self::Domain>;

    fn try_into_domain(self) -> Result<Self::Domain, Error> {
        let id = self.id().clone();
        self.into_domain().ok_or_else(|| {
            Error::Unreadable(format!("{id} has an invalid currency, amount or payment_intent"))
        })
    }
}

type Metadata = Option<HashMap<String, String>>;

fn parse_metadata(metadata: Metadata) -> Option<IntentMetadata> {
    let metadata = metadata?;
    let booking_id = metadata.get("booking_id").filter(|id| id.starts_with(BookingId::PREFIX))?;
    Some(IntentMetadata {
        booking_id: booking_id.parse().ok(),
        operation_id: metadata.get("operation_id").and_then(|id| id.parse().ok()),
        refund_id: metadata.get("refund_id").and_then(|id| id.parse().ok()),
    })
}

fn parse_money(amount: i64, currency: &str) -> Option<(Amount, Currency)> {
    let currency = currency.to_uppercase().parse().ok()?;
    Some((from_stripe(amount, currency)?, currency))
}

fn get_string(value: &Value, pointer: &str) -> Option<String> {
    Some(value.pointer(pointer)?.as_str()?.to_owned())
}

/// A payment intent, or a setup intent, which has no amount and no currency.
#[derive(Deserialize)]
pub(crate) struct IntentObject {
    id: ProviderId,
    status: String,
    #[serde(default)]
    amount: i64,
    #[serde(default)]
    amount_received: i64,
    currency: Option<String>,
    customer: Option<ProviderId>,
    metadata: Metadata,
    #[serde(default)]
    next_action: Value,
    #[serde(default, alias = "last_setup_error")]
    last_payment_error: Value,
    /// An id, or the whole object if it was expanded.
    #[serde(default)]
    payment_method: Value,
}

impl StripeObject for IntentObject {
    type Domain = Intent;

    fn id(&self) -> &ProviderId {
        &self.id
    }

    fn into_domain(self) -> Option<Intent> {
        let currency =
            self.currency.as_ref().or_else(|| self.metadata.as_ref()?.get("currency"))?;
        let (amount, currency) = parse_money(self.amount, currency)?;
        let status = match self.status.as_str() {
            "requires_confirmation" => IntentStatus::Unconfirmed,
            "requires_action" => IntentStatus::WaitingForGuest {
                redirect_url: get_string(&self.next_action, "/redirect_to_url/url"),
            },
            "requires_payment_method" => {
                let error = &self.last_payment_error;
                let code =
                    get_string(error, "/decline_code").or_else(|| get_string(error, "/code"));
                IntentStatus::Declined {
                    decline_code: code.unwrap_or_else(|| "generic_decline".into()),
                }
            }
            "requires_capture" => IntentStatus::Authorized,
            "succeeded" => IntentStatus::Captured(from_stripe(self.amount_received, currency)?),
            "canceled" => IntentStatus::Canceled,
            _ => IntentStatus::Processing,
        };
        let last4 = get_string(&self.payment_method, "/card/last4");
        let method = get_string(&self.payment_method, "/id").and_then(|id| id.parse().ok());
        let saved_as = self.customer.zip(method);
        let saved_as =
            saved_as.map(|(customer, method)| SavedCard { customer, method, last4: last4.clone() });
        Some(Intent {
            id: self.id,
            status,
            currency,
            amount,
            last4,
            saved_card: saved_as,
            metadata: parse_metadata(self.metadata),
        })
    }
}

#[derive(Deserialize)]
pub(crate) struct RefundObject {
    id: ProviderId,
    payment_intent: Option<ProviderId>,
    status: Option<String>,
    amount: i64,
    currency: String,
    failure_reason: Option<String>,
    metadata: Metadata,
}

impl StripeObject for RefundObject {
    type Domain = ProviderRefund;

    fn id(&self) -> &ProviderId {
        &self.id
    }

    fn into_domain(self) -> Option<ProviderRefund> {
        Some(ProviderRefund {
            id: self.id,
            intent_id: self.payment_intent?,
            amount: parse_money(self.amount, &self.currency)?.0,
            status: match self.status.as_deref() {
                Some("succeeded") => ProviderRefundStatus::Succeeded,
                Some("failed" | "canceled") => ProviderRefundStatus::Failed,
                _ => ProviderRefundStatus::Pending,
            },
            failure_reason: self.failure_reason,
            metadata: parse_metadata(self.metadata),
        })
    }
}

#[derive(Deserialize)]
pub(crate) struct DisputeObject {
    id: ProviderId,
    payment_intent: Option<ProviderId>,
    status: String,
    amount: i64,
    currency: String,
    #[serde(default)]
    payment_method_details: Value,
    /// The withdrawal and any reinstatement, in the currency of the account's balance.
    #[serde(default)]
    balance_transactions: Vec<BalanceTransaction>,
}

#[derive(Deserialize)]
struct BalanceTransaction {
    amount: i64,
}

impl StripeObject for DisputeObject {
    type Domain = Dispute;

    fn id(&self) -> &ProviderId {
        &self.id
    }

    fn into_domain(self) -> Option<Dispute> {
        let disputed = parse_money(self.amount, &self.currency)?.0;
        let transactions = self.balance_transactions.iter().map(|it| Amount(it.amount));
        let reinstated: Amount = transactions.clone().filter(|amount| amount.is_positive()).sum();
        let withdrawn = reinstated - transactions.sum();
        let case_type = get_string(&self.payment_method_details, "/card/case_type");
        let lost = match self.status.as_str() {
            // Either status can mean a partial win, which only the balance transactions show.
            "won" | "lost" if reinstated.is_positive() && withdrawn.is_positive() => {
                Some(disputed.prorate(withdrawn.excess_over(reinstated), withdrawn))
            }
            "lost" => Some(disputed),
            // A resolution refunds the guest, and a block moves no money.
            "prevented" if case_type.as_deref() == Some("resolution") => Some(disputed),
            "won" | "warning_closed" | "prevented" => Some(Amount::ZERO),
            _ => None,
        };
        let (status, amount) = match lost {
            None => (DisputeStatus::Open, disputed),
            Some(Amount::ZERO) => (DisputeStatus::Won, disputed),
            Some(lost) => (DisputeStatus::Lost, lost),
        };
        Some(Dispute { id: self.id, intent_id: self.payment_intent?, amount, status })
    }
}

/// A snapshot event has `data`. A thin event has `related_object`, and `v1.` before its type.
#[derive(Deserialize)]
pub(crate) struct EventObject {
    id: ProviderId,
    r#type: String,
    #[serde(default)]
    data: Value,
    related_object: Option<RelatedObject>,
}

#[derive(Deserialize)]
struct RelatedObject {
    id: ProviderId,
}

impl StripeObject for EventObject {
    type Domain = ProviderEvent;

    fn id(&self) -> &ProviderId {
        &self.id
    }

    fn into_domain(self) -> Option<ProviderEvent> {
        fn convert<T: StripeObject>(object: &Value) -> Option<T::Domain> {
            T::deserialize(object).ok()?.into_domain()
        }
        let event_type = self.r#type.strip_prefix("v1.").unwrap_or(&self.r#type);
        let known_type = EVENT_TYPES.iter().find(|known| **known == event_type)?;
        if let Some(object) = self.related_object {
            return Some(ProviderEvent::Thin(object.id));
        }
        let object = &self.data["object"];
        match known_type.split('.').next()? {
            "payment_intent" | "setup_intent" => {
                convert::<IntentObject>(object).map(ProviderEvent::Intent)
            }
            "refund" => convert::<RefundObject>(object).map(ProviderEvent::Refund),
            _ => convert::<DisputeObject>(object).map(ProviderEvent::Dispute),
        }
    }
}
