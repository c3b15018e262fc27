//! Creating, releasing, replacing and expiring holds.

use jiff::Timestamp;

use super::{Booking, BookingStatus};
use crate::{
    events::{Event, EventKind},
    payment::{Failure, OperationParams, OperationState},
    pricing::Quote,
    types::{Actor, BookingId, DomainError, add_seconds},
};

impl Booking {
    /// Creates a booking that holds the rooms of `quote`.
    pub fn create_hold(quote: &Quote, actor: &Actor, now: Timestamp) -> Result<Self, DomainError> {
        if quote.change.is_some() {
            return Err(DomainError::invalid("quote_id", "quotes a change, not a new stay"));
        }
        quote.require_not_expired(now)?;
        let id = BookingId::new(quote.id.hotel(), now);
        let hold_expires_at = add_seconds(now, quote.hold_seconds);
        let mut booking = Self {
            id,
            revision: 0,
            reference: id.reference(),
            external_ref: None,
            hotel: quote.hotel.clone(),
            principal_id: quote.principal_id,
            channel: quote.channel.clone(),
            quote_id: quote.id,
            status: BookingStatus::Held,
            version: 0,
            created_at: now,
            hold_expires_at,
            payment_deadline: add_seconds(hold_expires_at, quote.payment_grace_seconds),
            guest_ref: quote.guest_ref.clone(),
            guest: None,
            promo_code: quote.promo_code.clone(),
            stay: quote.stay,
            currency: quote.currency,
            rooms: quote.rooms.clone(),
            saved_card: None,
            due_at: None,
            erased_at: None,
            operations: Vec::new(),
            payments: Vec::new(),
            refunds: Vec::new(),
            entries: Vec::new(),
            guest_holds_another: false,
            new_events: Vec::new(),
        };
        booking.record_event(EventKind::Held, actor, now);
        Ok(booking)
    }

    /// Releases an unpaid booking and abandons its payment. It is rejected if the payment is
    /// pinned.
    pub fn release_hold(&mut self, actor: &Actor, now: Timestamp) -> Result<(), DomainError> {
        match self.status {
            BookingStatus::Expired | BookingStatus::Released | BookingStatus::PaymentFailed => {
                Ok(())
            }
            BookingStatus::Held | BookingStatus::PendingPayment | BookingStatus::Reconciling => {
                match self
                    .find_exclusive_operation()
                    .map(|operation| (operation.id, operation.state))
                {
                    Some((_, OperationState::Pinned)) => {
                        return Err(DomainError::OperationInProgress);
                    }
                    Some((id, _)) => self.abandon_operation(id, Failure::OperationAbandoned, now),
                    None => {}
                }
                self.mark_released(actor, now);
                Ok(())
            }
            status => Err(DomainError::invalid_status(status, "released")),
        }
    }

    /// Whether the booking is unpaid and is waiting only for the guest to pay or to complete 3-D
    /// Secure.
    pub fn is_replaceable(&self) -> bool {
        match self.status {
            BookingStatus::Held => true,
            BookingStatus::PendingPayment | BookingStatus::Reconciling => self
                .find_exclusive_operation()
                .is_some_and(|operation| self.get_redirect_url(operation.id).is_some()),
            _ => false,
        }
    }

    /// Releases a replaceable booking because its guest has made a newer hold. Its payment is
    /// abandoned, so an authorization from a later 3-D Secure approval is voided.
    pub fn replace_hold(&mut self, actor: &Actor, now: Timestamp) {
        self.expire_holds(now);
        self.guest_holds_another = true;
        if !self.is_replaceable() {
            return;
        }
        if let Some(id) = self.find_exclusive_operation().map(|operation| operation.id) {
            self.abandon_operation(id, Failure::OperationAbandoned, now);
        }
        self.mark_released(actor, now).set_detail(Some("replaced by the guest's newer hold"));
    }

    fn mark_released(&mut self, actor: &Actor, now: Timestamp) -> &mut Event {
        self.status = BookingStatus::Released;
        self.record_event(EventKind::Released, actor, now)
    }

    /// Returns the time at which the held nights expire, or `None` if no held night can expire.
    pub fn get_inventory_expiry(&self) -> Option<Timestamp> {
        if self.status == BookingStatus::Held {
            return Some(self.hold_expires_at);
        }
        let open = self
            .find_exclusive_operation()
            .filter(|operation| operation.state == OperationState::Open)?;
        let holds_nights = self.status == BookingStatus::PendingPayment
            || matches!(open.job, OperationParams::Modification { holding: true, .. });
        open.deadline.filter(|_| holds_nights)
    }

    /// Frees the held nights if they have expired. A payment in flight stays `Open`, because it may
    /// still be authorized.
    pub fn expire_holds(&mut self, now: Timestamp) {
        if self.get_inventory_expiry().is_none_or(|due| now < due) {
            return;
        }
        let kind = match self.status {
            BookingStatus::Held => {
                self.status = BookingStatus::Expired;
                EventKind::Expired
            }
            BookingStatus::PendingPayment => {
                self.status = BookingStatus::Reconciling;
                EventKind::Reconciling
            }
            _ => {
                for operation in
                    self.operations.iter_mut().filter(|operation| operation.is_pending())
                {
                    if let OperationParams::Modification { holding, .. } = &mut operation.job {
                        *holding = false;
                    }
                }
                EventKind::ModificationLapsed
            }
        };
        self.record_event(kind, &Actor::roomnight(), now);
    }
}
