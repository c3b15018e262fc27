-- The rates of some room types over some dates, as arrays: one row for each plan and each
-- combination of restrictions that it has.
SELECT
    number AS "number!",
    to_json(wanted.room_type) AS "room_type!: Json<Code>",
    to_json(rate_plan) AS "rate_plan!: Json<Code>",
    restrictions AS "restrictions: Json<Restrictions>",
    days AS "days!",
    amounts AS "amounts!: Vec<Option<i64>>"
FROM unnest($1::int[], $2::int[], $3::text[], $4::date[], $5::date[]) wanted (number, hotel, room_type, first, last),
LATERAL (
    SELECT rate_plan, restrictions, array_agg(date - first) AS days, array_agg(amount) AS amounts
    FROM rates r
    WHERE (hotel_id, r.room_type) = (hotel, wanted.room_type) AND date BETWEEN first AND last
    GROUP BY rate_plan, restrictions
) found
