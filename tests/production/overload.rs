//! Rate limits, and each hotel's share of the connections.

use std::{iter, time::Duration};

use futures::{FutureExt, StreamExt, stream::FuturesUnordered};
use roomnight_api::RateLimits;
use roomnight_domain::types::{QuoteId, Role};
use roomnight_ledger::{AdmissionKey, Error};
use tokio::{task::unconstrained, time::timeout};

use super::*;

/// Locks every night of `hotel` until the returned connection is dropped.
pub async fn lock_nights(app: &TestApi, hotel: &Hotel) -> PgConnection {
    let mut database = app.connect_database().await;
    sqlx::raw_sql("BEGIN").execute(&mut database).await.unwrap();
    let lock = "SELECT FROM nights JOIN hotels ON id = hotel_id WHERE code = $1 FOR UPDATE";
    sqlx::query(lock).bind(&hotel.code).execute(&mut database).await.unwrap();
    database
}

fn get_admission_key(quote: &Value) -> AdmissionKey {
    AdmissionKey::Hotel(get_id(quote).parse::<QuoteId>().unwrap().hotel())
}

/// Removes the futures that are ready from `queue`, and returns their outputs.
fn take_ready<F: Future>(queue: &mut FuturesUnordered<F>) -> Vec<F::Output> {
    iter::from_fn(|| unconstrained(queue.next()).now_or_never().flatten()).collect()
}

#[tokio::test]
async fn a_principal_over_its_rate_limit_gets_retry_after_and_affects_no_other() {
    let app = TestApi::start().await;
    let node =
        app.start_node_with(|it| it.rate_limits = RateLimits::new(2.try_into().unwrap())).await;
    let key_of = async |name| Client {
        url: node.url.clone(),
        ..app.create_client(name, Role::Booking, None).await
    };
    let (limited, rotated, partner) =
        (key_of("greedy").await, key_of("greedy").await, key_of("partner").await);
    assert!(app.build_command(&["keys", "limit", "partner", "1000"]).status().unwrap().success());

    let replies =
        send_concurrently((0..50).flat_map(|_| [limited.get("/hotels"), rotated.get("/hotels")]))
            .await;

    let refused: Vec<_> = replies.into_iter().filter(|reply| reply.status != 200).collect();
    assert!((50..=98).contains(&refused.len()), "{} were refused", refused.len());
    assert_eq!(refused[0].headers["Retry-After"], "1");
    refused[0].clone().expect_problem(429, "RATE_LIMITED");
    assert_eq!(
        count_statuses(&send_concurrently((0..50).map(|_| partner.get("/hotels"))).await),
        [(200, 50)]
    );
    wait_until(async || limited.get("/hotels").await.status, |status| *status == 200).await;
    app.audit().await;
}

#[tokio::test]
async fn a_hotel_whose_requests_are_stuck_leaves_connections_for_the_others() {
    let app = TestApp::start().await;
    let (stuck, other) =
        (app.build_hotel().rooms(20).create().await, app.build_hotel().create().await);
    let quotes = send_concurrently((0..20).map(|_| stuck.request_quote(5..6, json!({})))).await;
    let lock = lock_nights(&app, &stuck).await;
    let mut database = app.connect_database().await;

    // A client that disconnects leaves its statement running.
    for quote in &quotes[..6] {
        timeout(Duration::from_millis(200), app.hold_quote(&quote.body)).await.unwrap_err();
    }
    let holds = quotes[6..].iter().map(|quote| app.hold_quote(&quote.body));
    let edits = (0..20).map(|_| stuck.update_calendar("inventory", 9..10, json!({"rooms": 21})));
    let waiting = tokio::spawn(send_concurrently(holds.chain(edits).collect::<Vec<_>>()));
    let mut count_blocked = async || -> i64 {
        let count = "SELECT count(*) FROM pg_stat_activity
            WHERE datname = current_database() AND wait_event_type = 'Lock'";
        sqlx::query_scalar(count).fetch_one(&mut database).await.unwrap()
    };
    while count_blocked().await < 3 {
        assert!(!waiting.is_finished());
    }
    other.book(5..6).await;

    // At most three holds and one configuration change wait for the lock.
    assert!(count_blocked().await <= 4);
    drop(lock);
    let replies = waiting.await.unwrap();
    assert!(replies.iter().all(|reply| matches!(reply.status, 200 | 201 | 429)), "{replies:?}");
    app.audit().await;
}

#[tokio::test]
async fn a_full_admission_queue_rejects_quotes_before_holds_and_without_waiting() {
    let app = TestApi::start().await;
    let (hotel, other) = (app.build_hotel().create().await, app.build_hotel().create().await);
    let quote = hotel.quote(5..6).await;
    let admission_key = get_admission_key(&quote);
    let join = async |count| {
        let mut queue: FuturesUnordered<_> =
            (0..count).map(|_| app.ledger().admission().acquire_permit(admission_key)).collect();
        let served = take_ready(&mut queue);
        (queue, served)
    };

    let half = join(500).await;
    let refused = hotel.request_quote(5..6, json!({})).await;
    let rest = join(501).await;

    assert_eq!(refused.headers["Retry-After"], "1");
    refused.expect_problem(429, "RATE_LIMITED");
    assert!(matches!(rest.1[..], [Err(Error::Overloaded(_))]));
    app.hold_quote(&quote).idempotency_key("key").await.expect_problem(429, "RATE_LIMITED");
    other.hold(5..6).await;
    drop((half, rest));
    app.hold_quote(&quote).idempotency_key("key").await.expect_status(201);
    app.audit().await;
}

#[tokio::test]
async fn an_overloaded_hotel_is_throttled_when_another_hotel_has_requests() {
    let app = TestApi::start().await;
    let admission_key =
        async || get_admission_key(&app.build_hotel().create().await.quote(5..6).await);
    let (overloaded, other) = (admission_key().await, admission_key().await);
    let mut queue: FuturesUnordered<_> =
        (0..300).map(|_| app.ledger().admission().acquire_permit(overloaded)).collect();
    let first = take_ready(&mut queue);
    assert_eq!(first.len(), 3);

    app.ledger().admission().acquire_permit(other).await.unwrap();
    drop(first);

    let throttled_permit = queue.next().await.unwrap().unwrap();
    assert!(timeout(Duration::from_millis(100), queue.next()).await.is_err());
    drop((throttled_permit, queue));
    app.audit().await;
}

#[tokio::test]
async fn a_sold_out_night_is_refused_while_its_row_is_locked() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let late = hotel.quote(5..6).await;
    hotel.hold(5..6).await;
    let lock = lock_nights(&app, &hotel).await;

    let refusals = send_concurrently([
        hotel.request_quote(5..6, json!({})),
        app.hold_quote(&late),
        app.pay(&late, "visa"),
    ]);

    assert_eq!(count_statuses(&timeout(WAIT_TIMEOUT, refusals).await.unwrap()), [(409, 3)]);
    drop(lock);
    app.audit().await;
}
