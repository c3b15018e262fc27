//! The pages that configure a hotel: an overview, and a form for each entity.

mod entity_forms;
mod entity_kind;
mod hotel_forms;
mod overview;
mod plan_form;

use axum::{
    extract::{Path, State},
    routing::get,
};
use roomnight_domain::types::{Code, DomainError, Permission};
use serde_json::{Value, json};

use self::entity_kind::EntityKind;
use super::{
    context::HotelContext,
    editor::{Editor, LedgerResult, Scope, update_config_item},
};
use crate::{
    auth::{OptionalForm, StaffSession},
    fields::Fields,
    form::{FieldKind, Form, Group},
    paths::HOTELS,
    response::{Result, parse_id, redirect},
    state::{Console, Routes},
};

const MAX_ROOMS_PER_FORM: usize = 200;

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/setup", get(overview::show_overview))
        .route("/setup/{subject}", get(edit_without_code).post(edit_without_code))
        .route("/setup/{subject}/{code}", get(edit_with_code).post(edit_with_code))
}

pub(super) async fn handle_new_hotel(
    State(console): State<Console>,
    session: StaffSession,
    OptionalForm(submitted): OptionalForm,
) -> Result {
    let (ledger, caller) = (console.ledger(), &session.caller);
    caller.require_permission(Permission::Configure)?;
    // Staff who were assigned to a hotel before it exists can create only that hotel.
    let assigned_hotel =
        caller.principal.hotels.as_ref().and_then(|assigned_hotel| assigned_hotel.last());
    let groups = vec![build_code_group(EntityKind::Hotel), hotel_forms::build_basics_group()];
    let form = Form { title: "New hotel".into(), groups, value: json!({"code": assigned_hotel}) };
    let mut failed = None;
    if let Some(submitted) = submitted {
        let create_hotel = async {
            let code: Code = submitted.parse_required("code")?;
            create_entities((ledger, caller, &code), EntityKind::Hotel, &form, &submitted)
                .await
                .map(|()| code)
        };
        match create_hotel.await {
            Ok(code) => return redirect(&format!("{HOTELS}/{code}/setup")),
            Err(error) => failed = Some((submitted, error)),
        }
    }
    Editor::new(console.load_layout(&session, "hotels").await?, None, &form, failed, HOTELS.into())?
        .render_response()
}

/// Edits the hotel's own settings, or creates an entity.
async fn edit_without_code(
    context: HotelContext,
    Path((_, kind)): Path<(String, String)>,
    OptionalForm(submitted): OptionalForm,
) -> Result {
    let kind = parse_id("page", &kind)?;
    let code =
        matches!(kind, EntityKind::Hotel | EntityKind::Taxes).then_some(&context.config.code);
    edit_entity(&context, kind, code, submitted).await
}

async fn edit_with_code(
    context: HotelContext,
    Path((_, kind, code)): Path<(String, String, String)>,
    OptionalForm(submitted): OptionalForm,
) -> Result {
    edit_entity(&context, parse_id("page", &kind)?, Some(&parse_id("page", &code)?), submitted)
        .await
}

async fn edit_entity(
    context: &HotelContext,
    kind: EntityKind,
    code: Option<&Code>,
    submitted: Option<Fields>,
) -> Result {
    context.caller().require_permission(Permission::Configure)?;
    let saved_url = format!("{}?saved=yes", context.build_path("setup"));
    let mut form = kind.build_form(&context.config, code);
    match code {
        None => form.groups.insert(0, build_code_group(kind)),
        Some(code) => match kind.load(context.get_scope(), code).await? {
            Some(stored) => form.value = stored,
            // A second click on Delete finds the entity already deleted.
            None if submitted.as_ref().is_some_and(is_deletion) => return redirect(&saved_url),
            None => return Err(DomainError::NotFound(kind.get_noun()).into()),
        },
    }
    let mut failed = None;
    if let Some(submitted) = submitted {
        let outcome = match code {
            Some(code) => replace_entity(context.get_scope(), kind, code, &form, &submitted).await,
            None => create_entities(context.get_scope(), kind, &form, &submitted).await,
        };
        let Err(error) = outcome else { return redirect(&saved_url) };
        failed = Some((submitted, error));
    }
    let mut editor = context.create_editor("setup", &form, failed).await?;
    editor.can_delete = code.is_some() && kind.is_removable();
    editor.render_response()
}

fn is_deletion(submitted: &Fields) -> bool {
    submitted.get_text("step") == "delete"
}

/// Saves or deletes `code`, unless it has changed since the form was opened.
async fn replace_entity(
    scope: Scope<'_>,
    kind: EntityKind,
    code: &Code,
    form: &Form,
    submitted: &Fields,
) -> LedgerResult {
    let (_, caller, hotel) = scope;
    update_config_item(scope, kind.to_config_item(code), |ledger| async move {
        let scope = (&ledger, caller, hotel);
        let Some(value) = kind.load(scope, code).await? else {
            return if is_deletion(submitted) {
                Ok(())
            } else {
                Err(DomainError::NotFound(kind.get_noun()).into())
            };
        };
        let form = Form { value, ..form.clone() };
        if is_deletion(submitted) {
            form.ensure_unchanged(submitted, &Value::Null)?;
            return kind.remove(scope, code).await;
        }
        let value = kind.fill_defaults(&form.parse_value(submitted)?)?;
        form.ensure_unchanged(submitted, &value)?;
        kind.save(scope, code, &value).await
    })
    .await
}

async fn create_entities(
    scope: Scope<'_>,
    kind: EntityKind,
    form: &Form,
    submitted: &Fields,
) -> LedgerResult {
    let (_, caller, hotel) = scope;
    let value = &kind.fill_defaults(&parse_without_code(form, submitted)?)?;
    let codes = match kind {
        EntityKind::Rooms => parse_room_codes(submitted.get_text("code"))?,
        _ => vec![submitted.parse_required("code")?],
    };
    // Check every code first, so that a range that includes an existing room adds no rooms.
    for code in &codes {
        ensure_code_unused(scope, kind, code, value).await?;
    }
    for code in &codes {
        let save = |ledger| async move {
            ensure_code_unused((&ledger, caller, hotel), kind, code, value).await?;
            kind.save((&ledger, caller, hotel), code, value).await
        };
        update_config_item(scope, kind.to_config_item(code), save).await?;
    }
    Ok(())
}

/// Fails if `code` exists with a different value. A second click on Save finds `value` already
/// stored, which is not a conflict.
async fn ensure_code_unused(
    scope: Scope<'_>,
    kind: EntityKind,
    code: &Code,
    value: &Value,
) -> LedgerResult {
    match kind.load(scope, code).await? {
        Some(existing) if existing != *value => Err(create_duplicate_error(code).into()),
        _ => Ok(()),
    }
}

fn create_duplicate_error(code: &Code) -> DomainError {
    DomainError::invalid("code", format!("{code} is taken"))
}

fn build_code_group(kind: EntityKind) -> Group {
    let code = match kind {
        EntityKind::Rooms => {
            FieldKind::Text.field("code", "Numbers").with_hint("One or many: 101-112, 201, loft")
        }
        EntityKind::PromoCodes => {
            FieldKind::Text.field("code", "Code").with_hint("What guests type.")
        }
        _ => {
            FieldKind::Text.field("code", "Code").with_hint("One short word, which never changes.")
        }
    };
    Group::new("", [code.required()])
}

fn parse_without_code(form: &Form, submitted: &Fields) -> std::result::Result<Value, DomainError> {
    let mut value = form.parse_value(submitted)?;
    value.as_object_mut().and_then(|fields| fields.remove("code"));
    Ok(value)
}

/// Parses a `list` of room codes and ranges, such as `101-112, 201, loft`.
fn parse_room_codes(list: &str) -> std::result::Result<Vec<Code>, DomainError> {
    let expand = |item: &str| {
        let range = item.split_once('-').and_then(|(first, last)| {
            Some((first.len(), first.parse::<u32>().ok()?..=last.parse().ok()?))
        });
        match range.filter(|(_, numbers)| !numbers.is_empty()) {
            Some((width, numbers)) => {
                numbers.take(MAX_ROOMS_PER_FORM + 1).map(|it| format!("{it:0width$}")).collect()
            }
            None => vec![item.to_owned()],
        }
    };
    let list = list.split('-').map(str::trim).collect::<Vec<_>>().join("-");
    let items = list.split([',', ' ']).filter(|item| !item.is_empty());
    let codes: Vec<_> = items.flat_map(expand).take(MAX_ROOMS_PER_FORM + 1).collect();
    DomainError::require_count_in_range("code", codes.len(), 1..=MAX_ROOMS_PER_FORM)?;
    Fields::parse_list("code", codes.iter().map(String::as_str))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_ranges_are_expanded_up_to_a_limit() {
        let codes = parse_room_codes("08 - 10, loft 2-1,a-1").unwrap();
        assert_eq!(json!(codes), json!(["08", "09", "10", "loft", "2-1", "a-1"]));
        for bad in ["", "1-4000000000", "1/2"] {
            assert!(parse_room_codes(bad).is_err(), "{bad}");
        }
    }
}
