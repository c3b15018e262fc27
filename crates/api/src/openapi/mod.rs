//! The OpenAPI document, generated from the handlers, and a page to browse it.
//!
//! Each handler declares its success responses. Its error responses are derived here, from its
//! parameters and operation id.

mod schema_fixes;

use axum::{Router, http::StatusCode};
use utoipa::{
    OpenApi,
    openapi::{
        self, Content, Header, Ref, RefOr, ResponseBuilder,
        path::{Operation, ParameterIn},
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::{
    App,
    problem::{MEDIA_TYPE, Problem},
};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Roomnight",
        description = "Hotel bookings. Amounts are integers in the currency's minor unit, dates are in the hotel's time zone, and `check_out` is exclusive. Any request may carry a `Roomnight-Actor` header, which records a person in the booking's history, in addition to the API key's principal."
    ),
    security(("api_key" = [])),
    components(schemas(Problem))
)]
pub(crate) struct ApiDocument;

pub(crate) fn create_docs_router(mut document: openapi::OpenApi) -> Router<App> {
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("api_key", bearer);

    for path in document.paths.paths.values_mut() {
        let operations =
            [&mut path.get, &mut path.put, &mut path.post, &mut path.patch, &mut path.delete];
        operations.into_iter().flatten().for_each(complete_responses);
    }
    let mut document = serde_json::json!(document);
    schema_fixes::fix_schemas(&mut document);
    // Disable the validator, which would send the document's URL to a third-party site.
    let config = Config::default().validator_url("none");
    SwaggerUi::new("/docs").external_url_unchecked("/openapi.json", document).config(config).into()
}

fn complete_responses(operation: &mut Operation) {
    for (status, codes) in list_problems(operation) {
        let problem = ResponseBuilder::new()
            .description(codes)
            .content(MEDIA_TYPE, Content::new(Some(Ref::from_schema_name("Problem"))));
        operation.responses.responses.insert(status.to_string(), problem.build().into());
    }
    let is_command = is_command(operation);
    for (status, response) in &mut operation.responses.responses {
        let (RefOr::T(response), Ok(status)) = (response, status.parse::<StatusCode>()) else {
            continue;
        };
        if response.description.is_empty() {
            response.description = status.canonical_reason().unwrap_or_default().into();
        }
        let is_outcome = status.is_success() || matches!(status.as_u16(), 402 | 409 | 410);
        let headers = [
            (is_command && is_outcome, "Idempotent-Replayed", "`true` if the key was used before"),
            (status == StatusCode::ACCEPTED, "Location", "The operation to poll"),
            (status == StatusCode::UNAUTHORIZED, "WWW-Authenticate", "`Bearer`"),
            (matches!(status.as_u16(), 429 | 503), "Retry-After", "Seconds to wait"),
        ];
        for (_, name, description) in headers.into_iter().filter(|(is_sent, ..)| *is_sent) {
            let mut header = Header::default();
            header.description = Some(description.into());
            response.headers.insert(name.into(), header.into());
        }
    }
}

/// Returns each error status that `operation` can respond with, and its codes.
fn list_problems(operation: &Operation) -> Vec<(u16, String)> {
    let is_one_of =
        |ids: &[&str]| operation.operation_id.as_deref().is_some_and(|id| ids.contains(&id));
    let has_parameter_in =
        |location| iter_parameters(operation).any(|parameter| parameter.parameter_in == location);
    let (has_key, is_command) = (operation.security.is_none(), is_command(operation));
    let has_body = operation.request_body.is_some() || is_command;
    let (pays, holds) =
        (is_one_of(&["book", "modify", "pay_balance"]), is_one_of(&["hold", "book", "modify"]));
    let is_edit = is_one_of(&["release", "leave_waitlist", "unassign_rooms", "erase_booking"]);
    let recalculates_inventory = is_one_of(&[
        "update_inventory",
        "put_room_type",
        "put_allotment",
        "put_room_group",
        "delete_room_group",
    ]);
    let codes = [
        (400, "MALFORMED_REQUEST", true),
        (400, "IDEMPOTENCY_KEY_REQUIRED", is_command),
        (400, "INVALID_SIGNATURE", !has_key),
        (401, "UNAUTHENTICATED", has_key),
        (402, "PAYMENT_DECLINED", pays),
        (403, "FORBIDDEN", has_key),
        (404, "NOT_FOUND", has_key && (has_body || has_parameter_in(ParameterIn::Path))),
        (
            409,
            "INVENTORY_UNAVAILABLE",
            holds || is_one_of(&["quote", "assign_rooms", "unassign_rooms"]),
        ),
        (
            409,
            "ROOM_UNAVAILABLE",
            is_one_of(&["assign_rooms", "swap_rooms", "check_in", "delete_room"]),
        ),
        (409, "CAPACITY_BELOW_SOLD", recalculates_inventory),
        (409, "PROMO_CODE_USED_UP", is_one_of(&["quote", "hold", "book"])),
        (409, "QUOTE_USED", is_one_of(&["hold", "book"])),
        (
            409,
            "INVALID_STATE",
            is_command
                || is_edit
                || is_one_of(&["quote", "preview_cancellation", "edit_guests", "put_review"]),
        ),
        (409, "OPERATION_IN_PROGRESS", is_command || is_edit),
        (409, "OPERATION_ABANDONED", pays),
        (409, "VERSION_CONFLICT", is_one_of(&["modify", "swap_rooms"])),
        (409, "PENALTY_CHANGED", is_one_of(&["modify", "cancel"])),
        (410, "QUOTE_EXPIRED", holds),
        (410, "HOLD_EXPIRED", pays),
        (410, "CURSOR_EXPIRED", is_one_of(&["list_events"])),
        (413, "TOO_LARGE", has_body),
        (422, "INVALID_REQUEST", has_key && (has_body || has_parameter_in(ParameterIn::Query))),
        (422, "RESTRICTION_VIOLATED", holds || is_one_of(&["quote", "join_waitlist"])),
        (422, "IDEMPOTENCY_KEY_REUSED", is_command),
        (422, "MODIFICATION_NOT_ALLOWED", is_one_of(&["quote"])),
        (422, "REFUND_EXCEEDS_PAID", is_one_of(&["refund"])),
        (429, "RATE_LIMITED", has_key),
        (503, "UNAVAILABLE", true),
    ];
    let codes: Vec<_> = codes.into_iter().filter(|(.., can_happen)| *can_happen).collect();
    let list = |same_status: &[(u16, &str, bool)]| {
        let names: Vec<_> = same_status.iter().map(|(_, code, _)| format!("`{code}`")).collect();
        (same_status[0].0, names.join(", "))
    };
    codes.chunk_by(|a, b| a.0 == b.0).map(list).collect()
}

fn is_command(operation: &Operation) -> bool {
    iter_parameters(operation).any(|parameter| parameter.name == "Idempotency-Key")
}

fn iter_parameters(operation: &Operation) -> impl Iterator<Item = &openapi::path::Parameter> {
    operation.parameters.iter().flatten().filter_map(|parameter| match parameter {
        RefOr::T(parameter) => Some(parameter),
        RefOr::Ref(_) => None,
    })
}
