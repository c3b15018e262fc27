//! Tests of reconciling dashboard refunds, disputes and stale reports from the provider.

use serde_json::json;

use super::booking_fixture::*;
use crate::{
    booking::RefundStatus::*,
    booking::{Case, CaseDetails, CaseKind},
    payment::{DisputeStatus, ProviderEvent, ProviderRefund, ProviderRefundStatus},
    types::Amount,
};

/// Returns a booking that has paid 36000, with a failed refund of 24000.
fn create_fixture_with_failed_refund() -> BookingFixture {
    let mut fixture = BookingFixture::create_confirmed(&["flex"], 0..3).with_time(WEEK_BEFORE);
    fixture.cancel_booking(json!({}));
    fixture.send_refunds(ProviderRefundStatus::Failed);
    fixture
}

#[test]
fn a_dashboard_refund_settles_what_is_owed_and_the_rest_is_credited() {
    for (amount, credited, refunds) in [
        (10000, 0, vec![(0, 14000, Failed), (0, 10000, Settled)]),
        (24000, 0, vec![(0, 24000, Settled)]),
        (30000, 6000, vec![(0, 24000, Settled), (0, 6000, Succeeded)]),
    ] {
        let mut fixture = create_fixture_with_failed_refund();

        fixture.refund_in_dashboard(0, amount);

        assert_eq!(
            (fixture.list_refunds(), fixture.booking.get_account().credited.0),
            (refunds, credited)
        );
        assert!(fixture.list_case_kinds().contains(&CaseKind::ExternalRefund));
        fixture.assert_account_equation();
    }
}

#[test]
fn a_dashboard_refund_settles_its_own_payments_debt_first() {
    let mut fixture = BookingFixture::create_confirmed(&["free"], 0..1);
    fixture.modify_booking(build_stay_json(0..2));
    fixture.cancel_booking(json!({}));
    fixture.send_refunds(ProviderRefundStatus::Failed);

    fixture.refund_in_dashboard(0, 12000);
    fixture.retry_refund(0).unwrap();
    fixture.send_refunds(ProviderRefundStatus::Succeeded);

    assert_eq!(fixture.list_refunds(), [(1, 12000, Succeeded), (0, 12000, Settled)]);
}

#[test]
fn a_dashboard_refund_does_not_settle_another_payments_unsent_refund() {
    let mut fixture = BookingFixture::create_confirmed(&["free"], 0..1);
    fixture.modify_booking(build_stay_json(0..2));
    fixture.request_refund(13000).unwrap();

    let report =
        fixture.create_provider_refund(0, Amount(5000), ProviderRefundStatus::Succeeded, None);
    fixture.booking.reconcile_refunds(&[report], fixture.now);

    assert_eq!(
        fixture.list_refunds(),
        [(1, 12000, Pending), (0, 1000, Settled), (0, 4000, Succeeded)]
    );
}

#[test]
fn a_stale_report_neither_updates_a_refund_nor_adds_one() {
    let mut fixture = create_fixture_with_failed_refund();
    let stale = ProviderRefund {
        status: ProviderRefundStatus::Succeeded,
        ..fixture.provider_refunds[0].clone()
    };
    let stale = ProviderEvent::Refund(stale);
    assert!(fixture.booking.is_event_applied(&stale, fixture.now));

    fixture.retry_refund(0).unwrap();
    assert!(fixture.booking.is_event_applied(&stale, fixture.now));
    fixture.send_refunds(ProviderRefundStatus::Succeeded);

    assert!(fixture.booking.is_event_applied(
        &ProviderEvent::Refund(fixture.provider_refunds[0].clone()),
        fixture.now
    ));
    fixture.assert_account(json!({"penalty": 12000, "paid": 36000, "refunded": 24000}));
}

#[test]
fn a_lost_dispute_counts_as_refunded_and_is_owed() {
    let mut fixture = BookingFixture::create_confirmed(&["free"], 0..3);
    fixture.report_dispute(0, 36000, DisputeStatus::Open);
    assert_eq!(fixture.list_case_kinds(), [CaseKind::Dispute]);

    fixture.report_dispute(0, 36000, DisputeStatus::Lost);
    fixture.assert_account(json!({"paid": 36000, "refunded": 36000, "balance_due": 36000}));
    assert_eq!(fixture.list_case_kinds(), [CaseKind::DisputeLost]);

    fixture.cancel_booking(json!({}));
    fixture.assert_account(json!({"paid": 36000, "refunded": 36000}));
    assert_eq!(fixture.list_case_kinds(), []);
}

#[test]
fn a_lost_dispute_settles_a_failed_refund() {
    let mut fixture = create_fixture_with_failed_refund();

    fixture.report_dispute(0, 36000, DisputeStatus::Lost);

    assert_eq!(fixture.list_refunds(), [(0, 24000, Settled)]);
    fixture.assert_account(
        json!({"penalty": 12000, "paid": 36000, "refunded": 36000, "balance_due": 12000}),
    );
}

#[test]
fn reversing_a_lost_dispute_reopens_the_refund_that_it_settled() {
    let mut fixture = create_fixture_with_failed_refund();
    fixture.report_dispute(0, 36000, DisputeStatus::Lost);

    fixture.report_dispute(0, 20000, DisputeStatus::Lost);
    assert_eq!(fixture.list_refunds(), [(0, 20000, Settled), (0, 4000, Failed)]);
    fixture.assert_account(
        json!({"penalty": 12000, "paid": 36000, "refunded": 20000, "refund_due": 4000}),
    );

    fixture.report_dispute(0, 36000, DisputeStatus::Won);
    fixture.report_dispute(0, 36000, DisputeStatus::Lost);
    fixture.assert_account(json!({"penalty": 12000, "paid": 36000, "refund_due": 24000}));
    assert_eq!(fixture.list_case_kinds(), [CaseKind::RefundFailed; 2]);
}

#[test]
fn a_dispute_that_was_recorded_as_won_is_corrected_if_the_bank_kept_money() {
    let mut fixture = BookingFixture::create_confirmed(&["free"], 0..3);
    fixture.report_dispute(0, 36000, DisputeStatus::Won);

    fixture.report_dispute(0, 5000, DisputeStatus::Lost);

    fixture.assert_account(json!({"paid": 36000, "refunded": 5000, "balance_due": 5000}));
}

#[test]
fn the_case_of_an_open_dispute_shows_its_latest_amount() {
    let mut fixture = BookingFixture::create_confirmed(&["free"], 0..3);
    fixture.report_dispute(0, 36000, DisputeStatus::Open);

    fixture.report_dispute(0, 5000, DisputeStatus::Open);

    assert!(fixture.booking.list_problems()[0].summary.contains("50.00"));
}

#[test]
fn reconciliation_skips_a_booking_with_an_operation_in_flight() {
    let mut fixture = BookingFixture::create_confirmed(&["free"], 0..3);
    fixture.request_refund(1000).unwrap();
    fixture.create_provider_refund(0, Amount(500), ProviderRefundStatus::Succeeded, None);
    let before = fixture.booking.clone();

    assert!(!fixture.booking.reconcile(&fixture.get_intent_details(0), fixture.now));
    assert_eq!(fixture.booking, before);
}

#[test]
fn a_case_is_opened_updated_and_resolved_as_its_problem_changes() {
    let mut fixture = create_fixture_with_failed_refund();
    let (failed, now) = (fixture.booking.list_problems(), fixture.now);
    fixture.refund_in_dashboard(0, 4000);
    let changes = |before: &[CaseDetails], after: &[CaseDetails]| -> Vec<_> {
        let cases = Case::diff_problems(before.to_vec(), after.to_vec(), now);
        cases.map(|case| (case.problem.kind, case.resolved_at.is_some())).collect()
    };

    assert_eq!(changes(&[], &failed), [(CaseKind::RefundFailed, false)]);
    assert_eq!(changes(&failed, &failed), []);
    assert_eq!(changes(&failed, &[]), [(CaseKind::RefundFailed, true)]);
    assert_eq!(
        changes(&failed, &fixture.booking.list_problems()),
        [(CaseKind::RefundFailed, false), (CaseKind::ExternalRefund, false)]
    );
}
