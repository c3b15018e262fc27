//! Payment terms: when a rate plan's price is collected.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    pricing::Terms,
    types::{Amount, Currency, Date, DomainError, Percent},
};

/// When the price is collected. Every type except `prepaid` saves the card.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum PaymentTerms {
    /// The full price is charged at booking.
    Prepaid {},
    Deposit {
        percent: Percent,
        #[serde(default)]
        balance: BalanceTerms,
    },
    PayAtHotel {
        #[serde(default)]
        balance: BalanceTerms,
    },
}

impl Default for PaymentTerms {
    fn default() -> Self {
        Self::Prepaid {}
    }
}

/// When the amount that was not paid at booking is collected.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum BalanceTerms {
    /// The saved card is charged at check-in time, this many days before arrival.
    DaysBefore(u16),
    /// The saved card is authorized shortly before arrival, and charged at check-in.
    CheckIn,
    /// The hotel's staff collect the balance.
    #[default]
    Desk,
}

/// The part of a room's price that was deferred when the room was sold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Balance {
    pub amount: Amount,
    #[serde(flatten)]
    pub due: BalanceDue,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "due", rename_all = "snake_case")]
pub enum BalanceDue {
    Scheduled { at: Timestamp },
    CheckIn,
    Desk,
}

impl PaymentTerms {
    pub(super) fn check(self) -> Result<(), DomainError> {
        let (Self::Deposit { balance: BalanceTerms::DaysBefore(days), .. }
        | Self::PayAtHotel { balance: BalanceTerms::DaysBefore(days) }) = self
        else {
            return Ok(());
        };
        DomainError::require_in_range("payment.balance.days_before", days, 0..=1825)
    }
}

impl Terms {
    /// The deferred part of `base` for a room that is sold at `now`. `None` if nothing is deferred,
    /// or if the scheduled time has passed.
    pub(crate) fn compute_balance(
        &self,
        base: Amount,
        arrival: Date,
        currency: Currency,
        now: Timestamp,
    ) -> Option<Balance> {
        let (amount, terms) = match self.payment {
            PaymentTerms::Prepaid {} => return None,
            PaymentTerms::Deposit { percent, balance } => {
                (base - percent.of_price(base, currency), balance)
            }
            PaymentTerms::PayAtHotel { balance } => (base, balance),
        };
        let due = match terms {
            BalanceTerms::DaysBefore(days) => {
                let day = arrival.plus_days(-i32::from(days));
                let at = self.time_zone.timestamp_at(day, self.check_in_time);
                (now < at).then_some(BalanceDue::Scheduled { at })?
            }
            BalanceTerms::CheckIn => BalanceDue::CheckIn,
            BalanceTerms::Desk => BalanceDue::Desk,
        };
        amount.is_positive().then_some(Balance { amount, due })
    }
}
