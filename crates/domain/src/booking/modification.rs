//! Modifying a confirmed booking. The old stay is unchanged until the modification is applied.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Booking, Room, payment_creation::PaymentOptions};
use crate::{
    events::EventKind,
    payment::OperationParams,
    pricing::Quote,
    types::{
        Actor, Amount, DomainError, OperationId, PaymentMethod, QuoteId, ReturnUrl, Stay,
        add_seconds,
    },
};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ModificationRequest {
    pub quote_id: QuoteId,
    /// Defaults to the saved card. Required if there is no saved card, and the quote has an
    /// `amount_due` or a rate plan that saves the card.
    pub payment_method: Option<PaymentMethod>,
    pub return_url: Option<ReturnUrl>,
    /// Makes `payment_method` the saved card.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub save_card: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ChangePrice {
    pub amount_due: Amount,
    pub refund: Amount,
    /// The penalty on the active rooms after the change. `amount_due` and `refund` include it.
    pub penalty: Amount,
}

impl Booking {
    pub(crate) fn require_modifiable(&self) -> Result<(), DomainError> {
        if !self.is_active() {
            return Err(DomainError::invalid_status(self.status, "changed"));
        }
        let departed = self.rooms.iter().find(|room| room.checked_out_at.is_some());
        departed.map_or(Ok(()), |room| Err(room.build_state_error("changed, nor can the others")))
    }

    /// Rejects a `stay` that changes past nights after a guest has checked in.
    pub(crate) fn require_stay_allowed(
        &self,
        stay: Stay,
        now: Timestamp,
    ) -> Result<(), DomainError> {
        let keeps_past_nights =
            stay.check_in == self.stay.check_in && self.get_local_date(now) <= stay.check_out;
        if keeps_past_nights || !self.rooms.iter().any(Room::is_in_house) {
            return Ok(());
        }
        let message = "the guest has checked in, so only the nights to come can be changed";
        Err(DomainError::InvalidState(message.into()))
    }

    /// Returns `rooms`, with the `floor` of each changed room set to its penalty at `now`.
    pub(crate) fn apply_penalty_floors(&self, rooms: &[Room], now: Timestamp) -> Vec<Room> {
        let mut rooms = rooms.to_vec();
        for (new, old) in rooms.iter_mut().zip(&self.rooms) {
            new.copy_guest_state(old);
            if !new.has_same_sale(old) {
                new.set_penalty_floor(old.get_penalty_at(now), now);
            }
        }
        rooms
    }

    pub(crate) fn compute_change_price(&self, rooms: &[Room], now: Timestamp) -> ChangePrice {
        let sum_deferred = |rooms: &[Room]| -> Amount {
            rooms
                .iter()
                .filter(|room| room.is_active())
                .map(|room| room.get_deferred_amount(now))
                .sum()
        };
        let (charge, balance) =
            (self.compute_charge_adjustment(rooms), self.get_account().balance_due);
        let due_under_terms = charge - (sum_deferred(rooms) - sum_deferred(&self.rooms));
        let amount_due = due_under_terms.min((balance + charge).excess_over(sum_deferred(rooms)));
        ChangePrice {
            amount_due: self.currency.round_down(amount_due.max(Amount::ZERO)),
            refund: (-charge).excess_over(balance),
            penalty: rooms.iter().filter(|room| room.is_active()).map(|room| room.penalty).sum(),
        }
    }

    /// Starts a quoted modification, and holds the nights that the booking does not already have.
    pub fn request_modification(
        &mut self,
        quote: &Quote,
        request: &ModificationRequest,
        actor: &Actor,
        now: Timestamp,
    ) -> Result<OperationId, DomainError> {
        self.require_modifiable()?;
        let change = quote.change.filter(|change| change.booking_id == self.id);
        let change = change.ok_or_else(|| {
            DomainError::invalid("quote_id", "does not quote a change to this booking")
        })?;
        self.supersede_exclusive_operation(now)?;
        if change.version != self.version {
            return Err(DomainError::VersionConflict);
        }
        quote.require_not_expired(now)?;
        self.require_stay_allowed(quote.stay, now)?;
        let rooms = self.apply_penalty_floors(&quote.rooms, now);
        let price = self.compute_change_price(&rooms, now);
        if price.penalty != change.price.penalty {
            return Err(DomainError::PenaltyChanged { penalty: price.penalty });
        }
        // The change may cost the same as quoted, and still set a higher penalty floor than the
        // quote showed.
        let changed_floor =
            rooms.iter().zip(&quote.rooms).find(|(new, quoted)| new.floor != quoted.floor);
        if let Some((room, _)) = changed_floor {
            return Err(DomainError::PenaltyChanged { penalty: room.floor });
        }
        let deadline = add_seconds(now, quote.hold_seconds + quote.payment_grace_seconds);
        // An amount that has become due since the quote is collected later, by its own operation.
        let amount = price.amount_due.min(change.price.amount_due);
        let ModificationRequest { payment_method: method, return_url, .. } = request;
        let saves_card = request.save_card || self.needs_saved_card(&rooms);
        let options = PaymentOptions { method, return_url, saves_card };
        let job = OperationParams::Modification { stay: quote.stay, rooms, holding: true };
        let id = self.begin_operation(job, Some(deadline), actor, now);
        self.create_payment(id, amount, options, now)?;
        self.record_operation_event(EventKind::ModificationRequested, id, now).set_amount(amount);
        Ok(id)
    }

    /// Replaces the stay and the rooms with those of the succeeded modification `id`.
    pub(super) fn apply_modification(
        &mut self,
        id: OperationId,
        stay: Stay,
        mut rooms: Vec<Room>,
        now: Timestamp,
    ) {
        // Guest names can be edited while a modification is in flight.
        for (new, old) in rooms.iter_mut().zip(&self.rooms) {
            new.copy_guest_state(old);
        }
        let charge = self.compute_charge_adjustment(&rooms);
        let format_dates = |stay: Stay| format!("{} to {}", stay.check_in, stay.check_out);
        let detail = (stay != self.stay)
            .then(|| format!("was {}, now {}", format_dates(self.stay), format_dates(stay)));
        (self.stay, self.rooms) = (stay, rooms);
        self.version += 1;
        self.record_operation_event(EventKind::Modified, id, now)
            .set_amount(charge)
            .set_detail(detail);
        self.refund_overpayment("modification", &self.get_operation_actor(id), now);
    }
}
