//! One run of one scenario, with at most one fault.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

use tokio::sync::{RwLock, watch};

use crate::support::WAIT_TIMEOUT;

/// A point at which a fault can be injected.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum InjectionPoint {
    /// An activity.
    Activity(String),
    /// A request to the provider, such as `POST payment_intents/confirm`.
    ProviderCall(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    FailsBefore,
    FailsAfter,
    /// The attempt stalls until its replacement starts, and then both run.
    RunsTwiceConcurrently,
    /// The attempt stalls until the scenario has ended, and then continues.
    Late,
    /// One of the simulator's effects.
    Simulated(&'static str),
}

impl InjectionPoint {
    pub fn list_faults(&self) -> &'static [Fault] {
        use Fault::*;
        match self {
            Self::Activity(_) => &[FailsBefore, FailsAfter, RunsTwiceConcurrently, Late],
            // A late call simulates an activity that stalled after it had read the ledger.
            Self::ProviderCall(_) => &[
                Late,
                Simulated("slow"),
                Simulated("slow_reply"),
                Simulated("drop_reply"),
                Simulated("unavailable"),
                Simulated("rate_limit"),
                Simulated("error_saved"),
                Simulated("error_applied"),
            ],
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct InjectedFault {
    pub point: InjectionPoint,
    pub fault: Fault,
}

/// A workflow id and a run id.
pub type RunId = (String, String);

#[derive(Debug, Clone, Default)]
pub struct Progress {
    /// False during the scenario's setup, when no point is recorded and no fault is injected.
    pub is_armed: bool,
    pub has_ended: bool,
    /// The activity that the scenario has paused, and whether the workflow has reached it.
    pub gate: Option<(&'static str, bool)>,
    /// The workflow type of the latest activity. `is_local` is whether that was a local activity.
    pub workflow: String,
    pub is_local: bool,
    /// Each point that was reached, with the workflow type that reached it first.
    pub points: BTreeMap<InjectionPoint, String>,
    pub finished_activities: BTreeSet<String>,
    pub runs: Vec<RunId>,
    /// How often the injection point has been reached. The fault is injected the first time.
    pub arrival_count: usize,
    pub in_flight_count: usize,
    pub calls_out_of_order: Vec<String>,
}

pub struct TestRun {
    pub injected_fault: Option<InjectedFault>,
    progress: watch::Sender<Progress>,
    /// The call that a simulator fault targets takes the write lock, so no other call consumes that
    /// fault.
    pub provider_lock: RwLock<()>,
}

impl fmt::Debug for TestRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {:?}", self.injected_fault, self.get_progress())
    }
}

/// Counts an activity or a provider call as in flight until it is dropped.
pub struct InFlightGuard {
    pub test_run: Arc<TestRun>,
    pub fault: Option<Fault>,
}

impl Drop for InFlightGuard {
    fn drop(&mut self) {
        self.test_run.update_progress(|progress| progress.in_flight_count -= 1);
    }
}

impl TestRun {
    pub fn new(injected_fault: Option<InjectedFault>) -> Arc<Self> {
        Arc::new(Self {
            injected_fault,
            progress: watch::Sender::default(),
            provider_lock: RwLock::default(),
        })
    }

    pub fn get_progress(&self) -> Progress {
        self.progress.borrow().clone()
    }

    pub fn update_progress(&self, change: impl FnOnce(&mut Progress)) {
        self.progress.send_modify(change);
    }

    pub async fn wait_for(&self, condition: impl FnMut(&Progress) -> bool) {
        self.progress.subscribe().wait_for(condition).await.unwrap();
    }

    pub async fn wait_with_timeout(&self, condition: impl FnMut(&Progress) -> bool) {
        let result = tokio::time::timeout(WAIT_TIMEOUT, self.wait_for(condition)).await;
        assert!(result.is_ok(), "the wait timed out after {WAIT_TIMEOUT:?}: {self:?}");
    }

    pub fn enter_point(self: Arc<Self>, point: InjectionPoint) -> InFlightGuard {
        let mut fault = None;
        self.update_progress(|progress| {
            progress.in_flight_count += 1;
            if !progress.is_armed {
                return;
            }
            if let Some(injected_fault) =
                self.injected_fault.as_ref().filter(|injected_fault| injected_fault.point == point)
            {
                progress.arrival_count += 1;
                fault = (progress.arrival_count == 1).then_some(injected_fault.fault);
            }
            progress.points.entry(point).or_insert_with(|| progress.workflow.clone());
        });
        InFlightGuard { test_run: self, fault }
    }
}

impl InFlightGuard {
    pub fn is_stalling(&self) -> bool {
        matches!(self.fault, Some(Fault::RunsTwiceConcurrently | Fault::Late))
    }

    /// Waits until the condition that ends this guard's stall, if its fault is one that stalls.
    pub async fn wait_if_stalling(&self) {
        let waits_for_retry = self.fault == Some(Fault::RunsTwiceConcurrently);
        let can_proceed = |progress: &Progress| {
            !self.is_stalling()
                || progress.has_ended
                || (waits_for_retry && progress.arrival_count > 1)
        };
        self.test_run.wait_for(can_proceed).await;
    }
}
