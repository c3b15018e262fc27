//! Tests of the debts that prevent staff from resolving a case.

use std::assert_matches;

use super::booking_fixture::*;
use crate::{
    booking::Debt,
    payment::{DisputeStatus, ProviderRefundStatus},
    types::Amount,
};

#[test]
fn a_case_has_a_debt_until_the_money_is_paid_or_credited() {
    let mut fixture = BookingFixture::create_confirmed(&["free"], 0..3);
    fixture.request_refund(1000).unwrap();
    fixture.send_refunds(ProviderRefundStatus::Failed);
    let refund_failed = fixture.booking.list_problems().remove(0);
    assert_matches!(fixture.booking.find_debt(&refund_failed), Some(Debt::ToGuest(_)));
    fixture.settle_refund(0).unwrap();
    assert_eq!(fixture.booking.require_no_debt(&refund_failed), Ok(()));

    fixture.report_dispute(0, 5000, DisputeStatus::Lost);
    let dispute_lost = fixture.booking.list_problems().remove(0);
    fixture.apply_credit(2000).unwrap();
    assert_eq!(fixture.booking.find_debt(&dispute_lost), Some(Debt::FromGuest(Amount(3000))));
    fixture.apply_credit(3000).unwrap();
    assert_eq!(fixture.booking.require_no_debt(&dispute_lost), Ok(()));
}
