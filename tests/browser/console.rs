//! The console, as a support agent uses it.

mod forms;
mod money;

use roomnight_testkit::get_id;
use serde_json::json;

use crate::session::*;

#[tokio::test]
async fn an_agent_signs_in_and_finds_a_booking_by_keyboard_on_a_phone() {
    let session = BrowserSession::start(&["--no-demo"]).await;
    let hotel = session.build_hotel().rooms(2).create().await;
    let (booking, _other) = (hotel.book(5..7).await, hotel.book(5..6).await);
    let name = json!({"guest": {"name": "Tëst <b>Caller</b> Phöne"}});
    session.patch(&format!("/bookings/{}", get_id(&booking)), name).await.expect_status(200);
    session.browser.set_window_rect(0, 0, 375, 800).await.unwrap();

    session.open("/console").await;
    session.type_keys(&format!("dev@example.com{TAB}not the password{ENTER}")).await;
    session.wait_for_text("password is wrong").await;
    session.sign_in("/console").await;
    session.type_keys(&format!("  PHONE  test {ENTER}")).await;

    let page = session.wait_for_text("Booking confirmed").await;
    assert!(
        page.contains("Tëst <b>Caller</b> Phöne") && page.contains("200.00 EUR was charged."),
        "{page}"
    );
    let overflow =
        "return document.documentElement.scrollWidth - document.documentElement.clientWidth";
    assert_eq!(session.browser.execute(overflow, []).await.unwrap().json(), 0);
    session.click("Sign out").await;
    session.wait_for_text("Sign in to").await;
    session.audit().await;
}

#[tokio::test]
async fn a_refund_that_is_double_clicked_is_sent_once() {
    let session = BrowserSession::start(&["--no-demo"]).await;
    let booking = session.build_hotel().create().await.book(5..7).await;
    session.sign_in(&format!("/console/bookings/{}", get_id(&booking))).await;

    session.click("Refund").await;
    session.fill_field("Amount", "30").await;
    session.fill_field("Reason", "The lift was out of order").await;
    session.click("Preview").await;
    session.wait_for_text("30.00 EUR will be refunded to the card ending 4242.").await;
    let confirm = session.find_element("//button[.='Confirm']").await;
    session.browser.action_chain().double_click_element(&confirm).perform().await.unwrap();

    session.wait_for_text("Refund of 30.00 EUR requested").await;
    let booking = session.wait_for_booking(&booking, json!({"refund_due": 0})).await;
    assert_eq!(booking["refunds"][0]["reason"], "The lift was out of order");
    assert_eq!(session.provider.get_totals(&booking).await.refunded, 3000);
    session.audit().await;
}

#[tokio::test]
async fn a_cancellation_shows_its_penalty_first() {
    let session = BrowserSession::start(&["--no-demo"]).await;
    let hotel = session
        .build_hotel()
        .plan_setting("cancellation", json!([{"penalty": {"nights": 1}}]))
        .create()
        .await;
    let booking = hotel.book(5..8).await;
    session.sign_in(&format!("/console/bookings/{}", get_id(&booking))).await;

    session.click("Cancel booking").await;
    session.fill_field("Reason", "The guest is ill").await;
    session.click("Preview").await;
    let page =
        session.wait_for_text("The booking will be cancelled, with a penalty of 100.00 EUR.").await;
    assert!(page.contains("200.00 EUR will be refunded to the card ending 4242."), "{page}");
    session.click("Confirm").await;

    let page = session.wait_for_text("Booking cancelled, with a penalty of 100.00 EUR").await;
    assert!(page.contains("The guest is ill"), "{page}");
    session.wait_for_booking(&booking, json!({"status": "cancelled", "refunded": 20_000})).await;
    assert!(hotel.get_counts("std").await.is_empty());
    session.audit().await;
}
