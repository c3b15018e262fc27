-- Queues the webhooks and the mail for some saves ($5), and moves the relay's cursor from ($1, $2)
-- to ($3, $4). It does nothing if another worker has moved the cursor first. $6 lists the
-- `BookingVisibility` of each principal that has an endpoint.
WITH moved AS (
    UPDATE outbox_marks SET (next, pending, relayed_at) = ($3, $4, clock_timestamp())
    WHERE next = $1 AND pending = $2
    RETURNING 1
), new_events AS MATERIALIZED (
    SELECT save.ordinality AS outbox_order, event.*
    FROM moved,
        ROWS FROM (jsonb_to_recordset($5) AS (hotel_id integer, booking_id text, revision integer)) WITH ORDINALITY save,
        LATERAL (
            SELECT * FROM events WHERE (hotel_id, booking_id, revision) = (save.hotel_id, save.booking_id, save.revision) OFFSET 0
        ) event
), listener AS MATERIALIZED (
    SELECT endpoint.id, types, owner_id, hotels
    FROM listening_endpoints endpoint
    JOIN jsonb_to_recordset($6) AS visibility (principal_id integer, owner_id integer, hotels text[]) USING (principal_id)
), delivery AS (
    INSERT INTO webhook_deliveries (endpoint_id, event_id, hotel_id, booking_id, revision, position)
    SELECT listener.id, event.id, event.hotel_id, event.booking_id, event.revision, event.position
    FROM (
        SELECT outbox_order, event.* FROM new_events, LATERAL (
            SELECT * FROM published_events
            WHERE (hotel_id, booking_id, revision, position) = (new_events.hotel_id, new_events.booking_id, new_events.revision, new_events.position) OFFSET 0
        ) event
        WHERE EXISTS (SELECT FROM listener) OFFSET 0
    ) event JOIN listener
        ON (types IS NULL OR event.type = ANY (types))
        AND (hotels IS NULL OR event.hotel = ANY (hotels))
        AND (owner_id IS NULL OR owner_id = event.principal_id)
    ORDER BY outbox_order, event.position
), readdressed AS (
    -- An edit of the guest may have corrected the address, so a refused mail is retried at once.
    UPDATE mails SET next_attempt_at = now() WHERE ctid = ANY (ARRAY(
        SELECT refused.ctid FROM new_events, LATERAL (
            SELECT ctid FROM mails WHERE (hotel_id, booking_id) = (new_events.hotel_id, new_events.booking_id) AND is_refused
            FOR UPDATE SKIP LOCKED
        ) refused
        WHERE type = 'booking.guest_updated'
    ))
)
INSERT INTO mails (hotel_id, booking_id, kind, refund)
SELECT hotel_id, booking_id, kind, CASE WHEN kind = 'refund' THEN detail END FROM new_events, LATERAL (
    SELECT CASE
        WHEN type = 'booking.confirmed' THEN 'confirmation'
        WHEN type = ANY ('{booking.modified,booking.rooms_cancelled}') THEN 'change'
        -- A change that timed out or prompted for 3-D Secure failed after its request was answered.
        WHEN type = ANY ('{operation.failed,payment.declined}') AND EXISTS (
            SELECT FROM operations
            WHERE (hotel_id, id) = (new_events.hotel_id, new_events.operation_id) AND job ->> 'type' = 'modification'
              AND failure ->> 'code' <> 'OPERATION_ABANDONED'
              AND (failure ->> 'code' = 'HOLD_EXPIRED' OR EXISTS (
                  SELECT FROM events WHERE (hotel_id, booking_id, operation_id, type)
                      = (new_events.hotel_id, new_events.booking_id, new_events.operation_id, 'payment.action_required')
              ))
        ) THEN 'change_failed'
        WHEN type = 'booking.cancelled' THEN 'cancellation'
        -- One refund in the provider's dashboard may settle several of the ledger's.
        WHEN type = ANY ('{refund.external,refund.succeeded}') AND NOT EXISTS (
            SELECT FROM events earlier
            WHERE (hotel_id, booking_id, revision, type, detail) = (new_events.hotel_id, new_events.booking_id, new_events.revision, new_events.type, new_events.detail)
              AND position < new_events.position
        ) THEN 'refund'
        WHEN type = 'refund.failed' AND NOT EXISTS (
            SELECT FROM events earlier
            WHERE (hotel_id, booking_id, revision, type) = (new_events.hotel_id, new_events.booking_id, new_events.revision, new_events.type)
              AND position < new_events.position
        ) THEN 'refund_failed'
        WHEN type = 'booking.held' AND actor = 'waitlist' AND EXISTS (
            SELECT FROM waitlist WHERE (hotel_id, booking_id) = (new_events.hotel_id, new_events.booking_id)
        ) THEN 'offer'
    END AS kind
) mail
WHERE kind IS NOT NULL
ORDER BY outbox_order, position
