//! How undelivered mail and webhooks are reported to staff and operators.

use tempfile::NamedTempFile;

use super::{mail::*, receiver::WebhookReceiver, *};

async fn list_mail_cases(app: &Client) -> Vec<Value> {
    let cases = app.get("/cases").await.expect_status(200);
    let cases = cases["items"].as_array().unwrap().iter();
    cases.filter(|case| case["type"] == "mail_undelivered").cloned().collect()
}

async fn list_dropped_mails(app: &Client, booking: &Value) -> Vec<Value> {
    let history = app.get_history(booking).await;
    let events = history["events"].as_array().unwrap().iter();
    events
        .filter(|event| event["type"] == "booking.noted")
        .map(|event| event["detail"].clone())
        .collect()
}

#[tokio::test]
async fn an_internationalized_address_gets_its_mail_or_opens_a_case() {
    let (mut app, inbox) = (TestApp::start_without_worker().await, open_inbox(0).await);
    app.start_worker_with(|worker| worker.mailer = Some(create_mailer(&inbox, 48)));
    let hotel = app.build_hotel().rooms(3).create().await;

    book_as_guest(&app, &hotel, "Test Guest", "guest@bücher.example").await;
    let mail = wait_for_mail(&inbox, 1).await;
    assert_eq!(mail.to, ["guest@xn--bcher-kva.example"]);
    assert_eq!(mail.client_name, "example.com");

    let booking = book_as_guest(&app, &hotel, "Søren", "søren@example.com").await;
    let case =
        wait_until(async || list_mail_cases(&app).await, |cases| cases.len() == 1).await.remove(0);
    assert_eq!(case["booking_id"], booking["id"]);
    assert_contains_all(case["summary"].as_str().unwrap(), &["the confirmation mail", "SMTPUTF8"]);
    assert!(!case.to_string().contains("example.com"));

    let correction = json!({"guest": {"email": "soren@example.com"}});
    app.patch(&format!("/bookings/{}", get_id(&booking)), correction).await.expect_status(200);
    assert_eq!(wait_for_mail(&inbox, 2).await.to, ["soren@example.com"]);
    wait_until(async || list_mail_cases(&app).await, Vec::is_empty).await;

    let booking = book_as_guest(&app, &hotel, "Test Guest", "\"quoted name\"@example.com").await;
    let cases = wait_until(async || list_mail_cases(&app).await, |cases| cases.len() == 1).await;
    assert_eq!(cases[0]["booking_id"], booking["id"]);
    app.audit().await;
}

#[tokio::test]
async fn mail_that_no_worker_can_send_is_dropped_into_the_history() {
    let app = TestApp::start().await;
    let booking = app.build_hotel().create().await.book(5..6).await;
    wait_until(async || count_rows(&app, "mails").await, |count| *count == 1).await;

    while app.ledger().outbox().prune_mails(std::time::Duration::ZERO).await.unwrap() {}

    assert_eq!(count_rows(&app, "mails").await, 0);
    let expected = "Could not send the confirmation mail: no mail server is configured.";
    assert_eq!(list_dropped_mails(&app, &booking).await, [expected]);
    app.audit().await;
}

#[tokio::test]
async fn stuck_and_dropped_mail_and_webhooks_show_in_the_metrics() {
    let (app, receiver) = (TestApp::start_without_worker().await, WebhookReceiver::start().await);
    let [smtp_port, metrics_port] =
        [(); 2].map(|()| roomnight_local_services::free_port().unwrap());
    let (log, metrics_address) =
        (NamedTempFile::new().unwrap(), format!("127.0.0.1:{metrics_port}"));
    let smtp_url = format!("smtp://127.0.0.1:{smtp_port}/mail.example.org");
    let env = [
        ("SMTP_URL", &*smtp_url),
        ("ROOMNIGHT_MAIL_FROM", "stay@example.com"),
        ("ROOMNIGHT_METRICS_LISTEN", &metrics_address),
        ("ROOMNIGHT_WEBHOOK_NETWORKS", "127.0.0.1/32"),
    ];
    let (_process, node) = crate::booking::spawn_server(&app, &env, log.path()).await;
    let wait_for_metric = async |name: &str, expected: std::ops::RangeInclusive<f64>| {
        let read_metric = async || {
            let page = Request::new(app.http.get(format!("http://{metrics_address}/metrics")))
                .await
                .expect_status(200);
            let prefix = format!("roomnight_{name} ");
            page.as_str()
                .unwrap()
                .lines()
                .find_map(|line| line.strip_prefix(&prefix)?.parse::<f64>().ok())
        };
        wait_until(read_metric, |value| value.is_some_and(|value| expected.contains(&value))).await;
    };
    for status in ["500", "410"] {
        let endpoint = json!({"url": receiver.url(status), "types": ["booking.confirmed"]});
        node.post("/webhook-endpoints", endpoint).await.expect_status(201);
    }
    let hotel = node.build_hotel().rooms(2).create().await;
    let booking = book_as_guest(&node, &hotel, "Test Guest", "bounce@example.com").await;
    let update = async |statement: &str| app.update_rows(get_id(&booking), statement).await;

    wait_for_metric("mail_attempts_total", 1.0..=f64::MAX).await;
    wait_for_metric("webhook_endpoints_gone_total", 1.0..=1.0).await;
    update("UPDATE webhook_deliveries SET created_at = now() - interval '1 hour' WHERE booking_id = $1").await;
    update("UPDATE mails SET due_at = now() - interval '1 hour' WHERE booking_id = $1").await;
    wait_for_metric("mail_lag_seconds", 3600.0..=3700.0).await;
    wait_for_metric("webhook_lag_seconds", 3600.0..=3700.0).await;

    let inbox = open_inbox(smtp_port).await;
    book_as_guest(&node, &hotel, "Test Guest", "guest@example.com").await;
    assert_eq!(wait_for_mail(&inbox, 1).await.client_name, "mail.example.org");
    update("UPDATE mails SET next_attempt_at = now() WHERE booking_id = $1").await;
    wait_for_metric(r#"open_cases{type="mail_undelivered"}"#, 1.0..=1.0).await;
    wait_for_metric("mail_lag_seconds", 0.0..=0.0).await;

    // The refused attempt has been recorded once its retry is further away than a lease.
    let deferred = "mails WHERE is_refused AND next_attempt_at > now() + interval '1 minute'";
    wait_until(async || count_rows(&app, deferred).await, |count| *count == 1).await;
    update("UPDATE mails SET due_at = now() - interval '4 days', next_attempt_at = now() WHERE booking_id = $1").await;
    update(
        "UPDATE webhook_deliveries SET failures = 9, next_attempt_at = now() WHERE booking_id = $1",
    )
    .await;
    wait_for_metric("mails_dropped_total", 1.0..=1.0).await;
    wait_for_metric("webhooks_dropped_total", 1.0..=1.0).await;
    let expected =
        "Could not send the confirmation mail: the mail server refused it with SMTP 550.";
    assert_eq!(list_dropped_mails(&app, &booking).await, [expected]);
    assert_eq!(list_mail_cases(&app).await.len(), 1);
    app.audit().await;
}
