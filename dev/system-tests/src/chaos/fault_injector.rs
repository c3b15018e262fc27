//! Injects one round of faults. For a few seconds, each server gets its own sequence of faults, so
//! that they overlap in every order, and a simulated operator ends running workflows.

use std::{collections::BTreeMap, fmt, time::Duration};

use anyhow::Result;
use futures::future::{join_all, try_join_all};
use rand::{
    RngExt,
    rngs::StdRng,
    seq::{IndexedRandom, SliceRandom},
};
use temporalio_client::{Connection, ConnectionOptions, tonic::IntoRequest};
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    ListWorkflowExecutionsRequest, RequestCancelWorkflowExecutionRequest,
    TerminateWorkflowExecutionRequest,
};
use tokio::time::{sleep, timeout};

use super::network::NetworkFaults;
use crate::cluster::{Cluster, Service};

/// Longer than all of Roomnight's timeouts, so that another node has taken over the paused node's
/// work when it resumes.
const LONG_PAUSE: Duration = Duration::from_secs(11);
const OPERATOR_ATTEMPTS: usize = 3;
const OPERATOR_TIMEOUT: Duration = Duration::from_secs(1);
const WORKFLOWS_PER_ATTEMPT: i32 = 8;

pub struct FaultInjector {
    /// For each service, its faults and the delay before each.
    process_faults: Vec<Vec<(Duration, ProcessFault)>>,
    network: NetworkFaults,
    operator_delays: Vec<Duration>,
    webhook_mode: &'static str,
}

#[derive(Clone, Copy)]
enum ProcessFault {
    Kill { downtime: Duration },
    Pause(Duration),
}

/// The number of injected faults of each kind.
#[derive(Default)]
pub struct FaultCounts {
    kills: BTreeMap<&'static str, usize>,
    pauses: BTreeMap<&'static str, usize>,
    pub partitions: BTreeMap<&'static str, usize>,
    pub silences: BTreeMap<&'static str, usize>,
    workflows_ended: usize,
}

impl FaultInjector {
    /// Generates a random round. If `covers_all` is true, it kills and pauses every service and
    /// partitions every link, so that even the shortest run includes each fault.
    pub fn generate(rng: &mut StdRng, cluster: &Cluster, covers_all: bool) -> Self {
        let generate_delay = |rng: &mut StdRng| Duration::from_millis(rng.random_range(200..1800));
        let process_faults = cluster.services.iter().map(|service| {
            let is_node = matches!(service, Service::Node(..));
            let kills = match is_node {
                true => rng.random_range(1..=3),
                false => usize::from(covers_all || rng.random_bool(0.7)),
            };
            let mut process_faults: Vec<_> = (0..kills)
                .map(|_| ProcessFault::Kill { downtime: generate_delay(rng) / 3 })
                .collect();
            if covers_all || rng.random_bool(0.4) {
                let is_long = is_node && rng.random_bool(0.25);
                process_faults.push(ProcessFault::Pause(if is_long {
                    LONG_PAUSE
                } else {
                    generate_delay(rng) * 3
                }));
            }
            process_faults.shuffle(rng);
            process_faults.into_iter().map(|fault| (generate_delay(rng), fault)).collect()
        });
        Self {
            process_faults: process_faults.collect(),
            network: NetworkFaults::generate_partitions(rng, &cluster.links, covers_all),
            operator_delays: (0..OPERATOR_ATTEMPTS).map(|_| generate_delay(rng)).collect(),
            webhook_mode: ["deliver", "drop", "duplicate", "shuffle"].choose(rng).unwrap(),
        }
    }

    /// Generates a round that only silences connections, because killing a node would close them.
    pub fn generate_silence(rng: &mut StdRng, cluster: &Cluster, covers_all: bool) -> Self {
        let network = NetworkFaults::generate_silences(rng, &cluster.links, covers_all);
        Self {
            process_faults: Vec::new(),
            network,
            operator_delays: Vec::new(),
            webhook_mode: "deliver",
        }
    }

    /// Injects the faults, and returns when every service is running again.
    pub async fn inject_faults(
        &self,
        cluster: &mut Cluster,
        fault_counts: &mut FaultCounts,
    ) -> Result<()> {
        cluster.nodes[0].provider.set_webhook_mode(self.webhook_mode).await;
        for (service, process_faults) in cluster.services.iter().zip(&self.process_faults) {
            for (_, fault) in process_faults {
                let counts = match fault {
                    ProcessFault::Kill { .. } => &mut fault_counts.kills,
                    ProcessFault::Pause(_) => &mut fault_counts.pauses,
                };
                *counts.entry(service.name()).or_default() += 1;
            }
        }
        self.network.add_to_counts(&cluster.links, fault_counts);
        let services = cluster.services.iter_mut().zip(&self.process_faults);
        let services = try_join_all(
            services
                .map(|(service, process_faults)| inject_process_faults(service, process_faults)),
        );
        let operator = async {
            for delay in &self.operator_delays {
                sleep(*delay).await;
                // Errors are ignored, because Temporal may be down at this moment.
                let attempt = timeout(OPERATOR_TIMEOUT, end_workflows(&cluster.temporal_address));
                fault_counts.workflows_ended +=
                    attempt.await.ok().and_then(Result::ok).unwrap_or(0);
            }
        };
        tokio::join!(services, operator, self.network.inject(&cluster.links)).0.map(drop)
    }
}

async fn inject_process_faults(
    service: &mut Service,
    process_faults: &[(Duration, ProcessFault)],
) -> Result<()> {
    for (delay, fault) in process_faults {
        sleep(*delay).await;
        match *fault {
            ProcessFault::Kill { downtime } => service.kill_and_restart(downtime).await?,
            ProcessFault::Pause(duration) => service.pause(duration).await?,
        }
    }
    Ok(())
}

/// Terminates some running workflows and cancels others. Returns how many were still running.
async fn end_workflows(address: &str) -> Result<usize> {
    let target: reqwest::Url = format!("http://{address}").parse()?;
    let connection = Connection::connect(ConnectionOptions::new(target).build()).await?;
    let list = ListWorkflowExecutionsRequest {
        namespace: "default".into(),
        query: "ExecutionStatus = 'Running'".into(),
        page_size: WORKFLOWS_PER_ATTEMPT,
        ..Default::default()
    };
    let running =
        connection.workflow_service().list_workflow_executions(list.into_request()).await?;
    let requests = running.into_inner().executions.into_iter().enumerate().map(|(index, run)| {
        let (mut service, namespace) = (connection.workflow_service(), "default".to_owned());
        let workflow_execution = run.execution;
        async move {
            if index % 4 == 3 {
                let cancel = RequestCancelWorkflowExecutionRequest {
                    namespace,
                    workflow_execution,
                    ..Default::default()
                };
                service.request_cancel_workflow_execution(cancel.into_request()).await.is_ok()
            } else {
                let terminate = TerminateWorkflowExecutionRequest {
                    namespace,
                    workflow_execution,
                    ..Default::default()
                };
                service.terminate_workflow_execution(terminate.into_request()).await.is_ok()
            }
        }
    });
    Ok(join_all(requests).await.into_iter().filter(|has_ended| *has_ended).count())
}

impl FaultCounts {
    pub fn count_kills(&self) -> usize {
        self.kills.values().sum()
    }
}

impl fmt::Display for FaultCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, counts) in [
            ("kills", &self.kills),
            ("pauses", &self.pauses),
            ("partitions", &self.partitions),
            ("silenced links", &self.silences),
        ] {
            writeln!(f, "{name}: {} {counts:?}", counts.values().sum::<usize>())?;
        }
        write!(f, "workflows terminated or cancelled: {}", self.workflows_ended)
    }
}
