//! String types that are validated when they are parsed, so that later code need not check them.

use std::fmt;

/// The reason why a string is not a valid value of the requested type.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub String);

impl ParseError {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }
}

/// Implements `Serialize` with a type's `Display`, and `Deserialize` with its `FromStr`.
macro_rules! serde_as_text {
    ($name:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = <String as serde::Deserialize>::deserialize(deserializer)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serde_as_text;

macro_rules! define_text_types {
    ($($(#[doc = $doc:literal])* $name:ident, at most $max:tt, $check:expr;)*) => {$(
        $(#[doc = $doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, utoipa::ToSchema)]
        #[schema(min_length = 1, max_length = $max)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::str::FromStr for $name {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                let text = text.trim();
                if text.is_empty() {
                    return Err(ParseError::new("must not be empty"));
                }
                if text.chars().nth($max).is_some() {
                    return Err(ParseError::new(concat!("must be at most ", $max, " characters")));
                }
                $check(text).map_err(ParseError::new)?;
                Ok(Self(text.to_owned()))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        serde_as_text!($name);
    )*};
}

define_text_types! {
    /// The operator's identifier for a hotel, room type, rate plan or channel, such as `casa`.
    Code, at most 64, check_identifier;
    /// One line of text, such as a name.
    ShortText, at most 255, check_single_line;
    /// Free text, such as a reason.
    LongText, at most 2000, check_printable;
    /// An e-mail address.
    Email, at most 254, check_email;
    /// An ISO 3166-1 alpha-2 code, such as `PT`.
    Country, at most 64, check_country;
    /// The URL to which the provider redirects the guest after 3-D Secure.
    ReturnUrl, at most 2048, check_absolute_url;
    /// The URL of a picture, for browsers. Roomnight never fetches it.
    PhotoUrl, at most 2048, check_photo_url;
    /// The provider's token for a card, such as `pm_card_visa`.
    PaymentMethod, at most 255, check_token;
    /// The provider's id for a payment intent, a refund, a dispute or an event.
    ProviderId, at most 255, check_identifier;
    /// An event's id, such as `evt_…`.
    EventId, at most 64, check_identifier;
    /// The caller's key for one request. Requests with the same key take effect once.
    IdempotencyKey, at most 255, check_single_line;
}

impl Code {
    pub fn to_uppercase(&self) -> Self {
        Self(self.0.to_uppercase())
    }
}

type CheckResult = Result<(), &'static str>;

fn check_identifier(text: &str) -> CheckResult {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    text.chars().all(is_allowed).ok_or("may hold only ASCII letters, digits, `-` and `_`")
}

/// Rejects a card number that is sent by mistake, because one must never be stored.
fn check_token(text: &str) -> CheckResult {
    check_identifier(text)?;
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        .ok_or("must be the provider's token, such as `pm_…`, and never a card number")
}

fn check_single_line(text: &str) -> CheckResult {
    (!text.contains(char::is_control)).ok_or("must not hold control characters or line breaks")
}

fn check_printable(text: &str) -> CheckResult {
    let is_forbidden = |c: char| c.is_control() && !"\n\r\t".contains(c);
    (!text.contains(is_forbidden)).ok_or("must not hold control characters")
}

fn check_email(text: &str) -> CheckResult {
    check_single_line(text)?;
    let options = email_address::Options::default().without_display_text();
    let parsed = email_address::EmailAddress::parse_with_options(text, options);
    parsed.is_ok().ok_or("must be an e-mail address")
}

fn check_country(text: &str) -> CheckResult {
    let is_known = !text.is_empty() && text.parse::<iso_currency::Country>().is_ok();
    is_known.ok_or("must be an ISO 3166-1 alpha-2 code, such as PT")
}

fn check_absolute_url(text: &str) -> CheckResult {
    check_single_line(text)?;
    // `localhost:3000/back` and `javascript:…` parse as URLs too, but have no host.
    let has_authority = url::Url::parse(text).is_ok_and(|url| url.has_authority());
    has_authority.ok_or("must be an absolute URL, such as https://example.com/back")
}

fn check_photo_url(text: &str) -> CheckResult {
    check_absolute_url(text)?;
    let is_http = ["https://", "http://"].iter().any(|start| text.starts_with(start));
    is_http.ok_or("must start with https:// or http://")
}

/// Splits `text` into the words that searches compare: lowercase ASCII, without accents.
pub fn split_search_words(text: &str) -> impl Iterator<Item = String> {
    // One symbol can be transliterated as dozens of letters, and an index entry has a size limit.
    const MAX_LETTERS: usize = 255;
    let transliterate = |word| {
        let ascii = deunicode::deunicode(word).to_lowercase();
        ascii.chars().filter(char::is_ascii_graphic).take(MAX_LETTERS).collect::<String>()
    };
    text.split(|c: char| c.is_whitespace() || c == ',')
        .map(transliterate)
        .filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_trimmed_and_bounded() {
        assert_eq!(" Zoë ".parse::<ShortText>().unwrap().as_str(), "Zoë");
        assert!("é".repeat(255).parse::<ShortText>().is_ok());
        for invalid in ["", "  ", "a\0b", "a\nb", &"x".repeat(256)] {
            assert!(invalid.parse::<ShortText>().is_err(), "{invalid:?}");
        }
    }

    #[test]
    fn a_card_number_is_not_a_payment_method() {
        assert!("pm_card_visa".parse::<PaymentMethod>().is_ok());
        assert!("4242424242424242".parse::<PaymentMethod>().is_err());
    }

    #[test]
    fn search_ignores_case_accents_and_spacing() {
        let words: Vec<_> = split_search_words("  JOÃO,  Müller ").collect();
        assert_eq!(words, ["joao", "muller"]);
    }
}
