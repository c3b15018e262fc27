//! Cases: problems that staff must resolve. Each has a summary and advice on what to do.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    hotel::HotelConfig,
    inventory::Night,
    payment::{IntentDetails, OperationKind, OperationRef},
    types::{Actor, BookingId, CaseId, Code, HotelId},
};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CaseKind {
    RefundFailed,
    ExternalRefund,
    Dispute,
    DisputeLost,
    OperationOverdue,
    UnknownPayment,
    CardFailed,
    TooManyDeclines,
    BalanceUnpaid,
    RoomShortage,
    InventoryConflict,
    MailUndelivered,
    UnreadableBooking,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CaseDetails {
    #[serde(rename = "type")]
    pub kind: CaseKind,
    /// Identifies what the case is about. There is at most one case for each type and subject.
    pub subject: String,
    pub booking_id: Option<BookingId>,
    pub summary: String,
    pub advice: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Case {
    pub id: CaseId,
    #[serde(flatten)]
    pub problem: CaseDetails,
    pub opened_at: Timestamp,
    pub resolved_at: Option<Timestamp>,
    pub resolved_by: Option<String>,
    /// The authenticated principal or member of staff that resolved the case.
    pub resolved_by_principal: Option<String>,
    pub note: Option<String>,
}

impl Case {
    pub fn open(problem: CaseDetails, now: Timestamp) -> Self {
        Self::open_for_hotel(problem.booking_id.map_or(HotelId(0), BookingId::hotel), problem, now)
    }

    pub fn open_for_hotel(hotel: HotelId, problem: CaseDetails, now: Timestamp) -> Self {
        let id = CaseId::new(hotel, now);
        Self {
            id,
            problem,
            opened_at: now,
            resolved_at: None,
            resolved_by: None,
            resolved_by_principal: None,
            note: None,
        }
    }

    /// Returns an open case for each problem in `after` that is new or has changed, and a resolved
    /// case for each problem that is only in `before`.
    pub fn diff_problems(
        before: Vec<CaseDetails>,
        after: Vec<CaseDetails>,
        now: Timestamp,
    ) -> impl Iterator<Item = Self> {
        let index_by_subject = |problems: Vec<CaseDetails>| -> BTreeMap<_, _> {
            problems
                .into_iter()
                .map(|problem| ((problem.kind, problem.subject.clone()), problem))
                .collect()
        };
        let (mut removed, mut added) = (index_by_subject(before), index_by_subject(after));
        added.retain(|subject, problem| removed.remove(subject).as_ref() != Some(problem));
        let resolved = removed.into_values().map(move |problem| Self {
            resolved_at: Some(now),
            resolved_by: Some(Actor::roomnight().name),
            ..Self::open(problem, now)
        });
        added.into_values().map(move |problem| Self::open(problem, now)).chain(resolved)
    }
}

impl CaseDetails {
    pub fn for_overdue_operation(operation_ref: OperationRef, kind: OperationKind) -> Self {
        Self {
            kind: CaseKind::OperationOverdue,
            subject: operation_ref.operation_id.to_string(),
            booking_id: Some(operation_ref.booking_id),
            summary: format!("The booking's {kind} should have finished by now."),
            advice: "The booking's history shows the step that keeps failing, and why. Roomnight \
                     keeps trying, so mend the cause; do not repeat the payment or refund by hand."
                .into(),
        }
    }

    /// `field` is the path of the first value that cannot be decoded.
    pub fn for_unreadable_booking(booking_id: BookingId, field: &str) -> Self {
        Self {
            kind: CaseKind::UnreadableBooking,
            subject: booking_id.to_string(),
            booking_id: Some(booking_id),
            summary: format!("The stored booking {booking_id} cannot be read, at `{field}`."),
            advice: "It keeps its rooms, but it is missing from lists, and nothing can change it. \
                     Have an engineer repair its rows in the database."
                .into(),
        }
    }

    /// Returns the details of a shortage, if taking `room` out of order has left any of `nights`
    /// with more guests than rooms.
    pub fn for_room_shortage<'a>(
        setup: &HotelConfig,
        room: &Code,
        nights: impl Iterator<Item = &'a Night>,
        now: Timestamp,
    ) -> Option<Self> {
        let short_nights: Vec<_> = nights.filter(|night| night.shortage() > 0).collect();
        let Night { room_type, date, .. } = short_nights.iter().min_by_key(|night| night.date)?;
        Some(Self {
            kind: CaseKind::RoomShortage,
            subject: format!("{}/{room}/{now}", setup.code),
            booking_id: None,
            summary: format!(
                "With room {room} out of order, {} has more guests than rooms on {} of its \
                 nights, starting with {} on {date}.",
                setup.hotel.name,
                short_nights.len(),
                setup.get_room_type_name(room_type)
            ),
            advice: "No booking has been touched. The hotel's list of shortages has the nights: \
                     upgrade a guest, walk one to another hotel, or put the room back in order."
                .into(),
        })
    }

    pub fn for_unknown_payment(details: &IntentDetails) -> Self {
        let intent = &details.intent;
        let amount = intent.currency.format(details.get_outstanding_amount());
        Self {
            kind: CaseKind::UnknownPayment,
            subject: intent.id.to_string(),
            booking_id: intent.metadata.and_then(|tag| tag.booking_id),
            summary: format!(
                "The provider holds {amount} as {}, marked as Roomnight's, but the ledger has no such payment.",
                intent.id
            ),
            advice: "The database may have been restored from a backup. Find the guest in the \
                     provider's dashboard, then book their stay again or refund them there."
                .into(),
        }
    }
}
