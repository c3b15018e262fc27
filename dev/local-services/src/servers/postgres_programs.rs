//! Finds Postgres's programs, and a launcher that runs them as a non-root user.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::install::Package;
use super::process::capture_output;

const MIN_MAJOR_VERSION: u32 = 15;
const DEFAULT_MAJOR_VERSION: u32 = 17;
const DEBIAN_VERSIONS_DIR: &str = "/usr/lib/postgresql";

/// A command prefix that executes the program that follows it, under the same pid.
type Launcher = &'static [&'static str];

const AS_CURRENT_USER: Launcher = &["env"];

/// Postgres refuses to run as root, but its programs and data may be accessible only to root. Each
/// of these launchers runs it as `nobody` and keeps root's file access.
const AS_NOBODY: [Launcher; 2] = [
    &["unshare", "--user", "--map-user=65534", "--map-group=65534"],
    // Containers often forbid user namespaces.
    &[
        "setpriv",
        "--reuid=65534",
        "--regid=65534",
        "--clear-groups",
        "--securebits=+no_setuid_fixup",
        "--inh-caps=+dac_override",
        "--ambient-caps=+dac_override",
    ],
];

pub struct Programs {
    bin: PathBuf,
    launcher: Launcher,
}

impl Programs {
    /// Finds or installs programs that can write to `directory`. `major` is the version of its
    /// existing data, if it has any.
    pub async fn find(major: Option<u32>, directory: &Path) -> Result<Self> {
        let bin = match (find_installed_bin_dir(major).await, major) {
            (Some(bin), _) => bin,
            (None, None) => Package::Postgres(DEFAULT_MAJOR_VERSION).get_bin_dir().await?,
            (None, Some(major)) => {
                Package::Postgres(major).get_bin_dir().await.with_context(|| {
                    let directory = directory.display();
                    format!(
                        "only Postgres {major} can open the data in {directory}, and it is missing"
                    )
                })?
            }
        };
        let launcher = select_launcher(directory).await?;
        Ok(Self { bin, launcher })
    }

    pub fn build_command(&self, program: &str) -> Command {
        build_launcher_command(self.launcher, self.bin.join(program))
    }
}

/// Returns the first `bin` directory with a suitable version, searching the PATH and then Debian's
/// installations.
async fn find_installed_bin_dir(required_major: Option<u32>) -> Option<PathBuf> {
    let on_path = which::which_all("postgres").into_iter().flatten();
    let in_debian = fs::read_dir(DEBIAN_VERSIONS_DIR)
        .into_iter()
        .flatten()
        .filter_map(|version| Some(version.ok()?.path().join("bin/postgres")));
    let candidates: Vec<PathBuf> = on_path
        .chain(in_debian)
        .filter_map(|postgres| Some(postgres.canonicalize().ok()?.parent()?.to_owned()))
        .filter(|bin| bin.join("initdb").exists())
        .collect();

    for bin in candidates {
        if let Some(major) = query_program_version(&bin).await
            && required_major.map_or(major >= MIN_MAJOR_VERSION, |required| major == required)
        {
            return Some(bin);
        }
    }
    None
}

async fn query_program_version(bin: &Path) -> Option<u32> {
    let mut command = Command::new(bin.join("postgres"));
    command.arg("--version");
    let version_output = capture_output(command).await.ok()?;
    version_output
        .split(|character: char| !character.is_ascii_digit())
        .find_map(|digits| digits.parse().ok())
}

async fn select_launcher(directory: &Path) -> Result<Launcher> {
    if !rustix::process::geteuid().is_root() {
        return Ok(AS_CURRENT_USER);
    }
    for launcher in AS_NOBODY {
        let mut probe = build_launcher_command(launcher, "test");
        probe.arg("-w").arg(directory);
        if capture_output(probe).await.is_ok() {
            return Ok(launcher);
        }
    }
    bail!(
        "Postgres refuses to run as root, and neither unshare nor setpriv works here: \
         run this as an ordinary user"
    )
}

fn build_launcher_command(launcher: Launcher, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(launcher[0]);
    command.args(&launcher[1..]).arg(program);
    command
}
