-- The hotel fields that the baseline needs, extracted from JSON and indexed.
CREATE TABLE listed AS
SELECT id, code, settings ->> 'city' AS city, string_to_array(lower(settings ->> 'name'), ' ') AS words,
    (settings -> 'latitude')::float8 AS latitude, (settings -> 'longitude')::float8 AS longitude,
    (settings -> 'stars')::int AS stars, ARRAY(SELECT jsonb_array_elements_text(settings -> 'amenities')) AS amenities,
    reviews, coalesce(round(100.0 * sum / nullif(reviews, 0)), 0)::bigint AS rating,
    round(100.0 * (sum + 15) / (reviews + 5))::int AS standing
FROM hotels, LATERAL (SELECT count(*) AS reviews, coalesce(sum(rating), 0) AS sum FROM reviews WHERE hotel_id = id) rated
ORDER BY city;
CREATE INDEX ON listed (city);
CREATE INDEX ON listed USING gin (words);
CREATE INDEX ON listed USING gist (point(latitude, longitude));

CREATE TABLE sleeps AS
SELECT hotel_id, (settings -> 'max_guests')::int AS guests, code AS room_type FROM parts WHERE kind = 'room type';
CREATE INDEX ON sleeps (hotel_id, guests) INCLUDE (room_type);

CREATE FUNCTION meters(lat1 float8, lon1 float8, lat2 float8, lon2 float8) RETURNS float8 IMMUTABLE
RETURN 2 * 6371008.8 * asin(sqrt(sind((lat2 - lat1) / 2) ^ 2 + cosd(lat1) * cosd(lat2) * sind((lon2 - lon1) / 2) ^ 2));
