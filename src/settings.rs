//! The settings that several commands share. Each is a flag or an environment variable.

use std::{num::NonZeroU32, time::Duration};

use anyhow::{Context, Result, ensure};
use clap::{Args, builder::NonEmptyStringValueParser, value_parser};
use roomnight_domain::events::{BookingUrl, EgressAllowlist};
use roomnight_ledger::Ledger;
use roomnight_notifications::{MailConfig, Mailbox, Mailer};
use roomnight_payments::{Stripe, StripeConfig};
use roomnight_starter::Temporal;
use url::Url;

#[derive(Args)]
pub struct DatabaseArgs {
    #[arg(long, env = "DATABASE_URL", hide_env_values = true)]
    pub database_url: String,
    /// The size of this process's connection pool. One hotel may use a quarter of it at once
    #[arg(long, env = "DATABASE_CONNECTIONS", default_value_t = Ledger::DEFAULT_POOL_SIZE, value_parser = value_parser!(u32).range(4..=1000))]
    pub database_connections: u32,
}

impl DatabaseArgs {
    /// Connects, and checks that the database's schema matches this build.
    pub async fn open(&self) -> Result<Ledger> {
        let ledger = self.connect().await?;
        ledger.check_schema().await?;
        Ok(ledger)
    }

    pub async fn migrate(&self) -> Result<()> {
        Ok(self.connect().await?.migrate().await?)
    }

    async fn connect(&self) -> Result<Ledger> {
        let scheme = self.database_url.split_once("://").map(|(scheme, _)| scheme);
        let is_postgres = matches!(scheme, Some("postgres" | "postgresql"));
        ensure!(is_postgres, "DATABASE_URL must be of the form postgres://USER:PASSWORD@HOST/NAME");
        Ledger::connect_with_pool_size(&self.database_url, self.database_connections)
            .await
            .context("cannot connect to DATABASE_URL")
    }
}

#[derive(Args)]
pub struct StripeArgs {
    /// The base URL of Stripe's API, without /v1
    #[arg(long, env = "STRIPE_API_BASE", default_value = "https://api.stripe.com", value_parser = parse_http_url)]
    pub stripe_api_base: Url,
    #[arg(long, env = "STRIPE_SECRET_KEY", hide_env_values = true, value_parser = NonEmptyStringValueParser::new())]
    pub stripe_secret_key: Option<String>,
    /// The rate limit for this process [default: 80, or 20 with a test key]. Stripe allows an
    /// account 100, and a sandbox 25
    #[arg(long, env = "STRIPE_REQUESTS_PER_SECOND")]
    pub stripe_requests_per_second: Option<NonZeroU32>,
}

impl StripeArgs {
    pub fn create_client(&self) -> Result<Stripe> {
        let secret_key = self.stripe_secret_key.as_deref();
        let secret_key = secret_key.context(
            "STRIPE_SECRET_KEY is not set. For a simulated provider, run `roomnight dev`",
        )?;
        ensure!(!secret_key.starts_with("pk_"), "STRIPE_SECRET_KEY is a publishable key");
        ensure!(
            secret_key.bytes().all(|byte| byte.is_ascii_graphic()),
            "STRIPE_SECRET_KEY has a space, a line break or another character that no key has"
        );
        ensure!(
            self.stripe_api_base.scheme() == "https" || !secret_key.contains("_live_"),
            "STRIPE_API_BASE must start with https:// for a live key"
        );
        Ok(Stripe::new(StripeConfig {
            api_base: self.stripe_api_base.clone(),
            secret_key: secret_key.into(),
            requests_per_second: self.stripe_requests_per_second,
            timeout: StripeConfig::DEFAULT_TIMEOUT,
        })?)
    }
}

#[derive(Args)]
pub struct TemporalArgs {
    /// The task queue, which must differ for each database. TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE
    /// select the server
    #[arg(long, env = "ROOMNIGHT_TASK_QUEUE", default_value = Temporal::DEFAULT_TASK_QUEUE)]
    task_queue: String,
}

impl TemporalArgs {
    pub fn create_client(&self) -> Result<Temporal> {
        Temporal::from_env(&self.task_queue).context("the TEMPORAL_… settings cannot be used")
    }
}

#[derive(Args)]
pub struct WebhookArgs {
    /// Private networks that webhooks may be sent to, such as 10.1.0.0/16,127.0.0.1/32
    #[arg(long, env = "ROOMNIGHT_WEBHOOK_NETWORKS", default_value = "", hide_default_value = true)]
    pub webhook_networks: EgressAllowlist,
}

#[derive(Args)]
pub struct MailArgs {
    /// smtps://USER:PASSWORD@HOST, or smtp://… with ?tls=required. If it is unset, no mail is sent
    /// to guests
    #[arg(long, env = "SMTP_URL", hide_env_values = true)]
    pub smtp_url: Option<String>,
    /// The sender, such as "Reservations <stay@example.com>"
    #[arg(long, env = "ROOMNIGHT_MAIL_FROM")]
    pub mail_from: Option<Mailbox>,
    /// The URL to which mail links, with {id}, {reference} or {token}, unless the booking's
    /// principal has set its own
    #[arg(long, env = "ROOMNIGHT_BOOKING_URL")]
    pub booking_url: Option<BookingUrl>,
    /// How many hours before check-in guests get a reminder. 0 disables reminders
    #[arg(long, env = "ROOMNIGHT_REMINDER_HOURS", default_value_t = MailConfig::REMINDER_HOURS, value_parser = value_parser!(u64).range(..=8760))]
    pub reminder_hours: u64,
}

impl MailArgs {
    pub fn create_mailer(self) -> Result<Option<Mailer>> {
        const INVALID_URL_MESSAGE: &str = "SMTP_URL cannot be used";
        let Some(smtp_url) = self.smtp_url else {
            tracing::info!("SMTP_URL is not set, so guests get no mail");
            return Ok(None);
        };
        let config = MailConfig {
            // Parsed here because clap's error message would contain the password.
            smtp_url: smtp_url.parse().context(INVALID_URL_MESSAGE)?,
            from: self.mail_from.context("SMTP_URL is set, but ROOMNIGHT_MAIL_FROM is not")?,
            booking_url: self.booking_url,
            remind_before: Duration::from_hours(self.reminder_hours),
        };
        Mailer::new(config).map(Some).context(INVALID_URL_MESSAGE)
    }
}

pub fn parse_http_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    url.ok_or("must start with http:// or https://")
}
