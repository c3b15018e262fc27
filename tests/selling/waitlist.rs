//! The waitlist and its offers.

use roomnight_domain::{pricing::OfferRunStep, types::WaitlistId};

use super::*;

fn build_entry_path(hotel: &Hotel, entry: &Value) -> String {
    hotel.path(&format!("/waitlist/{}", get_id(entry)))
}

/// Waits until the entry has been made an offer, and returns that hold.
async fn wait_for_offer(app: &Client, hotel: &Hotel, entry: &Value) -> Value {
    let read = async || app.get(&build_entry_path(hotel, entry)).await.expect_status(200);
    json!({"id": wait_until(read, |entry| entry["booking_id"].is_string()).await["booking_id"]})
}

#[tokio::test]
async fn an_offer_that_is_accepted_and_cancelled_goes_to_the_next_guest() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let booking = hotel.book(5..7).await;
    let first = hotel.join_waitlist(5..7).await.expect_status(201);
    let second = hotel.join_waitlist(5..7).await.expect_status(201);

    app.cancel(&booking).prefer_wait(60).await.expect_status(200);
    let accepted = app
        .pay(&wait_for_offer(&app, &hotel, &first).await, "visa")
        .prefer_wait(60)
        .await
        .expect_status(201);
    assert_eq!(hotel.list_waitlist_statuses().await, ["accepted", "waiting"]);
    app.cancel(&accepted).prefer_wait(60).await.expect_status(200);

    let declined_offer = wait_for_offer(&app, &hotel, &second).await;
    assert_eq!(app.get_booking(&declined_offer).await["status"], "held");
    app.delete(&build_entry_path(&hotel, &second)).await.expect_status(200);
    assert_eq!(hotel.list_waitlist_statuses().await, ["accepted", "missed"]);
    // The offer run that made the offer may not have ended yet.
    wait_until(async || hotel.request_quote(5..7, json!({})).await.status, |status| *status == 201)
        .await;
    hotel.hold(5..7).await;
    app.audit().await;
}

#[tokio::test]
async fn nobody_takes_a_freed_room_before_the_waitlist_however_long_the_worker_is_down() {
    let mut app = TestApp::start_without_worker().await;
    let hotel = app.build_hotel().create().await;
    let competing_quote = hotel.quote(5..6).await;
    let hold = hotel.hold(5..8).await;
    let entry = hotel.join_waitlist(5..7).await.expect_status(201);

    app.delete(&format!("/holds/{}", get_id(&hold))).await.expect_status(200);

    app.hold_quote(&competing_quote).await.expect_problem(409, "INVENTORY_UNAVAILABLE");
    assert_eq!(
        expect_sold_out(&hotel, 5..8).await["nights"],
        json!([date_from_today(5), date_from_today(6)])
    );
    app.start_worker();
    wait_for_offer(&app, &hotel, &entry).await;
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..7, 1, 0));
    app.audit().await;
}

#[tokio::test]
async fn the_first_guest_whose_whole_stay_fits_gets_it_and_the_rest_goes_on_sale() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let (freed, _kept) = (hotel.hold(5..8).await, hotel.hold(8..9).await);
    let left = hotel.join_waitlist(5..6).await.expect_status(201);
    hotel.join_waitlist(5..9).await.expect_status(201);
    let fits = hotel.join_waitlist(5..7).await.expect_status(201);
    hotel.join_waitlist(6..8).await.expect_status(201);
    app.delete(&build_entry_path(&hotel, &left)).await.expect_status(200);

    app.delete(&format!("/holds/{}", get_id(&freed))).await.expect_status(200);

    wait_for_offer(&app, &hotel, &fits).await;
    wait_until(async || hotel.request_quote(7..8, json!({})).await.status, |status| *status == 201)
        .await;
    assert_eq!(hotel.list_waitlist_statuses().await, ["left", "waiting", "offered", "waiting"]);
    app.audit().await;
}

#[tokio::test]
async fn an_offer_that_runs_out_passes_down_the_list() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(0).setting("waitlist_offer_seconds", 1).create().await;
    hotel.join_waitlist(5..6).await.expect_status(201);
    let second = hotel.join_waitlist(5..6).await.expect_status(201);

    hotel.update_calendar("inventory", 5..6, json!({"rooms": 1})).await.expect_status(200);

    wait_for_offer(&app, &hotel, &second).await;
    assert_eq!(hotel.list_waitlist_statuses().await[0], "missed");
    wait_until(async || hotel.request_quote(5..6, json!({})).await.status, |status| *status == 201)
        .await;
    app.audit().await;
}

#[tokio::test]
async fn a_room_freed_in_another_type_of_the_group_is_kept_for_the_waitlist() {
    let mut app = TestApp::start_without_worker().await;
    let hotel = app.build_hotel().create().await;
    hotel.add_room_type("twin", 1, 10_000).await;
    hotel.update_calendar("inventory", 5..6, json!({"overbook": 1})).await.expect_status(200);
    hotel.put("room-groups/all", json!({"room_types": ["std", "twin"]})).await.expect_status(201);
    let ask_for_twin = || hotel.request_quote(5..6, json!({"rooms": [Hotel::build_room("twin")]}));
    let twin = app.hold_quote(&ask_for_twin().await.expect_status(201)).await.expect_status(201);
    hotel.hold(5..6).await;
    let entry = hotel.join_waitlist(5..6).await.expect_status(201);

    app.delete(&format!("/holds/{}", get_id(&twin))).await.expect_status(200);

    expect_sold_out(&hotel, 5..6).await;
    ask_for_twin().await.expect_problem(409, "INVENTORY_UNAVAILABLE");
    app.start_worker();
    wait_for_offer(&app, &hotel, &entry).await;
    app.audit().await;
}

#[tokio::test]
async fn joining_acts_once_and_only_for_a_stay_that_is_sold_out() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let (site, other) = (
        hotel.with_client(&app.create_channel_client("site").await),
        app.create_channel_client("other").await,
    );
    site.join_waitlist(5..6).await.expect_problem(409, "INVALID_STATE");
    site.join_waitlist(-3..6).await.expect_invalid_field("check_in");
    hotel.hold(5..6).await;

    let replies =
        send_concurrently((0..8).map(|_| site.join_waitlist(5..6).idempotency_key("one"))).await;

    assert_eq!(count_statuses(&replies), [(201, 8)]);
    assert_eq!(replies.iter().filter(|reply| reply.is_replayed()).count(), 7);
    site.join_waitlist(5..7)
        .idempotency_key("one")
        .await
        .expect_problem(422, "IDEMPOTENCY_KEY_REUSED");
    assert_eq!(site.list_waitlist_statuses().await, ["waiting"]);
    assert!(hotel.with_client(&other).list_waitlist_statuses().await.is_empty());
    other
        .delete(&build_entry_path(&hotel, &replies[0].body))
        .await
        .expect_problem(404, "NOT_FOUND");
    app.audit().await;
}

#[tokio::test]
async fn rooms_reserved_for_the_waitlist_are_withheld_from_its_channel_and_no_other_partition() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(9).create().await;
    let allot = |channel: &str, kind: &str, rooms: u32| {
        let terms = json!({"channel": channel, "room_type": "std", "rooms": rooms, "type": kind});
        hotel.put(&format!("allotments/{channel}"), terms)
    };
    allot("ota", "partition", 1).await.expect_status(201);
    allot("direct", "cap", 1).await.expect_status(201);
    let ota = hotel.with_client(&app.create_channel_client("ota").await);
    let hold = hotel.hold(5..6).await;
    hotel.join_waitlist(5..6).await.expect_status(201);

    app.delete(&format!("/holds/{}", get_id(&hold))).await.expect_status(200);
    allot("direct", "cap", 2).await.expect_status(200);

    expect_sold_out(&hotel, 5..6).await;
    ota.hold(5..6).await;
    assert_eq!(get_inventory(&app, &hotel, 5..6).await[0]["set_aside"], 2);
    app.audit().await;
}

#[tokio::test]
async fn an_offer_run_releases_the_rooms_it_has_checked_and_not_those_freed_later() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(2).create().await;
    let holds = [hotel.hold(5..6).await, hotel.hold(5..6).await];
    hotel.update_calendar("inventory", 6..7, json!({"rooms": 0})).await.expect_status(200);
    let hotel_id = get_id(&hotel.join_waitlist(5..7).await.expect_status(201))
        .parse::<WaitlistId>()
        .unwrap()
        .hotel();
    app.delete(&format!("/holds/{}", get_id(&holds[0]))).await.expect_status(200);
    let OfferRunStep::NobodyFits(generation) =
        app.ledger().offer_to_next_entry(hotel_id).await.unwrap()
    else {
        panic!()
    };

    app.delete(&format!("/holds/{}", get_id(&holds[1]))).await.expect_status(200);

    assert!(!app.ledger().end_offer_run(hotel_id, generation).await.unwrap());
    hotel.hold(5..6).await;
    expect_sold_out(&hotel, 5..6).await;
    app.audit().await;
}

#[tokio::test]
async fn an_offer_ends_no_hold_of_its_guest_and_keeps_to_the_cap_on_holds() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(0).setting("max_holds_per_principal", 3).create().await;
    let client = app.create_channel_client("site").await;
    let site = hotel.with_client(&client);
    let join = |guest: &str| {
        let waitlist_request = json!({"check_in": date_from_today(5), "check_out": date_from_today(6), "rooms": [Hotel::build_room("std")], "guest_ref": guest});
        client.post(&hotel.path("/waitlist"), waitlist_request)
    };
    hotel.update_calendar("inventory", 9..10, json!({"rooms": 2})).await.expect_status(200);
    site.hold(9..10).await;
    client
        .hold_quote(
            &site.request_quote(9..10, json!({"guest_ref": "busy"})).await.expect_status(201),
        )
        .await
        .expect_status(201);
    for guest in ["busy", "first", "second"] {
        join(guest).await.expect_status(201);
    }
    join("third").await.expect_problem(429, "RATE_LIMITED");

    hotel.update_calendar("inventory", 5..6, json!({"rooms": 3})).await.expect_status(200);

    wait_until(async || hotel.request_quote(5..6, json!({})).await.status, |status| *status == 201)
        .await;
    assert_eq!(hotel.list_waitlist_statuses().await, ["waiting", "offered", "waiting"]);
    app.audit().await;
}

#[tokio::test]
async fn an_entry_is_deleted_a_week_after_it_finishes_or_once_its_stay_has_passed() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    hotel.hold(5..7).await;
    let join = async || hotel.join_waitlist(5..7).await.expect_status(201);
    let (left, past, _waiting) = (join().await, join().await, join().await);
    let next_day = async || {
        app.update_rows(&hotel.code, "UPDATE hotels SET rolls_at = now() WHERE code = $1").await;
        app.ledger().hotel_config().roll_sale_window().await.unwrap();
        hotel.list_waitlist_statuses().await
    };

    app.delete(&build_entry_path(&hotel, &left)).await.expect_status(200);
    app.update_rows(
        get_id(&past),
        "UPDATE waitlist SET nights = '[2020-01-01,2020-01-03)' WHERE id = $1",
    )
    .await;
    assert_eq!(next_day().await, ["left", "waiting"]);
    app.update_rows(
        get_id(&left),
        "UPDATE waitlist SET finished_on = finished_on - 7 WHERE id = $1",
    )
    .await;
    assert_eq!(next_day().await, ["waiting"]);
    app.audit().await;
}
