//! Front desk actions: check-in, check-out, no-show and room assignment.

use roomnight_domain::{
    booking::{AssignmentRequest, Booking, Placement, Room, StayRequest},
    types::{DomainError, Timestamp},
};
use roomnight_starter::{Call, OperationResult};

use super::action::{Action, LedgerResult};
use crate::{
    booking_context::BookingContext,
    fields::Fields,
    input::{Input, InputKind},
};

fn parse_stay_request(fields: &Fields) -> Result<StayRequest, DomainError> {
    let waive_penalty = !fields.get_text("waive").is_empty();
    Ok(StayRequest { room_ids: Some(fields.parse_checked_rooms()?), waive_penalty })
}

fn with_waiver(rooms: Vec<Input>, label: &str) -> Vec<Input> {
    let waiver =
        Input::new(InputKind::Checkbox { is_checked: false }, "waive", label).with_value("yes");
    rooms.into_iter().chain([waiver]).collect()
}

fn awaits_arrival(booking: &Booking) -> bool {
    booking.is_active()
        && booking.stay.check_in <= booking.get_local_date(Timestamp::now())
        && booking.rooms.iter().any(Room::is_expected)
}

pub(super) struct CheckIn;

impl Action for CheckIn {
    const PATH: &str = "check-in";
    const TITLE: &str = "Check in";
    const NEEDS_REASON: bool = false;

    fn is_offered(booking: &Booking) -> bool {
        awaits_arrival(booking)
    }

    fn list_inputs(context: &BookingContext) -> Vec<Input> {
        context.list_room_checkboxes(Room::is_expected)
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        // A failed charge does not undo the check-in. The banner and a case report it.
        context
            .console
            .starter
            .check_in(call, context.booking.id, &parse_stay_request(fields)?)
            .await
            .map(|_| None)
    }
}

pub(super) struct CheckOut;

impl Action for CheckOut {
    const PATH: &str = "check-out";
    const TITLE: &str = "Check out";
    const NEEDS_REASON: bool = false;

    fn is_offered(booking: &Booking) -> bool {
        booking.rooms.iter().any(Room::is_in_house)
    }

    fn list_inputs(context: &BookingContext) -> Vec<Input> {
        with_waiver(
            context.list_room_checkboxes(Room::is_in_house),
            "Waive any penalty for leaving early",
        )
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        context
            .console
            .starter
            .check_out(call, context.booking.id, &parse_stay_request(fields)?)
            .await
            .map(|_| None)
    }
}

pub(super) struct NoShow;

impl Action for NoShow {
    const PATH: &str = "no-show";
    const TITLE: &str = "No-show";
    const NEEDS_REASON: bool = false;

    fn is_offered(booking: &Booking) -> bool {
        awaits_arrival(booking)
    }

    fn list_inputs(context: &BookingContext) -> Vec<Input> {
        with_waiver(context.list_room_checkboxes(Room::is_expected), "Waive the fee")
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        context
            .console
            .starter
            .no_show(call, context.booking.id, &parse_stay_request(fields)?)
            .await
            .map(|_| None)
    }
}

pub(super) struct Assign;

impl Assign {
    fn parse_request(
        context: &BookingContext,
        fields: &Fields,
    ) -> Result<AssignmentRequest, DomainError> {
        let placement = |room: &Room| {
            let room_code = fields.parse_optional(&format!("physical_room:{}", room.id))?;
            let upgrade = !fields.get_text("upgrade").is_empty();
            Ok(Placement { id: room.id, room: room_code, from: None, upgrade })
        };
        let rooms =
            context.booking.rooms.iter().filter(|room| room.needs_physical_room()).map(placement);
        Ok(AssignmentRequest { rooms: rooms.collect::<Result<_, DomainError>>()? })
    }
}

impl Action for Assign {
    const PATH: &str = "assign";
    const TITLE: &str = "Assign rooms";
    const NEEDS_REASON: bool = false;

    fn is_offered(booking: &Booking) -> bool {
        booking.is_active()
    }

    fn list_inputs(context: &BookingContext) -> Vec<Input> {
        let rooms =
            context.booking.rooms.iter().filter(|room| room.needs_physical_room()).map(|room| {
                Input::text(
                    format!("physical_room:{}", room.id),
                    context.format_numbered_room(room),
                )
                .with_stored_value(room.assignments.last().map_or("", |it| it.room.as_str()))
                .with_hint("The room from tonight on. Leave it empty to have a free one picked.")
                .optional()
            });
        let upgrade = InputKind::Checkbox { is_checked: false };
        let upgrade = Input::new(upgrade, "upgrade", "Allow another room type, at no charge");
        rooms.chain([upgrade.with_value("yes")]).collect()
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        let request = Self::parse_request(context, fields)?;
        context.console.starter.assign_rooms(call, context.booking.id, &request).await.map(|_| None)
    }
}
