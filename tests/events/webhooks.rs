//! Outbound webhooks: signatures, retries and the egress allowlist.

use roomnight_domain::{events::EgressAllowlist, types::Timestamp};
use roomnight_notifications::Webhooks;

use super::{receiver::WebhookReceiver, *};

/// Starts an app whose API and worker allow webhooks to loopback.
async fn start_app() -> (TestApp, Client, WebhookReceiver) {
    let (mut app, allowlist) = (TestApp::start_without_worker().await, allow_loopback());
    let client = app.start_node_with(|node| node.webhook_allowlist = allowlist.clone()).await;
    app.start_worker_with(|worker| worker.webhooks = Webhooks::with_allowlist(allowlist));
    (app, client, WebhookReceiver::start().await)
}

fn allow_loopback() -> EgressAllowlist {
    "127.0.0.1/32".parse().unwrap()
}

async fn register_endpoint(client: &Client, settings: Value) -> Value {
    client.post("/webhook-endpoints", settings).await.expect_status(201)
}

fn build_endpoint_path(endpoint: &Value, subpath: &str) -> String {
    format!("/webhook-endpoints/{}{subpath}", get_id(endpoint))
}

async fn get_newest_delivery(client: &Client, endpoint: &Value) -> Value {
    client.get(&build_endpoint_path(endpoint, "/deliveries")).await.expect_status(200)["items"][0]
        .clone()
}

/// Waits until the endpoint's newest delivery has been tried, and returns it.
async fn wait_for_attempt(client: &Client, endpoint: &Value) -> Value {
    wait_until(
        async || get_newest_delivery(client, endpoint).await,
        |it| it["attempts"][0].is_object(),
    )
    .await
}

#[tokio::test]
async fn every_event_arrives_signed_while_another_endpoint_hangs() {
    let (app, client, receiver) = start_app().await;
    let hanging = register_endpoint(&client, json!({"url": receiver.url("hang")})).await;
    let all = register_endpoint(&client, json!({"url": receiver.url("200")})).await;
    let by_name = format!("http://localhost:{}/204", receiver.port);
    let some =
        register_endpoint(&client, json!({"url": by_name, "types": ["booking.confirmed"]})).await;
    let hotel = app.build_hotel().create().await;
    let hold = hotel.hold(5..7).await;
    receiver.wait_for_calls(1, "hang").await;
    hotel.hold(8..9).await;
    receiver.wait_for_calls(2, "200").await;
    let log = client.get(&build_endpoint_path(&hanging, "/deliveries")).await.expect_status(200);
    assert_eq!(log["items"][1]["attempts"], json!([]), "the first call is still unanswered");

    let rotated =
        client.post(&build_endpoint_path(&some, "/secret"), json!({})).await.expect_status(200);
    app.pay(&hold, "visa").prefer_wait(60).await.expect_status(201);

    let (mut events, _) = read_feed(&app, None, 50).await;
    let calls = receiver.wait_for_calls(events.len(), "200").await;
    assert!(calls.iter().all(|call| call.is_signed_for(&all) && !call.is_signed_for(&hanging)));
    let mut sent: Vec<_> = calls.iter().map(|call| call.parse_body()["data"].take()).collect();
    for list in [&mut sent, &mut events] {
        list.sort_by_key(|event| get_id(event).to_owned());
    }
    assert_eq!(sent, events);
    assert_eq!(wait_for_attempt(&client, &some).await["status"], "delivered");
    let [call] = &receiver.list_calls("204")[..] else { panic!("not one call") };
    assert!(call.is_signed_for(&some) && call.is_signed_for(&rotated));
    assert_eq!(call.parse_body()["type"], "booking.confirmed");
    assert_eq!(call.headers["webhook-id"], get_id(&call.parse_body()["data"]));
    app.audit().await;
}

#[tokio::test]
async fn a_delivery_is_retried_for_days_then_given_up_and_can_be_replayed() {
    let (app, client, receiver) = start_app().await;
    let endpoint = register_endpoint(&client, json!({"url": receiver.url("500")})).await;
    app.build_hotel().create().await.hold(5..6).await;

    wait_for_attempt(&client, &endpoint).await;
    let skip_ahead = |failures| {
        format!(
            "UPDATE webhook_deliveries SET failures = {failures}, next_attempt_at = now() WHERE endpoint_id = $1"
        )
    };
    let time = |value: &Value| value.as_str().unwrap().parse::<Timestamp>().unwrap();
    let delivery = async || get_newest_delivery(&client, &endpoint).await;
    app.update_rows(get_id(&endpoint), &skip_ahead(8)).await;
    let hours_away =
        |it: &Value| time(&it["next_attempt_at"]).duration_since(Timestamp::now()).as_hours();
    wait_until(delivery, |delivery| (23..27).contains(&hours_away(delivery))).await;
    app.update_rows(get_id(&endpoint), &skip_ahead(9)).await;
    let failed = wait_until(delivery, |delivery| delivery["status"] == "failed").await;
    assert_eq!(failed["attempts"][2]["status"], 500);
    assert_eq!(
        client.get(&build_endpoint_path(&endpoint, "")).await.expect_status(200)["failing"],
        true
    );

    client
        .put(&build_endpoint_path(&endpoint, ""), json!({"url": receiver.url("200")}))
        .await
        .expect_status(200);
    let replay = |filter| client.post(&build_endpoint_path(&endpoint, "/replay"), filter);
    replay(json!({})).await.expect_invalid_field("event_id");
    assert_eq!(
        replay(json!({"since": "2999-01-01T00:00:00Z"})).await.expect_status(200)["replayed"],
        0
    );
    assert_eq!(replay(json!({"status": "failed"})).await.expect_status(200)["replayed"], 1);
    wait_until(delivery, |delivery| delivery["status"] == "delivered").await;
    let event = &failed["event"];
    for filter in [json!({"event_id": event["id"]}), json!({"booking_id": event["booking_id"]})] {
        assert_eq!(replay(filter).await.expect_status(200)["replayed"], 1);
    }
    receiver.wait_for_calls(2, "200").await;
    let (first, last) = (&receiver.list_calls("500")[0], &receiver.list_calls("200")[0]);
    assert_eq!(
        (&first.headers["webhook-id"], &first.body),
        (&last.headers["webhook-id"], &last.body)
    );
    app.audit().await;
}

#[tokio::test]
async fn a_redirect_is_a_failure_and_status_410_disables_the_endpoint() {
    let (app, client, receiver) = start_app().await;
    let moved = register_endpoint(&client, json!({"url": receiver.url("307")})).await;
    let gone = register_endpoint(&client, json!({"url": receiver.url("410")})).await;

    app.build_hotel().create().await.hold(5..6).await;

    let delivery = wait_for_attempt(&client, &moved).await;
    assert_eq!(delivery["status"], "pending");
    assert_eq!(delivery["attempts"][0]["status"], 307);
    assert!(receiver.list_calls("200").is_empty());
    wait_for_attempt(&client, &gone).await;
    assert_eq!(
        client.delete(&build_endpoint_path(&gone, "")).await.expect_status(200)["enabled"],
        false
    );
    client.get(&build_endpoint_path(&gone, "")).await.expect_problem(404, "NOT_FOUND");
    app.audit().await;
}

#[tokio::test]
async fn by_default_no_private_address_is_called_whether_written_out_or_behind_a_name() {
    let (app, receiver) = (TestApp::start().await, WebhookReceiver::start().await);
    let by_name = format!("http://localhost:{}/200", receiver.port);
    for url in
        [receiver.url("200"), by_name.replace("http", "ftp"), by_name.replace("//", "//a:b@")]
    {
        app.post("/webhook-endpoints", json!({"url": url})).await.expect_invalid_field("url");
    }
    let permissive_node =
        app.start_node_with(|node| node.webhook_allowlist = allow_loopback()).await;
    let endpoints = [
        register_endpoint(&app, json!({"url": by_name})).await,
        register_endpoint(&permissive_node, json!({"url": receiver.url("200")})).await,
    ];

    app.build_hotel().create().await.hold(5..6).await;

    for endpoint in &endpoints {
        let attempt = wait_for_attempt(&app, endpoint).await["attempts"][0].take();
        assert!(attempt["error"].as_str().unwrap().contains("no public address"), "{attempt}");
    }
    assert!(receiver.list_calls("200").is_empty());
    app.audit().await;
}
