//! Actions that refund, credit, and retry or settle a failed refund.

use roomnight_domain::{
    booking::{Booking, Goodwill, RefundSettlement, RefundStatus},
    types::DomainError,
};
use roomnight_starter::{Call, OperationResult};

use super::action::{Action, LedgerResult};
use crate::{booking_context::BookingContext, display, fields::Fields, input::Input};

fn parse_goodwill(context: &BookingContext, fields: &Fields) -> Result<Goodwill, DomainError> {
    let amount = fields.parse_amount("amount", context.booking.currency)?;
    Ok(Goodwill { amount, reason: fields.parse_required("reason")? })
}

fn list_amount_inputs(context: &BookingContext, hint: String) -> Vec<Input> {
    vec![Input::text("amount", format!("Amount in {}", context.booking.currency)).with_hint(hint)]
}

fn has_failed_refund(booking: &Booking) -> bool {
    booking.refunds.iter().any(|refund| refund.status == RefundStatus::Failed)
}

pub(super) struct Refund;

impl Action for Refund {
    const PATH: &str = "refund";
    const TITLE: &str = "Refund";
    const TAKES_REASON: bool = true;

    fn is_offered(booking: &Booking) -> bool {
        booking.get_account().get_retained_amount().is_positive()
    }

    fn list_inputs(context: &BookingContext) -> Vec<Input> {
        let refundable =
            context.format_amount(&context.booking.get_account().get_retained_amount());
        list_amount_inputs(
            context,
            format!("At most {refundable}. The stay itself does not change."),
        )
    }

    fn list_warnings(context: &BookingContext) -> Vec<String> {
        let describe = |refund: &roomnight_domain::booking::Refund| {
            let status = match refund.status {
                RefundStatus::Pending => "is pending. Do not refund it again",
                RefundStatus::Failed if context.booking.requires_manual_refund(refund) => {
                    "is still to be handed back. Settle that one, and do not refund it again"
                }
                RefundStatus::Failed => {
                    "has failed. Retry or settle that one, and do not refund it again"
                }
                RefundStatus::Succeeded | RefundStatus::Settled => "has already been paid",
            };
            let (amount, age) =
                (context.format_amount(&refund.amount), display::format_age(&refund.created_at));
            format!("A refund of {amount} from {age} ago {status}.")
        };
        context.booking.refunds.iter().map(describe).collect()
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        context
            .console
            .starter
            .refund(call, context.booking.id, &parse_goodwill(context, fields)?)
            .await
            .map(Some)
    }
}

pub(super) struct Credit;

impl Action for Credit {
    const PATH: &str = "credit";
    const TITLE: &str = "Credit";
    const TAKES_REASON: bool = true;

    fn is_offered(booking: &Booking) -> bool {
        booking.get_account().balance_due.is_positive()
    }

    fn list_inputs(context: &BookingContext) -> Vec<Input> {
        list_amount_inputs(
            context,
            format!(
                "The guest owes {}.",
                context.format_amount(&context.booking.get_account().balance_due)
            ),
        )
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        let goodwill = parse_goodwill(context, fields)?;
        context.console.starter.credit(call, context.booking.id, &goodwill).await.map(|_| None)
    }
}

pub(super) struct RetryRefund;

impl Action for RetryRefund {
    const PATH: &str = "retry-refund";
    const TITLE: &str = "Retry refund";
    const HAS_BUTTON: bool = false;

    fn is_offered(booking: &Booking) -> bool {
        has_failed_refund(booking)
    }

    fn list_inputs(_: &BookingContext) -> Vec<Input> {
        vec![Input::hidden("refund", "")]
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        context
            .console
            .starter
            .retry_refund(call, context.booking.id, fields.parse_required("refund")?)
            .await
            .map(Some)
    }
}

pub(super) struct SettleRefund;

impl Action for SettleRefund {
    const PATH: &str = "settle-refund";
    const TITLE: &str = "Settle refund";
    const HAS_BUTTON: bool = false;

    fn is_offered(booking: &Booking) -> bool {
        has_failed_refund(booking)
    }

    fn list_inputs(_: &BookingContext) -> Vec<Input> {
        let hint = "How the guest was paid, such as the number of a receipt or a bank transfer.";
        vec![Input::hidden("refund", ""), Input::text("reference", "Reference").with_hint(hint)]
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        let (refund, settlement) = (
            fields.parse_required("refund")?,
            RefundSettlement { reference: fields.parse_required("reference")? },
        );
        let settle =
            context.console.starter.settle_refund(call, context.booking.id, refund, &settlement);
        settle.await.map(|_| None)
    }
}
