//! Types that every other module uses: ids, dates, money, percentages, validated text, permissions
//! and errors. It also has the CSV writer for exports.

mod access;
mod calendar;
mod csv_export;
mod error;
mod excerpt;
mod id;
mod money;
mod percent;
mod text;

pub use access::{Actor, Caller, Permission, Principal, Role};
pub(crate) use calendar::add_seconds;
pub use calendar::{ClockTime, Date, MAX_NIGHTS, Stay, Weekday, Zone};
pub use csv_export::format_csv;
pub use error::DomainError;
pub use excerpt::{get_excerpt, shorten_message, shorten_name};
pub use id::{
    BookingId, CaseId, EndpointId, HotelId, OperationId, PaymentId, PrincipalId, QuoteId, RefundId,
    RoomId, WaitlistId,
};
pub use jiff::Timestamp;
pub use money::{Amount, Currency, parse_decimal};
pub(crate) use money::{round_to_amount, round_to_step};
pub use percent::{Percent, PercentChange};
pub(crate) use text::serde_as_text;
pub use text::{
    Code, Country, Email, EventId, IdempotencyKey, LongText, ParseError, PaymentMethod, PhotoUrl,
    ProviderId, ReturnUrl, ShortText, split_search_words,
};
