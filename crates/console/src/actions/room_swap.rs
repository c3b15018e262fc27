//! The action that swaps physical rooms with another booking.

use roomnight_domain::booking::{Booking, Room, RoomSwapRequest};
use roomnight_starter::{Call, OperationResult};

use super::action::{Action, LedgerResult};
use crate::{
    booking_context::BookingContext,
    display,
    fields::Fields,
    input::{Input, InputKind},
};

pub(super) struct SwapRooms;

fn list_assigned_rooms(booking: &Booking) -> impl Iterator<Item = &Room> {
    booking.rooms.iter().filter(|room| room.needs_physical_room() && !room.assignments.is_empty())
}

impl Action for SwapRooms {
    const PATH: &str = "swap-rooms";
    const TITLE: &str = "Swap rooms";
    const NEEDS_REASON: bool = false;

    fn is_offered(booking: &Booking) -> bool {
        booking.is_active() && list_assigned_rooms(booking).next().is_some()
    }

    fn list_inputs(context: &BookingContext) -> Vec<Input> {
        let options = list_assigned_rooms(&context.booking).map(|room| {
            let label = format!(
                "{}: {}",
                context.format_room_name(room),
                display::format_assignments(room)
            );
            (room.id.to_string(), label)
        });
        let first = list_assigned_rooms(&context.booking).next().map(|room| room.id.to_string());
        vec![
            Input::new(InputKind::Select(options.collect()), "id", "This booking's room")
                .with_value(first.unwrap_or_default()),
            Input::text("room", "Swap with room")
                .with_hint("Each party gets the other's room for the rest of its stay."),
        ]
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        let (id, room) = (fields.parse_required("id")?, fields.parse_required("room")?);
        let request = RoomSwapRequest { id, room, from: None };
        context.console.starter.swap_rooms(call, context.booking.id, &request).await.map(|_| None)
    }
}
