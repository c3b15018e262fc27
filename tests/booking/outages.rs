//! Outages of the worker and of Temporal.

use roomnight_worker::replay::History;
use tempfile::NamedTempFile;
use temporalio_client::UntypedWorkflow;
use temporalio_common::protos::temporal::api::enums::v1::EventType;
use tokio::net::TcpSocket;

use super::*;

#[tokio::test]
async fn a_worker_killed_after_the_capture_confirms_on_restart() {
    let app = TestApp::start_without_worker().await;
    let log = NamedTempFile::new().unwrap();
    let (worker, _) = spawn_server(&app, &[], log.path()).await;
    let pending =
        pay_with_lost_reply(&app, &app.build_hotel().create().await.hold(5..6).await, "capture")
            .await;

    drop(worker);
    app.provider.clear_faults().await;
    assert_eq!(app.get_booking(&pending).await["status"], "pending_payment");
    let _restarted = spawn_server(&app, &[], log.path()).await;

    assert_charged_once(&app, &pending, 10_000).await;
    app.audit().await;
}

/// Spawns a node whose Temporal address refuses connections until the returned guard is dropped.
async fn spawn_node_without_temporal(
    app: &TestApp,
    log: &NamedTempFile,
) -> (impl Sized + use<>, Client) {
    let closed_socket = TcpSocket::new_v4().unwrap();
    closed_socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = closed_socket.local_addr().unwrap().to_string();
    let (node, client) = spawn_server(app, &[("TEMPORAL_ADDRESS", &address)], log.path()).await;
    ((node, closed_socket), client)
}

#[tokio::test]
async fn a_node_without_temporal_leaves_time_for_others_to_claim_an_operation() {
    let (app, log) = (TestApp::start_without_worker().await, NamedTempFile::new().unwrap());
    let (_node, disconnected) = spawn_node_without_temporal(&app, &log).await;
    disconnected
        .pay(&app.build_hotel().create().await.hold(5..6).await, "visa")
        .prefer_wait(0)
        .await
        .expect_status(202);
    let has_failed = |log: &String| log.contains("the workflow will be started later");
    wait_until(async || std::fs::read_to_string(log.path()).unwrap(), has_failed).await;
    let query_epoch = async |query| -> Option<f64> {
        sqlx::query_scalar(query).fetch_optional(&mut app.connect_database().await).await.unwrap()
    };
    let next_claim_ends = async || {
        query_epoch("UPDATE operations SET check_at = 'epoch'").await;
        let end = "SELECT date_part('epoch', check_at) FROM operations WHERE check_at > 'epoch'";
        wait_until(async || query_epoch(end).await, Option::is_some).await.unwrap()
    };

    let (first, second) = (next_claim_ends().await, next_claim_ends().await);

    assert!(second - first > 5.0, "claims last 4 s, and these are {} s apart", second - first);
}

#[tokio::test]
async fn without_temporal_rooms_are_held_and_payments_stay_pending() {
    let (mut app, log) = (TestApp::start_without_worker().await, NamedTempFile::new().unwrap());
    let (_node, disconnected) = spawn_node_without_temporal(&app, &log).await;
    let hotel = disconnected.build_hotel().create().await;
    let (on_time, overdue) = (hotel.hold(5..6).await, hotel.hold(6..7).await);

    disconnected
        .pay(&on_time, "visa")
        .idempotency_key("key")
        .prefer_wait(1)
        .await
        .expect_status(202);
    disconnected.pay(&on_time, "visa").await.expect_problem(409, "OPERATION_IN_PROGRESS");
    disconnected.pay(&overdue, "visa").prefer_wait(0).await.expect_status(202);
    shift_deadlines_and_read(&app, &overdue, 661).await;
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..6, 1, 0));
    app.start_worker();

    pay_and_wait(&disconnected, &on_time, "visa").idempotency_key("key").await.expect_status(201);
    assert_charged_once(&app, &on_time, 10_000).await;
    app.wait_for_booking(&overdue, json!({"status": "expired"})).await;
    assert_eq!(app.provider.get_objects(&overdue).await["payment_intents"], json!([]));
    app.audit().await;
}

#[tokio::test]
async fn a_workflow_that_is_terminated_or_cancelled_by_hand_is_only_delayed() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let temporal = app.starter.temporal().get_client().await.unwrap();
    let workflow = |reply: &Value| {
        temporal.get_workflow_handle::<UntypedWorkflow>(get_id(&reply["operation"]).to_owned())
    };
    let waiting =
        pay_and_wait(&app, &hotel.hold(5..6).await, THREE_D_SECURE_CARD).await.expect_status(202);
    let captured = pay_with_lost_reply(&app, &hotel.hold(6..7).await, "capture").await;

    workflow(&waiting).cancel(Default::default()).await.unwrap();
    workflow(&captured).terminate(Default::default()).await.unwrap();
    app.provider.answer_challenge(&waiting, "approve").await.expect_status(303);
    app.provider.clear_faults().await;

    assert_charged_once(&app, &waiting, 10_000).await;
    assert_charged_once(&app, &captured, 10_000).await;
    let runs = async || get_column(&app.get_history(&captured).await["workflows"], "status");
    wait_until(runs, |runs| *runs == ["terminated", "completed"]).await;
    app.audit().await;
}

/// The SDK panics on every later task of a run whose cancellation cancels a timer that has fired.
#[tokio::test]
async fn cancelling_a_workflow_after_its_timer_has_fired_closes_the_run() {
    let mut app = TestApp::start().await;
    let waiting =
        pay_and_wait(&app, &app.build_hotel().create().await.hold(5..6).await, THREE_D_SECURE_CARD)
            .await
            .expect_status(202);
    let temporal = app.starter.temporal().clone();
    let client = temporal.get_client().await.unwrap();
    let workflow =
        client.get_workflow_handle::<UntypedWorkflow>(get_id(&waiting["operation"]).to_owned());
    let timers = async || {
        let history = History::fetch(&workflow).await.unwrap();
        let count = |kind| history.events().iter().filter(|it| it.event_type() == kind).count();
        (count(EventType::TimerStarted), count(EventType::TimerFired))
    };
    wait_until(timers, |(started, _)| *started > 0).await;
    app.stop_worker().await;
    wait_until(timers, |(started, fired)| started == fired).await;

    workflow.cancel(Default::default()).await.unwrap();
    app.start_worker();

    let runs = async || get_column(&app.get_history(&waiting).await["workflows"], "status");
    wait_until(runs, |runs| runs[0] != "running").await;
    app.provider.answer_challenge(&waiting, "approve").await.expect_status(303);
    assert_charged_once(&app, &waiting, 10_000).await;
    app.audit().await;
}
