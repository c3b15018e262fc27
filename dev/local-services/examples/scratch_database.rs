//! Runs a command with `DATABASE_URL` set to a temporary database that has the migrations of a
//! directory applied: `scratch_database MIGRATIONS COMMAND…`. `crates/ledger/prepare` uses it.

use std::{env, path::Path};

use anyhow::{Context, Result, ensure};
use roomnight_local_services::{Postgres, free_port};
use sqlx::{PgPool, migrate::Migrator};
use tokio::process::Command;

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [migrations, program, program_arguments @ ..] = &arguments[..] else {
        anyhow::bail!("usage: scratch_database MIGRATIONS COMMAND…");
    };
    let dir = tempfile::tempdir()?;
    let postgres = Postgres::start(dir.path(), free_port()?).await?;
    let url = postgres.url("postgres");
    Migrator::new(Path::new(migrations)).await?.run(&PgPool::connect(&url).await?).await?;
    let status =
        Command::new(program).args(program_arguments).env("DATABASE_URL", url).status().await;
    postgres.stop().await;
    ensure!(status.with_context(|| format!("cannot run {program}"))?.success(), "{program} failed");
    Ok(())
}
