//! Random ids and secrets in Stripe's format.

use rand::distr::{Alphanumeric, SampleString};

/// Returns `prefix` followed by 24 cryptographically random letters and digits.
pub fn generate_token(prefix: &str) -> String {
    let mut token = prefix.to_owned();
    Alphanumeric.append_string(&mut rand::rng(), &mut token, 24);
    token
}
