//! Deposits, saved cards and collecting the balance.

use super::*;

#[tokio::test]
async fn a_deposit_in_euros_and_a_balance_in_dollars_are_refunded_in_those_currencies() {
    let app = TestApp::start().await;
    let hotel = app
        .build_hotel()
        .price(12_000)
        .plan_setting("payment", build_deposit_terms(json!("desk")))
        .create()
        .await;
    assert_eq!(hotel.quote(5..8).await["due_now"], 10_800);
    let booking = hotel.book(5..8).await;
    assert_eq!([&booking["paid"], &booking["balance_due"]], [10_800, 25_200]);
    assert_eq!(booking["saved_card"]["last4"], "4242");
    let pay = |body| app.post_command(&booking, "payments", body).prefer_wait(60);
    let in_dollars = || pay(json!({"amount": 25_200, "pay_currency": "USD"}));
    let set_rate = |rate| app.put("/exchange-rates/EUR/USD", json!({"rate": rate}));
    pay(json!({"amount": 25_201})).await.expect_invalid_field("amount");
    in_dollars().await.expect_invalid_field("pay_currency");
    set_rate("1.085").await.expect_status(201);

    let paid = in_dollars().idempotency_key("rest").await.expect_status(201);
    assert!(in_dollars().idempotency_key("rest").await.is_replayed());
    set_rate("2").await.expect_status(200);
    let goodwill = json!({"amount": 30_000, "reason": "flood"});
    app.post_command(&booking, "refunds", goodwill).prefer_wait(60).await.expect_status(201);

    let second = &paid["payments"][1];
    assert_eq!([&second["provider_amount"], &paid["balance_due"]], [27_342, 0]);
    assert_eq!([&second["provider_currency"], &second["rate"]], ["USD", "1.085"]);
    let refunds = app.provider.get_objects(&booking).await["refunds"].take();
    let mut refunds: Vec<_> =
        get_column(&refunds, "currency").into_iter().zip(get_column(&refunds, "amount")).collect();
    refunds.sort_by_key(|(currency, _)| currency.to_string());
    assert_eq!(json!(refunds), json!([["eur", 4_800], ["usd", 27_342]]));
    app.audit().await;
}

#[tokio::test]
async fn a_scheduled_balance_follows_a_change_and_a_cancellation() {
    let app = TestApp::start().await;
    let terms = build_deposit_terms(json!({"days_before": 7}));
    let hotel = app.build_hotel().rooms(3).plan_setting("payment", terms).create().await;
    assert_eq!(hotel.quote(5..6).await["due_now"], 10_000, "its day has come already");
    let [kept, moved, cancelled] =
        [hotel.book(10..11).await, hotel.book(10..11).await, hotel.book(10..11).await];
    let later = app.quote_change(&moved, Hotel::build_dates(20..22)).await.expect_status(201);
    assert_eq!(later["change"]["amount_due"], 3_000);
    let on_the_saved_card = json!({"quote_id": get_id(&later)});
    app.post_command(&moved, "modifications", on_the_saved_card)
        .prefer_wait(60)
        .await
        .expect_status(200);
    app.cancel(&cancelled).prefer_wait(60).await.expect_status(200);

    app.advance_days(4).await;
    app.wait_for_provider_totals(&kept, 10_000, 0, 0).await;
    assert_eq!(app.get_booking(&moved).await["balance_due"], 14_000);
    app.advance_days(10).await;

    app.wait_for_provider_totals(&moved, 20_000, 0, 0).await;
    app.wait_for_provider_totals(&cancelled, 3_000, 3_000, 0).await;
    app.wait_for_booking(&kept, json!({"status": "completed", "balance_due": 0})).await;
    app.audit().await;
}

#[tokio::test]
async fn a_card_that_requires_authentication_is_tried_three_times_and_the_stay_remains_unpaid() {
    let app = TestApp::start().await;
    let terms = json!({"type": "pay_at_hotel", "balance": {"days_before": 20}});
    let hotel = app.build_hotel().plan_setting("payment", terms).create().await;
    let prompt = app
        .pay(&hotel.hold(22..23).await, "authenticationRequired")
        .prefer_wait(60)
        .await
        .expect_status(202);
    app.provider.answer_challenge(&prompt, "approve").await.expect_status(303);
    let booking =
        app.wait_for_booking(&prompt, json!({"status": "confirmed", "payments": []})).await;

    for tries in [1, 2, 3, 3] {
        app.advance_days(3).await;
        let failed = async || get_column(&app.get_booking(&booking).await["payments"], "status");
        wait_until(failed, |statuses| *statuses == vec!["failed"; tries]).await;
    }

    let cases = app.get("/cases").await.expect_status(200)["items"].take();
    assert_eq!(get_column(&cases, "type"), ["card_failed"]);
    let summary = cases[0]["summary"].as_str().unwrap();
    assert!(summary.contains("(authentication required). After 3 tries"), "{summary}");
    app.wait_for_booking(
        &booking,
        json!({"status": "confirmed", "paid": 0, "balance_due": 10_000}),
    )
    .await;
    let another = json!({"amount": 0, "payment_method": "pm_card_visa", "save_card": true});
    app.post_command(&booking, "payments", another).prefer_wait(60).await.expect_status(201);
    app.wait_for_provider_totals(&booking, 10_000, 0, 0).await;
    assert_eq!(app.list_open_case_types().await, [""; 0]);
    app.audit().await;
}

#[tokio::test]
async fn a_card_is_authorized_before_arrival_and_after_expiry_and_is_captured_at_check_in() {
    let app = TestApp::start().await;
    let hotel = app
        .build_hotel()
        .rooms(2)
        .plan_setting("payment", build_pay_at_hotel_terms("check_in"))
        .create()
        .await;
    let booking = hotel.book(5..7).await;
    app.send_desk_command(&booking, "check-in").await.expect_problem(409, "INVALID_STATE");
    let statuses = async || get_column(&app.get_booking(&booking).await["payments"], "status");
    assert_eq!(statuses().await, [""; 0]);

    app.advance_days(4).await;
    app.wait_for_provider_totals(&booking, 0, 0, 1).await;
    app.provider.advance_clock(8 * 86_400).await;
    wait_until(statuses, |statuses| *statuses == ["voided", "authorized"]).await;
    app.advance_days(1).await;
    let arrived = app.send_desk_command(&booking, "check-in").await.expect_status(200);

    assert_eq!([&arrived["paid"], &arrived["balance_due"]], [20_000, 0]);
    assert_eq!(get_column(&arrived["payments"], "status"), ["voided", "captured"]);

    // Without a webhook, the capture detects that the authorization expired, and the card is
    // charged again.
    app.provider.set_webhook_mode("drop").await;
    let unnotified = hotel.book(0..1).await;
    app.wait_for_provider_totals(&unnotified, 0, 0, 1).await;
    app.provider.advance_clock(8 * 86_400).await;
    app.send_desk_command(&unnotified, "check-in").await.expect_status(200);
    app.wait_for_provider_totals(&unnotified, 10_000, 0, 0).await;
    app.audit().await;
}

#[tokio::test]
async fn penalties_are_charged_to_the_saved_card_and_cash_is_refunded_manually() {
    let app = TestApp::start().await;
    let hotel =
        app.build_hotel().rooms(3).plan_setting("payment", build_pay_at_hotel_terms("desk"));
    let hotel =
        hotel.plan_setting("cancellation", json!([{"penalty": {"nights": 1}}])).create().await;
    let (by_card, in_cash) = (hotel.book(5..8).await, hotel.book(5..8).await);
    let bad_card = app
        .pay(&hotel.hold(5..8).await, "chargeCustomerFail")
        .prefer_wait(60)
        .await
        .expect_status(201);
    let cash = json!({"amount": 30_000, "external": true, "reference": "till 2"});
    let web_tier = app.create_channel_client("web").await;
    web_tier
        .post_command(&in_cash, "payments", cash.clone())
        .await
        .expect_problem(403, "FORBIDDEN");
    assert_eq!(
        app.post_command(&in_cash, "payments", cash).await.expect_status(201)["balance_due"],
        0
    );

    for booking in [&by_card, &in_cash, &bad_card] {
        app.cancel(booking).prefer_wait(60).await.expect_status(200);
        app.wait_until_idle().await;
    }

    app.wait_for_provider_totals(&by_card, 10_000, 0, 0).await;
    assert_eq!(app.list_open_case_types().await, ["refund_failed", "card_failed"]);
    let owed =
        app.wait_for_booking(&in_cash, json!({"penalty": 10_000, "refund_due": 20_000})).await;
    let refund = |action| format!("refunds/{}/{action}", get_id(&owed["refunds"][0]));
    app.post_command(&in_cash, &refund("retry"), json!({}))
        .await
        .expect_problem(409, "INVALID_STATE");
    app.post_command(&in_cash, &refund("settle"), json!({"reference": "till 2"}))
        .await
        .expect_status(200);
    let late = json!({"amount": 10_000, "payment_method": "pm_card_visa"});
    app.post_command(&bad_card, "payments", late).prefer_wait(60).await.expect_status(201);
    assert_eq!(app.list_open_case_types().await, [""; 0]);
    app.audit().await;
}
