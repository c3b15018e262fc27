//! The sale window: default counts and prices, rollover and pruning.

use super::*;

fn put_defaults(hotel: &Hotel, rooms: u32, price: i64) -> Request {
    hotel.put(
        "room-types/std",
        json!({"name": "Std", "max_guests": 2, "rooms": rooms, "base_prices": {"flex": price}}),
    )
}

/// Moves the nights of the hotel of `booking` back by `days`, and makes the hotel's rollover due.
async fn shift_hotel_dates(app: &TestApp, booking: &Value, days: i64) {
    let statement = format!(
        "WITH b AS (
            UPDATE bookings SET rooms = jsonb_set(rooms, '{{0,nights,0,date}}', to_jsonb(check_in - {days}))
            WHERE id = $1 RETURNING hotel_id
        ), gone AS (
            DELETE FROM nights WHERE hotel_id = (TABLE b) RETURNING *
        ), moved AS (
            INSERT INTO nights SELECT hotel_id, room_type, date - {days}, rooms, sellable, held, confirmed, by_channel, set_aside, capacity, limits
            FROM gone WHERE (SELECT count(*) FROM gone) > 0
        )
        UPDATE hotels SET rolled_on = rolled_on - {days}, rolls_at = now() WHERE id = (TABLE b)"
    );
    app.update_rows(get_id(booking), &statement).await;
}

#[tokio::test]
async fn defaults_fill_the_sale_window_and_the_calendar_overrides_them() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().days(6).setting("sale_window_days", 9).create().await;

    put_defaults(&hotel, 5, 7000).await.expect_status(200);
    hotel.hold(8..9).await;
    put_defaults(&hotel, 4, 8000).await.expect_status(200);

    assert_eq!(
        json!(get_column(&get_inventory(&app, &hotel, 5..12).await, "rooms")),
        json!([1, 4, 4, 4, 4])
    );
    assert_eq!(hotel.quote(5..7).await["total"], 10_000 + 8000);
    let refused = put_defaults(&hotel, 0, 8000).await.expect_problem(409, "CAPACITY_BELOW_SOLD");
    assert_eq!(refused["nights"], json!([date_from_today(8)]));
    app.audit().await;
}

#[tokio::test]
async fn the_window_rolls_forward_by_the_days_that_have_passed() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().days(1).setting("sale_window_days", 9).create().await;
    put_defaults(&hotel, 5, 7000).await.expect_status(200);
    let cap = json!({"channel": "direct", "room_type": "std", "rooms": 1, "type": "cap"});
    hotel.put("allotments/direct", cap).await.expect_status(201);

    shift_hotel_dates(&app, &hotel.book(3..4).await, 2).await;

    wait_until(
        async || json!(get_column(&get_inventory(&app, &hotel, 7..12).await, "rooms")),
        |rooms| *rooms == json!([5, 5, 5]),
    )
    .await;
    assert_eq!(hotel.hold(9..10).await["total"], 7000);
    expect_sold_out(&hotel, 9..10).await;
    app.audit().await;
}

#[tokio::test]
async fn long_past_nights_are_pruned_and_their_counts_kept() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(7).create().await;
    let booking = hotel.book(5..6).await;

    shift_hotel_dates(&app, &booking, 900).await;

    // Only a pruned night has no record of the channels that sold it.
    let nights = async || {
        let admin = app.authenticate_client(&app).await;
        let range = serde_json::from_value(
            json!({"from": date_from_today(-895), "through": date_from_today(-895)}),
        )
        .unwrap();
        app.ledger()
            .hotel_config()
            .list_nights(&admin, &hotel.code.parse().unwrap(), range)
            .await
            .unwrap()
    };
    wait_until(nights, |nights| nights[0].by_channel.is_empty()).await;
    let kept = get_inventory(&app, &hotel, -900..-800).await;
    assert_eq!(json!(get_column(&kept, "rooms")), json!(vec![7; 60]));
    assert_eq!([&kept[4]["confirmed"], &kept[5]["confirmed"]], [0, 1]);
    hotel
        .update_calendar("inventory", -895..-894, json!({"rooms": 1}))
        .await
        .expect_invalid_field("updates[0].from");
    app.cancel(&booking).prefer_wait(60).await.expect_status(200);
    app.audit().await;
}

#[tokio::test]
async fn a_partition_beyond_the_window_must_fit_the_default_count() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().days(1).setting("sale_window_days", 9).create().await;
    put_defaults(&hotel, 5, 7000).await.expect_status(200);
    let later = |rooms| json!({"channel": "ota", "room_type": "std", "rooms": rooms, "type": "partition", "from": date_from_today(40)});

    hotel.put("allotments/ota", later(6)).await.expect_invalid_field("rooms");
    hotel.put("allotments/ota", later(5)).await.expect_status(201);
    put_defaults(&hotel, 4, 7000).await.expect_invalid_field("rooms");

    app.audit().await;
}
