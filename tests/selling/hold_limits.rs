//! Limits on the number and the duration of holds.

use jiff::Timestamp;

use super::*;

#[tokio::test]
async fn a_principals_live_holds_are_limited() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(50).setting("max_holds_per_principal", 4).create().await;
    let (site, other) =
        (app.create_channel_client("site").await, app.create_channel_client("other").await);
    let theirs = hotel.with_client(&site);
    let as_guest = async || {
        site.hold_quote(
            &theirs.request_quote(5..7, json!({"guest_ref": "g"})).await.expect_status(201),
        )
        .await
    };
    as_guest().await.expect_status(201);
    let quotes = create_quotes(&theirs, 20, json!({})).await;

    let replies = send_concurrently(quotes.iter().map(|quote| site.hold_quote(quote))).await;

    assert_eq!(count_statuses(&replies), [(201, 3), (429, 17)]);
    let replacement = as_guest().await.expect_status(201);
    hotel.with_client(&other).hold(5..7).await;
    site.pay(&theirs.quote(5..7).await, "visa").await.expect_problem(429, "RATE_LIMITED");
    site.delete(&format!("/holds/{}", get_id(&replacement))).await.expect_status(200);
    theirs.hold(5..7).await;
    app.audit().await;
}

#[tokio::test]
async fn the_last_rooms_are_held_for_less_time() {
    let app = TestApi::start().await;
    let hotel = app
        .build_hotel()
        .rooms(3)
        .setting("scarce_hold", json!({"rooms_left": 1, "seconds": 120}))
        .create()
        .await;
    let seconds = |hold: Value| {
        let [from, until] = ["created_at", "hold_expires_at"]
            .map(|field| hold[field].as_str().unwrap().parse::<Timestamp>().unwrap());
        until.duration_since(from).as_secs()
    };

    let holds = [hotel.hold(5..6).await, hotel.hold(4..6).await, hotel.hold(6..7).await];

    assert_eq!(holds.map(seconds), [600, 120, 600]);
    app.audit().await;
}
