//! Bulk edits of a hotel's inventory and prices, by range of dates.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    Capacity, HotelConfig, InventoryRecalculation, MAX_ROOM_COUNT, Overbook, Restrictions,
};
use crate::types::{Amount, Code, Date, DomainError, Percent, Weekday};

/// One request can edit five years of 50 room types on 20 plans.
const MAX_RATES_EDITED: usize = 2_000_000;
/// One request can edit five years of 250 room types.
const MAX_NIGHTS_EDITED: usize = 500_000;
const MAX_RANGE_DAYS: i32 = 3660;

/// An inclusive range of dates.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DateRange {
    pub from: Date,
    pub through: Date,
}

impl DateRange {
    pub fn overlaps(self, other: Self) -> bool {
        self.from <= other.through && other.from <= self.through
    }

    pub fn contains(self, date: Date) -> bool {
        (self.from..=self.through).contains(&date)
    }

    pub fn check(self, field: &str) -> Result<(), DomainError> {
        if (0..MAX_RANGE_DAYS).contains(&self.from.days_until(self.through)) {
            return Ok(());
        }
        Err(DomainError::invalid(field, "must be on or after `from`, and within ten years of it"))
    }
}

/// Edits that are applied in order and atomically. A field that an edit omits is unchanged.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Updates<T> {
    pub updates: Vec<T>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct InventoryUpdate {
    pub room_type: Code,
    pub from: Date,
    pub through: Date,
    pub weekdays: Option<Vec<Weekday>>,
    pub rooms: Option<i32>,
    /// Removes the dates' own count, so that they follow the room type's `rooms` again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub clear_rooms: bool,
    /// Extra rooms to sell.
    pub overbook: Option<i32>,
    /// Extra rooms to sell, as a percentage of `rooms`, rounded down.
    pub overbook_percent: Option<Percent>,
}

/// A price, restrictions or both. `false` or 0 lifts a restriction.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RateUpdate {
    pub room_type: Code,
    pub rate_plan: Code,
    pub from: Date,
    pub through: Date,
    pub weekdays: Option<Vec<Weekday>>,
    pub amount: Option<Amount>,
    /// Removes the dates' own price, so that they follow the room type's `base_prices` again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub clear_amount: bool,
    pub stop_sell: Option<bool>,
    pub closed_to_arrival: Option<bool>,
    pub closed_to_departure: Option<bool>,
    /// The minimum length of a stay that begins on the date.
    pub min_stay_arrival: Option<u16>,
    /// The minimum length of any stay that includes the night.
    pub min_stay_through: Option<u16>,
    /// The maximum length of a stay that begins on the date.
    pub max_stay: Option<u16>,
    /// The minimum number of days from booking to an arrival on the date.
    pub min_days_ahead: Option<u16>,
    pub max_days_ahead: Option<u16>,
}

impl InventoryUpdate {
    pub fn dates(&self) -> impl Iterator<Item = Date> {
        select_dates(self.from, self.through, self.weekdays.as_deref())
    }

    /// An empty rate update for `rate_plan`, on the same room type and dates.
    pub fn to_rate_update(&self, rate_plan: &Code) -> RateUpdate {
        RateUpdate {
            room_type: self.room_type.clone(),
            rate_plan: rate_plan.clone(),
            from: self.from,
            through: self.through,
            weekdays: self.weekdays.clone(),
            amount: None,
            clear_amount: false,
            stop_sell: None,
            closed_to_arrival: None,
            closed_to_departure: None,
            min_stay_arrival: None,
            min_stay_through: None,
            max_stay: None,
            min_days_ahead: None,
            max_days_ahead: None,
        }
    }
}

impl RateUpdate {
    pub fn is_empty(&self) -> bool {
        self.amount.is_none() && !self.clear_amount && self.restrictions().is_none()
    }

    fn restrictions(&self) -> Option<Restrictions> {
        let restrictions = Restrictions {
            stop_sell: self.stop_sell,
            closed_to_arrival: self.closed_to_arrival,
            closed_to_departure: self.closed_to_departure,
            min_stay_arrival: self.min_stay_arrival,
            min_stay_through: self.min_stay_through,
            max_stay: self.max_stay,
            min_days_ahead: self.min_days_ahead,
            max_days_ahead: self.max_days_ahead,
        };
        (restrictions != Restrictions::default()).then_some(restrictions)
    }
}

/// The stored price and restrictions of one room type on one plan on one date.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Rate {
    pub room_type: Code,
    pub rate_plan: Code,
    pub date: Date,
    pub amount: Option<Amount>,
    pub restrictions: Option<Restrictions>,
}

/// A price, restrictions or both.
#[derive(Debug, Clone, Copy, Default)]
pub struct RateSetting {
    pub amount: Option<Amount>,
    /// In an edit, whether the stored amount is removed before `amount`, if any, is set.
    pub clears_amount: bool,
    pub restrictions: Option<Restrictions>,
}

/// Rate edits, keyed by room type, plan and date.
pub type RateEdits<'a> = BTreeMap<(&'a Code, &'a Code, Date), RateSetting>;

impl Updates<InventoryUpdate> {
    /// Validates the updates, and merges them into one edit for each night.
    pub fn merge_edits(
        &self,
        config: &HotelConfig,
        now: Timestamp,
    ) -> Result<InventoryRecalculation, DomainError> {
        check_size(
            self.updates.iter().map(|update| (update.from, update.through)),
            MAX_NIGHTS_EDITED,
        )?;
        let mut edits = BTreeMap::<_, Capacity>::new();
        for (index, update) in self.updates.iter().enumerate() {
            let field = |name| format!("updates[{index}].{name}");
            config.get_room_type(&field("room_type"), &update.room_type)?;
            let first = config.hotel.first_retained_night(now);
            if update.from < first && update.weekdays != Some(Vec::new()) {
                return Err(DomainError::invalid(
                    field("from"),
                    format!("nights before {first} are final"),
                ));
            }
            let overbook = Overbook::new(&field(""), update.overbook, update.overbook_percent)?;
            if update.clear_rooms && update.rooms.is_some() {
                return Err(DomainError::invalid(
                    field("rooms"),
                    "cannot be set and cleared at once",
                ));
            }
            let (rooms, clears_rooms) = (update.rooms, update.clear_rooms);
            let edit = Capacity { rooms, clears_rooms, overbook, ..Capacity::default() };
            if edit == Capacity::default() {
                return Err(DomainError::invalid(
                    field("rooms"),
                    "is required, unless it is cleared or overbook is given",
                ));
            }
            DomainError::require_in_range(
                field("rooms"),
                update.rooms.unwrap_or(0),
                0..=MAX_ROOM_COUNT,
            )?;
            for date in update.dates() {
                let net = edits.entry((update.room_type.clone(), date)).or_default();
                *net = edit.merge_over(*net);
            }
        }
        Ok(config.build_recalculation(edits))
    }
}

impl Updates<RateUpdate> {
    /// Validates the updates, and merges them into one edit for each rate.
    pub fn merge_edits(&self, config: &HotelConfig) -> Result<RateEdits<'_>, DomainError> {
        check_size(
            self.updates.iter().map(|update| (update.from, update.through)),
            MAX_RATES_EDITED,
        )?;
        let mut edits = BTreeMap::<_, RateSetting>::new();
        for (index, update) in self.updates.iter().enumerate() {
            let field = |name| format!("updates[{index}].{name}");
            config.get_room_type(&field("room_type"), &update.room_type)?;
            config.get_rate_plan(&field("rate_plan"), &update.rate_plan)?;
            let restrictions = update.restrictions();
            if update.clear_amount && update.amount.is_some() {
                return Err(DomainError::invalid(
                    field("amount"),
                    "cannot be set and cleared at once",
                ));
            }
            if let Some(amount) = update.amount {
                amount.check_price(field("amount"))?;
                config.require_own_prices(&field("amount"), &update.rate_plan)?;
            } else if update.is_empty() {
                return Err(DomainError::invalid(
                    field("amount"),
                    "is required, unless it is cleared or a restriction is given",
                ));
            }
            for date in select_dates(update.from, update.through, update.weekdays.as_deref()) {
                let net = edits.entry((&update.room_type, &update.rate_plan, date)).or_default();
                net.amount = update.amount.or(net.amount.filter(|_| !update.clear_amount));
                net.clears_amount |= update.clear_amount;
                let older = net.restrictions;
                net.restrictions =
                    restrictions.map(|new| new.merge_over(older.unwrap_or_default())).or(older);
            }
        }
        let prices = self
            .updates
            .iter()
            .filter_map(|update| Some((&update.rate_plan, update.amount.as_ref()?)));
        config.require_no_negative_price("updates", prices)?;
        Ok(edits)
    }
}

impl Rate {
    /// Identifies a rate in an error message.
    pub fn format_label(room_type: &Code, rate_plan: &Code, date: Date) -> String {
        format!("{room_type} on {rate_plan}, {date}")
    }

    /// Rejects restrictions that no stay could meet.
    pub fn check(&self) -> Result<(), DomainError> {
        let Self { room_type, rate_plan, date, .. } = self;
        self.restrictions.and_then(|restrictions| restrictions.find_contradiction()).map_or(
            Ok(()),
            |reason| {
                Err(DomainError::invalid(
                    "updates",
                    format!("{}: {reason}", Self::format_label(room_type, rate_plan, *date)),
                ))
            },
        )
    }
}

fn check_size(
    ranges: impl Iterator<Item = (Date, Date)>,
    max_nights: usize,
) -> Result<(), DomainError> {
    let mut nights = 0;
    for (index, (from, through)) in ranges.enumerate() {
        DateRange { from, through }.check(&format!("updates[{index}].through"))?;
        nights += from.days_until(through).unsigned_abs() as usize + 1;
    }
    if nights > max_nights {
        let message = format!("cover {nights} nights; send at most {max_nights} in one request");
        return Err(DomainError::invalid("updates", message));
    }
    Ok(())
}

fn select_dates(
    from: Date,
    through: Date,
    weekdays: Option<&[Weekday]>,
) -> impl Iterator<Item = Date> {
    // `weekdays` may repeat a day any number of times, so it is searched once, not for each date.
    let is_selected = Weekday::ALL.map(|day| weekdays.is_none_or(|days| days.contains(&day)));
    from.iter_through(through).filter(move |date| is_selected[date.weekday() as usize])
}
