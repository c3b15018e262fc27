//! Probes, metrics, alerts and traces.

use std::sync::{Arc, Mutex};

use axum::{Router, body::Bytes, routing::post};
use opentelemetry_proto::tonic::{
    collector::trace::v1::ExportTraceServiceRequest as Export, trace::v1::Span,
};
use prost::Message;
use roomnight_telemetry::metric;
use tokio::net::TcpListener;

use super::*;

pub(super) async fn scrape_metrics(app: &Client, address: &str) -> String {
    let page =
        Request::new(app.http.get(format!("http://{address}/metrics"))).await.expect_status(200);
    page.as_str().unwrap().into()
}

/// `series` is a metric's name and labels, without the prefix `roomnight_`.
pub(super) fn get_metric(page: &str, series: &str) -> Option<f64> {
    let prefix = format!("roomnight_{series} ");
    page.lines().find_map(|line| line.strip_prefix(&prefix)?.parse().ok())
}

#[tokio::test]
async fn metrics_show_what_happened_and_what_is_owed_on_a_listener_of_their_own() {
    let app = TestApp::start_without_worker().await;
    let (address, log) = (find_free_address(), NamedTempFile::new().unwrap());
    let (_node, node) =
        spawn_server(&app, &[("ROOMNIGHT_METRICS_LISTEN", &address)], log.path()).await;
    let wait_for_metric = async |series: &str, expected: Option<f64>| {
        wait_until(
            async || scrape_metrics(&app, &address).await,
            |page| get_metric(page, series) == expected,
        )
        .await
    };
    let hotel = node.build_hotel().rooms(3).create().await;
    let booking =
        node.pay(&hotel.quote(5..6).await, "refundFail").prefer_wait(60).await.expect_status(201);

    let change = node.quote_change(&booking, Hotel::build_dates(5..7)).await.expect_status(201);
    node.modify(&booking, &change, "visa_chargeDeclined").prefer_wait(60).await.expect_status(402);
    let expired = hotel.hold(5..6).await;
    app.update_rows(
        get_id(&expired),
        "UPDATE bookings SET hold_expires_at = now(), lapses_at = now() WHERE id = $1",
    )
    .await;
    app.provider
        .inject_fault(json!({"call": "refund", "effect": "unavailable", "times": 10_000}))
        .await;
    node.cancel(&booking).prefer_wait(60).await.expect_status(200);

    wait_for_metric("holds_expired_total", Some(1.0)).await;
    let page =
        wait_for_metric(r#"refunds_owed_amount{status="pending",currency="EUR"}"#, Some(10_000.0))
            .await;
    let holds = r#"request_seconds_count{method="POST",route="/v1/holds",status="201"}"#;
    for series in [holds, "bookings_confirmed_total", "changes_failed_total", "ledger_up"] {
        assert_eq!(get_metric(&page, series), Some(1.0), "{series} in {page}");
    }
    assert!(get_metric(&page, "oldest_unfinished_operation_seconds") > Some(0.0));
    wait_until(
        async || scrape_metrics(&app, &address).await,
        |it| it.contains(r#"error="failed""#),
    )
    .await;

    app.provider.clear_faults().await;
    app.wait_until_idle().await;
    app.provider.advance_clock(86_400).await;
    wait_for_metric(r#"open_cases{type="refund_failed"}"#, Some(1.0)).await;
    let page = wait_for_metric("reconciliation_gaps_total", Some(1.0)).await;
    assert_eq!(get_metric(&page, r#"refunds_owed{status="pending",currency="EUR"}"#), None);
    assert_eq!(get_metric(&page, "oldest_unfinished_operation_seconds"), Some(0.0));
    wait_for_metric("outbox_lag_seconds", Some(0.0)).await;
    for _ in 0..3 {
        assert_eq!(
            get_metric(&scrape_metrics(&app, &address).await, "provider_queue_seconds"),
            Some(0.0)
        );
    }
    for name in metric::ALL {
        assert!(page.contains(&format!("# HELP {name} ")), "no {name} in {page}");
    }
    assert!(!page.contains(get_id(&booking)) && !page.contains(&hotel.code));
    Request::new(app.http.get(format!("{}/metrics", node.url))).await.expect_status(404);
    app.audit().await;
}

#[tokio::test]
async fn a_worker_without_its_schema_is_live_and_not_ready() {
    let app = TestApp::start_without_worker().await;
    let (address, log) = (find_free_address(), NamedTempFile::new().unwrap());
    let arguments = ["serve", "--role", "worker", "--metrics-listen", &address];
    let _worker = Process::spawn(&mut app.build_command(&arguments), log.path());
    Client { url: format!("http://{address}"), ..Client::clone(&app) }.wait_until_ready().await;
    assert_eq!(
        get_metric(&scrape_metrics(&app, &address).await, "unfinished_operations"),
        Some(0.0)
    );

    let mut database = app.connect_database().await;
    sqlx::raw_sql("ALTER SCHEMA public RENAME TO gone").execute(&mut database).await.unwrap();

    for url in [&format!("http://{address}"), &app.url] {
        Request::new(app.http.get(format!("{url}/healthz"))).await.expect_status(200);
        Request::new(app.http.get(format!("{url}/readyz")))
            .await
            .expect_problem(503, "UNAVAILABLE");
    }
    let page = scrape_metrics(&app, &address).await;
    assert_eq!(
        [get_metric(&page, "ledger_up"), get_metric(&page, "unfinished_operations")],
        [Some(0.0), None]
    );
}

#[test]
fn every_metric_is_in_the_docs_and_every_alert_has_real_metrics_a_test_and_a_runbook_entry() {
    let [rules, tests, docs, runbook] =
        ["deploy/alerts.yml", "deploy/alerts.test.yml", "docs/monitoring.md", "docs/runbook.md"]
            .map(read_project_file);
    for name in metric::ALL {
        assert!(docs.contains(&format!("`{name}`")), "{name} is not in the docs");
    }
    let words = rules.split(|it: char| !it.is_alphanumeric() && it != '_');
    for used in words.filter(|word| word.starts_with("roomnight_")) {
        let name = used.trim_end_matches("_count").trim_end_matches("_bucket");
        assert!(metric::ALL.contains(&name), "there is no {used}");
    }
    let alerts: Vec<_> = rules.lines().filter_map(|line| line.split_once("- alert: ")).collect();
    assert!(!alerts.is_empty());
    for (_, alert) in alerts {
        assert!(runbook.contains(&format!("\n## {alert}\n")), "{alert} is not in the runbook");
        assert!(rules.contains(&format!("runbook.md#{}", alert.to_lowercase())), "{alert}");
        assert!(tests.contains(&format!("\"{alert}\"")), "{alert} has no test");
    }
}

#[tokio::test]
async fn a_trace_leads_from_the_request_through_another_process_to_the_provider() {
    const TRACE: u128 = 0x1234_5678_9abc_def0_1234_5678_9abc_def0;
    let app = TestApp::start_without_worker().await;
    let (exported, listener) =
        (Arc::<Mutex<Vec<u8>>>::default(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let collector = format!("http://{}", listener.local_addr().unwrap());
    let store = exported.clone();
    let collect = post(async move |body: Bytes| store.lock().unwrap().extend(body));
    tokio::spawn(axum::serve(listener, Router::new().route("/v1/traces", collect)).into_future());
    let (log, traced) =
        (NamedTempFile::new().unwrap(), ("OTEL_EXPORTER_OTLP_ENDPOINT", &*collector));
    let (api, node) = spawn_server(&app, &[traced, ("ROOMNIGHT_ROLE", "api")], log.path()).await;
    let worker = Process::spawn(
        app.build_command(&["serve", "--role", "worker"]).envs([traced]),
        log.path(),
    );

    let hold = node.build_hotel().create().await.hold(5..6).await;
    let parent = format!("00-{TRACE:032x}-00000000000000a1-01");
    node.pay(&hold, "visa").header("traceparent", &parent).prefer_wait(60).await.expect_status(201);
    node.get("/bookings?q=guest@example.com").await.expect_status(200);
    assert_eq!(tokio::join!(api.stop(), worker.stop()), (true, true));

    // Concatenated protobuf messages decode as one message.
    let exported = exported.lock().unwrap().clone();
    let batches = Export::decode(&*exported).unwrap().resource_spans.into_iter();
    let spans = batches.flat_map(|it| it.scope_spans).flat_map(|it| it.spans);
    let spans: Vec<_> = spans.filter(|span| span.trace_id == TRACE.to_be_bytes()).collect();
    let parent_of = |span: &&Span| spans.iter().find(|it| it.span_id == span.parent_span_id);
    let ancestry = |name: &str| -> Vec<_> {
        let span = spans.iter().find(|span| span.name == name);
        std::iter::successors(span, parent_of).map(|span| &*span.name).collect()
    };
    assert_eq!(ancestry("stripe capture"), ["stripe capture", "capture", "POST /v1/bookings"]);
    assert_eq!(ancestry("pin"), ["pin", "POST /v1/bookings"]);
    let text = String::from_utf8_lossy(&exported);
    assert!(text.contains(get_id(&hold)) && text.contains("GET /v1/bookings"));
    for private in ["Test Guest", "example.com", "pm_card", &app.api_key, &app.provider.secret_key]
    {
        assert!(!text.contains(private), "a span holds {private}");
    }
    app.audit().await;
}
