//! A booking's summary sentence and timeline.

use roomnight_console::Console;
use roomnight_domain::{booking::Booking, types::Timestamp};
use roomnight_starter::{ExecutionMode, Starter, Temporal};
use serde_json::Value;
use temporalio_client::WorkflowHistory;

use super::client::*;
use crate::{batch_workflows::pay_in_batch, support::*};

fn list_timeline_texts(history: &Value) -> Vec<&str> {
    let entries = history["timeline"].as_array().unwrap().iter();
    entries.map(|entry| entry["text"].as_str().unwrap()).collect()
}

async fn wait_for_timeline_text(app: &TestApp, booking: &Value, text: &str) -> Value {
    let has_text =
        |history: &Value| list_timeline_texts(history).iter().any(|line| line.contains(text));
    wait_until(async || app.get_history(booking).await, has_text).await
}

async fn wait_for_completed_history(app: &TestApp, booking: &Value) -> Value {
    wait_until(
        async || app.get_history(booking).await,
        |history| history["workflows"][0]["status"] == "completed",
    )
    .await
}

#[tokio::test]
async fn the_page_the_endpoint_and_the_command_show_the_same_timeline_in_hotel_time() {
    let app = TestApp::start().await;
    let booking =
        app.build_hotel().setting("time_zone", "Asia/Tokyo").create().await.book(5..6).await;
    let agent = ConsoleClient::create_support_user(&app, None).await;

    let history = wait_for_completed_history(&app, &booking).await;

    // On a loaded machine an activity can need a second attempt, which adds a suffix to its label.
    let labels: Vec<_> =
        list_timeline_texts(&history).iter().map(|text| text.split(':').next().unwrap()).collect();
    let expected = [
        "Rooms held",
        "Payment of 100.00 EUR started",
        "Read the request",
        "Register the payment",
        "Payment registered with the provider",
        "Ask the bank to authorize",
        "Secure the rooms",
        "Card authorized for 100.00 EUR",
        "Charge the card",
        "Record the result",
        "100.00 EUR charged",
        "Booking confirmed",
    ];
    assert_eq!((labels, &history["notice"]), (expected.into(), &Value::Null));
    let held: Timestamp = booking["created_at"].as_str().unwrap().parse().unwrap();
    let in_tokyo = held.in_tz("Asia/Tokyo").unwrap().strftime("%F %T").to_string();
    assert_eq!(history["timeline"][0]["local_time"], in_tokyo);

    let page = agent.open_booking(&booking, "").await;
    let printed =
        tokio::process::Command::from(app.build_command(&["booking", "history", get_id(&booking)]))
            .output()
            .await;
    let printed = String::from_utf8(printed.unwrap().stdout).unwrap();
    for text in list_timeline_texts(&history)
        .into_iter()
        .chain([history["summary"].as_str().unwrap(), &in_tokyo[11..]])
    {
        page.assert_html_contains(text);
        assert!(printed.contains(text), "no {text:?} in {printed}");
    }
    assert_eq!(agent.open_booking(&booking, "/history.json").await.reply.body, history);
    let (workflow, run) =
        (get_id(&booking["operation"]), history["workflows"][0]["run_id"].as_str().unwrap());
    page.assert_html_contains(&format!(
        "http://127.0.0.1/temporal/namespaces/default/workflows/{workflow}/{run}/history"
    ));
    let download =
        agent.open_booking(&booking, &format!("/runs/{run}")).await.reply.expect_status(200);
    assert!(WorkflowHistory::from_json(download.to_string().as_bytes()).is_ok());
    app.audit().await;
}

#[tokio::test]
async fn retries_timers_and_the_current_wait_are_shown() {
    let app = TestApp::start().await;
    let hold = app.build_hotel().create().await.hold(5..6).await;
    app.provider
        .inject_fault(json!({"call": "create", "effect": "unavailable", "times": 1000}))
        .await;
    app.pay(&hold, "threeDSecure2Required").prefer_wait(0).await.expect_status(202);

    let retrying = wait_for_timeline_text(&app, &hold, "Register the payment: now on try").await;
    assert!(
        retrying["timeline"]
            .as_array()
            .unwrap()
            .iter()
            .any(|entry| entry["kind"] == "trouble" && entry["detail"].is_string())
    );
    app.provider.clear_faults().await;

    let waiting = wait_for_timeline_text(&app, &hold, " times").await;
    assert!(
        list_timeline_texts(&waiting)
            .iter()
            .any(|text| text.starts_with("Register the payment: took"))
    );
    assert_eq!(
        list_timeline_texts(&waiting).last(),
        Some(&"Waiting for the guest to complete 3-D Secure")
    );
    app.delete(&format!("/holds/{}", get_id(&hold))).await.expect_status(200);
    app.audit().await;
}

#[tokio::test]
async fn the_summary_explains_a_late_authorization_for_a_resold_room() {
    let mut app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let hold = hotel.hold(5..6).await;
    let pending = app.pay(&hold, "threeDSecure2Required").prefer_wait(60).await.expect_status(202);
    app.stop_worker().await;
    app.provider.answer_challenge(&pending, "approve").await.expect_status(303);
    let mut database = app.connect_database().await;
    sqlx::query("UPDATE operations SET deadline = now()").execute(&mut database).await.unwrap();
    app.wait_for_booking(&hold, json!({"status": "reconciling"})).await;
    hotel.hold(5..6).await;

    app.start_worker();

    app.wait_for_booking(&hold, json!({"status": "expired"})).await;
    let sentence = "The card was authorized after the hold ran out and the room had been sold. Nothing was charged.";
    assert_eq!(app.get_history(&hold).await["summary"], sentence);
    app.audit().await;
}

#[tokio::test]
async fn the_history_of_a_batch_workflow_shows_no_other_booking() {
    let app = TestApp::start_in_mode(ExecutionMode::Batched).await;
    let hotel = app.build_hotel().rooms(2).create().await;
    let holds = pay_in_batch(&app, &hotel, &["visa", "visa_chargeDeclined"]).await;
    let agent = ConsoleClient::create_support_user(&app, None).await;

    let (paid, declined) = (
        wait_for_completed_history(&app, &holds[0]).await,
        wait_for_completed_history(&app, &holds[1]).await,
    );

    let run = paid["workflows"][0]["run_id"].as_str().unwrap();
    assert_eq!(declined["workflows"][0]["run_id"], run);
    let download = agent.open_booking(&holds[0], "/history.json").await.reply.body.to_string();
    assert!(download.contains("create_intent"));
    let other = app.load_stored_booking(&holds[1]).await;
    for foreign in [get_id(&holds[1]), &other.operations[0].id.to_string(), "abandon"] {
        assert!(!download.contains(foreign), "{foreign} in {download}");
    }
    assert_eq!(agent.open_booking(&holds[0], &format!("/runs/{run}")).await.reply.status, 404);
    app.audit().await;
}

#[tokio::test]
async fn with_temporal_down_or_its_history_gone_the_ledgers_part_is_shown_and_says_so() {
    let mut app = TestApp::start().await;
    let booking = app.build_hotel().create().await.book(5..6).await;
    let mut agent = ConsoleClient::create_support_user(&app, None).await;
    wait_for_completed_history(&app, &booking).await;

    let stored = app.load_stored_booking(&booking).await;
    // An operation id that Temporal does not know simulates a history past its retention period.
    let mut old = Booking::clone(&stored);
    old.operations[0].id =
        roomnight_domain::types::OperationId::new(old.id.hotel(), Timestamp::now());
    let expired = roomnight_timeline::build_history(
        &app.starter,
        &old,
        app.ledger().list_events(&old).await.unwrap(),
    )
    .await;
    assert!(expired.notice.unwrap().contains("no longer keeps"));

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    // The console's own port simulates a Temporal server that gives no valid response.
    let starter = Starter::new(
        app.ledger().clone(),
        Temporal::from_address(&address.to_string(), "none").unwrap(),
    );
    tokio::spawn(roomnight_api::serve(
        Console { starter, stripe: None, temporal_ui: None }.router(),
        listener,
        Default::default(),
    ));
    let cookie = agent.cookie;
    app.stop_worker().await;
    let goodwill = json!({"amount": 100, "reason": "noise"});
    app.post_command(&booking, "refunds", goodwill).prefer_wait(0).await.expect_status(202);
    agent = ConsoleClient::new(&Client { url: format!("http://{address}"), ..Client::clone(&app) });
    agent.cookie = cookie;

    agent
        .open_booking(&booking, "")
        .await
        .assert_html_contains("Temporal cannot be reached")
        .assert_html_contains("Booking confirmed")
        .assert_html_contains("Waiting for Temporal, which cannot be reached")
        .assert_html_contains("1.00 EUR has yet to be sent back to the card.")
        .assert_html_contains("</html>");
    app.start_worker();
    app.audit().await;
}
