//! Keys, roles and hotel scopes.

use roomnight_domain::types::Role;

use super::*;

#[tokio::test]
async fn a_web_tier_sees_only_its_own_bookings() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(2).create().await;
    let web = app.create_client("web", Role::Booking, None).await;
    let (others_quote, others) = (hotel.quote(5..6).await, hotel.book(6..7).await);
    let stay = json!({"hotel": hotel.code, "check_in": date_from_today(5), "check_out": date_from_today(6), "rooms": [Hotel::build_room("std")]});
    let quote = web.post("/quotes", stay).await.expect_status(201);
    let own = pay_and_wait(&web, &quote, "visa")
        .header("Roomnight-Actor", "Night Desk")
        .await
        .expect_status(201);

    let path = format!("/bookings/{}", get_id(&others));
    for request in [
        web.hold_quote(&others_quote),
        web.pay(&others, "visa"),
        web.delete(&format!("/holds/{}", get_id(&others))),
        web.get(&path),
        web.patch(&path, json!({})),
        web.get(&format!("{path}/history")),
        web.get(&format!("/operations/{}", get_id(&others["operation"]))),
        web.cancel(&others),
    ] {
        request.await.expect_problem(404, "NOT_FOUND");
    }

    assert_eq!(
        get_column(&web.get("/bookings").await.expect_status(200)["items"], "id"),
        [get_id(&own)]
    );
    assert_eq!(app.get_history(&own).await["events"][0]["actor"], "Night Desk");
    web.get("/bookings?q=guest").await.expect_problem(403, "FORBIDDEN");
    app.audit().await;
}

#[tokio::test]
async fn only_a_hotels_own_staff_and_admins_set_it_up() {
    let app = TestApi::start().await;
    let (hotel, other_hotel) = (app.build_hotel().create().await, app.build_hotel().create().await);
    let mut settings = app.get(&hotel.path("")).await.expect_status(200);
    settings.as_object_mut().unwrap().remove("code");

    for (name, role, scope, status) in [
        ("web", Role::Booking, None, 403),
        ("support", Role::Support, None, 403),
        ("rival", Role::Hotel, Some(&*other_hotel.code), 403),
        ("owner", Role::Hotel, Some(&*hotel.code), 200),
    ] {
        let client = app.create_client(name, role, scope).await;
        let edits = [
            client.put(&hotel.path(""), settings.clone()),
            client.put(&hotel.path("/room-types/std"), json!({"name": "Std", "max_guests": 2})),
            client.put(&hotel.path("/rate-plans/flex"), json!({"name": "Flex"})),
            client.patch(&hotel.path("/inventory"), json!({"updates": []})),
            client.patch(&hotel.path("/rates"), json!({"updates": []})),
        ];
        assert_eq!(count_statuses(&send_concurrently(edits).await), [(status, 5)], "{name}");
    }
    app.audit().await;
}

#[tokio::test]
async fn a_key_for_one_hotel_reaches_no_other() {
    let app = TestApi::start().await;
    let (own, other) = (app.build_hotel().create().await, app.build_hotel().create().await);
    let (own_hold, other_hold) = (own.hold(5..6).await, other.hold(5..6).await);
    let hotel_admin = app.create_client("desk", Role::Admin, Some(&own.code)).await;

    let stay = json!({"hotel": other.code, "check_in": date_from_today(7), "check_out": date_from_today(8), "rooms": [Hotel::build_room("std")]});
    hotel_admin.post("/quotes", stay).await.expect_problem(403, "FORBIDDEN");
    let range = format!("?from={}&through={}", date_from_today(5), date_from_today(6));
    for subpath in ["", "/room-types", "/rate-plans/flex", &format!("/rates{range}")] {
        hotel_admin.get(&other.path(subpath)).await.expect_problem(403, "FORBIDDEN");
    }
    hotel_admin.hold_quote(&other.quote(7..8).await).await.expect_problem(404, "NOT_FOUND");
    hotel_admin
        .delete(&format!("/holds/{}", get_id(&other_hold)))
        .await
        .expect_problem(404, "NOT_FOUND");

    assert_eq!(
        get_column(&hotel_admin.get("/hotels").await.expect_status(200)["items"], "code"),
        [own.code]
    );
    assert_eq!(
        get_column(&hotel_admin.get("/bookings").await.expect_status(200)["items"], "id"),
        [get_id(&own_hold)]
    );
    app.audit().await;
}
