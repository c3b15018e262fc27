//! Tests that every amount sent to the provider is a multiple of the currency's step.

use serde_json::{Value, json};

use super::booking_fixture::*;
use crate::{
    fixtures::from_json,
    types::{Amount, DomainError, OperationId},
};

/// Returns a booking of one night at 10000 KWD fils. The currency's step is 10 fils.
fn create_fixture_in_dinars(plan: &str) -> BookingFixture {
    let mut fixture = BookingFixture::create_confirmed_at_rate(Some(10_000), &[plan], 0..1);
    fixture.booking.currency = "KWD".parse().unwrap();
    fixture
}

fn pay_balance(
    fixture: &mut BookingFixture,
    request: Value,
) -> Result<Option<OperationId>, DomainError> {
    fixture.apply_transition(|booking, now| {
        booking.pay_balance(&from_json(request), None, &build_staff_actor(), now)
    })
}

#[test]
fn a_requested_amount_that_is_not_a_multiple_of_the_step_is_rejected() {
    let mut fixture = create_fixture_in_dinars("deposit");

    let results = [
        fixture.request_refund(1005).map(drop),
        fixture.apply_credit(1005),
        pay_balance(&mut fixture, json!({"amount": 1005})).map(drop),
        pay_balance(&mut fixture, json!({"amount": 1005, "external": true, "reference": "cash"}))
            .map(drop),
    ];

    let message = "must be a multiple of 0.010 KWD, such as 1.000 KWD or 1.010 KWD";
    assert_eq!(results.to_vec(), vec![Err(DomainError::invalid("amount", message)); 4]);
}

#[test]
fn a_stored_penalty_that_is_not_a_multiple_gives_a_refund_that_is_rounded_up() {
    let mut fixture = create_fixture_in_dinars("third");
    assert_eq!(fixture.booking.rooms[0].cancellation[0].penalty, Amount(3333));

    fixture.cancel_booking(json!({}));

    fixture.assert_account(
        json!({"paid": 10_000, "penalty": 3333, "credited": 3, "refund_due": 6670}),
    );
}

#[test]
fn a_stored_balance_that_is_not_a_multiple_is_charged_rounded_down() {
    let mut fixture = BookingFixture::create_confirmed_at_rate(Some(10_005), &["week"], 0..1)
        .with_time(WEEK_BEFORE);
    fixture.booking.currency = "KWD".parse().unwrap();

    let id = fixture.booking.schedule_due_work(fixture.now).unwrap();
    assert_eq!(fixture.booking.find_payment(id).unwrap().amount, Amount(7000));
    fixture.complete_payment(id);

    fixture.assert_account(json!({"paid": 10_002, "credited": 3}));
}
