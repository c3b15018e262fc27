//! `roomnight replay`: replays workflow histories against this build.

use std::{
    fmt::Display,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    pin::pin,
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};
use futures::TryStreamExt;
use roomnight_domain::types::BookingId;
use roomnight_starter::Starter;
use roomnight_worker::replay::{History, Replayer, RunHandle, list_running_workflows};

use crate::settings::{DatabaseArgs, TemporalArgs};

/// Temporal terminates a run whose history reaches 50 MiB, and its JSON is a few times larger.
const MAX_FILE_MIB: u64 = 256;

#[derive(Args)]
#[command(group(ArgGroup::new("source").required(true)))]
#[command(mut_arg("database_url", |url| url.required(false).help("Only for --booking")))]
pub struct Replay {
    /// Histories as JSON, from the console, Temporal's CLI, its web UI or its Rust SDK
    #[arg(value_name = "FILE", group = "source")]
    files: Vec<PathBuf>,
    /// Replay every run of this booking that Temporal retains
    #[arg(long, value_name = "ID", group = "source", requires = "database_url")]
    booking: Option<BookingId>,
    /// Replay every running workflow on the task queue, as a check before a deploy
    #[arg(long, group = "source")]
    running: bool,
    #[command(flatten)]
    database: Option<DatabaseArgs>,
    #[command(flatten)]
    workflows: TemporalArgs,
}

impl Replay {
    pub async fn run(self) -> Result<ExitCode> {
        let replayer = Replayer::new(roomnight_worker::build_workflow_definitions()?)?;
        let mut checker = ReplayChecker { replayer, matched: 0, mismatched: 0, failed: 0 };
        for path in &self.files {
            checker.check_history(path.display(), read_history_file(path)).await;
        }
        if let (Some(id), Some(database)) = (self.booking, &self.database) {
            let starter = Starter::new(database.open().await?, self.workflows.create_client()?);
            let booking = starter.ledger().load_booking(id).await?.booking;
            let runs = starter.list_workflow_runs(&booking).await?;
            ensure!(!runs.is_empty(), "Temporal keeps no run of {id}, which is {}", booking.status);
            for run in runs {
                checker.check_run(&run.handle).await;
            }
        }
        if self.running {
            let temporal = self.workflows.create_client()?;
            let mut runs = pin!(list_running_workflows(&temporal).await?);
            while let Some(run) = runs.try_next().await? {
                checker.check_run(&run).await;
            }
        }
        let ReplayChecker { matched, mismatched, failed, .. } = checker;
        println!(
            "histories that match: {matched}, that differ: {mismatched}, not replayed: {failed}"
        );
        Ok(if mismatched + failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

struct ReplayChecker {
    replayer: Replayer,
    matched: usize,
    mismatched: usize,
    failed: usize,
}

impl ReplayChecker {
    async fn check_run(&mut self, run: &RunHandle) {
        let info = run.info();
        let name = format!("{}/{}", info.workflow_id, info.run_id.as_deref().unwrap_or_default());
        self.check_history(name, History::fetch(run).await).await;
    }

    /// Replays `history` and prints one line. An error does not stop the other histories' replays.
    async fn check_history(&mut self, name: impl Display, history: Result<History>) {
        let replay = async {
            let history = history?;
            anyhow::Ok((self.replayer.replay(&history).await?, history))
        };
        match replay.await {
            Ok((None, history)) => {
                self.matched += 1;
                let (kind, events) = (history.workflow_type(), history.events().len());
                println!("ok        {name}: {kind}, {events} events");
            }
            Ok((Some(mismatch), history)) => {
                self.mismatched += 1;
                println!("MISMATCH  {name}: {}, {mismatch}", history.workflow_type());
            }
            Err(error) => {
                self.failed += 1;
                println!("ERROR     {name}: {error:#}");
            }
        }
    }
}

fn read_history_file(path: &Path) -> Result<History> {
    let (mut bytes, limit) = (Vec::new(), MAX_FILE_MIB << 20);
    let read = File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    let length = read.context("it cannot be read")?;
    ensure!(length as u64 <= limit, "it is over {MAX_FILE_MIB} MiB, which no history is");
    History::from_json(&bytes)
}
