//! A local Temporal server.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Error, Result};
use temporalio_client::tonic::{Code, IntoRequest};
use temporalio_client::{Connection, ConnectionOptions};
use temporalio_common::protos::temporal::api::common::v1::WorkflowExecution;
use temporalio_common::protos::temporal::api::namespace::v1::NamespaceConfig;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    DescribeWorkflowExecutionRequest, UpdateNamespaceRequest,
};
use tokio::net::TcpStream;
use url::Url;

use super::install::Package;
use super::process::{DataDirectory, ServerProcess, capture_output};
use crate::{files, ports};

const NAMESPACE: &str = "default";
const RETENTION: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const DISABLE_NEWS_FLAG: &str = "--ui-disable-news-fetch";

const DYNAMIC_CONFIG: &[&str] = &[
    "frontend.enableServerVersionCheck=false",
    "system.enableEagerWorkflowStart=true",
    // Makes a search attribute usable as soon as it is registered.
    "system.forceSearchAttributesCacheRefreshOnRead=true",
    // Partitions spread a task queue over hosts. On one host they only add latency, and can leave a
    // backlog unpolled.
    "matching.numTaskqueueReadPartitions=1",
    "matching.numTaskqueueWritePartitions=1",
];

/// These limits are set very high, so that a benchmark measures the machine and not a quota.
const RATE_LIMITS: &[&str] = &[
    "frontend.rps",
    "frontend.namespaceRPS",
    "frontend.namespaceRPS.visibility",
    "frontend.namespaceCount",
    "frontend.persistenceMaxQPS",
    "history.rps",
    "history.persistenceMaxQPS",
    "matching.rps",
    "matching.persistenceMaxQPS",
];

/// A running Temporal server. Dropping it starts a shutdown; [`stop`](Self::stop) waits for one.
pub struct Temporal {
    process: ServerProcess,
    port: u16,
    ui_port: Option<u16>,
}

impl Temporal {
    /// Starts a server on the data in `dir`, which is initialized on first use, and waits until the
    /// namespace `default` accepts workflows. The web UI runs only if `ui_port` is given.
    pub async fn start(dir: &Path, port: u16, ui_port: Option<u16>) -> Result<Self> {
        let directory = DataDirectory::acquire(dir).await?;
        for port in ui_port.into_iter().chain([port]) {
            ports::wait_until_free(port).await.context("cannot start Temporal")?;
        }

        // Temporal cannot resume an interrupted schema creation, so data that has never served a
        // request is discarded.
        let data = directory.path.join("data");
        let marker_file = data.join("has-served");
        if !marker_file.exists() {
            files::remove_if_exists(&data)?;
            files::create_private_dir(&data)?;
        }

        let command = build_start_command(&data.join("temporal.db"), port, ui_port).await?;
        let temporal =
            Self { process: ServerProcess::spawn("Temporal", directory, command)?, port, ui_port };
        temporal.process.wait_until_ready(|| temporal.configure_and_probe()).await?;
        File::create(marker_file)?;
        Ok(temporal)
    }

    /// Returns the path of the `temporal` program, which is also Temporal's command-line client.
    /// Installs it if it is missing.
    pub async fn find_program() -> Result<PathBuf> {
        match which::which("temporal") {
            Ok(program) => Ok(program),
            Err(_) => Ok(Package::Temporal.get_bin_dir().await?.join("temporal")),
        }
    }

    /// Returns the gRPC address, as `host:port`.
    pub fn address(&self) -> String {
        ports::get_loopback_address(self.port).to_string()
    }

    pub fn ui_url(&self) -> Option<Url> {
        let address = ports::get_loopback_address(self.ui_port?);
        format!("http://{address}").parse().ok()
    }

    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    /// Waits until the server exits, and returns an error that describes the exit.
    pub async fn wait_for_exit(&self) -> Error {
        self.process.wait_for_exit().await
    }

    /// Shuts down cleanly and waits until the server has exited.
    pub async fn stop(self) {
        self.process.stop().await;
    }

    pub(super) async fn connect(&self) -> Result<Connection> {
        let target: Url = format!("http://{}", self.address()).parse()?;
        Ok(Connection::connect(ConnectionOptions::new(target).build()).await?)
    }

    /// Sets the retention period. Succeeds only when every service of the server responds.
    async fn configure_and_probe(&self) -> Result<()> {
        let connection = self.connect().await?;
        set_retention(&connection).await?;
        probe_history(&connection).await?;
        if let Some(port) = self.ui_port {
            TcpStream::connect(ports::get_loopback_address(port)).await?;
        }
        Ok(())
    }
}

async fn build_start_command(database: &Path, port: u16, ui_port: Option<u16>) -> Result<Command> {
    let program = Temporal::find_program().await?;
    let mut command = Command::new(&program);
    command
        .env("TEMPORAL_VERSION_CHECK_DISABLED", "1")
        .args(["server", "start-dev", "--ip", "127.0.0.1"])
        .args(["--port", &port.to_string()])
        .args(["--sqlite-pragma", "journal_mode=WAL"])
        .arg("--db-filename")
        .arg(database);
    for setting in DYNAMIC_CONFIG {
        command.arg(format!("--dynamic-config-value={setting}"));
    }
    for limit in RATE_LIMITS {
        command.arg(format!("--dynamic-config-value={limit}=1000000"));
    }
    match ui_port {
        None => command.arg("--headless"),
        Some(port) => command
            .args(["--ui-port", &port.to_string()])
            .args(has_news_feed(&program).await?.then_some(DISABLE_NEWS_FLAG)),
    };
    Ok(command)
}

/// Older versions have no news feed in their UI, and reject the flag that disables it.
async fn has_news_feed(program: &Path) -> Result<bool> {
    let mut help = Command::new(program);
    help.args(["server", "start-dev", "--help"]);
    Ok(capture_output(help).await?.contains(DISABLE_NEWS_FLAG))
}

async fn set_retention(connection: &Connection) -> Result<()> {
    let request = UpdateNamespaceRequest {
        namespace: NAMESPACE.to_owned(),
        config: Some(NamespaceConfig {
            workflow_execution_retention_ttl: Some(RETENTION.try_into()?),
            ..Default::default()
        }),
        ..Default::default()
    };
    let mut service = connection.workflow_service();
    service.update_namespace(request.into_request()).await?;
    Ok(())
}

/// The frontend service responds before the history service is ready. Only the history service can
/// report that a workflow does not exist.
async fn probe_history(connection: &Connection) -> Result<()> {
    let request = DescribeWorkflowExecutionRequest {
        namespace: NAMESPACE.to_owned(),
        execution: Some(WorkflowExecution {
            workflow_id: "readiness-probe".to_owned(),
            ..Default::default()
        }),
    };
    let mut service = connection.workflow_service();
    let response = service.describe_workflow_execution(request.into_request());
    match response.await {
        Err(status) if status.code() != Code::NotFound => Err(status.into()),
        _ => Ok(()),
    }
}
