//! The outcomes of a dispute other than won and lost, and thin events.

use roomnight_domain::payment::ProviderEvent;

use super::*;

/// Opens a dispute for `amount` of a new booking that costs 20000.
async fn open_dispute(fixture: &HotelFixture, amount: i64) -> (Value, Value) {
    let booking = fixture.book(5..7, "visa").await;
    let dispute = json!({"payment_intent": get_intent_id(&booking), "amount": amount});
    let dispute = fixture.provider.post_control("/disputes", dispute).await.expect_status(200);
    fixture.reconcile().await;
    (booking, dispute)
}

async fn close_dispute(fixture: &HotelFixture, dispute: &Value, outcome: Value) {
    let path = format!("/disputes/{}/close", get_id(dispute));
    fixture.provider.post_control(&path, outcome).await.expect_status(200);
    fixture.reconcile().await;
}

#[tokio::test]
async fn the_ledger_records_the_amount_lost_in_each_dispute_outcome() {
    let fixture = HotelFixture::start_without_webhooks().await;
    for (disputed, outcome, lost) in [
        (5000, json!({"outcome": "lost"}), 5000),
        (20_000, json!({"outcome": "lost", "reinstated": 12_000}), 8000),
        (20_000, json!({"outcome": "prevented", "case_type": "resolution"}), 20_000),
        (20_000, json!({"outcome": "prevented", "case_type": "block"}), 0),
    ] {
        let (booking, dispute) = open_dispute(&fixture, disputed).await;

        close_dispute(&fixture, &dispute, outcome).await;

        assert_json_includes(
            &fixture.get_booking(&booking).await,
            json!({"refunded": lost, "balance_due": lost}),
        );
        fixture.cancel(&booking).await.expect_status(200);
        assert_json_includes(
            &fixture.get_booking_when_idle(&booking).await,
            json!({"refunded": 20_000, "refund_due": 0}),
        );
        assert_eq!(
            fixture.provider.get_totals(&booking).await,
            build_totals(20_000, 20_000 - lost)
        );
    }
    fixture.audit().await;
}

#[tokio::test]
async fn a_lost_dispute_that_is_later_won_is_reversed() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let (booking, dispute) = open_dispute(&fixture, 20_000).await;
    close_dispute(&fixture, &dispute, json!({"outcome": "lost"})).await;
    let repayment = json!({"amount": 5000, "payment_method": "pm_card_visa"});
    fixture.send_command(&booking, "payments", repayment).await.expect_status(201);
    fixture.send_command(&booking, "credits", build_goodwill(15_000)).await.expect_status(201);

    close_dispute(&fixture, &dispute, json!({"outcome": "won"})).await;

    let expected = json!({"paid": 25_000, "refunded": 5000, "credited": 0, "balance_due": 0});
    assert_json_includes(&fixture.get_booking_when_idle(&booking).await, expected);
    assert_eq!(fixture.provider.get_totals(&booking).await, build_totals(25_000, 5000));
    assert_eq!(fixture.list_cases("").await, json!([]));
    fixture.audit().await;
}

#[tokio::test]
async fn a_thin_event_has_its_object_read() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let (booking, dispute) = open_dispute(&fixture, 5000).await;
    let refunded = fixture.book(5..6, "visa").await;
    fixture.provider.close_dispute(&dispute, "lost").await;
    let form = [("payment_intent", get_intent_id(&refunded)), ("amount", "3000")];
    let refund = fixture.provider.post("/refunds", &form).await.expect_status(200);

    for object in [&dispute, &refund] {
        fixture
            .starter
            .handle_provider_event(ProviderEvent::Thin(get_id(object).parse().unwrap()))
            .await
            .unwrap();
    }

    fixture.wait_for_booking(&booking, json!({"balance_due": 5000})).await;
    fixture.wait_for_booking(&refunded, json!({"refunded": 3000})).await;
    fixture.audit().await;
}
