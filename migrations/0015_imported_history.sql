-- An import used to count a room type only on the past nights that it sold, which overstated occupancy.

-- How many rooms each type is taken to have had on a past night without a count: its default, or
-- else the first count in its calendar. A count applies to the nights before `before` only.
CREATE FUNCTION get_historical_room_counts(hotel integer) RETURNS TABLE (room_type text, rooms integer, before date)
LANGUAGE sql STABLE AS $$
    SELECT code, coalesce((settings ->> 'rooms')::int, first_count.rooms),
        CASE WHEN settings ->> 'rooms' IS NULL THEN first_count.date ELSE 'infinity' END
    FROM parts LEFT JOIN LATERAL (
        SELECT date, (capacity ->> 'rooms')::int AS rooms FROM nights
        WHERE (hotel_id, nights.room_type) = (hotel, code) AND (capacity ->> 'rooms')::int > 0
        ORDER BY date LIMIT 1
    ) first_count ON true
    WHERE (hotel_id, kind) = (hotel, 'room type') AND settings -> 'retired' IS DISTINCT FROM 'true'
$$;

-- Stores those counts for the past nights that have none, in the whole months from `first_night`
-- through `last_night`. It goes back at most 25 years, so that a mistyped year costs little.
CREATE FUNCTION add_historical_nights(hotel integer, first_night date, last_night date, today date) RETURNS void
LANGUAGE sql AS $$
    WITH counted AS (
        SELECT room_type COLLATE "C", day::date AS date, date_trunc('month', day)::date AS month, rooms,
            day::date < (SELECT pruned_before FROM hotels WHERE id = hotel) AS is_final
        FROM get_historical_room_counts(hotel), generate_series(
            date_trunc('month', greatest(first_night::timestamp, today - interval '25 years')),
            least(date_trunc('month', last_night::timestamp) + interval '1 month', today::timestamp) - interval '1 day',
            interval '1 day'
        ) day
        WHERE rooms > 0 AND day::date < before
    ), recent AS (
        INSERT INTO nights (hotel_id, room_type, date, rooms, sellable, held, confirmed, by_channel, capacity)
        SELECT hotel, room_type, date, rooms, rooms, 0, 0, '{}', '{}' FROM counted WHERE NOT is_final
        ON CONFLICT DO NOTHING
    )
    INSERT INTO past_nights AS old
    SELECT hotel, room_type, month, array_agg(date), array_agg(rooms), array_agg(rooms), array_agg(0)
    FROM counted WHERE is_final AND NOT EXISTS (
        SELECT FROM past_nights stored
        WHERE (stored.hotel_id, stored.month, stored.room_type) = (hotel, counted.month, counted.room_type)
          AND counted.date = ANY (stored.dates)
    )
    GROUP BY room_type, month
    ON CONFLICT (hotel_id, month, room_type) DO UPDATE SET (dates, rooms, sellable, confirmed) = (
        old.dates || excluded.dates, old.rooms || excluded.rooms,
        old.sellable || excluded.sellable, old.confirmed || excluded.confirmed
    )
$$;

-- Earlier imports: a type without a default got only as many rooms as it sold.
UPDATE nights SET (rooms, sellable) = (historical.rooms, nights.sellable + historical.rooms - nights.rooms)
FROM hotels, get_historical_room_counts(hotels.id) historical
WHERE (nights.hotel_id, nights.room_type) = (hotels.id, historical.room_type)
  AND historical.before < 'infinity' AND nights.date < least(historical.before, hotels.rolled_on)
  AND nights.capacity ->> 'rooms' IS NULL AND nights.rooms BETWEEN 1 AND historical.rooms
  AND EXISTS (SELECT FROM bookings WHERE hotel_id = hotels.id AND external_ref IS NOT NULL);

SELECT add_historical_nights(hotels.id, min(check_in), max(check_out) - 1, hotels.rolled_on)
FROM hotels JOIN bookings ON bookings.hotel_id = hotels.id
WHERE external_ref IS NOT NULL AND status = 'completed'
GROUP BY hotels.id;
