//! Public ids: a prefix, then base32 of the hotel's number and a UUIDv7.
//!
//! An id contains its hotel's number, so the id alone locates a row in tables that are distributed
//! by hotel.

use std::{fmt, str::FromStr};

use data_encoding::BASE32_DNSSEC as BASE32;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::{NoContext, Uuid};

use crate::types::{ParseError, serde_as_text};

/// A hotel's immutable number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct HotelId(pub i32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PrincipalId(pub i32);

type Bytes = [u8; 20];

fn generate(hotel: HotelId, now: Timestamp) -> Bytes {
    let (seconds, nanos) = (now.as_second().unsigned_abs(), now.subsec_nanosecond().unsigned_abs());
    let uuid = Uuid::new_v7(uuid::Timestamp::from_unix(NoContext, seconds, nanos));
    let mut bytes = Bytes::default();
    bytes[..4].copy_from_slice(&hotel.0.to_be_bytes());
    bytes[4..].copy_from_slice(uuid.as_bytes());
    bytes
}

fn parse(prefix: &str, text: &str) -> Option<Bytes> {
    BASE32.decode(text.strip_prefix(prefix)?.as_bytes()).ok()?.try_into().ok()
}

macro_rules! define_ids {
    ($($name:ident = $prefix:literal;)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, utoipa::ToSchema)]
        #[schema(value_type = String, example = json!(format!("{}000000815c2ge6ndf9rj3ld8o40k5a2u", $prefix)))]
        pub struct $name(Bytes);

        impl $name {
            pub const PREFIX: &str = $prefix;

            pub fn new(hotel: HotelId, now: Timestamp) -> Self {
                Self(generate(hotel, now))
            }

            pub fn hotel(self) -> HotelId {
                let [a, b, c, d, ..] = self.0;
                HotelId(i32::from_be_bytes([a, b, c, d]))
            }
        }

        impl FromStr for $name {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                let malformed = || ParseError::new(concat!("must be an id of the form ", $prefix, "…"));
                parse($prefix, text).map(Self).ok_or_else(malformed)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}{}", $prefix, BASE32.encode_display(&self.0))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        serde_as_text!($name);
    )*};
}

define_ids! {
    QuoteId = "qt_";
    BookingId = "bk_";
    RoomId = "rm_";
    OperationId = "op_";
    PaymentId = "pay_";
    RefundId = "rf_";
    CaseId = "cs_";
    WaitlistId = "wl_";
    EndpointId = "we_";
}

impl BookingId {
    /// The booking reference: eight characters that a guest can read aloud. They are Crockford's
    /// base32 of the id's last bytes, which are random.
    pub(crate) fn reference(self) -> String {
        const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
        self.0[12..].iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::parse_timestamp;

    #[test]
    fn an_id_contains_its_hotel_and_sorts_by_time() {
        let early = BookingId::new(HotelId(7), parse_timestamp("2027-01-01T00:00:00Z"));
        let late = BookingId::new(HotelId(7), parse_timestamp("2027-01-01T00:00:01Z"));
        assert_eq!(early.to_string().parse(), Ok(early));
        assert_eq!(early.hotel(), HotelId(7));
        assert!(early.to_string() < late.to_string());
    }

    #[test]
    fn an_id_of_another_kind_is_rejected() {
        let quote = QuoteId::new(HotelId(1), Timestamp::UNIX_EPOCH).to_string();
        for invalid in [quote.as_str(), "bk_", "bk_00", "bk_é"] {
            assert!(invalid.parse::<BookingId>().is_err(), "{invalid}");
        }
    }
}
