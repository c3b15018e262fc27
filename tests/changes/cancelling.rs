//! Cancellations, which follow the terms that applied at the time of sale.

use jiff::{Timestamp, civil::date, tz::TimeZone};

use super::fixture::*;

#[tokio::test]
async fn a_booking_keeps_its_terms_when_the_plan_changes() {
    let fixture = HotelFixture::start(|hotel| {
        hotel.plan_setting("cancellation", build_penalty_terms(json!({"nights": 1})))
    })
    .await;
    let booking = fixture.book(5..8, "visa").await;
    let strict =
        json!({"name": "Flex", "cancellation": build_penalty_terms(json!({"percent": "100"}))});
    fixture.put(&fixture.hotel.path("/rate-plans/flex"), strict).await.expect_status(200);

    let preview = fixture.preview_cancellation(&booking, "").await;
    let cancelled = fixture.cancel(&booking).await.expect_status(200);

    assert_json_includes(&preview, json!({"penalty": 10_000, "refund": 20_000, "balance_due": 0}));
    assert_json_includes(&cancelled, json!({"status": "cancelled", "penalty": 10_000, "total": 0}));
    assert_eq!(fixture.hotel.get_counts("std").await, [].into());
    assert_json_includes(
        &fixture.get_booking_when_idle(&booking).await,
        json!({"refunded": 20_000, "refund_due": 0}),
    );
    assert_eq!(fixture.provider.get_totals(&booking).await, build_totals(30_000, 20_000));
    fixture.audit().await;
}

#[tokio::test]
async fn a_deadline_is_in_the_hotels_time_zone() {
    let tiers = json!([{"days_before": 2, "at": "18:00", "penalty": {"percent": "100"}}]);
    let fixture = HotelFixture::start(|hotel| {
        hotel.setting("time_zone", "America/Los_Angeles").plan_setting("cancellation", tiers)
    })
    .await;
    let today = Timestamp::now().to_zoned(TimeZone::UTC).date();
    let year = today.year() + 1;
    let arrival = i64::from((date(year, 7, 10) - today).get_days());
    let nights = arrival..arrival + 1;
    fixture
        .hotel
        .update_calendar("inventory", nights.clone(), json!({"rooms": 1}))
        .await
        .expect_status(200);
    let rate = json!({"rate_plan": "flex", "amount": 10_000});
    fixture.hotel.update_calendar("rates", nights.clone(), rate).await.expect_status(200);

    let booking = fixture.book(nights, "visa").await;

    let schedule = json!([{"from": format!("{year}-07-09T01:00:00Z"), "penalty": 10_000}]);
    assert_eq!(booking["rooms"][0]["cancellation"], schedule);
    fixture.audit().await;
}

#[tokio::test]
async fn a_request_one_second_before_the_deadline_is_free_however_late_the_worker() {
    let tiers = json!([{"days_before": 2, "penalty": {"percent": "100"}}]);
    let mut fixture = HotelFixture::start(|hotel| hotel.plan_setting("cancellation", tiers)).await;
    let booking = fixture.book(5..8, "visa").await;
    fixture.app.stop_worker().await;

    fixture.cancel(&booking).prefer_wait(0).await.expect_status(202);
    fixture.execute_sql(
        "UPDATE bookings SET revision = revision + 1, rooms = jsonb_set(rooms, '{0,cancellation,0,from}',
            (SELECT to_jsonb(max(requested_at) + interval '1 second') FROM operations))",
    )
    .await;
    wait_until(
        async || fixture.preview_cancellation(&booking, "").await,
        |price| price["penalty"] == 30_000,
    )
    .await;
    fixture.app.start_worker();

    let expected = json!({"status": "cancelled", "penalty": 0, "refunded": 30_000});
    assert_json_includes(&fixture.get_booking_when_idle(&booking).await, expected);
    fixture.audit().await;
}

#[tokio::test]
async fn repeating_a_partial_and_a_full_cancellation_frees_each_room_once() {
    let fixture = HotelFixture::start(|hotel| hotel.rooms(3)).await;
    fixture.book(5..7, "visa").await;
    let pair = json!({"rooms": [Hotel::build_room("std"), Hotel::build_room("std")]});
    let quote = fixture.hotel.request_quote(5..7, pair).await.expect_status(201);
    let booking = fixture.pay(&quote, "visa").prefer_wait(60).await.expect_status(201);
    let room = get_id(&booking["rooms"][1]);
    let one = || fixture.send_command(&booking, "cancellation", json!({"room_ids": [room]}));

    assert_eq!(
        fixture.preview_cancellation(&booking, &format!("?room_ids={room}")).await["refund"],
        20_000
    );
    let rest = one().idempotency_key("one").await.expect_status(200);
    assert_json_includes(&rest, json!({"status": "confirmed", "version": 2, "total": 20_000}));
    assert_eq!(fixture.hotel.get_counts("std").await, Hotel::build_counts(5..7, 0, 2));
    fixture.cancel(&booking).idempotency_key("all").await.expect_status(200);
    for again in [
        one().idempotency_key("one"),
        fixture.cancel(&booking).idempotency_key("all"),
        one(),
        fixture.cancel(&booking),
    ] {
        assert_json_includes(
            &again.await.expect_status(200),
            json!({"status": "cancelled", "version": 3}),
        );
    }

    fixture.wait_until_idle().await;
    assert_eq!(fixture.hotel.get_counts("std").await, Hotel::build_counts(5..7, 0, 1));
    assert_eq!(fixture.list_provider_refunds(&booking).await, [20_000, 20_000]);
    fixture.audit().await;
}

#[tokio::test]
async fn staff_and_the_hotel_can_waive_the_penalty_and_the_history_names_them() {
    let fixture = HotelFixture::start(|hotel| {
        hotel.plan_setting("cancellation", build_penalty_terms(json!({"nights": 1})))
    })
    .await;
    for mut request in [json!({"waive_penalty": true}), json!({"by": "hotel"})] {
        let booking = fixture.book(5..7, "visa").await;
        request["reason"] = "burst pipe".into();

        let cancel = fixture.send_command(&booking, "cancellation", request);
        cancel.header("Roomnight-Actor", "Night Desk").await.expect_status(200);

        assert_json_includes(
            &fixture.get_booking_when_idle(&booking).await,
            json!({"penalty": 0, "refunded": 20_000}),
        );
        let requested = fixture.list_events(&booking, "cancellation.requested").await;
        assert_json_includes(&requested, json!([{"actor": "Night Desk", "detail": "burst pipe"}]));
    }
    fixture.audit().await;
}
