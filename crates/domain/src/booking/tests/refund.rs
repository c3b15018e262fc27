//! Tests of goodwill refunds, credits, and retrying or settling failed refunds.

use std::assert_matches;

use serde_json::json;

use super::booking_fixture::*;
use crate::{
    booking::CaseKind,
    booking::RefundStatus::*,
    payment::{DisputeStatus, ProviderRefundStatus},
    types::{Amount, DomainError},
};

#[test]
fn refunds_are_allocated_to_the_newest_payment_first() {
    for (amounts, parts) in [
        (vec![5000], vec![(2, 5000)]),
        (vec![12000], vec![(2, 12000)]),
        (vec![12001], vec![(2, 12000), (1, 1)]),
        (vec![5000, 40000], vec![(2, 5000), (2, 7000), (1, 24000), (0, 9000)]),
        (vec![48000], vec![(2, 12000), (1, 24000), (0, 12000)]),
    ] {
        let mut fixture = BookingFixture::create_confirmed(&["free"], 0..1);
        fixture.modify_booking(build_stay_json(0..3));
        fixture.modify_booking(build_stay_json(0..4));

        for amount in amounts {
            fixture.request_refund(amount).unwrap();
        }

        let parts = parts.into_iter().map(|(payment, amount)| (payment, amount, Pending));
        assert_eq!(fixture.list_refunds(), Vec::from_iter(parts));
        fixture.assert_account_equation();
    }
}

#[test]
fn a_goodwill_refund_is_limited_to_the_retained_amount() {
    let mut fixture = BookingFixture::create_confirmed(&["flex"], 0..3).with_time(WEEK_BEFORE);
    fixture.cancel_booking(json!({}));

    assert_eq!(
        fixture.request_refund(12001),
        Err(DomainError::RefundExceedsPaid { refundable: Amount(12000) })
    );
    assert_matches!(fixture.request_refund(0), Err(DomainError::Invalid { .. }));
    fixture.request_refund(12000).unwrap();

    fixture.assert_account(
        json!({"penalty": 12000, "credited": 12000, "paid": 36000, "refund_due": 36000}),
    );
}

#[test]
fn cancelling_neither_repeats_nor_charges_back_a_goodwill_refund() {
    for (instant, refunded) in [(DEFAULT_NOW, 36000), (WEEK_BEFORE, 29000), (DAY_BEFORE, 5000)] {
        let mut fixture = BookingFixture::create_confirmed(&["flex"], 0..3).with_time(instant);
        fixture.request_refund(5000).unwrap();

        fixture.cancel_booking(json!({}));

        let account = fixture.booking.get_account();
        assert_eq!((account.refund_due.0, account.balance_due.0), (refunded, 0));
    }
}

#[test]
fn a_failed_refund_stays_owed_until_it_is_retried_or_settled() {
    let mut fixture = BookingFixture::create_confirmed(&["free"], 0..3);
    fixture.request_refund(1000).unwrap();
    fixture.request_refund(2000).unwrap();
    assert_matches!(fixture.retry_refund(0), Err(DomainError::InvalidState(_)));
    fixture.send_refunds(ProviderRefundStatus::Failed);
    fixture.assert_account(json!({"credited": 3000, "paid": 36000, "refund_due": 3000}));
    assert_eq!(fixture.list_case_kinds(), [CaseKind::RefundFailed; 2]);

    fixture.retry_refund(0).unwrap();
    fixture.settle_refund(1).unwrap();
    fixture.send_refunds(ProviderRefundStatus::Succeeded);

    assert_matches!(fixture.settle_refund(0), Err(DomainError::InvalidState(_)));
    assert_eq!(fixture.list_refunds(), [(0, 1000, Succeeded), (0, 2000, Settled)]);
    assert_eq!(fixture.list_case_kinds(), []);
    fixture.assert_account(json!({"credited": 3000, "paid": 36000, "refunded": 3000}));
}

#[test]
fn a_credit_lowers_only_the_balance() {
    let mut fixture = BookingFixture::create_confirmed(&["free"], 0..3);
    assert_matches!(fixture.apply_credit(1), Err(DomainError::Invalid { .. }));
    fixture.report_dispute(0, 5000, DisputeStatus::Lost);

    assert_matches!(fixture.apply_credit(5001), Err(DomainError::Invalid { .. }));
    fixture.apply_credit(2000).unwrap();

    fixture.assert_account(
        json!({"credited": 2000, "paid": 36000, "refunded": 5000, "balance_due": 3000}),
    );
}

#[test]
fn goodwill_is_rejected_before_confirmation_and_during_a_modification() {
    assert_matches!(
        BookingFixture::create_pending(&["free"], 0..1).request_refund(1),
        Err(DomainError::InvalidState(_))
    );

    let mut fixture = BookingFixture::create_confirmed(&["free"], 0..1);
    fixture.request_modification(&fixture.quote_change(build_stay_json(0..2)).unwrap()).unwrap();
    assert_eq!(fixture.request_refund(1), Err(DomainError::OperationInProgress));
    assert_eq!(fixture.apply_credit(1), Err(DomainError::OperationInProgress));
}

#[test]
fn a_failed_refund_is_not_settled_while_its_payment_is_disputed() {
    let mut fixture = BookingFixture::create_confirmed(&["free"], 0..2);
    fixture.report_dispute(0, 24000, DisputeStatus::Open);
    fixture.cancel_booking(json!({}));
    fixture.send_refunds(ProviderRefundStatus::Succeeded);

    assert_matches!(fixture.settle_refund(0), Err(DomainError::InvalidState(_)));

    let mut won = fixture.clone();
    won.report_dispute(0, 24000, DisputeStatus::Won);
    won.settle_refund(0).unwrap();
    fixture.report_dispute(0, 24000, DisputeStatus::Lost);
    fixture.assert_account(json!({"paid": 24000, "refunded": 24000}));
}
