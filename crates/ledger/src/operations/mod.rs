//! The state that the worker keeps about operations: recovery, reconciliation and batches.

mod batch_workflows;
mod provider_backlog;
mod reconciliation;
mod recovery;

pub use self::{
    reconciliation::{EventCursor, WatchedIntent},
    recovery::UnfinishedOperation,
};
