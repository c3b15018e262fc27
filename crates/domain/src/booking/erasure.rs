//! Erasing a guest's personal data. Amounts, nights and inventory counts are kept.

use jiff::Timestamp;

use super::{Booking, Room, Walk};
use crate::{
    events::EventKind,
    payment::OperationParams,
    types::{Actor, DomainError, ShortText},
};

const ERASED: &str = "erased";

impl Booking {
    /// Erases personal data on request. It is rejected while money is owed by or to the guest,
    /// because the guest must remain reachable.
    pub fn erase_personal_data(
        &mut self,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<(), DomainError> {
        self.erase_after_retention(actor, now)?;
        let account = self.get_account();
        if (account.balance_due + account.refund_due).is_positive() {
            let message = "money is still owed by the guest or to them; settle that first";
            return Err(DomainError::InvalidState(message.into()));
        }
        Ok(())
    }

    /// Erases personal data even if money is owed. In the same save, the ledger erases the personal
    /// data that it stores outside the booking.
    pub fn erase_after_retention(
        &mut self,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<(), DomainError> {
        if !self.has_ended() {
            return Err(DomainError::InvalidState(format!(
                "a booking that is {} still needs its guest; cancel it, or wait until it is over",
                self.status
            )));
        }
        if self.has_unfinished_operations() {
            return Err(DomainError::OperationInProgress);
        }
        self.erased_at = Some(now);
        self.record_event(EventKind::Erased, actor, now);
        self.clear_erased_fields();
        Ok(())
    }

    /// Clears the personal data of an erased booking, including any that a later refund or payment
    /// has added.
    pub(super) fn clear_erased_fields(&mut self) {
        let Some(blank) = self.erased_at.and_then(|_| ERASED.parse::<ShortText>().ok()) else {
            return;
        };
        let blank_text =
            |text: &mut Option<ShortText>| text.iter_mut().for_each(|it| it.clone_from(&blank));
        let blank_walk =
            |walk: &mut Option<Walk>| walk.iter_mut().for_each(|it| it.to.clone_from(&blank));
        let blank_room = |room: &mut Room| {
            room.guest_name = None;
            blank_walk(&mut room.walk);
        };
        (self.guest, self.guest_ref, self.saved_card) = (None, None, None);
        self.rooms.iter_mut().for_each(blank_room);
        // The history keeps the actor. This copy is erased because a calling service may have set
        // it to the guest's name.
        for operation in self.operations.iter_mut().filter(|it| it.is_finished()) {
            operation.actor.erase_name();
            match &mut operation.job {
                OperationParams::Modification { rooms, .. } => {
                    rooms.iter_mut().for_each(blank_room)
                }
                OperationParams::Cancellation { request } => {
                    request.reason = None;
                    blank_walk(&mut request.walk);
                }
                _ => {}
            }
        }
        for payment in &mut self.payments {
            payment.last4 = None;
            blank_text(&mut payment.reference);
        }
        for refund in &mut self.refunds {
            refund.reason = ERASED.into();
            blank_text(&mut refund.reference);
        }
        self.new_events.iter_mut().for_each(|event| event.detail = None);
    }

    pub(crate) fn require_not_erased(&self) -> Result<(), DomainError> {
        self.erased_at.map_or(Ok(()), |_| {
            Err(DomainError::InvalidState("the booking's personal data has been erased".into()))
        })
    }
}
