//! `roomnight keys`: manages API keys.

use anyhow::Result;
use clap::{Args, Subcommand};
use roomnight_domain::types::{Code, Role, ShortText};
use roomnight_ledger::{ApiKeyRecord, NewPrincipal};
use secrecy::ExposeSecret;

use crate::{hotel_scope::HotelScope, settings::DatabaseArgs};

#[derive(Args)]
pub struct Keys {
    #[command(flatten)]
    database: DatabaseArgs,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Print a new key. It is shown only once. Using an existing name rotates that principal's key
    Create {
        /// booking, support, hotel or admin
        #[arg(long, value_parser = parse_role)]
        role: Role,
        /// Who the key is for. The history uses this name
        #[arg(long)]
        name: ShortText,
        #[command(flatten)]
        scope: HotelScope,
        #[arg(long, default_value = "direct")]
        channel: Code,
    },
    /// List the keys by their prefixes
    List,
    /// Set how many requests a second a principal may send to each process
    Limit {
        /// The name given to `keys create`
        name: ShortText,
        /// Omit it to restore the default
        #[arg(value_parser = clap::value_parser!(i32).range(1..))]
        requests_per_second: Option<i32>,
    },
    /// Revoke a key
    Revoke {
        /// The key's prefix, as `keys list` shows it
        prefix: Code,
    },
}

fn parse_role(text: &str) -> Result<Role, &'static str> {
    text.parse().map_err(|_| "must be booking, support, hotel or admin")
}

impl Keys {
    pub async fn run(self) -> Result<()> {
        let ledger = self.database.open().await?;
        match self.action {
            Action::Create { role, name, scope, channel } => {
                let hotels = scope.resolve_hotels(role)?;
                let key = ledger
                    .auth()
                    .create_api_key(&NewPrincipal { name, role, hotels, channel })
                    .await?;
                println!("{}", key.expose_secret());
            }
            Action::List => ledger.auth().list_api_keys().await?.iter().for_each(print_key),
            Action::Limit { name, requests_per_second } => {
                ledger.auth().set_rate_limit(&name, requests_per_second).await?;
            }
            Action::Revoke { prefix } => ledger.auth().revoke_api_key(&prefix).await?,
        }
        Ok(())
    }
}

fn print_key(ApiKeyRecord { prefix, principal, created_at, revoked_at }: &ApiKeyRecord) {
    let hotels = principal
        .hotels
        .as_ref()
        .map(|hotels| hotels.iter().map(Code::as_str).collect::<Vec<_>>().join(","));
    let limit = principal.requests_per_second.map(|limit| format!(", {limit} requests a second"));
    println!(
        "{prefix}  {}  {:7}  {:7}  {}  ({}{})",
        created_at.strftime("%F"),
        if revoked_at.is_some() { "revoked" } else { "live" },
        principal.role,
        principal.name,
        hotels.as_deref().unwrap_or("all hotels"),
        limit.unwrap_or_default(),
    );
}
