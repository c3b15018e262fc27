//! The console's pages for physical rooms and the calendar.

use roomnight_testkit::{Hotel, date_from_today, get_id};
use serde_json::json;

use crate::session::*;

async fn open_page(session: &BrowserSession, hotel: &Hotel, page: &str) {
    session.open(&format!("/console/hotels/{}/{page}", hotel.code)).await;
}

#[tokio::test]
async fn the_desk_swaps_two_guests_and_sees_a_broken_and_a_vacated_room() {
    let session = BrowserSession::start(&["--no-demo"]).await;
    let hotel = session.build_hotel().rooms(3).create().await;
    for code in ["10", "2", "1"] {
        hotel
            .put(&format!("rooms/{code}"), json!({"room_types": ["std"]}))
            .await
            .expect_status(201);
    }
    let mut bookings = Vec::new();
    for name in ["Ada Test", "Ben Test", "Cy Test"] {
        let booking = hotel.book(0..2).await;
        let path = format!("/bookings/{}", get_id(&booking));
        session.patch(&path, json!({"guest": {"name": name}})).await.expect_status(200);
        bookings
            .push(session.post_command(&booking, "check-in", json!({})).await.expect_status(200));
    }
    session.sign_in("/console").await;

    session.preview_action(&bookings[0], "Swap rooms", &[("Swap with room", "2")]).await;
    session.wait_for_text("(Ben Test): Room 1, assigned").await;
    session.confirm("Timeline").await;
    assert_eq!(session.get_booking(&bookings[1]).await["rooms"][0]["physical_room"], "1");

    let leak = json!({"periods": [{"from": date_from_today(1), "through": date_from_today(2), "reason": "Leak"}]});
    hotel.put("rooms/2/out-of-order", leak).await.expect_status(200);
    session
        .post_command(&bookings[2], "check-out", json!({}))
        .prefer_wait(60)
        .await
        .expect_status(200);
    open_page(&session, &hotel, "rack").await;
    let rack = session.wait_for_text("Leak: Ada Test").await;
    assert!(rack.contains("Without a room\nAda Test") && !rack.contains("Cy Test"), "{rack}");

    session.click("Housekeeping").await;
    session.wait_for_text("3 dirty").await;
    for (position, code, label) in
        [(1, "1", "Arrival, checked in"), (2, "2", "Arrival, checked in"), (3, "10", "Vacant")]
    {
        let card = session.find_element(&format!("//div[@class='rooms']/form[{position}]")).await;
        let text = card.text().await.unwrap();
        assert!(text.starts_with(&format!("{code}\n")) && text.contains(label), "{text}");
    }
    session.audit().await;
}

#[tokio::test]
async fn a_date_is_cleared_to_its_default_and_a_plan_without_a_price_has_no_waitlist() {
    let session = BrowserSession::start(&["--no-demo"]).await;
    let hotel = session.build_hotel().create().await;
    let room_type =
        json!({"name": "Std", "max_guests": 2, "rooms": 7, "base_prices": {"flex": 8800}});
    hotel.put("room-types/std", room_type).await.expect_status(200);
    hotel.put("rate-plans/budget", json!({"name": "Budget"})).await.expect_status(201);
    session.sign_in(&format!("/console/hotels/{}/calendar", hotel.code)).await;
    session.wait_for_text("No price").await;

    session.click("100.00").await;
    session.click("Use the default price").await;
    session.click("Save").await;
    session.wait_for_text("88.00").await;
    session.click("1 0 of 1").await;
    session.click("Use the default count").await;
    session.click("Save").await;
    session.wait_for_text("0 of 7").await;

    // 1 January 2030 is a Tuesday.
    open_page(&session, &hotel, "calendar/rooms?from=2030-01-01").await;
    session.click("Tue").await;
    session.submit(&[("Extra rooms", "1")], "Save").await;
    session.wait_for_text("no night was changed").await;

    session.click("New booking").await;
    let offers = session.wait_for_text("No price is set for").await;
    assert!(!offers.contains("Wait for it") && !offers.contains("No room is left"), "{offers}");
    session.audit().await;
}
