//! Tests of a quote's price: occupancy, derived plans, discounts, promo codes, extras and taxes.

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

fn build_party(adults: u16, child_ages: &[u8]) -> Value {
    json!({"rooms": [merge_json(build_room_json("std", "flex"), json!({"adults": adults, "child_ages": child_ages}))]})
}

#[test]
fn the_price_depends_on_the_guests_and_their_ages() {
    let children = json!([{"max_age": 3, "amount": 0}, {"max_age": 11, "amount": 1500}]);
    let occupancy = json!({"included_adults": 2, "extra_adult": 3000, "missing_adult": 2000, "children": children});
    let hotel = build_hotel(json!({"occupancy": occupancy}), json!({}));
    for (adults, ages, total) in [
        (2, &[][..], 12000),
        (1, &[], 10000),
        (4, &[], 18000),
        (2, &[3], 12000),
        (2, &[4, 11], 15000),
        (2, &[12], 15000),
        (1, &[12], 12000),
        (1, &[4], 11500),
    ] {
        assert_eq!(hotel.quote_total(0..1, build_party(adults, ages)), total, "{adults} {ages:?}");
    }
}

#[test]
fn a_child_never_costs_more_than_an_adult_in_the_same_bed() {
    let children = json!([{"max_age": 5, "amount": 500}, {"max_age": 11, "amount": 1500}]);
    for (extra_adult, missing_adult, adults, ages, expected) in [
        (3000, 0, 1, &[8][..], 12000),
        (3000, 1000, 1, &[8], 12000),
        (3000, 0, 1, &[4, 8], 12500),
        (3000, 0, 2, &[8], 13500),
        (1000, 0, 2, &[4, 8], 13500),
    ] {
        let occupancy = json!({"included_adults": 2, "extra_adult": extra_adult, "missing_adult": missing_adult, "children": children});
        let hotel = build_hotel(json!({"occupancy": occupancy}), json!({}));
        assert_eq!(
            hotel.quote_total(0..1, build_party(adults, ages)),
            expected,
            "{occupancy} {ages:?}"
        );
    }
}

#[test]
fn a_derived_price_includes_the_parents_occupancy_supplement() {
    let mut hotel =
        build_hotel(json!({"occupancy": {"included_adults": 1, "extra_adult": 1005}}), json!({}));
    let plan = |from, change| json!({"name": "Plan", "derived": merge_json(json!({"from": from}), change)});
    hotel.put_entity::<RatePlan>("saver", plan("flex", json!({"percent": "-10"}))).unwrap();
    hotel.put_entity::<RatePlan>("board", plan("saver", json!({"amount": 2500}))).unwrap();

    let total = |plan| hotel.quote_total(0..1, json!({"rooms": [build_room_json("std", plan)]}));

    assert_eq!(["flex", "saver", "board"].map(total), [13005, 11704, 14204]);
}

#[test]
fn a_plan_that_contradicts_the_others_is_rejected_with_the_cause() {
    let mut hotel = build_default_hotel();
    let plan = |from, amount| json!({"name": "Plan", "derived": {"from": from, "amount": amount}});
    hotel.put_entity::<RatePlan>("saver", plan("flex", -12000)).unwrap();
    let single = json!({"name": "Flex", "occupancy": {"included_adults": 2, "missing_adult": 1}});
    for (name, plan, cause) in [
        ("own", plan("own", 0), "derived.from: own would be derived from itself"),
        ("flex", plan("saver", 0), "derived.from: flex would be derived from itself"),
        ("lost", plan("none", 0), "derived.from: the hotel has none called none"),
        ("gift", plan("saver", -1), "amount: a price of 12000 on flex would make gift cost -1"),
        ("flex", single, "amount: a price of 12000 on flex would make saver cost -1"),
    ] {
        assert_eq!(get_error_message(hotel.put_entity::<RatePlan>(name, plan)), cause);
    }
}

#[test]
fn the_best_discount_that_a_stay_earns_applies() {
    let discounts = json!([
        {"code": "week", "percent": "10", "min_nights": 7},
        {"code": "early", "percent": "5", "min_days_ahead": 60},
        {"code": "late", "percent": "20", "max_days_ahead": 2},
    ]);
    let mut hotel = build_hotel(json!({"discounts": discounts}), json!({}));
    for (today, nights, percent) in [
        ("2027-05-11", 6, 5),
        ("2027-05-12", 6, 0),
        ("2027-05-11", 7, 10),
        ("2027-07-07", 6, 0),
        ("2027-07-08", 7, 20),
    ] {
        hotel.now = parse_timestamp(&format!("{today}T23:59:00Z"));
        assert_eq!(
            hotel.quote_total(0..nights, json!({})),
            i64::from(nights) * 120 * (100 - percent),
            "{today}"
        );
    }
}

#[test]
fn allocate_gives_the_remainder_to_the_first_parts() {
    let spread = |amount, weights: &[i64]| {
        let weights: Vec<_> = weights.iter().copied().map(Amount).collect();
        Amount(amount).allocate(&weights).iter().map(|part| part.0).collect::<Vec<_>>()
    };
    assert_eq!(spread(10000, &[7, 7, 7]), [3334, 3333, 3333]);
    assert_eq!(spread(3, &[0, 5, 5]), [0, 2, 1]);
    assert_eq!(spread(0, &[0, 0]), [0, 0]);
}

#[test]
fn a_promo_code_is_allocated_to_its_rooms_by_price() {
    let mut hotel =
        build_catalogue(json!({"flex": {"name": "Flex"}, "firm": {"name": "Firm"}}), json!({}));
    let rooms = [
        build_room_json("std", "flex"),
        build_room_json("suite", "flex"),
        build_room_json("std", "firm"),
    ];
    for (terms, totals) in [
        (json!({"percent": "10"}), [10800, 18000, 10800]),
        (json!({"amount": 1001, "rate_plans": ["flex"]}), [11624, 19375, 12000]),
        (json!({"amount": 99000}), [0, 0, 0]),
    ] {
        hotel.set_promo_code(terms);
        let quote =
            hotel.request_quote(0..1, json!({"rooms": rooms, "promo_code": "Sun"})).unwrap();
        assert_eq!(quote.rooms.iter().map(|room| room.total.0).collect::<Vec<_>>(), totals);
    }
}

#[test]
fn an_inapplicable_promo_code_is_rejected_with_the_cause() {
    let mut hotel = build_default_hotel();
    assert_eq!(
        get_error_message(hotel.request_quote(0..2, json!({"promo_code": "sun"}))),
        "promo_code: the hotel has none called SUN"
    );
    for (terms, cause) in [
        (json!({"book_from": "2027-01-06"}), "can be used from 2027-01-06"),
        (json!({"book_through": "2027-01-04"}), "could be used until 2027-01-04"),
        (json!({"stay_from": get_night_date(1)}), "is for nights from 2027-07-11"),
        (json!({"stay_through": get_night_date(0)}), "is for nights until 2027-07-10"),
        (json!({"min_nights": 3}), "is for stays of at least 3 nights"),
        (json!({"rate_plans": ["firm"]}), "is for other rate plans"),
    ] {
        hotel.set_promo_code(merge_json(json!({"percent": "10"}), terms));
        assert_eq!(
            get_error_message(hotel.request_quote(0..2, json!({"promo_code": "sun"}))),
            format!("promo_code: {cause}")
        );
    }
}

#[test]
fn an_extra_is_counted_by_its_unit() {
    for (per, units) in [
        ("stay", 1),
        ("night", 5),
        ("adult", 2),
        ("adult_night", 10),
        ("person", 3),
        ("person_night", 15),
    ] {
        let extras = json!([{"code": "treat", "name": "Treat", "amount": 100, "per": per}]);
        let request = merge_json(
            build_party(2, &[1, 6]),
            json!({"extras": [{"code": "treat", "quantity": 2}]}),
        );
        assert_eq!(
            build_hotel(json!({}), json!({"extras": extras})).quote_total(0..5, request),
            60000 + 200 * units,
            "{per}"
        );
    }
}

/// The stay is three nights for two adults at 12000, with an extra of 1000.
#[test]
fn taxes_are_included_or_added_and_collected_now_or_at_the_hotel() {
    let (vat, levy) =
        (json!({"percent": "6", "included": true}), json!({"percent": "4", "included": true}));
    for (taxes, amounts, total, due_at_hotel) in [
        (vec![vat.clone()], vec![2038], 37000, 0),
        (vec![vat, levy], vec![1964, 1309], 37000, 0),
        (
            vec![
                json!({"percent": "20", "included": true, "on_extras": true}),
                json!({"percent": "30", "included": true, "max_nights": 1}),
            ],
            vec![1600 + 4167, 2400],
            37000,
            0,
        ),
        (vec![json!({"percent": "10"})], vec![3600], 40600, 0),
        (vec![json!({"percent": "10", "on_extras": true})], vec![3700], 40700, 0),
        (vec![json!({"percent": "10", "max_nights": 1})], vec![1200], 38200, 0),
        (vec![json!({"amount": 500})], vec![500], 37500, 0),
        (
            vec![json!({"amount": 400, "per": "adult_night", "max_nights": 2, "collect": "hotel"})],
            vec![1600],
            38600,
            1600,
        ),
        (
            vec![json!({"amount": 99000, "included": true, "collect": "hotel"})],
            vec![37000],
            37000,
            37000,
        ),
    ] {
        let taxes: Vec<_> = taxes
            .into_iter()
            .zip(["a", "b"])
            .map(|(tax, code)| merge_json(tax, json!({"code": code})))
            .collect();
        let hotel = build_hotel(
            json!({}),
            json!({"taxes": taxes, "extras": [{"code": "wine", "name": "Wine", "amount": 1000}]}),
        );

        let rooms = hotel.request_quote(0..3, json!({"extras": [{"code": "wine"}]})).unwrap().rooms;

        assert_eq!(
            rooms[0].taxes.iter().map(|tax| tax.amount.0).collect::<Vec<_>>(),
            amounts,
            "{taxes:?}"
        );
        assert_eq!(
            Price::from_rooms(&rooms),
            Price { total: Amount(total), due_at_hotel: Amount(due_at_hotel) }
        );
    }
}

#[test]
fn a_change_keeps_the_discounts_extras_and_taxes_as_they_were_sold() {
    let extras = json!([{"code": "meal", "name": "Meal", "amount": 1000, "per": "night"}]);
    let mut hotel = build_hotel(
        json!({}),
        json!({"extras": extras, "taxes": [{"code": "tax", "percent": "10"}]}),
    );
    hotel.set_promo_code(json!({"percent": "50"}));
    let booking =
        hotel.sell_stay(0..2, json!({"promo_code": "half", "extras": [{"code": "meal"}]}));
    hotel
        .edit_config(|config| (config.hotel.extras, config.hotel.taxes) = (Vec::new(), Vec::new()));

    let total = |change| {
        Price::from_rooms(
            &hotel.quote_change(&build_principal(), &from_json(change), &booking).unwrap().rooms,
        )
        .total
        .0
    };

    assert_eq!(total(build_stay_json(0..3)), (6000 + 6000 + 6000) * 11 / 10 + 3000);
    assert_eq!(total(json!({"extras": []})), (6000 + 6000) * 11 / 10);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::with_cases(200) })]

    #[test]
    fn with_every_rule_the_lines_sum_exactly_and_nothing_is_negative(
        prices in prop::collection::vec(0..50_000_i64, 1..9),
        adults in prop::collection::vec(1..4_u16, 1..4),
        (discount, vat, promo) in (0..=10_000_i64, 0..=10_000_i64, 0..400_000_i64),
    ) {
        let percent = |hundredths: i64| format!("{}.{:02}", hundredths / 100, hundredths % 100);
        let plan = json!({"occupancy": {"included_adults": 1, "extra_adult": 333}, "discounts": [{"code": "off", "percent": percent(discount)}]});
        let mut hotel = build_hotel(plan, json!({
            "extras": [{"code": "meal", "name": "Meal", "amount": 777, "per": "person_night"}],
            "taxes": [
                {"code": "vat", "percent": percent(vat), "included": true, "on_extras": true},
                {"code": "levy", "percent": percent(vat)},
                {"code": "city", "amount": 401, "per": "adult_night", "included": true, "collect": "hotel"},
            ],
        }));
        let rate = |(number, amount)| json!({"room_type": "std", "rate_plan": "flex", "date": get_night_date(number), "amount": amount});
        hotel.rates = from_json((0..).zip(&prices).map(rate).collect());
        hotel.set_promo_code(json!({"amount": promo}));
        let rooms: Vec<_> = adults.iter().map(|adults| merge_json(build_room_json("std", "flex"), json!({"adults": adults}))).collect();

        let request = json!({"rooms": rooms, "promo_code": "p", "extras": [{"code": "meal"}]});
        let rooms = hotel.request_quote(0..prices.len() as i32, request).unwrap().rooms;

        let items = Price::list_items(&rooms);
        let sum = |kinds: &[ItemKind]| items.iter().filter(|item| kinds.contains(&item.kind)).map(|item| item.amount.0).sum::<i64>();
        let before_promo = sum(&[ItemKind::Rate, ItemKind::Occupancy, ItemKind::Discount]);
        prop_assert_eq!(items.iter().map(|item| item.amount).sum::<Amount>(), Price::from_rooms(&rooms).total);
        prop_assert_eq!(sum(&[ItemKind::Rate]), prices.iter().sum::<i64>() * adults.len() as i64);
        prop_assert_eq!(sum(&[ItemKind::Promo]), -promo.min(before_promo));
        for room in &rooms {
            prop_assert!(room.get_base_price() >= Amount::ZERO && room.nights.iter().all(|night| night.amount >= Amount::ZERO));
        }
    }
}

#[test]
fn a_total_above_the_json_integer_limit_is_rejected() {
    let extras = json!([{"code": "gold", "name": "Gold", "amount": Amount::MAX_PRICE, "per": "person_night"}]);
    let request = json!({"rooms": vec![build_room_json("std", "flex"); 50], "extras": [{"code": "gold", "quantity": 100}]});

    assert!(
        get_error_message(
            build_hotel(json!({}), json!({"extras": extras})).request_quote(0..30, request)
        )
        .starts_with("total: must be")
    );
}
