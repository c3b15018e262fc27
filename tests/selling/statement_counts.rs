//! The number of SQL statements that a request takes.

use tempfile::NamedTempFile;

use super::*;
use crate::booking::spawn_server;

#[tokio::test]
async fn a_long_stay_and_a_large_update_take_no_more_statements_than_small_ones() {
    let app = TestApi::start().await;
    let log = NamedTempFile::new().unwrap();
    let env = [
        ("RUST_LOG", "sqlx::query=debug,roomnight_search=info"),
        ("ROOMNIGHT_LOG_FORMAT", "json"),
        ("ROOMNIGHT_ROLE", "api"),
    ];
    let (_node, node) = spawn_server(&app, &env, log.path()).await;
    let hotel = node.build_hotel().rooms(9).create().await;
    let cap = json!({"channel": "direct", "room_type": "std", "rooms": 5, "type": "cap"});
    hotel.put("allotments/direct", cap).await.expect_status(201);
    hotel.hold(1..2).await;
    // These statements run on timers, independently of requests: key and connection checks,
    // search's polls and funnel counts.
    let periodic_statements =
        ["api_keys", "transaction_read_only", r#""name":"search""#, "INTO interest"];
    let count_logged = || {
        std::fs::read_to_string(log.path())
            .unwrap()
            .lines()
            .filter(|line| !periodic_statements.iter().any(|pattern| line.contains(pattern)))
            .count()
    };
    let count_statements = async |nights: Range<i64>, calendar: Range<i64>| {
        let start = count_logged();
        hotel.hold(nights).await;
        let sold = count_logged();
        hotel
            .update_calendar(
                "rates",
                calendar.clone(),
                json!({"rate_plan": "flex", "amount": 9000}),
            )
            .await
            .expect_status(200);
        hotel.update_calendar("inventory", calendar, json!({"rooms": 8})).await.expect_status(200);
        (sold - start, count_logged() - sold)
    };

    let (small, large) =
        (count_statements(5..6, 0..1).await, count_statements(5..35, 0..730).await);

    assert_eq!(small, large);
    assert_eq!(small.0, 4, "a quote and a hold each read once and write once");
    app.audit().await;
}
