//! Closure inheritance: a date that is closed on every rate plan stays closed when the plans
//! change.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{HotelConfig, RateEdits, RateSetting, Restrictions};
use crate::types::{Code, Date};

/// Dates of one room type that have the same closures and the same priced plans.
#[derive(Debug, Clone, Deserialize)]
pub struct ClosedDates {
    pub room_type: Code,
    pub dates: Vec<Date>,
    /// The restrictions that are set on each plan itself.
    pub restrictions: BTreeMap<Code, Restrictions>,
    /// The plans that have their own price on these dates.
    pub priced_plans: Vec<Code>,
}

/// Reads one of `stop_sell`, `closed_to_arrival` and `closed_to_departure`.
type ClosureGetter = fn(&Restrictions) -> Option<bool>;

impl HotelConfig {
    /// Whether `plan` is new, is no longer retired, or has a different parent than in `old`.
    pub fn may_open_dates(&self, old: &Self, plan: &Code) -> bool {
        let get_parent = |config: &Self| {
            let plan = config.rate_plans.get(plan).filter(|plan| !plan.retired)?;
            Some(plan.derived.as_ref().map(|derived| derived.from.clone()))
        };
        get_parent(self).is_some() && get_parent(self) != get_parent(old)
    }

    /// The closures to set on `plan`, so that it sells no date that `old` had closed on every plan.
    pub fn inherit_closures<'a>(
        &self,
        old: &Self,
        plan: &'a Code,
        closed: &'a [ClosedDates],
    ) -> RateEdits<'a> {
        let mut edits = RateEdits::new();
        for group in closed {
            let inherit = |get_closure: ClosureGetter| {
                let is_needed = old.is_closed_on_all_plans(group, get_closure)
                    && !self.is_closed_on_plan(plan, group, get_closure);
                is_needed.then_some(true)
            };
            let restrictions = Restrictions {
                stop_sell: inherit(|it| it.stop_sell),
                closed_to_arrival: inherit(|it| it.closed_to_arrival),
                closed_to_departure: inherit(|it| it.closed_to_departure),
                ..Restrictions::default()
            };
            if restrictions != Restrictions::default() {
                let edit = RateSetting { restrictions: Some(restrictions), ..Default::default() };
                edits
                    .extend(group.dates.iter().map(|date| ((&group.room_type, plan, *date), edit)));
            }
        }
        edits
    }

    fn is_closed_on_plan(
        &self,
        plan: &Code,
        group: &ClosedDates,
        get_closure: ClosureGetter,
    ) -> bool {
        let mut restrictions =
            self.iter_lineage(plan).filter_map(|(it, _)| group.restrictions.get(it));
        restrictions.any(|it| get_closure(it) == Some(true))
    }

    /// A plan that is retired, or has no price for the room type, does not have to be closed.
    fn is_closed_on_all_plans(&self, group: &ClosedDates, get_closure: ClosureGetter) -> bool {
        let base_prices = self.room_types.get(&group.room_type).map(|it| &it.base_prices);
        let has_price = |plan: &Code| {
            self.iter_lineage(plan).last().is_some_and(|(root, _)| {
                group.priced_plans.contains(root)
                    || base_prices.is_some_and(|prices| prices.contains_key(root))
            })
        };
        let on_sale =
            self.rate_plans.iter().filter(|(_, plan)| !plan.retired).map(|(code, _)| code);
        let (closed, open): (Vec<_>, Vec<_>) =
            on_sale.partition(|plan| self.is_closed_on_plan(plan, group, get_closure));
        !closed.is_empty() && !open.into_iter().any(has_price)
    }
}
