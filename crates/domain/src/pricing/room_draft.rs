//! Turning a room's undiscounted nights into its price: discounts, the price cap, then taxes.
//! New quotes, changes and early departures all go through [`RoomDraft::price`].

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    booking::Room,
    hotel::ExtraLine,
    pricing::{
        EarnedDiscount, ItemKind, NightPrice, Selection, Terms, apply_discounts, spread_reduction,
    },
    types::{Code, Currency, RoomId, Stay},
};

/// The code of the discount item that limits a shortened stay to its price cap.
const PRICE_CAP_CODE: &str = "price_cap";

/// The longer stay that a room was shortened from. A shorter stay within it never costs more than
/// the whole.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PriceCap {
    #[serde(flatten)]
    pub selection: Selection,
    /// The nights' prices before discounts.
    pub nights: Vec<NightPrice>,
}

/// A room before discounts and taxes.
pub(crate) struct RoomDraft {
    pub id: RoomId,
    pub selection: Selection,
    pub nights: Vec<NightPrice>,
    pub extras: Vec<ExtraLine>,
    pub terms: Terms,
    pub earned_discounts: Vec<EarnedDiscount>,
    /// The cap that the room has stored.
    pub price_cap: Option<PriceCap>,
    /// The stay that a change replaces. It becomes the cap if the new stay is a part of it and
    /// would cost more.
    pub previous_stay: Option<PriceCap>,
}

impl RoomDraft {
    pub(crate) fn price(self, currency: Currency, now: Timestamp) -> Room {
        let uncapped = self.build_room(self.discount_nights(&self.nights, currency), currency, now);
        let mut room = uncapped.clone();
        let mut price_cap = self.price_cap.as_ref();
        for cap in self.price_cap.iter().chain(&self.previous_stay) {
            if let Some(capped) = self.apply_cap(&uncapped, cap, currency, now)
                && capped.total < room.total
            {
                (room, price_cap) = (capped, Some(cap));
            }
        }
        room.price_cap = price_cap.cloned();
        let capped_nights = price_cap.iter().flat_map(|cap| &cap.nights);
        let dates: Vec<_> = self.nights.iter().chain(capped_nights).map(|it| it.date).collect();
        // The first promo entry stays, since it records the room's share of the code.
        let promo = self.earned_discounts.iter().position(|it| it.terms.kind == ItemKind::Promo);
        let is_needed = |(index, earned): &(usize, EarnedDiscount)| {
            Some(*index) == promo || dates.iter().any(|date| earned.nights().contains(*date))
        };
        let all = self.earned_discounts.into_iter().enumerate();
        room.earned_discounts = all.filter(is_needed).map(|(_, earned)| earned).collect();
        room
    }

    /// `nights` with the discounts that a stay of exactly those nights gets.
    pub(crate) fn discount_nights(
        &self,
        nights: &[NightPrice],
        currency: Currency,
    ) -> Vec<NightPrice> {
        let mut nights = nights.to_vec();
        apply_discounts(&mut nights, &self.earned_discounts, &self.selection, currency);
        nights
    }

    fn build_room(&self, nights: Vec<NightPrice>, currency: Currency, now: Timestamp) -> Room {
        let line = |extra: &ExtraLine| {
            extra.to_extra().into_line(extra.quantity, &self.selection, nights.len(), currency)
        };
        let extras = self.extras.iter().map(line).collect();
        let (selection, terms) = (self.selection.clone(), self.terms.clone());
        Room::new(self.id, selection, nights, extras, terms, currency, now)
    }

    /// Reduces `uncapped` until neither its nights' price nor its total exceeds that of `cap`.
    /// `None` unless it is a shorter stay within `cap`, for the same selection.
    fn apply_cap(
        &self,
        uncapped: &Room,
        cap: &PriceCap,
        currency: Currency,
        now: Timestamp,
    ) -> Option<Room> {
        let (stay, longer) = (Stay::from_nights(&self.nights)?, Stay::from_nights(&cap.nights)?);
        let is_within = longer.contains(stay.check_in) && longer.contains(stay.last_night());
        if cap.selection != self.selection || !is_within || stay == longer {
            return None;
        }
        let code: Code = PRICE_CAP_CODE.parse().ok()?;
        let limit = self.build_room(self.discount_nights(&cap.nights, currency), currency, now);
        let price = NightPrice::sum(&uncapped.nights);
        let mut reduction = price.excess_over(NightPrice::sum(&limit.nights));
        // A tax on only the first nights can leave the total higher although the nights cost no
        // more.
        loop {
            reduction = currency.round_up(reduction).min(price);
            let mut nights = uncapped.nights.clone();
            let all = nights.iter_mut().collect();
            spread_reduction(all, reduction, ItemKind::Discount, &code, currency);
            let room = self.build_room(nights, currency, now);
            if room.total <= limit.total || reduction == price {
                return Some(room);
            }
            reduction = reduction + (room.total - limit.total);
        }
    }
}

impl Room {
    /// The room's current stay, before discounts.
    pub(crate) fn to_price_cap(&self) -> PriceCap {
        let nights = self.nights.iter().map(NightPrice::remove_discounts).collect();
        PriceCap { selection: self.selection.clone(), nights }
    }
}
