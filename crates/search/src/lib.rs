//! Search across hotels, from a read model that each API node keeps in memory.
//!
//! An [`OutboxConsumer`] keeps the model current by reloading the rows that the outbox names, and a
//! [`Search`] queries the model without using the database. All pricing and availability rules come
//! from the domain. This crate may depend on the domain and the ledger. No sale depends on it.

mod calendar;
mod changes;
mod geo_index;
mod grid;
mod hotel_entry;
mod hotel_index;
mod model;
mod outbox_consumer;
mod query;
mod ranking;
mod results;
mod term_index;

use std::{sync::Arc, time::Duration};

pub use geo_index::Circle;
pub use outbox_consumer::OutboxConsumer;
pub use query::{Filters, LocationFilter, Query, Sort};
pub use results::{BestOffer, Hit, HitDetails, Profile, Results};
use roomnight_domain::{
    pricing::{SearchCriteria, SoldOutQuery},
    types::{Caller, DomainError, Timestamp},
};
use roomnight_ledger::{Ledger, Paging};
use tokio::{
    sync::{RwLock, Semaphore, watch},
    task::{JoinError, spawn_blocking},
    time::timeout,
};

use crate::model::Model;

/// How long a search waits for the initial load on a node that has just started.
const LOAD_TIMEOUT: Duration = Duration::from_secs(1);
/// A larger search runs on a blocking thread, because it could occupy a runtime thread that also
/// serves bookings for milliseconds.
const MAX_INLINE_HOTEL_NIGHTS: usize = 10_000;
const LARGE_SEARCH_QUEUE_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a sold-out error waits for the model's lock before it omits nearby hotels.
const NEARBY_LOCK_TIMEOUT: Duration = Duration::from_millis(50);
const MAX_NEARBY_HOTELS: u16 = 3;
const NEARBY_RADIUS_KM: f64 = 25.0;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] DomainError),
    #[error("this node is still loading its hotels for search; try again shortly")]
    Loading,
    #[error("too many searches this wide are waiting; narrow it, or try again")]
    Overloaded,
    #[error("the search was cut short; try again")]
    Interrupted(#[from] JoinError),
}

/// The handle for searching. Clones share one model.
#[derive(Clone)]
pub struct Search {
    model: Arc<RwLock<Model>>,
    /// The model includes every change committed before this time. `None` until it has loaded.
    as_of: watch::Receiver<Option<Timestamp>>,
    /// Runs large searches one at a time, so that they neither occupy every core nor block updates
    /// to the model.
    large_search_semaphore: Arc<Semaphore>,
    started_at: Timestamp,
}

impl Search {
    /// Loads the model in the background, and consumes the outbox until the last clone is dropped.
    pub fn start(ledger: &Ledger) -> Self {
        let (search, consumer) = Self::new(ledger);
        tokio::spawn(consumer.run());
        search
    }

    /// Creates an empty model, which is updated only when the caller polls the returned consumer.
    pub fn new(ledger: &Ledger) -> (Self, OutboxConsumer) {
        let (model, (as_of_sender, as_of)) =
            (Arc::<RwLock<Model>>::default(), watch::channel(None));
        let (large_search_semaphore, started_at) = (Arc::new(Semaphore::new(1)), Timestamp::now());
        let search = Self { model: model.clone(), as_of, large_search_semaphore, started_at };
        (search, OutboxConsumer::new(ledger.with_search_pool(), model, as_of_sender))
    }

    /// Returns the age of the model's data, or the time spent loading it so far.
    pub fn get_lag(&self) -> Duration {
        let as_of = self.as_of.borrow().unwrap_or(self.started_at);
        Timestamp::now().duration_since(as_of).try_into().unwrap_or_default()
    }

    pub async fn find_hotels(&self, caller: &Caller, query: &Query) -> Result<Results, Error> {
        let now = Timestamp::now();
        query.validate(now)?;
        let availability_as_of = self.wait_until_loaded().await.ok_or(Error::Loading)?;
        let model = self.model.read().await;
        let matches = model.index.find_matches(&query.location, &query.filters.amenities);
        let page = if can_run_inline(matches.len(), &query.trip) {
            model.rank_page(matches, caller, query, now)?
        } else {
            drop(model);
            let permit = timeout(
                LARGE_SEARCH_QUEUE_TIMEOUT,
                self.large_search_semaphore.clone().acquire_owned(),
            )
            .await;
            let permit = permit.map_err(|_| Error::Overloaded)?;
            let (model, caller, query) =
                (self.model.clone().read_owned().await, caller.clone(), query.clone());
            let search = move || {
                let _permit = permit;
                model.rank_page(matches, &caller, &query, now)
            };
            spawn_blocking(search).await??
        };
        Ok(Results { availability_as_of, items: page.items, next: page.next })
    }

    /// Returns the nearest other hotels that are available for `trip`, or none while the model is
    /// loading.
    pub async fn find_nearby_hotels(
        &self,
        caller: &Caller,
        SoldOutQuery { hotel, criteria: trip }: &SoldOutQuery,
    ) -> Vec<Hit> {
        let Ok(model) = timeout(NEARBY_LOCK_TIMEOUT, self.model.read()).await else {
            return Vec::new();
        };
        let Some(place) = model.get_surrounding_area(hotel, NEARBY_RADIUS_KM) else {
            return Vec::new();
        };
        let query = Query {
            location: place,
            trip: trip.clone(),
            filters: Filters::default(),
            sort: None,
            paging: Paging { limit: Some(MAX_NEARBY_HOTELS + 1), after: None },
        };
        let matches = model.index.find_matches(&query.location, &[]);
        if !can_run_inline(matches.len(), trip) {
            return Vec::new();
        }
        let hits = model
            .rank_page(matches, caller, &query, Timestamp::now())
            .into_iter()
            .flat_map(|it| it.items);
        hits.filter(|hit| hit.profile.hotel != *hotel).take(MAX_NEARBY_HOTELS.into()).collect()
    }

    async fn wait_until_loaded(&self) -> Option<Timestamp> {
        if let Some(as_of) = *self.as_of.borrow() {
            return Some(as_of);
        }
        *timeout(LOAD_TIMEOUT, self.as_of.clone().wait_for(Option::is_some)).await.ok()?.ok()?
    }
}

fn can_run_inline(hotel_count: usize, trip: &SearchCriteria) -> bool {
    hotel_count * trip.stay.night_count().unsigned_abs() as usize <= MAX_INLINE_HOTEL_NIGHTS
}
