//! In-process notification of booking changes, for the requests that wait for them. It only
//! shortens waits and avoids reads: the database remains the authority.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use roomnight_domain::{
    booking::Booking,
    types::{BookingId, Timestamp},
};
use sqlx::types::Json;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use crate::{
    Ledger, Result,
    db::{Clock, Decoded},
};

/// An older snapshot is reloaded before use. Using a younger one is equivalent to stalling for that
/// long after a load, which every transition must tolerate anyway.
const SNAPSHOT_TTL: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// A poll that takes longer is assumed to be on a dead connection.
const POLL_TIMEOUT: Duration = Duration::from_secs(2);

/// A booking as it was stored at some instant of the database's clock.
#[derive(Debug, Clone)]
pub struct Snapshot {
    pub booking: Arc<Booking>,
    pub(crate) clock: Clock,
}

impl Snapshot {
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }
}

#[derive(Default)]
pub(crate) struct WatchRegistry {
    bookings: Mutex<HashMap<BookingId, watch::Sender<Snapshot>>>,
    /// The one watcher that polls for all bookings holds this lock.
    last_poll: tokio::sync::Mutex<Option<Instant>>,
}

impl WatchRegistry {
    fn lock(&self) -> MutexGuard<'_, HashMap<BookingId, watch::Sender<Snapshot>>> {
        self.bookings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn publish(&self, booking: Booking, clock: Clock) -> Snapshot {
        let snapshot = Snapshot { booking: Arc::new(booking), clock };
        if let Some(watched) = self.lock().get(&snapshot.booking.id) {
            send_if_current(watched, &snapshot);
        }
        snapshot
    }

    pub(crate) fn find_recent_snapshot(&self, id: BookingId) -> Option<Snapshot> {
        let snapshot = self.lock().get(&id)?.borrow().clone();
        (snapshot.clock.elapsed() < SNAPSHOT_TTL).then_some(snapshot)
    }
}

fn send_if_current(watched: &watch::Sender<Snapshot>, snapshot: &Snapshot) {
    watched.send_if_modified(|known| {
        let is_newer = snapshot.booking.revision > known.booking.revision;
        if is_newer || snapshot.booking.revision == known.booking.revision {
            *known = snapshot.clone();
        }
        is_newer
    });
}

/// A subscription to one booking's changes, which ends when it is dropped.
pub struct Watch {
    ledger: Ledger,
    id: BookingId,
    receiver: watch::Receiver<Snapshot>,
}

impl Ledger {
    pub fn watch_booking(&self, snapshot: &Snapshot) -> Watch {
        let id = snapshot.booking.id;
        let mut watches = self.watches.lock();
        let watched = watches.entry(id).or_insert_with(|| watch::Sender::new(snapshot.clone()));
        send_if_current(watched, snapshot);
        Watch { ledger: self.clone(), id, receiver: watched.subscribe() }
    }

    /// Polls for other processes' saves, and never returns. One watcher at a time polls for all.
    async fn poll_watched_bookings(&self) {
        loop {
            sleep(POLL_INTERVAL).await;
            let Ok(mut last_poll) = self.watches.last_poll.try_lock() else { continue };
            if last_poll.is_some_and(|at| at.elapsed() < POLL_INTERVAL) {
                continue;
            }
            *last_poll = Some(Instant::now());
            let read = timeout(POLL_TIMEOUT, self.reload_watched_bookings()).await;
            if let Err(error) = read.unwrap_or_else(|elapsed| Err(elapsed.into())) {
                tracing::warn!(%error, "polling the watched bookings failed");
            }
        }
    }

    /// Publishes the watched bookings that have changed.
    async fn reload_watched_bookings(&self) -> Result<()> {
        let known = |(id, watched): (&BookingId, &watch::Sender<Snapshot>)| {
            (id.hotel().0, id.to_string(), watched.borrow().booking.revision)
        };
        let (hotels, ids, revisions): (Vec<_>, Vec<_>, Vec<_>) =
            self.watches.lock().iter().map(known).collect();
        let changed = sqlx::query!(
            r#"SELECT to_json(b) AS "booking!: Json<Decoded<Booking>>", now() AS "now!: jiff_sqlx::Timestamp"
            FROM unnest($1::int[], $2::text[], $3::int[]) known (hotel_id, id, revision), LATERAL (
                SELECT * FROM booking_documents
                WHERE (hotel_id, id) = (known.hotel_id, known.id) AND revision > known.revision OFFSET 0
            ) b"#,
            &hotels,
            &ids,
            &revisions
        );
        for row in changed.fetch_all(&self.pool).await? {
            if let Ok(booking) = self.report_if_unreadable(row.booking.0).await {
                self.watches.publish(booking, row.now.into());
            }
        }
        Ok(())
    }
}

impl Watch {
    /// Returns the booking as soon as it satisfies `condition`, or as it is after `wait_timeout`.
    pub async fn wait_until(
        &mut self,
        wait_timeout: Duration,
        condition: impl Fn(&Booking) -> bool,
    ) -> Arc<Booking> {
        let waiting = async {
            tokio::select! {
                _ = self.receiver.wait_for(|snapshot| condition(&snapshot.booking)) => {}
                () = self.ledger.poll_watched_bookings() => {}
            }
        };
        // A timeout is not an error: the caller reports the operation as pending.
        let _: Result<(), _> = timeout(wait_timeout, waiting).await;
        self.receiver.borrow().booking.clone()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut watches = self.ledger.watches.lock();
        // Unsubscribe under the lock, so that exactly one of several watchers finds no receiver
        // left.
        let detached = watch::Sender::new(self.receiver.borrow().clone()).subscribe();
        drop(std::mem::replace(&mut self.receiver, detached));
        if watches.get(&self.id).is_some_and(|watched| watched.receiver_count() == 0) {
            watches.remove(&self.id);
        }
    }
}
