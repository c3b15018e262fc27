-- For each term, the newest bookings that have it and are older than the cursor.
SELECT booking_id AS "id!" FROM unnest($1::text[]) wanted, LATERAL (
    SELECT booking_id FROM search_terms
    WHERE term = wanted
      AND (created_at, booking_id) < (coalesce($3::timestamptz, 'infinity'), coalesce($4, ''))
      AND ($2::text[] IS NULL OR hotel_id = ANY (ARRAY(SELECT id FROM hotels WHERE code = ANY ($2))))
    ORDER BY created_at DESC, booking_id DESC LIMIT $5
) found
