//! A simulated guest. It calculates its own amounts, and logs only what the API's responses say.

use std::time::Duration;

use roomnight_testkit::{Client, Hotel, Request, get_id};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::{
    SharedState,
    client_log::{ClientLog, OwnershipInterval},
    plan::{Card, Checkout, FollowUpAction, PENALTY_PER_ROOM, Plan, Stay},
    retrying_client::{NO_KEY, Outcome, RETRY_DELAY, RetryingClient},
};
use crate::records::{Booking, ProviderRecords};

const GUEST_TIMEOUT: Duration = Duration::from_secs(120);
const GOODWILL_AMOUNT: i64 = 500;

const SOLD_OUT_CODES: &[&str] = &["INVENTORY_UNAVAILABLE"];
/// The errors that a payment may get because of expiry or other guests' bookings.
pub const EXPIRY_CODES: &[&str] = &["HOLD_EXPIRED", "INVENTORY_UNAVAILABLE"];
/// The errors that a payment may get when the same guest has another request in progress.
const CONFLICT_CODES: &[&str] = &[
    "HOLD_EXPIRED",
    "INVENTORY_UNAVAILABLE",
    "INVALID_STATE",
    "OPERATION_ABANDONED",
    "OPERATION_IN_PROGRESS",
];

pub struct Guest<'a> {
    pub shared_state: &'a SharedState,
    plan: Plan<'a>,
    pub api_client: RetryingClient<'a>,
}

pub async fn run_guest<'a>(state: &'a SharedState, plan: Plan<'a>) -> ClientLog {
    let client =
        RetryingClient::new(&state.nodes, plan.number / state.hotels.len(), plan.sends_duplicates);
    let guest = Guest { shared_state: state, plan, api_client: client };
    let timed_out = timeout(GUEST_TIMEOUT, guest.run_plan()).await.is_err();
    ClientLog { has_timed_out: timed_out, ..guest.api_client.client_log.into_inner() }
}

impl Guest<'_> {
    async fn run_plan(&self) -> Option<()> {
        if let Some(scenario) = self.plan.front_desk_scenario {
            return self.run_front_desk_scenario(scenario).await;
        }
        let booking = self.run_checkout().await?;
        let stay = &self.plan.stay;
        self.record_confirmation(&booking, stay.price);
        if self.plan.checkout == Checkout::CancelWhilePaying {
            self.record_amount(PENALTY_PER_ROOM * stay.rooms - stay.price);
            return None;
        }
        self.begin_ownership(stay);
        for action in self.plan.follow_up_actions {
            let _wait = self.shared_state.clock.begin_wait();
            self.run_follow_up_action(&booking, *action).await;
            self.wait_until_settled(&booking).await;
        }
        None
    }

    /// Returns the booking, if the API confirmed its payment.
    async fn run_checkout(&self) -> Option<Value> {
        let Plan { checkout, stay, other_stay, test_hotel: hotel, .. } = &self.plan;
        if *checkout == Checkout::PayWithoutHold {
            let quote = self.request_quote(stay).await?;
            let _wait = self.shared_state.clock.begin_wait();
            let booking =
                self.pay("pay", &quote, Card::Valid, EXPIRY_CODES).await.into_completed()?;
            self.add_provider_faults(&booking).await;
            return Some(booking);
        }
        let earlier = match checkout {
            Checkout::HoldTwice => self.hold_stay("earlier-hold", other_stay).await,
            _ => None,
        };
        let Some(hold) = self.hold_stay("hold", stay).await else {
            return self.wait_for_hold_expiry(&earlier?).await;
        };
        self.add_provider_faults(&hold).await;

        let mut wait = self.shared_state.clock.begin_wait();
        let pay =
            async |name, card, allowed_codes| self.pay(name, &hold, card, allowed_codes).await;
        let booking = match *checkout {
            Checkout::Pay(card) => pay("pay", card, EXPIRY_CODES).await.into_completed(),
            Checkout::PayWithoutHold | Checkout::HoldTwice => {
                pay("pay", Card::Valid, EXPIRY_CODES).await.into_completed()
            }
            Checkout::PayAfterDecline => {
                pay("decline", Card::Declined, EXPIRY_CODES).await;
                drop(std::mem::replace(&mut wait, self.shared_state.clock.begin_wait()));
                pay("pay", Card::Valid, EXPIRY_CODES).await.into_completed()
            }
            Checkout::PayFromTwoTabs => {
                let tab =
                    async |name| pay(name, Card::Valid, CONFLICT_CODES).await.into_completed();
                let (one, other) = tokio::join!(tab("pay"), tab("pay-too"));
                one.or(other)
            }
            Checkout::CancelWhilePaying => tokio::join!(
                pay("pay", Card::Valid, CONFLICT_CODES),
                self.cancel_after_delay(&hold)
            )
            .0
            .into_completed(),
            Checkout::AbandonChallenge => match pay("prompt", Card::Unanswered, EXPIRY_CODES).await
            {
                Outcome::RequiresAction(challenge) => {
                    drop(wait);
                    if hotel.has_short_holds() {
                        sleep(hotel.hold + hotel.grace).await;
                    }
                    wait = self.shared_state.clock.begin_wait();
                    let second = pay("pay", Card::Valid, CONFLICT_CODES).await.into_completed();
                    self.answer_challenge(&challenge, "approve").await;
                    second.or(pay("prompt", Card::Challenged("approve"), CONFLICT_CODES)
                        .await
                        .into_completed())
                }
                response => response.into_completed(),
            },
            Checkout::Release => {
                let release = |api: &Client| api.delete(&format!("/holds/{}", get_id(&hold)));
                self.api_client.send_request(NO_KEY, &[], release).await;
                None
            }
            Checkout::AbandonHold => None,
        };
        if booking.is_none() || *checkout != Checkout::Pay(Card::Valid) {
            self.wait_until_settled(&hold).await;
        }
        drop(wait);
        match booking {
            None => self.wait_for_hold_expiry(&hold).await,
            booking => booking,
        }
    }

    async fn run_follow_up_action(&self, booking: &Value, action: FollowUpAction) {
        if let FollowUpAction::Goodwill = action {
            let body = json!({"amount": GOODWILL_AMOUNT, "reason": "a noisy night"});
            let refund = |api: &Client| api.post_command(booking, "refunds", body.clone());
            self.api_client.send_request(&self.build_key("goodwill"), &[], refund).await;
            return self.record_amount(-GOODWILL_AMOUNT);
        }
        let (old, new) = (self.end_ownership(), &self.plan.other_stay);
        let is_changed = match action {
            FollowUpAction::Change(card) => {
                self.change_stay(booking, card, EXPIRY_CODES).await.is_some()
            }
            FollowUpAction::CancelWhileChanging => {
                let change = self.change_stay(booking, Card::Valid, CONFLICT_CODES);
                tokio::join!(change, self.cancel_after_delay(booking)).0.is_some()
            }
            FollowUpAction::Cancel | FollowUpAction::Goodwill => {
                self.cancel_after_delay(booking).await;
                false
            }
        };
        let stay = if is_changed { new } else { &old };
        self.record_amount(stay.price - old.price);
        match action {
            FollowUpAction::Change(_) => self.begin_ownership(stay),
            _ => self.record_amount(PENALTY_PER_ROOM * stay.rooms - stay.price),
        }
    }

    async fn request_quote(&self, stay: &Stay) -> Option<Value> {
        let body = json!({
            "hotel": stay.hotel, "check_in": stay.check_in, "check_out": stay.check_out,
            "rooms": vec![Hotel::build_room(stay.room_type); stay.rooms as usize],
            "guest_ref": self.build_key("guest"),
        });
        self.api_client
            .send_request(NO_KEY, SOLD_OUT_CODES, |api| api.post("/quotes", body.clone()))
            .await
            .into_completed()
    }

    pub async fn hold_stay(&self, name: &str, stay: &Stay) -> Option<Value> {
        let quote = self.request_quote(stay).await?;
        self.api_client
            .send_request(&self.build_key(name), SOLD_OUT_CODES, |api| api.hold_quote(&quote))
            .await
            .into_completed()
    }

    pub async fn pay(
        &self,
        name: &str,
        hold_or_quote: &Value,
        card: Card,
        allowed_codes: &[&str],
    ) -> Outcome {
        self.send_with_card(name, card, allowed_codes, |api, token| api.pay(hold_or_quote, token))
            .await
    }

    async fn change_stay(
        &self,
        booking: &Value,
        card: Card,
        allowed_codes: &[&str],
    ) -> Option<Value> {
        let Stay { check_in, check_out, room_type, .. } = self.plan.other_stay;
        let rooms = Booking::deserialize(booking).ok()?.rooms;
        let rooms = rooms.iter().map(|room| json!({"id": room.id, "room_type": room_type}));
        let body =
            json!({"check_in": check_in, "check_out": check_out, "rooms": Vec::from_iter(rooms)});
        let quote = self
            .api_client
            .send_request(NO_KEY, allowed_codes, |api| api.quote_change(booking, body.clone()));
        let quote = quote.await.into_completed()?;
        let modify = |api: &Client, token: &str| api.modify(booking, &quote, token);
        self.send_with_card("change", card, allowed_codes, modify).await.into_completed()
    }

    /// Sends a request that takes a card, and completes 3-D Secure if `card` says to.
    async fn send_with_card(
        &self,
        name: &str,
        card: Card,
        allowed_codes: &[&str],
        request: impl Fn(&Client, &str) -> Request,
    ) -> Outcome {
        let token = match card {
            Card::Valid => "visa",
            Card::Declined => "visa_chargeDeclined",
            Card::Challenged(_) | Card::Unanswered => "threeDSecure2Required",
        };
        let mut allowed_codes = allowed_codes.to_vec();
        if matches!(card, Card::Declined | Card::Challenged("deny")) {
            allowed_codes.push("PAYMENT_DECLINED");
        }
        loop {
            let response = self
                .api_client
                .send_request(&self.build_key(name), &allowed_codes, |api| request(api, token))
                .await;
            match (response, card) {
                (Outcome::RequiresAction(challenge), Card::Challenged(outcome)) => {
                    self.answer_challenge(&challenge, outcome).await
                }
                (response, _) => return response,
            }
            sleep(RETRY_DELAY).await;
        }
    }

    /// The provider rejects an outcome for a challenge that has ended. The guest ignores that.
    async fn answer_challenge(&self, challenge: &Value, outcome: &str) {
        self.shared_state.nodes[0].provider.answer_challenge(challenge, outcome).await;
    }

    /// Cancels after a delay that varies by guest, so that cancellations race every step of a
    /// concurrent request.
    async fn cancel_after_delay(&self, booking: &Value) {
        sleep(Duration::from_millis(self.plan.number as u64 % 61)).await;
        self.api_client
            .send_request(&self.build_key("cancel"), &[], |api| api.cancel(booking))
            .await;
    }

    pub async fn add_provider_faults(&self, booking: &Value) {
        for mut fault in self.plan.faults.iter().cloned() {
            fault["booking_id"] = get_id(booking).into();
            self.shared_state.nodes[0].provider.inject_fault(fault).await;
        }
    }

    pub async fn get_booking(&self, booking: &Value) -> Option<Booking> {
        let read = |api: &Client| api.get(&format!("/bookings/{}", get_id(booking)));
        Booking::deserialize(
            self.api_client.send_request(NO_KEY, &[], read).await.into_completed()?,
        )
        .ok()
    }

    /// Waits for the asynchronous effects of a response: refunds are sent and intents are voided.
    pub async fn wait_until_settled(&self, booking: &Value) -> Option<()> {
        loop {
            let current = self.get_booking(booking).await?;
            let query = format!("?booking_id={}", current.id);
            let intents = ProviderRecords::read(&self.shared_state.nodes[0], &query)
                .await
                .ok()?
                .payment_intents;
            let is_void_due = intents
                .iter()
                .any(|intent| !intent.is_final() && current.intent_ids().any(|id| id == intent.id));
            if !is_void_due && (current.status == "held" || !current.is_unfinished()) {
                return None;
            }
            sleep(RETRY_DELAY).await;
        }
    }

    /// Waits for a hold to expire, so that the run does not end while it is active.
    async fn wait_for_hold_expiry(&self, hold: &Value) -> Option<Value> {
        if self.get_booking(hold).await?.status == "held" {
            sleep(self.plan.test_hotel.hold).await;
        }
        None
    }

    pub fn build_key(&self, name: &str) -> String {
        format!("{name}-{}", self.plan.number)
    }

    pub fn record_confirmation(&self, booking: &Value, charged: i64) {
        self.shared_state.confirmed_count.update(|count| count + 1);
        self.api_client.client_log.borrow_mut().booking_id = Some(get_id(booking).into());
        self.record_amount(charged);
    }

    /// Records an expected charge, or a refund if `amount` is negative.
    pub fn record_amount(&self, amount: i64) {
        let mut log = self.api_client.client_log.borrow_mut();
        log.charges.extend((amount > 0).then_some(amount));
        log.refunds -= amount.min(0);
    }

    pub fn begin_ownership(&self, stay: &Stay) {
        let interval = OwnershipInterval {
            stay: stay.clone(),
            from: self.shared_state.clock.now(),
            until: None,
        };
        self.api_client.client_log.borrow_mut().ownership_intervals.push(interval);
    }

    fn end_ownership(&self) -> Stay {
        let mut log = self.api_client.client_log.borrow_mut();
        let interval = log
            .ownership_intervals
            .last_mut()
            .expect("a follow-up action requires a confirmed booking");
        interval.until = Some(self.shared_state.clock.now());
        interval.stay.clone()
    }
}
