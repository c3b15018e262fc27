//! The trait that every action implements.

use roomnight_domain::booking::{Booking, Room};
use roomnight_ledger::Error;
use roomnight_starter::{Call, OperationResult};

use crate::{
    booking_context::BookingContext,
    display,
    fields::Fields,
    input::{Input, InputKind},
};

pub(super) type LedgerResult<T> = Result<T, Error>;

/// An action on a booking. Add each implementation to `ACTIONS`.
pub(super) trait Action: 'static {
    /// The path segment that follows the booking's path.
    const PATH: &str;
    const TITLE: &str;
    /// Whether the command has a reason field. If it has none, the reason is saved as a note.
    const TAKES_REASON: bool = false;
    const REASON_LABEL: &str = "Reason";
    /// Whether the form asks for a reason. Routine front desk actions do not.
    const NEEDS_REASON: bool = true;
    /// Whether the top of a booking's page has a button for the action.
    const HAS_BUTTON: bool = true;

    fn is_offered(booking: &Booking) -> bool;

    /// Returns the form's inputs, other than the reason.
    fn list_inputs(_context: &BookingContext) -> Vec<Input> {
        Vec::new()
    }

    /// Returns the warnings to show above the form.
    fn list_warnings(_context: &BookingContext) -> Vec<String> {
        Vec::new()
    }

    /// Runs before each preview. Returns hidden inputs that `perform` needs, such as a quote's id.
    fn prepare_inputs(
        _context: &BookingContext,
        _fields: &Fields,
    ) -> impl Future<Output = LedgerResult<Vec<Input>>> + Send {
        async { Ok(Vec::new()) }
    }

    /// Runs exactly one command through `context`, whose ledger saves it only if it is confirmed.
    /// The request must depend only on `fields`, so that a second click is a replay of the first.
    /// Returns the outcome if a failure of the operation means that the action failed.
    fn perform(
        context: &BookingContext,
        fields: &Fields,
        call: &Call,
    ) -> impl Future<Output = LedgerResult<Option<OperationResult>>> + Send;
}

impl BookingContext {
    /// Returns a checked checkbox for each room that satisfies `is_eligible`.
    pub(super) fn list_room_checkboxes(&self, is_eligible: fn(&Room) -> bool) -> Vec<Input> {
        let checkbox = |room: &Room| {
            let label = format!(
                "{}, {}",
                self.format_numbered_room(room),
                display::format_party(&room.selection)
            );
            let hint = room.guest_name.as_ref().map(ToString::to_string).unwrap_or_default();
            Input::new(InputKind::Checkbox { is_checked: true }, "room", label)
                .with_value(room.id)
                .with_hint(hint)
        };
        self.booking.rooms.iter().filter(|room| is_eligible(room)).map(checkbox).collect()
    }
}
