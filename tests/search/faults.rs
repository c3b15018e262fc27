//! Search with late commits, lost connections, a pruned outbox and a slow initial load.

use std::time::Duration;

use sqlx::Connection;

use super::*;

async fn get_offer_total(client: &Client) -> Value {
    wait_for_search_index(client).await;
    request_search(client, "").await.expect_status(200)["items"][0]["offer"]["total"].take()
}

async fn set_price(hotel: &Hotel, night: i64, amount: i64) {
    hotel
        .update_calendar("rates", night..night + 1, json!({"rate_plan": "flex", "amount": amount}))
        .await
        .expect_status(200);
}

#[tokio::test]
async fn search_loses_no_change_to_a_late_commit_or_a_lost_connection() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let mut database = app.connect_database().await;

    // This writes what a price change writes, and commits only after search has seen a later
    // change.
    let mut slow = database.begin().await.unwrap();
    let changed = json!({"rates": {"room_types": ["std"], "dates": {"from": date_from_today(10), "through": date_from_today(10)}}});
    let change =
        "WITH rate AS (UPDATE rates SET amount = 100 WHERE date = $1::date RETURNING hotel_id)
        INSERT INTO outbox (hotel_id, changed) SELECT hotel_id, $2 FROM rate";
    sqlx::query(change).bind(date_from_today(10)).bind(changed).execute(&mut *slow).await.unwrap();
    set_price(&hotel, 11, 20).await;
    assert_eq!(get_offer_total(&app).await, 10_020);
    slow.commit().await.unwrap();
    assert_eq!(get_offer_total(&app).await, 120);

    let terminate = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = 'roomnight search'";
    assert!(!sqlx::query(terminate).fetch_all(&mut database).await.unwrap().is_empty());
    set_price(&hotel, 11, 3).await;
    assert_eq!(get_offer_total(&app).await, 103);
    app.audit().await;
}

#[tokio::test]
async fn search_reloads_when_the_outbox_is_pruned_past_its_cursor() {
    let app = TestApi::start().await;
    let (hotel, ledger) = (app.build_hotel().create().await, app.ledger());
    let ((search, mut follower), admin) =
        (Search::new(ledger), app.authenticate_client(&app).await);
    let totals = async || {
        let offers = find_offers(&search, &admin, build_criteria(10..12), Filters::default()).await;
        Vec::from_iter(offers.iter().map(|offer| offer.total.0))
    };
    follower.consume_pending_entries().await.unwrap();

    app.build_hotel().price(7).create().await;
    let before_the_last_change = ledger.outbox().get_end_cursor().await.unwrap();
    set_price(&hotel, 11, 20).await;
    let prune = async || {
        ledger.outbox().relay_entries().await.unwrap();
        ledger.outbox().prune_entries(Duration::ZERO).await.unwrap();
        ledger.outbox().read_entries(&before_the_last_change, 1).await.unwrap().is_none()
    };
    wait_until(prune, |is_pruned| *is_pruned).await;

    assert_eq!(totals().await, [20_000]);
    follower.consume_pending_entries().await.unwrap();
    assert_eq!(totals().await, [10_020, 14]);
    app.audit().await;
}

#[tokio::test]
async fn a_node_takes_bookings_while_its_search_is_still_loading() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(2).create().await;
    let mut database = app.connect_database().await;
    let mut blocker = database.begin().await.unwrap();
    sqlx::query("LOCK reviews").execute(&mut *blocker).await.unwrap();

    let node = app.start_second_node().await;
    node.wait_until_ready().await;
    hotel.with_client(&node).book(10..12).await;
    request_search(&node, "").await.expect_problem(503, "UNAVAILABLE");

    blocker.rollback().await.unwrap();
    wait_for_search_index(&node).await;
    assert_eq!(
        request_search(&node, "").await.expect_status(200)["items"][0]["offer"]["available"],
        1
    );
    app.audit().await;
}
