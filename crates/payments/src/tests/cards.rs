//! Tests of saving cards and charging saved cards.

use roomnight_domain::payment::IntentStatus;

use super::*;

#[tokio::test]
async fn a_card_is_saved_on_a_new_customer_with_a_deposit_or_without() {
    let saving =
        json!({"customer": "cus_1", "payment_method": {"id": "pm_2", "card": {"last4": "4242"}}});
    let (mut deposit, mut setup) = (saving.clone(), saving);
    deposit.as_object_mut().unwrap().extend(
        build_intent_json("requires_confirmation")
            .as_object()
            .cloned()
            .unwrap()
            .into_iter()
            .filter(|(name, _)| name != "payment_method"),
    );
    (setup["id"], setup["status"], setup["metadata"]) =
        (json!("seti_1"), json!("succeeded"), json!({"currency": "eur"}));
    let customer = json!({"id": "cus_1"});
    let mut fixture =
        Fixture::with_responses([customer.clone(), deposit, customer, setup].map(ok_response))
            .await;
    fixture.card.usage = CardUsage::ToSave(None);

    let (deposit, setup) = (
        fixture.create_intent(500, "EUR").await.unwrap(),
        fixture.create_intent(0, "EUR").await.unwrap(),
    );

    assert_eq!(
        json!(deposit.saved_card),
        json!({"customer": "cus_1", "method": "pm_2", "last4": "4242"})
    );
    assert_eq!(
        (setup.saved_card, setup.status),
        (deposit.saved_card, IntentStatus::Captured(Amount(0)))
    );
    let sent = fixture.format_requests().await;
    assert!(sent[0].starts_with("POST /v1/customers "), "{sent:?}");
    assert!(
        sent[1].contains(" customer=cus_1 ")
            && sent[1].ends_with(" setup_future_usage=off_session")
    );
    assert!(
        sent[3].starts_with("POST /v1/setup_intents ") && sent[3].ends_with(" usage=off_session")
    );
}

#[tokio::test]
async fn a_saved_card_is_charged_off_session_and_may_be_captured_in_part() {
    let mut fixture = Fixture::with_responses(
        [build_intent_json("requires_capture"), build_intent_json("succeeded")].map(ok_response),
    )
    .await;
    fixture.card.usage = CardUsage::Saved { customer: "cus_1".parse().unwrap() };

    fixture.stripe.confirm_intent(&get_intent_id(), &fixture.card).await.unwrap();
    fixture
        .stripe
        .capture_intent(&get_intent_id(), Some((Amount(50), "UGX".parse().unwrap())))
        .await
        .unwrap();

    let confirm = "POST /v1/payment_intents/pi_1/confirm off_session=true";
    assert_eq!(
        fixture.format_requests().await,
        [confirm, "POST /v1/payment_intents/pi_1/capture amount_to_capture=5000"]
    );
}
