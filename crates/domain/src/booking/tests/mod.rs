//! Unit tests of the booking's state transitions. Each uses a `BookingFixture` with a fixed clock.

mod automatic_charge;
mod booking_fixture;
mod cancellation;
mod case_debt;
mod forecast;
mod modification;
mod outcome_projection;
mod properties;
mod reconciliation;
mod redaction;
mod refund;
mod rounding;
mod stay;
