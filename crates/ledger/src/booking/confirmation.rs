//! Dry runs of commands, and saving a command only if it has the outcome that was previewed.
//!
//! Every command on a booking ends in `Ledger::save`, so the check is made there, on the exact
//! change that would be written and under the same compare-and-swap.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use roomnight_domain::{
    booking::Booking,
    types::{Actor, DomainError, IdempotencyKey, LongText, Timestamp},
};
use serde_json::value::RawValue;

use super::changeset::BookingChange;
use crate::{
    Ledger, Result,
    db::{Pool, write_changesets},
};

/// A booking before a command, and after the command's workflows have succeeded.
pub struct ProjectedChange {
    pub before: Booking,
    pub after: Booking,
    pub now: Timestamp,
}

type Predicate = dyn Fn(&[ProjectedChange]) -> bool + Send + Sync;

/// The condition under which one command may be saved. If it does not hold, the command is a dry
/// run: its statement is executed and rolled back, and it fails with
/// `DomainError::VersionConflict`.
pub struct Confirmation {
    /// The idempotency key for a command that takes none of its own.
    pub(crate) key: IdempotencyKey,
    /// A note that is added to the history in the command's own save.
    pub(crate) note: Option<LongText>,
    is_confirmed: Box<Predicate>,
    status: Mutex<ConfirmationStatus>,
}

#[derive(Default)]
pub enum ConfirmationStatus {
    /// The command did not reach its save: it was rejected, or replayed under its idempotency key.
    #[default]
    Unchecked,
    Confirmed,
    /// Nothing was saved. These changes would have been.
    DryRun(Vec<ProjectedChange>),
}

impl Confirmation {
    pub fn new(
        key: IdempotencyKey,
        note: Option<LongText>,
        is_confirmed: impl Fn(&[ProjectedChange]) -> bool + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self { key, note, is_confirmed: Box::new(is_confirmed), status: Mutex::default() })
    }

    pub fn take_status(&self) -> ConfirmationStatus {
        std::mem::take(&mut self.lock_status())
    }

    fn lock_status(&self) -> MutexGuard<'_, ConfirmationStatus> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ledger {
    /// Returns a handle whose commands are saved only if `confirmation` allows it.
    pub fn with_confirmation(&self, confirmation: Arc<Confirmation>) -> Self {
        Self { confirmation: Some(confirmation), ..self.clone() }
    }

    /// Returns `None` if `changes` may be saved, and otherwise the dry run that replaces the save.
    pub(crate) async fn check_confirmation(
        &self,
        changes: &[BookingChange<'_>],
        has_key: bool,
        now: Timestamp,
    ) -> Result<Option<DryRun>> {
        let Some(confirmation) = &self.confirmation else { return Ok(None) };
        // A command may expire other holds as a side effect, which needs no confirmation.
        let mut events = changes.iter().flat_map(|change| &change.after.new_events);
        if !has_key && events.all(|event| event.actor == Actor::roomnight()) {
            return Ok(None);
        }
        let mut projected = Vec::new();
        for change in changes {
            let Some(before) = change.before.cloned() else { continue };
            let mut after = change.after.project_outcome(&before, now);
            // A modification's workflow does this in the save that replaces the stay.
            self.extend_assignments(&mut after, before.stay, now).await?;
            projected.push(ProjectedChange { before, after, now });
        }
        if (confirmation.is_confirmed)(&projected) {
            *confirmation.lock_status() = ConfirmationStatus::Confirmed;
            return Ok(None);
        }
        Ok(Some(DryRun { confirmation: confirmation.clone(), projected }))
    }
}

/// A command whose outcome was not confirmed, and so must not be saved.
pub(crate) struct DryRun {
    confirmation: Arc<Confirmation>,
    projected: Vec<ProjectedChange>,
}

impl DryRun {
    /// Writes `changeset` and rolls it back. Always fails: with the statement's error, or else with
    /// `DomainError::VersionConflict`.
    pub(crate) async fn execute(self, pool: &Pool, changeset: &RawValue) -> Result<()> {
        // Only the statement checks the inventory and the idempotency key. The timeout releases its
        // row locks if this process stalls before the rollback.
        let begin = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '2s'";
        let mut transaction = pool.begin_with(begin).await?;
        write_changesets(&mut *transaction, &[changeset]).await?;
        transaction.rollback().await?;
        *self.confirmation.lock_status() = ConfirmationStatus::DryRun(self.projected);
        Err(DomainError::VersionConflict.into())
    }
}
