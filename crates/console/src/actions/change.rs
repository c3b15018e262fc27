//! The action that changes dates or rooms. Each preview creates a quote, which Confirm applies.

use roomnight_domain::{
    booking::{Booking, ModificationRequest},
    pricing::{QuoteRequest, RoomRequest},
    types::DomainError,
};
use roomnight_starter::{Call, OperationResult};

use super::{
    action::{Action, LedgerResult},
    card::CardFields,
};
use crate::{
    booking_context::BookingContext,
    display,
    fields::Fields,
    input::{Input, InputKind},
};

pub(super) struct Change;

impl Change {
    fn parse_request(booking: &Booking, fields: &Fields) -> Result<QuoteRequest, DomainError> {
        let rooms = booking.list_active_rooms().map(|room| {
            let field = |name| format!("{name}:{}", room.id);
            Ok(RoomRequest {
                extras: None,
                id: Some(room.id),
                room_type: fields.parse_optional(&field("room_type"))?,
                rate_plan: fields.parse_optional(&field("rate_plan"))?,
                adults: fields.parse_optional(&field("adults"))?,
                child_ages: Some(fields.parse_ages(&field("child_ages"))?),
            })
        });
        Ok(QuoteRequest {
            booking_id: Some(booking.id),
            check_in: Some(fields.parse_required("check_in")?),
            check_out: Some(fields.parse_required("check_out")?),
            rooms: rooms.collect::<Result<_, DomainError>>()?,
            ..QuoteRequest::default()
        })
    }
}

impl Action for Change {
    const PATH: &str = "change";
    const TITLE: &str = "Change stay";

    fn is_offered(booking: &Booking) -> bool {
        booking.is_active() && booking.list_active_rooms().any(|room| room.terms.modifiable)
    }

    fn list_inputs(context: &BookingContext) -> Vec<Input> {
        let stay = context.booking.stay;
        let room_types = context
            .room_types
            .iter()
            .map(|item| (item.code.to_string(), item.settings.name.to_string()));
        let plans = context
            .rate_plans
            .iter()
            .map(|item| (item.code.to_string(), item.settings.name.to_string()));
        let (room_types, plans) =
            (InputKind::Select(room_types.collect()), InputKind::Select(plans.collect()));
        let mut inputs = vec![
            Input::new(InputKind::SingleLine("date"), "check_in", "Check-in")
                .with_stored_value(stay.check_in),
            Input::new(InputKind::SingleLine("date"), "check_out", "Check-out")
                .with_stored_value(stay.check_out),
        ];
        for (room, number) in
            context.booking.rooms.iter().zip(1..).filter(|(room, _)| room.is_active())
        {
            let (field, selection) = (|name| format!("{name}:{}", room.id), &room.selection);
            inputs.extend([
                Input::new(InputKind::Heading, "", format!("Room {number}")),
                Input::new(room_types.clone(), field("room_type"), "Room type")
                    .with_stored_value(&selection.room_type),
                Input::new(plans.clone(), field("rate_plan"), "Rate plan")
                    .with_stored_value(&selection.rate_plan),
                Input::new(InputKind::SingleLine("number"), field("adults"), "Adults")
                    .with_stored_value(selection.adults),
                Input::text(field("child_ages"), "Children's ages")
                    .with_stored_value(display::format_ages(selection))
                    .optional(),
            ]);
        }
        let heading = match &context.booking.saved_card {
            Some(_) => "To pay with another card than the saved one",
            None => "If it costs more",
        };
        inputs.push(Input::new(InputKind::Heading, "", heading));
        inputs.extend(CardFields::list_inputs(context));
        inputs
    }

    async fn prepare_inputs(context: &BookingContext, fields: &Fields) -> LedgerResult<Vec<Input>> {
        let booking = &context.booking;
        let quote = context
            .console
            .ledger()
            .quote(&context.session.caller, &Self::parse_request(booking, fields)?)
            .await?;
        let is_same =
            quote.rooms.iter().zip(&booking.rooms).all(|(new, old)| new.has_same_sale(old));
        let change = quote.change.filter(|_| !is_same);
        let price = change
            .ok_or_else(|| DomainError::InvalidState("that is the stay as it is now".into()))?
            .price;
        if booking.saved_card.is_none() && CardFields::parse(fields)?.payment_method.is_none() {
            let require_token = |purpose: &str| {
                Err(DomainError::invalid("card_token", format!("is required {purpose}")).into())
            };
            if price.amount_due.is_positive() {
                let amount = context.format_amount(&price.amount_due);
                return require_token(&format!("to charge {amount}, since no card is saved"));
            } else if booking.needs_saved_card(&quote.rooms) {
                return require_token("because the new rate plan needs a saved card");
            }
        }
        Ok(vec![Input::hidden("quote", quote.id)])
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        let CardFields { payment_method, save_card } = CardFields::parse(fields)?;
        let quote_id = fields.parse_required("quote")?;
        let request = ModificationRequest { quote_id, payment_method, return_url: None, save_card };
        context.console.starter.modify(call, context.booking.id, &request).await.map(Some)
    }
}
