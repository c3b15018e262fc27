//! Starts and stops all services, with their data in one directory.

mod settings;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Error, Result};
use roomnight_stripe_simulator::{Simulator, SimulatorConfig};
use url::Url;

use self::settings::Settings;
use crate::ports::get_loopback_address;
use crate::{Inbox, Postgres, Temporal, files};

const DATABASE: &str = "roomnight";
/// Long enough for a killed process to release the directory's lock.
const LOCK_TIMEOUT: Duration = Duration::from_secs(1);

/// The services' addresses and credentials. It does not implement `Debug`, because it holds
/// secrets.
#[derive(Clone)]
pub struct Endpoints {
    /// The address that the API must listen on, because the simulator sends its webhooks there.
    pub api_address: SocketAddr,
    pub database_url: String,
    pub temporal_address: String,
    pub temporal_ui_url: Url,
    pub simulator_url: Url,
    pub smtp_url: Url,
    pub inbox_url: Url,
    pub stripe_secret_key: String,
    pub stripe_webhook_secret: String,
}

/// Postgres, Temporal, the payment simulator and the inbox, running until stopped or dropped.
pub struct Services {
    pub endpoints: Endpoints,
    pub postgres: Postgres,
    pub temporal: Temporal,
    pub simulator: Simulator,
    inbox: Inbox,
    _lock: File,
}

impl Services {
    /// The file that the caller writes when everything is ready. Other processes wait for it to
    /// appear, so [`start`](Self::start) removes it.
    pub const ENV_FILE: &str = "env";

    /// Starts all services on the data in `dir`. If `api_port` is 0, every service gets a random
    /// free port. Ports and secrets are stored for later starts.
    pub async fn start(dir: &Path, api_port: u16) -> Result<Self> {
        let dir = files::create_private_dir(dir)?;
        let lock = files::acquire_lock(&dir.join("lock"), LOCK_TIMEOUT)
            .await?
            .with_context(|| format!("another Roomnight is running in {}", dir.display()))?;
        files::remove_if_exists(&dir.join(Self::ENV_FILE))?;
        let settings_file = dir.join("settings.json");
        let settings = Settings::load_or_create(&settings_file, api_port)?;

        let (postgres, temporal, simulator, inbox) = tokio::try_join!(
            start_postgres(&dir, &settings),
            start_temporal(&dir, &settings),
            start_simulator(&dir, &settings),
            Inbox::start(
                get_loopback_address(settings.smtp_port),
                get_loopback_address(settings.inbox_port)
            ),
        )
        .with_context(|| {
            format!("cannot start the services set up in {}", settings_file.display())
        })?;

        let endpoints = Endpoints {
            api_address: get_loopback_address(settings.api_port),
            database_url: postgres.url(DATABASE),
            temporal_address: temporal.address(),
            temporal_ui_url: temporal.ui_url().context("Temporal has no web UI")?,
            simulator_url: simulator.url(),
            smtp_url: inbox.smtp_url.clone(),
            inbox_url: inbox.url.clone(),
            stripe_secret_key: settings.stripe_secret_key,
            stripe_webhook_secret: settings.stripe_webhook_secret,
        };
        Ok(Self { endpoints, postgres, temporal, simulator, inbox, _lock: lock })
    }

    /// Waits until Postgres or Temporal exits, and returns an error that describes the exit.
    pub async fn wait_for_exit(&self) -> Error {
        tokio::select! {
            error = self.postgres.wait_for_exit() => error,
            error = self.temporal.wait_for_exit() => error,
        }
    }

    /// Stops all services and waits until they have exited.
    pub async fn stop(self) {
        tokio::join!(
            self.inbox.stop(),
            self.simulator.stop(),
            self.temporal.stop(),
            self.postgres.stop(),
        );
    }
}

async fn start_postgres(dir: &Path, settings: &Settings) -> Result<Postgres> {
    let postgres = Postgres::start(&dir.join("postgres"), settings.postgres_port).await?;
    postgres.create_database(DATABASE).await?;
    Ok(postgres)
}

async fn start_temporal(dir: &Path, settings: &Settings) -> Result<Temporal> {
    let ui_port = Some(settings.temporal_ui_port);
    Temporal::start(&dir.join("temporal"), settings.temporal_port, ui_port).await
}

async fn start_simulator(dir: &Path, settings: &Settings) -> Result<Simulator> {
    let api = get_loopback_address(settings.api_port);
    Simulator::start(SimulatorConfig {
        listen: get_loopback_address(settings.simulator_port),
        secret_key: settings.stripe_secret_key.clone(),
        webhook_secret: settings.stripe_webhook_secret.clone(),
        webhook_url: Some(format!("http://{api}/v1/provider/webhooks").parse()?),
        state_file: Some(dir.join("simulator.jsonl")),
    })
    .await
}
