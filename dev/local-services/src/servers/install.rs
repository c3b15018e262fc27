//! Installs a missing server into the user's cache, once.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fmt, io};

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::ProgressBar;
use postgresql_embedded::{PostgreSQL, Settings, VersionReq};
use temporalio_sdk::testing::{
    EphemeralExe, EphemeralExeVersion, LocalWorkflowEnvironmentOptions, WorkflowEnvironment,
};

use crate::files;

const CONDA_CLIENTS: [&str; 3] = ["micromamba", "mamba", "conda"];
const CONDA_CREATE: &str = "create --yes --override-channels --channel conda-forge";
const INSTALL_LOCK_TIMEOUT: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Copy)]
pub enum Package {
    /// Postgres of the given major version.
    Postgres(u32),
    Temporal,
}

impl Package {
    /// Returns the package's `bin` directory in the cache, and installs the package if it is
    /// missing.
    pub async fn get_bin_dir(self) -> Result<PathBuf> {
        self.ensure_installed().await.map_err(|error| {
            let cause = error.root_cause();
            let commands = self.list_install_commands().join("\n  ");
            anyhow!(
                "cannot install {self}: {cause}\n\
                 Install it with one of these commands, and put it on the PATH:\n  {commands}"
            )
        })
    }

    fn list_install_commands(self) -> [String; 3] {
        let conda = format!("micromamba {CONDA_CREATE} --name servers {}", self.to_conda_spec());
        match self {
            Self::Postgres(major) => [
                "sudo apt-get install postgresql".to_owned(),
                format!("brew install postgresql@{major}"),
                conda,
            ],
            Self::Temporal => [
                "curl -sSf https://temporal.download/cli.sh | sh".to_owned(),
                "brew install temporal".to_owned(),
                conda,
            ],
        }
    }

    async fn ensure_installed(self) -> Result<PathBuf> {
        let cache = dirs::cache_dir().context("this user has no cache directory")?;
        let cache = files::create_private_dir(&cache.join("roomnight"))?;
        let prefix = cache.join(self.to_conda_spec().replace('=', "-"));
        // A conda prefix cannot be built elsewhere and renamed, so a marker file records that the
        // installation is complete.
        let marker_file = prefix.join(".installed");

        if !marker_file.exists() {
            let lock = files::acquire_lock(&cache.join("install.lock"), INSTALL_LOCK_TIMEOUT)
                .await?
                .with_context(|| {
                    format!("timed out waiting for install.lock in {}", cache.display())
                })?;
            // The previous holder of the lock may have installed the package.
            if !marker_file.exists() {
                files::remove_if_exists(&prefix)?;
                self.install(&prefix, &lock).await?;
                File::create(&marker_file)?;
            }
        }
        Ok(prefix.join("bin"))
    }

    async fn install(self, prefix: &Path, lock: &File) -> Result<()> {
        eprintln!("Installing {self} into {}, once", prefix.display());
        let conda = CONDA_CLIENTS.iter().find_map(|client| which::which(client).ok());
        match conda {
            Some(conda) => self.install_with_conda(&conda, prefix, lock).await,
            None => self.download(prefix).await,
        }
    }

    async fn install_with_conda(self, conda: &Path, prefix: &Path, lock: &File) -> Result<()> {
        let mut command = Command::new(conda);
        command
            .args(CONDA_CREATE.split(' '))
            .arg("--prefix")
            .arg(prefix)
            .arg(self.to_conda_spec())
            // The installer inherits the lock, so the lock outlives this process if it is killed.
            .stdin(lock.try_clone()?)
            .stdout(io::stderr());
        let status = tokio::process::Command::from(command).kill_on_drop(true).status().await?;
        ensure!(status.success(), "{} failed ({status})", conda.display());
        Ok(())
    }

    async fn download(self, prefix: &Path) -> Result<()> {
        // Both downloaders use reqwest, which needs a crypto provider.
        #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
        let _already_installed = rustls::crypto::ring::default_provider().install_default();
        let spinner = ProgressBar::new_spinner().with_message(format!("Downloading {self}"));
        spinner.enable_steady_tick(Duration::from_millis(100));
        match self {
            Self::Postgres(major) => download_postgres(major, prefix).await,
            Self::Temporal => download_temporal(prefix).await,
        }
    }

    fn to_conda_spec(self) -> String {
        match self {
            Self::Postgres(major) => format!("postgresql={major}"),
            Self::Temporal => "temporalio-cli".to_owned(),
        }
    }
}

impl fmt::Display for Package {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Postgres(major) => write!(formatter, "Postgres {major}"),
            Self::Temporal => write!(formatter, "Temporal"),
        }
    }
}

async fn download_postgres(major: u32, prefix: &Path) -> Result<()> {
    let settings = Settings {
        version: VersionReq::parse(&format!("={major}"))?,
        installation_dir: files::create_private_dir(prefix)?,
        ..Settings::new()
    };
    // This file makes the library skip its own `initdb`, which fails as root.
    File::create(settings.data_dir.join("postgresql.conf"))?;
    let mut postgres = PostgreSQL::new(settings);
    postgres.setup().await?;
    let programs = postgres.settings().binary_dir();
    Ok(symlink(programs, prefix.join("bin"))?)
}

async fn download_temporal(prefix: &Path) -> Result<()> {
    let bin = files::create_private_dir(&prefix.join("bin"))?;
    let options = LocalWorkflowEnvironmentOptions::builder()
        .server_executable(EphemeralExe::CachedDownload {
            version: EphemeralExeVersion::Default,
            dest_dir: Some(bin.display().to_string()),
            ttl: None,
        })
        .build();
    // The SDK downloads the program only when it starts a server, and chooses the file's name.
    let environment = WorkflowEnvironment::start_local(options).await?;
    environment.shutdown().await?;
    let program = fs::read_dir(&bin)?
        .next()
        .with_context(|| format!("the Temporal download left no file in {}", bin.display()))??;
    Ok(fs::rename(program.path(), bin.join("temporal"))?)
}
