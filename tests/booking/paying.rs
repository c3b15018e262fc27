//! Payments: cards, declines, currencies and provider faults.

use futures::future::join_all;

use super::*;

#[tokio::test]
async fn a_paid_hold_is_confirmed_and_charged_once() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let hold = hotel.hold(5..8).await;

    let booking = pay_and_wait(&app, &hold, "visa").await.expect_status(201);

    let expected =
        json!({"id": get_id(&hold), "version": 1, "hold_expires_at": null, "total": 30_000});
    assert_eq!(app.wait_for_booking(&hold, expected).await, booking);
    assert_eq!(get_column(&booking["payments"], "last4"), ["4242"]);
    assert_eq!(get_operation(&app, &booking).await["status"], "succeeded");
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..8, 0, 1));
    assert_charged_once(&app, &hold, 30_000).await;
    let tags = json!({"booking_id": get_id(&hold), "operation_id": get_id(&booking["operation"])});
    assert_eq!(
        get_column(&app.provider.get_objects(&hold).await["payment_intents"], "metadata"),
        [tags]
    );

    app.pay(&hold, "visa").await.expect_problem(409, "INVALID_STATE");
    app.delete(&format!("/holds/{}", get_id(&hold))).await.expect_problem(409, "INVALID_STATE");
    app.audit().await;
}

#[tokio::test]
async fn two_keys_that_pay_one_hold_at_once_capture_once() {
    let app = TestApp::start().await;
    let nodes = [Client::clone(&app), app.start_second_node().await];
    let hold = app.build_hotel().create().await.hold(5..6).await;

    let replies =
        send_concurrently((0..6).map(|n| pay_and_wait(&nodes[n % 2], &hold, "visa"))).await;

    assert_eq!(count_statuses(&replies), [(201, 1), (409, 5)]);
    assert_charged_once(&app, &hold, 10_000).await;
    app.audit().await;
}

#[tokio::test]
async fn a_hold_survives_two_declines_and_not_a_third() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let hold = hotel.hold(5..6).await;

    for (card, decline_code, status) in [
        ("visa_chargeDeclinedInsufficientFunds", "insufficient_funds", "held"),
        ("visa_chargeDeclinedStolenCard", "stolen_card", "held"),
        (DECLINED_CARD, "generic_decline", "payment_failed"),
    ] {
        let problem = pay_and_wait(&app, &hold, card).await.expect_problem(402, "PAYMENT_DECLINED");
        let found = ["decline_code", "booking_id", "booking_status"].map(|name| &problem[name]);
        assert_eq!(found, [decline_code, get_id(&hold), status]);
    }

    assert_eq!(hotel.get_counts("std").await, BTreeMap::new());
    app.pay(&hold, "visa").await.expect_problem(409, "INVALID_STATE");
    wait_for_intent_statuses(&app, &hold, &["canceled"; 3]).await;
    app.audit().await;
}

#[tokio::test]
async fn a_quote_is_held_and_paid_in_one_call_and_a_decline_frees_it() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let (first, second) = (hotel.quote(5..6).await, hotel.quote(5..6).await);

    let declined =
        pay_and_wait(&app, &first, DECLINED_CARD).await.expect_problem(402, "PAYMENT_DECLINED");
    let booking = pay_and_wait(&app, &second, "visa").await.expect_status(201);

    assert_eq!(declined["booking_status"], "payment_failed");
    assert_charged_once(&app, &booking, 10_000).await;
    app.audit().await;
}

#[tokio::test]
async fn a_free_stay_needs_no_card_and_no_provider() {
    let app = TestApp::start().await;
    let hold = app.build_hotel().price(0).create().await.hold(5..6).await;
    app.provider
        .inject_fault(json!({"call": "any", "effect": "unavailable", "times": 10_000}))
        .await;
    let guest = json!({"name": "Test Guest", "email": "guest@example.com"});

    let request = app.post("/bookings", json!({"hold_id": get_id(&hold), "guest": guest}));
    let booking = request.prefer_wait(60).await.expect_status(201);

    assert_eq!((&booking["status"], &booking["payments"]), (&json!("confirmed"), &json!([])));
    app.provider.clear_faults().await;
    app.audit().await;
}

#[tokio::test]
async fn amounts_are_sent_in_the_providers_currency_units() {
    let app = TestApp::start().await;
    for (currency, price, sent) in
        [("JPY", 9899, 9899), ("KWD", 18_600, 18_600), ("UGX", 5000, 500_000)]
    {
        let booking = app.build_hotel().setting("currency", currency).price(price).create().await;
        let booking = booking.book(5..6).await;

        assert_eq!(booking["paid"], price);
        assert_eq!(app.provider.get_totals(&booking).await.captured, sent, "{currency}");
    }
    app.audit().await;
}

#[tokio::test]
async fn an_amount_that_the_provider_will_not_take_is_a_decline() {
    let app = TestApp::start().await;
    for (currency, price, code) in
        [("EUR", 10, "amount_too_small"), ("EUR", 100_000_000_000, "amount_too_large")]
    {
        let hotel = app.build_hotel().setting("currency", currency).price(price).create().await;

        let reply = pay_and_wait(&app, &hotel.hold(5..6).await, "visa").await;

        assert_eq!(reply.expect_problem(402, "PAYMENT_DECLINED")["decline_code"], code);
    }
    app.audit().await;
}

/// The cases include a capture whose reply is lost, so its retry finds the money already captured.
#[tokio::test]
async fn no_fault_at_any_call_loses_or_doubles_a_payment() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(99).create().await;
    let effects = ["drop_reply", "unavailable", "rate_limit", "error_saved", "error_applied"];
    let run_case = async |call, effect| {
        let hold = hotel.hold(5..6).await;
        inject_booking_fault(&app, &hold, call, effect, 2).await;
        if call == "cancel" {
            pay_and_wait(&app, &hold, DECLINED_CARD).await.expect_problem(402, "PAYMENT_DECLINED");
            return wait_for_intent_statuses(&app, &hold, &["canceled"]).await;
        }
        pay_and_wait(&app, &hold, "visa").await.expect_status(201);
        assert_charged_once(&app, &hold, 10_000).await;
    };

    let calls = ["create", "confirm", "capture", "cancel"];
    join_all(calls.into_iter().flat_map(|call| effects.map(|effect| run_case(call, effect)))).await;

    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..6, 5, 15));
    app.audit().await;
}

#[tokio::test]
async fn a_capture_that_is_answered_with_already_captured_confirms() {
    let app = TestApp::start().await;
    let hold = app.build_hotel().create().await.hold(5..6).await;
    pay_with_lost_reply(&app, &hold, "capture").await;

    // The idempotency key is pruned, so the provider treats the retry as a new capture and rejects
    // it.
    app.provider.advance_clock(86_400).await;
    app.provider.clear_faults().await;

    assert_charged_once(&app, &hold, 10_000).await;
    app.audit().await;
}

#[tokio::test]
async fn a_provider_that_times_out_but_authorizes_is_never_a_failure() {
    let app = TestApp::start().await;
    let hold = app.build_hotel().create().await.hold(5..6).await;
    // The delay is longer than the timeout of an activity's first attempt.
    app.provider.inject_fault(json!({"call": "confirm", "effect": "slow", "ms": 3200})).await;

    let reply = app.pay(&hold, "visa").prefer_wait(0).await;

    let location = format!("/v1/operations/{}", get_id(&reply.body["operation"]));
    assert_eq!(reply.headers["location"], location);
    let pending = reply.expect_status(202);
    assert_eq!(pending["status"], "pending_payment");
    let outcome =
        wait_until(async || get_operation(&app, &pending).await, |op| op["status"] != "pending");
    assert_eq!(outcome.await["status"], "succeeded");
    assert_charged_once(&app, &hold, 10_000).await;
    app.audit().await;
}

#[tokio::test]
async fn an_authorization_that_expires_before_its_capture_fails_the_booking() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let hold = hotel.hold(5..6).await;
    inject_booking_fault(&app, &hold, "capture", "unavailable", 10_000).await;
    app.pay(&hold, "visa").prefer_wait(0).await.expect_status(202);
    let read = async || app.get_booking(&hold).await;
    wait_until(read, |booking| booking["payments"][0]["status"] == "authorized").await;
    app.delete(&format!("/holds/{}", get_id(&hold)))
        .await
        .expect_problem(409, "OPERATION_IN_PROGRESS");

    app.provider.advance_clock(8 * 86_400).await;

    app.wait_for_booking(&hold, json!({"status": "payment_failed", "paid": 0})).await;
    assert_eq!(hotel.get_counts("std").await, BTreeMap::new());
    app.audit().await;
}
