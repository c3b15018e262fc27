-- Physical rooms that have two parties checked in, or whose occupant is not the party that is in
-- them. It shares no code with what it checks.
WITH parties AS (
    SELECT hotel_id, b.id AS booking_id, party ? 'physical_room' AS is_recorded, coalesce(
        party ->> 'physical_room',
        jsonb_path_query_first(party, '$.assignments[*] ? (@.from <= $today && @.through >= $today).room', today) #>> '{}'
    ) AS code
    FROM bookings b JOIN hotels ON hotels.id = hotel_id, jsonb_build_object('today', rolled_on) today,
        jsonb_path_query(b.rooms, '$[*] ? (exists(@.checked_in_at) && !exists(@.checked_out_at))') party
), by_room AS (
    SELECT hotel_id, code, count(*) AS party_count, string_agg(booking_id, ' and ' ORDER BY booking_id) AS booking_ids,
        min(booking_id) FILTER (WHERE is_recorded) AS recorded_id
    FROM parties WHERE code IS NOT NULL GROUP BY hotel_id, code
)
SELECT format(
    '%s room %s: %s checked in, and the rack has %s',
    hotels.code, found.code, coalesce(booking_ids, 'nobody'), coalesce(occupant_id, 'nobody')
) AS "detail!"
FROM (by_room FULL JOIN rooms USING (hotel_id, code)) found JOIN hotels ON hotels.id = found.hotel_id
WHERE party_count > 1 OR occupant_id IS DISTINCT FROM recorded_id
ORDER BY 1
