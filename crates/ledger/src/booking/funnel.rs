//! Counting searches and quotes for the funnel report. Counts are buffered in memory and written
//! together after `FLUSH_DELAY`, so a process that stops loses its most recent counts.

use std::{
    collections::HashMap,
    mem,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use roomnight_domain::types::Code;
use serde::Serialize;
use sqlx::types::Json;

use crate::Ledger;

const FLUSH_DELAY: Duration = Duration::from_secs(3);

pub(crate) type FunnelBuffer = Mutex<HashMap<Code, FunnelCounts>>;

#[derive(Default, Serialize)]
pub(crate) struct FunnelCounts {
    searches: u64,
    quotes: u64,
}

impl Ledger {
    /// Counts one search for each of the `hotels` that it returned.
    pub fn count_search<'a>(&self, hotels: impl IntoIterator<Item = &'a Code>) {
        self.increment_funnel_counts(hotels, |counts| counts.searches += 1);
    }

    pub(crate) fn count_quote(&self, hotel: &Code) {
        self.increment_funnel_counts([hotel], |counts| counts.quotes += 1);
    }

    fn increment_funnel_counts<'a>(
        &self,
        hotels: impl IntoIterator<Item = &'a Code>,
        add: fn(&mut FunnelCounts),
    ) {
        let mut buffer = self.lock_funnel_buffer();
        let was_empty = buffer.is_empty();
        for hotel in hotels {
            match buffer.get_mut(hotel) {
                Some(counts) => add(counts),
                None => add(buffer.entry(hotel.clone()).or_default()),
            }
        }
        if was_empty && !buffer.is_empty() {
            tokio::spawn(self.clone().flush_funnel_counts());
        }
    }

    async fn flush_funnel_counts(self) {
        tokio::time::sleep(FLUSH_DELAY).await;
        let counts = mem::take(&mut *self.lock_funnel_buffer());
        // The rows are ordered by id, so that two processes cannot deadlock.
        let write = sqlx::query!(
            "INSERT INTO interest AS old
            SELECT id, rolled_on + (rolls_at <= now())::int, (value -> 'searches')::bigint, (value -> 'quotes')::bigint
            FROM jsonb_each($1) JOIN hotels ON code = key ORDER BY id
            ON CONFLICT (hotel_id, date) DO UPDATE
            SET (searches, quotes) = (old.searches + excluded.searches, old.quotes + excluded.quotes)",
            Json(counts) as _
        );
        if let Err(error) = write.execute(&self.pool).await {
            tracing::warn!(%error, "writing funnel counts failed, so they are lost");
        }
    }

    fn lock_funnel_buffer(&self) -> MutexGuard<'_, HashMap<Code, FunnelCounts>> {
        self.funnel_buffer.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
