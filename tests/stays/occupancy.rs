//! A physical room is free only when nobody is in it.

use super::{rooms::*, *};

const TWO_ROOMS: [(&str, &[&str]); 2] = [("101", &["std"]), ("102", &["std"])];

async fn create_hotel(app: &TestApp) -> Hotel {
    let hotel = app.build_hotel().rooms(2).create().await;
    add_rooms(&hotel, &TWO_ROOMS).await;
    hotel
}

async fn book_room(
    app: &TestApp,
    hotel: &Hotel,
    nights: std::ops::Range<i64>,
    room: &str,
) -> Value {
    assign_room(app, &hotel.book(nights).await, json!({"room": room})).await.expect_status(200)
}

/// Returns the physical room that the guest is now in.
async fn check_in(app: &TestApp, booking: &Value) -> Value {
    app.send_desk_command(booking, "check-in").await.expect_status(200)["rooms"][0]["physical_room"]
        .take()
}

async fn change_stay(app: &TestApp, booking: &Value, change: Value) -> Value {
    let quote = app.quote_change(booking, change).await.expect_status(201);
    app.modify(booking, &quote, "visa").prefer_wait(60).await.expect_status(200)
}

fn list_assignments(booking: &Value) -> Vec<Value> {
    let assignments = booking["rooms"][0]["assignments"].as_array().unwrap();
    assignments.iter().map(|it| json!([it["room"], it["from"], it["through"]])).collect()
}

async fn get_room(app: &TestApp, hotel: &Hotel, code: &str) -> Value {
    app.get(&hotel.path(&format!("/rooms/{code}"))).await.expect_status(200)
}

#[tokio::test]
async fn a_guest_is_not_checked_into_a_room_whose_guest_has_not_checked_out() {
    let app = TestApp::start().await;
    let hotel = create_hotel(&app).await;
    let departing = hotel.book(0..1).await;
    assert_eq!(check_in(&app, &departing).await, "101");
    app.advance_days(1).await;
    let (assigned, unassigned) =
        (book_room(&app, &hotel, 0..2, "101").await, hotel.book(0..2).await);

    assert_eq!(check_in(&app, &assigned).await, "102");

    let rejection = app
        .send_desk_command(&unassigned, "check-in")
        .await
        .expect_problem(409, "ROOM_UNAVAILABLE");
    let detail = rejection["detail"].as_str().unwrap();
    assert!(detail.contains(departing["guest"]["name"].as_str().unwrap()), "{detail}");
    assign_room(&app, &assigned, json!({"room": "101"}))
        .await
        .expect_problem(409, "ROOM_UNAVAILABLE");
    app.delete(&hotel.path("/rooms/101")).await.expect_problem(409, "ROOM_UNAVAILABLE");
    app.send_desk_command(&departing, "check-out").await.expect_status(200);
    assert_eq!(check_in(&app, &unassigned).await, "101");
    app.audit().await;
}

#[tokio::test]
async fn a_guest_who_moves_later_occupies_the_old_room_until_the_move_is_made() {
    let app = TestApp::start().await;
    let hotel = create_hotel(&app).await;
    let moving = hotel.book(0..3).await;
    check_in(&app, &moving).await;
    assign_room(&app, &moving, json!({"room": "102", "from": date_from_today(1)}))
        .await
        .expect_status(200);
    app.advance_days(1).await;
    let arriving = hotel.book(0..1).await;

    app.send_desk_command(&arriving, "check-in").await.expect_problem(409, "ROOM_UNAVAILABLE");
    let moved = app.send_desk_command(&moving, "assignments").await.expect_status(200);

    assert_eq!(moved["rooms"][0]["physical_room"], "102");
    assert_eq!(get_room(&app, &hotel, "101").await["housekeeping"], "dirty");
    assert_eq!(check_in(&app, &arriving).await, "101");
    app.audit().await;
}

#[tokio::test]
async fn a_guest_gets_a_room_for_tonight_if_none_is_free_for_the_whole_stay() {
    let app = TestApp::start().await;
    let hotel = create_hotel(&app).await;
    book_room(&app, &hotel, 1..2, "101").await;
    book_room(&app, &hotel, 2..3, "102").await;

    let booking =
        app.send_desk_command(&hotel.book(0..3).await, "check-in").await.expect_status(200);

    assert_eq!(
        list_assignments(&booking),
        [json!(["102", date_from_today(0), date_from_today(1)])]
    );
    app.audit().await;
}

#[tokio::test]
async fn an_assignment_follows_an_extension_for_as_long_as_its_room_is_free() {
    let app = TestApp::start().await;
    let hotel = create_hotel(&app).await;
    let first = book_room(&app, &hotel, 2..3, "101").await;
    book_room(&app, &hotel, 5..6, "101").await;

    let longer = change_stay(&app, &first, Hotel::build_dates(1..4)).await;
    assert_eq!(list_assignments(&longer), [json!(["101", date_from_today(1), date_from_today(3)])]);
    let second =
        app.send_desk_command(&hotel.book(3..4).await, "assignments").await.expect_status(200);
    assert_eq!(list_assigned_rooms(&second), ["102"]);
    let admin = app.authenticate_client(&app).await;
    let list_unplaced = async || {
        let nights = serde_json::from_value(
            json!({"from": date_from_today(0), "through": date_from_today(9)}),
        )
        .unwrap();
        let all = app
            .ledger()
            .list_rack_bookings(&admin, &hotel.code.parse().unwrap(), nights)
            .await
            .unwrap();
        all.iter().filter(|it| it.lacks_a_room).map(|it| it.id.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(list_unplaced().await, [""; 0]);

    let longest = change_stay(&app, &first, Hotel::build_dates(1..7)).await;
    assert_eq!(
        list_assignments(&longest),
        [json!(["101", date_from_today(1), date_from_today(4)])]
    );
    assert_eq!(list_unplaced().await, [get_id(&first)]);
    app.audit().await;
}

#[tokio::test]
async fn a_room_is_vacant_and_dirty_after_a_check_out_on_the_day_of_arrival() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(2).create().await;
    add_rooms(&hotel, &TWO_ROOMS[..1]).await;
    let booking = hotel.book(0..2).await;
    check_in(&app, &booking).await;

    app.send_desk_command(&booking, "check-out").await.expect_status(200);

    let room = get_room(&app, &hotel, "101").await;
    assert_eq!(
        json!([room["housekeeping"], room["occupant"], room["bookings"]]),
        json!(["dirty", null, []])
    );
    assert_eq!(check_in(&app, &hotel.book(0..1).await).await, "101");
    app.audit().await;
}

#[tokio::test]
async fn a_room_that_breaks_in_a_full_house_is_recorded_and_the_shortage_names_its_guest() {
    let app = TestApp::start().await;
    let hotel = create_hotel(&app).await;
    let displaced = book_room(&app, &hotel, 5..7, "101").await;
    let other = book_room(&app, &hotel, 5..7, "102").await;
    let name = displaced["guest"]["name"].as_str().unwrap();
    let leak = json!({"periods": [{"from": date_from_today(6), "through": date_from_today(8), "reason": "leak"}]});

    for _ in 0..2 {
        hotel.put("rooms/101/out-of-order", leak.clone()).await.expect_status(200);
    }

    let path = hotel.path(&format!(
        "/shortages?from={}&through={}",
        date_from_today(0),
        date_from_today(9)
    ));
    let nights = app.get(&path).await.expect_status(200)["nights"].take();
    assert_eq!(get_column(&nights, "date"), [date_from_today(6)]);
    let guest = &nights[0]["guests"][0];
    assert_eq!(
        [&guest["room"], &guest["booking_id"], &guest["guest_name"]],
        ["101", get_id(&displaced), name]
    );
    let cases = app.get("/cases").await.expect_status(200)["items"].take();
    assert_eq!(get_column(&cases, "booking_id"), [get_id(&displaced)]);
    assert!(cases[0]["summary"].as_str().unwrap().contains(name), "{cases}");

    app.send_desk_command(&displaced, "assignments").await.expect_problem(409, "ROOM_UNAVAILABLE");
    app.cancel(&other).prefer_wait(60).await.expect_status(200);
    app.ledger().close_shortage_cases().await.unwrap();
    assert_eq!(app.list_open_case_types().await, ["room_shortage"]);
    assert_eq!(
        list_assigned_rooms(
            &app.send_desk_command(&displaced, "assignments").await.expect_status(200)
        ),
        ["102"]
    );
    app.ledger().close_shortage_cases().await.unwrap();
    assert_eq!(app.list_open_case_types().await, [""; 0]);

    app.cancel(&displaced).prefer_wait(60).await.expect_status(200);
    app.wait_until_idle().await;
    app.post_command(&displaced, "erasure", json!({})).await.expect_status(200);
    let cases = app.get("/cases?include_resolved=true").await.expect_status(200);
    assert!(!cases.to_string().contains(name), "{cases}");
    app.audit().await;
}

#[tokio::test]
async fn two_guests_in_a_full_house_swap_rooms() {
    let app = TestApp::start().await;
    let hotel = create_hotel(&app).await;
    hotel.add_room_type("suite", 1, 30_000).await;
    add_rooms(&hotel, &[("501", &["suite"])]).await;
    let (first, second) = (hotel.book(0..2).await, hotel.book(0..3).await);
    assert_eq!([check_in(&app, &first).await, check_in(&app, &second).await], ["101", "102"]);
    let quote = hotel
        .request_quote(0..2, json!({"rooms": [Hotel::build_room("suite")]}))
        .await
        .expect_status(201);
    check_in(&app, &app.pay(&quote, "visa").prefer_wait(60).await.expect_status(201)).await;
    let swap = |room: &str| {
        app.post_command(&first, "room-swaps", json!({"id": first["rooms"][0]["id"], "room": room}))
    };

    swap("501").await.expect_invalid_field("room");
    let later = book_room(&app, &hotel, 2..3, "101").await;
    swap("102").await.expect_problem(409, "ROOM_UNAVAILABLE");
    app.cancel(&later).prefer_wait(60).await.expect_status(200);
    let swapped = swap("102").idempotency_key("swap").await.expect_status(200);

    assert!(swap("102").idempotency_key("swap").await.is_replayed());
    assert_eq!(
        list_assignments(&swapped),
        [json!(["102", date_from_today(0), date_from_today(1)])]
    );
    assert_eq!(
        list_assignments(&app.get_booking(&second).await),
        [json!(["101", date_from_today(0), date_from_today(2)])]
    );
    assert_eq!(get_room(&app, &hotel, "101").await["occupant"]["booking_id"], second["id"]);
    app.audit().await;
}

#[tokio::test]
async fn rooms_are_listed_in_numeric_order_across_pages() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let expected = ["01", "1", "2", "10", "10a", "100", "B2", "B10"];
    for code in expected.iter().rev() {
        add_rooms(&hotel, &[(code, &["std"])]).await;
    }

    let first = app.get(&hotel.path("/rooms?limit=3")).await.expect_status(200);
    let path = format!("/rooms?after={}", first["next"].as_str().unwrap());
    let second = app.get(&hotel.path(&path)).await.expect_status(200);

    assert_eq!(
        [get_column(&first["items"], "code"), get_column(&second["items"], "code")].concat(),
        expected
    );
    app.audit().await;
}
