//! Tests of saved cards and off-session charges.

use reqwest::Method;
use serde_json::json;

use super::merchant::*;

const SAVE_CARD_PARAM: &str = "setup_future_usage=off_session";

/// Creates an unconfirmed payment for a new customer, with `extra_params` added to the form.
async fn create_payment(
    merchant: &Merchant,
    card: &str,
    extra_params: &str,
) -> (String, SavedCard) {
    let (form, customer) = (build_intent_form(card), merchant.create_customer().await);
    let form = format!("{form}&customer={customer}&expand[]=payment_method&{extra_params}");
    let intent = merchant.post(INTENTS, &form).await;
    (intent.get_id(), SavedCard::from_intent(&intent.body))
}

/// Returns the parameter named in the error that rejects a new payment with `card`.
async fn get_rejected_param(merchant: &Merchant, card: &SavedCard) -> String {
    let response = merchant.post(INTENTS, &card.to_intent_form()).await;
    assert_eq!(response.status, 400);
    response.body["error"]["param"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_card_saved_by_a_payment_can_be_charged_repeatedly() {
    let merchant = Merchant::new().await;
    let (id, card) = create_payment(&merchant, "threeDSecure2Required", SAVE_CARD_PARAM).await;
    merchant.confirm_as_guest(&id, "approve").await;

    for _ in 0..2 {
        let id = merchant.authorize_off_session(&card).await.get_id();
        let captured = merchant.post_action(&id, "capture", "amount_to_capture=6000").await;
        assert_eq!(captured.body["amount_received"], 6000);
    }
}

#[tokio::test]
async fn an_off_session_charge_depends_on_the_card_and_keeps_it_saved() {
    let merchant = Merchant::new().await;
    #[rustfmt::skip]
    let cases = [
        ("visa",                          200, None),
        ("threeDSecure2Required",         200, None),
        ("authenticationRequiredOnSetup", 200, None),
        ("authenticationRequired",        402, Some("authentication_required")),
        ("chargeCustomerFail",            402, Some("generic_decline")),
    ];
    for (name, status, decline_code) in cases {
        let card = merchant.save_card(name).await;
        for _ in 0..2 {
            let response = merchant.authorize_off_session(&card).await;

            assert_eq!(response.status, status, "{name}");
            assert_eq!(response.body["error"]["decline_code"].as_str(), decline_code, "{name}");
        }
    }
}

#[tokio::test]
async fn a_charge_that_requires_authentication_can_be_retried_on_session() {
    let merchant = Merchant::new().await;
    let card = merchant.save_card("authenticationRequired").await;

    let declined = merchant.authorize_off_session(&card).await;

    assert_eq!(declined.get_error(), (402, "authentication_required"));
    let intent = &declined.body["error"]["payment_intent"];
    assert_eq!(intent["status"], "requires_payment_method");
    assert_eq!(intent["last_payment_error"]["payment_method"]["id"], card.method);
    let id = intent["id"].as_str().unwrap();
    merchant.post_action(id, "confirm", &format!("payment_method={}", card.method)).await;
    merchant.post(&format!("/sim/3ds/{id}"), "outcome=approve").await;
    assert_eq!(merchant.get_intent(id).await["status"], "requires_capture");
}

#[tokio::test]
async fn skipping_the_challenge_requires_an_off_session_setup_and_charge() {
    let merchant = Merchant::new().await;
    let (id, on_session_card) =
        create_payment(&merchant, "threeDSecure2Required", "setup_future_usage=on_session").await;
    merchant.confirm_as_guest(&id, "approve").await;
    let off_session_card = merchant.save_card("threeDSecure2Required").await;

    let off_session = merchant.authorize_off_session(&on_session_card).await;
    let on_session = merchant
        .post(INTENTS, &format!("{}&confirm=true", off_session_card.to_intent_form()))
        .await;

    assert_eq!(off_session.get_error(), (402, "authentication_required"));
    assert_eq!(on_session.body["status"], "requires_action");
}

#[tokio::test]
async fn a_used_unsaved_method_is_rejected() {
    let merchant = Merchant::new().await;
    for (name, extra_params, outcome) in [
        ("visa", "", "approve"),
        ("chargeCustomerFail", SAVE_CARD_PARAM, "approve"),
        ("threeDSecure2Required", SAVE_CARD_PARAM, "deny"),
    ] {
        let (id, card) = create_payment(&merchant, name, extra_params).await;

        merchant.confirm_as_guest(&id, outcome).await;

        assert_eq!(get_rejected_param(&merchant, &card).await, "payment_method", "{name}");
    }
}

#[tokio::test]
async fn a_saved_card_is_usable_only_by_its_customer() {
    let merchant = Merchant::new().await;
    let method = merchant.save_card("visa").await.method;

    for customer in [merchant.create_customer().await, String::new()] {
        let card = SavedCard { customer, method: method.clone() };
        assert_eq!(get_rejected_param(&merchant, &card).await, "payment_method");
    }
}

#[tokio::test]
async fn a_card_cannot_be_saved_off_session() {
    let merchant = Merchant::new().await;
    let (id, _) = create_payment(&merchant, "visa", SAVE_CARD_PARAM).await;

    let response = merchant.post_action(&id, "confirm", "off_session=true").await;

    assert_eq!(response.get_error(), (400, "invalid_request_error"));
    assert_eq!(merchant.get_intent(&id).await["status"], "requires_confirmation");
}

#[tokio::test]
async fn deleting_a_customer_disables_its_cards_but_not_its_payments() {
    let merchant = Merchant::new().await;
    let card = merchant.save_card("visa").await;
    let authorized = merchant.authorize_off_session(&card).await.get_id();
    let unconfirmed = merchant.post(INTENTS, &card.to_intent_form()).await.get_id();
    let path = format!("{CUSTOMERS}/{}", card.customer);
    assert_eq!(merchant.get(&path).await["metadata"]["booking_id"], BOOKING_ID);
    let delete =
        || send(merchant.build_request(Method::DELETE, &path).header("Idempotency-Key", "key"));

    let deleted = delete().await.body;

    assert_eq!(deleted, json!({"id": card.customer, "object": "customer", "deleted": true}));
    assert_eq!(merchant.get(&path).await, deleted);
    assert_eq!(delete().await.get_error(), (404, "resource_missing"));
    assert_eq!(get_rejected_param(&merchant, &card).await, "customer");
    assert_eq!(
        merchant.post_action(&unconfirmed, "confirm", "").await.get_error(),
        (400, "resource_missing")
    );
    assert_eq!(merchant.post_action(&authorized, "capture", "").await.body["status"], "succeeded");
    assert_eq!(merchant.create_refund(&authorized, 100).await.body["status"], "succeeded");
}
