-- The newest bookings, older than the cursor, that have a term of every group.
-- $6 has the index of each term's group, counting from 0.
SELECT booking_id AS "id!" FROM unnest($1::text[], $6::int[]) expected (term, group_index), LATERAL (
    SELECT created_at, booking_id FROM search_terms
    WHERE term = expected.term
      AND (created_at, booking_id) < (coalesce($3::timestamptz, 'infinity'), coalesce($4, ''))
      AND ($2::text[] IS NULL OR hotel_id = ANY (ARRAY(SELECT id FROM hotels WHERE code = ANY ($2))))
    OFFSET 0
) found
GROUP BY created_at, booking_id HAVING count(DISTINCT group_index) = $6[cardinality($6)] + 1
ORDER BY created_at DESC, booking_id DESC LIMIT $5
