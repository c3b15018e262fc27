//! Fault injection on every path through every workflow: each activity and each provider call fails
//! in each way that it can.
//!
//! Every variant must end as the run without faults does, at the provider, in the inventory and in
//! the booking's history. No capture may precede its pin, and no void may precede its abandon.

mod driver;
pub mod harness;
mod interceptor;
mod provider_proxy;
pub mod scenarios;
pub mod test_run;

use driver::{Depth, run_fault_matrix};
use harness::TestHarness;
use roomnight_starter::ExecutionMode;
use test_run::{InjectionPoint, TestRun};

/// The only activity that just a batch workflow runs.
const HAND_OVER_ACTIVITY: &str = "hand_over";

#[tokio::test(flavor = "multi_thread")]
async fn every_workflow_survives_every_fault_at_every_step() {
    let coverage = run_fault_matrix(ExecutionMode::Unbatched, Depth::Workflows).await;

    assert_eq!(
        coverage.missed_activities,
        [HAND_OVER_ACTIVITY],
        "add a scenario that reaches the others"
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "CI runs it as a step of its own, to keep this suite short"]
async fn every_batched_operation_survives_every_fault() {
    let coverage = run_fault_matrix(ExecutionMode::Batched, Depth::Workflows).await;

    assert!(
        coverage.injected_points.contains(&InjectionPoint::Activity(HAND_OVER_ACTIVITY.into()))
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it takes minutes"]
async fn every_scenario_survives_every_fault_and_replays() {
    run_fault_matrix(ExecutionMode::Unbatched, Depth::Scenarios).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it takes minutes"]
async fn every_scenario_survives_in_a_batch_workflow() {
    run_fault_matrix(ExecutionMode::Batched, Depth::Scenarios).await;
}

/// Shows that the check of call order, with which every test run ends, can fail.
#[tokio::test]
async fn the_proxy_detects_a_capture_before_its_pin_and_a_void_before_its_abandon() {
    let (harness, test_run) =
        (TestHarness::start(ExecutionMode::Unbatched).await, TestRun::new(None));
    let context = harness.create_context(&test_run, scenarios::SCENARIOS[0]).await;
    context.pause_before("pin", context.pay("visa")).await;
    let intent = context.get_intent_id().await.parse().unwrap();

    harness.proxied_stripe.capture_intent(&intent, None).await.unwrap();
    harness.proxied_stripe.cancel_intent(&intent).await.unwrap();

    let noticed = ["POST payment_intents/capture", "POST payment_intents/cancel"];
    assert_eq!(test_run.get_progress().calls_out_of_order, noticed);
    context.resume();
    harness.app.audit().await;
}
