//! The liveness and readiness endpoints.

use std::time::Duration;

use axum::{Router, extract::State, http::StatusCode, routing::get};
use roomnight_ledger::Ledger;

use crate::problem::Problem;

const LIVENESS_PATH: &str = "/healthz";
const READINESS_PATH: &str = "/readyz";
pub(crate) const ROUTES: [&str; 2] = [LIVENESS_PATH, READINESS_PATH];
const READINESS_TIMEOUT: Duration = Duration::from_secs(3);

/// Creates the routes of both probes. Liveness does not check the database, because restarting this
/// process would not fix a database outage.
pub fn probes(ledger: Ledger) -> Router {
    Router::new()
        .route(LIVENESS_PATH, get(StatusCode::OK))
        .route(READINESS_PATH, get(check_readiness))
        .with_state(ledger)
}

/// Checks the ledger only. While Temporal is down, requests are still recorded and finish later.
async fn check_readiness(State(ledger): State<Ledger>) -> Result<StatusCode, Problem> {
    let check = async { tokio::time::timeout(READINESS_TIMEOUT, ledger.check_readiness()).await? };
    check.await.map(|()| StatusCode::OK).map_err(|error| Problem::unavailable(&error))
}
