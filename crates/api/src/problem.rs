//! Errors, as RFC 9457 problem details with a stable `code`.

use std::fmt::Display;

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use roomnight_domain::{
    booking::{Booking, BookingStatus},
    inventory::RowError,
    payment::Failure,
    pricing::Alternative,
    types::{Amount, BookingId, Date, DomainError},
};
use roomnight_ledger::Error;
use roomnight_search::Hit;
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) const MEDIA_TYPE: &str = "application/problem+json";

#[derive(Debug, Serialize, ToSchema)]
#[serde(transparent)]
#[schema(as = Problem)]
pub(crate) struct Problem(#[schema(inline)] Box<Details>);

#[derive(Debug, Default, Serialize, ToSchema)]
struct Details {
    title: &'static str,
    status: u16,
    /// A stable error code for programs, such as `INVENTORY_UNAVAILABLE`.
    code: &'static str,
    /// A human-readable explanation.
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    errors: Option<Vec<FieldError>>,
    /// The number of rows with errors in an imported file. `errors` lists the first 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    error_count: Option<usize>,
    /// The dates that do not have enough rooms.
    #[serde(skip_serializing_if = "Option::is_none")]
    nights: Option<Vec<Date>>,
    /// The dates in `nights` that have no price. A stay that includes one cannot join the waitlist.
    #[serde(skip_serializing_if = "Option::is_none")]
    unpriced_nights: Option<Vec<Date>>,
    /// For a new stay that is sold out: other room types, followed by nearby dates.
    #[serde(skip_serializing_if = "Option::is_none")]
    alternatives: Option<Vec<Alternative>>,
    /// For a new stay that is sold out: the nearest hotels with availability.
    #[serde(skip_serializing_if = "Option::is_none")]
    nearby: Option<Vec<Hit>>,
    /// The restriction that forbids the stay, such as `closed_to_arrival`. It is set on `date`.
    #[serde(skip_serializing_if = "Option::is_none")]
    restriction: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    booking_id: Option<BookingId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    booking_status: Option<BookingStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decline_code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    penalty: Option<Amount>,
    #[serde(skip)]
    retry_after_seconds: Option<u64>,
}

#[derive(Debug, Serialize, ToSchema)]
struct FieldError {
    /// For an imported file, the row number. `field` is then the column.
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<u32>,
    field: String,
    message: String,
}

impl Problem {
    pub(crate) fn new(status: StatusCode, code: &'static str, detail: impl Display) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        Self(Box::new(Details {
            title,
            status: status.as_u16(),
            code,
            detail: roomnight_domain::types::shorten_message(detail),
            ..Details::default()
        }))
    }

    pub(crate) fn with_nearby(mut self, nearby: Option<Vec<Hit>>) -> Self {
        self.0.nearby = nearby;
        self
    }

    pub(crate) fn malformed(detail: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "MALFORMED_REQUEST", detail)
    }

    pub(crate) fn method_not_allowed() -> Self {
        Self::new(
            StatusCode::METHOD_NOT_ALLOWED,
            "METHOD_NOT_ALLOWED",
            "this endpoint does not take that method",
        )
    }

    /// Creates a 503 that gives `cause`, and tells the client to repeat the request.
    pub(crate) fn retry_later(cause: &str) -> Self {
        let detail = format!("{cause}; send the same request again, with the same key");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE", detail)
    }

    pub(crate) fn unavailable(error: &Error) -> Self {
        tracing::warn!(%error, "API request failed with a transient ledger error");
        Self::retry_later("the ledger cannot be reached just now")
    }

    pub(crate) fn internal(error: &dyn Display) -> Self {
        tracing::error!(%error, "API request failed with an internal error");
        let detail = "a fault in Roomnight; its log has the cause";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "INTERNAL", detail)
    }

    /// Converts an operation's `failure`. Returns `None` if the request took effect despite it.
    pub(crate) fn from_failure(failure: &Failure, booking: &Booking) -> Option<Self> {
        let mut problem = match failure {
            Failure::PaymentDeclined { decline_code } => {
                let mut problem =
                    Self::new(StatusCode::PAYMENT_REQUIRED, "PAYMENT_DECLINED", failure);
                problem.0.decline_code = Some(decline_code.clone());
                problem
            }
            Failure::ProviderError { param, .. } => {
                // An unknown card token is the caller's error. The operator must fix any other.
                let status = match param.as_deref() {
                    Some("payment_method") => StatusCode::UNPROCESSABLE_ENTITY,
                    _ => StatusCode::BAD_GATEWAY,
                };
                Self::new(status, "PROVIDER_ERROR", failure)
            }
            Failure::HoldExpired => Self::new(StatusCode::GONE, "HOLD_EXPIRED", failure),
            Failure::OperationAbandoned => {
                Self::new(StatusCode::CONFLICT, "OPERATION_ABANDONED", failure)
            }
            Failure::PenaltyChanged { penalty } => {
                DomainError::PenaltyChanged { penalty: *penalty }.into()
            }
            Failure::RefundFailed => return None,
        };
        (problem.0.booking_id, problem.0.booking_status) = (Some(booking.id), Some(booking.status));
        Some(problem)
    }
}

impl From<DomainError> for Problem {
    fn from(error: DomainError) -> Self {
        use DomainError::*;
        use StatusCode as Status;
        let (status, code) = match error {
            Forbidden(_) => (Status::FORBIDDEN, "FORBIDDEN"),
            NotFound(_) => (Status::NOT_FOUND, "NOT_FOUND"),
            InventoryUnavailable { .. } => (Status::CONFLICT, "INVENTORY_UNAVAILABLE"),
            CapacityBelowSold { .. } => (Status::CONFLICT, "CAPACITY_BELOW_SOLD"),
            RoomUnavailable(_) => (Status::CONFLICT, "ROOM_UNAVAILABLE"),
            PromoCodeUsedUp => (Status::CONFLICT, "PROMO_CODE_USED_UP"),
            TooManyHolds | TooManyWaitlistEntries => (Status::TOO_MANY_REQUESTS, "RATE_LIMITED"),
            ProviderBusy { .. } => (Status::TOO_MANY_REQUESTS, "PROVIDER_BUSY"),
            TooManyDeclines { .. } => (Status::TOO_MANY_REQUESTS, "TOO_MANY_DECLINES"),
            RestrictionViolated { .. } => (Status::UNPROCESSABLE_ENTITY, "RESTRICTION_VIOLATED"),
            CursorExpired => (Status::GONE, "CURSOR_EXPIRED"),
            QuoteUsed { .. } => (Status::CONFLICT, "QUOTE_USED"),
            InvalidState(_) => (Status::CONFLICT, "INVALID_STATE"),
            OperationInProgress => (Status::CONFLICT, "OPERATION_IN_PROGRESS"),
            VersionConflict => (Status::CONFLICT, "VERSION_CONFLICT"),
            PenaltyChanged { .. } => (Status::CONFLICT, "PENALTY_CHANGED"),
            QuoteExpired => (Status::GONE, "QUOTE_EXPIRED"),
            HoldExpired => (Status::GONE, "HOLD_EXPIRED"),
            Invalid { .. } | InvalidRows(_) => (Status::UNPROCESSABLE_ENTITY, "INVALID_REQUEST"),
            IdempotencyKeyReused => (Status::UNPROCESSABLE_ENTITY, "IDEMPOTENCY_KEY_REUSED"),
            ModificationNotAllowed { .. } => {
                (Status::UNPROCESSABLE_ENTITY, "MODIFICATION_NOT_ALLOWED")
            }
            RefundExceedsPaid { .. } => (Status::UNPROCESSABLE_ENTITY, "REFUND_EXCEEDS_PAID"),
        };
        let mut problem = Self::new(status, code, &error);
        match error {
            Invalid { field, message } => {
                problem.0.errors = Some(vec![FieldError { row: None, field, message }])
            }
            InvalidRows(row_errors) => {
                let convert = |it: RowError| FieldError {
                    row: Some(it.row),
                    field: it.column,
                    message: it.message,
                };
                problem.0.errors = Some(row_errors.listed.into_iter().map(convert).collect());
                problem.0.error_count = Some(row_errors.count);
            }
            InventoryUnavailable { nights, unpriced, alternatives, .. } => {
                problem.0.unpriced_nights = Some(unpriced).filter(|dates| !dates.is_empty());
                (problem.0.nights, problem.0.alternatives) = (Some(nights), Some(alternatives))
            }
            CapacityBelowSold { nights, .. } => problem.0.nights = Some(nights),
            RestrictionViolated { restriction, date, .. } => {
                (problem.0.restriction, problem.0.date) = (Some(restriction.into()), Some(date))
            }
            QuoteUsed { booking_id } => problem.0.booking_id = Some(booking_id),
            ProviderBusy { retry_after_seconds } | TooManyDeclines { retry_after_seconds } => {
                problem.0.retry_after_seconds = Some(retry_after_seconds)
            }
            PenaltyChanged { penalty } => problem.0.penalty = Some(penalty),
            _ => {}
        }
        problem
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(error) => error.into(),
            Error::Overloaded(_) => Self::new(StatusCode::TOO_MANY_REQUESTS, "RATE_LIMITED", error),
            error if error.is_transient() => Self::unavailable(&error),
            error => Self::internal(&error),
        }
    }
}

impl From<roomnight_search::Error> for Problem {
    fn from(error: roomnight_search::Error) -> Self {
        match error {
            roomnight_search::Error::Refused(error) => error.into(),
            error => Self::new(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE", error),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status =
            StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let retry_after_seconds = self.0.retry_after_seconds.unwrap_or(1);
        let mut response =
            (status, [(header::CONTENT_TYPE, MEDIA_TYPE)], Json(self)).into_response();
        let extra = match status {
            StatusCode::UNAUTHORIZED => {
                Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")))
            }
            StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS => {
                Some((header::RETRY_AFTER, retry_after_seconds.into()))
            }
            _ => None,
        };
        response.headers_mut().extend(extra);
        response
    }
}
