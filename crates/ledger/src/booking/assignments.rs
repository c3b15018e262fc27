//! Room assignments that need more than one booking: the rack, or the other booking of a swap.

use futures::future::BoxFuture;
use roomnight_domain::{
    booking::{AssignmentRequest, Booking, RoomSwapRequest},
    inventory::Rack,
    types::{BookingId, Caller, Code, IdempotencyKey, Permission, Stay, Timestamp},
};

use super::{
    changeset::BookingChange,
    idempotency::{CommandResult, IdempotencyRecord},
    store::require_visible,
};
use crate::{AdmissionKey, Ledger, Result, inventory::RackQuery};

/// How many days before check-in the rack is loaded, to measure the gap to the previous stay.
const GAP_DAYS: i32 = 7;

impl Ledger {
    /// Loads the physical rooms of the booking's room types, its assigned rooms, and the rooms that
    /// `request` names.
    pub async fn load_rack_for_request(
        &self,
        booking: &Booking,
        request: &AssignmentRequest,
    ) -> Result<Rack> {
        let named = request.rooms.iter().filter_map(|it| it.room.as_ref());
        self.load_rack(booking, booking.stay, named.collect()).await
    }

    fn load_rack<'a>(
        &'a self,
        booking: &'a Booking,
        stay: Stay,
        named: Vec<&'a Code>,
    ) -> BoxFuture<'a, Result<Rack>> {
        Box::pin(async move {
            let from = stay.check_in.plus_days(-GAP_DAYS);
            let mut query = RackQuery::new(booking.id.hotel(), from, stay.check_out);
            let assigned = booking.list_active_assignments().map(|it| &it.room);
            let codes = named.into_iter().chain(assigned).chain(booking.list_occupied_rooms());
            query.codes = codes.map(Code::as_str).collect();
            query.room_types =
                booking.rooms.iter().map(|it| it.selection.room_type.as_str()).collect();
            query.load_rack(&self.pool).await
        })
    }

    /// Extends the assignments over the nights that a transition has added to `old_stay`, so that
    /// both are written in the same save.
    pub(crate) async fn extend_assignments(
        &self,
        booking: &mut Booking,
        old_stay: Stay,
        now: Timestamp,
    ) -> Result<()> {
        if booking.has_assignments_to_extend(old_stay) {
            let rack = self.load_rack(booking, booking.stay, Vec::new()).await?;
            booking.extend_assignments(old_stay, &rack, now);
        }
        Ok(())
    }

    /// Exchanges physical rooms with the booking that has the requested one. Both change in one
    /// save.
    pub fn swap_rooms<'a>(
        &'a self,
        caller: &'a Caller,
        key: &'a IdempotencyKey,
        id: BookingId,
        request: &'a RoomSwapRequest,
    ) -> BoxFuture<'a, Result<CommandResult>> {
        Box::pin(async move {
            caller.require_permission(Permission::Support)?;
            let record = IdempotencyRecord::for_booking(caller, key, id, "room-swaps", request);
            let attempt = || async {
                let own = self.load_booking(id).await?;
                require_visible(caller, &own.booking)?;
                let rack =
                    self.load_rack(&own.booking, own.booking.stay, vec![&request.room]).await?;
                let other = self
                    .load_booking(own.booking.find_swap_partner(request, &rack, own.now())?)
                    .await?;
                let (mut booking, mut partner) =
                    (Booking::clone(&own.booking), Booking::clone(&other.booking));
                let both_stays = Stay {
                    check_in: booking.stay.check_in.min(partner.stay.check_in),
                    check_out: booking.stay.check_out.max(partner.stay.check_out),
                };
                let rack = self.load_rack(&booking, both_stays, vec![&request.room]).await?;

                let now = other.now();
                booking.apply_elapsed_time(now);
                partner.apply_elapsed_time(now);
                booking.swap_rooms(&mut partner, request, rack, &caller.actor(), now)?;
                for changed in [&mut booking, &mut partner] {
                    changed.schedule_due_work(now);
                    changed.revision += 1;
                }
                let changes = [
                    BookingChange { before: Some(&own.booking), after: &booking },
                    BookingChange { before: Some(&other.booking), after: &partner },
                ];
                self.save(&changes, Some(record.to_row(id, None)), None, now).await?;
                self.publish_saved_booking(partner, other.clock);
                let snapshot = self.publish_saved_booking(booking, other.clock);
                Ok(CommandResult { snapshot, operation_id: None, is_replay: false })
            };
            let _permit = self.admission.acquire_permit(AdmissionKey::Hotel(id.hotel())).await?;
            self.run_idempotently(&record, attempt).await
        })
    }
}
