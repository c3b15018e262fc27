//! Saves that are batched into one Postgres transaction.

use futures::{StreamExt, future::join_all, stream::FuturesUnordered};
use roomnight_domain::{booking::BookingStatus::Released, types::Actor};
use serde_json::Value;
use tokio::time::timeout;

use crate::{production::lock_nights, support::*};

async fn create_hotels(app: &TestApi) -> Vec<Hotel> {
    join_all((0..4).map(|_| app.build_hotel().create())).await
}

async fn hold_in_each(hotels: &[Hotel]) -> Vec<Value> {
    join_all(hotels.iter().map(|hotel| hotel.hold(5..6))).await
}

/// Returns futures that release `holds`. The bookings are already cached, so the saves are queued
/// together.
async fn prepare_releases(
    app: &TestApi,
    holds: &[Value],
) -> FuturesUnordered<impl Future<Output = ()>> {
    let snapshots =
        join_all(holds.iter().map(|hold| app.ledger().load_booking(get_id(hold).parse().unwrap())));
    let saves = FuturesUnordered::new();
    for snapshot in snapshots.await {
        let (snapshot, ledger) = (snapshot.unwrap(), app.ledger().clone());
        let watch = ledger.watch_booking(&snapshot);
        saves.push(async move {
            let released = ledger.apply_activity_transition(snapshot.booking.id, |booking, now| {
                booking.release_hold(&Actor::roomnight(), now).unwrap();
            });
            assert_eq!(released.await.unwrap().status, Released);
            drop(watch);
        });
    }
    saves
}

/// Counts the distinct transactions that last wrote `bookings`.
async fn count_transactions(app: &TestApi, bookings: &[Value]) -> usize {
    let mut database = app.connect_database().await;
    let each = sqlx::query("SELECT DISTINCT xmin::text FROM bookings WHERE id = ANY ($1)");
    each.bind(Vec::from_iter(bookings.iter().map(get_id)))
        .fetch_all(&mut database)
        .await
        .unwrap()
        .len()
}

#[tokio::test]
async fn saves_that_queue_are_committed_together() {
    let app = TestApi::start().await;
    let hotels = create_hotels(&app).await;
    // On a slow machine a cached booking expires and is read again, which splits the batch, so this
    // retries.
    let release_all = async || {
        let holds = hold_in_each(&hotels).await;
        prepare_releases(&app, &holds).await.count().await;
        count_transactions(&app, &holds).await
    };

    wait_until(release_all, |transactions| *transactions == 1).await;

    app.audit().await;
}

#[tokio::test]
async fn holds_that_are_committed_together_each_take_their_nights() {
    let app = TestApi::start().await;
    let sell_out = async || {
        let hotel = app.build_hotel().rooms(8).create().await;
        let quotes = join_all((0..12).map(|_| hotel.quote(5..7))).await;
        let replies = send_concurrently(quotes.iter().map(|quote| app.hold_quote(quote))).await;
        assert_eq!(count_statuses(&replies), [(201, 8), (409, 4)]);
        assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..7, 8, 0));
        let holds = replies.into_iter().filter(|reply| reply.status == 201).map(|reply| reply.body);
        count_transactions(&app, &Vec::from_iter(holds)).await
    };

    wait_until(sell_out, |transactions| *transactions < 8).await;

    app.audit().await;
}

#[tokio::test]
async fn a_rejected_save_fails_no_other_save_in_its_batch() {
    let app = TestApi::start().await;
    let limited_client = app.create_channel_client("ota").await;
    let limited = app.build_hotel().rooms(9).setting("max_holds_per_principal", 1).create().await;
    let (limited, open) =
        (limited.with_client(&limited_client), app.build_hotel().rooms(30).create().await);
    limited.hold(5..6).await;
    let quotes = join_all((0..30).flat_map(|_| [limited.quote(5..6), open.quote(5..6)])).await;

    let clients = [&limited_client, &*app].into_iter().cycle();
    let replies =
        send_concurrently(clients.zip(&quotes).map(|(client, quote)| client.hold_quote(quote)))
            .await;

    for [refused, held] in replies.as_chunks().0 {
        assert_eq!((refused.status, held.status), (429, 201));
    }
    app.audit().await;
}

#[tokio::test]
async fn conflicting_saves_in_one_statement_free_a_night_once() {
    let app = TestApi::start().await;
    let hotels = create_hotels(&app).await;
    let mut holds = hold_in_each(&hotels).await;
    holds.push(holds[0].clone());
    let saves = prepare_releases(&app, &holds).await;
    app.update_rows(get_id(&holds[1]), "UPDATE bookings SET revision = revision + 1 WHERE id = $1")
        .await;

    saves.count().await;

    for hotel in &hotels {
        assert_eq!(hotel.get_counts("std").await, [].into());
    }
    app.audit().await;
}

#[tokio::test]
async fn a_save_that_waits_for_a_lock_blocks_no_other_save() {
    let app = TestApi::start().await;
    let hotels = create_hotels(&app).await;
    let holds = hold_in_each(&hotels).await;
    let lock = lock_nights(&app, &hotels[0]).await;
    let mut saves = prepare_releases(&app, &holds).await;

    timeout(WAIT_TIMEOUT, saves.by_ref().take(3).count()).await.unwrap();
    hotels[1].hold(5..6).await;

    assert_eq!(app.get_booking(&holds[0]).await["status"], "held");
    drop(lock);
    assert_eq!(saves.count().await, 1);
    app.audit().await;
}
