//! Records the missing histories. An existing history is never recorded again.

use std::{collections::BTreeSet, fs, process::Stdio};

use futures::future::join_all;
use roomnight_starter::{BookingRun, ExecutionMode};
use roomnight_worker::replay::History;
use serde_json::Value;
use temporalio_client::UntypedWorkflow;
use tokio::process::Command;

use super::{get_history_directory, list_history_files};
use crate::{
    batch_workflows::pay_in_batch,
    crash::{
        harness::{Scenario, TestHarness},
        scenarios::SCENARIOS,
        test_run::{Fault, InjectedFault, InjectionPoint, RunId, TestRun},
    },
    support::*,
};

/// Replaces the worker's identity, which contains a process id and a host name.
const IDENTITY: &str = "recorder";

#[tokio::test]
#[ignore = "it writes to tests/histories"]
async fn record_missing_histories() {
    for scenario in SCENARIOS {
        record_history(scenario.name, run_scenario(scenario.name, ExecutionMode::Unbatched, None))
            .await;
    }
    let stall =
        InjectedFault { point: InjectionPoint::Activity("capture".into()), fault: Fault::Late };
    record_history("stalled", run_scenario("paid", ExecutionMode::Unbatched, Some(stall))).await;
    let point = InjectionPoint::ProviderCall("GET payment_intents".into());
    let outage = Some(InjectedFault { point, fault: Fault::Simulated("unavailable") });
    record_history(
        "reconciliation_retried",
        run_scenario("refunded_in_the_dashboard", ExecutionMode::Unbatched, outage),
    )
    .await;
    record_history(
        "paid_in_ordinary_steps",
        run_scenario("paid", ExecutionMode::RemoteActivities, None),
    )
    .await;
    record_history(
        "shared_cancellation",
        run_scenario("cancelled_during_a_change", ExecutionMode::Batched, None),
    )
    .await;
    record_history("retried", run_with_retries()).await;
    record_history("worker_killed", run_with_killed_worker()).await;
    record_history("terminated_by_hand", run_with_termination()).await;
    record_history("shared", run_batch()).await;
}

#[test]
fn every_scenario_has_been_recorded() {
    for Scenario { name, .. } in SCENARIOS {
        assert!(
            get_history_directory(name).exists(),
            "{name}: see \"Recording\" in docs/workflows.md"
        );
    }
}

#[test]
fn no_history_names_the_machine_that_recorded_it() {
    for path in list_history_files() {
        let text = fs::read_to_string(&path).unwrap();
        assert_eq!(find_string_values("identity", &text), [IDENTITY].into(), "{path:?}");
        assert!(find_string_values("stackTrace", &text).is_empty(), "{path:?}");
        assert!(!text.contains('@'), "{path:?}");
    }
}

async fn record_history(name: &str, runs: impl Future<Output = Vec<RunId>>) {
    if get_history_directory(name).exists() {
        return;
    }
    let exports = join_all(runs.await.iter().map(export_closed_history)).await;
    let files: Vec<_> = exports
        .iter()
        .map(|(history, json)| (history, replace_identities(&compact_json(json))))
        .collect();
    fs::create_dir_all(get_history_directory(name)).unwrap();
    for ((history, text), number) in files.into_iter().zip(1..) {
        let path =
            get_history_directory(name).join(format!("{number}-{}.json", history.workflow_type()));
        fs::write(&path, text).unwrap();
        println!("recorded {}", path.display());
    }
}

/// Reformats `export` with one event on each line.
fn compact_json(export: &str) -> String {
    let history: Value = serde_json::from_str(export).unwrap();
    let lines: Vec<_> =
        history["events"].as_array().unwrap().iter().map(Value::to_string).collect();
    format!("{{\"events\":[\n{}\n]}}\n", lines.join(",\n"))
}

fn replace_identities(json: &str) -> String {
    let identities = find_string_values("identity", json).into_iter();
    identities.fold(json.into(), |json, identity| json.replace(identity, IDENTITY))
}

/// Returns the string values of `key` in compact JSON.
fn find_string_values<'a>(key: &str, json: &'a str) -> BTreeSet<&'a str> {
    let start = format!("\"{key}\":\"");
    json.split(&start).skip(1).filter_map(|rest| rest.split('"').next()).collect()
}

/// Returns the output of `temporal workflow show --output json`.
pub async fn export_history((workflow_id, run_id): &RunId) -> String {
    let mut show = Command::new(roomnight_local_services::Temporal::find_program().await.unwrap());
    show.args(["workflow", "show", "--output", "json", "--address", &TEMPORAL.address()])
        .args(["--disable-config-env", "--disable-config-file"])
        .args(["--workflow-id", workflow_id, "--run-id", run_id]);
    let output = show.output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

async fn export_closed_history(run: &RunId) -> (History, String) {
    let read = async || {
        let json = export_history(run).await;
        (History::from_json(json.as_bytes()).unwrap(), json)
    };
    wait_until(read, |(history, _)| history.events().last().unwrap().is_final_wf_execution_event())
        .await
}

pub fn get_run_id(BookingRun { handle, .. }: &BookingRun) -> RunId {
    (handle.info().workflow_id.clone(), handle.info().run_id.clone().unwrap())
}

/// Ends a scenario. The worker runs until `runs` have closed, which is after their last ledger
/// write.
async fn finish_scenario(app: TestApp, runs: Vec<RunId>) -> Vec<RunId> {
    join_all(runs.iter().map(export_closed_history)).await;
    app.audit().await;
    runs
}

async fn finish_confirmed(app: TestApp, booking: &Value) -> Vec<RunId> {
    app.wait_for_booking(booking, json!({"status": "confirmed"})).await;
    let runs = app.list_workflow_runs(booking).await.iter().map(get_run_id).collect();
    finish_scenario(app, runs).await
}

async fn run_scenario(
    name: &str,
    mode: ExecutionMode,
    injected_fault: Option<InjectedFault>,
) -> Vec<RunId> {
    let scenario = *SCENARIOS.iter().find(|scenario| scenario.name == name).unwrap();
    let (harness, test_run) = (TestHarness::start(mode).await, TestRun::new(injected_fault));
    // Only that scenario needs a webhook's signal to end a wait. In another scenario, a webhook
    // could make the change that the scenario is meant to record.
    if name != "approved_in_3d_secure" {
        harness.app.provider.set_webhook_mode("drop").await;
    }
    harness.run_scenario(scenario, &test_run).await;
    finish_scenario(harness.app, test_run.get_progress().runs).await
}

async fn run_with_retries() -> Vec<RunId> {
    let app = TestApp::start().await;
    app.provider.inject_fault(json!({"call": "create", "effect": "unavailable", "times": 3})).await;
    app.provider.inject_fault(json!({"call": "capture", "effect": "error_saved"})).await;
    let booking = app.build_hotel().create().await.book(3..5).await;
    finish_confirmed(app, &booking).await
}

/// The worker dies between the capture and its reply.
async fn run_with_killed_worker() -> Vec<RunId> {
    let mut app = TestApp::start_without_worker().await;
    let mut serve = Command::from(app.build_command(&["serve", "--role", "worker"]));
    let mut worker = serve.stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap();
    app.provider.inject_fault(json!({"call": "capture", "effect": "slow_reply", "ms": 5000})).await;
    let hold = app.build_hotel().create().await.hold(3..5).await;
    app.pay(&hold, "visa").prefer_wait(0).await.expect_status(202);
    wait_until(async || app.provider.get_totals(&hold).await, |money| money.captured > 0).await;
    worker.kill().await.unwrap();
    app.start_worker();
    finish_confirmed(app, &hold).await
}

async fn run_with_termination() -> Vec<RunId> {
    let app = TestApp::start().await;
    let hold = app.build_hotel().create().await.hold(3..5).await;
    let prompt = app.pay(&hold, "threeDSecure2Required").prefer_wait(60).await.expect_status(202);
    let client = app.starter.temporal().get_client().await.unwrap();
    let run = client.get_workflow_handle::<UntypedWorkflow>(get_id(&prompt["operation"]));
    wait_until(async || History::fetch(&run).await.unwrap(), |history| history.events().len() > 3)
        .await;
    run.terminate(Default::default()).await.unwrap();
    app.provider.answer_challenge(&prompt, "approve").await.expect_status(303);
    finish_confirmed(app, &hold).await
}

/// Two payments succeed and one is declined in one batch workflow. A fourth moves to its own
/// workflow for 3-D Secure.
async fn run_batch() -> Vec<RunId> {
    let app = TestApp::start_in_mode(ExecutionMode::Batched).await;
    let hotel = app.build_hotel().rooms(4).create().await;
    let cards = ["threeDSecure2Required", "visa", "visa_chargeDeclined", "visa"];
    let booking = pay_in_batch(&app, &hotel, &cards).await.remove(0);
    let has_prompt = |booking: &Value| booking["operation"]["next_action"].is_object();
    let prompt = wait_until(async || app.get_booking(&booking).await, has_prompt).await;
    app.provider.answer_challenge(&prompt, "approve").await.expect_status(303);
    finish_confirmed(app, &booking).await
}
