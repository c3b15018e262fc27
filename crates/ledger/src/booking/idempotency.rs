//! Idempotency keys. A key is inserted by the same statement that saves its request's effect.

use data_encoding::HEXLOWER;
use roomnight_domain::types::{
    BookingId, Caller, DomainError, HotelId, IdempotencyKey, OperationId, PrincipalId,
};
use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::watch::Snapshot;
use crate::{Error, Ledger, Result};

/// The result of a command that was saved, either now or earlier under the same key.
#[derive(Debug, Clone)]
pub struct CommandResult {
    pub snapshot: Snapshot,
    /// The command's operation, if it needed one.
    pub operation_id: Option<OperationId>,
    pub is_replay: bool,
}

/// A request's idempotency key, with its scope and the hash of the request.
#[derive(Serialize)]
pub(crate) struct IdempotencyRecord<'a> {
    key: &'a IdempotencyKey,
    hotel_id: HotelId,
    principal_id: PrincipalId,
    path: String,
    request_sha256: String,
}

#[derive(Serialize)]
pub(crate) struct IdempotencyKeyRow<'a> {
    #[serde(flatten)]
    record: &'a IdempotencyRecord<'a>,
    booking_id: BookingId,
    pub operation_id: Option<OperationId>,
}

impl<'a> IdempotencyRecord<'a> {
    pub(crate) fn new(
        caller: &Caller,
        key: &'a IdempotencyKey,
        hotel_id: HotelId,
        path: String,
        request: &impl Serialize,
    ) -> Self {
        let mut request = serde_json::to_value(request).unwrap_or_default();
        remove_nulls(&mut request);
        let request_sha256 = HEXLOWER.encode(&Sha256::digest(request.to_string()));
        Self { key, hotel_id, principal_id: caller.principal.id, path, request_sha256 }
    }

    /// Creates the record for a request to `bookings/{id}/{action}`.
    pub(crate) fn for_booking(
        caller: &Caller,
        key: &'a IdempotencyKey,
        id: BookingId,
        action: &str,
        request: &impl Serialize,
    ) -> Self {
        Self::new(caller, key, id.hotel(), format!("bookings/{id}/{action}"), request)
    }

    pub(crate) fn to_row(
        &'a self,
        booking_id: BookingId,
        operation_id: Option<OperationId>,
    ) -> IdempotencyKeyRow<'a> {
        IdempotencyKeyRow { record: self, booking_id, operation_id }
    }
}

/// Removes null fields, so that a retry has the same hash after an upgrade adds an optional field.
fn remove_nulls(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|_, field| !field.is_null());
        fields.sort_keys();
        fields.values_mut().for_each(remove_nulls);
    }
}

impl Ledger {
    /// Runs `attempt` so that it takes effect at most once per idempotency key.
    ///
    /// The key is not looked up first, because most keys are new. A repeated request either
    /// conflicts with the stored key or is rejected because of its first effect. Both lead to the
    /// replay.
    pub(crate) async fn run_idempotently<F: Future<Output = Result<CommandResult>>>(
        &self,
        record: &IdempotencyRecord<'_>,
        attempt: impl Fn() -> F,
    ) -> Result<CommandResult> {
        let attempt = || async {
            match attempt().await {
                Err(error @ (Error::Refused(_) | Error::Conflict)) => {
                    self.find_previous_result(record).await?.ok_or(error)
                }
                result => result,
            }
        };
        self.retry_on_conflict_or_expired_holds(record.hotel_id, attempt).await
    }

    async fn find_previous_result(
        &self,
        record: &IdempotencyRecord<'_>,
    ) -> Result<Option<CommandResult>> {
        let first = sqlx::query!(
            "SELECT request_sha256, booking_id, operation_id FROM idempotency_keys
            WHERE (key, hotel_id, principal_id, path) = ($1, $2, $3, $4)",
            record.key.as_str(),
            record.hotel_id.0,
            record.principal_id.0,
            record.path
        );
        let Some(first) = first.fetch_optional(&self.pool).await? else { return Ok(None) };
        if first.request_sha256 != record.request_sha256 {
            return Err(DomainError::IdempotencyKeyReused.into());
        }
        Ok(Some(CommandResult {
            snapshot: self.load_and_expire_booking(first.booking_id.parse()?).await?,
            operation_id: first.operation_id.map(|id| id.parse()).transpose()?,
            is_replay: true,
        }))
    }
}
