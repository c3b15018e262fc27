//! The price of a night or of some rooms, and the items that it is made of.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    booking::Room,
    types::{Amount, Code, Date, Stay},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct NightPrice {
    pub date: Date,
    pub amount: Amount,
    /// The items that sum to `amount`. Empty if the price is only the rate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<PriceItem>,
}

/// One part of a price.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PriceItem {
    #[serde(rename = "type")]
    pub kind: ItemKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    pub amount: Amount,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ItemKind {
    Rate,
    Occupancy,
    Discount,
    Promo,
    Extra,
    Tax,
}

impl NightPrice {
    pub fn from_rate(date: Date, amount: Amount) -> Self {
        Self { date, amount, items: Vec::new() }
    }

    /// A night before discounts: its rate, and the supplement for its guests.
    pub(crate) fn with_supplement(date: Date, rate: Amount, supplement: Amount) -> Self {
        let mut night = Self::from_rate(date, rate);
        night.add_item(ItemKind::Occupancy, None, supplement);
        night
    }

    pub(crate) fn sum(nights: &[Self]) -> Amount {
        nights.iter().map(|night| night.amount).sum()
    }

    pub(crate) fn sum_items(&self, kind: ItemKind) -> Amount {
        self.iter_items().filter(|item| item.kind == kind).map(|item| item.amount).sum()
    }

    pub(crate) fn find_item_code(&self, kind: ItemKind) -> Option<&Code> {
        self.items.iter().find(|item| item.kind == kind)?.code.as_ref()
    }

    pub(crate) fn remove_discounts(&self) -> Self {
        let [rate, supplement] = [ItemKind::Rate, ItemKind::Occupancy].map(|it| self.sum_items(it));
        Self::with_supplement(self.date, rate, supplement)
    }

    pub(crate) fn add_item(&mut self, kind: ItemKind, code: Option<&Code>, amount: Amount) {
        if amount != Amount::ZERO {
            self.items = self
                .iter_items()
                .chain([PriceItem { kind, code: code.cloned(), amount }])
                .collect();
            self.amount = self.amount + amount;
        }
    }

    pub(crate) fn iter_items(&self) -> impl Iterator<Item = PriceItem> {
        let rate = PriceItem { kind: ItemKind::Rate, code: None, amount: self.amount };
        self.items.is_empty().then_some(rate).into_iter().chain(self.items.iter().cloned())
    }
}

impl Stay {
    /// The stay from the first of `nights` through the last. `None` if there are none.
    pub(crate) fn from_nights(nights: &[NightPrice]) -> Option<Self> {
        Some(Self { check_in: nights.first()?.date, check_out: nights.last()?.date.plus_days(1) })
    }
}

/// The price of the active rooms among some rooms.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
pub struct Price {
    pub total: Amount,
    /// The part of the total that Roomnight never collects.
    pub due_at_hotel: Amount,
}

impl Price {
    pub fn from_rooms(rooms: &[Room]) -> Self {
        let active = || rooms.iter().filter(|room| room.is_active());
        Self {
            total: active().map(|room| room.total).sum(),
            due_at_hotel: active().map(Room::get_due_at_hotel).sum(),
        }
    }

    /// The total, itemized by kind and code. The amounts sum to the total exactly.
    pub fn list_items(rooms: &[Room]) -> Vec<PriceItem> {
        let mut sums = BTreeMap::<_, Amount>::new();
        for item in rooms.iter().filter(|room| room.is_active()).flat_map(Room::list_items) {
            let sum = sums.entry((item.kind, item.code)).or_default();
            *sum = *sum + item.amount;
        }
        sums.into_iter().map(|((kind, code), amount)| PriceItem { kind, code, amount }).collect()
    }

    /// The amount that the card is charged when `rooms` are booked.
    pub fn compute_due_at_booking(rooms: &[Room]) -> Amount {
        Self::from_rooms(rooms).base()
            - rooms.iter().filter_map(|room| Some(room.balance?.amount)).sum()
    }

    pub fn base(self) -> Amount {
        self.total - self.due_at_hotel
    }
}
