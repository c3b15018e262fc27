//! Response helpers, and the error type of every handler with its error page.

use std::str::FromStr;

use askama::Template;
use axum::{
    Extension,
    http::StatusCode,
    response::{Html, IntoResponse, Redirect, Response},
};
use roomnight_domain::types::DomainError;
use roomnight_ledger::Error;

use crate::{
    display,
    paths::{SIGN_IN, UNSENT_FORM, build_url},
};

pub(crate) type Result<T = Response> = std::result::Result<T, PageError>;

pub(crate) fn render(status: StatusCode, page: &impl Template) -> Result {
    Ok((status, Html(page.render()?)).into_response())
}

/// Returns the status of a form's page: 422 if it shows an `error`, and otherwise 200.
pub(crate) fn get_form_status(error: Option<&String>) -> StatusCode {
    if error.is_some() { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK }
}

pub(crate) fn redirect(path: &str) -> Result {
    Ok(Redirect::to(path).into_response())
}

/// Parses a path segment. If `text` is malformed, the error is that `resource` was not found.
pub(crate) fn parse_id<T: FromStr>(resource: &'static str, text: &str) -> Result<T> {
    text.parse().map_err(|_| DomainError::NotFound(resource).into())
}

/// A response extension with the error message of a 422 page.
#[derive(Clone)]
pub(crate) struct RejectedInput(pub String);

/// The kind of request that arrived without a valid session.
pub(crate) enum RequestKind {
    Page,
    Form,
    Upload,
}

pub(crate) enum PageError {
    SignedOut { path: String, request: RequestKind },
    Message(StatusCode, String),
}

impl PageError {
    fn internal(error: &dyn std::error::Error) -> Self {
        tracing::error!(%error, "console request failed with an internal error");
        let message = "Roomnight has a fault. Its log has the cause.";
        Self::Message(StatusCode::INTERNAL_SERVER_ERROR, message.into())
    }
}

impl From<DomainError> for PageError {
    fn from(error: DomainError) -> Self {
        let status = match error {
            DomainError::NotFound(_) => StatusCode::NOT_FOUND,
            DomainError::Forbidden(_) => StatusCode::FORBIDDEN,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        Self::Message(status, display::format_error(&error))
    }
}

impl From<Error> for PageError {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(error) => error.into(),
            Error::Overloaded(_) => {
                let message = format!("Nothing was done: {error}. Reload this page in a moment.");
                Self::Message(StatusCode::TOO_MANY_REQUESTS, message)
            }
            error if error.is_transient() => {
                tracing::warn!(%error, "console request failed with a transient ledger error");
                let message = "The ledger cannot be reached just now. Reload this page in a moment: \
                               nothing is done twice.";
                Self::Message(StatusCode::SERVICE_UNAVAILABLE, message.into())
            }
            error => Self::internal(&error),
        }
    }
}

impl From<askama::Error> for PageError {
    fn from(error: askama::Error) -> Self {
        Self::internal(&error)
    }
}

impl From<serde_json::Error> for PageError {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(&error)
    }
}

#[derive(Template)]
#[template(path = "error_page.html")]
struct ErrorPage<'a> {
    title: &'a str,
    message: &'a str,
}

impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        match self {
            Self::SignedOut { path, request } => {
                let location = |parameter| build_url(SIGN_IN, &[(parameter, &path)]);
                let redirect = match request {
                    RequestKind::Page => Redirect::to(&location("next")),
                    // After a 307 the browser posts the form again, so sign-in can preserve its
                    // fields.
                    RequestKind::Form => Redirect::temporary(&location(UNSENT_FORM)),
                    RequestKind::Upload => Redirect::to(&location(UNSENT_FORM)),
                };
                redirect.into_response()
            }
            Self::Message(status, message) => {
                let title = status.canonical_reason().unwrap_or_default();
                let page = ErrorPage { title, message: &message }.render();
                let retry = matches!(status.as_u16(), 429 | 503).then_some([("Retry-After", "1")]);
                let is_invalid = status == StatusCode::UNPROCESSABLE_ENTITY;
                let rejection = is_invalid.then_some(Extension(RejectedInput(message)));
                (status, retry, rejection, Html(page.unwrap_or_default())).into_response()
            }
        }
    }
}
