//! `roomnight serve`: runs the API with the console, and the worker.

use std::{net::SocketAddr, num::NonZeroU32, time::Duration};

use anyhow::{Context, Result};
use axum::Router;
use clap::{
    Args, ValueEnum,
    builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser},
    value_parser,
};
use roomnight_api::{App, RateLimits};
use roomnight_console::Console;
use roomnight_notifications::Webhooks;
use roomnight_payments::{Stripe, WebhookSecret};
use roomnight_starter::{ExecutionMode, Starter};
use roomnight_worker::Worker;
use strum::VariantNames;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::{
    monitor::Monitor,
    settings::{DatabaseArgs, MailArgs, StripeArgs, TemporalArgs, WebhookArgs, parse_http_url},
};

pub const RECONCILE_SECONDS: u64 = 300;
/// How long requests in flight may take to finish. Their recorded operations finish regardless.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(12);

#[derive(Args)]
pub struct Serve {
    /// Run only the API or only the worker
    #[arg(long, env = "ROOMNIGHT_ROLE")]
    role: Option<Role>,
    #[arg(long, env = "ROOMNIGHT_LISTEN", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    #[command(flatten)]
    monitor: Monitor,
    /// Requests a second that one principal may send to this process, unless `keys limit` overrides
    /// it
    #[arg(long, env = "ROOMNIGHT_RATE_LIMIT", default_value_t = RateLimits::DEFAULT)]
    rate_limit: NonZeroU32,
    #[command(flatten)]
    database: DatabaseArgs,
    /// The URL of a read replica for reports
    #[arg(long, env = "DATABASE_REPLICA_URL", hide_env_values = true, value_parser = NonEmptyStringValueParser::new())]
    database_replica_url: Option<String>,
    #[command(flatten)]
    workflows: TemporalArgs,
    #[command(flatten)]
    provider: StripeArgs,
    #[command(flatten)]
    mail: MailArgs,
    #[command(flatten)]
    outbound: WebhookArgs,
    /// Verifies Stripe's webhook signatures. If it is unset, all webhooks are rejected and
    /// Roomnight polls
    #[arg(long, env = "STRIPE_WEBHOOK_SECRET", hide_env_values = true, value_parser = NonEmptyStringValueParser::new())]
    stripe_webhook_secret: Option<String>,
    /// The URL of Temporal's UI, to which the console links each workflow
    #[arg(long, env = "TEMPORAL_UI_URL", value_parser = parse_http_url)]
    temporal_ui_url: Option<Url>,
    /// How often reconciliation runs
    #[arg(long, env = "ROOMNIGHT_RECONCILE_SECONDS", default_value_t = RECONCILE_SECONDS, value_parser = value_parser!(u64).range(1..=31_536_000))]
    reconcile_seconds: u64,
    /// How operations run on Temporal. It affects their speed and never their result
    #[arg(long, env = "ROOMNIGHT_PACE", default_value = "tuned", value_parser = PossibleValuesParser::new(ExecutionMode::VARIANTS).try_map(|name| name.parse::<ExecutionMode>()))]
    pace: ExecutionMode,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Role {
    Api,
    Worker,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let stop = watch_stop_signals()?;
        let has_role = |role| self.role.is_none_or(|only| only == role);
        let uses_provider = has_role(Role::Worker) || self.provider.stripe_secret_key.is_some();
        let stripe = uses_provider.then(|| self.provider.create_client()).transpose()?;
        let mut ledger = self.database.open().await?;
        if let Some(url) = &self.database_replica_url {
            ledger = ledger.with_replica(url).context("DATABASE_REPLICA_URL cannot be used")?;
        }
        let starter =
            Starter::new(ledger, self.workflows.create_client()?.with_execution_mode(self.pace));

        let reconciliation_interval = Duration::from_secs(self.reconcile_seconds);
        let allowlist = self.outbound.webhook_networks;
        let worker_stripe = stripe.clone().filter(|_| has_role(Role::Worker));
        let mut worker = worker_stripe
            .clone()
            .map(|stripe| Worker::new(starter.clone(), stripe, reconciliation_interval))
            .transpose()?;
        if let Some(worker) = &mut worker {
            (worker.webhooks, worker.mailer) =
                (Webhooks::with_allowlist(allowlist.clone()), self.mail.create_mailer()?);
        }
        let secret = self.stripe_webhook_secret.map(|secret| WebhookSecret(secret.into()));
        let app = has_role(Role::Api).then(|| App {
            webhook_allowlist: allowlist,
            rate_limits: RateLimits::new(self.rate_limit),
            ..App::new(starter.clone(), secret)
        });
        let search = app.as_ref().map(|app| app.search.clone());
        let api = match app {
            Some(app) => Some((
                build_router(app, stripe, self.temporal_ui_url),
                bind_listener(self.listen).await?,
            )),
            None => None,
        };
        self.monitor.start(starter.ledger(), search, worker_stripe, &stop).await?;
        run(api, worker, stop).await
    }
}

/// Builds the router for the API and the console.
pub fn build_router(app: App, stripe: Option<Stripe>, temporal_ui: Option<Url>) -> Router {
    let console = Console { starter: app.starter.clone(), stripe, temporal_ui };
    app.router().merge(console.router())
}

pub async fn bind_listener(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
}

/// Runs until `stop` is cancelled. The worker stops after the API, whose last requests may need it.
pub async fn run(
    api: Option<(Router, TcpListener)>,
    worker: Option<Worker>,
    stop: CancellationToken,
) -> Result<()> {
    let drained = CancellationToken::new();
    let api = async {
        let _guard = drained.clone().drop_guard();
        let Some((router, listener)) = api else {
            stop.cancelled().await;
            return anyhow::Ok(());
        };
        tracing::info!(address = %listener.local_addr()?, "serving");
        let drain_timeout = async {
            stop.cancelled().await;
            tokio::time::sleep(DRAIN_TIMEOUT).await;
        };
        tokio::select! {
            () = roomnight_api::serve(router, listener, stop.clone()) => Ok(()),
            () = drain_timeout => Ok(()),
        }
    };
    let worker = async {
        match worker {
            Some(worker) => worker.run(drained.clone()).await,
            None => Ok(()),
        }
    };
    tokio::try_join!(api, worker).map(drop)
}

/// Returns a token that SIGINT or SIGTERM cancels.
pub fn watch_stop_signals() -> Result<CancellationToken> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let stop = CancellationToken::new();
    let guard = stop.clone().drop_guard();
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        drop(guard);
    });
    Ok(stop)
}
