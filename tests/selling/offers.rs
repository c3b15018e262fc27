//! Offers, the price calendar and alternatives to a sold-out stay.

use super::*;

#[tokio::test]
async fn each_offer_has_a_quotes_price_or_a_quotes_refusal() {
    let app = TestApi::start().await;
    let hotel = app
        .build_hotel()
        .rooms(3)
        .setting("taxes", json!([{"code": "levy", "percent": "10"}]))
        .create()
        .await;
    hotel.add_room_type("suite", 1, 20_000).await;
    let derived = json!({"from": "flex", "percent": "-10"});
    hotel
        .put("rate-plans/club", json!({"name": "Club", "derived": derived, "members_only": true}))
        .await
        .expect_status(201);
    hotel
        .put("rate-plans/trade", json!({"name": "Trade", "derived": derived, "channels": ["ota"]}))
        .await
        .expect_status(201);
    hotel
        .put("promo-codes/HALF", json!({"percent": "50", "rate_plans": ["flex"]}))
        .await
        .expect_status(201);
    app.hold_quote(
        &hotel
            .request_quote(6..7, json!({"rooms": [Hotel::build_room("suite")]}))
            .await
            .expect_status(201),
    )
    .await
    .expect_status(201);
    let path = hotel.path(&format!(
        "/offers?check_in={}&check_out={}&adults=2",
        date_from_today(5),
        date_from_today(7)
    ));
    let offers = async |more: &str| {
        let offers = app.get(&format!("{path}{more}")).await.expect_status(200);
        let summarize = |offer: &Value| {
            let total = offer.get("total").unwrap_or(&offer["unavailable"]["code"]);
            json!([offer["room_type"], offer["rate_plan"], offer["available"], total])
        };
        offers["items"].as_array().unwrap().iter().map(summarize).collect::<Value>()
    };

    assert_eq!(
        offers("").await,
        json!([
            ["std", "flex", 3, hotel.quote(5..7).await["total"]],
            ["std", "club", 3, "RESTRICTION_VIOLATED"],
            ["suite", "club", 0, "RESTRICTION_VIOLATED"],
            ["suite", "flex", 0, "INVENTORY_UNAVAILABLE"],
        ])
    );
    assert_eq!(
        offers("&member=true&promo_code=half&rooms=2&room_type=std&child_ages=4,9").await,
        json!([["std", "flex", 3, 22_000], ["std", "club", 3, 39_600]])
    );
    for (more, field) in [
        ("&child_ages=x", "child_ages"),
        ("&rooms=0", "rooms"),
        ("&promo_code=no", "promo_code"),
        ("&room_type=no", "room_type"),
    ] {
        app.get(&format!("{path}{more}")).await.expect_invalid_field(field);
    }
    app.audit().await;
}

#[tokio::test]
async fn the_calendar_shows_prices_and_where_a_stay_can_begin_and_end() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    hotel.hold(6..7).await;
    for (night, rule) in [
        (5, json!({"rate_plan": "flex", "amount": 9000, "closed_to_departure": true})),
        (7, json!({"rate_plan": "flex", "closed_to_arrival": true})),
        (8, json!({"rate_plan": "flex", "min_stay_arrival": 3})),
        (9, json!({"rate_plan": "flex", "stop_sell": true})),
    ] {
        hotel.update_calendar("rates", night..night + 1, rule).await.expect_status(200);
    }

    let path = hotel.path(&format!(
        "/calendar?from={}&through={}",
        date_from_today(5),
        date_from_today(9)
    ));
    let days = app.get(&path).await.expect_status(200)["days"].take();

    assert_eq!(json!(get_column(&days, "lowest_price")), json!([9000, null, 10_000, 10_000, null]));
    assert_eq!(json!(get_column(&days, "min_stay")), json!([1, null, null, 3, null]));
    assert_eq!(json!(get_column(&days, "can_arrive")), json!([true, false, false, true, false]));
    assert_eq!(json!(get_column(&days, "can_depart")), json!([false, true, false, true, true]));
    app.audit().await;
}

#[tokio::test]
async fn sold_out_offers_other_room_types_and_nearby_dates_that_can_be_had() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    hotel.add_room_type("suite", 1, 20_000).await;
    hotel.add_room_type("shut", 0, 5000).await;
    let quote = hotel.quote(10..12).await;
    hotel.hold(10..12).await;

    let refused = expect_sold_out(&hotel, 10..12).await;

    let alternatives = &refused["alternatives"];
    assert_eq!(
        json!(get_column(alternatives, "check_in")),
        json!([10, 12, 8, 13].map(date_from_today))
    );
    assert_eq!(json!(get_column(alternatives, "total")), json!([40_000, 20_000, 20_000, 20_000]));
    for other in alternatives.as_array().unwrap() {
        let quote_fields = json!({"check_in": other["check_in"], "check_out": other["check_out"], "rooms": other["rooms"]});
        assert_eq!(
            hotel.request_quote(10..12, quote_fields).await.expect_status(201)["total"],
            other["total"]
        );
    }
    let at_the_hold = app.hold_quote(&quote).await.expect_problem(409, "INVENTORY_UNAVAILABLE");
    assert_eq!(
        json!(get_column(&at_the_hold["alternatives"], "total")),
        json!(get_column(alternatives, "total"))
    );
    app.audit().await;
}
