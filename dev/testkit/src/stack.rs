//! Runs Roomnight's binary as child processes.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    sync::Mutex,
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::{Client, wait_until};

/// A child process that is killed when this value is dropped.
pub struct Process(Child);

impl Process {
    /// Spawns `command`, and appends its output to `log`.
    pub fn spawn(command: &mut Command, log: &Path) -> Self {
        let log = File::options().create(true).append(true).open(log).unwrap();
        Self(
            command
                .stdin(Stdio::null())
                .stdout(log.try_clone().unwrap())
                .stderr(log)
                .spawn()
                .unwrap(),
        )
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }

    pub fn has_exited(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    pub fn send_signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    /// Sends SIGINT, as Ctrl-C does, and returns whether the process then exited successfully.
    pub async fn stop(mut self) -> bool {
        self.send_signal(Signal::INT);
        self.wait_for_exit().await
    }

    /// Waits for the process to exit, and returns whether it succeeded.
    pub async fn wait_for_exit(&mut self) -> bool {
        let child = Mutex::new(&mut self.0);
        let ended = async || child.lock().unwrap().try_wait().unwrap();
        wait_until(ended, Option::is_some).await.unwrap().success()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both calls fail only if the process has already exited.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// `roomnight dev` on free ports, in a temporary directory that is removed with this value.
pub struct Stack {
    pub dev: Option<Process>,
    pub binary: PathBuf,
    /// The variables that `dev` wrote to its `env` file.
    pub env: BTreeMap<String, String>,
    dir: TempDir,
}

impl Stack {
    pub async fn start(binary: impl Into<PathBuf>, flags: &[&str]) -> Self {
        let mut stack = Self {
            dev: None,
            binary: binary.into(),
            env: BTreeMap::new(),
            dir: TempDir::new().unwrap(),
        };
        stack.restart(flags).await;
        stack
    }

    /// Kills `dev` if it is running, and starts it on the same data.
    pub async fn restart(&mut self, flags: &[&str]) {
        self.dev = None;
        let (data, log) = (self.dir.path().join("data"), self.log_path());
        // The file does not exist on the first start.
        let _ = fs::remove_file(data.join("env"));
        self.dev = Some(Process::spawn(
            self.build_command(&["dev", "--port", "0", "--dir"]).arg(&data).args(flags),
            &log,
        ));
        let read =
            async || fs::read_to_string(data.join("env")).map_err(|_| fs::read_to_string(&log));
        let env = wait_until(read, Result::is_ok).await.unwrap();
        self.env = env
            .lines()
            .filter_map(|line| line.split_once('='))
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
    }

    /// Returns the file to which `dev` and `serve` write their output.
    pub fn log_path(&self) -> PathBuf {
        self.dir.path().join("log")
    }

    pub fn create_client(&self) -> Client {
        let [url, key, provider, secret] =
            ["ROOMNIGHT_URL", "ROOMNIGHT_API_KEY", "STRIPE_API_BASE", "STRIPE_SECRET_KEY"]
                .map(|name| &self.env[name]);
        Client::new(url, key, provider, secret)
    }

    /// Returns a command that runs the binary with `arguments` and the stack's environment.
    pub fn build_command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments).envs(&self.env);
        command
    }

    pub async fn run_command(&self, arguments: &[&str]) -> Output {
        tokio::process::Command::from(self.build_command(arguments)).output().await.unwrap()
    }

    /// Starts `roomnight serve` beside `dev --services-only`, and waits until it is ready.
    pub async fn spawn_server(&self, flags: &[&str]) -> Process {
        let process = Process::spawn(self.build_command(&["serve"]).args(flags), &self.log_path());
        self.create_client().wait_until_ready().await;
        process
    }

    /// Stops `dev` and waits for its servers to exit, so that their directory can be removed.
    pub async fn stop(mut self) {
        if let Some(dev) = self.dev.take() {
            assert!(dev.stop().await, "dev failed: {:?}", fs::read_to_string(self.log_path()));
        }
    }
}

impl Client {
    /// Waits until `/readyz` reports success.
    pub async fn wait_until_ready(&self) {
        let ask = async || {
            self.http.get(format!("{}/readyz", self.url)).send().await.map(|reply| reply.status())
        };
        wait_until(ask, |status| status.as_ref().is_ok_and(|status| status.is_success()))
            .await
            .unwrap();
    }
}
