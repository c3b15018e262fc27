//! Allotments: partitions and caps for sales channels.

use super::*;

fn put_allotment(
    hotel: &Hotel,
    channel: &str,
    rooms: u32,
    kind: &str,
    release_days: Option<u32>,
) -> Request {
    let terms = json!({"channel": channel, "room_type": "std", "rooms": rooms, "type": kind, "release_days": release_days});
    hotel.put(&format!("allotments/{channel}"), terms)
}

#[tokio::test]
async fn under_concurrent_holds_a_partition_gets_its_12_of_20_rooms_and_no_more() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(20).create().await;
    put_allotment(&hotel, "ota", 12, "partition", None).await.expect_status(201);
    let ota = app.create_channel_client("ota").await;
    let (theirs, ours) = (
        create_quotes(&hotel.with_client(&ota), 30, json!({})).await,
        create_quotes(&hotel, 30, json!({})).await,
    );

    let (ours, theirs) = tokio::join!(
        send_concurrently(ours.iter().map(|quote| app.hold_quote(quote))),
        send_concurrently(theirs.iter().map(|quote| ota.hold_quote(quote))),
    );

    assert_eq!(
        (count_statuses(&theirs), count_statuses(&ours)),
        (vec![(201, 12), (409, 18)], vec![(201, 8), (409, 22)])
    );
    app.audit().await;
}

#[tokio::test]
async fn a_cap_stops_its_channel_and_reserves_nothing() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(3).create().await;
    put_allotment(&hotel, "ota", 1, "cap", None).await.expect_status(201);
    let ota = hotel.with_client(&app.create_channel_client("ota").await);

    ota.hold(5..6).await;
    expect_sold_out(&ota, 5..6).await;

    for _ in 0..3 {
        hotel.hold(6..7).await;
    }
    expect_sold_out(&ota, 6..7).await;
    app.audit().await;
}

#[tokio::test]
async fn a_partition_goes_on_general_sale_at_its_release() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;

    put_allotment(&hotel, "ota", 1, "partition", Some(7)).await.expect_status(201);

    assert_eq!(
        expect_sold_out(&hotel, 6..10).await["nights"],
        json!([date_from_today(8), date_from_today(9)])
    );
    hotel.hold(6..8).await;
    app.audit().await;
}

#[tokio::test]
async fn a_changed_booking_stays_in_its_allotment_and_a_cancelled_one_frees_it() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(2).create().await;
    put_allotment(&hotel, "ota", 1, "partition", None).await.expect_status(201);
    let ota = hotel.with_client(&app.create_channel_client("ota").await);
    let booking = ota.book(5..7).await;
    hotel.book(5..9).await;
    let sold = async || {
        let nights = get_inventory(&app, &hotel, 5..9).await;
        nights
            .as_array()
            .unwrap()
            .iter()
            .map(|night| night["allotments"][0]["sold"].clone())
            .collect::<Value>()
    };

    let later = app.quote_change(&booking, Hotel::build_dates(6..8)).await.expect_status(201);
    app.modify(&booking, &later, "visa").prefer_wait(60).await.expect_status(200);
    assert_eq!(sold().await, json!([0, 1, 1, 0]));
    app.cancel(&booking).prefer_wait(60).await.expect_status(200);

    assert_eq!(sold().await, json!([0, 0, 0, 0]));
    expect_sold_out(&hotel, 6..7).await;
    app.delete(&hotel.path("/allotments/ota")).await.expect_status(200);
    hotel.hold(6..7).await;
    app.audit().await;
}

#[tokio::test]
async fn partitions_that_do_not_fit_are_refused_and_change_nothing() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().rooms(4).create().await;
    put_allotment(&hotel, "ota", 2, "partition", None).await.expect_status(201);
    hotel.hold(5..6).await;
    let before = get_inventory(&app, &hotel, 0..60).await;

    put_allotment(&hotel, "tours", 3, "partition", None).await.expect_invalid_field("rooms");
    hotel
        .update_calendar("inventory", 9..10, json!({"rooms": 1}))
        .await
        .expect_invalid_field("rooms");
    let short = put_allotment(&hotel, "tours", 2, "partition", None)
        .await
        .expect_problem(409, "CAPACITY_BELOW_SOLD");
    let again = json!({"channel": "ota", "room_type": "std", "rooms": 1, "type": "cap", "from": date_from_today(50)});
    hotel.put("allotments/again", again).await.expect_invalid_field("from");

    assert_eq!(short["nights"], json!([date_from_today(5)]));
    assert_eq!(get_inventory(&app, &hotel, 0..60).await, before);
    assert_eq!(
        json!(get_column(
            &app.get(&hotel.path("/allotments")).await.expect_status(200)["items"],
            "code"
        )),
        json!(["ota"])
    );
    app.audit().await;
}
