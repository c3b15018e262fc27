//! Bookings, from quote to erasure. `store` has the load, apply and save cycle that changes one.

mod assignments;
mod cases;
mod changeset;
mod commands;
mod confirmation;
mod due_work;
mod erasure;
mod exchange_rates;
mod funnel;
mod holds;
mod hotel_day_queries;
mod idempotency;
mod offers;
mod quotes;
mod scan;
mod search;
mod search_terms;
mod stay_commands;
mod store;
mod support_queries;
mod unreadable;
mod waitlist;
mod waitlist_offers;
mod watch;

pub use self::{
    cases::CaseFilter,
    confirmation::{Confirmation, ConfirmationStatus, ProjectedChange},
    erasure::{ErasureReport, ErasureRequest},
    exchange_rates::StoredExchangeRate,
    hotel_day_queries::RackBooking,
    idempotency::CommandResult,
    scan::BookingPage,
    search::BookingFilter,
    watch::{Snapshot, Watch},
};
pub(crate) use self::{
    cases::CaseRow,
    changeset::{Changeset, PmsChange},
    funnel::FunnelBuffer,
    unreadable::RecentReports,
    watch::WatchRegistry,
};
