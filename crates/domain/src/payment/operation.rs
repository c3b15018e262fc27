//! Operations: the units of work that workflows execute. The ledger is the only source of truth for
//! an operation's state.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    booking::{CancellationRequest, Room},
    types::{Actor, Amount, BookingId, OperationId, Stay, add_seconds},
};

/// How long after an operation's deadline an authorization is still accepted, if the rooms are
/// available.
const LATE_AUTHORIZATION_SECONDS: u32 = 15 * 60;

pub const AMOUNT_TOO_SMALL: &str = "amount_too_small";
/// The decline codes after which a card must not be charged again.
const HARD_DECLINE_CODES: [&str; 13] = [
    "do_not_try_again",
    "fraudulent",
    "incorrect_number",
    "invalid_account",
    "lost_card",
    "merchant_blacklist",
    "pickup_card",
    "restricted_card",
    "revocation_of_all_authorizations",
    "revocation_of_authorization",
    "stolen_card",
    "stop_payment_order",
    "transaction_not_allowed",
];

/// Identifies an operation in the input of a workflow or an activity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperationRef {
    pub booking_id: BookingId,
    pub operation_id: OperationId,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operation {
    pub id: OperationId,
    pub job: OperationParams,
    pub state: OperationState,
    #[serde(flatten)]
    pub actor: Actor,
    pub requested_at: Timestamp,
    /// The time at which an `Open` operation stops holding nights.
    pub deadline: Option<Timestamp>,
    /// Whether the workflow is waiting, and so may be signalled.
    pub waiting: bool,
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum OperationParams {
    Booking {
        /// Whether the request named a quote, so that there is no hold to return to after a
        /// decline.
        from_quote: bool,
    },
    Modification {
        stay: Stay,
        rooms: Vec<Room>,
        /// Whether the additional nights are held. They are freed at the deadline.
        holding: bool,
    },
    Cancellation {
        request: CancellationRequest,
    },
    Refund,
    /// A requested payment toward the balance.
    Payment,
    /// An automatic charge to the saved card, for an amount that has become due.
    Collection,
    /// Authorizes on the saved card the amount that check-in will charge. It succeeds on
    /// authorization.
    Authorization,
    /// Captures an earlier authorization. It starts as `Pinned`.
    Capture,
    /// Voids an earlier authorization. It starts as `Abandoned`.
    Void,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OperationKind {
    Booking,
    Modification,
    Cancellation,
    Refund,
    Payment,
    /// Authorizes the saved card for the amount that check-in will charge.
    Authorization,
    /// Voids such an authorization.
    Void,
}

impl OperationKind {
    /// Returns the name of the workflow type that executes operations of this kind.
    pub fn get_workflow_type(self) -> String {
        match self {
            Self::Authorization | Self::Void => Self::Payment,
            other => other,
        }
        .to_string()
    }
}

/// An `Open` operation can become `Pinned` or `Abandoned`, but never both. A workflow may capture
/// the payment only after `Pinned`, and void it only after `Abandoned`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OperationState {
    Open,
    Pinned,
    Abandoned,
    Succeeded,
    Failed,
}

/// An operation's state as it is reported to the caller.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum OperationStatus {
    Pending,
    Succeeded,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[serde(tag = "code", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Failure {
    #[error("the payment was declined: {decline_code}")]
    PaymentDeclined { decline_code: String },
    /// The provider rejected the call because of the account or a parameter, not the card.
    #[error(
        "the payment provider rejected the call ({provider_code}{}), and the card was not charged",
        .param.as_ref().map(|param| format!(", parameter {param}")).unwrap_or_default()
    )]
    ProviderError { provider_code: String, param: Option<String> },
    #[error("the time ran out before the payment was authorized")]
    HoldExpired,
    #[error("a release, a cancellation or a newer payment took its place")]
    OperationAbandoned,
    #[error("the penalty is now {penalty}, which is more than max_penalty")]
    PenaltyChanged { penalty: Amount },
    #[error("the provider refused the refund, which is still owed")]
    RefundFailed,
}

impl Failure {
    /// Whether the amount is below the provider's minimum, which is not a fault of the card.
    pub(crate) fn is_amount_too_small(&self) -> bool {
        matches!(self, Self::PaymentDeclined { decline_code } if decline_code == AMOUNT_TOO_SMALL)
    }

    /// Whether the card caused the failure. No other failure counts against a limit on attempts.
    pub(crate) fn is_card_decline(&self) -> bool {
        matches!(self, Self::PaymentDeclined { .. }) && !self.is_amount_too_small()
    }

    pub(crate) fn is_hard_decline(&self) -> bool {
        matches!(self, Self::PaymentDeclined { decline_code }
            if HARD_DECLINE_CODES.contains(&decline_code.as_str()))
    }
}

/// The current time relative to an operation's deadline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeadlineStatus {
    OnTime,
    /// The deadline has passed. No new provider call is started, but an authorization is still
    /// accepted if the rooms are available.
    Late,
    TooLate,
}

impl OperationParams {
    /// Whether a caller's request chose the card. The other payments use the saved card
    /// automatically.
    pub fn is_requested_payment(&self) -> bool {
        matches!(self, Self::Booking { .. } | Self::Modification { .. } | Self::Payment)
    }

    pub fn get_kind(&self) -> OperationKind {
        match self {
            Self::Booking { .. } => OperationKind::Booking,
            Self::Modification { .. } => OperationKind::Modification,
            Self::Cancellation { .. } => OperationKind::Cancellation,
            Self::Refund => OperationKind::Refund,
            Self::Payment | Self::Collection | Self::Capture => OperationKind::Payment,
            Self::Authorization => OperationKind::Authorization,
            Self::Void => OperationKind::Void,
        }
    }
}

impl Operation {
    pub fn get_kind(&self) -> OperationKind {
        self.job.get_kind()
    }

    pub fn get_status(&self) -> OperationStatus {
        match self.state {
            OperationState::Open | OperationState::Pinned => OperationStatus::Pending,
            OperationState::Abandoned if self.job == OperationParams::Void => {
                OperationStatus::Pending
            }
            OperationState::Succeeded => OperationStatus::Succeeded,
            OperationState::Abandoned | OperationState::Failed => OperationStatus::Failed,
        }
    }

    pub fn is_pending(&self) -> bool {
        self.get_status() == OperationStatus::Pending
    }

    /// Whether the operation is in progress and may take money or change rooms. A booking has at
    /// most one such operation. Cancellations and refunds are not exclusive.
    pub(crate) fn is_exclusive(&self) -> bool {
        matches!(self.state, OperationState::Open | OperationState::Pinned)
            && !matches!(self.job, OperationParams::Cancellation { .. } | OperationParams::Refund)
    }

    /// Whether its workflow has nothing left to do. An abandoned operation still has to void its
    /// payment.
    pub fn is_finished(&self) -> bool {
        matches!(self.state, OperationState::Succeeded | OperationState::Failed)
    }

    pub fn get_deadline_status(&self, now: Timestamp) -> DeadlineStatus {
        match self.deadline {
            Some(deadline) if now > add_seconds(deadline, LATE_AUTHORIZATION_SECONDS) => {
                DeadlineStatus::TooLate
            }
            Some(deadline) if now >= deadline => DeadlineStatus::Late,
            _ => DeadlineStatus::OnTime,
        }
    }
}
