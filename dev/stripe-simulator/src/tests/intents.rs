//! Tests of payment intents: validation, confirmation, 3-D Secure, capture and expiry.

use reqwest::Method;

use super::merchant::*;

const UNEXPECTED_STATE: (u16, &str) = (400, "payment_intent_unexpected_state");

#[tokio::test]
async fn an_authorization_is_captured_once_and_may_be_partial() {
    let merchant = Merchant::new().await;
    let id = merchant.authorize_card("visa").await;

    let excessive = merchant.post_action(&id, "capture", "amount_to_capture=10001").await;
    let partial = merchant.post_action(&id, "capture", "amount_to_capture=6000").await;
    let repeated = merchant.post_action(&id, "capture", "").await;

    assert_eq!(excessive.get_error(), (400, "amount_too_large"));
    assert_eq!(partial.body["amount_received"], 6000);
    assert_eq!(repeated.get_error(), UNEXPECTED_STATE);
    assert_eq!(repeated.body["error"]["payment_intent"]["status"], "succeeded");
    assert_eq!(merchant.post_action(&id, "cancel", "").await.get_error(), UNEXPECTED_STATE);
}

#[tokio::test]
async fn one_call_can_create_confirm_and_capture() {
    let merchant = Merchant::new().await;
    let form = "amount=500&currency=usd&payment_method=pm_card_visa&confirm=true\
                &expand[0]=latest_charge";

    let intent = merchant.post(INTENTS, form).await.body;

    assert_eq!(intent["object"], "payment_intent");
    assert_eq!(intent["status"], "succeeded");
    let card = &intent["latest_charge"]["payment_method_details"]["card"];
    assert_eq!(card["last4"], "4242");
}

#[tokio::test]
async fn a_declined_intent_can_be_paid_with_another_card() {
    let merchant = Merchant::new().await;
    for (card, decline_code) in [
        ("visa_chargeDeclined", "generic_decline"),
        ("visa_chargeDeclinedInsufficientFunds", "insufficient_funds"),
        ("chargeCustomerFail", "generic_decline"),
    ] {
        let id = merchant.create_intent(card).await;

        let declined = merchant.post_action(&id, "confirm", "").await;
        let retried = merchant.post_action(&id, "confirm", "payment_method=pm_card_visa").await;

        assert_eq!(declined.get_error(), (402, "card_declined"));
        let intent = &declined.body["error"]["payment_intent"];
        assert_eq!(intent["status"], "requires_payment_method");
        assert_eq!(intent["last_payment_error"]["decline_code"], decline_code);
        assert_eq!(retried.body["status"], "requires_capture");
    }
}

#[tokio::test]
async fn a_bad_request_names_its_parameter_and_creates_nothing() {
    let merchant = Merchant::new().await;
    #[rustfmt::skip]
    let cases = [
        ("currency=eur",                                       "amount",               "parameter_missing"),
        ("amount=49&currency=eur",                             "amount",               "amount_too_small"),
        ("amount=100&currency=huf",                            "amount",               "amount_too_small"),
        ("amount=100000000&currency=eur",                      "amount",               "amount_too_large"),
        ("amount=10050&currency=isk",                          "amount",               "invalid_request_error"),
        ("amount=50&currency=zzz",                             "currency",             "invalid_request_error"),
        ("amount=50&currency=eur&payment_method=pm_x",         "payment_method",       "resource_missing"),
        ("amount=50&currency=eur&payment_method_types[]=card", "payment_method_types", "parameter_unknown"),
        ("amount=50&currency=eur&expand[]=data.latest_charge", "expand",               "invalid_request_error"),
    ];
    for (form, param, code) in cases {
        let response = merchant.post(INTENTS, form).await;
        assert_eq!(response.get_error(), (400, code), "{form}");
        assert_eq!(response.body["error"]["param"], param, "{form}");
    }
    assert!(merchant.get(INTENTS).await["data"][0].is_null());
}

#[tokio::test]
async fn a_wrong_api_key_or_an_unknown_id_is_rejected() {
    let merchant = Merchant::new().await;
    let url = merchant.simulator.url().join(INTENTS).unwrap();

    let unauthenticated = send(merchant.client.get(url).bearer_auth("sk_test_other")).await;
    let missing = merchant.post_action("pi_none", "capture", "").await;

    assert_eq!(unauthenticated.status, 401);
    assert_eq!(missing.get_error(), (404, "resource_missing"));
}

#[tokio::test]
async fn an_authorization_expires_after_seven_days() {
    let merchant = Merchant::new().await;
    let (open, captured) =
        (merchant.authorize_card("visa").await, merchant.charge_card("visa").await);

    merchant.advance_time(6 * DAY_SECONDS).await;
    assert_eq!(merchant.get_intent(&open).await["status"], "requires_capture");
    merchant.advance_time(DAY_SECONDS).await;

    assert_eq!(merchant.get_intent(&open).await["cancellation_reason"], "expired");
    assert_eq!(merchant.get_intent(&captured).await["status"], "succeeded");
    assert_eq!(merchant.get_latest_event().await["type"], "payment_intent.canceled");
}

async fn start_challenge(merchant: &Merchant, card: &str, form: &str) -> (String, String) {
    let id = merchant.create_intent(card).await;
    let intent = merchant.post_action(&id, "confirm", form).await.body;
    assert_eq!(intent["status"], "requires_action");
    let url = &intent["next_action"]["redirect_to_url"]["url"];
    (id, url.as_str().unwrap().to_owned())
}

#[tokio::test]
async fn three_d_secure_sets_the_status_and_redirects_to_return_url() {
    let merchant = Merchant::new().await;
    #[rustfmt::skip]
    let cases = [
        ("threeDSecure2Required",              "approve", "requires_capture",        None),
        ("authenticationRequired",             "approve", "requires_capture",        None),
        ("threeDSecureRequiredChargeDeclined", "approve", "requires_payment_method", Some("card_declined")),
        ("threeDSecure2Required",              "deny",    "requires_payment_method", Some("payment_intent_authentication_failure")),
    ];
    for (card, outcome, status, error) in cases {
        let (id, url) = start_challenge(&merchant, card, "return_url=http://127.0.0.1/back").await;

        let response = merchant.post(&url, &format!("outcome={outcome}")).await;

        assert_eq!(response.status, 303);
        assert_eq!(response.headers["Location"], "http://127.0.0.1/back");
        let intent = merchant.get_intent(&id).await;
        assert_eq!(intent["status"], status);
        assert_eq!(intent["last_payment_error"]["code"].as_str(), error);
    }
}

#[tokio::test]
async fn approving_a_cancelled_payment_changes_nothing() {
    let merchant = Merchant::new().await;
    let (id, url) = start_challenge(&merchant, "threeDSecure2Required", "").await;
    let page = merchant.build_request(Method::GET, &url).send().await.unwrap();
    assert!(page.text().await.unwrap().contains(r#"value="approve""#));

    merchant.post_action(&id, "cancel", "").await;

    assert_eq!(merchant.post(&url, "outcome=approve").await.status, 409);
    assert_eq!(merchant.get_intent(&id).await["status"], "canceled");
}

#[tokio::test]
async fn an_off_session_challenge_is_a_decline() {
    let merchant = Merchant::new().await;
    let id = merchant.create_intent("authenticationRequired").await;

    let response = merchant.post_action(&id, "confirm", "off_session=true").await;

    assert_eq!(response.get_error(), (402, "authentication_required"));
}
