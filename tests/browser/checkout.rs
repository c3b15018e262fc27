//! The demo checkout, as a guest uses it.

mod guest_session;
mod recovery;

use roomnight_testkit::wait_until;

use crate::session::*;

async fn search_and_hold(session: &BrowserSession, destination: &str, hotel: &str) {
    session.open("/demo").await;
    session.fill_field("City or hotel", destination).await;
    session.click("Search").await;
    let found = session.wait_for_text("See rooms").await;
    assert!(found.contains(hotel) && !found.contains("Kiri Ryokan"), "{found}");
    session.click("See rooms").await;
    session.wait_for_text("Free to cancel until").await;
    session.click("Hold this room").await;
    session.wait_for_text("Your room is held").await;
}

#[tokio::test]
async fn a_guest_is_declined_passes_3d_secure_then_changes_slowly_and_cancels() {
    let session = BrowserSession::start(&[]).await;
    search_and_hold(&session, "lisbao", "Casa do Rio").await;

    session.click("Is declined").await;
    session.click("Pay").await;
    session.wait_for_text("Your card was declined").await;
    session.go_to_bank("Pay").await;
    session.click("Approve").await;
    session.wait_for_text("You are booked").await;

    session.preview_change(33).await;
    session.click("Succeeds, with a slow provider").await;
    session.click("Change the dates").await;
    session.wait_for_text("Working on it").await;
    session.click("Cancel this booking").await;
    session.click("Cancel the booking").await;
    session.wait_for_text("Your booking is cancelled").await;

    let read = async || {
        session.get("/bookings?q=guest@example.com").await.expect_status(200)["items"][0].clone()
    };
    let booking = wait_until(read, |booking| booking["refunded"] == booking["paid"]).await;
    let payments: Vec<_> =
        booking["payments"].as_array().unwrap().iter().map(|payment| &payment["status"]).collect();
    assert_eq!(payments, ["failed", "captured", "captured"]);

    let booking_url = session.browser.current_url().await.unwrap();
    session.browser.delete_all_cookies().await.unwrap();
    session.open("/demo").await;
    session.open(booking_url.path()).await;
    session.wait_for_text("There is no such page").await;
    session.audit().await;
}

#[tokio::test]
async fn a_hold_counts_down_and_then_says_that_it_has_expired() {
    let session = BrowserSession::start(&[]).await;
    search_and_hold(&session, "Pronto", "Hotel Pronto").await;

    session.wait_for_text("Pay within 0:0").await;

    let page = session.wait_for_text("Your hold has expired").await;
    assert!(!page.to_lowercase().contains("sold out"), "{page}");
    session.click("Look at these dates again").await;
    session.wait_for_text("Hold this room").await;
    session.audit().await;
}

#[tokio::test]
async fn the_demo_has_bookings_in_the_interesting_states() {
    let session = BrowserSession::start(&[]).await;
    let latest_race = async || {
        let late = session.get("/bookings?q=late").await.expect_status(200)["items"][0].clone();
        session.get(&format!("/bookings/{}/history", late["id"].as_str()?)).await.expect_status(200)
            ["summary"]
            .as_str()
            .map(str::to_owned)
    };
    wait_until(latest_race, |summary| {
        summary.as_ref().is_some_and(|it| it.contains("had been sold"))
    })
    .await;
    session.sign_in("/console").await;

    for (guest, sentence) in [
        ("changed", "1 room for 3 nights"),
        ("cancelled", "with a penalty of"),
        ("unrefunded", "could not be refunded"),
        ("disputing", "is disputed"),
        ("declined", "The card was declined"),
        ("hesitant", "3-D Secure"),
    ] {
        session.open(&format!("/console?q={guest}")).await;
        let summary = session.find_element("//*[@id='summary']").await.text().await.unwrap();
        assert!(summary.contains(sentence), "{summary}");
    }
    session.audit().await;
}
