//! Finding a hotel's cheapest offer for search. It applies the rules of a quote without building
//! one.

use std::iter;

use crate::{
    hotel::{DateRange, HotelConfig, RatePlan, Restrictions, Sale, Tax},
    pricing::{Guests, SearchCriteria},
    types::{Amount, Code, Currency, Date},
};

/// One hotel's prices, availability and restrictions for one stay and one channel. Room types and
/// plans are identified by their index in the hotel's configuration.
pub trait StayNights {
    /// The stored price of each night, on a plan that is not derived.
    fn prices(&self, room_type: usize, plan: usize) -> impl Iterator<Item = Option<Amount>>;

    /// Each room type's lowest nightly price on `plan`. `None` for a room type that has an unpriced
    /// night.
    fn lowest_prices(&self, plan: usize) -> Vec<Option<Amount>>;

    /// How many rooms can be sold on every night.
    fn available(&self, room_type: usize) -> i32;

    /// The restrictions that are set on `plan` itself, `day` days after the arrival.
    fn restrictions(&self, room_type: usize, plan: usize, day: usize) -> Option<&Restrictions>;
}

/// One room type on one plan, identified by their indexes. A better candidate sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct OfferCandidate {
    /// The total for all the rooms, as in a quote.
    pub total: Amount,
    pub room_type: usize,
    pub rate_plan: usize,
    pub available: i32,
}

/// The part of a hotel's configuration that prices depend on, laid out for fast iteration.
#[derive(Debug)]
pub struct PriceList {
    /// The maximum number of guests of each room type. It is 0 if the room type or the hotel is
    /// retired.
    max_guests: Vec<u16>,
    plans: Vec<Plan>,
    added_taxes: Vec<Tax>,
    currency: Currency,
}

#[derive(Debug)]
struct Plan {
    terms: RatePlan,
    parent: Option<usize>,
    /// The index of the root plan, which has the stored prices.
    root: usize,
}

impl PriceList {
    pub fn new(config: &HotelConfig) -> Self {
        let position = |(code, _): (&Code, _)| config.rate_plans.keys().position(|it| it == code);
        let plan = |(index, (code, terms)): (usize, (&Code, &RatePlan))| Plan {
            terms: terms.clone(),
            parent: config.iter_lineage(code).nth(1).and_then(position),
            root: config.iter_lineage(code).last().and_then(position).unwrap_or(index),
        };
        let rooms = config.room_types.values();
        let max_guests =
            rooms.map(|it| if it.retired || config.hotel.retired { 0 } else { it.max_guests });
        Self {
            max_guests: max_guests.collect(),
            plans: config.rate_plans.iter().enumerate().map(plan).collect(),
            added_taxes: config.hotel.taxes.iter().filter(|tax| !tax.included).cloned().collect(),
            currency: config.hotel.currency,
        }
    }

    /// The first offer that [`Catalogue::list_offers`](super::Catalogue::list_offers) would return,
    /// if it is available.
    pub fn find_cheapest(
        &self,
        criteria: &SearchCriteria,
        channel: &Code,
        on_sale: DateRange,
        nights: &impl StayNights,
    ) -> Option<OfferCandidate> {
        let (stay, today) = (criteria.stay, on_sale.from);
        if stay.check_in < today || stay.last_night() > on_sale.through {
            return None;
        }
        let length = stay.night_count();
        let (guests, rooms) = (criteria.guests(), i64::from(criteria.rooms));
        let (mut best, mut prices) = (None::<OfferCandidate>, Vec::new());
        let (mut root, mut lowest) = (None, Vec::new());
        for (rate_plan, plan) in self.plans.iter().enumerate() {
            if plan.terms.retired
                || plan.terms.find_buyer_restriction(channel, criteria.member).is_some()
            {
                continue;
            }
            if root.replace(plan.root) != Some(plan.root) {
                lowest = nights.lowest_prices(plan.root);
            }
            let discount = plan.terms.list_discounts(stay, today).map(|it| it.percent).max();
            let compute_discount =
                |price| discount.map_or(Amount::ZERO, |it| it.of_price(price, self.currency));
            // Taxes only increase a price, so a room type that exceeds the best total before taxes
            // is skipped. So is any later room type whose cheapest night costs at least as much.
            let mut skip_from_price = Amount(i64::MAX);
            for room_type in self.list_room_types_for(guests) {
                let lowest = lowest.get(room_type).copied().flatten();
                let Some(lowest) = lowest.filter(|it| *it < skip_from_price) else { continue };
                let lower_bound =
                    self.compute_nightly_price(plan, lowest, guests).times(length.into());
                if best.is_some_and(|best| {
                    (lower_bound - compute_discount(lower_bound)).times(rooms) > best.total
                }) {
                    skip_from_price = lowest;
                    continue;
                }
                let available = nights.available(room_type);
                if available < criteria.rooms.into() {
                    continue;
                }
                prices.clear();
                let root_prices = nights.prices(room_type, plan.root).flatten();
                prices.extend(
                    root_prices.map(|price| self.compute_nightly_price(plan, price, guests)),
                );
                let total =
                    self.compute_room_total(&mut prices, compute_discount, guests).times(rooms);
                let candidate = OfferCandidate { total, room_type, rate_plan, available };
                if total <= Amount::MAX_TOTAL
                    && best.is_none_or(|best| candidate < best)
                    && self.is_allowed(candidate, Sale { stay, previous_stay: None, today }, nights)
                {
                    best = Some(candidate);
                }
            }
        }
        best
    }

    /// A lower bound on one night's price for at least `adults` adults, for any stay and buyer.
    /// `get_price` returns the night's stored price by room type and plan. `None` if nothing is
    /// priced.
    pub fn compute_lower_bound(
        &self,
        adults: u16,
        get_price: impl Fn(usize, usize) -> Option<Amount>,
    ) -> Option<Amount> {
        let guests = Guests { adults, child_ages: &[] };
        let floor = |plan: &Plan| {
            let lowest = self
                .list_room_types_for(guests)
                .filter_map(|room| get_price(room, plan.root))
                .min()?;
            let price = self.compute_nightly_price(plan, lowest, guests);
            let max_discount = plan.terms.discounts.iter().map(|it| it.percent.of(price)).max();
            // A discount is rounded once for the stay, which can gain a step on each night.
            Some(price.excess_over(
                max_discount.map_or(Amount::ZERO, |discount| discount + self.currency.step()),
            ))
        };
        self.plans.iter().filter(|plan| !plan.terms.retired).filter_map(floor).min()
    }

    fn list_room_types_for(&self, guests: Guests) -> impl Iterator<Item = usize> {
        let persons = guests.person_count();
        let rooms = self.max_guests.iter().enumerate();
        rooms
            .filter(move |(_, max_guests)| usize::from(**max_guests) >= persons)
            .map(|(room, _)| room)
    }

    fn compute_nightly_price(&self, plan: &Plan, root_price: Amount, guests: Guests) -> Amount {
        self.currency.round(self.derive_price(plan, root_price, guests))
    }

    fn derive_price(&self, plan: &Plan, root_price: Amount, guests: Guests) -> Amount {
        let parent = plan.parent.and_then(|parent| self.plans.get(parent));
        plan.terms.compute_nightly_price(
            parent.map_or(root_price, |parent| self.derive_price(parent, root_price, guests)),
            guests,
        )
    }

    /// Subtracts the discount from `nights`, and returns their total with added taxes.
    fn compute_room_total(
        &self,
        nights: &mut [Amount],
        compute_discount: impl Fn(Amount) -> Amount,
        guests: Guests,
    ) -> Amount {
        let reduction = compute_discount(nights.iter().copied().sum());
        if reduction.is_positive() {
            let parts = self.currency.allocate(reduction, nights);
            nights.iter_mut().zip(parts).for_each(|(night, part)| *night = *night - part);
        }
        let taxes = self
            .added_taxes
            .iter()
            .map(|tax| tax.compute_added_amount(guests, nights, self.currency));
        nights.iter().copied().chain(taxes).sum()
    }

    fn is_allowed(&self, candidate: OfferCandidate, sale: Sale, nights: &impl StayNights) -> bool {
        let lineage =
            iter::successors(Some(candidate.rate_plan), |plan| self.plans.get(*plan)?.parent);
        let allows_on = |(day, date): (usize, Date)| {
            let mut rules = lineage
                .clone()
                .filter_map(|plan| nights.restrictions(candidate.room_type, plan, day));
            rules.all(|restrictions| restrictions.find_violation(date, sale).is_none())
        };
        sale.stay.check_in.iter_through(sale.stay.check_out).enumerate().all(allows_on)
    }
}
