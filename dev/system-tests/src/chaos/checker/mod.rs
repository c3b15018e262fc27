//! Checks the chaos test's invariants. It uses only the guests' logs, the provider's objects and
//! the API's final state, and nothing of Roomnight's implementation.

#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    ops::Range,
    time::Duration,
};

use strum::IntoEnumIterator;

use super::{client_log::ClientLog, plan::Stay};
use crate::records::{Booking, Records, group_succeeded_amounts};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Rule {
    /// At no instant were more guests promised a night than it has rooms.
    Oversell,
    /// The provider captured exactly the charges that each guest saw succeed.
    Charges,
    /// The provider refunded exactly what each guest was owed.
    Refunds,
    /// Each guest has the stay that was last confirmed to them, and no other stay exists.
    Stays,
    /// The inventory counts those stays, and holds nothing.
    Inventory,
    /// No intent has an open authorization or challenge, and each payment's intent is final.
    OpenAuthorization,
    /// No guest timed out, and no booking is still held, being paid or being refunded.
    Unfinished,
    /// All responses under one idempotency key refer to the same operation or hold.
    Idempotency,
    /// No response was a 500, or a rejection that the API's contract does not allow.
    Contract,
    /// Every operation that a fault round interrupted finished in time once the services were back.
    Recovery,
}

pub struct RunResults {
    pub client_logs: Vec<ClientLog>,
    pub records: Records,
    /// Each fault round, from its first fault until every service was back.
    pub fault_rounds: Vec<Range<Duration>>,
    /// Each wait, from a guest's first attempt at an operation until it saw all of its effects.
    pub waits: Vec<Range<Duration>>,
    pub recovery_bound: Duration,
}

impl RunResults {
    pub fn check_rules(&self) -> Vec<(Rule, String)> {
        let find_violations = |rule| match rule {
            Rule::Oversell => self.find_oversold_nights(),
            Rule::Charges => self.find_charge_mismatches(),
            Rule::Refunds => self.find_refund_mismatches(),
            Rule::Stays => self.find_stay_mismatches(),
            Rule::Inventory => self.find_inventory_mismatches(),
            Rule::OpenAuthorization => self.find_open_intents(),
            Rule::Unfinished => self.find_unfinished(),
            Rule::Idempotency => self.find_idempotency_violations(),
            Rule::Contract => {
                self.client_logs.iter().flat_map(|log| log.unexpected_responses.clone()).collect()
            }
            Rule::Recovery => self.find_slow_recoveries(),
        };
        Rule::iter()
            .flat_map(|rule| find_violations(rule).into_iter().map(move |detail| (rule, detail)))
            .collect()
    }

    fn find_oversold_nights(&self) -> Vec<String> {
        let mut deltas = BTreeMap::<_, Vec<_>>::new();
        for interval in self.client_logs.iter().flat_map(|log| &log.ownership_intervals) {
            let (rooms, until) = (interval.stay.rooms, interval.until.unwrap_or(Duration::MAX));
            for night in interval.stay.nights() {
                deltas.entry(night).or_default().extend([(interval.from, rooms), (until, -rooms)]);
            }
        }
        let oversold = deltas.into_iter().filter_map(|(night, mut deltas)| {
            deltas.sort_unstable();
            let promised = deltas.iter().scan(0, |promised, (_, rooms)| {
                *promised += rooms;
                Some(*promised)
            });
            let sellable = self.records.nights.get(&night).map_or(0, |night| night.sellable);
            let peak = promised.max().filter(|peak| *peak > sellable)?;
            Some(format!("{night:?} has {sellable} rooms, and {peak} were promised at once"))
        });
        oversold.collect()
    }

    fn find_charge_mismatches(&self) -> Vec<String> {
        let expected = self.map_logs_by_booking(|log| Some(log.charges.clone()));
        find_differences(expected, group_succeeded_amounts(&self.records.provider.payment_intents))
    }

    fn find_refund_mismatches(&self) -> Vec<String> {
        let expected = self.map_logs_by_booking(|log| (log.refunds > 0).then_some(log.refunds));
        let refunds = group_succeeded_amounts(&self.records.provider.refunds).into_iter();
        find_differences(
            expected,
            refunds.map(|(id, amounts)| (id, amounts.iter().sum())).collect(),
        )
    }

    fn find_stay_mismatches(&self) -> Vec<String> {
        let expected = self.map_logs_by_booking(|log| {
            let Stay { check_in, check_out, room_type, rooms, .. } = *log.get_current_stay()?;
            Some((check_in, check_out, vec![room_type; rooms as usize]))
        });
        let confirmed = self
            .records
            .bookings
            .iter()
            .filter(|booking| matches!(&*booking.status, "confirmed" | "completed"));
        let actual = confirmed.map(|Booking { id, check_in, check_out, rooms, .. }| {
            (&**id, (*check_in, *check_out, rooms.iter().map(|room| &*room.room_type).collect()))
        });
        find_differences(expected, actual.collect())
    }

    fn find_inventory_mismatches(&self) -> Vec<String> {
        let mut expected = BTreeMap::<_, (i64, i64)>::new();
        for stay in self.client_logs.iter().filter_map(ClientLog::get_current_stay) {
            stay.nights().for_each(|night| expected.entry(night).or_default().1 += stay.rooms);
        }
        let actual = self
            .records
            .nights
            .iter()
            .map(|(key, night)| (key.clone(), (night.held, night.confirmed)));
        find_differences(expected, actual.filter(|(_, counts)| *counts != (0, 0)).collect())
    }

    fn find_open_intents(&self) -> Vec<String> {
        let stored: BTreeSet<_> =
            self.records.bookings.iter().flat_map(Booking::intent_ids).collect();
        let open = self.records.provider.payment_intents.iter().filter(|intent| {
            // A crash can leave an orphaned intent, which is harmless because it is never
            // confirmed.
            let is_orphaned =
                intent.status == "requires_confirmation" && !stored.contains(&*intent.id);
            !intent.is_final() && !is_orphaned
        });
        open.map(|intent| format!("{intent:?}")).collect()
    }

    fn find_unfinished(&self) -> Vec<String> {
        let bookings = self.records.bookings.iter().filter(|booking| booking.is_unfinished());
        let guests = self.client_logs.iter().filter(|log| log.has_timed_out);
        let guests =
            guests.map(|log| format!("a guest timed out after the requests {:?}", log.keys));
        bookings.map(|booking| format!("{booking:?}")).chain(guests).collect()
    }

    fn find_idempotency_violations(&self) -> Vec<String> {
        let mut seen = BTreeMap::new();
        let duplicates =
            self.client_logs.iter().flat_map(|log| &log.keys).filter_map(|(key, id)| {
                Some(format!(
                    "idempotency key {key} returned both {} and {id}",
                    seen.insert(key, id)?
                ))
            });
        duplicates.collect()
    }

    fn find_slow_recoveries(&self) -> Vec<String> {
        let bound = self.recovery_bound;
        let slow: Vec<_> =
            self.compute_recovery_times().into_iter().filter(|time| *time > bound).collect();
        let describe =
            |slowest| format!("{} operations took over {bound:?}, up to {slowest:.1?}", slow.len());
        slow.last().map(describe).into_iter().collect()
    }

    /// For each wait that overlaps a fault round, returns how long it lasted after that round. The
    /// result is sorted in ascending order.
    fn compute_recovery_times(&self) -> Vec<Duration> {
        let recovery = |wait: &Range<Duration>| {
            let overlaps = |round: &&Range<_>| wait.start < round.end && round.start < wait.end;
            Some(wait.end.saturating_sub(self.fault_rounds.iter().find(overlaps)?.end))
        };
        let mut recoveries: Vec<_> = self.waits.iter().filter_map(recovery).collect();
        recoveries.sort_unstable();
        recoveries
    }

    fn map_logs_by_booking<'a, T>(
        &'a self,
        expected: impl Fn(&'a ClientLog) -> Option<T>,
    ) -> BTreeMap<&'a str, T> {
        let entry = |log: &'a ClientLog| Some((log.booking_id.as_deref()?, expected(log)?));
        self.client_logs.iter().filter_map(entry).collect()
    }
}

fn find_differences<K: Ord + fmt::Debug, V: PartialEq + fmt::Debug>(
    expected: BTreeMap<K, V>,
    actual: BTreeMap<K, V>,
) -> Vec<String> {
    let keys: BTreeSet<_> = expected.keys().chain(actual.keys()).collect();
    let sides = keys.into_iter().map(|key| (key, expected.get(key), actual.get(key)));
    let differing = sides.filter(|(_, expected, actual)| expected != actual);
    differing
        .map(|(key, expected, actual)| format!("{key:?}: expected {expected:?}, actual {actual:?}"))
        .collect()
}

fn count_occurrences<'a>(values: impl Iterator<Item = &'a String>) -> BTreeMap<&'a String, usize> {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts
}

/// Formats the statistics of the run.
impl fmt::Display for RunResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Records { bookings, nights, provider } = &self.records;
        let statuses = count_occurrences(bookings.iter().map(|booking| &booking.status));
        let rejections =
            count_occurrences(self.client_logs.iter().flat_map(|log| &log.rejection_codes));
        let intents =
            count_occurrences(provider.payment_intents.iter().map(|intent| &intent.status));
        let sold_out = nights.values().filter(|night| night.confirmed == night.sellable);
        writeln!(f, "guests: {}, rejections: {rejections:?}", self.client_logs.len())?;
        writeln!(f, "bookings: {} {statuses:?}", bookings.len())?;
        writeln!(f, "nights sold out: {}", sold_out.count())?;
        writeln!(f, "intents: {intents:?}, refunds: {}", provider.refunds.len())?;

        let recoveries = self.compute_recovery_times();
        let late = &recoveries[recoveries.partition_point(Duration::is_zero)..];
        let get_percentile =
            |percent: usize| late.get(late.len().saturating_sub(1) * percent / 100).copied();
        let [median, p99, slowest] =
            [50, 99, 100].map(|percent| get_percentile(percent).unwrap_or_default());
        write!(
            f,
            "operations in flight during a fault round: {}; {} outlasted it, \
             by {median:.1?} (median), {p99:.1?} (99%) and {slowest:.1?} at most",
            recoveries.len(),
            late.len(),
        )
    }
}
