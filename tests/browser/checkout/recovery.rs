//! The checkout lets a guest recover from every error, and shows each charge or refund beforehand.

use roomnight_testkit::{Hotel, PaymentTotals, date_from_today, get_id, wait_until};
use serde_json::json;
use sqlx::{Connection, PgConnection};

use crate::session::*;

async fn execute_sql(session: &BrowserSession, statement: &'static str) {
    let mut database = PgConnection::connect(&session.stack.env["DATABASE_URL"]).await.unwrap();
    sqlx::raw_sql(statement).execute(&mut database).await.unwrap();
}

#[tokio::test]
async fn a_guest_goes_on_after_typos_a_lost_room_and_provider_faults() {
    let session = BrowserSession::start(&[]).await;
    let hotel = session.build_hotel().setting("city", "Porto").create().await;
    hotel.add_room_type("suite", 1, 25_000).await;
    session.build_hotel().setting("city", "Porto").setting("name", "Next Door").create().await;
    let search = format!(
        "/search?city=Porto&adults=2&check_in={}&check_out={}",
        date_from_today(10),
        date_from_today(12)
    );
    wait_until(
        async || session.get(&search).await.expect_status(200),
        |found| found["items"][1].is_object(),
    )
    .await;

    session.open("/demo").await;
    session.fill_field("City or hotel", "Porto").await;
    session.set_date("check_out", &date_from_today(29)).await;
    session.click_and_wait("Search").await;
    let page = session.check_page("search-reversed", &["Check-out must be after check-in."]).await;
    assert!(!page.contains("check_out") && !page.contains("No hotel"), "{page}");
    assert_eq!(
        [session.get_field_value("City").await, session.get_field_value("Check-out").await],
        ["Porto", &date_from_today(29)]
    );
    session.open_rooms(&hotel, -3..2).await;
    session.check_page("rooms-past", &["That check-in date has passed.", "Look again"]).await;

    session.open_rooms(&hotel, 10..12).await;
    hotel.hold(10..12).await;
    session.click_and_wait("Hold this room").await;
    let expected = [
        "Someone else has just taken that room.",
        "Other rooms\nsuite, ",
        "500.00 EUR",
        "Other dates\nstd, ",
        "Hotels nearby\nNext Door, Porto",
    ];
    session.check_page("room-lost", &expected).await;
    session.click_and_wait("Next Door").await;
    session.click_and_wait("Hold this room").await;

    session.fill_field("Name", " ").await;
    session.fill_field("E-mail address", "ana@example.com").await;
    session.click_and_wait("Pay 200.00 EUR").await;
    session
        .check_page("name-empty", &["Please enter your name", "Your room is held", "Next Door"])
        .await;
    assert_eq!(session.get_field_value("E-mail").await, "ana@example.com");
    session.fill_field("Name", "Ana").await;
    session.fill_field("E-mail address", "ana.example.com").await;
    session.click_and_wait("Pay").await;
    session.wait_for_text("Please enter an e-mail address").await;
    session.fill_field("E-mail address", "ana@example.com").await;

    let add_backlog =
        "INSERT INTO provider_backlogs VALUES (gen_random_uuid(), 40000000, 1000000, 'infinity')";
    execute_sql(&session, add_backlog).await;
    session.click_and_wait("Pay").await;
    let expected = [
        "Our payment service is busy, so nothing was charged. Please try again in ",
        " seconds.",
        "Your room is held",
    ];
    session.check_page("provider-busy", &expected).await;
    assert_eq!(session.get_field_value("Name").await, "Ana");
    execute_sql(&session, "DELETE FROM provider_backlogs WHERE expires_at = 'infinity'").await;

    let url = session.browser.current_url().await.unwrap();
    let booking = json!({"id": url.path().rsplit('/').next()});
    session
        .provider
        .inject_fault(
            json!({"call": "confirm", "effect": "account_error", "booking_id": get_id(&booking)}),
        )
        .await;
    // The API caches the backlog briefly, so the guest may have to try again, as the page says.
    let pay = async || {
        session.click_and_wait("Pay").await;
        session.wait_for_text("Your room is held").await
    };
    wait_until(pay, |page| !page.contains("is busy")).await;
    let page = session.check_page("provider-fault", &["Nothing is wrong with your card"]).await;
    assert!(!page.contains("was declined"), "{page}");
    session.click_and_wait("Pay").await;
    session.wait_for_text("You are booked").await;

    session.preview_change(9).await;
    session
        .check_page("change-reversed", &["Check-out must be after check-in.", "See the new price"])
        .await;
    session.preview_change(13).await;
    for _ in 0..3 {
        let quote =
            session.quote_change(&booking, Hotel::build_dates(10..13)).await.expect_status(201);
        session
            .modify(&booking, &quote, "visa_chargeDeclined")
            .prefer_wait(60)
            .await
            .expect_status(402);
    }
    session.click("Is declined").await;
    session.click_and_wait("Change the dates").await;
    session
        .check_page(
            "change-declined",
            &["Your card was declined", "100.00 EUR will be charged now"],
        )
        .await;
    session.click("Is declined").await;
    session.click_and_wait("Change the dates").await;
    session
        .check_page(
            "too-many-declines",
            &["Too many cards have been declined", "Back to your booking"],
        )
        .await;
    session.preview_change(11).await;
    session.wait_for_text("100.00 EUR will be refunded").await;

    // The site has no wording of its own for RESTRICTION_VIOLATED.
    session.open_rooms(&hotel, 20..21).await;
    hotel
        .update_calendar("rates", 20..21, json!({"rate_plan": "flex", "stop_sell": true}))
        .await
        .expect_status(200);
    session.click_and_wait("Hold this room").await;
    let alert = session.find_element("//*[@role='alert']").await.text().await.unwrap();
    assert_eq!(alert, format!("Std on flex, {}: the night is not on sale.", date_from_today(20)));
    session.wait_for_text("Hold this room").await;
    session.audit().await;
}

#[tokio::test]
async fn a_guest_who_leaves_3d_secure_goes_on_and_pays_once() {
    let session = BrowserSession::start(&[]).await;
    let hotel = session.build_hotel().setting("city", "Porto").create().await;

    let given_up = session.hold_room(&hotel, 5..7).await;
    session.go_to_bank("Pay").await;
    session.browser.back().await.unwrap();
    session.click_and_wait("Give up the room").await;
    session.check_page("released", &["The room is no longer held"]).await;
    session.wait_for_booking(&given_up, json!({"status": "released"})).await;

    let other_card = session.hold_room(&hotel, 5..7).await;
    session.go_to_bank("Pay").await;
    session.browser.back().await.unwrap();
    session.click("Succeeds").await;
    session.click_and_wait("Pay").await;
    session.wait_for_text("You are booked").await;

    let abandoned = session.hold_room(&hotel, 10..12).await;
    session.provider.inject_fault(json!({"call": "cancel", "effect": "unavailable", "times": 10_000, "booking_id": get_id(&abandoned)})).await;
    session.go_to_bank("Pay").await;
    let bank_tab = session.browser.window().await.unwrap();
    session.browser.switch_to_window(session.browser.new_tab().await.unwrap()).await.unwrap();
    session.open(&format!("/demo/bookings/{}", get_id(&abandoned))).await;
    session
        .check_page("bank-waiting", &["use another card", "Give up the room", "Pay 200.00 EUR"])
        .await;
    session
        .open(&format!(
            "/demo/search?place=Porto&check_in={}&check_out={}&adults=2",
            date_from_today(10),
            date_from_today(12)
        ))
        .await;
    let page = session
        .check_page("search-own-hold", &["We are holding a room for you at Test Hotel"])
        .await;
    assert!(!page.contains("No hotel"), "{page}");
    session.click_and_wait("Choose again at this hotel").await;
    assert!(!session.wait_for_text("Hold this room").await.contains("Sold out"));
    let booking = session.book_room(&hotel, 10..12, "Pay").await;
    session.browser.switch_to_window(bank_tab).await.unwrap();
    session.click("Approve").await;
    session.wait_for_text("The room is no longer held").await;
    session.provider.clear_faults().await;
    for (booking, captured) in
        [(&given_up, 0), (&other_card, 20_000), (&abandoned, 0), (&booking, 20_000)]
    {
        let expected = PaymentTotals { captured, ..PaymentTotals::default() };
        wait_until(async || session.provider.get_totals(booking).await, |money| *money == expected)
            .await;
    }

    let path = format!("/demo/bookings/{}", get_id(&booking));
    session.open(&path).await;
    session.preview_change(13).await;
    session.go_to_bank("Change the dates").await;
    session.open(&path).await;
    session
        .check_page(
            "change-waiting",
            &["Your bank has not approved your change", "See the new price"],
        )
        .await;
    let expire = "WITH expired AS (
            UPDATE operations SET deadline = now() WHERE state = 'open' AND job ->> 'type' = 'modification' AND waiting
            RETURNING booking_id
        )
        UPDATE bookings SET revision = revision + 1, lapses_at = now() WHERE id IN (SELECT booking_id FROM expired)";
    execute_sql(&session, expire).await;
    assert!(
        session.wait_for_mail(&booking, "Not changed").await.contains("You have not been charged")
    );
    session.open(&path).await;
    session.check_page("change-expired", &["Your dates have not changed. The time ran out"]).await;
    session.audit().await;
}

#[tokio::test]
async fn a_guest_sees_each_movement_of_money_and_returns_by_the_mailed_link() {
    let session = BrowserSession::start(&[]).await;
    let tiers =
        |percent: &str| json!([{"days_before": 7, "at": "18:00", "penalty": {"percent": percent}}]);
    let prepaid = session.build_hotel().plan_setting("cancellation", tiers("100")).create().await;
    let terms = json!({"type": "pay_at_hotel", "balance": "check_in"});
    let pay_later = session
        .build_hotel()
        .plan_setting("cancellation", tiers("30"))
        .plan_setting("payment", terms)
        .create()
        .await;

    let shortened = session.book_room(&prepaid, 5..8, "Pay 300.00 EUR").await;
    session.preview_change(6).await;
    let expected = [
        "New price\n100.00 EUR",
        "Fee for the nights given up\n200.00 EUR",
        "Nothing will be charged or refunded",
    ];
    session.check_page("change-fee", &expected).await;
    session.click_and_wait("Change the dates").await;
    session.wait_for_text("Fee\n200.00 EUR").await;
    session
        .wait_for_booking(
            &shortened,
            json!({"total": 10_000, "penalty": 20_000, "paid": 30_000, "refunds": []}),
        )
        .await;

    let doubled = session.hold_room(&pay_later, 5..7).await;
    session
        .check_page("hold-pay-later", &["200.00 EUR will be charged to your card at check-in"])
        .await;
    session.click_and_wait("Book now").await;
    session.wait_for_text("You are booked").await;
    session.preview_change(9).await;
    let at_check_in = "400.00 EUR will be charged to your card ending 4242 at check-in";
    session.check_page("change-pay-later", &[at_check_in]).await;
    session.click_and_wait("Change the dates").await;
    session.check_page("booked-pay-later", &["You are booked", at_check_in]).await;

    let mail = session.wait_for_mail(&doubled, "Changed").await;
    let (_, link) = mail.trim().split_once("Your booking: ").unwrap();
    let (_, token) = link.split_once("?token=").unwrap();
    session.browser.cdp().send_raw("Network.clearBrowserCookies", json!({})).await.unwrap();
    for (booking, token) in [(&doubled, &*"0".repeat(32)), (&shortened, token)] {
        session.open(&format!("/demo/bookings/{}/open?token={token}", get_id(booking))).await;
        session
            .check_page(
                "not-found",
                &["There is no such page", "follow the link in our latest mail"],
            )
            .await;
    }
    session.browser.goto(link).await.unwrap();
    assert_eq!(session.browser.current_url().await.unwrap().query(), None);
    session.click_and_wait("Cancel this booking").await;
    session
        .check_page("cancel-late", &["120.00 EUR will be charged now to your card ending 4242"])
        .await;
    session.click_and_wait("Cancel the booking").await;
    session.wait_for_text("Your booking is cancelled").await;
    session.wait_for_booking(&doubled, json!({"paid": 12_000, "balance_due": 0})).await;

    // The site has no test card whose refund fails, so its hold is paid through the API.
    let unrefunded = session.hold_room(&prepaid, 20..22).await;
    session.pay(&unrefunded, "refundFail").prefer_wait(60).await.expect_status(201);
    session.browser.refresh().await.unwrap();
    session.click_and_wait("Cancel this booking").await;
    session.wait_for_text("200.00 EUR will be refunded").await;
    session.click_and_wait("Cancel the booking").await;
    session.wait_for_booking(&unrefunded, json!({"refunded": 20_000})).await;
    session.provider.advance_clock(60).await;
    assert!(
        session
            .wait_for_mail(&unrefunded, "Refund failed")
            .await
            .contains("We still owe it to you")
    );
    session.browser.refresh().await.unwrap();
    session
        .check_page("refund-failed", &["The refund of 200.00 EUR could not be made to your card"])
        .await;
    session.audit().await;
}
