//! The API keys and the console password that `dev` generates. Later starts reuse each while it is
//! valid.

use std::path::Path;

use anyhow::{Context, Result};
use roomnight_domain::types::{Caller, Role};
use roomnight_ledger::{Ledger, NewPrincipal, Password, SignInResult, StaffMember};
use roomnight_local_services::{read_if_exists, write_private};
use secrecy::ExposeSecret;

pub const STAFF_EMAIL: &str = "dev@example.com";

pub async fn get_or_create_api_key(
    ledger: &Ledger,
    file: &Path,
    name: &str,
    role: Role,
) -> Result<(String, Caller)> {
    if let Some(key) = read_if_exists(file)?
        && let Some(principal) = ledger.authenticate(&key).await?
    {
        return Ok((key, principal.into()));
    }
    let new = NewPrincipal { name: name.parse()?, role, hotels: None, channel: "direct".parse()? };
    let key = ledger.auth().create_api_key(&new).await?.expose_secret().to_owned();
    write_private(file, &key)?;
    let principal = ledger.authenticate(&key).await?;
    let principal =
        principal.with_context(|| format!("the new API key for {name} is not valid"))?;
    Ok((key, principal.into()))
}

pub async fn get_or_create_staff_password(ledger: &Ledger, file: &Path) -> Result<String> {
    let email = STAFF_EMAIL.parse()?;
    if let Some(password) = read_if_exists(file)?
        && let SignInResult::Accepted(session) = ledger.auth().sign_in(&email, &password).await?
    {
        ledger.auth().sign_out(session.expose_secret()).await?;
        return Ok(password);
    }
    let password = Password::generate();
    if ledger.auth().list_staff().await?.iter().any(|member| member.email == email) {
        ledger.auth().set_password(&email, &password).await?;
    } else {
        let member =
            StaffMember { email, name: "Dev Agent".parse()?, role: Role::Admin, hotels: None };
        ledger.auth().add_staff(&member, &password).await?;
    }
    write_private(file, password.expose())?;
    Ok(password.expose().into())
}
