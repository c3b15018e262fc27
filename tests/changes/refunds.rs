//! Refunds: several, partial, retried, and never sent twice.

use super::fixture::*;

/// Waits until a `send_refund` activity of `booking` has had more than two attempts.
async fn wait_for_refund_retries(fixture: &HotelFixture, booking: &Value) {
    let attempts = async || {
        let history = fixture.get_history(booking).await;
        let runs = history["workflows"].as_array().unwrap().iter();
        let steps = runs.flat_map(|run| run["steps"].as_array().unwrap());
        steps
            .filter(|step| step["name"] == "send_refund")
            .filter_map(|it| it["attempts"].as_u64())
            .max()
    };
    wait_until(attempts, |attempts| *attempts > Some(2)).await;
}

#[tokio::test]
async fn refunds_draw_on_the_newest_payment_until_nothing_is_left() {
    let fixture = HotelFixture::start(|hotel| hotel).await;
    let booking = fixture.book(5..7, "visa").await;
    let changed = fixture.change_dates(&booking, 5..8, "visa").await.expect_status(200);
    let (older, newer) = (get_id(&changed["payments"][0]), get_id(&changed["payments"][1]));

    for amount in [4000, 4000, 7000] {
        fixture
            .refund(&booking, amount)
            .header("Roomnight-Actor", "Night Desk")
            .await
            .expect_status(201);
    }
    fixture.refund(&booking, 15_001).await.expect_problem(422, "REFUND_EXCEEDS_PAID");
    fixture.cancel(&booking).await.expect_status(200);

    let parts = [(newer, 4000), (newer, 4000), (newer, 2000), (older, 5000), (older, 15_000)];
    let parts = parts.map(|(payment, amount)| json!({"payment_id": payment, "amount": amount}));
    let expected = json!({"credited": 15_000, "refunded": 30_000, "refunds": parts});
    assert_json_includes(&fixture.get_booking_when_idle(&booking).await, expected);
    let given = fixture.list_events(&booking, "booking.credited").await;
    assert_json_includes(
        &given[0],
        json!({"actor": "Night Desk", "amount": 4000, "detail": "noise"}),
    );
    assert_eq!(fixture.provider.get_totals(&booking).await, build_totals(30_000, 30_000));
    fixture.audit().await;
}

#[tokio::test]
async fn a_refund_is_made_once_whatever_becomes_of_the_call() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let faults = [("error_applied", 1), ("drop_reply", 1), ("unavailable", 2), ("rate_limit", 1)];
    for (effect, times) in faults {
        let booking = fixture.book(5..6, "visa").await;
        fixture.inject_fault("refund", effect, times).await;

        for _ in 0..2 {
            let refunded =
                fixture.refund(&booking, 3000).idempotency_key("k").await.expect_status(201);
            assert_json_includes(
                &refunded,
                json!({"refunded": 3000, "refunds": [{"status": "succeeded"}]}),
            );
        }

        assert_eq!(fixture.list_provider_refunds(&booking).await, [3000], "{effect}");
    }
    fixture.audit().await;
}

#[tokio::test]
async fn a_refund_that_was_made_is_not_made_again_under_a_pruned_key() {
    let mut fixture = HotelFixture::start_without_webhooks().await;
    let booking = fixture.book(5..6, "visa").await;
    fixture.app.stop_worker().await;
    fixture.refund(&booking, 3000).prefer_wait(0).await.expect_status(202);

    // This simulates a worker that sent the refund and crashed before it recorded the reply.
    let stored = fixture.load_stored_booking(&booking).await;
    let (refund, intent) = (&stored.refunds[0], get_intent_id(&booking).parse().unwrap());
    let task = stored.to_operation_ref(refund.operation_id.unwrap());
    fixture.stripe.create_refund(task, refund, &intent, stored.currency).await.unwrap();
    fixture.provider.advance_clock(2 * DAY_SECONDS).await;
    fixture.app.start_worker();

    assert_json_includes(
        &fixture.get_booking_when_idle(&booking).await,
        json!({"refunded": 3000, "refund_due": 0}),
    );
    assert_eq!(fixture.list_provider_refunds(&booking).await, [3000]);
    fixture.audit().await;
}

#[tokio::test]
async fn a_saved_500_keeps_a_refund_pending_with_a_case_until_its_key_is_gone() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let booking = fixture.book(5..6, "visa").await;
    fixture.inject_fault("refund", "error_saved", 1).await;

    assert_eq!(fixture.cancel(&booking).await.expect_status(200)["status"], "cancelled");
    wait_for_refund_retries(&fixture, &booking).await;
    fixture
        .execute_sql(
            "UPDATE operations SET requested_at = now() - interval '1 hour', check_at = now()
        WHERE state = 'open'",
        )
        .await;

    wait_until(
        async || fixture.list_open_case_types().await,
        |cases| cases == &["operation_overdue"],
    )
    .await;
    assert_json_includes(
        &fixture.get_booking(&booking).await["refunds"],
        json!([{"status": "pending"}]),
    );
    assert_eq!(fixture.provider.get_totals(&booking).await, build_totals(10_000, 0));

    fixture.provider.advance_clock(2 * DAY_SECONDS).await;
    wait_until(async || fixture.list_open_case_types().await, Vec::is_empty).await;
    assert_eq!(fixture.list_provider_refunds(&booking).await, [10_000]);
    fixture.audit().await;
}

#[tokio::test]
async fn a_refund_that_fails_later_is_still_owed_until_retried_or_settled() {
    let fixture = HotelFixture::start(|hotel| hotel).await;
    let booking = fixture.book(5..6, "refundFail").await;
    fixture.cancel(&booking).await.expect_status(200);
    let refunded = fixture.get_booking_when_idle(&booking).await;
    assert_eq!(refunded["refunded"], 10_000);
    let path = |action| format!("refunds/{}/{action}", get_id(&refunded["refunds"][0]));
    let fails = async || {
        fixture.provider.advance_clock(DAY_SECONDS).await;
        let owed = json!({"status": "cancelled", "refunded": 0, "refund_due": 10_000});
        assert_json_includes(
            &fixture.wait_for_booking(&booking, owed).await["refunds"],
            json!([{"status": "failed"}]),
        );
        assert_eq!(fixture.list_open_case_types().await, ["refund_failed"]);
    };

    fails().await;
    let retried =
        fixture.send_command(&booking, &path("retry"), json!({})).await.expect_status(200);
    assert_json_includes(&retried, json!({"refunded": 10_000, "credited": 0}));
    assert_eq!(fixture.list_cases("").await, json!([]));
    fails().await;
    let settled =
        fixture.send_command(&booking, &path("settle"), json!({"reference": "wire 7"})).await;

    let refunds = json!([{"status": "settled", "reference": "wire 7"}]);
    assert_json_includes(
        &settled.expect_status(200),
        json!({"refunded": 10_000, "refunds": refunds}),
    );
    fixture
        .send_command(&booking, &path("retry"), json!({}))
        .await
        .expect_problem(409, "INVALID_STATE");
    assert_eq!(fixture.list_cases("").await, json!([]));
    assert_eq!(fixture.provider.get_totals(&booking).await, build_totals(10_000, 0));
    fixture.audit().await;
}

#[tokio::test]
async fn a_refund_made_in_the_dashboard_first_is_not_made_again() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let booking = fixture.book(5..8, "visa").await;
    fixture.refund_in_dashboard(get_intent_id(&booking), 12_000).await;

    fixture.cancel(&booking).await.expect_status(200);

    assert_json_includes(
        &fixture.get_booking_when_idle(&booking).await,
        json!({"refunded": 30_000, "credited": 0}),
    );
    assert_eq!(fixture.list_provider_refunds(&booking).await, [12_000, 18_000]);
    assert_eq!(fixture.list_open_case_types().await, ["external_refund"]);
    fixture.audit().await;
}

#[tokio::test]
async fn a_refund_reaches_the_provider_in_its_units() {
    let app = TestApp::start().await;
    for (currency, refunded) in [("JPY", 3330), ("KWD", 3330), ("UGX", 333_000)] {
        let booking =
            app.build_hotel().setting("currency", currency).create().await.book(5..6).await;

        let reply =
            app.post_command(&booking, "refunds", build_goodwill(3330)).prefer_wait(60).await;

        assert_eq!(reply.expect_status(201)["refunded"], 3330);
        assert_eq!(app.provider.get_totals(&booking).await.refunded, refunded, "{currency}");
    }
    app.audit().await;
}

#[tokio::test]
async fn a_refund_is_not_settled_during_a_dispute_even_before_the_ledger_records_the_dispute() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let booking = fixture.book(5..6, "createDispute").await;
    fixture.cancel(&booking).await.expect_status(200);
    let path = format!(
        "refunds/{}/settle",
        get_id(&fixture.get_booking_when_idle(&booking).await["refunds"][0])
    );
    let settle = || fixture.send_command(&booking, &path, json!({"reference": "wire 7"}));

    settle().await.expect_problem(409, "INVALID_STATE");
    fixture.reconcile().await;
    settle().await.expect_problem(409, "INVALID_STATE");
    fixture.close_dispute(&booking, "lost").await;
    fixture.reconcile().await;

    assert_json_includes(
        &fixture.get_booking(&booking).await,
        json!({"refunded": 10_000, "refund_due": 0, "balance_due": 0}),
    );
    fixture.audit().await;
}
