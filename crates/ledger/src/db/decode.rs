//! Decoding a booking's stored JSON without failing the query that selected it.

use roomnight_domain::types::BookingId;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error as _},
};
use serde_json::value::RawValue;

use crate::{Result, UnreadableBooking};

/// A booking or a row about one, or else the decoding error. The JSON must have the booking's id in
/// `id` or `booking_id`.
#[derive(Debug)]
pub(crate) struct Decoded<T>(pub Result<T, UnreadableBooking>);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Decoded<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Key {
            #[serde(alias = "booking_id")]
            id: BookingId,
        }

        let json = <&RawValue>::deserialize(deserializer)?.get();
        // Tracking the path is slower, so only a second attempt does it.
        let decoded = serde_json::from_str(json).or_else(|_| {
            serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json))
        });
        Ok(Self(match decoded {
            Ok(value) => Ok(value),
            Err(error) => {
                let Key { id } = serde_json::from_str(json).map_err(D::Error::custom)?;
                Err(UnreadableBooking { id, field: error.path().to_string() })
            }
        }))
    }
}
