//! The name and description of every metric.

use metrics::{counter, describe_counter, describe_gauge, describe_histogram};

macro_rules! metrics {
    ($($describe:ident { $($constant:ident = $name:literal, $description:literal;)* })*) => {
        $($(
            #[doc = $description]
            pub const $constant: &str = concat!("roomnight_", $name);
        )*)*

        pub const ALL: &[&str] = &[$($($constant),*),*];

        fn describe_metrics() {
            $($($describe!($constant, $description);)*)*
        }
    };
}

metrics! {
    describe_histogram {
        REQUEST_SECONDS = "request_seconds", "Response time, by method, route and status";
    }
    describe_counter {
        BOOKINGS_CONFIRMED = "bookings_confirmed_total", "Bookings that were confirmed";
        HOLDS_EXPIRED = "holds_expired_total", "Holds that expired unpaid";
        CHANGES_FAILED = "changes_failed_total", "Changes that were accepted and then failed";
        RECONCILIATION_DISCREPANCIES = "reconciliation_gaps_total", "Differences found between the provider and the ledger";
        TEMPORAL_WORKER_FAILURES = "temporal_worker_failures_total", "Times that the worker could not connect to Temporal, or that Temporal rejected it";
        MAIL_ATTEMPTS = "mail_attempts_total", "Attempts to send a mail, whatever their outcome";
        MAILS_DROPPED = "mails_dropped_total", "Mails that will never be sent";
        WEBHOOKS_DROPPED = "webhooks_dropped_total", "Deliveries that failed their last attempt, or were pruned while pending";
        WEBHOOK_ENDPOINTS_GONE = "webhook_endpoints_gone_total", "Endpoints that were disabled because they answered 410";
        PROVIDER_CALLS = "provider_calls_total", "Calls to the payment provider, by call";
        PROVIDER_ERRORS = "provider_errors_total", "Provider calls with no definite result, or rejected for a cause other than the card, by call and error";
    }
    describe_gauge {
        LEDGER_UP = "ledger_up", "Whether the ledger answered this scrape";
        JOB_STALLED = "job_stalled_seconds", "How long a background job has been running or failing without a success, by name";
        UNFINISHED_OPERATIONS = "unfinished_operations", "Operations that have not finished";
        OLDEST_OPERATION = "oldest_unfinished_operation_seconds", "Age of the oldest unfinished operation";
        OLDEST_STALLED = "oldest_stalled_operation_seconds", "Age of the oldest unfinished operation that waits for neither a guest nor a bank";
        REFUNDS_OWED = "refunds_owed", "Refunds that are pending or have failed, by status and currency";
        REFUNDS_OWED_AMOUNT = "refunds_owed_amount", "Sum of the pending and failed refunds in minor units, by status and currency";
        OPEN_CASES = "open_cases", "Open cases, by type";
        PROVIDER_QUEUE = "provider_queue_seconds", "How long a new payment would wait in this worker's queue for the provider";
        RECONCILIATION_LAG = "reconciliation_lag_seconds", "How far reconciliation is behind the provider's events, or with the payments that it must read again";
        OUTBOX_LAG = "outbox_lag_seconds", "Age of the oldest change not yet queued for webhooks and mail";
        MAIL_LAG = "mail_lag_seconds", "Age of the oldest mail that is due, except where the server refused the address";
        WEBHOOK_LAG = "webhook_lag_seconds", "Age of the oldest pending delivery to an enabled endpoint";
        SEARCH_LAG = "search_lag_seconds", "Age of this node's availability for search";
    }
}

/// Call this after installing a recorder. It sets the counters to zero, so that Prometheus detects
/// their first increment.
pub fn register_metrics() {
    describe_metrics();
    for name in [
        BOOKINGS_CONFIRMED,
        HOLDS_EXPIRED,
        CHANGES_FAILED,
        RECONCILIATION_DISCREPANCIES,
        TEMPORAL_WORKER_FAILURES,
        MAIL_ATTEMPTS,
        MAILS_DROPPED,
        WEBHOOKS_DROPPED,
        WEBHOOK_ENDPOINTS_GONE,
    ] {
        counter!(name).increment(0);
    }
}
