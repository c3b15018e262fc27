//! Tests of the redaction of text written by staff.

use serde_json::json;

use super::booking_fixture::*;
use crate::{
    fixtures::build_principal,
    types::{Principal, Role},
};

#[test]
fn staff_refund_reasons_are_redacted_for_the_booking_role() {
    let mut fixture = BookingFixture::create_confirmed(&["free"], 0..3);
    fixture.request_refund(1000).unwrap();
    fixture.cancel_booking(json!({}));

    for (role, expected) in [(Role::Booking, "goodwill"), (Role::Support, "noise")] {
        let booking =
            fixture.booking.clone().redact_for(&Principal { role, ..build_principal() }.into());
        let reasons: Vec<_> = booking.refunds.iter().map(|refund| &refund.reason).collect();
        assert_eq!(reasons, [expected, "cancellation"]);
    }
}
