//! Tests of fault injection through `/sim/faults`.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;
use tokio::time::timeout;

use super::merchant::*;

const WAIT_TIMEOUT: Duration = Duration::from_secs(10);

/// Authorizes an intent and queues `effect` for the next capture. Returns the intent's id and its
/// capture path.
async fn prepare_faulty_capture(merchant: &Merchant, effect: &str, ms: u32) -> (String, String) {
    let id = merchant.authorize_card("visa").await;
    merchant.add_fault(json!({"call": "capture", "effect": effect, "ms": ms})).await;
    let path = format!("{INTENTS}/{id}/capture");
    (id, path)
}

async fn wait_until_captured(merchant: &Merchant, id: &str) {
    while merchant.get_intent(id).await["status"] != "succeeded" {}
}

#[tokio::test]
async fn error_faults_differ_in_what_is_applied_and_saved() {
    let merchant = Merchant::new().await;
    for (effect, status, intent_status, resent_status) in [
        ("unavailable", 503, "requires_capture", 200),
        ("rate_limit", 429, "requires_capture", 200),
        ("error_saved", 500, "requires_capture", 500),
        ("error_applied", 500, "succeeded", 500),
    ] {
        let (id, path) = prepare_faulty_capture(&merchant, effect, 0).await;

        assert_eq!(send(merchant.build_keyed_request(&id, &path, "")).await.status, status);
        assert_eq!(merchant.get_intent(&id).await["status"], intent_status);
        assert_eq!(send(merchant.build_keyed_request(&id, &path, "")).await.status, resent_status);
    }
}

#[tokio::test]
async fn drop_reply_closes_the_connection_after_applying_the_call() {
    let merchant = Merchant::new().await;
    let (id, path) = prepare_faulty_capture(&merchant, "drop_reply", 0).await;

    let dropped = merchant.build_keyed_request(&id, &path, "").send().await;
    let resent = send(merchant.build_keyed_request(&id, &path, "")).await;

    assert!(dropped.is_err(), "expected the connection to close before the status line");
    assert!(resent.is_replayed());
    assert_eq!(resent.body["status"], "succeeded");
}

#[tokio::test]
async fn a_slow_call_is_applied_after_the_client_disconnects() {
    let merchant = Merchant::new().await;
    let (id, path) = prepare_faulty_capture(&merchant, "slow", 1000).await;

    let short_timeout_request =
        merchant.build_form_request(&path, "").timeout(Duration::from_millis(300));

    assert!(short_timeout_request.send().await.unwrap_err().is_timeout());
    assert_eq!(merchant.get_intent(&id).await["status"], "requires_capture");
    assert!(timeout(WAIT_TIMEOUT, wait_until_captured(&merchant, &id)).await.is_ok());
}

#[tokio::test]
async fn a_slow_reply_is_applied_before_it_is_sent() {
    let merchant = Merchant::new().await;
    let (id, path) = prepare_faulty_capture(&merchant, "slow_reply", 60_000).await;

    let captured_first = tokio::select! {
        _ = merchant.post(&path, "") => false,
        captured = timeout(WAIT_TIMEOUT, wait_until_captured(&merchant, &id)) => captured.is_ok(),
    };

    assert!(captured_first);
}

#[tokio::test]
async fn a_fault_is_limited_by_booking_id_and_times() {
    let merchant = Merchant::new().await;
    let id = merchant.charge_card("visa").await;
    let fault =
        json!({"call": "any", "effect": "unavailable", "times": 3, "booking_id": BOOKING_ID});
    merchant.add_fault(fault).await;
    let refunds = format!("{REFUNDS}?payment_intent={id}");

    let statuses = [
        merchant.post(INTENTS, "amount=50&currency=eur").await,
        merchant.post(INTENTS, &build_intent_form("visa")).await,
        merchant.create_refund(&id, 100).await,
        send(merchant.build_request(Method::GET, &refunds)).await,
        merchant.create_refund(&id, 100).await,
    ];

    assert_eq!(statuses.map(|response| response.status), [200, 503, 503, 503, 200]);
}

#[tokio::test]
async fn a_booking_fault_matches_its_customers_and_setup_intents() {
    let merchant = Merchant::new().await;
    let (id, card) = merchant.create_setup("visa").await;
    let tagged = format!("metadata[booking_id]={BOOKING_ID}");
    let (setup, customer) = (format!("{SETUPS}/{id}"), format!("{CUSTOMERS}/{}", card.customer));

    for (call, request) in [
        ("create", merchant.build_form_request(CUSTOMERS, &tagged)),
        ("create", merchant.build_form_request(SETUPS, &tagged)),
        ("confirm", merchant.build_form_request(&format!("{setup}/confirm"), "")),
        ("cancel", merchant.build_form_request(&format!("{setup}/cancel"), "")),
        ("cancel", merchant.build_request(Method::DELETE, &customer)),
        ("retrieve", merchant.build_request(Method::GET, &setup)),
        ("retrieve", merchant.build_request(Method::GET, &customer)),
    ] {
        merchant
            .add_fault(json!({"call": call, "effect": "unavailable", "booking_id": BOOKING_ID}))
            .await;
        assert_eq!(send(request).await.status, 503, "{call}");
    }
}

#[tokio::test]
async fn a_replay_does_not_consume_a_500_fault() {
    let merchant = Merchant::new().await;
    merchant.add_fault(json!({"call": "create", "effect": "error_saved", "times": 2})).await;

    for (key, status) in [("a", 500), ("a", 500), ("b", 500), ("c", 200)] {
        let response =
            send(merchant.build_keyed_request(key, INTENTS, &build_intent_form("visa"))).await;
        assert_eq!(response.status, status);
    }
}

#[tokio::test]
async fn faults_can_be_cleared() {
    let merchant = Merchant::new().await;
    merchant.add_fault(json!({"call": "any", "effect": "unavailable"})).await;

    merchant.send_control(Method::DELETE, "/sim/faults", json!({})).await;

    assert_eq!(merchant.post(INTENTS, &build_intent_form("visa")).await.status, 200);
}
