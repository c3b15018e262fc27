//! Restrictions: rules that stop a stay from being sold although rooms are free.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::types::{Date, Stay};

/// The restrictions on one date. `false` and 0 are the same as none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Restrictions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_sell: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed_to_arrival: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed_to_departure: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_stay_arrival: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_stay_through: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_stay: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_days_ahead: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_days_ahead: Option<u16>,
}

/// A rule that a stay violates. Each variant is named after the setting that defines the rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Restriction {
    #[error("the night is not on sale")]
    StopSell,
    #[error("no stay may begin that day")]
    ClosedToArrival,
    #[error("no stay may end that day")]
    ClosedToDeparture,
    #[error("a stay that begins that day must have at least {0} nights")]
    MinStayArrival(u16),
    #[error("a stay with that night must have at least {0} nights")]
    MinStayThrough(u16),
    #[error("a stay that begins that day may have at most {0} nights")]
    MaxStay(u16),
    #[error("a stay that begins that day must be booked at least {0} days ahead")]
    MinDaysAhead(u16),
    #[error("a stay that begins that day may be booked at most {0} days ahead")]
    MaxDaysAhead(u16),
    #[error("the plan is not sold through this channel")]
    Channels,
    #[error("the plan is for members only")]
    MembersOnly,
    #[error("the hotel, the room type or the plan is no longer sold")]
    Retired,
}

/// A stay being sold on one room type and plan.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sale {
    pub stay: Stay,
    /// The stay that the guest already has on that room type and plan. Restrictions apply only to
    /// what a change adds to or alters in it.
    pub previous_stay: Option<Stay>,
    pub today: Date,
}

impl Restrictions {
    /// Returns these restrictions, with each unset field taken from `older`.
    pub fn merge_over(self, older: Self) -> Self {
        Self {
            stop_sell: self.stop_sell.or(older.stop_sell),
            closed_to_arrival: self.closed_to_arrival.or(older.closed_to_arrival),
            closed_to_departure: self.closed_to_departure.or(older.closed_to_departure),
            min_stay_arrival: self.min_stay_arrival.or(older.min_stay_arrival),
            min_stay_through: self.min_stay_through.or(older.min_stay_through),
            max_stay: self.max_stay.or(older.max_stay),
            min_days_ahead: self.min_days_ahead.or(older.min_days_ahead),
            max_days_ahead: self.max_days_ahead.or(older.max_days_ahead),
        }
    }

    pub(crate) fn min_stay(&self) -> u16 {
        self.min_stay_arrival.max(self.min_stay_through).unwrap_or(0).max(1)
    }

    pub(super) fn find_contradiction(&self) -> Option<&'static str> {
        if find_exceeded_max(self.min_stay().into(), self.max_stay).is_some() {
            return Some("max_stay would be below the minimum stay");
        }
        find_exceeded_max(self.min_days_ahead?.into(), self.max_days_ahead)
            .map(|_| "max_days_ahead would be below min_days_ahead")
    }

    /// The restriction that forbids every arrival on `date`, if any. `self` must be the
    /// restrictions of `date`.
    pub(crate) fn find_arrival_violation(&self, date: Date, today: Date) -> Option<Restriction> {
        let days_ahead = today.days_until(date);
        (self.closed_to_arrival == Some(true))
            .then_some(Restriction::ClosedToArrival)
            .or(find_unmet_min(days_ahead, self.min_days_ahead).map(Restriction::MinDaysAhead))
            .or(find_exceeded_max(days_ahead, self.max_days_ahead).map(Restriction::MaxDaysAhead))
    }

    /// The first restriction that `sale` violates. `self` must be the restrictions of `date`.
    pub(crate) fn find_violation(&self, date: Date, sale: Sale) -> Option<Restriction> {
        use Restriction::*;
        let Sale { stay, previous_stay, today } = sale;
        let is_set = |flag: Option<bool>| flag == Some(true);
        if date == stay.check_out {
            let is_new_departure = previous_stay.is_none_or(|previous| previous.check_out != date);
            return (is_new_departure && is_set(self.closed_to_departure))
                .then_some(ClosedToDeparture);
        }
        let (nights, is_first) = (stay.night_count(), date == stay.check_in);
        let is_new = previous_stay.is_none_or(|previous| !previous.contains(date));
        let is_new_arrival =
            is_first && previous_stay.is_none_or(|previous| previous.check_in != date);
        let is_shorter = previous_stay.is_some_and(|previous| nights < previous.night_count());
        let is_longer = previous_stay.is_some_and(|previous| nights > previous.night_count());
        let rules = [
            (is_new, is_set(self.stop_sell).then_some(StopSell)),
            (is_new_arrival, self.find_arrival_violation(date, today)),
            (
                is_new_arrival || is_first && is_longer,
                find_exceeded_max(nights, self.max_stay).map(MaxStay),
            ),
            (
                is_new_arrival || is_first && is_shorter,
                find_unmet_min(nights, self.min_stay_arrival).map(MinStayArrival),
            ),
            (
                is_new || is_shorter,
                find_unmet_min(nights, self.min_stay_through).map(MinStayThrough),
            ),
        ];
        rules.into_iter().find_map(|(applies, violation)| violation.filter(|_| applies))
    }
}

fn filter_nonzero(setting: Option<u16>) -> Option<u16> {
    setting.filter(|limit| *limit > 0)
}

fn find_unmet_min(count: i32, min: Option<u16>) -> Option<u16> {
    filter_nonzero(min).filter(|min| count < i32::from(*min))
}

fn find_exceeded_max(count: i32, max: Option<u16>) -> Option<u16> {
    filter_nonzero(max).filter(|max| count > i32::from(*max))
}
