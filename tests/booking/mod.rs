//! Hotel configuration, quotes, holds and payments.

mod access;
mod bad_input;
mod commands;
mod deadlines;
mod holding;
mod hotel_config;
mod idempotency;
mod openapi;
mod outages;
mod paying;
mod privacy;
mod three_d_secure;
mod webhooks;

use std::{collections::BTreeMap, path::Path};

use serde_json::Value;

use crate::support::*;

/// Builds a payment request that waits long enough for its outcome on a loaded machine.
fn pay_and_wait(client: &Client, hold_or_quote: &Value, card: &str) -> Request {
    client.pay(hold_or_quote, card).prefer_wait(60)
}

/// Makes the provider apply `effect` to the next `times` calls of type `call` for `booking`.
async fn inject_booking_fault(app: &Client, booking: &Value, call: &str, effect: &str, times: u32) {
    let fault =
        json!({"booking_id": get_id(booking), "call": call, "effect": effect, "times": times});
    app.provider.inject_fault(fault).await;
}

/// Pays for `hold`. The provider executes `call`, but its reply is dropped and reads fail until the
/// faults are cleared. Returns the 202 reply once the call has taken effect.
pub async fn pay_with_lost_reply(app: &Client, hold: &Value, call: &str) -> Value {
    inject_booking_fault(app, hold, call, "drop_reply", 1).await;
    inject_booking_fault(app, hold, "retrieve", "unavailable", 10_000).await;
    let pending = app.pay(hold, "visa").prefer_wait(0).await.expect_status(202);
    let status = if call == "capture" { "succeeded" } else { "requires_capture" };
    wait_for_intent_statuses(app, hold, &[status]).await;
    pending
}

/// Waits until the booking's intents, oldest first, have these statuses at the provider.
async fn wait_for_intent_statuses(app: &Client, booking: &Value, statuses: &[&str]) {
    let read =
        async || get_column(&app.provider.get_objects(booking).await["payment_intents"], "status");
    wait_until(read, |found| found == statuses).await;
}

async fn assert_charged_once(app: &Client, booking: &Value, captured: i64) {
    app.wait_for_booking(booking, json!({"status": "confirmed", "paid": captured, "refunds": []}))
        .await;
    let once = PaymentTotals { captured, ..PaymentTotals::default() };
    wait_until(async || app.provider.get_totals(booking).await, |money| *money == once).await;
    let events = get_column(&app.get_history(booking).await["events"], "type");
    assert_eq!(events.iter().filter(|event| *event == "booking.confirmed").count(), 1);
}

/// Returns the current state of the operation in `reply`.
async fn get_operation(app: &Client, reply: &Value) -> Value {
    app.get(&format!("/operations/{}", get_id(&reply["operation"]))).await.expect_status(200)
}

/// Moves the deadlines of `booking` earlier by `seconds`, so that a test chooses when they pass. A
/// hold lasts 600 seconds, and a payment has a grace period of 60 more. The read expires the hold.
pub async fn shift_deadlines_and_read(app: &TestApp, booking: &Value, seconds: i32) {
    shift_deadlines(app, booking, seconds).await;
    app.get_booking(booking).await;
}

/// Moves the deadlines without reading the booking, so an expired hold keeps its nights.
async fn shift_deadlines(app: &TestApp, booking: &Value, seconds: i32) {
    let age = sqlx::query(
        "WITH operation AS (
            UPDATE operations SET deadline = deadline - $2 * interval '1 s' WHERE booking_id = $1
        )
        UPDATE bookings SET revision = revision + 1,
            hold_expires_at = hold_expires_at - $2 * interval '1 s',
            payment_deadline = payment_deadline - $2 * interval '1 s',
            lapses_at = lapses_at - $2 * interval '1 s'
        WHERE id = $1",
    );
    age.bind(get_id(booking))
        .bind(seconds)
        .execute(&mut app.connect_database().await)
        .await
        .unwrap();
}

/// Runs `roomnight serve` on the app's database, and returns it with a client of its API.
pub async fn spawn_server(app: &TestApi, env: &[(&str, &str)], log: &Path) -> (Process, Client) {
    let address = format!("127.0.0.1:{}", roomnight_local_services::free_port().unwrap());
    let mut serve = app.build_command(&["serve", "--listen", &address]);
    let process = Process::spawn(serve.envs(env.iter().copied()), log);
    let client = Client { url: format!("http://{address}"), ..Client::clone(app) };
    client.wait_until_ready().await;
    (process, client)
}
