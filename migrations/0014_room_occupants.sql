-- Who is in each physical room, outages of rooms that are assigned, and the order of room codes.

-- Pads each number in a code to one width, so that 2 sorts before 10.
CREATE FUNCTION to_sort_key(code text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT regexp_replace(regexp_replace(code, '[0-9]+', repeat('0', 64) || '\&', 'g'), '0*([0-9]{64})', '\1', 'g')
$$;

ALTER TABLE rooms
    -- The booking whose guests are in the room: they have checked in, and have not left it.
    ADD occupant_id text COLLATE "C",
    ADD sort_key text COLLATE "C" GENERATED ALWAYS AS (to_sort_key(code)) STORED;
CREATE INDEX rooms_in_order ON rooms (hotel_id, sort_key, code);

-- A room may break while it is assigned, so only bookings exclude each other.
ALTER TABLE occupations
    DROP CONSTRAINT never_given_twice,
    ADD CONSTRAINT never_given_twice EXCLUDE USING gist (int8range(room_id, room_id, '[]') WITH &&, nights WITH &&)
        WHERE (booking_id IS NOT NULL);

-- Guests who are in the house are in the last room whose assignment has begun.
UPDATE bookings b SET rooms = (
    SELECT jsonb_agg(room || coalesce(located.field, '{}') ORDER BY position)
    FROM jsonb_array_elements(b.rooms) WITH ORDINALITY AS sold (room, position) LEFT JOIN LATERAL (
        SELECT jsonb_build_object('physical_room', assigned.room) AS field
        FROM jsonb_to_recordset(sold.room -> 'assignments') AS assigned (room text, "from" date)
        WHERE sold.room ? 'checked_in_at' AND "from" <= (SELECT rolled_on FROM hotels WHERE id = b.hotel_id)
        ORDER BY "from" DESC LIMIT 1
    ) located ON true
)
WHERE status = 'checked_in';

UPDATE rooms SET occupant_id = b.id
FROM bookings b, jsonb_path_query(b.rooms, '$[*] ? (!exists(@.checked_out_at)).physical_room') occupied
WHERE b.status = 'checked_in' AND (rooms.hotel_id, rooms.code) = (b.hotel_id, occupied #>> '{}');

-- A booking in the shape of `roomnight_domain::BookingSummary`.
CREATE FUNCTION summarize_booking(hotel_key integer, booking text) RETURNS jsonb LANGUAGE sql STABLE STRICT AS $$
    SELECT jsonb_build_object(
        'booking_id', id, 'reference', reference, 'status', status,
        'guest_name', coalesce(guest ->> 'name', rooms #>> '{0,guest_name}')
    )
    FROM bookings WHERE (hotel_id, id) = (hotel_key, booking)
$$;

-- Makes the occupations and the occupied rooms of some bookings what those bookings say. All of
-- them leave before any enters, so that two can swap.
DROP FUNCTION save_assignments;
CREATE FUNCTION save_assignments(hotel integer, changes jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    change jsonb;
    booking text;
    part record;
    room_key bigint;
    previous occupations[] := '{}';
BEGIN
    FOR change IN SELECT jsonb_array_elements(changes) LOOP
        booking := change ->> 'booking_id';
        WITH deleted AS (DELETE FROM occupations o WHERE (hotel_id, booking_id) = (hotel, booking) RETURNING o AS occupation)
        SELECT previous || array_agg(occupation) INTO previous FROM deleted;
        UPDATE rooms SET housekeeping = 'dirty', occupant_id = nullif(occupant_id, booking)
        WHERE hotel_id = hotel AND code = ANY (ARRAY(SELECT jsonb_array_elements_text(change -> 'vacated')));
    END LOOP;

    FOR change IN SELECT jsonb_array_elements(changes) LOOP
        booking := change ->> 'booking_id';
        FOR part IN
            SELECT room, daterange("from", through, '[]') AS nights
            FROM jsonb_to_recordset(change -> 'assignments') AS (room text, "from" date, through date)
        LOOP
            INSERT INTO occupations
            SELECT hotel, id, part.nights, booking FROM rooms WHERE (hotel_id, code) = (hotel, part.room) FOR KEY SHARE
            RETURNING room_id INTO room_key;
            -- A room may be deleted once its guests have gone, but not while it is being given.
            -- A booking may keep nights on which its room has broken, but gain none.
            IF (NOT FOUND AND change -> 'new_rooms' ? part.room) OR EXISTS (
                SELECT FROM occupations outage
                WHERE room_id = room_key AND booking_id IS NULL AND nights && part.nights
                  AND NOT (outage.nights * part.nights) <@ (
                      SELECT coalesce(range_agg(kept.nights), '{}') FROM unnest(previous) kept
                      WHERE (kept.room_id, kept.booking_id) = (room_key, booking)
                  )
            ) THEN
                PERFORM refuse_stale_save();
            END IF;
        END LOOP;

        FOR part IN
            UPDATE rooms SET occupant_id = coalesce(occupant_id, booking)
            WHERE hotel_id = hotel AND code = ANY (ARRAY(SELECT jsonb_array_elements_text(change -> 'entered')))
            RETURNING occupant_id
        LOOP
            IF part.occupant_id <> booking THEN
                PERFORM refuse_stale_save();
            END IF;
        END LOOP;
    END LOOP;
END $$;

-- Erases what is kept beside a booking. Its own rows are erased by the save that calls this.
CREATE OR REPLACE FUNCTION erase_traces(hotel integer, erasure jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    booking text := erasure ->> 'booking_id';
BEGIN
    -- An actor who is neither staff nor a principal may be the guest, as a web tier named them.
    UPDATE events SET detail = null, actor = CASE
        WHEN actor = ANY ('{roomnight,provider,waitlist}')
          OR actor IN (SELECT name FROM principals) OR actor IN (SELECT name FROM staff) THEN actor
        ELSE 'erased'
    END
    WHERE (hotel_id, booking_id) = (hotel, booking);
    -- The summary of a shortage names the guest.
    UPDATE cases SET note = null, summary = CASE type WHEN 'room_shortage' THEN 'The guest''s room was out of order.' ELSE summary END
    WHERE booking_id = booking;
    UPDATE waitlist SET wish = wish - '{guest,guest_ref}'::text[] WHERE (hotel_id, booking_id) = (hotel, booking);
    UPDATE reviews SET text = null WHERE (hotel_id, booking_id) = (hotel, booking);
    DELETE FROM quotes WHERE (hotel_id, id) = (hotel, erasure ->> 'quote_id');
END $$;
