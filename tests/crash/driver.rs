//! Runs each scenario once to find its activities and provider calls, and then again for each fault
//! at each of them.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    iter,
    panic::AssertUnwindSafe,
};

use futures::{FutureExt, future::join_all};
use roomnight_starter::ExecutionMode;
use tokio::sync::Semaphore;

use super::{
    harness::{Scenario, TestHarness},
    scenarios::SCENARIOS,
    test_run::{Fault, InjectedFault, InjectionPoint, TestRun},
};

/// A test run releases its permit once its fault is injected, because it then mostly waits for a
/// timeout.
const TEST_RUN_CONCURRENCY: usize = 8;
/// The number of harnesses for the test runs that cannot share one.
const MAX_ISOLATED_HARNESSES: usize = 6;
const KEY_LIFETIME_SECONDS: u64 = 25 * 3600;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Each fault is injected once for each workflow type.
    Workflows,
    /// Each fault is injected in each scenario, and every workflow run is replayed afterwards.
    Scenarios,
}

/// A scenario, and the fault to inject into it.
struct Variant {
    scenario: Scenario,
    workflow: String,
    injected_fault: InjectedFault,
    /// The booking's event types in a run without faults.
    events: Vec<String>,
}

pub struct Coverage {
    pub injected_points: BTreeSet<InjectionPoint>,
    /// The worker's activities that no scenario reaches.
    pub missed_activities: Vec<String>,
}

/// Panics unless every test run ends in its scenario's expected state.
pub async fn run_fault_matrix(mode: ExecutionMode, depth: Depth) -> Coverage {
    let harness = start_harness(mode).await;
    let cases = list_cases(&harness, mode, depth).await;

    let (isolated, concurrent): (Vec<_>, Vec<_>) =
        cases.iter().partition(|case| case[0].needs_own_harness());
    let semaphore = Semaphore::new(TEST_RUN_CONCURRENCY);
    let concurrent_runs = concurrent.into_iter().map(|case| run_case(case, &harness, &semaphore));
    let queue = RefCell::new(isolated.iter());
    let isolated_runs = (0..MAX_ISOLATED_HARNESSES.min(isolated.len())).map(async |_| {
        let (harness, mut outcomes) = (start_harness(mode).await, Vec::new());
        for case in iter::from_fn(|| queue.borrow_mut().next()) {
            outcomes.push(run_case(case, &harness, &Semaphore::new(1)).await);
        }
        // An idle worker still polls, so this harness does not wait for the others. After a
        // failure, `check_outcomes` reports more than the audit would.
        if outcomes.iter().all(|(_, outcome)| *outcome != Outcome::Failed) {
            finish_harness(harness, mode, depth).await;
        }
        outcomes
    });
    let (mut outcomes, isolated_outcomes) =
        tokio::join!(join_all(concurrent_runs), join_all(isolated_runs));
    outcomes.extend(isolated_outcomes.into_iter().flatten());

    let coverage = check_outcomes(mode, &outcomes, &harness.activity_names);
    println!("{mode:?}: {} workflow runs served several test runs", harness.count_batch_runs());
    finish_harness(harness, mode, depth).await;
    coverage
}

/// Replays the harness's workflow runs if `depth` asks for it, and runs the audit.
async fn finish_harness(harness: TestHarness, mode: ExecutionMode, depth: Depth) {
    if depth == Depth::Scenarios {
        println!("{mode:?}: {} workflow runs replayed", harness.replay_runs().await);
    }
    harness.app.audit().await;
}

/// Webhooks are dropped, because they would cause provider calls at unpredictable times. Every flow
/// must finish without them.
async fn start_harness(mode: ExecutionMode) -> TestHarness {
    let harness = TestHarness::start(mode).await;
    harness.app.provider.set_webhook_mode("drop").await;
    harness
}

/// Returns the cases to run. A case is a list of alternative variants, and is complete once one of
/// them has had its fault injected.
async fn list_cases(harness: &TestHarness, mode: ExecutionMode, depth: Depth) -> Vec<Vec<Variant>> {
    let (exclusive, non_exclusive): (Vec<_>, Vec<_>) =
        SCENARIOS.iter().partition(|item| item.is_exclusive);
    let mut variants =
        join_all(non_exclusive.into_iter().map(|item| discover_variants(harness, item))).await;
    // The workflows of exclusive scenarios are not operations, so they are never batched.
    for scenario in exclusive.into_iter().filter(|_| mode != ExecutionMode::Batched) {
        variants.push(discover_variants(harness, scenario).await);
    }
    let mut cases = BTreeMap::<_, Vec<_>>::new();
    for variant in variants.into_iter().flatten() {
        let scope = match depth {
            Depth::Scenarios => variant.scenario.name,
            Depth::Workflows if mode == ExecutionMode::Batched => "shared",
            Depth::Workflows => &variant.workflow,
        };
        cases.entry((scope.to_owned(), variant.injected_fault.clone())).or_default().push(variant);
    }
    // Prefer the variant in which the operation is still in its batch workflow.
    cases.values_mut().for_each(|case| case.sort_by_key(|item| item.workflow != "shared"));
    cases.into_values().collect()
}

async fn discover_variants(harness: &TestHarness, scenario: Scenario) -> Vec<Variant> {
    let test_run = TestRun::new(None);
    let events = harness.run_scenario(scenario, &test_run).await;
    let mut variants = Vec::new();
    for (point, workflow) in test_run.get_progress().points {
        variants.extend(point.list_faults().iter().map(|&fault| Variant {
            scenario,
            workflow: workflow.clone(),
            injected_fault: InjectedFault { point: point.clone(), fault },
            events: events.clone(),
        }));
    }
    variants
}

#[derive(PartialEq)]
enum Outcome {
    Passed,
    /// The run did not reach the injection point, which discovery found only because the machine
    /// was slow.
    NotInjected,
    Failed,
}

async fn run_case<'a>(
    case: &'a [Variant],
    harness: &TestHarness,
    semaphore: &Semaphore,
) -> (&'a Variant, Outcome) {
    for variant in case {
        match variant.run(harness, semaphore).await {
            Outcome::NotInjected => {}
            outcome => return (variant, outcome),
        }
    }
    (&case[0], Outcome::NotInjected)
}

impl Variant {
    /// A refund never changes its idempotency key. So if the provider stored a 500 for that key and
    /// made no refund, because it never tried or because it rejected it, the refund is blocked
    /// until the key expires.
    fn needs_key_expiry(&self) -> bool {
        self.injected_fault.point == InjectionPoint::ProviderCall("POST refunds".into())
            && matches!(
                self.injected_fault.fault,
                Fault::Simulated("error_saved" | "error_applied")
            )
    }

    fn needs_own_harness(&self) -> bool {
        self.scenario.is_exclusive || self.needs_key_expiry()
    }

    async fn run(&self, harness: &TestHarness, semaphore: &Semaphore) -> Outcome {
        let permit = semaphore.acquire().await.unwrap();
        let test_run = TestRun::new(Some(self.injected_fault.clone()));
        let play = async {
            let events = harness.run_scenario(self.scenario, &test_run).await;
            assert_eq!(events, self.events, "the fault shows in the booking's history");
        };
        let release_permit_and_expire_keys = async {
            test_run.wait_for(|progress| progress.arrival_count > 0).await;
            drop(permit);
            for resends in 1..usize::MAX {
                test_run
                    .wait_for(|progress| {
                        self.needs_key_expiry() && progress.arrival_count > resends
                    })
                    .await;
                harness.app.provider.advance_clock(KEY_LIFETIME_SECONDS).await;
            }
        };
        tokio::select! {
            result = AssertUnwindSafe(play).catch_unwind() => match result {
                Ok(()) if test_run.get_progress().arrival_count == 0 => Outcome::NotInjected,
                Ok(()) => Outcome::Passed,
                Err(_) => {
                    println!("the panic above is from {}", self.describe());
                    Outcome::Failed
                }
            },
            () = release_permit_and_expire_keys => unreachable!(),
        }
    }

    fn describe(&self) -> String {
        format!(
            "{}: {:?} {:?}",
            self.scenario.name, self.injected_fault.point, self.injected_fault.fault
        )
    }
}

fn check_outcomes(
    mode: ExecutionMode,
    outcomes: &[(&Variant, Outcome)],
    activity_names: &[String],
) -> Coverage {
    let filter_by_outcome =
        |expected| outcomes.iter().filter(move |(_, outcome)| *outcome == expected);
    let failed: Vec<_> =
        filter_by_outcome(Outcome::Failed).map(|(variant, _)| variant.describe()).collect();
    assert!(failed.is_empty(), "{} of {} failed: {failed:#?}", failed.len(), outcomes.len());

    let passed: Vec<_> =
        filter_by_outcome(Outcome::Passed).map(|(variant, _)| &variant.injected_fault).collect();
    for (variant, _) in filter_by_outcome(Outcome::NotInjected) {
        assert!(
            passed.contains(&&variant.injected_fault),
            "the fault was never injected: {}",
            variant.describe()
        );
    }
    let injected_points: BTreeSet<_> =
        passed.iter().map(|injected_fault| injected_fault.point.clone()).collect();
    println!(
        "{mode:?}: {} test runs passed, at {} injection points",
        passed.len(),
        injected_points.len()
    );
    let is_missed =
        |step: &&String| !injected_points.contains(&InjectionPoint::Activity((*step).clone()));
    Coverage {
        missed_activities: activity_names.iter().filter(is_missed).cloned().collect(),
        injected_points,
    }
}
