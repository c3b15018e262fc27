//! The outbox and its consumers: the event feed, webhooks and mail.

mod feed;
mod mail;
mod outbox;
mod receiver;
mod undelivered;
mod webhooks;

use serde_json::Value;
use sqlx::{AssertSqlSafe, PgConnection};

use crate::support::*;

async fn execute_sql(connection: &mut PgConnection, statements: &str) {
    sqlx::raw_sql(AssertSqlSafe(statements)).execute(connection).await.unwrap();
}

async fn count_rows(app: &TestApi, rows: &str) -> i64 {
    let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT count(*) FROM {rows}")));
    count.fetch_one(&mut app.connect_database().await).await.unwrap()
}

/// Returns every event after the cursor `after`, read in pages of `limit`, and the next cursor.
async fn read_feed(client: &Client, after: Option<&str>, limit: usize) -> (Vec<Value>, String) {
    let (mut events, mut after) = (Vec::new(), after.map(str::to_owned));
    loop {
        let from = after.map(|cursor| format!("&after={cursor}")).unwrap_or_default();
        let page = client.get(&format!("/events?limit={limit}{from}")).await.expect_status(200);
        let (items, cursor) = (page["items"].as_array().unwrap(), page["cursor"].as_str().unwrap());
        assert!(items.len() <= limit);
        events.extend_from_slice(items);
        if page["next"].is_null() {
            return (events, cursor.into());
        }
        after = Some(cursor.into());
    }
}

/// Returns the string `field` of each item.
fn get_text_column<'a>(items: impl IntoIterator<Item = &'a Value>, field: &str) -> Vec<&'a str> {
    items.into_iter().map(|item| item[field].as_str().unwrap()).collect()
}
