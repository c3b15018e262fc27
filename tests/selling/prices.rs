//! Itemised prices, derived plans and promo codes.

use super::*;

#[tokio::test]
async fn a_quote_itemises_every_rule_and_the_card_is_charged_what_is_due_now() {
    let app = TestApp::start().await;
    let taxes = json!([
        {"code": "vat", "percent": "6", "included": true},
        {"code": "city", "amount": 400, "per": "adult_night", "max_nights": 2, "collect": "hotel"},
    ]);
    let extras =
        json!([{"code": "breakfast", "name": "Breakfast", "amount": 1500, "per": "person_night"}]);
    let hotel = app.build_hotel().setting("taxes", taxes).setting("extras", extras);
    let hotel = hotel
        .plan_setting("occupancy", json!({"included_adults": 1, "extra_adult": 2000}))
        .create()
        .await;
    let discounts = json!([{"code": "long", "percent": "5", "min_nights": 3}]);
    let saver = json!({"name": "Saver", "derived": {"from": "flex", "percent": "-10"}, "discounts": discounts});
    hotel.put("rate-plans/saver", saver).await.expect_status(201);
    hotel.put("promo-codes/Sun", json!({"amount": 1000})).await.expect_status(201);
    let room = json!({"room_type": "std", "rate_plan": "saver", "adults": 2});

    let quote_fields =
        json!({"rooms": [room], "promo_code": " sUN ", "extras": [{"code": "breakfast"}]});
    let quote = hotel.request_quote(5..8, quote_fields).await.expect_status(201);
    let booking = app.pay(&quote, "visa").prefer_wait(60).await.expect_status(201);

    assert_eq!(
        quote["items"],
        json!([
            {"type": "rate", "amount": 27000},
            {"type": "occupancy", "amount": 5400},
            {"type": "discount", "code": "long", "amount": -1620},
            {"type": "promo", "code": "SUN", "amount": -1000},
            {"type": "extra", "code": "breakfast", "amount": 9000},
            {"type": "tax", "code": "city", "amount": 1600},
        ])
    );
    assert_eq!(
        json!(get_column(&quote["rooms"][0]["nights"], "amount")),
        json!([9926, 9927, 9927])
    );
    assert_eq!(json!(get_column(&quote["rooms"][0]["taxes"], "amount")), json!([1686, 1600]));
    assert_eq!([&quote["total"], &quote["due_now"], &quote["due_at_hotel"]], [40380, 38780, 1600]);
    assert_eq!([&booking["paid"], &booking["balance_due"]], [38780, 0]);
    assert_eq!(app.cancel(&booking).prefer_wait(60).await.expect_status(200)["penalty"], 0);
    app.wait_for_booking(&booking, json!({"refunded": 38780})).await;
    app.audit().await;
}

#[tokio::test]
async fn a_cancelled_room_refunds_its_share_of_the_discounted_price() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().price(6000).create().await;
    hotel.add_room_type("small", 1, 4000).await;
    hotel.put("promo-codes/TEN", json!({"percent": "10"})).await.expect_status(201);
    let quote_fields = json!({"rooms": [Hotel::build_room("std"), Hotel::build_room("small")], "promo_code": "TEN"});
    let booking = app
        .pay(&hotel.request_quote(5..6, quote_fields).await.expect_status(201), "visa")
        .prefer_wait(60)
        .await
        .expect_status(201);

    let second = json!({"room_ids": [booking["rooms"][1]["id"]]});
    app.post_command(&booking, "cancellation", second).prefer_wait(60).await.expect_status(200);

    app.wait_for_booking(&booking, json!({"paid": 9000, "refunded": 3600})).await;
    app.audit().await;
}

#[tokio::test]
async fn a_promo_codes_limit_survives_concurrent_holds_and_a_release_frees_a_use() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(50).create().await;
    hotel.put("promo-codes/FEW", json!({"percent": "10", "max_uses": 3})).await.expect_status(201);
    let promo = json!({"promo_code": "FEW"});
    let quotes = create_quotes(&hotel, 30, promo.clone()).await;

    let replies = send_concurrently(quotes.iter().map(|quote| app.hold_quote(quote))).await;

    assert_eq!(count_statuses(&replies), [(201, 3), (409, 27)]);
    assert_eq!(hotel.get_counts("std").await, Hotel::build_counts(5..7, 3, 0));
    hotel.request_quote(5..7, promo.clone()).await.expect_problem(409, "PROMO_CODE_USED_UP");
    let winner = replies.iter().find(|reply| reply.status == 201).unwrap();
    app.delete(&format!("/holds/{}", get_id(&winner.body))).await.expect_status(200);
    app.hold_quote(&hotel.request_quote(5..7, promo).await.expect_status(201))
        .await
        .expect_status(201);
    app.delete(&hotel.path("/promo-codes/few")).await.expect_status(200);
    let (_, loser) = replies.iter().zip(&quotes).find(|(reply, _)| reply.status == 409).unwrap();
    app.hold_quote(loser).await.expect_problem(409, "PROMO_CODE_USED_UP");
    app.audit().await;
}

#[tokio::test]
async fn a_configuration_that_would_give_a_negative_price_changes_nothing() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let less = |amount| json!({"name": "Saver", "derived": {"from": "flex", "amount": amount}});
    let saver = json!({"rooms": [{"room_type": "std", "rate_plan": "saver", "adults": 1}]});
    hotel.put("rate-plans/saver", less(-4000)).await.expect_status(201);

    hotel.put("rate-plans/saver", less(-10_001)).await.expect_invalid_field("amount");
    hotel
        .update_calendar("rates", 5..6, json!({"rate_plan": "flex", "amount": 3999}))
        .await
        .expect_invalid_field("updates");
    hotel
        .update_calendar("rates", 5..6, json!({"rate_plan": "saver", "amount": 1}))
        .await
        .expect_invalid_field("updates[0].amount");
    let cheap = json!({"name": "Cheap", "max_guests": 1, "base_prices": {"flex": 3999}});
    hotel.put("room-types/cheap", cheap).await.expect_invalid_field("amount");
    let circle = json!({"name": "Flex", "derived": {"from": "saver", "amount": 0}});
    hotel.put("rate-plans/flex", circle).await.expect_invalid_field("derived.from");

    assert_eq!(hotel.request_quote(5..6, saver).await.expect_status(201)["total"], 6000);
    app.get(&hotel.path("/room-types/cheap")).await.expect_problem(404, "NOT_FOUND");
    app.audit().await;
}

#[tokio::test]
async fn another_node_prices_by_the_new_configuration_immediately() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let there = hotel.with_client(&app.start_second_node().await);
    assert_eq!(there.quote(5..6).await["total"], 10_000);

    let discounted = json!({"name": "Flex", "discounts": [{"code": "all", "percent": "25"}]});
    hotel.put("rate-plans/flex", discounted).await.expect_status(200);
    hotel.add_room_type("suite", 1, 20_000).await;

    assert_eq!(
        there
            .request_quote(5..6, json!({"rooms": [Hotel::build_room("suite")]}))
            .await
            .expect_status(201)["total"],
        15_000
    );
    app.audit().await;
}

#[tokio::test]
async fn a_web_tier_sees_no_promo_code_and_no_other_channels_terms() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().plan_setting("channels", json!(["direct"])).create().await;
    hotel.put("promo-codes/SECRET", json!({"percent": "50"})).await.expect_status(201);
    let cap = json!({"channel": "direct", "room_type": "std", "rooms": 1, "type": "cap"});
    hotel.put("allotments/own", cap).await.expect_status(201);
    let ota = app.create_channel_client("ota").await;

    for (list, code) in [("promo-codes", "SECRET"), ("rate-plans", "flex"), ("allotments", "own")] {
        let items = async |client: &Client| {
            json!(get_column(
                &client.get(&hotel.path(&format!("/{list}"))).await.expect_status(200)["items"],
                "code"
            ))
        };
        assert_eq!((items(&app).await, items(&ota).await), (json!([code]), json!([])));
        ota.get(&hotel.path(&format!("/{list}/{code}"))).await.expect_problem(404, "NOT_FOUND");
    }
    let priced = json!({"name": "Std", "max_guests": 2, "base_prices": {"flex": 6100}});
    hotel.put("room-types/std", priced).await.expect_status(200);
    assert_eq!(
        ota.get(&hotel.path("/room-types/std")).await.expect_status(200)["base_prices"],
        json!({})
    );
    let rates = hotel.path(&format!("/rates?from={0}&through={0}", date_from_today(5)));
    assert_eq!(ota.get(&rates).await.expect_status(200)["nights"], json!([]));
    assert_eq!(get_inventory(&ota, &hotel, 5..6).await[0]["allotments"], Value::Null);
    let refused = hotel
        .with_client(&ota)
        .request_quote(5..6, json!({}))
        .await
        .expect_problem(422, "RESTRICTION_VIOLATED");
    assert_eq!(refused["restriction"], "channels");
    app.audit().await;
}
