-- What it takes to keep within the payment provider's limits.

-- Each worker's queue of calls to the provider, while it has one. API nodes admit payments by it.
CREATE TABLE provider_backlogs (
    worker_id uuid PRIMARY KEY,
    waiting_payments integer NOT NULL,
    payments_per_second double precision NOT NULL,
    expires_at timestamptz NOT NULL
);

-- The longer an intent has had no news, the less often it is read again.
ALTER TABLE watched_intents
    ADD noticed_at timestamptz NOT NULL DEFAULT now(),
    ADD read_due_at timestamptz NOT NULL DEFAULT now(),
    -- Set after a failed read, which leaves `read_due_at` as it is, so that the lag shows.
    ADD retry_at timestamptz;

-- The last watched intent that an unfinished run has read.
ALTER TABLE reconciliation_cursor ADD last_intent_id text;

-- A stored dispute may lack a prevented or reversed outcome, so each is read again.
INSERT INTO watched_intents (intent_id)
SELECT DISTINCT provider_id FROM payments WHERE disputes <> '[]'
ON CONFLICT DO NOTHING;
