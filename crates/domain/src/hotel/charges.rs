//! Charges on top of a room's nightly prices: extras, taxes and fees.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::require_percent_or_amount;
use crate::{
    pricing::{Guests, NightPrice, Selection},
    types::{Amount, Code, Currency, DomainError, Percent, ShortText},
};

/// The unit for which a fixed amount is charged, in each room. Children under 2 do not count as
/// persons.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChargeUnit {
    #[default]
    Stay,
    Night,
    Adult,
    AdultNight,
    Person,
    PersonNight,
}

impl ChargeUnit {
    fn count_units(self, guests: Guests, nights: usize) -> i64 {
        let (adults, persons) = (usize::from(guests.adults), guests.person_count());
        let units = match self {
            Self::Stay => 1,
            Self::Night => nights,
            Self::Adult => adults,
            Self::AdultNight => adults * nights,
            Self::Person => persons,
            Self::PersonNight => persons * nights,
        };
        units.try_into().unwrap_or(i64::MAX)
    }
}

/// Something that a guest can add to a room, such as breakfast.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Extra {
    pub code: Code,
    pub name: ShortText,
    pub amount: Amount,
    #[serde(default)]
    pub per: ChargeUnit,
}

/// An extra on one room, at the price at which it was sold.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ExtraLine {
    pub code: Code,
    pub name: ShortText,
    pub unit_amount: Amount,
    pub per: ChargeUnit,
    pub quantity: u16,
    pub amount: Amount,
}

impl Extra {
    pub(crate) fn check(&self, field: &str) -> Result<(), DomainError> {
        self.amount.check_price(format_args!("{field}.amount"))
    }

    pub(crate) fn into_line(
        self,
        quantity: u16,
        room: &Selection,
        nights: usize,
        currency: Currency,
    ) -> ExtraLine {
        let Self { code, name, amount: unit_amount, per } = self;
        let amount =
            unit_amount.times(per.count_units(room.guests(), nights)).times(quantity.into());
        ExtraLine { code, name, unit_amount, per, quantity, amount: currency.round(amount) }
    }
}

impl ExtraLine {
    pub(crate) fn to_extra(&self) -> Extra {
        let Self { code, name, unit_amount, per, .. } = self.clone();
        Extra { code, name, amount: unit_amount, per }
    }
}

/// A tax or a fee.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Tax {
    pub code: Code,
    /// A percentage of the nights' prices, after discounts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub percent: Option<Percent>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<Amount>,
    /// The unit for which `amount` is charged. `stay` by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per: Option<ChargeUnit>,
    /// If set, only the first `max_nights` nights are taxed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_nights: Option<u16>,
    /// Whether the prices already include the tax.
    #[serde(default)]
    pub included: bool,
    /// Whether `percent` applies to the extras too.
    #[serde(default)]
    pub on_extras: bool,
    #[serde(default)]
    pub collect: TaxCollection,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaxCollection {
    #[default]
    Now,
    Hotel,
}

/// A tax or fee on one room.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct TaxLine {
    pub code: Code,
    pub amount: Amount,
    /// Whether the prices already include the tax.
    pub included: bool,
    /// With `hotel`, the guest pays the tax at the hotel, and Roomnight never collects it.
    pub collect: TaxCollection,
}

impl Tax {
    pub(crate) fn check(&self, field: &str) -> Result<(), DomainError> {
        require_percent_or_amount(&format!("{field}."), self.percent, self.amount)?;
        let reject =
            |name, message| Err(DomainError::invalid(format_args!("{field}.{name}"), message));
        match self {
            Self { percent: Some(_), per: Some(_), .. } => reject("per", "is only for an amount"),
            Self { percent: None, on_extras: true, .. } => {
                reject("on_extras", "is only for a percent")
            }
            Self { max_nights: Some(0), .. } => reject("max_nights", "must be at least 1"),
            _ => self.amount.unwrap_or_default().check_price(format_args!("{field}.amount")),
        }
    }

    /// Whether the tax applies to the night at `night_index`, or to the extras if that is `None`.
    fn applies_to(&self, night_index: Option<usize>) -> bool {
        night_index.map_or(self.on_extras, |index| {
            self.max_nights.is_none_or(|max_nights| index < max_nights.into())
        })
    }

    fn compute_amount(
        &self,
        guests: Guests,
        prices: impl Iterator<Item = Amount>,
        currency: Currency,
    ) -> Amount {
        let units = |nights| self.per.unwrap_or_default().count_units(guests, nights);
        match self.percent {
            Some(percent) => percent.of_price(prices.sum(), currency),
            None => currency.round(self.amount.unwrap_or_default().times(units(prices.count()))),
        }
    }

    /// The amount that this tax, if it is not an included one, adds to a room with no extras.
    /// `nights` holds the price of each night.
    pub(crate) fn compute_added_amount(
        &self,
        guests: Guests,
        nights: &[Amount],
        currency: Currency,
    ) -> Amount {
        let taxed = nights.iter().enumerate().filter(|(index, _)| self.applies_to(Some(*index)));
        self.compute_amount(guests, taxed.map(|(_, price)| *price), currency)
    }

    /// The tax lines of a room. The included taxes never sum to more than the room's price.
    pub(crate) fn build_lines(
        taxes: &[Self],
        room: &Selection,
        nights: &[NightPrice],
        extras: Amount,
        currency: Currency,
    ) -> Vec<TaxLine> {
        // Yields each night's price with its index, and then the extras' price with `None`.
        let prices = || {
            nights
                .iter()
                .enumerate()
                .map(|(index, night)| (Some(index), night.amount))
                .chain([(None, extras)])
        };
        let included_in = |night_index| {
            taxes
                .iter()
                .filter(move |tax| tax.included && tax.applies_to(night_index))
                .filter_map(|tax| tax.percent)
        };
        let mut untaxed: Amount = prices().map(|(_, price)| price).sum();
        let line = |tax: &Self| {
            let taxed = prices().filter(|(night_index, _)| tax.applies_to(*night_index));
            let mut amount = match tax.percent {
                Some(percent) if tax.included => currency.round(percent.compute_included_tax(
                    taxed.map(|(night_index, price)| (price, included_in(night_index))),
                )),
                _ => tax.compute_amount(room.guests(), taxed.map(|(_, price)| price), currency),
            };
            if tax.included {
                amount = amount.min(untaxed);
                untaxed = untaxed - amount;
            }
            TaxLine { code: tax.code.clone(), amount, included: tax.included, collect: tax.collect }
        };
        taxes.iter().map(line).collect()
    }
}
