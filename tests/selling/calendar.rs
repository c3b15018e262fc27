//! Closed dates, dates without a price, and clearing a date's own count or price.

use super::*;

#[tokio::test]
async fn a_night_that_is_closed_on_all_plans_stays_closed_when_the_plans_change() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let set_rates = async |plan: &str, nights, mut fields: Value| {
        fields["rate_plan"] = plan.into();
        hotel.update_calendar("rates", nights, fields).await.expect_status(200);
    };
    let derived = json!({"name": "Saver", "derived": {"from": "flex", "percent": "-10"}});
    hotel.put("rate-plans/saver", derived).await.expect_status(201);
    hotel.put("rate-plans/unpriced", json!({"name": "Unpriced"})).await.expect_status(201);
    hotel.put("rate-plans/firm", json!({"name": "Firm"})).await.expect_status(201);
    set_rates("firm", 0..9, json!({"amount": 9000})).await;
    set_rates("flex", 5..7, json!({"stop_sell": true})).await;
    set_rates("firm", 5..6, json!({"stop_sell": true})).await;
    for plan in ["flex", "firm"] {
        set_rates(plan, 7..8, json!({"closed_to_arrival": true})).await;
    }

    // One plan is new, and the other stops following its closed parent.
    for (plan, status) in [("new", 201), ("saver", 200)] {
        hotel.put(&format!("rate-plans/{plan}"), json!({"name": plan})).await.expect_status(status);
        set_rates(plan, 0..9, json!({"amount": 8000})).await;

        let rooms = json!({"rooms": [{"room_type": "std", "rate_plan": plan, "adults": 2}]});
        for (nights, restriction) in [(5..6, "stop_sell"), (7..8, "closed_to_arrival")] {
            let reply = hotel.request_quote(nights, rooms.clone()).await;
            assert_eq!(
                reply.expect_problem(422, "RESTRICTION_VIOLATED")["restriction"],
                restriction
            );
        }
        hotel.request_quote(6..7, rooms).await.expect_status(201);
    }
    app.audit().await;
}

#[tokio::test]
async fn a_plan_without_a_price_says_so_and_has_no_waitlist() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let clear = json!({"rate_plan": "flex", "clear_amount": true});
    hotel.update_calendar("rates", 6..7, clear).await.expect_status(200);

    let problem = expect_sold_out(&hotel, 5..7).await;

    assert_eq!(problem["detail"], format!("no price is set for {}", date_from_today(6)));
    assert_eq!(problem["unpriced_nights"], json!([date_from_today(6)]));
    hotel.join_waitlist(5..7).await.expect_problem(409, "INVALID_STATE");
    assert_eq!(hotel.list_waitlist_statuses().await, [""; 0]);
    app.audit().await;
}

#[tokio::test]
async fn a_dates_own_count_and_price_are_cleared_to_the_room_types_defaults() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(3).create().await;
    let set_defaults = async |rooms: u32, price: i64| {
        let room_type =
            json!({"name": "Std", "max_guests": 2, "rooms": rooms, "base_prices": {"flex": price}});
        hotel.put("room-types/std", room_type).await.expect_status(200);
    };
    set_defaults(1, 7000).await;
    hotel
        .update_calendar("rates", 6..7, json!({"rate_plan": "flex", "max_stay": 1}))
        .await
        .expect_status(200);
    let _holds = (hotel.hold(8..9).await, hotel.hold(8..9).await);

    hotel.update_calendar("inventory", 5..7, json!({"clear_rooms": true})).await.expect_status(200);
    let clear = json!({"rate_plan": "flex", "clear_amount": true});
    hotel.update_calendar("rates", 5..7, clear).await.expect_status(200);

    let reply = hotel.update_calendar("inventory", 8..9, json!({"clear_rooms": true})).await;
    reply.expect_problem(409, "CAPACITY_BELOW_SOLD");
    let both = json!({"rooms": 2, "clear_rooms": true});
    hotel.update_calendar("inventory", 5..7, both).await.expect_invalid_field("updates[0].rooms");
    set_defaults(5, 8000).await;
    assert_eq!(
        json!(get_column(&get_inventory(&app, &hotel, 4..8).await, "rooms")),
        json!([3, 5, 5, 3])
    );
    assert_eq!(hotel.quote(4..7).await["total"], 10_000 + 2 * 8000);
    hotel.request_quote(6..8, json!({})).await.expect_problem(422, "RESTRICTION_VIOLATED");
    app.audit().await;
}
