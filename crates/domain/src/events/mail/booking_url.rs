//! The URL template of the page on which a guest manages a booking.

use std::{fmt, str::FromStr};

use crate::{
    booking::Booking,
    types::{ParseError, ReturnUrl, serde_as_text},
};

const PLACEHOLDERS: [&str; 3] = ["{id}", "{reference}", "{token}"];

/// An absolute URL in which `{id}`, `{reference}` and `{token}` are replaced with a booking's
/// values.
#[derive(Debug, Clone, PartialEq, Eq, utoipa::ToSchema)]
#[schema(
    min_length = 1,
    max_length = 2048,
    example = "https://example.com/stays/{id}?token={token}"
)]
pub struct BookingUrl(String);

impl BookingUrl {
    pub fn expand(&self, booking: &Booking, token: &str) -> String {
        self.substitute([&booking.id.to_string(), &booking.reference, token])
    }

    fn substitute(&self, values: [&str; 3]) -> String {
        let pairs = PLACEHOLDERS.into_iter().zip(values);
        pairs.fold(self.0.clone(), |url, (placeholder, value)| url.replace(placeholder, value))
    }
}

impl FromStr for BookingUrl {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let template = Self(text.parse::<ReturnUrl>()?.to_string());
        let sample = template.substitute(["x"; 3]);
        if sample.contains(['{', '}']) {
            return Err(ParseError::new(
                "may have only the placeholders {id}, {reference} and {token}",
            ));
        }
        // A mail client ends a link at the first space.
        if sample.contains(char::is_whitespace) {
            return Err(ParseError::new("must not contain whitespace"));
        }
        Ok(template)
    }
}

impl fmt::Display for BookingUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

serde_as_text!(BookingUrl);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_that_expands_to_an_invalid_url_is_rejected() {
        assert!("https://example.com/{reference}/{id}?t={token}".parse::<BookingUrl>().is_ok());
        for invalid in [
            "/stays/{id}",
            "example.com/{id}",
            "https://example.com/{booking}",
            "https://example.com/my stay",
        ] {
            assert!(invalid.parse::<BookingUrl>().is_err(), "{invalid}");
        }
    }
}
