//! Stay restrictions, such as closed to arrival and minimum stay.

use super::*;

fn set_restriction(hotel: &Hotel, night: i64, rule: &str, value: impl Into<Value>) -> Request {
    hotel.update_calendar(
        "rates",
        night..night + 1,
        json!({"rate_plan": "flex", rule: value.into()}),
    )
}

#[track_caller]
fn assert_violates(reply: Reply, rule: &str, night: i64) {
    let problem = reply.expect_problem(422, "RESTRICTION_VIOLATED");
    assert_eq!([&problem["restriction"], &problem["date"]], [rule, &date_from_today(night)]);
}

#[tokio::test]
async fn closed_to_arrival_bars_arriving_but_not_leaving_or_staying() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;

    set_restriction(&hotel, 31, "closed_to_arrival", true).await.expect_status(200);

    assert_violates(hotel.request_quote(31..33, json!({})).await, "closed_to_arrival", 31);
    hotel.quote(29..31).await;
    assert_eq!(hotel.quote(30..33).await["total"], 30_000);
    set_restriction(&hotel, 31, "closed_to_arrival", false).await.expect_status(200);
    hotel.quote(31..33).await;
    app.audit().await;
}

#[tokio::test]
async fn a_hold_checks_the_restrictions_again_but_keeps_the_price() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let quote = hotel.quote(5..7).await;

    set_restriction(&hotel, 7, "closed_to_departure", true).await.expect_status(200);
    set_restriction(&hotel, 5, "amount", 99_000).await.expect_status(200);

    assert_violates(app.hold_quote(&quote).await, "closed_to_departure", 7);
    assert_violates(app.pay(&quote, "visa").await, "closed_to_departure", 7);
    assert!(hotel.get_counts("std").await.is_empty());
    set_restriction(&hotel, 7, "closed_to_departure", false).await.expect_status(200);
    assert_eq!(app.hold_quote(&quote).await.expect_status(201)["total"], 20_000);
    app.audit().await;
}

#[tokio::test]
async fn a_change_is_checked_again_and_a_hold_already_taken_is_not() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let hold = hotel.hold(5..7).await;
    set_restriction(&hotel, 5, "stop_sell", true).await.expect_status(200);
    let booking = app.pay(&hold, "visa").prefer_wait(60).await.expect_status(201);
    let longer = app.quote_change(&booking, Hotel::build_dates(5..8)).await.expect_status(201);

    set_restriction(&hotel, 7, "stop_sell", true).await.expect_status(200);

    assert_violates(app.modify(&booking, &longer, "visa").await, "stop_sell", 7);
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..7, 0, 1));
    app.audit().await;
}

#[tokio::test]
async fn an_update_keeps_the_other_restrictions_and_may_not_contradict_them() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    set_restriction(&hotel, 5, "min_stay_arrival", 3).await.expect_status(200);
    set_restriction(&hotel, 5, "max_days_ahead", 30).await.expect_status(200);
    set_restriction(&hotel, 5, "amount", 11_000).await.expect_status(200);

    set_restriction(&hotel, 5, "max_stay", 2).await.expect_invalid_field("updates");

    let rates = app
        .get(&hotel.path(&format!("/rates?from={0}&through={0}", date_from_today(5))))
        .await
        .expect_status(200);
    let rate = json!({"room_type": "std", "rate_plan": "flex", "date": date_from_today(5), "amount": 11_000, "min_stay_arrival": 3, "max_days_ahead": 30});
    assert_eq!(rates["nights"], json!([rate]));
    app.audit().await;
}
