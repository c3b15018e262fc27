//! Request extractors. Each rejects invalid input with a `Problem` that names the field.

use std::{fmt::Display, str::FromStr, time::Duration};

use axum::{
    RequestExt,
    body::{Bytes, to_bytes},
    extract::{FromRequest, FromRequestParts, RawPathParams, Request},
    http::{Method, StatusCode, header, request::Parts},
};
use roomnight_domain::types::{Caller, DomainError, ParseError, Permission};
use roomnight_starter::Call;
use serde::de::DeserializeOwned;
use utoipa::IntoParams;

use crate::{App, body_meter::reject_as_too_large, named_fields::NamedFields, problem::Problem};

pub(crate) const MIB: usize = 1 << 20;
const MAX_WAIT: Duration = Duration::from_secs(60);

/// The authenticated caller.
pub(crate) struct Auth(pub Caller);

impl FromRequestParts<App> for Auth {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let reject = |detail| Problem::new(StatusCode::UNAUTHORIZED, "UNAUTHENTICATED", detail);
        let credentials = parts
            .headers
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '));
        let (_, key) = credentials
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Bearer"))
            .ok_or_else(|| reject("send an API key as `Authorization: Bearer KEY`"))?;
        let principal = app.ledger().authenticate(key.trim()).await?;
        let principal =
            principal.ok_or_else(|| reject("this API key is unknown or has been revoked"))?;
        app.rate_limits.check_request(&principal, parts.uri.path() == "/v1/search")?;
        let caller = Caller { principal, person: parse_header(parts, "Roomnight-Actor")? };
        // `RawBody` reads this extension, to authorize the caller before it reads the body.
        parts.extensions.insert(caller.clone());
        Ok(Self(caller))
    }
}

/// An authenticated caller with an idempotency key, which every request that changes inventory or
/// moves money needs.
pub(crate) struct Command(pub Call);

/// The headers of a [`Command`], for the OpenAPI document.
#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
#[expect(dead_code, reason = "only its description is used")]
pub(crate) struct CommandHeaders {
    /// A unique key that you choose for this request. Repeating the request with the same key and
    /// body has no further effect.
    #[param(rename = "Idempotency-Key", min_length = 1, max_length = 255)]
    key: String,
    /// `wait=N` waits up to N seconds for the outcome. The default is 10.
    #[param(rename = "Prefer", nullable = false)]
    prefer: Option<String>,
    /// The person to record in the booking's history, in addition to the API key's principal.
    #[param(rename = "Roomnight-Actor", nullable = false)]
    actor: Option<String>,
}

impl FromRequestParts<App> for Command {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let Auth(caller) = Auth::from_request_parts(parts, app).await?;
        let key = parse_header(parts, "Idempotency-Key")?.ok_or_else(|| {
            let detail = "send an Idempotency-Key header, so that this request is safe to repeat";
            Problem::new(StatusCode::BAD_REQUEST, "IDEMPOTENCY_KEY_REQUIRED", detail)
        })?;
        // RFC 7240: a preference that is not understood is ignored.
        let preferences =
            parts.headers.get_all("Prefer").iter().filter_map(|value| value.to_str().ok());
        let wait = preferences
            .flat_map(|list| list.split(','))
            .find_map(|item| item.trim().strip_prefix("wait=")?.parse().ok());
        let wait = wait.map_or(Call::DEFAULT_WAIT, Duration::from_secs).min(MAX_WAIT);
        Ok(Self(Call { caller, key, wait }))
    }
}

fn parse_header<T: FromStr<Err = ParseError>>(
    parts: &Parts,
    name: &str,
) -> Result<Option<T>, Problem> {
    let Some(value) = parts.headers.get(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let malformed =
        |reason: &dyn Display| Problem::malformed(format!("the {name} header {reason}"));
    let text = str::from_utf8(value.as_bytes()).map_err(|_| malformed(&"must be UTF-8"))?;
    text.parse().map(Some).map_err(|error| malformed(&error))
}

pub(crate) struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<App> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        match axum::extract::Path::from_request_parts(parts, app).await {
            Ok(path) => Ok(Self(path.0)),
            Err(error) if parts.method == Method::PUT => {
                Err(DomainError::invalid("code", error.body_text()).into())
            }
            Err(error) => Err(Problem::new(StatusCode::NOT_FOUND, "NOT_FOUND", error.body_text())),
        }
    }
}

pub(crate) struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<App> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self, Problem> {
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs))
            .map(Self)
            .map_err(|error| convert_serde_error(&error))
    }
}

/// A body of at most `LIMIT` bytes. It is read only if the caller has access to the route's hotel.
/// A `LIMIT` above the default also requires the permission to configure that hotel.
pub(crate) struct RawBody<const LIMIT: usize = MIB>(pub Bytes);

impl<const LIMIT: usize> FromRequest<App> for RawBody<LIMIT> {
    type Rejection = Problem;

    async fn from_request(mut request: Request, _: &App) -> Result<Self, Problem> {
        let parameters = request.extract_parts::<RawPathParams>().await.ok();
        if let Some(caller) = request.extensions().get::<Caller>() {
            if LIMIT > MIB {
                caller.require_permission(Permission::Configure)?;
            }
            let hotel = parameters.iter().flatten().find(|(name, _)| *name == "hotel");
            if let Some(hotel) = hotel.and_then(|(_, code)| code.parse().ok()) {
                caller.require_hotel(&hotel)?;
            }
        }
        let declared_length = request.headers().get(header::CONTENT_LENGTH);
        let declared_length = declared_length.and_then(|value| value.to_str().ok()?.parse().ok());
        if declared_length.is_some_and(|length: u64| length > LIMIT as u64) {
            return Err(reject_as_too_large(LIMIT));
        }
        // If reading fails for a reason other than `LIMIT`, `BodyMeter` replaces the response.
        let body = to_bytes(request.into_body(), LIMIT).await;
        body.map(Self).map_err(|_| reject_as_too_large(LIMIT))
    }
}

/// A JSON object. An empty body counts as `{}`.
pub(crate) struct Body<T, const LIMIT: usize = MIB>(pub T);

impl<T: DeserializeOwned, const LIMIT: usize> FromRequest<App> for Body<T, LIMIT> {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &App) -> Result<Self, Problem> {
        let RawBody(bytes) = RawBody::<LIMIT>::from_request(request, app).await?;
        let text = match bytes.trim_ascii() {
            [] => b"{}",
            object @ [b'{', ..] => object,
            _ => return Err(Problem::malformed("the body must be a JSON object")),
        };
        let not_json =
            |error: &dyn Display| Problem::malformed(format!("the body is not JSON: {error}"));
        let mut json = serde_json::Deserializer::from_slice(text);
        match serde_path_to_error::deserialize(NamedFields(&mut json)) {
            Ok(value) => json.end().map(|()| Self(value)).map_err(|error| not_json(&error)),
            // serde_json can report valid JSON of the wrong shape as a syntax error, so the syntax
            // is checked separately.
            Err(error) => Err(match serde_json::from_slice::<serde::de::IgnoredAny>(text) {
                Ok(_) => convert_serde_error(&error),
                Err(syntax) => not_json(&syntax),
            }),
        }
    }
}

fn convert_serde_error(error: &serde_path_to_error::Error<impl Display>) -> Problem {
    let (path, message) = (error.path().to_string(), error.inner().to_string());
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    DomainError::from_serde_error(&path, message, reword_mismatch).into()
}

/// Rewords a type or value mismatch. Serde's `message` names Rust types and quotes the value, which
/// may be personal data or a megabyte long.
fn reword_mismatch(message: &str) -> String {
    let is_mismatch = message.starts_with("invalid type") || message.starts_with("invalid value");
    let Some((_, expected)) = message.rsplit_once(", expected ").filter(|_| is_mismatch) else {
        return message.into();
    };
    let expected = match expected {
        "u8" | "u16" | "u32" | "i32" | "i64" => "a whole number, within its range",
        "f64" => "a number",
        "a sequence" => "a list",
        _ if expected.contains("struct ") || expected.contains("enum ") => "an object",
        _ => expected,
    };
    format!("must be {expected}")
}
