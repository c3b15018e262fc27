//! The simulated issuer's 3-D Secure page.

use std::sync::Arc;

use askama::Template;
use axum::Form;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use serde::Deserialize;

use crate::Provider;
use crate::account::{Account, Purpose};
use crate::error::ApiError;
use crate::objects::{IntentStatus, Payment, Setup};

#[derive(Template)]
#[template(path = "challenge.html")]
struct ChallengePage<'a> {
    id: &'a str,
    status: IntentStatus,
}

#[derive(Deserialize)]
pub struct ChallengeForm {
    outcome: Outcome,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Approve,
    Deny,
}

pub async fn show_challenge(
    State(provider): State<Arc<Provider>>,
    Path(id): Path<String>,
) -> Result<Html<String>, ApiError> {
    let render = if is_setup_intent(&id) { render_page::<Setup> } else { render_page::<Payment> };
    provider.transact(|account| render(account, &id))?
}

pub async fn submit_challenge(
    State(provider): State<Arc<Provider>>,
    Path(id): Path<String>,
    Form(form): Form<ChallengeForm>,
) -> Result<Response, ApiError> {
    let complete = if is_setup_intent(&id) {
        complete_challenge::<Setup>
    } else {
        complete_challenge::<Payment>
    };
    provider.transact(|account| complete(account, &id, form.outcome))?
}

fn is_setup_intent(id: &str) -> bool {
    id.starts_with(Setup::ID_PREFIX)
}

fn complete_challenge<P: Purpose>(
    account: &mut Account,
    id: &str,
    outcome: Outcome,
) -> Result<Response, ApiError> {
    let Some(action) = P::get_table(account).get(id)?.next_action else {
        return Ok((StatusCode::CONFLICT, render_page::<P>(account, id)?).into_response());
    };
    // The guest is redirected on failure too. The merchant reads the failure from the intent.
    let _ = account.complete_challenge::<P>(id, outcome == Outcome::Approve);
    Ok(match action.redirect_to_url.return_url {
        Some(return_url) => Redirect::to(&return_url).into_response(),
        None => render_page::<P>(account, id)?.into_response(),
    })
}

fn render_page<P: Purpose>(account: &Account, id: &str) -> Result<Html<String>, ApiError> {
    let status = P::get_table(account).get(id)?.status;
    let html = ChallengePage { id, status }.render();
    html.map(Html).map_err(|_| ApiError::internal())
}
