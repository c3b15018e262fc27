//! Each rule of the audit detects an injected violation, and reports nothing for valid data.

use roomnight_audit::{Report, Rule};
use serde_json::Value;
use strum::IntoEnumIterator;

use crate::support::*;

const BOOKING_HOTEL_SQL: &str = "(SELECT hotel_id FROM bookings WHERE id = $1)";

impl TestApp {
    async fn run_audit(&self) -> Report {
        roomnight_audit::run_audit(self.ledger(), &self.stripe).await.unwrap()
    }
}

fn build_entry_sql(kind: &str) -> String {
    format!(
        "INSERT INTO entries (hotel_id, booking_id, position, at, kind, amount, currency)
        SELECT hotel_id, id, 99, now(), '{kind}', 1, currency FROM bookings WHERE id = $1"
    )
}

/// Creates a violation of `rule` in a new hotel. The match is exhaustive, so a new rule needs a
/// case.
async fn inject_violation(app: &TestApp, rule: Rule) {
    let hotel = app.build_hotel().create().await;
    let book = async |card| app.pay(&hotel.hold(5..6).await, card).prefer_wait(60).await.body;
    let corrupt =
        async |statement: &str| app.update_rows(get_id(&book("visa").await), statement).await;
    match rule {
        Rule::Readable => corrupt("UPDATE bookings SET rooms = '{}' WHERE id = $1").await,
        Rule::NightCounts => {
            corrupt(&format!("UPDATE nights SET confirmed = 0 WHERE hotel_id = {BOOKING_HOTEL_SQL}")).await;
        }
        Rule::Oversell => {
            let released = hotel.hold(5..6).await;
            app.cancel(&released).prefer_wait(60).await.expect_status(200);
            book("visa").await;
            app.update_rows(get_id(&released), "UPDATE bookings SET status = 'held' WHERE id = $1").await;
        }
        Rule::Limits => {
            let partition = json!({"surely_fit": 0, "shares": [{"channel": "ota", "rooms": 1, "reserved_until": "2999-01-01T00:00:00Z", "overflow": false}]});
            corrupt(&format!("UPDATE nights SET limits = '{partition}' WHERE hotel_id = {BOOKING_HOTEL_SQL}")).await;
        }
        Rule::PromoUses => corrupt("UPDATE bookings SET promo_code = 'FREE' WHERE id = $1").await,
        Rule::SetAside => corrupt(&format!("UPDATE nights SET set_aside = '[]' WHERE hotel_id = {BOOKING_HOTEL_SQL}")).await,
        Rule::Assignments => {
            hotel.put("rooms/101", json!({"room_types": ["std"]})).await.expect_status(201);
            let placed = app.post_command(&book("visa").await, "assignments", json!({})).await.expect_status(200);
            app.update_rows(get_id(&placed), "DELETE FROM occupations WHERE booking_id = $1").await;
        }
        Rule::Occupants => {
            hotel.update_calendar("inventory", 0..1, json!({"rooms": 2})).await.expect_status(200);
            hotel.put("rooms/101", json!({"room_types": ["std"]})).await.expect_status(201);
            let (first, second) = (hotel.book(0..1).await, hotel.book(0..1).await);
            for (booking, command) in [(&first, "check-in"), (&first, "check-out"), (&second, "check-in")] {
                app.post_command(booking, command, json!({})).await.expect_status(200);
            }
            app.update_rows(get_id(&first), "UPDATE bookings SET rooms = rooms #- '{0,checked_out_at}' WHERE id = $1").await;
        }
        Rule::Erasure => corrupt("UPDATE bookings SET erased_at = now() WHERE id = $1").await,
        Rule::Itemisation => {
            corrupt("UPDATE bookings SET rooms = jsonb_set(rooms, '{0,nights,0,amount}', '1') WHERE id = $1").await
        }
        Rule::MoneyEquation => corrupt(&build_entry_sql("charge")).await,
        Rule::Entries => corrupt(&build_entry_sql("refund_owed")).await,
        Rule::PaidIfConfirmed => {
            corrupt("UPDATE operations SET state = 'failed' WHERE booking_id = $1").await
        }
        Rule::Progress => {
            let sql = "UPDATE bookings SET status = 'pending_payment' WHERE id = $1";
            app.update_rows(get_id(&hotel.hold(5..6).await), sql).await;
        }
        Rule::Captures => {
            corrupt("UPDATE payments SET amount = amount + 1 WHERE booking_id = $1").await
        }
        Rule::OpenAuthorization => {
            let sql =
                "UPDATE operations SET state = 'failed', check_at = NULL WHERE booking_id = $1";
            app.update_rows(get_id(&book("threeDSecure2Required").await), sql).await;
        }
        Rule::Refunds => {
            let booking = book("visa").await;
            let form = [("payment_intent", get_intent_id(&booking)), ("amount", "1")];
            app.provider.post("/refunds", &form).await.expect_status(200);
        }
        Rule::Disputes => {
            let objects = app.provider.get_objects(&book("createDispute").await).await;
            app.provider.close_dispute(&objects["disputes"][0], "lost").await;
        }
        Rule::UnknownPayment => {
            let hold = hotel.hold(5..6).await;
            let form = [
                ("amount", "10000"),
                ("currency", "eur"),
                ("capture_method", "manual"),
                ("payment_method", "pm_card_visa"),
                ("metadata[booking_id]", get_id(&hold)),
            ];
            let stray = app.provider.post("/payment_intents", &form).await.expect_status(200);
            app.provider
                .post(&format!("/payment_intents/{}/confirm", get_id(&stray)), &[])
                .await
                .expect_status(200);
        }
    }
}

#[tokio::test]
async fn every_rule_of_the_audit_fails_on_a_planted_fault() {
    let app = TestApp::start().await;
    // With webhooks, Roomnight would repair the violations that are injected at the provider.
    app.provider.set_webhook_mode("drop").await;
    let mut known = Vec::new();

    for rule in Rule::iter() {
        inject_violation(&app, rule).await;
        app.wait_until_idle().await;

        let found = app.run_audit().await.violations;
        let new: Vec<_> = found.iter().filter(|violation| !known.contains(*violation)).collect();
        assert!(new.iter().any(|violation| violation.rule == rule), "{rule}: {new:#?}");
        known = found;
    }
}

#[tokio::test]
async fn one_capture_cannot_pay_for_two_bookings_nor_none_for_one() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(3).create().await;
    let [honest, borrower, unbacked] =
        [hotel.book(5..6).await, hotel.book(5..6).await, hotel.book(5..6).await];

    for (booking, intent) in
        [(&borrower, format!("'{}'", get_intent_id(&honest))), (&unbacked, "NULL".into())]
    {
        let sql = format!("UPDATE payments SET provider_id = {intent} WHERE booking_id = $1");
        app.update_rows(get_id(booking), &sql).await;
    }

    let captures =
        app.run_audit().await.violations.into_iter().filter(|found| found.rule == Rule::Captures);
    let reported_ids: Vec<_> =
        captures.map(|found| found.booking_id.unwrap().to_string()).collect();
    assert_eq!(reported_ids, [get_id(&borrower), get_id(&unbacked)]);
}

#[tokio::test]
async fn work_in_flight_and_a_flaky_provider_are_no_violation() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let prompt = app
        .pay(&hotel.hold(5..6).await, "threeDSecure2Required")
        .prefer_wait(60)
        .await
        .expect_status(202);
    hotel.book(6..7).await;
    app.provider
        .inject_fault(json!({"call": "retrieve", "effect": "rate_limit", "times": 2}))
        .await;

    let report = app.run_audit().await;

    assert_eq!((report.bookings, report.in_flight, report.violations), (2, 1, vec![]));
    app.provider.answer_challenge(&prompt, "approve").await.expect_status(303);
    app.audit().await;
}

#[tokio::test]
async fn the_command_lists_a_violation_and_exits_1() {
    let app = TestApp::start().await;
    let booking = app.build_hotel().create().await.book(5..6).await;
    let run = async |arguments| {
        let output =
            tokio::process::Command::from(app.build_command(arguments)).output().await.unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap())
    };
    assert_eq!(run(&["audit"]).await.0, Some(0));

    app.update_rows(get_id(&booking), &build_entry_sql("charge")).await;

    let ((code, text), (json_code, json)) =
        (run(&["audit"]).await, run(&["audit", "--json"]).await);
    let violation = &json.parse::<Value>().unwrap()["violations"][0];
    assert_eq!((code, json_code), (Some(1), Some(1)));
    assert!(text.starts_with(&format!("money_equation {}: ", get_id(&booking))), "{text}");
    assert_eq!(
        (&violation["rule"], &violation["booking_id"]),
        (&json!("money_equation"), &booking["id"])
    );
}
