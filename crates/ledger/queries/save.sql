-- Saves a list of changesets atomically. Each is a change to some bookings of one hotel.
--
-- It is one statement, so no lock is held while a client computes, stalls or dies. Each CTE depends
-- on the one before it, which fixes a changeset's lock order: idempotency key, bookings, nights,
-- promo codes, then the rest. Several changesets have no such order, so a batch sets a
-- `lock_timeout`.
WITH batch_lock_timeout AS MATERIALIZED (
    SELECT CASE WHEN jsonb_array_length($1) > 1 THEN set_config('lock_timeout', '50ms', true) END
), key AS (
    INSERT INTO idempotency_keys
    SELECT new.* FROM jsonb_array_elements($1) save, jsonb_populate_recordset(null::idempotency_keys, save -> 'keys') new
    WHERE (SELECT count(*) FROM batch_lock_timeout) >= 0
    RETURNING 1
), booking AS (
    INSERT INTO bookings AS old
    SELECT new.* FROM jsonb_array_elements($1) save, jsonb_populate_recordset(null::bookings, save -> 'bookings') new
    WHERE (SELECT count(*) FROM key) >= 0
    ON CONFLICT (hotel_id, id) DO UPDATE
    SET (revision, status, version, lapses_at, guest_ref, guest, check_in, check_out, rooms, saved_card, due_at, erased_at) = (
        excluded.revision, excluded.status, excluded.version, excluded.lapses_at, excluded.guest_ref, excluded.guest,
        excluded.check_in, excluded.check_out, excluded.rooms, excluded.saved_card, excluded.due_at, excluded.erased_at
    )
    WHERE CASE WHEN excluded.revision = old.revision + 1 THEN true ELSE refuse_stale_save() END
    RETURNING 1
), locked AS MATERIALIZED (
    SELECT save, hotel,
        CASE WHEN save -> 'hold' <> 'null' THEN admit_hold(hotel, save -> 'hold') END AS hold,
        CASE WHEN save -> 'moves' <> '[]' THEN
            move_nights(hotel, save #>> '{bookings,0,channel}', save -> 'moves', save #>> '{hold,offer}' IS NOT NULL)
        END AS nights,
        CASE WHEN save -> 'promo_uses' <> '{}' THEN move_promo_uses(hotel, save -> 'promo_uses') END AS promo_uses
    FROM jsonb_array_elements($1) save, LATERAL (SELECT (save #> '{bookings,0,hotel_id}')::int AS hotel) its
    WHERE (SELECT count(*) FROM booking) >= 0
), operation AS (
    INSERT INTO operations AS old
    SELECT new.* FROM locked, jsonb_populate_recordset(null::operations, save -> 'operations') new
    ON CONFLICT (hotel_id, id) DO UPDATE
    SET (job, state, actor, waiting, failure) = (excluded.job, excluded.state, excluded.actor, excluded.waiting, excluded.failure),
        check_at = CASE WHEN excluded.check_at IS NOT NULL THEN least(old.check_at, excluded.check_at) END
), payment AS (
    INSERT INTO payments
    SELECT new.* FROM locked, jsonb_populate_recordset(null::payments, save -> 'payments') new
    ON CONFLICT (hotel_id, booking_id, position) DO UPDATE
    SET (operation_id, status, amount, exchange, provider_id, last4, reference, card, disputes) = (
        excluded.operation_id, excluded.status, excluded.amount, excluded.exchange, excluded.provider_id,
        excluded.last4, excluded.reference, excluded.card, excluded.disputes
    )
), refund AS (
    INSERT INTO refunds
    SELECT new.* FROM locked, jsonb_populate_recordset(null::refunds, save -> 'refunds') new
    ON CONFLICT (hotel_id, booking_id, position) DO UPDATE
    SET (
        payment_id, operation_id, status, amount, provider_amount, provider_currency, rate, reason,
        provider_id, earlier_provider_ids, failure_reason, reference
    ) = (
        excluded.payment_id, excluded.operation_id, excluded.status, excluded.amount,
        excluded.provider_amount, excluded.provider_currency, excluded.rate, excluded.reason,
        excluded.provider_id, excluded.earlier_provider_ids, excluded.failure_reason, excluded.reference
    )
), entry AS (
    INSERT INTO entries
    SELECT new.* FROM locked, jsonb_populate_recordset(null::entries, save -> 'entries') new
), event AS (
    INSERT INTO events (hotel_id, booking_id, revision, position, at, type, actor, principal, operation_id, amount, detail)
    SELECT hotel_id, booking_id, revision, position, at, type, actor, principal, operation_id, amount, detail
    FROM locked, jsonb_populate_recordset(null::events, save -> 'events')
), outbox_rows AS (
    INSERT INTO outbox (hotel_id, booking_id, revision, principal_id, changed)
    SELECT hotel_id, booking_id, revision, principal_id, changed
    FROM locked, jsonb_populate_recordset(null::outbox, save -> 'outbox')
), term AS (
    INSERT INTO search_terms
    SELECT new.* FROM locked, jsonb_populate_recordset(null::search_terms, save -> 'new_terms') new
    ON CONFLICT DO NOTHING
)
SELECT
    CASE WHEN save -> 'old_terms' <> '[]' THEN drop_search_terms(save -> 'old_terms') END AS "terms: ()",
    CASE WHEN save -> 'placing' <> 'null' THEN save_assignments(hotel, save -> 'placing') END AS "rooms: ()",
    CASE WHEN save -> 'erasure' <> 'null' THEN erase_traces(hotel, save -> 'erasure') END AS "erasure: ()",
    CASE WHEN save -> 'for_pms' <> '[]' THEN tell_pms(hotel, save -> 'for_pms') END AS "pms: ()",
    CASE WHEN save -> 'cases' <> '[]' THEN save_cases(save -> 'cases') END AS "cases: ()"
FROM locked
