//! Hotels, room types, rate plans, the calendar, and lists.

use super::*;

#[tokio::test]
async fn a_put_creates_and_then_replaces() {
    let app = TestApi::start().await;
    let hotel = json!({"name": "Casa", "city": "Lisboa", "country": "PT", "time_zone": "Europe/Lisbon", "currency": "EUR"});
    for (path, mut body, option, value, default) in [
        ("/hotels/casa", hotel, "hold_seconds", json!(30), json!(600)),
        ("/hotels/casa/rate-plans/flex", json!({}), "modifiable", json!(false), json!(true)),
    ] {
        app.get(path).await.expect_problem(404, "NOT_FOUND");
        body["name"] = json!("Ａ <b>\"name\"</b> '; --");
        let mut with_option = body.clone();
        with_option[option] = value.clone();

        assert_eq!(app.put(path, with_option).await.expect_status(201)[option], value);
        let replaced = app.put(path, body.clone()).await.expect_status(200);

        assert_eq!((&replaced[option], &replaced["name"]), (&default, &body["name"]));
        assert_eq!(app.get(path).await.expect_status(200), replaced);
    }
    app.audit().await;
}

#[tokio::test]
async fn the_currency_is_fixed_once_there_are_rates() {
    let app = TestApi::start().await;
    let priced = app.build_hotel().create().await;
    let hotel = |currency| json!({"name": "Inn", "city": "Oslo", "country": "NO", "time_zone": "UTC", "currency": currency});
    app.put("/hotels/new", hotel("EUR")).await.expect_status(201);

    app.put("/hotels/new", hotel("NOK")).await.expect_status(200);
    app.put(&priced.path(""), hotel("NOK")).await.expect_invalid_field("currency");

    app.audit().await;
}

#[tokio::test]
async fn updates_apply_in_order_and_leave_alone_what_they_do_not_name() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let update = |mut fields: Value| {
        // Thursday to Sunday.
        let week = json!({"room_type": "std", "from": "2099-01-01", "through": "2099-01-04"});
        fields.as_object_mut().unwrap().extend(week.as_object().unwrap().clone());
        fields
    };
    let set = async |what: &str, updates: &[Value]| {
        let updates: Vec<_> = updates.iter().cloned().map(update).collect();
        app.patch(&hotel.path(what), json!({"updates": updates})).await.expect_status(200);
        let range = format!("{what}?from=2098-12-31&through=2099-01-05");
        app.get(&hotel.path(&range)).await.expect_status(200)["nights"].clone()
    };
    let weekend = ["fri", "sat"];

    set("/inventory", &[json!({"rooms": 9}), json!({"overbook": 2, "weekdays": weekend})]).await;
    let inventory = set("/inventory", &[json!({"rooms": 5})]).await;
    let higher_rate = json!({"rate_plan": "flex", "amount": 150, "weekdays": weekend});
    let rates = set("/rates", &[json!({"rate_plan": "flex", "amount": 100}), higher_rate]).await;

    assert_eq!(get_column(&inventory, "rooms"), [5, 5, 5, 5]);
    assert_eq!(get_column(&inventory, "available"), [5, 7, 7, 5]);
    assert_eq!(get_column(&rates, "amount"), [100, 150, 150, 100]);
    app.audit().await;
}

#[tokio::test]
async fn capacity_cannot_drop_below_what_is_sold() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().create().await;
    let (hold, _) = (hotel.hold(5..6).await, hotel.book(7..8).await);
    let close =
        async |nights| hotel.update_calendar("inventory", nights, json!({"rooms": 0})).await;

    let problem = close(4..9).await.expect_problem(409, "CAPACITY_BELOW_SOLD");

    assert_eq!(problem["nights"], json!([date_from_today(5), date_from_today(7)]));
    hotel.quote(6..7).await;
    shift_deadlines(&app, &hold, 601).await;
    close(4..7).await.expect_status(200);
    app.audit().await;
}

#[tokio::test]
async fn pages_cover_a_list_once_and_in_order() {
    let app = TestApi::start().await;
    let (mut hotels, mut holds) = (Vec::new(), Vec::new());
    for _ in 0..4 {
        let hotel = app.build_hotel().create().await;
        holds.insert(0, hotel.hold(5..6).await["id"].clone());
        hotels.push(hotel.code);
    }
    hotels.sort();
    let first = format!("/hotels/{}", hotels[0]);
    for code in ["b", "A"] {
        let room_type = json!({"name": code, "max_guests": 1});
        app.put(&format!("{first}/room-types/{code}"), room_type).await.expect_status(201);
        app.put(&format!("{first}/rate-plans/{code}"), json!({"name": code}))
            .await
            .expect_status(201);
    }
    let read_pages = async |path: &str, field| {
        let start = app.get(&format!("{path}?limit=2")).await.expect_status(200);
        let after = start["next"].as_str().unwrap();
        let end = app.get(&format!("{path}?limit=2&after={after}")).await.expect_status(200);
        assert_eq!(end["next"], Value::Null);
        app.get(&format!("{path}?after={}", &after[4..])).await.expect_invalid_field("after");
        [get_column(&start["items"], field), get_column(&end["items"], field)].concat()
    };

    assert_eq!(read_pages("/hotels", "code").await, hotels);
    assert_eq!(read_pages("/bookings", "id").await, holds);
    assert_eq!(read_pages(&format!("{first}/room-types"), "code").await, ["A", "b", "std"]);
    assert_eq!(read_pages(&format!("{first}/rate-plans"), "code").await, ["A", "b", "flex"]);
    app.audit().await;
}
