-- Selects the entries that have committed since a cursor ($1, $2), in whole transactions. It scans
-- about $3 entries and returns about $4. Optional filters: only booking saves ($7), one principal
-- ($5) and some hotels ($6).
WITH seen AS MATERIALIZED (
    SELECT * FROM outbox WHERE transaction_id = ANY ($2)
    UNION ALL (
        SELECT * FROM outbox WHERE transaction_id >= $1 AND transaction_id < (SELECT next FROM outbox_end)
        ORDER BY transaction_id FETCH FIRST ($3::bigint) ROWS WITH TIES
    )
), wanted AS MATERIALIZED (
    SELECT * FROM seen
    WHERE (NOT $7 OR booking_id IS NOT NULL) AND ($5::integer IS NULL OR principal_id = $5)
      AND ($6::text[] IS NULL OR hotel_id IN (SELECT id FROM hotels WHERE code = ANY ($6)))
    ORDER BY transaction_id FETCH FIRST ($4::bigint) ROWS WITH TIES
)
SELECT
    now() AS "now!: jiff_sqlx::Timestamp",
    (SELECT to_json(outbox_end) FROM outbox_end) AS "end!: Json<OutboxCursor>",
    (SELECT pruned_through FROM outbox_marks) AS "pruned_through!",
    coalesce(
        (SELECT max(transaction_id) FROM wanted HAVING count(*) >= $4),
        (SELECT max(transaction_id) FROM seen HAVING count(*) >= $3)
    ) AS stopped_after,
    to_json(ARRAY(SELECT wanted FROM wanted ORDER BY transaction_id, at, booking_id)) AS "entries!: Json<Vec<OutboxEntry>>"
