//! The merchant's account: every object, and the rules that change them.
//!
//! State changes only through [`Account::record_change`], so replaying the journal rebuilds it.

mod clock;
mod confirmation;
mod customers;
pub mod disputes;
mod events;
pub mod idempotency;
mod intents;
mod journal;
mod methods;
mod payments;
mod refunds;
mod setups;
pub mod table;

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub use self::confirmation::Confirmation;
use self::events::StoredEvent;
use self::idempotency::{IdempotencyKeys, SavedReply};
pub use self::intents::{NewIntent, Purpose};
use self::journal::{Journal, Span};
use self::methods::PaymentMethod;
pub use self::refunds::NewRefund;
use self::table::{Index, Table};
use super::objects::{Charge, Customer, Dispute, Event, PaymentIntent, Refund, SetupIntent};

#[derive(Default)]
pub struct Account {
    journal: Journal,
    intents: Index,
    setups: Index,
    customers: Index,
    methods: Index,
    charges: Index,
    refunds: Index,
    disputes: Index,
    events: Index,
    keys: IdempotencyKeys,

    /// The wall-clock time in Unix seconds. It never decreases, because tables are ordered by it.
    now: i64,
    /// The total number of seconds that `/sim/advance` has added.
    advanced_seconds: i64,
    /// Charges that can still be captured, by `capture_before` and id.
    open_authorizations: BTreeSet<(i64, String)>,
    /// Refunds whose status the next `/sim/advance` changes.
    unsettled_refunds: BTreeSet<String>,
    uncommitted_events: Vec<Event>,
}

/// A journal entry: the new version of an object, or another change of state.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Change {
    Intent(PaymentIntent),
    Setup(SetupIntent),
    Customer(Customer),
    Method(PaymentMethod),
    Charge(Charge),
    Refund(Refund),
    Dispute(Dispute),
    Event(StoredEvent),
    Reply(SavedReply),
    /// A response body that differs from every object in the same commit.
    Body(Box<RawValue>),
    /// One `/sim/advance`.
    Aged {
        seconds: i64,
    },
}

impl Account {
    /// Restores the account from the file `journal`, or creates one in memory if that is `None`.
    pub async fn open(journal: Option<&Path>) -> anyhow::Result<Self> {
        let Some(path) = journal else { return Ok(Self::default()) };
        let (journal, mut reader) = Journal::open(path).await?;
        let mut account = Self { journal, ..Self::default() };
        while let Some(changes) = account.journal.replay_commit(&mut reader)? {
            changes.iter().try_for_each(|(change, span)| account.apply_change(change, *span))?;
        }
        Ok(account)
    }

    /// Persists the recorded changes atomically, and returns the events among them.
    pub fn commit(&mut self) -> io::Result<Vec<Event>> {
        self.journal.commit()?;
        Ok(std::mem::take(&mut self.uncommitted_events))
    }

    pub fn intents(&self) -> Table<'_, PaymentIntent> {
        self.intents.as_table(&self.journal)
    }

    pub fn setups(&self) -> Table<'_, SetupIntent> {
        self.setups.as_table(&self.journal)
    }

    pub fn customers(&self) -> Table<'_, Customer> {
        self.customers.as_table(&self.journal)
    }

    pub fn methods(&self) -> Table<'_, PaymentMethod> {
        self.methods.as_table(&self.journal)
    }

    pub fn charges(&self) -> Table<'_, Charge> {
        self.charges.as_table(&self.journal)
    }

    pub fn refunds(&self) -> Table<'_, Refund> {
        self.refunds.as_table(&self.journal)
    }

    pub fn disputes(&self) -> Table<'_, Dispute> {
        self.disputes.as_table(&self.journal)
    }

    pub fn events(&self) -> Table<'_, StoredEvent> {
        self.events.as_table(&self.journal)
    }

    /// Returns the booking id of the intent, customer, refund or dispute with this `id`.
    pub fn find_booking_id(&self, id: &str) -> Option<String> {
        let intent_id = (self.refunds().get(id).map(|refund| refund.payment_intent))
            .or_else(|_| self.disputes().get(id).map(|dispute| dispute.payment_intent));
        let intent = self.intents().get(intent_id.as_deref().unwrap_or(id));
        let metadata = (intent.map(|intent| intent.metadata))
            .or_else(|_| self.setups().get(id).map(|setup| setup.metadata))
            .or_else(|_| self.customers().get(id).map(|customer| customer.metadata));
        metadata.ok()?.remove("booking_id")
    }

    fn record_change(&mut self, change: Change) -> io::Result<Span> {
        let span = self.journal.write(&change)?;
        self.apply_change(&change, span)?;
        Ok(span)
    }

    fn apply_change(&mut self, change: &Change, span: Span) -> io::Result<()> {
        match change {
            Change::Intent(intent) => self.intents.put(intent, span),
            Change::Setup(setup) => self.setups.put(setup, span),
            Change::Customer(customer) => self.customers.put(customer, span),
            Change::Method(method) => self.methods.put(method, span),
            Change::Charge(charge) => {
                self.track_authorization(charge)?;
                self.charges.put(charge, span);
            }
            Change::Refund(refund) => {
                self.track_refund(refund)?;
                self.refunds.put(refund, span);
            }
            Change::Dispute(dispute) => self.disputes.put(dispute, span),
            Change::Event(event) => self.events.put(event, span),
            Change::Reply(reply) => self.keys.save(reply, span),
            Change::Body(_) => {}
            Change::Aged { seconds } => self.advanced_seconds += seconds,
        }
        Ok(())
    }
}
