//! Formats domain values as text and status badges for pages.

use roomnight_domain::{
    booking::{
        Booking, BookingStatus, CaseDetails, CaseKind, Debt, PaymentStatus, Refund, RefundStatus,
        Room, RoomStatus,
    },
    hotel::{TaxCollection, TaxLine},
    inventory::Housekeeping,
    payment::{Exchange, OperationKind},
    pricing::{Selection, WaitlistStatus},
    types::{Date, DomainError, Stay, Timestamp},
};
use roomnight_timeline::format_count;
pub(crate) use roomnight_timeline::format_penalty;

/// A status label. `tone` is a CSS class.
pub(crate) struct Badge {
    pub text: &'static str,
    pub tone: &'static str,
}

fn to_badge((text, tone): (&'static str, &'static str)) -> Badge {
    Badge { text, tone }
}

pub(crate) fn get_booking_badge(status: &BookingStatus) -> Badge {
    to_badge(match status {
        BookingStatus::Held => ("Held", "busy"),
        BookingStatus::PendingPayment => ("Paying", "busy"),
        BookingStatus::Reconciling => ("Payment undecided", "busy"),
        BookingStatus::Confirmed => ("Confirmed", "good"),
        BookingStatus::CheckedIn => ("Checked in", "good"),
        BookingStatus::Completed => ("Completed", "over"),
        BookingStatus::NoShow => ("No-show", "over"),
        BookingStatus::Cancelled => ("Cancelled", "over"),
        BookingStatus::Expired => ("Expired", "over"),
        BookingStatus::Released => ("Released", "over"),
        BookingStatus::PaymentFailed => ("Payment failed", "bad"),
    })
}

/// Returns `None` for a room whose guests have not checked in.
pub(crate) fn get_room_badge(room: &Room) -> Option<Badge> {
    Some(to_badge(match room.status {
        RoomStatus::Cancelled if room.walk.is_some() => ("Walked", "over"),
        RoomStatus::Cancelled => ("Cancelled", "over"),
        RoomStatus::NoShow => ("No-show", "over"),
        RoomStatus::Active if room.is_in_house() => ("In the house", "good"),
        RoomStatus::Active => room.checked_out_at.map(|_| ("Checked out", "over"))?,
    }))
}

pub(crate) fn format_assignments(room: &Room) -> String {
    let parts = room.assignments.iter().map(|it| {
        let upgrade = it.upgraded_to.as_ref().map(|code| format!(" (an upgrade to {code})"));
        format!("Room {}{} from {}", it.room, upgrade.unwrap_or_default(), format_date(&it.from))
    });
    // The guests have not made a scheduled move yet, or a modification removed their assignment.
    let is_elsewhere = |code: &&roomnight_domain::types::Code| {
        room.is_in_house() && room.assignments.last().is_none_or(|last| last.room != **code)
    };
    let current = room.physical_room.as_ref().filter(is_elsewhere);
    let current = current.map(|code| format!("now in room {code}"));
    let last_night = room.nights.last().map(|night| night.date);
    let first_unassigned = room.assignments.last().map(|last| last.through.plus_days(1));
    let gap =
        first_unassigned.filter(|night| room.needs_physical_room() && Some(*night) <= last_night);
    let gap = gap.map(|night| format!("no room from {}", format_date(&night)));
    parts.chain(gap).chain(current).collect::<Vec<_>>().join("; ")
}

pub(crate) fn format_exchange(exchange: &Exchange) -> String {
    format!("{} at {}", exchange.provider_currency.format(exchange.provider_amount), exchange.rate)
}

pub(crate) fn get_payment_badge(status: &PaymentStatus) -> Badge {
    to_badge(match status {
        PaymentStatus::Pending => ("Pending", "busy"),
        PaymentStatus::Authorized => ("Authorized", "busy"),
        PaymentStatus::Captured => ("Charged", "good"),
        PaymentStatus::Voided => ("Voided", "over"),
        PaymentStatus::Failed => ("Declined", "bad"),
    })
}

pub(crate) fn get_refund_badge(booking: &Booking, refund: &Refund) -> Badge {
    to_badge(match refund.status {
        RefundStatus::Failed if booking.requires_manual_refund(refund) => ("To hand back", "busy"),
        RefundStatus::Pending => ("On its way", "busy"),
        RefundStatus::Succeeded => ("Refunded", "good"),
        RefundStatus::Failed => ("Failed", "bad"),
        RefundStatus::Settled => ("Paid another way", "good"),
    })
}

pub(crate) fn get_waitlist_badge(status: &WaitlistStatus) -> Badge {
    to_badge(match status {
        WaitlistStatus::Waiting => ("Waiting", "now"),
        WaitlistStatus::Offered => ("Offered", "busy"),
        WaitlistStatus::Accepted => ("Accepted", "good"),
        WaitlistStatus::Missed => ("Missed", "over"),
        WaitlistStatus::Left => ("Left", "over"),
        WaitlistStatus::Lapsed => ("Lapsed", "over"),
    })
}

pub(crate) fn get_housekeeping_badge(status: &Housekeeping) -> Badge {
    to_badge(match status {
        Housekeeping::Dirty => ("Dirty", "busy"),
        Housekeeping::Clean => ("Clean", "now"),
        Housekeeping::Inspected => ("Inspected", "good"),
    })
}

pub(crate) fn format_case_kind(kind: &CaseKind) -> String {
    capitalize(&kind.to_string().replace('_', " "))
}

/// A refund that staff must pay by hand is stored as failed, so its case gets a separate title.
pub(crate) fn format_case_title(problem: &CaseDetails, booking: Option<&Booking>) -> String {
    match booking.and_then(|booking| Some((booking, booking.find_debt(problem)?))) {
        Some((booking, Debt::ToGuest(refund))) if booking.requires_manual_refund(refund) => {
            "Refund to hand back".into()
        }
        _ => format_case_kind(&problem.kind),
    }
}

pub(crate) fn format_operation_kind(kind: OperationKind) -> String {
    match kind {
        OperationKind::Modification => "Change".into(),
        kind => capitalize(&kind.to_string()),
    }
}

/// Returns `fallback` if `last4` is unknown.
pub(crate) fn format_card(last4: Option<&str>, fallback: &str) -> String {
    last4.map_or_else(|| fallback.into(), |last4| format!("the card ending {last4}"))
}

pub(crate) fn format_date(date: &Date) -> String {
    date.civil().strftime("%a %-d %b %Y").to_string()
}

pub(crate) fn format_nights(stay: &Stay) -> String {
    format_count(stay.nights().count(), "night")
}

pub(crate) fn format_stay(stay: &Stay) -> String {
    format!("{} to {}", format_date(&stay.check_in), format_date(&stay.check_out))
}

pub(crate) fn format_ages(selection: &Selection) -> String {
    selection.child_ages.iter().map(u8::to_string).collect::<Vec<_>>().join(", ")
}

pub(crate) fn format_party(selection: &Selection) -> String {
    let adults = format_count(selection.adults.into(), "adult");
    match selection.child_ages.len() {
        0 => adults,
        1 => format!("{adults} and a child aged {}", format_ages(selection)),
        _ => format!("{adults} and children aged {}", format_ages(selection)),
    }
}

pub(crate) fn format_tax(tax: &TaxLine) -> String {
    let included = if tax.included { ", included above" } else { "" };
    let payee = if tax.collect == TaxCollection::Hotel { ", paid at the hotel" } else { "" };
    format!("Tax {}{included}{payee}", tax.code)
}

/// Formats the time elapsed `since` a timestamp in its largest whole unit, as in `3 hours`.
pub(crate) fn format_age(since: &Timestamp) -> String {
    let seconds = usize::try_from(Timestamp::now().duration_since(*since).as_secs()).unwrap_or(0);
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (length, unit) =
        units.into_iter().find(|(length, _)| seconds >= *length).unwrap_or((1, "second"));
    format_count(seconds / length, unit)
}

pub(crate) fn format_error(error: &DomainError) -> String {
    let text = match error {
        // `field` is a JSON path such as `rooms[0].adults`. Forms show only its last segment.
        DomainError::Invalid { field, message } => {
            format!("{}: {message}", field.rsplit('.').next().unwrap_or(field)).replace('_', " ")
        }
        DomainError::QuoteExpired
        | DomainError::VersionConflict
        | DomainError::IdempotencyKeyReused => {
            "that preview is out of date. Preview it again".into()
        }
        other => other.to_string(),
    };
    format!("{}.", capitalize(&text))
}

pub(crate) fn capitalize(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
