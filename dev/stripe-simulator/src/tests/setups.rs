//! Tests of setup intents.

use serde_json::json;

use super::merchant::*;

#[tokio::test]
async fn a_setup_depends_on_the_card_and_the_challenge_outcome() {
    let merchant = Merchant::new().await;
    #[rustfmt::skip]
    let cases = [
        ("visa",                               "approve", None),
        ("chargeCustomerFail",                 "approve", None),
        ("threeDSecure2Required",              "approve", None),
        ("threeDSecure2Required",              "deny",    Some("setup_intent_authentication_failure")),
        ("threeDSecureRequiredChargeDeclined", "approve", Some("card_declined")),
        ("visa_chargeDeclined",                "approve", Some("card_declined")),
    ];
    for (card, outcome, error) in cases {
        let (id, saved) = merchant.create_setup(card).await;

        merchant.confirm_as_guest(&id, outcome).await;

        let (status, event, owner) = match error {
            None => ("succeeded", "setup_intent.succeeded", Some(&*saved.customer)),
            Some(_) => ("requires_payment_method", "setup_intent.setup_failed", None),
        };
        let setup = merchant.get(&format!("{SETUPS}/{id}?expand[]=payment_method")).await;
        assert_eq!(setup["object"], "setup_intent");
        assert_eq!(setup["status"], status, "{card}");
        assert_eq!(setup["last_setup_error"]["code"].as_str(), error, "{card}");
        assert_eq!(setup["payment_method"]["customer"].as_str(), owner, "{card}");
        assert_eq!(merchant.get_latest_event().await["type"], event, "{card}");
    }
}

#[tokio::test]
async fn a_declined_setup_can_be_retried_with_another_card() {
    let merchant = Merchant::new().await;
    let (id, _) = merchant.create_setup("visa_chargeDeclinedInsufficientFunds").await;

    let declined = merchant.post_action(&id, "confirm", "").await;
    let retried = merchant.post_action(&id, "confirm", "payment_method=pm_card_visa").await;

    assert_eq!(declined.get_error(), (402, "card_declined"));
    let setup = &declined.body["error"]["setup_intent"];
    assert_eq!(setup["last_setup_error"]["decline_code"], "insufficient_funds");
    assert_eq!(retried.body["status"], "succeeded");
    assert!(retried.body["last_setup_error"].is_null());
}

#[tokio::test]
async fn a_setup_can_be_cancelled_until_it_succeeds() {
    let merchant = Merchant::new().await;
    let (waiting, _) = merchant.create_setup("threeDSecure2Required").await;
    let (succeeded, _) = merchant.create_setup("visa").await;
    for id in [&waiting, &succeeded] {
        merchant.post_action(id, "confirm", "").await;
    }

    let cancelled = merchant.post_action(&waiting, "cancel", "").await;
    let rejected = merchant.post_action(&succeeded, "cancel", "").await;

    assert_eq!(cancelled.body["status"], "canceled");
    assert_eq!(merchant.post(&format!("/sim/3ds/{waiting}"), "outcome=approve").await.status, 409);
    assert_eq!(rejected.get_error(), (400, "setup_intent_unexpected_state"));
    assert_eq!(rejected.body["error"]["setup_intent"]["status"], "succeeded");
}

#[tokio::test]
async fn a_setup_rejects_payment_parameters() {
    let merchant = Merchant::new().await;
    let (id, _) = merchant.create_setup("visa").await;

    for (form, param) in [("off_session=true", "off_session"), ("expand[]=latest_charge", "expand")]
    {
        assert_eq!(merchant.post_action(&id, "confirm", form).await.body["error"]["param"], param);
    }
}

#[tokio::test]
async fn a_retry_creates_no_second_customer_or_setup() {
    let merchant = Merchant::new().await;
    for path in [CUSTOMERS, SETUPS] {
        let first = send(merchant.build_keyed_request(path, path, "")).await;
        let repeated = send(merchant.build_keyed_request(path, path, "")).await;

        assert!(repeated.is_replayed());
        assert_eq!(repeated.get_id(), first.get_id());
    }
}

#[tokio::test]
async fn setups_are_listed_separately_from_payments() {
    let merchant = Merchant::new().await;
    let untagged_id = merchant.post(SETUPS, "").await.get_id();
    let (id, _) = merchant.create_setup("visa").await;

    let all = merchant.get("/sim/payments").await;
    let bookings = merchant.get(&format!("/sim/payments?booking_id={BOOKING_ID}")).await;

    assert_eq!(all["payment_intents"], json!([]));
    assert_eq!(all["setup_intents"][0]["id"], untagged_id);
    assert_eq!(bookings["setup_intents"][0]["id"], id);
    assert_eq!(merchant.get(SETUPS).await["data"][0]["id"], id);
}
