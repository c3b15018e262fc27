//! The audit's recounts, which check stored counts against the bookings.

use roomnight_domain::types::{BookingId, Code, Date};
use serde::Deserialize;
use sqlx::types::Json;

use super::Reports;
use crate::Result;

/// A night whose stored counts differ from the sum of its bookings, or that is oversold.
#[derive(Debug, Deserialize)]
pub struct CountMismatch {
    pub hotel: Code,
    pub room_type: Code,
    pub date: Date,
    pub sellable: i32,
    pub held: i32,
    pub confirmed: i32,
    pub recounted_held: i32,
    pub recounted_confirmed: i32,
    pub channels_agree: bool,
}

/// Describes an inconsistency in a hotel's partitions, groups, promo codes, waitlist or rack.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LimitViolation {
    Overcommitted(String),
    PromoUses(String),
    SetAside(String),
    Assignment(String),
}

impl Reports<'_> {
    /// Excludes the nights of the `skipped` bookings' stays.
    pub async fn recount_nights(self, skipped: &[BookingId]) -> Result<Vec<CountMismatch>> {
        let skipped = Vec::from_iter(skipped.iter().map(BookingId::to_string));
        let nights = sqlx::query_file_scalar!("queries/recount_nights.sql", &skipped);
        let nights = nights.fetch_all(self.pool).await?;
        Ok(nights.into_iter().map(|Json(night)| night).collect())
    }

    /// Excludes the physical rooms of the `skipped` bookings.
    pub async fn recount_limits(self, skipped: &[BookingId]) -> Result<Vec<LimitViolation>> {
        let skipped = Vec::from_iter(skipped.iter().map(BookingId::to_string));
        let breaches = sqlx::query_file_scalar!("queries/recount_limits.sql", &skipped);
        let breaches = breaches.fetch_all(self.pool).await?;
        Ok(breaches.into_iter().map(|Json(breach)| breach).collect())
    }

    /// Describes each physical room that has two parties checked in, or the wrong occupant.
    pub async fn recount_occupants(self) -> Result<Vec<String>> {
        Ok(sqlx::query_file_scalar!("queries/recount_occupants.sql").fetch_all(self.pool).await?)
    }
}
