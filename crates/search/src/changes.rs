//! The data to reload after a batch of outbox entries, with overlapping changes merged.

use std::collections::BTreeSet;

use roomnight_domain::types::HotelId;
use roomnight_ledger::{InventoryChange, InventoryRange, OutboxEntry};

use crate::model::Model;

#[derive(Default)]
pub(crate) struct Changes {
    pub configs: BTreeSet<HotelId>,
    pub nights: Spans,
    pub rates: Spans,
}

#[derive(Default)]
pub(crate) struct Spans(pub Vec<(HotelId, InventoryRange)>);

impl From<Vec<OutboxEntry>> for Changes {
    fn from(entries: Vec<OutboxEntry>) -> Self {
        let mut changes = Self::default();
        for OutboxEntry { hotel_id, changed, .. } in entries {
            match changed {
                Some(InventoryChange::Config) => _ = changes.configs.insert(hotel_id),
                Some(InventoryChange::Nights(span)) => changes.nights.0.push((hotel_id, span)),
                Some(InventoryChange::Rates(span)) => changes.rates.0.push((hotel_id, span)),
                None => {}
            }
        }
        changes
    }
}

impl Spans {
    /// Returns the parts of `model` that the spans affect, merged so that a hotel's spans share no
    /// date.
    pub(crate) fn merge_affected(self, model: &Model) -> Vec<(HotelId, InventoryRange)> {
        let affected =
            |(hotel, span)| Some((hotel, model.get_entry(hotel)?.get_affected_span(&span)?));
        let mut spans: Vec<_> = self.0.into_iter().filter_map(affected).collect();
        spans.sort_by_key(|(hotel, span)| (*hotel, span.dates.from));
        spans.dedup_by(|(hotel, later), (same, earlier)| {
            let overlaps = hotel == same && later.dates.from <= earlier.dates.through;
            if overlaps {
                earlier.dates.through = earlier.dates.through.max(later.dates.through);
                earlier.room_types.append(&mut later.room_types);
            }
            overlaps
        });
        spans
    }
}
