//! Actions that edit or erase a booking's guest, and add a note.

use roomnight_domain::{
    booking::{Booking, Guest, GuestDetails, GuestEdit, RoomGuest},
    types::DomainError,
};
use roomnight_starter::{Call, OperationResult};

use super::action::{Action, LedgerResult};
use crate::{booking_context::BookingContext, fields::Fields, input::Input};

pub(super) struct EditGuest;

impl EditGuest {
    fn parse_request(booking: &Booking, fields: &Fields) -> Result<GuestEdit, DomainError> {
        let guest = GuestDetails {
            name: Some(fields.parse_required("name")?),
            email: match booking.guest {
                Some(_) => Some(fields.parse_required("email")?),
                None => fields.parse_optional("email")?,
            },
            phone: Some(fields.parse_optional("phone")?),
        };
        let rooms = booking.list_active_rooms().map(|room| {
            Ok(RoomGuest {
                id: room.id,
                guest_name: fields.parse_optional(&format!("name:{}", room.id))?,
            })
        });
        Ok(GuestEdit { guest, rooms: rooms.collect::<Result<_, DomainError>>()? })
    }
}

/// Returns the inputs for `guest`, with their stored values.
pub(super) fn list_guest_inputs(guest: Option<&Guest>) -> [Input; 3] {
    let text = |name: &str, label: &str, value: Option<&str>| {
        Input::text(name, label).with_stored_value(value.unwrap_or_default())
    };
    [
        text("name", "Name", guest.map(|guest| guest.name.as_str())),
        text("email", "E-mail address", guest.map(|guest| guest.email.as_str())),
        text("phone", "Phone", guest.and_then(|guest| Some(guest.phone.as_ref()?.as_str())))
            .optional(),
    ]
}

impl Action for EditGuest {
    const PATH: &str = "guest";
    const TITLE: &str = "Edit guest";

    fn is_offered(booking: &Booking) -> bool {
        booking.guest.is_some() || booking.is_imported_without_email()
    }

    fn list_inputs(context: &BookingContext) -> Vec<Input> {
        let rooms = context.booking.rooms.iter().zip(1..).filter(|(room, _)| room.is_active());
        let rooms = rooms.map(|(room, number)| {
            Input::text(format!("name:{}", room.id), format!("Name on room {number}"))
                .with_stored_value(room.guest_name.as_ref().map_or("", |name| name.as_str()))
                .optional()
        });
        let [mut name, mut email, phone] = list_guest_inputs(context.booking.guest.as_ref());
        if context.booking.is_imported_without_email() {
            name = name
                .with_stored_value(context.booking.get_guest_name().map_or("", |it| it.as_str()));
            email = email.optional();
        }
        [name, email, phone].into_iter().chain(rooms).collect()
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        let edit = Self::parse_request(&context.booking, fields)?;
        context
            .console
            .ledger()
            .edit_guests(&call.caller, context.booking.id, &edit)
            .await
            .map(|_| None)
    }
}

/// Saves the reason field as a note, and changes nothing else.
pub(super) struct AddNote;

impl Action for AddNote {
    const PATH: &str = "note";
    const TITLE: &str = "Add note";
    const TAKES_REASON: bool = true;
    const REASON_LABEL: &str = "Note";

    fn is_offered(booking: &Booking) -> bool {
        booking.erased_at.is_none()
    }

    async fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        let note = fields.parse_required("reason")?;
        context.console.starter.add_note(call, context.booking.id, &note).await.map(|_| None)
    }
}

pub(super) struct Erase;

impl Action for Erase {
    const PATH: &str = "erase";
    const TITLE: &str = "Erase guest";
    /// A reason could itself contain personal data.
    const NEEDS_REASON: bool = false;

    fn is_offered(booking: &Booking) -> bool {
        booking.has_ended() && booking.erased_at.is_none()
    }

    async fn perform(
        context: &BookingContext,
        _: &Fields,
        call: &Call,
    ) -> LedgerResult<Option<OperationResult>> {
        context.console.ledger().erase_booking(&call.caller, context.booking.id).await.map(|_| None)
    }
}
