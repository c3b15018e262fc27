//! Connection pools. Their only session setting affects no query result, so an external pooler may
//! share the connections.
//!
//! sqlx waits indefinitely on a connection that stays open and delivers nothing, as happens behind
//! a proxy that has lost its backend. `Pool` wraps sqlx's pool and monitors every statement.

use std::{sync::Arc, time::Duration};

use futures::future::BoxFuture;
use sqlx::{
    ConnectOptions, Connection as _, Executor, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use super::{
    connection::{Connection, Reply, Statement, Transaction},
    health::HealthMonitor,
    throttle::Throttle,
};
use crate::{Error, Result};

pub(crate) const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection that has been idle for longer is checked before its next use.
const MAX_UNCHECKED_IDLE_TIME: Duration = Duration::from_secs(1);
/// A busy pool has no idle connections, so it checks one connection at this interval.
const CHECK_INTERVAL: Duration = Duration::from_secs(2);

/// A monitored connection pool. Clones share the connections.
#[derive(Debug, Clone)]
pub(crate) struct Pool {
    inner: PgPool,
    monitor: Arc<HealthMonitor>,
}

/// One Postgres server, to which several pools may connect.
#[derive(Clone)]
pub(crate) struct Server(Arc<HealthMonitor>);

impl Server {
    /// Tests `url` with one direct connection. A pool would retry a refused connection until its
    /// timeout, and hide the cause.
    pub(crate) async fn connect_primary(url: &str) -> Result<Self> {
        let options = parse_url(url)?;
        tokio::time::timeout(ACQUIRE_TIMEOUT, options.connect()).await??.close().await?;
        Ok(Self(Arc::new(HealthMonitor::for_primary(options))))
    }

    pub(crate) fn from_replica_url(url: &str) -> Result<Self> {
        Ok(Self(Arc::new(HealthMonitor::for_replica(parse_url(url)?))))
    }

    /// The pool connects on first use.
    pub(crate) fn create_pool(
        &self,
        application_name: &str,
        max_connections: u32,
        acquire_timeout: Duration,
    ) -> Pool {
        let (monitor, checks) = (self.0.clone(), Throttle::default());
        let inner = PgPoolOptions::new()
            .max_connections(max_connections)
            .acquire_timeout(acquire_timeout)
            // On large tables, JIT would spend 50 ms compiling a query that runs in 0.5 ms.
            .after_connect(|connection, _| {
                Box::pin(async { connection.execute("SET jit = off").await.map(drop) })
            })
            .test_before_acquire(false)
            .before_acquire(move |connection, metadata| {
                let needs_check =
                    metadata.idle_for > MAX_UNCHECKED_IDLE_TIME || checks.try_pass(CHECK_INTERVAL);
                let monitor = monitor.clone();
                Box::pin(async move {
                    Ok(!monitor.is_discarded(metadata.age)
                        && (!needs_check || monitor.check_connection(connection).await?))
                })
            })
            .connect_lazy_with(self.0.options.clone().application_name(application_name));
        Pool { inner, monitor: self.0.clone() }
    }
}

fn parse_url(url: &str) -> Result<PgConnectOptions> {
    // PgBouncer rejects `extra_float_digits`, and Postgres 12 and later are exact without it.
    Ok(url.parse::<PgConnectOptions>()?.extra_float_digits(None).application_name("roomnight"))
}

impl Pool {
    pub(crate) fn server(&self) -> Server {
        Server(self.monitor.clone())
    }

    /// For sqlx's migrator, which takes only its own types.
    pub(crate) fn as_unmonitored(&self) -> &PgPool {
        &self.inner
    }

    async fn acquire(&self) -> sqlx::Result<Connection> {
        Ok(Connection::new(self.inner.acquire().await?, self.monitor.clone()))
    }

    /// Begins a transaction. Its idle timeout releases the locks if this process stalls or is
    /// disconnected.
    pub(crate) async fn begin(&self) -> sqlx::Result<Transaction> {
        self.begin_with("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'").await
    }

    pub(crate) fn begin_with(
        &self,
        statement: &'static str,
    ) -> BoxFuture<'_, sqlx::Result<Transaction>> {
        Box::pin(async move { Transaction::begin(self.acquire().await?, statement).await })
    }

    pub(super) fn run_statement(
        &self,
        statement: Statement,
    ) -> BoxFuture<'_, sqlx::Result<Vec<Reply>>> {
        Box::pin(async move { self.acquire().await?.run_statement(statement).await })
    }

    /// Fails if the server is read-only or its disk is full.
    pub(crate) async fn check_writable(&self) -> Result<()> {
        // A small write can fit in a page that is already allocated. These rows exceed `work_mem`,
        // so they need a new temporary file, and cost no lock, transaction id or WAL.
        let mut transaction = self.begin_with("BEGIN; SET LOCAL work_mem = '64kB'").await?;
        let probe = sqlx::query_scalar!(
            r#"SELECT current_setting('transaction_read_only')::boolean AND count(*) > 0 AS "is_read_only!"
            FROM generate_series(1, 5000)"#
        );
        let is_read_only = probe.fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        if is_read_only {
            self.monitor.discard_connections("the server is read-only");
            return Err(Error::NotWritable("it is read-only"));
        }
        if self.monitor.was_disk_full_recently() {
            return Err(Error::NotWritable("its disk is full"));
        }
        Ok(())
    }
}
