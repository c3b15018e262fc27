//! Minimum and maximum charge amounts by currency, in Stripe's minor units.

use iso_currency::Currency;

use super::error::ApiError;

/// Checks a charge of `amount` in the lower-case `currency`.
pub fn check_charge(amount: i64, currency: &str) -> Result<(), ApiError> {
    if Currency::from_code(&currency.to_ascii_uppercase()).is_none() {
        return Err(ApiError::invalid_request(format!("Invalid currency: {currency}."))
            .with_param("currency"));
    }
    let (min_amount, max_amount) = (get_min_amount(currency), get_max_amount(currency));
    let error = if amount < min_amount {
        ApiError::invalid_request(format!("The amount must be at least {min_amount}."))
            .with_code("amount_too_small")
    } else if amount > max_amount {
        ApiError::invalid_request(format!("The amount must be at most {max_amount}."))
            .with_code("amount_too_large")
    } else if matches!(currency, "isk" | "ugx") && amount % 100 != 0 {
        ApiError::invalid_request("Amounts in this currency must be multiples of 100.")
    } else {
        return Ok(());
    };
    Err(error.with_param("amount"))
}

/// Returns Stripe's published minimum, or about half a euro where none is published.
fn get_min_amount(currency: &str) -> i64 {
    match currency {
        "gbp" => 30,
        "bgn" => 100,
        "aed" | "bhd" | "kwd" | "myr" | "omr" | "pln" | "ron" => 200,
        "dkk" => 250,
        "nok" | "sek" | "xaf" | "xof" => 300,
        "hkd" | "jod" => 400,
        "clp" | "krw" => 500,
        "mxn" | "thb" => 1_000,
        "czk" | "tnd" => 1_500,
        "isk" => 7_000,
        "vnd" => 13_000,
        "huf" => 17_500,
        "cop" | "ugx" => 200_000,
        "idr" => 800_000,
        _ => 50,
    }
}

fn get_max_amount(currency: &str) -> i64 {
    let digits = match currency {
        "idr" => 12,
        "cop" => 10,
        "inr" => 9,
        _ => 8,
    };
    10_i64.pow(digits) - 1
}
