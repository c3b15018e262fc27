-- Selects a hotel's dates from $2 on that have a closure on any rate plan.
WITH closed AS (
    SELECT room_type, date, jsonb_object_agg(rate_plan, restrictions) AS restrictions FROM rates
    WHERE hotel_id = $1 AND date >= $2
      AND restrictions @> ANY (ARRAY['{"stop_sell": true}', '{"closed_to_arrival": true}', '{"closed_to_departure": true}']::jsonb[])
    GROUP BY room_type, date
), priced AS (
    SELECT room_type, date, array_agg(rate_plan ORDER BY rate_plan) AS priced_plans FROM rates
    WHERE hotel_id = $1 AND date >= $2 AND amount IS NOT NULL AND EXISTS (SELECT FROM closed)
    GROUP BY room_type, date
)
SELECT json_build_object(
    'room_type', room_type, 'dates', array_agg(date), 'restrictions', restrictions, 'priced_plans', coalesce(priced_plans, '{}')
) AS "closed!: Json<ClosedDates>"
FROM closed LEFT JOIN priced USING (room_type, date)
GROUP BY room_type, restrictions, priced_plans
