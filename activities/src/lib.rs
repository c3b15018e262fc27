//! The Temporal activities that Roomnight's workflows run.
//!
//! Each is a thin call to the ledger or the payment provider, and may run twice, concurrently or
//! late. Inputs and results are stored in workflow histories, so they contain only ids and amounts.
//! The `name` of each `#[activity]` is stored there too, and must not change.
//!
//! This crate may depend on `ledger`, `payments` and `domain`.

mod heartbeat;
mod operation;
mod payment;
mod reconciliation;
mod refund;
mod waitlist;

use heartbeat::run_with_heartbeats;
pub use operation::OperationActivities;
pub use payment::{AuthorizationStatus, CaptureResult, PaymentActivities};
pub use reconciliation::{Finding, RecheckResult, ReconciliationActivities};
pub use refund::RefundActivities;
use roomnight_domain::{
    booking::Booking,
    payment::{Operation, OperationRef},
    types::DomainError,
};
use temporalio_sdk::{ApplicationFailure, activities::ActivityError};
pub use waitlist::WaitlistActivities;

type Result<T> = std::result::Result<T, ActivityError>;

/// Makes `error` retryable unless it is `NotFound`, which can occur after a database restore.
fn to_activity_error(error: roomnight_ledger::Error) -> ActivityError {
    match error {
        roomnight_ledger::Error::Refused(DomainError::NotFound(_)) => {
            ActivityError::application(ApplicationFailure::non_retryable(error))
        }
        _ => error.into(),
    }
}

fn get_operation(booking: &Booking, operation_ref: OperationRef) -> Result<&Operation> {
    booking
        .find_operation(operation_ref.operation_id)
        .ok_or_else(|| to_activity_error(DomainError::NotFound("operation").into()))
}
