//! A guest who arrives today, with a deposit and a saved card, and is handled by the front desk.

use jiff::ToSpan;
use roomnight_testkit::{Client, date_from_today};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    guest::{EXPIRY_CODES, Guest},
    plan::{Card, PENALTY_PER_ROOM, Stay},
    retrying_client::RETRY_DELAY,
};

const RATE: i64 = 10_000;
const DEPOSIT: i64 = 5_000;
const BALANCE: i64 = 2 * RATE - DEPOSIT;
const NO_SHOW_FEE: i64 = 6_000;
const DOLLARS_PER_EURO: i64 = 2;
/// Fewer than the hotel's guests, so that check-ins race for the last rooms.
const PHYSICAL_ROOMS: usize = 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FrontDeskScenario {
    LeaveEarly,
    NoShow,
    PayInDollarsAndCancel,
}

/// Creates the hotel for same-day arrivals, and returns its code.
pub async fn create_same_day_hotel(client: &Client) -> String {
    let hotel = client.build_hotel().rooms(100_000).price(RATE).days(3);
    let hotel = hotel
        .plan_setting("payment", json!({"type": "deposit", "percent": "25", "balance": "check_in"}))
        .plan_setting("cancellation", json!([{"penalty": {"amount": PENALTY_PER_ROOM}}]))
        .plan_setting("no_show", json!({"amount": NO_SHOW_FEE}));
    let hotel = hotel.create().await;
    for number in 0..PHYSICAL_ROOMS {
        hotel
            .put(&format!("rooms/{number}"), json!({"room_types": ["std"]}))
            .await
            .expect_status(201);
    }
    let rate = json!({"rate": DOLLARS_PER_EURO.to_string()});
    client.put("/exchange-rates/EUR/USD", rate).await.expect_status(201);
    hotel.code
}

impl Guest<'_> {
    pub(super) async fn run_front_desk_scenario(&self, scenario: FrontDeskScenario) -> Option<()> {
        let check_in = date_from_today(0).parse().ok()?;
        let stay = |nights: i64| Stay {
            hotel: self.shared_state.same_day_hotel.clone(),
            room_type: "std",
            rooms: 1,
            check_in,
            check_out: check_in + nights.days(),
            price: RATE * nights,
        };
        let hold = self.hold_stay("hold", &stay(2)).await?;
        self.add_provider_faults(&hold).await;
        let wait = self.shared_state.clock.begin_wait();
        let booking = self.pay("pay", &hold, Card::Valid, EXPIRY_CODES).await.into_completed()?;
        self.record_confirmation(&booking, DEPOSIT);
        drop(wait);
        let wait = self.shared_state.clock.begin_wait();
        while self
            .get_booking(&booking)
            .await?
            .payments
            .iter()
            .all(|payment| payment.status != "authorized")
        {
            sleep(RETRY_DELAY).await;
        }
        drop(wait);

        match scenario {
            FrontDeskScenario::LeaveEarly => {
                self.send_desk_command(&booking, "check-in", json!({}), BALANCE).await;
                self.send_desk_command(&booking, "check-out", json!({}), -RATE).await;
                self.begin_ownership(&stay(1));
            }
            FrontDeskScenario::NoShow => {
                self.send_desk_command(&booking, "no-show", json!({}), NO_SHOW_FEE - DEPOSIT).await
            }
            FrontDeskScenario::PayInDollarsAndCancel => {
                let (payment_body, dollars) =
                    (json!({"amount": BALANCE, "pay_currency": "USD"}), BALANCE * DOLLARS_PER_EURO);
                self.send_desk_command(&booking, "payments", payment_body, dollars).await;
                let refund_amount = dollars + DEPOSIT - PENALTY_PER_ROOM;
                self.send_desk_command(&booking, "cancellation", json!({}), -refund_amount).await;
            }
        }
        None
    }

    /// Sends a command that should charge `amount`, or refund it if negative, and waits for its
    /// effects.
    async fn send_desk_command(&self, booking: &Value, command: &str, body: Value, amount: i64) {
        let _wait = self.shared_state.clock.begin_wait();
        let send = |api: &Client| api.post_command(booking, command, body.clone());
        self.api_client.send_request(&self.build_key(command), &[], send).await;
        self.record_amount(amount);
        self.wait_until_settled(booking).await;
    }
}
