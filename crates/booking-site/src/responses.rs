//! The parts of the API's responses that this site uses, and their formatting.

use iso_currency::Currency;
use jiff::{Timestamp, civil::Date};
use serde::Deserialize;

use crate::Problem;

/// Keeps a page whose deadline has passed from reloading in a tight loop.
const MIN_COUNTDOWN_SECONDS: i64 = 2;

#[derive(Deserialize)]
pub(crate) struct List<T> {
    pub items: Vec<T>,
}

#[derive(Deserialize)]
pub(crate) struct Hotel {
    pub code: String,
    pub name: String,
    pub city: String,
    pub description: Option<String>,
    pub currency: String,
    pub hold_seconds: u32,
}

/// A hotel that a search found.
#[derive(Deserialize)]
pub(crate) struct Hit {
    pub hotel: String,
    pub name: String,
    pub city: String,
    pub stars: Option<u8>,
    pub rating: Option<f64>,
    currency: String,
    offer: BestOffer,
}

#[derive(Deserialize)]
struct BestOffer {
    total: i64,
}

impl Hit {
    pub fn format_price(&self) -> String {
        format_money(self.offer.total, &self.currency)
    }
}

/// Formats `amount`, which is in the currency's minor unit. That unit is not always a hundredth.
pub(crate) fn format_money(amount: i64, currency: &str) -> String {
    let decimals = Currency::from_code(currency).and_then(|currency| currency.exponent());
    format!("{} {currency}", rust_decimal::Decimal::new(amount, decimals.unwrap_or(0).into()))
}

/// The alternatives that an `INVENTORY_UNAVAILABLE` error lists.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Suggestions {
    pub alternatives: Vec<Alternative>,
    pub nearby: Vec<Hit>,
}

#[derive(Deserialize)]
pub(crate) struct Alternative {
    pub check_in: Date,
    pub check_out: Date,
    pub rooms: Vec<RoomChoice>,
    pub total: i64,
}

#[derive(Deserialize)]
pub(crate) struct RoomChoice {
    pub room_type: String,
    pub rate_plan: String,
}

pub(crate) fn format_dates(check_in: Date, check_out: Date) -> String {
    let [first, last] = [check_in, check_out].map(|date| date.strftime("%a %-d %b %Y"));
    format!("{first} to {last}")
}

/// A room type or a rate plan.
#[derive(Deserialize)]
pub(crate) struct NamedEntity {
    pub code: String,
    pub name: String,
    pub retired: bool,
}

/// The fields that a quote and a booking have in common.
#[derive(Deserialize)]
pub(crate) struct Stay {
    pub hotel: String,
    pub check_in: Date,
    pub check_out: Date,
    pub currency: String,
    pub total: i64,
    /// The part of the total that is not charged to the card.
    pub due_at_hotel: i64,
    pub rooms: Vec<Room>,
}

#[derive(Deserialize)]
pub(crate) struct Room {
    pub room_type: String,
    pub adults: u16,
    pub cancellation: Vec<Deadline>,
    pub terms: Terms,
}

#[derive(Deserialize)]
pub(crate) struct Deadline {
    pub from: Timestamp,
    pub penalty: i64,
}

#[derive(Deserialize)]
pub(crate) struct Terms {
    pub modifiable: bool,
    pub time_zone: String,
}

#[derive(Deserialize)]
pub(crate) struct Quote {
    pub id: String,
    #[serde(flatten)]
    pub stay: Stay,
    pub change: Option<Change>,
    pub forecast: Option<Forecast>,
    /// Why a quoted change cannot be made now.
    pub unavailable: Option<Problem>,
}

#[derive(Deserialize)]
pub(crate) struct Change {
    pub penalty: i64,
}

#[derive(Deserialize)]
pub(crate) struct Cancellation {
    pub penalty: i64,
    pub forecast: Forecast,
}

#[derive(Deserialize)]
pub(crate) struct Forecast {
    pub payments: Vec<ForecastPayment>,
    pub refund: i64,
    pub needs_payment_method: bool,
}

#[derive(Deserialize)]
pub(crate) struct ForecastPayment {
    pub amount: i64,
    #[serde(flatten)]
    pub due: Due,
}

#[derive(PartialEq, Deserialize)]
#[serde(tag = "due", rename_all = "snake_case")]
pub(crate) enum Due {
    Request,
    Now,
    Scheduled { at: Timestamp },
    CheckIn,
    Desk,
}

impl Forecast {
    /// Returns the amount that the request itself charges, if any.
    pub fn find_request_amount(&self) -> Option<i64> {
        self.payments.iter().find(|it| it.due == Due::Request).map(|it| it.amount)
    }
}

#[derive(Deserialize)]
pub(crate) struct Booking {
    pub id: String,
    pub reference: String,
    pub status: String,
    pub guest_ref: Option<String>,
    pub guest: Option<Guest>,
    pub hold_expires_at: Option<Timestamp>,
    #[serde(flatten)]
    pub stay: Stay,
    pub penalty: i64,
    pub paid: i64,
    pub refunded: i64,
    pub refund_due: i64,
    pub balance_due: i64,
    pub saved_card: Option<SavedCard>,
    pub refunds: Vec<Refund>,
    pub operation: Option<Operation>,
}

#[derive(Deserialize)]
pub(crate) struct SavedCard {
    pub last4: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Refund {
    pub status: String,
    pub amount: i64,
}

#[derive(Deserialize)]
pub(crate) struct Guest {
    pub name: String,
    pub email: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Operation {
    #[serde(rename = "type")]
    pub kind: String,
    pub status: String,
    pub expires_at: Option<Timestamp>,
    pub next_action: Option<NextAction>,
    pub error: Option<Failure>,
}

#[derive(Deserialize)]
pub(crate) struct NextAction {
    pub redirect_url: String,
}

#[derive(Deserialize)]
pub(crate) struct Failure {
    pub code: String,
}

impl Stay {
    pub fn format_amount(&self, amount: &i64) -> String {
        format_money(*amount, &self.currency)
    }

    pub fn format_dates(&self) -> String {
        format_dates(self.check_in, self.check_out)
    }

    /// Formats `at` in the hotel's time zone.
    pub fn format_time(&self, at: Timestamp) -> String {
        match self.rooms.first().and_then(|room| at.in_tz(&room.terms.time_zone).ok()) {
            Some(local) => local.strftime("%-d %b, %H:%M").to_string(),
            None => at.to_string(),
        }
    }

    pub fn is_modifiable(&self) -> bool {
        self.rooms.iter().all(|room| room.terms.modifiable)
    }

    /// Describes the current and future cancellation fees, with deadlines in the hotel's time zone.
    pub fn describe_terms(&self) -> Vec<String> {
        let Some(room) = self.rooms.first() else { return Vec::new() };
        let time = |at| self.format_time(at);
        let (past, future): (Vec<_>, Vec<_>) =
            room.cancellation.iter().partition(|tier| tier.from <= Timestamp::now());
        let today = match (past.last(), future.first()) {
            (Some(tier), _) => {
                format!("Cancelling now costs {}", self.format_amount(&tier.penalty))
            }
            (None, Some(tier)) => format!("Free to cancel until {}, hotel time", time(tier.from)),
            (None, None) => "Free to cancel".into(),
        };
        let later = future.iter().map(|tier| {
            format!("From {} it costs {}", time(tier.from), self.format_amount(&tier.penalty))
        });
        let changes =
            if self.is_modifiable() { "Dates can be changed" } else { "Dates cannot be changed" };
        [today].into_iter().chain(later).chain([changes.into()]).collect()
    }
}

impl Booking {
    pub fn get_path(&self) -> String {
        format!("/demo/bookings/{}", self.id)
    }

    /// Returns the pending operation if the guest requested it. Refunds and charges to the saved
    /// card run in the background, so the guest need not wait for them.
    fn find_pending_request(&self) -> Option<&Operation> {
        let is_request =
            |it: &Operation| ["booking", "modification", "cancellation"].contains(&&*it.kind);
        self.operation.as_ref().filter(|it| it.status == "pending" && is_request(it))
    }

    pub fn is_pending(&self) -> bool {
        self.find_pending_request().is_some()
    }

    /// Returns the URL at which the guest must complete 3-D Secure.
    pub fn get_bank_url(&self) -> Option<&str> {
        Some(&self.find_pending_request()?.next_action.as_ref()?.redirect_url)
    }

    /// Whether a new hold at the hotel would replace it.
    pub fn is_waiting_for_guest(&self) -> bool {
        self.status == "held" || (self.hold_expires_at.is_some() && self.get_bank_url().is_some())
    }

    /// After the hold's expiry, only a payment that has already begun can finish.
    pub fn accepts_payment(&self) -> bool {
        self.status == "held"
            || (self.is_waiting_for_guest() && self.hold_expires_at > Some(Timestamp::now()))
    }

    /// Returns the countdown as a duration, because the browser's clock may be wrong.
    pub fn get_remaining_seconds(&self) -> i64 {
        let hold_end = self.hold_expires_at.filter(|_| self.accepts_payment());
        let end = hold_end.or_else(|| self.find_pending_request()?.expires_at);
        let seconds = end.map_or(0, |end| end.duration_since(Timestamp::now()).as_secs() + 1);
        seconds.max(MIN_COUNTDOWN_SECONDS)
    }
}
