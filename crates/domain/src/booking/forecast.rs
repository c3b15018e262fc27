//! Forecasting what a guest will pay and when, by a dry run of the real transitions in which every
//! charge succeeds.

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Booking, BookingRequest, BookingStatus, CancellationRequest, Guest, ModificationRequest,
};
use crate::{
    payment::OperationKind,
    pricing::Quote,
    types::{Actor, Amount, DomainError, OperationId, ParseError},
};

/// The maximum number of operations simulated at one instant. The longest real sequence is a
/// modification, a capture or a void, a collection and an authorization.
const MAX_OPERATIONS_PER_INSTANT: usize = 8;

/// The future payments and refund, assuming that every charge succeeds and the guest arrives.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Forecast {
    /// Every payment that the guest will still make, earliest first. `due_at_hotel` is not
    /// included.
    pub payments: Vec<ForecastPayment>,
    /// What the request adds to `refund_due`.
    pub refund: Amount,
    /// Whether the request needs a `payment_method`, to charge or to save.
    pub needs_payment_method: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
pub struct ForecastPayment {
    pub amount: Amount,
    #[serde(flatten)]
    pub due: PaymentDue,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(tag = "due", rename_all = "snake_case")]
pub enum PaymentDue {
    /// Charged as part of the request, to its `payment_method` or else to the saved card.
    Request,
    /// Charged to the saved card immediately after the request.
    Now,
    /// Charged to the saved card at the time `at`.
    Scheduled { at: Timestamp },
    /// Charged to the saved card at check-in.
    CheckIn,
    /// Collected by the hotel's staff. No card is charged automatically.
    Desk,
}

impl Booking {
    /// Returns the forecast for the booking's current state. For a hold, it simulates the request
    /// that pays for the hold.
    pub fn forecast_payments(&self, now: Timestamp) -> Result<Forecast, DomainError> {
        let mut dry_run = DryRun::new(self, now);
        if self.status == BookingStatus::Held {
            let request = BookingRequest {
                hold_id: Some(self.id),
                quote_id: None,
                guest: Guest {
                    name: parse_placeholder()?,
                    email: parse_text("guest@example.com")?,
                    phone: None,
                },
                payment_method: Some(parse_placeholder()?),
                return_url: None,
            };
            let id = dry_run.booking.pay_for_hold(&request, &Actor::roomnight(), now)?;
            dry_run.record_request(id);
        } else if self.version > 0
            && self
                .find_exclusive_operation()
                .is_some_and(|it| self.get_redirect_url(it.id).is_some())
        {
            // The guest may never complete 3-D Secure, so the forecast excludes this operation.
            dry_run.booking.supersede_exclusive_operation(now)?;
        }
        Ok(dry_run.into_forecast())
    }

    /// Returns the forecast after the quoted change, or the error that requesting it at `now` would
    /// return.
    pub fn forecast_change(&self, quote: &Quote, now: Timestamp) -> Result<Forecast, DomainError> {
        let request = ModificationRequest {
            quote_id: quote.id,
            payment_method: Some(parse_placeholder()?),
            return_url: None,
            save_card: false,
        };
        let mut dry_run = DryRun::new(self, now);
        let id = dry_run.booking.request_modification(quote, &request, &Actor::roomnight(), now)?;
        dry_run.record_request(id);
        Ok(dry_run.into_forecast())
    }

    /// Returns the forecast after `request`, or after the cancellation that is already in progress.
    pub fn forecast_cancellation(
        &self,
        request: &CancellationRequest,
        now: Timestamp,
    ) -> Result<Forecast, DomainError> {
        if self.version == 0 {
            return Ok(Forecast::default());
        }
        let mut dry_run = DryRun::new(self, now);
        if self.require_no_cancellation().is_ok() {
            dry_run.booking.request_cancellation(request, &Actor::roomnight(), now)?;
        }
        Ok(dry_run.into_forecast())
    }
}

/// A copy of a booking that is never saved, with a clock that can be advanced.
struct DryRun {
    booking: Booking,
    now: Timestamp,
    initial_refund_due: Amount,
    forecast: Forecast,
}

impl DryRun {
    fn new(booking: &Booking, now: Timestamp) -> Self {
        let initial_refund_due = booking.get_account().refund_due;
        Self { booking: booking.clone(), now, initial_refund_due, forecast: Forecast::default() }
    }

    fn record_request(&mut self, id: OperationId) {
        self.forecast.needs_payment_method =
            self.booking.find_payment(id).is_some() && self.booking.saved_card.is_none();
    }

    /// Simulates the operations in flight, then each scheduled charge, then check-in.
    fn into_forecast(mut self) -> Forecast {
        self.run_operations(PaymentDue::Now);
        self.forecast.refund = self.booking.get_account().refund_due - self.initial_refund_due;
        while let Some(at) = self.find_next_due_time() {
            self.now = at;
            self.run_operations(PaymentDue::Scheduled { at });
        }
        for room in self.booking.rooms.iter_mut().filter(|room| room.is_active()) {
            room.checked_in_at.get_or_insert(self.now);
        }
        self.run_operations(PaymentDue::CheckIn);
        self.add_payment(self.booking.get_account().balance_due, PaymentDue::Desk);
        self.forecast
    }

    fn find_next_due_time(&self) -> Option<Timestamp> {
        let end_of_stay = self.booking.get_completion_time();
        self.booking.due_at.filter(|at| *at > self.now && Some(*at) != end_of_stay)
    }

    fn run_operations(&mut self, due: PaymentDue) {
        for _ in 0..MAX_OPERATIONS_PER_INSTANT {
            self.complete_payment(due);
            let mut pending = self.booking.operations.iter().filter(|it| it.is_pending());
            if let Some(cancellation) =
                pending.find(|it| it.get_kind() == OperationKind::Cancellation)
            {
                self.booking.apply_cancellation(cancellation.id, self.now);
            }
            if self.booking.schedule_due_work(self.now).is_none() {
                break;
            }
        }
    }

    /// Simulates the workflow of the pending booking, modification or payment operation.
    fn complete_payment(&mut self, due: PaymentDue) {
        let Some(operation) = self.booking.find_exclusive_operation().cloned() else { return };
        let initial_paid = self.booking.get_account().paid;
        self.booking.simulate_workflow(&operation, self.now);
        let captured = self.booking.get_account().paid - initial_paid;
        let is_requested = operation.job.is_requested_payment();
        self.add_payment(captured, if is_requested { PaymentDue::Request } else { due });
    }

    fn add_payment(&mut self, amount: Amount, due: PaymentDue) {
        // A capture and a collection at the same instant are one charge to the guest.
        match self.forecast.payments.last_mut() {
            _ if !amount.is_positive() => {}
            Some(last) if last.due == due => last.amount = last.amount + amount,
            _ => self.forecast.payments.push(ForecastPayment { amount, due }),
        }
    }
}

/// Returns a placeholder for a name or a payment method that the dry run requires but never uses.
fn parse_placeholder<T: std::str::FromStr<Err = ParseError>>() -> Result<T, DomainError> {
    parse_text("dry_run")
}

fn parse_text<T: std::str::FromStr<Err = ParseError>>(text: &str) -> Result<T, DomainError> {
    text.parse().map_err(|error| DomainError::invalid("forecast", error))
}
