//! Tests of how a change affects discounts, the promo code and supplements. A night costs 12000.

use super::*;

impl Catalogue {
    /// Applies `change` to `booking`, and returns the new total.
    pub(super) fn apply_change(&self, booking: &mut Booking, change: Value) -> i64 {
        let quote = self.quote_change(&build_principal(), &from_json(change), booking).unwrap();
        // The rooms make a round trip through JSON, as they do in the ledger.
        (booking.stay, booking.rooms) = (quote.stay, from_json(json!(quote.rooms)));
        Price::from_rooms(&booking.rooms).total.0
    }

    fn set_price(&mut self, amount: i64) {
        self.edit_config(|config| {
            let room_type = config.room_types.get_mut(&parse_code("std")).unwrap();
            room_type.base_prices.insert(parse_code("flex"), Amount(amount));
        });
    }
}

pub(super) fn build_party_change(booking: &Booking, adults: u16, child_ages: &[u8]) -> Value {
    json!({"rooms": [{"id": booking.rooms[0].id, "adults": adults, "child_ages": child_ages}]})
}

fn build_occupancy(extra_adult: i64) -> Value {
    let children = json!([{"max_age": 1, "amount": 0}]);
    json!({"included_adults": 2, "extra_adult": extra_adult, "children": children})
}

/// Sells seven nights for 52920, with a 30% discount and a 10% code that both need seven nights.
fn sell_week() -> (Catalogue, Booking) {
    let discounts = json!([{"code": "week", "percent": "30", "min_nights": 7}]);
    let plan = json!({"discounts": discounts, "occupancy": build_occupancy(3000)});
    let mut hotel = build_hotel(plan, json!({}));
    hotel.set_promo_code(json!({"percent": "10", "min_nights": 7}));
    let booking = hotel.sell_stay(0..7, json!({"promo_code": "ten"}));
    (hotel, booking)
}

#[test]
fn a_party_change_keeps_the_rate_and_discounts_and_changes_only_the_supplement() {
    let mut hotel = build_hotel(json!({"occupancy": build_occupancy(3000)}), json!({}));
    hotel.set_promo_code(json!({"percent": "20"}));
    let mut booking = hotel.sell_stay(0..2, json!({"promo_code": "sun"}));
    hotel.set_price(15000);
    hotel.promotion = None;

    for (adults, ages, expected) in [(2, &[0][..], 19200), (3, &[], 24000), (2, &[], 19200)] {
        let change = build_party_change(&booking, adults, ages);
        assert_eq!(hotel.apply_change(&mut booking, change), expected, "{adults} {ages:?}");
    }
}

#[test]
fn a_removed_guest_gets_back_the_supplement_that_was_sold() {
    for extra_adult in [2000, 5000] {
        let mut hotel = build_hotel(json!({"occupancy": build_occupancy(3000)}), json!({}));
        let four = merge_json(build_room_json("std", "flex"), json!({"adults": 4}));
        let mut booking = hotel.sell_stay(0..1, json!({"rooms": [four]}));
        let plan = json!({"name": "Flex", "occupancy": build_occupancy(extra_adult)});
        hotel.put_entity::<RatePlan>("flex", plan).unwrap();

        for (adults, expected) in [(3, 15000), (2, 12000), (3, 12000 + extra_adult)] {
            let change = build_party_change(&booking, adults, &[]);
            assert_eq!(hotel.apply_change(&mut booking, change), expected);
        }
    }
}

#[test]
fn new_nights_get_the_promo_code_only_while_it_is_valid_for_the_new_stay() {
    let percent = json!({"percent": "20"});
    for (sold, current, nights, expected) in [
        (&percent, json!({}), 7..9, 19200),
        (&percent, json!({}), 0..3, 28800),
        (&percent, json!({"book_through": "2027-01-04"}), 7..9, 24000),
        (&percent, json!({"book_through": "2027-01-04"}), 1..3, 9600 + 12000),
        (&json!({"percent": "20", "stay_through": get_night_date(1)}), json!({}), 1..3, 24000),
        (&json!({"amount": 1000}), json!({}), 7..9, 23000),
        (&json!({"amount": 1000}), json!({}), 0..3, 35000),
        (&json!({"amount": 1000}), json!({}), 0..1, 11000),
    ] {
        let mut hotel = build_default_hotel();
        hotel.set_promo_code(sold.clone());
        let mut booking = hotel.sell_stay(0..2, json!({"promo_code": "sun"}));
        hotel.set_promo_code(merge_json(sold.clone(), current.clone()));

        let total = hotel.apply_change(&mut booking, build_stay_json(nights.clone()));

        assert_eq!(total, expected, "{sold} {current} {nights:?}");
    }
}

#[test]
fn a_shorter_stay_loses_its_discounts_but_never_costs_more_than_the_longer_one() {
    let (hotel, mut booking) = sell_week();

    for (nights, expected) in
        [(0..6, 52920), (0..5, 52920), (0..1, 12000), (0..6, 52920), (0..7, 52920)]
    {
        assert_eq!(
            hotel.apply_change(&mut booking, build_stay_json(nights.clone())),
            expected,
            "{nights:?}"
        );
    }

    hotel.apply_change(&mut booking, build_stay_json(0..6));
    for (adults, ages, expected) in [(2, &[0][..], 52920), (3, &[], 66150), (2, &[], 52920)] {
        let change = build_party_change(&booking, adults, ages);
        assert_eq!(hotel.apply_change(&mut booking, change), expected, "{adults} {ages:?}");
    }
}

#[test]
fn kept_nights_fall_back_to_a_lesser_discount_and_gain_none_as_time_passes() {
    let discounts = json!([
        {"code": "week", "percent": "30", "min_nights": 7},
        {"code": "early", "percent": "10", "min_days_ahead": 60},
        {"code": "late", "percent": "50", "max_days_ahead": 2},
    ]);
    let mut hotel = build_hotel(json!({"discounts": discounts}), json!({}));
    let mut booking = hotel.sell_stay(0..7, json!({}));
    hotel.now = parse_timestamp("2027-07-09T12:00:00Z");

    assert_eq!(hotel.apply_change(&mut booking, build_stay_json(0..2)), 21600);
}

#[test]
fn an_early_departure_loses_the_discounts_that_the_shorter_stay_does_not_earn() {
    for (now, expected) in [("2027-07-11T09:00:00Z", 12000), ("2027-07-16T09:00:00Z", 52920)] {
        let (_, mut booking) = sell_week();
        let (request, actor) = (StayRequest::default(), Actor::roomnight());
        booking
            .check_in(&request, &Rack::default(), &actor, parse_timestamp("2027-07-10T16:00:00Z"))
            .unwrap();

        booking.check_out(&request, &actor, parse_timestamp(now)).unwrap();

        assert_eq!(Price::from_rooms(&booking.rooms).total.0, expected);
    }
}

#[test]
fn a_room_stored_without_earned_discounts_has_them_inferred_from_its_items() {
    let (mut hotel, mut stored) = sell_week();
    stored.rooms[0].earned_discounts.clear();
    let infant = build_party_change(&stored, 2, &[0]);
    let changes = [infant, build_stay_json(7..14), build_stay_json(0..6), build_stay_json(0..1)];
    let quote_totals =
        |hotel: &Catalogue| changes.clone().map(|it| hotel.apply_change(&mut stored.clone(), it));

    assert_eq!(quote_totals(&hotel), [52920, 52920, 52920, 12000]);

    // Once both are deleted their conditions are unknown, so the kept nights keep their prices.
    hotel.promotion = None;
    hotel.put_entity::<RatePlan>("flex", json!({"name": "Flex"})).unwrap();
    assert_eq!(quote_totals(&hotel), [52920, 84000, 45360, 7560]);
}
