//! Reconciliation's activities: find the intents that have provider events, then reload each one
//! with its refunds and disputes.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use futures::future::join_all;
use roomnight_domain::{
    booking::{Booking, CaseDetails, CaseKind},
    events::EventKind,
    payment::{Intent, IntentDetails, IntentStatus, OperationState, ProviderEvent},
    types::{Amount, BookingId, Currency, DomainError, ProviderId, Timestamp},
};
use roomnight_ledger::{Ledger, WatchedIntent};
use roomnight_payments::{Error, Stripe};
use roomnight_telemetry::{counter, metric};
use serde::{Deserialize, Serialize};
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use crate::run_with_heartbeats;

/// How far each pass over the event list overlaps the previous one. It covers events that the
/// provider lists late, and clock skew between the provider and the database.
const EVENT_OVERLAP: Duration = Duration::from_secs(60);
const RECHECK_BATCH_SIZE: u16 = 20;

#[derive(Clone)]
pub struct ReconciliationActivities {
    pub ledger: Ledger,
    pub stripe: Stripe,
}

/// A change that reconciliation made, or a discrepancy that it reported.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub intent_id: ProviderId,
    pub booking_id: Option<BookingId>,
    /// The event that was added to the booking. `None` for a payment that the ledger does not know.
    pub event: Option<EventKind>,
    pub amount: Option<Amount>,
    pub currency: Currency,
}

/// The result of rechecking one batch of intents. Its field names are stored in workflow histories.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RecheckResult {
    pub intents: usize,
    pub findings: Vec<Finding>,
    /// The number of intents that were skipped because their booking has work in flight.
    pub deferred: usize,
    /// The intents that could not be read, each with its error.
    pub unread: BTreeMap<ProviderId, String>,
    /// The cursor for the next batch, or `None` if this batch was the last.
    pub next: Option<ProviderId>,
    /// Whether the batch started at the position that an earlier run saved.
    pub is_resumed: bool,
}

#[activities]
impl ReconciliationActivities {
    /// Enqueues the intents with pending refunds for a recheck. Returns the database's time.
    #[activity(name = "watch_pending_refunds")]
    pub async fn watch_pending_refunds(
        self: Arc<Self>,
        _: ActivityContext,
    ) -> Result<Timestamp, ActivityError> {
        Ok(self.ledger.enqueue_pending_refunds_for_recheck().await?)
    }

    /// Reads one page of the provider's events. Returns whether all events up to `target` are read.
    #[activity(name = "read_provider_events")]
    pub async fn read_provider_events(
        self: Arc<Self>,
        context: ActivityContext,
        target: Timestamp,
    ) -> Result<bool, ActivityError> {
        run_with_heartbeats(&context, self.read_event_page(target)).await
    }

    /// Rechecks one batch of the enqueued intents that are due. An error for one intent does not
    /// affect the others.
    #[activity(name = "recheck_intents")]
    pub async fn recheck_intents(
        self: Arc<Self>,
        context: ActivityContext,
        after: Option<ProviderId>,
    ) -> Result<RecheckResult, ActivityError> {
        run_with_heartbeats(&context, self.recheck_batch(after)).await
    }
}

impl ReconciliationActivities {
    async fn read_event_page(&self, target: Timestamp) -> crate::Result<bool> {
        let cursor = self.ledger.begin_or_resume_event_pass().await?;
        let since = cursor.read_through.and_then(|through| through.checked_sub(EVENT_OVERLAP).ok());
        let page = match self.stripe.list_events(since, cursor.last_event_id.as_ref()).await {
            // The provider no longer retains `last_event_id`, so the pass restarts.
            Err(Error::Rejected { .. } | Error::NotFound) if cursor.last_event_id.is_some() => {
                self.stripe.list_events(since, None).await
            }
            page => page,
        }?;
        let bookings = self
            .ledger
            .list_bookings_by_intent(page.items.iter().map(ProviderEvent::get_intent_id))
            .await?;
        self.ledger.enqueue_intents_for_recheck(&page.items, &bookings, false).await?;
        self.ledger.advance_event_cursor(&cursor, page.next.as_ref()).await?;
        Ok(page.next.is_none() && cursor.pass_started_at >= target)
    }

    async fn recheck_batch(&self, after: Option<ProviderId>) -> crate::Result<RecheckResult> {
        let resumed_after = match after {
            Some(_) => None,
            None => self.ledger.load_recheck_position().await?,
        };
        let position = after.as_ref().or(resumed_after.as_ref());
        let batch = self.ledger.list_due_intents(position, RECHECK_BATCH_SIZE).await?;
        let last = batch.last().filter(|_| batch.len() == usize::from(RECHECK_BATCH_SIZE));
        let next = last.map(|last| last.intent_id.clone());
        let mut summary =
            RecheckResult { next, is_resumed: resumed_after.is_some(), ..Default::default() };
        let results = join_all(batch.iter().map(|watched| self.recheck_object(watched))).await;
        for (watched, result) in batch.iter().zip(results) {
            match result {
                Ok(Some(findings)) => {
                    summary.intents += 1;
                    summary.findings.extend(findings);
                }
                Ok(None) => summary.deferred += 1,
                Err(error) => {
                    self.ledger.mark_intent_check_failed(watched).await?;
                    summary.unread.insert(watched.intent_id.clone(), error.to_string());
                }
            }
        }
        self.ledger.save_recheck_position(summary.next.as_ref()).await?;
        Ok(summary)
    }

    /// Reloads one intent with its refunds and disputes, and updates the ledger to match. Returns
    /// `None` if its booking has work in flight, in which case the intent stays enqueued.
    pub async fn recheck_object(
        &self,
        watched: &WatchedIntent,
    ) -> anyhow::Result<Option<Vec<Finding>>> {
        match self.stripe.find_intent_id(&watched.intent_id).await {
            Ok(Some(intent_id)) if intent_id == watched.intent_id => {
                return self.recheck_intent(watched).await;
            }
            // A thin event named a refund or a dispute, so enqueue its intent instead.
            Ok(Some(intent_id)) => {
                self.ledger
                    .enqueue_intents_for_recheck(&[ProviderEvent::Thin(intent_id)], &[], true)
                    .await?
            }
            Ok(None) | Err(Error::NotFound) => {}
            Err(error) => return Err(error.into()),
        }
        self.ledger.mark_intent_checked(watched, false).await?;
        Ok(Some(Vec::new()))
    }

    async fn recheck_intent(
        &self,
        watched: &WatchedIntent,
    ) -> anyhow::Result<Option<Vec<Finding>>> {
        let stored_booking = self.ledger.list_bookings_by_intent([&watched.intent_id]).await?.pop();
        if stored_booking.as_ref().is_some_and(Booking::has_unfinished_operations) {
            return Ok(None);
        }
        let intent = match self.stripe.get_intent(&watched.intent_id).await {
            Ok(intent) if stored_booking.is_some() || intent.metadata.is_some() => intent,
            // The payment belongs to another application on the same account.
            Ok(_) | Err(Error::NotFound) => {
                self.ledger.mark_intent_checked(watched, false).await?;
                return Ok(Some(Vec::new()));
            }
            Err(error) => return Err(error.into()),
        };
        let booking_id = stored_booking
            .map(|booking| booking.id)
            .or(intent.metadata.and_then(|tag| tag.booking_id));
        let details = self.stripe.get_intent_details(intent).await?;
        let new_finding = |event, amount| Finding {
            intent_id: watched.intent_id.clone(),
            booking_id,
            event,
            amount,
            currency: details.intent.currency,
        };

        let (booking, mut findings) = match self.apply_intent_details(booking_id, &details).await? {
            ApplyResult::Deferred => return Ok(None),
            ApplyResult::NoBooking => (None, Vec::new()),
            ApplyResult::Applied(booking, events) => (
                Some(booking),
                events.into_iter().map(|(kind, amount)| new_finding(Some(kind), amount)).collect(),
            ),
        };
        let booking = booking.as_deref();
        let is_known = booking
            .is_some_and(|booking| booking.find_payment_by_intent(&watched.intent_id).is_some());
        let mut is_open =
            booking.is_some_and(|booking| booking.is_awaiting_provider(&watched.intent_id));
        if is_known || !details.get_outstanding_amount().is_positive() {
            self.ledger.close_case(CaseKind::UnknownPayment, watched.intent_id.as_str()).await?;
        } else if booking.is_some_and(|booking| is_orphaned_authorization(booking, &details.intent))
        {
            is_open = self.stripe.cancel_intent(&watched.intent_id).await?.intent.status
                != IntentStatus::Canceled;
            findings.extend(
                (!is_open).then(|| {
                    new_finding(Some(EventKind::PaymentVoided), Some(details.intent.amount))
                }),
            );
        } else if self.ledger.open_case(CaseDetails::for_unknown_payment(&details)).await? {
            findings.push(new_finding(None, Some(details.get_outstanding_amount())));
        }
        // The progress of a refund that Roomnight sent is expected, and is not a discrepancy.
        let discrepancies = findings.iter().filter(|finding| {
            !matches!(finding.event, Some(EventKind::RefundAccepted | EventKind::RefundSucceeded))
        });
        counter!(metric::RECONCILIATION_DISCREPANCIES).increment(discrepancies.count() as u64);
        self.ledger.mark_intent_checked(watched, is_open).await?;
        Ok(Some(findings))
    }

    async fn apply_intent_details(
        &self,
        booking_id: Option<BookingId>,
        details: &IntentDetails,
    ) -> anyhow::Result<ApplyResult> {
        let Some(id) = booking_id else { return Ok(ApplyResult::NoBooking) };
        // The ledger reruns a transition after a conflict. The last run is the one that was saved.
        let last_result = Mutex::new(None);
        let reconcile = |booking: &mut Booking, now| {
            let is_applied = booking.reconcile(details, now);
            let events =
                booking.new_events.iter().map(|event| (event.kind, event.amount)).collect();
            *last_result.lock().unwrap_or_else(PoisonError::into_inner) =
                is_applied.then_some(events);
        };
        match self.ledger.apply_activity_transition(id, reconcile).await {
            Ok(booking) => Ok(last_result
                .into_inner()?
                .map_or(ApplyResult::Deferred, |events| ApplyResult::Applied(booking, events))),
            Err(roomnight_ledger::Error::Refused(DomainError::NotFound(_))) => {
                Ok(ApplyResult::NoBooking)
            }
            Err(error) => Err(error.into()),
        }
    }
}

enum ApplyResult {
    Applied(Arc<Booking>, Vec<(EventKind, Option<Amount>)>),
    Deferred,
    NoBooking,
}

/// Whether `intent` still authorizes money on a guest's card for an operation that has failed.
fn is_orphaned_authorization(booking: &Booking, intent: &Intent) -> bool {
    let operation = intent.metadata.and_then(|tag| booking.find_operation(tag.operation_id?));
    intent.status == IntentStatus::Authorized
        && operation.is_some_and(|operation| operation.state == OperationState::Failed)
}
