-- Selects the data for a new hold: the quote, the booking that already uses it, its guest's unpaid
-- bookings, and its nights. Nothing is locked, so a sold-out night costs no lock.
SELECT
    now() AS "now!: jiff_sqlx::Timestamp",
    quote AS "quote: Json<Quote>",
    (SELECT revision FROM hotels WHERE id = $1) AS "revision!",
    (SELECT id FROM bookings WHERE (hotel_id, quote_id) = ($1, $2)) AS used_by,
    CASE WHEN quote ->> 'guest_ref' IS NOT NULL THEN (
        SELECT json_agg(b ORDER BY id) FROM booking_documents b
        WHERE (hotel_id, principal_id, guest_ref) = ($1, (quote -> 'principal_id')::int, quote ->> 'guest_ref')
          AND status IN ('held', 'pending_payment', 'reconciling')
    ) END AS "unpaid_bookings: Json<Vec<Booking>>",
    to_json(ARRAY(
        SELECT night
        FROM jsonb_array_elements_text(quote -> 'room_types') wanted (code),
        LATERAL (
            SELECT room_type, date, rooms, sellable, held, confirmed, by_channel, set_aside, limits FROM nights
            WHERE (hotel_id, room_type) = ($1, wanted.code)
              AND date >= (quote #>> '{stay,check_in}')::date AND date < (quote #>> '{stay,check_out}')::date
            OFFSET 0
        ) night
    )) AS "stock!: Json<Inventory>"
FROM quotes WHERE (hotel_id, id) = ($1, $2)
