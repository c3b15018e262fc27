//! The scheduler for all of a process's calls to one Stripe account.
//!
//! It orders calls by [`Priority`], limits their rate and concurrency, slows an endpoint that
//! returns 429, and only probes one that keeps failing. Waiting in its queue has no timeout.

mod limits;
mod queue;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use roomnight_domain::payment::ProviderBacklog;
use tokio::{
    sync::oneshot,
    time::{Instant, sleep_until},
};

pub use self::queue::Priority;
use self::queue::Queue;
pub(crate) use self::{
    limits::Limits,
    queue::{Endpoint, Feedback},
};

/// Clones share one queue.
#[derive(Clone)]
pub(crate) struct Scheduler(Arc<Mutex<State>>);

struct State {
    queue: Queue<oneshot::Sender<Permit>>,
    /// When a timer task next calls `dispatch`.
    timer_at: Option<Instant>,
}

/// Permission to send one call. Dropping it lets the next call start.
pub(crate) struct Permit {
    scheduler: Scheduler,
    endpoint: Endpoint,
    pub feedback: Option<Feedback>,
}

impl Scheduler {
    pub(crate) fn new(limits: Limits) -> Self {
        let queue = Queue::new(limits, Instant::now());
        Self(Arc::new(Mutex::new(State { queue, timer_at: None })))
    }

    pub(crate) async fn acquire_permit(&self, endpoint: Endpoint, priority: Priority) -> Permit {
        loop {
            let (sender, receiver) = oneshot::channel();
            self.lock().queue.push(endpoint, priority, sender, Instant::now());
            self.dispatch();
            // The queue drops an unused sender only after its receiver is dropped.
            if let Ok(permit) = receiver.await {
                return permit;
            }
        }
    }

    pub(crate) fn get_backlog(&self) -> ProviderBacklog {
        let state = self.lock();
        ProviderBacklog {
            waiting_payments: state.queue.count_waiting_payments(),
            payments_per_second: state.queue.get_payment_rate(),
        }
    }

    /// Issues every permit that the limits allow, and sets a timer for the next.
    fn dispatch(&self) {
        loop {
            let mut state = self.lock();
            let Some((endpoint, waiter)) = state.queue.pop(Instant::now(), |it| it.is_closed())
            else {
                return self.set_timer(&mut state);
            };
            // A permit that cannot be sent is dropped, which takes the lock.
            drop(state);
            let _ = waiter.send(Permit { scheduler: self.clone(), endpoint, feedback: None });
        }
    }

    fn set_timer(&self, state: &mut State) {
        let Some(ready_at) = state.queue.get_ready_at() else { return };
        if state.timer_at.is_some_and(|timer_at| timer_at <= ready_at) {
            return;
        }
        state.timer_at = Some(ready_at);
        let scheduler = self.clone();
        tokio::spawn(async move {
            sleep_until(ready_at).await;
            scheduler.lock().timer_at.take_if(|timer_at| *timer_at == ready_at);
            scheduler.dispatch();
        });
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.scheduler.lock().queue.finish(self.endpoint, self.feedback, Instant::now());
        self.scheduler.dispatch();
    }
}
