-- A page of bookings, newest first. A null filter matches all. It is planned for each call, so
-- that the filters given choose the index.
SELECT to_json(document) AS "booking!: Json<Decoded<Booking>>", now() AS "now!: jiff_sqlx::Timestamp",
    page.id, page.created_at AS "created_at: jiff_sqlx::Timestamp"
FROM (
    SELECT hotel_id, id, created_at FROM bookings
    WHERE ($1::text[] IS NULL OR hotel = ANY ($1))
      AND ($2::int IS NULL OR principal_id = $2)
      AND ($3::text IS NULL OR hotel = $3)
      AND ($4::text IS NULL OR guest_ref = $4)
      AND ($5::text IS NULL OR status = $5)
      -- A subquery under an OR could not use the primary key.
      AND ($6::text[] IS NULL OR hotel_id = ANY ($7::int[]) AND id = ANY ($6))
      AND ($8::timestamptz IS NULL OR created_at <= $8 AND (created_at, id) < ($8, $9))
    ORDER BY created_at DESC, id DESC LIMIT $10
) page, LATERAL (
    SELECT * FROM booking_documents WHERE (hotel_id, id) = (page.hotel_id, page.id) OFFSET 0
) document
ORDER BY page.created_at DESC, page.id DESC
