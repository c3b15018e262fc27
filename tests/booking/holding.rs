//! Quotes and holds.

use super::*;

async fn create_quotes(hotel: &Hotel, count: usize) -> Vec<Value> {
    futures::future::join_all((0..count).map(|_| hotel.quote(5..6))).await
}

#[tokio::test]
async fn of_200_holds_on_one_room_one_wins() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let quotes = create_quotes(&hotel, 200).await;

    let replies = send_concurrently(quotes.iter().map(|quote| app.hold_quote(quote))).await;

    assert_eq!(count_statuses(&replies), [(201, 1), (409, 199)]);
    for refused in replies.into_iter().filter(|reply| reply.status == 409) {
        assert_eq!(
            refused.expect_problem(409, "INVENTORY_UNAVAILABLE")["nights"],
            json!([date_from_today(5)])
        );
    }
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..6, 1, 0));
    app.audit().await;
}

#[tokio::test]
async fn a_stay_takes_all_of_its_nights_or_none() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let quote = hotel.quote(5..8).await;
    hotel.hold(6..7).await;

    for refused in [app.hold_quote(&quote).await, hotel.request_quote(5..8, json!({})).await] {
        assert_eq!(
            refused.expect_problem(409, "INVENTORY_UNAVAILABLE")["nights"],
            json!([date_from_today(6)])
        );
    }

    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(6..7, 1, 0));
    app.audit().await;
}

#[tokio::test]
async fn two_plans_cannot_both_have_the_last_room() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(2).create().await;
    app.put(&hotel.path("/rate-plans/saver"), json!({"name": "Saver"})).await.expect_status(201);
    hotel
        .update_calendar("rates", 5..6, json!({"rate_plan": "saver", "amount": 9000}))
        .await
        .expect_status(200);
    let saver = json!({"room_type": "std", "rate_plan": "saver", "adults": 1});
    let both = json!({"rooms": [Hotel::build_room("std"), saver]});
    let quote = hotel.request_quote(5..6, both.clone()).await.expect_status(201);
    hotel.update_calendar("inventory", 5..6, json!({"rooms": 1})).await.expect_status(200);

    app.hold_quote(&quote).await.expect_problem(409, "INVENTORY_UNAVAILABLE");
    hotel.request_quote(5..6, both).await.expect_problem(409, "INVENTORY_UNAVAILABLE");

    assert_eq!(hotel.get_counts("std").await, BTreeMap::new());
    app.audit().await;
}

#[tokio::test]
async fn overlapping_stays_in_opposite_orders_do_not_deadlock() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(40).create().await;
    hotel.add_room_type("suite", 40, 20_000).await;
    let quotes = send_concurrently((0..40).map(|n| {
        let types = if n % 2 == 0 { ["std", "suite"] } else { ["suite", "std"] };
        hotel.request_quote(5 + n % 3..9 + n % 4, json!({"rooms": types.map(Hotel::build_room)}))
    }));
    let holds: Vec<_> = quotes.await.iter().map(|quote| app.hold_quote(&quote.body)).collect();
    let edits =
        (41..46).map(|rooms| hotel.update_calendar("inventory", 4..14, json!({"rooms": rooms})));

    let (holds, edits) = tokio::join!(send_concurrently(holds), send_concurrently(edits));

    assert_eq!((count_statuses(&holds), count_statuses(&edits)), (vec![(201, 40)], vec![(200, 5)]));
    assert_eq!(hotel.get_counts("suite").await[&date_from_today(8)], (40, 0));
    app.audit().await;
}

#[tokio::test]
async fn a_hold_that_expires_with_the_worker_down_frees_its_rooms_once() {
    let mut app = TestApp::start_without_worker().await;
    let hotel = app.build_hotel().rooms(4).create().await;
    let three_rooms = json!({"rooms": vec![Hotel::build_room("std"); 3]});
    hotel.hold(5..7).await;
    let quote = hotel.request_quote(5..7, three_rooms.clone()).await.expect_status(201);
    let next_quote = hotel.request_quote(5..7, three_rooms).await.expect_status(201);
    let expired = app.hold_quote(&quote).await.expect_status(201);
    app.hold_quote(&next_quote).await.expect_problem(409, "INVENTORY_UNAVAILABLE");

    shift_deadlines(&app, &expired, 601).await;
    let next = app.hold_quote(&next_quote).await.expect_status(201);
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..7, 4, 0));

    shift_deadlines(&app, &next, 601).await;
    app.start_worker();
    let stored = async || app.load_stored_booking(&next).await;
    wait_until(stored, |booking| booking.status.to_string() == "expired").await;
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..7, 1, 0));
    let events = get_column(&app.get_history(&expired).await["events"], "type");
    assert_eq!(events, ["booking.held", "booking.expired"]);
    app.audit().await;
}

#[tokio::test]
async fn the_night_between_two_stays_can_be_booked() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    hotel.hold(11..15).await;
    hotel.hold(16..20).await;

    hotel.hold(15..16).await;

    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(11..20, 1, 0));
    app.audit().await;
}

#[tokio::test]
async fn a_quote_holds_nothing_keeps_its_price_and_backs_one_hold() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(9).create().await;
    let quote = hotel.quote(5..8).await;
    assert_eq!((&quote["total"], &quote["due_now"]), (&json!(30_000), &json!(30_000)));
    assert_eq!(hotel.get_counts("std").await, BTreeMap::new());
    hotel
        .update_calendar("rates", 5..8, json!({"rate_plan": "flex", "amount": 1}))
        .await
        .expect_status(200);

    let replies = send_concurrently((0..8).map(|_| app.hold_quote(&quote))).await;

    assert_eq!(count_statuses(&replies), [(201, 1), (409, 7)]);
    let hold = &replies.iter().find(|reply| reply.status == 201).unwrap().body;
    assert_eq!((&hold["status"], &hold["rooms"]), (&json!("held"), &quote["rooms"]));
    assert_eq!(app.get_booking(hold).await, *hold);
    assert_eq!(
        app.pay(&quote, "visa").await.expect_problem(409, "QUOTE_USED")["booking_id"],
        hold["id"]
    );
    app.audit().await;
}

#[tokio::test]
async fn quotes_and_holds_last_as_long_as_the_hotel_says() {
    let app = TestApi::start().await;
    let quote = app.build_hotel().setting("quote_seconds", 1).create().await.quote(5..6).await;
    let hold = app.build_hotel().setting("hold_seconds", 1).create().await.hold(5..6).await;

    app.wait_for_booking(&hold, json!({"status": "expired"})).await;

    app.hold_quote(&quote).await.expect_problem(410, "QUOTE_EXPIRED");
    app.pay(&quote, "visa").await.expect_problem(410, "QUOTE_EXPIRED");
    app.pay(&hold, "visa").await.expect_problem(410, "HOLD_EXPIRED");
    app.audit().await;
}

#[tokio::test]
async fn a_night_without_rooms_or_without_a_price_is_not_on_sale() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().days(10).create().await;
    hotel.update_calendar("inventory", 10..11, json!({"rooms": 1})).await.expect_status(200);
    hotel
        .update_calendar("rates", 11..12, json!({"rate_plan": "flex", "amount": 1}))
        .await
        .expect_status(200);

    let problem =
        hotel.request_quote(9..13, json!({})).await.expect_problem(409, "INVENTORY_UNAVAILABLE");

    assert_eq!(
        problem["nights"],
        json!([date_from_today(10), date_from_today(11), date_from_today(12)])
    );
    app.audit().await;
}

#[tokio::test]
async fn a_guests_new_hold_replaces_their_old_one_or_leaves_it_intact() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let quote = async |nights| {
        hotel.request_quote(nights, json!({"guest_ref": "g1"})).await.expect_status(201)
    };
    let old = app.hold_quote(&quote(5..7).await).await.expect_status(201);
    hotel
        .request_quote(6..8, json!({"guest_ref": "g2"}))
        .await
        .expect_problem(409, "INVENTORY_UNAVAILABLE");

    let too_late = quote(6..10).await;
    hotel.hold(9..10).await;
    app.hold_quote(&too_late).await.expect_problem(409, "INVENTORY_UNAVAILABLE");
    assert_eq!(app.get_booking(&old).await["status"], "held");

    let tabs = [quote(6..9).await, quote(6..9).await, quote(6..9).await];
    assert_eq!(
        count_statuses(&send_concurrently(tabs.iter().map(|quote| app.hold_quote(quote))).await),
        [(201, 3)]
    );
    let theirs = app.get("/bookings?guest_ref=g1&status=held").await.expect_status(200);
    assert_eq!(get_column(&theirs["items"], "check_in"), [date_from_today(6)]);
    assert_eq!(app.get_booking(&old).await["status"], "released");
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(6..10, 1, 0));
    app.audit().await;
}

#[tokio::test]
async fn releasing_frees_the_rooms_once() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(2).create().await;
    let (hold, _other) = (hotel.hold(5..7).await, hotel.hold(5..7).await);

    let replies =
        send_concurrently((0..4).map(|_| app.delete(&format!("/holds/{}", get_id(&hold))))).await;

    replies
        .into_iter()
        .for_each(|reply| assert_eq!(reply.expect_status(200)["status"], "released"));
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..7, 1, 0));
    app.pay(&hold, "visa").await.expect_problem(409, "INVALID_STATE");
    app.audit().await;
}

#[tokio::test]
async fn overbooking_sells_the_11th_room_and_not_the_12th() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(10).create().await;
    hotel.update_calendar("inventory", 5..6, json!({"overbook": 1})).await.expect_status(200);

    let replies = send_concurrently(
        create_quotes(&hotel, 12).await.iter().map(|quote| app.hold_quote(quote)),
    )
    .await;

    assert_eq!(count_statuses(&replies), [(201, 11), (409, 1)]);
    app.audit().await;
}

#[tokio::test]
async fn the_largest_booking_at_the_highest_price_can_be_held() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(51).days(370).price(100_000_000_000).create().await;
    let rooms = |count| json!({"rooms": vec![Hotel::build_room("std"); count]});
    hotel.request_quote(2..368, rooms(1)).await.expect_invalid_field("check_out");
    hotel.request_quote(2..3, rooms(51)).await.expect_invalid_field("rooms");

    let hold = app
        .hold_quote(&hotel.request_quote(2..367, rooms(50)).await.expect_status(201))
        .await
        .expect_status(201);

    assert_eq!(hold["total"], 50 * 365 * 100_000_000_000_i64);
    app.audit().await;
}

#[tokio::test]
async fn a_sold_out_request_is_answered_although_holds_keep_expiring() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let booking = hotel.book(5..6).await;
    // Every expiry pass finds this booking, as it would always find a new one in a busy hotel.
    app.update_rows(get_id(&booking), "UPDATE bookings SET lapses_at = now() WHERE id = $1").await;

    let reply = tokio::time::timeout(WAIT_TIMEOUT, hotel.request_quote(5..6, json!({}))).await;

    reply.unwrap().expect_problem(409, "INVENTORY_UNAVAILABLE");
    app.audit().await;
}
