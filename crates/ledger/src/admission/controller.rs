//! Queues that limit how many calls use the database at once.
//!
//! Each hotel may use only a share of the connections, so an overloaded hotel leaves the rest to
//! the others. Under sustained overload it gets one connection, which also leaves them CPU time.
//!
//! The holder of a hotel's permit must not wait for a second one, so a permit is acquired only
//! where a call enters the ledger.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use futures::future::BoxFuture;
use roomnight_domain::types::HotelId;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{sleep, timeout},
};

use crate::{AdmissionKey, Error, Result};

const MAX_QUEUE_LENGTH: usize = 1000;
/// A hotel with more queued requests than this is overloaded.
const OVERLOAD_QUEUE_LENGTH: usize = MAX_QUEUE_LENGTH / 4;
/// Overloaded hotels are throttled for this long after a call for a hotel that is not overloaded.
const THROTTLE_WINDOW: Duration = Duration::from_secs(1);
/// The delay before each permit for a throttled hotel. A permit is held for about as long, so that
/// hotel is idle half of the time.
const THROTTLE_DELAY: Duration = Duration::from_millis(1);
const QUEUE_TIMEOUT: Duration = Duration::from_secs(10);
/// How many imports, and how many sign-ins, run at once. Each keeps a core busy.
const CPU_BOUND_CONCURRENCY: u32 = 2;

/// Grants permits to use the database, with one queue per `AdmissionKey`. Clones share the queues.
#[derive(Clone)]
pub struct AdmissionController {
    connections_per_hotel: u32,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// A queue is removed when its last permit is dropped.
    queues: HashMap<AdmissionKey, AdmissionQueue>,
    /// When a call was last admitted for a hotel that is not overloaded.
    last_normal_admission_at: Option<Instant>,
}

impl State {
    fn is_overloaded(&self, key: AdmissionKey) -> bool {
        matches!(key, AdmissionKey::Hotel(_))
            && self.queues.get(&key).is_some_and(|it| it.request_count > OVERLOAD_QUEUE_LENGTH)
    }

    fn should_throttle_queue(&self, key: AdmissionKey) -> bool {
        self.is_overloaded(key)
            && self.last_normal_admission_at.is_some_and(|at| at.elapsed() < THROTTLE_WINDOW)
    }
}

#[derive(Clone)]
struct AdmissionQueue {
    /// Requests acquire this first and activities skip it, so started work has priority.
    request_semaphore: Arc<Semaphore>,
    connection_semaphore: Arc<Semaphore>,
    request_count: usize,
    activity_count: usize,
}

/// Permission to use the database until it is dropped. It counts towards its queue's length from
/// the time that it starts to wait.
pub struct Permit {
    controller: AdmissionController,
    key: AdmissionKey,
    select_count: CountSelector,
    semaphore_permits: Vec<OwnedSemaphorePermit>,
}

/// Selects the count that includes a permit: `request_count` or `activity_count`.
type CountSelector = fn(&mut AdmissionQueue) -> &mut usize;

impl AdmissionController {
    pub(crate) fn for_pool_size(pool_size: u32) -> Self {
        Self { connections_per_hotel: (pool_size / 4).max(1), state: Arc::default() }
    }

    /// Waits for a request's permit. Fails with `Error::Overloaded` at once if the queue is full,
    /// and after `QUEUE_TIMEOUT` otherwise.
    pub async fn acquire_permit(&self, key: AdmissionKey) -> Result<Permit> {
        // Requests that queue behind the first one with their API key are answered from the cache.
        let is_unbounded = matches!(key, AdmissionKey::ApiKey(_));
        self.acquire_with_limit(key, if is_unbounded { usize::MAX } else { MAX_QUEUE_LENGTH }).await
    }

    /// Returns whether `hotel` is overloaded while other hotels are in use.
    pub fn should_throttle(&self, hotel: HotelId) -> bool {
        self.lock().should_throttle_queue(AdmissionKey::Hotel(hotel))
    }

    /// Quotes and offers are rejected at half the queue length, which reserves the other half for
    /// holds and payments.
    pub(crate) async fn acquire_read_permit(&self, hotel: HotelId) -> Result<Permit> {
        self.acquire_with_limit(AdmissionKey::Hotel(hotel), MAX_QUEUE_LENGTH / 2).await
    }

    /// An activity is never rejected. The worker bounds the number of activities and their time.
    pub(crate) async fn acquire_activity_permit(&self, hotel: HotelId) -> Permit {
        let (mut permit, queue) =
            self.enqueue(AdmissionKey::Hotel(hotel), |queue| &mut queue.activity_count);
        permit.acquire_connection(queue.connection_semaphore).await;
        permit
    }

    /// Returns how many configuration transactions run at once. Imports are such transactions, so
    /// it exceeds their concurrency.
    pub(crate) fn get_config_concurrency(&self) -> u32 {
        self.connections_per_hotel.max(CPU_BOUND_CONCURRENCY + 1)
    }

    fn acquire_with_limit(
        &self,
        key: AdmissionKey,
        max_queue_length: usize,
    ) -> BoxFuture<'_, Result<Permit>> {
        Box::pin(async move {
            let (mut permit, queue) = self.enqueue(key, |queue| &mut queue.request_count);
            if queue.request_count > max_queue_length {
                return Err(Error::Overloaded(key));
            }
            let wait = async {
                permit.acquire(queue.request_semaphore, 1).await;
                permit.acquire_connection(queue.connection_semaphore).await;
            };
            timeout(QUEUE_TIMEOUT, wait).await.map_err(|_| Error::Overloaded(key))?;
            Ok(permit)
        })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn enqueue(&self, key: AdmissionKey, select_count: CountSelector) -> (Permit, AdmissionQueue) {
        let concurrency = match key {
            AdmissionKey::HotelConfig(_) | AdmissionKey::ApiKey(_) => 1,
            AdmissionKey::Imports | AdmissionKey::SignIn => CPU_BOUND_CONCURRENCY,
            AdmissionKey::AllHotelConfigs => self.get_config_concurrency(),
            AdmissionKey::Hotel(_)
            | AdmissionKey::PrincipalReads(_)
            | AdmissionKey::UnknownApiKeys
            | AdmissionKey::Sessions => self.connections_per_hotel,
        };
        let create_semaphore = || Arc::new(Semaphore::new(concurrency as usize));
        let queues = &mut self.lock().queues;
        let queue = queues.entry(key).or_insert_with(|| AdmissionQueue {
            request_semaphore: create_semaphore(),
            connection_semaphore: create_semaphore(),
            request_count: 0,
            activity_count: 0,
        });
        *select_count(queue) += 1;
        let permit =
            Permit { controller: self.clone(), key, select_count, semaphore_permits: Vec::new() };
        (permit, queue.clone())
    }

    /// Records that a call is about to be admitted, and returns whether it must be throttled.
    fn record_admission(&self, key: AdmissionKey) -> bool {
        let mut state = self.lock();
        if matches!(key, AdmissionKey::Hotel(_)) && !state.is_overloaded(key) {
            state.last_normal_admission_at = Some(Instant::now());
        }
        state.should_throttle_queue(key)
    }
}

impl Permit {
    async fn acquire(&mut self, semaphore: Arc<Semaphore>, permit_count: u32) {
        // The semaphores are never closed, so this cannot fail.
        self.semaphore_permits.extend(semaphore.acquire_many_owned(permit_count).await);
    }

    async fn acquire_connection(&mut self, semaphore: Arc<Semaphore>) {
        if self.controller.record_admission(self.key) {
            // A throttled call takes all of its hotel's permits, so that it runs alone.
            self.acquire(semaphore, self.controller.connections_per_hotel).await;
            sleep(THROTTLE_DELAY).await;
        } else {
            self.acquire(semaphore, 1).await;
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.semaphore_permits.clear();
        let queues = &mut self.controller.lock().queues;
        match queues.get_mut(&self.key) {
            Some(queue) if queue.request_count + queue.activity_count > 1 => {
                *(self.select_count)(queue) -= 1
            }
            _ => drop(queues.remove(&self.key)),
        }
    }
}
