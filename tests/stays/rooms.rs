//! Physical rooms.

use super::*;

pub(super) async fn add_rooms(hotel: &Hotel, rooms: &[(&str, &[&str])]) {
    for (code, room_types) in rooms {
        hotel
            .put(&format!("rooms/{code}"), json!({"room_types": room_types}))
            .await
            .expect_status(201);
    }
}

pub(super) fn assign_room(app: &Client, booking: &Value, mut placement: Value) -> Request {
    placement["id"] = booking["rooms"][0]["id"].clone();
    app.post_command(booking, "assignments", json!({"rooms": [placement]}))
}

pub(super) fn list_assigned_rooms(booking: &Value) -> Vec<Value> {
    get_column(&booking["rooms"][0]["assignments"], "room")
}

#[tokio::test]
async fn a_room_that_is_sold_as_two_types_is_given_once_for_a_night() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(4).create().await;
    hotel.add_room_type("twin", 1, 10_000).await;
    add_rooms(&hotel, &[("101", &["std", "twin"])]).await;
    let twin = hotel
        .request_quote(5..7, json!({"rooms": [Hotel::build_room("twin")]}))
        .await
        .expect_status(201);
    let mut bookings = vec![app.pay(&twin, "visa").prefer_wait(60).await.expect_status(201)];
    for _ in 0..3 {
        bookings.push(hotel.book(6..8).await);
    }

    let replies =
        send_concurrently(bookings.iter().map(|it| assign_room(&app, it, json!({"room": "101"}))))
            .await;

    assert_eq!(count_statuses(&replies), [(200, 1), (409, 3)]);
    let mut database = app.connect_database().await;
    let twice = sqlx::query("INSERT INTO occupations SELECT * FROM occupations");
    let rejection = twice.execute(&mut database).await.unwrap_err().to_string();
    assert!(rejection.contains("never_given_twice"), "{rejection}");
    let (winner, loser) = (
        replies.iter().position(|it| it.status == 200),
        replies.iter().position(|it| it.status == 409),
    );
    app.delete(&hotel.path("/rooms/101")).await.expect_problem(409, "ROOM_UNAVAILABLE");
    app.cancel(&bookings[winner.unwrap()]).prefer_wait(60).await.expect_status(200);
    let given =
        app.send_desk_command(&bookings[loser.unwrap()], "assignments").await.expect_status(200);
    assert_eq!(list_assigned_rooms(&given), ["101"]);
    app.audit().await;
}

#[tokio::test]
async fn a_guest_gets_a_clean_room_at_check_in_and_an_upgrade_takes_the_better_one_off_sale() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(2).create().await;
    hotel.add_room_type("suite", 1, 50_000).await;
    add_rooms(&hotel, &[("101", &["std"]), ("102", &["std"]), ("501", &["suite"])]).await;
    hotel.put("rooms/101/housekeeping", json!({"status": "dirty"})).await.expect_status(200);
    let booking = hotel.book(0..3).await;
    assert_eq!(
        list_assigned_rooms(&app.send_desk_command(&booking, "check-in").await.expect_status(200)),
        ["102"]
    );
    app.advance_days(1).await;

    assign_room(&app, &booking, json!({"room": "501"})).await.expect_invalid_field("rooms[0].room");
    let moved = assign_room(&app, &booking, json!({"room": "501", "upgrade": true}))
        .await
        .expect_status(200);

    assert_eq!(
        (list_assigned_rooms(&moved), &moved["total"]),
        (vec![json!("102"), json!("501")], &json!(30_000))
    );
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(-1..0, 0, 1));
    assert_eq!(hotel.get_counts("suite").await, Hotel::build_counts(0..2, 0, 1));
    let rack = app.get(&hotel.path("/rooms")).await.expect_status(200)["items"].take();
    assert_eq!(get_column(&rack, "housekeeping"), ["dirty", "dirty", "clean"]);

    let longer = app
        .quote_change(&booking, json!({"check_out": date_from_today(3)}))
        .await
        .expect_status(201);
    app.modify(&booking, &longer, "visa").prefer_wait(60).await.expect_status(200);
    let placed = app.send_desk_command(&booking, "assignments").await.expect_status(200);
    assert_eq!(list_assigned_rooms(&placed), ["102", "501", "102"]);
    app.audit().await;
}

#[tokio::test]
async fn a_broken_room_stops_sales_and_its_shortage_is_a_case_until_a_guest_is_walked() {
    let app = TestApp::start().await;
    let hotel = app
        .build_hotel()
        .rooms(2)
        .plan_setting("cancellation", json!([{"penalty": {"percent": "100"}}]));
    let hotel = hotel.create().await;
    add_rooms(&hotel, &[("101", &["std"]), ("102", &["std"])]).await;
    let (stays, walked) = (hotel.book(5..6).await, hotel.hold(5..6).await);
    assign_room(&app, &stays, json!({"room": "102"})).await.expect_status(200);
    let leak = json!({"periods": [{"from": date_from_today(4), "through": date_from_today(6), "reason": "leak"}]});
    let shortages = async || {
        let path = hotel.path(&format!(
            "/shortages?from={}&through={}",
            date_from_today(0),
            date_from_today(9)
        ));
        get_column(&app.get(&path).await.expect_status(200)["nights"], "date")
    };

    hotel.put("rooms/101/out-of-order", leak).await.expect_status(200);

    app.pay(&walked, "visa").prefer_wait(60).await.expect_status(201);
    assert_eq!(shortages().await, [date_from_today(5)]);
    assert_eq!(app.list_open_case_types().await, ["room_shortage"]);
    assign_room(&app, &walked, json!({})).await.expect_problem(409, "ROOM_UNAVAILABLE");
    hotel.update_calendar("inventory", 0..9, json!({"rooms": 2})).await.expect_status(200);
    let walk =
        json!({"by": "hotel", "walk": {"to": "The hotel next door", "compensation": 15_000}});
    let walked_booking =
        app.post_command(&walked, "cancellation", walk).prefer_wait(60).await.expect_status(200);
    assert_eq!(
        [&walked_booking["penalty"], &walked_booking["rooms"][0]["walk"]["compensation"]],
        [0, 15_000]
    );
    hotel.request_quote(5..6, json!({})).await.expect_problem(409, "INVENTORY_UNAVAILABLE");
    assert_eq!(shortages().await, [""; 0]);
    wait_until(async || app.list_open_case_types().await, Vec::is_empty).await;
    hotel.put("rooms/101/out-of-order", json!({"periods": []})).await.expect_status(200);
    hotel.hold(5..6).await;
    app.audit().await;
}
