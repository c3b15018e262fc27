//! Admission control: sharing the database and the payment provider between callers.

mod controller;
mod provider_backlog;

pub use self::controller::{AdmissionController, Permit};
pub(crate) use self::provider_backlog::BacklogCache;
