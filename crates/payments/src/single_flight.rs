//! Coalesces concurrent calls with the same idempotency key into one request.
//!
//! Two runs of one operation make the same calls. Stripe would answer the second with a 409 or a
//! replayed response, and either would require another read.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use tokio::sync::OnceCell;

pub(crate) struct SingleFlight<T>(Mutex<HashMap<String, Weak<OnceCell<T>>>>);

impl<T: Clone> SingleFlight<T> {
    pub(crate) fn new() -> Self {
        Self(Mutex::default())
    }

    /// Runs `call`, or waits for the result of a call that is already running under `key`. If that
    /// call is cancelled, `call` runs instead.
    pub(crate) async fn run(&self, key: &str, call: impl Future<Output = T>) -> T {
        self.get_or_insert_cell(key).get_or_init(|| call).await.clone()
    }

    fn get_or_insert_cell(&self, key: &str) -> Arc<OnceCell<T>> {
        let mut flights = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // Pruning only when the map is about to grow keeps the amortized cost constant.
        if flights.len() == flights.capacity() {
            flights.retain(|_, flight| flight.strong_count() > 0);
        }
        let running = flights.get(key).and_then(Weak::upgrade).filter(|it| !it.initialized());
        running.unwrap_or_else(|| {
            let flight = Arc::new(OnceCell::new());
            flights.insert(key.into(), Arc::downgrade(&flight));
            flight
        })
    }
}
