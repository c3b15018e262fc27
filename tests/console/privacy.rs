//! Notes and reasons from staff are hidden from the booking role.

use roomnight_domain::types::Role;

use super::client::*;
use crate::support::*;

#[tokio::test]
async fn the_booking_role_reads_no_note_or_reason_from_staff() {
    const STAFF_TEXT: &str = "Asked on the phone";
    let app = TestApp::start().await;
    let web_tier = app.create_client("web", Role::Booking, None).await;
    let hotel = app.build_hotel().rooms(2).create().await.with_client(&web_tier);
    let rooms = json!({"rooms": [Hotel::build_room("std"), Hotel::build_room("std")]});
    let quote = hotel.request_quote(5..6, rooms).await.expect_status(201);
    let hold = web_tier.hold_quote(&quote).idempotency_key("hold").await.expect_status(201);
    let booking = web_tier.pay(&hold, "visa").prefer_wait(60).await.expect_status(201);
    let agent = ConsoleClient::create_support_user(&app, None).await;
    for (action, fields) in [
        ("note", [].as_slice()),
        ("refund", &[("amount", "10")]),
        ("cancel", &[("room", get_id(&booking["rooms"][1]))]),
    ] {
        agent.confirm(&agent.preview_action(&booking, action, fields).await, &[]).await;
    }
    app.wait_until_idle().await;

    let own_reason = json!({"reason": "Plans changed"});
    let replies = [
        web_tier.hold_quote(&quote).idempotency_key("hold").await.body,
        web_tier
            .patch(&format!("/bookings/{}", get_id(&booking)), json!({}))
            .await
            .expect_status(200),
        web_tier
            .post_command(&booking, "cancellation", own_reason)
            .prefer_wait(60)
            .await
            .expect_status(200),
        web_tier.get_booking(&booking).await,
        web_tier.get("/bookings").await.expect_status(200),
        web_tier.get_history(&booking).await,
    ];

    for reply in &replies {
        let text = reply.to_string();
        assert!(text.contains("goodwill") && !text.contains(STAFF_TEXT), "{text}");
    }
    assert!(replies[5].to_string().contains("Plans changed"));
    let events = app.get_history(&booking).await["events"].take();
    let details = get_column(&events, "detail");
    assert_eq!(details.iter().filter(|detail| **detail == STAFF_TEXT).count(), 4);
    assert_eq!(app.get_booking(&booking).await["refunds"][0]["reason"], STAFF_TEXT);
    app.audit().await;
}
