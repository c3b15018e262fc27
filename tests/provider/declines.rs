//! What counts as a declined card, and how many a booking takes.

use super::*;

#[tokio::test]
async fn five_declines_close_every_path_that_takes_a_card_and_open_a_case() {
    let fixture =
        HotelFixture::start(|hotel| hotel.plan_setting("payment", json!({"type": "pay_at_hotel"})))
            .await;
    let booking = fixture.book(5..6, "visa").await;
    let pay = |card: &str, amount: i64, save_card: bool| {
        let method = format!("pm_card_{card}");
        let body = json!({"amount": amount, "payment_method": method, "save_card": save_card});
        fixture.send_command(&booking, "payments", body)
    };
    for (amount, save_card) in [(100, false), (0, true), (100, true), (100, false), (0, true)] {
        assert_eq!(fixture.list_cases("").await, json!([]));
        pay(DECLINED_CARD, amount, save_card).await.expect_problem(402, "PAYMENT_DECLINED");
    }
    fixture.wait_until_idle().await;
    let call_count = fixture.provider.count_calls("POST").await;

    let rejection = pay("visa", 100, false).await;

    let retry_after: u64 = rejection.headers["Retry-After"].to_str().unwrap().parse().unwrap();
    assert!((DAY_SECONDS - 600..=DAY_SECONDS).contains(&retry_after), "{retry_after}");
    rejection.expect_problem(429, "TOO_MANY_DECLINES");
    pay("visa", 0, true).await.expect_problem(429, "TOO_MANY_DECLINES");
    assert_eq!(fixture.provider.count_calls("POST").await, call_count);
    assert_eq!(fixture.list_open_case_types().await, ["too_many_declines"]);
    let cash = json!({"amount": 100, "external": true, "reference": "till 1"});
    fixture.send_command(&booking, "payments", cash).await.expect_status(201);
    fixture.audit().await;
}

#[tokio::test]
async fn declined_changes_count_toward_the_limit_for_a_day() {
    let fixture = HotelFixture::start(|hotel| hotel).await;
    let booking = fixture.book(5..6, "visa").await;
    for _ in 0..5 {
        fixture
            .change_dates(&booking, 5..7, DECLINED_CARD)
            .await
            .expect_problem(402, "PAYMENT_DECLINED");
    }

    fixture.change_dates(&booking, 5..7, "visa").await.expect_problem(429, "TOO_MANY_DECLINES");
    fixture.change_dates(&booking, 6..7, "visa").await.expect_status(200);

    fixture.wait_until_idle().await;
    fixture
        .execute_sql("UPDATE operations SET requested_at = requested_at - interval '1 day'")
        .await;
    fixture.change_dates(&booking, 5..7, "visa").await.expect_status(200);
    fixture.audit().await;
}

#[tokio::test]
async fn a_fault_of_the_account_is_no_decline_and_uses_up_no_attempt() {
    let fixture = HotelFixture::start(|hotel| hotel).await;
    let hold = fixture.hotel.hold(5..6).await;

    for call in ["create", "confirm", "create", "confirm", "create", "confirm"] {
        fixture.inject_fault(call, "account_error", 1).await;
        let problem =
            fixture.pay(&hold, "visa").prefer_wait(60).await.expect_problem(502, "PROVIDER_ERROR");
        assert_eq!(problem["booking_status"], "held");
        assert!(problem["detail"].as_str().unwrap().contains("testmode_charges_only"));
    }
    fixture.pay(&hold, "unknown").prefer_wait(60).await.expect_problem(422, "PROVIDER_ERROR");

    assert_eq!(fixture.list_events(&hold, "payment.declined").await, json!([]));
    let declined = fixture
        .pay(&hold, DECLINED_CARD)
        .prefer_wait(60)
        .await
        .expect_problem(402, "PAYMENT_DECLINED");
    assert_eq!(declined["booking_status"], "held");
    fixture.pay(&hold, "visa").prefer_wait(60).await.expect_status(201);
    fixture.audit().await;
}
