//! The reasons for which a request is rejected. A rejected request changes nothing.

use std::{collections::BTreeSet, fmt, ops::RangeInclusive};

use crate::{
    booking::BookingStatus,
    hotel::Restriction,
    inventory::RowErrors,
    pricing::{Alternative, SoldOutQuery},
    types::{Amount, BookingId, Code, Date, shorten_message, shorten_name},
};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DomainError {
    #[error("{field}: {message}")]
    Invalid { field: String, message: String },
    #[error("{0}")]
    InvalidRows(RowErrors),
    #[error("there is no such {0}")]
    NotFound(&'static str),
    #[error("{0}")]
    Forbidden(String),
    #[error("{}", describe_unavailable(.nights, .unpriced))]
    InventoryUnavailable {
        nights: Vec<Date>,
        /// The dates in `nights` that have no price, whether or not rooms are free.
        unpriced: Vec<Date>,
        alternatives: Vec<Alternative>,
        sold_out_query: Option<Box<SoldOutQuery>>,
    },
    #[error("{room_type} on {rate_plan}, {date}: {restriction}")]
    RestrictionViolated { restriction: Restriction, date: Date, room_type: Code, rate_plan: Code },
    #[error("the promo code has been used up or withdrawn")]
    PromoCodeUsedUp,
    #[error(
        "this key's principal has as many live holds at the hotel as it may; pay for some, or release them"
    )]
    TooManyHolds,
    #[error("this key's principal has as many guests on the hotel's waitlist as it may")]
    TooManyWaitlistEntries,
    #[error(
        "the payment provider's queue is full, so nothing was recorded; send the same request again in {retry_after_seconds} s"
    )]
    ProviderBusy { retry_after_seconds: u64 },
    #[error(
        "too many cards were declined on this booking; no card is accepted for the next {} minutes",
        .retry_after_seconds.div_ceil(60)
    )]
    TooManyDeclines { retry_after_seconds: u64 },
    #[error("more rooms than that are already sold or reserved on {}", format_dates(.nights))]
    CapacityBelowSold {
        nights: Vec<Date>,
        /// For each date in `nights`, the room types that have too few rooms.
        room_types: Vec<Vec<Code>>,
    },
    #[error("{0}")]
    RoomUnavailable(String),
    #[error("the quote has expired; ask for a new one")]
    QuoteExpired,
    #[error("the quote already backs booking {booking_id}")]
    QuoteUsed { booking_id: BookingId },
    #[error("the hold has expired; ask for a new quote")]
    HoldExpired,
    #[error("{0}")]
    InvalidState(String),
    #[error("another operation on this booking has not finished; try again shortly")]
    OperationInProgress,
    #[error("the booking has changed since this was quoted; ask for a new quote")]
    VersionConflict,
    #[error("the penalty is now {penalty}")]
    PenaltyChanged { penalty: Amount },
    #[error("rate plan {rate_plan} was sold as one that cannot be changed")]
    ModificationNotAllowed { rate_plan: Code },
    #[error("at most {refundable} can still be refunded")]
    RefundExceedsPaid { refundable: Amount },
    #[error("this Idempotency-Key was used for a different request")]
    IdempotencyKeyReused,
    #[error("events after this cursor are no longer kept; read the bookings afresh")]
    CursorExpired,
}

impl DomainError {
    /// Truncates `field` and `message`, because both may quote the input.
    pub fn invalid(field: impl fmt::Display, message: impl fmt::Display) -> Self {
        Self::Invalid { field: shorten_name(&field.to_string()), message: shorten_message(message) }
    }

    /// Converts serde's error `message` for the value at `path`, as `serde_path_to_error` reports
    /// it. `reword` formats any message that is not about a missing or duplicate field.
    pub fn from_serde_error(path: &str, message: &str, reword: fn(&str) -> String) -> Self {
        // For these two errors, `path` ends at the enclosing object and `message` names the field.
        let find_field = |prefix: &str| {
            let name = message.strip_prefix(prefix)?.strip_suffix('`')?;
            Some(if path == "." { name.to_owned() } else { format!("{path}.{name}") })
        };
        match (find_field("missing field `"), find_field("duplicate field `")) {
            (Some(field), _) => Self::invalid(field, "is required"),
            (_, Some(field)) => Self::invalid(field, "is given twice"),
            _ => Self::invalid(path, reword(message)),
        }
    }

    /// Replaces `updates` with `name` in the field path, for a request whose list has that name.
    pub fn with_list_name(self, name: &str) -> Self {
        match self {
            Self::Invalid { field, message } => {
                Self::invalid(field.replacen("updates", name, 1), message)
            }
            other => other,
        }
    }

    pub fn require_no_shortage(nights: BTreeSet<Date>) -> Result<(), Self> {
        if nights.is_empty() { Ok(()) } else { Err(Self::sold_out(nights)) }
    }

    pub fn sold_out(nights: BTreeSet<Date>) -> Self {
        Self::InventoryUnavailable {
            nights: nights.into_iter().collect(),
            unpriced: Vec::new(),
            alternatives: Vec::new(),
            sold_out_query: None,
        }
    }

    /// Whether the stay failed only for lack of free rooms, so that a guest can join the waitlist.
    pub fn allows_waitlist(&self) -> bool {
        matches!(self, Self::InventoryUnavailable { unpriced, .. } if unpriced.is_empty())
    }

    /// Whether other bookings have taken the rooms or the promo code that this booking needs.
    pub fn is_sold_out(&self) -> bool {
        matches!(self, Self::InventoryUnavailable { .. } | Self::PromoCodeUsedUp)
    }

    pub fn require_in_range<T: PartialOrd + fmt::Display>(
        field: impl fmt::Display,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<(), Self> {
        if range.contains(&value) {
            return Ok(());
        }
        Err(Self::invalid(field, format!("must be from {} to {}", range.start(), range.end())))
    }

    pub fn require_count_in_range(
        field: impl fmt::Display,
        count: usize,
        range: RangeInclusive<usize>,
    ) -> Result<(), Self> {
        if range.contains(&count) {
            return Ok(());
        }
        Err(Self::invalid(field, format!("must have {} to {} items", range.start(), range.end())))
    }

    pub(crate) fn invalid_status(status: BookingStatus, action: &str) -> Self {
        Self::InvalidState(format!("a booking that is {status} cannot be {action}"))
    }
}

fn describe_unavailable(nights: &[Date], unpriced: &[Date]) -> String {
    let sold_out: Vec<_> = nights.iter().filter(|it| !unpriced.contains(it)).copied().collect();
    let causes = [("no price is set for", unpriced), ("no room is left on", &sold_out)];
    let causes = causes.into_iter().filter(|(_, dates)| !dates.is_empty());
    let parts: Vec<_> =
        causes.map(|(cause, dates)| format!("{cause} {}", format_dates(dates))).collect();
    if parts.is_empty() { "no room is left".into() } else { parts.join("; ") }
}

fn format_dates(dates: &[Date]) -> String {
    const MAX_LISTED_DATES: usize = 10;
    let listed: Vec<_> = dates.iter().take(MAX_LISTED_DATES).map(Date::to_string).collect();
    match dates.len().saturating_sub(MAX_LISTED_DATES) {
        0 => listed.join(", "),
        more => format!("{} and {more} more nights", listed.join(", ")),
    }
}
