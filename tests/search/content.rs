//! Hotel content in search: retirement, photos and reviews.

use super::*;

#[tokio::test]
async fn what_is_retired_is_no_longer_sold_and_its_bookings_stand() {
    let app = TestApp::start().await;
    let hotel = app
        .build_hotel()
        .rooms(9)
        .setting("photos", json!(["https://example.com/a.jpg"]))
        .create()
        .await;
    let (booking, quote) = (hotel.book(10..14).await, hotel.quote(10..12).await);
    let set = async |path: &str, field: &str, value: Value| {
        let mut settings = app.get(&hotel.path(path)).await.expect_status(200);
        settings.as_object_mut().unwrap().remove("code");
        settings[field] = value;
        app.put(&hotel.path(path), settings).await
    };

    for path in ["", "/room-types/std", "/rate-plans/flex"] {
        set(path, "retired", json!(true)).await.expect_status(200);
        wait_for_search_index(&app).await;
        assert_eq!(search_names(&app, "").await, json!([]));
        for sale in [
            hotel.request_quote(10..12, json!({})),
            app.hold_quote(&quote),
            app.quote_change(&booking, Hotel::build_dates(10..15)),
        ] {
            assert_eq!(
                sale.await.expect_problem(422, "RESTRICTION_VIOLATED")["restriction"],
                "retired"
            );
        }
        app.quote_change(&booking, Hotel::build_dates(10..13)).await.expect_status(201);
        assert_eq!(app.get_booking(&booking).await["rooms"], booking["rooms"]);
        set(path, "retired", json!(false)).await.expect_status(200);
    }

    set("", "photos", json!(["javascript://example.com/%0aalert(1)"]))
        .await
        .expect_invalid_field("photos[0]");
    set("", "name", json!("Renamed")).await.expect_status(200);
    wait_for_search_index(&app).await;
    assert_eq!(
        request_search(&app, "q=renamed").await.expect_status(200)["items"][0]["photo"],
        "https://example.com/a.jpg"
    );
    app.audit().await;
}

#[tokio::test]
async fn a_completed_stay_has_one_review_and_it_counts_toward_the_rating() {
    let app = TestApp::start().await;
    app.build_hotel().setting("name", "Unrated").create().await;
    let (hotel, site) =
        (app.build_hotel().rooms(2).create().await, app.create_channel_client("direct").await);
    let path = |booking| format!("/bookings/{}/review", get_id(booking));
    let stays = [hotel.with_client(&site).book(0..1).await, hotel.book(0..1).await];
    app.put(&path(&stays[0]), json!({"rating": 5})).await.expect_problem(409, "INVALID_STATE");
    for booking in &stays {
        app.post_command(booking, "check-in", json!({})).await.expect_status(200);
        app.post_command(booking, "check-out", json!({})).await.expect_status(200);
    }

    site.put(&path(&stays[0]), json!({"rating": 6})).await.expect_invalid_field("rating");
    site.put(&path(&stays[1]), json!({"rating": 1})).await.expect_problem(404, "NOT_FOUND");
    let owner = app.create_client("owner", roomnight_domain::types::Role::Hotel, None).await;
    owner.put(&path(&stays[0]), json!({"rating": 5})).await.expect_problem(403, "FORBIDDEN");
    site.put(&path(&stays[0]), json!({"rating": 1})).await.expect_status(201);
    site.put(&path(&stays[0]), json!({"rating": 5, "text": "Quiet."})).await.expect_status(200);
    app.put(&path(&stays[1]), json!({"rating": 4})).await.expect_status(201);

    let reviews = async |client: &Client| {
        client.get(&hotel.path("/reviews")).await.expect_status(200)["items"].take()
    };
    assert_eq!(json!(get_column(&reviews(&site).await, "text")), json!([null, "Quiet."]));
    assert_eq!(json!(get_column(&reviews(&site).await, "booking_id")), json!([null, null]));
    assert_eq!(reviews(&app).await[1]["booking_id"], stays[0]["id"]);
    wait_for_search_index(&app).await;
    assert_eq!(
        json!(get_column(
            &request_search(&app, "sort=rating").await.expect_status(200)["items"],
            "rating"
        )),
        json!([4.5, null])
    );
    assert_eq!(search_names(&app, "").await, json!(["Test Hotel", "Unrated"]));
    assert_eq!(search_names(&app, "min_rating=4.6").await, json!([]));
    app.post_command(&stays[0], "erasure", json!({})).await.expect_status(200);
    site.put(&path(&stays[0]), json!({"rating": 5, "text": "Again."}))
        .await
        .expect_problem(409, "INVALID_STATE");
    assert_eq!(json!(get_column(&reviews(&site).await, "text")), json!([null, null]));
    app.delete(&path(&stays[1])).await.expect_status(200);
    wait_for_search_index(&app).await;
    assert_eq!(search_names(&app, "min_rating=4.6").await, json!(["Test Hotel"]));
    app.audit().await;
}
