//! How Postgres plans the ledger's queries.

use sqlx::AssertSqlSafe;

use super::*;

#[tokio::test]
async fn jit_is_off_for_the_ledgers_queries() {
    let app = TestApi::start().await;
    let mut database = app.connect_database().await;
    let add_column = "ALTER TABLE quotes ADD jit text DEFAULT current_setting('jit')";
    sqlx::query(add_column).execute(&mut database).await.unwrap();

    app.build_hotel().create().await.quote(5..6).await;

    let jit_setting = sqlx::query_scalar::<_, String>("SELECT jit FROM quotes");
    assert_eq!(jit_setting.fetch_one(&mut database).await.unwrap(), "off");
    app.audit().await;
}

/// The `waitlist` table is excluded: it is small, and needs its index on hotel and position.
#[tokio::test]
async fn without_statistics_a_row_is_still_found_by_its_whole_key() {
    let empty_database = Database::new().await;
    let mut database = PgConnection::connect(&empty_database.url()).await.unwrap();
    let one_for_each_index = "SELECT format(
            'EXPLAIN SELECT * FROM %s WHERE %s',
            indrelid::regclass,
            string_agg(format('%I = (SELECT null::%s)', attname, atttypid::regtype), ' AND ')
        )
        FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[:indnkeyatts - 1])
        WHERE indrelid IN (SELECT relid FROM pg_stat_user_tables WHERE relname <> 'waitlist') AND indpred IS NULL
        GROUP BY indexrelid, indrelid HAVING count(*) > 1";
    let lookups = sqlx::query_scalar::<_, String>(one_for_each_index).fetch_all(&mut database);
    let lookups = lookups.await.unwrap();

    assert!(lookups.len() > 20, "{lookups:?}");
    for lookup in lookups {
        let plan = sqlx::query_scalar::<_, String>(AssertSqlSafe(lookup)).fetch_all(&mut database);
        let plan = plan.await.unwrap().join("\n");
        assert!(!plan.contains("Filter"), "{plan}");
    }
}
