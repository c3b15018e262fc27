//! Tests that each of the checker's rules fails on a planted fault.

use jiff::civil::date;

use super::*;
use crate::{
    chaos::client_log::OwnershipInterval,
    records::{Metadata, Night, ProviderObject, ProviderRecords, Room, Transfer},
};

type Fault = fn(&mut RunResults);

fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn build_object(id: &str, booking_id: &str, status: &str, amount: i64) -> ProviderObject {
    let metadata = Metadata { booking_id: booking_id.into() };
    ProviderObject { id: id.into(), status: status.into(), amount, amount_received: None, metadata }
}

/// Returns a valid run with one room for one night. The first guest books it and cancels, and the
/// second guest keeps it.
fn build_valid_run() -> RunResults {
    let (check_in, check_out) = (date(2030, 1, 1), date(2030, 1, 2));
    let stay =
        Stay { hotel: "h".into(), room_type: "std", rooms: 1, check_in, check_out, price: 100 };
    let build_log = |id: &str, from, until: Option<u64>, refunds| ClientLog {
        booking_id: Some(id.into()),
        ownership_intervals: vec![OwnershipInterval {
            stay: stay.clone(),
            from: seconds(from),
            until: until.map(seconds),
        }],
        charges: vec![100],
        refunds,
        keys: [(format!("pay-{id}"), format!("op-{id}"))].into(),
        ..ClientLog::default()
    };
    let booking = |id: &str, status: &str, intent: &str| Booking {
        id: id.into(),
        status: status.into(),
        check_in,
        check_out,
        rooms: vec![Room { id: "rm".into(), room_type: "std".into() }],
        payments: vec![Transfer { status: "captured".into(), provider_id: Some(intent.into()) }],
        ..Booking::default()
    };
    let night =
        Night { room_type: "std".into(), date: check_in, sellable: 1, held: 0, confirmed: 1 };
    let payment_intents = vec![
        build_object("pi_a", "a", "succeeded", 100),
        build_object("pi_b", "b", "succeeded", 100),
        build_object("pi_spare", "b", "requires_confirmation", 100),
    ];
    RunResults {
        client_logs: vec![build_log("a", 1, Some(5), 90), build_log("b", 6, None, 0)],
        records: Records {
            bookings: vec![booking("a", "cancelled", "pi_a"), booking("b", "confirmed", "pi_b")],
            nights: stay.nights().zip([night]).collect(),
            provider: ProviderRecords {
                payment_intents,
                refunds: vec![build_object("re", "a", "succeeded", 90)],
            },
        },
        fault_rounds: vec![seconds(10)..seconds(20), seconds(34)..seconds(40)],
        waits: vec![seconds(0)..seconds(1), seconds(9)..seconds(35)],
        recovery_bound: seconds(15),
    }
}

fn add_intent(run: &mut RunResults, booking_id: &str, status: &str) {
    run.records.provider.payment_intents.push(build_object("pi_more", booking_id, status, 100));
}

fn list_faults_for(rule: Rule) -> &'static [Fault] {
    match rule {
        // The stays overlap for one second only, so the final state looks correct.
        Rule::Oversell => &[|run| run.client_logs[1].ownership_intervals[0].from = seconds(4)],
        Rule::Charges => &[
            |run| add_intent(run, "b", "succeeded"),
            |run| add_intent(run, "unknown", "succeeded"),
            |run| run.records.provider.payment_intents[1].amount += 1,
            |run| run.records.provider.payment_intents[1].status = "canceled".into(),
        ],
        Rule::Refunds => &[
            |run| run.records.provider.refunds.push(build_object("re_twin", "a", "succeeded", 90)),
            |run| run.records.provider.refunds.clear(),
        ],
        Rule::Stays => &[
            |run| run.records.bookings.truncate(1),
            |run| run.records.bookings[1].status = "expired".into(),
            |run| run.records.bookings[1].check_out = date(2030, 1, 3),
            |run| run.records.bookings[0].status = "confirmed".into(),
        ],
        Rule::Inventory => &[
            |run| run.records.nights.values_mut().for_each(|night| night.held = 1),
            |run| run.records.nights.values_mut().for_each(|night| night.confirmed = 0),
        ],
        Rule::OpenAuthorization => &[
            |run| add_intent(run, "b", "requires_capture"),
            |run| add_intent(run, "b", "requires_action"),
            |run| run.records.bookings[1].payments[0].provider_id = Some("pi_spare".into()),
        ],
        Rule::Unfinished => &[
            |run| run.client_logs[0].has_timed_out = true,
            |run| run.records.bookings[0].status = "held".into(),
            |run| run.records.bookings[1].payments[0].status = "authorized".into(),
        ],
        Rule::Idempotency => {
            &[|run| run.client_logs[0].keys.extend([("pay-a".into(), "op-twin".into())])]
        }
        Rule::Contract => &[|run| run.client_logs[0].unexpected_responses.push("a 500".into())],
        // The wait also overlaps the second round, which must not extend its deadline.
        Rule::Recovery => &[|run| run.waits[1].end = seconds(36)],
    }
}

#[test]
fn a_valid_run_passes() {
    assert_eq!(build_valid_run().check_rules(), []);
}

#[test]
fn each_planted_fault_breaks_its_rule_and_no_other() {
    for rule in Rule::iter() {
        for (index, plant_fault) in list_faults_for(rule).iter().enumerate() {
            let mut run = build_valid_run();
            plant_fault(&mut run);
            let violated_rules: Vec<_> =
                run.check_rules().into_iter().map(|(rule, _)| rule).collect();
            assert_eq!(violated_rules, [rule], "fault {index}");
        }
    }
}
