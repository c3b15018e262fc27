//! JSON downloads of a booking's history and of its workflow runs.

use axum::{
    extract::{Path, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use roomnight_domain::types::DomainError;

use crate::{
    auth::StaffSession,
    response::{PageError, Result, parse_id},
    state::{Console, Routes},
};

pub(crate) fn routes() -> Routes {
    Routes::new()
        .route("/console/bookings/{id}/history.json", get(download_history))
        .route("/console/bookings/{id}/runs/{run_id}", get(download_run))
}

async fn download_history(
    State(console): State<Console>,
    session: StaffSession,
    Path(id): Path<String>,
) -> Result {
    let history = roomnight_timeline::load_history(
        &console.starter,
        &session.caller,
        parse_id("booking", &id)?,
    )
    .await?;
    Ok(build_attachment(&id, serde_json::to_vec_pretty(&history)?))
}

async fn download_run(
    State(console): State<Console>,
    session: StaffSession,
    Path((id, run_id)): Path<(String, String)>,
) -> Result {
    let booking = console.ledger().get_booking(&session.caller, parse_id("booking", &id)?).await?;
    let json = roomnight_timeline::export_run_json(&console.starter, &booking, &run_id).await;
    let json = json
        .map_err(|error| PageError::Message(StatusCode::SERVICE_UNAVAILABLE, error.to_string()))?;
    Ok(build_attachment(&run_id, json.ok_or(DomainError::NotFound("workflow run"))?))
}

fn build_attachment(name: &str, json: Vec<u8>) -> Response {
    let disposition = format!("attachment; filename=\"{name}.json\"");
    (
        [(header::CONTENT_TYPE, "application/json"), (header::CONTENT_DISPOSITION, &disposition)],
        json,
    )
        .into_response()
}
