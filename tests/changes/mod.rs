//! Cancellations, changes, refunds, reconciliation, and the cases that they open.

mod cancelling;
mod cases;
mod commands;
pub mod fixture;
mod forbidden;
mod modifying;
mod races;
mod reconciling;
mod refunds;
mod webhooks;
