//! The fixture for tests that need the whole stack.

use std::{ops::Deref, path::Path};

use roomnight_domain::booking::Booking;
use roomnight_payments::Stripe;
use roomnight_starter::{BookingRun, ExecutionMode};
use roomnight_stripe_simulator::{Simulator, SimulatorConfig};
use roomnight_testkit::wait_until;
use roomnight_worker::Worker;
use serde_json::Value;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::{
    api::{RECONCILE_INTERVAL, STRIPE_KEY, TestApi, WEBHOOK_SECRET, create_stripe_client},
    servers::{Database, TEMPORAL},
};

/// A [`TestApi`] with a Temporal task queue, a payment simulator and a worker in this process.
pub struct TestApp {
    pub stripe: Stripe,
    worker: Option<(CancellationToken, JoinHandle<anyhow::Result<()>>)>,
    _simulator: Simulator,
    api: TestApi,
}

impl Deref for TestApp {
    type Target = TestApi;

    fn deref(&self) -> &TestApi {
        &self.api
    }
}

impl TestApp {
    /// Uses production's default settings, and a simulator with a live Stripe account's limits.
    pub async fn start() -> Self {
        Self::start_in_mode(ExecutionMode::default()).await
    }

    pub async fn start_in_mode(mode: ExecutionMode) -> Self {
        let mut app = Self::start_without_worker_in_mode(mode).await;
        app.start_worker();
        app
    }

    pub async fn start_without_worker() -> Self {
        Self::start_without_worker_in_mode(ExecutionMode::default()).await
    }

    pub async fn start_without_worker_in_mode(mode: ExecutionMode) -> Self {
        let database = Database::new().await;
        let mut app = Self::start_on_database(database.url(), None, mode).await;
        app.api.own_database = Some(database);
        app
    }

    /// Starts no worker. The simulator keeps its state in `provider_file`.
    pub async fn start_on_database(
        database_url: String,
        provider_file: Option<&Path>,
        mode: ExecutionMode,
    ) -> Self {
        let mut api =
            TestApi::start_on_database(database_url, Some(TEMPORAL.address()), mode).await;
        api.starter.temporal().get_client().await.unwrap();
        let simulator = Simulator::start(SimulatorConfig {
            listen: ([127, 0, 0, 1], 0).into(),
            secret_key: STRIPE_KEY.into(),
            webhook_secret: WEBHOOK_SECRET.into(),
            webhook_url: Some(format!("{}/v1/provider/webhooks", api.url).parse().unwrap()),
            state_file: provider_file.map(Into::into),
        });
        let simulator = simulator.await.unwrap();
        api.client.provider.url = simulator.url().as_str().trim_end_matches('/').into();
        api.provider.set_live_limits().await;
        let stripe = create_stripe_client(&api.provider.url);
        Self { stripe, worker: None, _simulator: simulator, api }
    }

    pub fn start_worker(&mut self) {
        self.start_worker_with(|_| {});
    }

    /// `configure` can change the worker's settings, and add interceptors to its options.
    pub fn start_worker_with(&mut self, configure: impl FnOnce(&mut Worker)) {
        let mut worker =
            Worker::new(self.starter.clone(), self.stripe.clone(), RECONCILE_INTERVAL).unwrap();
        configure(&mut worker);
        let stop = CancellationToken::new();
        self.worker = Some((stop.clone(), tokio::spawn(worker.run(stop))));
    }

    pub async fn stop_worker(&mut self) {
        if let Some((stop, worker)) = self.worker.take() {
            stop.cancel();
            worker.await.unwrap().unwrap();
        }
    }

    /// Returns the workflow runs of `booking`, oldest first.
    pub async fn list_workflow_runs(&self, booking: &Value) -> Vec<BookingRun> {
        let booking = self.load_stored_booking(booking).await;
        self.starter.list_workflow_runs(&booking).await.unwrap()
    }

    /// Waits until every operation has finished.
    pub async fn wait_until_idle(&self) {
        let list_unfinished = async || {
            let bookings = self.list_stored_bookings().await.into_iter();
            let unfinished = bookings.filter(Booking::has_unfinished_operations);
            unfinished.map(|booking| booking.operations).collect::<Vec<_>>()
        };
        wait_until(list_unfinished, Vec::is_empty).await;
    }

    /// Ends the test. Every operation must finish, and the audit must find no violation.
    pub async fn audit(mut self) {
        self.wait_until_idle().await;
        let report = roomnight_audit::run_audit(self.ledger(), &self.stripe).await.unwrap();
        assert_eq!(report.violations, []);
        self.stop_worker().await;
    }
}

impl Drop for TestApp {
    fn drop(&mut self) {
        if let Some((stop, _)) = &self.worker {
            stop.cancel();
        }
    }
}
