//! The console's daily pages: the calendar, arrivals, the rack, housekeeping and the waitlist.

use super::*;

#[tokio::test]
async fn the_calendar_shows_what_is_sold_and_is_edited_by_range_all_or_nothing() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(2).create().await;
    hotel.add_room_type("suite", 1, 30_000).await;
    let saver = json!({"name": "Saver", "derived": {"from": "flex", "percent": "-10"}});
    hotel.put("rate-plans/saver", saver).await.expect_status(201);
    let _holds = (hotel.hold(1..3).await, hotel.hold(2..3).await);
    let manager = Manager::sign_in(&app, &hotel.code).await;
    let calendar = manager.open("calendar").await;
    calendar
        .assert_text_contains("2 0 of 2 1 1 of 2 0 2 of 2 2 0 of 2")
        .assert_html_contains("td class=\"heat-4\"");

    let (from, through) = (date_from_today(1), date_from_today(2));
    let range =
        [("from", &*from), ("through", &through), ("room_type", "std"), ("room_type", "suite")];
    let edit =
        async |page, fields: &[(&str, &str)]| manager.save(page, &[&range, fields].concat()).await;
    let rates = [("rate_plan", "flex"), ("amount", "120"), ("min_stay_arrival", "2")];
    (edit("calendar/rates", &rates).await)
        .assert_text_contains("Flex 120.00 min 2 120.00 min 2 100.00")
        .assert_text_contains("Saver 108.00 min 2 108.00 min 2 270.00");
    let derived = edit("calendar/rates", &[("rate_plan", "saver"), ("amount", "1")]).await;
    derived.assert_html_contains("Price for a night: saver takes its prices from flex.");
    edit("calendar/rooms", &[("rooms", "0")])
        .await
        .assert_html_contains("already sold or reserved");
    manager
        .open("calendar")
        .await
        .assert_text_contains("suite Left to sell, and sold 1 0 of 1 1 0 of 1");
    edit("calendar/rooms", &[("rooms", "5")]).await.assert_text_contains("4 1 of 5 3 2 of 5");

    let cell = manager.agent.open(&calendar.find_link("<span>100.00")).await;
    manager
        .submit(&cell, &[("stop_sell", "true")])
        .await
        .assert_text_contains("Flex 100.00 closed 120.00");
    hotel.request_quote(0..1, json!({})).await.expect_problem(422, "RESTRICTION_VIOLATED");
    app.audit().await;
}

#[tokio::test]
async fn the_desk_books_a_guest_and_follows_them_on_the_rack_and_in_housekeeping() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let manager = Manager::sign_in(&app, &hotel.code).await;
    manager.save("setup/rooms", &[("code", "101, 102"), ("room_types", "std")]).await;
    let take = async |link, name| {
        let form = manager.agent.open(&manager.open("book").await.find_link(link)).await;
        let guest =
            [("name", name), ("email", "guest@example.com"), ("payment_method", "pm_card_visa")];
        tokio::join!(manager.submit(&form, &guest), manager.submit(&form, &guest)).1
    };

    take("Choose", "Test <Guest>").await.assert_html_contains("Test <Guest>");
    app.wait_until_idle().await;
    let waitlist = take("Wait for it", "Test Waiter").await;

    waitlist.assert_text_contains("Test Waiter guest@example.com").assert_text_contains("1 × std");
    let remove =
        get_attribute(waitlist.html.split("class=\"number act\"").nth(1).unwrap(), "action");
    manager
        .agent
        .post(&remove.unwrap(), &waitlist.fill_form(&[]))
        .await
        .assert_text_contains("Left");
    assert_eq!(hotel.list_waitlist_statuses().await, ["left"]);
    manager.open("rack").await.assert_text_contains("Without a room Test <Guest>");
    let today = manager.open("today").await;
    let check_in = manager
        .agent
        .open(&today.assert_text_contains("Arrivals 1 1 to come").find_link("Check in"))
        .await;
    let preview = manager.agent.submit(&check_in, &[("step", "preview")]).await;
    manager.agent.confirm(&preview, &[]).await.assert_html_contains("In the house");
    manager
        .open("today")
        .await
        .assert_text_contains("Arrivals 1 0 to come")
        .assert_text_contains("101 · std");
    manager
        .open(&format!("today?date={}", date_from_today(1)))
        .await
        .assert_text_contains("Departures 1 1 to go");

    let (from, through) = (date_from_today(3), date_from_today(4));
    let leak = [
        ("periods[0].from", &*from),
        ("periods[0].through", &through),
        ("periods[0].reason", "Leak"),
    ];
    let stale = manager.open("housekeeping/102/out-of-order").await;
    let rooms = manager.save("housekeeping/102/out-of-order", &leak).await;
    manager.submit(&stale, &[]).await.assert_html_contains("Somebody has changed this");
    let dirty = rooms.assert_text_contains("101 std Arrival").fill_form(&[("status", "dirty")]);
    manager
        .agent
        .post(&format!("{}/102", rooms.path), &dirty)
        .await
        .assert_text_contains("1 dirty 1 clean");
    manager
        .open("rack")
        .await
        .assert_text_contains("101 std Test <Guest> 102 std · dirty Leak")
        .assert_html_contains("colspan=\"2\"");
    hotel.request_quote(3..4, json!({})).await.expect_problem(409, "INVENTORY_UNAVAILABLE");
    app.audit().await;
}
