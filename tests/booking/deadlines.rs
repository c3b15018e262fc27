//! Races between a payment and the expiry of its hold.

use super::*;

const IN_GRACE_PERIOD_SECONDS: i32 = 600;
const PAST_DEADLINE_SECONDS: i32 = 661;
const PAST_LATE_AUTHORIZATION_SECONDS: i32 = PAST_DEADLINE_SECONDS + 15 * 60;

#[tokio::test]
async fn paying_an_expired_hold_is_rejected_without_a_provider_call() {
    let app = TestApp::start_without_worker().await;
    let hotel = app.build_hotel().create().await;
    let hold = hotel.hold(5..6).await;
    shift_deadlines(&app, &hold, IN_GRACE_PERIOD_SECONDS).await;

    app.pay(&hold, "visa").await.expect_problem(410, "HOLD_EXPIRED");
    hotel.hold(5..6).await;
    app.pay(&hold, "visa").await.expect_problem(410, "HOLD_EXPIRED");

    assert_eq!(app.get_booking(&hold).await["operation"], Value::Null);
    assert_eq!(app.provider.get_objects(&hold).await["payment_intents"], json!([]));
    app.audit().await;
}

#[tokio::test]
async fn a_late_authorization_wins_only_a_room_that_is_still_free() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let pay_late = async |night, seconds| {
        let pending =
            pay_with_lost_reply(&app, &hotel.hold(night..night + 1).await, "confirm").await;
        shift_deadlines_and_read(&app, &pending, seconds).await;
        pending
    };
    let (free, resold, too_late) = tokio::join!(
        pay_late(5, PAST_DEADLINE_SECONDS),
        pay_late(6, PAST_DEADLINE_SECONDS),
        pay_late(7, PAST_LATE_AUTHORIZATION_SECONDS)
    );
    assert_eq!(app.get_booking(&free).await["status"], "reconciling");
    assert_eq!(hotel.get_counts("std").await, BTreeMap::new());
    hotel.book(6..7).await;

    app.provider.clear_faults().await;

    assert_charged_once(&app, &free, 10_000).await;
    for lost in [&resold, &too_late] {
        wait_for_intent_statuses(&app, lost, &["canceled"]).await;
        app.wait_for_booking(lost, json!({"status": "expired", "paid": 0, "refunds": []})).await;
        assert_eq!(get_operation(&app, lost).await["error"]["code"], "HOLD_EXPIRED");
    }
    assert!(
        get_column(&app.get_history(&resold).await["events"], "type")
            .contains(&json!("operation.rooms_lost"))
    );
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..7, 0, 1));
    app.audit().await;
}

#[tokio::test]
async fn a_second_run_does_not_abandon_an_authorization_in_flight() {
    let app = TestApp::start_in_mode(roomnight_starter::ExecutionMode::Adaptive).await;
    let hold = app.build_hotel().create().await.hold(5..6).await;
    app.provider.inject_fault(json!({"call": "confirm", "effect": "slow", "ms": 6000})).await;
    app.pay(&hold, "visa").prefer_wait(0).await.expect_status(202);
    wait_until(
        async || app.get_booking(&hold).await,
        |it| it["payments"][0]["provider_id"].is_string(),
    )
    .await;
    shift_deadlines_and_read(&app, &hold, PAST_DEADLINE_SECONDS).await;

    let booking = app.load_stored_booking(&hold).await;
    let payment = &booking.operations[0];
    app.starter.dispatch_stalled(
        booking.to_operation_ref(payment.id),
        payment.get_kind(),
        booking.hotel.clone(),
    );

    assert_charged_once(&app, &hold, 10_000).await;
    app.audit().await;
}

#[tokio::test]
async fn the_grace_period_keeps_the_rooms_for_a_payment_in_flight_and_rejects_a_new_payment() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let pending =
        pay_and_wait(&app, &hotel.hold(5..6).await, THREE_D_SECURE_CARD).await.expect_status(202);

    shift_deadlines_and_read(&app, &pending, IN_GRACE_PERIOD_SECONDS).await;

    hotel.request_quote(5..6, json!({})).await.expect_problem(409, "INVENTORY_UNAVAILABLE");
    app.pay(&pending, "visa").await.expect_problem(410, "HOLD_EXPIRED");
    app.provider.answer_challenge(&pending, "approve").await.expect_status(303);
    assert_charged_once(&app, &pending, 10_000).await;
    app.audit().await;
}

#[tokio::test]
async fn a_challenge_that_outlasts_the_deadline_expires_the_booking() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let hold = hotel.hold(5..6).await;
    let request = || pay_and_wait(&app, &hold, THREE_D_SECURE_CARD).idempotency_key("key");
    request().await.expect_status(202);

    shift_deadlines_and_read(&app, &hold, PAST_DEADLINE_SECONDS).await;

    wait_for_intent_statuses(&app, &hold, &["canceled"]).await;
    assert_eq!(request().await.expect_problem(410, "HOLD_EXPIRED")["booking_status"], "expired");
    assert_eq!(hotel.get_counts("std").await, BTreeMap::new());
    // If a signal arrived during the workflow's last task, the history would lack these activities.
    let run = async || app.get_history(&hold).await["workflows"][0].clone();
    let steps =
        get_column(&wait_until(run, |run| run["status"] == "completed").await["steps"], "name");
    assert!(steps.ends_with(&["abandon", "void", "close"].map(Value::from)), "{steps:?}");
    app.audit().await;
}

#[tokio::test]
async fn no_deadline_frees_the_rooms_of_a_payment_that_is_being_captured() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let pending = pay_with_lost_reply(&app, &hotel.hold(5..6).await, "capture").await;

    shift_deadlines_and_read(&app, &pending, PAST_LATE_AUTHORIZATION_SECONDS).await;

    hotel.request_quote(5..6, json!({})).await.expect_problem(409, "INVENTORY_UNAVAILABLE");
    app.provider.clear_faults().await;
    assert_charged_once(&app, &pending, 10_000).await;
    app.audit().await;
}
