//! Events, each of which contains a snapshot of an object.

use std::io;

use serde::{Deserialize, Serialize};

use super::journal::Span;
use super::{Account, Change};
use crate::objects::{API_VERSION, Event, EventData};
use crate::token::generate_token;

/// An event as the journal stores it. It refers to its object instead of copying it.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredEvent {
    pub id: String,
    pub created: i64,
    pub kind: String,
    object: Span,
}

impl Account {
    pub(super) fn emit_event(&mut self, kind: &str, object: Span) -> io::Result<()> {
        let (id, kind) = (generate_token("evt_"), kind.to_owned());
        let stored_event = StoredEvent { id, created: self.now, kind, object };
        self.record_change(Change::Event(stored_event.clone()))?;
        self.uncommitted_events.push(self.load_event(stored_event)?);
        Ok(())
    }

    pub fn load_event(
        &self,
        StoredEvent { id, created, kind, object }: StoredEvent,
    ) -> io::Result<Event> {
        let data = EventData { object: self.journal.read(object)? };
        Ok(Event { id, created, kind, api_version: API_VERSION, data, livemode: false })
    }
}
