//! From guarantee to check-out: deposits, balances, the desk, physical rooms and erasure.

mod balances;
mod erasure;
mod front_desk;
mod occupancy;
mod rooms;

use serde_json::Value;
use sqlx::Connection;

use crate::support::*;

fn build_deposit_terms(balance: Value) -> Value {
    json!({"type": "deposit", "percent": "30", "balance": balance})
}

fn build_pay_at_hotel_terms(balance: &str) -> Value {
    json!({"type": "pay_at_hotel", "balance": balance})
}

impl TestApp {
    fn send_desk_command(&self, booking: &Value, command: &str) -> Request {
        self.post_command(booking, command, json!({})).prefer_wait(60)
    }

    /// Simulates the passing of `days` days, by moving every stay and night back by that many.
    async fn advance_days(&self, days: i32) {
        self.wait_until_idle().await;
        let mut database = self.connect_database().await;
        let mut all = database.begin().await.unwrap();
        let read = sqlx::query_as("SELECT id, rooms::text FROM bookings FOR UPDATE");
        let bookings: Vec<(String, String)> = read.fetch_all(&mut *all).await.unwrap();
        for (id, rooms) in bookings {
            let earlier = |text: String, date| {
                text.replace(&date_from_today(date), &date_from_today(date - i64::from(days)))
            };
            let shift = sqlx::query(
                "UPDATE bookings SET revision = revision + 1, rooms = $2::jsonb, check_in = check_in - $3,
                    check_out = check_out - $3, due_at = due_at - $3 * interval '1 day' WHERE id = $1",
            );
            let shift = shift.bind(id).bind((-30..60).fold(rooms, earlier)).bind(days);
            shift.execute(&mut *all).await.unwrap();
        }
        // The shift has two steps, so that no row violates a unique constraint in between.
        for step in [days + 1000, -1000] {
            let shift = sqlx::query(
                "WITH moved AS (UPDATE nights SET date = date - $1),
                    asked AS (UPDATE operations SET requested_at = requested_at - $1 * interval '1 day')
                UPDATE occupations SET nights = daterange(lower(nights) - $1, upper(nights) - $1)",
            );
            shift.bind(step).execute(&mut *all).await.unwrap();
        }
        all.commit().await.unwrap();
    }

    /// Waits until the provider has these totals. It does not read the booking through the API,
    /// because that would trigger its due work.
    async fn wait_for_provider_totals(
        &self,
        booking: &Value,
        captured: i64,
        refunded: i64,
        open: usize,
    ) {
        let money = PaymentTotals { captured, refunded, open };
        wait_until(async || self.provider.get_totals(booking).await, |found| *found == money).await;
        self.wait_until_idle().await;
    }
}
