//! The banners that show an action's result, derived from the operations that it started.

use roomnight_domain::{
    booking::{Booking, Refund, RefundStatus},
    payment::{Failure, Operation, OperationParams},
    types::Amount,
};

use crate::{
    booking_context::BookingContext,
    display,
    fields::Fields,
    paths::{build_booking_path, build_url},
};

/// The query parameter with the index of an action's first operation in `Booking::operations`.
pub(crate) const FIRST_OPERATION: &str = "first_operation";
const IS_RESUBMISSION: &str = "resubmitted";

pub(crate) struct Banner {
    /// A CSS class.
    pub tone: &'static str,
    pub text: String,
}

/// Builds the path of a booking's page, with the parameters that select an action's banners.
pub(crate) fn build_result_path(
    booking: &Booking,
    first_index: usize,
    is_resubmission: bool,
) -> String {
    let resubmission = if is_resubmission { "yes" } else { "" };
    build_url(
        &build_booking_path(booking),
        &[(FIRST_OPERATION, &first_index.to_string()), (IS_RESUBMISSION, resubmission)],
    )
}

/// Returns the message for a request that had no effect because its operation failed.
pub(crate) fn describe_failed_request(failure: &Failure) -> String {
    format!(
        "{}. Nothing was charged or changed.",
        display::capitalize(&failure.describe_for_staff())
    )
}

/// Returns no banners unless `query` was built by `build_result_path`.
pub(crate) fn list_banners(context: &BookingContext, query: &Fields) -> Vec<Banner> {
    let Ok(first_index) = query.get_text(FIRST_OPERATION).parse() else { return Vec::new() };
    let banner = |tone, text: &str| Banner { tone, text: text.into() };
    let booking = &context.booking;
    let mut later_operations = booking.operations.iter().skip(first_index);
    // These operations start a request, so a later one belongs to another action.
    let is_follow_up = |operation: &&Operation| {
        !matches!(
            operation.job,
            OperationParams::Booking { .. }
                | OperationParams::Modification { .. }
                | OperationParams::Cancellation { .. }
                | OperationParams::Payment
        )
    };
    let first = later_operations.next();
    let operations: Vec<_> =
        first.into_iter().chain(later_operations.take_while(is_follow_up)).collect();

    let is_own = |refund: &&Refund| operations.iter().any(|it| refund.operation_id == Some(it.id));
    let refunds = booking.refunds.iter().filter(is_own);
    let failed_refunds = refunds.filter(|refund| refund.status == RefundStatus::Failed);
    let mut banners: Vec<_> = operations
        .iter()
        .filter_map(|operation| describe_failed_operation(context, operation))
        .chain(failed_refunds.map(|refund| describe_failed_refund(context, refund)))
        .collect();
    if operations.iter().any(|operation| operation.is_pending()) {
        banners.push(banner("busy", "Recorded. Roomnight will finish it, so do not do it again."));
    }
    if !query.get_text(IS_RESUBMISSION).is_empty() {
        let text = "This form had already been confirmed, so nothing was done a second time.";
        banners.insert(0, banner("busy", text));
    }
    if banners.is_empty() {
        banners.push(banner("good", "Done. It is in the timeline, under your name."));
    }
    banners
}

fn describe_failed_operation(context: &BookingContext, operation: &Operation) -> Option<Banner> {
    let failure = operation.failure.as_ref().filter(|it| **it != Failure::RefundFailed)?;
    let balance_due = context.booking.get_account().balance_due;
    let text = match operation.job {
        OperationParams::Collection | OperationParams::Authorization | OperationParams::Capture
            if balance_due == Amount::ZERO =>
        {
            return None;
        }
        OperationParams::Collection | OperationParams::Authorization | OperationParams::Capture => {
            format!(
                "Recorded, but {}. {} is still to be paid: take the payment another way.",
                failure.describe_for_staff(),
                context.format_amount(&balance_due)
            )
        }
        _ => describe_failed_request(failure),
    };
    Some(Banner { tone: "bad", text })
}

fn describe_failed_refund(context: &BookingContext, refund: &Refund) -> Banner {
    if context.booking.requires_manual_refund(refund) {
        let text =
            format!("Recorded. {} Then settle the refund below.", context.format_hand_back(refund));
        return Banner { tone: "busy", text };
    }
    let advice = if context.booking.is_blocked_by_dispute(refund) {
        "wait for the dispute to end"
    } else {
        "retry or settle it below"
    };
    let text = format!(
        "Recorded, but the provider refused the refund of {}. It is still owed: {advice}, and do \
         not refund again.",
        context.format_amount(&refund.amount)
    );
    Banner { tone: "bad", text }
}
