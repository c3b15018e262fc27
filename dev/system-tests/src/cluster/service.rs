//! One server that can be paused, killed and started again.

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use futures::FutureExt;
use roomnight_local_services::{Postgres, Temporal};
use roomnight_testkit::{Client, Process};
use rustix::process::{Pid, Signal, kill_process};
use tokio::time::sleep;

const START_TIMEOUT: Duration = Duration::from_secs(90);
const PROBE_INTERVAL: Duration = Duration::from_millis(25);

pub enum Service {
    Node(Box<Node>, Process),
    Postgres(ServerLocation, Postgres),
    Temporal(ServerLocation, Temporal),
}

pub struct ServerLocation {
    pub dir: PathBuf,
    pub port: u16,
}

/// A `roomnight serve` process, which runs an API and a worker.
pub struct Node {
    pub name: &'static str,
    pub binary: PathBuf,
    pub env: BTreeMap<&'static str, String>,
    pub log: PathBuf,
    pub client: Client,
}

impl Node {
    /// Starts the node and waits until it is ready. A node exits if the database is unreachable, so
    /// this restarts it as a supervisor would.
    pub async fn start(&self) -> Result<Process> {
        let spawn =
            || Process::spawn(Command::new(&self.binary).arg("serve").envs(&self.env), &self.log);
        let probe = || self.client.http.get(format!("{}/readyz", self.client.url)).send();
        let (mut process, start) = (spawn(), Instant::now());
        while !probe().await.is_ok_and(|reply| reply.status().is_success()) {
            ensure!(
                start.elapsed() < START_TIMEOUT,
                "{} is not ready after {:.0?}",
                self.name,
                start.elapsed()
            );
            sleep(PROBE_INTERVAL).await;
            if process.has_exited() {
                process = spawn();
            }
        }
        Ok(process)
    }
}

impl Service {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Node(node, _) => node.name,
            Self::Postgres(..) => "Postgres",
            Self::Temporal(..) => "Temporal",
        }
    }

    pub async fn pause(&mut self, duration: Duration) -> Result<()> {
        let _suspended = SuspendedProcesses::suspend_tree(self.get_live_pid()?)?;
        sleep(duration).await;
        Ok(())
    }

    /// Kills the service, waits for `downtime` and restarts it. Returns when it is ready.
    pub async fn kill_and_restart(&mut self, downtime: Duration) -> Result<()> {
        self.send_sigkill()?;
        sleep(downtime).await;
        self.restart().await
    }

    /// Sends SIGKILL to the server and all its children.
    pub fn send_sigkill(&mut self) -> Result<()> {
        SuspendedProcesses::suspend_tree(self.get_live_pid()?)?.send_final_signal(Signal::KILL);
        Ok(())
    }

    /// Sends SIGTERM to a node, and checks that it exits successfully.
    pub async fn stop_gracefully(&mut self) -> Result<()> {
        let Self::Node(node, process) = self else { bail!("{} is not a node", self.name()) };
        process.send_signal(Signal::TERM);
        ensure!(process.wait_for_exit().await, "{} did not stop cleanly", node.name);
        Ok(())
    }

    pub fn as_postgres(&self) -> Result<&Postgres> {
        let Self::Postgres(_, server) = self else { bail!("{} is not Postgres", self.name()) };
        Ok(server)
    }

    /// Restarts a server at its previous address, on the data in `dir`.
    pub async fn restart_with_data(&mut self, dir: PathBuf) -> Result<()> {
        if let Self::Postgres(location, _) | Self::Temporal(location, _) = self {
            location.dir = dir;
        }
        self.restart().await
    }

    pub async fn restart(&mut self) -> Result<()> {
        match self {
            Self::Node(node, process) => *process = node.start().await?,
            Self::Postgres(location, server) => {
                *server = Postgres::start(&location.dir, location.port).await?
            }
            Self::Temporal(location, server) => {
                *server = Temporal::start(&location.dir, location.port, None).await?
            }
        }
        Ok(())
    }

    pub async fn stop(self) {
        match self {
            Self::Node(_, process) => drop(process),
            Self::Postgres(_, server) => server.stop().await,
            Self::Temporal(_, server) => server.stop().await,
        }
    }

    /// Fails if the server has exited unexpectedly, because its pid may have been reused.
    fn get_live_pid(&mut self) -> Result<u32> {
        let (pid, has_exited) = match self {
            Self::Node(_, process) => (process.pid(), process.has_exited()),
            Self::Postgres(_, server) => {
                (server.pid(), server.wait_for_exit().now_or_never().is_some())
            }
            Self::Temporal(_, server) => {
                (server.pid(), server.wait_for_exit().now_or_never().is_some())
            }
        };
        if has_exited {
            bail!("{} exited unexpectedly", self.name());
        }
        Ok(pid)
    }
}

/// A process and its children, suspended with SIGSTOP until this value is dropped.
struct SuspendedProcesses(Vec<Pid>);

impl SuspendedProcesses {
    /// Suspends `parent` first. It can then neither start nor reap a child, so the children's pids
    /// cannot be reused.
    fn suspend_tree(parent: u32) -> Result<Self> {
        let pid = Pid::from_raw(parent.try_into()?).context("pid 0 is invalid")?;
        kill_process(pid, Signal::STOP)?;
        let mut suspended = Self(vec![pid]);
        let ppid_line = format!("\nPPid:\t{parent}\n");
        for entry in
            fs::read_dir("/proc").context("cannot read /proc; this test needs Linux")?.flatten()
        {
            let pid = entry.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?));
            let status = || fs::read_to_string(entry.path().join("status")).unwrap_or_default();
            suspended.0.extend(pid.filter(|_| status().contains(&ppid_line)));
        }
        suspended.0.iter().try_for_each(|pid| kill_process(*pid, Signal::STOP))?;
        Ok(suspended)
    }

    /// Sends `signal` to the processes and forgets their pids. The children come first, because the
    /// parent could otherwise reap them.
    fn send_final_signal(&mut self, signal: Signal) {
        for pid in self.0.drain(..).rev() {
            // This fails only if the process has already exited.
            let _ = kill_process(pid, signal);
        }
    }
}

impl Drop for SuspendedProcesses {
    fn drop(&mut self) {
        self.send_final_signal(Signal::CONT);
    }
}
