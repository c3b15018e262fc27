//! Black-box tests of Roomnight's guarantees. They run the `roomnight` binary from this binary's
//! directory, call it over HTTP, and share none of its rules or types.

mod bookings;
mod chaos;
mod cluster;
mod failover;
mod records;

use std::{env, process::ExitCode};

use anyhow::{Result, bail, ensure};
use clap::Parser;
use tokio::signal::{
    ctrl_c,
    unix::{SignalKind, signal},
};

/// Limits the output, because a failed run can have thousands of violations.
const MAX_PRINTED_VIOLATIONS: usize = 40;

/// Runs a black-box test of Roomnight's guarantees. Exits 1 on any violation.
#[derive(Parser)]
enum SystemTest {
    /// Sell scarce rooms while killing, pausing and partitioning every server, then check the
    /// result
    Chaos(chaos::ChaosTest),
    /// Restart, wipe, promote and restore the servers under load, one scenario at a time
    Failover(failover::FailoverTest),
    /// Replay a real hotel's bookings and cancellations, then compare the result with the file
    Bookings(bookings::BookingsTest),
}

impl SystemTest {
    /// Handles SIGINT and SIGTERM by dropping the test's future, which stops its servers, including
    /// paused ones. The signals' default action would not.
    async fn run_until_stopped(self) -> Result<Vec<String>> {
        let mut terminate = signal(SignalKind::terminate())?;
        tokio::select! {
            violations = self.run() => violations,
            _ = ctrl_c() => bail!("interrupted"),
            _ = terminate.recv() => bail!("terminated"),
        }
    }

    /// Returns the violations.
    async fn run(self) -> Result<Vec<String>> {
        let binary = env::current_exe()?.with_file_name("roomnight");
        ensure!(binary.exists(), "{} is missing; use dev/system-tests/run", binary.display());
        match self {
            Self::Chaos(chaos) => chaos.run(&binary).await,
            Self::Failover(failover) => failover.run(&binary).await,
            Self::Bookings(bookings) => bookings.run(&binary).await,
        }
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    match SystemTest::parse().run_until_stopped().await {
        Ok(violations) => {
            violations
                .iter()
                .take(MAX_PRINTED_VIOLATIONS)
                .for_each(|violation| println!("{violation}"));
            println!("violations: {}", violations.len());
            ExitCode::from(u8::from(!violations.is_empty()))
        }
        Err(error) => {
            eprintln!("roomnight-system-tests: {error:#}");
            ExitCode::FAILURE
        }
    }
}
