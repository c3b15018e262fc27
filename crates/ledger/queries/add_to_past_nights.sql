-- Adds imported stays ($2) to the final counts of pruned nights. A night that had no count gets its
-- room type's default, and no night is left with fewer rooms than were sold.
WITH sold AS (
    SELECT room_type COLLATE "C", date_trunc('month', date::timestamp)::date AS month, date, confirmed
    FROM jsonb_to_recordset($2) AS (room_type text, date date, confirmed integer)
), kept AS (
    SELECT room_type, month, day.*
    FROM past_nights, unnest(dates, rooms, sellable, confirmed) AS day (date, rooms, sellable, confirmed)
    WHERE hotel_id = $1 AND (room_type, month) IN (SELECT room_type, month FROM sold)
), merged AS (
    SELECT room_type, month, date, kept.sellable, coalesce(kept.confirmed, 0) + coalesce(sold.confirmed, 0) AS confirmed,
        greatest(
            coalesce(kept.rooms, (
                SELECT (settings ->> 'rooms')::int FROM parts WHERE (hotel_id, kind, code) = ($1, 'room type', room_type)
            )),
            coalesce(kept.confirmed, 0) + sold.confirmed
        ) AS rooms
    FROM kept FULL JOIN sold USING (room_type, month, date)
)
INSERT INTO past_nights
SELECT $1, room_type, month, array_agg(date), array_agg(rooms), array_agg(greatest(sellable, rooms)), array_agg(confirmed)
FROM merged GROUP BY room_type, month
ON CONFLICT (hotel_id, month, room_type) DO UPDATE
SET (dates, rooms, sellable, confirmed) = (excluded.dates, excluded.rooms, excluded.sellable, excluded.confirmed)
