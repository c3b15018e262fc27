//! Tests of refunds and disputes.

use reqwest::Method;
use serde_json::json;

use super::merchant::*;

#[tokio::test]
async fn refunds_cannot_exceed_the_charge() {
    let merchant = Merchant::new().await;
    let id = merchant.charge_card("visa").await;

    assert_eq!(merchant.create_refund(&id, 3000).await.body["status"], "succeeded");
    let excessive = merchant.create_refund(&id, 7001).await;
    let remainder = merchant.post(REFUNDS, &format!("payment_intent={id}")).await;
    let additional = merchant.create_refund(&id, 1).await;

    assert_eq!(excessive.body["error"]["param"], "amount");
    assert_eq!(remainder.body["amount"], 7000);
    assert_eq!(additional.get_error(), (400, "charge_already_refunded"));
}

#[tokio::test]
async fn an_authorization_cannot_be_refunded() {
    let merchant = Merchant::new().await;
    let id = merchant.authorize_card("visa").await;

    assert_eq!(merchant.create_refund(&id, 100).await.status, 400);
}

#[tokio::test]
async fn a_bookings_payments_include_refunds_made_in_the_dashboard() {
    let merchant = Merchant::new().await;
    let id = merchant.charge_card("visa").await;
    let refund = merchant.create_refund(&id, 100).await.get_id();

    let payments = merchant.get(&format!("/sim/payments?booking_id={BOOKING_ID}")).await;
    let other_payments = merchant.get("/sim/payments?booking_id=bk_other").await;

    assert_eq!(payments["payment_intents"][0]["id"], id);
    assert_eq!(payments["refunds"][0]["id"], refund);
    assert_eq!(other_payments["refunds"], json!([]));
}

#[tokio::test]
async fn refunds_settle_or_fail_when_time_advances() {
    let merchant = Merchant::new().await;
    for (card, before, after, refunded) in
        [("pendingRefund", "pending", "succeeded", 4000), ("refundFail", "succeeded", "failed", 0)]
    {
        let id = merchant.charge_card(card).await;
        let refund = format!("{REFUNDS}/{}", merchant.create_refund(&id, 4000).await.get_id());
        assert_eq!(merchant.get(&refund).await["status"], before);

        merchant.advance_time(DAY_SECONDS).await;
        merchant.advance_time(DAY_SECONDS).await;

        assert_eq!(merchant.get(&refund).await["status"], after);
        let charge = &merchant.get_intent(&id).await["latest_charge"];
        assert_eq!(charge["amount_refunded"], refunded);
    }
}

#[tokio::test]
async fn a_dispute_blocks_refunds_unless_it_is_won() {
    let merchant = Merchant::new().await;
    for (outcome, refund_status) in [("won", 200), ("lost", 400)] {
        let id = merchant.charge_card("createDispute").await;
        let disputes = merchant.get(&format!("/v1/disputes?payment_intent={id}")).await;
        let dispute = disputes["data"][0]["id"].as_str().unwrap();
        assert_eq!(disputes["data"][0]["amount"], 10000);
        assert_eq!(merchant.create_refund(&id, 100).await.get_error(), (400, "charge_disputed"));

        let close = format!("/sim/disputes/{dispute}/close");
        merchant.send_control(Method::POST, &close, json!({"outcome": outcome})).await;

        let closed = merchant.get(&format!("/v1/disputes/{dispute}")).await;
        assert_eq!(closed["status"], outcome);
        assert_eq!(merchant.create_refund(&id, 100).await.status, refund_status);
    }
}
