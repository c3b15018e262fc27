//! Roomnight's Temporal workflows. The ledger holds the state, and a workflow drives an operation
//! to completion.
//!
//! Each workflow branches on the state that its activities return. One that is restarted, or that
//! runs concurrently with a duplicate, therefore continues from the operation's current state.
//!
//! The code must be deterministic: `clippy.toml` disallows clocks, randomness and tasks. This crate
//! may depend on `activities` and `domain`.

mod activity_runner;
mod batch;
mod booking;
mod cancellation;
mod reconciliation;
mod refund;
mod waitlist;

pub use activity_runner::{ActivityMode, WAKE_SIGNAL, WorkflowInput};
pub use batch::{BatchItem, BatchWorkflow};
pub use booking::{BookingWorkflow, ModificationWorkflow, PaymentWorkflow};
pub use cancellation::CancellationWorkflow;
pub use reconciliation::{ReconciliationReport, ReconciliationWorkflow};
pub use refund::RefundWorkflow;
pub use roomnight_activities::Finding;
pub use waitlist::WaitlistWorkflow;
