//! Reads and writes JSON values by paths such as `taxes[0].percent`.

use serde_json::{Value, json};

pub(super) fn get<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, segment| match segment.split_once('[') {
        Some((list, index)) => &value[list][index.trim_end_matches(']').parse().unwrap_or(0)],
        None => &value[segment],
    })
}

/// Sets `path`, which must have no array index, to `new`. Creates missing parent objects unless
/// `new` is null.
pub(super) fn set(value: &mut Value, path: &str, new: Value) {
    if !value.is_object() {
        if new.is_null() {
            return;
        }
        *value = json!({});
    }
    match path.split_once('.') {
        Some((key, rest)) => set(&mut value[key], rest, new),
        None => value[path] = new,
    }
}

/// Removes the keys whose values are null or empty, so that their defaults apply.
pub(super) fn prune(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(prune),
        Value::Object(fields) => fields.retain(|_, field| {
            prune(field);
            !(field.is_null() || *field == json!({}) || *field == json!([]))
        }),
        _ => {}
    }
}
