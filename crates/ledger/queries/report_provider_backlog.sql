-- Stores one worker's backlog, and postpones the recovery of its active operations ($4, $5).
WITH backlog AS (
    INSERT INTO provider_backlogs VALUES ($1, $2, $3, now() + interval '2 seconds')
    ON CONFLICT (worker_id) DO UPDATE SET (waiting_payments, payments_per_second, expires_at) = ($2, $3, excluded.expires_at)
), dead_workers AS (
    DELETE FROM provider_backlogs WHERE worker_id IN (
        SELECT worker_id FROM provider_backlogs
        WHERE worker_id <> $1 AND expires_at < now() - interval '1 hour' FOR UPDATE SKIP LOCKED
    )
)
UPDATE operations SET check_at = now() + interval '4 seconds'
WHERE ctid = ANY (ARRAY(
    SELECT operation.ctid FROM unnest($4::int[], $5::text[]) active (hotel_id, id), LATERAL (
        SELECT ctid FROM operations
        WHERE (hotel_id, id) = (active.hotel_id, active.id)
            -- An earlier `check_at` is a request to start or signal a workflow.
            AND check_at > 'epoch' AND check_at < now() + interval '2 seconds'
            -- Recovery starts no second workflow for an older operation, and must see it to open a
            -- case.
            AND requested_at > now() - interval '2 minutes'
        FOR NO KEY UPDATE SKIP LOCKED
    ) operation
))
