//! Converts amounts to and from Stripe's units, which are not always ISO 4217's minor units.

use roomnight_domain::types::{Amount, Currency};

use crate::Error;

fn get_stripe_decimals(currency: Currency) -> u32 {
    match currency.code() {
        "BIF" | "CLP" | "DJF" | "GNF" | "JPY" | "KMF" | "KRW" | "MGA" | "PYG" | "RWF" | "VND"
        | "VUV" | "XAF" | "XOF" | "XPF" => 0,
        "BHD" | "JOD" | "KWD" | "OMR" | "TND" => 3,
        _ => 2,
    }
}

fn rescale(amount: i64, from_decimals: u32, to_decimals: u32) -> Option<i64> {
    let scaled = i128::from(amount) * 10_i128.pow(to_decimals);
    let divisor = 10_i128.pow(from_decimals);
    (scaled % divisor == 0).then(|| (scaled / divisor).try_into().ok())?
}

/// Fails if Stripe cannot represent `amount` exactly, so that a different amount is never charged.
pub(crate) fn to_stripe(amount: Amount, currency: Currency) -> Result<i64, Error> {
    rescale(amount.0, currency.decimals(), get_stripe_decimals(currency))
        .ok_or_else(|| Error::Refused { code: "amount_not_representable".into() })
}

pub(crate) fn from_stripe(amount: i64, currency: Currency) -> Option<Amount> {
    rescale(amount, get_stripe_decimals(currency), currency.decimals()).map(Amount)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_step_of_each_currency_is_an_amount_that_stripe_accepts() {
        for (code, expected) in
            [("EUR", 1), ("JPY", 1), ("ISK", 100), ("MGA", 1), ("KWD", 10), ("LYD", 1), ("CLF", 1)]
        {
            let currency: Currency = code.parse().unwrap();
            assert_eq!(to_stripe(currency.step(), currency), Ok(expected), "{code}");
        }
    }
}
