//! Synchronizing inventory and bookings with a PMS.

use super::*;

struct Pms<'a> {
    app: &'a TestApi,
    hotel: &'a Hotel,
}

impl<'a> Pms<'a> {
    async fn connect(app: &'a TestApi, hotel: &'a Hotel, counts: &str) -> Self {
        hotel.put("sync", json!({"counts": counts})).await.expect_status(201);
        Self { app, hotel }
    }

    fn send_batch(&self, batch: Value) -> Request {
        self.app.post(&self.hotel.path("/sync/batches"), batch)
    }

    /// Builds a batch that sets the count of nights 5 and 6 to `rooms`.
    fn build_batch(cursor: i64, rooms: i64) -> Value {
        json!({"cursor": cursor, "inventory": [{"room_type": "std", "from": date_from_today(5), "through": date_from_today(6), "rooms": rooms}]})
    }

    async fn send_count(&self, cursor: i64, rooms: i64) -> Value {
        self.send_batch(Self::build_batch(cursor, rooms)).await.expect_status(200)
    }

    /// Pulls the pending changes, and returns an acknowledgement for each.
    async fn pull_changes(&self) -> Vec<Value> {
        let page = self.app.get(&self.hotel.path("/sync/bookings")).await.expect_status(200);
        let seen = |item: &Value| json!({"booking_id": item["booking"]["id"], "revision": item["revision"]});
        page["items"].as_array().unwrap().iter().map(seen).collect()
    }

    /// Returns the number of changes that are still unacknowledged.
    async fn acknowledge(&self, seen: &[Value]) -> Value {
        let request = self
            .app
            .post(&self.hotel.path("/sync/acknowledgements"), json!({"acknowledged": seen}));
        request.await.expect_status(200)["unacknowledged"].clone()
    }

    async fn get_available(&self) -> Value {
        get_night_fields(self.app, self.hotel, 5, ["available"]).await[0].clone()
    }
}

#[tokio::test]
async fn a_batch_applies_only_if_it_is_newer_and_a_refused_one_leaves_the_cursor() {
    let app = TestApi::start().await;
    let hotel = app.build_hotel().create().await;
    app.post(&hotel.path("/sync/batches"), Pms::build_batch(1, 1))
        .await
        .expect_problem(404, "NOT_FOUND");
    let pms = Pms::connect(&app, &hotel, "total").await;

    let replies = send_concurrently(
        [3, 8, 1, 8, 5, 2].map(|cursor| pms.send_batch(Pms::build_batch(cursor, cursor))),
    )
    .await;

    assert_eq!(count_statuses(&replies), [(200, 6)]);
    assert_eq!(pms.get_available().await, 8);
    assert_eq!(
        json!([pms.send_count(8, 0).await["applied"], pms.get_available().await]),
        json!([false, 8])
    );

    let mut batch = Pms::build_batch(9, 2);
    batch["rates"] = json!([{"room_type": "std", "rate_plan": "none", "from": date_from_today(-3), "through": date_from_today(5), "amount": 7000}]);
    pms.send_batch(batch.clone()).await.expect_invalid_field("rates[0].rate_plan");
    assert_eq!(pms.get_available().await, 8);
    batch["rates"][0]["rate_plan"] = "flex".into();
    let synced = pms.send_batch(batch).await.expect_status(200);
    assert_eq!(
        synced,
        json!({"applied": true, "cursor": 9, "conflicts": [], "past_left_out": true})
    );
    assert_eq!(
        json!([hotel.quote(5..6).await["total"], pms.get_available().await]),
        json!([7000, 2])
    );
    app.audit().await;
}

#[tokio::test]
async fn a_free_count_from_the_pms_is_reduced_by_unacknowledged_bookings() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(5).create().await;
    let early = hotel.book(5..6).await;
    let pms = Pms::connect(&app, &hotel, "free").await;
    hotel.book(5..7).await;

    pms.send_count(1, 5).await;
    assert_eq!(pms.get_available().await, 3);

    let mut batch = Pms::build_batch(2, 3);
    batch["acknowledged"] = pms.pull_changes().await.into();
    hotel.book(5..6).await;
    pms.send_batch(batch).await.expect_status(200);
    assert_eq!(pms.get_available().await, 2, "the third is still unseen");

    let (stale, third) = (pms.pull_changes().await, hotel.book(5..6).await);
    assert_eq!(pms.acknowledge(&stale).await, 1);
    let stale = pms.pull_changes().await;
    app.cancel(&third).await.expect_status(200);
    app.cancel(&early).await.expect_status(200);
    assert_eq!(pms.acknowledge(&stale).await, 2, "it has changed since it was pulled");
    pms.send_count(3, 3).await;
    assert_eq!(pms.get_available().await, 3, "a freed room is not counted twice");
    assert_eq!(pms.acknowledge(&pms.pull_changes().await).await, 0);

    let file = "external_ref,room_type,check_in,nights,adults,total\n007,std,{5},1,2,100\n";
    upload_file(&app, &hotel, "/imports/bookings", file).await.expect_status(200);
    pms.send_count(4, 3).await;
    assert_eq!(pms.get_available().await, 2, "an imported booking is unseen too");
    upload_file(&app, &hotel, "/imports/bookings", &file.replace("007", "7"))
        .await
        .expect_invalid_field("external_ref");
    app.audit().await;
}

#[tokio::test]
async fn fewer_rooms_than_are_sold_stop_sales_and_open_a_case_and_cancel_nothing() {
    let app = TestApp::start().await;
    let hotel = app.build_hotel().rooms(4).create().await;
    hotel.update_calendar("inventory", 5..7, json!({"overbook": 2})).await.expect_status(200);
    let pms = Pms::connect(&app, &hotel, "total").await;
    let (first, second) = (hotel.book(5..6).await, hotel.book(5..6).await);
    let state = async || {
        get_night_fields(&app, &hotel, 5, ["rooms", "confirmed", "available", "short"]).await
    };

    let synced = pms.send_count(1, 1).await;
    pms.send_count(2, 1).await;

    assert_eq!(
        synced["conflicts"],
        json!([{"room_type": "std", "date": date_from_today(5), "short": 1}])
    );
    assert_eq!(state().await, json!([1, 2, 0, 1]));
    hotel.request_quote(5..6, json!({})).await.expect_problem(409, "INVENTORY_UNAVAILABLE");
    assert_eq!(app.list_open_case_types().await, ["inventory_conflict"]);
    assert_eq!(app.get_booking(&second).await["status"], "confirmed");
    let report = roomnight_audit::run_audit(app.ledger(), &app.stripe).await.unwrap();
    assert_eq!(report.violations, []);

    app.cancel(&first).await.expect_status(200);
    assert_eq!(state().await, json!([1, 1, 0, null]));
    wait_until(async || app.list_open_case_types().await, Vec::is_empty).await;
    pms.send_count(3, 3).await;
    assert_eq!(state().await, json!([3, 1, 4, null]));
    app.audit().await;
}
