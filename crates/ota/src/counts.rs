//! `OTA_HotelInvCountNotifRQ`, with AlpineBits' rules for closing seasons.

use std::collections::BTreeMap;

use roomnight_domain::{
    hotel::{DateRange, InventoryUpdate},
    inventory::{CountMode, SyncBatch},
    types::DomainError,
};

use crate::{
    Context,
    control::{CONTROL, ensure_within_update_limit},
    xml::Element,
};

// OpenTravel's values of CountType.
const PHYSICAL: u8 = 1;
const AVAILABLE: u8 = 2;
/// Out of order, out of inventory, and off the market.
const UNSELLABLE: [u8; 3] = [6, 8, 9];
const MAX_CLOSING_SEASONS: usize = 100;

pub(crate) fn read_items(
    list: &Element,
    context: &Context,
    batch: &mut SyncBatch,
) -> Result<(), DomainError> {
    let (mut closing_seasons, mut has_counts) = (Vec::<DateRange>::new(), false);
    for item in list.find_children("Inventory") {
        let (control, counts) = (item.get_required_child(CONTROL)?, item.find_child("InvCounts")?);
        control.ensure_no_plan()?;
        let dates = control.parse_date_range()?;
        let is_closed = closing_seasons.iter().any(|season| season.overlaps(dates));
        if control.parse_flag("AllInvCode")? == Some(true) {
            let checks = [
                (counts.is_some(), "a closing season has no InvCounts"),
                (
                    control.get_attribute("InvTypeCode").is_some(),
                    "a closing season is for the whole hotel; to close one room type, send a count of 0",
                ),
                (has_counts, "closing seasons must come before all counts"),
                (is_closed, "closing seasons must not overlap"),
                (closing_seasons.len() == MAX_CLOSING_SEASONS, "is one closing season too many"),
            ];
            if let Some((_, reason)) = checks.into_iter().find(|(is_violated, _)| *is_violated) {
                return Err(item.create_error(reason));
            }
            closing_seasons.push(dates);
            for room_type in context.config.room_types.keys() {
                batch.inventory.push(InventoryUpdate {
                    rooms: Some(0),
                    ..control.create_inventory_update(room_type.clone())?
                });
            }
            continue;
        }
        let nights = control.create_inventory_update(control.parse_room_type(context.config)?)?;
        let rooms = compute_room_count(item, counts, context.connector.counts)?;
        if is_closed && rooms > 0 {
            return Err(item.create_error("has rooms within a closing season"));
        }
        batch.inventory.push(InventoryUpdate { rooms: Some(rooms), ..nights });
        has_counts = true;
        ensure_within_update_limit(&batch.inventory, item)?;
    }
    Ok(())
}

fn compute_room_count(
    item: &Element,
    counts: Option<&Element>,
    counting: CountMode,
) -> Result<i32, DomainError> {
    let mut by_type = BTreeMap::new();
    for count in counts.into_iter().flat_map(|counts| counts.find_children("InvCount")) {
        let count_type = count.parse_required_attribute::<u8>("CountType")?;
        if !matches!(
            (count.get_attribute("ActionType"), count_type),
            (None, _) | (Some("Allocation"), PHYSICAL) | (Some("Remaining"), AVAILABLE)
        ) {
            return Err(count.create_error(
                "ActionType may only be Allocation for CountType 1, or Remaining for 2; send the count itself",
            ));
        }
        if by_type.insert(count_type, count.parse_room_count("Count")?).is_some() {
            return Err(count.create_error("repeats a CountType"));
        }
    }
    let unsellable =
        UNSELLABLE.iter().filter_map(|kind| by_type.remove(kind)).fold(0, i32::saturating_add);
    match (counting, by_type.get(&PHYSICAL), by_type.get(&AVAILABLE)) {
        (CountMode::Total, Some(total), _) => Ok((total - unsellable).max(0)),
        (CountMode::Total, None, _) => Err(item.create_error(
            "needs CountType 1, since the connector says that counts are total rooms",
        )),
        (CountMode::Free, _, Some(free)) => Ok(*free),
        // In AlpineBits, an omitted count is zero.
        (CountMode::Free, _, None) if by_type.is_empty() => Ok(0),
        (CountMode::Free, _, None) => Err(item.create_error(
            "needs CountType 2, since the connector says that counts are free rooms",
        )),
    }
}
