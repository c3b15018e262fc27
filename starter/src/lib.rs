//! Roomnight as a library: record an operation, start its workflow, and await its outcome.
//!
//! Every command first records its request in the ledger. From then on the operation will finish
//! even if this process or Temporal fails, and repeating the call with the same idempotency key
//! returns its current result. Quotes and reads start no workflow, and are methods of the
//! [`Ledger`] that [`Starter::ledger`] returns. A worker (`roomnight serve`) must be running.
//!
//! `examples/book.rs` books a room from start to finish:
//!
//! ```no_run
#![doc = include_str!("../examples/book.rs")]
//! ```
//!
//! This crate may depend on `workflows`, `ledger` and `domain`.

mod dispatch;
pub mod domain;
mod runs;
mod search_attributes;
mod temporal;

use std::{sync::Arc, time::Duration};

use roomnight_domain::{
    booking::{
        AssignmentRequest, Booking, BookingRequest, CancellationRequest, Goodwill,
        ModificationRequest, PaymentRequest, RefundSettlement, RoomSwapRequest, StayRequest,
    },
    payment::{Operation, ProviderEvent},
    types::{BookingId, Caller, IdempotencyKey, LongText, OperationId, QuoteId, RefundId},
};
use roomnight_ledger::{CommandResult, Confirmation, Result};
pub use roomnight_ledger::{Error, Ledger};
pub use roomnight_workflows::{Finding, ReconciliationReport};
pub use runs::BookingRun;
pub use temporal::{ExecutionMode, Temporal, TemporalCall, TemporalError};

/// The context of a command: the caller, the idempotency key, and how long to wait for the result.
#[derive(Debug, Clone)]
pub struct Call {
    pub caller: Caller,
    pub key: IdempotencyKey,
    pub wait: Duration,
}

impl Call {
    pub const DEFAULT_WAIT: Duration = Duration::from_secs(10);

    pub fn new(caller: Caller, key: IdempotencyKey) -> Self {
        Self { caller, key, wait: Self::DEFAULT_WAIT }
    }
}

/// The state of a command when its call returns.
#[derive(Debug, Clone)]
pub struct OperationResult {
    /// The booking's current state.
    pub booking: Arc<Booking>,
    operation_id: Option<OperationId>,
    /// Whether the idempotency key had already been used for this request.
    pub is_replay: bool,
}

impl OperationResult {
    /// The command's operation, or `None` if it needed no workflow. The operation is still pending
    /// if [`Call::wait`] elapsed or the guest must act: see [`Booking::get_redirect_url`].
    pub fn operation(&self) -> Option<&Operation> {
        self.booking.find_operation(self.operation_id?)
    }
}

impl From<CommandResult> for OperationResult {
    fn from(CommandResult { snapshot, operation_id, is_replay }: CommandResult) -> Self {
        Self { booking: snapshot.booking, operation_id, is_replay }
    }
}

/// The entry point for commands on bookings. Clones share their connections and queues.
#[derive(Clone)]
pub struct Starter {
    ledger: Ledger,
    temporal: Temporal,
    queues: dispatch::Queues,
}

impl Starter {
    /// Must be called within a Tokio runtime, on which it spawns the tasks that start workflows.
    pub fn new(ledger: Ledger, temporal: Temporal) -> Self {
        Self { queues: dispatch::Queues::start(&ledger, &temporal), ledger, temporal }
    }

    /// Returns a handle whose commands are saved only if they satisfy `confirmation`.
    pub fn with_confirmation(&self, confirmation: Arc<Confirmation>) -> Self {
        Self { ledger: self.ledger.with_confirmation(confirmation), ..self.clone() }
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub fn temporal(&self) -> &Temporal {
        &self.temporal
    }

    /// Holds a quote's rooms. It starts no workflow.
    pub async fn hold(&self, call: &Call, quote_id: QuoteId) -> Result<OperationResult> {
        self.finish_command(call, self.ledger.hold(&call.caller, &call.key, quote_id).await?).await
    }

    /// Pays for a hold, or holds and pays for a quote.
    pub async fn book(&self, call: &Call, request: &BookingRequest) -> Result<OperationResult> {
        self.finish_command(call, self.ledger.book(&call.caller, &call.key, request).await?).await
    }

    /// Succeeds once the inventory is released. Any refund follows as a separate operation.
    pub async fn cancel(
        &self,
        call: &Call,
        id: BookingId,
        request: &CancellationRequest,
    ) -> Result<OperationResult> {
        self.finish_command(call, self.ledger.cancel(&call.caller, &call.key, id, request).await?)
            .await
    }

    /// Applies a change that was quoted with the booking's id.
    pub async fn modify(
        &self,
        call: &Call,
        id: BookingId,
        request: &ModificationRequest,
    ) -> Result<OperationResult> {
        self.finish_command(call, self.ledger.modify(&call.caller, &call.key, id, request).await?)
            .await
    }

    /// Pays toward the balance, or saves another card.
    pub async fn pay_balance(
        &self,
        call: &Call,
        id: BookingId,
        request: &PaymentRequest,
    ) -> Result<OperationResult> {
        self.finish_command(
            call,
            self.ledger.pay_balance(&call.caller, &call.key, id, request).await?,
        )
        .await
    }

    /// Takes effect immediately, as do [`Self::check_out`] and [`Self::no_show`]. The result's
    /// operation, if any, charges the saved card the amount that became due.
    pub async fn check_in(
        &self,
        call: &Call,
        id: BookingId,
        request: &StayRequest,
    ) -> Result<OperationResult> {
        self.finish_command(call, self.ledger.check_in(&call.caller, &call.key, id, request).await?)
            .await
    }

    pub async fn check_out(
        &self,
        call: &Call,
        id: BookingId,
        request: &StayRequest,
    ) -> Result<OperationResult> {
        self.finish_command(
            call,
            self.ledger.check_out(&call.caller, &call.key, id, request).await?,
        )
        .await
    }

    pub async fn no_show(
        &self,
        call: &Call,
        id: BookingId,
        request: &StayRequest,
    ) -> Result<OperationResult> {
        self.finish_command(call, self.ledger.no_show(&call.caller, &call.key, id, request).await?)
            .await
    }

    /// Refunds an amount as goodwill.
    pub async fn refund(
        &self,
        call: &Call,
        id: BookingId,
        goodwill: &Goodwill,
    ) -> Result<OperationResult> {
        self.finish_command(call, self.ledger.refund(&call.caller, &call.key, id, goodwill).await?)
            .await
    }

    /// Sends a failed refund again.
    pub async fn retry_refund(
        &self,
        call: &Call,
        id: BookingId,
        refund: RefundId,
    ) -> Result<OperationResult> {
        self.finish_command(
            call,
            self.ledger.retry_refund(&call.caller, &call.key, id, refund).await?,
        )
        .await
    }

    /// Records that a failed refund was paid outside the provider. It starts no workflow.
    pub async fn settle_refund(
        &self,
        call: &Call,
        id: BookingId,
        refund: RefundId,
        settlement: &RefundSettlement,
    ) -> Result<OperationResult> {
        let Call { caller, key, .. } = call;
        self.finish_command(
            call,
            self.ledger.settle_refund(caller, key, id, refund, settlement).await?,
        )
        .await
    }

    /// Lowers the balance due without moving money. It starts no workflow.
    pub async fn credit(
        &self,
        call: &Call,
        id: BookingId,
        goodwill: &Goodwill,
    ) -> Result<OperationResult> {
        self.finish_command(call, self.ledger.credit(&call.caller, &call.key, id, goodwill).await?)
            .await
    }

    /// Assigns physical rooms to a booking. It starts no workflow.
    pub async fn assign_rooms(
        &self,
        call: &Call,
        id: BookingId,
        request: &AssignmentRequest,
    ) -> Result<OperationResult> {
        self.finish_command(
            call,
            self.ledger.assign_rooms(&call.caller, &call.key, id, request).await?,
        )
        .await
    }

    /// Swaps physical rooms with another booking. It starts no workflow.
    pub async fn swap_rooms(
        &self,
        call: &Call,
        id: BookingId,
        request: &RoomSwapRequest,
    ) -> Result<OperationResult> {
        self.finish_command(
            call,
            self.ledger.swap_rooms(&call.caller, &call.key, id, request).await?,
        )
        .await
    }

    /// Adds a staff note to the history of a booking. It starts no workflow.
    pub async fn add_note(
        &self,
        call: &Call,
        id: BookingId,
        note: &LongText,
    ) -> Result<OperationResult> {
        self.finish_command(call, self.ledger.add_note(&call.caller, &call.key, id, note).await?)
            .await
    }

    /// Dispatches and awaits the command's operation, if any, and redacts the booking for the
    /// caller.
    async fn finish_command(
        &self,
        call: &Call,
        command_result: CommandResult,
    ) -> Result<OperationResult> {
        let mut outcome = self.wait_for_result(call, command_result).await;
        // Only refunds have fields to redact, so a checkout avoids cloning the booking.
        if !outcome.booking.refunds.is_empty() {
            outcome.booking = Arc::unwrap_or_clone(outcome.booking).redact_for(&call.caller).into();
        }
        Ok(outcome)
    }

    async fn wait_for_result(&self, call: &Call, command_result: CommandResult) -> OperationResult {
        let booking = &command_result.snapshot.booking;
        let Some(operation) = command_result.operation_id.and_then(|id| booking.find_operation(id))
        else {
            return command_result.into();
        };
        let mut watch = self.ledger.watch_booking(&command_result.snapshot);
        if !command_result.is_replay {
            self.dispatch(
                booking.to_operation_ref(operation.id),
                operation.get_kind(),
                booking.hotel.clone(),
            );
        }
        let is_ready = |booking: &Booking| {
            booking.find_operation(operation.id).is_none_or(|operation| !operation.is_pending())
                || booking.get_redirect_url(operation.id).is_some()
        };
        let booking = watch.wait_until(call.wait, is_ready).await;
        OperationResult { booking, ..command_result.into() }
    }

    /// Handles a verified webhook event. Its payload is not trusted to be current: it only causes
    /// the object to be read from the provider again.
    pub async fn handle_provider_event(&self, event: ProviderEvent) -> Result<()> {
        if matches!(event, ProviderEvent::Intent(_) | ProviderEvent::Thin(_))
            && let Some((id, is_waiting)) =
                self.ledger.find_paying_operation(event.get_intent_id()).await?
        {
            // A signal that arrives during a workflow's last task makes that task run again, so
            // only a workflow that is known to be waiting is signalled.
            if is_waiting {
                self.temporal.send_wake_signal(id).await;
            }
            return Ok(());
        }
        let bookings = self.ledger.list_bookings_by_intent([event.get_intent_id()]).await?;
        self.ledger.enqueue_intents_for_recheck(&[event], &bookings, true).await
    }
}
