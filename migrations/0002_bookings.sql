-- Bookings, and everything that is saved together with one.

CREATE TABLE quotes (
    hotel_id integer NOT NULL,
    id text COLLATE "C" NOT NULL,
    expires_at timestamptz NOT NULL,
    quote jsonb NOT NULL,
    PRIMARY KEY (hotel_id, id)
);
CREATE INDEX quotes_by_expiry ON quotes (expires_at);

CREATE TABLE bookings (
    hotel_id integer NOT NULL,
    id text COLLATE "C" NOT NULL,
    revision integer NOT NULL,
    reference text COLLATE "C" NOT NULL,
    external_ref text COLLATE "C",
    hotel text COLLATE "C" NOT NULL,
    principal_id integer NOT NULL,
    channel text NOT NULL,
    quote_id text COLLATE "C" NOT NULL,
    status text NOT NULL CHECK (status = ANY (
        '{held,pending_payment,reconciling,confirmed,checked_in,completed,cancelled,no_show,expired,released,payment_failed}'
    )),
    version integer NOT NULL,
    created_at timestamptz NOT NULL,
    hold_expires_at timestamptz NOT NULL,
    payment_deadline timestamptz NOT NULL,
    -- When held nights are next due to be freed.
    lapses_at timestamptz,
    guest_ref text COLLATE "C",
    guest jsonb,
    promo_code text COLLATE "C",
    check_in date NOT NULL,
    check_out date NOT NULL,
    currency text NOT NULL,
    rooms jsonb NOT NULL,
    saved_card jsonb,
    -- When time alone next gives it something to do.
    due_at timestamptz,
    erased_at timestamptz,
    PRIMARY KEY (hotel_id, id),
    -- The hotel comes last. Until a table has statistics, Postgres takes any index that begins with
    -- it to be as good as the primary key, and would read all of the hotel's bookings to find one.
    CONSTRAINT one_booking_per_quote UNIQUE (quote_id, hotel_id),
    CONSTRAINT one_booking_per_reference UNIQUE (reference, hotel_id)
) WITH (fillfactor = 80);
CREATE UNIQUE INDEX one_hold_per_guest ON bookings (hotel_id, principal_id, guest_ref)
    WHERE status = 'held' AND guest_ref IS NOT NULL;
CREATE UNIQUE INDEX one_booking_per_external_ref ON bookings (hotel_id, external_ref) WHERE external_ref IS NOT NULL;
CREATE INDEX bookings_by_lapse ON bookings (lapses_at) WHERE lapses_at IS NOT NULL;
CREATE INDEX live_holds ON bookings (hotel_id, principal_id, lapses_at) WHERE lapses_at IS NOT NULL;
CREATE INDEX bookings_due ON bookings (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX bookings_to_erase ON bookings (hotel_id, check_out) WHERE erased_at IS NULL;
CREATE INDEX bookings_by_guest ON bookings (guest_ref) WHERE guest_ref IS NOT NULL;
CREATE INDEX bookings_by_age ON bookings (created_at);
CREATE INDEX bookings_by_hotel_and_age ON bookings (hotel, created_at);

CREATE TABLE operations (
    hotel_id integer NOT NULL,
    booking_id text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    position integer NOT NULL,
    job jsonb NOT NULL,
    state text NOT NULL CHECK (state = ANY ('{open,pinned,abandoned,succeeded,failed}')),
    actor text NOT NULL,
    requested_at timestamptz NOT NULL,
    deadline timestamptz,
    waiting boolean NOT NULL,
    failure jsonb,
    -- When the worker next makes sure that its workflow is running. Null once it has finished.
    check_at timestamptz,
    -- The W3C traceparent of what recorded it, if that was traced.
    trace text,
    PRIMARY KEY (hotel_id, id),
    FOREIGN KEY (hotel_id, booking_id) REFERENCES bookings
) WITH (fillfactor = 80);
CREATE INDEX operations_by_booking ON operations (booking_id, hotel_id);
CREATE INDEX operations_to_check ON operations (check_at) WHERE check_at IS NOT NULL;
CREATE UNIQUE INDEX one_slot_per_booking ON operations (hotel_id, booking_id)
    WHERE state = ANY ('{open,pinned}') AND job ->> 'type' <> ALL ('{cancellation,refund}');

CREATE TABLE payments (
    hotel_id integer NOT NULL,
    booking_id text COLLATE "C" NOT NULL,
    position integer NOT NULL,
    id text COLLATE "C" NOT NULL,
    operation_id text COLLATE "C",
    status text NOT NULL CHECK (status = ANY ('{pending,authorized,captured,voided,failed}')),
    amount bigint NOT NULL CHECK (amount >= 0),
    exchange jsonb,
    created_at timestamptz NOT NULL,
    provider_id text COLLATE "C",
    last4 text,
    reference text,
    card jsonb,
    disputes jsonb NOT NULL,
    PRIMARY KEY (hotel_id, booking_id, position),
    FOREIGN KEY (hotel_id, booking_id) REFERENCES bookings
) WITH (fillfactor = 80);
CREATE INDEX payments_by_intent ON payments (provider_id) WHERE provider_id IS NOT NULL;

CREATE TABLE refunds (
    hotel_id integer NOT NULL,
    booking_id text COLLATE "C" NOT NULL,
    position integer NOT NULL,
    id text COLLATE "C" NOT NULL,
    payment_id text COLLATE "C" NOT NULL,
    operation_id text COLLATE "C",
    status text NOT NULL CHECK (status = ANY ('{pending,succeeded,failed,settled}')),
    amount bigint NOT NULL CHECK (amount > 0),
    provider_amount bigint,
    provider_currency text,
    rate text,
    reason text NOT NULL,
    created_at timestamptz NOT NULL,
    provider_id text COLLATE "C",
    earlier_provider_ids text[] NOT NULL,
    failure_reason text,
    reference text,
    PRIMARY KEY (hotel_id, booking_id, position),
    FOREIGN KEY (hotel_id, booking_id) REFERENCES bookings
);
CREATE INDEX refunds_owed ON refunds (hotel_id, booking_id) WHERE status IN ('pending', 'failed');

-- The money ledger. Every total is derived from it.
CREATE TABLE entries (
    hotel_id integer NOT NULL,
    booking_id text COLLATE "C" NOT NULL,
    position integer NOT NULL,
    at timestamptz NOT NULL,
    kind text NOT NULL CHECK (kind = ANY ('{charge,payment,credit,refund_owed,refund_paid,chargeback}')),
    amount bigint NOT NULL,
    currency text NOT NULL,
    source text,
    PRIMARY KEY (hotel_id, booking_id, position),
    FOREIGN KEY (hotel_id, booking_id) REFERENCES bookings
);

-- A booking's history.
CREATE TABLE events (
    hotel_id integer NOT NULL,
    booking_id text COLLATE "C" NOT NULL,
    revision integer NOT NULL,
    position integer NOT NULL,
    at timestamptz NOT NULL,
    type text NOT NULL,
    actor text NOT NULL,
    operation_id text COLLATE "C",
    amount bigint,
    detail text,
    PRIMARY KEY (hotel_id, booking_id, revision, position)
);

CREATE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE '% is append-only', TG_TABLE_NAME;
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON entries EXECUTE FUNCTION refuse_rewrite();
-- Erasure may blank who said what.
CREATE TRIGGER append_only
    BEFORE UPDATE OF hotel_id, booking_id, revision, position, at, type, operation_id, amount OR DELETE ON events
    EXECUTE FUNCTION refuse_rewrite();

-- The key leads, so that staff can find a booking by the key alone.
CREATE TABLE idempotency_keys (
    key text COLLATE "C" NOT NULL,
    hotel_id integer NOT NULL,
    principal_id integer NOT NULL,
    path text COLLATE "C" NOT NULL,
    request_sha256 text NOT NULL,
    booking_id text COLLATE "C" NOT NULL,
    operation_id text COLLATE "C",
    PRIMARY KEY (key, hotel_id, principal_id, path)
);

-- The words by which staff find a booking, in any hotel. A term's bookings are in order of age.
CREATE TABLE search_terms (
    term text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL,
    booking_id text COLLATE "C" NOT NULL,
    hotel_id integer NOT NULL,
    PRIMARY KEY (term, created_at, booking_id) INCLUDE (hotel_id)
);

-- Aborts a save that was decided on a booking which has changed since.
CREATE FUNCTION refuse_stale_save() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'the booking changed after it was read' USING ERRCODE = 'RN002';
END $$;

-- Each booking whole, in the shape of `roomnight_domain::Booking`.
CREATE VIEW booking_documents AS
SELECT b.*,
    (SELECT coalesce(json_agg(o ORDER BY position), '[]') FROM operations o
     WHERE (o.hotel_id, o.booking_id) = (b.hotel_id, b.id)) AS operations,
    (SELECT coalesce(json_agg(p ORDER BY position), '[]') FROM payments p
     WHERE (p.hotel_id, p.booking_id) = (b.hotel_id, b.id)) AS payments,
    (SELECT coalesce(json_agg(r ORDER BY position), '[]') FROM refunds r
     WHERE (r.hotel_id, r.booking_id) = (b.hotel_id, b.id)) AS refunds,
    (SELECT coalesce(json_agg(e ORDER BY position), '[]') FROM entries e
     WHERE (e.hotel_id, e.booking_id) = (b.hotel_id, b.id)) AS entries,
    b.guest_ref IS NOT NULL AND coalesce((
        SELECT other.id <> b.id FROM bookings other
        WHERE (other.hotel_id, other.principal_id, other.guest_ref) = (b.hotel_id, b.principal_id, b.guest_ref)
          AND other.status = 'held'
    ), false) AS guest_holds_another
FROM bookings b;

CREATE FUNCTION drop_search_terms(terms jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    gone search_terms;
BEGIN
    FOR gone IN SELECT * FROM jsonb_populate_recordset(null::search_terms, terms) LOOP
        DELETE FROM search_terms
        WHERE (term, created_at, booking_id) = (gone.term, gone.created_at, gone.booking_id);
    END LOOP;
END $$;

-- The workflow in which an operation ran together with others. Its own workflow has its own id.
CREATE TABLE shared_runs (
    hotel_id integer NOT NULL,
    operation_id text COLLATE "C" NOT NULL,
    workflow_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (hotel_id, operation_id, workflow_id)
);
