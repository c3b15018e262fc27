//! Changing the guests of nights that are already sold. Only the supplement changes.

use crate::{
    pricing::{Catalogue, ItemKind, NightPrice, PriceCap, Selection},
    types::Amount,
};

impl Catalogue {
    /// Reprices `stay` for the guests of `new`. It is returned unchanged if the room type or the
    /// plan differs.
    pub(super) fn change_party(&self, stay: PriceCap, new: &Selection) -> PriceCap {
        let old = &stay.selection;
        if old == new || (&old.room_type, &old.rate_plan) != (&new.room_type, &new.rate_plan) {
            return stay;
        }
        let nights = stay.nights.iter().map(|night| self.change_supplement(night, old, new));
        PriceCap { selection: new.clone(), nights: nights.collect() }
    }

    /// An added guest pays today's supplement. A removed one gets back their part of the supplement
    /// that was sold, which differs from today's if the plan has been edited since.
    fn change_supplement(
        &self,
        night: &NightPrice,
        old: &Selection,
        new: &Selection,
    ) -> NightPrice {
        let currency = self.config.hotel.currency;
        let [rate, sold] = [ItemKind::Rate, ItemKind::Occupancy].map(|it| night.sum_items(it));
        // The root rate affects the supplement only through rounding.
        let root_rate = self.find_root_rate(new, night.date).unwrap_or(rate);
        let [before, after] = [old, new].map(|it| self.derive_price(it, root_rate).supplement());
        let is_as_sold = (-currency.step()..=currency.step()).contains(&(sold - before));
        let supplement = if after >= before || is_as_sold {
            sold + after - before
        } else if sold.is_positive() && after >= Amount::ZERO {
            currency.round_down(sold.prorate(after, before))
        } else {
            sold.min(after)
        };
        NightPrice::with_supplement(night.date, rate, supplement.max(-rate))
    }
}
