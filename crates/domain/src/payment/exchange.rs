//! Exchange rates, for payments in a currency other than the booking's.

use std::{fmt, str::FromStr};

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::types::{Amount, Currency, ParseError, round_to_step, serde_as_text};

const MAX_DECIMALS: u32 = 12;
const MAX_RATE: i64 = 10_000_000;

/// The price of one major unit of a currency in another currency. It is a string so that it is
/// exact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ToSchema)]
#[schema(value_type = String, example = "1.0850")]
pub struct ExchangeRate(Decimal);

impl ExchangeRate {
    /// Converts `amount` from minor units of `from` to minor units of `to`, rounded half up to a
    /// multiple of the step of `to`.
    pub fn convert(self, amount: Amount, from: Currency, to: Currency) -> Amount {
        let major_units = Decimal::new(amount.0, from.decimals()).saturating_mul(self.0);
        round_to_step(major_units.saturating_mul(10_i64.pow(to.decimals()).into()), to.step())
    }
}

impl FromStr for ExchangeRate {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let is_valid = |rate: &Decimal| {
            Decimal::ZERO < *rate && *rate <= MAX_RATE.into() && rate.scale() <= MAX_DECIMALS
        };
        Decimal::from_str_exact(text).ok().filter(is_valid).map(Self).ok_or_else(|| {
            ParseError(format!(
                "must be above 0 and at most {MAX_RATE}, with up to {MAX_DECIMALS} decimals, such as \"1.085\""
            ))
        })
    }
}

impl fmt::Display for ExchangeRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

serde_as_text!(ExchangeRate);

/// The amount of a payment or a refund at the provider, if that is not in the booking's currency.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Exchange {
    pub provider_amount: Amount,
    pub provider_currency: Currency,
    pub rate: ExchangeRate,
}

impl Exchange {
    pub(crate) fn with_provider_amount(self, provider_amount: Amount) -> Self {
        Self { provider_amount, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_converts_major_units_for_any_number_of_decimals() {
        for (amount, from, rate, to, expected) in [
            (25_200, "EUR", "1.085", "USD", 27_342),
            (10_000, "EUR", "163.275", "JPY", 16_328),
            (9_899, "JPY", "0.002", "KWD", 19_800),
            (9_999, "EUR", "4987.65", "MGA", 49_871_500),
            (1, "KRW", "0.0007", "USD", 0),
        ] {
            let rate: ExchangeRate = rate.parse().unwrap();
            let converted =
                rate.convert(Amount(amount), from.parse().unwrap(), to.parse().unwrap());
            assert_eq!(converted, Amount(expected), "{amount} {from} in {to}");
        }
        for invalid in ["0", "-1", "1,08", "1e3", "0.0000000000001", "10000001"] {
            assert!(invalid.parse::<ExchangeRate>().is_err(), "{invalid}");
        }
    }
}
