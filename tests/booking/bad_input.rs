//! An invalid value is rejected with the name of its field, and changes nothing.

use reqwest::Method;

use super::*;

/// A valid request, and invalid values for some of its fields.
struct Sample {
    method: Method,
    path: String,
    body: Value,
    invalid_values: Vec<(&'static str, Value)>,
}

fn build_sample(
    method: Method,
    path: String,
    body: Value,
    invalid_values: &[(&'static str, Value)],
) -> Sample {
    Sample { method, path, body, invalid_values: invalid_values.to_vec() }
}

#[rustfmt::skip]
fn build_config_samples(hotel: &Hotel) -> Vec<Sample> {
    let settings = json!({
        "name": "Inn", "city": "Porto", "country": "PT", "time_zone": "UTC", "currency": "EUR",
        "latitude": 41.1, "longitude": -8.6, "stars": 3, "amenities": ["pool"], "check_in_time": "14:00",
        "check_out_time": "10:00", "hold_seconds": 600, "payment_grace_seconds": 0, "quote_seconds": 600,
        "sale_window_days": 30,
    });
    let tier = json!({"days_before": 7, "at": "18:00", "penalty": {"nights": 1}});
    let plan = json!({
        "name": "Flex", "payment": {"type": "prepaid"}, "modifiable": true, "no_show": {"amount": 100},
        "cancellation": [tier, {"penalty": {"percent": "10"}}],
    });
    let inventory = json!({"room_type": "std", "from": date_from_today(5), "through": date_from_today(9), "weekdays": ["fri"], "rooms": 9, "overbook": 1});
    let rate = json!({"room_type": "std", "rate_plan": "flex", "from": date_from_today(5), "through": date_from_today(9), "amount": 1});
    vec![
        build_sample(Method::PUT, hotel.path(""), settings, &[
            ("name", json!(" ")), ("name", json!("two\nlines")), ("country", json!("Portugal")),
            ("time_zone", json!("Mars/Olympus")), ("time_zone", json!("+01:00")), ("time_zone", json!("Etc/Unknown")),
            ("currency", json!("XXX")), ("currency", json!("EURO")), ("stars", json!(6)), ("latitude", json!(90.5)),
            ("check_in_time", json!("24:00")), ("hold_seconds", json!(0)), ("quote_seconds", json!(0)),
            ("payment_grace_seconds", json!(u32::MAX)), ("sale_window_days", json!(1826)),
        ]),
        build_sample(Method::PUT, hotel.path("/room-types/std"), json!({"name": "Std", "max_guests": 3}), &[
            ("max_guests", json!(0)), ("max_guests", json!(2.5)), ("name", Value::Null),
        ]),
        build_sample(Method::PUT, hotel.path("/rate-plans/flex"), plan, &[
            ("cancellation[1].penalty.percent", json!("100.01")), ("cancellation[1].penalty.percent", json!(10)),
            ("cancellation[0].days_before", json!(1826)), ("no_show.amount", json!(i64::MAX)),
        ]),
        build_sample(Method::PATCH, hotel.path("/inventory"), json!({"updates": [inventory, inventory]}), &[
            ("updates[1].room_type", json!("attic")), ("updates[1].from", json!("2027-02-30")),
            ("updates[1].through", json!(date_from_today(4))), ("updates[1].through", json!("2999-12-31")),
            ("updates[1].rooms", json!(i32::MAX)), ("updates[1].overbook", json!(i32::MAX)),
            ("updates[1].weekdays[0]", json!("friday")),
        ]),
        build_sample(Method::PATCH, hotel.path("/rates"), json!({"updates": [rate, rate]}), &[
            ("updates[1].rate_plan", json!("saver")), ("updates[1].amount", json!(i64::MAX)),
            ("updates[1].amount", json!(99.5)), ("updates[1].from", json!("0000-01-01")),
        ]),
    ]
}

#[rustfmt::skip]
async fn build_booking_samples(app: &Client, hotel: &Hotel) -> Vec<Sample> {
    let (quote, hold, booking) = (hotel.quote(5..6).await, hotel.hold(6..7).await, hotel.book(7..9).await);
    let change = app.quote_change(&booking, Hotel::build_dates(7..10)).await.expect_status(201);
    let (room_id, subpath) = (get_id(&booking["rooms"][0]), |path| format!("/bookings/{}{path}", get_id(&booking)));
    let room = json!({"room_type": "std", "rate_plan": "flex", "adults": 2, "child_ages": [1]});
    let stay = json!({"hotel": hotel.code, "check_in": date_from_today(12), "check_out": date_from_today(13), "rooms": [room], "guest_ref": "g1"});
    let guest = json!({"name": "Test Guest", "email": "guest@example.com", "phone": "1"});
    let card = "pm_card_visa";
    let payment = json!({"hold_id": get_id(&hold), "guest": guest, "payment_method": card, "return_url": "app://back"});
    let zero_amount = [("amount", json!(0))];
    vec![
        build_sample(Method::POST, "/quotes".into(), stay, &[
            ("check_in", json!(date_from_today(-2))), ("check_in", json!("2027-13-01")), ("check_in", json!("2027-07-10T12:00:00Z")),
            ("check_out", json!(date_from_today(12))), ("check_out", json!(date_from_today(11))), ("check_out", json!(date_from_today(40))),
            ("rooms", json!([])), ("rooms[0].adults", json!(0)), ("rooms[0].adults", json!(4)),
            ("rooms[0].room_type", json!("attic")), ("rooms[0].rate_plan", json!("saver")),
            ("rooms[0].child_ages", json!([18])), ("hotel", Value::Null),
        ]),
        build_sample(Method::POST, "/holds".into(), json!({"quote_id": get_id(&quote)}), &[
            ("quote_id", json!(get_id(&hold))), ("quote_id", json!(get_id(&change))),
        ]),
        build_sample(Method::POST, "/bookings".into(), payment, &[
            ("hold_id", Value::Null), ("guest.email", json!("nobody")), ("guest.name", json!("")),
            ("payment_method", Value::Null), ("payment_method", json!("4242424242424242")),
            ("return_url", json!("/back")), ("return_url", json!("localhost:3000/back")),
        ]),
        build_sample(Method::PATCH, subpath(""), json!({"guest": guest, "rooms": [{"id": room_id, "guest_name": "Other Guest"}]}), &[
            ("rooms[0].id", json!(get_id(&hold["rooms"][0]))),
        ]),
        build_sample(Method::POST, subpath("/modifications"), json!({"quote_id": get_id(&change), "payment_method": card}), &[
            ("payment_method", Value::Null),
        ]),
        build_sample(Method::POST, subpath("/refunds"), json!({"amount": 100, "reason": "noise"}), &zero_amount),
        build_sample(Method::POST, subpath("/cancellation"), json!({"room_ids": [room_id], "reason": "ill", "max_penalty": 0, "by": "guest"}), &[]),
    ]
}

/// Returns the path of every scalar in `value`, such as `rooms[0].adults`.
fn list_field_paths(name: &str, value: &Value) -> Vec<String> {
    let dot = if name.is_empty() { "" } else { "." };
    match value {
        Value::Object(object) => object
            .iter()
            .flat_map(|(key, v)| list_field_paths(&format!("{name}{dot}{key}"), v))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(n, v)| list_field_paths(&format!("{name}[{n}]"), v))
            .collect(),
        _ => vec![name.into()],
    }
}

/// Returns a digest of each table, except the tables that only background jobs write.
async fn digest_tables(app: &TestApp) -> Vec<(String, String)> {
    let digests = sqlx::query_as(
        "SELECT tablename::text,
            md5(query_to_xml(format('SELECT t::text FROM %I t ORDER BY 1', tablename), false, false, '')::text)
        FROM pg_tables WHERE schemaname = 'public'
          AND tablename NOT IN ('outbox_marks', 'mails', 'interest', 'provider_backlogs')
        ORDER BY 1",
    );
    digests.fetch_all(&mut app.connect_database().await).await.unwrap()
}

#[tokio::test]
async fn a_bad_field_is_named_and_changes_nothing() {
    let app = TestApp::start().await;
    app.provider.set_webhook_mode("drop").await;
    let hotel = app.build_hotel().create().await;
    let mut samples = build_config_samples(&hotel);
    samples.extend(build_booking_samples(&app, &hotel).await);
    let always_invalid =
        [json!("a\0b"), json!("x".repeat(3000)), json!(-1000), json!(1e30), json!([[]])];
    let mut failures = Vec::new();

    for Sample { method, path, body, invalid_values } in samples {
        app.wait_until_idle().await;
        let (before, fields) = (digest_tables(&app).await, list_field_paths("", &body));
        let sweep = fields.iter().flat_map(|f| always_invalid.iter().map(|v| (&**f, v.clone())));
        for (field, value) in sweep.collect::<Vec<_>>().into_iter().chain(invalid_values) {
            let pointer = format!("/{}", field.replace(['.', '['], "/").replace(']', ""));
            let mut body = body.clone();
            *body.pointer_mut(&pointer).unwrap() = value.clone();
            let reply = app.request(method.clone(), &path).json(&body).await;
            if reply.status != 422 || reply.body["errors"][0]["field"] != field {
                let (value, reply) = (value.to_string(), reply.body.to_string());
                failures.push(format!("{path} {field}={value:.30}: {reply:.300}"));
            }
        }
        assert!(failures.is_empty(), "{failures:#?}");
        assert_eq!(digest_tables(&app).await, before, "{path}");
        let valid_reply = app.request(method, &path).json(&body).prefer_wait(60).await;
        assert!(valid_reply.status < 300, "{path}: {}", valid_reply.body);
    }
    app.audit().await;
}

#[tokio::test]
async fn a_bad_query_parameter_is_named() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let preview = format!("/bookings/{}/cancellation", get_id(&hotel.hold(5..6).await));
    let (room_types, rate_plans) = (hotel.path("/room-types"), hotel.path("/rate-plans"));
    let lists = ["/hotels", "/bookings", "/cases", &room_types, &rate_plans];
    let paging =
        ["limit=0", "limit=501", "limit=-1", "limit=99999", "limit=1&limit=2", "after=%00"];
    let (inventory, rates) = (hotel.path("/inventory"), hotel.path("/rates"));
    let ranges = [
        "from=2027-02-30&through=2027-03-01",
        "through=2027-01-01&from=2027-01-02",
        "through=2999-01-01&from=2027-01-02",
        "through=%00&from=2027-01-02",
    ];
    // A well-formed cursor with a year that Postgres cannot store.
    let out_of_range_cursor = "after=WyItMDA5MDAwLTAxLTAxVDAwOjAwOjAwWiIsImJrXzAwMDAwMDgxNWMyZ2U2bmRmOXJqM2xkOG80MGs1YTJ1Il0";
    let table: [(&[&str], &[&str]); 5] = [
        (&lists, &paging),
        (&[&inventory, &rates], &ranges),
        (
            &["/bookings"],
            &["status=lost", "hotel=a%20b", "guest_ref=%00", "q=a%00", out_of_range_cursor],
        ),
        (&["/cases"], &["type=odd", "booking_id=bk_1"]),
        (&[&preview], &["room_ids=rm_1", "by=nobody", "waive_penalty=perhaps"]),
    ];

    for (paths, queries) in table {
        for (path, query) in paths.iter().flat_map(|p| queries.iter().map(move |q| (p, q))) {
            let (field, _) = query.split_once('=').unwrap();
            app.get(&format!("{path}?{query}")).await.expect_invalid_field(field);
        }
    }

    app.get(&format!("{rates}?from=2027-01-01")).await.expect_invalid_field("through");
    app.audit().await;
}

#[tokio::test]
async fn a_refusal_says_what_is_wrong_in_plain_words() {
    let app = TestApi::start().await;
    for (body, detail) in [
        (
            r#"{"rooms": [{"adults": "2"}]}"#,
            "rooms[0].adults: must be a whole number, within its range",
        ),
        (r#"{"rooms": {}}"#, "rooms: must be a list"),
        (r#"{"rooms": [7]}"#, "rooms[0]: must be an object"),
        (r#"{"hotel": 7}"#, "hotel: must be a string"),
        (r#"{"hotel": "a", "hotel": "b"}"#, "hotel: is given twice"),
        ("", "hotel: is required"),
    ] {
        let reply = app.request(Method::POST, "/quotes").body(body).await;
        assert_eq!(reply.expect_problem(422, "INVALID_REQUEST")["detail"], detail);
    }
    app.audit().await;
}

#[tokio::test]
async fn the_longest_names_in_any_script_are_kept_as_they_are() {
    let app = TestApi::start().await;
    let hold = app.build_hotel().create().await.hold(5..6).await;
    // The lookup index transliterates each of these characters into several letters.
    for first in ['\u{1F600}', '\u{1F680}', '\u{1F910}', '\u{4E00}', '\u{FD01}'] {
        let guest =
            json!({"name": String::from_iter((first..).take(255)), "email": "a@example.com"});

        let edit = app.patch(&format!("/bookings/{}", get_id(&hold)), json!({"guest": guest}));

        assert_eq!(edit.await.expect_status(200)["guest"], guest);
    }
    app.audit().await;
}

#[tokio::test]
async fn an_array_is_rejected_where_an_object_is_expected() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    let path = format!("/bookings/{}", get_id(&hotel.hold(5..6).await));

    app.patch(&path, json!({"guest": ["Guest", "guest@example.com"]}))
        .await
        .expect_invalid_field("guest");
    hotel
        .request_quote(5..6, json!({"rooms": [[null, "std", "flex", 2]]}))
        .await
        .expect_invalid_field("rooms[0]");
    app.audit().await;
}
