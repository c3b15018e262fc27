//! Writing changesets to Postgres, in batches when several are queued.
//!
//! Much of a save's cost is statement setup and commit, so the saves that arrive during one write
//! share the next statement. Batching is only an optimization: if Postgres rejects a batch or the
//! batch times out on a lock, each save is written again individually to get its own result.

use std::{io, time::Duration};

use futures::future::join_all;
use roomnight_domain::types::HotelId;
use serde_json::value::RawValue;
use sqlx::{PgExecutor, types::Json};
use tokio::sync::oneshot;

use super::{batcher::Batcher, pool::Pool};
use crate::{Error, Result};

const MAX_BATCH_SIZE: usize = 32;
/// How long a batch that waits for a lock may delay the next batch.
const BATCH_TIMEOUT: Duration = Duration::from_millis(25);

/// Each caller awaits its result, so the number of calls in progress bounds the queue.
#[derive(Clone)]
pub(crate) struct Writer(Batcher<SaveRequest>);

struct SaveRequest {
    hotel: HotelId,
    changeset: Box<RawValue>,
    reply: oneshot::Sender<Result<()>>,
}

impl Writer {
    pub(crate) fn start(pool: Pool) -> Self {
        Self(Batcher::start(MAX_BATCH_SIZE, BATCH_TIMEOUT, None, move |saves| {
            write_batch(pool.clone(), saves)
        }))
    }

    pub(crate) async fn save(&self, hotel: HotelId, changeset: Box<RawValue>) -> Result<()> {
        let (reply, receiver) = oneshot::channel();
        self.0.push(SaveRequest { hotel, changeset, reply });
        receiver.await.map_err(|error| create_unavailable_error(&error))?
    }
}

async fn write_batch(pool: Pool, mut saves: Vec<SaveRequest>) {
    if saves.len() > 1 {
        // A common order makes deadlocks between the batches of two processes rare.
        saves.sort_by_key(|save| save.hotel.0);
        let changesets: Vec<_> = saves.iter().map(|save| &*save.changeset).collect();
        match write_changesets(&pool, &changesets).await {
            Ok(()) => return reply_to_all(saves, || Ok(())),
            // The batch may have been committed, so its callers must reload before they retry.
            Err(Error::Unavailable(cause)) => {
                return reply_to_all(saves, || Err(create_unavailable_error(&cause)));
            }
            Err(error) => {
                tracing::debug!(saves = saves.len(), %error, "batch write failed; retrying each save")
            }
        }
    }
    join_all(saves.into_iter().map(|save| write_single(&pool, save))).await;
}

async fn write_single(pool: &Pool, SaveRequest { changeset, mut reply, .. }: SaveRequest) {
    let changesets = [&*changeset];
    tokio::select! {
        written = write_changesets(pool, &changesets) => drop(reply.send(written)),
        () = reply.closed() => {}
    }
}

fn reply_to_all(saves: Vec<SaveRequest>, create_result: impl Fn() -> Result<()>) {
    saves.into_iter().for_each(|save| drop(save.reply.send(create_result())));
}

fn create_unavailable_error(cause: &impl ToString) -> Error {
    Error::Unavailable(io::Error::other(cause.to_string()).into())
}

/// Writes `changesets` atomically.
pub(crate) async fn write_changesets(
    database: impl PgExecutor<'_>,
    changesets: &[&RawValue],
) -> Result<()> {
    sqlx::query_file!("queries/save.sql", Json(changesets) as _).fetch_all(database).await?;
    Ok(())
}
