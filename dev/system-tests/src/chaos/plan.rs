//! The test hotels, and each guest's randomly generated plan of actions.

use std::time::Duration;

use jiff::{ToSpan, civil::Date};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use roomnight_testkit::{Client, date_from_today, iter_nights};
use serde_json::{Value, json};

use super::front_desk::FrontDeskScenario;
use crate::records::{NightKey, SALE_WINDOW_DAYS};

const ROOM_TYPES: [(&str, i64); 2] = [("std", 10_000), ("suite", 17_000)];
const ROOMS_PER_TYPE: u32 = 7;
/// Concurrent guests request the same few nights, and more rooms than are available.
const GUESTS_PER_NIGHT: usize = 10;
const NIGHTS_ON_SALE: usize = SALE_WINDOW_DAYS as usize - 20;
/// About half of what one hotel can sell.
const BOOKINGS_PER_HOTEL: usize = 5000;
pub const PENALTY_PER_ROOM: i64 = 1000;

pub struct TestHotel {
    pub code: String,
    pub hold: Duration,
    pub grace: Duration,
    first_night: Date,
}

impl TestHotel {
    /// Creates enough hotels for `bookings`. Every second hotel has holds so short that payments
    /// race their deadlines.
    pub async fn create_for_bookings(bookings: usize, client: &Client) -> Vec<Self> {
        let mut hotels = Vec::new();
        for (hold, grace) in [(2, 1), (10, 60)].repeat(bookings / (2 * BOOKINGS_PER_HOTEL) + 1) {
            let [(_, price), (suite, suite_price)] = ROOM_TYPES;
            let hotel =
                client.build_hotel().rooms(ROOMS_PER_TYPE).price(price).days(SALE_WINDOW_DAYS);
            let hotel = hotel
                .setting("sale_window_days", SALE_WINDOW_DAYS)
                .setting("hold_seconds", hold)
                .setting("payment_grace_seconds", grace)
                .plan_setting("cancellation", json!([{"penalty": {"amount": PENALTY_PER_ROOM}}]));
            let hotel = hotel.create().await;
            hotel.add_room_type(suite, ROOMS_PER_TYPE, suite_price).await;
            let [hold, grace] = [hold, grace].map(Duration::from_secs);
            hotels.push(Self {
                code: hotel.code,
                hold,
                grace,
                first_night: date_from_today(2).parse().unwrap(),
            });
        }
        hotels
    }

    pub fn has_short_holds(&self) -> bool {
        self.grace < self.hold
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stay {
    pub hotel: String,
    pub room_type: &'static str,
    pub rooms: i64,
    pub check_in: Date,
    pub check_out: Date,
    pub price: i64,
}

impl Stay {
    fn generate(rng: &mut StdRng, hotel: &TestHotel, night_offset: usize, rooms: i64) -> Self {
        let (room_type, rate) = *ROOM_TYPES.choose(rng).unwrap();
        let check_in = hotel.first_night + (night_offset as i64 + rng.random_range(0..4)).days();
        let nights: i64 = rng.random_range(1..=3);
        let check_out = check_in + nights.days();
        Self {
            hotel: hotel.code.clone(),
            room_type,
            rooms,
            check_in,
            check_out,
            price: rate * nights * rooms,
        }
    }

    pub fn nights(&self) -> impl Iterator<Item = NightKey> {
        iter_nights(self.check_in, self.check_out)
            .map(|date| (self.hotel.clone(), self.room_type.into(), date))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Card {
    Valid,
    Declined,
    /// Requires 3-D Secure, to which the guest submits this outcome.
    Challenged(&'static str),
    /// Requires 3-D Secure, which the guest does not complete.
    Unanswered,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Checkout {
    Pay(Card),
    PayWithoutHold,
    /// Holds another stay first. The second hold replaces that one.
    HoldTwice,
    PayAfterDecline,
    PayFromTwoTabs,
    CancelWhilePaying,
    /// Leaves a 3-D Secure challenge open, and approves it only after a second payment attempt.
    AbandonChallenge,
    Release,
    AbandonHold,
}

#[derive(Debug, Clone, Copy)]
pub enum FollowUpAction {
    Change(Card),
    Goodwill,
    Cancel,
    CancelWhileChanging,
}

pub struct Plan<'a> {
    pub number: usize,
    pub test_hotel: &'a TestHotel,
    pub stay: Stay,
    pub other_stay: Stay,
    /// If present, replaces the stays, the checkout and the follow-up actions.
    pub front_desk_scenario: Option<FrontDeskScenario>,
    pub checkout: Checkout,
    pub follow_up_actions: &'static [FollowUpAction],
    /// Whether each request goes to both nodes at once.
    pub sends_duplicates: bool,
    /// The faults that the provider injects for this booking.
    pub faults: Vec<Value>,
}

const APPROVED: Card = Card::Challenged("approve");

const FRONT_DESK_GUEST_INTERVAL: usize = 19;
const FRONT_DESK_SCENARIOS: [FrontDeskScenario; 3] = [
    FrontDeskScenario::LeaveEarly,
    FrontDeskScenario::NoShow,
    FrontDeskScenario::PayInDollarsAndCancel,
];

const CHECKOUTS: [(Checkout, u32); 11] = [
    (Checkout::Pay(Card::Valid), 50),
    (Checkout::Pay(APPROVED), 5),
    (Checkout::Pay(Card::Challenged("deny")), 1),
    (Checkout::PayWithoutHold, 18),
    (Checkout::HoldTwice, 4),
    (Checkout::PayAfterDecline, 5),
    (Checkout::PayFromTwoTabs, 6),
    (Checkout::CancelWhilePaying, 4),
    (Checkout::AbandonChallenge, 3),
    (Checkout::Release, 2),
    (Checkout::AbandonHold, 2),
];

const FOLLOW_UP_ACTIONS: [(&[FollowUpAction], u32); 8] = [
    (&[], 70),
    (&[FollowUpAction::Cancel], 10),
    (&[FollowUpAction::Change(Card::Valid)], 8),
    (&[FollowUpAction::Change(APPROVED)], 2),
    (&[FollowUpAction::Change(Card::Declined)], 2),
    (&[FollowUpAction::Goodwill], 3),
    (&[FollowUpAction::CancelWhileChanging], 3),
    (&[FollowUpAction::Change(Card::Valid), FollowUpAction::Goodwill, FollowUpAction::Cancel], 2),
];

impl<'a> Plan<'a> {
    /// Generates the guests' plans, until the hotels' sale windows are used up.
    pub fn generate_all(seed: u64, hotels: &'a [TestHotel]) -> impl Iterator<Item = Self> {
        let (mut rng, per_night) = (StdRng::seed_from_u64(seed), GUESTS_PER_NIGHT * hotels.len());
        (0..per_night * NIGHTS_ON_SALE).map(move |number| {
            let (rng, hotel) = (&mut rng, &hotels[number % hotels.len()]);
            let rooms = if rng.random_bool(0.15) { 2 } else { 1 };
            let faults = if rng.random_bool(0.15) { 2 } else { 0 };
            Self {
                number,
                test_hotel: hotel,
                stay: Stay::generate(rng, hotel, number / per_night, rooms),
                other_stay: Stay::generate(rng, hotel, number / per_night, rooms),
                front_desk_scenario: (number % FRONT_DESK_GUEST_INTERVAL == 0)
                    .then(|| *FRONT_DESK_SCENARIOS.choose(rng).unwrap()),
                checkout: CHECKOUTS.choose_weighted(rng, |choice| choice.1).unwrap().0,
                follow_up_actions: FOLLOW_UP_ACTIONS
                    .choose_weighted(rng, |choice| choice.1)
                    .unwrap()
                    .0,
                sends_duplicates: rng.random_bool(0.1),
                faults: (0..faults).map(|_| generate_provider_fault(rng)).collect(),
            }
        })
    }
}

fn generate_provider_fault(rng: &mut StdRng) -> Value {
    let calls = ["create", "confirm", "capture", "cancel", "refund", "retrieve"];
    let call = *calls.choose(rng).unwrap();
    let mut effects =
        vec!["slow", "slow_reply", "drop_reply", "unavailable", "rate_limit", "error_applied"];
    // After a saved 500, a refund would have to wait a day for its idempotency key to expire.
    effects.extend((call != "refund").then_some("error_saved"));
    json!({"call": call, "effect": effects.choose(rng), "ms": rng.random_range(100..1200)})
}
