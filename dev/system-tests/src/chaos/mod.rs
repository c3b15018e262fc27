//! The chaos test: guests compete for scarce rooms while rounds of faults hit every server.
//!
//! After a fault round, no fault is injected until every interrupted operation has finished, so
//! that the next round cannot hide a slow recovery. Guests arrive throughout.

mod checker;
mod client_log;
mod fault_injector;
mod front_desk;
mod guest;
mod network;
mod plan;
mod retrying_client;

use std::{cell::Cell, num::NonZeroU32, ops::Range, path::Path, time::Duration};

use anyhow::Result;
use clap::Args;
use futures::{StreamExt, stream::FuturesUnordered};
use rand::{SeedableRng, rngs::StdRng};
use roomnight_testkit::Client;
use tokio::time::{MissedTickBehavior, interval, sleep};

use self::{
    checker::RunResults,
    client_log::{ClientLog, Clock},
    fault_injector::{FaultCounts, FaultInjector},
    plan::{Plan, TestHotel},
};
use crate::{
    cluster::Cluster,
    records::{AuditReport, Records},
};

/// No new guest starts while this many are in progress.
const MAX_GUESTS: usize = 400;
const ROUNDS_PER_AUDIT: usize = 6;
const ROUNDS_PER_SILENCE: usize = 8;
/// The delay before each fault round, which lets the load build up.
const WARM_UP_DELAY: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct ChaosTest {
    /// Continue until this many bookings have been confirmed
    #[arg(long, default_value_t = 10_000)]
    bookings: usize,
    /// And until this many processes have been killed
    #[arg(long, default_value_t = 100)]
    kills: usize,
    /// New guests a second
    #[arg(long, default_value = "40")]
    rate: NonZeroU32,
    /// The seconds in which interrupted operations must finish, once the services are back
    #[arg(long, default_value_t = 15)]
    recover_within: u64,
    /// Determines each guest's actions and each fault, but not their timing
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Passed on to `roomnight serve --pace`
    #[arg(long)]
    pace: Option<String>,
}

/// The state that the guests and the fault injector share.
pub struct SharedState {
    nodes: [Client; 2],
    hotels: Vec<TestHotel>,
    /// The code of the hotel for guests who arrive today.
    same_day_hotel: String,
    clock: Clock,
    confirmed_count: Cell<usize>,
    is_injection_finished: Cell<bool>,
}

#[derive(Default)]
struct FaultLog {
    rounds: Vec<Range<Duration>>,
    counts: FaultCounts,
    audits: Vec<AuditReport>,
}

impl ChaosTest {
    pub async fn run(self, binary: &Path) -> Result<Vec<String>> {
        let mut cluster = Cluster::start(binary, self.pace.as_deref()).await?;
        let violations = self.run_and_check(&mut cluster).await;
        let has_passed = violations.as_ref().is_ok_and(Vec::is_empty);
        cluster.stop(!has_passed).await?;
        violations
    }

    async fn run_and_check(&self, cluster: &mut Cluster) -> Result<Vec<String>> {
        let state = SharedState {
            hotels: TestHotel::create_for_bookings(self.bookings, &cluster.nodes[0]).await,
            same_day_hotel: front_desk::create_same_day_hotel(&cluster.nodes[0]).await,
            nodes: cluster.nodes.clone(),
            clock: Clock::start(),
            confirmed_count: Cell::default(),
            is_injection_finished: Cell::default(),
        };
        let guests = async { anyhow::Ok(self.run_guests(&state).await) };
        let (logs, fault_log) = tokio::try_join!(guests, self.run_fault_rounds(&state, cluster))?;
        let elapsed = state.clock.now();

        let hotels = state.hotels.iter().map(|hotel| &*hotel.code).chain([&*state.same_day_hotel]);
        let records = Records::read(&state.nodes[0], hotels).await?;
        let audit = AuditReport::run(cluster.build_command()).await?;
        let FaultLog { rounds, counts, audits } = fault_log;
        let (waits, recovery_bound) =
            (state.clock.into_waits(), Duration::from_secs(self.recover_within));
        let results =
            RunResults { client_logs: logs, records, fault_rounds: rounds, waits, recovery_bound };
        println!("\nseed {}, {elapsed:.0?}\n{counts}\n{results}", self.seed);
        println!("audits under load: {}", audits.len());

        let rule_violations =
            results.check_rules().into_iter().map(|(rule, detail)| format!("{rule}: {detail}"));
        let audit_violations = audits
            .iter()
            .flat_map(AuditReport::format_violations)
            .chain(audit.format_final_violations());
        let mut violations: Vec<_> = rule_violations.chain(audit_violations).collect();
        if state.confirmed_count.get() < self.bookings {
            violations
                .push(format!("only {} bookings were confirmed", state.confirmed_count.get()));
        }
        Ok(violations)
    }

    async fn run_guests(&self, state: &SharedState) -> Vec<ClientLog> {
        let mut arrivals = interval(Duration::from_secs(1) / self.rate.get());
        arrivals.set_missed_tick_behavior(MissedTickBehavior::Skip);
        let mut plans = Plan::generate_all(self.seed, &state.hotels).peekable();
        let (mut guests, mut logs) = (FuturesUnordered::new(), Vec::new());
        loop {
            let is_complete =
                state.is_injection_finished.get() && state.confirmed_count.get() >= self.bookings;
            let can_start_guest = guests.len() < MAX_GUESTS && plans.peek().is_some();
            tokio::select! {
                _ = arrivals.tick(), if can_start_guest && !is_complete => {
                    guests.extend(plans.next().map(|plan| guest::run_guest(state, plan)));
                }
                Some(log) = guests.next() => logs.push(log),
                else => return logs,
            }
        }
    }

    async fn run_fault_rounds(
        &self,
        state: &SharedState,
        cluster: &mut Cluster,
    ) -> Result<FaultLog> {
        let (mut rng, mut fault_log) = (StdRng::seed_from_u64(self.seed), FaultLog::default());
        while fault_log.counts.count_kills() < self.kills {
            sleep(WARM_UP_DELAY).await;
            let index = fault_log.rounds.len();
            let generate_injector = if index % ROUNDS_PER_SILENCE == 0 {
                FaultInjector::generate_silence
            } else {
                FaultInjector::generate
            };
            // The first round of each kind covers every target.
            let injector = generate_injector(&mut rng, cluster, index < 2);
            let start = state.clock.now();
            injector.inject_faults(cluster, &mut fault_log.counts).await?;
            let end = state.clock.now();
            state.clock.wait_for_operations_before(end).await;
            // The server side of these connections would exhaust Postgres's `max_connections`.
            cluster.links.iter().for_each(|link| link.proxy.close_silent_connections());
            println!(
                "fault round {:2}: {:4.1?} long, all finished {:4.1?} later; \
                 {} kills, {} bookings confirmed",
                fault_log.rounds.len() + 1,
                end - start,
                state.clock.now() - end,
                fault_log.counts.count_kills(),
                state.confirmed_count.get()
            );
            if fault_log.rounds.len() % ROUNDS_PER_AUDIT == 0 {
                fault_log.audits.push(AuditReport::run(cluster.build_command()).await?);
            }
            fault_log.rounds.push(start..end);
        }
        state.is_injection_finished.set(true);
        Ok(fault_log)
    }
}
