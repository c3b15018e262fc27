-- Selects the distinct terms that start with a word. Each term costs one index lookup, however many
-- bookings have it.
WITH RECURSIVE found (term) AS (
    SELECT min(term) FROM search_terms WHERE term >= $1
    UNION ALL
    SELECT (SELECT min(term) FROM search_terms WHERE term > found.term) FROM found
    WHERE starts_with(term, $1)
)
SELECT term AS "term!" FROM found WHERE starts_with(term, $1) LIMIT $2
