//! Property tests of a change's price, with generated rates, discounts, promo codes, taxes and
//! currencies.

use std::fmt;

use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};

use super::{changes::build_party_change, *};

const NIGHT_COUNT: i32 = 16;

struct Scenario {
    hotel: Catalogue,
    booking: Booking,
}

/// Omits the inventory, which would make a failing case too long to read.
impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", json!([self.hotel.config.rate_plans, self.booking]))
    }
}

#[derive(Debug, Clone)]
struct Change {
    nights: Option<Range<i32>>,
    party: Option<(u16, Vec<u8>)>,
    room_type: Option<&'static str>,
    rate_plan: Option<&'static str>,
}

fn any_percent() -> impl Strategy<Value = String> {
    (0..5000).prop_map(|hundredths| format!("{}.{:02}", hundredths / 100, hundredths % 100))
}

fn any_nights() -> impl Strategy<Value = Range<i32>> {
    (0..NIGHT_COUNT / 2, 1..=NIGHT_COUNT / 2).prop_map(|(first, count)| first..first + count)
}

fn any_party() -> impl Strategy<Value = (u16, Vec<u8>)> {
    (1..=2_u16, vec(0..=17_u8, 0..=2))
}

fn any_plan() -> impl Strategy<Value = Value> {
    let discounts = vec((any_percent(), 1..8), 0..3);
    (discounts, vec(0..3000, 4), any_percent()).prop_map(|(discounts, amounts, percent)| {
        let discounts = discounts.iter().zip(["a", "b"]).map(|((percent, nights), code)| {
            json!({"code": code, "percent": percent, "min_nights": nights})
        });
        let children =
            json!([{"max_age": 3, "amount": amounts[2]}, {"max_age": 11, "amount": amounts[3]}]);
        json!({
            "name": "Plan", "discounts": discounts.collect::<Vec<_>>(),
            "occupancy": {"included_adults": 2, "extra_adult": amounts[0], "missing_adult": amounts[1], "children": children},
            "payment": {"type": "deposit", "percent": percent},
            "cancellation": [{"days_before": 7, "penalty": {"nights": 1}}, {"days_before": 1, "penalty": {"percent": percent}}],
        })
    })
}

fn any_promo_code() -> impl Strategy<Value = Value> {
    let value = prop_oneof![
        any_percent().prop_map(|percent| json!({"percent": percent})),
        (0..20_000).prop_map(|amount| json!({"amount": amount})),
    ];
    (value, 1..8, option::of(8..NIGHT_COUNT), option::of(Just(["flex"]))).prop_map(
        |(value, min_nights, last, plans)| {
            merge_json(value, json!({"min_nights": min_nights, "stay_through": last.map(get_night_date), "rate_plans": plans}))
        },
    )
}

prop_compose! {
    fn any_scenario()(
        currency in select(&["EUR", "KWD", "MGA"]),
        prices in vec(20_000..40_000, NIGHT_COUNT as usize),
        plans in (any_plan(), any_plan(), any_percent()),
        promo in any_promo_code(),
        tax in any_percent(),
        nights in any_nights(),
        rooms in vec((select(&["flex", "saver"]), any_party()), 1..4),
    ) -> Scenario {
        let settings = json!({
            "currency": currency,
            "extras": [{"code": "meal", "name": "Meal", "amount": 777, "per": "person_night"}],
            "taxes": [
                {"code": "vat", "percent": tax, "on_extras": true},
                {"code": "levy", "percent": "3", "max_nights": 2},
                {"code": "city", "amount": 401, "per": "adult_night", "collect": "hotel"},
            ],
        });
        let mut hotel = build_hotel(plans.0, settings);
        let derived = json!({"derived": {"from": "flex", "percent": format!("-{}", plans.2)}});
        hotel.put_entity::<RatePlan>("saver", merge_json(plans.1, derived)).unwrap();
        let rate = |(number, amount)| json!({"room_type": "std", "rate_plan": "flex", "date": get_night_date(number), "amount": amount});
        hotel.rates = from_json((0..).zip(prices).map(rate).collect());
        hotel.set_promo_code(promo);
        let rooms = rooms.iter().map(|(plan, (adults, ages))| merge_json(build_room_json("std", plan), json!({"adults": adults, "child_ages": ages})));
        let request = json!({"rooms": rooms.collect::<Vec<_>>(), "extras": [{"code": "meal"}]});
        let with_code = merge_json(request.clone(), json!({"promo_code": "sun"}));
        let is_valid = hotel.request_quote(nights.clone(), with_code.clone()).is_ok();
        let booking = hotel.sell_stay(nights, if is_valid { with_code } else { request });
        Scenario { hotel, booking }
    }
}

prop_compose! {
    fn any_change()(
        nights in option::of(any_nights()),
        party in option::of(any_party()),
        room_type in option::weighted(0.2, select(&["std", "suite"])),
        rate_plan in option::weighted(0.2, select(&["flex", "saver"])),
    ) -> Change {
        Change { nights, party, room_type, rate_plan }
    }
}

impl Scenario {
    fn get_total(&self) -> i64 {
        Price::from_rooms(&self.booking.rooms).total.0
    }

    /// Returns the new total, having checked that every amount is a multiple of the step.
    fn apply(&mut self, request: Value) -> i64 {
        let total = self.hotel.apply_change(&mut self.booking, request);
        let Booking { rooms, currency, .. } = &self.booking;
        let nights = rooms.iter().flat_map(|room| &room.nights).map(|night| night.amount);
        let penalties = rooms.iter().flat_map(|room| &room.cancellation).map(|it| it.penalty);
        let items = Price::list_items(rooms).into_iter().map(|item| item.amount);
        for amount in
            nights.chain(penalties).chain(items).chain([Price::compute_due_at_booking(rooms)])
        {
            assert_eq!(amount.0 % currency.step().0, 0, "{amount} {currency} in {rooms:#?}");
        }
        total
    }

    fn apply_change(&mut self, change: Change) -> i64 {
        let (adults, child_ages) = change.party.unzip();
        let room = json!({
            "id": self.booking.rooms[0].id, "adults": adults, "child_ages": child_ages,
            "room_type": change.room_type, "rate_plan": change.rate_plan,
        });
        self.apply(merge_json(
            json!({"rooms": [room]}),
            change.nights.map_or(json!({}), build_stay_json),
        ))
    }

    /// A request that names the current dates and every current room.
    fn build_current_request(&self) -> Value {
        let room = |room: &Room| merge_json(json!(room.selection), json!({"id": room.id}));
        let rooms: Vec<_> = self.booking.rooms.iter().map(room).collect();
        merge_json(json!(self.booking.stay), json!({"rooms": rooms}))
    }

    /// Drops the first or the last night, unless it is the only one.
    fn drop_night(&mut self, is_first: bool) -> i64 {
        let Stay { check_in, check_out } = self.booking.stay;
        let days = i32::from(self.booking.stay.night_count() > 1);
        self.apply(match is_first {
            true => json!({"check_in": check_in.plus_days(days)}),
            false => json!({"check_out": check_out.plus_days(-days)}),
        })
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(18), failure_persistence: None, max_shrink_iters: 200, ..ProptestConfig::with_cases(200) })]

    #[test]
    fn a_change_to_the_same_stay_costs_nothing(mut scenario in any_scenario(), earlier in vec(any_change(), 0..3)) {
        earlier.into_iter().for_each(|change| _ = scenario.apply_change(change));
        let before = scenario.booking.rooms.clone();
        scenario.hotel.rates = Rates::default();
        scenario.hotel.promotion = None;

        scenario.apply(scenario.build_current_request());

        prop_assert_eq!(scenario.booking.rooms, before);
    }

    #[test]
    fn a_change_and_its_reverse_cost_nothing(mut scenario in any_scenario(), change in any_change()) {
        let (before, reverse) = (scenario.get_total(), scenario.build_current_request());

        scenario.apply_change(change);

        prop_assert_eq!(scenario.apply(reverse), before);
    }

    #[test]
    fn a_shortening_and_its_reverse_cost_nothing_after_earlier_shortenings(mut scenario in any_scenario(), drops in vec(any::<bool>(), 1..8)) {
        let mut history = Vec::new();
        for is_first in drops {
            history.push((scenario.build_current_request(), scenario.get_total()));
            scenario.drop_night(is_first);
        }

        let (reverse, before) = history.last().unwrap().clone();
        prop_assert_eq!(scenario.apply(reverse), before);
        let (reverse, before) = history.swap_remove(0);
        prop_assert_eq!(scenario.apply(reverse), before);
    }

    #[test]
    fn fewer_nights_or_guests_never_cost_more(
        mut scenario in any_scenario(),
        earlier in vec(any_change(), 0..3),
        steps in vec(0..4, 1..8),
    ) {
        earlier.into_iter().for_each(|change| _ = scenario.apply_change(change));
        for step in steps {
            let before = scenario.get_total();
            let Selection { adults, child_ages, .. } = scenario.booking.rooms[0].selection.clone();
            let after = match step {
                0 | 1 => scenario.drop_night(step == 0),
                2 => scenario.apply(build_party_change(&scenario.booking, (adults - 1).max(1), &child_ages)),
                _ => scenario.apply(build_party_change(&scenario.booking, adults, child_ages.get(1..).unwrap_or_default())),
            };
            prop_assert!(after <= before, "step {step} raised the total from {before} to {after}");
        }
    }
}
