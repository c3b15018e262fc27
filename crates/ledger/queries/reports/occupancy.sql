-- For each night from $2 through $3: the hotel's rooms, and what its bookings pay for them.
-- A retired type has rooms only through the last night that it sold.
WITH retired AS MATERIALIZED (
    SELECT code AS room_type, coalesce(
        (SELECT max(date) FROM nights WHERE (hotel_id, room_type) = ($1, code) AND confirmed > 0),
        (SELECT pruned_before FROM hotels WHERE id = $1) - 1
    ) AS last_night
    FROM parts WHERE (hotel_id, kind) = ($1, 'room type') AND settings -> 'retired' = 'true'
)
SELECT json_build_array(json_build_object('date', date), sums) AS "tally!: Json<ReportAggregate>" FROM (
    SELECT date, json_build_object('rooms', sum(rooms)) AS sums FROM (
        SELECT date, greatest(rooms - out_of_order, 0) AS rooms FROM nights LEFT JOIN retired USING (room_type)
        WHERE hotel_id = $1 AND date <= coalesce(last_night, date)
        UNION ALL
        SELECT day.date, greatest(least(day.rooms, day.sellable), 0)
        FROM past_nights, unnest(dates, rooms, sellable) AS day (date, rooms, sellable)
        WHERE hotel_id = $1 AND month BETWEEN $2::date - 31 AND $3
    ) night
    WHERE date BETWEEN $2 AND $3 GROUP BY date
    UNION ALL
    SELECT night.date, json_build_object('sold', count(*), 'revenue', sum(night.amount))
    FROM sales, jsonb_to_recordset(rooms) AS room (status text, nights jsonb),
        jsonb_to_recordset(room.nights) AS night (date date, amount bigint)
    WHERE hotel_id = $1 AND check_out > $2 AND check_out <= $3 + 365 AND check_in <= $3
      AND sales.id <> ALL ($4) AND room.status = 'active' AND night.date BETWEEN $2 AND $3
    GROUP BY night.date
) tally
