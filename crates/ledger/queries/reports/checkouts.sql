-- For each day from $2 through $3: the searches and quotes, and what has become of the holds that were
-- made. A booking that was imported has never been held.
SELECT json_build_array(json_build_object('date', date), sums) AS "tally!: Json<ReportAggregate>" FROM (
    SELECT date, json_build_object('searches', searches, 'quotes', quotes) AS sums FROM interest
    WHERE hotel_id = $1 AND date BETWEEN $2 AND $3
    UNION ALL
    SELECT date, json_build_object(
        'holds', count(*),
        'checkouts', count(*) FILTER (WHERE has_tried_to_pay),
        'confirmed', count(*) FILTER (WHERE version > 0),
        'released', count(*) FILTER (WHERE status = 'released'),
        'payment_failed', count(*) FILTER (WHERE status = 'payment_failed'),
        'expired', count(*) FILTER (WHERE status = 'expired' OR status = 'held' AND lapses_at <= now())
    )
    FROM (
        SELECT hotel_date(created_at, $4, $3) AS date, status, version, lapses_at, history.*
        FROM bookings b, LATERAL (
            SELECT bool_or(type = 'booking.held') AS was_held, bool_or(type = 'booking.pending_payment') AS has_tried_to_pay
            FROM events WHERE (hotel_id, booking_id) = (b.hotel_id, b.id)
        ) history
        WHERE hotel = (SELECT code FROM hotels WHERE id = $1)
          AND created_at >= $4[cardinality($4) - 1 - ($3 - $2)] AND created_at < $4[cardinality($4)]
    ) booking
    WHERE was_held GROUP BY date
) tally
