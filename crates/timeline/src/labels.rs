//! Labels for events and steps, which need no knowledge of Temporal or of the provider.

use roomnight_domain::{
    booking::{Booking, humanize_code},
    events::{Event, EventKind},
    types::{Amount, Currency},
};

use super::runs::{SIGNAL, TIMER};

pub(super) const POLL_ACTIVITY: &str = "check_authorization";

pub(super) fn describe_event(event: &Event, booking: &Booking) -> String {
    use EventKind::*;
    let (sum, currency) = (event.amount.unwrap_or_default(), booking.currency);
    let amount = currency.format(sum.max(-sum));
    let penalty = format_penalty(sum, currency);
    match event.kind {
        Held => "Rooms held".into(),
        Released => "Hold released".into(),
        Expired => "Hold expired".into(),
        PendingPayment if sum == Amount::ZERO => "Booking started, with nothing to pay now".into(),
        PendingPayment => format!("Payment of {amount} started"),
        Reconciling => "Hold ran out with the payment undecided; rooms back on sale".into(),
        Confirmed => "Booking confirmed".into(),
        Imported => "Imported from a file".into(),
        PaymentFailed => "Booking failed; rooms back on sale".into(),
        Modified if sum == Amount::ZERO => "Stay changed, at the same price".into(),
        Modified if sum.is_positive() => format!("Stay changed, for {amount} more"),
        Modified => format!("Stay changed, for {amount} less"),
        RoomsCancelled => format!(
            "{} cancelled, with {penalty}",
            list_cancelled_rooms(event, booking).join(" and ")
        ),
        Cancelled => format!("Booking cancelled, with {penalty}"),
        Walked => format!("Guest sent to another hotel, with {amount} in compensation"),
        CheckedIn => "Guest checked in".into(),
        LeftEarly if sum == Amount::ZERO => "Guest left early, at the same price".into(),
        LeftEarly => format!("Guest left early, for {amount} less"),
        CheckedOut => "Guest checked out".into(),
        Completed => "Stay completed".into(),
        NoShow => format!("Marked as a no-show, with {penalty}"),
        RoomAssigned => "Room assigned".into(),
        RoomUnassigned => "Assigned rooms taken back".into(),
        Erased => "Personal data erased".into(),
        CardSaved => "Card saved".into(),
        AuthorizationDue => format!("Time to block {amount} on the saved card for check-in"),
        AuthorizationLapsed => "The block on the card lapsed".into(),
        AuthorizationUnneeded => format!("The block of {amount} is no longer right"),
        PaymentRequested if sum == Amount::ZERO => "Another card given".into(),
        PaymentRequested => format!("Payment of {amount} toward the balance started"),
        PaymentDue => format!("{amount} fell due, from the saved card"),
        PaymentExternal => format!("{amount} taken at the desk"),
        GuestUpdated => "Guest's details edited".into(),
        Credited => format!("{amount} credited"),
        Noted => "Note".into(),
        CancellationRequested => "Cancellation requested".into(),
        ModificationRequested => "Change requested".into(),
        ModificationLapsed => "Hold for the change ran out".into(),
        OperationFailed => "Attempt given up".into(),
        RoomsLost => "Card authorized too late; the room had been sold".into(),
        PaymentCreated => "Payment registered with the provider".into(),
        PaymentActionRequired => "Bank asked the guest for 3-D Secure".into(),
        PaymentAuthorized => format!("Card authorized for {amount}"),
        PaymentDeclined => "Card declined".into(),
        PaymentDeferred => format!("{amount} is too little to charge; added to the balance"),
        PaymentCaptured => format!("{amount} charged"),
        PaymentVoided => "Payment voided; nothing charged".into(),
        RefundRequested => format!("Refund of {amount} requested"),
        RefundAccepted => format!("Refund of {amount} accepted by the provider"),
        RefundSucceeded => format!("{amount} refunded"),
        RefundFailed if is_manual_refund(event, booking) => {
            format!("{amount} to hand back at the desk")
        }
        RefundFailed => format!("Refund of {amount} failed"),
        RefundSettled => format!("Refund of {amount} paid another way"),
        RefundExternal => format!("{amount} refunded in the provider's dashboard"),
        DisputeOpened => format!("Guest's bank disputes {amount}"),
        DisputeWon => format!("Dispute over {amount} won"),
        DisputeLost => format!("Dispute lost; {amount} went back to the guest"),
    }
}

/// Returns the event's detail, with a provider's error code converted to words.
pub(super) fn format_detail(event: &Event) -> Option<String> {
    let detail = event.detail.as_deref()?;
    // A provider's id contains digits or capitals, and is not converted.
    let is_code = matches!(event.kind, EventKind::PaymentDeclined | EventKind::RefundFailed)
        && detail.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    Some(if is_code { humanize_code(detail) } else { detail.into() })
}

/// Returns a label such as `Room 2 (double)` for each room of a partial cancellation's `event`.
pub(super) fn list_cancelled_rooms(event: &Event, booking: &Booking) -> Vec<String> {
    let cancelled =
        event.operation_id.map(|id| booking.list_rooms_cancelled_by(id)).unwrap_or_default();
    let numbered = booking.rooms.iter().zip(1..).filter(|(room, _)| cancelled.contains(room));
    numbered
        .map(|(room, number)| {
            let guest = room.guest_name.as_ref().map(|name| format!(", {name}"));
            format!("Room {number} ({}{})", room.selection.room_type, guest.unwrap_or_default())
        })
        .collect()
}

/// Whether a `RefundFailed` event is for a refund that only staff can pay, and so is not an error.
fn is_manual_refund(event: &Event, booking: &Booking) -> bool {
    let mut by_hand =
        booking.refunds.iter().filter(|refund| booking.requires_manual_refund(refund));
    by_hand.any(|refund| refund.created_at == event.at)
}

/// Formats `penalty` as a phrase that follows "with".
pub fn format_penalty(penalty: Amount, currency: Currency) -> String {
    if penalty.is_positive() {
        format!("a penalty of {}", currency.format(penalty))
    } else {
        "no penalty".into()
    }
}

/// Whether the actor chose the event. A decline or an expiry is only a consequence of their
/// request.
pub(super) fn is_deliberate(kind: EventKind) -> bool {
    use EventKind::*;
    let stays = [Held, Released, PendingPayment, ModificationRequested, CancellationRequested];
    let by_staff = [GuestUpdated, Noted, Credited, RefundRequested, RefundSettled];
    let at_the_desk =
        [CheckedIn, CheckedOut, LeftEarly, NoShow, Walked, RoomAssigned, RoomUnassigned];
    let others = [PaymentRequested, PaymentExternal, Imported, Erased];
    stays.contains(&kind)
        || at_the_desk.contains(&kind)
        || others.contains(&kind)
        || by_staff.contains(&kind)
}

/// Returns the label of step `name`, and the kinds of events that it may write to the ledger.
pub(super) fn get_step_label(name: &str) -> (&str, &'static [EventKind]) {
    use EventKind::*;
    match name {
        "open" => ("Read the request", &[]),
        "create_intent" => ("Register the payment", &[PaymentCreated, PaymentDeferred]),
        "authorize" => ("Ask the bank to authorize", &[PaymentActionRequired]),
        POLL_ACTIVITY => ("Ask for the bank's answer", &[]),
        "pin" => ("Secure the rooms", &[PaymentAuthorized, CardSaved, RoomsLost]),
        "capture" => ("Charge the card", &[]),
        "confirm" => ("Record the result", &[PaymentCaptured, Confirmed, Modified]),
        "abandon" => ("Give up the payment", &[PaymentDeclined, OperationFailed]),
        "forfeit" => ("Record the lost authorization", &[OperationFailed]),
        "void" => ("Void the payment", &[]),
        "close" => ("Close the attempt", &[PaymentVoided, PaymentCaptured]),
        "cancel" => ("Free the rooms", &[Cancelled, RoomsCancelled]),
        "list_unsent_refunds" => ("Read what is owed", &[]),
        "send_refund" => ("Send the refund", &[RefundAccepted, RefundSucceeded, RefundFailed]),
        "finish_refunds" => ("Record the result", &[]),
        "hand_over" => ("Hand over, to wait and try again", &[]),
        TIMER => ("Wait", &[]),
        SIGNAL => ("Woken by news", &[]),
        other => (other, &[]),
    }
}

/// Formats a count with its noun, such as `1 night` or `2 nights`.
pub fn format_count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
