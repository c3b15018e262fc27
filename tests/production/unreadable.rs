//! A booking whose stored JSON cannot be decoded affects no other booking.

use roomnight_audit::Rule;
use roomnight_domain::types::Role;

use super::*;
use crate::{
    changes::fixture::{HotelFixture, assert_json_includes},
    console::client::ConsoleClient,
};

/// Both Rust and SQL fail on it, and an error message would quote it.
const CORRUPT_SQL: &str = "UPDATE bookings
    SET rooms = jsonb_build_array(jsonb_build_object('nights', 'privatum', 'status', 'active', 'saved', rooms))
    WHERE id = $1";
const REPAIR_SQL: &str = "UPDATE bookings SET rooms = rooms #> '{0,saved}' WHERE id = $1";

#[tokio::test]
async fn lists_reports_reconciliation_and_the_audit_skip_an_unreadable_booking() {
    let fixture = HotelFixture::start_without_webhooks().await;
    let bookings = futures::future::join_all((0..3).map(|_| fixture.book(5..6, "visa"))).await;
    let newest_first =
        get_column(&fixture.get("/bookings").await.expect_status(200)["items"], "id");
    let damaged_id = newest_first[1].as_str().unwrap();
    let mut readable: Vec<_> = bookings.iter().filter(|it| get_id(it) != damaged_id).collect();
    readable.sort_by_key(|booking| get_id(booking));
    for booking in &bookings {
        let intent_id = get_intent_id(booking);
        fixture.refund_in_dashboard(intent_id, 1000).await;
    }

    fixture.update_rows(damaged_id, CORRUPT_SQL).await;

    // The second page holds only the unreadable booking, and must still lead to the third.
    let (mut listed, mut path) = (Vec::new(), Some("/bookings?limit=1".to_owned()));
    while let Some(page) = path {
        let page = fixture.get(&page).await.expect_status(200);
        listed.extend(get_column(&page["items"], "id"));
        path = page["next"].as_str().map(|next| format!("/bookings?limit=1&after={next}"));
    }
    assert_eq!(listed, [newest_first[0].clone(), newest_first[2].clone()]);
    let cases = fixture.list_cases("?type=unreadable_booking").await;
    assert_json_includes(&cases, json!([{"booking_id": damaged_id}]));
    assert!(
        cases.to_string().contains("rooms[0].nights") && !cases.to_string().contains("privatum")
    );
    fixture.get(&format!("/bookings/{damaged_id}")).await.expect_status(500);
    let dates = format!("from={0}&through={0}", date_from_today(5));
    for (report, total) in [("occupancy", "sold"), ("cancellations", "rooms")] {
        let report = fixture.get(&fixture.hotel.path(&format!("/reports/{report}?{dates}"))).await;
        assert_eq!(report.expect_status(200)["total"][total], 2, "{total}");
    }
    fixture.put(&fixture.hotel.path("/sync"), json!({"counts": "total"})).await.expect_status(201);
    let queued = fixture.get(&fixture.hotel.path("/sync/bookings")).await.expect_status(200);
    assert_eq!(queued["items"].as_array().unwrap().len(), 2);
    let agent = ConsoleClient::create_user(&fixture, Role::Admin, None).await;
    let today = format!("/console{}?date={}", fixture.hotel.path("/today"), date_from_today(5));
    agent.open(&today).await.assert_html_contains(get_id(readable[0]));
    agent.open("/console/cases").await.assert_html_contains(damaged_id);

    let mut reconciled = get_column(&fixture.reconcile().await, "booking_id");
    reconciled.sort_by_key(Value::to_string);
    reconciled.dedup();
    assert_eq!(reconciled, [get_id(readable[0]), get_id(readable[1])]);
    let report = roomnight_audit::run_audit(fixture.ledger(), &fixture.stripe).await.unwrap();
    let violations = Vec::from_iter(report.violations.iter().map(|it| (it.rule, it.booking_id)));
    assert_eq!(violations, [(Rule::Readable, damaged_id.parse().ok())]);

    fixture.update_rows(damaged_id, REPAIR_SQL).await;

    wait_until(
        async || fixture.list_cases("?type=unreadable_booking").await,
        |cases| *cases == json!([]),
    )
    .await;
    assert_eq!(fixture.reconcile().await[0]["booking_id"], damaged_id);
    fixture.audit().await;
}

#[tokio::test]
async fn expiry_calendars_and_recovery_skip_an_unreadable_booking() {
    let mut app = TestApp::start_without_worker().await;
    let hotel = app.build_hotel().rooms(4).create().await;
    let holds = futures::future::join_all((0..4).map(|_| hotel.hold(5..6))).await;
    let [damaged_hold, expired_hold, damaged_payment, payment] = [0, 1, 2, 3].map(|it| &holds[it]);
    for hold in [damaged_payment, payment] {
        app.pay(hold, "visa").prefer_wait(0).await.expect_status(202);
    }
    let set_job = |job| format!("UPDATE operations SET job = {job} WHERE booking_id = $1");
    app.update_rows(get_id(damaged_payment), &set_job("jsonb_build_array(7, job)")).await;
    app.update_rows(get_id(damaged_hold), CORRUPT_SQL).await;
    let expire = "UPDATE bookings SET hold_expires_at = now(), lapses_at = now(), due_at = now() WHERE id = $1";
    for hold in [damaged_hold, expired_hold] {
        app.update_rows(get_id(hold), expire).await;
    }

    app.ledger().process_due_bookings().await.unwrap();
    app.ledger().expire_holds().await.unwrap();
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..6, 3, 0));
    let claim = async || app.ledger().lease_unfinished_operations(10).await.unwrap();
    let claimed = wait_until(claim, |operations| !operations.is_empty()).await;
    assert_eq!(
        Vec::from_iter(claimed.iter().map(|it| it.operation_ref.booking_id.to_string())),
        [get_id(payment)]
    );
    ConsoleClient::create_support_user(&app, None)
        .await
        .open("/console/in-flight")
        .await
        .assert_html_contains(get_id(payment));

    let cases = app.get("/cases?type=unreadable_booking").await.expect_status(200);
    assert_eq!(
        get_column(&cases["items"], "booking_id"),
        [get_id(damaged_hold), get_id(damaged_payment)]
    );
    app.update_rows(get_id(damaged_hold), REPAIR_SQL).await;
    app.update_rows(get_id(damaged_payment), &set_job("job -> 1")).await;
    app.start_worker();
    app.wait_for_booking(damaged_payment, json!({"status": "confirmed"})).await;
    app.audit().await;
}
