//! The rows to write for a change to bookings, computed by comparing them before and after.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use roomnight_domain::{
    booking::{Assignment, Booking, Case, Entry, Payment, Refund},
    events::{Event, EventKind},
    inventory::{InventoryDelta, InventoryUsage, SoldDelta},
    payment::{Operation, OperationState},
    pricing::{CatalogueRevision, WaitlistGeneration},
    types::{BookingId, Code, HotelId, OperationId, PrincipalId, QuoteId, Timestamp, WaitlistId},
};
use roomnight_telemetry::TraceParent;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::{cases::CaseRow, idempotency::IdempotencyKeyRow, search_terms::list_index_terms};
use crate::{Result, inventory::InventoryChange};

/// How long a request has to start its own workflow before the worker's recovery starts it.
const RECOVERY_DELAY: Duration = Duration::from_secs(3);

/// One booking, before and after its transition.
pub(crate) struct BookingChange<'a> {
    pub before: Option<&'a Booking>,
    pub after: &'a Booking,
}

/// One element of the argument of `save.sql`. Each list has the shape of its table's rows.
#[derive(Default, Serialize)]
pub(crate) struct Changeset<'a> {
    keys: Vec<IdempotencyKeyRow<'a>>,
    bookings: Vec<Row<BookingRow<'a>>>,
    pub hold: Option<HoldPreconditions>,
    moves: Vec<InventoryDelta<'a>>,
    promo_uses: BTreeMap<&'a Code, i32>,
    operations: Vec<Row<OperationRow<'a>>>,
    payments: Vec<Row<&'a Payment>>,
    refunds: Vec<Row<&'a Refund>>,
    entries: Vec<Row<&'a Entry>>,
    events: Vec<Row<EventRow<'a>>>,
    outbox: Vec<Row<OutboxRow>>,
    new_terms: Vec<Row<SearchTermRow>>,
    old_terms: Vec<Row<SearchTermRow>>,
    cases: Vec<CaseRow>,
    for_pms: Vec<PmsChange>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    placing: Vec<AssignmentChange<'a>>,
    erasure: Option<Erasure>,
    /// Whether the worker must start or signal a workflow at once.
    #[serde(skip)]
    pub has_urgent_work: bool,
}

/// The conditions that must still hold when a new hold is saved: the argument of `admit_hold`.
#[derive(Serialize)]
pub(crate) struct HoldPreconditions {
    pub booking_id: BookingId,
    pub principal_id: PrincipalId,
    /// The hotel's revision at which its restrictions allowed the stay.
    pub revision: CatalogueRevision,
    pub max_holds: Option<u32>,
    /// The waitlist entry that the hold is offered to, and the generation in which it was first in
    /// the queue.
    pub offer: Option<(WaitlistId, WaitlistGeneration)>,
}

#[derive(Serialize)]
struct Row<T> {
    hotel_id: HotelId,
    booking_id: BookingId,
    position: usize,
    #[serde(flatten)]
    row: T,
}

#[derive(Serialize)]
struct BookingRow<'a> {
    #[serde(flatten)]
    booking: &'a Booking,
    lapses_at: Option<Timestamp>,
}

#[derive(Serialize)]
struct OperationRow<'a> {
    #[serde(flatten)]
    operation: &'a Operation,
    check_at: Option<Timestamp>,
    trace: Option<TraceParent>,
}

#[derive(Serialize)]
struct EventRow<'a> {
    #[serde(flatten)]
    event: &'a Event,
    revision: i32,
}

#[derive(Serialize)]
struct OutboxRow {
    revision: i32,
    principal_id: PrincipalId,
    changed: Option<InventoryChange>,
}

#[derive(Serialize)]
struct SearchTermRow {
    term: String,
    created_at: Timestamp,
}

/// A row for `tell_pms`.
#[derive(Serialize)]
pub(crate) struct PmsChange {
    hotel_id: HotelId,
    booking_id: BookingId,
    revision: i32,
    sold: Vec<SoldDelta>,
}

impl PmsChange {
    pub(crate) fn from_change(before: Option<&Booking>, after: &Booking) -> Option<Self> {
        let Booking { id, revision, .. } = *after;
        Some(Self {
            hotel_id: id.hotel(),
            booking_id: id,
            revision,
            sold: after.get_pms_changes(before)?,
        })
    }
}

/// One booking in the argument of `save_assignments`.
#[derive(Serialize)]
struct AssignmentChange<'a> {
    booking_id: BookingId,
    assignments: Vec<&'a Assignment>,
    new_rooms: BTreeSet<&'a Code>,
    vacated: BTreeSet<&'a Code>,
    entered: BTreeSet<&'a Code>,
}

impl<'a> AssignmentChange<'a> {
    fn from_change(before: &'a Booking, after: &'a Booking) -> Option<Self> {
        let [old, assignments] =
            [before, after].map(|it| Vec::from_iter(it.list_active_assignments()));
        let [was_in, is_in] = [before, after].map(Booking::list_occupied_rooms);
        let new = assignments.iter().map(|it| &it.room);
        let new_rooms = new.filter(|code| old.iter().all(|it| it.room != **code)).collect();
        (old != assignments || was_in != is_in).then(|| Self {
            booking_id: after.id,
            assignments,
            new_rooms,
            vacated: &was_in - &is_in,
            entered: &is_in - &was_in,
        })
    }
}

/// The argument of `erase_traces`.
#[derive(Serialize)]
struct Erasure {
    booking_id: BookingId,
    quote_id: QuoteId,
}

/// Returns the net change in inventory usage that `changes` make.
pub(crate) fn compute_net_usage(changes: &[BookingChange<'_>]) -> InventoryUsage {
    let mut net_usage = InventoryUsage::default();
    for change in changes {
        net_usage.add(change.after.get_inventory_usage());
        net_usage.subtract(change.before.map(Booking::get_inventory_usage).unwrap_or_default());
    }
    net_usage
}

impl<'a> Changeset<'a> {
    pub(crate) fn new(
        changes: &[BookingChange<'a>],
        net_usage: &'a InventoryUsage,
        key: Option<IdempotencyKeyRow<'a>>,
        now: Timestamp,
    ) -> Self {
        let requested = key.as_ref().and_then(|key| key.operation_id);
        let mut changeset = Self {
            keys: Vec::from_iter(key),
            moves: net_usage.deltas().collect(),
            promo_uses: net_usage.promo_uses().collect(),
            ..Self::default()
        };
        let mut changed = InventoryChange::from_net_usage(net_usage);
        for change in changes {
            changeset.add_change(change, requested, now);
            changeset.add_outbox_row(change.after, changed.take());
            changeset.for_pms.extend(PmsChange::from_change(change.before, change.after));
        }
        changeset
    }

    /// Builds only the bookings' own rows. It opens no case, and queues only live bookings for the
    /// PMS.
    pub(crate) fn from_imports(bookings: &'a [Booking], now: Timestamp) -> Self {
        let mut changeset = Self::default();
        bookings.iter().for_each(|after| {
            changeset.add_change(&BookingChange { before: None, after }, None, now)
        });
        let live = bookings.iter().filter(|booking| booking.is_active());
        let for_pms = live.filter_map(|booking| PmsChange::from_change(None, booking)).collect();
        Self { cases: Vec::new(), for_pms, ..changeset }
    }

    pub(crate) fn encode(&self) -> Result<Box<RawValue>> {
        Ok(to_raw_value(self).map_err(|error| sqlx::Error::Encode(error.into()))?)
    }

    fn add_outbox_row(&mut self, booking: &Booking, changed: Option<InventoryChange>) {
        let Booking { id, revision, principal_id, .. } = *booking;
        if changed.is_some() || !booking.new_events.is_empty() {
            self.outbox
                .extend(build_rows(id, [(0, OutboxRow { revision, principal_id, changed })]));
        }
    }

    fn add_change(
        &mut self,
        &BookingChange { before, after }: &BookingChange<'a>,
        requested: Option<OperationId>,
        now: Timestamp,
    ) {
        let id = after.id;
        self.bookings.extend(build_rows(
            id,
            [(0, BookingRow { booking: after, lapses_at: after.get_inventory_expiry() })],
        ));
        self.payments
            .extend(build_rows(id, list_changed_items(before, after, |booking| &booking.payments)));
        self.refunds
            .extend(build_rows(id, list_changed_items(before, after, |booking| &booking.refunds)));
        self.entries
            .extend(build_rows(id, list_changed_items(before, after, |booking| &booking.entries)));
        let events =
            after.new_events.iter().map(|event| EventRow { event, revision: after.revision });
        self.events.extend(build_rows(id, events.enumerate()));

        for (position, operation) in
            list_changed_items(before, after, |booking| &booking.operations)
        {
            // A request starts its own workflow. The worker starts the workflow of any other new
            // operation, and signals a waiting workflow whose operation was abandoned.
            let is_new = before.is_none_or(|before| before.operations.len() <= position);
            let is_urgent = (is_new && Some(operation.id) != requested)
                || (operation.state == OperationState::Abandoned && operation.waiting);
            let check_at = if is_urgent { Timestamp::UNIX_EPOCH } else { now + RECOVERY_DELAY };
            let check_at = (!operation.is_finished()).then_some(check_at);
            let trace = is_new.then(TraceParent::current).flatten();
            let row = OperationRow { operation, check_at, trace };
            self.operations.extend(build_rows(id, [(position, row)]));
            self.has_urgent_work |= is_urgent;
        }

        let (old, new) =
            (before.map(list_index_terms).unwrap_or_default(), list_index_terms(after));
        let term =
            |term: &String| (0, SearchTermRow { term: term.clone(), created_at: after.created_at });
        self.new_terms.extend(build_rows(id, new.difference(&old).map(term)));
        self.old_terms.extend(build_rows(id, old.difference(&new).map(term)));

        let cases = Case::diff_problems(
            before.map(Booking::list_problems).unwrap_or_default(),
            after.list_problems(),
            now,
        );
        self.cases.extend(cases.map(CaseRow::from));

        let Some(before) = before else { return };
        self.placing.extend(AssignmentChange::from_change(before, after));
        // An erasure is the only booking in its save.
        let is_erased = after.new_events.iter().any(|it| it.kind == EventKind::Erased);
        self.erasure = is_erased.then_some(Erasure { booking_id: id, quote_id: after.quote_id });
    }
}

fn build_rows<T>(
    booking_id: BookingId,
    items: impl IntoIterator<Item = (usize, T)>,
) -> impl Iterator<Item = Row<T>> {
    items.into_iter().map(move |(position, row)| Row {
        hotel_id: booking_id.hotel(),
        booking_id,
        position,
        row,
    })
}

/// Returns the items of `list` that are new or changed, with their indexes.
fn list_changed_items<'a, T: PartialEq + 'a>(
    before: Option<&'a Booking>,
    after: &'a Booking,
    list: fn(&Booking) -> &Vec<T>,
) -> impl Iterator<Item = (usize, &'a T)> {
    let old = before.map_or(&[][..], |before| list(before));
    list(after).iter().enumerate().filter(move |(position, item)| old.get(*position) != Some(item))
}
