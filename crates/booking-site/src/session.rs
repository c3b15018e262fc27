//! The site's cookies: the guest's id, booking access tokens, and the flash message that follows a
//! redirect. All are `SameSite`, so a form on another site cannot act for the guest.

use axum::{
    extract::{FromRequestParts, Path, Query, Request, State},
    http::{Method, request::Parts},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::{
    CookieJar,
    cookie::{Cookie, SameSite},
};
use data_encoding::BASE64URL_NOPAD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{Api, Checkout, Problem, Result, responses::Booking, validate_path_segment};

const GUEST_COOKIE: &str = "demo_guest";
const TOKEN_COOKIE: &str = "demo_token";
const FLASH_COOKIE: &str = "demo_flash";

/// This site's id for the guest, which it sends to Roomnight as `guest_ref`. Every GET has one.
#[derive(Clone, Copy)]
pub(crate) struct GuestRef(pub Uuid);

/// The error message and the input of a rejected form, for the page that the redirect leads to.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Flash {
    pub message: Option<String>,
    pub name: Option<String>,
    pub email: Option<String>,
    pub card: Option<String>,
}

impl Flash {
    pub fn from_problem(problem: &Problem) -> Self {
        Self { message: Some(problem.describe_for_guest()), ..Self::default() }
    }

    pub fn redirect_to(&self, url: &str) -> Response {
        let value = BASE64URL_NOPAD.encode(json!(self).to_string().as_bytes());
        let path = url.split_once('?').map_or(url, |(path, _)| path);
        (CookieJar::new().add(create_cookie(FLASH_COOKIE, value, path)), Redirect::to(url))
            .into_response()
    }

    fn decode(cookie: &Cookie) -> Option<Self> {
        serde_json::from_slice(&BASE64URL_NOPAD.decode(cookie.value().as_bytes()).ok()?).ok()
    }
}

fn create_cookie(name: &'static str, value: String, path: &str) -> Cookie<'static> {
    Cookie::build((name, value))
        .path(path.to_owned())
        .http_only(true)
        .same_site(SameSite::Lax)
        .build()
}

/// Adds a [`GuestRef`] and a [`Flash`], which is shown once, to each GET request. A cross-site POST
/// arrives without cookies, and must not replace them.
pub(crate) async fn manage_cookies(
    mut cookies: CookieJar,
    mut request: Request,
    next: Next,
) -> Response {
    let mut guest_ref = cookies.get(GUEST_COOKIE).and_then(|cookie| cookie.value().parse().ok());
    if request.method() != Method::POST {
        let id: &Uuid = guest_ref.get_or_insert_with(Uuid::new_v4);
        let flash = cookies.get(FLASH_COOKIE).and_then(Flash::decode);
        request.extensions_mut().insert(flash.unwrap_or_default());
        cookies = cookies
            .add(create_cookie(GUEST_COOKIE, id.to_string(), "/demo"))
            .remove(create_cookie(FLASH_COOKIE, String::new(), request.uri().path()));
    }
    if let Some(guest_ref) = guest_ref {
        request.extensions_mut().insert(GuestRef(guest_ref));
    }
    (cookies, next.run(request).await).into_response()
}

/// Extracts the booking in the path, if this browser created it or has opened its mailed link. The
/// site must check this, because its API key can read every guest's bookings.
pub(crate) struct AuthorizedBooking(pub Booking);

impl FromRequestParts<Checkout> for AuthorizedBooking {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, site: &Checkout) -> Result<Self> {
        let path = Path::<String>::from_request_parts(parts, site).await;
        let Path(id) = path.map_err(|_| Problem::not_found())?;
        let booking: Booking =
            site.api.get(&format!("bookings/{}", validate_path_segment(&id)?)).await?;
        let guest_ref = parts.extensions.get().map(|GuestRef(id)| id.to_string());
        let is_allowed = match CookieJar::from_headers(&parts.headers).get(TOKEN_COOKIE) {
            _ if guest_ref.is_some() && guest_ref == booking.guest_ref => true,
            Some(token) => verify_token(&site.api, &id, token.value()).await?,
            None => false,
        };
        is_allowed.then_some(Self(booking)).ok_or_else(Problem::not_found)
    }
}

async fn verify_token(api: &Api, booking_id: &str, token: &str) -> Result<bool> {
    let path = format!("bookings/{}/token-verification", validate_path_segment(booking_id)?);
    let response: Value = api.send_json(Method::POST, &path, json!({"token": token})).await?;
    Ok(response["valid"] == true)
}

#[derive(Deserialize)]
pub(crate) struct MailedLink {
    #[serde(default)]
    token: String,
}

/// Moves the token from the URL into a cookie that is sent for this booking's pages only.
pub(crate) async fn open_mailed_link(
    State(Checkout { api, .. }): State<Checkout>,
    Path(id): Path<String>,
    Query(MailedLink { token }): Query<MailedLink>,
) -> Result {
    let (path, mut cookies) =
        (format!("/demo/bookings/{}", validate_path_segment(&id)?), CookieJar::new());
    if verify_token(&api, &id, &token).await? {
        cookies = cookies.add(create_cookie(TOKEN_COOKIE, token, &path));
    }
    Ok((cookies, Redirect::to(&path)).into_response())
}
