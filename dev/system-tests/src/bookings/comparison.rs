//! Computes the expected result from the file alone, and compares the run with it.

use std::{collections::BTreeMap, fmt};

use jiff::civil::Date;
use roomnight_testkit::demand::Row;

use super::Outcome;
use crate::records::{Records, group_succeeded_amounts};

/// Returns the booking's expected status, cents paid and cents refunded.
fn get_expected_result(row: &Row) -> (&'static str, i64, i64) {
    let price = row.nightly_price_cents * row.iter_room_nights().count() as i64;
    match row.cancelled_on {
        None => ("confirmed", price, 0),
        Some(_) => ("cancelled", price, if row.is_refundable { price } else { 0 }),
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Totals {
    bookings: usize,
    cancelled: usize,
    room_nights: i64,
    cents_captured: i64,
    cents_refunded: i64,
}

impl Totals {
    pub fn from_rows(rows: &[Row]) -> Self {
        let results = || {
            rows.iter().filter(|row| row.find_invalid_field().is_none()).map(get_expected_result)
        };
        Self {
            bookings: results().count(),
            cancelled: results().filter(|(status, ..)| *status == "cancelled").count(),
            room_nights: count_rooms_by_night(rows).values().sum(),
            cents_captured: results().map(|(_, paid, _)| paid).sum(),
            cents_refunded: results().map(|(.., refunded)| refunded).sum(),
        }
    }

    /// Takes bookings and room nights from the API, and amounts from the provider.
    pub fn from_records(Records { bookings, nights, provider }: &Records) -> Self {
        let total = |objects| group_succeeded_amounts(objects).values().flatten().sum();
        Self {
            bookings: bookings.len(),
            cancelled: bookings.iter().filter(|booking| booking.status == "cancelled").count(),
            room_nights: nights.values().map(|night| night.confirmed).sum(),
            cents_captured: total(&provider.payment_intents),
            cents_refunded: total(&provider.refunds),
        }
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { bookings, cancelled, room_nights, cents_captured, cents_refunded } = self;
        write!(
            f,
            "{bookings} bookings, {cancelled} cancelled, {room_nights} room nights kept, \
             {cents_captured} cents captured, {cents_refunded} refunded"
        )
    }
}

fn count_rooms_by_night(rows: &[Row]) -> BTreeMap<(&str, Date), i64> {
    let active_rows =
        rows.iter().filter(|row| row.find_invalid_field().is_none() && row.cancelled_on.is_none());
    let mut rooms = BTreeMap::new();
    active_rows
        .flat_map(Row::iter_room_nights)
        .for_each(|night| *rooms.entry(night).or_default() += 1);
    rooms
}

/// Lists the differences between the run and the file: by row, by night and in total.
pub fn find_differences(rows: &[Row], outcomes: &[Outcome], records: &Records) -> Vec<String> {
    let mut differences = find_mismatched_rows(rows, outcomes, records);
    let mut rooms = count_rooms_by_night(rows);
    for night in records.nights.values() {
        let expected_rooms = rooms.remove(&(&*night.room_type, night.date)).unwrap_or(0);
        if (night.held, night.confirmed) != (0, expected_rooms) {
            differences.push(format!("{night:?}, but the file has {expected_rooms} rooms"));
        }
    }
    differences.extend(rooms.keys().map(|night| format!("{night:?} is not in the inventory")));
    if Totals::from_rows(rows) != Totals::from_records(records) {
        differences.push("the totals differ".into());
    }
    differences
}

fn find_mismatched_rows(rows: &[Row], outcomes: &[Outcome], records: &Records) -> Vec<String> {
    let bookings: BTreeMap<_, _> =
        records.bookings.iter().map(|booking| (&booking.id, booking)).collect();
    let captures = group_succeeded_amounts(&records.provider.payment_intents);
    let refunds = group_succeeded_amounts(&records.provider.refunds);
    let is_expected = |row: &Row, outcome: &Outcome| match (row.find_invalid_field(), outcome) {
        (Some(invalid_field), Err(problem)) => problem["errors"][0]["field"] == invalid_field,
        (None, Ok(id)) => bookings.get(id).is_some_and(|booking| {
            let sum_amounts =
                |amounts: &BTreeMap<_, Vec<i64>>| amounts.get(&**id).into_iter().flatten().sum();
            (&*booking.status, booking.paid, booking.refunded) == get_expected_result(row)
                && (booking.paid, booking.refunded)
                    == (sum_amounts(&captures), sum_amounts(&refunds))
        }),
        _ => false,
    };
    let mismatches = rows.iter().zip(outcomes).filter(|(row, outcome)| !is_expected(row, outcome));
    let describe = |(row, outcome): (&Row, &Outcome)| {
        format!(
            "{row:?} has the unexpected outcome {:?}",
            outcome.as_ref().map(|id| bookings.get(id))
        )
    };
    mismatches.map(describe).collect()
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;
    use crate::records::{Booking, Metadata, Night, ProviderObject};

    /// Counts the differences after `plant_fault` has corrupted a correct run of one row.
    fn count_differences_after(plant_fault: fn(&mut Outcome, &mut Records)) -> usize {
        let (check_in, check_out) = (date(2030, 1, 1), date(2030, 1, 2));
        let row =
            Row { check_in, check_out, adults: 1, nightly_price_cents: 100, ..Row::default() };
        let night =
            Night { room_type: String::new(), date: check_in, sellable: 1, held: 0, confirmed: 1 };
        let mut records = Records::default();
        records.nights.insert(Default::default(), night);
        let (id, status) = ("bk".to_owned(), "confirmed".into());
        records.bookings.push(Booking { id: id.clone(), status, paid: 100, ..Booking::default() });
        records.provider.payment_intents.push(ProviderObject {
            amount_received: None,
            id: "pi".into(),
            status: "succeeded".into(),
            amount: 100,
            metadata: Metadata { booking_id: id.clone() },
        });
        let mut outcome = Ok(id);
        plant_fault(&mut outcome, &mut records);
        find_differences(&[row], &[outcome], &records).len()
    }

    #[test]
    fn a_planted_fault_in_a_row_a_night_or_a_total_is_a_difference() {
        assert_eq!(count_differences_after(|_, _| {}), 0);
        assert_eq!(count_differences_after(|outcome, _| *outcome = Err("rejected".into())), 1);
        assert_eq!(count_differences_after(|_, run| run.bookings[0].paid += 1), 1);
        assert_eq!(
            count_differences_after(|_, run| run
                .nights
                .values_mut()
                .for_each(|night| night.held = 1)),
            1
        );
        assert_eq!(count_differences_after(|_, run| run.bookings.push(Booking::default())), 1);
        assert_eq!(
            count_differences_after(|_, run| run.provider.payment_intents[0].amount += 1),
            2
        );
    }
}
