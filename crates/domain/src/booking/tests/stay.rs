//! Tests of deposits, automatic charges, check-in, check-out and payments in other currencies.

use std::assert_matches;

use serde_json::{Value, json};

use super::booking_fixture::*;
use crate::{
    booking::{Booking, BookingStatus, CaseKind, StayRequest},
    fixtures::from_json,
    inventory::Rack,
    payment::{AMOUNT_TOO_SMALL, DisputeStatus, Failure, Operation, OperationParams},
    types::{Actor, Amount, DomainError, OperationId, Timestamp},
};

/// The afternoons of night 0 and night 1.
const ARRIVAL: &str = "2027-07-10T16:00:00Z";
const SECOND_DAY: &str = "2027-07-11T16:00:00Z";

type DeskCommand =
    fn(&mut Booking, &StayRequest, &Actor, Timestamp) -> Result<Option<OperationId>, DomainError>;
const CHECK_IN: DeskCommand =
    |it, request, actor, now| it.check_in(request, &Rack::default(), actor, now);

fn create_fixture(plans: &[&str], nights: std::ops::Range<i32>) -> BookingFixture {
    BookingFixture::create_confirmed_at_rate(Some(10_000), plans, nights)
}

impl BookingFixture {
    fn run_desk_command(
        &mut self,
        command: DeskCommand,
        request: Value,
    ) -> Result<(), DomainError> {
        self.apply_transition(|booking, now| {
            command(booking, &from_json(request), &build_staff_actor(), now)
        })?;
        self.run_due_operations();
        Ok(())
    }

    /// Runs every due operation with a card that always succeeds. Returns each operation's
    /// parameters and amount.
    fn run_due_operations(&mut self) -> Vec<(OperationParams, i64)> {
        let mut jobs = Vec::new();
        loop {
            self.booking.apply_elapsed_time(self.now);
            self.booking.schedule_due_work(self.now);
            let is_for_card =
                |it: &&Operation| !it.is_finished() && it.job != OperationParams::Refund;
            let Some(Operation { id, job, .. }) =
                self.booking.operations.iter().find(is_for_card).cloned()
            else {
                return jobs;
            };
            jobs.push((job, self.booking.find_payment(id).unwrap().amount.0));
            self.complete_payment(id);
            self.booking.complete_void(id, Amount::ZERO, self.now);
        }
    }

    /// Declines every automatic charge with `decline_code` until the retries stop. Returns the
    /// amount of each attempt.
    fn decline_automatic_charges(&mut self, decline_code: &str) -> Vec<i64> {
        let mut amounts = Vec::new();
        for _ in 0..5 {
            if let Some(id) = self.booking.schedule_due_work(self.now) {
                amounts.push(self.booking.find_payment(id).unwrap().amount.0);
                self.booking.abandon_and_update_status(
                    id,
                    Failure::PaymentDeclined { decline_code: decline_code.into() },
                    self.now,
                );
                self.booking.complete_void(id, Amount::ZERO, self.now);
            }
            self.now =
                self.booking.find_failed_attempts().and_then(|it| it.next_at).unwrap_or(self.now);
        }
        amounts
    }

    fn pay_in_currency(&mut self, amount: i64, currency: &str, rate: &str) {
        let request = from_json(json!({"amount": amount, "pay_currency": currency}));
        let pay = |it: &mut Booking, now| {
            it.pay_balance(&request, rate.parse().ok(), &build_staff_actor(), now)
        };
        let id = self.apply_transition(pay).unwrap().unwrap();
        self.complete_payment(id);
    }
}

#[test]
fn each_rooms_balance_is_collected_at_its_own_due_time() {
    let mut fixture = create_fixture(&["flex", "deposit", "week", "arrival"], 0..1);
    fixture.assert_account(json!({"paid": 16_000, "balance_due": 24_000}));

    assert_eq!(fixture.run_due_operations(), []);
    assert_eq!(fixture.booking.due_at, "2027-07-03T15:00:00Z".parse().ok());
    fixture = fixture.with_time("2027-07-03T15:00:00Z");
    assert_eq!(fixture.run_due_operations(), [(OperationParams::Collection, 7_000)]);
    fixture = fixture.with_time("2027-07-08T15:00:00Z");
    assert_eq!(fixture.run_due_operations(), [(OperationParams::Authorization, 10_000)]);
    fixture = fixture.with_time(ARRIVAL);
    fixture.run_desk_command(CHECK_IN, json!({})).unwrap();

    fixture.assert_account(json!({"paid": 33_000, "balance_due": 7_000}));
}

#[test]
fn an_authorization_is_voided_or_replaced_when_the_stay_changes() {
    use OperationParams::*;
    let mut fixture = create_fixture(&["arrival"], 0..2).with_time(DAY_BEFORE);
    assert_eq!(fixture.run_due_operations(), [(Authorization, 20_000)]);

    for (nights, jobs) in [
        (0..1, vec![]),
        (0..3, vec![(Void, 20_000), (Authorization, 30_000)]),
        (9..10, vec![(Void, 30_000)]),
    ] {
        assert_eq!(fixture.modify_booking(build_stay_json(nights.clone())), [0, 0, 0]);
        assert_eq!(fixture.run_due_operations(), jobs, "{nights:?}");
    }
}

#[test]
fn a_modification_charges_only_the_amount_due_under_its_payment_terms() {
    for (plan, to, nights, due_and_refund) in [
        ("deposit", "deposit", 0..3, [3_000, 0]),
        ("deposit", "deposit", 0..1, [0, 0]),
        ("deposit", "free", 0..2, [14_000, 0]),
        ("free", "deposit", 0..3, [0, 0]),
        ("free", "deposit", 0..1, [0, 10_000]),
    ] {
        let mut fixture = create_fixture(&[plan], 0..2);
        let mut change = build_stay_json(nights.clone());
        change["rooms"] = json!([{"id": fixture.get_room_id(0), "rate_plan": to}]);

        assert_eq!(
            fixture.modify_booking(change)[..2],
            due_and_refund,
            "{plan} to {to}, {nights:?}"
        );
        assert_eq!(fixture.run_due_operations(), []);
        assert!(fixture.booking.saved_card.is_some());
        fixture.assert_account_equation();
    }
}

#[test]
fn a_lost_dispute_stops_automatic_charges() {
    let mut fixture = create_fixture(&["week"], 0..1);
    fixture.report_dispute(0, 3_000, DisputeStatus::Lost);

    fixture = fixture.with_time(DAY_BEFORE);

    assert_eq!(fixture.run_due_operations(), []);
    assert_eq!(fixture.list_case_kinds(), [CaseKind::DisputeLost]);
}

#[test]
fn an_early_departure_is_priced_like_a_shortened_stay() {
    for (plan, waive_penalty, account) in [
        ("free", false, json!({"paid": 30_000, "refund_due": 20_000})),
        ("flex", false, json!({"paid": 30_000, "penalty": 20_000})),
        ("flex", true, json!({"paid": 30_000, "refund_due": 20_000})),
        ("fee", false, json!({"paid": 30_000, "penalty": 5_000, "refund_due": 15_000})),
        ("deposit", false, json!({"paid": 9_000, "balance_due": 1_000})),
    ] {
        let mut fixture = create_fixture(&[plan], 0..3).with_time(ARRIVAL);
        fixture.run_desk_command(CHECK_IN, json!({})).unwrap();
        fixture = fixture.with_time(SECOND_DAY);

        fixture
            .run_desk_command(Booking::check_out, json!({"waive_penalty": waive_penalty}))
            .unwrap();

        fixture.assert_account(account);
        assert_eq!(fixture.booking.get_inventory_usage().deltas().count(), 1);
    }
}

#[test]
fn rooms_check_in_and_out_independently() {
    use BookingStatus::*;
    let mut fixture = create_fixture(&["free", "free", "free"], 0..2).with_time(ARRIVAL);
    let [first, second, third] =
        [0, 1, 2].map(|room| json!({"room_ids": [fixture.get_room_id(room)]}));

    fixture.run_desk_command(CHECK_IN, first.clone()).unwrap();
    assert_matches!(
        fixture.run_desk_command(Booking::mark_no_show, first),
        Err(DomainError::InvalidState(_))
    );
    assert_matches!(fixture.quote_change(build_stay_json(1..2)), Err(DomainError::InvalidState(_)));
    fixture.cancel_booking(second);
    fixture.run_desk_command(Booking::check_out, json!({})).unwrap();
    assert_eq!(fixture.booking.status, CheckedIn);
    fixture.run_desk_command(Booking::mark_no_show, third).unwrap();

    assert_eq!(fixture.booking.status, Completed);
    fixture.assert_account(json!({"paid": 60_000, "penalty": 20_000, "refund_due": 30_000}));
}

#[test]
fn partial_refunds_sum_to_the_exact_amount_paid_in_another_currency() {
    for (currency, rate) in
        [("USD", "1.0857"), ("JPY", "163.275"), ("KWD", "0.33333"), ("JPY", "0.4")]
    {
        for part in [1, 7, 333, 3_499] {
            let mut fixture = create_fixture(&["deposit"], 0..1);
            fixture.pay_in_currency(7_000, currency, rate);
            let paid = fixture.booking.payments[1].exchange.unwrap();
            let (mut returned, mut sent) = (0, Amount::ZERO);

            for amount in [part, part, 1, 1, 6_998 - 2 * part].into_iter().filter(|it| *it > 0) {
                fixture.request_refund(amount).unwrap();
                returned += amount;
                sent = sent + fixture.booking.refunds.last().unwrap().get_provider_amount();
                let exact = paid.rate.convert(
                    Amount(returned),
                    fixture.booking.currency,
                    paid.provider_currency,
                );
                assert_eq!(sent, exact, "{returned} in {currency}, by {part}");
            }

            assert_eq!(sent, paid.provider_amount);
        }
    }
}

#[test]
fn dashboard_refunds_and_disputes_are_converted_from_the_payments_currency() {
    let mut fixture = create_fixture(&["deposit"], 0..1);
    fixture.pay_in_currency(7_000, "USD", "2");

    fixture.refund_in_dashboard(1, 2_000);
    fixture.report_dispute(1, 4_000, DisputeStatus::Lost);

    fixture.assert_account(
        json!({"paid": 10_000, "refunded": 3_000, "credited": 1_000, "balance_due": 2_000}),
    );
    assert_eq!(fixture.booking.refunds[0].get_provider_amount(), Amount(2_000));
}

#[test]
fn exhausted_retries_are_reset_for_a_new_charge() {
    let mut moved = create_fixture(&["week"], 0..1).with_time(WEEK_BEFORE);
    assert_eq!(moved.decline_automatic_charges("insufficient_funds"), [7_000; 3]);
    moved.modify_booking(build_stay_json(20..21));
    assert_eq!((moved.run_due_operations(), moved.list_case_kinds()), (vec![], vec![]));
    assert_eq!(
        moved.with_time("2027-07-24T00:00:00Z").run_due_operations(),
        [(OperationParams::Collection, 7_000)]
    );

    let mut arriving = create_fixture(&["arrival"], 0..1).with_time("2027-07-08T15:00:00Z");
    assert_eq!(arriving.decline_automatic_charges("insufficient_funds"), [10_000; 3]);
    arriving = arriving.with_time(ARRIVAL);
    arriving.run_desk_command(CHECK_IN, json!({})).unwrap();
    arriving.assert_account(json!({"paid": 10_000}));
}

#[test]
fn an_amount_below_the_provider_minimum_is_deferred_without_a_case() {
    let mut fixture = create_fixture(&["week", "arrival"], 0..1).with_time(WEEK_BEFORE);
    fixture.apply_credit(6_970).unwrap();

    assert_eq!(fixture.decline_automatic_charges(AMOUNT_TOO_SMALL), [30]);

    assert_eq!(fixture.list_case_kinds(), []);
    fixture = fixture.with_time(ARRIVAL);
    fixture.run_desk_command(CHECK_IN, json!({})).unwrap();
    assert_eq!(fixture.booking.get_account().balance_due, Amount::ZERO);
}

#[test]
fn an_unpaid_balance_opens_a_new_case_when_the_stay_ends() {
    let mut fixture = create_fixture(&["week"], 0..1).with_time(WEEK_BEFORE);
    fixture.decline_automatic_charges("insufficient_funds");
    let initial_case = fixture.booking.list_problems().remove(0);

    fixture = fixture.with_time("2027-07-12T00:00:00Z");
    fixture.run_due_operations();

    assert_ne!(fixture.booking.list_problems().remove(0).subject, initial_case.subject);
    assert!(
        fixture
            .apply_transition(|it, now| it.erase_personal_data(&build_staff_actor(), now))
            .is_err()
    );
}

#[test]
fn an_ended_stay_completes_after_its_payment_in_flight_finishes() {
    let mut fixture = create_fixture(&["deposit"], 0..1).with_time("2027-07-11T23:59:00Z");
    let request = from_json(json!({"amount": 7_000}));
    let id = fixture
        .apply_transition(|it, now| it.pay_balance(&request, None, &build_staff_actor(), now))
        .unwrap();
    fixture = fixture.with_time("2027-07-12T00:01:00Z");
    fixture.booking.apply_elapsed_time(fixture.now);

    fixture.complete_payment(id.unwrap());
    fixture.booking.schedule_due_work(fixture.now);

    assert_eq!(fixture.booking.status, BookingStatus::Completed);
    fixture.apply_transition(|it, now| it.erase_personal_data(&build_staff_actor(), now)).unwrap();
    fixture.request_refund(100).unwrap();
    fixture.booking.schedule_due_work(fixture.now);
    assert_eq!(fixture.booking.refunds[0].reason, "erased");
}
