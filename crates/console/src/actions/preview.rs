//! Generates an action's preview from the bookings before and after its command.

use roomnight_domain::{
    booking::{Booking, Guest, Payment, PaymentStatus, Refund, RefundStatus, Room},
    events::{Event, EventKind},
    pricing::Price,
    types::{Amount, Timestamp},
};
use roomnight_ledger::ProjectedChange;
use sha2::{Digest, Sha256};

use crate::{booking_context::BookingContext, display};

#[derive(Debug, Default)]
pub(super) struct Preview {
    /// Sentences that describe the effects on the stay, followed by each payment and refund.
    pub effects: Vec<String>,
    pub facts: Vec<(String, String)>,
}

impl Preview {
    pub fn is_empty(&self) -> bool {
        self.effects.is_empty()
    }

    pub fn compute_digest(&self) -> String {
        hex::encode(Sha256::digest(format!("{self:?}")))
    }

    pub fn add_fact(&mut self, label: impl Into<String>, value: impl Into<String>) {
        self.facts.push((label.into(), value.into()));
    }

    fn add_effect(&mut self, sentence: impl Into<String>) {
        let sentence = sentence.into();
        if !self.effects.contains(&sentence) {
            self.effects.push(sentence);
        }
    }

    /// Adds a fact if `old` and `new` differ. An empty string means no value.
    fn add_difference(&mut self, label: impl Into<String>, old: &str, new: &str) {
        match (old, new) {
            _ if old == new => {}
            ("", _) => self.add_fact(label, new),
            (_, "") => self.add_fact(label, format!("None, in place of {old}")),
            _ => self.add_fact(label, format!("{new}, in place of {old}")),
        }
    }
}

/// The data that a preview needs in addition to the changed bookings.
pub(super) struct PreviewContext {
    pub context: BookingContext,
    /// The description of the card whose token was entered in the form.
    pub new_card: Option<String>,
    /// Whether a note only records the command's reason, and so is not listed as an effect.
    pub is_note_a_reason: bool,
}

impl PreviewContext {
    pub fn describe_changes(&self, changes: &[ProjectedChange]) -> Preview {
        let mut preview = Preview::default();
        for change in changes {
            let first_fact_index = preview.facts.len();
            self.describe_change(change, &mut preview);
            if change.after.id != self.context.booking.id {
                let name = change.after.guest.as_ref().map(|it| format!(" ({})", it.name));
                let booking = format!("{}{}", change.after.reference, name.unwrap_or_default());
                for (label, _) in preview.facts.iter_mut().skip(first_fact_index) {
                    *label = format!("Booking {booking}: {label}");
                }
            }
        }
        preview
    }

    fn describe_change(&self, change: &ProjectedChange, preview: &mut Preview) {
        let ProjectedChange { before, after, .. } = change;
        if after.new_events.iter().any(|event| event.kind == EventKind::Erased) {
            return preview.add_effect(
                "The guest's name, contacts and card, and all notes and reasons, will be erased \
                 for good. The money and the dates stay.",
            );
        }
        for sentence in after.new_events.iter().filter_map(|it| self.describe_event(change, it)) {
            preview.add_effect(sentence);
        }

        let movements = self.describe_movements(change);
        let is_repriced =
            (before.version, before.get_account()) != (after.version, after.get_account());
        if movements.is_empty() && (is_repriced || before.has_ended() != after.has_ended()) {
            preview.add_effect("No money will move now.");
        }
        // `add_effect` removes duplicates, but two equal payments must both be listed.
        preview.effects.extend(movements);

        describe_guest(before.guest.as_ref(), after.guest.as_ref(), preview);
        preview.add_difference(
            "Dates",
            &display::format_stay(&before.stay),
            &display::format_stay(&after.stay),
        );
        for (index, room) in after.rooms.iter().enumerate() {
            self.describe_room(change, index, room, preview);
        }
        if is_repriced || before.status != after.status {
            self.describe_totals(change, preview);
        }
    }

    fn describe_event(&self, change: &ProjectedChange, event: &Event) -> Option<String> {
        let (context, after) = (&self.context, &change.after);
        let amount = event.amount.unwrap_or_default();
        let penalty = display::format_penalty(amount, after.currency);
        let sentence = match event.kind {
            EventKind::Cancelled => format!("The booking will be cancelled, with {penalty}."),
            EventKind::RoomsCancelled => {
                let rooms = after.list_rooms_cancelled_by(event.operation_id?).into_iter();
                let rooms: Vec<_> = rooms.map(|room| context.format_numbered_room(room)).collect();
                format!("{} will be cancelled, with {penalty}.", rooms.join(" and "))
            }
            EventKind::Walked => format!(
                "The guest is sent to {}, with {} in compensation.",
                event.detail.as_ref()?,
                context.format_amount(&amount)
            ),
            EventKind::NoShow => format!(
                "The guest will be marked as a no-show, with {penalty}. The rooms go back on sale, \
                 and this cannot be undone."
            ),
            EventKind::Credited if after.refunds.len() == change.before.refunds.len() => {
                format!("{} will be taken off what the guest owes.", context.format_amount(&amount))
            }
            EventKind::Modified => {
                let sum_penalties = |booking: &Booking| -> Amount {
                    let expected = booking.rooms.iter().filter(|room| room.is_expected());
                    expected.map(|room| room.get_penalty_at(change.now)).sum()
                };
                let (old, new) = (sum_penalties(&change.before), sum_penalties(after));
                if new <= old {
                    return Some("The stay will change.".into());
                }
                let (old, new) = (context.format_amount(&old), context.format_amount(&new));
                format!(
                    "The stay will change, and cancelling will then cost {new} in place of {old}."
                )
            }
            EventKind::Noted if !self.is_note_a_reason => {
                "This will be added to the history, and cannot be taken out again.".into()
            }
            EventKind::Released => {
                "The hold will be released, and its rooms go back on sale.".into()
            }
            EventKind::CheckedIn => "The guest will be checked in.".into(),
            EventKind::CheckedOut if after.version > change.before.version => {
                "The guest will be checked out early, and the unused nights go back on sale.".into()
            }
            EventKind::CheckedOut => "The guest will be checked out.".into(),
            EventKind::RoomAssigned => "The guests will have the rooms below.".into(),
            EventKind::RoomUnassigned => "The assigned rooms will be taken back.".into(),
            EventKind::GuestUpdated => "These details will change.".into(),
            EventKind::CardSaved => {
                format!("{} will be the saved card.", display::capitalize(self.new_card.as_ref()?))
            }
            _ => return None,
        };
        Some(sentence)
    }

    fn describe_movements(
        &self,
        ProjectedChange { before, after, .. }: &ProjectedChange,
    ) -> Vec<String> {
        let payments = after.payments.iter().filter(|it| !before.payments.contains(it));
        let payments = payments.filter(|payment| !payment.is_card_setup());
        let refunds = after.refunds.iter().filter(|it| !before.refunds.contains(it));
        payments
            .filter_map(|payment| self.describe_payment(payment))
            .chain(refunds.map(|refund| self.describe_refund(after, refund)))
            .collect()
    }

    fn describe_payment(&self, payment: &Payment) -> Option<String> {
        let amount = self.context.format_amount_paid(payment.amount, payment.exchange.as_ref());
        let new_card = self.new_card.as_deref().unwrap_or("the guest's card");
        let card = display::format_card(payment.last4.as_deref(), new_card);
        Some(match (payment.status, &payment.reference) {
            (PaymentStatus::Captured, Some(reference)) => {
                format!("{amount} will be recorded as paid at the desk ({reference}).")
            }
            (PaymentStatus::Captured, None) => format!("{amount} will be charged to {card}."),
            (PaymentStatus::Authorized, _) => {
                format!("{amount} will be blocked on {card} for check-in.")
            }
            (PaymentStatus::Voided, _) => {
                format!("The uncharged payment of {amount} on {card} will be voided.")
            }
            (PaymentStatus::Pending | PaymentStatus::Failed, _) => return None,
        })
    }

    fn describe_refund(&self, booking: &Booking, refund: &Refund) -> String {
        let amount = self.context.format_amount_paid(refund.amount, refund.exchange.as_ref());
        let last4 =
            booking.find_refund_payment(refund).and_then(|payment| payment.last4.as_deref());
        let card = display::format_card(last4, "the card that paid");
        match (refund.status, &refund.reference) {
            (RefundStatus::Settled, Some(reference)) => format!(
                "{amount} will count as paid to the guest ({reference}). Roomnight will send nothing."
            ),
            _ if booking.requires_manual_refund(refund) => self.context.format_hand_back(refund),
            _ if booking.is_blocked_by_dispute(refund) => format!(
                "{amount} will be owed to the guest, but cannot be refunded to {card} while that \
                 payment is disputed."
            ),
            _ => format!("{amount} will be refunded to {card}."),
        }
    }

    fn describe_room(
        &self,
        change: &ProjectedChange,
        index: usize,
        room: &Room,
        preview: &mut Preview,
    ) {
        let (context, old) = (&self.context, change.before.rooms.get(index));
        if old == Some(room) {
            return;
        }
        let (number, old_text) = (index + 1, |format: &dyn Fn(&Room) -> String| old.map(format));
        let format_name =
            |it: &Room| it.guest_name.as_ref().map(ToString::to_string).unwrap_or_default();
        let old_name = old_text(&format_name).unwrap_or_default();
        preview.add_difference(format!("Name on room {number}"), &old_name, &format_name(room));
        if old
            .is_some_and(|old| *old == Room { guest_name: old.guest_name.clone(), ..room.clone() })
        {
            return;
        }

        let status =
            display::get_room_badge(room).map(|it| format!(": {}", it.text.to_lowercase()));
        let (name, party) =
            (context.format_room_name(room), display::format_party(&room.selection));
        preview.add_fact(
            format!("Room {number}"),
            format!("{name}, {party}{}", status.unwrap_or_default()),
        );
        let label = format!("Room {number}, assigned");
        let old_assignments = old_text(&display::format_assignments).unwrap_or_default();
        match display::format_assignments(room) {
            assignments if assignments != old_assignments => {
                preview.add_difference(label, &old_assignments, &assignments);
            }
            assignments if !assignments.is_empty() => preview.add_fact(label, assignments),
            _ => {}
        }
        if room.needs_physical_room() && old.is_none_or(|old| !room.has_same_sale(old)) {
            preview.add_fact(
                format!("Room {number}, cancelling"),
                self.format_terms(room, change.now),
            );
            if let Some(balance) = &room.balance {
                preview.add_fact(format!("Room {number}, to pay"), context.format_balance(balance));
            }
        }
    }

    /// Formats the cancellation schedule from `now` on. The text omits `now`, so that a preview's
    /// digest stays the same until a deadline passes.
    fn format_terms(&self, room: &Room, now: Timestamp) -> String {
        let current = match room.get_penalty_at(now) {
            Amount::ZERO => "Free now".into(),
            penalty => format!("{} now", self.context.format_amount(&penalty)),
        };
        let later = room.cancellation.iter().filter(|deadline| now < deadline.from);
        let later = later.map(|it| {
            format!(
                "{} from {}",
                self.context.format_amount(&it.penalty),
                self.context.format_time(&it.from)
            )
        });
        [current].into_iter().chain(later).collect::<Vec<_>>().join("; ")
    }

    fn describe_totals(
        &self,
        ProjectedChange { before, after, .. }: &ProjectedChange,
        preview: &mut Preview,
    ) {
        let (context, old, new) = (&self.context, before.get_account(), after.get_account());
        if after.list_active_rooms().next().is_some() {
            let [old, new] = [before, after]
                .map(|it| context.format_amount(&Price::from_rooms(&it.rooms).total));
            preview.add_difference("Price", &old, &new);
        }
        if new.penalty != old.penalty {
            preview.add_fact("Penalties in all", context.format_amount(&new.penalty));
        }
        // These two facts make a concurrent payment or refund change the preview's digest.
        if new.get_retained_amount() != old.get_retained_amount() {
            preview.add_fact(
                "Paid in all, afterwards",
                context.format_amount(&new.get_retained_amount()),
            );
        }
        if (old.balance_due + new.balance_due).is_positive() {
            preview.add_fact("Still owed by the guest", context.format_amount(&new.balance_due));
        }
    }
}

fn describe_guest(old: Option<&Guest>, new: Option<&Guest>, preview: &mut Preview) {
    let details =
        super::guest::list_guest_inputs(old).into_iter().zip(super::guest::list_guest_inputs(new));
    for (old, new) in details {
        preview.add_difference(new.label, &old.value, &new.value);
    }
}
