-- The rooms that were to arrive from $2 through $3, by the plan and the policy on which they were sold.
SELECT json_build_array(json_build_object('policy', json_build_array(rate_plan, policy)), json_build_object(
    'rooms', count(*),
    'cancelled', count(*) FILTER (WHERE is_cancelled),
    'free', count(*) FILTER (WHERE is_cancelled AND penalty = 0),
    'penalties', coalesce(sum(penalty) FILTER (WHERE is_cancelled), 0),
    'lost_revenue', coalesce(sum(
        (SELECT sum(amount) FROM jsonb_to_recordset(nights) AS (amount bigint))
    ) FILTER (WHERE is_cancelled), 0)
)) AS "tally!: Json<ReportAggregate>"
FROM (
    SELECT rate_plan, terms -> 'cancellation' AS policy, penalty, nights, room.status = 'cancelled' AND walk IS NULL AS is_cancelled
    FROM sales, jsonb_to_recordset(rooms) AS room (status text, rate_plan text, terms jsonb, penalty bigint, nights jsonb, walk jsonb)
    WHERE hotel_id = $1 AND check_out > $2 AND check_out <= $3::date + 365 AND check_in BETWEEN $2 AND $3
      AND sales.id <> ALL ($4)
) room
GROUP BY rate_plan, policy
