//! `OTA_HotelAvailNotifRQ`: booking limits and restrictions.

use roomnight_domain::{
    hotel::{InventoryUpdate, RateUpdate},
    inventory::SyncBatch,
    types::DomainError,
};

use crate::{
    Context,
    control::{CONTROL, ensure_within_update_limit},
    xml::Element,
};

pub(crate) fn read_items(
    list: &Element,
    context: &Context,
    batch: &mut SyncBatch,
) -> Result<(), DomainError> {
    for item in list.find_children("AvailStatusMessage") {
        let control = item.get_required_child(CONTROL)?;
        let nights = control.create_inventory_update(control.parse_room_type(context.config)?)?;
        let rooms = parse_booking_limit(item, control)?;
        let mut rules = nights.to_rate_update(&nights.room_type);
        item.find_children("LengthsOfStay")
            .try_for_each(|lengths| apply_lengths_of_stay(lengths, &mut rules))?;
        item.find_children("RestrictionStatus")
            .try_for_each(|status| apply_restriction_status(status, &mut rules))?;
        if !rules.is_empty() {
            let plans = control.parse_rate_plans(context.config)?.into_iter();
            batch.rates.extend(plans.map(|rate_plan| RateUpdate { rate_plan, ..rules.clone() }));
        } else if rooms.is_none() {
            return Err(item.create_error("has neither a BookingLimit nor a restriction"));
        }
        batch.inventory.extend(rooms.map(|_| InventoryUpdate { rooms, ..nights }));
        ensure_within_update_limit(&batch.rates, item)?;
    }
    Ok(())
}

pub(crate) fn ensure_supported_version(root: &Element) -> Result<(), DomainError> {
    match root.get_attribute("Version").and_then(|version| version.split('.').next()) {
        None | Some("1") => Ok(()),
        Some(_) => Err(root.create_error(
            "only Version 1 is read; send that, or counts in an OTA_HotelInvCountNotifRQ",
        )),
    }
}

fn parse_booking_limit(item: &Element, control: &Element) -> Result<Option<i32>, DomainError> {
    match (item.get_attribute("BookingLimit"), item.get_attribute("BookingLimitMessageType")) {
        (None, None) => Ok(None),
        (_, Some("SetLimit")) => {
            control.ensure_no_plan()?;
            item.parse_room_count("BookingLimit").map(Some)
        }
        _ => Err(item.create_error("BookingLimitMessageType must be SetLimit")),
    }
}

fn apply_lengths_of_stay(lengths: &Element, rules: &mut RateUpdate) -> Result<(), DomainError> {
    let is_by_arrival = lengths.parse_flag("ArrivalDateBased")?.unwrap_or(true);
    for length in lengths.find_children("LengthOfStay") {
        let kind: String = length.parse_required_attribute("MinMaxMessageType")?;
        let rule =
            match (kind.trim_start_matches("Set").trim_start_matches("Remove"), is_by_arrival) {
                ("MinLOS", true) => &mut rules.min_stay_arrival,
                ("MinLOS", false) | ("ForwardMinStay", _) => &mut rules.min_stay_through,
                ("MaxLOS", true) => &mut rules.max_stay,
                _ => {
                    return Err(length.create_error(
                        "Roomnight has a minimum stay, and a maximum by arrival, and no other",
                    ));
                }
            };
        let nights =
            if kind.starts_with("Remove") { 0 } else { length.parse_required_attribute("Time")? };
        set_once(rule, Some(nights), length)?;
    }
    Ok(())
}

fn apply_restriction_status(status: &Element, rules: &mut RateUpdate) -> Result<(), DomainError> {
    let parse_days = |name| {
        let read = |text: &str| text.trim_start_matches('P').trim_end_matches('D').parse().ok();
        let days = status.get_attribute(name).map(|text| {
            read(text)
                .ok_or_else(|| status.create_error(format!("{name} must be days, such as P3D")))
        });
        days.transpose()
    };
    let (min_days, max_days) =
        (parse_days("MinAdvancedBookingOffset")?, parse_days("MaxAdvancedBookingOffset")?);
    if max_days == Some(0) {
        return Err(status.create_error("MaxAdvancedBookingOffset must be at least a day"));
    }
    set_once(&mut rules.min_days_ahead, min_days, status)?;
    set_once(&mut rules.max_days_ahead, max_days, status)?;
    let (restriction, is_closed) = match (
        status.get_attribute("Restriction").unwrap_or("Master"),
        status.get_attribute("Status"),
    ) {
        (restriction, None) => (restriction, None),
        ("Master", Some("ClosedOnArrival")) => ("Arrival", Some(true)),
        (restriction, Some(word @ ("Open" | "Close"))) => (restriction, Some(word == "Close")),
        _ => return Err(status.create_error("Status must be Open or Close")),
    };
    let has_offset = min_days.or(max_days).is_some();
    let rule = match restriction {
        "Departure" if has_offset => {
            return Err(
                status.create_error("a booking offset counts to the arrival, not to the departure")
            );
        }
        _ if is_closed.is_none() && !has_offset && !status.is_empty() => {
            return Err(status.create_error("Status is required"));
        }
        "Master" => &mut rules.stop_sell,
        "Arrival" => &mut rules.closed_to_arrival,
        "Departure" => &mut rules.closed_to_departure,
        _ => return Err(status.create_error("Restriction must be Master, Arrival or Departure")),
    };
    // A stay may run through a night unless the night itself is closed.
    let allows_sell_through = !(restriction == "Master" && is_closed == Some(true));
    if status
        .parse_flag("SellThroughOpenIndicator")?
        .is_some_and(|flag| flag != allows_sell_through)
    {
        return Err(status.create_error(
            "SellThroughOpenIndicator contradicts Status; close Arrival to let stays run through, or Master to stop them",
        ));
    }
    set_once(rule, is_closed, status)
}

/// Sets `rule` to `value`, unless that contradicts an earlier element of the same item.
fn set_once<T: Copy + PartialEq>(
    rule: &mut Option<T>,
    value: Option<T>,
    element: &Element,
) -> Result<(), DomainError> {
    if rule.zip(value).is_some_and(|(earlier, value)| earlier != value) {
        return Err(
            element.create_error("contradicts an earlier element of its AvailStatusMessage")
        );
    }
    *rule = value.or(*rule);
    Ok(())
}
