-- For each day from $2 through $3: the rooms whose guests had not cancelled, and those that went wrong.
SELECT json_build_array(json_build_object('date', check_in), json_build_object(
    'rooms', count(*),
    'no_shows', count(*) FILTER (WHERE room.status = 'no_show'),
    'fees', coalesce(sum(penalty) FILTER (WHERE room.status = 'no_show'), 0),
    'walks', count(walk),
    'compensation', coalesce(sum((walk -> 'compensation')::bigint), 0)
)) AS "tally!: Json<ReportAggregate>"
FROM sales, jsonb_to_recordset(rooms) AS room (status text, penalty bigint, walk jsonb)
WHERE hotel_id = $1 AND check_out > $2 AND check_out <= $3::date + 365 AND check_in BETWEEN $2 AND $3
  AND sales.id <> ALL ($4) AND (room.status <> 'cancelled' OR walk IS NOT NULL)
GROUP BY check_in
