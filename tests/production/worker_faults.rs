//! A worker that Temporal rejects or stops answering, and a background job that stalls.

use axum::{Router, http::Uri};
use hyper::server::conn::http2;
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    service::TowerToHyperService,
};
use temporalio_client::{
    Connection, ConnectionOptions,
    tonic::{IntoRequest, Status},
};
use temporalio_common::protos::temporal::api::workflowservice::v1::RegisterNamespaceRequest;
use tokio::net::TcpListener;

use super::{
    observability::{get_metric, scrape_metrics},
    *,
};

/// Starts a node that Temporal rejects. It must take holds before `repair`, and confirm a booking
/// after it.
async fn check_rejected_worker(setting: (&str, &str), cause: &str, repair: impl Future) {
    let app = TestApp::start_without_worker().await;
    let (address, log) = (find_free_address(), NamedTempFile::new().unwrap());
    let settings = [setting, ("ROOMNIGHT_METRICS_LISTEN", &address)];
    let (process, node) = spawn_server(&app, &settings, log.path()).await;

    let has_retried =
        |page: &String| get_metric(page, "temporal_worker_failures_total") >= Some(2.0);
    wait_until(async || scrape_metrics(&app, &address).await, has_retried).await;

    let logged = fs::read_to_string(&log).unwrap();
    let is_reported = |line: &str| line.contains("Temporal worker failed") && line.contains(cause);
    assert!(logged.lines().any(is_reported), "{logged}");
    let hotel = node.build_hotel().rooms(2).create().await;
    let hold = hotel.hold(5..6).await;
    let search = format!(
        "/search?check_in={}&check_out={}&adults=2",
        date_from_today(5),
        date_from_today(6)
    );
    wait_until(
        async || node.get(&search).await.body,
        |it| it["items"][0]["offer"]["available"] == 1,
    )
    .await;
    node.pay(&hold, "visa").prefer_wait(0).await.expect_status(202);

    repair.await;

    node.wait_for_booking(&hold, json!({"status": "confirmed"})).await;
    assert!(process.stop().await);
    app.audit().await;
}

#[tokio::test]
async fn a_node_sells_without_its_namespace_and_books_once_that_exists() {
    let namespace = format!("late-{}", uuid::Uuid::new_v4().simple());
    let register_namespace = async {
        let url: url::Url = format!("http://{}", TEMPORAL.address()).parse().unwrap();
        let connection = Connection::connect(ConnectionOptions::new(url).build()).await.unwrap();
        let request = RegisterNamespaceRequest {
            namespace: namespace.clone(),
            workflow_execution_retention_period: std::time::Duration::from_hours(24)
                .try_into()
                .ok(),
            ..Default::default()
        };
        connection.workflow_service().register_namespace(request.into_request()).await.unwrap();
    };

    check_rejected_worker(("TEMPORAL_NAMESPACE", &namespace), &namespace, register_namespace).await;
}

#[tokio::test]
async fn a_node_sells_while_its_temporal_key_is_rejected_and_books_once_it_is_accepted() {
    // The local Temporal checks no keys. This server lets a client connect, and rejects its calls.
    let reject = Router::new().fallback(async |uri: Uri| {
        let status = match uri.path().ends_with("/GetSystemInfo") {
            true => Status::unimplemented("unknown method GetSystemInfo"),
            false => Status::unauthenticated("the key has expired"),
        };
        status.into_http::<axum::body::Body>()
    });
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let proxy = TcpProxy::start(&listener.local_addr().unwrap().to_string()).await;
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let (server, service) = (
                http2::Builder::new(TokioExecutor::new()),
                TowerToHyperService::new(reject.clone()),
            );
            tokio::spawn(server.serve_connection(TokioIo::new(socket), service));
        }
    });

    let accept_key = async { proxy.switch_target(&TEMPORAL.address()) };
    check_rejected_worker(("TEMPORAL_ADDRESS", &proxy.address()), "has expired", accept_key).await;
}

#[tokio::test]
async fn a_node_replaces_a_silent_connection_to_temporal() {
    let app = TestApp::start_without_worker().await;
    let proxy = TcpProxy::start(&TEMPORAL.address()).await;
    let log = NamedTempFile::new().unwrap();
    let (_process, node) =
        spawn_server(&app, &[("TEMPORAL_ADDRESS", &proxy.address())], log.path()).await;
    let hotel = node.build_hotel().rooms(2).create().await;
    hotel.book(5..6).await;
    let hold = hotel.hold(5..6).await;

    proxy.silence_connections();

    // With the SDK's default keep-alive, detecting this would take 45 s.
    node.pay(&hold, "visa").prefer_wait(35).await.expect_status(201);
    app.audit().await;
}

#[tokio::test]
async fn a_stalled_job_shows_in_the_metrics_until_it_succeeds() {
    let app = TestApp::start_without_worker().await;
    let (address, log) = (find_free_address(), NamedTempFile::new().unwrap());
    let (_process, node) =
        spawn_server(&app, &[("ROOMNIGHT_METRICS_LISTEN", &address)], log.path()).await;
    let hotel = node.build_hotel().create().await;
    let hold = hotel.hold(5..6).await;
    let get_stalled_seconds = async || {
        get_metric(&scrape_metrics(&app, &address).await, r#"job_stalled_seconds{name="expiry"}"#)
    };
    let lock = lock_nights(&app, &hotel).await;

    let expire = "UPDATE bookings SET hold_expires_at = now(), lapses_at = now() WHERE id = $1";
    app.update_rows(get_id(&hold), expire).await;

    wait_until(&get_stalled_seconds, |seconds| *seconds > Some(2.0)).await;
    drop(lock);
    wait_until(&get_stalled_seconds, |seconds| *seconds == Some(0.0)).await;
    app.audit().await;
}
