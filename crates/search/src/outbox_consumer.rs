//! Keeps the read model current. An outbox entry only identifies the rows to reload, and their
//! current values are read. Reordered or repeated entries are therefore harmless.

use std::{sync::Arc, time::Duration};

use roomnight_domain::types::{HotelId, Timestamp};
use roomnight_ledger::{HotelListing, Ledger, OutboxCursor, Result};
use tokio::{
    sync::{RwLock, watch},
    task::spawn_blocking,
    time::{Instant, sleep},
    try_join,
};
use tracing::Instrument;

use crate::{
    calendar::Calendar,
    changes::{Changes, Spans},
    hotel_entry::HotelEntry,
    hotel_index::HotelIndex,
    model::Model,
};

const POLL_INTERVAL: Duration = Duration::from_millis(100);
const RETRY_DELAY: Duration = Duration::from_millis(500);
/// A read that takes longer is assumed to be on a dead connection.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const OUTBOX_BATCH_SIZE: u16 = 2000;
const HOTEL_BATCH_SIZE: usize = 8;
const SPAN_BATCH_SIZE: usize = 50;

pub struct OutboxConsumer {
    ledger: Ledger,
    model: Arc<RwLock<Model>>,
    as_of: watch::Sender<Option<Timestamp>>,
    /// `None` until a load has begun.
    cursor: Option<OutboxCursor>,
    /// The hotels that the current load has yet to read. After an error, the load resumes with
    /// them.
    unloaded_hotels: Vec<HotelId>,
    is_index_stale: bool,
}

impl OutboxConsumer {
    pub(crate) fn new(
        ledger: Ledger,
        model: Arc<RwLock<Model>>,
        as_of: watch::Sender<Option<Timestamp>>,
    ) -> Self {
        Self {
            ledger,
            model,
            as_of,
            cursor: None,
            unloaded_hotels: Vec::new(),
            is_index_stale: false,
        }
    }

    /// Polls the outbox until every `Search` is dropped. During errors the model stays usable, but
    /// becomes stale.
    pub(crate) async fn run(mut self) {
        while !self.as_of.is_closed() {
            match self.consume_pending_entries().instrument(tracing::info_span!("search")).await {
                Ok(()) => sleep(POLL_INTERVAL).await,
                Err(error) => {
                    tracing::warn!(%error, "failed to update the search model from the outbox");
                    sleep(RETRY_DELAY).await;
                }
            }
        }
    }

    /// Applies every change that has been committed so far.
    pub async fn consume_pending_entries(&mut self) -> Result<()> {
        loop {
            let cursor = self.load_hotels().await?;
            let Some(batch) =
                with_read_timeout(self.ledger.outbox().read_entries(&cursor, OUTBOX_BATCH_SIZE))
                    .await?
            else {
                tracing::warn!("the outbox was pruned past search's cursor; reloading all hotels");
                self.cursor = None;
                continue;
            };
            self.apply_changes(batch.entries.into()).await?;
            self.cursor = Some(batch.next);
            if !batch.has_more {
                self.as_of.send_replace(Some(batch.as_of));
                return Ok(());
            }
        }
    }

    /// Loads every hotel that is not loaded yet. Returns the cursor to read the outbox from.
    async fn load_hotels(&mut self) -> Result<OutboxCursor> {
        let cursor = match &self.cursor {
            Some(cursor) => cursor.clone(),
            None => {
                // The cursor is read first, so that changes during the load are reloaded after it.
                let end = with_read_timeout(self.ledger.outbox().get_end_cursor()).await?;
                self.unloaded_hotels = with_read_timeout(self.ledger.list_hotel_ids()).await?;
                self.cursor.insert(end).clone()
            }
        };
        let (hotels, start) = (self.unloaded_hotels.len(), Instant::now());
        while let Some(chunk) = self.unloaded_hotels.rchunks(HOTEL_BATCH_SIZE).next() {
            let remaining_count = self.unloaded_hotels.len() - chunk.len();
            self.load_entries(with_read_timeout(self.ledger.load_listings(chunk)).await?).await?;
            self.unloaded_hotels.truncate(remaining_count);
            self.is_index_stale = true;
        }
        if hotels > 0 {
            tracing::info!(hotels, took = ?start.elapsed(), "loaded the search model");
        }
        Ok(cursor)
    }

    async fn apply_changes(&mut self, mut changes: Changes) -> Result<()> {
        let (now, mut new_days, mut due_for_reload) = (Timestamp::now(), Vec::new(), Vec::new());
        for entry in &self.model.read().await.entries {
            if entry.day_ends_at <= now {
                new_days.push((entry.id, ()));
                changes.nights.0.extend(entry.get_released_span(now).map(|span| (entry.id, span)));
            }
            if entry.reload_at <= now {
                due_for_reload.push(entry.id);
            }
        }
        changes.configs.extend(due_for_reload);
        for hotels in Vec::from_iter(changes.configs).chunks(HOTEL_BATCH_SIZE) {
            self.reload_configs(hotels, now).await?;
        }
        self.reload_counts(changes.nights).await?;
        self.reload_rates(changes.rates).await?;
        self.update_entries(new_days, |entry, ()| entry.begin_day(now)).await;
        self.rebuild_index().await;
        Ok(())
    }

    /// Reloads the configurations of `hotels`, and also their calendars if those are incompatible
    /// or due for a reload.
    async fn reload_configs(&mut self, hotels: &[HotelId], now: Timestamp) -> Result<()> {
        let mut incompatible = Vec::new();
        for listing in with_read_timeout(self.ledger.load_listings(hotels)).await? {
            let (mut model, new) = (self.model.write().await, &listing.config);
            let old = model.get_entry_mut(new.id);
            self.is_index_stale |= old.as_ref().is_none_or(|old| {
                !HotelIndex::has_same_indexed_fields(&old.config.hotel, &new.hotel)
            });
            match old.filter(|old| now < old.reload_at && Calendar::is_compatible(&old.config, new))
            {
                Some(entry) => entry.update_config(listing),
                None => incompatible.push(listing),
            }
        }
        if incompatible.is_empty() { Ok(()) } else { self.load_entries(incompatible).await }
    }

    /// Builds new entries without holding the lock, and then replaces the old ones.
    async fn load_entries(&self, listings: Vec<HotelListing>) -> Result<()> {
        let now = Timestamp::now();
        let entries: Vec<_> =
            listings.into_iter().map(|listing| HotelEntry::new(listing, now)).collect();
        let spans: Vec<_> = entries.iter().map(|entry| (entry.id, entry.get_full_span())).collect();
        let (counts, rates) = try_join!(
            with_read_timeout(self.ledger.load_room_counts(&spans)),
            with_read_timeout(self.ledger.load_rate_series(&spans))
        )?;
        for ((mut entry, (_, span)), (counts, rates)) in
            entries.into_iter().zip(&spans).zip(counts.into_iter().zip(rates))
        {
            entry.set_counts(span, counts, now);
            entry.set_rates(span, rates);
            self.model.write().await.upsert_entry(entry);
        }
        Ok(())
    }

    async fn reload_counts(&self, spans: Spans) -> Result<()> {
        let spans = spans.merge_affected(&*self.model.read().await);
        for spans in spans.chunks(SPAN_BATCH_SIZE) {
            let rows = with_read_timeout(self.ledger.load_room_counts(spans)).await?;
            let updates =
                spans.iter().zip(rows).map(|((hotel, span), counts)| (*hotel, (span, counts)));
            self.update_entries(Vec::from_iter(updates), |entry, (span, counts)| {
                entry.set_counts(span, counts, Timestamp::now())
            })
            .await;
        }
        Ok(())
    }

    async fn reload_rates(&self, spans: Spans) -> Result<()> {
        let spans = spans.merge_affected(&*self.model.read().await);
        for spans in spans.chunks(SPAN_BATCH_SIZE) {
            let rows = with_read_timeout(self.ledger.load_rate_series(spans)).await?;
            let updates =
                spans.iter().zip(rows).map(|((hotel, span), rates)| (*hotel, (span, rates)));
            self.update_entries(Vec::from_iter(updates), |entry, (span, rates)| {
                entry.set_rates(span, rates)
            })
            .await;
        }
        Ok(())
    }

    /// Applies all `updates` under one write lock, because acquiring it waits for every running
    /// search.
    async fn update_entries<T>(
        &self,
        updates: Vec<(HotelId, T)>,
        update: impl Fn(&mut HotelEntry, T),
    ) {
        if updates.is_empty() {
            return;
        }
        let mut model = self.model.write().await;
        for (hotel, item) in updates {
            if let Some(entry) = model.get_entry_mut(hotel) {
                update(entry, item);
            }
        }
    }

    /// Rebuilds the index if it is stale. Searches continue during the build.
    async fn rebuild_index(&mut self) {
        if !self.is_index_stale {
            return;
        }
        let model = self.model.clone().read_owned().await;
        let build = move || HotelIndex::new(model.entries.iter().map(|entry| &*entry.config));
        // The task fails only when the process is shutting down.
        if let Ok(index) = spawn_blocking(build).await {
            self.model.write().await.index = index;
            self.is_index_stale = false;
        }
    }
}

async fn with_read_timeout<T>(statement: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(READ_TIMEOUT, statement).await?
}
