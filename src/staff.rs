//! `roomnight staff`: manages the console's staff accounts.

use std::io;

use anyhow::Result;
use clap::{Args, Subcommand};
use roomnight_domain::types::{Code, Email, Role, ShortText};
use roomnight_ledger::{Password, StaffMember};

use crate::{hotel_scope::HotelScope, settings::DatabaseArgs};

#[derive(Args)]
pub struct Staff {
    #[command(flatten)]
    database: DatabaseArgs,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Add an account, and print its generated password. It is shown only once
    Add {
        /// The email address with which they sign in
        #[arg(long)]
        email: Email,
        /// The history uses this name
        #[arg(long)]
        name: ShortText,
        /// support, hotel or admin
        #[arg(long, default_value = "support", value_parser = parse_role)]
        role: Role,
        #[command(flatten)]
        scope: HotelScope,
        #[command(flatten)]
        password: NewPassword,
    },
    /// List the accounts
    List,
    /// Print a new password for an account, and end its sessions
    ResetPassword {
        email: Email,
        #[command(flatten)]
        password: NewPassword,
    },
    /// Remove an account, and end its sessions
    Remove { email: Email },
}

#[derive(Args)]
struct NewPassword {
    /// Read the password from standard input instead of generating one
    #[arg(long)]
    password_stdin: bool,
}

impl NewPassword {
    async fn set(
        &self,
        store: impl AsyncFnOnce(&Password) -> roomnight_ledger::Result<()>,
    ) -> Result<()> {
        if self.password_stdin {
            let line = io::stdin().lines().next().transpose()?.unwrap_or_default();
            return Ok(store(&line.parse()?).await?);
        }
        let password = Password::generate();
        store(&password).await?;
        println!("{}", password.expose());
        Ok(())
    }
}

fn parse_role(text: &str) -> Result<Role, &'static str> {
    text.parse().map_err(|_| "must be support, hotel or admin")
}

impl Staff {
    pub async fn run(self) -> Result<()> {
        let ledger = self.database.open().await?;
        match self.action {
            Action::Add { email, name, role, scope, password } => {
                let hotels = scope.resolve_hotels(role)?;
                let member = StaffMember { email, name, role, hotels };
                password
                    .set(async |password| ledger.auth().add_staff(&member, password).await)
                    .await?;
            }
            Action::List => ledger.auth().list_staff().await?.iter().for_each(print_staff_member),
            Action::ResetPassword { email, password } => {
                password
                    .set(async |password| ledger.auth().set_password(&email, password).await)
                    .await?;
            }
            Action::Remove { email } => ledger.auth().remove_staff(&email).await?,
        }
        Ok(())
    }
}

fn print_staff_member(StaffMember { email, name, role, hotels }: &StaffMember) {
    let hotels = hotels.iter().flatten().map(Code::as_str).collect::<Vec<_>>().join(",");
    let hotels = if hotels.is_empty() { "all hotels" } else { &hotels };
    println!("{email}  {role}  {name}  ({hotels})");
}
