-- Selects a page of a hotel's physical rooms, with their current occupants and their assignments
-- and outages from $2 through $3. Codes ($4) or room types ($5), if given, restrict the rooms.
SELECT settings || jsonb_build_object(
    'code', code,
    'housekeeping', housekeeping,
    'occupant', summarize_booking($1, occupant_id),
    'out_of_order', coalesce(taken.outages, '[]'),
    'bookings', coalesce(taken.bookings, '[]')
) AS "room!: Json<RackRoom>"
FROM rooms, LATERAL (
    SELECT
        jsonb_agg(span || jsonb_build_object('reason', reason) ORDER BY nights) FILTER (WHERE booking_id IS NULL) AS outages,
        jsonb_agg(span || summarize_booking($1, booking_id) ORDER BY nights) FILTER (WHERE reason IS NULL) AS bookings
    FROM occupations, jsonb_build_object('from', lower(nights), 'through', upper(nights) - 1) span
    WHERE room_id = rooms.id AND upper(nights) > $2 AND lower(nights) <= $3
) taken
WHERE hotel_id = $1 AND (sort_key, code) > (to_sort_key($6), $6)
  AND (cardinality($4::text[] || $5::text[]) = 0 OR code = ANY ($4) OR settings -> 'room_types' ?| $5)
ORDER BY sort_key, code LIMIT $7
