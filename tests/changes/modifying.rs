//! Changes of a stay. If a change fails, the old stay is intact and no new night stays held.

use super::fixture::*;

#[tokio::test]
async fn a_sold_out_night_or_a_declined_card_leaves_the_old_stay() {
    let fixture = HotelFixture::start(|hotel| hotel).await;
    let booking = fixture.book(5..7, "visa").await;
    let quoted_in_time = fixture.prepare_date_change(&booking, 6..10, "visa").await;
    fixture.book(9..10, "visa").await;
    let counts = fixture.hotel.get_counts("std").await;

    for sold_out in [fixture.quote_change(&booking, Hotel::build_dates(6..10)), quoted_in_time] {
        let problem = sold_out.await.expect_problem(409, "INVENTORY_UNAVAILABLE");
        assert_eq!(problem["nights"], json!([date_from_today(9)]));
    }
    fixture
        .change_dates(&booking, 6..9, "visa_chargeDeclined")
        .await
        .expect_problem(402, "PAYMENT_DECLINED");

    assert_eq!(fixture.hotel.get_counts("std").await, counts);
    let intact = json!({"status": "confirmed", "version": 1, "rooms": booking["rooms"]});
    assert_json_includes(&fixture.get_booking_when_idle(&booking).await, intact);
    assert_eq!(fixture.provider.get_totals(&booking).await, build_totals(20_000, 0));
    fixture.audit().await;
}

#[tokio::test]
async fn a_stay_moves_by_a_day_in_a_hotel_that_is_full_on_the_nights_it_keeps() {
    let fixture = HotelFixture::start(|hotel| hotel).await;
    let booking = fixture.book(5..8, "visa").await;
    let quote = fixture.quote_change(&booking, Hotel::build_dates(6..9)).await.expect_status(201);

    let moved =
        fixture.send_command(&booking, "modifications", json!({"quote_id": get_id(&quote)})).await;

    assert_json_includes(
        &moved.expect_status(200),
        json!({"version": 2, "check_in": date_from_today(6), "payments": [{}]}),
    );
    assert_eq!(fixture.hotel.get_counts("std").await, Hotel::build_counts(6..9, 0, 1));
    fixture.audit().await;
}

#[tokio::test]
async fn only_the_difference_is_charged_and_only_once() {
    let fixture = HotelFixture::start(|hotel| hotel).await;
    let booking = fixture.book(5..7, "visa").await;
    let higher_rate = json!({"rate_plan": "flex", "amount": 11_500});
    fixture.hotel.update_calendar("rates", 10..12, higher_rate).await.expect_status(200);
    let quote = fixture.quote_change(&booking, Hotel::build_dates(10..12)).await.expect_status(201);
    let change = || fixture.modify(&booking, &quote, "visa").prefer_wait(60);

    let (first, second) =
        tokio::join!(change().idempotency_key("k"), change().idempotency_key("k"));

    assert_eq!(quote["change"], json!({"amount_due": 3000, "refund": 0, "penalty": 0}));
    for reply in [first, second] {
        assert_json_includes(
            &reply.expect_status(200),
            json!({"version": 2, "total": 23_000, "paid": 23_000}),
        );
    }
    change().await.expect_problem(409, "VERSION_CONFLICT");
    assert_eq!(fixture.provider.get_totals(&booking).await, build_totals(23_000, 0));
    fixture.audit().await;
}

#[tokio::test]
async fn shortening_four_nights_to_one_refunds_and_frees_three() {
    let fixture = HotelFixture::start(|hotel| hotel).await;
    let booking = fixture.book(5..9, "visa").await;

    fixture.change_dates(&booking, 5..6, "visa").await.expect_status(200);

    assert_eq!(fixture.hotel.get_counts("std").await, Hotel::build_counts(5..6, 0, 1));
    assert_json_includes(
        &fixture.get_booking_when_idle(&booking).await,
        json!({"total": 10_000, "refunded": 30_000}),
    );
    assert_eq!(fixture.provider.get_totals(&booking).await, build_totals(40_000, 30_000));
    fixture.audit().await;
}

#[tokio::test]
async fn rooms_are_upgraded_and_added_and_no_change_escapes_the_penalty() {
    let terms = build_penalty_terms(json!({"percent": "100"}));
    let fixture = HotelFixture::start(|hotel| hotel.plan_setting("cancellation", terms)).await;
    fixture.hotel.add_room_type("suite", 1, 12_000).await;
    let booking = fixture.book(5..8, "visa").await;
    let upgrade = json!({"id": get_id(&booking["rooms"][0]), "room_type": "suite", "adults": 3});
    let change =
        json!({"check_out": date_from_today(7), "rooms": [upgrade, Hotel::build_room("std")]});

    let quote = fixture.quote_change(&booking, change).await.expect_status(201);
    let changed = fixture.modify(&booking, &quote, "visa").prefer_wait(60).await.expect_status(200);

    assert_eq!(quote["change"], json!({"amount_due": 20_000, "refund": 0, "penalty": 6000}));
    assert_json_includes(
        &changed["rooms"],
        json!([upgrade, {"room_type": "std", "total": 20_000}]),
    );
    for room_type in ["std", "suite"] {
        assert_eq!(fixture.hotel.get_counts(room_type).await, Hotel::build_counts(5..7, 0, 1));
    }
    let cancelled = fixture.cancel(&booking).await.expect_status(200);
    assert_json_includes(&cancelled, json!({"penalty": 50_000, "paid": 50_000, "refunds": []}));
    fixture.audit().await;
}

#[tokio::test]
async fn a_change_waits_for_3d_secure_holding_only_its_new_nights() {
    let fixture = HotelFixture::start(|hotel| hotel).await;
    let booking = fixture.book(5..7, "visa").await;
    let challenge = async || {
        fixture.change_dates(&booking, 6..9, "threeDSecure2Required").await.expect_status(202)
    };

    let denied = challenge().await;
    let mut counts = Hotel::build_counts(5..7, 0, 1);
    counts.extend(Hotel::build_counts(7..9, 1, 0));
    assert_eq!(fixture.hotel.get_counts("std").await, counts);
    fixture.provider.answer_challenge(&denied, "deny").await.expect_status(303);
    let declined = json!({"version": 1, "operation": {"error": {"code": "PAYMENT_DECLINED"}}});
    assert_json_includes(&fixture.get_booking_when_idle(&booking).await, declined);
    assert_eq!(fixture.hotel.get_counts("std").await, Hotel::build_counts(5..7, 0, 1));

    let _superseded = challenge().await;
    fixture.provider.answer_challenge(&challenge().await, "approve").await.expect_status(303);

    assert_json_includes(
        &fixture.get_booking_when_idle(&booking).await,
        json!({"version": 2, "paid": 30_000}),
    );
    assert_eq!(fixture.hotel.get_counts("std").await, Hotel::build_counts(6..9, 0, 1));
    assert_eq!(fixture.provider.get_totals(&booking).await, build_totals(30_000, 0));
    fixture.audit().await;
}

#[tokio::test]
async fn a_change_whose_challenge_is_never_answered_frees_its_new_nights() {
    let fixture = HotelFixture::start(|hotel| hotel).await;
    let booking = fixture.book(5..7, "visa").await;
    fixture.change_dates(&booking, 5..9, "threeDSecure2Required").await.expect_status(202);

    fixture
        .execute_sql(
            "WITH overdue AS (UPDATE operations SET deadline = now() WHERE state = 'open')
        UPDATE bookings SET revision = revision + 1, lapses_at = now()",
        )
        .await;

    let expired = json!({"status": "confirmed", "operation": {"error": {"code": "HOLD_EXPIRED"}}});
    assert_json_includes(&fixture.get_booking_when_idle(&booking).await, expired);
    assert_eq!(fixture.hotel.get_counts("std").await, Hotel::build_counts(5..7, 0, 1));
    assert_eq!(fixture.provider.get_totals(&booking).await, build_totals(20_000, 0));
    fixture.audit().await;
}

#[tokio::test]
async fn a_difference_below_the_providers_minimum_is_due_and_can_be_credited() {
    let fixture = HotelFixture::start(|hotel| hotel).await;
    let booking = fixture.book(5..6, "visa").await;
    let higher_rate = json!({"rate_plan": "flex", "amount": 10_030});
    fixture.hotel.update_calendar("rates", 9..10, higher_rate).await.expect_status(200);

    let moved = fixture.change_dates(&booking, 9..10, "visa").await.expect_status(200);
    assert_json_includes(&moved, json!({"total": 10_030, "paid": 10_000, "balance_due": 30}));

    for _ in 0..2 {
        let credited = fixture
            .send_command(&booking, "credits", build_goodwill(20))
            .idempotency_key("k")
            .await
            .expect_status(201);
        assert_json_includes(&credited, json!({"credited": 20, "balance_due": 10, "refunds": []}));
    }
    assert_json_includes(
        &fixture.list_events(&booking, "booking.credited").await,
        json!([{"detail": "noise"}]),
    );
    assert_eq!(fixture.provider.get_totals(&booking).await, build_totals(10_000, 0));
    fixture.audit().await;
}
