//! Opening, listing and resolving cases.

use roomnight_domain::types::Role;

use super::fixture::*;

#[tokio::test]
async fn a_case_opens_once_and_stays_resolved() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let booking = fixture.book(5..6, "visa").await;
    fixture.refund_in_dashboard(get_intent_id(&booking), 3000).await;
    tokio::join!(fixture.reconcile(), fixture.reconcile());

    let cases = fixture.list_cases(&format!("?booking_id={}", get_id(&booking))).await;
    assert_json_includes(&cases, json!([{"type": "external_refund", "resolved_at": null}]));
    assert!(cases[0]["summary"].as_str().unwrap().starts_with("30.00 EUR was refunded"));
    let path = format!("/cases/{}/resolve", get_id(&cases[0]));
    for note in ["agreed by phone", "a second thought"] {
        let resolved = fixture.post(&path, json!({"note": note})).await.expect_status(200);
        assert_json_includes(&resolved, json!({"resolved_by": "admin", "note": "agreed by phone"}));
    }
    fixture.cancel(&booking).await.expect_status(200);

    assert_json_includes(
        &fixture.get_booking_when_idle(&booking).await,
        json!({"credited": 3000, "refunded": 10_000}),
    );
    assert_eq!(fixture.list_cases("").await, json!([]));
    assert_json_includes(
        &fixture.list_cases("?include_resolved=true").await,
        json!([{"id": get_id(&cases[0])}]),
    );
    fixture.audit().await;
}

#[tokio::test]
async fn staff_page_through_the_cases_of_their_own_hotels() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let booking = fixture.book(5..6, "visa").await;
    for amount in [1000, 2000, 3000] {
        fixture.refund_in_dashboard(get_intent_id(&booking), amount).await;
    }
    fixture.reconcile().await;
    let elsewhere = fixture.build_hotel().create().await;
    let ours = fixture.create_client("ours", Role::Hotel, Some(&fixture.hotel.code)).await;
    let theirs = fixture.create_client("theirs", Role::Hotel, Some(&elsewhere.code)).await;
    let web = fixture.create_client("web", Role::Booking, None).await;

    let first = ours.get("/cases?limit=2").await.expect_status(200);
    let next = format!("/cases?after={}", first["next"].as_str().unwrap());
    let rest = ours.get(&next).await.expect_status(200);

    let ids = |page: &Value| get_column(&page["items"], "id");
    assert_eq!([ids(&first), ids(&rest)].concat(), get_column(&fixture.list_cases("").await, "id"));
    assert_eq!(theirs.get("/cases").await.expect_status(200)["items"], json!([]));
    let resolve = format!("/cases/{}/resolve", get_id(&rest["items"][0]));
    theirs.post(&resolve, json!({})).await.expect_problem(404, "NOT_FOUND");
    web.get("/cases").await.expect_problem(403, "FORBIDDEN");
    web.post(&resolve, json!({})).await.expect_problem(403, "FORBIDDEN");
    fixture.audit().await;
}

#[tokio::test]
async fn a_case_is_not_resolved_while_its_refund_is_owed() {
    let fixture = HotelFixture::start(|hotel| hotel).await;
    let booking = fixture.book(5..6, "refundFail").await;
    fixture.cancel(&booking).await.expect_status(200);
    let refund = fixture.get_booking_when_idle(&booking).await["refunds"][0].take();
    fixture.provider.advance_clock(DAY_SECONDS).await;
    let cases =
        wait_until(async || fixture.list_cases("").await, |cases| cases[0].is_object()).await;
    let resolve =
        || fixture.post(&format!("/cases/{}/resolve", get_id(&cases[0])), json!({"note": "wired"}));

    resolve().await.expect_problem(409, "INVALID_STATE");

    assert_eq!(fixture.list_open_case_types().await, ["refund_failed"]);
    let settle = format!("refunds/{}/settle", get_id(&refund));
    fixture
        .send_command(&booking, &settle, json!({"reference": "wire 7"}))
        .await
        .expect_status(200);
    assert_json_includes(
        &resolve().await.expect_status(200),
        json!({"resolved_by": "roomnight", "note": null}),
    );
    fixture.audit().await;
}

#[tokio::test]
async fn a_case_that_closed_by_itself_opens_again_when_the_money_is_owed_again() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let booking = fixture.book(5..6, "createDispute").await;
    fixture.close_dispute(&booking, "lost").await;
    fixture.reconcile().await;
    assert_eq!(fixture.list_open_case_types().await, ["dispute_lost"]);
    fixture
        .hotel
        .update_calendar("rates", 9..10, json!({"rate_plan": "flex", "amount": 0}))
        .await
        .expect_status(200);
    fixture.change_dates(&booking, 9..10, "visa").await.expect_status(200);
    assert_eq!(fixture.list_cases("").await, json!([]));

    let later = json!({"name": "Later", "payment": {"type": "pay_at_hotel", "balance": "desk"}});
    fixture.hotel.put("rate-plans/later", later).await.expect_status(201);
    fixture
        .hotel
        .update_calendar("rates", 9..10, json!({"rate_plan": "later", "amount": 5000}))
        .await
        .expect_status(200);
    let change = json!({"rooms": [{"id": booking["rooms"][0]["id"], "rate_plan": "later"}]});
    let quote = fixture.quote_change(&booking, change).await.expect_status(201);
    fixture.modify(&booking, &quote, "visa").prefer_wait(60).await.expect_status(200);

    assert_eq!(fixture.list_open_case_types().await, ["dispute_lost"]);
    fixture.audit().await;
}
