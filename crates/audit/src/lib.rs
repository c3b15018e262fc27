//! The audit, which recounts inventory and money from the bookings and compares them with the
//! provider.
//!
//! It changes no booking and can run under load: work in flight is not a violation, and a
//! difference from the provider counts only if a second read confirms it. This crate may depend on
//! `ledger`, `payments` and `domain`.

mod invariants;
mod provider;

use std::collections::BTreeMap;

use anyhow::Result;
pub use invariants::check_booking_invariants;
use roomnight_domain::{
    booking::Booking,
    payment::{Intent, IntentDetails},
    types::{BookingId, DomainError, ProviderId},
};
use roomnight_ledger::{CountMismatch, Ledger, LimitViolation};
use roomnight_payments::Stripe;
use serde::Serialize;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Rule {
    /// A booking's stored rows can be decoded.
    Readable,
    /// A night's stored counts equal the sums over its bookings.
    NightCounts,
    /// A night's bookings do not exceed its sellable count.
    Oversell,
    /// Every allotment can still be sold, and no room group has sold more than its limit.
    Limits,
    /// A promo code's use count equals the number of its live bookings.
    PromoUses,
    /// Rooms are reserved for the waitlist only while an offer run is due.
    SetAside,
    /// The physical rooms' assignments match the bookings.
    Assignments,
    /// No physical room has two parties checked in, and each room's stored occupant is the party
    /// that is checked in.
    Occupants,
    /// A night's items add up to its price, and a room's nights, extras and taxes to its total.
    Itemisation,
    /// The amount owed equals the amount kept plus the balance due, and no overpayment is kept.
    MoneyEquation,
    /// The entries add up to the payments and the refunds.
    Entries,
    /// A confirmed booking was paid for or guaranteed by a card, and a booking that was never
    /// confirmed keeps no money.
    PaidIfConfirmed,
    /// A booking that is being paid for has a pending operation, and a live booking has a `due_at`
    /// or work in flight.
    Progress,
    /// An erased booking contains no personal data.
    Erasure,
    /// The provider's captures equal the ledger's, to the minor unit.
    Captures,
    /// No finished operation has left an authorization open, except for a future check-in.
    OpenAuthorization,
    /// The provider's refunds equal the ledger's, to the minor unit.
    Refunds,
    /// The provider's lost disputes equal the ledger's.
    Disputes,
    /// The provider holds no payment with Roomnight's metadata that the ledger does not know.
    UnknownPayment,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Violation {
    pub rule: Rule,
    pub booking_id: Option<BookingId>,
    pub detail: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub bookings: usize,
    /// Bookings with an unfinished operation, which are not compared with the provider.
    pub in_flight: usize,
    pub intents: usize,
    pub violations: Vec<Violation>,
}

type IntentDetailsById = BTreeMap<ProviderId, IntentDetails>;

pub async fn run_audit(ledger: &Ledger, stripe: &Stripe) -> Result<Report> {
    let mut details_by_id = provider::load_all_intent_details(stripe).await?;
    let mut report = Report { intents: details_by_id.len(), ..Report::default() };
    for detail in ledger.reports().recount_occupants().await? {
        report.violations.push(Violation { rule: Rule::Occupants, booking_id: None, detail });
    }

    let (mut page, mut skipped) = (ledger.list_all_bookings(None).await?, Vec::new());
    while page.last_id.is_some() {
        for booking in &page.unreadable {
            skipped.push(booking.id);
            let (booking_id, detail) = (Some(booking.id), booking.to_string());
            report.violations.push(Violation { rule: Rule::Readable, booking_id, detail });
        }
        for booking in &page.readable {
            report.violations.extend(check_booking_invariants(booking));
            let provider_details =
                list_intent_ids(booking).filter_map(|id| details_by_id.remove_entry(id)).collect();
            if booking.has_unfinished_operations() {
                report.in_flight += 1;
            } else if !provider::compare_booking(booking, &provider_details).is_empty() {
                report.violations.extend(reload_and_compare(ledger, stripe, booking.id).await?);
            }
        }
        report.bookings += page.readable.len() + page.unreadable.len();
        page = ledger.list_all_bookings(page.last_id).await?;
    }
    report
        .violations
        .extend(ledger.reports().recount_nights(&skipped).await?.iter().map(to_count_violation));
    report.violations.extend(
        ledger.reports().recount_limits(&skipped).await?.into_iter().map(to_limit_violation),
    );
    for details in
        details_by_id.into_values().filter(|details| details.get_outstanding_amount().is_positive())
    {
        report.violations.extend(check_unmatched_intent(ledger, stripe, details.intent).await?);
    }
    Ok(report)
}

fn list_intent_ids(booking: &Booking) -> impl Iterator<Item = &ProviderId> {
    booking
        .payments
        .iter()
        .filter(|payment| !payment.is_card_setup())
        .filter_map(|payment| payment.provider_id.as_ref())
}

fn to_count_violation(night: &CountMismatch) -> Violation {
    let CountMismatch {
        hotel,
        room_type,
        date,
        sellable,
        held,
        confirmed,
        recounted_held,
        recounted_confirmed,
        channels_agree,
    } = night;
    let by_channel = if *channels_agree { "" } else { ", and to other counts by channel" };
    let is_oversold = recounted_held + recounted_confirmed > *sellable;
    Violation {
        rule: if is_oversold { Rule::Oversell } else { Rule::NightCounts },
        booking_id: None,
        detail: format!(
            "{hotel} {room_type} {date}: {held} held and {confirmed} confirmed of {sellable}, \
             but the bookings add up to {recounted_held} and {recounted_confirmed}{by_channel}"
        ),
    }
}

fn to_limit_violation(violation: LimitViolation) -> Violation {
    let (rule, detail) = match violation {
        LimitViolation::Overcommitted(detail) => (Rule::Limits, detail),
        LimitViolation::PromoUses(detail) => (Rule::PromoUses, detail),
        LimitViolation::SetAside(detail) => (Rule::SetAside, detail),
        LimitViolation::Assignment(detail) => (Rule::Assignments, detail),
    };
    Violation { rule, booking_id: None, detail }
}

/// Repeats the comparison with new reads. The result counts only if the booking's revision is the
/// same before and after them.
async fn reload_and_compare(
    ledger: &Ledger,
    stripe: &Stripe,
    id: BookingId,
) -> Result<Vec<Violation>> {
    let booking = ledger.load_booking(id).await?.booking;
    if booking.has_unfinished_operations() {
        return Ok(Vec::new());
    }
    let mut details_by_id = IntentDetailsById::new();
    for intent_id in list_intent_ids(&booking) {
        details_by_id.extend(
            provider::load_intent_details(stripe, intent_id)
                .await?
                .map(|details| (intent_id.clone(), details)),
        );
        if ledger.is_recheck_queued_or_resolved(intent_id).await? {
            return Ok(Vec::new());
        }
    }
    let is_unchanged = ledger.load_booking(id).await?.booking.revision == booking.revision;
    Ok(if is_unchanged { provider::compare_booking(&booking, &details_by_id) } else { Vec::new() })
}

/// Checks an intent with Roomnight's metadata that belonged to no booking when the audit read it.
async fn check_unmatched_intent(
    ledger: &Ledger,
    stripe: &Stripe,
    intent: Intent,
) -> Result<Option<Violation>> {
    let booking_id = intent.metadata.and_then(|tag| tag.booking_id);
    let outstanding = provider::load_intent_details(stripe, &intent.id)
        .await?
        .map(|details| details.get_outstanding_amount());
    let is_claimed = match booking_id {
        Some(id) => match ledger.load_booking(id).await {
            Err(roomnight_ledger::Error::Refused(DomainError::NotFound(_))) => false,
            // The booking is already reported as unreadable, and its payments are unknown.
            Err(roomnight_ledger::Error::Unreadable(_)) => true,
            snapshot => snapshot?.booking.find_payment_by_intent(&intent.id).is_some(),
        },
        None => false,
    };
    if is_claimed || ledger.is_recheck_queued_or_resolved(&intent.id).await? {
        return Ok(None);
    }
    Ok(outstanding.filter(|amount| amount.is_positive()).map(|amount| Violation {
        rule: Rule::UnknownPayment,
        booking_id,
        detail: format!("the provider holds {} as {}", intent.currency.format(amount), intent.id),
    }))
}

/// Collects the violations of one booking.
struct ViolationCollector {
    booking_id: BookingId,
    violations: Vec<Violation>,
}

impl ViolationCollector {
    fn for_booking(booking: &Booking) -> Self {
        Self { booking_id: booking.id, violations: Vec::new() }
    }

    fn require(&mut self, rule: Rule, is_satisfied: bool, detail: impl FnOnce() -> String) {
        if !is_satisfied {
            self.violations.push(Violation {
                rule,
                booking_id: Some(self.booking_id),
                detail: detail(),
            });
        }
    }
}
