//! Tests of calls on payment intents, and of their idempotency keys.

use std::assert_matches;

use roomnight_domain::{booking::Refund, payment::IntentStatus};

use super::*;

#[tokio::test]
async fn payment_requests_use_stripes_wire_format() {
    let mut created = build_intent_json("requires_confirmation");
    created["payment_method"] = json!({"id": "pm_1", "card": {"last4": "4242"}});
    let replies = [
        created,
        build_intent_json("requires_capture"),
        build_intent_json("succeeded"),
        build_intent_json("canceled"),
    ];
    let fixture = Fixture::with_responses(replies.map(ok_response)).await;
    let (stripe, OperationRef { booking_id, operation_id }) =
        (&fixture.stripe, fixture.operation_ref);
    let return_url = "https://example.com/back?a=1&b=2";
    let card = Card { return_url: return_url.parse().ok(), ..fixture.card.clone() };

    assert_eq!(fixture.create_intent(500, "EUR").await.unwrap().last4.as_deref(), Some("4242"));
    stripe.confirm_intent(&get_intent_id(), &card).await.unwrap();
    stripe.capture_intent(&get_intent_id(), None).await.unwrap();
    stripe.cancel_intent(&get_intent_id()).await.unwrap();

    let create = format!(
        "POST /v1/payment_intents allowed_payment_method_types[]=card payment_method=pm_1 \
         metadata[booking_id]={booking_id} metadata[operation_id]={operation_id} \
         expand[]=payment_method amount=500 currency=eur capture_method=manual"
    );
    let confirm = format!("POST /v1/payment_intents/pi_1/confirm return_url={return_url}");
    let [capture, cancel] =
        ["capture", "cancel"].map(|a| format!("POST /v1/payment_intents/pi_1/{a}"));
    assert_eq!(fixture.format_requests().await, [create, confirm, capture, cancel]);
    let create_key = format!("create:{}", fixture.payment.id);
    assert_eq!(
        fixture.list_idempotency_keys().await,
        [&create_key, "confirm:pi_1", "capture:pi_1", "cancel:pi_1"]
    );
    for request in fixture.list_requests().await {
        assert_eq!(request.headers["Authorization"], "Bearer sk_test_key");
        assert_eq!(request.headers["Stripe-Version"], "2026-12-16.endive");
        assert_eq!(request.headers["Content-Type"], "application/x-www-form-urlencoded");
    }
}

#[tokio::test]
async fn amounts_are_converted_to_and_from_stripes_units() {
    for (currency, minor_units, stripe_units) in [
        ("EUR", 1999, 1999),
        ("JPY", 9899, 9899),
        ("KWD", 18_600, 18_600),
        ("UGX", 5000, 500_000),
        ("ISK", 700, 70_000),
        ("MGA", 120_000, 1200),
    ] {
        let mut reply = build_intent_json("requires_confirmation");
        (reply["amount"], reply["currency"]) =
            (json!(stripe_units), json!(currency.to_lowercase()));
        let fixture = Fixture::with_responses([ok_response(reply)]).await;

        assert_eq!(
            fixture.create_intent(minor_units, currency).await.unwrap().amount,
            Amount(minor_units)
        );
        assert!(
            fixture.format_requests().await[0].contains(&format!(" amount={stripe_units} ")),
            "{currency}"
        );
    }
}

#[tokio::test]
async fn an_amount_that_stripe_cannot_represent_is_never_rounded() {
    let fixture = Fixture::new().await;
    for (amount, currency) in [(120_050, "MGA"), (i64::MAX, "UGX")] {
        let refused = Error::Refused { code: "amount_not_representable".into() };
        assert_eq!(fixture.create_intent(amount, currency).await, Err(refused));
    }
    assert_eq!(fixture.format_requests().await, [""; 0]);
}

#[tokio::test]
async fn each_status_is_mapped_and_an_unknown_one_is_processing() {
    use IntentStatus::*;
    let declined = |code: &str| Declined { decline_code: code.into() };
    let redirect =
        json!({"type": "redirect_to_url", "redirect_to_url": {"url": "https://bank.example"}});
    let waiting = |url: Option<&str>| WaitingForGuest { redirect_url: url.map(Into::into) };
    for (status, extra, expected) in [
        ("requires_confirmation", json!(null), Unconfirmed),
        ("requires_action", redirect, waiting(Some("https://bank.example"))),
        ("requires_action", json!({"type": "use_stripe_sdk"}), waiting(None)),
        ("requires_payment_method", json!({"code": "a", "decline_code": "b"}), declined("b")),
        ("requires_payment_method", json!({"code": "expired_card"}), declined("expired_card")),
        ("requires_capture", json!(null), Authorized),
        ("succeeded", json!(null), Captured(Amount(400))),
        ("canceled", json!(null), Canceled),
        ("processing", json!(null), Processing),
        ("requires_something_new", json!(null), Processing),
    ] {
        let mut reply = build_intent_json(status);
        (reply["next_action"], reply["last_payment_error"]) = (extra.clone(), extra);
        let fixture = Fixture::with_responses([ok_response(reply)]).await;

        assert_eq!(fixture.stripe.get_intent(&get_intent_id()).await.unwrap().status, expected);
    }
}

#[tokio::test]
async fn after_an_error_or_a_replay_the_intent_is_read() {
    let unexpected_state =
        json!({"type": "invalid_request_error", "code": "payment_intent_unexpected_state"});
    for first in [
        error_response(400, unexpected_state),
        server_error_response(),
        mark_replayed(server_error_response()),
        mark_replayed(ok_response(build_intent_json("processing"))),
    ] {
        let fixture =
            Fixture::with_responses([first, ok_response(build_intent_json("succeeded"))]).await;

        let attempt = fixture.stripe.capture_intent(&get_intent_id(), None).await.unwrap();

        assert_eq!(attempt.intent.status, IntentStatus::Captured(Amount(400)));
        assert_eq!(fixture.format_requests().await[1..], ["GET /v1/payment_intents/pi_1"]);
    }
}

#[tokio::test]
async fn only_a_replayed_failure_with_no_effect_is_retried_with_a_new_key() {
    let uncaptured = || ok_response(build_intent_json("requires_capture"));
    let captured = ok_response(build_intent_json("succeeded"));
    let fixture = Fixture::with_responses([
        server_error_response(),
        uncaptured(),
        mark_replayed(server_error_response()),
        uncaptured(),
        captured,
    ])
    .await;

    let first = fixture.stripe.capture_intent(&get_intent_id(), None).await.unwrap();
    let second = fixture.stripe.capture_intent(&get_intent_id(), None).await.unwrap();

    assert_eq!((first.intent.status, first.error.is_some()), (IntentStatus::Authorized, true));
    assert_eq!(second.error, None);
    let keys = fixture.list_idempotency_keys().await;
    assert!(keys.len() == 3 && keys[0] == keys[1] && keys[1] != keys[2], "{keys:?}");
}

#[tokio::test]
async fn a_create_with_a_replayed_failure_is_retried_with_a_new_key() {
    let created = ok_response(build_intent_json("requires_confirmation"));
    let fixture = Fixture::with_responses([
        server_error_response(),
        mark_replayed(server_error_response()),
        created,
    ])
    .await;

    fixture.create_intent(500, "EUR").await.unwrap_err();
    fixture.create_intent(500, "EUR").await.unwrap();

    let keys = fixture.list_idempotency_keys().await;
    assert!(keys.len() == 3 && keys[0] == keys[1] && keys[1] != keys[2], "{keys:?}");
}

#[tokio::test]
async fn a_refund_never_uses_a_new_key() {
    let fixture =
        Fixture::with_responses([server_error_response(), mark_replayed(server_error_response())])
            .await;
    let OperationRef { booking_id, operation_id } = fixture.operation_ref;
    let id = roomnight_domain::types::RefundId::new(HotelId(1), Timestamp::now());
    let refund: Refund = serde_json::from_value(json!({
        "id": id, "payment_id": fixture.payment.id, "status": "pending", "amount": 50, "reason": "noise",
        "created_at": Timestamp::now(), "earlier_provider_ids": [],
    }))
    .unwrap();

    for _ in 0..2 {
        let sent = fixture
            .stripe
            .create_refund(fixture.operation_ref, &refund, &get_intent_id(), "UGX".parse().unwrap())
            .await;
        assert_matches!(sent, Err(Error::Failed { status: 500, .. }));
    }

    let request = format!(
        "POST /v1/refunds payment_intent=pi_1 amount=5000 metadata[booking_id]={booking_id} \
         metadata[operation_id]={operation_id} metadata[refund_id]={id}"
    );
    assert_eq!(fixture.format_requests().await, [&*request; 2]);
    let keys = fixture.list_idempotency_keys().await;
    assert_eq!(keys[0], keys[1]);
}
