-- For each day from $2 through $3: the changes of stay that were asked for, and why any failed. A change
-- is asked for before its stay is over, so only stays that end from $2 on are read.
SELECT json_build_array(json_build_object('date', date), json_build_object(
    'changes', count(*),
    'failed', count(cause),
    'declined', count(*) FILTER (WHERE cause = 'PAYMENT_DECLINED'),
    'timed_out', count(*) FILTER (WHERE cause = 'HOLD_EXPIRED'),
    'abandoned', count(*) FILTER (WHERE cause = 'OPERATION_ABANDONED')
)) AS "tally!: Json<ReportAggregate>"
FROM (
    SELECT hotel_date(requested_at, $4, $3) AS date, failure ->> 'code' AS cause
    FROM sales s JOIN operations o ON (o.hotel_id, o.booking_id) = (s.hotel_id, s.id)
    WHERE s.hotel_id = $1 AND check_out >= $2 AND created_at < $4[cardinality($4)] AND job ->> 'type' = 'modification'
) change
WHERE date BETWEEN $2 AND $3 GROUP BY date
