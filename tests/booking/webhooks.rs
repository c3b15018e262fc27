//! The provider's webhooks. How signatures are checked is tested in `payments`.

use super::*;

#[tokio::test]
async fn a_signed_event_wakes_the_waiting_workflow() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(99).create().await;
    // The workflow's own poll can win the race, so this repeats until one payment shows the signal.
    let run_case = async || {
        let pending = pay_and_wait(&app, &hotel.hold(5..6).await, THREE_D_SECURE_CARD)
            .await
            .expect_status(202);
        app.provider.answer_challenge(&pending, "approve").await.expect_status(303);
        assert_charged_once(&app, &pending, 10_000).await;
        get_column(&app.get_history(&pending).await["workflows"][0]["steps"], "name")
    };

    wait_until(run_case, |steps| steps.contains(&json!("signal"))).await;

    app.audit().await;
}

#[tokio::test]
async fn an_event_without_the_providers_signature_is_refused() {
    let app = TestApi::start().await;
    let event = json!({"id": "evt_1", "type": "payment_intent.succeeded", "data": {"object": {}}});
    let forged = format!("t={},v1={}", jiff::Timestamp::now().as_second(), "0".repeat(64));

    for signature in ["", "t=,v1=", &forged] {
        let request = app.post("/provider/webhooks", event.clone());
        request
            .header("Stripe-Signature", signature)
            .await
            .expect_problem(400, "INVALID_SIGNATURE");
    }

    app.audit().await;
}
