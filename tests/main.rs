//! End-to-end tests on real servers. Each test has its own database and ends with the audit.
//! `TestApi` starts only the API. `TestApp` adds a Temporal task queue, a worker and a payment
//! simulator.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "these are tests")]

mod support;

mod audit_rules;
mod batch_workflows;
mod booking;
mod changes;
mod console;
mod crash;
mod events;
mod hotel;
mod imports;
mod model;
mod production;
mod provider;
mod replay;
mod search;
mod selling;
mod stays;
mod write_batching;
