//! Production concerns: settings, connections, metrics, traces, overload, access and upgrades.

mod access_fixture;
mod access_to_api;
mod access_to_console;
mod connections;
mod database_faults;
mod observability;
mod overload;
mod principals;
mod query_plans;
mod request_bodies;
mod settings;
mod unreadable;
mod upgrade;
mod worker_faults;
mod worker_recycling;

use std::{fs, path::Path, process::Command};

use roomnight_local_services::free_port;
use serde_json::Value;
use sqlx::{Connection, PgConnection};
use tempfile::NamedTempFile;

pub use self::overload::lock_nights;
use crate::{booking::spawn_server, support::*};

fn read_project_file(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn find_free_address() -> String {
    format!("127.0.0.1:{}", free_port().unwrap())
}
