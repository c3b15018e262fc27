-- The bookings that arrive from $2 through $3, by how many days ahead they were made.
SELECT json_build_array(json_build_object('lead_days', days), json_build_object(
    'bookings', count(*),
    'cancelled', count(*) FILTER (WHERE status = 'cancelled'),
    'days', sum(days)
)) AS "tally!: Json<ReportAggregate>"
FROM (
    SELECT status, check_in - hotel_date(created_at, $4, $3) AS days FROM sales
    WHERE hotel_id = $1 AND check_out > $2 AND check_out <= $3::date + 365 AND check_in BETWEEN $2 AND $3
) sale
WHERE days >= 0 GROUP BY days
