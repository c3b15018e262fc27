//! The event feed.

use std::cell::Cell;

use futures::future::join_all;
use roomnight_domain::types::Role;

use super::*;

#[tokio::test]
async fn a_feed_reader_gets_each_event_once_and_in_order_during_concurrent_writes() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(9).create().await;
    let is_done = Cell::new(false);

    let write = async {
        let book_and_cancel =
            async |_| app.cancel(&hotel.book(5..7).await).prefer_wait(60).await.expect_status(200);
        let bookings = join_all((0..5).map(book_and_cancel)).await;
        app.wait_until_idle().await;
        is_done.set(true);
        bookings
    };
    let follow = async {
        let (mut events, mut cursor) = read_feed(&app, None, 2).await;
        loop {
            let is_last = is_done.get();
            let more;
            (more, cursor) = read_feed(&app, Some(&cursor), 2).await;
            events.extend(more);
            if is_last {
                return events;
            }
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    let (bookings, followed) = tokio::join!(write, follow);

    let first = app.get("/events?limit=1").await.expect_status(200);
    assert_eq!(
        first["items"][0]["type"], "booking.held",
        "the feed must skip configuration changes"
    );
    let (one_by_one, _) = read_feed(&app, None, 1).await;
    for booking in &bookings {
        let history = app.get_history(booking).await;
        for events in [&followed, &one_by_one] {
            let booking_events = events.iter().filter(|event| event["booking_id"] == booking["id"]);
            assert_eq!(
                get_text_column(booking_events, "type"),
                get_text_column(history["events"].as_array().unwrap(), "type")
            );
        }
    }
    app.audit().await;
}

#[tokio::test]
async fn a_save_that_commits_late_is_not_skipped_and_blocks_no_other_event() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let (_, start) = read_feed(&app, Some("now"), 9).await;
    let mut blocker = app.connect_database().await;
    execute_sql(
        &mut blocker,
        &format!("BEGIN; SELECT FROM nights WHERE date = '{}' FOR UPDATE", date_from_today(5)),
    )
    .await;

    let commit_other_hold = async {
        let waiting =
            "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        wait_until(async || count_rows(&app, waiting).await, |count| *count == 1).await;
        let quick = hotel.hold(8..9).await;
        let (events, cursor) = read_feed(&app, Some(&start), 9).await;
        assert_eq!(get_text_column(&events, "booking_id"), [get_id(&quick)]);
        execute_sql(&mut blocker, "COMMIT").await;
        cursor
    };
    let (late, cursor) = tokio::join!(hotel.hold(5..6), commit_other_hold);

    assert_eq!(
        get_text_column(&read_feed(&app, Some(&cursor), 9).await.0, "booking_id"),
        [get_id(&late)]
    );
    app.audit().await;
}

#[tokio::test]
async fn the_feed_and_webhooks_tell_a_caller_only_of_bookings_that_they_may_see() {
    let app = TestApi::start().await;
    let (hotel, other_hotel) =
        (app.build_hotel().rooms(2).create().await, app.build_hotel().create().await);
    let site = app.create_client("site", Role::Booking, None).await;
    let hotel_staff = app.create_client("desk", Role::Hotel, Some(&hotel.code)).await;
    let revoked = app.create_client("gone", Role::Admin, None).await;
    let mut logs = Vec::new();
    for client in [&site, &hotel_staff, &revoked] {
        // No worker runs, so nothing is sent.
        let endpoint = client.post("/webhook-endpoints", json!({"url": "https://hooks.invalid/"}));
        logs.push(format!(
            "/webhook-endpoints/{}/deliveries",
            get_id(&endpoint.await.expect_status(201))
        ));
    }
    app.ledger().auth().revoke_api_key(&revoked.api_key.parse().unwrap()).await.unwrap();

    let (ours, theirs) = (hotel.hold(5..6).await, other_hotel.with_client(&site).hold(5..6).await);
    let both = hotel.with_client(&site).hold(5..6).await;
    app.ledger().outbox().relay_entries().await.unwrap();

    let queued = async |client: &Client, log: &str| {
        let log = client.get(log).await.expect_status(200);
        Vec::from_iter(log["items"].as_array().unwrap().iter().rev().map(|it| it["event"].clone()))
    };
    for (client, log, first) in [(&site, &logs[0], &theirs), (&hotel_staff, &logs[1], &ours)] {
        let (events, _) = read_feed(client, None, 1).await;
        assert_eq!(get_text_column(&events, "booking_id"), [get_id(first), get_id(&both)]);
        assert_eq!(queued(client, log).await, events);
    }
    assert!(
        queued(&app, &logs[2]).await.is_empty(),
        "a revoked principal's endpoint got deliveries"
    );
    hotel_staff.get(&logs[0]).await.expect_problem(404, "NOT_FOUND");
    let listed = site.get("/webhook-endpoints").await.expect_status(200);
    assert_eq!(listed["items"].as_array().unwrap().len(), 1);
    assert!(!listed.to_string().contains("whsec_"));
    app.get("/events?after=abc").await.expect_invalid_field("after");
    app.audit().await;
}
