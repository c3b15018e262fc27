//! The database's clock, as seen from this process.

use std::time::{Duration, Instant};

use roomnight_domain::types::Timestamp;

/// A reading of the database's clock, advanced by this process's monotonic clock.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Clock {
    database_time: Timestamp,
    read_at: Instant,
}

impl From<jiff_sqlx::Timestamp> for Clock {
    fn from(timestamp: jiff_sqlx::Timestamp) -> Self {
        Self { database_time: timestamp.to_jiff(), read_at: Instant::now() }
    }
}

impl Clock {
    /// Returns the current time in whole microseconds, which is the precision of Postgres.
    pub(crate) fn now(self) -> Timestamp {
        let elapsed = self.elapsed();
        let elapsed = Duration::new(elapsed.as_secs(), elapsed.subsec_micros() * 1000);
        self.database_time.checked_add(elapsed).unwrap_or(self.database_time)
    }

    /// Returns the time since the database's clock was read.
    pub(crate) fn elapsed(self) -> Duration {
        self.read_at.elapsed()
    }
}
