//! Exports a hotel's calendar as CSV, in the format that the import reads.

use std::collections::BTreeMap;

use roomnight_domain::{
    hotel::{DateRange, HotelConfig, Overbook, Rate},
    inventory::Night,
    types::{Amount, Caller, Code, Currency, DomainError, Permission, format_csv},
};
use roomnight_ledger::{Ledger, Result};

use crate::sheet::MAX_ROWS;

const HEADER: [&str; 14] = [
    "room_type",
    "rate_plan",
    "date",
    "rooms",
    "overbook",
    "price",
    "stop_sell",
    "closed_to_arrival",
    "closed_to_departure",
    "min_stay_arrival",
    "min_stay_through",
    "max_stay",
    "min_days_ahead",
    "max_days_ahead",
];

/// Returns a CSV file with one row for each room type, rate plan and date.
pub async fn export_calendar(
    ledger: &Ledger,
    caller: &Caller,
    hotel: &Code,
    dates: DateRange,
) -> Result<String> {
    caller.require_permission(Permission::Support)?;
    let config = ledger.hotel_config().get_config(caller, hotel).await?;
    dates.check("through")?;
    let days = dates.from.iter_through(dates.through).count();
    if days * config.room_types.len() * config.rate_plans.len() > MAX_ROWS {
        let message = format!("would make more than {MAX_ROWS} rows; ask for fewer dates");
        return Err(DomainError::invalid("through", message).into());
    }
    let nights = ledger.hotel_config().list_nights(caller, hotel, dates).await?;
    Ok(format_calendar(
        &config,
        dates,
        &nights,
        &ledger.hotel_config().list_rates(caller, hotel, dates).await?,
    ))
}

fn format_calendar(
    config: &HotelConfig,
    dates: DateRange,
    nights: &[Night],
    rates: &[Rate],
) -> String {
    let nights: BTreeMap<_, _> = nights.iter().map(|it| ((&it.room_type, it.date), it)).collect();
    let rates: BTreeMap<_, _> =
        rates.iter().map(|it| ((&it.room_type, &it.rate_plan, it.date), it)).collect();
    let mut plans: Vec<_> = config.rate_plans.keys().map(Some).collect();
    plans.extend(plans.is_empty().then_some(None));
    let mut rows = vec![HEADER.map(String::from)];
    for (code, room_type) in &config.room_types {
        for (plan, date) in plans
            .iter()
            .flat_map(|plan| dates.from.iter_through(dates.through).map(move |date| (*plan, date)))
        {
            let (night, rate) =
                (nights.get(&(code, date)), plan.and_then(|plan| rates.get(&(code, plan, date))));
            let amount = rate
                .and_then(|rate| rate.amount)
                .or_else(|| room_type.base_prices.get(plan?).copied());
            let overbook = night.and_then(|night| match night.capacity.overbook? {
                Overbook::Rooms(rooms) => Some(rooms),
                Overbook::Percent(_) => None,
            });
            let rules = rate.and_then(|rate| rate.restrictions).unwrap_or_default();
            let format_flag =
                |flag: Option<bool>| format_cell(flag.map(|on| if on { "yes" } else { "no" }));
            rows.push([
                code.to_string(),
                format_cell(plan),
                date.to_string(),
                format_cell(night.map(|night| night.reported_rooms())),
                format_cell(overbook),
                format_cell(amount.map(|amount| format_price(amount, config.hotel.currency))),
                format_flag(rules.stop_sell),
                format_flag(rules.closed_to_arrival),
                format_flag(rules.closed_to_departure),
                format_cell(rules.min_stay_arrival),
                format_cell(rules.min_stay_through),
                format_cell(rules.max_stay),
                format_cell(rules.min_days_ahead),
                format_cell(rules.max_days_ahead),
            ]);
        }
    }
    format_csv(rows)
}

fn format_cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Adds a fourth decimal to three, which the import could otherwise read as a thousands group.
fn format_price(amount: Amount, currency: Currency) -> String {
    currency.format_major_units(amount) + if currency.decimals() == 3 { "0" } else { "" }
}
