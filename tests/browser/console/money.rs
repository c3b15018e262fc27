//! The console moves the money that its preview showed, and its banner gives the real result.

use roomnight_testkit::{Hotel, PaymentTotals, get_id, wait_until};
use serde_json::{Value, json};

use crate::session::*;

const REASON: (&str, &str) = ("Reason", "Asked on the phone");

async fn create_pay_at_hotel(session: &BrowserSession, balance: &str) -> Hotel {
    let hotel = session.build_hotel().rooms(5).price(12_000);
    hotel
        .plan_setting("payment", json!({"type": "pay_at_hotel", "balance": balance}))
        .plan_setting("cancellation", json!([{"penalty": {"nights": 1}}]))
        .create()
        .await
}

async fn book_with_card(session: &BrowserSession, quote: &Value, card: &str) -> Value {
    session.pay(quote, card).prefer_wait(60).await.expect_status(201)
}

async fn wait_until_refund_fails(session: &BrowserSession, booking: &Value) -> Value {
    let read_refund = async || session.get_booking(booking).await["refunds"][0].clone();
    wait_until(read_refund, |refund| refund["status"] == "failed").await
}

#[tokio::test]
async fn payments_use_the_card_or_the_cash_that_the_preview_names() {
    let session = BrowserSession::start(&["--no-demo"]).await;
    let (at_desk, at_check_in) = tokio::join!(
        create_pay_at_hotel(&session, "desk"),
        create_pay_at_hotel(&session, "check_in")
    );
    session.sign_in("/console").await;

    // A card or a receipt that "Paid by" does not use is refused, and stays in the form.
    let booking = at_desk.book(5..7).await;
    session
        .preview_action(&booking, "Take payment", &[("Amount", "50"), ("Reference", "till 7")])
        .await;
    session.wait_for_text("Reference: is used only if Paid by is “Cash").await;
    assert_eq!(session.get_field_value("Reference").await, "till 7");
    session.submit(&[("Reference", ""), ("Card token", "pm_card_pendingRefund")], "Preview").await;
    session.wait_for_text("Card token: is used only if Paid by is “Another card”").await;
    session.select_option("Paid by", "Another card").await;
    session.submit(&[("Card token", "pm_unknown")], "Preview").await;
    session.wait_for_text("Card token: the provider has no such card").await;
    session.submit(&[("Card token", "pm_card_pendingRefund")], "Preview").await;
    session.wait_for_text("50.00 EUR will be charged to the card ending 7726.").await;
    session.confirm("Done.").await;
    assert_eq!(session.get_booking(&booking).await["payments"][0]["last4"], "7726");

    session.put("/exchange-rates/EUR/USD", json!({"rate": "1.1"})).await.expect_status(201);
    session
        .preview_action(&booking, "Take payment", &[("Amount", "10"), ("Currency paid", "usd")])
        .await;
    session
        .wait_for_text("10.00 EUR (11.00 USD at 1.1) will be charged to the card ending 4242.")
        .await;

    // A late cancellation takes its penalty from the saved card.
    let booking = at_desk.book(5..7).await;
    session.preview_action(&booking, "Cancel booking", &[REASON]).await;
    let page = session.wait_for_text("120.00 EUR will be charged to the card ending 4242.").await;
    assert!(page.contains("Still owed by the guest\n0.00 EUR"), "{page}");
    session.confirm("Booking cancelled").await;
    session.wait_for_booking(&booking, json!({"paid": 12_000, "balance_due": 0})).await;

    // The saved card is declined at check-in, and the guest pays in cash.
    let booking =
        book_with_card(&session, &at_check_in.quote(0..3).await, "chargeCustomerFail").await;
    session.wait_for_booking(&booking, json!({"status": "confirmed"})).await;
    let read_cases = async || session.get("/cases").await.expect_status(200)["items"].take();
    wait_until(read_cases, |cases| cases[0]["type"] == "card_failed").await;
    session.preview_action(&booking, "Check in", &[]).await;
    session.wait_for_text("360.00 EUR will be charged to the card ending 0341.").await;
    let page = session.confirm("Recorded, but the card was declined (generic decline).").await;
    assert!(page.contains("360.00 EUR is still to be paid") && !page.contains("Done."), "{page}");
    session.open("/console/cases").await;
    let page = session.wait_for_text("It stays open while the money is owed.").await;
    assert!(page.contains("Test Hotel") && !page.contains('_'), "{page}");
    session.click("Take payment").await;
    session.select_option("Paid by", "Cash").await;
    session.submit(&[("Reference", "till 8")], "Preview").await;
    let page = session.confirm("360.00 EUR was paid at the desk. Paid in full.").await;
    assert!(!page.contains("did not go through"), "{page}");

    // That guest leaves early, and the cash goes back by hand.
    session.click("Check out").await;
    session.click("Preview").await;
    session.wait_for_text("Hand back 240.00 EUR in cash").await;
    let page = session.confirm("Recorded. Hand back 240.00 EUR in cash").await;
    assert!(
        !page.contains("Retry refund") && !page.contains("Refund of 240.00 EUR failed"),
        "{page}"
    );
    assert!(page.contains("240.00 EUR is to be handed back to the guest."), "{page}");
    session.click("Settle refund").await;
    session.submit(&[("Reference", "till 9"), REASON], "Preview").await;
    session.confirm("240.00 EUR has been refunded.").await;

    // A price increase is declined on the saved card, and another card replaces the saved card.
    let deposit = session
        .build_hotel()
        .plan_setting("payment", json!({"type": "pay_at_hotel"}))
        .create()
        .await;
    deposit.put("rate-plans/now", json!({"name": "Prepaid"})).await.expect_status(201);
    deposit
        .update_calendar("rates", 0..30, json!({"rate_plan": "now", "amount": 15_000}))
        .await
        .expect_status(200);
    let booking = book_with_card(&session, &deposit.quote(5..6).await, "chargeCustomerFail").await;
    session.open_booking(&booking).await;
    session.click("Change stay").await;
    session.select_option("Rate plan", "Prepaid").await;
    session.submit(&[REASON], "Preview").await;
    session.wait_for_text("150.00 EUR will be charged to the card ending 0341.").await;
    session
        .confirm("The card was declined (generic decline). Nothing was charged or changed.")
        .await;
    session.click("Replace the saved card").await;
    session.submit(&[("Card token", "pm_card_visa")], "Preview").await;
    let page = session.wait_for_text("150.00 EUR will be charged to the card ending 4242.").await;
    assert!(page.contains("The card ending 4242 will be the saved card."), "{page}");
    session.confirm("Done.").await;
    session
        .wait_for_booking(&booking, json!({"paid": 15_000, "saved_card": {"last4": "4242"}}))
        .await;
    session.audit().await;
}

#[tokio::test]
async fn a_refund_is_paid_once_and_its_case_stays_open_until_then() {
    let session = BrowserSession::start(&["--no-demo"]).await;
    let hotel = session.build_hotel().rooms(5).price(12_000).create().await;
    session.sign_in("/console").await;

    // Back and reload send the preview's request again, under the same key.
    let booking = book_with_card(&session, &hotel.quote(5..7).await, "pendingRefund").await;
    session.preview_action(&booking, "Refund", &[("Amount", "30"), REASON]).await;
    session.confirm("Refund of 30.00 EUR requested").await;
    session.browser.back().await.unwrap();
    session.browser.refresh().await.unwrap();
    session
        .wait_for_text("This form had already been confirmed, so nothing was done a second time.")
        .await;
    session.click("Refund").await;
    let page = session.wait_for_text("is pending. Do not refund it again.").await;
    assert!(page.contains("A refund of 30.00 EUR"), "{page}");
    assert_eq!(
        session.provider.get_objects(&booking).await["refunds"].as_array().unwrap().len(),
        1
    );

    // A failed refund's case offers what settles it, and cannot be resolved with a note.
    let booking = book_with_card(&session, &hotel.quote(5..7).await, "refundFail").await;
    session.cancel(&booking).prefer_wait(60).await.expect_status(200);
    session.wait_for_booking(&booking, json!({"refunded": 24_000})).await;
    session.provider.advance_clock(86_400).await;
    wait_until_refund_fails(&session, &booking).await;
    session.open("/console/cases").await;
    let page = session.wait_for_text("A refund of 240.00 EUR failed").await;
    assert!(page.contains("Retry refund") && !page.contains("Resolve by hand"), "{page}");
    assert!(page.contains("Test Hotel") && !page.contains('_'), "{page}");
    session.click("Settle refund").await;
    session.submit(&[("Reference", "paid by transfer"), REASON], "Preview").await;
    let page = session.confirm("Paid another way").await;
    assert!(!page.contains("Retry refund") && !page.contains("Open case"), "{page}");
    assert_eq!(
        session.provider.get_totals(&booking).await,
        PaymentTotals { captured: 24_000, refunded: 0, open: 0 }
    );

    // The provider refuses a cancellation's refund during a dispute, which then pays the guest.
    let booking = book_with_card(&session, &hotel.quote(5..7).await, "createDispute").await;
    let cases_path = format!("/cases?booking_id={}", get_id(&booking));
    let read_cases = async || session.get(&cases_path).await.expect_status(200)["items"].take();
    let cases = wait_until(read_cases, |cases| cases[0]["type"] == "dispute").await;
    session.preview_action(&booking, "Cancel booking", &[REASON]).await;
    session
        .wait_for_text("cannot be refunded to the card ending 0259 while that payment is disputed")
        .await;
    let page =
        session.confirm("Recorded, but the provider refused the refund of 240.00 EUR.").await;
    assert!(!page.contains("Done.") && !page.contains("Settle refund"), "{page}");
    let refund = wait_until_refund_fails(&session, &booking).await;
    let settle_path =
        format!("/console/bookings/{}/settle-refund?refund={}", get_id(&booking), get_id(&refund));
    session.open(&settle_path).await;
    session.submit(&[("Reference", "paid by transfer"), REASON], "Preview").await;
    session.wait_for_text("The refund cannot be settled until the dispute ends").await;
    session.provider.close_dispute(&json!({"id": cases[0]["subject"]}), "lost").await;
    session
        .wait_for_booking(&booking, json!({"refunded": 24_000, "refund_due": 0, "balance_due": 0}))
        .await;
    session.audit().await;
}
