//! The forms for a hotel's own settings.

use roomnight_domain::types::Currency;

use crate::form::{Field, FieldKind::*, Group, to_options};

pub(super) fn build_basics_group() -> Group {
    let fields = [
        Text.field("name", "Name"),
        Text.field("city", "City"),
        Uppercase.field("country", "Country").with_hint("Two letters, such as PT."),
        Text.field("time_zone", "Time zone").with_hint("Such as Europe/Lisbon."),
        Uppercase
            .field("currency", "Currency")
            .with_hint("Such as EUR. It is fixed once there are prices."),
    ];
    Group::new("", fields.map(Field::required))
}

/// Returns the descriptive fields that hotels and room types share.
pub(super) fn build_content_fields() -> [Field; 3] {
    [
        Paragraph.field("description", "Description"),
        Lines.field("amenities", "Amenities").with_hint("One on each line."),
        Lines.field("photos", "Photos").with_hint("One web address on each line."),
    ]
}

pub(super) fn build_retired_field() -> Field {
    Checkbox.field("retired", "Retired").with_hint("Tick to stop selling it. Its bookings stay.")
}

pub(super) fn build_hotel_groups() -> Vec<Group> {
    let days = [
        Time.field("check_in_time", "Check-in time"),
        Time.field("check_out_time", "Check-out time"),
        Integer.field("sale_window_days", "Days ahead on sale"),
        Integer.field("retention_days", "Days to keep guests' data").with_hint("From check-out."),
        build_retired_field(),
    ];
    let location = [
        Integer.field("stars", "Stars"),
        Number.field("latitude", "Latitude"),
        Number.field("longitude", "Longitude"),
    ];
    let holds = [
        Integer.field("quote_seconds", "Seconds that a quote stands"),
        Integer.field("hold_seconds", "Seconds that a hold lasts"),
        Integer.field("payment_grace_seconds", "Seconds more while paying"),
        Integer.field("waitlist_offer_seconds", "Seconds for a waitlist offer"),
        Integer.field("scarce_hold.rooms_left", "With this few rooms left"),
        Integer.field("scarce_hold.seconds", "Seconds that a hold then lasts"),
        Integer.field("max_holds_per_principal", "Most holds for one seller"),
    ];
    vec![
        build_basics_group(),
        Group::new("Stays", days),
        Group::new("What guests see", location.into_iter().chain(build_content_fields())),
        Group::new("Holds", holds).collapsed(),
    ]
}

pub(super) fn build_tax_groups(currency: Currency) -> Vec<Group> {
    let per = Select(to_options(&[
        ("", "Stay"),
        ("night", "Night"),
        ("adult", "Adult"),
        ("adult_night", "Adult and night"),
        ("person", "Person"),
        ("person_night", "Person and night"),
    ]));
    let collect = Select(to_options(&[("", "With the room"), ("hotel", "At the hotel")]));
    let tax = [
        Text.field("code", "Code"),
        Percent.field("percent", "Percent"),
        Money(currency).field("amount", "Or amount"),
        per.clone().field("per", "Amount per"),
        Integer.field("max_nights", "Most nights"),
        collect.field("collect", "Paid"),
        Checkbox.field("included", "Included in prices"),
        Checkbox.field("on_extras", "Percent of extras too"),
    ];
    let extra = [
        Text.field("code", "Code"),
        Text.field("name", "Name"),
        Money(currency).field("amount", "Price"),
        per.field("per", "Per"),
    ];
    vec![
        Group::new("Taxes and fees", tax).for_each_of("taxes").with_hint(
            "Such as vat, 6 percent, included. Bookings keep the taxes they were sold with.",
        ),
        Group::new("Extras", extra)
            .for_each_of("extras")
            .with_hint("What guests can add to a room, such as breakfast."),
    ]
}
