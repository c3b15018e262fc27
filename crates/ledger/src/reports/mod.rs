//! Read-only aggregates: hotels' reports, operational metrics and the audit's recounts.

mod audit;
mod hotel_reports;
mod metrics;

pub(crate) use self::hotel_reports::create_reports_pool;
pub use self::{
    audit::{CountMismatch, LimitViolation},
    metrics::{LedgerMetrics, RefundsOwed},
};
use crate::{Ledger, db::Pool};

/// The handle for reports, metrics and the audit's recounts.
#[derive(Clone, Copy)]
pub struct Reports<'a> {
    pool: &'a Pool,
    /// For the reports' own pool, a hotel's configuration and its unreadable bookings.
    ledger: &'a Ledger,
}

impl<'a> Reports<'a> {
    pub(crate) fn new(ledger: &'a Ledger) -> Self {
        Self { pool: &ledger.pool, ledger }
    }
}
