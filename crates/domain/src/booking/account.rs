//! A booking's account: an append-only list of entries, and the totals derived from them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Booking, Room};
use crate::{
    pricing::Price,
    types::{Amount, Currency},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    pub kind: EntryKind,
    pub amount: Amount,
    pub currency: Currency,
    /// The id of the payment, refund or dispute that caused the entry.
    pub source: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    /// An increase in what the guest owes, or a decrease if the amount is negative.
    Charge,
    Payment,
    Credit,
    RefundOwed,
    /// A refund reached the guest. A negative amount reverses an earlier entry.
    RefundPaid,
    Chargeback,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
pub struct Account {
    pub penalty: Amount,
    pub credited: Amount,
    pub paid: Amount,
    pub refunded: Amount,
    /// Refunds that are pending or have failed.
    pub refund_due: Amount,
    pub balance_due: Amount,
}

impl Account {
    /// Returns the amount that Roomnight has received and does not have to refund.
    pub fn get_retained_amount(&self) -> Amount {
        self.paid - self.refunded - self.refund_due
    }
}

impl Booking {
    pub fn get_account(&self) -> Account {
        use EntryKind::*;
        let sum = |kind| self.sum_entries(kind);
        Account {
            penalty: self.rooms.iter().map(|room| room.penalty).sum(),
            credited: sum(Credit),
            paid: sum(Payment),
            refunded: sum(RefundPaid) + sum(Chargeback),
            refund_due: sum(RefundOwed) - sum(RefundPaid),
            balance_due: sum(Charge) - sum(Payment) + sum(RefundOwed) + sum(Chargeback),
        }
    }

    fn sum_entries(&self, kind: EntryKind) -> Amount {
        self.entries.iter().filter(|entry| entry.kind == kind).map(|entry| entry.amount).sum()
    }

    /// Returns the maximum that a credit can take off the balance. Money that was returned to the
    /// guest in excess of what they paid is also in `balance_due`, but cannot be credited because
    /// it is not part of the price.
    pub(super) fn get_creditable_amount(&self) -> Amount {
        self.get_account().balance_due.min(self.sum_entries(EntryKind::Charge))
    }

    /// Returns the change in what the guest owes if the booking had `rooms`. A decrease is
    /// negative.
    pub(super) fn compute_charge_adjustment(&self, rooms: &[Room]) -> Amount {
        let penalty = rooms.iter().map(|room| room.penalty).sum();
        let owed = (Price::from_rooms(rooms).base() + penalty)
            .excess_over(self.sum_entries(EntryKind::Credit));
        owed - self.sum_entries(EntryKind::Charge)
    }

    /// Posts the `Charge` entry that makes the total charge match the current rooms and credits.
    pub(super) fn post_charge_adjustment(&mut self, now: Timestamp) {
        self.post_entry(EntryKind::Charge, self.compute_charge_adjustment(&self.rooms), None, now);
    }

    /// Appends an entry, unless `amount` is zero.
    pub(super) fn post_entry(
        &mut self,
        kind: EntryKind,
        amount: Amount,
        source: Option<String>,
        at: Timestamp,
    ) {
        if amount != Amount::ZERO {
            self.entries.push(Entry { at, kind, amount, currency: self.currency, source });
        }
    }
}
