//! Staff passwords, and hashing them with Argon2.

use std::str::FromStr;

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use rand::distr::{Alphanumeric, SampleString};
use roomnight_domain::types::ParseError;
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Semaphore;

use crate::{Error, Result};

/// Hashing is expensive by design, so this limits the cores that sign-ins can use.
static HASHING_SEMAPHORE: Semaphore = Semaphore::const_new(2);

/// A password that is long enough to be set.
#[derive(Debug, Clone)]
pub struct Password(SecretString);

impl Password {
    pub fn generate() -> Self {
        Self(Alphanumeric.sample_string(&mut rand::rng(), 20).into())
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    pub(crate) async fn hash(&self) -> Result<String> {
        let password = self.clone();
        let hash = move || Argon2::default().hash_password(password.expose().as_bytes());
        Ok(run_hashing_task(hash)
            .await?
            .map_err(|error| Error::Hashing(error.to_string()))?
            .to_string())
    }

    /// Returns false if `hash` is `None`, but takes as long as a real verification.
    pub(crate) async fn verify(attempt: &str, hash: Option<String>) -> Result<bool> {
        let attempt = Self(attempt.into());
        let Some(hash) = hash else { return attempt.hash().await.map(|_| false) };
        let hash = PasswordHash::new(&hash).map_err(|error| Error::Hashing(error.to_string()))?;
        run_hashing_task(move || {
            Argon2::default().verify_password(attempt.expose().as_bytes(), &hash).is_ok()
        })
        .await
    }
}

impl FromStr for Password {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.chars().count() {
            12..=256 => Ok(Self(text.into())),
            _ => Err(ParseError("a password must have 12 to 256 characters".into())),
        }
    }
}

async fn run_hashing_task<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    // The blocking task owns the permit, because it continues if its request is dropped.
    let permit = HASHING_SEMAPHORE.acquire().await;
    let work = tokio::task::spawn_blocking(move || (work(), drop(permit)).0);
    work.await.map_err(|error| Error::Hashing(error.to_string()))
}
