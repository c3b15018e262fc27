-- $1 arrival, $2 nights, $3 adults, $4 rooms, $5 member, $6 stars, $7 amenities, $8 highest price.
-- For each hotel it makes three short index-only scans and one aggregate, with no join.
SELECT code, room_type, CASE WHEN $5 THEN 'club' ELSE 'flex' END, total, available
FROM (
    SELECT id, code, {rank} AS rank FROM listed
    WHERE {condition} AND stars >= $6 AND amenities @> $7
    ORDER BY rank, id OFFSET 0
) hotel, LATERAL (
    SELECT room_type, available, (price + (price + 10) / 20 + 200 * $3 * $2) * $4 AS total
    FROM (
        SELECT room_type, min(free) AS available,
            sum(price) - CASE WHEN $2 >= 7 THEN (sum(price) + 5) / 10 ELSE 0 END AS price
        FROM (
            SELECT room_type, sellable - held - confirmed AS free, 0 AS price FROM nights
            WHERE hotel_id = id AND date >= (SELECT $1::date) AND date < (SELECT $1::date + $2)
            UNION ALL
            SELECT room_type,
                CASE WHEN (restrictions -> 'min_stay_arrival')::int > $2 AND date = (SELECT $1::date) THEN 0 END,
                CASE WHEN $5 THEN price - (price + 5) / 10 ELSE price END
            FROM rates, LATERAL (SELECT amount::int + 2500 * greatest($3 - 2, 0) AS price) night
            WHERE hotel_id = id AND date >= (SELECT $1::date) AND date < (SELECT $1::date + $2)
            UNION ALL
            SELECT room_type, 0, 0 FROM sleeps WHERE hotel_id = id AND guests < $3
        ) parts
        GROUP BY room_type HAVING min(free) >= $4
    ) room_types
    ORDER BY total, room_type LIMIT 1
) offer
WHERE total <= $8
ORDER BY {order}, id LIMIT {page}
