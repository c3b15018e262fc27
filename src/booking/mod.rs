//! `roomnight booking`: a command-line client for the booking API.

mod actions;
mod arguments;
mod print;

use anyhow::{Context, Result, bail};
use clap::Args;

use self::actions::Action;
use crate::client::ApiClient;

#[derive(Args)]
pub struct BookingCommand {
    #[command(flatten, next_help_heading = "Common options")]
    api: ApiClient,
    /// Print the API's JSON response
    #[arg(long, global = true)]
    json: bool,
    /// Print only the id
    #[arg(long = "id", global = true, conflicts_with = "json")]
    id_only: bool,
    #[command(subcommand)]
    action: Action,
}

impl BookingCommand {
    pub async fn run(self) -> Result<()> {
        let sends_refund = matches!(self.action, Action::Refund(_) | Action::RetryRefund { .. });
        let (reply, format_reply) = self.action.send(&self.api).await?;
        if self.json {
            println!("{reply:#}");
        } else if self.id_only {
            println!("{}", reply["id"].as_str().context("this reply has no id")?);
        } else {
            print!("{}", format_reply(&reply));
        }
        // The API responds with success, because the refund is recorded even if it fails.
        if sends_refund && reply["operation"]["status"] == "failed" {
            bail!(
                "the provider refused the refund. It is still owed: see retry-refund and settle-refund"
            );
        }
        Ok(())
    }
}
