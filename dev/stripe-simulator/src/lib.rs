//! A simulator of Stripe's API, with persistent state and fault injection.
//!
//! `account` holds the state and the rules that change it. `http` serves Stripe's API, the 3-D
//! Secure page and the `/sim` control endpoints.
//!
//! This crate uses no other Roomnight crate. It shares no types with the payment client, so each
//! implementation checks the other.

mod account;
mod cards;
mod currencies;
mod error;
mod faults;
mod http;
mod limits;
mod objects;
mod params;
#[cfg(test)]
mod tests;
mod token;
mod webhooks;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};
use url::Url;

use self::account::Account;
use self::error::ApiError;
use self::faults::FaultQueues;
use self::limits::Limiter;
pub use self::token::generate_token;
use self::webhooks::WebhookSender;

/// How long [`Simulator::stop`] waits for a client that is in the middle of sending a request.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct SimulatorConfig {
    /// The address to listen on. Port 0 selects a free port.
    pub listen: SocketAddr,
    /// The Bearer key that API calls must carry.
    pub secret_key: String,
    /// The key that webhooks are signed with.
    pub webhook_secret: String,
    /// The URL that receives events. With `None`, no webhooks are sent.
    pub webhook_url: Option<Url>,
    /// The journal file that persists state across restarts. With `None`, state is in memory only.
    pub state_file: Option<PathBuf>,
}

/// A running simulator, served by the runtime that started it. It stops when dropped.
pub struct Simulator {
    url: Url,
    server: JoinHandle<std::io::Result<()>>,
    shutdown_guard: DropGuard,
}

impl Simulator {
    pub async fn start(config: SimulatorConfig) -> Result<Self> {
        // Open the journal first: that waits for a previous simulator, which may still hold the
        // port.
        let account = Account::open(config.state_file.as_deref()).await?;
        let listener = TcpListener::bind(config.listen)
            .await
            .with_context(|| format!("the payment simulator cannot listen on {}", config.listen))?;
        let url: Url = format!("http://{}", listener.local_addr()?).parse()?;

        let shutdown = CancellationToken::new();
        let provider = Arc::new(Provider {
            url: url.clone(),
            secret_key: config.secret_key,
            account: Mutex::new(account),
            faults: Mutex::default(),
            limiter: Mutex::default(),
            webhooks: WebhookSender::start(config.webhook_url, config.webhook_secret, &shutdown)?,
            shutdown_token: shutdown.clone(),
        });
        let listener = listener.tap_io(|connection| {
            // A failure to set `TCP_NODELAY` only adds latency.
            let _ = connection.set_nodelay(true);
        });
        let server = axum::serve(listener, http::build_router(provider))
            .with_graceful_shutdown(shutdown.clone().cancelled_owned());
        Ok(Self {
            url,
            server: tokio::spawn(server.into_future()),
            shutdown_guard: shutdown.drop_guard(),
        })
    }

    /// Returns the base URL, without `/v1`.
    pub fn url(&self) -> Url {
        self.url.clone()
    }

    /// Stops the server and waits until its port is free.
    pub async fn stop(self) {
        drop(self.shutdown_guard);
        let _ = tokio::time::timeout(SHUTDOWN_TIMEOUT, self.server).await;
    }
}

/// The state that all request handlers share.
struct Provider {
    url: Url,
    secret_key: String,
    account: Mutex<Account>,
    faults: Mutex<FaultQueues>,
    limiter: Mutex<Limiter>,
    webhooks: WebhookSender,
    shutdown_token: CancellationToken,
}

impl Provider {
    /// Runs `operation` on the account. Its changes are committed to the journal before any
    /// response or webhook reports them.
    fn transact<T>(&self, operation: impl FnOnce(&mut Account) -> T) -> Result<T, ApiError> {
        let mut account = self.lock_account();
        account.apply_elapsed_time()?;
        let result = operation(&mut account);
        account.commit()?.into_iter().for_each(|event| self.webhooks.send(event));
        Ok(result)
    }

    fn lock_account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_limiter(&self) -> MutexGuard<'_, Limiter> {
        self.limiter.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_faults(&self) -> MutexGuard<'_, FaultQueues> {
        self.faults.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
