//! The `roomnight` binary: parses the arguments and runs a subcommand.

mod booking;
mod checks;
mod client;
#[cfg(feature = "dev")]
mod dev;
mod hotel_scope;
mod import;
mod keys;
mod logging;
mod monitor;
mod overbooking;
mod replay;
mod serve;
mod settings;
mod staff;

use std::{io::Write, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::logging::{LogFormat, Logging};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A hotel booking engine on Temporal and Postgres.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The format of the logs on standard error. RUST_LOG filters them.
    #[arg(long, env = "ROOMNIGHT_LOG_FORMAT", global = true, default_value = "text")]
    log_format: LogFormat,
}

#[derive(Subcommand)]
enum Command {
    /// Run everything locally: Postgres, Temporal, a payment simulator, the API and the worker
    #[cfg(feature = "dev")]
    Dev(dev::Dev),
    /// Run the API and the worker
    Serve(serve::Serve),
    /// Bring the database's schema up to date
    Migrate(settings::DatabaseArgs),
    /// Create, list, limit and revoke API keys
    Keys(keys::Keys),
    /// Add, list and remove the people who may sign in to the console
    Staff(staff::Staff),
    /// Quote, hold, pay, change, cancel, refund and look up bookings
    Booking(booking::BookingCommand),
    /// Import a hotel's calendar or its bookings from CSV or xlsx, atomically
    Import(import::Import),
    /// Print a hotel's calendar as CSV, in the format that `import` reads
    Export(import::Export),
    /// Recount inventory and money, and compare with the provider. Exits 1 on any violation
    Audit(checks::Audit),
    /// Reconcile with the provider now, and print what was found
    Reconcile(checks::Reconcile),
    /// Replay workflow histories against this build. Exits 1 on a mismatch
    Replay(replay::Replay),
    /// Simulate sold-out nights to find the most profitable overbooking level
    Overbooking(overbooking::Overbooking),
    /// Print a shell completion script
    Completions { shell: Shell },
}

#[tokio::main]
async fn main() -> ExitCode {
    let Arguments { command, log_format } = Arguments::parse();
    let run_with_logging = async {
        let logging = Logging::start(log_format)?;
        let result = run(command).await;
        logging.stop().await;
        result
    };
    run_with_logging.await.unwrap_or_else(|error| {
        eprintln!("roomnight: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(command: Command) -> Result<ExitCode> {
    match command {
        #[cfg(feature = "dev")]
        Command::Dev(dev) => dev.run().await?,
        Command::Serve(serve) => serve.run().await?,
        Command::Migrate(database) => database.migrate().await?,
        Command::Keys(keys) => keys.run().await?,
        Command::Staff(staff) => staff.run().await?,
        Command::Booking(booking) => booking.run().await?,
        Command::Import(import) => import.run().await?,
        Command::Export(export) => export.run().await?,
        Command::Audit(audit) => return audit.run().await,
        Command::Reconcile(reconcile) => reconcile.run().await?,
        Command::Overbooking(overbooking) => overbooking.run()?,
        Command::Replay(replay) => return replay.run().await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "roomnight", &mut script);
            std::io::stdout().write_all(&script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
