//! Reports, over the API and in the console.

use tempfile::NamedTempFile;

use super::*;
use crate::booking::spawn_server;

fn request_report(client: &Client, hotel: &str, report: &str, extra_query: &str) -> Request {
    client.get(&format!(
        "/hotels/{hotel}/reports/{report}?from={}&through={}{extra_query}",
        date_from_today(-1),
        date_from_today(2)
    ))
}

/// Returns the numbers in a report's total row, in column order.
async fn get_report_total(client: &Client, hotel: &str, report: &str) -> Value {
    let report = request_report(client, hotel, report, "").await.expect_status(200);
    let columns = report["columns"].as_array().unwrap().iter().filter(|it| it["unit"] != "text");
    columns.map(|column| report["total"][column["name"].as_str().unwrap()].clone()).collect()
}

#[tokio::test]
async fn each_report_counts_what_happened() {
    let app = TestApp::start().await;
    let plan = app
        .build_hotel()
        .rooms(10)
        .plan_setting("name", "=1+1")
        .plan_setting("no_show", json!({"nights": 1}));
    let hotel =
        plan.plan_setting("cancellation", json!([{"penalty": {"percent": "25"}}])).create().await;
    let (stays, cancelled, absent, walked) =
        tokio::join!(hotel.book(1..5), hotel.book(2..4), hotel.book(0..2), hotel.book(0..1));
    let _beyond_the_range = hotel.book(3..4).await;
    app.cancel(&cancelled).prefer_wait(60).await.expect_status(200);
    app.post_command(&absent, "no-show", json!({})).prefer_wait(60).await.expect_status(200);
    let walk = json!({"by": "hotel", "walk": {"to": "Next door", "compensation": 700}});
    app.post_command(&walked, "cancellation", walk).prefer_wait(60).await.expect_status(200);
    for (card, status) in [("visa_chargeDeclined", 402), ("visa", 200)] {
        let longer = app
            .quote_change(&stays, json!({"check_out": date_from_today(6)}))
            .await
            .expect_status(201);
        app.modify(&stays, &longer, card).prefer_wait(60).await.expect_status(status);
    }
    app.delete(&format!("/holds/{}", get_id(&hotel.hold(1..2).await))).await.expect_status(200);
    hotel.quote(1..2).await;
    app.wait_until_idle().await;
    app.post_command(&cancelled, "erasure", json!({})).await.expect_status(200);
    let total = async |report| get_report_total(&app, &hotel.code, report).await;

    assert_eq!(total("occupancy").await, json!([30, 2, 6.7, 20_000, 10_000, 667]));
    assert_eq!(total("lead-time").await, json!([4, 2, 50.0, 0.8]));
    assert_eq!(total("cancellations").await, json!([4, 1, 25.0, 0, 5000, 20_000]));
    assert_eq!(total("no-shows").await, json!([3, 1, 33.3, 10_000, 1, 700]));
    assert_eq!(total("holds").await, json!([6, 5, 1, 0, 0, 0.0]));
    assert_eq!(total("changes").await, json!([2, 1, 50.0, 1, 0, 0]));
    wait_until(async || total("funnel").await, |it| *it == json!([0, 7, 6, 5, 5, null])).await;

    let csv = request_report(&app, &hotel.code, "cancellations", "&format=csv").await;
    assert_eq!(csv.headers["Content-Type"], "text/csv; charset=utf-8");
    let row = "flex,'=1+1,25% from booking,4,1,25.0,0,50.00,200.00\n";
    assert!(csv.body.as_str().unwrap().ends_with(row), "{}", csv.body);
    let manager = Manager::sign_in(&app, &hotel.code).await;
    let page = manager
        .open(&format!("reports?from={}&through={}", date_from_today(0), date_from_today(2)))
        .await;
    page.assert_text_contains("Occupancy 6.7% Revenue (EUR) 200.00")
        .assert_html_contains(": 10.0%</title></rect>");
    for report in ["lead-time", "cancellations", "no-shows", "holds", "changes", "funnel"] {
        let path = format!(
            "reports?report={report}&from={}&through={}",
            date_from_today(0),
            date_from_today(2)
        );
        manager.open(&path).await.assert_html_contains("<rect");
    }
    hotel.add_room_type("old", 5, 10_000).await;
    assert_eq!(total("occupancy").await[0], 45);
    hotel
        .put("room-types/old", json!({"name": "Old", "max_guests": 2, "retired": true}))
        .await
        .expect_status(200);
    assert_eq!(total("occupancy").await[0], 30);
    request_report(&app, &hotel.code, "profit", "").await.expect_problem(404, "NOT_FOUND");
    request_report(&app.create_channel_client("ota").await, &hotel.code, "occupancy", "")
        .await
        .expect_problem(403, "FORBIDDEN");
    app.audit().await;
}

#[tokio::test]
async fn searches_and_expired_holds_count_on_the_hotels_local_date() {
    let app = TestApi::start().await;
    // At any hour, one of the two has another date than UTC.
    let is_morning = jiff::Timestamp::now().strftime("%p").to_string() == "AM";
    let zone = if is_morning { "Etc/GMT+12" } else { "Etc/GMT-12" };
    let hotel =
        app.build_hotel().setting("time_zone", zone).setting("hold_seconds", 1).create().await;
    let created_at: jiff::Timestamp =
        hotel.hold(5..6).await["created_at"].as_str().unwrap().parse().unwrap();
    let stay = format!("check_in={}&check_out={}&adults=2", date_from_today(8), date_from_today(9));
    get_hotel_resource(&app, &hotel.code, &format!("/offers?{stay}")).await;
    let search = async || app.get(&format!("/search?{stay}")).await.body["items"][0].clone();
    wait_until(search, Value::is_object).await;

    let funnel = async || get_report_total(&app, &hotel.code, "funnel").await;
    wait_until(funnel, |it| *it == json!([2, 1, 1, 0, 0, 0.0])).await;

    let rows =
        request_report(&app, &hotel.code, "holds", "").await.expect_status(200)["rows"].take();
    let row = rows.as_array().unwrap().iter().find(|row| row["holds"] == 1).unwrap();
    assert_eq!(row["period"], created_at.in_tz(zone).unwrap().date().to_string());
    assert_eq!(row["expired_per_thousand"], 1000.0);
    app.audit().await;
}

#[tokio::test]
async fn reports_and_nothing_else_read_from_the_replica() {
    // Each is the first hotel of its database, so the two have the same id.
    let (app, replica) = tokio::join!(TestApi::start(), TestApi::start());
    let (hotel, _) =
        tokio::join!(app.build_hotel().create(), replica.build_hotel().rooms(7).create());
    let log = NamedTempFile::new().unwrap();
    let env = [("DATABASE_REPLICA_URL", &*replica.database_url), ("ROOMNIGHT_ROLE", "api")];
    let (_node, node) = spawn_server(&app, &env, log.path()).await;

    assert_eq!(get_report_total(&node, &hotel.code, "occupancy").await[0], 21);
    assert_eq!(get_report_total(&app, &hotel.code, "occupancy").await[0], 3);
    let inventory = format!("/inventory?from={0}&through={0}", date_from_today(1));
    assert_eq!(get_hotel_resource(&node, &hotel.code, &inventory).await["nights"][0]["rooms"], 1);
    app.audit().await;
}
