//! Tests of payment forecasts for modifications and cancellations.

use serde_json::{Value, json};

use super::booking_fixture::*;
use crate::{
    fixtures::from_json,
    payment::DisputeStatus,
    types::{Amount, DomainError},
};

fn forecast_change(fixture: &BookingFixture, change: Value) -> Value {
    json!(
        fixture
            .booking
            .forecast_change(&fixture.quote_change(change).unwrap(), fixture.now)
            .unwrap()
    )
}

#[test]
fn a_doubled_stay_is_forecast_on_the_terms_of_its_plan() {
    let scheduled_at = "2027-07-03T15:00:00Z";
    for (plan, expected) in [
        ("free", json!([{"amount": 20_000, "due": "request"}])),
        ("arrival", json!([{"amount": 40_000, "due": "check_in"}])),
        ("deposit", json!([{"amount": 6000, "due": "request"}, {"amount": 28_000, "due": "desk"}])),
        (
            "week",
            json!([{"amount": 6000, "due": "request"}, {"amount": 28_000, "due": "scheduled", "at": scheduled_at}]),
        ),
    ] {
        let forecast = forecast_change(
            &BookingFixture::create_confirmed_at_rate(Some(10_000), &[plan], 0..2),
            build_stay_json(0..4),
        );
        assert_eq!(forecast["payments"], expected, "{plan}");
        assert_eq!(forecast["needs_payment_method"], plan == "free", "{plan}");
    }
}

#[test]
fn a_shortened_stay_is_refunded_only_in_excess_of_its_penalty() {
    let fixture = BookingFixture::create_confirmed_at_rate(Some(10_000), &["flex"], 0..3);
    let expected =
        |refund| json!({"payments": [], "refund": refund, "needs_payment_method": false});
    assert_eq!(forecast_change(&fixture, build_stay_json(0..1)), expected(20_000));
    assert_eq!(forecast_change(&fixture.with_time(DAY_BEFORE), build_stay_json(0..1)), expected(0));
}

#[test]
fn a_penalty_above_the_deposit_is_charged_immediately_unless_a_payment_is_disputed() {
    let mut fixture = BookingFixture::create_confirmed_at_rate(Some(10_000), &["deposit"], 0..2);
    fixture.booking.rooms[0].floor = Amount(10_000);
    let forecast = |fixture: &BookingFixture| {
        json!(
            fixture
                .booking
                .forecast_cancellation(&from_json(json!({})), fixture.now)
                .unwrap()
                .payments
        )
    };
    assert_eq!(forecast(&fixture), json!([{"amount": 4000, "due": "now"}]));
    fixture.report_dispute(0, 6000, DisputeStatus::Open);
    assert_eq!(forecast(&fixture), json!([{"amount": 4000, "due": "desk"}]));
}

#[test]
fn forecasting_a_rejected_change_returns_its_error() {
    let mut fixture = BookingFixture::create_confirmed_at_rate(Some(10_000), &["free"], 0..2);
    let quote = fixture.quote_change(build_stay_json(0..3)).unwrap();
    fixture.request_modification(&quote).unwrap();
    assert_eq!(
        fixture.booking.forecast_change(&quote, fixture.now),
        Err(DomainError::OperationInProgress)
    );
}
