//! A harness that runs scenarios concurrently in one app, each in a hotel of its own.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    mem,
    ops::Range,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::future::LocalBoxFuture;
use roomnight_domain::{
    booking::Booking,
    types::{BookingId, HotelId},
};
use roomnight_payments::{Stripe, StripeConfig};
use roomnight_starter::ExecutionMode;
use roomnight_worker::replay::{History, Replayer, bind_run_handle};
use serde_json::Value;
use sqlx::{PgPool, postgres::PgPoolOptions};
use temporalio_sdk::WorkerOptions;

use super::{
    interceptor::FaultInterceptor,
    provider_proxy::ProviderProxy,
    test_run::{RunId, TestRun},
};
use crate::support::*;

/// The stay that every scenario starts with. It costs 20000.
pub const STAY: Range<i64> = 3..5;
/// The stay of a scenario that has its own payment terms. It also costs 20000.
pub const STAY_FROM_TODAY: Range<i64> = 0..2;
/// The timeout of a provider call. It is shorter than in production, because every late call waits
/// for it.
const CALL_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Clone, Copy)]
pub struct Scenario {
    pub name: &'static str,
    pub run: for<'a> fn(&'a ScenarioContext<'a>) -> LocalBoxFuture<'a, ExpectedState>,
    /// Whether the scenario must run alone, because its workflow belongs to no operation.
    pub is_exclusive: bool,
    /// The rate plan's `payment` as JSON, or `None` for a prepaid plan.
    pub payment: Option<&'static str>,
}

/// The state in which a scenario must end, whichever fault is injected.
pub struct ExpectedState {
    pub status: &'static str,
    pub money: PaymentTotals,
    pub counts: BTreeMap<String, (i64, i64)>,
}

/// The active test runs, by hotel. The run of an exclusive scenario has the key `None`.
#[derive(Clone, Default)]
pub struct TestRunRegistry(Arc<Mutex<HashMap<Option<HotelId>, Arc<TestRun>>>>);

impl TestRunRegistry {
    pub fn find(&self, hotel: Option<HotelId>) -> Option<Arc<TestRun>> {
        let test_runs = self.0.lock().unwrap();
        test_runs.get(&hotel).or(test_runs.get(&None)).cloned()
    }
}

pub struct TestHarness {
    pub app: TestApp,
    /// The names of all of the worker's activities.
    pub activity_names: Vec<String>,
    /// The worker's Stripe client, which calls the provider through the proxy.
    pub proxied_stripe: Stripe,
    test_runs: TestRunRegistry,
    /// The number of test runs that each workflow run has served.
    runs: RefCell<BTreeMap<RunId, usize>>,
    database: PgPool,
}

/// The app, the hotel and the booking that a scenario uses.
pub struct ScenarioContext<'a> {
    pub app: &'a TestApp,
    pub hotel: Hotel,
    /// A hold of [`STAY`], on the hotel's only room.
    pub booking: Value,
    pub test_run: &'a TestRun,
    database: &'a PgPool,
}

impl TestHarness {
    pub async fn start(mode: ExecutionMode) -> Self {
        let (mut app, test_runs) =
            (TestApp::start_without_worker_in_mode(mode).await, TestRunRegistry::default());
        let proxied_stripe = Stripe::new(StripeConfig {
            api_base: ProviderProxy::start(&app, test_runs.clone()).await,
            secret_key: app.provider.secret_key.as_str().into(),
            requests_per_second: None,
            timeout: CALL_TIMEOUT,
        });
        let direct_stripe = mem::replace(&mut app.stripe, proxied_stripe.unwrap());
        let interceptor = FaultInterceptor {
            test_runs: test_runs.clone(),
            temporal: app.starter.temporal().clone(),
        };
        let mut activity_names = Vec::new();
        app.start_worker_with(|worker| {
            activity_names =
                list_activity_names(worker.options.activity_inbound_interceptor(interceptor));
        });
        let proxied_stripe = mem::replace(&mut app.stripe, direct_stripe);
        let database = PgPoolOptions::new().max_connections(2).acquire_timeout(WAIT_TIMEOUT);
        let database = database.connect_lazy(&app.database_url).unwrap();
        Self { app, activity_names, proxied_stripe, test_runs, runs: RefCell::default(), database }
    }

    /// Creates a hotel for `test_run`, and holds its only room.
    pub async fn create_context<'a>(
        &'a self,
        test_run: &'a Arc<TestRun>,
        scenario: Scenario,
    ) -> ScenarioContext<'a> {
        let Scenario { is_exclusive, payment, .. } = scenario;
        let terms: Value = payment.unwrap_or(r#"{"type": "prepaid"}"#).parse().unwrap();
        let hotel = self.app.build_hotel().days(8).plan_setting("payment", terms).create().await;
        let booking = hotel.hold(payment.map_or(STAY, |_| STAY_FROM_TODAY)).await;
        let hotel_id = get_id(&booking).parse::<BookingId>().unwrap().hotel();
        self.test_runs
            .0
            .lock()
            .unwrap()
            .insert((!is_exclusive).then_some(hotel_id), test_run.clone());
        ScenarioContext { app: &self.app, hotel, booking, test_run, database: &self.database }
    }

    /// Runs `scenario`, checks its final state, and returns the booking's event types, sorted.
    pub async fn run_scenario(&self, scenario: Scenario, test_run: &Arc<TestRun>) -> Vec<String> {
        let context = self.create_context(test_run, scenario).await;

        let expected = (scenario.run)(&context).await;
        let final_booking = context.wait_until_idle().await;
        test_run.update_progress(|progress| progress.has_ended = true);
        test_run.wait_with_timeout(|progress| progress.in_flight_count == 0).await;
        self.test_runs.0.lock().unwrap().retain(|_, other| !Arc::ptr_eq(other, test_run));
        for run in test_run.get_progress().runs {
            *self.runs.borrow_mut().entry(run).or_default() += 1;
        }

        assert_eq!(
            test_run.get_progress().calls_out_of_order,
            [""; 0],
            "these calls preceded their pin or abandon"
        );
        assert_eq!(
            context.wait_until_idle().await,
            final_booking,
            "a late attempt changed the booking"
        );
        assert_eq!(final_booking.status.to_string(), expected.status);
        assert_eq!(self.app.provider.get_totals(&context.booking).await, expected.money);
        assert_eq!(context.hotel.get_counts("std").await, expected.counts);
        let events = self.app.ledger().list_events(&final_booking).await.unwrap();
        let mut kinds: Vec<_> = events.iter().map(|event| event.kind.to_string()).collect();
        kinds.sort();
        kinds
    }

    pub fn count_batch_runs(&self) -> usize {
        self.runs.borrow().values().filter(|test_runs| **test_runs > 1).count()
    }

    /// Replays every workflow run, including those with faults, and returns their number.
    pub async fn replay_runs(&self) -> usize {
        let client = self.app.starter.temporal().get_client().await.unwrap();
        let replayer =
            Replayer::new(roomnight_worker::build_workflow_definitions().unwrap()).unwrap();
        let runs = self.runs.take();
        for (workflow_id, run_id) in runs.keys() {
            let history =
                History::fetch(&bind_run_handle(client, workflow_id, run_id)).await.unwrap();
            if let Some(mismatch) = replayer.replay(&history).await.unwrap() {
                panic!("{workflow_id}: {mismatch}");
            }
        }
        runs.len()
    }
}

/// The SDK exposes the names of its activities only through `Debug`.
fn list_activity_names(options: &WorkerOptions) -> Vec<String> {
    let debug_output = format!("{:?}", options.activities());
    debug_output.split('"').skip(1).step_by(2).map(str::to_owned).collect()
}

impl ScenarioContext<'_> {
    /// Ends the scenario's setup. Faults are injected only after this call.
    pub fn arm_faults(&self) {
        self.test_run.update_progress(|progress| progress.is_armed = true);
    }

    /// Sends `request`, and pauses its workflow just before `activity`.
    pub async fn pause_before(&self, activity: &'static str, request: Request) {
        self.test_run.update_progress(|progress| progress.gate = Some((activity, false)));
        request.prefer_wait(0).await.expect_status(202);
        self.test_run.wait_with_timeout(|progress| progress.gate == Some((activity, true))).await;
    }

    /// Resumes the paused activity, and arms the faults.
    pub fn resume(&self) {
        self.test_run.update_progress(|progress| (progress.is_armed, progress.gate) = (true, None));
    }

    pub fn pay(&self, card: &str) -> Request {
        self.app.pay(&self.booking, card).prefer_wait(60)
    }

    pub async fn prepare_date_change(&self, nights: Range<i64>, card: &str) -> Request {
        let quote = self
            .app
            .quote_change(&self.booking, Hotel::build_dates(nights))
            .await
            .expect_status(201);
        self.app.modify(&self.booking, &quote, card).prefer_wait(60)
    }

    pub async fn get_intent_id(&self) -> String {
        get_id(&self.app.provider.get_objects(&self.booking).await["payment_intents"][0]).into()
    }

    /// Sets the payment's deadline to now. A short hold could expire too early on a loaded machine.
    pub async fn expire_deadline(&self) {
        let pass =
            "WITH operation AS (UPDATE operations SET deadline = now() WHERE booking_id = $1)
            UPDATE bookings SET (revision, hold_expires_at, payment_deadline, lapses_at)
                = (revision + 1, now(), now(), now())
            WHERE id = $1";
        sqlx::query(pass).bind(get_id(&self.booking)).execute(self.database).await.unwrap();
        self.app.wait_for_booking(&self.booking, json!({"status": "reconciling"})).await;
    }

    /// Waits until all of the booking's operations have finished, and returns the booking.
    pub async fn wait_until_idle(&self) -> Arc<Booking> {
        let (ledger, id) = (self.app.ledger(), get_id(&self.booking).parse::<BookingId>().unwrap());
        let mut watch = ledger.watch_booking(&ledger.load_booking(id).await.unwrap());
        let booking =
            watch.wait_until(WAIT_TIMEOUT, |booking| !booking.has_unfinished_operations()).await;
        assert!(
            !booking.has_unfinished_operations(),
            "{:?}\n{:?}",
            booking.operations,
            self.test_run
        );
        // Dropping the watch makes the read return the stored booking, and not this process's
        // cached copy.
        drop(watch);
        ledger.load_booking(id).await.unwrap().booking
    }
}
