SELECT json_build_object(
    'unfinished_operations', count(*),
    'oldest_operation', coalesce(extract(epoch FROM now() - min(requested_at)), 0),
    'oldest_stalled', coalesce(extract(epoch FROM now() - min(requested_at) FILTER (WHERE NOT waiting)), 0),
    'refunds_owed', ARRAY(
        SELECT json_build_object('status', status, 'currency', currency, 'count', count(*), 'amount', sum(amount))
        FROM refunds r, LATERAL (SELECT currency FROM bookings WHERE (hotel_id, id) = (r.hotel_id, r.booking_id) OFFSET 0) b
        WHERE status IN ('pending', 'failed') GROUP BY status, currency
    ),
    'open_cases', ARRAY(SELECT json_build_array(type, count(*)) FROM cases WHERE resolved_at IS NULL GROUP BY type),
    -- Before the first pass of reconciliation, the lag counts from the first booking.
    'reconciliation_lag', coalesce(extract(epoch FROM now() - least(
        coalesce((SELECT read_through FROM reconciliation_cursor), (SELECT min(created_at) FROM bookings), now()),
        (SELECT min(read_due_at) FROM watched_intents)
    )), 0),
    'outbox_lag', coalesce(extract(epoch FROM now() - (
        SELECT least(
            (SELECT min(at) FROM outbox WHERE transaction_id = ANY (pending)),
            (SELECT at FROM outbox WHERE transaction_id >= next ORDER BY transaction_id LIMIT 1)
        ) FROM outbox_marks
    )), 0),
    -- A refused mail has a case, and the booking's later mails wait for it. Neither counts here.
    'mail_lag', coalesce(extract(epoch FROM now() - (
        SELECT due_at FROM mails m WHERE due_at <= now() AND NOT EXISTS (
            SELECT FROM mails WHERE (hotel_id, booking_id) = (m.hotel_id, m.booking_id) AND is_refused OFFSET 0
        )
        ORDER BY due_at LIMIT 1
    )), 0),
    'webhook_lag', coalesce(extract(epoch FROM now() - (
        SELECT min((SELECT min(created_at) FROM webhook_deliveries WHERE endpoint_id = e.id AND status = 'pending'))
        FROM listening_endpoints e
    )), 0)
) AS "vitals!: Json<LedgerMetrics>"
FROM operations WHERE check_at IS NOT NULL
