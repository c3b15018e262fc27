//! Search queries: places, filters, sorting, pages and nearby hotels.

use roomnight_domain::types::Role;

use super::*;

/// Creates three hotels in Lisbon, one across the river and one in Brazil.
async fn create_hotels(app: &TestApi) -> Vec<Hotel> {
    let mut hotels = Vec::new();
    for (name, city, [latitude, longitude], stars, amenities, price) in [
        ("Casa do Rio", "Lisboa", [38.708, -9.137], 3, json!(["Wi-Fi"]), 12_000),
        ("Palácio Azul", "Lisboa", [38.730, -9.150], 5, json!(["Wi-Fi", "Pool"]), 30_000),
        ("Casario", "Lisboa", [38.712, -9.130], 2, json!([]), 7_000),
        ("Cais Azul", "Almada", [38.680, -9.158], 4, json!(["pool"]), 9_000),
        ("Casa Paulista", "São Paulo", [-23.55, -46.63], 4, json!([]), 8_000),
    ] {
        let hotel =
            app.build_hotel().days(15).price(price).setting("name", name).setting("city", city);
        let hotel = hotel.setting("latitude", latitude).setting("longitude", longitude);
        hotels.push(hotel.setting("stars", stars).setting("amenities", amenities).create().await);
    }
    wait_for_search_index(app).await;
    hotels
}

#[tokio::test]
async fn hotels_are_found_by_place_then_filtered_sorted_and_paged() {
    let app = TestApi::start().await;
    let hotels = create_hotels(&app).await;

    for (query, found) in [
        ("city=LISBOA&sort=price", json!(["Casario", "Casa do Rio", "Palácio Azul"])),
        ("city=lisbao&min_stars=3", json!(["Casa do Rio", "Palácio Azul"])),
        ("city=sao+paulo", json!(["Casa Paulista"])),
        ("city=Lisboa&country=BR", json!([])),
        ("city=Porto", json!([])),
        ("q=casa", json!(["Casa do Rio", "Casa Paulista", "Casario"])),
        ("q=palacio+azull", json!(["Palácio Azul"])),
        ("q=azul+almada", json!(["Cais Azul"])),
        ("q=%25", json!([])),
        (
            "latitude=38.68&longitude=-9.158&radius_km=5",
            json!(["Cais Azul", "Casa do Rio", "Casario"]),
        ),
        ("amenities=wifi,POOL", json!(["Palácio Azul"])),
        ("min_price=16000&max_price=18000", json!(["Cais Azul", "Casa Paulista"])),
        ("currency=USD", json!([])),
        ("rooms=2", json!([])),
        ("child_ages=3,5,9", json!([])),
    ] {
        assert_eq!(search_names(&app, query).await, found, "{query}");
    }
    let own = app.create_client("own", Role::Hotel, Some(&hotels[1].code)).await;
    assert_eq!(search_names(&own, "").await, json!(["Palácio Azul"]));

    // A hotel that sells out between two pages must not make the second page skip another hotel.
    let first = request_search(&app, "sort=price&limit=2").await.expect_status(200);
    let after = format!("after={}", first["next"].as_str().unwrap());
    hotels[2].hold(10..11).await;
    wait_for_search_index(&app).await;
    let second =
        request_search(&app, &format!("sort=price&limit=3&{after}")).await.expect_status(200);
    assert_eq!(json!(get_column(&first["items"], "name")), json!(["Casario", "Casa Paulista"]));
    assert_eq!(
        json!(get_column(&second["items"], "name")),
        json!(["Cais Azul", "Casa do Rio", "Palácio Azul"])
    );
    assert_eq!(second["next"], Value::Null);

    for (query, field) in [
        (&*format!("sort=rating&{after}"), "after"),
        ("after=x", "after"),
        ("limit=0", "limit"),
        ("sort=distance", "sort"),
        ("latitude=1", "longitude"),
        ("latitude=NaN&longitude=1", "latitude"),
        ("min_price=9&max_price=8", "max_price"),
        ("min_rating=6", "min_rating"),
        ("rooms=0", "rooms"),
    ] {
        request_search(&app, query).await.expect_invalid_field(field);
    }
    app.get(&format!(
        "/search?check_in={}&check_out={}&adults=2",
        date_from_today(-2),
        date_from_today(1)
    ))
    .await
    .expect_invalid_field("check_in");
    app.audit().await;
}

#[tokio::test]
async fn a_sold_out_stay_suggests_the_nearest_hotels_that_have_room() {
    let app = TestApi::start().await;
    let hotels = create_hotels(&app).await;
    let too_late = hotels[0].quote(10..12).await;
    hotels[0].hold(10..12).await;
    hotels[2].hold(11..12).await;
    wait_for_search_index(&app).await;

    for request in [
        hotels[0].request_quote(10..12, json!({})),
        app.hold_quote(&too_late),
        app.pay(&too_late, "visa"),
    ] {
        let nearby = request.await.expect_problem(409, "INVENTORY_UNAVAILABLE")["nearby"].take();
        assert_eq!(json!(get_column(&nearby, "name")), json!(["Palácio Azul", "Cais Azul"]));
        assert_eq!(
            nearby[1]["offer"],
            json!({"room_type": "std", "rate_plan": "flex", "total": 18_000, "available": 1})
        );
    }
    app.audit().await;
}

#[tokio::test]
async fn a_search_of_many_hotels_for_a_whole_year_is_answered() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().days(365).create().await;
    let empty = json!({"name": "Empty", "city": "Porto", "country": "PT", "time_zone": "UTC", "currency": "EUR"});
    send_concurrently((0..30).map(|n| app.put(&format!("/hotels/empty{n}"), empty.clone()))).await;
    hotel
        .update_calendar("rates", 365..366, json!({"rate_plan": "flex", "amount": 1}))
        .await
        .expect_status(200);
    hotel.update_calendar("inventory", 365..366, json!({"rooms": 1})).await.expect_status(200);
    wait_for_search_index(&app).await;

    let year = app.get(&format!(
        "/search?check_in={}&check_out={}&adults=2",
        date_from_today(1),
        date_from_today(366)
    ));

    assert_eq!(year.await.expect_status(200)["items"][0]["offer"]["total"], 364 * 10_000 + 1);
    app.audit().await;
}
