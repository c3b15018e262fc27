//! Gauges of the ledger's pending work, for monitoring.

use roomnight_domain::{
    booking::CaseKind,
    types::{Amount, Currency},
};
use serde::Deserialize;
use sqlx::types::Json;

use super::Reports;
use crate::Result;

/// Each age is in seconds, and zero if nothing is waiting.
#[derive(Debug, Deserialize)]
pub struct LedgerMetrics {
    pub unfinished_operations: u32,
    pub oldest_operation: f64,
    pub oldest_stalled: f64,
    pub refunds_owed: Vec<RefundsOwed>,
    pub open_cases: Vec<(CaseKind, u32)>,
    pub reconciliation_lag: f64,
    pub outbox_lag: f64,
    pub mail_lag: f64,
    pub webhook_lag: f64,
}

#[derive(Debug, Deserialize)]
pub struct RefundsOwed {
    pub status: String,
    pub currency: Currency,
    pub count: u32,
    pub amount: Amount,
}

impl Reports<'_> {
    /// Reads only unfinished work, so its cost does not grow with the size of the ledger.
    pub async fn load_metrics(self) -> Result<LedgerMetrics> {
        Ok(sqlx::query_file_scalar!("queries/metrics.sql").fetch_one(self.pool).await?.0)
    }
}
