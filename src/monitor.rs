//! The monitoring listener, which serves `/metrics`, `/healthz` and `/readyz`.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use axum::{Router, extract::State, routing::get};
use clap::Args;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use metrics_util::MetricKindMask;
use roomnight_ledger::{Ledger, LedgerMetrics, RefundsOwed};
use roomnight_payments::Stripe;
use roomnight_search::Search;
use roomnight_telemetry::{gauge, jobs, metric};
use tokio::{sync::Mutex, time::timeout};
use tokio_util::sync::CancellationToken;

const BUCKETS: [f64; 12] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0];
const LEDGER_TIMEOUT: Duration = Duration::from_secs(3);
/// Histogram samples accumulate in memory until the recorder's upkeep adds them to their buckets.
const UPKEEP_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct Monitor {
    /// The address that serves /metrics, such as 127.0.0.1:9090. It requires no API key
    #[arg(long, env = "ROOMNIGHT_METRICS_LISTEN")]
    metrics_listen: Option<SocketAddr>,
}

struct MetricSources {
    recorder: PrometheusHandle,
    ledger: Ledger,
    search: Option<Search>,
    /// The worker's client, or `None` if this process runs no worker.
    stripe: Option<Stripe>,
}

impl Monitor {
    /// Serves until `stop` is cancelled, so a process that is draining no longer reports ready.
    pub async fn start(
        &self,
        ledger: &Ledger,
        search: Option<Search>,
        stripe: Option<Stripe>,
        stop: &CancellationToken,
    ) -> Result<()> {
        let Some(address) = self.metrics_listen else { return Ok(()) };
        let listener =
            crate::serve::bind_listener(address).await.context("ROOMNIGHT_METRICS_LISTEN")?;
        // Each scrape sets every gauge whose value is known. The idle timeout omits the others, so
        // a gauge must be set in `scrape` and nowhere else.
        let recorder = PrometheusBuilder::new()
            .set_buckets(&BUCKETS)?
            .idle_timeout(MetricKindMask::GAUGE, Some(Duration::from_nanos(1)))
            .install_recorder()?;
        metric::register_metrics();
        tokio::spawn(run_upkeep_loop(recorder.clone()));

        let sources = MetricSources { recorder, ledger: ledger.clone(), search, stripe };
        let router = Router::new()
            .route("/metrics", get(serve_metrics))
            .with_state(Arc::new(Mutex::new(sources)))
            .merge(roomnight_api::probes(ledger.clone()));
        let stop = stop.clone().cancelled_owned();
        tokio::spawn(axum::serve(listener, router).with_graceful_shutdown(stop).into_future());
        Ok(())
    }
}

async fn run_upkeep_loop(recorder: PrometheusHandle) {
    loop {
        tokio::time::sleep(UPKEEP_INTERVAL).await;
        recorder.run_upkeep();
    }
}

/// Scrapes are serialized by the mutex, so that each renders the gauges that it set.
async fn serve_metrics(State(sources): State<Arc<Mutex<MetricSources>>>) -> String {
    let MetricSources { recorder, ledger, search, stripe } = &*sources.lock().await;
    let metrics =
        timeout(LEDGER_TIMEOUT, ledger.reports().load_metrics()).await.ok().and_then(Result::ok);
    gauge!(metric::LEDGER_UP).set(u8::from(metrics.is_some()));
    metrics.into_iter().for_each(set_ledger_gauges);
    if let Some(search) = search {
        gauge!(metric::SEARCH_LAG).set(search.get_lag());
    }
    if let Some(backlog) = stripe.as_ref().map(Stripe::get_backlog) {
        gauge!(metric::PROVIDER_QUEUE)
            .set(backlog.waiting_payments as f64 / backlog.payments_per_second);
    }
    jobs::set_gauges();
    recorder.render()
}

fn set_ledger_gauges(metrics: LedgerMetrics) {
    gauge!(metric::UNFINISHED_OPERATIONS).set(metrics.unfinished_operations);
    gauge!(metric::OLDEST_OPERATION).set(metrics.oldest_operation);
    gauge!(metric::OLDEST_STALLED).set(metrics.oldest_stalled);
    gauge!(metric::RECONCILIATION_LAG).set(metrics.reconciliation_lag);
    gauge!(metric::OUTBOX_LAG).set(metrics.outbox_lag);
    gauge!(metric::MAIL_LAG).set(metrics.mail_lag);
    gauge!(metric::WEBHOOK_LAG).set(metrics.webhook_lag);
    for (kind, count) in metrics.open_cases {
        gauge!(metric::OPEN_CASES, "type" => kind.to_string()).set(count);
    }
    for RefundsOwed { status, currency, count, amount } in metrics.refunds_owed {
        let labels = [("status", status), ("currency", currency.to_string())];
        gauge!(metric::REFUNDS_OWED, &labels).set(count);
        gauge!(metric::REFUNDS_OWED_AMOUNT, &labels).set(amount.0 as f64);
    }
}
