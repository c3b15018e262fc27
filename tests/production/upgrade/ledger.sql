SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.add_count(counts jsonb, name text, more integer) RETURNS jsonb
    LANGUAGE sql STABLE
    AS $$
    SELECT jsonb_strip_nulls(counts || jsonb_build_object(name, nullif(coalesce((counts -> name)::int, 0) + more, 0)))
$$;
CREATE FUNCTION public.admit_hold(at_hotel integer, terms jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    principal integer := terms -> 'principal_id';
BEGIN
    PERFORM refuse_stale_save() FROM hotels WHERE id = at_hotel AND revision <> (terms -> 'revision')::bigint;
    IF terms ->> 'max_holds' IS NOT NULL THEN
        PERFORM pg_advisory_xact_lock(at_hotel, principal);
        IF (terms -> 'max_holds')::int <= (
            SELECT count(*) FROM bookings
            WHERE (hotel_id, principal_id) = (at_hotel, principal) AND lapses_at > now() AND id <> terms ->> 'booking_id'
        ) THEN
            RAISE 'too many holds' USING ERRCODE = 'RN004';
        END IF;
    END IF;
    IF terms ->> 'offer' IS NOT NULL THEN
        UPDATE waitlist SET (state, booking_id) = ('offered', terms ->> 'booking_id')
        WHERE (hotel_id, id, state) = (at_hotel, terms #>> '{offer,0}', 'waiting')
          AND (SELECT turn FROM waitlist_rounds WHERE hotel_id = at_hotel) = (terms #> '{offer,1}')::bigint;
        IF NOT FOUND THEN
            PERFORM refuse_stale_save();
        END IF;
    END IF;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.nights (
    hotel_id integer NOT NULL,
    room_type text NOT NULL COLLATE pg_catalog."C",
    date date NOT NULL,
    rooms integer NOT NULL,
    sellable integer NOT NULL,
    held integer NOT NULL,
    confirmed integer NOT NULL,
    by_channel jsonb NOT NULL,
    set_aside jsonb,
    capacity jsonb NOT NULL,
    limits jsonb,
    out_of_order integer DEFAULT 0 NOT NULL,
    CONSTRAINT never_negative CHECK ((LEAST(rooms, ((sellable + out_of_order) - rooms), held, confirmed, out_of_order) >= 0)),
    CONSTRAINT never_oversold CHECK (((held + confirmed) <= (sellable + out_of_order)))
)
WITH (fillfactor='80');
CREATE FUNCTION public.as_found(night public.nights, is_offer boolean) RETURNS public.nights
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
    part jsonb;
BEGIN
    FOR place IN 0 .. CASE WHEN is_offer THEN 0 ELSE coalesce(jsonb_array_length(night.set_aside), 0) END - 1 LOOP
        part := night.set_aside -> place;
        night.held := night.held + (part -> 'rooms')::int;
        night.by_channel := add_count(night.by_channel, coalesce(part ->> 'channel', ''), (part -> 'rooms')::int);
    END LOOP;
    RETURN night;
END $$;
CREATE TABLE public.webhook_deliveries (
    sequence bigint NOT NULL,
    endpoint_id text NOT NULL COLLATE pg_catalog."C",
    event_id text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    hotel_id integer NOT NULL,
    booking_id text NOT NULL COLLATE pg_catalog."C",
    revision integer NOT NULL,
    "position" integer NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    next_attempt_at timestamp with time zone DEFAULT now(),
    failures integer DEFAULT 0 NOT NULL,
    attempts jsonb DEFAULT '[]'::jsonb NOT NULL,
    CONSTRAINT webhook_deliveries_check CHECK (((next_attempt_at IS NOT NULL) = (status = 'pending'::text))),
    CONSTRAINT webhook_deliveries_status_check CHECK ((status = ANY ('{pending,delivered,failed}'::text[])))
);
CREATE FUNCTION public.deliveries_matching(endpoint text, event text, booking text, wanted text, since timestamp with time zone) RETURNS SETOF public.webhook_deliveries
    LANGUAGE sql STABLE
    AS $$
    SELECT * FROM webhook_deliveries
    WHERE endpoint_id = endpoint AND (booking IS NULL OR booking_id = booking)
      AND (event IS NULL OR (booking_id, event_id) = ('bk_' || split_part(event, '_', 2), event))
      AND (wanted IS NULL OR status = wanted) AND (since IS NULL OR created_at >= since)
$$;
CREATE FUNCTION public.drop_search_terms(terms jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    gone search_terms;
BEGIN
    FOR gone IN SELECT * FROM jsonb_populate_recordset(null::search_terms, terms) LOOP
        DELETE FROM search_terms
        WHERE (term, created_at, booking_id) = (gone.term, gone.created_at, gone.booking_id);
    END LOOP;
END $$;
CREATE FUNCTION public.end_round(hotel integer, seen bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $_$
DECLARE
    night nights;
    ended nights[];
BEGIN
    FOR night IN
        SELECT * FROM nights WHERE hotel_id = hotel AND set_aside IS NOT NULL ORDER BY room_type, date
    LOOP
        UPDATE nights
        SET set_aside = nullif(jsonb_path_query_array(set_aside, '$[*] ? (@.turn > $seen)', jsonb_build_object('seen', seen)), '[]')
        WHERE (hotel_id, room_type, date) = (hotel, night.room_type, night.date);
        ended := ended || night;
    END LOOP;
    INSERT INTO outbox (hotel_id, changed)
    SELECT hotel, jsonb_build_object('nights', jsonb_build_object(
        'room_types', jsonb_agg(DISTINCT room_type), 'dates', jsonb_build_object('from', min(date), 'through', max(date))
    ))
    FROM unnest(ended) HAVING count(*) > 0;
    DELETE FROM waitlist_rounds WHERE (hotel_id, turn) = (hotel, seen);
    RETURN FOUND;
END $_$;
CREATE FUNCTION public.erase_traces(hotel integer, erasure jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
    UPDATE cases SET note = null WHERE booking_id = booking;
    UPDATE waitlist SET wish = wish - '{guest,guest_ref}'::text[] WHERE (hotel_id, booking_id) = (hotel, booking);
    UPDATE reviews SET text = null WHERE (hotel_id, booking_id) = (hotel, booking);
    DELETE FROM quotes WHERE (hotel_id, id) = (hotel, erasure ->> 'quote_id');
END $$;
CREATE FUNCTION public.event_of(d public.webhook_deliveries) RETURNS json
    LANGUAGE sql STABLE
    AS $$
    SELECT to_json(event) FROM published_events event
    WHERE (hotel_id, booking_id, revision, position) = (d.hotel_id, d.booking_id, d.revision, d.position)
$$;
CREATE FUNCTION public.has_waitlist(hotel integer) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
    RETURN EXISTS (SELECT FROM waitlist WHERE hotel_id = hotel AND state = 'waiting');
END $$;
CREATE FUNCTION public.hotel_date(instant timestamp with time zone, midnights timestamp with time zone[], last date) RETURNS date
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT last + 1 - cardinality(midnights) + width_bucket(instant, midnights)
$$;
CREATE FUNCTION public.is_awaited(night public.nights) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
    room_types text[] := night.room_type || ARRAY(SELECT jsonb_array_elements_text(night.limits #> '{group,room_types}'));
BEGIN
    RETURN EXISTS (
        SELECT FROM waitlist w
        WHERE hotel_id = night.hotel_id AND state = 'waiting' AND w.nights @> night.date AND needs ?| room_types
    );
END $$;
CREATE FUNCTION public.move_nights(hotel integer, seller text, moves jsonb, is_offer boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    step record;
    night nights;
    limited nights[] := '{}';
    freed jsonb[];
    short date[];
    is_grouped boolean := false;
BEGIN
    FOR step IN
        SELECT *, held + confirmed AS taken
        FROM jsonb_to_recordset(moves) AS (room_type text, date date, held integer, confirmed integer)
        ORDER BY room_type COLLATE "C", date
    LOOP
        UPDATE nights
        SET held = held + step.held, confirmed = confirmed + step.confirmed, by_channel = add_count(by_channel, seller, step.taken)
        WHERE (hotel_id, room_type, date) = (hotel, step.room_type, step.date)
          AND (step.taken <= 0 OR held + confirmed + step.taken <= sellable)
        RETURNING * INTO night;
        IF step.taken < 0 THEN
            freed := freed || jsonb_build_object('room_type', step.room_type, 'date', step.date, 'channel', seller, 'rooms', -step.taken);
        ELSIF step.taken > 0 AND NOT FOUND THEN
            short := short || step.date;
        ELSIF step.taken > 0 AND (
            night.set_aside IS NOT NULL OR night.held + night.confirmed > (night.limits -> 'surely_fit')::int
        ) THEN
            limited := limited || night;
            is_grouped := is_grouped OR coalesce(night.limits ? 'group', false);
        END IF;
    END LOOP;
    -- A group's limit spans rows that this save has not locked, so such saves take turns.
    IF is_grouped THEN
        PERFORM pg_advisory_xact_lock(hotel, 0);
    END IF;
    FOREACH night IN ARRAY limited LOOP
        IF rooms_free(night, seller, is_offer) < 0 THEN
            short := short || night.date;
        END IF;
    END LOOP;
    IF short IS NOT NULL THEN
        RAISE 'no room is left' USING ERRCODE = 'RN001', DETAIL = to_json(short);
    END IF;
    IF freed IS NOT NULL THEN
        PERFORM set_aside(hotel, to_jsonb(freed));
    END IF;
END $$;
CREATE FUNCTION public.move_promo_uses(hotel integer, moves jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    step record;
    total integer;
BEGIN
    FOR step IN SELECT key AS code, value::int AS uses FROM jsonb_each(moves) ORDER BY key COLLATE "C" LOOP
        INSERT INTO promo_uses AS old VALUES (hotel, step.code, step.uses)
        ON CONFLICT (hotel_id, code) DO UPDATE SET uses = old.uses + step.uses
        RETURNING uses INTO total;
        IF step.uses > 0 AND NOT EXISTS (
            SELECT FROM parts WHERE (hotel_id, kind, code) = (hotel, 'promo code', step.code)
              AND total <= coalesce((settings ->> 'max_uses')::bigint, total)
        ) THEN
            RAISE 'the promo code is used up' USING ERRCODE = 'RN003';
        END IF;
    END LOOP;
END $$;
CREATE FUNCTION public.refuse_rewrite() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE '% is append-only', TG_TABLE_NAME;
END $$;
CREATE FUNCTION public.refuse_stale_save() RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE 'the booking changed after it was read' USING ERRCODE = 'RN002';
END $$;
CREATE FUNCTION public.request_round(hotel integer) RETURNS bigint
    LANGUAGE sql
    AS $$
    INSERT INTO waitlist_rounds VALUES (hotel) ON CONFLICT (hotel_id) DO UPDATE SET turn = DEFAULT RETURNING turn
$$;
CREATE FUNCTION public.rooms_claimed(night public.nights, seller text) RETURNS integer
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
    claimed integer := night.held + night.confirmed;
    share jsonb;
BEGIN
    FOR place IN 0 .. coalesce(jsonb_array_length(night.limits -> 'shares'), 0) - 1 LOOP
        share := night.limits -> 'shares' -> place;
        IF share ->> 'channel' IS DISTINCT FROM seller AND (share ->> 'reserved_until')::timestamptz > now() THEN
            claimed := claimed + greatest(
                (share -> 'rooms')::int - coalesce((night.by_channel -> (share ->> 'channel'))::int, 0), 0
            );
        END IF;
    END LOOP;
    RETURN claimed;
END $$;
CREATE FUNCTION public.rooms_free(night public.nights, seller text, is_offer boolean) RETURNS integer
    LANGUAGE plpgsql
    AS $_$
DECLARE
    cap integer := jsonb_path_query_first(
        night.limits, '$.shares[*] ? (@.channel == $seller && @.overflow == false).rooms', jsonb_build_object('seller', seller)
    );
    members jsonb := night.limits #> '{group,room_types}';
    in_group integer := night.limits #> '{group,sellable}';
    other nights;
BEGIN
    night := as_found(night, is_offer);
    FOR place IN 0 .. coalesce(jsonb_array_length(members), 0) - 1 LOOP
        CONTINUE WHEN members ->> place = night.room_type;
        SELECT * INTO other FROM nights WHERE (hotel_id, room_type, date) = (night.hotel_id, members ->> place, night.date);
        CONTINUE WHEN NOT FOUND;
        in_group := in_group - rooms_claimed(as_found(other, is_offer), null);
    END LOOP;
    RETURN least(
        least(night.sellable, in_group) - rooms_claimed(night, seller),
        cap - coalesce((night.by_channel -> seller)::int, 0)
    );
END $_$;
CREATE FUNCTION public.save_assignments(hotel integer, change jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    part record;
BEGIN
    DELETE FROM occupations WHERE (hotel_id, booking_id) = (hotel, change ->> 'booking_id');
    FOR part IN SELECT * FROM jsonb_to_recordset(change -> 'assignments') AS (room text, "from" date, through date) LOOP
        INSERT INTO occupations
        SELECT hotel, id, daterange(part."from", part.through, '[]'), change ->> 'booking_id'
        FROM rooms WHERE (hotel_id, code) = (hotel, part.room) FOR KEY SHARE;
        -- A room may be deleted once its guests have gone, but not while it is being given.
        IF NOT FOUND AND change -> 'new_rooms' ? part.room THEN
            PERFORM refuse_stale_save();
        END IF;
    END LOOP;
    UPDATE rooms SET housekeeping = 'dirty'
    WHERE hotel_id = hotel AND code = ANY (ARRAY(SELECT jsonb_array_elements_text(change -> 'vacated')));
END $$;
CREATE FUNCTION public.save_cases(changed jsonb) RETURNS void
    LANGUAGE sql
    AS $$
    INSERT INTO cases AS old
    SELECT * FROM jsonb_populate_recordset(null::cases, changed)
    ON CONFLICT ON CONSTRAINT one_case_per_problem DO UPDATE
    SET (summary, advice, resolved_at, resolved_by) = (
        excluded.summary, excluded.advice, excluded.resolved_at, excluded.resolved_by
    )
    WHERE old.resolved_at IS NULL
$$;
CREATE FUNCTION public.set_aside(hotel integer, freed jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    part record;
    turn bigint;
BEGIN
    IF NOT has_waitlist(hotel) THEN
        RETURN;
    END IF;
    FOR part IN SELECT * FROM jsonb_to_recordset(freed) AS (room_type text, date date, channel text, rooms integer) LOOP
        PERFORM FROM nights WHERE (hotel_id, room_type, date) = (hotel, part.room_type, part.date) AND is_awaited(nights);
        CONTINUE WHEN NOT FOUND;
        turn := coalesce(turn, request_round(hotel));
        UPDATE nights
        SET set_aside = coalesce(set_aside, '[]') || jsonb_build_object('channel', part.channel, 'rooms', part.rooms, 'turn', turn)
        WHERE (hotel_id, room_type, date) = (hotel, part.room_type, part.date);
    END LOOP;
END $$;
CREATE FUNCTION public.tell_pms(hotel integer, news jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF EXISTS (SELECT FROM connectors WHERE hotel_id = hotel) THEN
        INSERT INTO unacknowledged AS old SELECT * FROM jsonb_populate_recordset(null::unacknowledged, news)
        ON CONFLICT (hotel_id, booking_id) DO UPDATE SET (revision, sold) = (excluded.revision, old.sold || excluded.sold);
    END IF;
END $$;
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.api_keys (
    prefix text NOT NULL,
    sha256 bytea NOT NULL,
    principal_id integer NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone
);
CREATE TABLE public.bookings (
    hotel_id integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    revision integer NOT NULL,
    reference text NOT NULL COLLATE pg_catalog."C",
    external_ref text COLLATE pg_catalog."C",
    hotel text NOT NULL COLLATE pg_catalog."C",
    principal_id integer NOT NULL,
    channel text NOT NULL,
    quote_id text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    version integer NOT NULL,
    created_at timestamp with time zone NOT NULL,
    hold_expires_at timestamp with time zone NOT NULL,
    payment_deadline timestamp with time zone NOT NULL,
    lapses_at timestamp with time zone,
    guest_ref text COLLATE pg_catalog."C",
    guest jsonb,
    promo_code text COLLATE pg_catalog."C",
    check_in date NOT NULL,
    check_out date NOT NULL,
    currency text NOT NULL,
    rooms jsonb NOT NULL,
    saved_card jsonb,
    due_at timestamp with time zone,
    erased_at timestamp with time zone,
    CONSTRAINT bookings_status_check CHECK ((status = ANY ('{held,pending_payment,reconciling,confirmed,checked_in,completed,cancelled,no_show,expired,released,payment_failed}'::text[])))
)
WITH (fillfactor='80');
CREATE TABLE public.entries (
    hotel_id integer NOT NULL,
    booking_id text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    at timestamp with time zone NOT NULL,
    kind text NOT NULL,
    amount bigint NOT NULL,
    currency text NOT NULL,
    source text,
    CONSTRAINT entries_kind_check CHECK ((kind = ANY ('{charge,payment,credit,refund_owed,refund_paid,chargeback}'::text[])))
);
CREATE TABLE public.operations (
    hotel_id integer NOT NULL,
    booking_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    job jsonb NOT NULL,
    state text NOT NULL,
    actor text NOT NULL,
    requested_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone,
    waiting boolean NOT NULL,
    failure jsonb,
    check_at timestamp with time zone,
    trace text,
    CONSTRAINT operations_state_check CHECK ((state = ANY ('{open,pinned,abandoned,succeeded,failed}'::text[])))
)
WITH (fillfactor='80');
CREATE TABLE public.payments (
    hotel_id integer NOT NULL,
    booking_id text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    operation_id text COLLATE pg_catalog."C",
    status text NOT NULL,
    amount bigint NOT NULL,
    exchange jsonb,
    created_at timestamp with time zone NOT NULL,
    provider_id text COLLATE pg_catalog."C",
    last4 text,
    reference text,
    card jsonb,
    disputes jsonb NOT NULL,
    CONSTRAINT payments_amount_check CHECK ((amount >= 0)),
    CONSTRAINT payments_status_check CHECK ((status = ANY ('{pending,authorized,captured,voided,failed}'::text[])))
)
WITH (fillfactor='80');
CREATE TABLE public.refunds (
    hotel_id integer NOT NULL,
    booking_id text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    payment_id text NOT NULL COLLATE pg_catalog."C",
    operation_id text COLLATE pg_catalog."C",
    status text NOT NULL,
    amount bigint NOT NULL,
    provider_amount bigint,
    provider_currency text,
    rate text,
    reason text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    provider_id text COLLATE pg_catalog."C",
    earlier_provider_ids text[] NOT NULL,
    failure_reason text,
    reference text,
    CONSTRAINT refunds_amount_check CHECK ((amount > 0)),
    CONSTRAINT refunds_status_check CHECK ((status = ANY ('{pending,succeeded,failed,settled}'::text[])))
);
CREATE VIEW public.booking_documents AS
 SELECT b.hotel_id,
    b.id,
    b.revision,
    b.reference,
    b.external_ref,
    b.hotel,
    b.principal_id,
    b.channel,
    b.quote_id,
    b.status,
    b.version,
    b.created_at,
    b.hold_expires_at,
    b.payment_deadline,
    b.lapses_at,
    b.guest_ref,
    b.guest,
    b.promo_code,
    b.check_in,
    b.check_out,
    b.currency,
    b.rooms,
    b.saved_card,
    b.due_at,
    b.erased_at,
    ( SELECT COALESCE(json_agg(o.* ORDER BY o."position"), '[]'::json) AS "coalesce"
           FROM public.operations o
          WHERE ((o.hotel_id = b.hotel_id) AND (o.booking_id = b.id))) AS operations,
    ( SELECT COALESCE(json_agg(p.* ORDER BY p."position"), '[]'::json) AS "coalesce"
           FROM public.payments p
          WHERE ((p.hotel_id = b.hotel_id) AND (p.booking_id = b.id))) AS payments,
    ( SELECT COALESCE(json_agg(r.* ORDER BY r."position"), '[]'::json) AS "coalesce"
           FROM public.refunds r
          WHERE ((r.hotel_id = b.hotel_id) AND (r.booking_id = b.id))) AS refunds,
    ( SELECT COALESCE(json_agg(e.* ORDER BY e."position"), '[]'::json) AS "coalesce"
           FROM public.entries e
          WHERE ((e.hotel_id = b.hotel_id) AND (e.booking_id = b.id))) AS entries,
    ((b.guest_ref IS NOT NULL) AND COALESCE(( SELECT (other.id <> b.id)
           FROM public.bookings other
          WHERE (((other.hotel_id = b.hotel_id) AND (other.principal_id = b.principal_id) AND (other.guest_ref = b.guest_ref)) AND (other.status = 'held'::text))), false)) AS guest_holds_another
   FROM public.bookings b;
CREATE TABLE public.cases (
    id text NOT NULL COLLATE pg_catalog."C",
    hotel_id integer NOT NULL,
    type text NOT NULL,
    subject text NOT NULL,
    booking_id text COLLATE pg_catalog."C",
    summary text NOT NULL,
    advice text NOT NULL,
    opened_at timestamp with time zone DEFAULT now() NOT NULL,
    resolved_at timestamp with time zone,
    resolved_by text,
    note text
);
CREATE TABLE public.connectors (
    hotel_id integer NOT NULL,
    settings jsonb NOT NULL,
    cursor bigint,
    synced_at timestamp with time zone
);
CREATE TABLE public.events (
    hotel_id integer NOT NULL,
    booking_id text NOT NULL COLLATE pg_catalog."C",
    revision integer NOT NULL,
    "position" integer NOT NULL,
    at timestamp with time zone NOT NULL,
    type text NOT NULL,
    actor text NOT NULL,
    operation_id text COLLATE pg_catalog."C",
    amount bigint,
    detail text
);
CREATE TABLE public.exchange_rates (
    from_currency text NOT NULL,
    to_currency text NOT NULL,
    rate text NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.hotels (
    id integer NOT NULL,
    code text NOT NULL COLLATE pg_catalog."C",
    settings jsonb NOT NULL,
    setup_version uuid DEFAULT gen_random_uuid() NOT NULL,
    revision bigint DEFAULT 0 NOT NULL,
    rolled_on date NOT NULL,
    rolls_at timestamp with time zone NOT NULL,
    pruned_before date DEFAULT '-infinity'::date NOT NULL
);
ALTER TABLE public.hotels ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.hotels_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.idempotency_keys (
    key text NOT NULL COLLATE pg_catalog."C",
    hotel_id integer NOT NULL,
    principal_id integer NOT NULL,
    path text NOT NULL COLLATE pg_catalog."C",
    request_sha256 text NOT NULL,
    booking_id text NOT NULL COLLATE pg_catalog."C",
    operation_id text COLLATE pg_catalog."C"
);
CREATE TABLE public.interest (
    hotel_id integer NOT NULL,
    date date NOT NULL,
    searches bigint NOT NULL,
    quotes bigint NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE public.webhook_endpoints (
    id text NOT NULL COLLATE pg_catalog."C",
    principal_id integer NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    url text NOT NULL,
    types text[],
    enabled boolean NOT NULL,
    secret text NOT NULL,
    old_secret text,
    rotated_at timestamp with time zone,
    failing boolean DEFAULT false NOT NULL,
    free_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (fillfactor='50');
CREATE VIEW public.listening_endpoints AS
 SELECT e.id,
    e.principal_id,
    e.created_at,
    e.url,
    e.types,
    e.enabled,
    e.secret,
    e.old_secret,
    e.rotated_at,
    e.failing,
    e.free_at
   FROM public.webhook_endpoints e
  WHERE (e.enabled AND (EXISTS ( SELECT
           FROM public.api_keys
          WHERE ((api_keys.principal_id = e.principal_id) AND (api_keys.revoked_at IS NULL)))));
CREATE TABLE public.mails (
    hotel_id integer NOT NULL,
    booking_id text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    kind text NOT NULL,
    refund text,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    next_attempt_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT mails_kind_check CHECK ((kind = ANY ('{confirmation,change,cancellation,refund,reminder,offer}'::text[])))
);
ALTER TABLE public.mails ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.mails_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.occupations (
    hotel_id integer NOT NULL,
    room_id bigint NOT NULL,
    nights daterange NOT NULL,
    booking_id text COLLATE pg_catalog."C",
    reason text,
    CONSTRAINT occupations_check CHECK (((reason IS NULL) <> (booking_id IS NULL))),
    CONSTRAINT occupations_nights_check CHECK ((NOT isempty(nights)))
);
CREATE TABLE public.outbox (
    hotel_id integer NOT NULL,
    transaction_id bigint DEFAULT ((pg_current_xact_id())::text)::bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    booking_id text COLLATE pg_catalog."C",
    revision integer,
    principal_id integer,
    changed jsonb
);
CREATE VIEW public.outbox_end AS
 SELECT ((pg_snapshot_xmax(pg_current_snapshot()))::text)::bigint AS next,
    ARRAY( SELECT ((pg_snapshot_xip(pg_current_snapshot()))::text)::bigint AS pg_snapshot_xip) AS pending;
CREATE TABLE public.outbox_marks (
    is_only boolean DEFAULT true NOT NULL,
    next bigint DEFAULT 1 NOT NULL,
    pending bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    relayed_at timestamp with time zone DEFAULT now() NOT NULL,
    pruned_through bigint DEFAULT 0 NOT NULL,
    CONSTRAINT outbox_marks_is_only_check CHECK (is_only)
);
CREATE TABLE public.parts (
    hotel_id integer NOT NULL,
    kind text NOT NULL,
    code text NOT NULL COLLATE pg_catalog."C",
    settings jsonb NOT NULL,
    CONSTRAINT parts_kind_check CHECK ((kind = ANY ('{"room type","rate plan",allotment,"room group","promo code"}'::text[])))
);
CREATE TABLE public.password_attempts (
    email text NOT NULL COLLATE pg_catalog."C",
    count integer NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.past_nights (
    hotel_id integer NOT NULL,
    room_type text NOT NULL COLLATE pg_catalog."C",
    month date NOT NULL,
    dates date[] NOT NULL,
    rooms integer[] NOT NULL,
    sellable integer[] NOT NULL,
    confirmed integer[] NOT NULL
);
CREATE TABLE public.principals (
    id integer NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    hotels text[],
    channel text NOT NULL,
    requests_per_second integer,
    CONSTRAINT principals_requests_per_second_check CHECK ((requests_per_second > 0)),
    CONSTRAINT principals_role_check CHECK ((role = ANY (ARRAY['booking'::text, 'support'::text, 'hotel'::text, 'admin'::text])))
);
ALTER TABLE public.principals ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.principals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.promo_uses (
    hotel_id integer NOT NULL,
    code text NOT NULL COLLATE pg_catalog."C",
    uses integer NOT NULL
)
WITH (fillfactor='50');
CREATE VIEW public.published_events AS
 SELECT ((((('evt_'::text || substr(e.booking_id, 4)) || '_'::text) || e.revision) || '_'::text) || e."position") AS id,
    e.hotel_id,
    e.booking_id,
    e.revision,
    e."position",
    e.at,
    e.type,
    e.operation_id,
    e.amount,
    b.hotel,
    b.reference,
    b.currency,
    b.principal_id
   FROM public.events e,
    LATERAL ( SELECT bookings.hotel_id,
            bookings.id,
            bookings.revision,
            bookings.reference,
            bookings.external_ref,
            bookings.hotel,
            bookings.principal_id,
            bookings.channel,
            bookings.quote_id,
            bookings.status,
            bookings.version,
            bookings.created_at,
            bookings.hold_expires_at,
            bookings.payment_deadline,
            bookings.lapses_at,
            bookings.guest_ref,
            bookings.guest,
            bookings.promo_code,
            bookings.check_in,
            bookings.check_out,
            bookings.currency,
            bookings.rooms,
            bookings.saved_card,
            bookings.due_at,
            bookings.erased_at
           FROM public.bookings
          WHERE ((bookings.hotel_id = e.hotel_id) AND (bookings.id = e.booking_id))
         OFFSET 0) b;
CREATE TABLE public.quotes (
    hotel_id integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    expires_at timestamp with time zone NOT NULL,
    quote jsonb NOT NULL
);
CREATE TABLE public.rates (
    hotel_id integer NOT NULL,
    room_type text NOT NULL COLLATE pg_catalog."C",
    rate_plan text NOT NULL COLLATE pg_catalog."C",
    date date NOT NULL,
    amount bigint,
    restrictions jsonb,
    CONSTRAINT rates_amount_check CHECK ((amount >= 0))
);
CREATE TABLE public.reconciliation_cursor (
    only_row boolean DEFAULT true NOT NULL,
    read_through timestamp with time zone,
    pass_started_at timestamp with time zone,
    last_event_id text,
    CONSTRAINT reconciliation_cursor_only_row_check CHECK (only_row)
);
CREATE TABLE public.reviews (
    hotel_id integer NOT NULL,
    booking_id text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    rating integer NOT NULL,
    text text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT reviews_rating_check CHECK (((rating >= 1) AND (rating <= 5)))
);
ALTER TABLE public.reviews ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.reviews_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.rooms (
    hotel_id integer NOT NULL,
    code text NOT NULL COLLATE pg_catalog."C",
    id bigint NOT NULL,
    settings jsonb NOT NULL,
    housekeeping text DEFAULT 'clean'::text NOT NULL,
    CONSTRAINT rooms_housekeeping_check CHECK ((housekeeping = ANY ('{inspected,clean,dirty}'::text[])))
);
ALTER TABLE public.rooms ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.rooms_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW public.sales AS
 SELECT bookings.hotel_id,
    bookings.id,
    bookings.revision,
    bookings.reference,
    bookings.external_ref,
    bookings.hotel,
    bookings.principal_id,
    bookings.channel,
    bookings.quote_id,
    bookings.status,
    bookings.version,
    bookings.created_at,
    bookings.hold_expires_at,
    bookings.payment_deadline,
    bookings.lapses_at,
    bookings.guest_ref,
    bookings.guest,
    bookings.promo_code,
    bookings.check_in,
    bookings.check_out,
    bookings.currency,
    bookings.rooms,
    bookings.saved_card,
    bookings.due_at,
    bookings.erased_at
   FROM public.bookings
  WHERE ((bookings.version > 0) AND (bookings.erased_at IS NULL))
UNION ALL
 SELECT bookings.hotel_id,
    bookings.id,
    bookings.revision,
    bookings.reference,
    bookings.external_ref,
    bookings.hotel,
    bookings.principal_id,
    bookings.channel,
    bookings.quote_id,
    bookings.status,
    bookings.version,
    bookings.created_at,
    bookings.hold_expires_at,
    bookings.payment_deadline,
    bookings.lapses_at,
    bookings.guest_ref,
    bookings.guest,
    bookings.promo_code,
    bookings.check_in,
    bookings.check_out,
    bookings.currency,
    bookings.rooms,
    bookings.saved_card,
    bookings.due_at,
    bookings.erased_at
   FROM public.bookings
  WHERE ((bookings.version > 0) AND (bookings.erased_at IS NOT NULL));
CREATE TABLE public.search_terms (
    term text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL,
    booking_id text NOT NULL COLLATE pg_catalog."C",
    hotel_id integer NOT NULL
);
CREATE VIEW public.setups AS
 SELECT hotels.id,
    hotels.code,
    hotels.setup_version,
    (jsonb_build_object('id', hotels.id, 'code', hotels.code, 'hotel', hotels.settings) || ( SELECT jsonb_object_agg(wanted.wanted, ( SELECT COALESCE(jsonb_object_agg(parts.code, parts.settings), '{}'::jsonb) AS "coalesce"
                   FROM public.parts
                  WHERE ((parts.hotel_id = hotels.id) AND (parts.kind = wanted.wanted)))) AS jsonb_object_agg
           FROM unnest('{"room type","rate plan",allotment,"room group"}'::text[]) wanted(wanted))) AS setup
   FROM public.hotels;
CREATE TABLE public.shared_runs (
    hotel_id integer NOT NULL,
    operation_id text NOT NULL COLLATE pg_catalog."C",
    workflow_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.staff (
    email text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    principal_id integer NOT NULL,
    password_hash text NOT NULL
);
CREATE TABLE public.staff_sessions (
    sha256 bytea NOT NULL,
    email text NOT NULL COLLATE pg_catalog."C",
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.unacknowledged (
    hotel_id integer NOT NULL,
    booking_id text NOT NULL COLLATE pg_catalog."C",
    revision integer NOT NULL,
    sold jsonb NOT NULL
);
CREATE TABLE public.waitlist (
    hotel_id integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    principal_id integer NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL,
    wish jsonb NOT NULL,
    needs jsonb NOT NULL,
    nights daterange NOT NULL,
    state text NOT NULL,
    booking_id text COLLATE pg_catalog."C",
    finished_on date,
    CONSTRAINT waitlist_check CHECK (((booking_id IS NOT NULL) = (state = 'offered'::text))),
    CONSTRAINT waitlist_state_check CHECK ((state = ANY ('{waiting,offered,left,lapsed}'::text[])))
);
CREATE VIEW public.waitlist_entries AS
 SELECT w.hotel_id,
    w.id,
    w."position",
    w.principal_id,
    w.key,
    w.created_at,
    w.wish,
    w.booking_id,
    ( SELECT hotels.code
           FROM public.hotels
          WHERE (hotels.id = w.hotel_id)) AS hotel,
    b.hold_expires_at AS offer_expires_at,
        CASE
            WHEN (b.id IS NULL) THEN w.state
            WHEN (b.version > 0) THEN 'accepted'::text
            WHEN (b.status = ANY ('{held,pending_payment,reconciling}'::text[])) THEN 'offered'::text
            ELSE 'missed'::text
        END AS status
   FROM (public.waitlist w
     LEFT JOIN public.bookings b ON (((b.hotel_id = w.hotel_id) AND (b.id = w.booking_id))));
ALTER TABLE public.waitlist ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.waitlist_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE SEQUENCE public.waitlist_turns
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.waitlist_rounds (
    hotel_id integer NOT NULL,
    id bigint DEFAULT nextval('public.waitlist_turns'::regclass) NOT NULL,
    turn bigint DEFAULT nextval('public.waitlist_turns'::regclass) NOT NULL,
    check_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.watched_intents (
    intent_id text NOT NULL COLLATE pg_catalog."C",
    prompts integer DEFAULT 1 NOT NULL,
    due_at timestamp with time zone
);
ALTER TABLE public.webhook_deliveries ALTER COLUMN sequence ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.webhook_deliveries_sequence_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES
	(1, 'hotels', '2027-01-07 17:07:40.427886+00', true, '\xd1d7022de033ec4475e3e8ddc83e5e7154a75d7ed9f38070c024679a2ed8aa7b2feb8d808f288d26537db00455ff52a9', 13515513),
	(2, 'bookings', '2027-01-07 17:07:40.441961+00', true, '\x3018521e7f117dce6ae5dbeeb7126f77de2092777c43904e14e75f9f7172774ff67d5f34d06ee680c78b232e21631d25', 36318722),
	(3, 'reconciliation', '2027-01-07 17:07:40.478902+00', true, '\x55559052540c7560b22fe25e9e96f8b5e04167a89d604d2855dcf476d7d6a0f43e92245b1869c2ab35bb06a1fbc22906', 6407866),
	(4, 'staff', '2027-01-07 17:07:40.485538+00', true, '\x58e3f8ec83437b9b1e0bb462289e7cecbd8fbd85c2765600792d5c1a8bca97b0a34bc136c365741e6607e3fda8743b8d', 4221175),
	(5, 'waitlist', '2027-01-07 17:07:40.490016+00', true, '\xdd24582ff7e12de981f644e3e9780aea5c0f90ed912f1fb872c907b9de23cb23b2df579acfe9fc860773533c4a81673d', 5349360),
	(6, 'fences', '2027-01-07 17:07:40.495622+00', true, '\xe9593fe2e5fe1ff9f3a2c282fbf50b0686ccba2afaa73784186188c9623a317add1bcb1b416b97f9a3961315fca56e5c', 1678798),
	(7, 'stays', '2027-01-07 17:07:40.49753+00', true, '\x211a1771d9144bdc406205b6db131c44fc91cb4f92ed61b82ae0bacaaf888083756e12aaa6209312cacf380f2f7876b0', 5909902),
	(8, 'outbox', '2027-01-07 17:07:40.503619+00', true, '\x4fb559a6bdc0b1a26e5c5de89d284b6661a254d0690f91aa18308e790e2653ed2d05e87d217c3b80aaceadec59bc013a', 10621777),
	(9, 'reviews', '2027-01-07 17:07:40.514591+00', true, '\x4d06204255ab0737b4524a797549f92ecca0cdae6a9a5caac80322279a3eb78fc7928c5bdfd23227686a9296a74d1ca1', 2398838),
	(10, 'sync', '2027-01-07 17:07:40.517205+00', true, '\x97284c0f9c47de5f7b98d54fbfcb0fa4d090e6be868719c6e864791e0c6dc90b75c4854711c1f9c33ec85ea4e749cf72', 2471715),
	(11, 'reports', '2027-01-07 17:07:40.519877+00', true, '\x0d55d96dede0aaf09dbfd690c9294fe18c368093fbf6e9f9aa640136eb08c2616011e6d6a289526f611ec9885c5c0652', 2436169);
INSERT INTO public.bookings (hotel_id, id, revision, reference, external_ref, hotel, principal_id, channel, quote_id, status, version, created_at, hold_expires_at, payment_deadline, lapses_at, guest_ref, guest, promo_code, check_in, check_out, currency, rooms, saved_card, due_at, erased_at) VALUES
	(1, 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 5, 'MYKT1018', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtmqiereq0oe7kl71ig4i', 'checked_in', 1, '2027-01-07 17:07:41.026169+00', '2027-01-07 17:17:41.026169+00', '2027-01-07 17:18:41.026169+00', NULL, NULL, '{"name": "Test Guest", "email": "guest@example.com"}', NULL, '2027-01-07', '2027-01-08', 'EUR', '[{"id": "rm_00000081kbohtmqifjiqitjfp0tnr18o", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-07", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": [], "checked_in_at": "2027-01-07T17:07:41.128137Z"}]', NULL, '2027-01-09 00:00:00+00', NULL),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 6, 'EVWW1VZ8', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtmulfglb9if5cuu1dk8v', 'completed', 1, '2027-01-07 17:07:41.149323+00', '2027-01-07 17:17:41.149323+00', '2027-01-07 17:18:41.149323+00', NULL, NULL, '{"name": "Test Guest", "email": "guest@example.com"}', NULL, '2027-01-07', '2027-01-08', 'EUR', '[{"id": "rm_00000081kbohtmulf8oo559nvu0m0e7j", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-07", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": [], "checked_in_at": "2027-01-07T17:07:41.262553Z", "checked_out_at": "2027-01-07T17:07:41.271688Z"}]', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 8, 'QV1YA7KN', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtn55flkp4t0mma1gutj5', 'cancelled', 2, '2027-01-07 17:07:41.352787+00', '2027-01-07 17:17:41.352787+00', '2027-01-07 17:18:41.352787+00', NULL, NULL, '{"name": "Test Guest", "email": "guest@example.com"}', NULL, '2027-01-07', '2027-01-08', 'EUR', '[{"id": "rm_00000081kbohtn55ev9acikf199353os", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-07", "amount": 10000}], "status": "cancelled", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}]', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn38euoatk60qo4gduqo', 5, 'EG0P96VR', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtn30f1ib7946pq1gicnp', 'no_show', 2, '2027-01-07 17:07:41.288682+00', '2027-01-07 17:17:41.288682+00', '2027-01-07 17:18:41.288682+00', NULL, NULL, '{"name": "Test Guest", "email": "guest@example.com"}', NULL, '2027-01-07', '2027-01-08', 'EUR', '[{"id": "rm_00000081kbohtn30ek5aardp7qdvbkkn", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-07", "amount": 10000}], "status": "no_show", "penalty": 10000, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}]', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn98egjaqlqinvb629bu', 3, 'DQJZP15Y', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtn94eekrdlhmuk0d2hvp', 'payment_failed', 0, '2027-01-07 17:07:41.480739+00', '2027-01-07 17:17:41.480739+00', '2027-01-07 17:18:41.480739+00', NULL, NULL, '{"name": "Test Guest", "email": "guest@example.com"}', NULL, '2027-01-12', '2027-01-13', 'EUR', '[{"id": "rm_00000081kbohtn94f0rqsla7coujrmpf", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}]', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn7gfs8p0u70jdq05hvi', 2, 'GR0VM27J', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtn7denr9na4f2albr0ea', 'expired', 0, '2027-01-07 17:07:41.424271+00', '2027-01-07 17:07:40.424271+00', '2027-01-07 17:08:40.424271+00', NULL, NULL, NULL, NULL, '2027-01-12', '2027-01-13', 'EUR', '[{"id": "rm_00000081kbohtn7dfaap5j9eikmfan8a", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}]', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtnj5e2krtpkrsvutelme', 0, 'Y6V7XQPE', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtnj1feubijp785re7dkj', 'held', 0, '2027-01-07 17:07:41.797345+00', '2027-01-07 17:17:41.797345+00', '2027-01-07 17:18:41.797345+00', '2027-01-07 17:17:41.797345+00', NULL, NULL, NULL, '2027-01-12', '2027-01-13', 'EUR', '[{"id": "rm_00000081kbohtnj1fjq8jigelpap9081", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}]', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 5, 'J0VDJWA9', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtnavfhgq7a887hcm2g0i', 'confirmed', 1, '2027-01-07 17:07:41.53855+00', '2027-01-07 17:17:41.53855+00', '2027-01-07 17:18:41.53855+00', NULL, NULL, '{"name": "Test Guest", "email": "guest@example.com"}', NULL, '2027-01-12', '2027-01-13', 'EUR', '[{"id": "rm_00000081kbohtnaveimrkck899hr4st3", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}]', NULL, '2027-01-14 00:00:00+00', NULL),
	(1, 'bk_00000081kbohtnf0flfritm73dmsjf1s', 3, 'SP7VD9WW', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtnete8cb0v0dbhkvjqkq', 'pending_payment', 0, '2027-01-07 17:07:41.664552+00', '2027-01-07 17:17:41.664552+00', '2027-01-07 17:18:41.664552+00', '2027-01-07 17:18:41.664552+00', NULL, '{"name": "Test Guest", "email": "guest@example.com"}', NULL, '2027-01-12', '2027-01-13', 'EUR', '[{"id": "rm_00000081kbohtneteo5omk6f5lgf4pjd", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}]', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 5, 'GVP7DW4P', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtndjfcuo5097b1iqr7e3', 'confirmed', 1, '2027-01-07 17:07:41.623115+00', '2027-01-07 17:17:41.623115+00', '2027-01-07 17:18:41.623115+00', NULL, NULL, '{"name": "Test Guest", "email": "guest@example.com"}', NULL, '2027-01-12', '2027-01-13', 'EUR', '[{"id": "rm_00000081kbohtndjfq0b3qvn2pv5sp6c", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}]', NULL, '2027-01-14 00:00:00+00', NULL),
	(1, 'bk_00000081kbohtncge729d360vkrvmd1j', 5, 'PC0XQVMK', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtncbfh3aa0tug4pngd8b', 'confirmed', 1, '2027-01-07 17:07:41.584664+00', '2027-01-07 17:17:41.584664+00', '2027-01-07 17:18:41.584664+00', '2027-01-07 17:18:41.832857+00', NULL, '{"name": "Test Guest", "email": "guest@example.com"}', NULL, '2027-01-12', '2027-01-13', 'EUR', '[{"id": "rm_00000081kbohtncbe6faasc4mn5rvg1k", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}]', NULL, '2027-01-14 00:00:00+00', NULL),
	(1, 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 4, '9GQYGHSN', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtnfueipon7tcatp34ljl', 'released', 0, '2027-01-07 17:07:41.697694+00', '2027-01-07 17:17:41.697694+00', '2027-01-07 17:18:41.697694+00', NULL, NULL, '{"name": "Test Guest", "email": "guest@example.com"}', NULL, '2027-01-12', '2027-01-13', 'EUR', '[{"id": "rm_00000081kbohtnfue6k8jvhh639e4kmp", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}]', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 3, 'Q73YXYMC', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtngtf6c99vjlv23su0u9', 'pending_payment', 0, '2027-01-07 17:07:41.728182+00', '2027-01-07 17:17:41.728182+00', '2027-01-07 17:18:41.728182+00', NULL, NULL, '{"name": "Test Guest", "email": "guest@example.com"}', NULL, '2027-01-12', '2027-01-13', 'EUR', '[{"id": "rm_00000081kbohtngtf4u8daetsuc9gj55", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}]', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtnjmef5omg6sd2paka08', 3, 'B0W8JA88', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtnjjefeoq0n9asn674kc', 'reconciling', 0, '2027-01-07 17:07:41.814648+00', '2027-01-07 17:06:40.814648+00', '2027-01-07 17:07:40.814648+00', NULL, NULL, '{"name": "Test Guest", "email": "guest@example.com"}', NULL, '2027-01-12', '2027-01-13', 'EUR', '[{"id": "rm_00000081kbohtnjjfvrab2leak2bta0e", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}]', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtnjffs5b110tgie5i4be', 1, 'G4X4WSHE', NULL, 'hcd427b9438', 1, 'direct', 'qt_00000081kbohtnjcfb7bbke57kbeslgk', 'pending_payment', 0, '2027-01-07 17:07:41.807046+00', '2027-01-07 17:17:41.807046+00', '2027-01-07 17:18:41.807046+00', '2027-01-07 17:18:41.807046+00', NULL, '{"name": "Test Guest", "email": "guest@example.com"}', NULL, '2027-01-12', '2027-01-13', 'EUR', '[{"id": "rm_00000081kbohtnjceh3o2ppdeq9dog6t", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}]', NULL, NULL, NULL);
INSERT INTO public.entries (hotel_id, booking_id, "position", at, kind, amount, currency, source) VALUES
	(1, 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 0, '2027-01-07 17:07:41.111798+00', 'payment', 10000, 'EUR', 'pay_00000081kbohtmrlf9d88tag9n0uv4td'),
	(1, 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 1, '2027-01-07 17:07:41.111798+00', 'charge', 10000, 'EUR', NULL),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 0, '2027-01-07 17:07:41.247069+00', 'payment', 10000, 'EUR', 'pay_00000081kbohtmvef0gbe72q7rn1ff28'),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 1, '2027-01-07 17:07:41.247069+00', 'charge', 10000, 'EUR', NULL),
	(1, 'bk_00000081kbohtn38euoatk60qo4gduqo', 0, '2027-01-07 17:07:41.334121+00', 'payment', 10000, 'EUR', 'pay_00000081kbohtn3kemka1souo77ouq1o'),
	(1, 'bk_00000081kbohtn38euoatk60qo4gduqo', 1, '2027-01-07 17:07:41.334121+00', 'charge', 10000, 'EUR', NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 0, '2027-01-07 17:07:41.389751+00', 'payment', 10000, 'EUR', 'pay_00000081kbohtn5ffrto9eduva68hnci'),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 1, '2027-01-07 17:07:41.389751+00', 'charge', 10000, 'EUR', NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 2, '2027-01-07 17:07:41.410078+00', 'charge', -10000, 'EUR', NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 3, '2027-01-07 17:07:41.410078+00', 'refund_owed', 10000, 'EUR', 'rf_00000081kbohtn72forp8atb8646mvqe'),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 4, '2027-01-07 17:07:41.451517+00', 'refund_paid', 10000, 'EUR', 'rf_00000081kbohtn72forp8atb8646mvqe'),
	(1, 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 0, '2027-01-07 17:07:41.572941+00', 'payment', 10000, 'EUR', 'pay_00000081kbohtnb7fjjr4pqu5oi6r268'),
	(1, 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 1, '2027-01-07 17:07:41.572941+00', 'charge', 10000, 'EUR', NULL),
	(1, 'bk_00000081kbohtncge729d360vkrvmd1j', 0, '2027-01-07 17:07:41.614829+00', 'payment', 10000, 'EUR', 'pay_00000081kbohtncme16b4pb54morksvg'),
	(1, 'bk_00000081kbohtncge729d360vkrvmd1j', 1, '2027-01-07 17:07:41.614829+00', 'charge', 10000, 'EUR', NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 0, '2027-01-07 17:07:41.655994+00', 'payment', 10000, 'EUR', 'pay_00000081kbohtndseup9kit8cd81n843'),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 1, '2027-01-07 17:07:41.655994+00', 'charge', 10000, 'EUR', NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 2, '2027-01-07 17:07:41.832222+00', 'credit', 100, 'EUR', NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 3, '2027-01-07 17:07:41.832222+00', 'charge', -100, 'EUR', NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 4, '2027-01-07 17:07:41.832222+00', 'refund_owed', 100, 'EUR', 'rf_00000081kbohtnk8e2893dt167o6s768');
INSERT INTO public.events (hotel_id, booking_id, revision, "position", at, type, actor, operation_id, amount, detail) VALUES
	(1, 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 0, 0, '2027-01-07 17:07:41.026169+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 1, 0, '2027-01-07 17:07:41.045061+00', 'booking.pending_payment', 'admin', 'op_00000081kbohtmrlf9daurm85m6cp73f', 10000, NULL),
	(1, 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 2, 0, '2027-01-07 17:07:41.07625+00', 'payment.created', 'admin', 'op_00000081kbohtmrlf9daurm85m6cp73f', NULL, 'pi_F02DNLiRGCgshJGp6X5Z0tj0'),
	(1, 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 3, 0, '2027-01-07 17:07:41.091636+00', 'payment.authorized', 'admin', 'op_00000081kbohtmrlf9daurm85m6cp73f', 10000, NULL),
	(1, 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 4, 0, '2027-01-07 17:07:41.111798+00', 'payment.captured', 'admin', 'op_00000081kbohtmrlf9daurm85m6cp73f', 10000, NULL),
	(1, 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 4, 1, '2027-01-07 17:07:41.111798+00', 'booking.confirmed', 'admin', 'op_00000081kbohtmrlf9daurm85m6cp73f', NULL, NULL),
	(1, 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 5, 0, '2027-01-07 17:07:41.128137+00', 'booking.checked_in', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 0, 0, '2027-01-07 17:07:41.149323+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 1, 0, '2027-01-07 17:07:41.166339+00', 'booking.pending_payment', 'admin', 'op_00000081kbohtmveflbpbfu0bpogqp5k', 10000, NULL),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 2, 0, '2027-01-07 17:07:41.209745+00', 'payment.created', 'admin', 'op_00000081kbohtmveflbpbfu0bpogqp5k', NULL, 'pi_45LgYVWuB1EoADt4c5kCuUMN'),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 3, 0, '2027-01-07 17:07:41.22751+00', 'payment.authorized', 'admin', 'op_00000081kbohtmveflbpbfu0bpogqp5k', 10000, NULL),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 4, 0, '2027-01-07 17:07:41.247069+00', 'payment.captured', 'admin', 'op_00000081kbohtmveflbpbfu0bpogqp5k', 10000, NULL),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 4, 1, '2027-01-07 17:07:41.247069+00', 'booking.confirmed', 'admin', 'op_00000081kbohtmveflbpbfu0bpogqp5k', NULL, NULL),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 5, 0, '2027-01-07 17:07:41.262553+00', 'booking.checked_in', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 6, 0, '2027-01-07 17:07:41.271688+00', 'booking.checked_out', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 6, 1, '2027-01-07 17:07:41.271688+00', 'booking.completed', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn38euoatk60qo4gduqo', 0, 0, '2027-01-07 17:07:41.288682+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn38euoatk60qo4gduqo', 1, 0, '2027-01-07 17:07:41.300462+00', 'booking.pending_payment', 'admin', 'op_00000081kbohtn3kf1fpm3qamiqca20b', 10000, NULL),
	(1, 'bk_00000081kbohtn38euoatk60qo4gduqo', 2, 0, '2027-01-07 17:07:41.317786+00', 'payment.created', 'admin', 'op_00000081kbohtn3kf1fpm3qamiqca20b', NULL, 'pi_7lcvBKgytXTRpJeowNJMxaVs'),
	(1, 'bk_00000081kbohtn38euoatk60qo4gduqo', 3, 0, '2027-01-07 17:07:41.326672+00', 'payment.authorized', 'admin', 'op_00000081kbohtn3kf1fpm3qamiqca20b', 10000, NULL),
	(1, 'bk_00000081kbohtn38euoatk60qo4gduqo', 4, 0, '2027-01-07 17:07:41.334121+00', 'payment.captured', 'admin', 'op_00000081kbohtn3kf1fpm3qamiqca20b', 10000, NULL),
	(1, 'bk_00000081kbohtn38euoatk60qo4gduqo', 4, 1, '2027-01-07 17:07:41.334121+00', 'booking.confirmed', 'admin', 'op_00000081kbohtn3kf1fpm3qamiqca20b', NULL, NULL),
	(1, 'bk_00000081kbohtn38euoatk60qo4gduqo', 5, 0, '2027-01-07 17:07:41.342672+00', 'booking.no_show', 'admin', NULL, 10000, NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 0, 0, '2027-01-07 17:07:41.352787+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 1, 0, '2027-01-07 17:07:41.359356+00', 'booking.pending_payment', 'admin', 'op_00000081kbohtn5ffdiau0prfb6lmjod', 10000, NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 2, 0, '2027-01-07 17:07:41.374936+00', 'payment.created', 'admin', 'op_00000081kbohtn5ffdiau0prfb6lmjod', NULL, 'pi_liuC8SsYljzgBWxWF2bO8q54'),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 3, 0, '2027-01-07 17:07:41.381632+00', 'payment.authorized', 'admin', 'op_00000081kbohtn5ffdiau0prfb6lmjod', 10000, NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 4, 0, '2027-01-07 17:07:41.389751+00', 'payment.captured', 'admin', 'op_00000081kbohtn5ffdiau0prfb6lmjod', 10000, NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 4, 1, '2027-01-07 17:07:41.389751+00', 'booking.confirmed', 'admin', 'op_00000081kbohtn5ffdiau0prfb6lmjod', NULL, NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 5, 0, '2027-01-07 17:07:41.396103+00', 'cancellation.requested', 'admin', 'op_00000081kbohtn6kfjgpe329gd9u4k0s', NULL, NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 6, 0, '2027-01-07 17:07:41.410078+00', 'booking.cancelled', 'admin', 'op_00000081kbohtn6kfjgpe329gd9u4k0s', 0, NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 6, 1, '2027-01-07 17:07:41.410078+00', 'refund.requested', 'admin', 'op_00000081kbohtn72f32acvji1s7vn63b', 10000, 'cancellation'),
	(1, 'bk_00000081kbohtn7gfs8p0u70jdq05hvi', 0, 0, '2027-01-07 17:07:41.424271+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 7, 0, '2027-01-07 17:07:41.451517+00', 'refund.succeeded', 'provider', 'op_00000081kbohtn72f32acvji1s7vn63b', 10000, 're_PZqJe5hDz1CcZQ8sVQv9TXmM'),
	(1, 'bk_00000081kbohtn7gfs8p0u70jdq05hvi', 2, 0, '2027-01-07 17:07:41.466193+00', 'booking.expired', 'roomnight', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn98egjaqlqinvb629bu', 0, 0, '2027-01-07 17:07:41.480739+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn98egjaqlqinvb629bu', 0, 1, '2027-01-07 17:07:41.480739+00', 'booking.pending_payment', 'admin', 'op_00000081kbohtn98egs9mpg6epoh4uoi', 10000, NULL),
	(1, 'bk_00000081kbohtn98egjaqlqinvb629bu', 1, 0, '2027-01-07 17:07:41.497839+00', 'payment.created', 'admin', 'op_00000081kbohtn98egs9mpg6epoh4uoi', NULL, 'pi_2Eso6z2R8HkVZ4I7DIicIOKR'),
	(1, 'bk_00000081kbohtn98egjaqlqinvb629bu', 2, 0, '2027-01-07 17:07:41.50692+00', 'payment.declined', 'admin', 'op_00000081kbohtn98egs9mpg6epoh4uoi', NULL, 'generic_decline'),
	(1, 'bk_00000081kbohtn98egjaqlqinvb629bu', 2, 1, '2027-01-07 17:07:41.50692+00', 'booking.payment_failed', 'admin', 'op_00000081kbohtn98egs9mpg6epoh4uoi', NULL, NULL),
	(1, 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 0, 0, '2027-01-07 17:07:41.53855+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 1, 0, '2027-01-07 17:07:41.543629+00', 'booking.pending_payment', 'admin', 'op_00000081kbohtnb7fc4po17dtc2k5hf6', 10000, NULL),
	(1, 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 2, 0, '2027-01-07 17:07:41.560492+00', 'payment.created', 'admin', 'op_00000081kbohtnb7fc4po17dtc2k5hf6', NULL, 'pi_2dVSvGaBVNNa9sxxioXMTyxO'),
	(1, 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 3, 0, '2027-01-07 17:07:41.567392+00', 'payment.authorized', 'admin', 'op_00000081kbohtnb7fc4po17dtc2k5hf6', 10000, NULL),
	(1, 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 4, 0, '2027-01-07 17:07:41.572941+00', 'payment.captured', 'admin', 'op_00000081kbohtnb7fc4po17dtc2k5hf6', 10000, NULL),
	(1, 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 4, 1, '2027-01-07 17:07:41.572941+00', 'booking.confirmed', 'admin', 'op_00000081kbohtnb7fc4po17dtc2k5hf6', NULL, NULL),
	(1, 'bk_00000081kbohtncge729d360vkrvmd1j', 0, 0, '2027-01-07 17:07:41.584664+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtncge729d360vkrvmd1j', 1, 0, '2027-01-07 17:07:41.590109+00', 'booking.pending_payment', 'admin', 'op_00000081kbohtncmftmoiefjmrt26ksi', 10000, NULL),
	(1, 'bk_00000081kbohtncge729d360vkrvmd1j', 2, 0, '2027-01-07 17:07:41.603622+00', 'payment.created', 'admin', 'op_00000081kbohtncmftmoiefjmrt26ksi', NULL, 'pi_6ifpUNiryl5uUswv9EjYl4oJ'),
	(1, 'bk_00000081kbohtncge729d360vkrvmd1j', 3, 0, '2027-01-07 17:07:41.609367+00', 'payment.authorized', 'admin', 'op_00000081kbohtncmftmoiefjmrt26ksi', 10000, NULL),
	(1, 'bk_00000081kbohtncge729d360vkrvmd1j', 4, 0, '2027-01-07 17:07:41.614829+00', 'payment.captured', 'admin', 'op_00000081kbohtncmftmoiefjmrt26ksi', 10000, NULL),
	(1, 'bk_00000081kbohtncge729d360vkrvmd1j', 4, 1, '2027-01-07 17:07:41.614829+00', 'booking.confirmed', 'admin', 'op_00000081kbohtncmftmoiefjmrt26ksi', NULL, NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 0, 0, '2027-01-07 17:07:41.623115+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 3, 0, '2027-01-07 17:07:41.72093+00', 'payment.action_required', 'admin', 'op_00000081kbohtng6ebob4lde5vevumk7', NULL, NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 1, 0, '2027-01-07 17:07:41.628938+00', 'booking.pending_payment', 'admin', 'op_00000081kbohtndseu2bt5jh0ui1psio', 10000, NULL),
	(1, 'bk_00000081kbohtnf0flfritm73dmsjf1s', 2, 0, '2027-01-07 17:07:41.684406+00', 'payment.created', 'admin', 'op_00000081kbohtnf7fmmqct2bvf8rmlaa', NULL, 'pi_wnkhhM5yVh31z1mCLpJH9BOG'),
	(1, 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 0, 0, '2027-01-07 17:07:41.697694+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 3, 0, '2027-01-07 17:07:41.76225+00', 'payment.authorized', 'admin', 'op_00000081kbohtnh6f66r54ealv5s4g4f', 10000, NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 2, 0, '2027-01-07 17:07:41.643051+00', 'payment.created', 'admin', 'op_00000081kbohtndseu2bt5jh0ui1psio', NULL, 'pi_MPis8Pu2ebmD9TAjqOS4GkqD'),
	(1, 'bk_00000081kbohtnf0flfritm73dmsjf1s', 3, 0, '2027-01-07 17:07:41.688155+00', 'payment.action_required', 'admin', 'op_00000081kbohtnf7fmmqct2bvf8rmlaa', NULL, NULL),
	(1, 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 1, 0, '2027-01-07 17:07:41.734846+00', 'booking.pending_payment', 'admin', 'op_00000081kbohtnh6f66r54ealv5s4g4f', 10000, NULL),
	(1, 'bk_00000081kbohtncge729d360vkrvmd1j', 5, 0, '2027-01-07 17:07:41.832857+00', 'modification.requested', 'admin', 'op_00000081kbohtnk8enbqmuh7h783ueq0', 10000, NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 3, 0, '2027-01-07 17:07:41.64983+00', 'payment.authorized', 'admin', 'op_00000081kbohtndseu2bt5jh0ui1psio', 10000, NULL),
	(1, 'bk_00000081kbohtnf0flfritm73dmsjf1s', 0, 0, '2027-01-07 17:07:41.664552+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 2, 0, '2027-01-07 17:07:41.716235+00', 'payment.created', 'admin', 'op_00000081kbohtng6ebob4lde5vevumk7', NULL, 'pi_wwRUhE5yUlSgxqOlY5stCTjy'),
	(1, 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 0, 0, '2027-01-07 17:07:41.728182+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 2, 0, '2027-01-07 17:07:41.753588+00', 'payment.created', 'admin', 'op_00000081kbohtnh6f66r54ealv5s4g4f', NULL, 'pi_L6ZZ7ouUAfYbaL1IONyNAB3D'),
	(1, 'bk_00000081kbohtnjmef5omg6sd2paka08', 0, 0, '2027-01-07 17:07:41.814648+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 4, 0, '2027-01-07 17:07:41.861615+00', 'operation.failed', 'admin', 'op_00000081kbohtng6ebob4lde5vevumk7', NULL, 'a release, a cancellation or a newer payment took its place'),
	(1, 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 4, 1, '2027-01-07 17:07:41.861615+00', 'booking.released', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 4, 0, '2027-01-07 17:07:41.655994+00', 'payment.captured', 'admin', 'op_00000081kbohtndseu2bt5jh0ui1psio', 10000, NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 4, 1, '2027-01-07 17:07:41.655994+00', 'booking.confirmed', 'admin', 'op_00000081kbohtndseu2bt5jh0ui1psio', NULL, NULL),
	(1, 'bk_00000081kbohtnf0flfritm73dmsjf1s', 1, 0, '2027-01-07 17:07:41.671192+00', 'booking.pending_payment', 'admin', 'op_00000081kbohtnf7fmmqct2bvf8rmlaa', 10000, NULL),
	(1, 'bk_00000081kbohtnjffs5b110tgie5i4be', 0, 0, '2027-01-07 17:07:41.807046+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtnjffs5b110tgie5i4be', 1, 0, '2027-01-07 17:07:41.823338+00', 'booking.pending_payment', 'admin', 'op_00000081kbohtnjvf7090a33v3esro5g', 10000, NULL),
	(1, 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 5, 0, '2027-01-07 17:07:41.825242+00', 'cancellation.requested', 'admin', 'op_00000081kbohtnk1f7grl6f60f0dv12g', NULL, NULL),
	(1, 'bk_00000081kbohtnjmef5omg6sd2paka08', 3, 0, '2027-01-07 17:07:41.856258+00', 'booking.reconciling', 'roomnight', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 1, 0, '2027-01-07 17:07:41.70257+00', 'booking.pending_payment', 'admin', 'op_00000081kbohtng6ebob4lde5vevumk7', 10000, NULL),
	(1, 'bk_00000081kbohtnj5e2krtpkrsvutelme', 0, 0, '2027-01-07 17:07:41.797345+00', 'booking.held', 'admin', NULL, NULL, NULL),
	(1, 'bk_00000081kbohtnjmef5omg6sd2paka08', 1, 0, '2027-01-07 17:07:41.823958+00', 'booking.pending_payment', 'admin', 'op_00000081kbohtnjvfg2bigsd9vcqqrj3', 10000, NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 5, 0, '2027-01-07 17:07:41.832222+00', 'booking.credited', 'admin', NULL, 100, 'noise'),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 5, 1, '2027-01-07 17:07:41.832222+00', 'refund.requested', 'admin', 'op_00000081kbohtnk8fe4bch03a65v8n5i', 100, 'noise');
INSERT INTO public.hotels (id, code, settings, setup_version, revision, rolled_on, rolls_at, pruned_before) OVERRIDING SYSTEM VALUE VALUES
	(1, 'hcd427b9438', '{"city": "Lisboa", "name": "Test Hotel", "stars": null, "taxes": [], "extras": [], "photos": [], "country": "PT", "retired": false, "currency": "EUR", "latitude": null, "amenities": [], "longitude": null, "time_zone": "UTC", "description": null, "scarce_hold": null, "hold_seconds": 600, "check_in_time": "15:00", "quote_seconds": 600, "check_out_time": "11:00", "retention_days": 730, "sale_window_days": 730, "payment_grace_seconds": 60, "waitlist_offer_seconds": 3600, "max_holds_per_principal": 1000}', '5514088d-14a5-452a-907f-e7672f11d7ad', 2, '2027-01-07', '2027-01-08 00:00:00+00', '-infinity');
INSERT INTO public.idempotency_keys (key, hotel_id, principal_id, path, request_sha256, booking_id, operation_id) VALUES
	('cce98384-dc38-4ac9-b5bd-ed4a54eb04fa', 1, 1, 'holds', '974fe0b0434f92f6f6465bea5654cc3f4e86342f97e38c6f7566f00e08789c82', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', NULL),
	('016789df-3826-4210-9d23-efa399156d19', 1, 1, 'bookings', 'cff0e41efdcdf93b1a141e07eeba6a91afd287bdbd71d42b076c25c02e50b061', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 'op_00000081kbohtmrlf9daurm85m6cp73f'),
	('5446ecf5-5c0d-4294-8bf5-f5c61274c5a0', 1, 1, 'bookings/bk_00000081kbohtmr2ffg997gjvbgs1oc8/check-in', 'e1972700ca869f314216900dcc0edc4221038bab7855b858d9ab11eb1b710912', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', NULL),
	('e719ee85-3370-4e2d-859e-c4bfabe4261d', 1, 1, 'holds', 'e5a62981debd7b538dc0f8d967753d98a8b86e248918b2f6f676251c69b9e0fd', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', NULL),
	('ab6281e2-854e-4dd0-b848-8cf9afd41752', 1, 1, 'bookings', '1215a65d90bf3decfca6cc6382bf69a6f88875afa1f80ca08f9a09f77d6f3dd0', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 'op_00000081kbohtmveflbpbfu0bpogqp5k'),
	('15c8ce5e-c774-438e-8b19-1dab0016ff06', 1, 1, 'bookings/bk_00000081kbohtmutf44qt6tsjj0rnfv8/check-in', 'e1972700ca869f314216900dcc0edc4221038bab7855b858d9ab11eb1b710912', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', NULL),
	('2f904863-9270-47d3-9006-3f6f9375a0a6', 1, 1, 'bookings/bk_00000081kbohtmutf44qt6tsjj0rnfv8/check-out', 'e1972700ca869f314216900dcc0edc4221038bab7855b858d9ab11eb1b710912', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', NULL),
	('3f06c1e0-f031-4bb5-bcb9-6166facecdb8', 1, 1, 'holds', 'dbdba12c205259329fa0b5ae28c9f0c83baa2cb2b0626c04bd2ba6370349a07b', 'bk_00000081kbohtn38euoatk60qo4gduqo', NULL),
	('839684c7-93bf-4ea4-8c3d-4b8502673c13', 1, 1, 'bookings', '79f10fd3143344fd699e6711ed07b22aaaee8984ef20756f6f6f0fbf3bad935b', 'bk_00000081kbohtn38euoatk60qo4gduqo', 'op_00000081kbohtn3kf1fpm3qamiqca20b'),
	('22987580-3099-4af9-8aa1-bb6e449866c4', 1, 1, 'bookings/bk_00000081kbohtn38euoatk60qo4gduqo/no-show', 'e1972700ca869f314216900dcc0edc4221038bab7855b858d9ab11eb1b710912', 'bk_00000081kbohtn38euoatk60qo4gduqo', NULL),
	('4868b72e-d4f3-4512-93f7-db6187f0e462', 1, 1, 'holds', '284dacd31ed7055a8338f77e84357444d7d947b399fbdba0eb5bb139ee75e23a', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', NULL),
	('ee413c68-8337-469a-810c-fa5446a42d76', 1, 1, 'bookings', 'e2c26d91ba96478c2f677552493b8db8384bc44701fae9f29cb8c7f8d5be9cc8', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 'op_00000081kbohtn5ffdiau0prfb6lmjod'),
	('9c2b9cf5-4665-45e3-b790-884efcc09e02', 1, 1, 'bookings/bk_00000081kbohtn58elqrf6q1fql4fkrl/cancellation', 'afe1e05f9f4fc07fc36049f4441d41e0ada1382c9ef35e7f154fb42095d97df4', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 'op_00000081kbohtn6kfjgpe329gd9u4k0s'),
	('8d4d6993-8276-493c-b24a-e393f1fee3ee', 1, 1, 'holds', '3e30c48049ff35bc5f50f0cb6bc2a0d77c4a41135643b5e6877ab5ff8a9c814a', 'bk_00000081kbohtn7gfs8p0u70jdq05hvi', NULL),
	('848db532-73de-4efa-9f5c-618241b22464', 1, 1, 'bookings', '22657cee54771d1d6b301dc96bda2339d9dd0478c2620b21275e3eae5f8b8553', 'bk_00000081kbohtn98egjaqlqinvb629bu', 'op_00000081kbohtn98egs9mpg6epoh4uoi'),
	('d63ad0d0-8f13-4e58-be69-87c468857b3a', 1, 1, 'holds', '0227fcf3be16c1a61e60d5b43c84fbbfee0d0003624fa8dda02405e6e24228f1', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', NULL),
	('30c92961-eba7-43de-903a-04752d2545f4', 1, 1, 'bookings', 'b8d99305b3751ea007ec79f3c8288f92b6a53cf2fd0e8f089050248f7f4359d1', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 'op_00000081kbohtnb7fc4po17dtc2k5hf6'),
	('f5567f49-e79c-4942-a4b9-a57cfa0463f7', 1, 1, 'holds', '441f88f1546ca075be26a458432a41337394cbcf5dc1b536f9e62a53ece29df4', 'bk_00000081kbohtncge729d360vkrvmd1j', NULL),
	('be242ed4-b8ba-491d-a1a9-bbb2d2109798', 1, 1, 'bookings', '13717aaa7ab5d70829dc573b8047b43b96d23c06e1a0e26b12e47cafe3f9403f', 'bk_00000081kbohtncge729d360vkrvmd1j', 'op_00000081kbohtncmftmoiefjmrt26ksi'),
	('18589487-0790-46aa-ad45-3939f612e12b', 1, 1, 'holds', 'ecadbe444ea23ec7baa50fa3e06b711bee60f403c5d0bf2f228fa4cf5a30493a', 'bk_00000081kbohtndnf7pb0eom8smtp95m', NULL),
	('cd947b10-a182-4337-a9f2-b6c1bc497ab3', 1, 1, 'bookings', '3f81726bed3514842c894e800668faac6ed30bfed007e7c8c6da138728d46ba8', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 'op_00000081kbohtndseu2bt5jh0ui1psio'),
	('1f4c6c76-f72e-4c1a-94ad-713e8ad1b76f', 1, 1, 'holds', '4997738f611dd8d3bed957a353b7335be9eabaa167e79f3f495c2f41668c05d6', 'bk_00000081kbohtnf0flfritm73dmsjf1s', NULL),
	('40348550-93ce-49aa-a414-0c0678c56924', 1, 1, 'bookings', '9552474c320434229cb703975ad745af3a35fdaccde74aa8327040ff5e378dbc', 'bk_00000081kbohtnf0flfritm73dmsjf1s', 'op_00000081kbohtnf7fmmqct2bvf8rmlaa'),
	('950326f6-8b45-408b-b17f-cfa39822cc59', 1, 1, 'holds', 'd11d47bc5d2e8b5f29b52ca6c794a90f85c4b9d643051393f37b9699d0ba704d', 'bk_00000081kbohtng1e43qjk1nvqod2m9l', NULL),
	('3eda04dd-3c59-4a09-8b89-303ef01ffb48', 1, 1, 'bookings', 'be75175beb59c735fb53b9197bd4602ca7f3ee3ae65fe2cc68347bf3a8c9d9d1', 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 'op_00000081kbohtng6ebob4lde5vevumk7'),
	('dc39e50a-d0d5-493c-8072-172d64e4a661', 1, 1, 'holds', '0d195106ad70ee6286b889c6d5cc3696f24dff795d606edb38b207ac9a1b69ea', 'bk_00000081kbohtnh0e3irf9t3nrehst6c', NULL),
	('3612f740-5f36-4b6f-adfa-08759f66ca30', 1, 1, 'bookings', 'e753813efce905837ad3257db951a387564fce836b6ff041f36adc348ec4df12', 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 'op_00000081kbohtnh6f66r54ealv5s4g4f'),
	('a2c443e5-6bc8-482f-b40d-8dcfb7c96943', 1, 1, 'holds', 'ad325432faa9fce8df3765e938171a876a8bed39bd95468dc03e10aa7f32ce12', 'bk_00000081kbohtnj5e2krtpkrsvutelme', NULL),
	('c7c6af54-8f6d-4a80-bd00-115aabf367bc', 1, 1, 'holds', 'bbf441d10f8246e2df5e73c4203b42d7b1c2c7f44eff992a60366b19f6f6130f', 'bk_00000081kbohtnjffs5b110tgie5i4be', NULL),
	('0911eda0-c5e6-4813-8638-c39442515c89', 1, 1, 'holds', '7b093de50dd844a097424182b4f5186542c581654f5e56b0ab5f9201c1873b85', 'bk_00000081kbohtnjmef5omg6sd2paka08', NULL),
	('f8fd2a0c-2f45-4e31-a2e7-f9d7362b9091', 1, 1, 'bookings', '5b2dc0ee1b6f29f7dc0a470f3c45a7496e2e4528717ee5cab34d8151529e0443', 'bk_00000081kbohtnjmef5omg6sd2paka08', 'op_00000081kbohtnjvfg2bigsd9vcqqrj3'),
	('14660e7d-78fb-4a86-8a5c-c5e901902403', 1, 1, 'bookings', '402bd6aae38dfc70c1faef6962fd0e8c385010e60994d7406f0ef8fcd91b46a2', 'bk_00000081kbohtnjffs5b110tgie5i4be', 'op_00000081kbohtnjvf7090a33v3esro5g'),
	('5d09182c-23ba-4182-97ab-501795e23884', 1, 1, 'bookings/bk_00000081kbohtnb2e1tb407rhk9bpql9/cancellation', 'afe1e05f9f4fc07fc36049f4441d41e0ada1382c9ef35e7f154fb42095d97df4', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 'op_00000081kbohtnk1f7grl6f60f0dv12g'),
	('4301b293-4781-47b7-a1af-92b1a4ce4827', 1, 1, 'bookings/bk_00000081kbohtndnf7pb0eom8smtp95m/refunds', '877c90c5675c19740b68a38938da484f6ef099132dc6a3c8c2e0ed8e546ff1ee', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 'op_00000081kbohtnk8fe4bch03a65v8n5i'),
	('b9db143b-a4b7-4f8b-9e19-29c3afdf56b2', 1, 1, 'bookings/bk_00000081kbohtncge729d360vkrvmd1j/modifications', '2b77078f85f4edcaae32675609791c46d7cc6150807f5abfa2900fe3be2f9afa', 'bk_00000081kbohtncge729d360vkrvmd1j', 'op_00000081kbohtnk8enbqmuh7h783ueq0');
INSERT INTO public.mails (hotel_id, booking_id, number, kind, refund, due_at, next_attempt_at) OVERRIDING SYSTEM VALUE VALUES
	(1, 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 1, 'confirmation', NULL, '2027-01-07 17:07:41.450666+00', '2027-01-07 17:07:41.450666+00'),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 2, 'confirmation', NULL, '2027-01-07 17:07:41.450666+00', '2027-01-07 17:07:41.450666+00'),
	(1, 'bk_00000081kbohtn38euoatk60qo4gduqo', 3, 'confirmation', NULL, '2027-01-07 17:07:41.450666+00', '2027-01-07 17:07:41.450666+00'),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 4, 'confirmation', NULL, '2027-01-07 17:07:41.450666+00', '2027-01-07 17:07:41.450666+00'),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 5, 'cancellation', NULL, '2027-01-07 17:07:41.450666+00', '2027-01-07 17:07:41.450666+00');
INSERT INTO public.nights (hotel_id, room_type, date, rooms, sellable, held, confirmed, by_channel, set_aside, capacity, limits, out_of_order) VALUES
	(1, 'std', '2027-01-08', 20, 20, 0, 0, '{}', NULL, '{"rooms": 20}', NULL, 0),
	(1, 'std', '2027-01-09', 20, 20, 0, 0, '{}', NULL, '{"rooms": 20}', NULL, 0),
	(1, 'std', '2027-01-10', 20, 20, 0, 0, '{}', NULL, '{"rooms": 20}', NULL, 0),
	(1, 'std', '2027-01-11', 20, 20, 0, 0, '{}', NULL, '{"rooms": 20}', NULL, 0),
	(1, 'std', '2027-01-14', 20, 20, 0, 0, '{}', NULL, '{"rooms": 20}', NULL, 0),
	(1, 'std', '2027-01-07', 20, 20, 0, 2, '{"direct": 2}', NULL, '{"rooms": 20}', NULL, 0),
	(1, 'std', '2027-01-13', 20, 20, 1, 0, '{"direct": 1}', NULL, '{"rooms": 20}', NULL, 0),
	(1, 'std', '2027-01-12', 20, 20, 4, 3, '{"direct": 7}', NULL, '{"rooms": 20}', NULL, 0);
INSERT INTO public.operations (hotel_id, booking_id, id, "position", job, state, actor, requested_at, deadline, waiting, failure, check_at, trace) VALUES
	(1, 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 'op_00000081kbohtmrlf9daurm85m6cp73f', 0, '{"type": "booking", "from_quote": false}', 'succeeded', 'admin', '2027-01-07 17:07:41.045061+00', '2027-01-07 17:18:41.026169+00', false, NULL, NULL, NULL),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 'op_00000081kbohtmveflbpbfu0bpogqp5k', 0, '{"type": "booking", "from_quote": false}', 'succeeded', 'admin', '2027-01-07 17:07:41.166339+00', '2027-01-07 17:18:41.149323+00', false, NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn38euoatk60qo4gduqo', 'op_00000081kbohtn3kf1fpm3qamiqca20b', 0, '{"type": "booking", "from_quote": false}', 'succeeded', 'admin', '2027-01-07 17:07:41.300462+00', '2027-01-07 17:18:41.288682+00', false, NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 'op_00000081kbohtn5ffdiau0prfb6lmjod', 0, '{"type": "booking", "from_quote": false}', 'succeeded', 'admin', '2027-01-07 17:07:41.359356+00', '2027-01-07 17:18:41.352787+00', false, NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 'op_00000081kbohtn6kfjgpe329gd9u4k0s', 1, '{"type": "cancellation", "request": {"by": "guest", "reason": null, "room_ids": null, "max_penalty": null, "waive_penalty": false}}', 'succeeded', 'admin', '2027-01-07 17:07:41.396103+00', NULL, false, NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 'op_00000081kbohtn72f32acvji1s7vn63b', 2, '{"type": "refund"}', 'succeeded', 'admin', '2027-01-07 17:07:41.410078+00', NULL, false, NULL, NULL, NULL),
	(1, 'bk_00000081kbohtn98egjaqlqinvb629bu', 'op_00000081kbohtn98egs9mpg6epoh4uoi', 0, '{"type": "booking", "from_quote": true}', 'failed', 'admin', '2027-01-07 17:07:41.480739+00', '2027-01-07 17:18:41.480739+00', false, '{"code": "PAYMENT_DECLINED", "decline_code": "generic_decline"}', NULL, NULL),
	(1, 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 'op_00000081kbohtnb7fc4po17dtc2k5hf6', 0, '{"type": "booking", "from_quote": false}', 'succeeded', 'admin', '2027-01-07 17:07:41.543629+00', '2027-01-07 17:18:41.53855+00', false, NULL, NULL, NULL),
	(1, 'bk_00000081kbohtncge729d360vkrvmd1j', 'op_00000081kbohtncmftmoiefjmrt26ksi', 0, '{"type": "booking", "from_quote": false}', 'succeeded', 'admin', '2027-01-07 17:07:41.590109+00', '2027-01-07 17:18:41.584664+00', false, NULL, NULL, NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 'op_00000081kbohtndseu2bt5jh0ui1psio', 0, '{"type": "booking", "from_quote": false}', 'succeeded', 'admin', '2027-01-07 17:07:41.628938+00', '2027-01-07 17:18:41.623115+00', false, NULL, NULL, NULL),
	(1, 'bk_00000081kbohtnf0flfritm73dmsjf1s', 'op_00000081kbohtnf7fmmqct2bvf8rmlaa', 0, '{"type": "booking", "from_quote": false}', 'open', 'admin', '2027-01-07 17:07:41.671192+00', '2027-01-07 17:18:41.664552+00', true, NULL, '2027-01-07 17:07:45.692892+00', NULL),
	(1, 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 'op_00000081kbohtnh6f66r54ealv5s4g4f', 0, '{"type": "booking", "from_quote": false}', 'pinned', 'admin', '2027-01-07 17:07:41.734846+00', '2027-01-07 17:18:41.728182+00', false, NULL, '2027-01-07 17:07:44.734846+00', NULL),
	(1, 'bk_00000081kbohtnjffs5b110tgie5i4be', 'op_00000081kbohtnjvf7090a33v3esro5g', 0, '{"type": "booking", "from_quote": false}', 'open', 'admin', '2027-01-07 17:07:41.823338+00', '2027-01-07 17:18:41.807046+00', false, NULL, '2027-01-07 17:07:44.823338+00', NULL),
	(1, 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 'op_00000081kbohtnk1f7grl6f60f0dv12g', 1, '{"type": "cancellation", "request": {"by": "guest", "reason": null, "room_ids": null, "max_penalty": null, "waive_penalty": false}}', 'open', 'admin', '2027-01-07 17:07:41.825242+00', NULL, false, NULL, '2027-01-07 17:07:44.825242+00', NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 'op_00000081kbohtnk8fe4bch03a65v8n5i', 1, '{"type": "refund"}', 'open', 'admin', '2027-01-07 17:07:41.832222+00', NULL, false, NULL, '2027-01-07 17:07:44.832222+00', NULL),
	(1, 'bk_00000081kbohtncge729d360vkrvmd1j', 'op_00000081kbohtnk8enbqmuh7h783ueq0', 1, '{"stay": {"check_in": "2027-01-12", "check_out": "2027-01-14"}, "type": "modification", "rooms": [{"id": "rm_00000081kbohtncbe6faasc4mn5rvg1k", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 20000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}, {"date": "2027-01-13", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "holding": true}', 'open', 'admin', '2027-01-07 17:07:41.832857+00', '2027-01-07 17:18:41.832857+00', false, NULL, '2027-01-07 17:07:44.832857+00', NULL),
	(1, 'bk_00000081kbohtnjmef5omg6sd2paka08', 'op_00000081kbohtnjvfg2bigsd9vcqqrj3', 0, '{"type": "booking", "from_quote": false}', 'open', 'admin', '2027-01-07 17:07:41.823958+00', '2027-01-07 17:07:40.814648+00', false, NULL, '2027-01-07 17:07:44.823958+00', NULL),
	(1, 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 'op_00000081kbohtng6ebob4lde5vevumk7', 0, '{"type": "booking", "from_quote": false}', 'abandoned', 'admin', '2027-01-07 17:07:41.70257+00', '2027-01-07 17:18:41.697694+00', true, '{"code": "OPERATION_ABANDONED"}', '1970-01-01 00:00:00+00', NULL);
INSERT INTO public.outbox (hotel_id, transaction_id, at, booking_id, revision, principal_id, changed) VALUES
	(1, 750, '2027-01-07 17:07:40.911373+00', NULL, NULL, NULL, '"setup"'),
	(1, 751, '2027-01-07 17:07:40.97467+00', NULL, NULL, NULL, '"setup"'),
	(1, 752, '2027-01-07 17:07:40.995026+00', NULL, NULL, NULL, '"setup"'),
	(1, 753, '2027-01-07 17:07:40.999899+00', NULL, NULL, NULL, '{"nights": {"dates": {"from": "2027-01-07", "through": "2027-01-14"}, "room_types": ["std"]}}'),
	(1, 754, '2027-01-07 17:07:41.004567+00', NULL, NULL, NULL, '{"rates": {"dates": {"from": "2027-01-07", "through": "2027-01-14"}, "room_types": ["std"]}}'),
	(1, 757, '2027-01-07 17:07:41.042077+00', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 0, 1, '{"nights": {"dates": {"from": "2027-01-07", "through": "2027-01-07"}, "room_types": ["std"]}}'),
	(1, 758, '2027-01-07 17:07:41.053244+00', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 1, 1, NULL),
	(1, 759, '2027-01-07 17:07:41.079816+00', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 2, 1, NULL),
	(1, 760, '2027-01-07 17:07:41.098234+00', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 3, 1, NULL),
	(1, 761, '2027-01-07 17:07:41.116856+00', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 4, 1, NULL),
	(1, 762, '2027-01-07 17:07:41.136791+00', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 5, 1, NULL),
	(1, 764, '2027-01-07 17:07:41.159507+00', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 0, 1, '{"nights": {"dates": {"from": "2027-01-07", "through": "2027-01-07"}, "room_types": ["std"]}}'),
	(1, 765, '2027-01-07 17:07:41.177419+00', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 1, 1, NULL),
	(1, 766, '2027-01-07 17:07:41.213512+00', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 2, 1, NULL),
	(1, 767, '2027-01-07 17:07:41.237829+00', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 3, 1, NULL),
	(1, 768, '2027-01-07 17:07:41.251112+00', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 4, 1, NULL),
	(1, 769, '2027-01-07 17:07:41.268696+00', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 5, 1, NULL),
	(1, 770, '2027-01-07 17:07:41.27709+00', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 6, 1, NULL),
	(1, 772, '2027-01-07 17:07:41.297739+00', 'bk_00000081kbohtn38euoatk60qo4gduqo', 0, 1, '{"nights": {"dates": {"from": "2027-01-07", "through": "2027-01-07"}, "room_types": ["std"]}}'),
	(1, 773, '2027-01-07 17:07:41.303933+00', 'bk_00000081kbohtn38euoatk60qo4gduqo', 1, 1, NULL),
	(1, 774, '2027-01-07 17:07:41.32121+00', 'bk_00000081kbohtn38euoatk60qo4gduqo', 2, 1, NULL),
	(1, 775, '2027-01-07 17:07:41.329891+00', 'bk_00000081kbohtn38euoatk60qo4gduqo', 3, 1, NULL),
	(1, 776, '2027-01-07 17:07:41.339257+00', 'bk_00000081kbohtn38euoatk60qo4gduqo', 4, 1, NULL),
	(1, 777, '2027-01-07 17:07:41.347279+00', 'bk_00000081kbohtn38euoatk60qo4gduqo', 5, 1, '{"nights": {"dates": {"from": "2027-01-07", "through": "2027-01-07"}, "room_types": ["std"]}}'),
	(1, 779, '2027-01-07 17:07:41.357643+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 0, 1, '{"nights": {"dates": {"from": "2027-01-07", "through": "2027-01-07"}, "room_types": ["std"]}}'),
	(1, 780, '2027-01-07 17:07:41.361966+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 1, 1, NULL),
	(1, 781, '2027-01-07 17:07:41.377175+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 2, 1, NULL),
	(1, 782, '2027-01-07 17:07:41.384437+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 3, 1, NULL),
	(1, 783, '2027-01-07 17:07:41.392792+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 4, 1, NULL),
	(1, 784, '2027-01-07 17:07:41.399183+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 5, 1, NULL),
	(1, 785, '2027-01-07 17:07:41.414336+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 6, 1, '{"nights": {"dates": {"from": "2027-01-07", "through": "2027-01-07"}, "room_types": ["std"]}}'),
	(1, 788, '2027-01-07 17:07:41.430715+00', 'bk_00000081kbohtn7gfs8p0u70jdq05hvi', 0, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 790, '2027-01-07 17:07:41.455763+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 7, 1, NULL),
	(1, 793, '2027-01-07 17:07:41.474383+00', 'bk_00000081kbohtn7gfs8p0u70jdq05hvi', 2, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 795, '2027-01-07 17:07:41.484657+00', 'bk_00000081kbohtn98egjaqlqinvb629bu', 0, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 796, '2027-01-07 17:07:41.500524+00', 'bk_00000081kbohtn98egjaqlqinvb629bu', 1, 1, NULL),
	(1, 797, '2027-01-07 17:07:41.510533+00', 'bk_00000081kbohtn98egjaqlqinvb629bu', 2, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 800, '2027-01-07 17:07:41.541858+00', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 0, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 801, '2027-01-07 17:07:41.546853+00', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 1, 1, NULL),
	(1, 802, '2027-01-07 17:07:41.563482+00', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 2, 1, NULL),
	(1, 803, '2027-01-07 17:07:41.569253+00', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 3, 1, NULL),
	(1, 804, '2027-01-07 17:07:41.576238+00', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 4, 1, NULL),
	(1, 806, '2027-01-07 17:07:41.588179+00', 'bk_00000081kbohtncge729d360vkrvmd1j', 0, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 807, '2027-01-07 17:07:41.591745+00', 'bk_00000081kbohtncge729d360vkrvmd1j', 1, 1, NULL),
	(1, 808, '2027-01-07 17:07:41.605456+00', 'bk_00000081kbohtncge729d360vkrvmd1j', 2, 1, NULL),
	(1, 809, '2027-01-07 17:07:41.610876+00', 'bk_00000081kbohtncge729d360vkrvmd1j', 3, 1, NULL),
	(1, 810, '2027-01-07 17:07:41.61675+00', 'bk_00000081kbohtncge729d360vkrvmd1j', 4, 1, NULL),
	(1, 812, '2027-01-07 17:07:41.626665+00', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 0, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 813, '2027-01-07 17:07:41.630995+00', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 1, 1, NULL),
	(1, 814, '2027-01-07 17:07:41.645042+00', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 2, 1, NULL),
	(1, 815, '2027-01-07 17:07:41.652516+00', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 3, 1, NULL),
	(1, 816, '2027-01-07 17:07:41.658289+00', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 4, 1, NULL),
	(1, 818, '2027-01-07 17:07:41.669328+00', 'bk_00000081kbohtnf0flfritm73dmsjf1s', 0, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 819, '2027-01-07 17:07:41.673255+00', 'bk_00000081kbohtnf0flfritm73dmsjf1s', 1, 1, NULL),
	(1, 820, '2027-01-07 17:07:41.686407+00', 'bk_00000081kbohtnf0flfritm73dmsjf1s', 2, 1, NULL),
	(1, 821, '2027-01-07 17:07:41.689991+00', 'bk_00000081kbohtnf0flfritm73dmsjf1s', 3, 1, NULL),
	(1, 824, '2027-01-07 17:07:41.700663+00', 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 0, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 825, '2027-01-07 17:07:41.704252+00', 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 1, 1, NULL),
	(1, 826, '2027-01-07 17:07:41.718912+00', 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 2, 1, NULL),
	(1, 827, '2027-01-07 17:07:41.722463+00', 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 3, 1, NULL),
	(1, 830, '2027-01-07 17:07:41.731176+00', 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 0, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 831, '2027-01-07 17:07:41.737028+00', 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 1, 1, NULL),
	(1, 832, '2027-01-07 17:07:41.755783+00', 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 2, 1, NULL),
	(1, 839, '2027-01-07 17:07:41.817257+00', 'bk_00000081kbohtnjmef5omg6sd2paka08', 0, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 848, '2027-01-07 17:07:41.864211+00', 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 4, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 833, '2027-01-07 17:07:41.764265+00', 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 3, 1, NULL),
	(1, 835, '2027-01-07 17:07:41.802279+00', 'bk_00000081kbohtnj5e2krtpkrsvutelme', 0, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 841, '2027-01-07 17:07:41.826514+00', 'bk_00000081kbohtnjmef5omg6sd2paka08', 1, 1, NULL),
	(1, 843, '2027-01-07 17:07:41.834287+00', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 5, 1, NULL),
	(1, 837, '2027-01-07 17:07:41.810405+00', 'bk_00000081kbohtnjffs5b110tgie5i4be', 0, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 842, '2027-01-07 17:07:41.831409+00', 'bk_00000081kbohtnjffs5b110tgie5i4be', 1, 1, NULL),
	(1, 842, '2027-01-07 17:07:41.83142+00', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 5, 1, NULL),
	(1, 847, '2027-01-07 17:07:41.859936+00', 'bk_00000081kbohtnjmef5omg6sd2paka08', 3, 1, '{"nights": {"dates": {"from": "2027-01-12", "through": "2027-01-12"}, "room_types": ["std"]}}'),
	(1, 844, '2027-01-07 17:07:41.837743+00', 'bk_00000081kbohtncge729d360vkrvmd1j', 5, 1, '{"nights": {"dates": {"from": "2027-01-13", "through": "2027-01-13"}, "room_types": ["std"]}}');
INSERT INTO public.outbox_marks (is_only, next, pending, relayed_at, pruned_through) VALUES
	(true, 789, '{}', '2027-01-07 17:07:41.452747+00', 0);
INSERT INTO public.parts (hotel_id, kind, code, settings) VALUES
	(1, 'rate plan', 'flex', '{"name": "Flex", "derived": null, "no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "retired": false, "channels": null, "discounts": [], "occupancy": null, "modifiable": true, "cancellation": [], "members_only": false}'),
	(1, 'room type', 'std', '{"name": "std", "rooms": null, "photos": [], "retired": false, "amenities": [], "max_guests": 4, "base_prices": {}, "description": null}');
INSERT INTO public.payments (hotel_id, booking_id, "position", id, operation_id, status, amount, exchange, created_at, provider_id, last4, reference, card, disputes) VALUES
	(1, 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 0, 'pay_00000081kbohtmrlf9d88tag9n0uv4td', 'op_00000081kbohtmrlf9daurm85m6cp73f', 'captured', 10000, NULL, '2027-01-07 17:07:41.045061+00', 'pi_F02DNLiRGCgshJGp6X5Z0tj0', '4242', NULL, NULL, '[]'),
	(1, 'bk_00000081kbohtncge729d360vkrvmd1j', 0, 'pay_00000081kbohtncme16b4pb54morksvg', 'op_00000081kbohtncmftmoiefjmrt26ksi', 'captured', 10000, NULL, '2027-01-07 17:07:41.590109+00', 'pi_6ifpUNiryl5uUswv9EjYl4oJ', '4242', NULL, NULL, '[]'),
	(1, 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 0, 'pay_00000081kbohtmvef0gbe72q7rn1ff28', 'op_00000081kbohtmveflbpbfu0bpogqp5k', 'captured', 10000, NULL, '2027-01-07 17:07:41.166339+00', 'pi_45LgYVWuB1EoADt4c5kCuUMN', '4242', NULL, NULL, '[]'),
	(1, 'bk_00000081kbohtn38euoatk60qo4gduqo', 0, 'pay_00000081kbohtn3kemka1souo77ouq1o', 'op_00000081kbohtn3kf1fpm3qamiqca20b', 'captured', 10000, NULL, '2027-01-07 17:07:41.300462+00', 'pi_7lcvBKgytXTRpJeowNJMxaVs', '4242', NULL, NULL, '[]'),
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 0, 'pay_00000081kbohtn5ffrto9eduva68hnci', 'op_00000081kbohtn5ffdiau0prfb6lmjod', 'captured', 10000, NULL, '2027-01-07 17:07:41.359356+00', 'pi_liuC8SsYljzgBWxWF2bO8q54', '4242', NULL, NULL, '[]'),
	(1, 'bk_00000081kbohtn98egjaqlqinvb629bu', 0, 'pay_00000081kbohtn98evdr7ei9qd1jptfr', 'op_00000081kbohtn98egs9mpg6epoh4uoi', 'failed', 10000, NULL, '2027-01-07 17:07:41.480739+00', 'pi_2Eso6z2R8HkVZ4I7DIicIOKR', '0002', NULL, NULL, '[]'),
	(1, 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 0, 'pay_00000081kbohtnb7fjjr4pqu5oi6r268', 'op_00000081kbohtnb7fc4po17dtc2k5hf6', 'captured', 10000, NULL, '2027-01-07 17:07:41.543629+00', 'pi_2dVSvGaBVNNa9sxxioXMTyxO', '4242', NULL, NULL, '[]'),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 0, 'pay_00000081kbohtndseup9kit8cd81n843', 'op_00000081kbohtndseu2bt5jh0ui1psio', 'captured', 10000, NULL, '2027-01-07 17:07:41.628938+00', 'pi_MPis8Pu2ebmD9TAjqOS4GkqD', '4242', NULL, NULL, '[]'),
	(1, 'bk_00000081kbohtnf0flfritm73dmsjf1s', 0, 'pay_00000081kbohtnf7fcgri4re3rctvunp', 'op_00000081kbohtnf7fmmqct2bvf8rmlaa', 'pending', 10000, NULL, '2027-01-07 17:07:41.671192+00', 'pi_wnkhhM5yVh31z1mCLpJH9BOG', '3220', NULL, '{"usage": "once", "method": "pm_card_threeDSecure2Required", "return_url": "http://127.0.0.1/back", "redirect_url": "http://127.0.0.1:45703/sim/3ds/pi_wnkhhM5yVh31z1mCLpJH9BOG"}', '[]'),
	(1, 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 0, 'pay_00000081kbohtng6fq4aj3s83vtell6s', 'op_00000081kbohtng6ebob4lde5vevumk7', 'pending', 10000, NULL, '2027-01-07 17:07:41.70257+00', 'pi_wwRUhE5yUlSgxqOlY5stCTjy', '3220', NULL, '{"usage": "once", "method": "pm_card_threeDSecure2Required", "return_url": "http://127.0.0.1/back", "redirect_url": "http://127.0.0.1:45703/sim/3ds/pi_wwRUhE5yUlSgxqOlY5stCTjy"}', '[]'),
	(1, 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 0, 'pay_00000081kbohtnh6e729ih3koesjgveo', 'op_00000081kbohtnh6f66r54ealv5s4g4f', 'authorized', 10000, NULL, '2027-01-07 17:07:41.734846+00', 'pi_L6ZZ7ouUAfYbaL1IONyNAB3D', '4242', NULL, NULL, '[]'),
	(1, 'bk_00000081kbohtnjmef5omg6sd2paka08', 0, 'pay_00000081kbohtnjvereo1so8ciqtei6l', 'op_00000081kbohtnjvfg2bigsd9vcqqrj3', 'pending', 10000, NULL, '2027-01-07 17:07:41.823958+00', NULL, NULL, NULL, '{"usage": "once", "method": "pm_card_visa", "return_url": "http://127.0.0.1/back", "redirect_url": null}', '[]'),
	(1, 'bk_00000081kbohtnjffs5b110tgie5i4be', 0, 'pay_00000081kbohtnjvfsgq59rbvbpplbmr', 'op_00000081kbohtnjvf7090a33v3esro5g', 'pending', 10000, NULL, '2027-01-07 17:07:41.823338+00', NULL, NULL, NULL, '{"usage": "once", "method": "pm_card_visa", "return_url": "http://127.0.0.1/back", "redirect_url": null}', '[]'),
	(1, 'bk_00000081kbohtncge729d360vkrvmd1j', 1, 'pay_00000081kbohtnk8fraq6vi7vl1b35ge', 'op_00000081kbohtnk8enbqmuh7h783ueq0', 'pending', 10000, NULL, '2027-01-07 17:07:41.832857+00', NULL, NULL, NULL, '{"usage": "once", "method": "pm_card_visa", "return_url": "http://127.0.0.1/back", "redirect_url": null}', '[]');
INSERT INTO public.principals (id, name, role, hotels, channel, requests_per_second) OVERRIDING SYSTEM VALUE VALUES
	(1, 'admin', 'admin', NULL, 'direct', NULL);
INSERT INTO public.quotes (hotel_id, id, expires_at, quote) VALUES
	(1, 'qt_00000081kbohtmqiereq0oe7kl71ig4i', '2027-01-07 17:17:41.010983+00', '{"id": "qt_00000081kbohtmqiereq0oe7kl71ig4i", "stay": {"check_in": "2027-01-07", "check_out": "2027-01-08"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtmqifjiqitjfp0tnr18o", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-07", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.010983Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtmulfglb9if5cuu1dk8v', '2027-01-07 17:17:41.14141+00', '{"id": "qt_00000081kbohtmulfglb9if5cuu1dk8v", "stay": {"check_in": "2027-01-07", "check_out": "2027-01-08"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtmulf8oo559nvu0m0e7j", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-07", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.14141Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtn30f1ib7946pq1gicnp', '2027-01-07 17:17:41.280397+00', '{"id": "qt_00000081kbohtn30f1ib7946pq1gicnp", "stay": {"check_in": "2027-01-07", "check_out": "2027-01-08"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtn30ek5aardp7qdvbkkn", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-07", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.280397Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtn55flkp4t0mma1gutj5', '2027-01-07 17:17:41.349957+00', '{"id": "qt_00000081kbohtn55flkp4t0mma1gutj5", "stay": {"check_in": "2027-01-07", "check_out": "2027-01-08"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtn55ev9acikf199353os", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-07", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.349957Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtn7denr9na4f2albr0ea', '2027-01-07 17:17:41.421495+00', '{"id": "qt_00000081kbohtn7denr9na4f2albr0ea", "stay": {"check_in": "2027-01-12", "check_out": "2027-01-13"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtn7dfaap5j9eikmfan8a", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.421495Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtn94eekrdlhmuk0d2hvp', '2027-01-07 17:17:41.476692+00', '{"id": "qt_00000081kbohtn94eekrdlhmuk0d2hvp", "stay": {"check_in": "2027-01-12", "check_out": "2027-01-13"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtn94f0rqsla7coujrmpf", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.476692Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtnavfhgq7a887hcm2g0i', '2027-01-07 17:17:41.535048+00', '{"id": "qt_00000081kbohtnavfhgq7a887hcm2g0i", "stay": {"check_in": "2027-01-12", "check_out": "2027-01-13"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtnaveimrkck899hr4st3", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.535048Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtncbfh3aa0tug4pngd8b', '2027-01-07 17:17:41.579211+00', '{"id": "qt_00000081kbohtncbfh3aa0tug4pngd8b", "stay": {"check_in": "2027-01-12", "check_out": "2027-01-13"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtncbe6faasc4mn5rvg1k", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.579211Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtndjfcuo5097b1iqr7e3', '2027-01-07 17:17:41.619787+00', '{"id": "qt_00000081kbohtndjfcuo5097b1iqr7e3", "stay": {"check_in": "2027-01-12", "check_out": "2027-01-13"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtndjfq0b3qvn2pv5sp6c", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.619787Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtnete8cb0v0dbhkvjqkq', '2027-01-07 17:17:41.661072+00', '{"id": "qt_00000081kbohtnete8cb0v0dbhkvjqkq", "stay": {"check_in": "2027-01-12", "check_out": "2027-01-13"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtneteo5omk6f5lgf4pjd", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.661072Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtngtf6c99vjlv23su0u9', '2027-01-07 17:17:41.725292+00', '{"id": "qt_00000081kbohtngtf6c99vjlv23su0u9", "stay": {"check_in": "2027-01-12", "check_out": "2027-01-13"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtngtf4u8daetsuc9gj55", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.725292Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtnjcfb7bbke57kbeslgk', '2027-01-07 17:17:41.804619+00', '{"id": "qt_00000081kbohtnjcfb7bbke57kbeslgk", "stay": {"check_in": "2027-01-12", "check_out": "2027-01-13"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtnjceh3o2ppdeq9dog6t", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.804619Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtnfueipon7tcatp34ljl', '2027-01-07 17:17:41.694333+00', '{"id": "qt_00000081kbohtnfueipon7tcatp34ljl", "stay": {"check_in": "2027-01-12", "check_out": "2027-01-13"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtnfue6k8jvhh639e4kmp", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.694333Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtnj1feubijp785re7dkj', '2027-01-07 17:17:41.793614+00', '{"id": "qt_00000081kbohtnj1feubijp785re7dkj", "stay": {"check_in": "2027-01-12", "check_out": "2027-01-13"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtnj1fjq8jigelpap9081", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.793614Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtnjjefeoq0n9asn674kc', '2027-01-07 17:17:41.811995+00', '{"id": "qt_00000081kbohtnjjefeoq0n9asn674kc", "stay": {"check_in": "2027-01-12", "check_out": "2027-01-13"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtnjjfvrab2leak2bta0e", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 10000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": null, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.811995Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}'),
	(1, 'qt_00000081kbohtnjref7pqcfi91kda6v8', '2027-01-07 17:17:41.819841+00', '{"id": "qt_00000081kbohtnjref7pqcfi91kda6v8", "stay": {"check_in": "2027-01-12", "check_out": "2027-01-14"}, "hotel": "hcd427b9438", "rooms": [{"id": "rm_00000081kbohtncbe6faasc4mn5rvg1k", "floor": 0, "taxes": [], "terms": {"no_show": {"percent": "100"}, "payment": {"type": "prepaid"}, "time_zone": "UTC", "modifiable": true, "cancellation": [], "check_in_time": "15:00"}, "total": 20000, "adults": 2, "extras": [], "nights": [{"date": "2027-01-12", "amount": 10000}, {"date": "2027-01-13", "amount": 10000}], "status": "active", "penalty": 0, "rate_plan": "flex", "room_type": "std", "child_ages": [], "guest_name": null, "cancellation": []}], "change": {"price": {"refund": 0, "penalty": 0, "amount_due": 10000}, "version": 1, "booking_id": "bk_00000081kbohtncge729d360vkrvmd1j"}, "member": false, "channel": "direct", "checked": [2, "2027-01-08T00:00:00Z"], "currency": "EUR", "guest_ref": null, "max_holds": null, "expires_at": "2027-01-07T17:17:41.819841Z", "promo_code": null, "room_types": ["std"], "scarce_hold": null, "hold_seconds": 600, "principal_id": 1, "payment_grace_seconds": 60}');
INSERT INTO public.rates (hotel_id, room_type, rate_plan, date, amount, restrictions) VALUES
	(1, 'std', 'flex', '2027-01-07', 10000, NULL),
	(1, 'std', 'flex', '2027-01-08', 10000, NULL),
	(1, 'std', 'flex', '2027-01-09', 10000, NULL),
	(1, 'std', 'flex', '2027-01-10', 10000, NULL),
	(1, 'std', 'flex', '2027-01-11', 10000, NULL),
	(1, 'std', 'flex', '2027-01-12', 10000, NULL),
	(1, 'std', 'flex', '2027-01-13', 10000, NULL),
	(1, 'std', 'flex', '2027-01-14', 10000, NULL);
INSERT INTO public.reconciliation_cursor (only_row, read_through, pass_started_at, last_event_id) VALUES
	(true, NULL, NULL, NULL);
INSERT INTO public.refunds (hotel_id, booking_id, "position", id, payment_id, operation_id, status, amount, provider_amount, provider_currency, rate, reason, created_at, provider_id, earlier_provider_ids, failure_reason, reference) VALUES
	(1, 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 0, 'rf_00000081kbohtn72forp8atb8646mvqe', 'pay_00000081kbohtn5ffrto9eduva68hnci', 'op_00000081kbohtn72f32acvji1s7vn63b', 'succeeded', 10000, NULL, NULL, NULL, 'cancellation', '2027-01-07 17:07:41.410078+00', 're_PZqJe5hDz1CcZQ8sVQv9TXmM', '{}', NULL, NULL),
	(1, 'bk_00000081kbohtndnf7pb0eom8smtp95m', 0, 'rf_00000081kbohtnk8e2893dt167o6s768', 'pay_00000081kbohtndseup9kit8cd81n843', 'op_00000081kbohtnk8fe4bch03a65v8n5i', 'pending', 100, NULL, NULL, NULL, 'noise', '2027-01-07 17:07:41.832222+00', NULL, '{}', NULL, NULL);
INSERT INTO public.search_terms (term, created_at, booking_id, hotel_id) VALUES
	('mykt1018', '2027-01-07 17:07:41.026169+00', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 1),
	(' guest test', '2027-01-07 17:07:41.026169+00', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 1),
	('guest', '2027-01-07 17:07:41.026169+00', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 1),
	('guest@example.com', '2027-01-07 17:07:41.026169+00', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 1),
	('test', '2027-01-07 17:07:41.026169+00', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 1),
	('4242', '2027-01-07 17:07:41.026169+00', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 1),
	('pi_f02dnlirgcgshjgp6x5z0tj0', '2027-01-07 17:07:41.026169+00', 'bk_00000081kbohtmr2ffg997gjvbgs1oc8', 1),
	('evww1vz8', '2027-01-07 17:07:41.149323+00', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 1),
	(' guest test', '2027-01-07 17:07:41.149323+00', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 1),
	('guest', '2027-01-07 17:07:41.149323+00', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 1),
	('guest@example.com', '2027-01-07 17:07:41.149323+00', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 1),
	('test', '2027-01-07 17:07:41.149323+00', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 1),
	('4242', '2027-01-07 17:07:41.149323+00', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 1),
	('pi_45lgyvwub1eoadt4c5kcuumn', '2027-01-07 17:07:41.149323+00', 'bk_00000081kbohtmutf44qt6tsjj0rnfv8', 1),
	('eg0p96vr', '2027-01-07 17:07:41.288682+00', 'bk_00000081kbohtn38euoatk60qo4gduqo', 1),
	(' guest test', '2027-01-07 17:07:41.288682+00', 'bk_00000081kbohtn38euoatk60qo4gduqo', 1),
	('guest', '2027-01-07 17:07:41.288682+00', 'bk_00000081kbohtn38euoatk60qo4gduqo', 1),
	('guest@example.com', '2027-01-07 17:07:41.288682+00', 'bk_00000081kbohtn38euoatk60qo4gduqo', 1),
	('test', '2027-01-07 17:07:41.288682+00', 'bk_00000081kbohtn38euoatk60qo4gduqo', 1),
	('4242', '2027-01-07 17:07:41.288682+00', 'bk_00000081kbohtn38euoatk60qo4gduqo', 1),
	('pi_7lcvbkgytxtrpjeownjmxavs', '2027-01-07 17:07:41.288682+00', 'bk_00000081kbohtn38euoatk60qo4gduqo', 1),
	('qv1ya7kn', '2027-01-07 17:07:41.352787+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 1),
	(' guest test', '2027-01-07 17:07:41.352787+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 1),
	('guest', '2027-01-07 17:07:41.352787+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 1),
	('guest@example.com', '2027-01-07 17:07:41.352787+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 1),
	('test', '2027-01-07 17:07:41.352787+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 1),
	('4242', '2027-01-07 17:07:41.352787+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 1),
	('pi_liuc8ssyljzgbwxwf2bo8q54', '2027-01-07 17:07:41.352787+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 1),
	('gr0vm27j', '2027-01-07 17:07:41.424271+00', 'bk_00000081kbohtn7gfs8p0u70jdq05hvi', 1),
	('re_pzqje5hdz1cczq8svqv9txmm', '2027-01-07 17:07:41.352787+00', 'bk_00000081kbohtn58elqrf6q1fql4fkrl', 1),
	(' guest test', '2027-01-07 17:07:41.480739+00', 'bk_00000081kbohtn98egjaqlqinvb629bu', 1),
	('dqjzp15y', '2027-01-07 17:07:41.480739+00', 'bk_00000081kbohtn98egjaqlqinvb629bu', 1),
	('guest', '2027-01-07 17:07:41.480739+00', 'bk_00000081kbohtn98egjaqlqinvb629bu', 1),
	('guest@example.com', '2027-01-07 17:07:41.480739+00', 'bk_00000081kbohtn98egjaqlqinvb629bu', 1),
	('test', '2027-01-07 17:07:41.480739+00', 'bk_00000081kbohtn98egjaqlqinvb629bu', 1),
	('0002', '2027-01-07 17:07:41.480739+00', 'bk_00000081kbohtn98egjaqlqinvb629bu', 1),
	('pi_2eso6z2r8hkvz4i7diiciokr', '2027-01-07 17:07:41.480739+00', 'bk_00000081kbohtn98egjaqlqinvb629bu', 1),
	('j0vdjwa9', '2027-01-07 17:07:41.53855+00', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 1),
	(' guest test', '2027-01-07 17:07:41.53855+00', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 1),
	('guest', '2027-01-07 17:07:41.53855+00', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 1),
	('guest@example.com', '2027-01-07 17:07:41.53855+00', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 1),
	('test', '2027-01-07 17:07:41.53855+00', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 1),
	('4242', '2027-01-07 17:07:41.53855+00', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 1),
	('pi_2dvsvgabvnna9sxxioxmtyxo', '2027-01-07 17:07:41.53855+00', 'bk_00000081kbohtnb2e1tb407rhk9bpql9', 1),
	('pc0xqvmk', '2027-01-07 17:07:41.584664+00', 'bk_00000081kbohtncge729d360vkrvmd1j', 1),
	(' guest test', '2027-01-07 17:07:41.584664+00', 'bk_00000081kbohtncge729d360vkrvmd1j', 1),
	('guest', '2027-01-07 17:07:41.584664+00', 'bk_00000081kbohtncge729d360vkrvmd1j', 1),
	('guest@example.com', '2027-01-07 17:07:41.584664+00', 'bk_00000081kbohtncge729d360vkrvmd1j', 1),
	('test', '2027-01-07 17:07:41.584664+00', 'bk_00000081kbohtncge729d360vkrvmd1j', 1),
	('4242', '2027-01-07 17:07:41.584664+00', 'bk_00000081kbohtncge729d360vkrvmd1j', 1),
	('pi_6ifpuniryl5uuswv9ejyl4oj', '2027-01-07 17:07:41.584664+00', 'bk_00000081kbohtncge729d360vkrvmd1j', 1),
	('gvp7dw4p', '2027-01-07 17:07:41.623115+00', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 1),
	(' guest test', '2027-01-07 17:07:41.623115+00', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 1),
	('guest', '2027-01-07 17:07:41.623115+00', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 1),
	('guest@example.com', '2027-01-07 17:07:41.623115+00', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 1),
	('test', '2027-01-07 17:07:41.623115+00', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 1),
	('4242', '2027-01-07 17:07:41.623115+00', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 1),
	('pi_mpis8pu2ebmd9tajqos4gkqd', '2027-01-07 17:07:41.623115+00', 'bk_00000081kbohtndnf7pb0eom8smtp95m', 1),
	('sp7vd9ww', '2027-01-07 17:07:41.664552+00', 'bk_00000081kbohtnf0flfritm73dmsjf1s', 1),
	(' guest test', '2027-01-07 17:07:41.664552+00', 'bk_00000081kbohtnf0flfritm73dmsjf1s', 1),
	('guest', '2027-01-07 17:07:41.664552+00', 'bk_00000081kbohtnf0flfritm73dmsjf1s', 1),
	('guest@example.com', '2027-01-07 17:07:41.664552+00', 'bk_00000081kbohtnf0flfritm73dmsjf1s', 1),
	('test', '2027-01-07 17:07:41.664552+00', 'bk_00000081kbohtnf0flfritm73dmsjf1s', 1),
	('3220', '2027-01-07 17:07:41.664552+00', 'bk_00000081kbohtnf0flfritm73dmsjf1s', 1),
	('pi_wnkhhm5yvh31z1mclpjh9bog', '2027-01-07 17:07:41.664552+00', 'bk_00000081kbohtnf0flfritm73dmsjf1s', 1),
	('9gqyghsn', '2027-01-07 17:07:41.697694+00', 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 1),
	(' guest test', '2027-01-07 17:07:41.697694+00', 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 1),
	('guest', '2027-01-07 17:07:41.697694+00', 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 1),
	('guest@example.com', '2027-01-07 17:07:41.697694+00', 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 1),
	('test', '2027-01-07 17:07:41.697694+00', 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 1),
	('3220', '2027-01-07 17:07:41.697694+00', 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 1),
	('pi_wwruhe5yulsgxqoly5stctjy', '2027-01-07 17:07:41.697694+00', 'bk_00000081kbohtng1e43qjk1nvqod2m9l', 1),
	('q73yxymc', '2027-01-07 17:07:41.728182+00', 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 1),
	(' guest test', '2027-01-07 17:07:41.728182+00', 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 1),
	('guest', '2027-01-07 17:07:41.728182+00', 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 1),
	('guest@example.com', '2027-01-07 17:07:41.728182+00', 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 1),
	('test', '2027-01-07 17:07:41.728182+00', 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 1),
	('4242', '2027-01-07 17:07:41.728182+00', 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 1),
	('pi_l6zz7ouuafybal1ionynab3d', '2027-01-07 17:07:41.728182+00', 'bk_00000081kbohtnh0e3irf9t3nrehst6c', 1),
	('y6v7xqpe', '2027-01-07 17:07:41.797345+00', 'bk_00000081kbohtnj5e2krtpkrsvutelme', 1),
	('g4x4wshe', '2027-01-07 17:07:41.807046+00', 'bk_00000081kbohtnjffs5b110tgie5i4be', 1),
	('b0w8ja88', '2027-01-07 17:07:41.814648+00', 'bk_00000081kbohtnjmef5omg6sd2paka08', 1),
	(' guest test', '2027-01-07 17:07:41.814648+00', 'bk_00000081kbohtnjmef5omg6sd2paka08', 1),
	('guest', '2027-01-07 17:07:41.814648+00', 'bk_00000081kbohtnjmef5omg6sd2paka08', 1),
	('guest@example.com', '2027-01-07 17:07:41.814648+00', 'bk_00000081kbohtnjmef5omg6sd2paka08', 1),
	('test', '2027-01-07 17:07:41.814648+00', 'bk_00000081kbohtnjmef5omg6sd2paka08', 1),
	(' guest test', '2027-01-07 17:07:41.807046+00', 'bk_00000081kbohtnjffs5b110tgie5i4be', 1),
	('guest', '2027-01-07 17:07:41.807046+00', 'bk_00000081kbohtnjffs5b110tgie5i4be', 1),
	('guest@example.com', '2027-01-07 17:07:41.807046+00', 'bk_00000081kbohtnjffs5b110tgie5i4be', 1),
	('test', '2027-01-07 17:07:41.807046+00', 'bk_00000081kbohtnjffs5b110tgie5i4be', 1);
INSERT INTO public.shared_runs (hotel_id, operation_id, workflow_id) VALUES
	(1, 'op_00000081kbohtnjvf7090a33v3esro5g', 'shared-c7e4549e-564b-416e-90a1-524958be2b18'),
	(1, 'op_00000081kbohtnk1f7grl6f60f0dv12g', 'shared-c7e4549e-564b-416e-90a1-524958be2b18'),
	(1, 'op_00000081kbohtnk8fe4bch03a65v8n5i', 'shared-c7e4549e-564b-416e-90a1-524958be2b18'),
	(1, 'op_00000081kbohtnk8enbqmuh7h783ueq0', 'shared-c7e4549e-564b-416e-90a1-524958be2b18');
SELECT pg_catalog.setval('public.hotels_id_seq', 1, true);
SELECT pg_catalog.setval('public.mails_number_seq', 5, true);
SELECT pg_catalog.setval('public.principals_id_seq', 1, true);
SELECT pg_catalog.setval('public.reviews_position_seq', 1, false);
SELECT pg_catalog.setval('public.rooms_id_seq', 1, false);
SELECT pg_catalog.setval('public.waitlist_position_seq', 1, false);
SELECT pg_catalog.setval('public.waitlist_turns', 1, false);
SELECT pg_catalog.setval('public.webhook_deliveries_sequence_seq', 1, false);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (prefix);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_sha256_key UNIQUE (sha256);
ALTER TABLE ONLY public.bookings
    ADD CONSTRAINT bookings_pkey PRIMARY KEY (hotel_id, id);
ALTER TABLE ONLY public.cases
    ADD CONSTRAINT cases_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.connectors
    ADD CONSTRAINT connectors_pkey PRIMARY KEY (hotel_id);
ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (hotel_id, booking_id, "position");
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (hotel_id, booking_id, revision, "position");
ALTER TABLE ONLY public.exchange_rates
    ADD CONSTRAINT exchange_rates_pkey PRIMARY KEY (from_currency, to_currency);
ALTER TABLE ONLY public.hotels
    ADD CONSTRAINT hotels_code_key UNIQUE (code);
ALTER TABLE ONLY public.hotels
    ADD CONSTRAINT hotels_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (key, hotel_id, principal_id, path);
ALTER TABLE ONLY public.interest
    ADD CONSTRAINT interest_pkey PRIMARY KEY (hotel_id, date);
ALTER TABLE ONLY public.mails
    ADD CONSTRAINT mails_pkey PRIMARY KEY (hotel_id, booking_id, number);
ALTER TABLE ONLY public.occupations
    ADD CONSTRAINT never_given_twice EXCLUDE USING gist (int8range(room_id, room_id, '[]'::text) WITH &&, nights WITH &&);
ALTER TABLE ONLY public.nights
    ADD CONSTRAINT nights_pkey PRIMARY KEY (hotel_id, room_type, date);
ALTER TABLE ONLY public.bookings
    ADD CONSTRAINT one_booking_per_quote UNIQUE (quote_id, hotel_id);
ALTER TABLE ONLY public.bookings
    ADD CONSTRAINT one_booking_per_reference UNIQUE (reference, hotel_id);
ALTER TABLE ONLY public.cases
    ADD CONSTRAINT one_case_per_problem UNIQUE (type, subject, hotel_id);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (hotel_id, id);
ALTER TABLE ONLY public.outbox_marks
    ADD CONSTRAINT outbox_marks_pkey PRIMARY KEY (is_only);
ALTER TABLE ONLY public.parts
    ADD CONSTRAINT parts_pkey PRIMARY KEY (hotel_id, kind, code);
ALTER TABLE ONLY public.password_attempts
    ADD CONSTRAINT password_attempts_pkey PRIMARY KEY (email);
ALTER TABLE ONLY public.past_nights
    ADD CONSTRAINT past_nights_pkey PRIMARY KEY (hotel_id, month, room_type);
ALTER TABLE ONLY public.payments
    ADD CONSTRAINT payments_pkey PRIMARY KEY (hotel_id, booking_id, "position");
ALTER TABLE ONLY public.principals
    ADD CONSTRAINT principals_name_key UNIQUE (name);
ALTER TABLE ONLY public.principals
    ADD CONSTRAINT principals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.promo_uses
    ADD CONSTRAINT promo_uses_pkey PRIMARY KEY (hotel_id, code);
ALTER TABLE ONLY public.quotes
    ADD CONSTRAINT quotes_pkey PRIMARY KEY (hotel_id, id);
ALTER TABLE ONLY public.rates
    ADD CONSTRAINT rates_pkey PRIMARY KEY (hotel_id, room_type, rate_plan, date);
ALTER TABLE ONLY public.reconciliation_cursor
    ADD CONSTRAINT reconciliation_cursor_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.refunds
    ADD CONSTRAINT refunds_pkey PRIMARY KEY (hotel_id, booking_id, "position");
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_hotel_id_position_rating_key UNIQUE (hotel_id, "position") INCLUDE (rating);
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_pkey PRIMARY KEY (hotel_id, booking_id);
ALTER TABLE ONLY public.rooms
    ADD CONSTRAINT rooms_id_key UNIQUE (id);
ALTER TABLE ONLY public.rooms
    ADD CONSTRAINT rooms_pkey PRIMARY KEY (hotel_id, code);
ALTER TABLE ONLY public.search_terms
    ADD CONSTRAINT search_terms_pkey PRIMARY KEY (term, created_at, booking_id) INCLUDE (hotel_id);
ALTER TABLE ONLY public.shared_runs
    ADD CONSTRAINT shared_runs_pkey PRIMARY KEY (hotel_id, operation_id, workflow_id);
ALTER TABLE ONLY public.staff
    ADD CONSTRAINT staff_pkey PRIMARY KEY (email);
ALTER TABLE ONLY public.staff_sessions
    ADD CONSTRAINT staff_sessions_pkey PRIMARY KEY (sha256);
ALTER TABLE ONLY public.unacknowledged
    ADD CONSTRAINT unacknowledged_pkey PRIMARY KEY (hotel_id, booking_id);
ALTER TABLE ONLY public.waitlist
    ADD CONSTRAINT waitlist_hotel_id_position_key UNIQUE (hotel_id, "position");
ALTER TABLE ONLY public.waitlist
    ADD CONSTRAINT waitlist_hotel_id_principal_id_key_key UNIQUE (hotel_id, principal_id, key);
ALTER TABLE ONLY public.waitlist
    ADD CONSTRAINT waitlist_pkey PRIMARY KEY (hotel_id, id);
ALTER TABLE ONLY public.waitlist_rounds
    ADD CONSTRAINT waitlist_rounds_pkey PRIMARY KEY (hotel_id);
ALTER TABLE ONLY public.watched_intents
    ADD CONSTRAINT watched_intents_pkey PRIMARY KEY (intent_id);
ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (sequence);
ALTER TABLE ONLY public.webhook_endpoints
    ADD CONSTRAINT webhook_endpoints_pkey PRIMARY KEY (id);
CREATE INDEX bookings_by_age ON public.bookings USING btree (created_at);
CREATE INDEX bookings_by_guest ON public.bookings USING btree (guest_ref) WHERE (guest_ref IS NOT NULL);
CREATE INDEX bookings_by_hotel_and_age ON public.bookings USING btree (hotel, created_at);
CREATE INDEX bookings_by_lapse ON public.bookings USING btree (lapses_at) WHERE (lapses_at IS NOT NULL);
CREATE INDEX bookings_due ON public.bookings USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX bookings_to_erase ON public.bookings USING btree (hotel_id, check_out) WHERE (erased_at IS NULL);
CREATE INDEX cases_by_booking ON public.cases USING btree (booking_id);
CREATE INDEX cases_open ON public.cases USING btree (opened_at, id) WHERE (resolved_at IS NULL);
CREATE INDEX deliveries_by_booking ON public.webhook_deliveries USING btree (booking_id);
CREATE INDEX deliveries_due ON public.webhook_deliveries USING btree (endpoint_id, next_attempt_at, sequence) WHERE (next_attempt_at IS NOT NULL);
CREATE INDEX deliveries_in_order ON public.webhook_deliveries USING btree (endpoint_id, sequence);
CREATE INDEX erased_bookings ON public.bookings USING btree (hotel_id, check_out) WHERE (erased_at IS NOT NULL);
CREATE INDEX hotels_by_roll ON public.hotels USING btree (rolls_at);
CREATE INDEX live_holds ON public.bookings USING btree (hotel_id, principal_id, lapses_at) WHERE (lapses_at IS NOT NULL);
CREATE INDEX mails_due ON public.mails USING btree (next_attempt_at);
CREATE INDEX nights_set_aside ON public.nights USING btree (hotel_id) WHERE (set_aside IS NOT NULL);
CREATE INDEX occupations_by_booking ON public.occupations USING btree (hotel_id, booking_id);
CREATE INDEX occupations_by_room ON public.occupations USING btree (room_id, upper(nights));
CREATE UNIQUE INDEX one_booking_per_external_ref ON public.bookings USING btree (hotel_id, external_ref) WHERE (external_ref IS NOT NULL);
CREATE UNIQUE INDEX one_hold_per_guest ON public.bookings USING btree (hotel_id, principal_id, guest_ref) WHERE ((status = 'held'::text) AND (guest_ref IS NOT NULL));
CREATE UNIQUE INDEX one_slot_per_booking ON public.operations USING btree (hotel_id, booking_id) WHERE ((state = ANY ('{open,pinned}'::text[])) AND ((job ->> 'type'::text) <> ALL ('{cancellation,refund}'::text[])));
CREATE INDEX operations_by_booking ON public.operations USING btree (booking_id, hotel_id);
CREATE INDEX operations_to_check ON public.operations USING btree (check_at) WHERE (check_at IS NOT NULL);
CREATE INDEX outbox_in_order ON public.outbox USING btree (transaction_id);
CREATE INDEX payments_by_intent ON public.payments USING btree (provider_id) WHERE (provider_id IS NOT NULL);
CREATE INDEX quotes_by_expiry ON public.quotes USING btree (expires_at);
CREATE INDEX refunds_owed ON public.refunds USING btree (hotel_id, booking_id) WHERE (status = ANY (ARRAY['pending'::text, 'failed'::text]));
CREATE INDEX waiting ON public.waitlist USING btree (hotel_id, "position") WHERE (state = 'waiting'::text);
CREATE INDEX waitlist_by_offer ON public.waitlist USING btree (hotel_id, booking_id) WHERE (booking_id IS NOT NULL);
CREATE INDEX watched_intents_due ON public.watched_intents USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE ON public.entries FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_rewrite();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OF hotel_id, booking_id, revision, "position", at, type, operation_id, amount ON public.events FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_rewrite();
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_principal_id_fkey FOREIGN KEY (principal_id) REFERENCES public.principals(id);
ALTER TABLE ONLY public.connectors
    ADD CONSTRAINT connectors_hotel_id_fkey FOREIGN KEY (hotel_id) REFERENCES public.hotels(id);
ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_hotel_id_booking_id_fkey FOREIGN KEY (hotel_id, booking_id) REFERENCES public.bookings(hotel_id, id);
ALTER TABLE ONLY public.occupations
    ADD CONSTRAINT occupations_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_hotel_id_booking_id_fkey FOREIGN KEY (hotel_id, booking_id) REFERENCES public.bookings(hotel_id, id);
ALTER TABLE ONLY public.parts
    ADD CONSTRAINT parts_hotel_id_fkey FOREIGN KEY (hotel_id) REFERENCES public.hotels(id);
ALTER TABLE ONLY public.payments
    ADD CONSTRAINT payments_hotel_id_booking_id_fkey FOREIGN KEY (hotel_id, booking_id) REFERENCES public.bookings(hotel_id, id);
ALTER TABLE ONLY public.refunds
    ADD CONSTRAINT refunds_hotel_id_booking_id_fkey FOREIGN KEY (hotel_id, booking_id) REFERENCES public.bookings(hotel_id, id);
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_hotel_id_booking_id_fkey FOREIGN KEY (hotel_id, booking_id) REFERENCES public.bookings(hotel_id, id);
ALTER TABLE ONLY public.rooms
    ADD CONSTRAINT rooms_hotel_id_fkey FOREIGN KEY (hotel_id) REFERENCES public.hotels(id);
ALTER TABLE ONLY public.staff
    ADD CONSTRAINT staff_principal_id_fkey FOREIGN KEY (principal_id) REFERENCES public.principals(id);
ALTER TABLE ONLY public.staff_sessions
    ADD CONSTRAINT staff_sessions_email_fkey FOREIGN KEY (email) REFERENCES public.staff(email) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhook_endpoints
    ADD CONSTRAINT webhook_endpoints_principal_id_fkey FOREIGN KEY (principal_id) REFERENCES public.principals(id);
