//! Detecting a booking's problems, and describing each as a case for staff.

use super::{
    Booking, BookingStatus, CaseDetails, CaseKind, Refund, RefundStatus,
    automatic_charge::FailedAttempts, humanize_code,
};
use crate::payment::{Dispute, DisputeStatus, OperationParams};

impl Booking {
    /// Returns the booking's current problems. A case opens when a problem appears in this list,
    /// and is resolved when the problem disappears from it.
    pub fn list_problems(&self) -> Vec<CaseDetails> {
        let failed = self.refunds.iter().filter(|refund| refund.status == RefundStatus::Failed);
        failed
            .map(|refund| self.describe_failed_refund(refund))
            .chain(
                self.refunds.iter().filter_map(|refund| self.find_external_refund_problem(refund)),
            )
            .chain(self.list_disputes().filter_map(|dispute| self.find_dispute_problem(dispute)))
            .chain(self.find_card_problem())
            .chain(self.find_decline_limit_problem())
            .chain(self.find_unpaid_balance_problem())
            .collect()
    }

    pub(crate) fn list_disputes(&self) -> impl Iterator<Item = &Dispute> {
        self.payments.iter().flat_map(|payment| &payment.disputes)
    }

    fn build_problem(
        &self,
        kind: CaseKind,
        subject: String,
        summary: String,
        advice: &str,
    ) -> CaseDetails {
        CaseDetails { kind, subject, booking_id: Some(self.id), summary, advice: advice.into() }
    }

    fn describe_failed_refund(&self, refund: &Refund) -> CaseDetails {
        // The subject includes the attempt, so a retry that fails opens a new case.
        let attempt = refund.operation_id.map(|id| id.to_string());
        let attempt = attempt.or(refund.provider_id.as_ref().map(ToString::to_string));
        let amount = self.currency.format(refund.amount);
        let reason = humanize_code(refund.failure_reason.as_deref().unwrap_or("no reason given"));
        let failed = format!("A refund of {amount} failed ({reason}). The guest is still owed it.");
        let (summary, advice) = if self.requires_manual_refund(refund) {
            (
                format!(
                    "{amount} is owed to the guest, from a payment that was taken at the desk."
                ),
                "Hand it back in cash, or the way that it was paid. Then settle the refund with \
                 the receipt's number.",
            )
        } else if self.is_blocked_by_dispute(refund) {
            (
                failed,
                "Wait for the open dispute. If it is lost, the bank has paid the guest and this \
                 case closes; if it is won, retry the refund.",
            )
        } else {
            (
                failed,
                "Retry the refund, or pay the guest another way and settle it with that reference.",
            )
        };
        let subject = format!("{}/{}", refund.id, attempt.unwrap_or_default());
        self.build_problem(CaseKind::RefundFailed, subject, summary, advice)
    }

    fn find_external_refund_problem(&self, refund: &Refund) -> Option<CaseDetails> {
        let is_external = refund.operation_id.is_none()
            && refund.reference.is_none()
            && refund.status != RefundStatus::Failed;
        let provider_id = refund.provider_id.as_ref().filter(|_| is_external)?;
        let parts = self.refunds.iter().filter(|part| part.provider_id == refund.provider_id);
        let amount = self.currency.format(parts.map(|part| part.amount).sum());
        Some(self.build_problem(
            CaseKind::ExternalRefund,
            provider_id.to_string(),
            format!("{amount} was refunded in the provider's dashboard, as {provider_id}."),
            "It settled what the guest was owed, and the rest counts as a credit. The rooms are \
             unchanged: cancel them if that was meant, then resolve this case.",
        ))
    }

    fn find_card_problem(&self) -> Option<CaseDetails> {
        let FailedAttempts { decline_count, first, last, next_at, .. } =
            self.find_failed_attempts()?;
        // Computed as of the last attempt, so that the result does not depend on the current time.
        let amount = self.get_amount_due(last.requested_at)
            + self.get_amount_to_authorize(last.requested_at);
        let (failure, verb) = (
            last.failure.as_ref()?,
            if last.job == OperationParams::Authorization { "authorized" } else { "charged" },
        );
        let retry_description = match next_at {
            Some(next) => {
                let day = self.get_local_date(next).civil().strftime("%-d %B %Y");
                format!("It will be tried again on {day}.")
            }
            None => format!("After {decline_count} tries, it will not be tried again."),
        };
        // The subject changes when retries are exhausted and when the booking ends, so each opens a
        // new case even if staff have resolved an earlier one.
        let stage = (
            next_at.map_or("last", |_| "retrying"),
            if self.has_ended() { "over" } else { "live" },
        );
        let subject = format!("{}/{}/{}", first.id, stage.0, stage.1);
        (amount.is_positive() && !failure.is_amount_too_small()).then(|| {
            self.build_problem(
                CaseKind::CardFailed,
                subject,
                format!(
                    "The saved card could not be {verb} for {}: {}. {retry_description}",
                    self.currency.format(amount),
                    failure.describe_for_staff()
                ),
                "The booking stands, with its balance unpaid. Ask the guest to pay or to give \
                 another card, take the money at the desk, or write it off with a credit.",
            )
        })
    }

    /// Detects an unpaid balance on an ended booking that no operation will collect and no other
    /// case reports.
    fn find_unpaid_balance_problem(&self) -> Option<CaseDetails> {
        let balance = self.get_account().balance_due;
        let is_handled_elsewhere = self
            .find_exclusive_operation()
            .is_some_and(|operation| operation.job != OperationParams::Payment)
            || self.find_card_problem().is_some()
            || self.list_disputes().any(|dispute| dispute.status == DisputeStatus::Lost);
        let ending = match self.status {
            BookingStatus::Cancelled => "The booking was cancelled",
            BookingStatus::NoShow => "The guest did not come",
            _ => "The stay is over",
        };
        (self.has_ended() && balance.is_positive() && !is_handled_elsewhere).then(|| {
            self.build_problem(
                CaseKind::BalanceUnpaid,
                format!("{}/{}", self.id, self.get_account().paid),
                format!("{ending}, and {} is still unpaid.", self.currency.format(balance)),
                "Record what was paid at the desk, charge a card, or write it off with a credit.",
            )
        })
    }

    fn find_dispute_problem(&self, dispute: &Dispute) -> Option<CaseDetails> {
        let (id, amount) = (&dispute.id, self.currency.format(dispute.amount));
        let (kind, summary, advice) = match dispute.status {
            DisputeStatus::Open => (
                CaseKind::Dispute,
                format!("The guest's bank disputes {amount}, as {id}."),
                "Answer it in the provider's dashboard before its deadline.",
            ),
            DisputeStatus::Lost if self.get_account().balance_due.is_positive() => (
                CaseKind::DisputeLost,
                format!(
                    "The dispute {id} was lost: {amount} went back to the guest, who now owes {}.",
                    self.currency.format(self.get_account().balance_due)
                ),
                "Ask the guest to pay, cancel the booking, or write the balance off with a credit.",
            ),
            DisputeStatus::Lost | DisputeStatus::Won => return None,
        };
        Some(self.build_problem(kind, id.to_string(), summary, advice))
    }
}
