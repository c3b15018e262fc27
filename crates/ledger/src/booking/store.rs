//! The only way in which a booking changes: load it, apply a transition, and save the result.

use std::sync::Arc;

use futures::future::BoxFuture;
use roomnight_domain::{
    booking::Booking,
    events::{Event, EventKind},
    payment::OperationKind,
    types::{Actor, BookingId, Caller, DomainError, HotelId, OperationId, Timestamp},
};
use roomnight_telemetry::{counter, metric};
use sqlx::types::Json;

use super::{
    changeset::{BookingChange, Changeset, HoldPreconditions, compute_net_usage},
    idempotency::IdempotencyKeyRow,
    watch::Snapshot,
};
use crate::{
    AdmissionKey, Error, Ledger, Result,
    db::{Clock, Decoded, retry_on_conflict},
};

/// A transition's result: the id of the operation that it recorded, if it needs one.
pub(crate) type TransitionResult = Result<Option<OperationId>, DomainError>;
/// A command's transition. It runs once per attempt.
pub(crate) type CommandFn<'a> =
    dyn Fn(&mut Booking, &Actor, Timestamp) -> TransitionResult + Sync + 'a;
/// A transition that records no idempotency key. It runs once per attempt.
pub(crate) type UpdateFn<'a> =
    dyn Fn(&mut Booking, Timestamp) -> Result<(), DomainError> + Sync + 'a;
type ActivityFn<'a> = dyn Fn(&mut Booking, Timestamp) + Sync + 'a;

impl Ledger {
    /// Loads the booking as it is stored. It acquires no permit.
    pub fn load_booking(&self, id: BookingId) -> BoxFuture<'_, Result<Snapshot>> {
        Box::pin(async move {
            let row = sqlx::query!(
                r#"SELECT to_json(b) AS "booking!: Json<Decoded<Booking>>", now() AS "now!: jiff_sqlx::Timestamp"
            FROM booking_documents b WHERE (hotel_id, id) = ($1, $2)"#,
                id.hotel().0,
                id.to_string()
            );
            let row =
                row.fetch_optional(&self.pool).await?.ok_or(DomainError::NotFound("booking"))?;
            let booking = self.report_if_unreadable(row.booking.0).await?;
            Ok(self.watches.publish(booking, row.now.into()))
        })
    }

    /// Loads the booking for an activity, under its hotel's permit.
    pub async fn load_booking_with_permit(&self, id: BookingId) -> Result<Snapshot> {
        let _permit = self.admission.acquire_activity_permit(id.hotel()).await;
        self.load_booking(id).await
    }

    /// Returns a recent snapshot for an activity, and loads the booking only if there is none.
    pub async fn load_cached_booking(&self, id: BookingId) -> Result<Snapshot> {
        match self.watches.find_recent_snapshot(id) {
            Some(snapshot) => Ok(snapshot),
            None => self.load_booking_with_permit(id).await,
        }
    }

    /// Loads the booking, and first saves what has become due, such as the expiry of its hold.
    pub(crate) async fn load_and_expire_booking(&self, id: BookingId) -> Result<Snapshot> {
        self.update_booking(id, &|_, _| Ok(())).await
    }

    /// Loads the booking, applies `transition` and saves, with retries on conflict.
    pub(crate) fn update_booking<'a>(
        &'a self,
        id: BookingId,
        transition: &'a UpdateFn<'a>,
    ) -> BoxFuture<'a, Result<Snapshot>> {
        Box::pin(async move {
            let decide = |booking: &mut Booking, now| transition(booking, now).map(|()| None);
            retry_on_conflict(|| async {
                self.apply_and_save(&self.load_booking(id).await?, decide).await
            })
            .await
        })
    }

    pub async fn get_booking(&self, caller: &Caller, id: BookingId) -> Result<Booking> {
        Ok(Arc::unwrap_or_clone(self.get_snapshot(caller, id).await?.booking).redact_for(caller))
    }

    /// Returns the current booking with the database's time. It is not redacted for `caller`.
    pub async fn get_snapshot(&self, caller: &Caller, id: BookingId) -> Result<Snapshot> {
        let _permit = self.admission.acquire_permit(AdmissionKey::Hotel(id.hotel())).await?;
        let snapshot = self.load_and_expire_booking(id).await?;
        require_visible(caller, &snapshot.booking)?;
        Ok(snapshot)
    }

    /// Returns the booking that the operation `id` belongs to.
    pub async fn get_booking_of_operation(
        &self,
        caller: &Caller,
        id: OperationId,
    ) -> Result<Booking> {
        let permit = self.admission.acquire_permit(AdmissionKey::Hotel(id.hotel())).await?;
        let booking_id = sqlx::query_scalar!(
            "SELECT booking_id FROM operations WHERE (hotel_id, id) = ($1, $2)",
            id.hotel().0,
            id.to_string()
        );
        let booking_id = booking_id
            .fetch_optional(&self.pool)
            .await?
            .ok_or(DomainError::NotFound("operation"))?;
        drop(permit);
        self.get_booking(caller, booking_id.parse()?).await
    }

    /// Applies an activity's `transition`, and returns the booking as it is stored afterwards.
    pub async fn apply_activity_transition(
        &self,
        id: BookingId,
        transition: impl Fn(&mut Booking, Timestamp) + Sync,
    ) -> Result<Arc<Booking>> {
        self.apply_dyn_activity_transition(id, &transition).await
    }

    fn apply_dyn_activity_transition<'a>(
        &'a self,
        id: BookingId,
        transition: &'a ActivityFn<'a>,
    ) -> BoxFuture<'a, Result<Arc<Booking>>> {
        Box::pin(async move {
            let decide = |booking: &mut Booking, now| {
                transition(booking, now);
                Ok(None)
            };
            let _permit = self.admission.acquire_activity_permit(id.hotel()).await;
            // A successful save proves that the cached snapshot was current. If there is nothing to
            // save, there is no such proof, so the booking is loaded.
            if let Some(recent) = self.watches.find_recent_snapshot(id) {
                match self.apply_and_save(&recent, decide).await {
                    Ok(saved) if saved.booking.revision > recent.booking.revision => {
                        return Ok(saved.booking);
                    }
                    Err(error) if !matches!(error, Error::Conflict | Error::Refused(_)) => {
                        return Err(error);
                    }
                    _ => {}
                }
            }
            let attempt =
                || async { self.apply_and_save(&self.load_booking(id).await?, decide).await };
            Ok(self.retry_on_conflict_or_expired_holds(id.hotel(), attempt).await?.booking)
        })
    }

    /// Applies `transition` to `snapshot`, and saves the result with the idempotency key that
    /// `transition` returns.
    pub(crate) async fn apply_and_save<'k>(
        &self,
        snapshot: &Snapshot,
        transition: impl FnOnce(
            &mut Booking,
            Timestamp,
        ) -> Result<Option<IdempotencyKeyRow<'k>>, DomainError>,
    ) -> Result<Snapshot> {
        let (mut booking, now) = (Booking::clone(&snapshot.booking), snapshot.now());
        booking.apply_elapsed_time(now);
        let key = transition(&mut booking, now)?;
        self.extend_assignments(&mut booking, snapshot.booking.stay, now).await?;
        booking.schedule_due_work(now);
        if key.is_none() && booking == *snapshot.booking {
            return Ok(snapshot.clone());
        }
        booking.revision += 1;
        self.save(
            &[BookingChange { before: Some(&snapshot.booking), after: &booking }],
            key,
            None,
            now,
        )
        .await?;
        Ok(self.publish_saved_booking(booking, snapshot.clock))
    }

    /// Retries `attempt` after a conflict, or after releasing expired holds that blocked it.
    pub(crate) async fn retry_on_conflict_or_expired_holds<T, F: Future<Output = Result<T>>>(
        &self,
        hotel: HotelId,
        attempt: impl Fn() -> F,
    ) -> Result<T> {
        self.retry_after_expiring_holds(hotel, || retry_on_conflict(&attempt)).await
    }

    /// If `attempt` finds a night sold out and `hotel` has expired holds, releases them and retries
    /// once. So no sale depends on the background job that releases them.
    pub(crate) async fn retry_after_expiring_holds<T, F: Future<Output = Result<T>>>(
        &self,
        hotel: HotelId,
        attempt: impl Fn() -> F,
    ) -> Result<T> {
        match attempt().await {
            Err(error) if error.is_sold_out() && self.expire_hotel_holds(hotel).await? => {
                attempt().await
            }
            result => result,
        }
    }

    /// Writes `changes` to bookings of one hotel atomically. Fails with `Error::Conflict` unless
    /// each change is based on the stored revision.
    pub(crate) fn save<'a>(
        &'a self,
        changes: &'a [BookingChange<'a>],
        key: Option<IdempotencyKeyRow<'a>>,
        hold: Option<HoldPreconditions>,
        now: Timestamp,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let Some(first) = changes.first() else { return Ok(()) };
            let requested_operation = key.as_ref().and_then(|key| key.operation_id);
            let dry_run = self.check_confirmation(changes, key.is_some(), now).await?;
            // A dry run calls no payment provider, so it neither needs admission nor adds to the
            // backlog.
            if let Some(operation_id) = requested_operation
                && dry_run.is_none()
            {
                for change in changes {
                    self.backlog_cache
                        .admit_payment(&self.pool, change.after, operation_id, now)
                        .await?;
                }
            }
            let net_usage = compute_net_usage(changes);
            let mut changeset = Changeset::new(changes, &net_usage, key, now);
            changeset.hold = hold;
            let encoded = changeset.encode()?;
            if let Some(dry_run) = dry_run {
                return dry_run.execute(&self.pool, &encoded).await;
            }
            self.writer.save(first.after.id.hotel(), encoded).await?;
            if changeset.has_urgent_work {
                self.urgent_work.notify_one();
            }
            Ok(())
        })
    }

    /// Publishes a saved booking to the log, the metrics and this process's watchers.
    pub(crate) fn publish_saved_booking(&self, mut booking: Booking, clock: Clock) -> Snapshot {
        let events = std::mem::take(&mut booking.new_events);
        events.iter().for_each(|event| record_event_metric(&booking, event));
        let operation =
            events.iter().find_map(|event| event.operation_id).map(tracing::field::display);
        let events: Vec<_> = events.iter().map(|event| event.kind).collect();
        tracing::info!(booking = %booking.id, operation, status = %booking.status, ?events, "saved");
        self.watches.publish(booking, clock)
    }
}

/// Reports a booking that `caller` may not read as not found.
pub(crate) fn require_visible(caller: &Caller, booking: &Booking) -> Result<(), DomainError> {
    if caller.can_read_booking(&booking.hotel, booking.principal_id) {
        Ok(())
    } else {
        Err(DomainError::NotFound("booking"))
    }
}

/// Increments the metric for an event that this process has saved.
fn record_event_metric(booking: &Booking, event: &Event) {
    let operation = event.operation_id.and_then(|id| booking.find_operation(id));
    let name = match (event.kind, operation.map(|operation| operation.get_kind())) {
        (EventKind::Confirmed, _) => metric::BOOKINGS_CONFIRMED,
        (EventKind::Expired, _) => metric::HOLDS_EXPIRED,
        (
            EventKind::OperationFailed | EventKind::PaymentDeclined,
            Some(OperationKind::Modification),
        ) => metric::CHANGES_FAILED,
        _ => return,
    };
    counter!(name).increment(1);
}
