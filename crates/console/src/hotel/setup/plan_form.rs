//! The form for a rate plan and its policies.

use roomnight_domain::{
    hotel::HotelConfig,
    types::{Code, Currency},
};

use super::hotel_forms::build_retired_field;
use crate::{
    form::{Field, FieldKind::*, Group, to_options},
    hotel::context::list_plan_options,
};

pub(super) fn build_rate_plan_groups(config: &HotelConfig, code: Option<&Code>) -> Vec<Group> {
    let currency = config.hotel.currency;
    let name = Group::new(
        "",
        [
            Text.field("name", "Name").required(),
            Checkbox.field("modifiable", "Guests may change their stay"),
            build_retired_field(),
        ],
    );
    let buyers = [
        Lines
            .field("channels", "Only these channels")
            .with_hint("One on each line. Empty for all."),
        Checkbox.field("members_only", "For members only"),
    ];
    let mut groups = vec![name];
    groups.extend(build_payment_groups());
    groups.extend(build_policy_groups(currency));
    groups.push(build_derivation_group(config, code));
    groups.extend(build_price_groups(currency));
    groups.push(Group::new("Who may buy it", buyers).collapsed());
    groups
}

fn build_payment_groups() -> [Group; 4] {
    let at_booking =
        [("prepaid", "All of it"), ("deposit", "A deposit"), ("pay_at_hotel", "Nothing")];
    let rest = [
        ("desk", "By staff, at the desk"),
        ("check_in", "From the card, at check-in"),
        ("days_before", "From the card, before arrival"),
    ];
    [
        Group::new(
            "Payment",
            [Select(to_options(&at_booking)).field("payment.type", "Paid at booking")],
        ),
        Group::new("", [Percent.field("payment.percent", "Deposit, in percent")])
            .only_if("payment.type", &["deposit"]),
        Group::new("", [Select(to_options(&rest)).field("payment.balance", "The rest is taken")])
            .only_if("payment.type", &["deposit", "pay_at_hotel"]),
        Group::new("", [Integer.field("payment.balance.days_before", "Days before arrival")])
            .only_if("payment.balance", &["days_before"]),
    ]
}

fn build_penalty_fields(path: &str, currency: Currency) -> [Field; 3] {
    [
        Integer.field(format!("{path}.nights"), "Costs nights"),
        Percent.field(format!("{path}.percent"), "Or percent"),
        Money(currency).field(format!("{path}.amount"), "Or amount"),
    ]
}

fn build_policy_groups(currency: Currency) -> [Group; 2] {
    let start = [Integer.field("days_before", "From days before"), Time.field("at", "At")];
    [
        Group::new("Cancellation policy", start.into_iter().chain(build_penalty_fields("penalty", currency)))
            .for_each_of("cancellation")
            .with_hint("Cancelling is free until the first of these. One without days applies from booking, and one without a time from check-in time."),
        Group::new("No-show fee", build_penalty_fields("no_show", currency)),
    ]
}

fn build_derivation_group(config: &HotelConfig, own_code: Option<&Code>) -> Group {
    let mut parents = to_options(&[("", "None: it has its own")]);
    let is_other =
        |(code, _): &(String, String)| own_code.is_none_or(|own_code| own_code.as_str() != code);
    parents.extend(list_plan_options(config).into_iter().filter(is_other));
    let fields = [
        Select(parents).field("derived.from", "Plan to follow"),
        Percent.field("derived.percent", "Plus percent").with_hint("-10 takes a tenth off."),
        SignedMoney(config.hotel.currency).field("derived.amount", "Or plus amount"),
    ];
    Group::new("Prices from another plan", fields).collapsed()
}

fn build_price_groups(currency: Currency) -> [Group; 3] {
    let adults = [
        Integer.field("occupancy.included_adults", "Adults in the price"),
        Money(currency).field("occupancy.extra_adult", "Each adult more"),
        Money(currency).field("occupancy.missing_adult", "Off for each fewer"),
    ];
    let child =
        [Integer.field("max_age", "Up to age"), Money(currency).field("amount", "Each night")];
    let discount = [
        Text.field("code", "Code"),
        Percent.field("percent", "Percent off"),
        Integer.field("min_nights", "Fewest nights"),
        Integer.field("min_days_ahead", "Least days ahead"),
        Integer.field("max_days_ahead", "Most days ahead"),
    ];
    [
        Group::new("Prices by adults", adults).collapsed(),
        Group::new("Prices for children", child)
            .for_each_of("occupancy.children")
            .with_hint("Youngest first. They need prices by adults. With none, children are free.")
            .collapsed(),
        Group::new("Discounts", discount)
            .for_each_of("discounts")
            .with_hint("Of those that a stay earns, the highest applies.")
            .collapsed(),
    ]
}
