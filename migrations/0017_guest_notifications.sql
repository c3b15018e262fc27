-- Links in mail, mail that is refused or late, and the lookup of a guest's unpaid bookings.

ALTER TABLE mails
    DROP CONSTRAINT mails_kind_check,
    ADD CONSTRAINT mails_kind_check CHECK (kind = ANY (
        '{confirmation,change,change_failed,cancellation,refund,refund_failed,reminder,offer}'
    )),
    -- Whether an attempt failed because of this mail or its address, and not because of an outage.
    ADD is_refused boolean NOT NULL DEFAULT false;

-- With these, the lag of each queue is read from its oldest row, however long the queue is.
CREATE INDEX mails_by_age ON mails (due_at);
CREATE INDEX pending_deliveries_by_age ON webhook_deliveries (endpoint_id, created_at)
    WHERE status = 'pending';

-- A principal's settings for the mail about its own bookings.
CREATE TABLE mail_settings (
    principal_id integer PRIMARY KEY REFERENCES principals,
    booking_url text
);

-- One row: the HMAC key of the tokens in mailed links.
CREATE TABLE link_secret (
    is_only boolean PRIMARY KEY DEFAULT true CHECK (is_only),
    secret text NOT NULL DEFAULT gen_random_uuid()::text || gen_random_uuid()::text
);
INSERT INTO link_secret DEFAULT VALUES;

CREATE INDEX unpaid_bookings_by_guest ON bookings (guest_ref, hotel_id, principal_id)
    WHERE status IN ('held', 'pending_payment', 'reconciling') AND guest_ref IS NOT NULL;
