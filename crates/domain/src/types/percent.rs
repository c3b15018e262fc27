//! Exact percentages of money and of rooms.

use std::{collections::BTreeMap, fmt, str::FromStr};

use rust_decimal::{Decimal, prelude::ToPrimitive};
use utoipa::ToSchema;

use crate::types::{Amount, Currency, ParseError, round_to_amount, round_to_step, serde_as_text};

/// A percentage from 0 to 100, written as a string so that it is exact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ToSchema)]
#[schema(value_type = String, example = "12.5")]
pub struct Percent(Decimal);

impl Percent {
    pub const HUNDRED: Self = Self(Decimal::ONE_HUNDRED);

    /// This percentage of `amount`, rounded half up.
    pub fn of(self, amount: Amount) -> Amount {
        self.of_in_steps(amount, Amount(1))
    }

    /// This percentage of `price`, rounded half up to a multiple of the currency's step. The result
    /// is at most `price`.
    pub fn of_price(self, price: Amount, currency: Currency) -> Amount {
        if self == Self::HUNDRED {
            price
        } else {
            self.of_in_steps(price, currency.step()).min(price)
        }
    }

    fn of_in_steps(self, amount: Amount, step: Amount) -> Amount {
        // Search computes millions of percentages a second, and nearly all of them fit in 64 bits,
        // which is faster than `Decimal`.
        let compute_in_i64 = || {
            let whole = 10_i64.checked_pow(self.0.scale() + 2)?.checked_mul(step.0)?;
            let exact = amount.0.checked_mul(self.0.mantissa().try_into().ok()?)?;
            Some(Amount(exact.checked_add(exact.signum() * (whole / 2))? / whole).times(step.0))
        };
        let compute_in_decimal =
            || round_to_step(Decimal::from(amount.0) * (self.0 / Decimal::ONE_HUNDRED), step);
        compute_in_i64().unwrap_or_else(compute_in_decimal)
    }

    /// `part` as a percentage of `whole`, to four decimals.
    pub(crate) fn from_ratio(part: Amount, whole: Amount) -> Self {
        let ratio = (Decimal::from(part.0) * Decimal::ONE_HUNDRED).checked_div(whole.0.into());
        let percent = ratio.unwrap_or_default().round_dp(4).normalize();
        Self(percent.clamp(Decimal::ZERO, Decimal::ONE_HUNDRED))
    }

    /// The tax at this rate that is included in `prices`. Each price is paired with the rates of
    /// all the taxes that it includes.
    pub(crate) fn compute_included_tax<I: Iterator<Item = Self>>(
        self,
        prices: impl Iterator<Item = (Amount, I)>,
    ) -> Amount {
        let mut by_gross = BTreeMap::<Decimal, Decimal>::new();
        for (price, rates) in prices {
            let gross = Decimal::ONE_HUNDRED + rates.map(|percent| percent.0).sum::<Decimal>();
            *by_gross.entry(gross).or_default() += Decimal::from(price.0);
        }
        round_to_amount(by_gross.into_iter().map(|(gross, price)| price * self.0 / gross).sum())
    }

    /// This percentage of `rooms`, rounded down.
    pub(crate) fn of_rooms(self, rooms: i32) -> i32 {
        (Decimal::from(rooms) * self.0 / Decimal::ONE_HUNDRED).floor().to_i32().unwrap_or(rooms)
    }

    /// This percentage as a number from 0 to 1.
    pub(crate) fn to_probability(self) -> f64 {
        self.0.as_f64() / 100.0
    }
}

impl FromStr for Percent {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Decimal::from_str_exact(text)
            .ok()
            .filter(|percent| (Decimal::ZERO..=Decimal::ONE_HUNDRED).contains(percent))
            .map(Self)
            .ok_or_else(|| ParseError::new("must be a percentage from 0 to 100, such as \"12.5\""))
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

serde_as_text!(Percent);

/// A percentage to add, or with a minus sign to take off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ToSchema)]
#[schema(value_type = String, example = "-10")]
pub struct PercentChange(Decimal);

impl PercentChange {
    /// The signed change to `amount`, rounded half away from zero.
    pub fn of(self, amount: Amount) -> Amount {
        Percent(self.0).of(amount)
    }
}

impl FromStr for PercentChange {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Decimal::from_str_exact(text)
            .ok()
            .filter(|percent| percent.abs() <= Decimal::ONE_HUNDRED)
            .map(Self)
            .ok_or_else(|| {
                ParseError::new("must be a percentage from -100 to 100, such as \"-10\"")
            })
    }
}

impl fmt::Display for PercentChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

serde_as_text!(PercentChange);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentages_round_half_up() {
        for (percent, amount, expected) in
            [("50", 101, 51), ("12.5", 4, 1), ("33.33", 10000, 3333), ("0", 9, 0), ("100", 9, 9)]
        {
            assert_eq!(percent.parse::<Percent>().unwrap().of(Amount(amount)), Amount(expected));
        }
    }

    #[test]
    fn trailing_zeros_do_not_change_a_percentage() {
        for (percent, amount, expected) in
            [("12.5", 4, 1), ("-12.5", 4, -1), ("-12.5", 3, 0), ("7.0", 50, 4)]
        {
            for zeros in [0, 10, 20] {
                let percent: PercentChange =
                    (percent.to_owned() + &"0".repeat(zeros)).parse().unwrap();
                assert_eq!(percent.of(Amount(amount)), Amount(expected), "{percent}");
            }
        }
    }
}
