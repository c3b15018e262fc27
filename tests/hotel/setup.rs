//! The console's forms for hotel configuration.

use sqlx::Connection;

use super::*;

#[tokio::test]
async fn a_hotel_is_set_up_in_forms_and_sells_on_those_terms() {
    let app = TestApi::start().await;
    let manager = Manager::sign_in(&app, "casa").await;
    let form = manager.agent.open("/console/new-hotel").await;
    let casa = [("name", "Casa"), ("city", "Lisboa"), ("country", "PT"), ("currency", "EUR")];
    let in_zone =
        async |zone| manager.submit(&form, &[&casa[..], &[("time_zone", zone)]].concat()).await;
    in_zone("Lisbon")
        .await
        .assert_html_contains("Time zone: must be an IANA time zone")
        .assert_html_contains("value=\"Lisboa\"");
    in_zone("UTC").await.assert_text_contains("Next: Add a rate plan");

    let flex = [
        ("code", "flex"),
        ("name", "Flexible"),
        ("payment.type", "deposit"),
        ("payment.percent", "30 %"),
        ("payment.balance", "days_before"),
        ("payment.balance.days_before", "2"),
        ("cancellation[0].days_before", "7"),
        ("cancellation[0].penalty.nights", "1"),
    ];
    let twice = [&flex[..], &[("cancellation[0].penalty.percent", "50")]].concat();
    manager
        .save("setup/rate-plans", &twice)
        .await
        .assert_html_contains("Cancellation policy, row 1: give only one");
    manager
        .save("setup/rate-plans", &flex)
        .await
        .assert_html_contains("Cancelling costs 1 night from 7 days before");
    manager.save("setup/rate-plans", &flex[..2]).await.assert_html_contains("Code: flex is taken.");
    let double =
        |price| [("code", "std"), ("name", "Double"), ("rooms", "3"), ("base_prices.flex", price)];
    manager
        .save("setup/room-types", &double("1,000"))
        .await
        .assert_html_contains("Flexible: must be like 25.00 EUR");
    manager
        .save("setup/room-types", &double("99,50"))
        .await
        .assert_html_contains("3 rooms, from 99.50 EUR");
    let city =
        [("taxes[1].code", "city"), ("taxes[1].amount", "2"), ("taxes[1].per", "adult_night")];
    manager.save("setup/taxes", &city).await.assert_html_contains("city 2.00 EUR");
    let kept = [("code", "ota"), ("channel", "ota"), ("rooms", "2"), ("type", "partition")];
    manager
        .save("setup/allotments", &kept)
        .await
        .assert_html_contains("ota alone may sell 2 × Double");
    manager
        .save("setup/rooms", &[("code", "101-103"), ("room_types", "std")])
        .await
        .assert_text_contains("101 102 103");
    let promo = [("code", "spring"), ("percent", "10")];
    manager.save("setup/promo-codes", &promo).await.assert_text_contains("SPRING 10% off");

    let offers = format!(
        "/offers?check_in={}&check_out={}&adults=2",
        date_from_today(10),
        date_from_today(12)
    );
    let offer = get_hotel_resource(&app, "casa", &offers).await["items"][0].take();
    assert_eq!([&offer["total"], &offer["due_now"], &offer["available"]], [20_700, 6210, 1]);

    let prepaid = [("payment.type", "prepaid"), ("cancellation[0]", "remove")];
    manager
        .save("setup/rate-plans/flex", &prepaid)
        .await
        .assert_html_contains("Prepaid. Free to cancel.");
    let allotment = manager.open("setup/allotments/ota").await;
    manager.agent.submit(&allotment, &[("step", "delete")]).await.assert_html_contains("Saved.");
    assert_eq!(get_hotel_resource(&app, "casa", &offers).await["items"][0]["available"], 3);
    app.audit().await;
}

#[tokio::test]
async fn a_form_changes_only_what_was_typed_and_never_undoes_another_edit() {
    let app = TestApi::start().await;
    let taxes = json!([
        {"code": "vat", "percent": "6.5", "included": true, "on_extras": true},
        {"code": "city", "amount": 401, "per": "adult_night", "max_nights": 7, "collect": "hotel"},
    ]);
    let hotel = (app
        .build_hotel()
        .setting("taxes", taxes)
        .setting("latitude", 38.7)
        .setting("longitude", -9.0))
    .setting("description", "<b>By the river</b>\nand \"quiet\"")
    .setting("amenities", json!(["pool", "bar, late"]))
    .setting("extras", json!([{"code": "bf", "name": "Breakfast", "amount": 900}]))
    .setting("scarce_hold", json!({"rooms_left": 0, "seconds": 60}))
    .create()
    .await;
    let saver = json!({
        "name": "Saver", "modifiable": false, "members_only": true, "channels": ["direct", "ota"],
        "payment": {"type": "pay_at_hotel", "balance": {"days_before": 3}}, "no_show": {"nights": 1},
        "cancellation": [{"penalty": {"amount": 5}}, {"days_before": 0, "at": "18:00", "penalty": {"percent": "100"}}],
        "derived": {"from": "flex", "amount": -1050},
        "occupancy": {"included_adults": 2, "extra_adult": 2000, "children": [{"max_age": 11, "amount": 0}]},
        "discounts": [{"code": "week", "percent": "10", "min_nights": 7}],
    });
    hotel.put("rate-plans/saver", saver).await.expect_status(201);
    let share = json!({"channel": "ota", "room_type": "std", "rooms": 1, "type": "partition", "release_days": 3, "from": date_from_today(5)});
    hotel.put("allotments/ota", share).await.expect_status(201);
    let manager = Manager::sign_in(&app, &hotel.code).await;

    for (form, path) in [
        ("hotel", ""),
        ("taxes", ""),
        ("rate-plans/saver", "/rate-plans/saver"),
        ("room-types/std", "/room-types/std"),
        ("allotments/ota", "/allotments/ota"),
    ] {
        let before = get_hotel_resource(&app, &hotel.code, path).await;
        manager.save(&format!("setup/{form}"), &[]).await.assert_html_contains("Saved.");
        assert_eq!(get_hotel_resource(&app, &hotel.code, path).await, before, "{form}");
    }

    let stale = manager.open("setup/hotel").await;
    manager.save("setup/hotel", &[("stars", "4")]).await.assert_html_contains("Saved.");
    manager
        .submit(&stale, &[("city", "Porto")])
        .await
        .assert_html_contains("Somebody has changed this");
    assert_eq!(get_hotel_resource(&app, &hotel.code, "").await["stars"], 4);
    app.audit().await;
}

#[tokio::test]
async fn staff_access_only_their_own_hotels_and_support_cannot_change_configuration() {
    let app = TestApi::start().await;
    let (own, other) = (app.build_hotel().create().await, app.build_hotel().create().await);
    let agent = ConsoleClient::create_support_user(&app, Some(&own)).await;
    let path = |hotel: &Hotel, page| format!("/console/hotels/{}/{page}", hotel.code);
    let form = agent.open("/console/account").await.fill_form(&[]);

    assert_eq!(agent.open("/console/hotels").await.path, path(&own, "today"));
    for page in ["today", "calendar", "rack", "housekeeping", "waitlist", "reports", "book"] {
        assert_eq!(agent.open(&path(&own, page)).await.reply.status, 200, "{page}");
        assert_eq!(agent.open(&path(&other, page)).await.reply.status, 403, "{page}");
    }
    for page in ["setup/hotel", "setup/room-types/std", "calendar/rates", "calendar/rooms"] {
        agent.post(&path(&own, page), &form).await.assert_html_contains("may not set up a hotel");
        agent.post(&path(&own, page), &[]).await.assert_html_contains("came from another site");
    }
    let rack = path(&own, "rack?from=2030-01-01");
    assert_eq!(ConsoleClient::new(&app).sign_in(&rack, PASSWORD).await.path, rack);
    app.audit().await;
}

#[tokio::test]
async fn of_two_forms_that_wait_for_an_import_the_second_gets_a_conflict() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let first = Manager::sign_in(&app, &hotel.code).await;
    // The second user is on another node, so that both requests wait for the lock in Postgres.
    let mut second = Manager {
        agent: ConsoleClient::new(&app.start_second_node().await),
        hotel: hotel.code.clone(),
    };
    second.agent.cookie = first.agent.cookie.clone();
    let form = first.open("setup/hotel").await;
    let mut database = app.connect_database().await;
    let mut import = database.begin().await.unwrap();
    sqlx::query("SELECT FROM hotels FOR NO KEY UPDATE").execute(&mut *import).await.unwrap();
    let finish_import = async {
        let pool = sqlx::PgPool::connect(&app.database_url).await.unwrap();
        let count_waiters = async || {
            let query = "SELECT count(*) FROM pg_stat_activity
                WHERE datname = current_database() AND wait_event_type = 'Lock'";
            sqlx::query_scalar::<_, i64>(query).fetch_one(&pool).await.unwrap()
        };
        wait_until(count_waiters, |count| *count == 2).await;
        import.commit().await.unwrap();
    };

    let (stars_page, city_page, ()) = tokio::join!(
        first.submit(&form, &[("stars", "4")]),
        second.submit(&form, &[("city", "Porto")]),
        finish_import
    );

    let stored = get_hotel_resource(&app, &hotel.code, "").await;
    let (saved, refused, typed) = match (stored["stars"] == 4, stored["city"] == "Porto") {
        (true, false) => (stars_page, city_page, "value=\"Porto\""),
        (false, true) => (city_page, stars_page, "value=\"4\""),
        other => panic!("expected exactly one edit to be saved, got {other:?}"),
    };
    saved.assert_html_contains("Saved.");
    refused.assert_html_contains("Somebody has changed this").assert_html_contains(typed);
    app.audit().await;
}
