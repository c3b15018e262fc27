//! Demo bookings in the states that support staff handle, created by real requests and workflows.

use std::time::Duration;

use anyhow::{Result, bail};
use futures::future::try_join_all;
use roomnight_booking_site::{Api, Simulator, format_date_from_today};
use serde_json::{Value, json};
use strum::{Display, VariantArray};

use crate::hotels::SHORT_HOLD_HOTEL;

/// A demo booking's scenario. The variant's name is also the guest's first name.
#[derive(Clone, Copy, PartialEq, Display, VariantArray)]
enum Scenario {
    Confirmed,
    Changed,
    Cancelled,
    Unrefunded,
    Disputing,
    Declined,
    Hesitant,
    Absent,
    Late,
}

/// Runs each scenario whose guest has no booking yet. Returns whether any scenario ran.
pub async fn create_demo_bookings(api: &Api, simulator: &Simulator) -> Result<bool> {
    let run_if_new = async |scenario: &Scenario| {
        let guest = Guest { api, name: scenario.to_string() };
        let existing: Value =
            api.get(&format!("bookings?guest_ref={}", guest.get_guest_ref())).await?;
        let is_new = existing["items"][0].is_null();
        if is_new {
            scenario.run(&guest, simulator).await?;
        }
        anyhow::Ok(is_new)
    };
    // `Late` depends on timing, so it runs last, on a warm and otherwise idle worker.
    let concurrent_scenarios =
        Scenario::VARIANTS.iter().filter(|scenario| **scenario != Scenario::Late);
    let results = try_join_all(concurrent_scenarios.map(run_if_new)).await?;
    Ok(run_if_new(&Scenario::Late).await? || results.contains(&true))
}

impl Scenario {
    async fn run(self, guest: &Guest<'_>, simulator: &Simulator) -> Result<()> {
        match self {
            Self::Confirmed => drop(guest.book_room("kiri", 45, "visa").await?),
            Self::Changed => {
                let hold = guest.create_hold("casa", "double", 40).await?;
                guest.pay_for_hold(&hold, "visa_chargeDeclinedInsufficientFunds").await?;
                guest
                    .wait_until(&hold, |booking| booking["operation"]["status"] == "failed")
                    .await?;
                guest.pay_for_hold(&hold, "visa").await?;
                guest.wait_until(&hold, |booking| booking["status"] == "confirmed").await?;
                let request = json!({"booking_id": hold, "check_out": format_date_from_today(43)});
                let quote: Value = guest.api.create_quote(request).await?;
                let change = json!({"quote_id": quote["id"], "payment_method": "pm_card_visa"});
                guest.send_command(&hold, "modifications", change).await?;
            }
            Self::Cancelled => {
                let id = guest.book_room("casa", 5, "visa").await?;
                guest
                    .send_command(
                        &id,
                        "cancellation",
                        json!({"reason": "The flight was cancelled"}),
                    )
                    .await?;
            }
            Self::Unrefunded => {
                let id = guest.book_room("harbor", 50, "refundFail").await?;
                guest.send_command(&id, "cancellation", json!({"reason": "Plans changed"})).await?;
                guest
                    .wait_until(&id, |booking| booking["refunds"][0]["provider_id"].is_string())
                    .await?;
                simulator.settle_pending_refunds().await?;
            }
            Self::Disputing => drop(guest.book_room("harbor", 55, "createDispute").await?),
            Self::Declined => {
                let quote = guest.create_quote("kiri", "double", 60).await?;
                guest.send_payment(json!({"quote_id": quote["id"]}), "visa_chargeDeclined").await?;
            }
            Self::Hesitant => {
                guest
                    .pay_for_hold(
                        &guest.create_hold("casa", "double", 70).await?,
                        "threeDSecure2Required",
                    )
                    .await?;
            }
            Self::Absent => drop(guest.create_hold(SHORT_HOLD_HOTEL, "double", 80).await?),
            // This scenario depends on timing, so a busy machine may need several attempts.
            Self::Late => {
                for days in [90, 93, 96] {
                    if guest.lose_last_room(simulator, days).await? {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}

struct Guest<'a> {
    api: &'a Api,
    name: String,
}

impl Guest<'_> {
    fn get_guest_ref(&self) -> String {
        format!("demo-{}", self.name.to_lowercase())
    }

    /// Quotes two nights, starting in `days` days.
    async fn create_quote(&self, hotel: &str, room_type: &str, days: i64) -> Result<Value> {
        let stay = json!({
            "hotel": hotel, "guest_ref": self.get_guest_ref(),
            "check_in": format_date_from_today(days),
            "check_out": format_date_from_today(days + 2),
            "rooms": [{"room_type": room_type, "rate_plan": "flex", "adults": 2}],
        });
        Ok(self.api.create_quote(stay).await?)
    }

    /// Returns the booking's id.
    async fn create_hold(&self, hotel: &str, room_type: &str, days: i64) -> Result<String> {
        let quote = self.create_quote(hotel, room_type, days).await?;
        let key = format!("{}-{days}", self.get_guest_ref());
        let hold: Value =
            self.api.send_command("holds", &key, json!({"quote_id": quote["id"]})).await?;
        Ok(serde_json::from_value(hold["id"].clone())?)
    }

    async fn book_room(&self, hotel: &str, days: i64, card: &str) -> Result<String> {
        let id = self.create_hold(hotel, "double", days).await?;
        self.pay_for_hold(&id, card).await?;
        self.wait_until(&id, |booking| booking["status"] == "confirmed").await?;
        Ok(id)
    }

    /// Pays with a card that is authorized only after the hold has expired and another guest has
    /// taken the last room. Returns whether the events happened in that order.
    async fn lose_last_room(&self, simulator: &Simulator, days: i64) -> Result<bool> {
        let id = self.create_hold(SHORT_HOLD_HOTEL, "suite", days).await?;
        simulator.delay_confirmation(&id, 14).await?;
        self.pay_for_hold(&id, "visa").await?;
        let expired =
            self.wait_until(&id, |booking| booking["status"] != "pending_payment").await?;
        let other_guest = Guest { api: self.api, name: "Quicker".into() };
        let Ok(other_hold) = other_guest.create_hold(SHORT_HOLD_HOTEL, "suite", days).await else {
            return Ok(false);
        };
        other_guest.pay_for_hold(&other_hold, "visa").await?;
        self.wait_until(&id, |booking| booking["operation"]["status"] == "failed").await?;
        Ok(expired["status"] == "reconciling" && expired["payments"][0]["provider_id"].is_string())
    }

    async fn pay_for_hold(&self, id: &str, card: &str) -> Result<()> {
        self.send_payment(json!({"hold_id": id}), card).await
    }

    async fn send_payment(&self, mut request: Value, card: &str) -> Result<()> {
        let email = format!("{}@example.com", self.name.to_lowercase());
        request["guest"] = json!({"name": format!("{} Guest", self.name), "email": email});
        request["payment_method"] = format!("pm_card_{card}").into();
        let key =
            format!("{}-{card}", request["hold_id"].as_str().unwrap_or(&self.get_guest_ref()));
        match self.api.send_command::<Value>("bookings", &key, request).await {
            Err(problem) if problem.code != "PAYMENT_DECLINED" => Err(problem.into()),
            _ => Ok(()),
        }
    }

    async fn send_command(&self, id: &str, command: &str, body: Value) -> Result<Value> {
        Ok(self
            .api
            .send_command(&format!("bookings/{id}/{command}"), &self.get_guest_ref(), body)
            .await?)
    }

    async fn wait_until(&self, id: &str, is_reached: impl Fn(&Value) -> bool) -> Result<Value> {
        for _ in 0..600 {
            let booking = self.api.get(&format!("bookings/{id}")).await?;
            if is_reached(&booking) {
                return Ok(booking);
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        bail!("booking {id} did not reach the expected state after 600 polls, 100 ms apart")
    }
}
