//! A server process that stops when its parent process exits.

use std::fs::{self, File};
use std::io::{self, PipeWriter, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::files;

/// Longer than the watchdog gives a previous server to shut down.
const LOCK_TIMEOUT: Duration = Duration::from_secs(20);
/// Allows for crash recovery on a busy machine.
const START_TIMEOUT: Duration = Duration::from_secs(120);
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);
const PROBE_INTERVAL: Duration = Duration::from_millis(25);
const LOG_TAIL_LINES: usize = 15;

/// A server's directory, locked against other processes.
pub struct DataDirectory {
    pub path: PathBuf,
    /// Child processes inherit this file as standard input and pass it to their own children. The
    /// lock is therefore held until the last of them exits, for any reason.
    lock: File,
}

impl DataDirectory {
    /// Locks `dir`, after waiting for every process of a previous server in it to exit.
    pub async fn acquire(dir: &Path) -> Result<Self> {
        let path = files::create_private_dir(dir)?;
        let lock = files::acquire_lock(&path.join("lock"), LOCK_TIMEOUT)
            .await?
            .with_context(|| format!("another server is running in {}", path.display()))?;
        Ok(Self { path, lock })
    }

    /// Runs a command that prepares the directory.
    pub async fn run_command(&self, mut command: Command) -> Result<()> {
        command.current_dir(&self.path).stdin(self.lock.try_clone()?);
        capture_output(command).await.map(drop)
    }
}

pub struct ServerProcess {
    name: &'static str,
    pid: u32,
    log: PathBuf,
    /// Closing this pipe tells the watchdog to stop the server. A parent-death signal would not
    /// do: it fires when the spawning *thread* ends, and only on Linux.
    shutdown_pipe: PipeWriter,
    exit: watch::Receiver<Option<io::Result<ExitStatus>>>,
}

impl ServerProcess {
    /// Starts a server that shuts down on SIGINT. It logs to `server.log` in `directory`.
    pub fn spawn(
        name: &'static str,
        directory: DataDirectory,
        mut command: Command,
    ) -> Result<Self> {
        let log = directory.path.join("server.log");
        let log_file = files::open_private(&log)?;

        // A separate process group keeps a terminal's Ctrl-C from the watchdog and the server.
        let (pipe_reader, mut shutdown_pipe) = io::pipe()?;
        let watchdog = Command::new("/bin/sh")
            .args(["-c", include_str!("watchdog.sh")])
            .stdin(pipe_reader)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .context("cannot run /bin/sh")?;
        let server = command
            .current_dir(&directory.path)
            .stdin(directory.lock)
            .stdout(log_file.try_clone()?)
            .stderr(log_file)
            .process_group(watchdog.id().try_into()?)
            .spawn()
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        let pid = server.id();
        writeln!(shutdown_pipe, "{pid}")?;

        // This is a thread because the server may outlive the runtime that started it.
        let (exit_sender, exit) = watch::channel(None);
        std::thread::spawn(move || exit_sender.send(Some(reap_server(server, watchdog))));
        Ok(Self { name, pid, log, shutdown_pipe, exit })
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Repeats `probe` until it succeeds, the server exits or `START_TIMEOUT` elapses.
    pub async fn wait_until_ready<F>(&self, probe: impl Fn() -> F) -> Result<()>
    where
        F: Future<Output = Result<()>>,
    {
        let deadline = Instant::now() + START_TIMEOUT;
        loop {
            let result = tokio::select! {
                error = self.wait_for_exit() => return Err(error),
                result = timeout(PROBE_TIMEOUT, probe()) => result,
            };
            match result.unwrap_or_else(|elapsed| Err(elapsed.into())) {
                Ok(()) => return Ok(()),
                Err(_) if Instant::now() < deadline => sleep(PROBE_INTERVAL).await,
                Err(error) => {
                    bail!("{} is not ready: {error:#}\n{}", self.name, self.read_log_tail())
                }
            }
        }
    }

    /// Waits until the server exits, and returns an error with its exit status and last log lines.
    pub async fn wait_for_exit(&self) -> Error {
        let mut exit = self.exit.clone();
        let status = match exit.wait_for(Option::is_some).await.as_deref() {
            Ok(Some(Ok(status))) => status.to_string(),
            _ => "status unknown".to_owned(),
        };
        anyhow!("{} exited ({status})\n{}", self.name, self.read_log_tail())
    }

    pub async fn stop(mut self) {
        drop(self.shutdown_pipe);
        let _ = self.exit.wait_for(Option::is_some).await;
    }

    fn read_log_tail(&self) -> String {
        let log = fs::read(&self.log).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let mut lines: Vec<_> = log.lines().rev().take(LOG_TAIL_LINES).collect();
        lines.reverse();
        format!("{} ends with:\n{}", self.log.display(), lines.join("\n"))
    }
}

/// Waits for the server to exit, then kills its watchdog.
fn reap_server(mut server: Child, mut watchdog: Child) -> io::Result<ExitStatus> {
    let status = server.wait();
    // The group's id cannot have been reused, because its leader has not been reaped.
    let _ = kill_process_group(Pid::from_child(&watchdog), Signal::KILL);
    let _ = watchdog.wait();
    status
}

/// Runs `command` to completion and returns its standard output.
pub async fn capture_output(command: Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = tokio::process::Command::from(command)
        .output()
        .await
        .with_context(|| format!("cannot run {program}"))?;
    ensure!(
        output.status.success(),
        "{program} failed ({}): {}",
        output.status,
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
