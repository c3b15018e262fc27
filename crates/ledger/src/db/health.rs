//! Detecting unresponsive connections, and a server that is read-only or has a full disk.
//!
//! A fixed timeout cannot distinguish a long statement from an unresponsive connection. So while a
//! statement gets no reply, a probe on a new connection checks that the server is running it.

use std::{
    fmt, io,
    time::{Duration, Instant},
};

use sqlx::{ConnectOptions, Connection, PgConnection, postgres::PgConnectOptions};
use tokio::time::{sleep, timeout};

use super::throttle::Throttle;
use crate::error::get_sqlstate;

/// How long a statement waits for a reply before the first probe.
const FIRST_PROBE_DELAY: Duration = Duration::from_secs(3);
/// A replica's address may resolve to several servers, so a probe can reach a different server than
/// the statement did. Probes therefore start only after the `statement_timeout` of reports.
const REPLICA_FIRST_PROBE_DELAY: Duration = Duration::from_secs(60);
const PROBE_INTERVAL: Duration = Duration::from_secs(2);
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);
/// Statements that need a probe within this time share its result.
const PROBE_RESULT_TTL: Duration = Duration::from_secs(1);
/// The number of consecutive failures. A single probe can fall between a statement's prepare and
/// its execution.
const MAX_FAILED_PROBES: u32 = 2;
/// A server that stays read-only must not be flooded with new connections.
const MIN_DISCARD_INTERVAL: Duration = Duration::from_secs(1);
/// How long the readiness check fails after a statement has failed on a full disk.
const DISK_FULL_TTL: Duration = Duration::from_secs(10);

pub(super) struct HealthMonitor {
    pub options: PgConnectOptions,
    is_primary: bool,
    last_probe: tokio::sync::Mutex<Option<(Instant, ProbeResult)>>,
    discards: Throttle,
    disk_full_errors: Throttle,
}

enum ProbeResult {
    /// The texts of the statements that have been running for a while, which Postgres truncates.
    Running(Vec<String>),
    /// The server answered with an error, such as "too many connections".
    Inconclusive,
    Unreachable,
}

/// Omits `options`, which contains the password.
impl fmt::Debug for HealthMonitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HealthMonitor").finish_non_exhaustive()
    }
}

impl HealthMonitor {
    pub(super) fn for_primary(options: PgConnectOptions) -> Self {
        Self {
            options,
            is_primary: true,
            last_probe: Default::default(),
            discards: Throttle::default(),
            disk_full_errors: Throttle::default(),
        }
    }

    pub(super) fn for_replica(options: PgConnectOptions) -> Self {
        Self { is_primary: false, ..Self::for_primary(options) }
    }

    /// Marks all open connections to be closed before their next use, because they probably share
    /// the same fault.
    pub(super) fn discard_connections(&self, reason: &str) {
        if self.discards.try_pass(MIN_DISCARD_INTERVAL) {
            tracing::warn!(reason, "replacing the connections to Postgres");
        }
    }

    pub(super) fn is_discarded(&self, connection_age: Duration) -> bool {
        self.discards.has_passed_within(connection_age)
    }

    pub(super) fn was_disk_full_recently(&self) -> bool {
        self.disk_full_errors.has_passed_within(DISK_FULL_TTL)
    }

    pub(super) fn record_error(&self, error: &sqlx::Error) {
        const READ_ONLY: &str = "25006";
        const DISK_FULL: &str = "53100";
        match get_sqlstate(error).as_deref() {
            Some(READ_ONLY) => self.discard_connections("the server is read-only"),
            Some(DISK_FULL) => _ = self.disk_full_errors.try_pass(Duration::ZERO),
            _ => {}
        }
    }

    /// Returns whether `connection` responds and is not connected to a demoted primary.
    pub(super) async fn check_connection(
        &self,
        connection: &mut PgConnection,
    ) -> sqlx::Result<bool> {
        let is_read_only = sqlx::query_scalar!(
            r#"SELECT current_setting('transaction_read_only')::boolean AS "is_read_only!""#
        );
        let reason = match timeout(PROBE_TIMEOUT, is_read_only.fetch_one(connection)).await {
            Ok(Ok(true)) if self.is_primary => "the server is read-only",
            Ok(result) => return result.map(|_| true),
            Err(_) => "an idle connection did not respond",
        };
        self.discard_connections(reason);
        Ok(false)
    }

    /// Awaits `reply` for as long as the server is running `sql`. An error means that the
    /// connection is unresponsive and must be closed.
    pub(super) async fn wait_for_reply<T>(
        &self,
        sql: &str,
        reply: impl Future<Output = T>,
    ) -> io::Result<T> {
        tokio::select! {
            biased;
            output = reply => Ok(output),
            // Boxed, because the future that connects is large and few statements need it.
            () = async { Box::pin(self.wait_until_not_running(sql)).await } => {
                self.discard_connections("a connection is unresponsive");
                let message = "Postgres sent no reply, and is unreachable or not running the statement";
                Err(io::Error::new(io::ErrorKind::TimedOut, message))
            }
        }
    }

    async fn wait_until_not_running(&self, sql: &str) {
        sleep(if self.is_primary { FIRST_PROBE_DELAY } else { REPLICA_FIRST_PROBE_DELAY }).await;
        let mut failed_probes = 0;
        loop {
            failed_probes = if self.may_be_running(sql).await { 0 } else { failed_probes + 1 };
            if failed_probes == MAX_FAILED_PROBES {
                return;
            }
            sleep(PROBE_INTERVAL).await;
        }
    }

    /// Compares statement texts, because behind a pooler a connection has no fixed backend process.
    async fn may_be_running(&self, sql: &str) -> bool {
        let mut last_probe = self.last_probe.lock().await;
        if last_probe.as_ref().is_none_or(|(at, _)| at.elapsed() > PROBE_RESULT_TTL) {
            let result = match timeout(PROBE_TIMEOUT, self.list_running_statements()).await {
                Ok(Ok(statements)) => ProbeResult::Running(statements),
                Ok(Err(sqlx::Error::Database(_))) => ProbeResult::Inconclusive,
                Ok(Err(_)) | Err(_) => ProbeResult::Unreachable,
            };
            *last_probe = Some((Instant::now(), result));
        }
        last_probe.as_ref().is_some_and(|(_, result)| match result {
            ProbeResult::Running(statements) => statements.iter().any(|text| sql.starts_with(text)),
            ProbeResult::Inconclusive => true,
            ProbeResult::Unreachable => false,
        })
    }

    async fn list_running_statements(&self) -> sqlx::Result<Vec<String>> {
        let mut connection = self.options.connect().await?;
        // A backend that waits for its client does not count as running. A backend with
        // `track_activities` off has an empty text, which matches every statement.
        let statements = sqlx::query_scalar!(
            r#"SELECT DISTINCT query AS "query!" FROM pg_stat_activity
            WHERE datname = current_database() AND backend_type = 'client backend' AND (
                state = 'disabled' OR state = 'active' AND query <> ''
                AND query_start < now() - interval '1 second' AND wait_event_type IS DISTINCT FROM 'Client'
            )"#
        );
        let statements = statements.fetch_all(&mut connection).await?;
        connection.close().await?;
        Ok(statements)
    }
}
