//! Tests of how automatic charges are retried after declines and provider errors.

use jiff::SignedDuration;

use super::booking_fixture::*;
use crate::{booking::CaseKind, payment::Failure, types::Amount};

/// Fails up to `max_count` automatic charges with `failure`. Returns the delay after each, in
/// minutes.
fn fail_collections(fixture: &mut BookingFixture, failure: &Failure, max_count: usize) -> Vec<i64> {
    let mut delays = Vec::new();
    while delays.len() < max_count {
        let id = fixture.booking.schedule_due_work(fixture.now).unwrap();
        fixture.booking.abandon_and_update_status(id, failure.clone(), fixture.now);
        fixture.booking.complete_void(id, Amount::ZERO, fixture.now);
        assert_eq!(fixture.booking.schedule_due_work(fixture.now), None);
        let Some(next_at) = fixture.booking.find_failed_attempts().unwrap().next_at else { break };
        delays.push(next_at.duration_since(fixture.now).as_mins());
        fixture.now = next_at;
    }
    delays
}

fn create_fixture_with_balance_due() -> BookingFixture {
    BookingFixture::create_confirmed(&["week"], 0..3).with_time(WEEK_BEFORE)
}

fn create_decline(decline_code: &str) -> Failure {
    Failure::PaymentDeclined { decline_code: decline_code.into() }
}

#[test]
fn a_stolen_card_is_removed_and_not_retried() {
    let mut fixture = create_fixture_with_balance_due();

    assert_eq!(fail_collections(&mut fixture, &create_decline("stolen_card"), 9), [0; 0]);

    assert_eq!(fixture.booking.saved_card, None);
    assert_eq!(fixture.list_case_kinds(), [CaseKind::CardFailed]);
    assert_eq!(
        fixture.booking.schedule_due_work(fixture.now + SignedDuration::from_hours(48)),
        None
    );
}

#[test]
fn a_provider_error_does_not_count_toward_the_decline_retry_limit() {
    let mut fixture = create_fixture_with_balance_due();
    let provider_error =
        Failure::ProviderError { provider_code: "account_invalid".into(), param: None };

    assert_eq!(fail_collections(&mut fixture, &provider_error, 5), [15, 60, 240, 1440, 1440]);
    assert_eq!(
        fail_collections(&mut fixture, &create_decline("insufficient_funds"), 9),
        [60, 1440]
    );
}
