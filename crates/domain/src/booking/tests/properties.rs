//! Property tests of penalties, and of the account after any sequence of actions on a booking.

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};

use super::booking_fixture::*;
use crate::{
    booking::{Account, Booking, Refund, RefundStatus},
    fixtures::{from_json, get_euro},
    payment::{DisputeStatus, ProviderRefundStatus},
    pricing::{NightPrice, Penalty},
    types::Amount,
};

const PLANS: &[&str] = &["flex", "free", "third", "fee"];
const REFUND_STATUSES: &[ProviderRefundStatus] =
    &[ProviderRefundStatus::Pending, ProviderRefundStatus::Succeeded, ProviderRefundStatus::Failed];

/// `selector` picks a room, payment or refund, modulo their count. `share` is a percentage.
#[derive(Debug, Clone)]
enum Step {
    AdvanceClock(&'static str),
    SetRates(i64),
    ChangeDates { first: i32, nights: i32 },
    ChangeRoom { selector: usize, room_type: &'static str, plan: &'static str },
    AddRoom(&'static str),
    CancelRoom { selector: usize, waive: bool },
    CancelAsHotel,
    Refund { share: i64 },
    Credit { share: i64 },
    Retry { selector: usize },
    Settle { selector: usize },
    AdvanceRefund { selector: usize, to: ProviderRefundStatus },
    RefundInDashboard { selector: usize, share: i64 },
    LoseDispute { selector: usize, share: i64 },
}

fn generate_step() -> impl Strategy<Value = Step> {
    let (selector, share) = (|| 0..12_usize, || prop_oneof![1..100_i64, Just(100)]);
    prop_oneof![
        2 => select(&[WEEK_BEFORE, DAY_BEFORE]).prop_map(Step::AdvanceClock),
        2 => (0..30_000_i64).prop_map(Step::SetRates),
        6 => (0..12, 1..6).prop_map(|(first, nights)| Step::ChangeDates { first, nights }),
        2 => (selector(), select(&["std", "suite"]), select(PLANS))
            .prop_map(|(selector, room_type, plan)| Step::ChangeRoom { selector, room_type, plan }),
        2 => select(PLANS).prop_map(Step::AddRoom),
        2 => (selector(), any::<bool>()).prop_map(|(selector, waive)| Step::CancelRoom { selector, waive }),
        1 => Just(Step::CancelAsHotel),
        2 => share().prop_map(|share| Step::Refund { share }),
        2 => share().prop_map(|share| Step::Credit { share }),
        2 => selector().prop_map(|selector| Step::Retry { selector }),
        2 => selector().prop_map(|selector| Step::Settle { selector }),
        3 => (selector(), select(REFUND_STATUSES)).prop_map(|(selector, to)| Step::AdvanceRefund { selector, to }),
        2 => (selector(), share()).prop_map(|(selector, share)| Step::RefundInDashboard { selector, share }),
        1 => (selector(), share()).prop_map(|(selector, share)| Step::LoseDispute { selector, share }),
    ]
}

impl BookingFixture {
    /// Applies `step` if the booking's current state allows it.
    fn apply_step(&mut self, step: Step) {
        let Booking { rooms, payments, refunds, .. } = self.booking.clone();
        let (account, percent) =
            (self.booking.get_account(), |total: Amount, share| total.0 * share / 100);
        let failed: Vec<_> =
            (0..refunds.len()).filter(|it| refunds[*it].status == RefundStatus::Failed).collect();
        let room_id = |selector: usize| rooms[selector % rooms.len()].id;
        match step {
            Step::AdvanceClock(instant) => self.now = self.now.max(instant.parse().unwrap()),
            Step::SetRates(amount) => self.set_rates(amount),
            Step::ChangeDates { first, nights } => self.change_as_quoted(build_stay_json(first..first + nights)),
            Step::ChangeRoom { selector, room_type, plan } => self.change_as_quoted(
                json!({"rooms": [{"id": room_id(selector), "room_type": room_type, "rate_plan": plan}]}),
            ),
            Step::AddRoom(plan) => self.change_as_quoted(json!({"rooms": [build_room_json("std", plan)]})),
            Step::CancelRoom { selector, waive } => self
                .cancel_as_previewed(json!({"room_ids": [room_id(selector)], "waive_penalty": waive})),
            Step::CancelAsHotel => self.cancel_as_previewed(json!({"by": "hotel"})),
            Step::Refund { share } => {
                let amount = percent(account.get_retained_amount(), share);
                assert_eq!(self.request_refund(amount).is_ok(), amount > 0);
                assert_eq!(self.booking.get_account().balance_due, account.balance_due);
            }
            Step::Credit { share } => {
                let amount = percent(account.balance_due, share);
                if self.apply_credit(amount).is_ok() {
                    assert_eq!(self.booking.get_account().balance_due.0, account.balance_due.0 - amount);
                }
            }
            Step::Retry { selector } if !failed.is_empty() => {
                self.retry_refund(failed[selector % failed.len()]).unwrap();
            }
            Step::Settle { selector } if !failed.is_empty() => {
                let index = failed[selector % failed.len()];
                let is_disputed = self.booking.is_blocked_by_dispute(&self.booking.refunds[index]);
                assert_eq!(self.settle_refund(index).is_err(), is_disputed);
            }
            Step::AdvanceRefund { selector, to } if !self.provider_refunds.is_empty() => {
                let selector = selector % self.provider_refunds.len();
                self.provider_refunds[selector].status = self.provider_refunds[selector].status.max(to);
                self.reconcile_payments();
            }
            Step::RefundInDashboard { selector, share } | Step::LoseDispute { selector, share } => {
                let payment = selector % payments.len();
                match (percent(self.get_refundable_amount(payment), share), step) {
                    (0, _) => {}
                    (amount, Step::LoseDispute { .. }) => {
                        self.report_dispute(payment, amount, DisputeStatus::Lost);
                    }
                    (amount, _) => self.refund_in_dashboard(payment, amount),
                }
            }
            Step::Retry { .. } | Step::Settle { .. } | Step::AdvanceRefund { .. } => {}
        }
    }

    fn change_as_quoted(&mut self, change: Value) {
        if self.quote_change(change.clone()).is_err() {
            return;
        }
        let (before, initial_penalty) =
            (self.booking.get_account(), self.get_cancellation_penalty());
        let [amount_due, refund, _] = self.modify_booking(change);
        let after = self.booking.get_account();
        assert_eq!((after.paid - before.paid).0, amount_due);
        assert_eq!((after.refund_due - before.refund_due).0, refund);
        assert!(
            self.get_cancellation_penalty() >= initial_penalty,
            "a modification lowered the cancellation penalty"
        );
    }

    fn get_cancellation_penalty(&self) -> Amount {
        self.booking.preview_cancellation(&from_json(json!({})), self.now).unwrap().penalty
    }

    fn cancel_as_previewed(&mut self, request: Value) {
        let preview =
            self.booking.preview_cancellation(&from_json(request.clone()), self.now).unwrap();
        let before = self.booking.get_account();
        self.cancel_booking(request);
        let after = self.booking.get_account();
        assert_eq!(after.refund_due - before.refund_due, preview.refund);
        assert_eq!(after.balance_due, preview.balance_due);
    }

    /// Asserts that the booking's paid and pending refunds equal what the provider and staff paid.
    fn assert_agrees_with_provider(&self) {
        let sum_refunds = |predicate: fn(&Refund) -> bool| -> Amount {
            self.booking.refunds.iter().filter(|it| predicate(it)).map(|it| it.amount).sum()
        };
        let paid_by_wire =
            sum_refunds(|it| it.reference.as_ref().is_some_and(|it| it.as_str() == "wire 7"));
        let payments = 0..self.booking.payments.len();
        let held: Amount =
            payments.map(|payment| self.get_intent_details(payment).get_outstanding_amount()).sum();
        let Account { paid, refunded, refund_due, .. } = self.booking.get_account();

        let pending = sum_refunds(|it| it.status == RefundStatus::Pending);
        assert_eq!(paid - refunded - pending, held - paid_by_wire);
        assert_eq!(refund_due, sum_refunds(|it| !it.status.is_paid()));
    }
}

fn build_seeded_config(cases: u32) -> ProptestConfig {
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(2027), None);
    ProptestConfig { cases, rng_seed, failure_persistence, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(build_seeded_config(500))]

    #[test]
    fn the_account_balances_after_any_sequence_of_actions(
        plans in vec(select(PLANS), 1..4),
        steps in vec((generate_step(), select(REFUND_STATUSES)), 1..20),
    ) {
        let mut fixture = BookingFixture::create_confirmed(&plans, 0..3);
        let mut stale_reports = Vec::new();
        for (step, refund_status) in steps {
            let entries = fixture.booking.entries.clone();
            fixture.apply_step(step);
            fixture.assert_account_equation();
            fixture.send_refunds(refund_status);
            fixture.assert_account_equation();
            fixture.assert_agrees_with_provider();
            prop_assert!(fixture.booking.entries.starts_with(&entries));
            stale_reports.extend((0..fixture.booking.payments.len()).map(|it| fixture.get_intent_details(it)));
        }

        let settled = fixture.booking.clone();
        for report in stale_reports.iter().rev() {
            prop_assert!(fixture.booking.reconcile(report, fixture.now));
        }
prop_assert_eq!(fixture.booking, settled, "a stale report changed the booking");
    }

    #[test]
    fn a_penalty_in_nights_increases_from_zero_to_the_base_price(
        prices in vec(1..=Amount::MAX_PRICE.0, 1..=365),
        base in 0..=365 * Amount::MAX_PRICE.0,
        count in 0..365_u16,
    ) {
        let nights = prices.iter().map(|price| NightPrice::from_rate(get_night_date(0), Amount(*price)));
        let nights = Vec::from_iter(nights);
        let get_penalty = |count| Penalty::Nights(count).compute_amount(Amount(base), &nights, get_euro()).0;
        prop_assert_eq!((get_penalty(0), get_penalty(365)), (0, base));
        prop_assert!(get_penalty(count) <= get_penalty(count + 1));

        let first = prices.iter().take(count.into()).sum::<i64>();
        prop_assert_eq!(Penalty::Nights(count).compute_amount(Amount(prices.iter().sum()), &nights, get_euro()).0, first);
    }

    #[test]
    fn a_penalty_in_percent_rounds_half_up(
        base in 0..=365 * Amount::MAX_PRICE.0,
        hundredths in 0..=10_000_i64,
    ) {
        let percent = format!("{}.{:02}", hundredths / 100, hundredths % 100).parse().unwrap();
        let penalty = Penalty::Percent(percent).compute_amount(Amount(base), &[], get_euro());
        prop_assert_eq!(penalty.0, (base * hundredths + 5000) / 10_000);
    }
}
