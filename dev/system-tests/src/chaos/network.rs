//! Network faults: partitions, and connections that go silent.

use std::time::Duration;

use futures::future::join_all;
use rand::{RngExt, rngs::StdRng};
use tokio::time::sleep;

use super::fault_injector::FaultCounts;
use crate::cluster::Link;

/// How long a node has to notice silent connections, before the time allowed for recovery starts.
const DETECTION_TIME: Duration = Duration::from_secs(15);

/// Each fault with the index of its link in `Cluster::links`.
pub struct NetworkFaults(Vec<(usize, Fault)>);

#[derive(Clone, Copy)]
enum Fault {
    Partition {
        delay: Duration,
        duration: Duration,
    },
    /// The connections stay silent after the round, so the node must replace them.
    Silence,
}

impl NetworkFaults {
    pub fn generate_partitions(rng: &mut StdRng, links: &[Link], covers_all: bool) -> Self {
        let generate_partition = |index| {
            let [delay, duration] =
                [200..4000, 500..6000].map(|range| Duration::from_millis(rng.random_range(range)));
            (covers_all || rng.random_bool(0.3))
                .then_some((index, Fault::Partition { delay, duration }))
        };
        Self((0..links.len()).filter_map(generate_partition).collect())
    }

    pub fn generate_silences(rng: &mut StdRng, links: &[Link], covers_all: bool) -> Self {
        let indexes = (0..links.len()).filter(|_| covers_all || rng.random_bool(0.5));
        Self(indexes.map(|index| (index, Fault::Silence)).collect())
    }

    pub fn add_to_counts(&self, links: &[Link], fault_counts: &mut FaultCounts) {
        for &(index, fault) in &self.0 {
            let counts = match fault {
                Fault::Partition { .. } => &mut fault_counts.partitions,
                Fault::Silence => &mut fault_counts.silences,
            };
            *counts.entry(links[index].server).or_default() += 1;
        }
    }

    pub async fn inject(&self, links: &[Link]) {
        let faults = self.0.iter().map(async |&(index, fault)| {
            let proxy = &links[index].proxy;
            match fault {
                Fault::Partition { delay, duration } => {
                    sleep(delay).await;
                    proxy.set_partitioned(true);
                    sleep(duration).await;
                    proxy.set_partitioned(false);
                }
                Fault::Silence => {
                    proxy.silence_connections();
                    sleep(DETECTION_TIME).await;
                }
            }
        });
        join_all(faults).await;
    }
}
