//! Amounts in minor units, and currencies.

use std::{fmt, iter::Sum, ops, str::FromStr};

use rust_decimal::{Decimal, RoundingStrategy, prelude::ToPrimitive};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::types::{DomainError, ParseError, serde_as_text};

/// An amount in the ISO 4217 minor unit of the booking's currency.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
pub struct Amount(pub i64);

impl Amount {
    pub const ZERO: Self = Self(0);
    /// The largest integer that every JSON parser represents exactly.
    pub const MAX_TOTAL: Self = Self((1 << 53) - 1);
    pub const MAX_PRICE: Self = Self(100_000_000_000);

    pub fn is_positive(self) -> bool {
        self > Self::ZERO
    }

    /// By how much this exceeds `other`, or zero.
    pub fn excess_over(self, other: Self) -> Self {
        (self - other).max(Self::ZERO)
    }

    /// This amount times `part / whole`, rounded half up.
    pub fn prorate(self, part: Self, whole: Self) -> Self {
        let twice = 2 * i128::from(self.0) * i128::from(part.0) + i128::from(whole.0);
        let share = twice.checked_div(2 * i128::from(whole.0)).unwrap_or(0);
        Self(share.try_into().unwrap_or(i64::MAX))
    }

    pub fn times(self, count: i64) -> Self {
        Self(self.0.saturating_mul(count))
    }

    /// Splits this amount in proportion to `weights`. The parts sum to it exactly, and the first
    /// parts get the remainder.
    pub fn allocate(self, weights: &[Self]) -> Vec<Self> {
        let whole = i128::from(weights.iter().copied().sum::<Self>().0);
        let share = |weight: &Self| (i128::from(self.0) * i128::from(weight.0)).checked_div(whole);
        let share =
            |weight| Self(share(weight).and_then(|share| share.try_into().ok()).unwrap_or(0));
        let mut parts: Vec<_> = weights.iter().map(share).collect();
        let remainder = (self - parts.iter().copied().sum()).0.try_into().unwrap_or(0);
        let weighted_parts =
            parts.iter_mut().zip(weights).filter(|(_, weight)| weight.is_positive());
        weighted_parts.take(remainder).for_each(|(part, _)| part.0 += 1);
        parts
    }

    pub(crate) fn check_price(self, field: impl fmt::Display) -> Result<(), DomainError> {
        DomainError::require_in_range(field, self, Self::ZERO..=Self::MAX_PRICE)
    }
}

impl ops::Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl ops::Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl ops::Neg for Amount {
    type Output = Self;

    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, ops::Add::add)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An ISO 4217 code, such as `EUR`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ToSchema)]
#[schema(value_type = String, example = "EUR")]
pub struct Currency(iso_currency::Currency);

impl Currency {
    pub fn code(self) -> &'static str {
        self.0.code()
    }

    /// How many digits follow the decimal point.
    pub fn decimals(self) -> u32 {
        self.0.exponent().unwrap_or(0).into()
    }

    /// The smallest amount that the provider can charge or refund. Stripe takes whole ariary only,
    /// and at most two significant decimals of any other currency.
    pub fn step(self) -> Amount {
        let chargeable_decimals = if self.0 == iso_currency::Currency::MGA { 0 } else { 2 };
        Amount(10_i64.pow(self.decimals().saturating_sub(chargeable_decimals)))
    }

    /// The largest multiple of the step that is at most `amount`.
    pub fn round_down(self, amount: Amount) -> Amount {
        match self.step() {
            // Search rounds millions of prices a second, so the common case skips the division.
            Amount(1) => amount,
            step => amount - Amount(amount.0.rem_euclid(step.0)),
        }
    }

    pub fn round_up(self, amount: Amount) -> Amount {
        -self.round_down(-amount)
    }

    /// The multiple of the step that is nearest to `amount`, rounded half up.
    pub fn round(self, amount: Amount) -> Amount {
        self.round_down(amount + Amount(self.step().0 / 2))
    }

    /// Like [`Amount::allocate`], but in multiples of the step. If `amount` is not a multiple of
    /// the step, the last part gets the excess.
    pub(crate) fn allocate(self, amount: Amount, weights: &[Amount]) -> Vec<Amount> {
        let step = self.step().0;
        if amount == weights.iter().copied().sum() {
            return weights.to_vec();
        }
        let mut parts = Amount(amount.0 / step).allocate(weights);
        parts.iter_mut().for_each(|part| *part = part.times(step));
        if let Some(last) = parts.last_mut() {
            *last = *last + Amount(amount.0 % step);
        }
        parts
    }

    /// Rejects an `amount` that is not a multiple of the step.
    pub(crate) fn require_step(self, field: &str, amount: Amount) -> Result<(), DomainError> {
        if self.round_down(amount) == amount {
            return Ok(());
        }
        let [step, lower, higher] =
            [self.step(), self.round_down(amount), self.round_up(amount)].map(|it| self.format(it));
        let message = format!("must be a multiple of {step}, such as {lower} or {higher}");
        Err(DomainError::invalid(field, message))
    }

    /// Converts a price from major to minor units. A price with too many decimals is rejected,
    /// never rounded.
    pub fn to_minor_units(self, major: Decimal) -> Result<Amount, ParseError> {
        if major.normalize().scale() > self.decimals() {
            return Err(ParseError(format!(
                "has more decimals than {self}, which has {}",
                self.decimals()
            )));
        }
        let minor = self.scale_to_minor_units(major);
        let price = minor.map(Amount).filter(|it| (Amount::ZERO..=Amount::MAX_PRICE).contains(it));
        price.ok_or_else(|| {
            ParseError(format!("must be from 0 to {}", self.format(Amount::MAX_PRICE)))
        })
    }

    /// Parses a plain amount in major units, such as `30,5` or `30.05 EUR`. Returns `None` if
    /// `text` has a sign, a thousands separator or more decimals than the currency has.
    pub fn parse_plain_amount(self, text: &str) -> Option<Amount> {
        let text = text.trim().trim_end_matches(self.code()).trim_end();
        let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
        if whole.is_empty() || fraction.len() > self.decimals() as usize {
            return None;
        }
        self.scale_to_minor_units(parse_decimal(whole, fraction)?).map(Amount)
    }

    /// Returns `None` on overflow. The caller checks that `major` has no excess decimals.
    fn scale_to_minor_units(self, major: Decimal) -> Option<i64> {
        major.checked_mul(10u64.pow(self.decimals()).into())?.to_i64()
    }

    /// Formats `amount` in major units with the currency code, such as `120.00 EUR`.
    pub fn format(self, amount: Amount) -> String {
        format!("{} {self}", self.format_major_units(amount))
    }

    /// Formats `amount` in major units without the currency code, such as `120.00`.
    pub fn format_major_units(self, amount: Amount) -> String {
        Decimal::new(amount.0, self.decimals()).to_string()
    }
}

impl FromStr for Currency {
    type Err = ParseError;

    fn from_str(code: &str) -> Result<Self, ParseError> {
        iso_currency::Currency::from_code(code)
            .filter(|currency| currency.exponent().is_some())
            .map(Self)
            .ok_or_else(|| ParseError::new("must be an ISO 4217 currency code, such as EUR"))
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.code())
    }
}

serde_as_text!(Currency);

/// Parses the digits before and after a decimal mark exactly. One of the two may be empty.
pub fn parse_decimal(whole: &str, fraction: &str) -> Option<Decimal> {
    let digits = [whole, fraction].concat();
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Decimal::from_str_exact(&format!("0{}.{fraction}0", whole.trim_start_matches('0'))).ok()
}

/// `exact` minor units, rounded half away from zero to a multiple of `step`.
pub(crate) fn round_to_step(exact: Decimal, step: Amount) -> Amount {
    round_to_amount(exact / Decimal::from(step.0)).times(step.0)
}

pub(crate) fn round_to_amount(exact: Decimal) -> Amount {
    let rounded = exact.round_dp_with_strategy(0, RoundingStrategy::MidpointAwayFromZero);
    Amount(rounded.to_i64().unwrap_or(i64::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prorate_rounds_half_up_and_returns_zero_for_a_zero_denominator() {
        assert_eq!(Amount(10000).prorate(Amount(2), Amount(3)), Amount(6667));
        assert_eq!(Amount(1).prorate(Amount(1), Amount(2)), Amount(1));
        assert_eq!(Amount(500).prorate(Amount(0), Amount(0)), Amount(0));
    }

    #[test]
    fn amounts_round_to_the_currencys_step() {
        for (code, expected) in [
            ("EUR", [21_445, 21_445, 21_445]),
            ("JPY", [21_445, 21_445, 21_445]),
            ("KWD", [21_440, 21_450, 21_450]),
            ("MGA", [21_400, 21_400, 21_500]),
        ] {
            let currency: Currency = code.parse().unwrap();
            let rounded = [Currency::round_down, Currency::round, Currency::round_up]
                .map(|round| round(currency, Amount(21_445)).0);
            assert_eq!(rounded, expected, "{code}");
        }
    }

    #[test]
    fn amounts_print_in_their_currencys_decimals() {
        for (code, expected) in [("EUR", "186.00 EUR"), ("JPY", "18600 JPY"), ("KWD", "18.600 KWD")]
        {
            assert_eq!(code.parse::<Currency>().unwrap().format(Amount(18600)), expected);
        }
        assert!("XAU".parse::<Currency>().is_err());
    }
}
