//! `roomnight booking cancel`, `modify` and `refund`, and `roomnight reconcile`, as processes.

use super::fixture::*;

async fn run_json(fixture: &HotelFixture, line: &str) -> Value {
    fixture.run_cli(&format!("{line} --json")).await.unwrap().parse().unwrap()
}

#[track_caller]
fn assert_contains(text: &str, words: &str) {
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    assert!(text.contains(words), "no {words:?} in {text:?}");
}

#[tokio::test]
async fn a_booking_is_changed_refunded_and_cancelled_from_a_terminal() {
    let fixture = HotelFixture::start(|hotel| {
        hotel.plan_setting("cancellation", build_penalty_terms(json!({"nights": 1})))
    })
    .await;
    let booking = fixture.book(5..7, "visa").await;
    let [modify, refund, cancel] =
        ["modify", "refund", "cancel"].map(|verb| format!("booking {verb} {}", get_id(&booking)));

    assert_contains(&fixture.run_cli(&modify).await.unwrap_err(), "nothing to change");
    let quote =
        run_json(&fixture, &format!("{modify} --check-out {} --preview", date_from_today(8))).await;
    let take = format!("{modify} --quote {} --card pm_card_visa --key k", get_id(&quote));
    for _ in 0..2 {
        assert_json_includes(
            &run_json(&fixture, &take).await,
            json!({"version": 2, "paid": 30_000}),
        );
    }

    let refunded = fixture.run_cli(&format!("{refund} --amount 2500 --reason noise")).await;
    assert_contains(&refunded.unwrap(), "refunded 25.00 EUR");

    let preview = fixture.run_cli(&format!("{cancel} --preview")).await;
    assert_contains(&preview.unwrap(), "penalty 100.00 EUR refund 200.00 EUR");
    let rejected = fixture.run_cli(&format!("{cancel} --max-penalty 0")).await;
    assert_contains(&rejected.unwrap_err(), "PENALTY_CHANGED");
    assert_contains(&fixture.run_cli(&cancel).await.unwrap(), "cancelled");

    fixture.wait_until_idle().await;
    assert_eq!(fixture.provider.get_totals(&booking).await, build_totals(30_000, 22_500));
    fixture.audit().await;
}

#[tokio::test]
async fn a_refused_refund_fails_the_command_and_reconcile_prints_why() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let booking = fixture.book(5..6, "createDispute").await;
    let id_of_booking = get_id(&booking);

    let refund = format!("booking refund {id_of_booking} --amount 2500 --reason noise");
    assert_contains(&fixture.run_cli(&refund).await.unwrap_err(), "still owed");
    let found = fixture.run_cli("reconcile").await.unwrap();
    assert_contains(
        &found,
        &format!("{id_of_booking} {} dispute.opened 100.00 EUR", get_intent_id(&booking)),
    );

    let failed = fixture.get_booking(&booking).await["refunds"][0].take();
    let settle =
        format!("booking settle-refund {id_of_booking} {} --reference w7", get_id(&failed));
    assert_contains(&fixture.run_cli(&settle).await.unwrap_err(), "dispute");
    fixture.close_dispute(&booking, "won").await;
    assert_contains(&fixture.run_cli("reconcile").await.unwrap(), "dispute.won");
    assert_json_includes(
        &run_json(&fixture, &settle).await,
        json!({"refunded": 2500, "refund_due": 0}),
    );
    assert_json_includes(
        &run_json(&fixture, "reconcile").await,
        json!({"findings": [], "is_complete": true}),
    );
    fixture.audit().await;
}
