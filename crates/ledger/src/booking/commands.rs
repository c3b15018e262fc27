//! Commands on a booking. Each authorizes the caller, and then writes its idempotency key, its
//! transition and its operation in one save. None of them starts a workflow.

use std::sync::Arc;

use futures::future::BoxFuture;
use roomnight_domain::{
    booking::{
        Booking, BookingRequest, CancellationPrice, CancellationRequest, Goodwill, GuestEdit,
        ModificationRequest, RefundSettlement,
    },
    types::{
        Actor, BookingId, Caller, DomainError, IdempotencyKey, LongText, Permission, QuoteId,
        RefundId, Timestamp,
    },
};
use serde::Serialize;

use super::{
    idempotency::{CommandResult, IdempotencyRecord},
    store::{CommandFn, TransitionResult, require_visible},
    watch::Snapshot,
};
use crate::{AdmissionKey, Ledger, Result};

impl Ledger {
    pub async fn hold(
        &self,
        caller: &Caller,
        key: &IdempotencyKey,
        quote_id: QuoteId,
    ) -> Result<CommandResult> {
        let record =
            IdempotencyRecord::new(caller, key, quote_id.hotel(), "holds".into(), &quote_id);
        let mut command_result =
            self.create_hold(caller, &record, quote_id, &|_, _, _| Ok(None)).await?;
        if command_result.is_replay {
            let booking = Arc::unwrap_or_clone(command_result.snapshot.booking);
            command_result.snapshot.booking = booking.redact_for(caller).into();
        }
        Ok(command_result)
    }

    pub async fn release(&self, caller: &Caller, id: BookingId) -> Result<Booking> {
        self.edit_booking(caller, id, |booking, actor, now| booking.release_hold(actor, now)).await
    }

    pub async fn edit_guests(
        &self,
        caller: &Caller,
        id: BookingId,
        edit: &GuestEdit,
    ) -> Result<Booking> {
        let apply_edit =
            |booking: &mut Booking, actor: &Actor, now| booking.edit_guests(edit, actor, now);
        self.edit_booking_with_request(caller, id, edit, apply_edit).await
    }

    pub async fn book(
        &self,
        caller: &Caller,
        key: &IdempotencyKey,
        request: &BookingRequest,
    ) -> Result<CommandResult> {
        let record = |hotel| IdempotencyRecord::new(caller, key, hotel, "bookings".into(), request);
        let pay = |booking: &mut Booking, actor: &Actor, now| {
            booking.pay_for_hold(request, actor, now).map(Some)
        };
        match (request.hold_id, request.quote_id) {
            (Some(id), None) => {
                self.run_command_with_record(caller, &record(id.hotel()), id, &pay).await
            }
            (None, Some(id)) => self.create_hold(caller, &record(id.hotel()), id, &pay).await,
            _ => Err(DomainError::invalid("hold_id", "give either hold_id or quote_id").into()),
        }
    }

    pub async fn preview_cancellation(
        &self,
        caller: &Caller,
        id: BookingId,
        request: &CancellationRequest,
    ) -> Result<CancellationPrice> {
        let _permit = self.admission.acquire_permit(AdmissionKey::Hotel(id.hotel())).await?;
        let snapshot = self.load_and_expire_booking(id).await?;
        require_visible(caller, &snapshot.booking)?;
        Ok(snapshot.booking.preview_cancellation(request, snapshot.now())?)
    }

    pub async fn cancel(
        &self,
        caller: &Caller,
        key: &IdempotencyKey,
        id: BookingId,
        request: &CancellationRequest,
    ) -> Result<CommandResult> {
        if request.waives_penalty() {
            caller.require_permission(Permission::Support)?;
        }
        let cancel = |booking: &mut Booking, actor: &Actor, now| {
            booking.request_cancellation(request, actor, now)
        };
        self.run_command(caller, key, id, "cancellation", request, cancel).await
    }

    pub async fn modify(
        &self,
        caller: &Caller,
        key: &IdempotencyKey,
        id: BookingId,
        request: &ModificationRequest,
    ) -> Result<CommandResult> {
        let permit = self.admission.acquire_permit(AdmissionKey::Hotel(id.hotel())).await?;
        let quote = self.find_quote(request.quote_id).await?;
        let quote = quote.filter(|quote| caller.can_read_booking(&quote.hotel, quote.principal_id));
        let catalogue = match &quote {
            Some(quote) => Some(self.load_quote_catalogue(quote).await?),
            None => None,
        };
        drop(permit);
        let modify = |booking: &mut Booking, actor: &Actor, now| {
            let (quote, catalogue) =
                quote.as_ref().zip(catalogue.as_ref()).ok_or(DomainError::NotFound("quote"))?;
            let id = booking.request_modification(quote, request, actor, now)?;
            catalogue.require_allowed(quote, Some(booking)).map(|()| Some(id))
        };
        self.run_command(caller, key, id, "modifications", request, modify).await
    }

    pub async fn refund(
        &self,
        caller: &Caller,
        key: &IdempotencyKey,
        id: BookingId,
        goodwill: &Goodwill,
    ) -> Result<CommandResult> {
        caller.require_permission(Permission::Support)?;
        let refund = |booking: &mut Booking, actor: &Actor, now| {
            booking.request_goodwill_refund(goodwill, actor, now).map(Some)
        };
        self.run_command(caller, key, id, "refunds", goodwill, refund).await
    }

    pub async fn credit(
        &self,
        caller: &Caller,
        key: &IdempotencyKey,
        id: BookingId,
        goodwill: &Goodwill,
    ) -> Result<CommandResult> {
        caller.require_permission(Permission::Support)?;
        let credit = |booking: &mut Booking, actor: &Actor, now| {
            booking.apply_goodwill_credit(goodwill, actor, now).map(|()| None)
        };
        self.run_command(caller, key, id, "credits", goodwill, credit).await
    }

    pub async fn retry_refund(
        &self,
        caller: &Caller,
        key: &IdempotencyKey,
        id: BookingId,
        refund: RefundId,
    ) -> Result<CommandResult> {
        caller.require_permission(Permission::Support)?;
        let retry = |booking: &mut Booking, actor: &Actor, now| {
            booking.retry_refund(refund, actor, now).map(Some)
        };
        self.run_command(caller, key, id, &format!("refunds/{refund}/retry"), &(), retry).await
    }

    pub async fn settle_refund(
        &self,
        caller: &Caller,
        key: &IdempotencyKey,
        id: BookingId,
        refund: RefundId,
        settlement: &RefundSettlement,
    ) -> Result<CommandResult> {
        caller.require_permission(Permission::Support)?;
        let settle = |booking: &mut Booking, actor: &Actor, now| {
            booking.settle_refund(refund, settlement, actor, now).map(|()| None)
        };
        self.run_command(caller, key, id, &format!("refunds/{refund}/settle"), settlement, settle)
            .await
    }

    /// Adds `note` to a booking's history.
    pub async fn add_note(
        &self,
        caller: &Caller,
        key: &IdempotencyKey,
        id: BookingId,
        note: &LongText,
    ) -> Result<CommandResult> {
        caller.require_permission(Permission::Support)?;
        let add = |booking: &mut Booking, actor: &Actor, now| {
            booking.add_note(note, actor, now);
            Ok(None)
        };
        self.run_command(caller, key, id, "notes", note, add).await
    }

    pub(crate) async fn run_command(
        &self,
        caller: &Caller,
        key: &IdempotencyKey,
        id: BookingId,
        action: &str,
        request: &impl Serialize,
        transition: impl Fn(&mut Booking, &Actor, Timestamp) -> TransitionResult + Sync,
    ) -> Result<CommandResult> {
        let record = IdempotencyRecord::for_booking(caller, key, id, action, request);
        self.run_command_with_record(caller, &record, id, &transition).await
    }

    fn run_command_with_record<'a>(
        &'a self,
        caller: &'a Caller,
        record: &'a IdempotencyRecord<'a>,
        id: BookingId,
        transition: &'a CommandFn<'a>,
    ) -> BoxFuture<'a, Result<CommandResult>> {
        Box::pin(async move {
            let apply_transition =
                |booking: &mut Booking, (), actor: &Actor, now| transition(booking, actor, now);
            self.run_command_with_context(
                caller,
                record,
                id,
                |_| async { Ok(()) },
                apply_transition,
            )
            .await
        })
    }

    /// Runs a command whose transition needs more than the booking. `load_context` loads that data
    /// again for each attempt.
    pub(crate) async fn run_command_with_context<T, F: Future<Output = Result<T>>>(
        &self,
        caller: &Caller,
        record: &IdempotencyRecord<'_>,
        id: BookingId,
        load_context: impl Fn(Snapshot) -> F,
        transition: impl Fn(&mut Booking, T, &Actor, Timestamp) -> TransitionResult,
    ) -> Result<CommandResult> {
        let attempt = || async {
            let snapshot = self.load_booking(id).await?;
            require_visible(caller, &snapshot.booking)?;
            let (context, mut operation_id) = (load_context(snapshot.clone()).await?, None);
            let apply_transition = |booking: &mut Booking, now| {
                operation_id = transition(booking, context, &caller.actor(), now)?;
                if let Some(note) = self.confirmation.as_ref().and_then(|it| it.note.as_ref()) {
                    booking.add_note(note, &caller.actor(), now);
                }
                Ok(Some(record.to_row(id, operation_id)))
            };
            let snapshot = self.apply_and_save(&snapshot, apply_transition).await?;
            Ok(CommandResult { snapshot, operation_id, is_replay: false })
        };
        let _permit = self.admission.acquire_permit(AdmissionKey::Hotel(id.hotel())).await?;
        self.run_idempotently(record, attempt).await
    }

    /// Runs a command that is idempotent in itself, and so needs no idempotency key.
    pub(crate) async fn edit_booking(
        &self,
        caller: &Caller,
        id: BookingId,
        transition: impl Fn(&mut Booking, &Actor, Timestamp) -> Result<(), DomainError> + Sync,
    ) -> Result<Booking> {
        self.edit_booking_with_request(caller, id, &(), transition).await
    }

    /// If the handle has a `Confirmation`, records its idempotency key with the hash of `request`.
    async fn edit_booking_with_request(
        &self,
        caller: &Caller,
        id: BookingId,
        request: &impl Serialize,
        transition: impl Fn(&mut Booking, &Actor, Timestamp) -> Result<(), DomainError> + Sync,
    ) -> Result<Booking> {
        let snapshot = if let Some(confirmation) = &self.confirmation {
            let apply_transition = |booking: &mut Booking, actor: &Actor, now| {
                transition(booking, actor, now).map(|()| None)
            };
            self.run_command(caller, &confirmation.key, id, "edits", request, apply_transition)
                .await?
                .snapshot
        } else {
            let apply_transition = |booking: &mut Booking, now| {
                require_visible(caller, booking)?;
                transition(booking, &caller.actor(), now)
            };
            let _permit = self.admission.acquire_permit(AdmissionKey::Hotel(id.hotel())).await?;
            self.update_booking(id, &apply_transition).await?
        };
        Ok(Arc::unwrap_or_clone(snapshot.booking).redact_for(caller))
    }
}
