//! The ports and secrets that a data directory stores between starts.

use std::path::Path;

use anyhow::{Context, Result};
use roomnight_stripe_simulator::generate_token;
use serde::{Deserialize, Serialize};

use crate::files;
use crate::ports::{ensure_free, free_port};

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub api_port: u16,
    pub postgres_port: u16,
    pub temporal_port: u16,
    pub temporal_ui_port: u16,
    pub simulator_port: u16,
    pub smtp_port: u16,
    pub inbox_port: u16,
    pub stripe_secret_key: String,
    pub stripe_webhook_secret: String,
}

impl Settings {
    /// Loads the settings from `path`, or generates them on first use, and saves them. A nonzero
    /// `api_port` replaces the stored one.
    pub fn load_or_create(path: &Path, api_port: u16) -> Result<Self> {
        let mut settings = match files::read_if_exists(path)? {
            Some(json) => serde_json::from_str(&json)
                .with_context(|| format!("cannot read {}", path.display()))?,
            None => Self::generate(api_port)?,
        };
        if api_port != 0 {
            settings.api_port = api_port;
        }
        files::write_private(path, &serde_json::to_string_pretty(&settings)?)?;
        Ok(settings)
    }

    fn generate(api_port: u16) -> Result<Self> {
        let select_port = |preferred_port: u16| {
            if api_port != 0 && api_port != preferred_port && ensure_free(preferred_port).is_ok() {
                Ok(preferred_port)
            } else {
                free_port()
            }
        };
        Ok(Self {
            api_port: free_port()?,
            // These are 10,000 above the servers' defaults, which a system-wide installation may
            // need.
            postgres_port: select_port(15_432)?,
            temporal_port: select_port(17_233)?,
            temporal_ui_port: select_port(18_233)?,
            simulator_port: select_port(14_242)?,
            smtp_port: select_port(11_025)?,
            inbox_port: select_port(18_025)?,
            stripe_secret_key: generate_token("sk_test_"),
            stripe_webhook_secret: generate_token("whsec_"),
        })
    }
}
