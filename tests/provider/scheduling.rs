//! Calls wait in the scheduler's queue, and a full queue refuses new payments.

use std::num::NonZeroU32;

use roomnight_payments::{Stripe, StripeConfig};

use super::*;

/// Starts an app whose worker sends at most `per_endpoint` calls a second to each endpoint.
async fn start_with_rate(per_endpoint: u32) -> TestApp {
    let mut app = TestApp::start_without_worker().await;
    let limited = Stripe::new(StripeConfig {
        api_base: app.provider.url.parse().unwrap(),
        secret_key: app.provider.secret_key.as_str().into(),
        requests_per_second: NonZeroU32::new(4 * per_endpoint),
        timeout: StripeConfig::DEFAULT_TIMEOUT,
    });
    app.stripe = limited.unwrap();
    app.start_worker();
    app
}

#[tokio::test]
async fn time_in_the_queue_starts_no_retry_no_read_and_no_second_run() {
    let app = start_with_rate(2).await;
    let holds = create_holds(&app.build_hotel().rooms(18).create().await, 18).await;

    // The last payment waits for over 8 s, which exceeds both a call's timeout and the recovery
    // delay.
    start_payments(&app, &holds).await;
    app.wait_until_idle().await;

    assert_eq!(app.provider.count_calls("").await, 3 * 18);
    for hold in &holds {
        let booking = app.load_stored_booking(hold).await;
        assert_eq!(booking.status.to_string(), "confirmed");
        assert_eq!(app.list_workflow_runs(hold).await.len(), 1);
    }
    app.audit().await;
}

#[tokio::test]
async fn time_waiting_for_the_database_starts_no_second_run() {
    let mut app = TestApp::start_without_worker().await;
    let hold = app.build_hotel().create().await.hold(5..6).await;
    app.pay(&hold, "visa").prefer_wait(0).await.expect_status(202);
    let database = sqlx::PgPool::connect(&app.database_url).await.unwrap();
    let mut lock = database.begin().await.unwrap();
    sqlx::query("SELECT FROM bookings FOR NO KEY UPDATE").execute(&mut *lock).await.unwrap();

    app.start_worker();
    // Recovery treats an idle operation as stalled after 6 s.
    let statement = "SELECT check_at > requested_at + interval '12 seconds' FROM operations";
    let is_postponed = async || sqlx::query_scalar(statement).fetch_one(&database).await.unwrap();
    wait_until(is_postponed, |is_postponed: &bool| *is_postponed).await;
    lock.rollback().await.unwrap();

    app.wait_for_booking(&hold, json!({"status": "confirmed"})).await;
    assert_eq!(app.list_workflow_runs(&hold).await.len(), 1);
    app.audit().await;
}

#[tokio::test]
async fn an_outage_costs_a_few_calls_however_many_payments_wait() {
    let app = TestApp::start().await;
    let holds = create_holds(&app.build_hotel().rooms(40).create().await, 40).await;
    app.provider
        .inject_fault(json!({"call": "any", "effect": "unavailable", "times": UNTIL_CLEARED}))
        .await;

    start_payments(&app, &holds).await;
    let count_waiting = async || app.stripe.get_backlog().waiting_payments;
    wait_until(count_waiting, |count| *count >= 36).await;
    app.provider.clear_faults().await;
    app.wait_until_idle().await;

    // Without the scheduler, each payment fails at least once.
    let call_count = app.provider.count_calls("").await;
    assert!(call_count < 4 * 40, "{call_count} calls");
    // A busy machine can deliver calls closer together than they were sent, which earns a 429.
    let capture_count = app.provider.count_calls("POST /v1/payment_intents/{id}/capture").await;
    let max_capture_count = 40 + app.provider.count_rate_limited_calls().await;
    assert!((40..=max_capture_count).contains(&capture_count), "{capture_count} captures");
    app.audit().await;
}

#[tokio::test]
async fn a_full_queue_refuses_a_payment_on_every_node_and_keeps_its_hold() {
    let app = start_with_rate(2).await;
    let hotel = app.build_hotel().rooms(30).create().await;
    let (holds, other_node) = (create_holds(&hotel, 22).await, app.start_second_node().await);
    let (first, excess) = (hotel.hold(5..6).await, hotel.hold(5..6).await);
    app.provider
        .inject_fault(json!({"call": "any", "effect": "unavailable", "times": UNTIL_CLEARED}))
        .await;
    app.pay(&first, "visa").idempotency_key("first").prefer_wait(0).await.expect_status(202);
    send_concurrently(holds.iter().map(|hold| app.pay(hold, "visa").prefer_wait(0))).await;
    let database = sqlx::PgPool::connect(&app.database_url).await.unwrap();
    let backlog = "SELECT coalesce(max(waiting_payments), 0) FROM provider_backlogs";
    let count_waiting = async || sqlx::query_scalar(backlog).fetch_one(&database).await.unwrap();
    wait_until(count_waiting, |count: &i32| *count > 20).await;

    let rejection = other_node.pay(&excess, "visa").idempotency_key("excess").await;

    assert!(rejection.headers.contains_key("Retry-After"));
    rejection.expect_problem(429, "PROVIDER_BUSY");
    assert_json_includes(
        &app.get_booking(&excess).await,
        json!({"status": "held", "operation": null}),
    );
    let repeated = other_node.pay(&first, "visa").idempotency_key("first").prefer_wait(0).await;
    assert!(repeated.is_replayed() && repeated.status == 202, "{repeated:?}");

    app.provider.clear_faults().await;
    let pay_again = async || {
        other_node.pay(&excess, "visa").idempotency_key("excess").prefer_wait(60).await.status
    };
    wait_until(pay_again, |status| *status == 201).await;
    app.audit().await;
}

#[tokio::test]
async fn the_rate_adapts_to_an_account_with_a_lower_limit() {
    let app = TestApp::start().await;
    app.provider.set_limits(json!({"per_endpoint": 8})).await;
    let holds = create_holds(&app.build_hotel().rooms(40).create().await, 40).await;

    start_payments(&app, &holds).await;
    app.wait_until_idle().await;

    assert_eq!(app.provider.count_calls("GET").await, 0);
    let call_count = app.provider.count_calls("").await;
    assert!((3 * 40 + 1..4 * 40).contains(&call_count), "{call_count} calls");
    app.audit().await;
}
