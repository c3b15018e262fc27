//! Tests of modification prices, penalty floors and quote validity.

use serde_json::json;

use super::booking_fixture::*;
use crate::{
    fixtures::parse_timestamp,
    pricing::{CancellationDeadline, Price},
    types::{Amount, DomainError},
};

#[test]
fn retained_nights_keep_their_price_and_new_nights_use_current_rates() {
    let id = "the room's id";
    for (change, total) in [
        (build_stay_json(0..4), 36000 + 15000),
        (build_stay_json(1..4), 24000 + 15000),
        (build_stay_json(0..1), 12000),
        (build_stay_json(5..7), 30000),
        (json!({"rooms": [{"id": id, "adults": 2}]}), 36000),
        (json!({"rooms": [{"id": id, "adults": 3}]}), 36000),
        (json!({"rooms": [{"id": id, "child_ages": [4]}]}), 36000),
        (json!({"rooms": [{"id": id, "room_type": "suite"}]}), 45000),
        (json!({"rooms": [{"id": id, "rate_plan": "free"}]}), 45000),
        (json!({"rooms": [build_room_json("std", "flex")]}), 36000 + 45000),
    ] {
        let mut fixture = BookingFixture::create_confirmed(&["flex"], 0..3);
        fixture.set_rates(15000);
        let change = change.to_string().replace(id, &fixture.get_room_id(0).to_string());

        let price = fixture.modify_booking(change.parse().unwrap());

        assert_eq!(price, [(total - 36000).max(0), (36000 - total).max(0), 0], "{change}");
        assert_eq!(
            (Price::from_rooms(&fixture.booking.rooms).total.0, fixture.booking.version),
            (total, 2)
        );
        fixture.assert_account_equation();
    }
}

#[test]
fn shortening_does_not_avoid_the_penalty_in_force() {
    for (instant, nights, price, cancellation_penalty) in [
        (DEFAULT_NOW, 1, [0, 24000, 0], 0),
        (WEEK_BEFORE, 1, [0, 24000, 0], 12000),
        (DAY_BEFORE, 2, [0, 0, 12000], 36000),
        (DAY_BEFORE, 4, [12000, 0, 0], 48000),
    ] {
        let mut fixture = BookingFixture::create_confirmed(&["flex"], 0..3).with_time(instant);

        assert_eq!(fixture.modify_booking(build_stay_json(0..nights)), price, "{instant} {nights}");
        fixture.cancel_booking(json!({}));

        assert_eq!(
            fixture.booking.get_account().penalty.0,
            cancellation_penalty,
            "{instant} {nights}"
        );
        fixture.assert_account_equation();
    }
}

#[test]
fn changing_the_dates_or_the_plan_keeps_the_penalty_floor() {
    let mut fixture = BookingFixture::create_confirmed(&["flex"], 0..3).with_time(DAY_BEFORE);

    assert_eq!(fixture.modify_booking(build_stay_json(20..23)), [0, 0, 0]);
    fixture.modify_booking(json!({"rooms": [{"id": fixture.get_room_id(0), "rate_plan": "free"}]}));

    let schedule = [CancellationDeadline { from: fixture.now, penalty: Amount(36000) }];
    assert_eq!(fixture.booking.rooms[0].cancellation, schedule);
    fixture.cancel_booking(json!({}));
    fixture.assert_account(json!({"penalty": 36000, "paid": 36000}));
}

#[test]
fn nights_covered_by_the_penalty_floor_are_added_again_at_no_charge() {
    let mut fixture = BookingFixture::create_confirmed(&["flex"], 0..3).with_time(DAY_BEFORE);

    assert_eq!(fixture.modify_booking(build_stay_json(0..1)), [0, 0, 24000]);
    assert_eq!(fixture.modify_booking(build_stay_json(0..4)), [12000, 0, 0]);

    fixture.assert_account(json!({"paid": 48000}));
}

#[test]
fn the_original_penalty_tiers_apply_from_the_new_arrival_date() {
    let mut fixture = BookingFixture::create_confirmed(&["flex"], 0..3);
    fixture.catalogue.edit_config(|config| {
        config.rate_plans.values_mut().for_each(|plan| plan.cancellation.clear())
    });

    fixture.modify_booking(build_stay_json(10..12));

    let build_deadline = |from, penalty| CancellationDeadline {
        from: parse_timestamp(from),
        penalty: Amount(penalty),
    };
    assert_eq!(
        fixture.booking.rooms[0].cancellation,
        [
            build_deadline("2027-07-13T18:00:00Z", 12000),
            build_deadline("2027-07-19T18:00:00Z", 24000)
        ]
    );
}

#[test]
fn a_modification_checks_and_holds_only_additional_nights() {
    let mut fixture = BookingFixture::create_confirmed(&["flex"], 0..3);
    let full = fixture.catalogue.inventory.nights_mut().filter(|it| it.date != get_night_date(3));
    full.for_each(|night| night.confirmed = night.sellable);

    assert_eq!(
        fixture.quote_change(build_stay_json(1..6)),
        Err(DomainError::sold_out([get_night_date(4), get_night_date(5)].into()))
    );
    fixture.request_modification(&fixture.quote_change(build_stay_json(1..4)).unwrap()).unwrap();

    let footprint = fixture.booking.get_inventory_usage();
    let counts: Vec<_> = footprint.deltas().map(|it| (it.held, it.confirmed)).collect();
    assert_eq!(counts, [(0, 1), (0, 1), (0, 1), (1, 0)]);
}

#[test]
fn a_quote_is_bound_to_the_version_the_penalty_and_its_expiry() {
    let penalty = |amount| Err(DomainError::PenaltyChanged { penalty: Amount(amount) });
    for (nights, requested_at, expected) in [
        (0..2, "2027-07-09T17:59:59Z", Ok(())),
        (0..2, DAY_BEFORE, penalty(12000)),
        // The change would cost the same, but a later cancellation would cost more than quoted.
        (20..23, DAY_BEFORE, penalty(36000)),
        (0..2, "2027-07-09T18:09:00Z", Err(DomainError::QuoteExpired)),
    ] {
        let fixture =
            BookingFixture::create_confirmed(&["flex"], 0..3).with_time("2027-07-09T17:59:00Z");
        let quote = fixture.quote_change(build_stay_json(nights)).unwrap();
        assert_eq!(
            fixture.with_time(requested_at).request_modification(&quote).map(drop),
            expected
        );
    }

    let mut fixture = BookingFixture::create_confirmed(&["flex"], 0..3);
    let stale = fixture.quote_change(build_stay_json(0..4)).unwrap();
    fixture.modify_booking(build_stay_json(0..2));
    assert_eq!(fixture.request_modification(&stale), Err(DomainError::VersionConflict));
}

#[test]
fn a_non_modifiable_room_is_rejected_while_other_rooms_can_change() {
    let mut fixture = BookingFixture::create_confirmed(&["fixed", "flex"], 0..3);
    fixture.catalogue.edit_config(|config| {
        config.rate_plans.values_mut().for_each(|plan| plan.modifiable = true)
    });
    let upgrade =
        |room| json!({"rooms": [{"id": fixture.get_room_id(room), "room_type": "suite"}]});

    let expected = Err(DomainError::ModificationNotAllowed { rate_plan: "fixed".parse().unwrap() });
    assert_eq!(fixture.quote_change(build_stay_json(0..4)), expected);
    assert_eq!(fixture.quote_change(upgrade(0)), expected);
    assert_eq!(fixture.modify_booking(upgrade(1)), [24000, 0, 0]);
}

#[test]
fn a_reduction_lowers_the_balance_before_it_refunds() {
    let mut fixture = BookingFixture::create_confirmed(&["free"], 0..3);
    fixture.set_rates(30);
    let id = fixture
        .request_modification(&fixture.quote_change(build_stay_json(0..4)).unwrap())
        .unwrap();
    fixture.booking.defer_payment(id, fixture.now);
    fixture.booking.pin_operation(id, fixture.now);
    fixture.booking.complete_capture(id, Amount::ZERO, fixture.now);
    fixture.assert_account(json!({"paid": 36000, "balance_due": 30}));

    assert_eq!(fixture.modify_booking(build_stay_json(1..4)), [0, 11970, 0]);

    fixture.assert_account(json!({"paid": 36000, "refund_due": 11970}));
}
