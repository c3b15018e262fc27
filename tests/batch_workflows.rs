//! Batch workflows, which run several operations at once.

use std::sync::Arc;

use futures::future::join_all;
use roomnight_domain::booking::Booking;
use roomnight_starter::{ExecutionMode, Temporal};
use serde_json::Value;

use crate::support::*;

/// Returns, for each workflow run of `booking`, oldest first, whether it was a batch workflow.
async fn list_batch_flags(app: &TestApp, booking: &Value) -> Vec<bool> {
    app.list_workflow_runs(booking)
        .await
        .iter()
        .map(|run| run.batch_operation_ids.is_some())
        .collect()
}

/// Records a payment, and starts no workflow.
async fn record_payment(app: &TestApp, hold: &Value, card: &str) -> Arc<Booking> {
    let admin = app.authenticate_client(app).await;
    let request = json!({
        "hold_id": get_id(hold),
        "guest": {"name": "Test Guest", "email": "guest@example.com"},
        "payment_method": format!("pm_card_{card}"),
        "return_url": "http://127.0.0.1/back",
    });
    let (key, request) = (get_id(hold).parse().unwrap(), serde_json::from_value(request).unwrap());
    app.ledger().book(&admin, &key, &request).await.unwrap().snapshot.booking
}

/// Holds a room for each card, and dispatches the payments together, as a backlog does.
pub async fn pay_in_batch(app: &TestApp, hotel: &Hotel, cards: &[&str]) -> Vec<Value> {
    let holds = join_all(cards.iter().map(|_| hotel.hold(5..6))).await;
    dispatch_in_batch(app, &holds, cards).await;
    holds
}

/// Records a payment for each hold, and then dispatches all of them at once.
async fn dispatch_in_batch(app: &TestApp, holds: &[Value], cards: &[&str]) {
    let recorded = holds.iter().zip(cards).map(|(hold, card)| record_payment(app, hold, card));
    for booking in join_all(recorded).await {
        let Booking { operations, hotel, .. } = &*booking;
        app.starter.dispatch(
            booking.to_operation_ref(operations[0].id),
            operations[0].get_kind(),
            hotel.clone(),
        );
    }
}

#[tokio::test]
async fn at_ordinary_load_each_operation_has_its_own_workflow() {
    let app = TestApp::start_in_mode(ExecutionMode::Adaptive).await;
    let booking = app.build_hotel().create().await.book(5..6).await;

    assert!(!list_batch_flags(&app, &booking).await[0]);
    app.audit().await;
}

#[tokio::test]
async fn an_operation_whose_own_workflow_is_stuck_is_finished_by_a_second_run() {
    let mut app = TestApp::start_without_worker_in_mode(ExecutionMode::Adaptive).await;
    let hold = app.build_hotel().create().await.hold(5..6).await;
    let booking = record_payment(&app, &hold, "visa").await;
    let Booking { operations, hotel, .. } = &*booking;
    // This starts the workflow on a task queue that no worker polls.
    let unpolled = Temporal::from_address(&TEMPORAL.address(), get_id(&hold))
        .unwrap()
        .with_execution_mode(ExecutionMode::RemoteActivities);
    assert!(
        unpolled
            .start_dedicated_workflow(
                booking.to_operation_ref(operations[0].id),
                operations[0].get_kind(),
                hotel
            )
            .await
            .unwrap()
    );
    let age = "UPDATE operations SET requested_at = now() - interval '9 s', check_at = now() WHERE booking_id = $1";
    app.update_rows(get_id(&hold), age).await;

    app.start_worker();

    app.wait_for_booking(&hold, json!({"status": "confirmed", "paid": 10_000})).await;
    app.audit().await;
}

#[tokio::test]
async fn a_backlog_is_split_into_batch_workflows_of_at_most_24() {
    let app = TestApp::start_in_mode(ExecutionMode::Adaptive).await;
    let hotel = app.build_hotel().rooms(30).create().await;

    let bookings = pay_in_batch(&app, &hotel, &["visa"; 30]).await;

    let mut shared = std::collections::BTreeMap::<_, usize>::new();
    for booking in &bookings {
        let booking = app.wait_for_booking(booking, json!({"status": "confirmed"})).await;
        let runs = app.list_workflow_runs(&booking).await;
        let run = runs.iter().find(|run| run.batch_operation_ids.is_some()).unwrap();
        assert_eq!(
            run.batch_operation_ids,
            Some(vec![get_id(&booking["operation"]).parse().unwrap()])
        );
        *shared.entry(run.handle.info().workflow_id.clone()).or_default() += 1;
    }
    assert_eq!(Vec::from_iter(shared.into_values()), [15, 15]);
    app.audit().await;
}

#[tokio::test]
async fn an_operation_that_must_wait_gets_its_own_workflow_and_blocks_no_other() {
    let app = TestApp::start_in_mode(ExecutionMode::Batched).await;
    let hotel = app.build_hotel().rooms(2).create().await;

    let bookings = pay_in_batch(&app, &hotel, &["threeDSecure2Required", "visa"]).await;

    app.wait_for_booking(&bookings[1], json!({"status": "confirmed"})).await;
    wait_until(async || list_batch_flags(&app, &bookings[0]).await, |runs| runs == &[true, false])
        .await;
    let has_prompt = |booking: &Value| booking["operation"]["next_action"].is_object();
    let pending = wait_until(async || app.get_booking(&bookings[0]).await, has_prompt).await;
    app.provider.answer_challenge(&pending, "approve").await.expect_status(303);
    app.wait_for_booking(&pending, json!({"status": "confirmed"})).await;
    app.audit().await;
}

#[tokio::test]
async fn a_slow_card_delays_no_other_operation_in_its_batch() {
    let app = TestApp::start_in_mode(ExecutionMode::Batched).await;
    let hotel = app.build_hotel().rooms(2).create().await;
    let holds = [hotel.hold(5..6).await, hotel.hold(5..6).await];
    let [slow, quick] = &holds;
    // Each call is just fast enough for the slow payment to stay in the batch workflow.
    let delay = json!({"call": "any", "effect": "slow", "ms": 2000, "times": 3, "booking_id": get_id(slow)});
    app.provider.inject_fault(delay).await;

    dispatch_in_batch(&app, &holds, &["visa"; 2]).await;

    app.wait_for_booking(quick, json!({"status": "confirmed"})).await;
    assert_ne!(app.get_booking(slow).await["status"], "confirmed");
    assert_eq!(list_batch_flags(&app, quick).await, [true], "the fast payment needed recovery");
    app.wait_for_booking(slow, json!({"status": "confirmed"})).await;
    let first_run =
        async |booking| app.list_workflow_runs(booking).await[0].handle.info().workflow_id.clone();
    assert_eq!(first_run(slow).await, first_run(quick).await);
    app.audit().await;
}

#[tokio::test]
async fn an_operation_that_must_retry_gets_its_own_workflow() {
    let app = TestApp::start_in_mode(ExecutionMode::Batched).await;
    let delayed = app.build_hotel().create().await.hold(5..6).await;
    let outage = json!({"call": "create", "effect": "unavailable", "times": 1000, "booking_id": get_id(&delayed)});
    app.provider.inject_fault(outage).await;

    app.pay(&delayed, "visa").prefer_wait(0).await.expect_status(202);

    wait_until(
        async || list_batch_flags(&app, &delayed).await,
        |runs| runs.starts_with(&[true, false]),
    )
    .await;
    app.provider.clear_faults().await;
    app.wait_for_booking(&delayed, json!({"status": "confirmed"})).await;
    app.audit().await;
}

#[tokio::test]
async fn changes_cancellations_and_refunds_finish_in_batch_workflows() {
    let app = TestApp::start_in_mode(ExecutionMode::Batched).await;
    let hotel = app.build_hotel().create().await;
    let booking = hotel.book(5..6).await;

    let quote = app.quote_change(&booking, Hotel::build_dates(5..7)).await.expect_status(201);
    app.modify(&booking, &quote, "visa").prefer_wait(60).await.expect_status(200);
    app.cancel(&booking).prefer_wait(60).await.expect_status(200);

    app.wait_for_booking(&booking, json!({"status": "cancelled", "refunded": 20_000})).await;
    let shared = app
        .list_workflow_runs(&booking)
        .await
        .into_iter()
        .filter_map(|run| run.batch_operation_ids)
        .flatten();
    assert_eq!(std::collections::BTreeSet::from_iter(shared).len(), 4);
    app.audit().await;
}
