//! Idempotency keys.

use roomnight_domain::types::Role;

use super::*;

#[tokio::test]
async fn a_double_click_on_two_nodes_books_once() {
    let app = TestApp::start().await;
    let nodes = [Client::clone(&app), app.start_second_node().await];
    let hotel = app.build_hotel().create().await;

    for target in [hotel.hold(5..6).await, hotel.quote(6..7).await] {
        let click = |n: usize| {
            pay_and_wait(&nodes[n % 2], &target, "visa").idempotency_key(get_id(&target))
        };
        let replies = send_concurrently((0..8).map(click)).await;

        assert_eq!(count_statuses(&replies), [(201, 8)]);
        assert_eq!(replies.iter().filter(|reply| !reply.is_replayed()).count(), 1);
        assert!(replies.iter().all(|reply| reply.body == replies[0].body));
        assert_charged_once(&app, &replies[0].body, 10_000).await;
    }
    app.audit().await;
}

#[tokio::test]
async fn the_retry_of_a_request_that_took_the_last_room_gets_its_booking_as_it_now_is() {
    let app = TestApp::start().await;
    let quote = app.build_hotel().create().await.quote(5..6).await;
    let replies =
        send_concurrently((0..8).map(|_| app.hold_quote(&quote).idempotency_key("key"))).await;
    assert_eq!(count_statuses(&replies), [(201, 8)]);
    let booking = pay_and_wait(&app, &replies[0].body, "visa").await.expect_status(201);

    let retry = app.hold_quote(&quote).idempotency_key("key").await;

    assert!(retry.is_replayed());
    assert_eq!(retry.expect_status(201), booking);
    app.audit().await;
}

#[tokio::test]
async fn a_decline_is_replayed_after_another_card_has_paid() {
    let app = TestApp::start().await;
    let hold = app.build_hotel().create().await.hold(5..6).await;
    pay_and_wait(&app, &hold, DECLINED_CARD)
        .idempotency_key("first")
        .await
        .expect_problem(402, "PAYMENT_DECLINED");
    pay_and_wait(&app, &hold, "visa")
        .idempotency_key("first")
        .await
        .expect_problem(422, "IDEMPOTENCY_KEY_REUSED");
    pay_and_wait(&app, &hold, "visa").await.expect_status(201);

    let replay = pay_and_wait(&app, &hold, DECLINED_CARD).idempotency_key("first").await;

    assert!(replay.is_replayed());
    assert_eq!(replay.expect_problem(402, "PAYMENT_DECLINED")["booking_status"], "confirmed");
    assert_charged_once(&app, &hold, 10_000).await;
    app.audit().await;
}

#[tokio::test]
async fn one_key_with_different_bodies_at_once_acts_once() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(8).create().await;
    let quotes = send_concurrently((0..8).map(|_| hotel.request_quote(5..6, json!({})))).await;

    let replies = send_concurrently(
        quotes.iter().map(|quote| app.hold_quote(&quote.body).idempotency_key("key")),
    )
    .await;

    assert_eq!(count_statuses(&replies), [(201, 1), (422, 7)]);
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..6, 1, 0));
    app.audit().await;
}

#[tokio::test]
async fn a_refusal_does_not_use_up_its_key() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let (quote, competing_hold) = (hotel.quote(5..6).await, hotel.hold(5..6).await);
    app.hold_quote(&quote)
        .idempotency_key("key")
        .await
        .expect_problem(409, "INVENTORY_UNAVAILABLE");
    app.delete(&format!("/holds/{}", get_id(&competing_hold))).await.expect_status(200);

    let reply = app.hold_quote(&quote).idempotency_key("key").await;

    assert_eq!((reply.status, reply.is_replayed()), (201, false));
    app.audit().await;
}

#[tokio::test]
async fn a_key_is_scoped_to_principal_hotel_and_path_and_outlives_a_rotation() {
    let app = TestApp::start().await;
    let (hotel, other_hotel) =
        (app.build_hotel().rooms(2).create().await, app.build_hotel().create().await);
    let other = app.create_client("other", Role::Support, None).await;
    let quote = hotel.quote(5..6).await;
    let hold = app.hold_quote(&quote).idempotency_key("key").await.expect_status(201);

    for fresh in [
        other.hold_quote(&hotel.quote(5..6).await),
        app.hold_quote(&other_hotel.quote(5..6).await),
        pay_and_wait(&app, &hold, "visa"),
    ] {
        let reply = fresh.idempotency_key("key").await;
        assert_eq!((reply.status, reply.is_replayed()), (201, false));
    }

    let rotated = app.create_client("admin", Role::Admin, None).await;
    assert!(rotated.hold_quote(&quote).idempotency_key("key").await.is_replayed());
    app.audit().await;
}
