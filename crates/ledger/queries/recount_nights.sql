-- The nights whose counts differ from a recount of the bookings, or that are oversold. It shares no
-- code with the transitions that it checks, and as one statement it sees one instant. The
-- bookings in $1 cannot be read, so the nights of their stays are left out.
WITH stays AS (
    SELECT hotel_id, id, channel, rooms, version > 0 AS is_owned FROM bookings
    WHERE status IN ('held', 'pending_payment', 'confirmed', 'checked_in', 'completed') AND id <> ALL ($1)
    UNION ALL
    SELECT hotel_id, booking_id, channel, job -> 'rooms', false
    FROM operations JOIN (SELECT hotel_id, id AS booking_id, channel FROM bookings) b USING (hotel_id, booking_id)
    WHERE check_at IS NOT NULL AND state IN ('open', 'pinned') AND job -> 'holding' = 'true' AND booking_id <> ALL ($1)
), by_booking AS (
    SELECT hotel_id,
        coalesce(jsonb_path_query_first(
            room, '$.assignments[*] ? (@.from <= $date && @.through >= $date).upgraded_to', night
        ) #>> '{}', room ->> 'room_type') COLLATE "C" AS room_type,
        (night ->> 'date')::date AS date, channel,
        count(*) FILTER (WHERE is_owned) AS owned, count(*) FILTER (WHERE NOT is_owned) AS wanted
    FROM stays, jsonb_array_elements(rooms) room, jsonb_array_elements(room -> 'nights') night
    WHERE room ->> 'status' = 'active'
    GROUP BY hotel_id, id, 2, 3, 4
), by_channel AS (
    SELECT hotel_id, room_type, date, channel, sum(greatest(wanted - owned, 0)) AS held, sum(owned) AS confirmed
    FROM by_booking GROUP BY 1, 2, 3, 4
), recount AS (
    SELECT hotel_id, room_type, date, sum(held)::int AS held, sum(confirmed)::int AS confirmed,
        jsonb_object_agg(channel, held + confirmed) AS by_channel
    FROM by_channel GROUP BY 1, 2, 3
), compared AS (
    SELECT hotel_id, room_type, date, coalesce(nights.sellable + out_of_order, 0) AS sellable,
        coalesce(nights.held, 0) AS held, coalesce(recount.held, 0) AS recounted_held,
        coalesce(nights.confirmed, 0) AS confirmed, coalesce(recount.confirmed, 0) AS recounted_confirmed,
        coalesce(nights.by_channel, '{}') = coalesce(recount.by_channel, '{}') AS channels_agree
    FROM nights FULL JOIN recount USING (hotel_id, room_type, date)
)
SELECT to_jsonb(compared) || jsonb_build_object('hotel', hotels.code) AS "night!: Json<CountMismatch>"
FROM compared JOIN hotels ON hotels.id = hotel_id
WHERE date >= pruned_before AND (
    (held, confirmed) <> (recounted_held, recounted_confirmed) OR NOT channels_agree
    OR recounted_held + recounted_confirmed > sellable
) AND NOT EXISTS (
    SELECT FROM bookings skipped
    WHERE skipped.id = ANY ($1) AND skipped.hotel_id = hotels.id AND date >= check_in AND date < check_out
)
ORDER BY hotels.code, room_type, date
