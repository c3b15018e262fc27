//! Failover tests: each scenario causes one failure under load, and recovers as the runbook says.

mod checker;
mod guests;
mod scenarios;

use std::{path::Path, time::Duration};

use anyhow::Result;
use clap::{Args, ValueEnum};
use tokio::time::Instant;

use self::guests::Guests;
use crate::cluster::Cluster;

#[derive(Args)]
pub struct FailoverTest {
    /// The scenarios to run. All of them, if none is named
    scenarios: Vec<FailoverScenario>,
    /// For how many seconds Temporal is down
    #[arg(long, default_value_t = 60)]
    outage: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
enum FailoverScenario {
    /// Stop and start each node in turn
    RollingRestart,
    /// Kill Temporal, and leave it down
    TemporalOutage,
    /// Kill Temporal, and start it with no data
    TemporalLoss,
    /// Kill Postgres, and promote its synchronous standby
    Promotion,
    /// Restore an older backup of Postgres
    Restore,
}

impl FailoverTest {
    pub async fn run(self, binary: &Path) -> Result<Vec<String>> {
        let mut violations = Vec::new();
        let selected = Some(&*self.scenarios).filter(|selected| !selected.is_empty());
        for &scenario in selected.unwrap_or(FailoverScenario::value_variants()) {
            let (mut cluster, start) = (Cluster::start(binary, None).await?, Instant::now());
            let result = self.run_scenario(scenario, &mut cluster).await;
            cluster.stop(!result.as_ref().is_ok_and(Vec::is_empty)).await?;
            println!("{scenario}: {:.0?}\n", start.elapsed());
            violations
                .extend(result?.into_iter().map(|violation| format!("{scenario}: {violation}")));
        }
        Ok(violations)
    }

    async fn run_scenario(
        &self,
        scenario: FailoverScenario,
        cluster: &mut Cluster,
    ) -> Result<Vec<String>> {
        let guests = Guests::create(&cluster.nodes).await;
        let failure = async {
            guests.wait_for_new_bookings().await?;
            match scenario {
                FailoverScenario::RollingRestart => {
                    scenarios::run_rolling_restart(cluster, &guests).await?
                }
                FailoverScenario::TemporalOutage => {
                    let outage = Duration::from_secs(self.outage);
                    scenarios::run_temporal_outage(cluster, &guests, outage).await?;
                }
                FailoverScenario::TemporalLoss => scenarios::wipe_temporal(cluster).await?,
                FailoverScenario::Promotion => scenarios::promote_standby(cluster, &guests).await?,
                FailoverScenario::Restore => scenarios::create_backup(cluster).await?,
            }
            let recovered_at = Instant::now();
            guests.wait_for_new_bookings().await?;
            println!("bookings resumed {:.1?} after the recovery", recovered_at.elapsed());
            Ok(())
        };
        let confirmed = guests.book_during(failure).await?;
        if scenario == FailoverScenario::Restore {
            scenarios::restore_backup(cluster).await?;
            return checker::check_lost_payments_have_cases(cluster).await;
        }
        checker::check_no_booking_lost(cluster, &confirmed).await
    }
}
