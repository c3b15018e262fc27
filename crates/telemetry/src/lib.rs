//! Roomnight's metrics, and the propagation of a trace through an operation. Neither costs anything
//! until the binary installs a recorder and an exporter.
//!
//! This crate depends on no other Roomnight crate. Labels and spans contain ids, routes and types,
//! never a guest's text or a secret.

pub mod jobs;
pub mod metric;
mod trace;

pub use metrics::{counter, gauge, histogram};
pub use trace::{SPAN_TARGET, TraceParent};
