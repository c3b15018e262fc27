//! Tests of idempotency keys.

use serde_json::json;

use super::merchant::*;

#[tokio::test]
async fn an_executed_call_replays_its_original_response() {
    let merchant = Merchant::new().await;
    for (card, action, status) in [
        ("visa", "confirm", 200),
        ("visa_chargeDeclined", "confirm", 402),
        ("visa", "capture", 400),
    ] {
        let id = merchant.create_intent(card).await;
        let path = format!("{INTENTS}/{id}/{action}");

        let first = send(merchant.build_keyed_request(&id, &path, "")).await;
        merchant.post_action(&id, "cancel", "").await;
        let second = send(merchant.build_keyed_request(&id, &path, "")).await;

        assert_eq!((first.status, first.is_replayed()), (status, false));
        assert_eq!((second.status, second.is_replayed()), (status, true));
        assert_eq!(first.body, second.body);
    }
}

#[tokio::test]
async fn a_validation_error_leaves_the_key_unused() {
    let merchant = Merchant::new().await;

    let invalid = send(merchant.build_keyed_request("key", INTENTS, "amount=x")).await;
    let valid =
        send(merchant.build_keyed_request("key", INTENTS, &build_intent_form("visa"))).await;

    assert_eq!((invalid.status, valid.status), (400, 200));
}

#[tokio::test]
async fn a_key_is_bound_to_its_path_and_parameters_in_any_order() {
    let merchant = Merchant::new().await;
    send(merchant.build_keyed_request("key", INTENTS, "amount=50&currency=eur")).await;

    let reordered =
        send(merchant.build_keyed_request("key", INTENTS, "currency=eur&amount=50")).await;
    let changed =
        send(merchant.build_keyed_request("key", INTENTS, "amount=51&currency=eur")).await;
    let other_path =
        send(merchant.build_keyed_request("key", REFUNDS, "amount=50&currency=eur")).await;

    assert!(reordered.is_replayed());
    assert_eq!(changed.get_error(), (400, "idempotency_error"));
    assert_eq!(other_path.get_error(), (400, "idempotency_error"));
}

#[tokio::test]
async fn a_key_in_use_is_a_conflict() {
    let merchant = Merchant::new().await;
    merchant.add_fault(json!({"call": "create", "effect": "slow", "ms": 60_000})).await;
    let create = || send(merchant.build_keyed_request("key", INTENTS, &build_intent_form("visa")));

    let first_response = tokio::select! {
        response = create() => response,
        response = create() => response,
    };

    assert_eq!(first_response.get_error(), (409, "idempotency_key_in_use"));
}

#[tokio::test]
async fn an_expired_key_refunds_a_second_time() {
    let merchant = Merchant::new().await;
    let form = format!("payment_intent={}&amount=100", merchant.charge_card("visa").await);
    let refund = || send(merchant.build_keyed_request("key", REFUNDS, &form));
    let first = refund().await.get_id();

    merchant.advance_time(DAY_SECONDS / 2).await;
    assert_eq!(refund().await.get_id(), first);
    merchant.advance_time(DAY_SECONDS / 2).await;
    assert_ne!(refund().await.get_id(), first);
}
