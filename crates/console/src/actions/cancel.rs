//! Actions that cancel rooms, walk a guest and release a hold.

use roomnight_domain::{
    booking::{Booking, BookingStatus, CancellationRequest, CancellingParty, Room, Walk},
    types::DomainError,
};
use roomnight_starter::{Call, OperationResult};

use super::action::{Action, LedgerResult};
use crate::{
    booking_context::BookingContext,
    fields::Fields,
    input::{Input, InputKind},
};

pub(super) struct Cancel;

impl Cancel {
    fn parse_request(fields: &Fields) -> Result<CancellationRequest, DomainError> {
        Ok(CancellationRequest {
            room_ids: Some(fields.parse_checked_rooms()?),
            reason: Some(fields.parse_required("reason")?),
            max_penalty: None,
            waive_penalty: fields.get_text("terms") == "waive",
            by: if fields.get_text("terms") == "hotel" {
                CancellingParty::Hotel
            } else {
                CancellingParty::Guest
            },
            walk: None,
        })
    }
}

impl Action for Cancel {
    const PATH: &str = "cancel";
    const TITLE: &str = "Cancel booking";
    const TAKES_REASON: bool = true;

    fn is_offered(booking: &Booking) -> bool {
        booking.is_active() && booking.rooms.iter().any(Room::is_expected)
    }

    fn list_inputs(context: &BookingContext) -> Vec<Input> {
        let rooms = context.list_room_checkboxes(Room::is_expected).into_iter();
        let terms = [
            ("sold", "The guest, on the terms as sold"),
            ("waive", "The guest, with the penalty waived"),
            ("hotel", "The hotel, which waives every penalty"),
        ];
        let terms =
            InputKind::Select(terms.map(|(value, label)| (value.into(), label.into())).into());
        rooms.chain([Input::new(terms, "terms", "Who is cancelling")]).collect()
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        context
            .console
            .starter
            .cancel(call, context.booking.id, &Self::parse_request(fields)?)
            .await
            .map(Some)
    }
}

pub(super) struct WalkGuest;

impl WalkGuest {
    fn parse_request(
        context: &BookingContext,
        fields: &Fields,
    ) -> Result<CancellationRequest, DomainError> {
        let compensation = fields.parse_amount("compensation", context.booking.currency)?;
        let walk = Walk { to: fields.parse_required("hotel")?, compensation };
        Ok(CancellationRequest {
            by: CancellingParty::Hotel,
            walk: Some(walk),
            ..Cancel::parse_request(fields)?
        })
    }
}

impl Action for WalkGuest {
    const PATH: &str = "walk";
    const TITLE: &str = "Walk guest";
    const TAKES_REASON: bool = true;

    fn is_offered(booking: &Booking) -> bool {
        Cancel::is_offered(booking)
    }

    fn list_inputs(context: &BookingContext) -> Vec<Input> {
        let cost =
            Input::text("compensation", format!("Compensation in {}", context.booking.currency));
        let cost = cost
            .with_hint("What the hotel pays by its own means. It is only recorded.")
            .with_value(0);
        context
            .list_room_checkboxes(Room::is_expected)
            .into_iter()
            .chain([Input::text("hotel", "Sent to"), cost])
            .collect()
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        context
            .console
            .starter
            .cancel(call, context.booking.id, &Self::parse_request(context, fields)?)
            .await
            .map(Some)
    }
}

pub(super) struct Release;

impl Action for Release {
    const PATH: &str = "release";
    const TITLE: &str = "Release hold";

    fn is_offered(booking: &Booking) -> bool {
        use BookingStatus::*;
        matches!(booking.status, Held | PendingPayment | Reconciling)
    }

    async fn perform(
        context: &BookingContext,
        _: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        context.console.ledger().release(&call.caller, context.booking.id).await.map(|_| None)
    }
}
