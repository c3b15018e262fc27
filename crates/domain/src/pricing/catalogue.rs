//! The catalogue: a snapshot of one hotel's configuration, rates and inventory for some dates.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    booking::{Booking, Room},
    hotel::{
        DateRange, HotelConfig, NightlyPrice, PromoCode, Rate, RateSetting, Restriction,
        Restrictions, Sale, unknown_code_error,
    },
    inventory::Inventory,
    pricing::{Quote, Selection},
    types::{Amount, Code, Date, DomainError, Stay},
};

#[derive(Debug, Clone)]
pub struct Catalogue {
    pub config: Arc<HotelConfig>,
    pub inventory: Inventory,
    pub rates: Rates,
    /// The requested promo code, if the hotel has it.
    pub promotion: Option<Promotion>,
    pub revision: CatalogueRevision,
    pub now: Timestamp,
}

/// A counter that increases with each change to a hotel's configuration, prices or restrictions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct CatalogueRevision(pub i64);

#[derive(Debug, Clone, Deserialize)]
pub struct Promotion {
    pub terms: PromoCode,
    pub uses: u32,
}

/// Prices and restrictions by room type, plan and date.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "Vec<Rate>")]
pub struct Rates(BTreeMap<Code, BTreeMap<Code, BTreeMap<Date, RateSetting>>>);

impl From<Vec<Rate>> for Rates {
    fn from(rows: Vec<Rate>) -> Self {
        let mut rates = Self::default();
        for Rate { room_type, rate_plan, date, amount, restrictions } in rows {
            let plans = rates.0.entry(room_type).or_default();
            let setting = RateSetting { amount, restrictions, clears_amount: false };
            plans.entry(rate_plan).or_default().insert(date, setting);
        }
        rates
    }
}

impl Rates {
    fn get(&self, room_type: &Code, plan: &Code, date: Date) -> Option<&RateSetting> {
        self.0.get(room_type)?.get(plan)?.get(&date)
    }
}

/// The data that must be loaded into a catalogue to answer one request.
#[derive(Debug, Clone)]
pub struct CatalogueScope {
    pub room_types: BTreeSet<Code>,
    pub rate_plans: BTreeSet<Code>,
    /// For a stay, the range includes the check-out date, which can be closed to departure.
    pub dates: DateRange,
    pub promo_code: Option<Code>,
}

impl CatalogueScope {
    pub fn empty() -> Self {
        Self {
            room_types: BTreeSet::new(),
            rate_plans: BTreeSet::new(),
            dates: DateRange { from: Date::MAX, through: Date::MAX },
            promo_code: None,
        }
    }
}

impl HotelConfig {
    /// The scope of `room_types` and `rate_plans` over `stay`, including the room groups and parent
    /// plans that they depend on.
    pub fn build_scope<'a>(
        &self,
        room_types: impl IntoIterator<Item = &'a Code>,
        rate_plans: impl IntoIterator<Item = &'a Code>,
        stay: Stay,
    ) -> CatalogueScope {
        let lineages = rate_plans.into_iter().flat_map(|plan| self.iter_lineage(plan));
        CatalogueScope {
            room_types: self.expand_room_groups(room_types),
            rate_plans: lineages.map(|(code, _)| code.clone()).collect(),
            dates: DateRange { from: stay.check_in, through: stay.check_out },
            promo_code: None,
        }
    }
}

impl Catalogue {
    pub(crate) fn today(&self) -> Date {
        self.config.hotel.today(self.now)
    }

    pub(super) fn require_in_window(&self, night: Date) -> Result<(), DomainError> {
        let DateRange { from: today, through: last } = self.config.hotel.nights_on_sale(self.now);
        if night < today {
            Err(DomainError::invalid("check_in", format!("is before the hotel's today, {today}")))
        } else if night > last {
            Err(DomainError::invalid("check_out", format!("the last night on sale is {last}")))
        } else {
            Ok(())
        }
    }

    /// The promo code that was loaded into this catalogue, if it is valid for `stay`.
    pub(super) fn get_valid_promo_code(
        &self,
        code: &Code,
        stay: Stay,
    ) -> Result<&PromoCode, DomainError> {
        let promo =
            &self.promotion.as_ref().ok_or_else(|| unknown_code_error("promo_code", code))?.terms;
        promo.require_valid(stay, self.today()).map(|()| promo)
    }

    /// The current price of `room` on `date`, if the night has one.
    pub(super) fn find_nightly_price(&self, room: &Selection, date: Date) -> Option<NightlyPrice> {
        Some(self.derive_price(room, self.find_root_rate(room, date)?))
    }

    /// The night's rate on the plan at the root of the lineage of `room`'s plan.
    pub(super) fn find_root_rate(&self, room: &Selection, date: Date) -> Option<Amount> {
        let (root, _) = self.config.iter_lineage(&room.rate_plan).last()?;
        let stored = self.rates.get(&room.room_type, root, date).and_then(|rate| rate.amount);
        let base = || self.config.room_types.get(&room.room_type)?.base_prices.get(root).copied();
        stored.or_else(base)
    }

    pub(super) fn derive_price(&self, room: &Selection, root_rate: Amount) -> NightlyPrice {
        let lineage: Vec<_> = self.config.iter_lineage(&room.rate_plan).collect();
        NightlyPrice::from_lineage(&lineage, root_rate, room.guests())
            .round(self.config.hotel.currency)
    }

    /// The restrictions on `date` of the plan of `room`, and of the plans that it is derived from.
    pub(super) fn list_restrictions(
        &self,
        room: &Selection,
        date: Date,
    ) -> impl Iterator<Item = &Restrictions> {
        let rate = move |(plan, _)| self.rates.get(&room.room_type, plan, date);
        self.config
            .iter_lineage(&room.rate_plan)
            .filter_map(rate)
            .filter_map(|rate| rate.restrictions.as_ref())
    }

    /// Rejects a quote that violates a restriction, including those on who may buy a plan. If the
    /// quote changes `booking`, only what differs from the booking is checked.
    pub fn require_allowed(
        &self,
        quote: &Quote,
        booking: Option<&Booking>,
    ) -> Result<(), DomainError> {
        for Room { id, selection: room, .. } in quote.rooms.iter().filter(|room| room.is_active()) {
            let old =
                booking.and_then(|booking| booking.list_active_rooms().find(|old| old.id == *id));
            let old = old.map(|old| &old.selection).filter(|old| old.rate_plan == room.rate_plan);
            let same_room =
                booking.filter(|_| old.is_some_and(|old| old.room_type == room.room_type));
            let sale = Sale {
                stay: quote.stay,
                previous_stay: same_room.map(|booking| booking.stay),
                today: self.today(),
            };
            let buyer_restriction = self
                .find_buyer_restriction(&room.rate_plan, &quote.channel, quote.member)
                .filter(|_| old.is_none());
            let violation = buyer_restriction
                .map(|restriction| (restriction, sale.stay.check_in))
                .or_else(|| self.find_violation(room, sale));
            if let Some((restriction, date)) = violation {
                let (room_type, rate_plan) = (room.room_type.clone(), room.rate_plan.clone());
                return Err(DomainError::RestrictionViolated {
                    restriction,
                    date,
                    room_type,
                    rate_plan,
                });
            }
        }
        Ok(())
    }

    /// The restriction that stops this buyer from booking `plan`, if any.
    pub(super) fn find_buyer_restriction(
        &self,
        plan: &Code,
        channel: &Code,
        is_member: bool,
    ) -> Option<Restriction> {
        self.config.rate_plans.get(plan)?.find_buyer_restriction(channel, is_member)
    }

    /// The first restriction that `sale` violates, and its date.
    fn find_violation(&self, room: &Selection, sale: Sale) -> Option<(Restriction, Date)> {
        let is_new = |night: &Date| sale.previous_stay.is_none_or(|stay| !stay.contains(*night));
        if self.config.is_retired(&room.room_type, &room.rate_plan)
            && let Some(night) = sale.stay.nights().find(is_new)
        {
            return Some((Restriction::Retired, night));
        }
        sale.stay.check_in.iter_through(sale.stay.check_out).find_map(|date| {
            Some((
                self.list_restrictions(room, date)
                    .find_map(|restrictions| restrictions.find_violation(date, sale))?,
                date,
            ))
        })
    }
}
