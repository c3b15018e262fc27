//! One room of a quote or a booking, with its occupancy, price and terms.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    booking::{Assignment, Walk},
    hotel::{Balance, BalanceDue, DateRange, ExtraLine, Tax, TaxCollection, TaxLine},
    pricing::{
        CancellationDeadline, EarnedDiscount, ItemKind, NightPrice, PriceCap, PriceItem, Selection,
        Terms,
    },
    types::{Amount, Code, Currency, Date, RoomId, ShortText},
};

pub const MAX_ROOMS: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RoomStatus {
    Active,
    Cancelled,
    NoShow,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Room {
    pub id: RoomId,
    pub status: RoomStatus,
    #[serde(flatten)]
    pub selection: Selection,
    pub guest_name: Option<ShortText>,
    pub nights: Vec<NightPrice>,
    /// The discounts that applied to its nights when sold. A change checks their conditions again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earned_discounts: Vec<EarnedDiscount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price_cap: Option<PriceCap>,
    pub extras: Vec<ExtraLine>,
    pub taxes: Vec<TaxLine>,
    /// The sum of the nights, the extras and the taxes that are not included in them.
    pub total: Amount,
    /// The cancellation penalty from each deadline on. Cancelling before the first deadline is
    /// free.
    pub cancellation: Vec<CancellationDeadline>,
    pub terms: Terms,
    /// The minimum cancellation penalty: the highest penalty in force at any of the room's changes.
    pub floor: Amount,
    /// The penalty charged for a change, a cancellation or a no-show.
    pub penalty: Amount,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub balance: Option<Balance>,
    /// The physical rooms assigned to it, earliest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assignments: Vec<Assignment>,
    /// The physical room that its guests are in, or checked out of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub physical_room: Option<Code>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked_in_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked_out_at: Option<Timestamp>,
    /// Where the hotel relocated its guests, and this room's share of the compensation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub walk: Option<Walk>,
}

impl Room {
    pub(crate) fn new(
        id: RoomId,
        selection: Selection,
        nights: Vec<NightPrice>,
        extras: Vec<ExtraLine>,
        terms: Terms,
        currency: Currency,
        now: Timestamp,
    ) -> Self {
        let arrival = nights.first().map_or(Date::MAX, |night| night.date);
        let extras_total = extras.iter().map(|extra| extra.amount).sum();
        let mut room = Self {
            id,
            status: RoomStatus::Active,
            taxes: Tax::build_lines(&terms.taxes, &selection, &nights, extras_total, currency),
            selection,
            guest_name: None,
            total: Amount::ZERO,
            nights,
            earned_discounts: Vec::new(),
            price_cap: None,
            extras,
            cancellation: Vec::new(),
            terms,
            floor: Amount::ZERO,
            penalty: Amount::ZERO,
            balance: None,
            assignments: Vec::new(),
            physical_room: None,
            checked_in_at: None,
            checked_out_at: None,
            walk: None,
        };
        room.total = room.list_items().map(|item| item.amount).sum();
        room.cancellation = room.terms.build_schedule(arrival, now, |tier| {
            tier.compute_amount(room.get_base_price(), &room.nights, currency)
        });
        room.balance = room.terms.compute_balance(room.get_base_price(), arrival, currency, now);
        room
    }

    /// Copies the guest name, the check-in state and the assignments that still apply from `old`,
    /// the room that this one replaces.
    pub(crate) fn copy_guest_state(&mut self, old: &Self) {
        self.guest_name.clone_from(&old.guest_name);
        self.physical_room.clone_from(&old.physical_room);
        (self.checked_in_at, self.checked_out_at) = (old.checked_in_at, old.checked_out_at);
        self.assignments.clear();
        if let Some(nights) =
            self.get_night_range().filter(|_| self.selection.room_type == old.selection.room_type)
        {
            self.assignments.clone_from(&old.assignments);
            self.trim_assignments(nights);
        }
    }

    /// Marks the room as cancelled or as a no-show, with `penalty`, and clears its assignments.
    pub(crate) fn deactivate(&mut self, status: RoomStatus, penalty: Amount) {
        (self.status, self.penalty) = (status, penalty);
        self.assignments.clear();
    }

    pub(crate) fn get_night_range(&self) -> Option<DateRange> {
        Some(DateRange { from: self.nights.first()?.date, through: self.nights.last()?.date })
    }

    /// Returns the part of the price that is not charged automatically, or is not due at `now`.
    pub(crate) fn get_deferred_amount(&self, now: Timestamp) -> Amount {
        let is_deferred = |balance: &Balance| match balance.due {
            BalanceDue::Scheduled { at } => now < at,
            BalanceDue::CheckIn => self.checked_in_at.is_none(),
            BalanceDue::Desk => true,
        };
        self.balance.filter(is_deferred).map_or(Amount::ZERO, |balance| balance.amount)
    }

    /// Returns the line items that add up to `total`.
    pub(crate) fn list_items(&self) -> impl Iterator<Item = PriceItem> {
        let item = |kind, code: &Code, amount| PriceItem { kind, code: Some(code.clone()), amount };
        let extras =
            self.extras.iter().map(move |extra| item(ItemKind::Extra, &extra.code, extra.amount));
        let added = self.taxes.iter().filter(|tax| !tax.included);
        let taxes = added.map(move |tax| item(ItemKind::Tax, &tax.code, tax.amount));
        self.nights.iter().flat_map(NightPrice::iter_items).chain(extras).chain(taxes)
    }

    /// Whether this room has the same selection, nights, extras and prices as `other`.
    pub fn has_same_sale(&self, other: &Self) -> bool {
        (&self.selection, &self.nights, &self.extras)
            == (&other.selection, &other.nights, &other.extras)
    }

    pub fn is_active(&self) -> bool {
        self.status == RoomStatus::Active
    }

    pub fn get_due_at_hotel(&self) -> Amount {
        self.taxes
            .iter()
            .filter(|tax| tax.collect == TaxCollection::Hotel)
            .map(|tax| tax.amount)
            .sum()
    }

    /// Returns the part of `total` that Roomnight collects.
    pub fn get_base_price(&self) -> Amount {
        self.total - self.get_due_at_hotel()
    }

    /// Returns the penalty for cancelling at `instant`.
    pub fn get_penalty_at(&self, instant: Timestamp) -> Amount {
        let tier = self.cancellation.iter().rfind(|deadline| deadline.from <= instant);
        tier.map_or(self.floor, |tier| tier.penalty.max(self.floor))
    }

    /// Sets the minimum penalty and applies it to the cancellation schedule, so that a change
    /// cannot avoid the penalty that was in force.
    pub(crate) fn set_penalty_floor(&mut self, floor: Amount, now: Timestamp) {
        self.floor = floor;
        self.penalty = floor.excess_over(self.get_base_price());
        for deadline in &mut self.cancellation {
            deadline.penalty = deadline.penalty.max(floor);
        }
        if floor.is_positive() && self.cancellation.first().is_none_or(|first| now < first.from) {
            self.cancellation.insert(0, CancellationDeadline { from: now, penalty: floor });
        }
    }
}
