//! The keys of admission queues. They are outside `admission` because `Error` contains one.

use roomnight_domain::types::{HotelId, PrincipalId};

/// Identifies an admission queue. Its text completes the message of `Error::Overloaded`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
pub enum AdmissionKey {
    #[strum(to_string = "for this hotel")]
    Hotel(HotelId),
    /// One hotel's configuration transactions. Each locks the hotel's row, so a second one would
    /// only block a connection.
    #[strum(to_string = "to change this hotel's set-up")]
    HotelConfig(HotelId),
    /// The configuration transactions of all hotels together.
    #[strum(to_string = "to change hotels' set-ups")]
    AllHotelConfigs,
    /// One principal's reads across hotels.
    #[strum(to_string = "from this key's principal")]
    PrincipalReads(PrincipalId),
    /// The authentication of one API key, identified by its SHA-256 hash.
    #[strum(to_string = "with this key")]
    ApiKey([u8; 32]),
    #[strum(to_string = "with keys that are not known")]
    UnknownApiKeys,
    #[strum(to_string = "to the console")]
    Sessions,
    #[strum(to_string = "to sign in")]
    SignIn,
    #[strum(to_string = "to import a file")]
    Imports,
}
