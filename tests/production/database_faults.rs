//! A Postgres server that is unresponsive, slow, read-only or out of disk space.

use std::time::{Duration, Instant};

use roomnight_ledger::Ledger;
use sqlx::{AssertSqlSafe, PgPool};

use super::*;

const RECOVERY_TIMEOUT: Duration = Duration::from_secs(20);
/// Matches a lock wait that is longer than the timeout for an unresponsive connection.
pub(super) const IS_LONG_WAIT: &str =
    "wait_event_type = 'Lock' AND query_start < now() - interval '8 seconds'";

async fn execute_sql(database: &PgPool, sql: &str) {
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(database).await.unwrap();
}

/// Waits until `count` backends of the test's database match an SQL `condition`.
pub(super) async fn wait_for_backends(database: &PgPool, condition: &str, count: i64) {
    let sql = format!(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND {condition}"
    );
    let count_backends = async || -> i64 {
        sqlx::query_scalar(AssertSqlSafe(&*sql)).fetch_one(database).await.unwrap()
    };
    wait_until(count_backends, |actual| *actual >= count).await;
}

async fn wait_for_readiness(node: &Client, expected_status: u16) {
    let get_status =
        async || Request::new(node.http.get(format!("{}/readyz", node.url))).await.status;
    wait_until(get_status, |status| *status == expected_status).await;
}

#[tokio::test]
async fn requests_saves_search_and_hold_expiry_recover_from_silent_connections() {
    let app = TestApp::start_without_worker().await;
    let (proxy, url) = TcpProxy::start_for_url(&app.database_url).await;
    let (database, log) =
        (PgPool::connect(&app.database_url).await.unwrap(), NamedTempFile::new().unwrap());
    let (_process, node) = spawn_server(&app, &[("DATABASE_URL", &url)], log.path()).await;
    let hotel = node.build_hotel().rooms(20).create().await;
    let holds = futures::future::join_all((0..12).map(|_| hotel.hold(5..6))).await;
    let quote = hotel.quote(5..6).await;
    // This save is in the middle of its statement when its connection goes silent.
    let lock = lock_nights(&app, &hotel).await;
    let interrupted = tokio::spawn(node.hold_quote(&quote).idempotency_key("key").into_future());
    wait_for_backends(&database, "wait_event_type = 'Lock'", 1).await;

    proxy.silence_connections();
    let start = Instant::now();
    drop(lock);

    interrupted.await.unwrap().expect_problem(503, "UNAVAILABLE");
    let retry = async || node.hold_quote(&quote).idempotency_key("key").await;
    assert!(wait_until(retry, |reply| reply.status != 503).await.is_replayed());
    let expire = "UPDATE bookings SET hold_expires_at = now(), lapses_at = now() WHERE id = $1";
    app.update_rows(get_id(&holds[0]), expire).await;
    // Only the worker frees that room, and only the outbox consumer updates search.
    let search = format!(
        "/search?check_in={}&check_out={}&adults=2",
        date_from_today(5),
        date_from_today(6)
    );
    let count_expired = "SELECT count(*) FROM bookings WHERE status = 'expired'";
    let count_expired =
        async || -> i64 { sqlx::query_scalar(count_expired).fetch_one(&database).await.unwrap() };
    wait_until(count_expired, |count| *count == 1).await;
    hotel.update_calendar("inventory", 5..6, json!({"rooms": 15})).await.expect_status(200);
    wait_until(
        async || node.get(&search).await.body,
        |it| it["items"][0]["offer"]["available"] == 3,
    )
    .await;
    assert!(start.elapsed() < RECOVERY_TIMEOUT, "recovery took {:?}", start.elapsed());
    hotel.book(5..6).await;
    app.audit().await;
}

#[tokio::test]
async fn cancelled_statements_on_silent_connections_do_not_use_up_the_pool() {
    let app = TestApi::start().await;
    let (proxy, url) = TcpProxy::start_for_url(&app.database_url).await;
    let ledger = Ledger::connect_with_pool_size(&url, 1).await.unwrap();
    let database = PgPool::connect(&app.database_url).await.unwrap();
    let mut lock = database.begin().await.unwrap();
    sqlx::raw_sql("LOCK hotels").execute(&mut *lock).await.unwrap();

    tokio::select! {
        result = ledger.list_hotel_ids() => panic!("the lock did not block: {result:?}"),
        () = wait_for_backends(&database, "query = 'SELECT id FROM hotels ORDER BY id'", 1) => {}
    }
    proxy.silence_connections();
    lock.rollback().await.unwrap();

    wait_until(async || ledger.list_hotel_ids().await, Result::is_ok).await.unwrap();
    app.audit().await;
}

#[tokio::test]
async fn slow_configuration_changes_finish_and_leave_the_pool_to_bookings() {
    let app = TestApp::start().await;
    let mut slow_hotels = Vec::new();
    for _ in 0..13 {
        slow_hotels.push(app.build_hotel().days(10).create().await);
    }
    let hotel = app.build_hotel().create().await;
    let database = PgPool::connect(&app.database_url).await.unwrap();
    let mut lock = database.begin().await.unwrap();
    let lock_hotels = sqlx::query("SELECT FROM hotels WHERE code <> $1 FOR UPDATE");
    lock_hotels.bind(&hotel.code).execute(&mut *lock).await.unwrap();

    let changes = slow_hotels.iter().cycle().take(50);
    let changes =
        changes.map(|hotel| hotel.update_calendar("inventory", 5..6, json!({"rooms": 2})));
    let changes = tokio::spawn(send_concurrently(Vec::from_iter(changes)));
    wait_for_backends(&database, "wait_event_type = 'Lock'", 3).await;

    hotel.book(5..6).await;
    wait_for_backends(&database, IS_LONG_WAIT, 3).await;
    hotel.book(6..7).await;
    lock.rollback().await.unwrap();
    let replies = changes.await.unwrap();
    assert!(
        replies.iter().all(|reply| matches!(reply.status, 200 | 429)),
        "{:?}",
        count_statuses(&replies)
    );
    assert!(replies.iter().filter(|reply| reply.status == 200).count() >= 3);
    app.audit().await;
}

#[tokio::test]
async fn a_read_only_server_is_not_ready_and_its_connections_are_replaced() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let quote = hotel.quote(5..6).await;
    let name = app.database_url.rsplit('/').next().unwrap();
    let admin = PgPool::connect(&POSTGRES.url("postgres")).await.unwrap();
    let set_read_only =
        |value| format!("ALTER DATABASE {name} SET default_transaction_read_only = {value}");

    execute_sql(&admin, &set_read_only("on")).await;
    let disconnect = format!(
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = '{name}'"
    );
    execute_sql(&admin, &disconnect).await;

    let check_readiness =
        async || app.ledger().check_readiness().await.map_err(|it| it.to_string());
    wait_until(check_readiness, |result| result.as_ref().is_err_and(|it| it.contains("read-only")))
        .await
        .unwrap_err();
    wait_until(async || app.get("/bookings").await.status, |status| *status == 200).await;
    Request::new(app.http.get(format!("{}/readyz", app.url)))
        .await
        .expect_problem(503, "UNAVAILABLE");
    app.hold_quote(&quote).idempotency_key("key").await.expect_problem(503, "UNAVAILABLE");

    // As after a switchover, the open sessions stay read-only and new ones can write.
    execute_sql(&admin, &set_read_only("off")).await;

    wait_until(
        async || app.hold_quote(&quote).idempotency_key("key").await.status,
        |status| *status == 201,
    )
    .await;
    wait_for_readiness(&app, 200).await;
    app.audit().await;
}

#[tokio::test]
async fn a_server_that_has_no_disk_space_is_not_ready() {
    let app = TestApi::start().await;
    let quote = app.build_hotel().create().await.quote(5..6).await;
    let database = PgPool::connect(&app.database_url).await.unwrap();

    // If no write has failed, the readiness probe detects the condition with its own temporary
    // file.
    let no_files = format!("{}?options[temp_file_limit]=0", app.database_url);
    let error = Ledger::connect(&no_files).await.unwrap().check_readiness().await.unwrap_err();
    assert!(error.to_string().contains("temp_file_limit"), "{error}");

    let fail_writes = "CREATE FUNCTION fail_write() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE disk_full; END $$;
        CREATE TRIGGER fail_write BEFORE INSERT ON bookings EXECUTE FUNCTION fail_write()";
    execute_sql(&database, fail_writes).await;
    app.hold_quote(&quote).await.expect_problem(503, "UNAVAILABLE");
    Request::new(app.http.get(format!("{}/readyz", app.url)))
        .await
        .expect_problem(503, "UNAVAILABLE");

    execute_sql(&database, "DROP TRIGGER fail_write ON bookings").await;
    app.hold_quote(&quote).await.expect_status(201);
    wait_for_readiness(&app, 200).await;
    app.audit().await;
}
