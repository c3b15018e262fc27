//! Commands during a stay: paying the balance, check-in, check-out, no-show and room assignment.

use futures::future::BoxFuture;
use roomnight_domain::{
    booking::{AssignmentRequest, Booking, PaymentRequest, StayRequest},
    types::{Actor, BookingId, Caller, IdempotencyKey, Permission},
};

use super::{
    idempotency::{CommandResult, IdempotencyRecord},
    watch::Snapshot,
};
use crate::{Ledger, Result};

impl Ledger {
    pub fn pay_balance<'a>(
        &'a self,
        caller: &'a Caller,
        key: &'a IdempotencyKey,
        id: BookingId,
        request: &'a PaymentRequest,
    ) -> BoxFuture<'a, Result<CommandResult>> {
        Box::pin(async move {
            if request.external {
                caller.require_permission(Permission::Support)?;
            }
            let rate = |it: Snapshot| async move {
                self.find_payment_exchange_rate(&it.booking, request).await
            };
            let record = IdempotencyRecord::for_booking(caller, key, id, "payments", request);
            self.run_command_with_context(caller, &record, id, rate, |booking, rate, actor, now| {
                booking.pay_balance(request, rate, actor, now)
            })
            .await
        })
    }

    pub fn check_in<'a>(
        &'a self,
        caller: &'a Caller,
        key: &'a IdempotencyKey,
        id: BookingId,
        request: &'a StayRequest,
    ) -> BoxFuture<'a, Result<CommandResult>> {
        Box::pin(async move {
            caller.require_permission(Permission::Support)?;
            let record = IdempotencyRecord::for_booking(caller, key, id, "check-in", request);
            let rack = |snapshot: Snapshot| async move {
                self.load_rack_for_request(&snapshot.booking, &AssignmentRequest::default()).await
            };
            self.run_command_with_context(caller, &record, id, rack, |booking, rack, actor, now| {
                booking.check_in(request, &rack, actor, now)
            })
            .await
        })
    }

    pub async fn check_out(
        &self,
        caller: &Caller,
        key: &IdempotencyKey,
        id: BookingId,
        request: &StayRequest,
    ) -> Result<CommandResult> {
        caller.require_permission(Permission::Support)?;
        let leave =
            |booking: &mut Booking, actor: &Actor, now| booking.check_out(request, actor, now);
        self.run_command(caller, key, id, "check-out", request, leave).await
    }

    pub async fn no_show(
        &self,
        caller: &Caller,
        key: &IdempotencyKey,
        id: BookingId,
        request: &StayRequest,
    ) -> Result<CommandResult> {
        caller.require_permission(Permission::Support)?;
        let mark =
            |booking: &mut Booking, actor: &Actor, now| booking.mark_no_show(request, actor, now);
        self.run_command(caller, key, id, "no-show", request, mark).await
    }

    pub fn assign_rooms<'a>(
        &'a self,
        caller: &'a Caller,
        key: &'a IdempotencyKey,
        id: BookingId,
        request: &'a AssignmentRequest,
    ) -> BoxFuture<'a, Result<CommandResult>> {
        Box::pin(async move {
            caller.require_permission(Permission::Support)?;
            let record = IdempotencyRecord::for_booking(caller, key, id, "assignments", request);
            let rack = |it: Snapshot| async move {
                self.load_rack_for_request(&it.booking, request).await
            };
            self.run_command_with_context(caller, &record, id, rack, |booking, rack, actor, now| {
                booking.assign_rooms(request, &rack, actor, now).map(|()| None)
            })
            .await
        })
    }

    pub async fn unassign_rooms(&self, caller: &Caller, id: BookingId) -> Result<Booking> {
        caller.require_permission(Permission::Support)?;
        self.edit_booking(caller, id, Booking::unassign_rooms).await
    }
}
