//! Check-in, check-out, no-shows and walks.

use super::*;

#[tokio::test]
async fn a_guest_who_leaves_two_days_early_frees_two_nights_and_the_history_says_who_did_it() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let booking = hotel.book(1..4).await;
    let expect_rejection = async |command| {
        app.send_desk_command(&booking, command).await.expect_problem(409, "INVALID_STATE")
    };
    let too_soon = expect_rejection("check-in").await;
    assert!(
        too_soon["detail"].as_str().unwrap().contains(&format!("begins on {}", date_from_today(1)))
    );
    expect_rejection("no-show").await;
    expect_rejection("check-out").await;

    app.advance_days(1).await;
    app.create_channel_client("web")
        .await
        .post_command(&booking, "check-in", json!({}))
        .await
        .expect_problem(403, "FORBIDDEN");
    assert_eq!(
        app.send_desk_command(&booking, "check-in").await.expect_status(200)["status"],
        "checked_in"
    );
    for command in ["check-in", "no-show", "cancellation"] {
        expect_rejection(command).await;
    }
    app.advance_days(1).await;
    let leave = || {
        app.send_desk_command(&booking, "check-out")
            .idempotency_key("leave")
            .header("Roomnight-Actor", "Night Desk")
    };
    let left = leave().await.expect_status(200);

    assert_eq!([&left["status"], &left["check_out"]], ["completed", &date_from_today(0)]);
    assert!(leave().await.is_replayed());
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(-1..0, 0, 1));
    app.wait_for_provider_totals(&booking, 30_000, 20_000, 0).await;
    let events = app.get_history(&booking).await["events"].take();
    let early =
        events.as_array().unwrap().iter().find(|event| event["type"] == "booking.left_early");
    assert_eq!(early.unwrap()["actor"], "Night Desk");
    app.audit().await;
}

#[tokio::test]
async fn a_no_show_pays_its_fee_and_a_stay_that_nobody_marked_only_completes() {
    let app = TestApp::start().await;
    let hotel =
        app.build_hotel().rooms(2).plan_setting("payment", build_pay_at_hotel_terms("check_in"));
    let hotel = hotel.plan_setting("no_show", json!({"nights": 1})).create().await;
    let (absent, unmarked) = (hotel.book(0..3).await, hotel.book(0..3).await);
    app.wait_for_provider_totals(&absent, 0, 0, 1).await;

    let marked = app.send_desk_command(&absent, "no-show").await.expect_status(200);

    assert_eq!([&marked["status"], &marked["rooms"][0]["status"]], ["no_show", "no_show"]);
    assert_eq!([&marked["penalty"], &marked["paid"], &marked["balance_due"]], [10_000, 10_000, 0]);
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(0..3, 0, 1));
    app.advance_days(3).await;
    assert_eq!(app.get_booking(&unmarked).await["status"], "confirmed");
    app.advance_days(1).await;
    app.wait_for_provider_totals(&unmarked, 0, 0, 0).await;
    app.wait_for_booking(&unmarked, json!({"status": "completed", "balance_due": 30_000})).await;
    assert_eq!(app.list_open_case_types().await, ["balance_unpaid"]);
    app.cancel(&unmarked).await.expect_problem(409, "INVALID_STATE");
    app.audit().await;
}
