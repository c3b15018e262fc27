//! Tests of error classification, timeouts and rate limits.

use std::assert_matches;

use tokio::{net::TcpSocket, time::Instant};

use super::*;

#[tokio::test]
async fn each_error_response_is_classified() {
    let refused = |code: &str| Error::Refused { code: code.into() };
    let rejected = |code: &str, param: Option<&str>| Error::Rejected {
        code: code.into(),
        param: param.map(Into::into),
    };
    let missing = json!({"type": "invalid_request_error", "code": "resource_missing", "param": "payment_method"});
    let failed = |status, code: &str| Error::Failed { status, code: code.into() };
    let invalid =
        |code| json!({"type": "invalid_request_error", "code": code, "message": "sk_test_key"});
    let decline =
        json!({"type": "card_error", "code": "card_declined", "decline_code": "lost_card"});
    let retryable =
        error_response(400, invalid("odd")).insert_header("Stripe-Should-Retry", "true");
    for (reply, expected) in [
        (error_response(402, decline), refused("lost_card")),
        (error_response(400, invalid("amount_too_small")), refused("amount_too_small")),
        (error_response(400, json!({"type": "a_new_kind"})), rejected("a_new_kind", None)),
        (
            error_response(400, invalid("testmode_charges_only")),
            rejected("testmode_charges_only", None),
        ),
        (error_response(400, missing), rejected("resource_missing", Some("payment_method"))),
        (retryable, failed(400, "odd")),
        (
            error_response(400, json!({"type": "idempotency_error"})),
            failed(400, "idempotency_error"),
        ),
        (error_response(400, invalid("rate_limit")), failed(400, "rate_limit")),
        (error_response(401, invalid("api_key_expired")), Error::Unauthorized),
        (error_response(403, invalid("secret_key_required")), Error::Unauthorized),
        (error_response(404, invalid("resource_missing")), Error::NotFound),
        (
            error_response(404, json!({"type": "invalid_request_error"})),
            failed(404, "invalid_request_error"),
        ),
        (
            error_response(409, invalid("idempotency_key_in_use")),
            Error::Unanswered("the same call is still running".into()),
        ),
        (error_response(429, invalid("lock_timeout")), failed(429, "lock_timeout")),
        (server_error_response(), failed(500, "api_error")),
        (
            ResponseTemplate::new(400).set_body_string("<h1>Proxy</h1>"),
            failed(400, "not from Stripe"),
        ),
        (
            ResponseTemplate::new(307).insert_header("Location", "/v1/x"),
            failed(307, "not from Stripe"),
        ),
    ] {
        let fixture = Fixture::with_responses([reply]).await;

        assert_eq!(fixture.create_intent(500, "EUR").await, Err(expected));
        assert_eq!(fixture.format_requests().await.len(), 1);
    }
}

#[tokio::test]
async fn an_unparsable_success_is_not_a_definite_result() {
    let fixture = Fixture::with_responses([ok_response(json!({"id": "pi_1"}))]).await;

    assert_matches!(fixture.create_intent(500, "EUR").await, Err(Error::Unreadable(_)));
}

#[tokio::test]
async fn a_timeout_is_distinguished_from_a_connection_failure() {
    let delayed = ok_response(build_intent_json("succeeded")).set_delay(Duration::from_secs(60));
    let fixture = Fixture::with_responses([delayed]).await;
    let short_timeout =
        StripeConfig { timeout: Duration::from_millis(50), ..build_config(&fixture.server.uri()) };
    // Bound and not listening, so that every connection is refused.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let unreachable = build_config(&format!("http://{}", socket.local_addr().unwrap()));

    let timed_out = Stripe::new(short_timeout).unwrap().get_intent(&get_intent_id()).await;
    let not_connected = Stripe::new(unreachable).unwrap().get_intent(&get_intent_id()).await;

    assert_eq!(timed_out, Err(Error::Unanswered("retrieve timed out after 50ms".into())));
    assert_eq!(not_connected, Err(Error::Unreachable));
}

#[tokio::test]
async fn clones_share_one_rate_limit() {
    let fixture =
        Fixture::with_responses(vec![ok_response(build_intent_json("succeeded")); 10]).await;
    let start = Instant::now();
    // It allows 20 calls a second, after a burst of 5.
    let stripe = Stripe::new(build_config(&fixture.server.uri())).unwrap();

    for clone in vec![stripe; 10] {
        clone.get_intent(&get_intent_id()).await.unwrap();
    }

    // This is a lower bound, so a busy machine cannot make it fail.
    assert!(start.elapsed() >= 5 * Duration::from_millis(50));
}

#[tokio::test]
async fn time_in_the_queue_does_not_count_toward_the_timeout() {
    let fixture =
        Fixture::with_responses(vec![ok_response(build_intent_json("succeeded")); 3]).await;
    let (requests_per_second, timeout) = (1.try_into().ok(), Duration::from_millis(1500));
    let config =
        StripeConfig { requests_per_second, timeout, ..build_config(&fixture.server.uri()) };
    let (stripe, id) = (Stripe::new(config).unwrap(), get_intent_id());

    tokio::try_join!(stripe.get_intent(&id), stripe.get_intent(&id), stripe.get_intent(&id))
        .unwrap();

    assert_eq!(fixture.format_requests().await.len(), 3);
}

#[tokio::test]
async fn a_rate_limited_call_is_sent_again_under_its_key_with_no_read() {
    let rate_limit =
        error_response(429, json!({"type": "invalid_request_error", "code": "rate_limit"}));
    let fixture =
        Fixture::with_responses([rate_limit, ok_response(build_intent_json("succeeded"))]).await;

    assert_eq!(fixture.stripe.capture_intent(&get_intent_id(), None).await.unwrap().error, None);

    assert_eq!(fixture.format_requests().await, ["POST /v1/payment_intents/pi_1/capture"; 2]);
    assert_eq!(fixture.list_idempotency_keys().await, ["capture:pi_1"; 2]);
}

#[tokio::test]
async fn concurrent_calls_under_one_key_are_sent_once() {
    let fixture =
        Fixture::with_responses(vec![ok_response(build_intent_json("succeeded")); 2]).await;
    let (stripe, id) = (&fixture.stripe, get_intent_id());

    let (first, second) =
        tokio::join!(stripe.capture_intent(&id, None), stripe.capture_intent(&id, None));
    assert_eq!((first.unwrap(), fixture.format_requests().await.len()), (second.unwrap(), 1));

    stripe.capture_intent(&id, None).await.unwrap();
    assert_eq!(fixture.format_requests().await.len(), 2);
}
