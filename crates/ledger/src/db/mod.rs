//! Access to Postgres: monitored pools, batched writes, retries, paging and migrations.

mod batcher;
mod clock;
mod connection;
mod decode;
mod executor;
mod health;
mod page;
mod pool;
mod retry;
mod schema;
mod throttle;
mod upsert;
mod writer;

pub use self::{
    batcher::Batcher,
    page::{Page, Paging, WithCode},
    upsert::UpsertResult,
};
pub(crate) use self::{
    clock::Clock,
    connection::Transaction,
    decode::Decoded,
    page::encode_cursor,
    pool::{ACQUIRE_TIMEOUT, Pool, Server},
    retry::retry_on_conflict,
    throttle::Throttle,
    writer::{Writer, write_changesets},
};
