//! Running statements and transactions under the health monitor.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use futures::{TryStreamExt, future::BoxFuture};
use sqlx::{
    Either, Executor, Postgres, Result, SqlStr,
    pool::PoolConnection,
    postgres::{PgArguments, PgQueryResult, PgRow},
};
use tokio::runtime::Handle;

use super::health::HealthMonitor;

pub(super) type Reply = Either<PgQueryResult, PgRow>;
pub(super) type Statement = (SqlStr, Option<PgArguments>);

/// A connection that is checked out of its pool until it is dropped.
#[derive(Debug)]
pub(crate) struct Connection {
    /// `None` once the connection has been closed as unresponsive.
    inner: Option<PoolConnection<Postgres>>,
    monitor: Arc<HealthMonitor>,
    /// The server may still be running this statement if its caller was cancelled.
    last_sql: SqlStr,
    is_in_transaction: bool,
}

impl Connection {
    pub(super) fn new(inner: PoolConnection<Postgres>, monitor: Arc<HealthMonitor>) -> Self {
        let last_sql = SqlStr::from_static("");
        Self { inner: Some(inner), monitor, last_sql, is_in_transaction: false }
    }

    pub(super) fn run_statement(
        &mut self,
        statement: Statement,
    ) -> BoxFuture<'_, Result<Vec<Reply>>> {
        Box::pin(async move {
            let inner = self.inner.as_mut().ok_or(sqlx::Error::PoolClosed)?;
            self.last_sql = statement.0.clone();
            let (mut stream, mut replies) = (inner.fetch_many(statement), Vec::new());
            let timeout_error = loop {
                match self.monitor.wait_for_reply(self.last_sql.as_str(), stream.try_next()).await {
                    Ok(Ok(Some(reply))) => replies.push(reply),
                    Ok(Ok(None)) => return Ok(replies),
                    Ok(Err(error)) => {
                        self.monitor.record_error(&error);
                        return Err(error);
                    }
                    Err(timeout_error) => break timeout_error,
                }
            };
            drop(stream);
            drop(self.inner.take().map(PoolConnection::detach));
            Err(timeout_error.into())
        })
    }
}

/// sqlx pings a connection before it returns it to the pool, and would wait indefinitely for an
/// unresponsive one.
impl Drop for Connection {
    fn drop(&mut self) {
        let Some((mut inner, runtime)) = self.inner.take().zip(Handle::try_current().ok()) else {
            return;
        };
        let (monitor, sql) = (self.monitor.clone(), self.last_sql.clone());
        let needs_rollback = self.is_in_transaction;
        runtime.spawn(async move {
            let release = async {
                if needs_rollback {
                    inner.execute("ROLLBACK").await?;
                }
                inner.return_to_pool().await;
                Result::<()>::Ok(())
            };
            if !matches!(monitor.wait_for_reply(sql.as_str(), release).await, Ok(Ok(()))) {
                inner.close_on_drop();
            }
        });
    }
}

/// A transaction that is rolled back if it is dropped before `commit`.
pub(crate) struct Transaction(Connection);

impl Transaction {
    pub(super) async fn begin(mut connection: Connection, statement: &'static str) -> Result<Self> {
        connection.is_in_transaction = true;
        connection.execute(statement).await?;
        Ok(Self(connection))
    }

    pub(crate) async fn commit(self) -> Result<()> {
        self.end_with("COMMIT").await
    }

    pub(crate) async fn rollback(self) -> Result<()> {
        self.end_with("ROLLBACK").await
    }

    async fn end_with(mut self, statement: &'static str) -> Result<()> {
        self.0.execute(statement).await?;
        self.0.is_in_transaction = false;
        Ok(())
    }
}

impl Deref for Transaction {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.0
    }
}
