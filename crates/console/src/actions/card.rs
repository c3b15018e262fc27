//! The form fields for paying with a card other than the saved one.

use std::time::Duration;

use roomnight_domain::types::{DomainError, PaymentMethod};
use tokio::time::timeout;

use super::action::LedgerResult;
use crate::{
    booking_context::BookingContext,
    display,
    fields::Fields,
    input::{Input, InputKind},
};

/// Includes the time spent in the queue of calls to the provider.
const CARD_LOOKUP_TIMEOUT: Duration = Duration::from_secs(5);
const CARD_TOKEN: &str = "card_token";
const SAVE_CARD: &str = "save_card";

/// A card token, and whether it replaces the saved card.
pub(super) struct CardFields {
    pub payment_method: Option<PaymentMethod>,
    pub save_card: bool,
}

impl CardFields {
    pub fn list_inputs(context: &BookingContext) -> [Input; 2] {
        let label = match &context.booking.saved_card {
            Some(_) => "Replace the saved card with this one",
            None => "Save this card for balances and penalties",
        };
        let save_card = Input::new(InputKind::Checkbox { is_checked: false }, SAVE_CARD, label);
        [Input::card_token().optional(), save_card.with_value("yes")]
    }

    pub fn parse(fields: &Fields) -> Result<Self, DomainError> {
        let (payment_method, save_card) =
            (fields.parse_optional(CARD_TOKEN)?, !fields.get_text(SAVE_CARD).is_empty());
        if save_card && payment_method.is_none() {
            return Err(DomainError::invalid(CARD_TOKEN, "is required to save a card"));
        }
        Ok(Self { payment_method, save_card })
    }
}

/// Describes the card whose token is in `fields`, as in `the card ending 4242`.
pub(super) async fn describe_typed_card(
    context: &BookingContext,
    fields: &Fields,
) -> LedgerResult<Option<String>> {
    let Some(method) = CardFields::parse(fields)?.payment_method else { return Ok(None) };
    let mut last4 = None;
    if let Some(stripe) = &context.console.stripe {
        match timeout(CARD_LOOKUP_TIMEOUT, stripe.get_card_last4(&method)).await {
            Ok(Ok(digits)) => last4 = digits,
            Ok(Err(roomnight_payments::Error::NotFound)) => {
                return Err(
                    DomainError::invalid(CARD_TOKEN, "the provider has no such card").into()
                );
            }
            // A payment can be recorded while the provider is down, so its preview must work too.
            failure => tracing::warn!(?failure, "get_card_last4 failed for a preview"),
        }
    }
    Ok(Some(display::format_card(last4.as_deref(), &format!("the card with the token {method}"))))
}
