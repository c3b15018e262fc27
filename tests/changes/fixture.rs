//! A fixture with one hotel, and helpers that change its bookings.

use std::ops::{Deref, Range};

pub use serde_json::Value;

pub use crate::support::*;

pub const DAY_SECONDS: u64 = 86_400;
/// A fault's `times` that is large enough for the fault to last until the test clears it.
pub const UNTIL_CLEARED: u32 = 100_000;

pub struct HotelFixture {
    pub app: TestApp,
    pub hotel: Hotel,
}

impl Deref for HotelFixture {
    type Target = TestApp;

    fn deref(&self) -> &TestApp {
        &self.app
    }
}

/// Returns cancellation terms that charge `penalty` from the time of booking.
pub fn build_penalty_terms(penalty: Value) -> Value {
    json!([{"penalty": penalty}])
}

pub fn build_goodwill(amount: i64) -> Value {
    json!({"amount": amount, "reason": "noise"})
}

/// Asserts that `actual` has these fields, at any depth. Lists must be of the same length.
#[track_caller]
pub fn assert_json_includes(actual: &Value, expected: Value) {
    fn includes_json(actual: &Value, expected: &Value) -> bool {
        match (actual, expected) {
            (_, Value::Object(fields)) => {
                fields.iter().all(|(name, it)| includes_json(&actual[name], it))
            }
            (Value::Array(ours), Value::Array(expected)) => {
                ours.len() == expected.len()
                    && ours.iter().zip(expected).all(|(a, b)| includes_json(a, b))
            }
            _ => actual == expected,
        }
    }
    assert!(includes_json(actual, &expected), "expected {expected:#}\nin {actual:#}");
}

impl HotelFixture {
    pub async fn start(hotel: impl FnOnce(HotelBuilder) -> HotelBuilder) -> Self {
        let app = TestApp::start().await;
        Self { hotel: hotel(app.build_hotel()).create().await, app }
    }

    /// The simulator drops webhooks, so only reconciliation detects changes at the provider.
    pub async fn start_without_webhooks() -> Self {
        let fixture = Self::start(|hotel| hotel.rooms(30)).await;
        fixture.provider.set_webhook_mode("drop").await;
        fixture
    }

    pub async fn book(&self, nights: Range<i64>, card: &str) -> Value {
        self.pay(&self.hotel.quote(nights).await, card).prefer_wait(60).await.expect_status(201)
    }

    /// Builds a command that waits long enough for its outcome on a loaded machine.
    pub fn send_command(&self, booking: &Value, path: &str, body: Value) -> Request {
        self.post_command(booking, path, body).prefer_wait(60)
    }

    pub fn cancel(&self, booking: &Value) -> Request {
        self.app.cancel(booking).prefer_wait(60)
    }

    pub fn refund(&self, booking: &Value, amount: i64) -> Request {
        self.send_command(booking, "refunds", build_goodwill(amount))
    }

    /// Quotes new dates, and returns the unsent request that accepts the quote.
    pub async fn prepare_date_change(
        &self,
        booking: &Value,
        nights: Range<i64>,
        card: &str,
    ) -> Request {
        let quote = self.quote_change(booking, Hotel::build_dates(nights)).await.expect_status(201);
        self.modify(booking, &quote, card).prefer_wait(60)
    }

    pub async fn change_dates(&self, booking: &Value, nights: Range<i64>, card: &str) -> Reply {
        self.prepare_date_change(booking, nights, card).await.await
    }

    pub async fn preview_cancellation(&self, booking: &Value, query: &str) -> Value {
        self.get(&format!("/bookings/{}/cancellation{query}", get_id(booking)))
            .await
            .expect_status(200)
    }

    /// Waits until every operation has finished, and returns `booking`.
    pub async fn get_booking_when_idle(&self, booking: &Value) -> Value {
        self.wait_until_idle().await;
        self.get_booking(booking).await
    }

    pub async fn inject_fault(&self, call: &str, effect: &str, times: u32) {
        self.provider.inject_fault(json!({"call": call, "effect": effect, "times": times})).await;
    }

    /// Returns the amounts of the provider's refunds for `booking`, in ascending order.
    pub async fn list_provider_refunds(&self, booking: &Value) -> Vec<i64> {
        let refunds = self.provider.get_objects(booking).await["refunds"].take();
        let mut amounts: Vec<_> =
            get_column(&refunds, "amount").iter().filter_map(Value::as_i64).collect();
        amounts.sort_unstable();
        amounts
    }

    pub async fn refund_in_dashboard(&self, intent: &str, amount: i64) {
        let form = [("payment_intent", intent), ("amount", &amount.to_string())];
        self.provider.post("/refunds", &form).await.expect_status(200);
    }

    pub async fn close_dispute(&self, booking: &Value, outcome: &str) {
        let path = format!("/disputes?payment_intent={}", get_intent_id(booking));
        let disputes = self.provider.get(&path).await.expect_status(200);
        self.provider.close_dispute(&disputes["data"][0], outcome).await;
    }

    pub async fn list_events(&self, booking: &Value, kind: &str) -> Value {
        let mut history = self.get_history(booking).await;
        history["events"].as_array_mut().unwrap().retain(|event| event["type"] == kind);
        history["events"].take()
    }

    pub async fn list_cases(&self, query: &str) -> Value {
        self.get(&format!("/cases{query}")).await.expect_status(200)["items"].take()
    }

    pub async fn get_reconciliation_report(&self) -> Value {
        json!(self.starter.temporal().run_reconciliation().await.unwrap())
    }

    /// Runs reconciliation, and returns its findings.
    pub async fn reconcile(&self) -> Value {
        self.get_reconciliation_report().await["findings"].take()
    }

    /// Changes the database directly, for example to simulate elapsed time.
    pub async fn execute_sql(&self, statement: &'static str) {
        let pool = sqlx::PgPool::connect(&self.database_url).await.unwrap();
        assert!(sqlx::query(statement).execute(&pool).await.unwrap().rows_affected() > 0);
    }

    /// Ends the test. Reconciliation must have no findings, and the audit no violation.
    pub async fn audit(self) {
        self.wait_until_idle().await;
        assert_eq!(self.reconcile().await, json!([]));
        self.app.audit().await;
    }
}

pub fn build_totals(captured: i64, refunded: i64) -> PaymentTotals {
    PaymentTotals { captured, refunded, open: 0 }
}
