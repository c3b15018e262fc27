//! The Postgres server and the Temporal server that all tests share. Each starts when a test first
//! uses it, and stops when the test process ends.

use std::{env, fs, path::PathBuf, process::Command, sync::LazyLock, thread};

use roomnight_local_services::{Postgres, Temporal, free_port};
use rustix::process::{Pid, getuid, test_kill_process};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::runtime::Runtime;

/// The servers need a runtime of their own, because each test's runtime ends with that test.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
static DATA_DIRECTORY: LazyLock<PathBuf> = LazyLock::new(prepare_data_directory);

pub static POSTGRES: LazyLock<Postgres> =
    LazyLock::new(|| thread::spawn(|| RUNTIME.block_on(start_postgres())).join().unwrap().unwrap());
pub static TEMPORAL: LazyLock<Temporal> =
    LazyLock::new(|| thread::spawn(|| RUNTIME.block_on(start_temporal())).join().unwrap().unwrap());

async fn start_postgres() -> anyhow::Result<Postgres> {
    let postgres = Postgres::start(&DATA_DIRECTORY.join("postgres"), free_port()?).await?;
    // No test needs durability across a machine crash, and vacuuming every test's database is slow.
    postgres
        .set_settings(&[("fsync", "off"), ("full_page_writes", "off"), ("autovacuum", "off")])
        .await?;
    // Every new database is a copy of template1, which is faster than migrating each one.
    let mut migrate = Command::new(env!("CARGO_BIN_EXE_roomnight"));
    migrate.arg("migrate").env_clear().env("DATABASE_URL", postgres.url("template1"));
    let status = migrate.status()?;
    anyhow::ensure!(status.success(), "`roomnight migrate` failed on template1: {status}");
    Ok(postgres)
}

async fn start_temporal() -> anyhow::Result<Temporal> {
    Temporal::start(&DATA_DIRECTORY.join("temporal"), free_port()?, None).await
}

/// A migrated database for one test. It is dropped with this value, or a run would leave gigabytes.
pub struct Database {
    name: String,
}

impl Database {
    pub async fn new() -> Self {
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        POSTGRES.create_database(&name).await.unwrap();
        Self { name }
    }

    pub fn url(&self) -> String {
        POSTGRES.url(&self.name)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let statement = AssertSqlSafe(format!("DROP DATABASE {} WITH (FORCE)", self.name));
        RUNTIME.spawn(async {
            let mut connection = PgConnection::connect(&POSTGRES.url("postgres")).await?;
            sqlx::query(statement).execute(&mut connection).await
        });
    }
}

/// Returns the path of this process's data directory. A static is never dropped, so this also
/// removes the directories of test processes that have ended.
fn prepare_data_directory() -> PathBuf {
    let prefix = format!("roomnight-tests-{}-", getuid().as_raw());
    for entry in fs::read_dir(env::temp_dir()).unwrap().flatten() {
        let owner = entry
            .file_name()
            .to_str()
            .and_then(|name| Pid::from_raw(name.strip_prefix(&prefix)?.parse().ok()?));
        if owner.is_some_and(|owner| test_kill_process(owner).is_err()) {
            // Another test process may be removing the same directory.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    env::temp_dir().join(format!("{prefix}{}", std::process::id()))
}
