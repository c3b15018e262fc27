//! Promo codes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    ConfigEntity, HotelConfig, RemovableEntity, check_date_order, require_percent_or_amount,
};
use crate::{
    pricing::{DiscountTerms, ItemKind, StayConditions},
    types::{Amount, Code, Currency, Date, DomainError, Percent, Stay},
};

/// A discount for any guest who enters its code. The code is case-insensitive.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PromoCode {
    pub percent: Option<Percent>,
    /// A fixed amount off the whole booking.
    pub amount: Option<Amount>,
    /// How many bookings may be held or confirmed with the code at once.
    pub max_uses: Option<u32>,
    /// The plans to which the code applies. All plans by default.
    pub rate_plans: Option<Vec<Code>>,
    /// The code can be quoted from `book_from` through `book_through`.
    pub book_from: Option<Date>,
    pub book_through: Option<Date>,
    /// Every night of the stay must be from `stay_from` through `stay_through`.
    pub stay_from: Option<Date>,
    pub stay_through: Option<Date>,
    pub min_nights: Option<u16>,
}

impl PromoCode {
    pub(crate) fn applies_to(&self, plan: &Code) -> bool {
        self.rate_plans.as_ref().is_none_or(|plans| plans.contains(plan))
    }

    /// The amount that the code takes off `price`.
    pub(crate) fn compute_reduction(&self, price: Amount, currency: Currency) -> Amount {
        let by_percent = self.percent.map(|percent| percent.of_price(price, currency));
        by_percent.unwrap_or_else(|| currency.round(self.amount.unwrap_or_default()).min(price))
    }

    /// The code's terms for one room on `rate_plan`. The caller sets the room's share of a fixed
    /// amount.
    pub(crate) fn to_terms(&self, code: &Code, rate_plan: &Code) -> DiscountTerms {
        DiscountTerms {
            kind: ItemKind::Promo,
            code: code.clone(),
            rate_plan: rate_plan.clone(),
            percent: self.percent,
            amount: Amount::ZERO,
            conditions: StayConditions {
                min_nights: self.min_nights,
                earliest_arrival: self.stay_from,
                latest_arrival: None,
                latest_night: self.stay_through,
            },
        }
    }

    pub(crate) fn require_valid(&self, stay: Stay, today: Date) -> Result<(), DomainError> {
        let reason = if let Some(first) = self.book_from.filter(|first| today < *first) {
            format!("can be used from {first}")
        } else if let Some(last) = self.book_through.filter(|last| today > *last) {
            format!("could be used until {last}")
        } else if let Some(first) = self.stay_from.filter(|first| stay.check_in < *first) {
            format!("is for nights from {first}")
        } else if let Some(last) = self.stay_through.filter(|last| stay.last_night() > *last) {
            format!("is for nights until {last}")
        } else if let Some(nights) =
            self.min_nights.filter(|min| stay.night_count() < (*min).into())
        {
            format!("is for stays of at least {nights} nights")
        } else {
            return Ok(());
        };
        Err(DomainError::invalid("promo_code", reason))
    }
}

impl ConfigEntity for PromoCode {
    const KIND: &str = "promo code";

    fn check(&self, _: &Code, config: &HotelConfig) -> Result<(), DomainError> {
        require_percent_or_amount("", self.percent, self.amount)?;
        self.amount.unwrap_or_default().check_price("amount")?;
        if let Some(plans) = &self.rate_plans {
            DomainError::require_count_in_range("rate_plans", plans.len(), 1..=500)?;
            plans.iter().try_for_each(|plan| config.get_rate_plan("rate_plans", plan).map(drop))?;
        }
        check_date_order("book_through", self.book_from, self.book_through)?;
        check_date_order("stay_through", self.stay_from, self.stay_through)
    }

    /// A hotel may have any number of promo codes, so a quote loads only the code that it names.
    fn entities_mut(_: &mut HotelConfig) -> Option<&mut BTreeMap<Code, Self>> {
        None
    }

    fn normalize_code(code: &Code) -> Code {
        code.to_uppercase()
    }
}

impl RemovableEntity for PromoCode {}
