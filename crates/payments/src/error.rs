//! The errors of calls to Stripe.

use roomnight_domain::payment::Failure;

/// The error of a call to Stripe. Only `Refused`, `Rejected` and `NotFound` are definite: after any
/// other, the call may or may not have taken effect. The variants' names are metric labels.
///
/// Stripe's own messages are omitted, because they can contain an API key or a card token.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Error {
    /// The card, the amount or the state of the object does not allow the call.
    #[error("the provider refused: {code}")]
    Refused { code: String },
    /// The account or the integration is misconfigured, so an operator must act.
    #[error("the provider rejected the call: code={code}, param={}", .param.as_deref().unwrap_or("none"))]
    Rejected { code: String, param: Option<String> },
    #[error("the provider has no such object")]
    NotFound,
    /// The call may still be running at the provider.
    #[error("the provider has not answered: {0}")]
    Unanswered(String),
    #[error("the provider cannot be reached")]
    Unreachable,
    #[error(
        "the provider does not accept this secret key; an operator must correct STRIPE_SECRET_KEY"
    )]
    Unauthorized,
    #[error("the provider answered {status} ({code})")]
    Failed { status: u16, code: String },
    #[error("the provider's reply cannot be read: {0}")]
    Unreadable(String),
}

impl Error {
    /// Whether this error also occurs when the provider and the account are working.
    pub(crate) fn is_expected(&self) -> bool {
        matches!(self, Self::Refused { .. } | Self::NotFound)
    }

    /// Converts a definite error to the payment's failure. `None` if the call may still take
    /// effect.
    pub fn to_failure(&self) -> Option<Failure> {
        match self.clone() {
            Self::Refused { code } => Some(Failure::PaymentDeclined { decline_code: code }),
            Self::Rejected { code, param } => {
                Some(Failure::ProviderError { provider_code: code, param })
            }
            _ => None,
        }
    }

    pub fn is_amount_too_small(&self) -> bool {
        matches!(self, Self::Refused { code } if code == roomnight_domain::payment::AMOUNT_TOO_SMALL)
    }
}
