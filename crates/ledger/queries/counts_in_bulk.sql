-- Selects the unsold counts of some room types over some dates, as arrays. A night's whole row is
-- included only if it has limits or rooms reserved for the waitlist.
SELECT
    number AS "number!",
    to_json(wanted.room_type) AS "room_type!: Json<Code>",
    days AS "days!",
    unsold AS "unsold!",
    limited AS "limited: Json<Vec<Night>>"
FROM unnest($1::int[], $2::int[], $3::text[], $4::date[], $5::date[]) wanted (number, hotel, room_type, first, last),
LATERAL (
    SELECT
        array_agg(date - first) AS days,
        array_agg(sellable - held - confirmed) AS unsold,
        json_agg(json_build_object(
            'room_type', n.room_type, 'date', date, 'rooms', rooms, 'sellable', sellable, 'held', held,
            'confirmed', confirmed, 'by_channel', by_channel, 'set_aside', set_aside, 'limits', limits
        )) FILTER (WHERE limits IS NOT NULL OR set_aside IS NOT NULL) AS limited
    FROM nights n
    WHERE (hotel_id, n.room_type) = (hotel, wanted.room_type) AND date BETWEEN first AND last
) found
WHERE days IS NOT NULL
