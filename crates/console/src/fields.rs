//! The name-value pairs of a submitted form or a query string, and their parsers.

use std::{fmt::Display, str::FromStr};

use axum::{extract::FromRequestParts, http::request::Parts};
use roomnight_domain::{
    pricing::require_field,
    types::{Amount, Currency, DomainError, RoomId},
};
use url::form_urlencoded;

#[derive(Clone, Default)]
pub(crate) struct Fields(pub Vec<(String, String)>);

impl Fields {
    pub fn decode(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub fn get_all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// Returns the first value of `name`, or an empty string if there is none.
    pub fn get_text(&self, name: &str) -> &str {
        self.get_all(name).next().unwrap_or_default()
    }

    pub fn encode(&self) -> String {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish()
    }

    pub fn without(&self, name: &str) -> Self {
        Self(self.0.iter().filter(|(key, _)| key != name).cloned().collect())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.0.retain(|(key, _)| key != name);
        self.0.push((name.into(), value.into()));
    }

    /// Parses an optional ISO code, such as a currency, ignoring case.
    pub fn parse_uppercase<T: FromStr<Err: Display>>(
        &self,
        name: &str,
    ) -> Result<Option<T>, DomainError> {
        Self(vec![(name.into(), self.get_text(name).to_uppercase())]).parse_optional(name)
    }

    pub fn parse_optional<T: FromStr<Err: Display>>(
        &self,
        name: &str,
    ) -> Result<Option<T>, DomainError> {
        let text = Some(self.get_text(name).trim()).filter(|text| !text.is_empty());
        text.map(str::parse).transpose().map_err(|error| create_field_error(name, error))
    }

    pub fn parse_required<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, DomainError> {
        require_field(get_label(name), self.parse_optional(name)?)
    }

    pub fn parse_list<'a, T: FromStr<Err: Display>>(
        name: &str,
        items: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<T>, DomainError> {
        items.map(|item| item.parse().map_err(|error| create_field_error(name, error))).collect()
    }

    pub fn parse_checked_rooms(&self) -> Result<Vec<RoomId>, DomainError> {
        let rooms = Self::parse_list("rooms", self.get_all("room"))?;
        if rooms.is_empty() {
            return Err(DomainError::invalid("rooms", "tick at least one"));
        }
        Ok(rooms)
    }

    pub fn parse_ages(&self, name: &str) -> Result<Vec<u8>, DomainError> {
        let ages = self.get_text(name).split([',', ' ']).filter(|age| !age.is_empty());
        Self::parse_list(name, ages)
            .map_err(|_| create_field_error(name, "must be ages in years, such as 4, 9"))
    }

    pub fn parse_amount(&self, name: &str, currency: Currency) -> Result<Amount, DomainError> {
        parse_amount_field(name, self.get_text(name), currency)
    }
}

pub(crate) fn parse_amount_field(
    name: &str,
    text: &str,
    currency: Currency,
) -> Result<Amount, DomainError> {
    currency.parse_plain_amount(text).ok_or_else(|| {
        let example = currency.format(Amount(2500));
        create_field_error(
            name,
            format!("must be like {example}, with no sign or thousands separator"),
        )
    })
}

/// Extracts the query string.
impl<S: Sync> FromRequestParts<S> for Fields {
    type Rejection = !;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, !> {
        Ok(Self::decode(parts.uri.query().unwrap_or_default().as_bytes()))
    }
}

/// Removes the suffix from a per-room field's `name`, which has the form `field:room_id`.
fn get_label(name: &str) -> &str {
    name.split_once(':').map_or(name, |(label, _)| label)
}

fn create_field_error(name: &str, message: impl Display) -> DomainError {
    DomainError::invalid(get_label(name), message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_parsed_exactly_or_rejected() {
        for (text, currency, expected) in [
            ("30", "EUR", Some(3000)),
            (" 30,5 ", "EUR", Some(3050)),
            ("30.05 EUR", "EUR", Some(3005)),
            ("9899", "JPY", Some(9899)),
            ("18.6", "KWD", Some(18600)),
            ("1,000", "EUR", None),
            ("1,000.00", "EUR", None),
            ("98.99", "JPY", None),
            ("30 USD", "EUR", None),
            ("-5", "EUR", None),
            ("", "EUR", None),
            ("99999999999999999999", "EUR", None),
        ] {
            assert_eq!(
                parse_amount_field("amount", text, currency.parse().unwrap()).ok(),
                expected.map(Amount),
                "{text}"
            );
        }
    }
}
