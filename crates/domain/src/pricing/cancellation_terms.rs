//! Cancellation terms: a plan's tiers, and the schedule that they give one stay.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    hotel::{Hotel, PaymentTerms, RatePlan, Tax},
    pricing::NightPrice,
    types::{Amount, ClockTime, Currency, Date, DomainError, MAX_NIGHTS, Percent, Zone},
};

/// What cancelling a room costs. It is never more than the room's base.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Penalty {
    /// The share of the base that falls on this many of the first nights.
    Nights(u16),
    Percent(Percent),
    Amount(Amount),
}

impl Penalty {
    /// The penalty for a room. It is a multiple of the currency's step, or else equal to `base`.
    pub fn compute_amount(self, base: Amount, nights: &[NightPrice], currency: Currency) -> Amount {
        let price = |count| nights.iter().take(count).map(|night| night.amount).sum::<Amount>();
        let step = currency.step().0;
        let penalty = match self {
            Self::Nights(count) => {
                base.prorate(price(count.into()), price(nights.len()).times(step)).times(step)
            }
            Self::Percent(percent) => percent.of_price(base, currency),
            Self::Amount(amount) => currency.round(amount),
        };
        penalty.min(base)
    }

    pub(crate) fn check(self, field: &str) -> Result<(), DomainError> {
        match self {
            Self::Nights(count) => DomainError::require_in_range(
                format_args!("{field}.nights"),
                count.into(),
                0..=MAX_NIGHTS,
            ),
            Self::Percent(_) => Ok(()),
            Self::Amount(amount) => amount.check_price(format_args!("{field}.amount")),
        }
    }
}

/// A penalty that applies from some time before arrival. The latest tier reached wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CancellationTier {
    /// Days before arrival. If omitted, the tier applies from the time of booking.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub days_before: Option<u16>,
    /// The time of day in the hotel's time zone. The check-in time by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<ClockTime>,
    pub penalty: Penalty,
}

impl CancellationTier {
    pub(crate) fn check(&self, field: &str, earlier: &[Self]) -> Result<(), DomainError> {
        if self.days_before.is_none() && self.at.is_some() {
            return Err(DomainError::invalid(format_args!("{field}.at"), "needs days_before"));
        }
        if earlier.iter().any(|tier| (tier.days_before, tier.at) == (self.days_before, self.at)) {
            return Err(DomainError::invalid(field, "starts at the same time as an earlier tier"));
        }
        let days = self.days_before.unwrap_or(0);
        DomainError::require_in_range(format_args!("{field}.days_before"), days, 0..=1825)?;
        self.penalty.check(&format!("{field}.penalty"))
    }
}

/// Describes `tiers` in English, such as `1 night from 7 days before, then 100% from 1 day before
/// at 18:00`.
pub fn describe_policy(tiers: &[CancellationTier], currency: Currency) -> String {
    let count = |count, unit| format!("{count} {unit}{}", if count == 1 { "" } else { "s" });
    let describe = |tier: CancellationTier| {
        let cost = match tier.penalty {
            Penalty::Nights(nights) => count(nights, "night"),
            Penalty::Percent(percent) => format!("{percent}%"),
            Penalty::Amount(amount) => currency.format(amount),
        };
        let at = tier.at.map(|at| format!(" at {at}")).unwrap_or_default();
        match tier.days_before {
            None => format!("{cost} from booking"),
            Some(0) => format!("{cost} from the day of arrival{at}"),
            Some(days) => format!("{cost} from {} before{at}", count(days, "day")),
        }
    };
    let mut tiers = tiers.to_vec();
    tiers.sort_by_key(|tier| (tier.days_before.map(|days| -i32::from(days)), tier.at));
    let steps: Vec<_> = tiers.into_iter().map(describe).collect();
    if steps.is_empty() { "Free to cancel".into() } else { steps.join(", then ") }
}

/// A plan's terms at the time of sale. Later edits to the plan or the hotel do not affect them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Terms {
    pub payment: PaymentTerms,
    pub modifiable: bool,
    pub cancellation: Vec<CancellationTier>,
    pub no_show: Penalty,
    pub time_zone: Zone,
    pub check_in_time: ClockTime,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub taxes: Vec<Tax>,
}

/// One step of a room's cancellation schedule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CancellationDeadline {
    pub from: Timestamp,
    pub penalty: Amount,
}

impl Terms {
    pub fn new(plan: &RatePlan, hotel: &Hotel) -> Self {
        Self {
            payment: plan.payment,
            modifiable: plan.modifiable,
            cancellation: plan.cancellation.clone(),
            no_show: plan.no_show,
            time_zone: hotel.time_zone.clone(),
            check_in_time: hotel.check_in_time,
            taxes: hotel.taxes.clone(),
        }
    }

    /// The tiers as instants and amounts, earliest first, for a stay that is sold at `now`.
    pub(crate) fn build_schedule(
        &self,
        arrival: Date,
        now: Timestamp,
        cost: impl Fn(Penalty) -> Amount,
    ) -> Vec<CancellationDeadline> {
        let get_local_start = |tier: &CancellationTier| {
            let date = arrival.plus_days(-i32::from(tier.days_before?));
            Some((date, tier.at.unwrap_or(self.check_in_time)))
        };
        let mut tiers: Vec<_> = self
            .cancellation
            .iter()
            .map(|tier| (get_local_start(tier), cost(tier.penalty)))
            .collect();
        tiers.sort_unstable();
        // The tiers are ordered by local time. A tier is dropped if a later tier starts at or
        // before its instant. That happens in a late booking, and in the hour that daylight saving
        // time skips.
        let mut schedule = Vec::<CancellationDeadline>::new();
        for (start, penalty) in tiers {
            let from = start.map_or(now, |(date, time)| self.time_zone.timestamp_at(date, time));
            schedule.retain(|earlier| earlier.from < from);
            schedule.push(CancellationDeadline { from, penalty });
        }
        schedule
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::{from_json, get_euro, parse_date, parse_timestamp};

    fn build_schedule(
        zone: &str,
        tiers: serde_json::Value,
        arrival: &str,
        now: &str,
    ) -> Vec<(String, i64)> {
        let terms: Terms = from_json(json!({
            "payment": {"type": "prepaid"}, "modifiable": true, "cancellation": tiers,
            "no_show": {"percent": "100"}, "time_zone": zone, "check_in_time": "15:00",
        }));
        let schedule = terms.build_schedule(parse_date(arrival), parse_timestamp(now), |penalty| {
            penalty.compute_amount(Amount(1000), &[], get_euro())
        });
        schedule.iter().map(|step| (step.from.to_string(), step.penalty.0)).collect()
    }

    #[test]
    fn deadlines_use_the_utc_offset_of_their_own_date() {
        for (zone, arrival, time, expected) in [
            ("America/Los_Angeles", "2027-07-10", "18:00", "2027-07-09T01:00:00Z"),
            // Daylight saving time starts between the deadline and the arrival.
            ("Europe/Lisbon", "2027-03-29", "18:00", "2027-03-27T18:00:00Z"),
            // 01:30 is skipped in March and comes twice in October.
            ("Europe/Lisbon", "2027-03-30", "01:30", "2027-03-28T01:30:00Z"),
            ("Europe/Lisbon", "2027-11-02", "01:30", "2027-10-31T00:30:00Z"),
            // Daylight saving time ends between the deadline and the arrival.
            ("America/New_York", "2027-11-08", "18:00", "2027-11-06T22:00:00Z"),
            // Santiago's clocks skip midnight, and Lord Howe's move by half an hour.
            ("America/Santiago", "2026-09-08", "00:00", "2026-09-06T04:00:00Z"),
            ("Australia/Lord_Howe", "2027-10-05", "02:15", "2027-10-02T15:45:00Z"),
            ("Pacific/Kiritimati", "2027-07-10", "12:00", "2027-07-07T22:00:00Z"),
        ] {
            let tiers = json!([{"days_before": 2, "at": time, "penalty": {"percent": "100"}}]);
            assert_eq!(
                build_schedule(zone, tiers, arrival, "2027-01-05T12:00:00Z"),
                [(expected.into(), 1000)]
            );
        }
    }

    #[test]
    fn a_tier_in_the_skipped_hour_never_overrides_a_later_one() {
        let tiers = json!([
            {"days_before": 0, "at": "01:30", "penalty": {"percent": "50"}},
            {"days_before": 0, "at": "02:00", "penalty": {"percent": "100"}},
        ]);
        assert_eq!(
            build_schedule("Europe/Lisbon", tiers, "2027-03-28", "2027-01-05T12:00:00Z"),
            [("2027-03-28T01:00:00Z".into(), 1000)]
        );
    }

    #[test]
    fn a_tier_from_booking_never_overrides_a_dated_one() {
        let tiers = json!([
            {"days_before": 2, "penalty": {"percent": "100"}},
            {"penalty": {"percent": "10"}},
        ]);
        let dated = ("2027-07-08T15:00:00Z".to_owned(), 1000);
        assert_eq!(
            build_schedule("UTC", tiers.clone(), "2027-07-10", "2027-01-05T12:00:00Z"),
            [("2027-01-05T12:00:00Z".into(), 100), dated.clone()]
        );
        assert_eq!(build_schedule("UTC", tiers, "2027-07-10", "2027-07-09T12:00:00Z"), [dated]);
    }

    #[test]
    fn a_penalty_is_at_most_the_base() {
        let nights = [100, 200, 700]
            .map(|amount| NightPrice::from_rate(parse_date("2027-07-10"), Amount(amount)));
        for (penalty, base, expected) in [
            (json!({"nights": 1}), 1000, 100),
            (json!({"nights": 2}), 1100, 330),
            (json!({"nights": 9}), 1000, 1000),
            (json!({"percent": "12.55"}), 1000, 126),
            (json!({"amount": 250}), 1000, 250),
            (json!({"amount": 2500}), 1000, 1000),
        ] {
            assert_eq!(
                from_json::<Penalty>(penalty.clone()).compute_amount(
                    Amount(base),
                    &nights,
                    get_euro()
                ),
                Amount(expected),
                "{penalty}"
            );
        }
    }
}
