//! Real Postgres and Temporal servers, as child processes on loopback.

mod install;
mod postgres;
mod postgres_programs;
mod process;
mod temporal;
#[cfg(test)]
mod tests;

pub use postgres::Postgres;
pub use temporal::Temporal;
