//! The text that guests see for the API's errors, failed operations and forecasts.

use jiff::civil::Date;

use crate::{
    Problem,
    responses::{Booking, Due, Forecast},
};

const DECLINED: &str = "Your card was declined, and nothing was charged. Try another.";
const PROVIDER_ERROR: &str = "Our payment service had a fault. Nothing is wrong with your card, \
    and nothing was charged. Please try again.";
const ADULT_COUNT: &str = "Please enter the number of adults, from 1 to 20.";

impl Problem {
    /// Returns the message for the error's `code`, or the API's `detail` if the code is unknown.
    pub(crate) fn describe_for_guest(&self) -> String {
        let retry = match self.retry_after_seconds {
            Some(seconds @ 2..) => format!("Please try again in {seconds} seconds."),
            _ => "Please try again in a moment.".into(),
        };
        let message = match (self.code.as_str(), self.get_invalid_field()) {
            (_, Some("guest.name")) => "Please enter your name, on one line.",
            (_, Some("guest.email")) => "Please enter an e-mail address, such as name@example.com.",
            (_, Some("adults" | "rooms[0].adults")) => ADULT_COUNT,
            (_, Some("payment_method")) => "Please choose a card.",
            (_, Some("q")) => "Please enter a shorter name for the city or hotel.",
            ("NOT_FOUND", _) => "There is no such page.",
            ("INVENTORY_UNAVAILABLE", _) if self.extensions.get("unpriced_nights").is_some() => {
                "No price is set for those dates."
            }
            ("INVENTORY_UNAVAILABLE", _) => "Sold out on those dates.",
            ("HOLD_EXPIRED", _) => "The time ran out, and nothing was charged.",
            ("QUOTE_EXPIRED" | "VERSION_CONFLICT", _) => {
                "That price was out of date, so nothing was done. Here is the current one."
            }
            ("PENALTY_CHANGED", _) => {
                "The fee has just changed, so nothing was done. Here is the new one."
            }
            ("MODIFICATION_NOT_ALLOWED", _) => "This booking's dates cannot be changed.",
            ("OPERATION_IN_PROGRESS", _) => {
                "We are still working on this booking. Please try again in a moment."
            }
            ("PAYMENT_DECLINED", _) => DECLINED,
            ("PROVIDER_ERROR", _) => PROVIDER_ERROR,
            ("TOO_MANY_DECLINES", _) => {
                "Too many cards have been declined, so this booking takes no card for up to 24 \
                 hours. It stands as it was. Try again tomorrow, or contact the hotel to pay another way."
            }
            ("PROVIDER_BUSY", _) => {
                return format!("Our payment service is busy, so nothing was charged. {retry}");
            }
            ("RATE_LIMITED", _) => return format!("We are very busy just now. {retry}"),
            ("UNAVAILABLE", _) => {
                return format!("We could not get an answer. {retry} You will not pay twice.");
            }
            _ => return format_sentence(&self.detail),
        };
        message.into()
    }

    /// Like [`Self::describe_for_guest`], for a request with `check_in` and `check_out` as typed.
    pub(crate) fn describe_for_dates(&self, check_in: &str, check_out: &str) -> String {
        let Some(field @ ("check_in" | "check_out")) = self.get_invalid_field() else {
            return self.describe_for_guest();
        };
        let message = match (check_in.parse::<Date>(), check_out.parse::<Date>()) {
            (Ok(check_in), Ok(check_out)) if check_out <= check_in => {
                "Check-out must be after check-in."
            }
            (Ok(_), Ok(_)) if field == "check_in" => {
                "That check-in date has passed. Please choose a later one."
            }
            (Ok(_), Ok(_)) => {
                "That stay is too long or too far ahead. Please choose an earlier check-out."
            }
            _ => "Please enter a check-in date and a check-out date.",
        };
        message.into()
    }

    pub(crate) fn for_invalid_adult_count() -> Self {
        Self::new(422, "INVALID_REQUEST", ADULT_COUNT)
    }
}

fn format_sentence(text: &str) -> String {
    let mut characters = text.trim_end_matches('.').chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(characters).chain(['.']).collect()
}

impl Booking {
    /// Describes the latest payment or change, if it failed and the page would not otherwise show
    /// that.
    pub(crate) fn describe_failure(&self) -> Option<String> {
        let operation = self.operation.as_ref()?;
        let code = operation.error.as_ref()?.code.as_str();
        let cause = match code {
            "OPERATION_ABANDONED" => return None,
            "PAYMENT_DECLINED" => DECLINED,
            "PROVIDER_ERROR" => PROVIDER_ERROR,
            "HOLD_EXPIRED" => {
                "The time ran out before the payment was approved, and nothing was charged."
            }
            _ => "The payment did not go through, and nothing was charged. Please try again.",
        };
        match operation.kind.as_str() {
            "booking" if self.status == "held" => Some(cause.into()),
            "modification" => Some(format!("Your dates have not changed. {cause}")),
            "payment" | "authorization" if self.balance_due > 0 => Some(
                "We could not charge your card. Please contact the hotel to pay another way."
                    .into(),
            ),
            _ => None,
        }
    }

    pub(crate) fn describe_failed_refunds(&self) -> Vec<String> {
        let describe = |amount| {
            let amount = self.stay.format_amount(amount);
            format!(
                "The refund of {amount} could not be made to your card. We still owe it to you: \
                 our staff will send it again, or contact you to pay it another way."
            )
        };
        self.refunds
            .iter()
            .filter(|it| it.status == "failed")
            .map(|it| describe(&it.amount))
            .collect()
    }

    pub(crate) fn describe_saved_card(&self) -> String {
        match self.saved_card.as_ref().and_then(|card| card.last4.as_ref()) {
            Some(last4) => format!("your card ending {last4}"),
            None => "your card".into(),
        }
    }

    /// Returns one sentence for each payment and refund in `forecast`.
    pub(crate) fn describe_forecast(&self, forecast: &Forecast) -> Vec<String> {
        let (stay, card) = (&self.stay, self.describe_saved_card());
        let refund = (forecast.refund > 0)
            .then(|| format!("{} will be refunded", stay.format_amount(&forecast.refund)));
        let payments = forecast.payments.iter().map(|payment| {
            let amount = stay.format_amount(&payment.amount);
            match payment.due {
                Due::Request => format!("{amount} will be charged now to the card that you choose"),
                Due::Now => format!("{amount} will be charged now to {card}"),
                Due::Scheduled { at } => {
                    format!(
                        "{amount} will be charged to {card} on {}, hotel time",
                        stay.format_time(at)
                    )
                }
                Due::CheckIn => format!("{amount} will be charged to {card} at check-in"),
                Due::Desk => format!("{amount} is to be paid to the hotel directly"),
            }
        });
        refund.into_iter().chain(payments).collect()
    }
}
