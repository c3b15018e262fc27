//! Routes for the booking link in a guest's e-mail.

use axum::{Json, extract::State};
use roomnight_domain::types::BookingId;
use roomnight_ledger::MailSettings;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{Result, Routes};
use crate::{
    App,
    extract::{Auth, Body, Path},
};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(put_mail_settings)).routes(routes!(verify_token))
}

/// Set the page that guests' e-mail links to
///
/// The setting applies to the bookings of this API key's principal.
#[utoipa::path(
    put, path = "/v1/mail-settings", tag = "Bookings", request_body = MailSettings,
    responses((status = 200, body = MailSettings))
)]
async fn put_mail_settings(
    State(app): State<App>,
    Auth(caller): Auth,
    Body(settings): Body<MailSettings>,
) -> Result<Json<MailSettings>> {
    app.ledger().outbox().put_mail_settings(&caller, &settings).await?;
    Ok(Json(settings))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct TokenVerificationRequest {
    /// The value of `{token}` in the link that was opened.
    token: String,
}

#[derive(Serialize, ToSchema)]
struct TokenVerification {
    valid: bool,
}

/// Verify the token of a mailed link
///
/// A token is valid until the booking's e-mail address is changed or erased.
#[utoipa::path(
    post, path = "/v1/bookings/{id}/token-verification", tag = "Bookings", params(("id" = BookingId, Path)),
    request_body = TokenVerificationRequest, responses((status = 200, body = TokenVerification))
)]
async fn verify_token(
    State(app): State<App>,
    Auth(caller): Auth,
    Path(id): Path<BookingId>,
    Body(request): Body<TokenVerificationRequest>,
) -> Result<Json<TokenVerification>> {
    let valid = app.ledger().outbox().verify_link_token(&caller, id, &request.token).await?;
    Ok(Json(TokenVerification { valid }))
}
