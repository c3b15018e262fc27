//! Descriptions of operation failures for staff, with the provider's codes converted to words.

use crate::payment::Failure;

/// Converts a code to words, such as `insufficient_funds` to `insufficient funds`.
pub fn humanize_code(code: &str) -> String {
    code.replace('_', " ")
}

impl Failure {
    /// Returns a lowercase clause, such as `the card was declined (expired card)`.
    pub fn describe_for_staff(&self) -> String {
        match self {
            _ if self.is_amount_too_small() => "the amount is too small for the provider".into(),
            Self::PaymentDeclined { decline_code } => {
                format!("the card was declined ({})", humanize_code(decline_code))
            }
            Self::PenaltyChanged { .. } => "the penalty had risen".into(),
            other => humanize_code(&other.to_string()),
        }
    }
}
