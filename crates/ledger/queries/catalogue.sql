-- Selects what a hotel has on sale within a pricing scope, and the guest's existing hold there.
-- Each subquery uses its own index, whatever the sizes of the tables were when this was planned.
SELECT
    now() AS "now!: jiff_sqlx::Timestamp",
    setup_version,
    revision,
    to_json(ARRAY(
        SELECT night FROM jsonb_array_elements_text($4) wanted, LATERAL (
            SELECT room_type, date, rooms, sellable, held, confirmed, by_channel, set_aside, limits, out_of_order FROM nights
            WHERE (hotel_id, room_type) = ($1, wanted) AND date >= $2 AND date < $3 OFFSET 0
        ) night
    )) AS "stock!: Json<Inventory>",
    to_json(ARRAY(
        SELECT rate FROM jsonb_array_elements_text($4) wanted, jsonb_array_elements_text($5) plan, LATERAL (
            SELECT room_type, rate_plan, date, amount, restrictions FROM rates
            WHERE (hotel_id, room_type, rate_plan) = ($1, wanted, plan) AND date BETWEEN $2 AND $3 OFFSET 0
        ) rate
    )) AS "rates!: Json<Rates>",
    CASE WHEN $6::text IS NOT NULL THEN (
        SELECT json_build_object(
            'terms', settings,
            'uses', coalesce((SELECT uses FROM promo_uses WHERE (hotel_id, code) = ($1, $6)), 0)
        )
        FROM parts WHERE (hotel_id, kind, code) = ($1, 'promo code', $6)
    ) END AS "promotion: Json<Promotion>",
    CASE WHEN $8::text IS NOT NULL THEN (
        SELECT to_json(b) FROM booking_documents b
        WHERE (hotel_id, principal_id, guest_ref) = ($1, $7, $8) AND status IN ('held', 'pending_payment')
        ORDER BY status = 'held' DESC, created_at DESC LIMIT 1
    ) END AS "guests_hold: Json<Booking>"
FROM hotels WHERE id = $1
