//! Tests of the projected outcomes that previews show.

use serde_json::json;

use super::booking_fixture::*;

#[test]
fn a_projection_matches_the_account_after_the_workflows_finish() {
    for plan in ["flex", "fee", "deposit", "week", "arrival"] {
        for nights in [None, Some(0..1), Some(0..5), Some(3..6)] {
            let mut fixture =
                BookingFixture::create_confirmed(&[plan], 0..3).with_time(WEEK_BEFORE);
            let before = fixture.booking.clone();
            let id = match nights.clone() {
                None => fixture.request_cancellation(json!({})).unwrap().unwrap(),
                Some(nights) => fixture
                    .request_modification(&fixture.quote_change(build_stay_json(nights)).unwrap())
                    .unwrap(),
            };

            let projected = fixture.booking.project_outcome(&before, fixture.now);

            match nights {
                None => fixture.booking.apply_cancellation(id, fixture.now),
                Some(_) => fixture.complete_payment(id),
            }
            while let Some(id) = fixture.booking.schedule_due_work(fixture.now) {
                fixture.complete_payment(id);
            }
            assert_eq!(projected.get_account(), fixture.booking.get_account(), "{plan} {nights:?}");
            assert_eq!(projected.rooms, fixture.booking.rooms, "{plan} {nights:?}");
        }
    }
}

#[test]
fn a_projection_does_not_assume_that_an_earlier_payment_succeeds() {
    let fixture = BookingFixture::create_pending(&["free"], 0..1);
    let mut noted = fixture.booking.clone();
    noted.add_note(&"Called".parse().unwrap(), &build_staff_actor(), fixture.now);

    assert_eq!(noted.project_outcome(&fixture.booking, fixture.now), noted);
}
