//! The forms for room types, allotments, groups, promo codes and physical rooms.

use roomnight_domain::hotel::HotelConfig;

use super::hotel_forms::{build_content_fields, build_retired_field};
use crate::{
    form::{Field, FieldKind::*, Group, to_options},
    hotel::context::{list_plan_options, list_room_type_options},
};

pub(super) fn build_room_type_groups(config: &HotelConfig) -> Vec<Group> {
    let basics = [
        Text.field("name", "Name").required(),
        Integer
            .field("max_guests", "Most guests")
            .with_hint("Children under 2 do not count.")
            .required(),
        Integer.field("rooms", "Rooms to sell").with_hint("Unless the calendar says otherwise."),
        build_retired_field()
            .with_hint("Tick to stop selling it. Its rooms count in the reports until they are 0."),
    ];
    let with_prices = config.rate_plans.iter().filter(|(_, plan)| plan.derived.is_none());
    let prices = with_prices.map(|(code, plan)| {
        Money(config.hotel.currency).field(format!("base_prices.{code}"), plan.name.as_str())
    });
    let hint = if config.rate_plans.is_empty() {
        "Each rate plan has its price here, once the hotel has any."
    } else {
        "On each rate plan, unless the calendar says otherwise."
    };
    vec![
        Group::new("", basics),
        Group::new("Price for a night", prices).with_hint(hint),
        Group::new("What guests see", build_content_fields()).collapsed(),
    ]
}

fn build_nights_group() -> Group {
    Group::new("Nights", [Date.field("from", "From"), Date.field("through", "Through")])
        .with_hint("Leave these empty for all nights.")
}

fn build_room_types_field(config: &HotelConfig) -> Field {
    Checkboxes(list_room_type_options(config)).field("room_types", "Room types").required()
}

pub(super) fn build_allotment_groups(config: &HotelConfig) -> Vec<Group> {
    let kind =
        to_options(&[("cap", "Others may sell them too"), ("partition", "Kept for it alone")]);
    let share = [
        Text.field("channel", "Channel").with_hint("As named on its API key."),
        Select(list_room_type_options(config)).field("room_type", "Room type"),
        Integer.field("rooms", "Rooms each night").with_hint("The most that it may sell."),
        Select(kind).field("type", "These rooms"),
    ];
    let partition = [
        Integer
            .field("release_days", "Release days")
            .with_hint("Unsold rooms go on general sale this long before their night."),
        Checkbox.field("overflow", "It may sell other free rooms too"),
    ];
    vec![
        Group::new("", share.map(Field::required)),
        Group::new("", partition).only_if("type", &["partition"]),
        build_nights_group(),
    ]
}

pub(super) fn build_room_group_groups(config: &HotelConfig) -> Vec<Group> {
    let overbook =
        [Integer.field("overbook", "Extra rooms"), Percent.field("overbook_percent", "Or percent")];
    vec![
        Group::new("", [build_room_types_field(config)]),
        Group::new("Overbooking", overbook).with_hint("How many more they may sell between them."),
        build_nights_group(),
    ]
}

pub(super) fn build_promo_code_groups(config: &HotelConfig) -> Vec<Group> {
    let discount = [
        Percent.field("percent", "Percent off"),
        Money(config.hotel.currency).field("amount", "Or amount off"),
    ];
    let limits = [
        Date.field("book_from", "Booked from"),
        Date.field("book_through", "Booked through"),
        Date.field("stay_from", "Nights from"),
        Date.field("stay_through", "Nights through"),
        Integer.field("min_nights", "Fewest nights"),
        Integer.field("max_uses", "Most uses"),
        Checkboxes(list_plan_options(config)).field("rate_plans", "Only on these plans"),
    ];
    vec![Group::new("", discount), Group::new("Limits", limits).with_hint("Each is optional.")]
}

pub(super) fn build_room_groups(config: &HotelConfig) -> Vec<Group> {
    vec![Group::new("", [Text.field("floor", "Floor"), build_room_types_field(config)])]
}
