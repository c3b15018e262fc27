//! `roomnight dev`: runs Roomnight and every service that it needs on one machine.

mod credentials;

use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use clap::Args;
use roomnight_api::App;
use roomnight_booking_site::{Api, Checkout, Simulator};
use roomnight_demo_data::{create_demo_bookings, load_demo_hotels};
use roomnight_domain::types::{Role, Timestamp};
use roomnight_ledger::Ledger;
use roomnight_local_services::{Endpoints, Services, write_private};
use roomnight_notifications::{MailConfig, Mailer, Webhooks};
use roomnight_payments::{WebhookSecret, build_http_client};
use roomnight_starter::{Starter, Temporal};
use roomnight_worker::Worker;
use tokio_util::sync::CancellationToken;

use self::credentials::STAFF_EMAIL;
use crate::{
    monitor::Monitor,
    serve::{self, RECONCILE_SECONDS},
    settings::{DatabaseArgs, StripeArgs, WebhookArgs},
};

/// The simulator has no limits until `PUT /sim/limits` sets them.
const SIMULATOR_RATE: NonZeroU32 = NonZeroU32::new(1_000_000).unwrap();
const MAIL_FROM: &str = "reservations@example.com";

#[derive(Args)]
pub struct Dev {
    /// The data directory
    #[arg(long, default_value = ".roomnight")]
    dir: PathBuf,
    /// The API's port. 0 picks free ports throughout, and keeps them for later starts
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// Omit the demo hotels, bookings and checkout
    #[arg(long)]
    no_demo: bool,
    /// Start only Postgres, Temporal, the simulator and the inbox. Run `roomnight serve` separately
    #[arg(long)]
    services_only: bool,
    #[command(flatten)]
    outbound: WebhookArgs,
    #[command(flatten)]
    monitor: Monitor,
}

impl Dev {
    pub async fn run(self) -> Result<()> {
        let stop = serve::watch_stop_signals()?;
        let start = Services::start(&self.dir, self.port);
        let Some(services) = stop.run_until_cancelled(start).await else { return Ok(()) };
        let services = services?;
        let result = tokio::select! {
            result = self.serve(&services.endpoints, stop) => result,
            error = services.wait_for_exit() => Err(error),
        };
        services.stop().await;
        result
    }

    async fn serve(&self, endpoints: &Endpoints, stop: CancellationToken) -> Result<()> {
        let database = DatabaseArgs {
            database_url: endpoints.database_url.clone(),
            database_connections: Ledger::DEFAULT_POOL_SIZE,
        };
        database.migrate().await?;
        let ledger = database.open().await?;
        let (key, admin) = credentials::get_or_create_api_key(
            &ledger,
            &self.dir.join("admin-key"),
            "dev",
            Role::Admin,
        )
        .await?;
        let password =
            credentials::get_or_create_staff_password(&ledger, &self.dir.join("console-password"))
                .await?;
        if !self.no_demo {
            load_demo_hotels(&ledger, &admin).await.context("cannot load the demo hotels")?;
        }

        let (mut api, mut worker, checkout) =
            (None, None, self.create_checkout(&ledger, endpoints).await?);
        if !self.services_only {
            let provider = StripeArgs {
                stripe_api_base: endpoints.simulator_url.clone(),
                stripe_secret_key: Some(endpoints.stripe_secret_key.clone()),
                stripe_requests_per_second: Some(SIMULATOR_RATE),
            };
            let starter = Starter::new(
                ledger,
                Temporal::from_address(&endpoints.temporal_address, Temporal::DEFAULT_TASK_QUEUE)?,
            );
            let allowlist = self.outbound.webhook_networks.clone();
            let stripe = provider.create_client()?;
            let worker = worker.insert(Worker::new(
                starter.clone(),
                stripe.clone(),
                Duration::from_secs(RECONCILE_SECONDS),
            )?);
            worker.webhooks = Webhooks::with_allowlist(allowlist.clone());
            worker.mailer = Some(Mailer::new(MailConfig {
                smtp_url: endpoints.smtp_url.clone(),
                from: MAIL_FROM.parse()?,
                booking_url: None,
                remind_before: Duration::from_hours(MailConfig::REMINDER_HOURS),
            })?);
            let webhook_secret =
                Some(WebhookSecret(endpoints.stripe_webhook_secret.as_str().into()));
            let temporal_ui = Some(endpoints.temporal_ui_url.clone());
            let demo = checkout.clone().map(Checkout::router).unwrap_or_default();
            let app = App { webhook_allowlist: allowlist, ..App::new(starter, webhook_secret) };
            let (search, provider_client) = (Some(app.search.clone()), Some(stripe.clone()));
            self.monitor.start(app.starter.ledger(), search, provider_client, &stop).await?;
            let router = serve::build_router(app, Some(stripe), temporal_ui).merge(demo);
            api = Some((router, serve::bind_listener(endpoints.api_address).await?));
        }
        write_private(
            &self.dir.join(Services::ENV_FILE),
            &format_env_file(endpoints, &key, &password),
        )?;
        self.print_banner(endpoints, &key, &password)?;

        let demo_bookings = async {
            let Some(site @ Checkout { api, simulator }) = &checkout else { return Ok(()) };
            let populate = async {
                site.register_mail_link(&api.url).await?;
                create_demo_bookings(api, simulator).await
            };
            match stop.run_until_cancelled(populate).await {
                // The bookings' log lines have scrolled the first banner off the screen.
                Some(Ok(true)) => self.print_banner(endpoints, &key, &password)?,
                Some(Err(error)) => tracing::warn!(%error, "some demo bookings were not made"),
                Some(Ok(false)) | None => {}
            }
            Ok(())
        };
        tokio::try_join!(serve::run(api, worker, stop.clone()), demo_bookings).map(drop)
    }

    fn serves_demo(&self) -> bool {
        !self.no_demo && !self.services_only
    }

    async fn create_checkout(
        &self,
        ledger: &Ledger,
        endpoints: &Endpoints,
    ) -> Result<Option<Checkout>> {
        if !self.serves_demo() {
            return Ok(None);
        }
        let (key, _) = credentials::get_or_create_api_key(
            ledger,
            &self.dir.join("demo-key"),
            "Demo site",
            Role::Booking,
        )
        .await?;
        let http = build_http_client()?;
        Ok(Some(Checkout {
            api: Api { http: http.clone(), url: format!("http://{}", endpoints.api_address), key },
            simulator: Simulator { http, url: to_base_url(&endpoints.simulator_url) },
        }))
    }

    fn print_banner(&self, endpoints: &Endpoints, key: &str, password: &str) -> Result<()> {
        let Endpoints { api_address, temporal_ui_url, simulator_url, inbox_url, .. } = endpoints;
        let shell_quote =
            |path: &Path| anyhow::Ok(shlex::try_quote(&path.to_string_lossy())?.into_owned());
        let (env, roomnight) = (
            shell_quote(&self.dir.canonicalize()?.join(Services::ENV_FILE))?,
            shell_quote(&std::env::current_exe()?)?,
        );
        println!("\nRoomnight is ready. Ctrl-C stops it.\n");
        if self.serves_demo() {
            println!("  Checkout     http://{api_address}/demo");
        }
        println!(
            "  Console      http://{api_address}/console\n  \
             Sign in as   {STAFF_EMAIL}, password {password}\n  \
             API          http://{api_address}/docs/\n  \
             Guests' mail {inbox_url}\n  \
             Temporal     {temporal_ui_url}\n  \
             Simulator    {simulator_url}sim/payments\n  \
             Admin key    {key}\n\n\
             In another terminal:\n\n  set -a; . {env}; set +a"
        );
        if self.services_only {
            println!("  {roomnight} serve");
        } else if !self.no_demo {
            let date_from_today = |days: i64| {
                (Timestamp::now() + jiff::SignedDuration::from_hours(24 * days)).strftime("%F")
            };
            println!(
                "  quote=$({roomnight} booking quote --hotel casa --room double:flex --check-in {} --check-out {} --id)\n  \
                 {roomnight} booking pay $quote --name 'Test Guest' --email guest@example.com --card pm_card_visa",
                date_from_today(30),
                date_from_today(32)
            );
        }
        println!();
        Ok(())
    }
}

fn to_base_url(url: &url::Url) -> String {
    url.as_str().trim_end_matches('/').to_owned()
}

fn format_env_file(endpoints: &Endpoints, key: &str, password: &str) -> String {
    [
        ("ROOMNIGHT_URL", format!("http://{}", endpoints.api_address)),
        ("ROOMNIGHT_LISTEN", endpoints.api_address.to_string()),
        ("ROOMNIGHT_API_KEY", key.into()),
        ("ROOMNIGHT_CONSOLE_EMAIL", STAFF_EMAIL.into()),
        ("ROOMNIGHT_CONSOLE_PASSWORD", password.into()),
        ("DATABASE_URL", endpoints.database_url.clone()),
        ("TEMPORAL_ADDRESS", endpoints.temporal_address.clone()),
        ("TEMPORAL_NAMESPACE", "default".into()),
        ("TEMPORAL_UI_URL", to_base_url(&endpoints.temporal_ui_url)),
        ("STRIPE_API_BASE", to_base_url(&endpoints.simulator_url)),
        ("STRIPE_SECRET_KEY", endpoints.stripe_secret_key.clone()),
        ("STRIPE_WEBHOOK_SECRET", endpoints.stripe_webhook_secret.clone()),
        ("STRIPE_REQUESTS_PER_SECOND", SIMULATOR_RATE.to_string()),
        ("SMTP_URL", endpoints.smtp_url.to_string()),
        ("ROOMNIGHT_MAIL_FROM", MAIL_FROM.into()),
        ("ROOMNIGHT_INBOX_URL", to_base_url(&endpoints.inbox_url)),
    ]
    .map(|(name, value)| format!("{name}={value}\n"))
    .concat()
}
