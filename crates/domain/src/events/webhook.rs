//! Published events, webhook endpoints and the deliveries of events to them.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use crate::{
    events::{EgressAllowlist, EventKind},
    types::{Amount, BookingId, Code, Currency, DomainError, EndpointId, EventId, OperationId},
};

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
/// The delays between attempts that Standard Webhooks recommends. They total just over three days.
const RETRY_DELAY_SECONDS: [u64; 9] =
    [5, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, 14 * HOUR, 20 * HOUR, 24 * HOUR];
const MAX_URL_LENGTH: usize = 2048;

/// An event of a booking's history, without names or free text. Fetch the booking for those.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PublishedEvent {
    pub id: EventId,
    #[serde(rename = "type")]
    pub kind: EventKind,
    pub at: Timestamp,
    pub hotel: Code,
    pub booking_id: BookingId,
    pub reference: String,
    /// `revision` and `position` together order the events of one booking.
    pub revision: i32,
    pub position: i32,
    pub operation_id: Option<OperationId>,
    pub amount: Option<Amount>,
    pub currency: Currency,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EndpointSettings {
    pub url: Url,
    /// The event types to send. `null` means all types.
    pub types: Option<Vec<EventKind>>,
    /// While this is `false`, nothing is sent and new events are not queued for the endpoint.
    #[serde(default = "default_enabled")]
    #[schema(default = true)]
    pub enabled: bool,
}

fn default_enabled() -> bool {
    true
}

impl EndpointSettings {
    pub fn validate(&self, allowlist: &EgressAllowlist) -> Result<(), DomainError> {
        let url = &self.url;
        let reject = |message| Err(DomainError::invalid("url", message));
        if !["http", "https"].contains(&url.scheme()) {
            return reject("must start with https:// or http://");
        }
        if !url.username().is_empty() || url.password().is_some() {
            return reject("must not hold a name or a password; check the signature instead");
        }
        if url.as_str().len() > MAX_URL_LENGTH {
            return reject(&format!("must be at most {MAX_URL_LENGTH} characters"));
        }
        allowlist.check_url(url).map_err(|error| DomainError::invalid("url", error))?;
        DomainError::require_count_in_range(
            "types",
            self.types.as_ref().map_or(1, Vec::len),
            1..=100,
        )
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = WebhookEndpoint)]
pub struct Endpoint {
    pub id: EndpointId,
    pub created_at: Timestamp,
    pub url: Url,
    pub types: Option<Vec<EventKind>>,
    pub enabled: bool,
    /// Whether the latest delivery attempts have all failed.
    pub failing: bool,
    /// The secret for verifying signatures. It is returned only when it has just been generated.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
}

/// The delivery of one event to one endpoint.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Delivery {
    pub event: PublishedEvent,
    pub status: DeliveryStatus,
    pub next_attempt_at: Option<Timestamp>,
    /// The latest 20 attempts, oldest first.
    pub attempts: Vec<DeliveryAttempt>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    /// Every attempt has failed. The delivery can be replayed.
    Failed,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DeliveryAttempt {
    pub at: Timestamp,
    pub duration_ms: u64,
    /// The HTTP status of the response, if there was one.
    pub status: Option<u16>,
    /// The reason why there was no response.
    pub error: Option<String>,
}

impl DeliveryAttempt {
    pub fn is_success(&self) -> bool {
        matches!(self.status, Some(200..300))
    }

    /// Whether the endpoint responded with 410 Gone, which asks for no further deliveries.
    pub fn is_endpoint_gone(&self) -> bool {
        self.status == Some(410)
    }
}

/// Returns the retry delay after a failed attempt, or `None` to stop retrying. `earlier_failures`
/// counts the failures before that attempt.
pub fn get_delivery_retry_delay(earlier_failures: usize) -> Option<Duration> {
    RETRY_DELAY_SECONDS.get(earlier_failures).copied().map(Duration::from_secs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delivery_is_retried_with_increasing_delays_for_three_days() {
        let delays: Vec<_> = (0..).map_while(get_delivery_retry_delay).collect();
        assert!(delays.is_sorted());
        assert_eq!(delays.iter().sum::<Duration>().as_secs() / (24 * HOUR), 3);
    }
}
