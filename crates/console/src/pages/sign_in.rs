//! The pages to sign in, sign out and change a password.

use askama::Template;
use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
    response::IntoResponse,
    routing::{get, post},
};
use roomnight_ledger::{Password, SignInResult};
use secrecy::ExposeSecret;
use uuid::Uuid;

use crate::{
    auth::{AuthenticatedForm, CsrfForm, SessionToken, StaffSession},
    display,
    fields::Fields,
    layout::Layout,
    paths::{HOME, SIGN_IN, UNSENT_FORM},
    response::{Result, redirect, render},
    state::{Console, Routes},
};

/// The field that carries the fields of the `UNSENT_FORM` through sign-in, URL-encoded.
const UNSENT_FIELDS: &str = "unsent_fields";
const SIGN_OUT: &str = "/console/sign-out";
const ACCOUNT: &str = "/console/account";
const THROTTLED: (StatusCode, &str) =
    (StatusCode::TOO_MANY_REQUESTS, "Too many tries. Wait five minutes, then try again.");

pub(crate) fn routes() -> Routes {
    Routes::new()
        .route(SIGN_IN, get(show_sign_in).post(sign_in))
        .route(SIGN_OUT, post(sign_out))
        .route(ACCOUNT, get(show_account).post(change_password))
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage<'a> {
    csrf: &'a str,
    fields: &'a Fields,
    error: Option<&'a str>,
}

#[derive(Template)]
#[template(path = "resume.html")]
struct ResumePage<'a> {
    path: &'a str,
    fields: Fields,
}

async fn show_sign_in(headers: HeaderMap, query: Fields) -> Result {
    render_sign_in(headers, &query, None)
}

/// `unsent_fields` are the fields of the `UNSENT_FORM` in `query`, if the browser reposted them.
fn render_sign_in(headers: HeaderMap, query: &Fields, unsent_fields: Option<Fields>) -> Result {
    let mut fields = query.without(UNSENT_FIELDS);
    match query.get_text(UNSENT_FORM) {
        SIGN_OUT => fields = fields.without(UNSENT_FORM),
        // This form's fields are passwords, which must not be written into a page.
        ACCOUNT => fields.set("next", ACCOUNT),
        _ => {
            let encoded = unsent_fields.map(|it| it.without("csrf").encode());
            fields.set(UNSENT_FIELDS, &encoded.unwrap_or_default());
        }
    }
    let page = |token: &SessionToken| {
        render(
            StatusCode::OK,
            &SignInPage { csrf: &token.compute_csrf_token(), fields: &fields, error: None },
        )
    };
    if let Some(token) = SessionToken::from_headers(&headers) {
        return page(&token);
    }
    let token = SessionToken(Uuid::new_v4().to_string());
    Ok((token.create_cookie(&headers), page(&token)?).into_response())
}

async fn sign_in(
    State(console): State<Console>,
    headers: HeaderMap,
    query: Fields,
    form: Result<CsrfForm>,
) -> Result {
    if !query.get_text(UNSENT_FORM).is_empty() {
        return render_sign_in(headers, &query, form.ok().map(|CsrfForm(fields)| fields));
    }
    let CsrfForm(fields) = form?;
    let result = match fields.parse_required("email") {
        Ok(email) => console.ledger().auth().sign_in(&email, fields.get_text("password")).await?,
        Err(_) => SignInResult::Rejected,
    };
    let (status, error) = match result {
        SignInResult::Accepted(token) => {
            if let Some(previous_token) = SessionToken::from_headers(&headers) {
                console.ledger().auth().sign_out(&previous_token.0).await?;
            }
            let token = SessionToken(token.expose_secret().into());
            return Ok(
                (token.create_cookie(&headers), resume_request(&token, &fields)?).into_response()
            );
        }
        SignInResult::Rejected => {
            (StatusCode::UNPROCESSABLE_ENTITY, "That e-mail address or password is wrong.")
        }
        SignInResult::Throttled => THROTTLED,
    };
    render(
        status,
        &SignInPage { csrf: fields.get_text("csrf"), fields: &fields, error: Some(error) },
    )
}

/// Redirects to the requested page, or renders a page that offers to resubmit the unsent form.
fn resume_request(token: &SessionToken, sign_in: &Fields) -> Result {
    let is_console_path =
        |path: &str| path.starts_with(HOME) && path.bytes().all(|it| it.is_ascii_graphic());
    let (path, next) = (sign_in.get_text(UNSENT_FORM), sign_in.get_text("next"));
    let mut fields = Fields::decode(sign_in.get_text(UNSENT_FIELDS).as_bytes());
    if fields.0.is_empty() || !is_console_path(path) {
        return redirect(if is_console_path(next) { next } else { HOME });
    }
    fields.set("csrf", &token.compute_csrf_token());
    if fields.get_text("step") == "confirm" {
        fields.set("step", "preview");
    }
    render(StatusCode::OK, &ResumePage { path, fields })
}

async fn sign_out(
    State(console): State<Console>,
    AuthenticatedForm(session, _): AuthenticatedForm,
) -> Result {
    console.ledger().auth().sign_out(&session.token.0).await?;
    redirect(SIGN_IN)
}

#[derive(Template)]
#[template(path = "account.html")]
struct AccountPage<'a> {
    layout: Layout,
    session: &'a StaffSession,
    error: Option<&'a str>,
}

async fn show_account(State(console): State<Console>, session: StaffSession) -> Result {
    let layout = console.load_layout(&session, "account").await?;
    render(StatusCode::OK, &AccountPage { layout, session: &session, error: None })
}

async fn change_password(
    State(console): State<Console>,
    AuthenticatedForm(session, fields): AuthenticatedForm,
) -> Result {
    let reject = |error: String| (StatusCode::UNPROCESSABLE_ENTITY, error);
    let (status, error) = match fields.get_text("new").parse::<Password>() {
        Err(error) => reject(display::capitalize(&format!("{error}."))),
        Ok(_) if fields.get_text("new") != fields.get_text("again") => {
            reject("The two new passwords differ.".into())
        }
        Ok(new) => {
            match console
                .ledger()
                .auth()
                .sign_in(&session.email, fields.get_text("current"))
                .await?
            {
                SignInResult::Accepted(_) => {
                    console.ledger().auth().set_password(&session.email, &new).await?;
                    return redirect(&format!("{SIGN_IN}?changed=yes"));
                }
                SignInResult::Rejected => reject("The current password is wrong.".into()),
                SignInResult::Throttled => (THROTTLED.0, THROTTLED.1.into()),
            }
        }
    };
    let layout = console.load_layout(&session, "account").await?;
    render(status, &AccountPage { layout, session: &session, error: Some(&error) })
}
