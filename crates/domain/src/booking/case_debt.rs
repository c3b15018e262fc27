//! The debt that a case is about. Staff cannot resolve a case while its debt is outstanding.

use super::{Booking, CaseDetails, CaseKind, Refund};
use crate::types::{Amount, DomainError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Debt<'a> {
    /// A refund that the guest has not received.
    ToGuest(&'a Refund),
    /// The balance due.
    FromGuest(Amount),
}

impl Booking {
    /// Returns the outstanding debt, if `problem` is about this booking's money.
    pub fn find_debt(&self, problem: &CaseDetails) -> Option<Debt<'_>> {
        let mut unpaid_refunds = self.refunds.iter().filter(|refund| !refund.status.is_paid());
        match problem.kind {
            CaseKind::RefundFailed => unpaid_refunds
                .find(|refund| problem.subject.starts_with(&refund.id.to_string()))
                .map(Debt::ToGuest),
            CaseKind::OperationOverdue => {
                let operation_id = Some(problem.subject.parse().ok()?);
                unpaid_refunds.find(|refund| refund.operation_id == operation_id).map(Debt::ToGuest)
            }
            // Money returned to the guest in excess of the price cannot be written off with a
            // credit, so that amount alone must not keep a case open forever.
            CaseKind::CardFailed | CaseKind::BalanceUnpaid | CaseKind::DisputeLost => self
                .get_creditable_amount()
                .is_positive()
                .then(|| Debt::FromGuest(self.get_account().balance_due)),
            _ => None,
        }
    }

    pub fn require_no_debt(&self, problem: &CaseDetails) -> Result<(), DomainError> {
        let Some(debt) = self.find_debt(problem) else { return Ok(()) };
        let (amount, debtor, remedy) = match debt {
            Debt::ToGuest(refund) => (refund.amount, "to", "the refund has been paid or settled"),
            Debt::FromGuest(amount) => (amount, "by", "the balance has been paid or credited"),
        };
        Err(DomainError::InvalidState(format!(
            "the case cannot be resolved while {} is owed {debtor} the guest; it closes once {remedy}",
            self.currency.format(amount)
        )))
    }
}
