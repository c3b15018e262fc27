//! Extractors for the staff session and for CSRF-protected forms.

use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, OriginalUri, Request},
    http::{HeaderMap, Method, StatusCode, header, request::Parts},
};
use axum_extra::extract::{
    CookieJar,
    cookie::{Cookie, SameSite},
};
use hmac::{Hmac, KeyInit, Mac};
use multer::{Constraints, Multipart, SizeLimit};
use roomnight_domain::types::{Caller, Email, Permission};
use roomnight_imports::MAX_FILE_BYTES;
use roomnight_ledger::Session;
use sha2::Sha256;

use crate::{
    fields::Fields,
    paths::HOME,
    response::{PageError, RequestKind, Result},
    state::Console,
};

const SESSION_COOKIE: &str = "roomnight_session";

/// The secret in the session cookie. Before sign-in it is a random value that matches no session.
#[derive(Clone)]
pub(crate) struct SessionToken(pub String);

impl SessionToken {
    pub fn from_headers(headers: &HeaderMap) -> Option<Self> {
        CookieJar::from_headers(headers)
            .get(SESSION_COOKIE)
            .map(|cookie| Self(cookie.value().into()))
    }

    /// Creates the cookie. It is `Secure` if the `Origin` header in `request_headers` is HTTPS,
    /// which also works behind a proxy that terminates TLS.
    pub fn create_cookie(&self, request_headers: &HeaderMap) -> CookieJar {
        let origin = request_headers.get(header::ORIGIN).and_then(|origin| origin.to_str().ok());
        let cookie = Cookie::build((SESSION_COOKIE, self.0.clone()))
            .path(HOME)
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(origin.is_some_and(|origin| origin.starts_with("https:")));
        CookieJar::new().add(cookie)
    }

    /// Computes the CSRF token that each form carries. Another site can make the browser send the
    /// cookie, but cannot compute this value.
    pub fn compute_csrf_token(&self) -> String {
        self.create_mac().map(|mac| hex::encode(mac.finalize().into_bytes())).unwrap_or_default()
    }

    fn verify_csrf_token(&self, csrf: &str) -> bool {
        self.create_mac()
            .zip(hex::decode(csrf).ok())
            .is_some_and(|(mac, tag)| mac.verify_slice(&tag).is_ok())
    }

    fn create_mac(&self) -> Option<Hmac<Sha256>> {
        Some(Hmac::<Sha256>::new_from_slice(self.0.as_bytes()).ok()?.chain_update("csrf"))
    }
}

/// The signed-in member of staff. Extracting it redirects to sign-in if there is no session.
#[derive(Clone)]
pub(crate) struct StaffSession {
    pub caller: Caller,
    pub email: Email,
    pub token: SessionToken,
}

impl FromRequestParts<Console> for StaffSession {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, console: &Console) -> Result<Self> {
        let uri = parts.extensions.get().map_or(&parts.uri, |OriginalUri(original)| original);
        let unauthenticated = || {
            let path = uri.path_and_query().map(ToString::to_string).unwrap_or_default();
            let request = match parts.headers.get(header::CONTENT_TYPE) {
                _ if parts.method != Method::POST => RequestKind::Page,
                Some(kind) if kind == "application/x-www-form-urlencoded" => RequestKind::Form,
                _ => RequestKind::Upload,
            };
            PageError::SignedOut { path, request }
        };
        let token = SessionToken::from_headers(&parts.headers).ok_or_else(unauthenticated)?;
        let Session { email, caller } =
            console.ledger().auth().find_session(&token.0).await?.ok_or_else(unauthenticated)?;
        Ok(Self { caller, email, token })
    }
}

/// A submitted form that has passed the CSRF check.
pub(crate) struct CsrfForm(pub Fields);

impl FromRequest<Console> for CsrfForm {
    type Rejection = PageError;

    async fn from_request(request: Request, console: &Console) -> Result<Self> {
        let headers = request.headers().clone();
        let body = Bytes::from_request(request, console).await;
        let fields = Fields::decode(
            &body.map_err(|error| PageError::Message(error.status(), error.body_text()))?,
        );
        check_csrf(&headers, &fields).map(|()| Self(fields))
    }
}

fn check_csrf(headers: &HeaderMap, fields: &Fields) -> Result<()> {
    // A sibling subdomain can set the cookie to a value that it knows, but cannot forge this
    // header.
    let site = headers.get("Sec-Fetch-Site");
    let is_cross_site = site.is_some_and(|site| site == "cross-site" || site == "same-site");
    if is_cross_site
        || !SessionToken::from_headers(headers)
            .is_some_and(|token| token.verify_csrf_token(fields.get_text("csrf")))
    {
        let message = "This form is out of date or came from another site, so nothing was done. \
                       Go back, reload the page and try again.";
        return Err(PageError::Message(StatusCode::FORBIDDEN, message.into()));
    }
    Ok(())
}

/// A multipart form that has passed the CSRF check, and the content of its `file` field. The body
/// is read only if the session has the permission to configure hotels.
pub(crate) struct Upload(pub Fields, pub Vec<u8>);

impl FromRequest<Console> for Upload {
    type Rejection = PageError;

    async fn from_request(request: Request, console: &Console) -> Result<Self> {
        const MAX_FIELD_BYTES: usize = 64 << 10;
        let (mut head, body) = request.into_parts();
        StaffSession::from_request_parts(&mut head, console)
            .await?
            .caller
            .require_permission(Permission::Configure)?;
        let headers = head.headers;
        let read = async {
            let kind = headers.get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
            let limit = SizeLimit::new().whole_stream((MAX_FILE_BYTES + MAX_FIELD_BYTES) as u64);
            let mut parts = Multipart::with_constraints(
                body.into_data_stream(),
                multer::parse_boundary(kind.unwrap_or_default())?,
                Constraints::new().size_limit(limit),
            );
            let (mut fields, mut file) = (Vec::new(), Vec::new());
            while let Some(part) = parts.next_field().await? {
                match part.name().unwrap_or_default().to_owned() {
                    name if name == "file" => file = part.bytes().await?.into(),
                    name => fields.push((name, part.text().await?)),
                }
            }
            Ok(Self(Fields(fields), file))
        };
        let upload: Self = read.await.map_err(|error| match error {
            multer::Error::StreamSizeExceeded { .. } => {
                let message = format!("A file may have at most {} MiB.", MAX_FILE_BYTES >> 20);
                PageError::Message(StatusCode::PAYLOAD_TOO_LARGE, message)
            }
            error => {
                PageError::Message(StatusCode::BAD_REQUEST, format!("The upload failed: {error}."))
            }
        })?;
        check_csrf(&headers, &upload.0).map(|()| upload)
    }
}

/// For a handler of both GET and POST: the CSRF-checked form, or `None` unless the method is POST.
pub(crate) struct OptionalForm(pub Option<Fields>);

impl FromRequest<Console> for OptionalForm {
    type Rejection = PageError;

    async fn from_request(request: Request, console: &Console) -> Result<Self> {
        if request.method() != Method::POST {
            return Ok(Self(None));
        }
        Ok(Self(Some(CsrfForm::from_request(request, console).await?.0)))
    }
}

/// A staff session, and a form that has passed the CSRF check.
pub(crate) struct AuthenticatedForm(pub StaffSession, pub Fields);

impl FromRequest<Console> for AuthenticatedForm {
    type Rejection = PageError;

    async fn from_request(request: Request, console: &Console) -> Result<Self> {
        let (mut parts, body) = request.into_parts();
        let session = StaffSession::from_request_parts(&mut parts, console).await?;
        let CsrfForm(fields) =
            CsrfForm::from_request(Request::from_parts(parts, body), console).await?;
        Ok(Self(session, fields))
    }
}
