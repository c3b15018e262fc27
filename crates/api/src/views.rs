//! The response bodies for quotes, bookings and operations.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use roomnight_domain::{
    booking::{Account, Booking, BookingStatus, ChangePrice, Payment, PaymentStatus, Refund, Room},
    payment::{Exchange, Failure, Operation, OperationKind, OperationStatus},
    pricing::{Price, PriceItem, Quote},
    types::{
        Amount, BookingId, Code, Currency, Email, OperationId, PaymentId, ProviderId, QuoteId,
        ShortText, Stay, Timestamp,
    },
};
use roomnight_starter::OperationResult;
use serde::Serialize;
use utoipa::ToSchema;

use crate::problem::Problem;

#[derive(Serialize, ToSchema)]
#[schema(as = Quote)]
pub(crate) struct QuoteView {
    id: QuoteId,
    hotel: Code,
    expires_at: Timestamp,
    #[serde(flatten)]
    stay: Stay,
    currency: Currency,
    #[serde(flatten)]
    price: Price,
    /// The amount to be charged to the card now. Each room's `balance` says when the rest is due.
    due_now: Amount,
    /// The line items of `total`. Taxes that are included in the price are in each room's `taxes`.
    items: Vec<PriceItem>,
    rooms: Vec<Room>,
    /// Present only in a quote for a modification.
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<ChangePrice>,
}

impl From<Quote> for QuoteView {
    fn from(Quote { id, hotel, expires_at, stay, currency, rooms, change, .. }: Quote) -> Self {
        let (price, change) = (Price::from_rooms(&rooms), change.map(|change| change.price));
        let due_now =
            change.map_or(Price::compute_due_at_booking(&rooms), |change| change.amount_due);
        let items = Price::list_items(&rooms);
        Self { id, hotel, expires_at, stay, currency, price, due_now, items, rooms, change }
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = Booking)]
pub(crate) struct BookingView {
    id: BookingId,
    /// A short code that a guest can read out.
    reference: String,
    /// For an imported booking, its id in the source system.
    external_ref: Option<ShortText>,
    hotel: Code,
    status: BookingStatus,
    /// 1 on confirmation. It increases by 1 with each change of rooms or dates.
    version: i32,
    created_at: Timestamp,
    channel: Code,
    guest_ref: Option<ShortText>,
    guest: Option<GuestView>,
    promo_code: Option<Code>,
    #[serde(flatten)]
    stay: Stay,
    /// `null` once the booking has been confirmed.
    hold_expires_at: Option<Timestamp>,
    rooms: Vec<Room>,
    currency: Currency,
    #[serde(flatten)]
    price: Price,
    #[serde(flatten)]
    account: Account,
    /// The card to which balances and penalties are charged.
    saved_card: Option<SavedCardView>,
    payments: Vec<PaymentView>,
    refunds: Vec<Refund>,
    /// When the booking's personal data was erased.
    erased_at: Option<Timestamp>,
    /// In the response to a command, the operation that it started. Otherwise the latest operation.
    operation: Option<OperationView>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = BookingGuest)]
struct GuestView {
    name: ShortText,
    /// Absent only if the booking was imported without an e-mail address.
    #[serde(skip_serializing_if = "Option::is_none")]
    email: Option<Email>,
    #[serde(skip_serializing_if = "Option::is_none")]
    phone: Option<ShortText>,
}

impl GuestView {
    fn new(booking: &Booking) -> Option<Self> {
        let guest = booking.guest.as_ref();
        Some(Self {
            name: booking.get_guest_name()?.clone(),
            email: guest.map(|guest| guest.email.clone()),
            phone: guest.and_then(|guest| guest.phone.clone()),
        })
    }
}

impl BookingView {
    fn new(booking: Booking, operation_id: Option<OperationId>) -> Self {
        let operation =
            operation_id.and_then(|id| booking.find_operation(id)).or(booking.operations.last());
        Self {
            operation: operation.map(|operation| OperationView::new(&booking, operation)),
            price: Price::from_rooms(&booking.rooms),
            account: booking.get_account(),
            guest: GuestView::new(&booking),
            id: booking.id,
            reference: booking.reference,
            external_ref: booking.external_ref,
            hotel: booking.hotel,
            status: booking.status,
            version: booking.version,
            created_at: booking.created_at,
            channel: booking.channel,
            guest_ref: booking.guest_ref,
            promo_code: booking.promo_code,
            stay: booking.stay,
            hold_expires_at: (booking.version == 0).then_some(booking.hold_expires_at),
            rooms: booking.rooms,
            currency: booking.currency,
            saved_card: booking.saved_card.map(|card| SavedCardView { last4: card.last4 }),
            erased_at: booking.erased_at,
            payments: booking
                .payments
                .into_iter()
                .filter(|it| !it.is_card_setup())
                .map(PaymentView::from)
                .collect(),
            refunds: booking.refunds,
        }
    }
}

impl From<Booking> for BookingView {
    fn from(booking: Booking) -> Self {
        Self::new(booking, None)
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = Payment)]
struct PaymentView {
    id: PaymentId,
    status: PaymentStatus,
    amount: Amount,
    /// Present only for a payment in another currency.
    #[serde(flatten)]
    exchange: Option<Exchange>,
    provider_id: Option<ProviderId>,
    last4: Option<String>,
    /// Whether the payment was taken at the front desk. `reference` then identifies it.
    external: bool,
    reference: Option<ShortText>,
    created_at: Timestamp,
}

impl From<Payment> for PaymentView {
    fn from(payment: Payment) -> Self {
        let external = payment.is_external();
        let Payment {
            id, status, amount, exchange, provider_id, last4, reference, created_at, ..
        } = payment;
        Self { id, status, amount, exchange, provider_id, last4, external, reference, created_at }
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = SavedCard)]
struct SavedCardView {
    last4: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Operation)]
pub(crate) struct OperationView {
    id: OperationId,
    booking_id: BookingId,
    #[serde(rename = "type")]
    kind: OperationKind,
    status: OperationStatus,
    created_at: Timestamp,
    expires_at: Option<Timestamp>,
    /// Set while the guest must complete 3-D Secure.
    next_action: Option<NextAction>,
    error: Option<Failure>,
}

#[derive(Serialize, ToSchema)]
struct NextAction {
    redirect_url: String,
}

impl OperationView {
    pub(crate) fn new(booking: &Booking, operation: &Operation) -> Self {
        Self {
            id: operation.id,
            booking_id: booking.id,
            kind: operation.get_kind(),
            status: operation.get_status(),
            created_at: operation.requested_at,
            expires_at: operation.deadline,
            next_action: booking
                .get_redirect_url(operation.id)
                .map(|url| NextAction { redirect_url: url.into() }),
            error: operation.failure.clone(),
        }
    }
}

/// Builds the response to a command: `success` with the booking, 202 while its operation is
/// pending, or a problem if the operation failed.
pub(crate) fn build_command_response(success: StatusCode, outcome: OperationResult) -> Response {
    let operation = outcome.operation();
    let failure = operation
        .and_then(|operation| Problem::from_failure(operation.failure.as_ref()?, &outcome.booking));
    let view = || {
        Json(BookingView::new(
            Booking::clone(&outcome.booking),
            operation.map(|operation| operation.id),
        ))
    };
    let response = match (failure, operation.filter(|operation| operation.is_pending())) {
        (Some(problem), _) => problem.into_response(),
        (None, Some(pending)) => (
            StatusCode::ACCEPTED,
            [(header::LOCATION, format!("/v1/operations/{}", pending.id))],
            view(),
        )
            .into_response(),
        (None, None) => (success, view()).into_response(),
    };
    mark_replayed(response, outcome.is_replay)
}

/// Builds the 200 response to a command that takes effect even if the payment it starts fails.
pub(crate) fn build_success_response(outcome: OperationResult) -> Response {
    let operation_id = outcome.operation().map(|operation| operation.id);
    let view = BookingView::new(Booking::clone(&outcome.booking), operation_id);
    mark_replayed(Json(view).into_response(), outcome.is_replay)
}

pub(crate) fn mark_replayed(mut response: Response, replayed: bool) -> Response {
    if replayed {
        response.headers_mut().insert("Idempotent-Replayed", HeaderValue::from_static("true"));
    }
    response
}
