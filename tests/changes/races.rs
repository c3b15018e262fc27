//! Races between a cancellation and a payment or a change in flight.

use futures::future::join_all;

use super::fixture::*;

/// Sends `payment`, and keeps it pinned by making every capture fail.
async fn start_pinned_payment(fixture: &HotelFixture, booking: &Value, payment: Request) {
    fixture.inject_fault("capture", "unavailable", UNTIL_CLEARED).await;
    payment.prefer_wait(0).await.expect_status(202);
    let statuses = async || get_column(&fixture.get_booking(booking).await["payments"], "status");
    wait_until(statuses, |statuses| statuses.contains(&"authorized".into())).await;
}

#[tokio::test]
async fn a_cancellation_abandons_a_payment_or_a_change_that_waits_for_the_guest() {
    let fixture = HotelFixture::start(|hotel| hotel).await;
    let unpaid = fixture.hotel.hold(1..3).await;
    let pay =
        || fixture.pay(&unpaid, "threeDSecure2Required").idempotency_key("pay").prefer_wait(60);
    pay().await.expect_status(202);
    let paid = fixture.book(5..7, "visa").await;
    fixture.change_dates(&paid, 5..9, "threeDSecure2Required").await.expect_status(202);

    assert_eq!(fixture.cancel(&unpaid).await.expect_status(200)["status"], "released");
    assert_eq!(fixture.cancel(&paid).await.expect_status(200)["status"], "cancelled");

    assert_eq!(fixture.hotel.get_counts("std").await, [].into());
    pay().await.expect_problem(409, "OPERATION_ABANDONED");
    fixture.wait_until_idle().await;
    assert_eq!(fixture.provider.get_totals(&unpaid).await, build_totals(0, 0));
    assert_eq!(fixture.provider.get_totals(&paid).await, build_totals(20_000, 20_000));
    fixture.audit().await;
}

#[tokio::test]
async fn a_cancellation_waits_for_a_pinned_payment_and_refunds_it() {
    let fixture = HotelFixture::start(|hotel| {
        hotel.plan_setting("cancellation", build_penalty_terms(json!({"nights": 1})))
    })
    .await;
    let hold = fixture.hotel.hold(5..8).await;
    start_pinned_payment(&fixture, &hold, fixture.pay(&hold, "visa")).await;

    fixture.cancel(&hold).prefer_wait(0).await.expect_status(202);
    fixture.provider.clear_faults().await;

    assert_json_includes(
        &fixture.get_booking_when_idle(&hold).await,
        json!({"status": "cancelled", "penalty": 10_000}),
    );
    assert_eq!(fixture.provider.get_totals(&hold).await, build_totals(30_000, 20_000));
    fixture.audit().await;
}

#[tokio::test]
async fn a_cancellation_waits_for_a_pinned_change_and_prices_the_new_stay() {
    let terms = build_penalty_terms(json!({"percent": "25"}));
    let fixture = HotelFixture::start(|hotel| hotel.plan_setting("cancellation", terms)).await;
    let booking = fixture.book(5..7, "visa").await;
    start_pinned_payment(
        &fixture,
        &booking,
        fixture.prepare_date_change(&booking, 5..9, "visa").await,
    )
    .await;

    fixture.cancel(&booking).prefer_wait(0).await.expect_status(202);
    fixture.refund(&booking, 100).await.expect_problem(409, "OPERATION_IN_PROGRESS");
    fixture.provider.clear_faults().await;

    assert_json_includes(
        &fixture.get_booking_when_idle(&booking).await,
        json!({"status": "cancelled", "penalty": 10_000}),
    );
    assert_eq!(fixture.list_provider_refunds(&booking).await, [10_000, 20_000]);
    assert_eq!(fixture.hotel.get_counts("std").await, [].into());
    fixture.audit().await;
}

#[tokio::test]
async fn concurrent_changes_refunds_and_cancellations_refund_exactly_what_was_paid() {
    let fixture = HotelFixture::start(|hotel| hotel.rooms(4)).await;
    let race = async |_| {
        let booking = fixture.book(5..7, "visa").await;
        let requests = [
            fixture.prepare_date_change(&booking, 6..10, "visa").await,
            fixture.prepare_date_change(&booking, 5..6, "visa").await,
            fixture.refund(&booking, 15_000),
            fixture.refund(&booking, 15_000),
            fixture.cancel(&booking),
            fixture.cancel(&booking),
        ];
        for reply in join_all(requests.map(IntoFuture::into_future)).await {
            assert!([200, 201, 409, 422].contains(&reply.status), "{reply:?}");
        }
        booking
    };

    for booking in join_all((0..4).map(race)).await {
        let booking = fixture.get_booking_when_idle(&booking).await;
        let paid = booking["paid"].as_i64().unwrap();
        assert_json_includes(&booking, json!({"status": "cancelled", "refunded": paid}));
        assert_eq!(fixture.provider.get_totals(&booking).await, build_totals(paid, paid));
    }
    assert_eq!(fixture.hotel.get_counts("std").await, [].into());
    fixture.audit().await;
}
