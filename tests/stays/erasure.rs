//! Erasing personal data.

use sqlx::AssertSqlSafe;

use super::*;

/// A substring of all personal data and staff notes in the test below.
const MARKER: &str = "privatum";

/// Returns the tables that contain `MARKER` in any column.
async fn list_tables_with_marker(app: &TestApp) -> Vec<String> {
    let mut database = app.connect_database().await;
    let tables = sqlx::query_scalar(
        "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public' ORDER BY 1",
    );
    let (tables, mut found): (Vec<String>, _) =
        (tables.fetch_all(&mut database).await.unwrap(), Vec::new());
    for table in tables {
        let search =
            format!("SELECT EXISTS (SELECT FROM {table} t WHERE t::text ILIKE '%{MARKER}%')");
        if sqlx::query_scalar(AssertSqlSafe(search)).fetch_one(&mut database).await.unwrap() {
            found.push(table);
        }
    }
    found
}

#[tokio::test]
async fn an_erased_guest_is_in_no_table_and_their_money_still_adds_up() {
    let app = TestApp::start().await;
    let hotel = app
        .build_hotel()
        .plan_setting("payment", build_deposit_terms(json!("desk")))
        .create()
        .await;
    let (name, email) = (format!("Guest {MARKER}"), format!("{MARKER}@example.com"));
    let guest = json!({"name": name, "email": email, "phone": MARKER});
    let quote = hotel.request_quote(5..7, json!({"guest_ref": MARKER})).await.expect_status(201);
    let pay = json!({"quote_id": get_id(&quote), "guest": guest, "payment_method": "pm_card_visa"});
    let booking = app
        .post("/bookings", pay)
        .header("Roomnight-Actor", &name)
        .prefer_wait(60)
        .await
        .expect_status(201);
    let waitlist_request = json!({"check_in": date_from_today(6), "check_out": date_from_today(7), "rooms": [Hotel::build_room("std")], "guest": guest});
    let waiting = app.post(&hotel.path("/waitlist"), waitlist_request).await.expect_status(201);
    let named = json!({"rooms": [{"id": booking["rooms"][0]["id"], "guest_name": MARKER}]});
    app.patch(&format!("/bookings/{}", get_id(&booking)), named).await.expect_status(200);
    let longer = app.quote_change(&booking, Hotel::build_dates(5..8)).await.expect_status(201);
    app.modify(&booking, &longer, "visa").prefer_wait(60).await.expect_status(200);
    let cash = json!({"amount": 100, "external": true, "reference": MARKER});
    app.post_command(&booking, "payments", cash).await.expect_status(201);
    let goodwill = json!({"amount": 50, "reason": MARKER});
    app.post_command(&booking, "refunds", goodwill).prefer_wait(60).await.expect_status(201);
    // A refund in the dashboard opens a case that can be resolved with a note.
    let intent = get_intent_id(&booking);
    app.provider
        .post("/refunds", &[("payment_intent", intent), ("amount", "50")])
        .await
        .expect_status(200);
    let read_case = async || {
        app.get("/cases?type=external_refund").await.expect_status(200)["items"][0].clone()
    };
    let case = wait_until(read_case, |case| case.is_object()).await;
    app.post(&format!("/cases/{}/resolve", get_id(&case)), json!({"note": MARKER}))
        .await
        .expect_status(200);
    app.delete(&hotel.path(&format!("/waitlist/{}", get_id(&waiting)))).await.expect_status(200);
    app.send_desk_command(&booking, "erasure").await.expect_problem(409, "INVALID_STATE");
    app.post_command(&booking, "cancellation", json!({"reason": MARKER}))
        .prefer_wait(60)
        .await
        .expect_status(200);
    app.wait_until_idle().await;
    app.send_desk_command(&booking, "erasure").await.expect_problem(409, "INVALID_STATE");
    let refunds = app.get_booking(&booking).await["refunds"].take();
    for owed in refunds.as_array().unwrap().iter().filter(|it| it["status"] == "failed") {
        let settle = format!("refunds/{}/settle", get_id(owed));
        app.post_command(&booking, &settle, json!({"reference": MARKER})).await.expect_status(200);
    }
    let erase = |client: &Client| client.post("/erasures", json!({"email": email.to_uppercase()}));
    assert_eq!(
        erase(&app.create_channel_client("other").await).await.expect_status(200)["erased"],
        json!([])
    );
    let (before, found) = (app.get_booking(&booking).await, list_tables_with_marker(&app).await);
    assert!(found.len() >= 8, "{found:?}");

    assert_eq!(
        erase(&app).await.expect_status(200),
        json!({"erased": [get_id(&booking)], "kept": []})
    );

    assert_eq!(list_tables_with_marker(&app).await, [""; 0]);
    let after = app.get_booking(&booking).await;
    for total in ["paid", "refunded", "refund_due", "credited", "check_in", "status"] {
        assert_eq!(after[total], before[total], "{total}");
    }
    assert_eq!([&after["saved_card"], &after["payments"][0]["last4"]], [&Value::Null; 2]);
    app.audit().await;
}

#[tokio::test]
async fn a_guest_is_erased_once_the_hotels_retention_period_is_over() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().setting("retention_days", 3).create().await;
    let (old, recent) = (hotel.book(0..1).await, hotel.book(1..2).await);
    app.advance_days(5).await;
    app.wait_for_booking(&old, json!({"status": "completed"})).await;
    app.wait_for_booking(&recent, json!({"status": "completed"})).await;

    app.ledger().erase_bookings_past_retention().await.unwrap();

    assert_eq!(app.get_booking(&old).await["guest"], Value::Null);
    assert_eq!(app.get_booking(&recent).await["guest"]["name"], "Test Guest");
    app.audit().await;
}
