//! Descriptions of which part of a hotel's inventory has changed, as stored in the outbox.

use std::collections::BTreeSet;

use roomnight_domain::{
    hotel::DateRange,
    inventory::InventoryUsage,
    types::{Code, Date},
};
use serde::{Deserialize, Serialize};

/// The part of a hotel's pricing and availability data that a consumer must reload.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InventoryChange {
    /// The hotel's settings, its configuration entities or its business date.
    #[serde(rename = "setup")]
    Config,
    Nights(InventoryRange),
    Rates(InventoryRange),
}

/// Room types and dates, which may cover more than has changed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct InventoryRange {
    pub room_types: BTreeSet<Code>,
    pub dates: DateRange,
}

impl InventoryRange {
    /// Returns the smallest range that covers `nights`, or `None` if there are none.
    pub(crate) fn from_nights<'a>(
        nights: impl IntoIterator<Item = (&'a Code, Date)>,
    ) -> Option<Self> {
        let (room_types, dates): (BTreeSet<_>, BTreeSet<_>) = nights.into_iter().unzip();
        let dates = DateRange { from: *dates.first()?, through: *dates.last()? };
        Some(Self { room_types: room_types.into_iter().cloned().collect(), dates })
    }
}

impl InventoryChange {
    pub(crate) fn from_net_usage(net_usage: &InventoryUsage) -> Option<Self> {
        let taken_or_freed = net_usage.deltas().filter(|delta| delta.held + delta.confirmed != 0);
        InventoryRange::from_nights(taken_or_freed.map(|delta| (delta.room_type, delta.date)))
            .map(Self::Nights)
    }
}
