-- The newest bookings, older than the cursor, that have for each word a term that starts with it.
-- Terms are ASCII, so all that start with a word sort below it followed by DEL.
SELECT booking_id AS "id!" FROM unnest($1::text[]) word, LATERAL (
    SELECT created_at, booking_id FROM search_terms
    WHERE term >= word AND term < word || chr(127)
      AND (created_at, booking_id) < (coalesce($3::timestamptz, 'infinity'), coalesce($4, ''))
      AND ($2::text[] IS NULL OR hotel_id = ANY (ARRAY(SELECT id FROM hotels WHERE code = ANY ($2))))
    OFFSET 0
) found
GROUP BY created_at, booking_id HAVING count(DISTINCT word) = cardinality($1)
ORDER BY created_at DESC, booking_id DESC LIMIT $5
