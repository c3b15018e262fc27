//! The invariants that each booking must satisfy on its own, at all times.

use roomnight_domain::{
    booking::{
        Account, Booking,
        BookingStatus::{Cancelled, Completed, NoShow, PendingPayment, Reconciling},
        PaymentStatus, Room,
    },
    payment::{DisputeStatus, Operation, OperationKind, OperationState},
    pricing::Price,
    types::Amount,
};

use crate::{Rule, Violation, ViolationCollector};

/// Returns the violations that can be found from `booking` alone, without the inventory or the
/// provider.
pub fn check_booking_invariants(booking: &Booking) -> Vec<Violation> {
    let mut collector = ViolationCollector::for_booking(booking);
    let account @ Account { penalty, credited, paid, refunded, refund_due, balance_due } =
        booking.get_account();
    let Price { total, due_at_hotel } = Price::from_rooms(&booking.rooms);

    if booking.is_active() || matches!(booking.status, Completed | Cancelled | NoShow) {
        let owed = (total - due_at_hotel + penalty).excess_over(credited);
        let balances =
            owed == paid - refunded - refund_due + balance_due && balance_due >= Amount::ZERO;
        collector.require(Rule::MoneyEquation, balances, || {
            format!("{owed} is owed, against {account:?}")
        });

        // The original price of a modified booking is not stored.
        let may_be_free = total == due_at_hotel || booking.version > 1;
        let is_paid = |operation: &Operation| {
            let payment = booking.find_payment(operation.id);
            (operation.get_kind(), operation.state)
                == (OperationKind::Booking, OperationState::Succeeded)
                && payment.map_or(may_be_free, |payment| payment.status == PaymentStatus::Captured)
        };
        let payment_count =
            booking.operations.iter().filter(|operation| is_paid(operation)).count();
        // An imported booking was confirmed elsewhere.
        let expected = usize::from(booking.external_ref.is_none());
        collector.require(Rule::PaidIfConfirmed, payment_count == expected, || {
            format!("it was paid for {payment_count} times")
        });
    } else {
        let detail =
            || format!("it is {} and keeps {}", booking.status, account.get_retained_amount());
        collector.require(
            Rule::PaidIfConfirmed,
            account.get_retained_amount() <= Amount::ZERO,
            detail,
        );
    }

    let captures =
        booking.payments.iter().filter(|payment| payment.status == PaymentStatus::Captured);
    let disputes = booking.payments.iter().flat_map(|payment| &payment.disputes);
    let by_dispute = booking.refunds.iter().filter(|refund| booking.is_paid_by_dispute(refund));
    let settled_by_disputes: Amount = by_dispute.map(|refund| refund.amount).sum();
    let lost: Amount = disputes
        .filter(|dispute| dispute.status == DisputeStatus::Lost)
        .map(|dispute| dispute.amount)
        .sum();
    let refunds = |is_paid| -> Amount {
        booking
            .refunds
            .iter()
            .filter(|refund| refund.status.is_paid() == is_paid)
            .map(|refund| refund.amount)
            .sum()
    };
    for (name, by_entries, by_rows) in [
        ("paid", paid, captures.map(|payment| payment.amount).sum()),
        ("refunded", refunded, refunds(true) + lost - settled_by_disputes),
        ("refund_due", refund_due, refunds(false)),
    ] {
        let detail = || {
            format!(
                "{name} is {by_entries} by the entries and {by_rows} by the payments and refunds"
            )
        };
        collector.require(Rule::Entries, by_entries == by_rows, detail);
    }

    for room in &booking.rooms {
        collector.require(Rule::Itemisation, is_itemisation_consistent(room), || {
            format!("the lines of {} do not add up to {}", room.id, room.total)
        });
    }

    let is_paying = matches!(booking.status, PendingPayment | Reconciling);
    let will_finish = !is_paying || booking.operations.iter().any(Operation::is_pending);
    collector.require(Rule::Progress, will_finish, || {
        format!("it is {} with no pending operation", booking.status)
    });
    let is_scheduled =
        !booking.is_active() || booking.due_at.is_some() || booking.has_unfinished_operations();
    collector.require(Rule::Progress, is_scheduled, || "nothing will complete its stay".into());

    let has_personal_data = booking.guest.is_some()
        || booking.guest_ref.is_some()
        || booking.saved_card.is_some()
        || booking.rooms.iter().any(|room| room.guest_name.is_some());
    collector.require(Rule::Erasure, booking.erased_at.is_none() || !has_personal_data, || {
        "it has been erased, but still has a guest or a card".into()
    });
    collector.violations
}

fn is_itemisation_consistent(room: &Room) -> bool {
    let nights = room.nights.iter().map(|night| night.amount);
    let extras = room.extras.iter().map(|extra| extra.amount);
    let taxes = room.taxes.iter().filter(|tax| !tax.included).map(|tax| tax.amount);
    let mut itemised = room.nights.iter().filter(|night| !night.items.is_empty());
    room.total == nights.chain(extras).chain(taxes).sum()
        && itemised.all(|night| night.amount == night.items.iter().map(|item| item.amount).sum())
}
