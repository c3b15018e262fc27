//! Generates large ledgers by copying real bookings with all their related rows.
//!
//! The copies hold no inventory and do not exist at the provider, so the audit fails afterwards.

use roomnight_testkit::Stack;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

const TABLES: [&str; 8] = [
    "bookings",
    "operations",
    "payments",
    "refunds",
    "entries",
    "events",
    "idempotency_keys",
    "search_terms",
];
/// Multiplying by an odd number modulo 2^32 scatters the references without collisions.
const REFERENCE: &str = "lpad(to_hex(n * 2654435761 % 4294967296), 8, '0')";

/// Copies the stack's real bookings round-robin, until it has `count` bookings.
pub async fn grow_ledger(stack: &Stack, count: i64) {
    grow_tables(stack, &TABLES, count).await;
}

/// Like [`grow_ledger`], but copies only the rows of `tables`.
pub async fn grow_tables(stack: &Stack, tables: &[&str], count: i64) {
    let mut database = PgConnection::connect(&stack.env["DATABASE_URL"]).await.unwrap();
    let mut statements = vec![format!(
        "SET session_replication_role = replica;
        SET work_mem = '256MB';
        CREATE TEMPORARY TABLE copies AS
        WITH real AS (
            SELECT id, reference, row_number() OVER () - 1 AS turn FROM bookings
            WHERE substr(id, 11, 2) <> '00'
        )
        SELECT n, id AS original, lower(reference) AS original_reference
        FROM generate_series((SELECT count(*) FROM bookings), {count} - 1) n
        JOIN real ON turn = n % (SELECT count(*) FROM real);
        ANALYZE"
    )];
    for &table in tables {
        let columns: Vec<String> = sqlx::query_scalar(
            "SELECT column_name::text FROM information_schema.columns
            WHERE table_name = $1 ORDER BY ordinal_position",
        )
        .bind(table)
        .fetch_all(&mut database)
        .await
        .unwrap();
        let values: Vec<_> =
            columns.iter().map(|column| get_copy_expression(table, column)).collect();
        let booking = if table == "bookings" { "id" } else { "booking_id" };
        statements.push(format!(
            "INSERT INTO {table} SELECT {} FROM {table} JOIN copies ON original = {booking} ORDER BY n",
            values.join(", ")
        ));
    }
    statements.extend(["VACUUM ANALYZE".into(), "CHECKPOINT".into()]);
    for statement in statements {
        sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut database).await.unwrap();
    }
}

/// Returns the SQL expression for the value of `column` in copy number `n`.
fn get_copy_expression(table: &str, column: &str) -> String {
    match (table, column) {
        // A copied id keeps its prefix and its hotel, and sorts before every real id.
        (_, "id" | "booking_id" | "operation_id" | "payment_id" | "quote_id") => {
            format!("left({column}, -25) || lpad(to_hex(n), 9, '0') || right({column}, 16)")
        }
        (_, "provider_id" | "key") => format!("{column} || n"),
        ("bookings", "reference") => format!("upper({REFERENCE})"),
        ("bookings" | "search_terms", "created_at") => {
            "timestamptz '2020-01-01' + n * interval '1 minute'".into()
        }
        (_, "term") => format!(
            "CASE WHEN term = original_reference THEN {REFERENCE} WHEN term ~ '^(pi|re)_' THEN term || n ELSE term END"
        ),
        _ => format!("\"{column}\""),
    }
}
