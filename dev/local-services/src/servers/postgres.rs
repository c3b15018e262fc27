//! A local Postgres server.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result};
use rand::distr::{Alphanumeric, SampleString};
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::postgres_programs::Programs;
use super::process::{DataDirectory, ServerProcess};
use crate::{files, ports};

const SUPERUSER: &str = "postgres";
const MAINTENANCE_DATABASE: &str = "postgres";
const PASSWORD_FILE: &str = "password";
const PASSWORD_LENGTH: usize = 24;
const LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };

/// Durability keeps its defaults: fsync and synchronous commit are on.
const SETTINGS: [&str; 4] = [
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "max_connections=300",
    "shared_buffers=256MB",
];

/// A running Postgres server. Dropping it starts a shutdown; [`stop`](Self::stop) waits for one.
pub struct Postgres {
    process: ServerProcess,
    port: u16,
    password: String,
    directory: PathBuf,
    programs: Programs,
}

impl Postgres {
    /// Starts a server on the data in `dir`, which is initialized on first use, and waits until it
    /// accepts queries.
    pub async fn start(dir: &Path, port: u16) -> Result<Self> {
        let directory = DataDirectory::acquire(dir).await?;
        ports::wait_until_free(port).await.context("cannot start Postgres")?;
        let data = directory.path.join("data");
        let password_file = directory.path.join(PASSWORD_FILE);

        let major = read_data_version(&data)?;
        let programs = Programs::find(major, &directory.path).await?;
        if major.is_none() {
            let password = Alphanumeric.sample_string(&mut rand::rng(), PASSWORD_LENGTH);
            files::write_private(&password_file, &password)?;
            initialize_cluster(&directory, &programs, &data, &password_file).await?;
        }
        let password = fs::read_to_string(&password_file)
            .with_context(|| format!("cannot read {}", password_file.display()))?;

        // This process holds the directory's lock, so the pid file is stale. Postgres would refuse
        // to start if that pid had been reused.
        files::remove_if_exists(&data.join("postmaster.pid"))?;

        let mut command = programs.build_command("postgres");
        command.arg("-D").arg(&data).arg(format!("--port={port}"));
        command.args(SETTINGS.map(|setting| format!("--{setting}")));
        let (directory, process) =
            (directory.path.clone(), ServerProcess::spawn("Postgres", directory, command)?);
        let postgres = Self { process, port, password, directory, programs };
        let probe = || async { Ok(postgres.connect().await?.close().await?) };
        postgres.process.wait_until_ready(probe).await?;
        Ok(postgres)
    }

    /// Returns the superuser's URL for `database`, including the password.
    pub fn url(&self, database: &str) -> String {
        let address = ports::get_loopback_address(self.port);
        let password = &self.password;
        format!("postgres://{SUPERUSER}:{password}@{address}/{database}")
    }

    /// Creates a database, unless it exists.
    pub async fn create_database(&self, name: &str) -> Result<()> {
        // `duplicate_database`, and the `unique_violation` that a concurrent creation causes.
        const ALREADY_EXISTS: [&str; 2] = ["42P04", "23505"];

        let statement = format!(r#"CREATE DATABASE "{}""#, name.replace('"', r#""""#));
        let mut connection = self.connect().await?;
        let result = sqlx::query(AssertSqlSafe(statement)).execute(&mut connection).await;
        connection.close().await?;
        if let Err(error) = result {
            let code = error.as_database_error().and_then(|error| error.code());
            if !code.is_some_and(|code| ALREADY_EXISTS.contains(&code.as_ref())) {
                return Err(error).with_context(|| format!("cannot create database {name}"));
            }
        }
        Ok(())
    }

    /// Changes server settings and reloads them. The settings must not need a restart.
    pub async fn set_settings(&self, settings: &[(&str, &str)]) -> Result<()> {
        let mut connection = self.connect().await?;
        for (name, value) in settings {
            let statement = format!("ALTER SYSTEM SET {name} = '{}'", value.replace('\'', "''"));
            sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await?;
        }
        self.query_bool("SELECT pg_reload_conf()").await.map(drop)
    }

    /// Runs a query that returns one boolean.
    pub async fn query_bool(&self, query: &'static str) -> Result<bool> {
        Ok(sqlx::query_scalar(query).fetch_one(&mut self.connect().await?).await?)
    }

    /// Copies the running server's data into `dir`, where another server can then be started.
    /// `flags` are passed to `pg_basebackup`.
    pub async fn create_backup(&self, dir: &Path, flags: &[&str]) -> Result<()> {
        let backup_directory = DataDirectory::acquire(dir).await?;
        fs::copy(self.directory.join(PASSWORD_FILE), backup_directory.path.join(PASSWORD_FILE))?;
        let mut command = self.programs.build_command("pg_basebackup");
        command.args(["--pgdata=data", "--checkpoint=fast", "--username", SUPERUSER]).args(flags);
        command.args(["--host=127.0.0.1", &format!("--port={}", self.port)]);
        command.env("PGPASSWORD", &self.password);
        backup_directory.run_command(command).await
    }

    /// Returns the postmaster's process id.
    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    /// Waits until the server exits, and returns an error that describes the exit.
    pub async fn wait_for_exit(&self) -> Error {
        self.process.wait_for_exit().await
    }

    /// Disconnects every client, shuts down cleanly and waits until the server has exited.
    pub async fn stop(self) {
        self.process.stop().await;
    }

    async fn connect(&self) -> Result<PgConnection> {
        Ok(PgConnection::connect(&self.url(MAINTENANCE_DATABASE)).await?)
    }
}

/// Returns the major version that initialized `data`, or `None` if it is not initialized.
fn read_data_version(data: &Path) -> Result<Option<u32>> {
    files::read_if_exists(&data.join("PG_VERSION"))?
        .map(|version| version.trim().parse())
        .transpose()
        .with_context(|| format!("cannot parse PG_VERSION in {}", data.display()))
}

/// Runs `initdb` in a temporary directory and renames it, so that `data` is never incomplete.
async fn initialize_cluster(
    directory: &DataDirectory,
    programs: &Programs,
    data: &Path,
    password_file: &Path,
) -> Result<()> {
    let temporary_path = data.with_extension("new");
    files::remove_if_exists(&temporary_path)?;

    let mut initdb = programs.build_command("initdb");
    initdb
        .args(["--username", SUPERUSER, "--encoding", "UTF8"])
        .args(["--locale", LOCALE])
        // SCRAM's key stretching would slow every connection of an unoptimized client, to hide a
        // password that never leaves loopback.
        .args(["--auth", "password"])
        .arg("--pwfile")
        .arg(password_file)
        .arg(&temporary_path);
    directory.run_command(initdb).await.context("cannot initialize the Postgres data directory")?;
    Ok(fs::rename(&temporary_path, data)?)
}
