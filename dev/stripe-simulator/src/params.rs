//! Stripe's form encoding. An endpoint takes the parameters that it supports and rejects the rest.

use std::str::FromStr;

use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::error::ApiError;
use super::objects::Metadata;

const MAX_METADATA_KEYS: usize = 50;
const MAX_METADATA_KEY_CHARS: usize = 40;
const MAX_METADATA_VALUE_CHARS: usize = 500;

pub struct Params(Vec<(String, String)>);

impl Params {
    pub fn parse(query: &str, body: &[u8]) -> Self {
        let pairs = [query.as_bytes(), body]
            .into_iter()
            .flat_map(|form| url::form_urlencoded::parse(form).into_owned());
        let mut pairs: Vec<_> = pairs.collect();
        pairs.sort();
        Self(pairs)
    }

    /// Returns a hash of `path` and the parameters that does not depend on their order.
    pub fn compute_fingerprint(&self, path: &str) -> String {
        let mut form = url::form_urlencoded::Serializer::new(String::new());
        let form = form.append_key_only(path).extend_pairs(&self.0).finish();
        hex::encode(&Sha256::digest(form)[..16])
    }

    pub fn peek(&self, name: &str) -> Option<&str> {
        let (_, value) = self.0.iter().find(|(key, _)| key == name)?;
        Some(value)
    }

    /// Removes the parameter `name` and returns its value. An empty value counts as absent.
    pub fn take_string(&mut self, name: &str) -> Option<String> {
        let taken = self.0.extract_if(.., |(key, _)| key == name);
        let (_, value) = taken.last()?;
        (!value.is_empty()).then_some(value)
    }

    pub fn take_optional<T: FromStr>(&mut self, name: &str) -> Result<Option<T>, ApiError> {
        self.take_string(name)
            .map(|text| text.parse().map_err(|_| invalid_value_error(name, &text)))
            .transpose()
    }

    pub fn take_required<T: FromStr>(&mut self, name: &str) -> Result<T, ApiError> {
        self.take_optional(name)?.ok_or_else(|| {
            ApiError::invalid_request(format!("Missing required param: {name}."))
                .with_code("parameter_missing")
                .with_param(name)
        })
    }

    pub fn take_positive(&mut self, name: &str) -> Result<Option<i64>, ApiError> {
        match self.take_optional(name)? {
            Some(..=0_i64) => Err(ApiError::invalid_request(format!("{name} must be at least 1."))
                .with_code("parameter_invalid_integer")
                .with_param(name)),
            number => Ok(number),
        }
    }

    pub fn take_bool(&mut self, name: &str) -> Result<bool, ApiError> {
        Ok(self.take_optional(name)?.unwrap_or(false))
    }

    /// Takes the parameter `name` as a variant of the enum `T`.
    pub fn take_enum<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, ApiError> {
        let variant = |text: String| {
            serde_json::from_value(text.as_str().into())
                .map_err(|_| invalid_value_error(name, &text))
        };
        self.take_string(name).map(variant).transpose()
    }

    /// Takes the values of `name[]`, or of `name[0]`, `name[1]` and so on.
    pub fn take_list(&mut self, name: &str) -> Vec<String> {
        self.take_nested(name).map(|(_, value)| value).collect()
    }

    pub fn take_metadata(&mut self) -> Result<Metadata, ApiError> {
        let metadata: Metadata = self.take_nested("metadata").collect();
        let is_within_limits = metadata.len() <= MAX_METADATA_KEYS
            && metadata.iter().all(|(key, value)| {
                key.chars().count() <= MAX_METADATA_KEY_CHARS
                    && value.chars().count() <= MAX_METADATA_VALUE_CHARS
            });
        if !is_within_limits {
            return Err(
                ApiError::invalid_request("The metadata is too large.").with_param("metadata")
            );
        }
        Ok(metadata)
    }

    /// Returns an error if any parameter has not been taken.
    pub fn reject_unknown(self) -> Result<(), ApiError> {
        let Some((key, _)) = self.0.first() else {
            return Ok(());
        };
        let name = key.split_once('[').map_or(key.as_str(), |(name, _)| name);
        Err(ApiError::invalid_request(format!("Received unknown parameter: {key}"))
            .with_code("parameter_unknown")
            .with_param(name))
    }

    /// Takes every `name[subscript]=value`, as subscript and value.
    fn take_nested(&mut self, name: &str) -> impl Iterator<Item = (String, String)> {
        self.0
            .extract_if(.., move |(key, _)| parse_subscript(key, name).is_some())
            .filter_map(move |(key, value)| Some((parse_subscript(&key, name)?.to_owned(), value)))
    }
}

fn parse_subscript<'a>(key: &'a str, name: &str) -> Option<&'a str> {
    key.strip_prefix(name)?.strip_prefix('[')?.strip_suffix(']')
}

pub fn invalid_value_error(name: &str, value: &str) -> ApiError {
    ApiError::invalid_request(format!("Invalid {name}: {value}")).with_param(name)
}
