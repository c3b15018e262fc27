//! Rate plans: who may buy a room, on what terms, and how its nightly price is computed.

use std::{cmp::Reverse, collections::BTreeMap};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    ConfigEntity, HotelConfig, MAX_LINEAGE_LENGTH, PaymentTerms, check_list,
    require_percent_or_amount,
};
use crate::{
    hotel::Restriction,
    pricing::{CancellationTier, DiscountTerms, Guests, ItemKind, Penalty, StayConditions},
    types::{Amount, Code, Currency, Date, DomainError, Percent, PercentChange, ShortText, Stay},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RatePlan {
    pub name: ShortText,
    #[serde(default)]
    pub payment: PaymentTerms,
    #[serde(default = "default_true")]
    #[schema(default = true)]
    pub modifiable: bool,
    /// Before the first tier, cancelling is free.
    #[serde(default)]
    #[schema(max_items = 20)]
    pub cancellation: Vec<CancellationTier>,
    #[serde(default = "default_no_show_penalty")]
    pub no_show: Penalty,
    pub derived: Option<Derivation>,
    pub occupancy: Option<Occupancy>,
    /// Of the discounts for which a stay qualifies, only the highest applies.
    #[serde(default)]
    pub discounts: Vec<Discount>,
    /// The channels that may sell the plan. All channels by default.
    pub channels: Option<Vec<Code>>,
    #[serde(default)]
    pub members_only: bool,
    /// Stops sales on the plan. Its bookings, and the plans derived from it, are unaffected.
    #[serde(default)]
    pub retired: bool,
}

fn default_true() -> bool {
    true
}

fn default_no_show_penalty() -> Penalty {
    Penalty::Percent(Percent::HUNDRED)
}

impl RatePlan {
    pub fn is_sold_through(&self, channel: &Code) -> bool {
        self.channels.as_ref().is_none_or(|channels| channels.contains(channel))
    }

    /// The restriction that stops this buyer from booking the plan, if any.
    pub(crate) fn find_buyer_restriction(
        &self,
        channel: &Code,
        is_member: bool,
    ) -> Option<Restriction> {
        if !self.is_sold_through(channel) {
            return Some(Restriction::Channels);
        }
        (self.members_only && !is_member).then_some(Restriction::MembersOnly)
    }

    fn apply_derivation(&self, price: Amount) -> Amount {
        self.derived.as_ref().map_or(price, |derived| derived.apply(price))
    }

    /// A night's price for `guests`. `price` is the parent plan's price, or the stored price if the
    /// plan is not derived. The result never decreases as `price` increases.
    pub(crate) fn compute_nightly_price(&self, price: Amount, guests: Guests) -> Amount {
        let supplement = self.occupancy.as_ref().map(|prices| prices.compute_supplement(guests));
        self.apply_derivation(price) + supplement.unwrap_or_default()
    }

    /// The discounts for which `stay` qualifies if it is sold `today`. Only the highest applies.
    pub(crate) fn list_discounts(
        &self,
        stay: Stay,
        today: Date,
    ) -> impl Iterator<Item = &Discount> {
        self.discounts.iter().filter(move |it| it.to_conditions(today).are_met_by(stay))
    }
}

impl ConfigEntity for RatePlan {
    const KIND: &str = "rate plan";

    fn check(&self, code: &Code, config: &HotelConfig) -> Result<(), DomainError> {
        DomainError::require_count_in_range("cancellation", self.cancellation.len(), 0..=20)?;
        for (index, tier) in self.cancellation.iter().enumerate() {
            tier.check(&format!("cancellation[{index}]"), &self.cancellation[..index])?;
        }
        self.no_show.check("no_show")?;
        self.payment.check()?;
        check_list("discounts", &self.discounts, |discount| &discount.code, Discount::check)?;
        if let Some(channels) = &self.channels {
            DomainError::require_count_in_range("channels", channels.len(), 1..=200)?;
        }
        self.occupancy.as_ref().map_or(Ok(()), Occupancy::check)?;
        self.derived.as_ref().map_or(Ok(()), |derived| derived.check(code, config))
    }

    fn entities_mut(config: &mut HotelConfig) -> Option<&mut BTreeMap<Code, Self>> {
        Some(&mut config.rate_plans)
    }

    /// Hides `derived` and `channels`, because the parent plan may belong to another channel.
    fn into_public_view(self, channel: &Code) -> Option<Self> {
        self.is_sold_through(channel).then_some(Self { derived: None, channels: None, ..self })
    }
}

/// Makes a plan follow another's prices and restrictions.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Derivation {
    pub from: Code,
    pub percent: Option<PercentChange>,
    /// The amount added to each night's price. It may be negative.
    pub amount: Option<Amount>,
}

impl Derivation {
    fn apply(&self, price: Amount) -> Amount {
        let change = self.percent.map(|percent| percent.of(price));
        price + change.or(self.amount).unwrap_or_default()
    }

    fn check(&self, code: &Code, config: &HotelConfig) -> Result<(), DomainError> {
        require_percent_or_amount("derived.", self.percent, self.amount)?;
        let (amount, max) = (self.amount.unwrap_or_default(), Amount::MAX_PRICE);
        DomainError::require_in_range("derived.amount", amount, -max..=max)?;
        config.get_rate_plan("derived.from", &self.from)?;
        if config.iter_lineage(&self.from).any(|(ancestor, _)| ancestor == code) {
            return Err(DomainError::invalid(
                "derived.from",
                format!("{code} would be derived from itself"),
            ));
        }
        if let Some((priced, _)) =
            config.room_types.iter().find(|(_, it)| it.base_prices.contains_key(code))
        {
            return Err(DomainError::invalid(
                "derived",
                format!("room type {priced} has a base price for {code}"),
            ));
        }
        if let Some(too_deep) = config
            .rate_plans
            .keys()
            .find(|plan| config.iter_lineage(plan).count() > MAX_LINEAGE_LENGTH)
        {
            let message = format!(
                "{too_deep} would be derived in more than {} steps",
                MAX_LINEAGE_LENGTH - 1
            );
            return Err(DomainError::invalid("derived.from", message));
        }
        Ok(())
    }
}

/// How a night's price depends on the guests in the room.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Occupancy {
    /// How many adults the rate is for.
    pub included_adults: u16,
    /// The amount added for each adult above `included_adults`.
    #[serde(default)]
    pub extra_adult: Amount,
    /// The amount subtracted for each adult below `included_adults`.
    #[serde(default)]
    pub missing_adult: Amount,
    /// Age bands, youngest first. A child counts as an adult if it is older than every band, or if
    /// that costs less. With no bands, children are free.
    #[serde(default)]
    pub children: Vec<ChildPrice>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChildPrice {
    pub max_age: u8,
    pub amount: Amount,
}

impl Occupancy {
    fn compute_supplement(&self, Guests { adults, child_ages }: Guests) -> Amount {
        let (mut adults, mut band_prices) = (i64::from(adults), Vec::new());
        for age in child_ages.iter().filter(|_| !self.children.is_empty()) {
            match self.children.iter().find(|band| *age <= band.max_age) {
                Some(band) => band_prices.push(band.amount),
                None => adults += 1,
            }
        }
        let price_adults = |count: i64| {
            let difference = count - i64::from(self.included_adults);
            if difference > 0 { self.extra_adult } else { self.missing_adult }.times(difference)
        };
        // A child never costs more than an adult, so each child is also priced as an adult,
        // starting with the most expensive.
        band_prices.sort_unstable_by_key(|price| Reverse(*price));
        let mut children: Amount = band_prices.iter().copied().sum();
        let mut lowest = price_adults(adults) + children;
        for price in band_prices {
            (adults, children) = (adults + 1, children - price);
            lowest = lowest.min(price_adults(adults) + children);
        }
        lowest
    }

    fn check(&self) -> Result<(), DomainError> {
        DomainError::require_in_range("occupancy.included_adults", self.included_adults, 1..=100)?;
        self.extra_adult.check_price("occupancy.extra_adult")?;
        self.missing_adult.check_price("occupancy.missing_adult")?;
        let mut youngest = 0;
        for (index, band) in self.children.iter().enumerate() {
            let field = |name| format!("occupancy.children[{index}].{name}");
            if !(youngest..=17).contains(&band.max_age) {
                return Err(DomainError::invalid(
                    field("max_age"),
                    "must be above the one before, and at most 17",
                ));
            }
            band.amount.check_price(field("amount"))?;
            youngest = band.max_age + 1;
        }
        Ok(())
    }
}

/// A percentage off for a long stay, an early booking or a late one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Discount {
    pub code: Code,
    pub percent: Percent,
    pub min_nights: Option<u16>,
    /// The minimum number of days from the hotel's current date to the arrival.
    pub min_days_ahead: Option<u16>,
    pub max_days_ahead: Option<u16>,
}

impl Discount {
    fn to_conditions(&self, sold_on: Date) -> StayConditions {
        let to_arrival = |days: u16| sold_on.plus_days(days.into());
        StayConditions {
            min_nights: self.min_nights,
            earliest_arrival: self.min_days_ahead.map(to_arrival),
            latest_arrival: self.max_days_ahead.map(to_arrival),
            latest_night: None,
        }
    }

    /// The discount's terms for nights on `rate_plan` that are sold on the date `sold_on`.
    pub(crate) fn to_terms(&self, rate_plan: &Code, sold_on: Date) -> DiscountTerms {
        DiscountTerms {
            kind: ItemKind::Discount,
            code: self.code.clone(),
            rate_plan: rate_plan.clone(),
            percent: Some(self.percent),
            amount: Amount::ZERO,
            conditions: self.to_conditions(sold_on),
        }
    }

    fn check(&self, field: &str) -> Result<(), DomainError> {
        if self.min_days_ahead.zip(self.max_days_ahead).is_some_and(|(min, max)| min > max) {
            return Err(DomainError::invalid(
                format_args!("{field}.max_days_ahead"),
                "is below min_days_ahead",
            ));
        }
        Ok(())
    }
}

/// The price of one night on one plan, before discounts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NightlyPrice {
    pub rate: Amount,
    /// `rate` plus the occupancy supplements.
    pub total: Amount,
}

impl NightlyPrice {
    /// Derives the price on the first plan of `lineage` from `amount`, the price on its last (root)
    /// plan.
    pub(crate) fn from_lineage(
        lineage: &[(&Code, &RatePlan)],
        amount: Amount,
        guests: Guests,
    ) -> Self {
        lineage.iter().rev().fold(Self { rate: amount, total: amount }, |price, (_, plan)| Self {
            rate: plan.apply_derivation(price.rate),
            total: plan.compute_nightly_price(price.total, guests),
        })
    }

    pub(crate) fn round(self, currency: Currency) -> Self {
        Self { rate: currency.round(self.rate), total: currency.round(self.total) }
    }

    pub(crate) fn supplement(self) -> Amount {
        self.total - self.rate
    }
}
