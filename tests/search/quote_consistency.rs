//! A property test. After any configuration changes and sales, an up-to-date search returns the
//! cheapest quote that the caller could get, and nothing if there is no such quote.

use rand::{RngExt, SeedableRng, rngs::StdRng};
use roomnight_domain::pricing::{OfferQuery, Price};

use super::*;

const STEPS: usize = 120;
const SEARCHES_PER_STEP: usize = 3;
const NIGHTS: i64 = 8;
const ROOM_TYPES: [&str; 3] = ["std", "twin", "suite"];
const PLANS: [&str; 3] = ["flex", "saver", "club"];
const CHANNELS: [&str; 2] = ["direct", "ota"];

struct SeededRng(StdRng);

impl SeededRng {
    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.0.random_range(0..all.len())].clone()
    }

    fn one_in(&mut self, denominator: u32) -> bool {
        self.0.random_ratio(1, denominator)
    }

    fn generate_nights(&mut self) -> Range<i64> {
        let first = self.0.random_range(1..NIGHTS);
        first..first + self.pick(&[1, 1, 2, 3])
    }

    /// Prices are close together, so that a rounding error changes the cheapest offer. A few exceed
    /// 32 bits.
    fn generate_price(&mut self) -> i64 {
        if self.one_in(15) { 50_000_000_000 } else { self.0.random_range(9_990..10_010) }
    }

    fn generate_percent(&mut self) -> &'static str {
        self.pick(&["0.05", "7", "12.5", "33.333"])
    }

    fn generate_criteria(&mut self) -> SearchCriteria {
        SearchCriteria {
            adults: self.pick(&[1, 2, 2, 3, 4]),
            child_ages: self.pick(&[vec![], vec![], vec![1], vec![7], vec![1, 15]]),
            rooms: self.pick(&[1, 1, 2]),
            member: self.one_in(2),
            ..build_criteria(self.generate_nights())
        }
    }

    fn generate_hotel(&mut self, currency: &Value) -> Value {
        let taxes = json!([
            {"code": "vat", "percent": self.generate_percent(), "included": self.one_in(2)},
            {"code": "early", "percent": self.generate_percent(), "max_nights": self.pick(&[1, 2])},
            {"code": "city", "amount": 150, "per": self.pick(&["stay", "adult_night", "person"]), "max_nights": 2},
        ]);
        json!({
            "name": "Test Hotel", "city": "Lisboa", "country": "PT", "time_zone": "UTC", "currency": currency,
            "taxes": taxes, "sale_window_days": self.pick(&[NIGHTS - 1, NIGHTS + 2, NIGHTS + 2]),
        })
    }

    fn generate_room_type(&mut self) -> Value {
        json!({
            "name": "Room", "max_guests": self.pick(&[2, 4, 5]), "rooms": self.pick(&[Some(3), Some(70_000), None]),
            "base_prices": {"flex": self.generate_price()}, "retired": self.one_in(8),
        })
    }

    fn generate_plan(&mut self, code: &str) -> Value {
        let parent = if code == "club" { self.pick(&["flex", "saver"]) } else { "flex" };
        let less = json!({"from": parent, "percent": format!("-{}", self.generate_percent())});
        let derived =
            self.pick(&[less.clone(), less, json!({"from": parent, "amount": -3}), Value::Null]);
        let children = json!([{"max_age": 11, "amount": 700}]);
        let occupancy = json!({"included_adults": 2, "extra_adult": 2500, "missing_adult": 900, "children": children});
        json!({
            "name": "Plan", "derived": (code != "flex").then_some(derived), "occupancy": self.one_in(2).then_some(occupancy),
            "channels": self.one_in(4).then(|| [self.pick(&CHANNELS)]), "members_only": self.one_in(4), "retired": self.one_in(8),
            "discounts": [
                {"code": "long", "percent": self.generate_percent(), "min_nights": 2},
                {"code": "early", "percent": self.generate_percent(), "min_days_ahead": 5},
            ],
        })
    }

    fn generate_rate(&mut self, room_type: &str) -> Value {
        let mut rate = json!({"room_type": room_type, "rate_plan": self.pick(&["flex", "flex", "saver", "club"])});
        let (flag, limit) = (json!(self.one_in(2)), json!(self.pick(&[0, 2, 3])));
        let (name, value) = match self.0.random_range(0..3) {
            0 => ("amount", json!(self.generate_price())),
            1 => (self.pick(&["stop_sell", "closed_to_arrival", "closed_to_departure"]), flag),
            _ => (
                self.pick(&["min_stay_arrival", "min_stay_through", "max_stay", "min_days_ahead"]),
                limit,
            ),
        };
        rate[name] = value;
        rate
    }

    fn generate_allotment(&mut self, channel: &str, room_type: &str) -> Value {
        let mut allotment = json!({"channel": channel, "room_type": room_type, "rooms": self.pick(&[1, 2]), "type": "cap"});
        if !self.one_in(3) {
            allotment["type"] = "partition".into();
            allotment["release_days"] = self.pick(&[None, Some(3)]).into();
            allotment["overflow"] = self.one_in(2).into();
        }
        allotment
    }
}

fn request_quote(hotel: &Hotel, trip: &SearchCriteria, room_type: &str, plan: &str) -> Request {
    let room = json!({"room_type": room_type, "rate_plan": plan, "adults": trip.adults, "child_ages": trip.child_ages});
    let (stay, rooms) = (trip.stay, vec![room; trip.rooms.into()]);
    hotel.request_quote(0..1, json!({"check_in": stay.check_in, "check_out": stay.check_out, "rooms": rooms, "member": trip.member}))
}

/// Makes one configuration change or one sale. The API may reject it, which is also a valid case.
async fn apply_random_action(
    rng: &mut SeededRng,
    app: &TestApi,
    hotel: &Hotel,
    sellers: &[Client],
    holds: &mut Vec<Value>,
) {
    let (room_type, plan, channel) = (rng.pick(&ROOM_TYPES), rng.pick(&PLANS), rng.pick(&CHANNELS));
    let request = match rng.0.random_range(0..19) {
        0 => {
            let current = app.get(&hotel.path("")).await.expect_status(200);
            app.put(&hotel.path(""), rng.generate_hotel(&current["currency"]))
        }
        1 => hotel.put(&format!("room-types/{room_type}"), rng.generate_room_type()),
        2..4 => hotel.put(&format!("rate-plans/{plan}"), rng.generate_plan(plan)),
        4..8 => hotel.update_calendar("rates", rng.generate_nights(), rng.generate_rate(room_type)),
        8..10 => {
            let count = json!({"room_type": room_type, "rooms": rng.pick(&[0, 1, 2, 4]), "overbook": rng.pick(&[0, 1])});
            hotel.update_calendar("inventory", rng.generate_nights(), count)
        }
        10..12 => {
            hotel.put(&format!("allotments/{channel}"), rng.generate_allotment(channel, room_type))
        }
        12 => hotel.put(
            "room-groups/all",
            json!({"room_types": ["twin", room_type], "overbook": rng.pick(&[0, 1])}),
        ),
        13 => hotel.join_waitlist(rng.generate_nights()),
        14 => {
            let periods = json!([{"from": date_from_today(rng.generate_nights().start), "through": date_from_today(NIGHTS), "reason": "leak"}]);
            hotel.put("rooms/101/out-of-order", json!({"periods": periods}))
        }
        15 if !holds.is_empty() => app.delete(&format!("/holds/{}", get_id(&holds.remove(0)))),
        _ => {
            let seller = rng.pick(sellers);
            let quote = request_quote(
                &hotel.with_client(&seller),
                &build_criteria(rng.generate_nights()),
                room_type,
                "flex",
            )
            .await;
            if quote.status == 201 {
                holds.push(seller.hold_quote(&quote.body).await.expect_status(201));
            }
            return;
        }
    };
    let reply = request.await;
    assert!(reply.status < 500, "{reply:?}");
}

#[tokio::test]
async fn search_and_quotes_agree_on_availability_and_on_the_total() {
    check_agreement("EUR").await;
}

#[tokio::test]
async fn search_and_quotes_agree_when_prices_are_rounded_to_a_step() {
    check_agreement("KWD").await;
}

async fn check_agreement(currency: &str) {
    let app = TestApi::start().await;
    let seed = std::env::var("SEARCH_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = SeededRng(StdRng::seed_from_u64(seed));
    let hotel = app.build_hotel().rooms(2).days(NIGHTS + 2).setting("sale_window_days", NIGHTS + 2);
    let hotel = hotel.setting("currency", currency).create().await;
    hotel.add_room_type("twin", 3, 10_001).await;
    hotel.add_room_type("suite", 1, 9_999).await;
    hotel.put("rooms/101", json!({"room_types": ["suite"]})).await.expect_status(201);
    let sellers = [
        app.create_channel_client(CHANNELS[0]).await,
        app.create_channel_client(CHANNELS[1]).await,
    ];
    let ((search, mut follower), mut holds, mut found) = (Search::new(app.ledger()), Vec::new(), 0);

    for step in 0..STEPS {
        apply_random_action(&mut rng, &app, &hotel, &sellers, &mut holds).await;
        // Some updates of the index must merge several changes.
        if rng.one_in(3) {
            apply_random_action(&mut rng, &app, &hotel, &sellers, &mut holds).await;
        }
        follower.consume_pending_entries().await.unwrap();
        for _ in 0..SEARCHES_PER_STEP {
            let (seller, trip) = (rng.pick(&sellers), rng.generate_criteria());
            let caller = app.authenticate_client(&seller).await;
            let SearchCriteria { stay, adults, child_ages, rooms, member } = trip.clone();
            let offer_query =
                OfferQuery { adults, child_ages, rooms, member, room_type: None, promo_code: None };
            let all = app
                .ledger()
                .list_offers(&caller, &hotel.code.parse().unwrap(), &offer_query, stay)
                .await;
            let quoted = all.into_iter().flat_map(|(_, all)| all).find_map(|it| {
                Some((
                    it.room_type,
                    it.rate_plan,
                    Price::from_rooms(&it.quote.ok()?.rooms).total,
                    it.available,
                ))
            });

            // `max_price` is exactly the quoted total, so a lower bound that is too high would hide
            // the hotel.
            let filters =
                Filters { max_price: quoted.as_ref().map(|it| it.2), ..Filters::default() };
            let offer = find_offers(&search, &caller, trip.clone(), filters).await.pop();
            let searched = offer.map(|it| (it.room_type, it.rate_plan, it.total, it.available));
            assert_eq!(searched, quoted, "step {step}, {}: {trip:?}", caller.principal.channel);
            if let Some((room_type, plan, total, _)) = searched {
                let quote = request_quote(
                    &hotel.with_client(&seller),
                    &trip,
                    room_type.as_str(),
                    plan.as_str(),
                );
                assert_eq!(quote.await.expect_status(201)["total"], total.0);
                found += 1;
            }
        }
    }

    let trips = STEPS * SEARCHES_PER_STEP;
    assert!((trips / 10..trips * 9 / 10).contains(&found), "{found} of {trips} trips had an offer");
    app.audit().await;
}
