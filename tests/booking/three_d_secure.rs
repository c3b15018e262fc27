//! Payments that wait for the guest to complete 3-D Secure.

use super::*;

async fn start_challenge(app: &Client, hotel: &Hotel) -> Value {
    pay_and_wait(app, &hotel.hold(5..6).await, THREE_D_SECURE_CARD).await.expect_status(202)
}

#[tokio::test]
async fn an_approved_challenge_confirms_whatever_becomes_of_the_webhooks() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(4).create().await;
    for mode in ["deliver", "duplicate", "shuffle", "drop"] {
        app.provider.set_webhook_mode(mode).await;
        let pending = start_challenge(&app, &hotel).await;
        assert_eq!(get_operation(&app, &pending).await, pending["operation"]);

        app.provider.answer_challenge(&pending, "approve").await.expect_status(303);

        assert_charged_once(&app, &pending, 10_000).await;
        assert_eq!(get_operation(&app, &pending).await["next_action"], Value::Null);
    }
    app.audit().await;
}

#[tokio::test]
async fn a_denied_challenge_is_a_decline() {
    let app = TestApp::start().await;
    let hold = app.build_hotel().create().await.hold(5..6).await;
    let request = || pay_and_wait(&app, &hold, THREE_D_SECURE_CARD).idempotency_key("first");

    app.provider
        .answer_challenge(&request().await.expect_status(202), "deny")
        .await
        .expect_status(303);

    app.wait_for_booking(&hold, json!({"status": "held"})).await;
    let problem = request().await.expect_problem(402, "PAYMENT_DECLINED");
    assert_eq!(problem["decline_code"], "payment_intent_authentication_failure");
    pay_and_wait(&app, &hold, "visa").await.expect_status(201);
    assert_charged_once(&app, &hold, 10_000).await;
    app.audit().await;
}

#[tokio::test]
async fn another_card_supersedes_a_challenge_even_if_that_is_then_approved() {
    let app = TestApp::start().await;
    let hold = app.build_hotel().create().await.hold(5..6).await;
    let first = || pay_and_wait(&app, &hold, THREE_D_SECURE_CARD).idempotency_key("first");
    let abandoned = first().await.expect_status(202);
    inject_booking_fault(&app, &hold, "cancel", "unavailable", 10_000).await;

    pay_and_wait(&app, &hold, "visa").await.expect_status(201);
    app.provider.answer_challenge(&abandoned, "approve").await.expect_status(303);
    wait_for_intent_statuses(&app, &hold, &["requires_capture", "succeeded"]).await;
    app.provider.clear_faults().await;

    wait_for_intent_statuses(&app, &hold, &["canceled", "succeeded"]).await;
    assert_charged_once(&app, &hold, 10_000).await;
    assert_eq!(
        first().await.expect_problem(409, "OPERATION_ABANDONED")["booking_status"],
        "confirmed"
    );
    app.audit().await;
}

#[tokio::test]
async fn releasing_a_hold_abandons_its_challenge() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let pending = start_challenge(&app, &hotel).await;

    let released = app.delete(&format!("/holds/{}", get_id(&pending))).await.expect_status(200);

    assert_eq!(released["status"], "released");
    assert_eq!(released["operation"]["error"]["code"], "OPERATION_ABANDONED");
    assert_eq!(hotel.get_counts("std").await, BTreeMap::new());
    wait_for_intent_statuses(&app, &pending, &["canceled"]).await;
    app.audit().await;
}

async fn hold_as_guest(client: &Client, hotel: &Hotel, nights: std::ops::Range<i64>) -> Value {
    let quote = hotel
        .with_client(client)
        .request_quote(nights, json!({"guest_ref": "g1"}))
        .await
        .expect_status(201);
    client.hold_quote(&quote).await.expect_status(201)
}

#[tokio::test]
async fn a_new_hold_replaces_one_in_a_challenge_even_if_that_is_then_approved() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let first = pay_and_wait(&app, &hold_as_guest(&app, &hotel, 5..6).await, THREE_D_SECURE_CARD)
        .await
        .expect_status(202);
    inject_booking_fault(&app, &first, "cancel", "unavailable", 10_000).await;

    let second = hold_as_guest(&app, &hotel, 5..6).await;
    pay_and_wait(&app, &second, "visa").await.expect_status(201);
    app.provider.answer_challenge(&first, "approve").await.expect_status(303);
    wait_for_intent_statuses(&app, &first, &["requires_capture"]).await;
    app.provider.clear_faults().await;

    wait_for_intent_statuses(&app, &first, &["canceled"]).await;
    app.wait_for_booking(&first, json!({"status": "released", "paid": 0})).await;
    assert_charged_once(&app, &second, 10_000).await;
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..6, 0, 1));
    app.audit().await;
}

#[tokio::test]
async fn a_new_hold_and_an_approval_that_race_have_one_winner() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    for night in 5..9 {
        let hold = hold_as_guest(&app, &hotel, night..night + 1).await;
        let first = pay_and_wait(&app, &hold, THREE_D_SECURE_CARD).await.expect_status(202);
        let quote = hotel
            .request_quote(night..night + 1, json!({"guest_ref": "g1"}))
            .await
            .expect_status(201);
        let approve = app.provider.answer_challenge(&first, "approve");
        // On odd nights the hold is sent after the approval, before the workflow has pinned the
        // payment.
        let second = match night % 2 {
            0 => tokio::join!(approve, app.hold_quote(&quote)).1,
            _ => (approve.await, app.hold_quote(&quote).await).1,
        };

        if second.status == 201 {
            wait_for_intent_statuses(&app, &first, &["canceled"]).await;
            app.wait_for_booking(&first, json!({"status": "released", "paid": 0})).await;
        } else {
            second.expect_problem(409, "INVENTORY_UNAVAILABLE");
            assert_charged_once(&app, &first, 10_000).await;
        }
    }
    app.audit().await;
}

#[tokio::test]
async fn a_new_hold_replaces_neither_a_pinned_payment_nor_another_principals_hold() {
    let app = TestApp::start().await;
    let (hotel, other_site) =
        (app.build_hotel().rooms(3).create().await, app.create_channel_client("other").await);
    let theirs = pay_and_wait(
        &other_site,
        &hold_as_guest(&other_site, &hotel, 5..6).await,
        THREE_D_SECURE_CARD,
    )
    .await
    .expect_status(202);
    let pinned =
        pay_with_lost_reply(&app, &hold_as_guest(&app, &hotel, 5..6).await, "capture").await;

    hold_as_guest(&app, &hotel, 5..6).await;

    app.provider.clear_faults().await;
    app.provider.answer_challenge(&theirs, "approve").await.expect_status(303);
    assert_charged_once(&app, &theirs, 10_000).await;
    assert_charged_once(&app, &pinned, 10_000).await;
    app.audit().await;
}

#[tokio::test]
async fn a_payment_in_flight_at_a_new_hold_is_released_once_it_needs_the_guest() {
    let mut app = TestApp::start_without_worker().await;
    let hotel = app.build_hotel().rooms(4).create().await;
    let mut in_flight = Vec::new();
    for card in [THREE_D_SECURE_CARD, DECLINED_CARD, "visa"] {
        let hold = hold_as_guest(&app, &hotel, 5..6).await;
        in_flight.push(app.pay(&hold, card).prefer_wait(0).await.expect_status(202));
    }
    hold_as_guest(&app, &hotel, 5..6).await;
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..6, 4, 0));

    app.start_worker();

    for released in &in_flight[..2] {
        app.wait_for_booking(released, json!({"status": "released"})).await;
        wait_for_intent_statuses(&app, released, &["canceled"]).await;
    }
    assert_charged_once(&app, &in_flight[2], 10_000).await;
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..6, 1, 1));
    app.audit().await;
}
