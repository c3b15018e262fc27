//! The inbox's HTTP routes: an HTML page, a JSON list and each mail's files.

use askama::Template;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header::CONTENT_TYPE};
use axum::response::{Html, IntoResponse};
use axum::{Json, Router, routing::get};

use super::{Mail, MailStore};

#[derive(Template)]
#[template(path = "inbox.html")]
struct InboxPage {
    mails: Vec<Mail>,
}

pub fn build_router(mails: MailStore) -> Router {
    Router::new()
        .route("/", get(show_inbox))
        .route("/mails", get(async |State(mails)| Json(list_newest_first(&mails))))
        .route("/mails/{number}/{file}", get(get_mail_file))
        .with_state(mails)
}

fn list_newest_first(mails: &MailStore) -> Vec<Mail> {
    mails.lock().iter().rev().cloned().collect()
}

async fn show_inbox(State(mails): State<MailStore>) -> Result<Html<String>, StatusCode> {
    let page = InboxPage { mails: list_newest_first(&mails) }.render();
    page.map(Html).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}

async fn get_mail_file(
    State(mails): State<MailStore>,
    Path((number, name)): Path<(usize, String)>,
) -> Result<impl IntoResponse, StatusCode> {
    let mail = mails.lock().iter().find(|mail| mail.number == number).cloned();
    match (name.as_str(), mail) {
        ("source", Some(mail)) => Ok(([(CONTENT_TYPE, "text/plain; charset=utf-8")], mail.source)),
        ("stay.ics", Some(Mail { calendar: Some(calendar), .. })) => {
            Ok(([(CONTENT_TYPE, "text/calendar; charset=utf-8")], calendar))
        }
        _ => Err(StatusCode::NOT_FOUND),
    }
}
