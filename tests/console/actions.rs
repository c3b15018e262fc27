//! The console's actions on a booking. Every confirmation is sent twice, as by a double click.

use serde_json::Value;

use super::client::*;
use crate::support::*;

/// Returns the types of the events that have the agent as actor and the agent's reason as detail.
async fn list_events_with_reason(app: &TestApp, booking: &Value) -> Vec<Value> {
    let events = app.get_history(booking).await["events"].as_array().unwrap().clone();
    let given = events
        .iter()
        .filter(|event| event["actor"] == "Test Agent" && event["detail"] == "Asked on the phone");
    given.map(|event| event["type"].clone()).collect()
}

#[tokio::test]
async fn a_refund_is_previewed_and_then_sent_once() {
    let app = TestApp::start().await;
    let booking = app.build_hotel().create().await.book(5..6).await;
    let agent = ConsoleClient::create_support_user(&app, None).await;

    agent
        .preview_action(&booking, "refund", &[("amount", "100.01")])
        .await
        .assert_html_contains("At most 100.00 EUR can");
    agent
        .preview_action(&booking, "refund", &[("amount", "1,000")])
        .await
        .assert_html_contains("Amount: must be like");
    let form = agent.open_booking(&booking, "/refund").await;
    agent
        .submit(&form, &[("amount", "5"), ("reason", " ")])
        .await
        .assert_html_contains("Reason: must not be empty");
    let preview = agent.preview_action(&booking, "refund", &[("amount", "30,50")]).await;
    preview
        .assert_html_contains("30.50 EUR will be refunded")
        .assert_html_contains("card ending 4242");
    assert_eq!(app.get_booking(&booking).await["refunds"], json!([]));

    agent.confirm(&preview, &[]).await;

    app.wait_for_booking(&booking, json!({"refunded": 3050, "refund_due": 0})).await;
    assert_eq!(app.provider.get_totals(&booking).await.refunded, 3050);
    assert_eq!(
        list_events_with_reason(&app, &booking).await,
        ["booking.credited", "refund.requested"]
    );
    app.audit().await;
}

#[tokio::test]
async fn a_cancellation_takes_the_rooms_ticked_and_no_more_than_the_penalty_shown() {
    let app = TestApp::start().await;
    let hotel = app
        .build_hotel()
        .rooms(2)
        .plan_setting("cancellation", json!([{"penalty": {"percent": "25"}}]))
        .create()
        .await;
    let quote = hotel
        .request_quote(5..6, json!({"rooms": [Hotel::build_room("std"), Hotel::build_room("std")]}))
        .await
        .expect_status(201);
    let booking = app.pay(&quote, "visa").prefer_wait(60).await.expect_status(201);
    let agent = ConsoleClient::create_support_user(&app, None).await;

    let one =
        agent.preview_action(&booking, "cancel", &[("room", get_id(&booking["rooms"][1]))]).await;
    one.assert_html_contains("Room 2 (std, Flex) will be cancelled, with a penalty of 25.00 EUR.")
        .assert_html_contains("75.00 EUR will be refunded to the card ending 4242.");
    // The digest of a preview that showed no penalty does not confirm this request.
    let waived = [("room", get_id(&booking["rooms"][1])), ("terms", "waive")];
    let waived = agent.preview_action(&booking, "cancel", &waived).await;
    agent
        .confirm(&waived, &[("terms", "sold")])
        .await
        .assert_html_contains("Check this new preview");
    agent.confirm(&one, &[]).await;
    app.wait_for_booking(&booking, json!({"status": "confirmed", "refunded": 7500})).await;

    let rest = agent.preview_action(&booking, "cancel", &[("terms", "waive")]).await;
    agent.confirm(rest.assert_html_contains("100.00 EUR will be refunded"), &[]).await;

    app.wait_for_booking(&booking, json!({"status": "cancelled", "refunded": 17_500})).await;
    assert_eq!(list_events_with_reason(&app, &booking).await, ["cancellation.requested"; 2]);
    app.audit().await;
}

#[tokio::test]
async fn a_change_charges_what_its_preview_said() {
    let app = TestApp::start().await;
    let city_tax =
        json!([{"code": "city", "amount": 400, "per": "adult_night", "collect": "hotel"}]);
    let hotel = app.build_hotel().setting("taxes", city_tax).create().await;
    let (booking, _taken) = (hotel.book(5..6).await, hotel.hold(7..8).await);
    let agent = ConsoleClient::create_support_user(&app, None).await;

    agent
        .preview_action(&booking, "change", &[])
        .await
        .assert_html_contains("the stay as it is now");
    agent
        .preview_action(&booking, "change", &[("check_out", &date_from_today(8))])
        .await
        .assert_html_contains("No room is left");
    let preview_with_card = async |token| {
        agent
            .preview_action(
                &booking,
                "change",
                &[("check_out", &date_from_today(7)), ("card_token", token)],
            )
            .await
    };
    preview_with_card("")
        .await
        .assert_html_contains("Card token: is required to charge 100.00 EUR");
    preview_with_card("4242424242424242").await.assert_html_contains("never a card number");
    // This console has no key for the provider, so it cannot read the card's digits.
    let preview = preview_with_card("pm_card_visa").await;
    preview.assert_html_contains(
        "100.00 EUR will be charged to the card with the token pm_card_visa.",
    );
    agent.confirm(&preview, &[]).await;

    app.wait_for_booking(
        &booking,
        json!({"check_out": date_from_today(7), "paid": 20_000, "version": 2}),
    )
    .await;
    agent
        .open_booking(&booking, "")
        .await
        .assert_html_contains("Tax city, paid at the hotel")
        .assert_html_contains("16.00 EUR");
    assert_eq!(list_events_with_reason(&app, &booking).await, ["booking.noted"]);
    app.audit().await;
}

#[tokio::test]
async fn a_failed_refund_is_a_case_until_it_is_settled() {
    let app = TestApp::start().await;
    let booking = app
        .pay(&app.build_hotel().create().await.quote(5..6).await, "refundFail")
        .prefer_wait(60)
        .await
        .expect_status(201);
    let agent = ConsoleClient::create_support_user(&app, None).await;
    let fail = async || {
        app.wait_until_idle().await;
        app.provider.advance_clock(1).await;
        wait_until(
            async || app.get_booking(&booking).await["refunds"][0].clone(),
            |refund| refund["status"] == "failed",
        )
        .await
    };
    app.cancel(&booking).prefer_wait(60).await.expect_status(200);
    let refund = fail().await;
    agent
        .open("/console/cases")
        .await
        .assert_html_contains("Refund failed")
        .assert_html_contains(get_id(&booking));
    agent
        .open_booking(&booking, "")
        .await
        .assert_html_contains("100.00 EUR could not be refunded, and is still owed to the guest.");

    let retry = agent
        .preview_action(&booking, &format!("retry-refund?refund={}", get_id(&refund)), &[])
        .await;
    agent.confirm(retry.assert_html_contains("refunded to the card ending 5126"), &[]).await;
    fail().await;
    let settle = format!("settle-refund?refund={}", get_id(&refund));
    agent
        .confirm(
            &agent.preview_action(&booking, &settle, &[("reference", "transfer 1")]).await,
            &[],
        )
        .await;

    assert_eq!(app.provider.get_objects(&booking).await["refunds"].as_array().unwrap().len(), 2);
    assert_eq!(app.get_booking(&booking).await["refunded"], 10_000);
    assert_eq!(list_events_with_reason(&app, &booking).await, ["booking.noted"; 2]);
    agent.open("/console/cases").await.assert_html_contains("No case is open");
    app.audit().await;
}

#[tokio::test]
async fn a_lost_dispute_is_credited_in_part_and_its_case_stays_open_until_the_rest_is() {
    let app = TestApp::start().await;
    let booking = app
        .pay(&app.build_hotel().create().await.quote(5..6).await, "createDispute")
        .prefer_wait(60)
        .await
        .expect_status(201);
    let agent = ConsoleClient::create_support_user(&app, None).await;
    let open_case = async |kind: &str| {
        let first = async || app.get("/cases").await.expect_status(200)["items"][0].clone();
        wait_until(first, |case| case["type"] == kind).await
    };
    app.provider.close_dispute(&json!({"id": open_case("dispute").await["subject"]}), "lost").await;
    let case = open_case("dispute_lost").await;

    agent
        .preview_action(&booking, "credit", &[("amount", "101")])
        .await
        .assert_html_contains("at most 100.00 EUR");
    agent.confirm(&agent.preview_action(&booking, "credit", &[("amount", "40")]).await, &[]).await;
    let note = agent.open("/console/account").await.fill_form(&[("note", "Invoiced the rest")]);
    agent
        .post(&format!("/console/cases/{}/resolve", get_id(&case)), &note)
        .await
        .assert_html_contains("cannot be resolved while 60.00 EUR is owed by the guest")
        .assert_html_contains("Invoiced the rest");

    agent.confirm(&agent.preview_action(&booking, "credit", &[("amount", "60")]).await, &[]).await;
    agent.open("/console/cases").await.assert_html_contains("No case is open");
    app.audit().await;
}

#[tokio::test]
async fn a_guest_is_renamed_and_a_waiting_payment_released() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let booking = app
        .pay(&hotel.hold(5..6).await, "threeDSecure2Required")
        .prefer_wait(60)
        .await
        .expect_status(202);
    let agent = ConsoleClient::create_support_user(&app, None).await;
    agent
        .open("/console/in-flight")
        .await
        .assert_html_contains("Waiting for the guest to complete 3-D Secure");

    let edit = agent.preview_action(&booking, "guest", &[("name", "Renamed Guest")]).await;
    agent.confirm(edit.assert_html_contains("Renamed Guest, in place of Test Guest"), &[]).await;
    let release = agent.preview_action(&booking, "release", &[]).await;
    agent
        .confirm(&release, &[])
        .await
        .assert_html_contains("The hold was released by Test Agent. Nothing was charged.");

    agent.open("/console?q=renamed").await.assert_html_contains("Released");
    agent.open("/console?q=test").await.assert_html_contains("No booking matches");
    assert_eq!(list_events_with_reason(&app, &booking).await, ["booking.noted"; 2]);
    app.wait_until_idle().await;
    agent.open("/console/in-flight").await.assert_html_contains("Nothing is in flight");
    app.audit().await;
}

#[tokio::test]
async fn confirming_a_cancellation_after_the_guest_has_cancelled_says_that_nothing_was_done() {
    let app = TestApp::start().await;
    let booking = app.build_hotel().create().await.book(5..6).await;
    let agent = ConsoleClient::create_support_user(&app, None).await;
    let preview = agent.preview_action(&booking, "cancel", &[("terms", "waive")]).await;

    app.cancel(&booking).prefer_wait(60).await.expect_status(200);

    agent
        .confirm(&preview, &[])
        .await
        .assert_html_contains("Nothing was done: the booking has changed");
    app.audit().await;
}

#[tokio::test]
async fn a_refused_refund_is_said_to_be_owed_and_a_lost_dispute_pays_it_once() {
    let app = TestApp::start().await;
    let quote = app.build_hotel().create().await.quote(5..6).await;
    let booking = app.pay(&quote, "createDispute").prefer_wait(60).await.expect_status(201);
    let agent = ConsoleClient::create_support_user(&app, None).await;
    // A dispute that is recorded after the preview makes the preview stale.
    let list_cases = async || app.get("/cases").await.expect_status(200)["items"].take();
    wait_until(list_cases, |cases| cases[0]["type"] == "dispute").await;

    let preview = agent.preview_action(&booking, "refund", &[("amount", "100")]).await;
    agent
        .confirm(&preview, &[])
        .await
        .assert_html_contains("It is still owed: wait for the dispute");
    app.provider
        .close_dispute(&app.provider.get_objects(&booking).await["disputes"][0], "lost")
        .await;
    app.wait_for_booking(&booking, json!({"refunded": 10_000, "refund_due": 0})).await;

    let summary = app.get_history(&booking).await["summary"].to_string();
    assert!(
        summary.contains("100.00 EUR was taken back") && !summary.contains("has been refunded"),
        "{summary}"
    );
    app.audit().await;
}

#[tokio::test]
async fn a_phone_number_can_be_removed() {
    let app = TestApp::start().await;
    let booking = app.build_hotel().create().await.book(5..6).await;
    let edit =
        |guest| app.patch(&format!("/bookings/{}", get_id(&booking)), json!({"guest": guest}));
    edit(json!({"phone": "555 0100"})).await.expect_status(200);
    assert_eq!(
        edit(json!({"name": "Other Guest"})).await.expect_status(200)["guest"]["phone"],
        "555 0100"
    );
    let agent = ConsoleClient::create_support_user(&app, None).await;

    agent.confirm(&agent.preview_action(&booking, "guest", &[("phone", "")]).await, &[]).await;

    assert_eq!(app.get_booking(&booking).await["guest"]["phone"], Value::Null);
    app.audit().await;
}

#[tokio::test]
async fn a_preview_saves_nothing_and_meets_the_inventory_check_of_the_real_save() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    hotel.add_room_type("suite", 1, 20_000).await;
    hotel.put("rooms/201", json!({"room_types": ["suite"]})).await.expect_status(201);
    let booking = hotel.book(5..6).await;
    let agent = ConsoleClient::create_support_user(&app, None).await;
    let field = format!("physical_room:{}", get_id(&booking["rooms"][0]));
    let upgrade = [(field.as_str(), "201"), ("upgrade", "yes")];
    let before =
        (app.get_booking(&booking).await, app.get_history(&booking).await["events"].take());

    for action in ["assign", "cancel", "note"] {
        agent
            .preview_action(&booking, action, &upgrade)
            .await
            .assert_html_contains("value=\"confirm\"");
    }
    let suite = hotel
        .request_quote(5..6, json!({"rooms": [Hotel::build_room("suite")]}))
        .await
        .expect_status(201);
    app.hold_quote(&suite).await.expect_status(201);
    agent
        .preview_action(&booking, "assign", &upgrade)
        .await
        .assert_html_contains("No room is left");

    assert_eq!(
        (app.get_booking(&booking).await, app.get_history(&booking).await["events"].take()),
        before
    );
    app.audit().await;
}

#[tokio::test]
async fn one_form_refunds_once_and_a_second_form_sees_the_first_refund() {
    let app = TestApp::start().await;
    let booking = app.build_hotel().create().await.book(5..6).await;
    let agent = ConsoleClient::create_support_user(&app, None).await;
    let form = agent.open_booking(&booking, "/refund").await;
    let submit = async |amount| {
        agent.submit(&form, &[("amount", amount), ("reason", "Noise"), ("step", "preview")]).await
    };
    let second_preview = agent.preview_action(&booking, "refund", &[("amount", "30")]).await;

    agent.confirm(&submit("30").await, &[]).await;

    submit("30").await.assert_html_contains("nothing was done a second time");
    submit("20")
        .await
        .assert_html_contains("This form has already been confirmed")
        .assert_html_contains("value=\"20\"");
    agent
        .confirm(&second_preview, &[])
        .await
        .assert_html_contains("Check this new preview")
        .assert_html_contains("A refund of 30.00 EUR");
    app.wait_until_idle().await;
    assert_eq!(app.provider.get_totals(&booking).await.refunded, 3000);
    app.audit().await;
}

#[tokio::test]
async fn the_preview_of_an_extension_says_whether_the_guest_keeps_their_room() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(2).create().await;
    hotel.put("rooms/101", json!({"room_types": ["std"]})).await.expect_status(201);
    let (booking, later) = (hotel.book(5..6).await, hotel.book(7..8).await);
    for booking in [&booking, &later] {
        app.post_command(booking, "assignments", json!({})).await.expect_status(200);
    }
    let agent = ConsoleClient::create_support_user(&app, None).await;
    let extend_to = async |check_out| {
        let fields = [("check_out", &*date_from_today(check_out)), ("card_token", "pm_card_visa")];
        agent.preview_action(&booking, "change", &fields).await
    };

    assert!(
        !extend_to(7).await.assert_html_contains("Room 101 from").html.contains("no room from")
    );
    let preview = extend_to(8).await;

    agent
        .confirm(preview.assert_html_contains("; no room from"), &[])
        .await
        .assert_html_contains("; no room from");
    assert_eq!(
        app.get_booking(&booking).await["rooms"][0]["assignments"][0]["through"],
        date_from_today(6)
    );
    app.audit().await;
}
