//! Forms that edit a date range of the calendar. Each submits one atomic bulk update.

use axum::routing::get;
use roomnight_domain::{
    hotel::Updates,
    types::{Date, DomainError, Permission},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    context::{HotelContext, list_plan_options, list_room_type_options},
    editor::LedgerResult,
};
use crate::{
    auth::OptionalForm,
    display,
    fields::Fields,
    form::{Field, FieldKind, Form, Group, Options, decode},
    response::{Result, redirect},
    state::Routes,
};

const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

pub(super) fn routes() -> Routes {
    let create_route = |target| {
        let handler = move |context, query, form| edit_calendar(target, context, query, form);
        get(handler).post(handler)
    };
    Routes::new()
        .route("/calendar/rooms", create_route(EditTarget::Rooms))
        .route("/calendar/rates", create_route(EditTarget::Rates))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum EditTarget {
    Rooms,
    Rates,
}

async fn edit_calendar(
    target: EditTarget,
    context: HotelContext,
    query: Fields,
    OptionalForm(submitted): OptionalForm,
) -> Result {
    context.caller().require_permission(Permission::Configure)?;
    let form = build_form(target, &context, &query)?;
    let mut failed = None;
    if let Some(submitted) = submitted {
        match apply_updates(target, &context, &form, &submitted).await {
            Ok(from) => {
                return redirect(&context.build_path(&format!("calendar?from={from}&saved=yes")));
            }
            Err(error) => failed = Some((submitted, error)),
        }
    }
    context.create_editor("calendar", &form, failed).await?.render_response()
}

/// Saves the form, and returns the first date of its range.
async fn apply_updates(
    target: EditTarget,
    context: &HotelContext,
    form: &Form,
    submitted: &Fields,
) -> LedgerResult<Date> {
    let ((ledger, caller, hotel), value) = (context.get_scope(), form.parse_value(submitted)?);
    let updated_count = match target {
        EditTarget::Rooms => {
            let updates = build_updates(&value, &["room_type"])?;
            ledger.hotel_config().update_inventory(caller, hotel, &updates).await?
        }
        EditTarget::Rates => {
            let updates = build_updates(&value, &["room_type", "rate_plan"])?;
            ledger.hotel_config().update_rates(caller, hotel, &updates).await?
        }
    };
    if updated_count == 0 {
        let message = "none of them falls between the two dates, so no night was changed";
        return Err(DomainError::invalid("weekdays", message).into());
    }
    Ok(submitted.parse_required("from")?)
}

/// Builds one update for each combination of the options checked in `checkbox_fields`.
fn build_updates<T: DeserializeOwned>(
    value: &Value,
    checkbox_fields: &[&str],
) -> std::result::Result<Updates<T>, DomainError> {
    let mut all = vec![value.clone()];
    for field in checkbox_fields {
        let codes = value[field].as_array().map_or(&[][..], Vec::as_slice);
        DomainError::require_count_in_range(field, codes.len(), 1..=100)?;
        let with_code = |(update, code): (&Value, &Value)| {
            let mut update = update.clone();
            update[field] = code.clone();
            update
        };
        let pairs = all.iter().flat_map(|update| codes.iter().map(move |code| (update, code)));
        all = pairs.map(with_code).collect();
    }
    Ok(Updates { updates: all.iter().map(decode).collect::<std::result::Result<_, _>>()? })
}

fn build_form(target: EditTarget, context: &HotelContext, query: &Fields) -> Result<Form> {
    use FieldKind::*;
    let (config, from) =
        (&context.config, query.parse_optional("from")?.unwrap_or(context.get_today()));
    let mut value = json!({"from": from, "through": from, "weekdays": WEEKDAYS});
    let weekdays = WEEKDAYS.iter().map(|day| (day.to_string(), display::capitalize(day))).collect();
    let mut range = vec![
        Date.field("from", "From"),
        Date.field("through", "Through"),
        Checkboxes(weekdays).field("weekdays", "Days"),
    ];
    // Preselects the option in `query`, or the only option if there is just one.
    let mut add_checkboxes = |path, label, options: Options| {
        let only = options.first().filter(|_| options.len() == 1).map(|(code, _)| code.as_str());
        value[path] = query.get_all(path).chain(only).collect();
        range.push(Checkboxes(options).field(path, label));
    };
    add_checkboxes("room_type", "Room types", list_room_type_options(config));
    let (title, groups) = match target {
        EditTarget::Rooms => {
            let rooms = [
                Integer.field("rooms", "Rooms").with_hint("All that there are, sold or not."),
                Integer.field("overbook", "Extra rooms to sell"),
                Percent.field("overbook_percent", "Or percent extra"),
                Checkbox.field("clear_rooms", "Use the default count").with_hint(
                    "Clears these dates' own count, so that they follow the room type's.",
                ),
            ];
            (
                "Edit rooms",
                vec![Group::new("Set", rooms).with_hint("What you leave empty stays as it is.")],
            )
        }
        EditTarget::Rates => {
            add_checkboxes("rate_plan", "Rate plans", list_plan_options(config));
            let price = [
                Money(config.hotel.currency).field("amount", "Price for a night"),
                Checkbox.field("clear_amount", "Use the default price").with_hint(
                    "Clears these dates' own price, so that they follow the room type's.",
                ),
            ];
            let price = Group::new("Set", price).with_hint("What you leave empty stays as it is.");
            ("Edit prices and restrictions", vec![price, build_restrictions_group()])
        }
    };
    let range = Group::new("", range.into_iter().map(Field::required));
    Ok(Form { title: title.into(), groups: [range].into_iter().chain(groups).collect(), value })
}

fn build_restrictions_group() -> Group {
    use FieldKind::*;
    let fields = [
        OptionalBool.field("stop_sell", "Closed"),
        OptionalBool.field("closed_to_arrival", "Closed to arrival"),
        OptionalBool.field("closed_to_departure", "Closed to departure"),
        Integer.field("min_stay_arrival", "Fewest nights, if arriving"),
        Integer.field("min_stay_through", "Fewest nights, if staying"),
        Integer.field("max_stay", "Most nights, if arriving"),
        Integer.field("min_days_ahead", "Least days ahead"),
        Integer.field("max_days_ahead", "Most days ahead"),
    ];
    Group::new("Restrictions", fields).with_hint("No or 0 lifts one.")
}
