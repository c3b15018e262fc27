//! Prices and offers: quotes for stays and changes, discounts, cancellation terms, calendars and
//! the waitlist.
//!
//! All of these use a [`Catalogue`], which holds one hotel's configuration, rates and inventory.
//! Search uses a [`PriceList`], which applies the same rules without building a quote.

mod calculation;
mod cancellation_terms;
mod catalogue;
mod date_picker;
mod discount;
mod offers;
mod party_change;
mod price;
mod price_list;
mod quote;
mod quote_request;
mod rate_grid;
mod room_draft;
mod search_criteria;
mod selection;
mod waitlist;

#[cfg(test)]
mod tests;

pub use cancellation_terms::{
    CancellationDeadline, CancellationTier, Penalty, Terms, describe_policy,
};
pub use catalogue::{Catalogue, CatalogueRevision, CatalogueScope, Promotion, Rates};
pub use date_picker::DatePickerDay;
pub use discount::{DiscountTerms, EarnedDiscount, StayConditions};
pub(crate) use discount::{apply_discounts, spread_reduction};
pub use offers::{Alternative, Offer, OfferQuery};
pub use price::{ItemKind, NightPrice, Price, PriceItem};
pub use price_list::{OfferCandidate, PriceList, StayNights};
pub use quote::{Quote, QuotedChange};
pub use quote_request::{ExtraRequest, QuoteRequest, RoomRequest, require_field};
pub use rate_grid::{GridNight, GridRate};
pub use room_draft::PriceCap;
pub(crate) use room_draft::RoomDraft;
pub use search_criteria::{SearchCriteria, SoldOutQuery};
pub(crate) use selection::Guests;
pub use selection::Selection;
pub use waitlist::{
    OfferRun, OfferRunStep, WaitlistEntry, WaitlistGeneration, WaitlistRequest, WaitlistStatus,
};
