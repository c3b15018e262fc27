//! The discounts that a room was sold with, and how they are applied to its nights again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    booking::Room,
    hotel::DateRange,
    pricing::{ItemKind, NightPrice, Selection},
    types::{Amount, Code, Currency, Date, Percent, Stay},
};

/// A plan's discount or a promo code, as some nights of a room earned it when they were sold.
/// After a change it applies to those nights if the new stay meets its conditions.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct EarnedDiscount {
    #[serde(flatten)]
    pub terms: DiscountTerms,
    /// `from` and `through` are the first and last of the nights that earned the discount.
    pub from: Date,
    pub through: Date,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct DiscountTerms {
    /// `discount` or `promo`.
    #[serde(rename = "type")]
    pub kind: ItemKind,
    pub code: Code,
    pub rate_plan: Code,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub percent: Option<Percent>,
    /// A reduction in addition to `percent`: the room's share of a fixed amount, or of the
    /// booking's rounding.
    pub amount: Amount,
    #[serde(flatten)]
    pub conditions: StayConditions,
}

/// The conditions that a stay must meet to earn a discount.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct StayConditions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_nights: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earliest_arrival: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_arrival: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_night: Option<Date>,
}

impl StayConditions {
    pub(crate) fn are_met_by(self, stay: Stay) -> bool {
        self.min_nights.is_none_or(|min| stay.night_count() >= min.into())
            && self.earliest_arrival.is_none_or(|date| date <= stay.check_in)
            && self.latest_arrival.is_none_or(|date| stay.check_in <= date)
            && self.latest_night.is_none_or(|date| stay.last_night() <= date)
    }
}

impl DiscountTerms {
    /// The amount that the discount takes off nights whose prices sum to `price`.
    pub(crate) fn compute_reduction(&self, price: Amount, currency: Currency) -> Amount {
        let by_percent = self.percent.map(|percent| percent.of_price(price, currency));
        (by_percent.unwrap_or_default() + self.amount).min(price).max(Amount::ZERO)
    }
}

impl EarnedDiscount {
    pub(crate) fn nights(&self) -> DateRange {
        DateRange { from: self.from, through: self.through }
    }
}

/// Applies the best plan discount, and then the promo code, that each of `nights` has earned and
/// that their stay still qualifies for. `nights` must have no discount items.
pub(crate) fn apply_discounts(
    nights: &mut [NightPrice],
    earned: &[EarnedDiscount],
    selection: &Selection,
    currency: Currency,
) {
    let Some(stay) = Stay::from_nights(nights) else { return };
    for kind in [ItemKind::Discount, ItemKind::Promo] {
        let applicable = earned.iter().filter(|EarnedDiscount { terms, .. }| {
            (terms.kind, &terms.rate_plan) == (kind, &selection.rate_plan)
                && terms.conditions.are_met_by(stay)
        });
        // Nights with the same discount form one group, so that the discount is rounded once, as in
        // a new quote.
        let mut groups = BTreeMap::<_, (&DiscountTerms, Vec<_>)>::new();
        for night in nights.iter_mut() {
            let covering = applicable.clone().filter(|it| it.nights().contains(night.date));
            if let Some(terms) = covering.map(|it| &it.terms).max_by_key(|terms| terms.percent) {
                let key = (&terms.code, terms.percent);
                groups.entry(key).or_insert((terms, Vec::new())).1.push(night);
            }
        }
        for (terms, group) in groups.into_values() {
            let price = group.iter().map(|night| night.amount).sum();
            let reduction = terms.compute_reduction(price, currency);
            spread_reduction(group, reduction, kind, &terms.code, currency);
        }
    }
}

/// Takes `reduction` off `nights` in proportion to their prices, as an item on each.
pub(crate) fn spread_reduction(
    nights: Vec<&mut NightPrice>,
    reduction: Amount,
    kind: ItemKind,
    code: &Code,
    currency: Currency,
) {
    let prices: Vec<_> = nights.iter().map(|night| night.amount).collect();
    for (night, part) in nights.into_iter().zip(currency.allocate(reduction, &prices)) {
        night.add_item(kind, Some(code), -part);
    }
}

impl Room {
    /// Returns `earned_discounts`. If the room was stored without them, they are inferred from its
    /// nights' items, with the percentage and conditions that `find_terms` returns for a kind and
    /// code.
    pub(crate) fn list_earned_discounts(
        &self,
        currency: Currency,
        find_terms: impl Fn(ItemKind, &Code) -> Option<DiscountTerms>,
    ) -> Vec<EarnedDiscount> {
        if !self.earned_discounts.is_empty() || self.price_cap.is_some() {
            return self.earned_discounts.clone();
        }
        let stay = Stay::from_nights(&self.nights);
        let infer = |kind, run: &[NightPrice]| {
            let (first, last) = (run.first()?, run.last()?);
            let code = first.find_item_code(kind)?;
            let sum = |is_counted: &dyn Fn(ItemKind) -> bool| -> Amount {
                let items = run.iter().flat_map(NightPrice::iter_items);
                items.filter(|item| is_counted(item.kind)).map(|item| item.amount).sum()
            };
            let (price, reduction) = (sum(&|other| other < kind), -sum(&|other| other == kind));
            // Each night's part was rounded by at most one step.
            let tolerance = currency.step().times(run.len().try_into().ok()?);
            let is_consistent = |percent: &Percent| {
                (-tolerance..=tolerance).contains(&(reduction - percent.of(price)))
            };
            let current = find_terms(kind, code);
            let percent = match current.as_ref().map(|terms| terms.percent) {
                Some(None) => None,
                Some(Some(percent)) if is_consistent(&percent) => Some(percent),
                _ => Some(Percent::from_ratio(reduction, price)),
            };
            let conditions = current.map(|terms| terms.conditions);
            let conditions = conditions.filter(|it| stay.is_some_and(|stay| it.are_met_by(stay)));
            let terms = DiscountTerms {
                kind,
                code: code.clone(),
                rate_plan: self.selection.rate_plan.clone(),
                percent,
                amount: reduction - percent.map_or(Amount::ZERO, |it| it.of_price(price, currency)),
                conditions: conditions.unwrap_or_default(),
            };
            Some(EarnedDiscount { terms, from: first.date, through: last.date })
        };
        let mut earned = Vec::new();
        for kind in [ItemKind::Discount, ItemKind::Promo] {
            let runs =
                self.nights.chunk_by(|a, b| a.find_item_code(kind) == b.find_item_code(kind));
            earned.extend(runs.filter_map(|run| infer(kind, run)));
        }
        earned
    }
}
