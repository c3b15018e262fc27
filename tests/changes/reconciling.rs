//! Reconciliation, with the provider's webhooks dropped.

use futures::future::join_all;

use super::fixture::*;

/// Authorizes 5000 directly at the provider, and returns the intent's id.
async fn authorize_intent(fixture: &HotelFixture, metadata: &[(&str, &str)]) -> String {
    let form = [
        ("amount", "5000"),
        ("currency", "eur"),
        ("payment_method", "pm_card_visa"),
        ("allowed_payment_method_types[]", "card"),
        ("capture_method", "manual"),
    ];
    let created = fixture.provider.post("/payment_intents", &[&form, metadata].concat()).await;
    let intent = get_id(&created.expect_status(200)).to_owned();
    fixture
        .provider
        .post(&format!("/payment_intents/{intent}/confirm"), &[])
        .await
        .expect_status(200);
    intent
}

async fn charge_intent(fixture: &HotelFixture, metadata: &[(&str, &str)]) -> String {
    let intent = authorize_intent(fixture, metadata).await;
    fixture
        .provider
        .post(&format!("/payment_intents/{intent}/capture"), &[])
        .await
        .expect_status(200);
    intent
}

#[tokio::test]
async fn reconciliation_records_a_refund_that_succeeds_or_fails_later() {
    let fixture = HotelFixture::start_without_webhooks().await;
    for (card, event, account) in [
        ("pendingRefund", "refund.succeeded", json!({"refunded": 3000, "refund_due": 0})),
        ("refundFail", "refund.failed", json!({"refunded": 0, "refund_due": 3000})),
    ] {
        let booking = fixture.book(5..6, card).await;
        fixture.refund(&booking, 3000).await.expect_status(201);
        assert_eq!(fixture.reconcile().await, json!([]));

        fixture.provider.advance_clock(DAY_SECONDS).await;

        let finding = json!({"booking_id": get_id(&booking), "event": event, "amount": 3000});
        assert_json_includes(&fixture.reconcile().await, json!([finding]));
        assert_json_includes(&fixture.get_booking(&booking).await, account);
    }
    assert_eq!(fixture.list_open_case_types().await, ["refund_failed"]);
    fixture.audit().await;
}

#[tokio::test]
async fn a_lost_dispute_is_owed_until_it_is_written_off() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let booking = fixture.book(5..7, "createDispute").await;
    assert_eq!(get_column(&fixture.reconcile().await, "event"), ["dispute.opened"]);
    assert_eq!(fixture.list_open_case_types().await, ["dispute"]);

    fixture.close_dispute(&booking, "lost").await;

    assert_eq!(get_column(&fixture.reconcile().await, "event"), ["dispute.lost"]);
    let owing = json!({"status": "confirmed", "refunded": 20_000, "balance_due": 20_000});
    assert_json_includes(&fixture.get_booking(&booking).await, owing);
    assert_eq!(fixture.list_open_case_types().await, ["dispute_lost"]);
    fixture.send_command(&booking, "credits", build_goodwill(20_000)).await.expect_status(201);
    assert_eq!(fixture.list_cases("").await, json!([]));
    fixture.audit().await;
}

#[tokio::test]
async fn a_disputed_cancellation_is_paid_back_once_whoever_wins() {
    let fixture = HotelFixture::start_without_webhooks().await;
    for (outcome, refunded_by_us) in [("won", 10_000), ("lost", 0)] {
        let booking = fixture.book(5..6, "createDispute").await;
        fixture.cancel(&booking).await.expect_status(200);
        let refund = fixture.get_booking_when_idle(&booking).await["refunds"][0].take();
        assert_json_includes(
            &refund,
            json!({"status": "failed", "failure_reason": "charge_disputed"}),
        );

        fixture.close_dispute(&booking, outcome).await;
        assert_eq!(fixture.reconcile().await[0]["event"], format!("dispute.{outcome}"));
        let retry = fixture
            .send_command(&booking, &format!("refunds/{}/retry", get_id(&refund)), json!({}))
            .await;

        assert_eq!(retry.status, if outcome == "won" { 200 } else { 409 });
        let balanced = json!({"refunded": 10_000, "refund_due": 0, "balance_due": 0});
        assert_json_includes(&fixture.get_booking(&booking).await, balanced);
        assert_eq!(
            fixture.provider.get_totals(&booking).await,
            build_totals(10_000, refunded_by_us)
        );
        assert_eq!(fixture.list_cases("").await, json!([]));
    }
    fixture.audit().await;
}

#[tokio::test]
async fn a_capture_for_a_failed_operation_is_refunded() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let hold = fixture.hotel.hold(5..6).await;
    fixture
        .pay(&hold, "visa_chargeDeclined")
        .prefer_wait(60)
        .await
        .expect_problem(402, "PAYMENT_DECLINED");
    let failed = fixture.get_booking_when_idle(&hold).await["operation"].take();
    let tag =
        [("metadata[booking_id]", get_id(&hold)), ("metadata[operation_id]", get_id(&failed))];

    charge_intent(&fixture, &tag).await;
    let events = get_column(&fixture.reconcile().await, "event");
    assert_eq!(events, ["payment.captured", "refund.requested"]);
    fixture.wait_until_idle().await;
    authorize_intent(&fixture, &tag).await;
    assert_eq!(get_column(&fixture.reconcile().await, "event"), ["payment.voided"]);

    assert_eq!(fixture.provider.get_totals(&hold).await, build_totals(5000, 5000));
    let confirmed = fixture.pay(&hold, "visa").prefer_wait(60).await.expect_status(201);
    assert_json_includes(&confirmed, json!({"paid": 15_000, "refunded": 5000, "balance_due": 0}));
    fixture.audit().await;
}

#[tokio::test]
async fn an_unknown_payment_is_a_case_and_a_foreign_one_is_left_alone() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let foreign = charge_intent(&fixture, &[("metadata[booking_id]", "42")]).await;
    fixture.refund_in_dashboard(&foreign, 1000).await;
    let blocked = authorize_intent(&fixture, &[]).await;
    let unknown =
        charge_intent(&fixture, &[("metadata[booking_id]", "bk_lost_in_a_restore")]).await;

    let finding = json!({"intent_id": unknown, "event": null, "amount": 5000});
    assert_json_includes(&fixture.reconcile().await, json!([finding]));
    assert_eq!(fixture.reconcile().await, json!([]));

    assert_json_includes(
        &fixture.list_cases("").await,
        json!([{"type": "unknown_payment", "subject": unknown}]),
    );
    let refunds = fixture.provider.get("/refunds").await.expect_status(200);
    assert_eq!(get_column(&refunds["data"], "amount"), [1000]);
    let blocked =
        fixture.provider.get(&format!("/payment_intents/{blocked}")).await.expect_status(200);
    assert_eq!(blocked["status"], "requires_capture");

    fixture.refund_in_dashboard(&unknown, 5000).await;
    fixture.reconcile().await;
    assert_eq!(fixture.list_cases("").await, json!([]));
    fixture.audit().await;
}

#[tokio::test]
async fn reconciliation_defers_a_booking_with_work_in_flight() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let booking = fixture.book(5..6, "visa").await;
    let waiting =
        fixture.change_dates(&booking, 5..7, "threeDSecure2Required").await.expect_status(202);
    fixture.refund_in_dashboard(get_intent_id(&booking), 3000).await;

    assert_json_includes(
        &fixture.get_reconciliation_report().await,
        json!({"findings": [], "intents_deferred": 1}),
    );
    fixture.provider.answer_challenge(&waiting, "approve").await.expect_status(303);
    fixture.wait_until_idle().await;

    let events = get_column(&fixture.reconcile().await, "event");
    assert_eq!(events, ["refund.external", "booking.credited"]);
    let expected = json!({"paid": 20_000, "credited": 3000, "refunded": 3000, "balance_due": 0});
    assert_json_includes(&fixture.get_booking(&booking).await, expected);
    fixture.audit().await;
}

#[tokio::test]
async fn reconciliation_paginates_under_a_rate_limit_and_rereads_only_intents_with_events() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let (busy, quiet) = (fixture.book(5..6, "visa").await, fixture.book(5..6, "visa").await);
    fixture.refund_in_dashboard(get_intent_id(&busy), 3000).await;
    // After that refund, add more than one page of events and more than one batch of intents.
    fixture.provider.set_limits(json!({})).await;
    join_all((0..55).map(|_| charge_intent(&fixture, &[]))).await;
    join_all((0..22).map(|_| authorize_intent(&fixture, &[("metadata[booking_id]", "bk_lost")])))
        .await;
    fixture.provider.set_live_limits().await;
    fixture.inject_fault("retrieve", "rate_limit", 2).await;

    let report = fixture.get_reconciliation_report().await;

    assert_json_includes(
        &report,
        json!({"event_pages": 2, "intents_read": 23, "is_complete": true}),
    );
    assert_eq!(fixture.list_cases("?type=unknown_payment").await.as_array().unwrap().len(), 22);
    assert_eq!(fixture.get_booking(&busy).await["credited"], 3000);
    assert_eq!(fixture.get_booking(&quiet).await, quiet);

    fixture.provider.advance_clock(8 * DAY_SECONDS).await;
    fixture.reconcile().await;
    assert_eq!(fixture.list_open_case_types().await, ["external_refund"]);
    fixture.audit().await;
}

#[tokio::test]
async fn a_payment_that_cannot_be_read_blocks_no_other_payment() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let (stuck, other) = (fixture.book(5..6, "visa").await, fixture.book(5..6, "visa").await);
    for booking in [&stuck, &other] {
        fixture.refund_in_dashboard(get_intent_id(booking), 3000).await;
    }
    let outage = json!({"call": "retrieve", "effect": "unavailable", "times": UNTIL_CLEARED, "booking_id": get_id(&stuck)});
    fixture.provider.inject_fault(outage).await;

    let report = fixture.get_reconciliation_report().await;
    assert_eq!(get_column(&report["findings"], "booking_id"), [get_id(&other); 2]);
    assert!(report["unread"][get_intent_id(&stuck)].is_string(), "{report}");

    fixture.provider.clear_faults().await;
    assert_eq!(get_column(&fixture.reconcile().await, "booking_id"), [get_id(&stuck); 2]);
    fixture.audit().await;
}

#[tokio::test]
async fn the_worker_schedules_reconciliation() {
    let mut fixture = HotelFixture::start_without_webhooks().await;
    let booking = fixture.book(5..6, "visa").await;
    fixture.app.stop_worker().await;
    fixture.refund_in_dashboard(get_intent_id(&booking), 3000).await;

    let interval = std::time::Duration::from_secs(3);
    let worker =
        roomnight_worker::Worker::new(fixture.starter.clone(), fixture.stripe.clone(), interval);
    let stop = tokio_util::sync::CancellationToken::new();
    let worker = tokio::spawn(worker.unwrap().run(stop.clone()));

    fixture.wait_for_booking(&booking, json!({"credited": 3000})).await;
    stop.cancel();
    worker.await.unwrap().unwrap();
    fixture.app.start_worker();
    fixture.audit().await;
}
