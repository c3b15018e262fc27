-- Selects partitions and groups that are overcommitted, promo codes whose uses are miscounted,
-- rooms that are reserved for a waitlist with no offer run, and physical rooms whose assignments
-- differ from the bookings. It shares no code with what it checks. $1 lists the unreadable
-- bookings.
WITH claims AS (
    SELECT hotel_id, room_type, date, sellable, out_of_order, limits -> 'group' AS its_group, held + confirmed + (
        SELECT coalesce(sum(greatest(share.rooms - coalesce((by_channel ->> channel)::int, 0), 0)), 0)
        FROM jsonb_to_recordset(limits -> 'shares') AS share (channel text, rooms int, reserved_until timestamptz)
        WHERE reserved_until > now()
    ) AS claimed
    FROM nights WHERE limits IS NOT NULL
), pools AS (
    SELECT hotel_id, room_type AS name, date, sellable + out_of_order AS sellable, claimed FROM claims
    UNION ALL
    SELECT hotel_id, its_group ->> 'room_types', date, (its_group -> 'sellable')::int + sum(out_of_order), sum(claimed)
    FROM claims WHERE its_group IS NOT NULL GROUP BY hotel_id, its_group, date
), used AS (
    SELECT hotel_id, promo_code AS code, count(*) AS bookings FROM bookings
    WHERE promo_code IS NOT NULL AND status IN ('held', 'pending_payment', 'confirmed', 'checked_in', 'completed') GROUP BY 1, 2
), assigned AS (
    SELECT b.hotel_id, rooms.id AS room_id, daterange("from", through, '[]') AS nights, b.id AS booking_id
    FROM bookings b, jsonb_to_recordset(jsonb_path_query_array(b.rooms, '$[*].assignments[*] ? (!exists(@.released))')) AS (room text, "from" date, through date), rooms
    WHERE (rooms.hotel_id, rooms.code) = (b.hotel_id, room) AND b.id <> ALL ($1)
), occupied AS (
    SELECT hotel_id, room_id, nights, booking_id FROM occupations WHERE booking_id IS NOT NULL AND booking_id <> ALL ($1)
), breaches (hotel_id, kind, detail) AS (
    SELECT hotel_id, 'overcommitted', format('%s %s: %s sold or reserved of %s', name, date, claimed, sellable)
    FROM pools WHERE claimed > sellable
    UNION ALL
    SELECT hotel_id, 'promo_uses', format('%s: %s uses, but %s bookings', code, coalesce(uses, 0), coalesce(bookings, 0))
    FROM promo_uses FULL JOIN used USING (hotel_id, code) WHERE coalesce(uses, 0) <> coalesce(bookings, 0)
    UNION ALL
    SELECT hotel_id, 'set_aside', format('%s %s: rooms are set aside with no round of the waitlist due', room_type, date)
    FROM nights WHERE set_aside IS NOT NULL AND hotel_id NOT IN (SELECT hotel_id FROM waitlist_rounds)
    UNION ALL
    SELECT odd.hotel_id, 'assignment', format('room %s %s: the rack and %s differ', code, nights, booking_id)
    FROM ((TABLE assigned EXCEPT TABLE occupied) UNION (TABLE occupied EXCEPT TABLE assigned)) odd
    JOIN rooms ON rooms.id = room_id
    -- A room that has no guests left may be deleted and created again.
    WHERE upper(nights) > (SELECT rolled_on + 1 FROM hotels WHERE id = odd.hotel_id)
)
SELECT json_build_object(kind, code || ' ' || detail) AS "breach!: Json<LimitViolation>"
FROM breaches JOIN hotels ON id = hotel_id ORDER BY code, kind, detail
