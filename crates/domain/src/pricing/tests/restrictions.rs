//! Tests of restrictions on new stays and on changes.

use super::*;

/// The restriction that `quote` violates, and the index of its night.
fn get_violation(quote: Result<Quote, DomainError>) -> Option<(&'static str, i32)> {
    match quote {
        Ok(_) => None,
        Err(DomainError::RestrictionViolated { restriction, date, .. }) => {
            Some((restriction.into(), get_night_date(0).days_until(date)))
        }
        Err(error) => panic!("{error}"),
    }
}

/// Night 5 is 191 days from today.
#[test]
fn a_restriction_rejects_only_the_stays_that_violate_it() {
    for (rule, value, rejected, allowed) in [
        ("stop_sell", json!(true), vec![5..6, 4..7], vec![4..5, 6..7]),
        ("closed_to_arrival", json!(true), vec![5..6, 5..9], vec![4..5, 4..7]),
        ("closed_to_departure", json!(true), vec![4..5, 1..5], vec![5..6, 4..7]),
        ("min_stay_arrival", json!(3), vec![5..6, 5..7], vec![5..8, 4..6]),
        ("min_stay_through", json!(3), vec![5..7, 4..6], vec![3..6, 4..5]),
        ("max_stay", json!(2), vec![5..8, 5..9], vec![5..7, 4..9]),
        ("min_days_ahead", json!(192), vec![5..6, 5..9], vec![4..7, 6..7]),
        ("max_days_ahead", json!(190), vec![5..6, 5..9], vec![4..7, 6..7]),
        ("min_days_ahead", json!(191), vec![], vec![5..6, 5..7]),
        ("max_days_ahead", json!(191), vec![], vec![5..6, 5..7]),
        ("max_stay", json!(0), vec![], vec![5..6, 5..9]),
        ("stop_sell", json!(false), vec![], vec![5..6, 4..7]),
    ] {
        let mut hotel = build_default_hotel();
        hotel.set_restrictions(5, json!({rule: value}));
        for nights in rejected {
            assert_eq!(get_violation(hotel.request_quote(nights, json!({}))), Some((rule, 5)));
        }
        for nights in allowed {
            assert_eq!(
                get_violation(hotel.request_quote(nights.clone(), json!({}))),
                None,
                "{rule} {nights:?}"
            );
        }
    }
}

/// The booking has nights 5 to 7, and the restriction is set after it was sold.
#[test]
fn in_a_change_a_restriction_applies_only_to_what_is_new() {
    for (date, rule, value, rejected, allowed) in [
        (6, "stop_sell", json!(true), None, 4..9),
        (8, "stop_sell", json!(true), Some(5..9), 4..8),
        (5, "closed_to_arrival", json!(true), None, 5..9),
        (6, "closed_to_arrival", json!(true), Some(6..8), 5..7),
        (8, "closed_to_departure", json!(true), None, 6..8),
        (7, "closed_to_departure", json!(true), Some(5..7), 5..9),
        (5, "min_stay_arrival", json!(7), Some(5..7), 5..9),
        (6, "min_stay_through", json!(7), Some(6..8), 6..9),
        (5, "max_stay", json!(1), Some(5..9), 5..7),
    ] {
        let mut hotel = build_default_hotel();
        let booking = hotel.sell_stay(5..8, json!({}));
        hotel.set_restrictions(date, json!({rule: value}));

        let change = |nights| {
            get_violation(hotel.quote_change(
                &build_principal(),
                &from_json(build_stay_json(nights)),
                &booking,
            ))
        };

        assert_eq!(change(allowed), None, "{rule}");
        rejected.into_iter().for_each(|nights| assert_eq!(change(nights), Some((rule, date))));
    }
}

#[test]
fn closing_a_plan_closes_those_derived_from_it() {
    let mut hotel = build_default_hotel();
    hotel
        .put_entity::<RatePlan>(
            "saver",
            json!({"name": "Saver", "derived": {"from": "flex", "percent": "-10"}}),
        )
        .unwrap();
    hotel.set_restrictions(1, json!({"stop_sell": true}));

    assert_eq!(
        get_violation(
            hotel.request_quote(0..2, json!({"rooms": [build_room_json("std", "saver")]}))
        ),
        Some(("stop_sell", 1))
    );
}

#[test]
fn a_plan_can_be_limited_to_channels_or_members() {
    for (plan, member, expected) in [
        (json!({"channels": ["ota"]}), true, Some(("channels", 0))),
        (json!({"channels": ["ota", "direct"]}), false, None),
        (json!({"members_only": true}), false, Some(("members_only", 0))),
        (json!({"members_only": true}), true, None),
    ] {
        assert_eq!(
            get_violation(
                build_hotel(plan, json!({})).request_quote(0..1, json!({"member": member}))
            ),
            expected
        );
    }
}
