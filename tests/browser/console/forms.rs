//! The console's forms with concurrent edits, bad input and an expired session.

use roomnight_local_services::free_port;
use roomnight_testkit::{Client, Hotel, Process, date_from_today, get_id, wait_until};
use serde_json::json;
use sqlx::{Connection, PgConnection};

use crate::session::*;

const REASON: (&str, &str) = ("Reason", "Asked on the phone");
const NEW_PREVIEW: &str = "Nothing was done, because the preview was out of date.";

#[tokio::test]
async fn confirm_does_what_the_preview_showed_or_shows_a_new_one() {
    let session = BrowserSession::start(&["--no-demo"]).await;
    let tiers = json!([{"days_before": 7, "penalty": {"nights": 1}}]);
    let hotel = session.build_hotel().rooms(4).plan_setting("cancellation", tiers).create().await;
    for room in ["101", "102"] {
        hotel
            .put(&format!("rooms/{room}"), json!({"room_types": ["std"]}))
            .await
            .expect_status(201);
    }
    let (booking, other_booking) = (hotel.book(20..22).await, hotel.book(20..22).await);
    let edit_guest = async |guest| {
        session
            .patch(&format!("/bookings/{}", get_id(&booking)), json!({"guest": guest}))
            .await
            .expect_status(200)
    };
    session.sign_in("/console").await;

    // Somebody corrects another field after the preview: both edits are kept.
    session.preview_action(&booking, "Edit guest", &[("Phone", "555 0100"), REASON]).await;
    session.wait_for_text("These details will change.").await;
    edit_guest(json!({"email": "corrected@example.com"})).await;
    session.confirm(NEW_PREVIEW).await;
    session.confirm("Done.").await;
    let guest =
        json!({"name": "Test Guest", "email": "corrected@example.com", "phone": "555 0100"});
    assert_eq!(session.get_booking(&booking).await["guest"], guest);

    // Somebody edits the same field after the form was opened: a conflict.
    session.click("Edit guest").await;
    session.fill_field("Phone", "555 0101").await;
    edit_guest(json!({"phone": "555 0199"})).await;
    session.submit(&[REASON], "Preview").await;
    session.wait_for_text("somebody has changed Phone to “555 0199”").await;
    assert_eq!(session.get_field_value("Phone").await, "555 0101");

    // The previewed room is taken before Confirm.
    session.preview_action(&booking, "Assign rooms", &[]).await;
    session.wait_for_text("Room 101 from").await;
    let placement = json!({"rooms": [{"id": other_booking["rooms"][0]["id"], "room": "101"}]});
    session.post_command(&other_booking, "assignments", placement).await.expect_status(200);
    let page = session.confirm(NEW_PREVIEW).await;
    assert!(page.contains("Room 102 from"), "{page}");
    assert!(session.get_booking(&booking).await["rooms"][0]["assignments"].is_null());
    session.confirm("Done.").await;
    assert_eq!(session.get_booking(&booking).await["rooms"][0]["assignments"][0]["room"], "102");

    // A move to dates inside the penalty shows the new terms.
    session.click("Change stay").await;
    session.set_date("check_in", &date_from_today(4)).await;
    session.set_date("check_out", &date_from_today(2)).await;
    session.submit(&[REASON], "Preview").await;
    session.find_element("//*[@role='alert'][starts-with(., 'Check')]").await;
    assert_eq!(session.get_field_value("Check-out").await, date_from_today(2));
    session.set_date("check_out", &date_from_today(6)).await;
    session.click("Preview").await;
    let page =
        session.wait_for_text("cancelling will then cost 100.00 EUR in place of 0.00 EUR").await;
    assert!(page.contains("Room 1, cancelling\n100.00 EUR now"), "{page}");
    session.confirm("Done.").await;

    // A partial cancellation names its room and its penalty.
    hotel.add_room_type("suite", 1, 20_000).await;
    let rooms = json!({"rooms": [Hotel::build_room("std"), Hotel::build_room("suite")]});
    let quote = hotel.request_quote(3..5, rooms).await.expect_status(201);
    let two_rooms = session.pay(&quote, "visa").prefer_wait(60).await.expect_status(201);
    session.open_booking(&two_rooms).await;
    session.click("Cancel booking").await;
    session.click("Room 1").await;
    session.submit(&[REASON], "Preview").await;
    session
        .wait_for_text("Room 2 (suite, Flex) will be cancelled, with a penalty of 200.00 EUR.")
        .await;
    let page = session.confirm("Room 2 (suite) cancelled, with a penalty of 200.00 EUR").await;
    assert!(page.contains("Room 2 (suite) was cancelled, with a penalty of 200.00 EUR."), "{page}");
    session.audit().await;
}

#[tokio::test]
async fn bad_input_and_an_expired_session_keep_what_was_typed() {
    let session = BrowserSession::start(&["--no-demo"]).await;
    let hotel = session.build_hotel().rooms(3).create().await;
    let (booking, other) = (hotel.book(5..6).await, hotel.book(5..6).await);
    session.sign_in("/console").await;

    session.preview_action(&booking, "Refund", &[("Amount", "30"), REASON]).await;
    session.wait_for_text("30.00 EUR will be refunded").await;
    let mut database = PgConnection::connect(&session.stack.env["DATABASE_URL"]).await.unwrap();
    sqlx::query("UPDATE staff_sessions SET expires_at = now()")
        .execute(&mut database)
        .await
        .unwrap();
    session.confirm("Your session had ended, so nothing was done.").await;
    session.enter_credentials().await;
    session.click("Send the form again").await;
    session.wait_for_text("30.00 EUR will be refunded").await;
    assert_eq!(session.get_booking(&booking).await["refunds"], json!([]));
    session.confirm("Refund of 30.00 EUR requested").await;

    session.preview_action(&booking, "Add note", &[("Note", " ")]).await;
    session.wait_for_text("Note: must not be empty.").await;
    let intent = booking["payments"][0]["provider_id"].as_str().unwrap();
    session
        .provider
        .post("/refunds", &[("payment_intent", intent), ("amount", "100")])
        .await
        .expect_status(200);
    wait_until(
        async || session.get("/cases").await.expect_status(200),
        |cases| cases["items"][0].is_object(),
    )
    .await;
    session.open("/console/cases").await;
    session.find_element("//summary").await.click().await.unwrap();
    session.submit(&[("What was done", " ")], "Resolve").await;
    session.wait_for_text("Note: is required.").await;
    session.submit(&[("What was done", "Agreed by phone")], "Resolve").await;
    session.wait_for_text("No case is open").await;

    session.open(&format!("/console/hotels/{}/reports", hotel.code)).await;
    session.set_date("from", &date_from_today(9)).await;
    session.set_date("through", &date_from_today(2)).await;
    session.click("Show").await;
    session.find_element("//*[@role='alert'][starts-with(., 'Through')]").await;
    session
        .find_element(&format!("//input[@name='through'][@value='{}']", date_from_today(2)))
        .await;

    // The search box accepts a typo, a transliteration, a masked card number and a refund's id.
    for (booking, name) in [(&booking, "Test Johansson"), (&other, "Test Müller")] {
        session
            .patch(&format!("/bookings/{}", get_id(booking)), json!({"guest": {"name": name}}))
            .await
            .expect_status(200);
    }
    let refund = session.get_booking(&booking).await["refunds"][0].take();
    for (query, expected) in [
        ("Johanson 4242", "Test Johansson"),
        ("mueller", "Test Müller"),
        ("**** 4242", "Matches, newest first"),
        (get_id(&refund), "Test Johansson"),
    ] {
        session.open("/console").await;
        session.type_keys(&format!("{query}{ENTER}")).await;
        wait_until(
            async || session.browser.current_url().await.unwrap(),
            |url| !url.as_str().ends_with("/console"),
        )
        .await;
        session.wait_for_text(expected).await;
    }

    // On an API node that cannot reach Temporal, a refund is not said to wait for the provider.
    session
        .provider
        .inject_fault(json!({"call": "refund", "effect": "unavailable", "times": 100_000}))
        .await;
    let goodwill = json!({"amount": 100, "reason": "noise"});
    session.post_command(&other, "refunds", goodwill).prefer_wait(0).await.expect_status(202);
    let silent_temporal = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("127.0.0.1:{}", free_port().unwrap());
    let mut serve = session.stack.build_command(&["serve", "--role", "api", "--listen", &address]);
    serve.env("TEMPORAL_ADDRESS", silent_temporal.local_addr().unwrap().to_string());
    let node = Process::spawn(&mut serve, &session.stack.log_path());
    Client { url: format!("http://{address}"), ..Client::clone(&session) }.wait_until_ready().await;
    session.browser.goto(format!("http://{address}/console/in-flight")).await.unwrap();
    let page = session.wait_for_text("Waiting for Temporal, which cannot be reached").await;
    assert!(!page.contains("provider"), "{page}");
    drop(node);
    session.provider.clear_faults().await;
    session.wait_for_booking(&other, json!({"refunded": 100})).await;
    session.audit().await;
}
