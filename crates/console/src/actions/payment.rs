//! The action that takes a payment toward the balance.

use roomnight_domain::{
    booking::{Booking, PaymentRequest},
    types::DomainError,
};
use roomnight_starter::{Call, OperationResult};

use super::{
    action::{Action, LedgerResult},
    card::CardFields,
};
use crate::{
    booking_context::BookingContext,
    fields::Fields,
    form::to_options,
    input::{Input, InputKind},
};

/// The values and labels of the "Paid by" options.
const AT_THE_DESK: (&str, &str) = ("desk", "Cash, or the hotel's terminal");
const ANOTHER_CARD: (&str, &str) = ("card", "Another card");

pub(super) struct TakePayment;

impl TakePayment {
    /// Rejects a card token or a reference that the "Paid by" option would ignore.
    fn parse_request(
        context: &BookingContext,
        fields: &Fields,
    ) -> Result<PaymentRequest, DomainError> {
        let CardFields { payment_method, save_card } = CardFields::parse(fields)?;
        let reference = fields.parse_optional("reference")?;
        for (choice, field, is_filled) in [
            (ANOTHER_CARD, "card_token", payment_method.is_some()),
            (AT_THE_DESK, "reference", reference.is_some()),
        ] {
            let message = match (fields.get_text("how") == choice.0, is_filled) {
                (true, false) => "is required".into(),
                (false, true) => {
                    format!("is used only if Paid by is “{}”. Choose that, or clear it", choice.1)
                }
                _ => continue,
            };
            return Err(DomainError::invalid(field, message));
        }
        Ok(PaymentRequest {
            amount: fields.parse_amount("amount", context.booking.currency)?,
            payment_method,
            return_url: None,
            save_card,
            pay_currency: fields.parse_uppercase("pay_currency")?,
            external: reference.is_some(),
            reference,
        })
    }
}

impl Action for TakePayment {
    const PATH: &str = "payment";
    const TITLE: &str = "Take payment";
    const NEEDS_REASON: bool = false;

    fn is_offered(booking: &Booking) -> bool {
        booking.get_account().balance_due.is_positive()
    }

    fn list_inputs(context: &BookingContext) -> Vec<Input> {
        let Booking { currency, saved_card, .. } = &context.booking;
        let saved_label = saved_card.as_ref().map(|card| {
            let digits = card.last4.as_ref().map(|last4| format!(", ending {last4}"));
            format!("The saved card{}", digits.unwrap_or_default())
        });
        let saved = saved_label.as_deref().map(|label| ("saved", label));
        let methods: Vec<_> = saved.into_iter().chain([AT_THE_DESK, ANOTHER_CARD]).collect();
        let [card_token, save_card] = CardFields::list_inputs(context);
        vec![
            Input::text("amount", format!("Amount in {currency}"))
                .with_value(context.format_amount(&context.booking.get_account().balance_due)),
            Input::new(InputKind::Select(to_options(&methods)), "how", "Paid by"),
            Input::text("reference", "Reference")
                .with_hint("For cash or the terminal: the receipt's number.")
                .optional(),
            card_token,
            save_card,
            Input::text("pay_currency", "Currency paid in")
                .with_hint("Such as USD, to take it at the stored rate.")
                .optional(),
        ]
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        context
            .console
            .starter
            .pay_balance(call, context.booking.id, &Self::parse_request(context, fields)?)
            .await
            .map(Some)
    }
}
