//! A request that the state, the terms or the role forbids gets its error code, and changes
//! nothing.

use roomnight_domain::types::Role;

use super::fixture::*;

async fn take_snapshot(
    fixture: &HotelFixture,
    booking: &Value,
) -> impl PartialEq + std::fmt::Debug + use<> {
    let money = fixture.provider.get_totals(booking).await;
    (fixture.get_booking_when_idle(booking).await, fixture.hotel.get_counts("std").await, money)
}

#[tokio::test]
async fn an_invalid_request_is_rejected_with_its_field_named() {
    let fixture = HotelFixture::start(|hotel| {
        hotel.plan_setting("cancellation", build_penalty_terms(json!({"nights": 1})))
    })
    .await;
    let (booking, other) = (fixture.book(5..7, "visa").await, fixture.book(20..21, "visa").await);
    let longer = fixture.quote_change(&booking, Hotel::build_dates(5..8)).await.expect_status(201);
    let others = fixture.quote_change(&other, Hotel::build_dates(21..22)).await.expect_status(201);
    let (room, other_room) = (get_id(&booking["rooms"][0]), get_id(&other["rooms"][0]));
    let before = take_snapshot(&fixture, &booking).await;

    let send = |path, body| fixture.send_command(&booking, path, body);
    let quote = |change| fixture.quote_change(&booking, change);
    for (request, field) in [
        (send("cancellation", json!({"room_ids": []})), "room_ids"),
        (send("cancellation", json!({"room_ids": [other_room]})), "room_ids"),
        (send("cancellation", json!({"max_penalty": -1})), "max_penalty"),
        (send("cancellation", json!({"by": "weather"})), "by"),
        (send("modifications", json!({"quote_id": get_id(&longer)})), "payment_method"),
        (send("modifications", json!({"quote_id": get_id(&others)})), "quote_id"),
        (fixture.hold_quote(&longer), "quote_id"),
        (send("refunds", build_goodwill(0)), "amount"),
        (send("refunds", build_goodwill(-5)), "amount"),
        (send("refunds", json!({"amount": 100})), "reason"),
        (send("credits", build_goodwill(1)), "amount"),
        (quote(json!({"check_out": date_from_today(5)})), "check_out"),
        (quote(json!({"check_in": date_from_today(-1)})), "check_in"),
        (quote(json!({"rooms": [{"id": other_room}]})), "rooms[0].id"),
        (quote(json!({"rooms": [{"id": room}, {"id": room}]})), "rooms[1].id"),
        (quote(json!({"rooms": [{"id": room, "adults": 9}]})), "rooms[0].adults"),
    ] {
        request.await.expect_invalid_field(field);
    }
    send("cancellation", json!({"max_penalty": 9999})).await.expect_problem(409, "PENALTY_CHANGED");
    fixture.refund(&booking, i64::MAX).await.expect_problem(422, "REFUND_EXCEEDS_PAID");

    assert_eq!(take_snapshot(&fixture, &booking).await, before);
    fixture.audit().await;
}

#[tokio::test]
async fn the_plan_and_the_status_determine_which_changes_are_allowed() {
    let fixture =
        HotelFixture::start(|hotel| hotel.rooms(3).plan_setting("modifiable", false)).await;
    let (fixed, cancelled) = (fixture.book(5..7, "visa").await, fixture.book(5..7, "visa").await);
    let held = fixture.hotel.hold(5..7).await;
    fixture.cancel(&cancelled).await.expect_status(200);
    fixture.wait_until_idle().await;
    let before = [take_snapshot(&fixture, &fixed).await, take_snapshot(&fixture, &cancelled).await];

    let quote = |booking| fixture.quote_change(booking, Hotel::build_dates(5..8));
    quote(&fixed).await.expect_problem(422, "MODIFICATION_NOT_ALLOWED");
    for request in [quote(&cancelled), quote(&held), fixture.refund(&held, 100)] {
        request.await.expect_problem(409, "INVALID_STATE");
    }
    fixture.refund(&cancelled, 1).await.expect_problem(422, "REFUND_EXCEEDS_PAID");

    assert_eq!(
        [take_snapshot(&fixture, &fixed).await, take_snapshot(&fixture, &cancelled).await],
        before
    );
    assert_json_includes(
        &fixture.cancel(&held).await.expect_status(200),
        json!({"status": "released", "penalty": 0}),
    );
    fixture.audit().await;
}

#[tokio::test]
async fn a_web_tier_cancels_only_its_own_bookings_and_cannot_waive_or_refund() {
    let fixture = HotelFixture::start(|hotel| {
        hotel.plan_setting("cancellation", build_penalty_terms(json!({"nights": 1})))
    })
    .await;
    let web = fixture.create_client("web", Role::Booking, None).await;
    let mut stay = Hotel::build_dates(5..7);
    (stay["hotel"], stay["rooms"]) = (json!(fixture.hotel.code), json!([Hotel::build_room("std")]));
    let quote = web.post("/quotes", stay).await.expect_status(201);
    let own = web.pay(&quote, "visa").prefer_wait(60).await.expect_status(201);
    let refund = fixture.refund(&own, 100).await.expect_status(201)["refunds"][0].take();
    let others = fixture.book(9..10, "visa").await;
    let before = take_snapshot(&fixture, &own).await;

    for (path, body) in [
        ("cancellation", json!({"waive_penalty": true})),
        ("cancellation", json!({"by": "hotel"})),
        ("refunds", build_goodwill(100)),
        ("credits", build_goodwill(100)),
        (&format!("refunds/{}/retry", get_id(&refund)), json!({})),
        (&format!("refunds/{}/settle", get_id(&refund)), json!({"reference": "wire 7"})),
    ] {
        web.post_command(&own, path, body).await.expect_problem(403, "FORBIDDEN");
    }
    for request in [web.cancel(&others), web.quote_change(&others, Hotel::build_dates(9..11))] {
        request.await.expect_problem(404, "NOT_FOUND");
    }

    assert_eq!(take_snapshot(&fixture, &own).await, before);
    assert_eq!(web.cancel(&own).prefer_wait(60).await.expect_status(200)["penalty"], 10_000);
    fixture.audit().await;
}
