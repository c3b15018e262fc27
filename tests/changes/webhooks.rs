//! A provider webhook only triggers a read of its object, so no flow depends on its delivery.

use roomnight_domain::payment::{
    Intent, IntentStatus, ProviderEvent, ProviderRefund, ProviderRefundStatus,
};

use super::fixture::*;

/// Books, extends through 3-D Secure, shortens, refunds and cancels; meanwhile another booking's
/// refund fails, and a third is disputed.
async fn run_every_flow(mode: &str) {
    let fixture = HotelFixture::start(|hotel| hotel.rooms(3)).await;
    fixture.provider.set_webhook_mode(mode).await;
    let (booking, failed_refund, disputed) = tokio::join!(
        fixture.book(5..7, "pendingRefund"),
        fixture.book(5..6, "refundFail"),
        fixture.book(5..6, "createDispute")
    );

    let waiting =
        fixture.change_dates(&booking, 5..9, "threeDSecure2Required").await.expect_status(202);
    fixture.provider.answer_challenge(&waiting, "approve").await.expect_status(303);
    fixture.wait_for_booking(&booking, json!({"version": 2})).await;
    fixture.change_dates(&booking, 6..9, "visa").await.expect_status(200);
    fixture.refund(&booking, 3000).await.expect_status(201);
    for booking in [&booking, &failed_refund] {
        fixture.cancel(booking).await.expect_status(200);
    }
    fixture.wait_until_idle().await;
    fixture.provider.advance_clock(DAY_SECONDS).await;
    fixture.close_dispute(&disputed, "lost").await;
    if mode == "drop" {
        fixture.reconcile().await;
    }

    fixture.wait_for_booking(&booking, json!({"status": "cancelled", "refunded": 40_000})).await;
    fixture
        .wait_for_booking(&failed_refund, json!({"status": "cancelled", "refund_due": 10_000}))
        .await;
    fixture.wait_for_booking(&disputed, json!({"refunded": 10_000, "balance_due": 10_000})).await;
    assert_eq!(fixture.list_provider_refunds(&booking).await, [3000, 7000, 10_000, 20_000]);
    let mut cases = fixture.list_open_case_types().await;
    cases.sort_by_key(ToString::to_string);
    assert_eq!(cases, ["dispute_lost", "refund_failed"]);
    fixture.audit().await;
}

#[tokio::test]
async fn every_flow_finishes_with_webhooks_dropped() {
    run_every_flow("drop").await;
}

#[tokio::test]
async fn every_flow_finishes_with_webhooks_duplicated() {
    run_every_flow("duplicate").await;
}

#[tokio::test]
async fn every_flow_finishes_with_webhooks_shuffled() {
    run_every_flow("shuffle").await;
}

#[tokio::test]
async fn a_repeated_or_untrue_webhook_changes_nothing() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let booking = fixture.book(5..6, "visa").await;
    fixture.refund(&booking, 3000).await.expect_status(201);
    let refunded = fixture.refund(&booking, 2000).await.expect_status(201);
    let paid = fixture.stripe.get_intent(&get_intent_id(&booking).parse().unwrap()).await.unwrap();
    let first = fixture.stripe.list_refunds(Some(&paid.id)).await.unwrap().remove(0);
    let declined = IntentStatus::Declined { decline_code: "generic_decline".into() };

    for notice in [
        ProviderEvent::Refund(first.clone()),
        ProviderEvent::Refund(ProviderRefund { status: ProviderRefundStatus::Failed, ..first }),
        ProviderEvent::Intent(Intent { status: declined, ..paid }),
    ] {
        fixture.starter.handle_provider_event(notice).await.unwrap();
    }
    wait_until(async || fixture.ledger().list_due_intents(None, 1).await.unwrap(), Vec::is_empty)
        .await;

    assert_json_includes(
        &refunded,
        json!({"refunded": 5000, "refunds": [{"amount": 3000}, {"amount": 2000}]}),
    );
    assert_eq!(fixture.get_booking(&booking).await, refunded);
    fixture.audit().await;
}

#[tokio::test]
async fn a_webhook_that_arrives_before_the_providers_reply_makes_no_second_entry() {
    let fixture = HotelFixture::start(|hotel| hotel).await;
    let booking = fixture.book(5..6, "visa").await;
    fixture
        .provider
        .inject_fault(json!({"call": "refund", "effect": "slow_reply", "ms": 1000}))
        .await;

    let refunded = fixture.refund(&booking, 3000).await.expect_status(201);

    assert_json_includes(&refunded, json!({"refunded": 3000, "credited": 3000, "refunds": [{}]}));
    assert_eq!(fixture.reconcile().await, json!([]));
    assert_eq!(fixture.get_booking(&booking).await, refunded);
    assert_json_includes(&fixture.list_events(&booking, "refund.succeeded").await, json!([{}]));
    fixture.audit().await;
}
