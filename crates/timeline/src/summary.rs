//! Summarizes the state of a booking's rooms and money, in sentences that can be read to a guest.

use roomnight_domain::{
    booking::{Booking, BookingStatus, PaymentStatus, Refund, RefundStatus, humanize_code},
    events::{Event, EventKind},
    payment::{DisputeStatus, Failure, Operation, OperationKind, OperationState},
    pricing::Price,
    types::Amount,
};

use super::{
    HotelClock, TemporalStatus,
    labels::{format_count, format_penalty, list_cancelled_rooms},
};

/// `events` are the ledger's events for `booking`.
pub fn summarize_booking(booking: &Booking, events: &[Event], temporal: TemporalStatus) -> String {
    let mut sentences = vec![describe_rooms(booking, events, temporal)];
    if booking.status != BookingStatus::Cancelled {
        let partial = events.iter().filter(|event| event.kind == EventKind::RoomsCancelled);
        sentences.extend(partial.map(|event| describe_partial_cancellation(event, booking)));
    }
    sentences.extend(describe_latest_request(booking, temporal));
    sentences.extend(describe_money(booking));
    sentences.join(" ")
}

/// Describes what an unfinished operation needs next. The text follows "Waiting for".
pub fn describe_wait(
    booking: &Booking,
    operation: &Operation,
    temporal: TemporalStatus,
) -> &'static str {
    match (operation.get_kind(), operation.state) {
        _ if booking.get_redirect_url(operation.id).is_some() => "the guest to complete 3-D Secure",
        _ if temporal == TemporalStatus::Unreachable => "Temporal, which cannot be reached",
        (OperationKind::Refund, _) => "the provider to accept the refund",
        (OperationKind::Cancellation, _) => "the cancellation to be carried out",
        (_, OperationState::Abandoned) => "the provider to void the payment",
        _ if booking.find_payment(operation.id).is_none() => "the rooms to be confirmed",
        (_, OperationState::Pinned) => "the provider to charge the card",
        _ => "the bank's answer",
    }
}

fn describe_partial_cancellation(event: &Event, booking: &Booking) -> String {
    let rooms = list_cancelled_rooms(event, booking);
    let verb = if rooms.len() == 1 { "was" } else { "were" };
    let penalty = format_penalty(event.amount.unwrap_or_default(), booking.currency);
    format!("{} {verb} cancelled, with {penalty}.", rooms.join(" and "))
}

fn describe_rooms(booking: &Booking, events: &[Event], temporal: TemporalStatus) -> String {
    let clock = HotelClock::for_booking(booking);
    let attempt =
        booking.operations.iter().rfind(|operation| operation.get_kind() == OperationKind::Booking);
    let awaited =
        attempt.map_or("the bank's answer", |attempt| describe_wait(booking, attempt, temporal));
    let decline = attempt.and_then(describe_decline);
    let attempt_had = |kind| {
        let id = attempt.map(|attempt| attempt.id);
        events.iter().any(|event| event.kind == kind && event.operation_id == id)
    };
    let find_last_event = |kind| events.iter().rfind(|event| event.kind == kind);
    let (is, was) = if booking.rooms.len() == 1 {
        ("room is", "room was")
    } else {
        ("rooms are", "rooms were")
    };
    let cost = match booking.get_account().penalty {
        Amount::ZERO => "free of charge".into(),
        penalty => format!("with a penalty of {}", booking.currency.format(penalty)),
    };

    match booking.status {
        BookingStatus::Held => {
            let until = clock.format_to_minute(booking.hold_expires_at);
            match decline {
                Some(reason) => {
                    format!(
                        "The card was declined ({reason}), but the {is} still held until {until}."
                    )
                }
                None => format!("The {is} held until {until}, and the guest has yet to pay."),
            }
        }
        BookingStatus::PendingPayment => format!("The {is} held while we wait for {awaited}."),
        BookingStatus::Reconciling => format!(
            "The hold ran out while we waited for {awaited}. If the card is authorized soon and the {is} still free, the booking will be confirmed."
        ),
        BookingStatus::Confirmed => format!(
            "The booking is confirmed: {} for {} from {}.",
            format_count(booking.list_active_rooms().count(), "room"),
            format_count(booking.stay.nights().count(), "night"),
            booking.stay.check_in.civil().strftime("%-d %B %Y")
        ),
        BookingStatus::CheckedIn => format!(
            "The guest has checked in, and leaves on {}.",
            booking.stay.check_out.civil().strftime("%-d %B %Y")
        ),
        BookingStatus::Completed => {
            format!("The stay ended on {}.", booking.stay.check_out.civil().strftime("%-d %B %Y"))
        }
        BookingStatus::NoShow => format!("The guest did not come, and the {was} freed, {cost}."),
        BookingStatus::Cancelled => {
            let day = find_last_event(EventKind::Cancelled)
                .map(|event| clock.format(event.at, " on %-d %B %Y"));
            format!("The booking was cancelled{}, {cost}.", day.unwrap_or_default())
        }
        BookingStatus::Expired => match (attempt, decline) {
            (None, _) => "The hold ran out before the guest paid.".into(),
            (_, Some(reason)) => format!("The card was declined ({reason}), and the hold ran out."),
            _ if attempt_had(EventKind::RoomsLost) => {
                "The card was authorized after the hold ran out and the room had been sold.".into()
            }
            _ if attempt_had(EventKind::PaymentActionRequired) => {
                "The hold ran out before the guest completed 3-D Secure.".into()
            }
            _ => "The hold ran out before the payment was authorized.".into(),
        },
        BookingStatus::Released => match find_last_event(EventKind::Released) {
            Some(Event { detail: Some(reason), .. }) => format!("The hold was {reason}."),
            Some(event) => format!("The hold was released by {}.", event.actor),
            None => "The hold was released.".into(),
        },
        BookingStatus::PaymentFailed => {
            let reason = decline.map(|reason| format!(" ({reason})")).unwrap_or_default();
            format!("The card was declined{reason}, so the {was} not booked.")
        }
    }
}

fn describe_decline(operation: &Operation) -> Option<String> {
    match operation.failure.as_ref()? {
        Failure::PaymentDeclined { decline_code } => Some(humanize_code(decline_code)),
        _ => None,
    }
}

/// Describes a change, cancellation or payment that is pending or has failed, which the guest may
/// believe to be complete.
fn describe_latest_request(booking: &Booking, temporal: TemporalStatus) -> Option<String> {
    let is_follow_up = |kind| matches!(kind, OperationKind::Refund | OperationKind::Void);
    let request =
        booking.operations.iter().rfind(|operation| !is_follow_up(operation.get_kind()))?;
    // A payment at the desk has no operation, and a credit can clear the balance too.
    let is_unpaid = booking.get_account().balance_due.is_positive()
        && !booking
            .payments
            .iter()
            .any(|it| it.is_external() && it.created_at > request.requested_at);
    Some(match (request.get_kind(), &request.failure) {
        (OperationKind::Modification, _) if request.is_pending() => {
            format!("A change is waiting for {}.", describe_wait(booking, request, temporal))
        }
        (OperationKind::Modification, Some(_)) => {
            let reason =
                describe_decline(request).map(|reason| format!(" ({reason})")).unwrap_or_default();
            format!("The last change did not go through{reason}.")
        }
        (OperationKind::Cancellation, _) if request.is_pending() => {
            "A cancellation is being carried out.".into()
        }
        (OperationKind::Cancellation, Some(_)) => {
            "A cancellation was refused, because its penalty had risen.".into()
        }
        (OperationKind::Payment | OperationKind::Authorization, _) if request.is_pending() => {
            format!("A payment is waiting for {}.", describe_wait(booking, request, temporal))
        }
        (OperationKind::Payment | OperationKind::Authorization, Some(_)) if is_unpaid => {
            let reason =
                describe_decline(request).map(|reason| format!(" ({reason})")).unwrap_or_default();
            format!("The last payment did not go through{reason}.")
        }
        _ => return None,
    })
}

fn describe_money(booking: &Booking) -> Vec<String> {
    let (account, format) = (booking.get_account(), |amount| booking.currency.format(amount));
    let has_payment = |status| booking.payments.iter().any(|payment| payment.status == status);
    let paid = match account.paid {
        Amount::ZERO if booking.is_active() && account.balance_due.is_positive() => {
            "Nothing has been charged yet.".into()
        }
        Amount::ZERO if has_payment(PaymentStatus::Authorized) => {
            "The card is authorized, and is being charged.".into()
        }
        Amount::ZERO
            if booking.get_inventory_expiry().is_some()
                || booking.status == BookingStatus::Reconciling =>
        {
            "Nothing has been charged yet.".into()
        }
        Amount::ZERO => "Nothing was charged.".into(),
        paid => {
            let external = booking.payments.iter().filter(|payment| payment.is_external());
            match external.map(|payment| payment.amount).sum() {
                Amount::ZERO => format!("{} was charged.", format(paid)),
                at_desk if at_desk == paid => format!("{} was paid at the desk.", format(paid)),
                at_desk => format!(
                    "{} was charged, and {} was paid at the desk.",
                    format(paid - at_desk),
                    format(at_desk)
                ),
            }
        }
    };
    let sum_refunds = |predicate: &dyn Fn(&Refund) -> bool| -> Amount {
        let refunds = booking.refunds.iter().filter(|refund| !booking.is_paid_by_dispute(refund));
        refunds.filter(|refund| predicate(refund)).map(|refund| refund.amount).sum()
    };
    let sum_failed_refunds = |is_by_hand| {
        sum_refunds(&|it| {
            it.status == RefundStatus::Failed && booking.requires_manual_refund(it) == is_by_hand
        })
    };
    let disputes = |status| -> Amount {
        let all = booking.payments.iter().flat_map(|payment| &payment.disputes);
        all.filter(|dispute| dispute.status == status).map(|dispute| dispute.amount).sum()
    };
    let authorized =
        booking.find_active_authorization().map_or(Amount::ZERO, |payment| payment.amount);
    let other_amounts = [
        (sum_refunds(&|it| it.status.is_paid()), "has been refunded"),
        (sum_refunds(&Refund::is_unsent), "has yet to be sent back to the card"),
        (
            sum_refunds(&|it| it.status == RefundStatus::Pending && !it.is_unsent()),
            "is on its way back to the card",
        ),
        (sum_failed_refunds(false), "could not be refunded, and is still owed to the guest"),
        (sum_failed_refunds(true), "is to be handed back to the guest"),
        (disputes(DisputeStatus::Open), "is disputed by the guest's bank"),
        (disputes(DisputeStatus::Lost), "was taken back by the guest's bank"),
        (account.balance_due, "is still to be paid by the guest"),
        (authorized, "of that is blocked on the card for check-in"),
    ];
    let other_amounts = other_amounts.into_iter().filter(|(amount, _)| amount.is_positive());
    [paid]
        .into_iter()
        .chain(
            other_amounts.map(|(amount, description)| format!("{} {description}.", format(amount))),
        )
        .chain(describe_full_payment(booking))
        .collect()
}

/// Returns `None` unless the booking is live or completed and fully paid, with nothing owed or
/// disputed.
fn describe_full_payment(booking: &Booking) -> Option<String> {
    let (price, account) = (Price::from_rooms(&booking.rooms), booking.get_account());
    let mut disputes = booking.payments.iter().flat_map(|payment| &payment.disputes);
    let is_paid = price.base().is_positive()
        && account.get_retained_amount() >= price.base()
        && account.balance_due + account.refund_due == Amount::ZERO
        && disputes.all(|dispute| dispute.status != DisputeStatus::Open)
        && (booking.is_active() || booking.status == BookingStatus::Completed);
    is_paid.then(|| match price.due_at_hotel {
        Amount::ZERO => "Paid in full.".into(),
        taxes => format!(
            "Paid in full, except {} that the hotel collects.",
            booking.currency.format(taxes)
        ),
    })
}
