//! Forms that edit the JSON that the API accepts, so that the same code validates both.
//!
//! A form merges the submitted fields into its initial value. It preserves keys that it has no
//! field for.

mod field;
mod path;

pub(crate) use field::{Field, FieldKind, Options, to_options};
use roomnight_domain::types::DomainError;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{
    display,
    fields::Fields,
    input::{Input, InputKind},
};

const SPARE_ROWS: usize = 2;
const MAX_ROWS: usize = 60;

/// A titled group of fields.
#[derive(Clone, Default)]
pub(crate) struct Group {
    pub title: &'static str,
    pub hint: &'static str,
    /// Whether the group is initially collapsed.
    pub is_collapsed: bool,
    fields: Vec<Field>,
    /// The JSON path of an array. The fields are repeated for each of its items.
    list: Option<&'static str>,
    /// The path of an earlier choice, and the values of that choice for which the group applies.
    condition: Option<(&'static str, &'static [&'static str])>,
}

impl Group {
    pub fn new(title: &'static str, fields: impl IntoIterator<Item = Field>) -> Self {
        Self { title, fields: fields.into_iter().collect(), ..Self::default() }
    }

    pub fn with_hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }

    pub fn collapsed(self) -> Self {
        Self { is_collapsed: true, ..self }
    }

    pub fn for_each_of(self, list: &'static str) -> Self {
        Self { list: Some(list), ..self }
    }

    /// Makes the group conditional. The style sheet hides it by the class from `get_css_class`.
    pub fn only_if(self, choice: &'static str, values: &'static [&'static str]) -> Self {
        Self { condition: Some((choice, values)), ..self }
    }

    pub fn get_css_class(&self) -> String {
        self.condition.map(|(_, values)| format!("if-{}", values.join("-"))).unwrap_or_default()
    }

    /// Returns the fields for the list item at `index`.
    fn get_row_fields(&self, index: usize) -> impl Iterator<Item = Field> {
        self.fields.iter().cloned().map(move |field| match self.list {
            Some(list) => Field { path: format!("{list}[{index}].{}", field.path), ..field },
            None => field,
        })
    }

    fn build_inputs(&self, value: &Value) -> Vec<Vec<Input>> {
        let inputs = |index| {
            self.get_row_fields(index)
                .flat_map(|field| field.build_inputs(path::get(value, &field.path)))
        };
        let Some(list) = self.list else { return vec![inputs(0).collect()] };
        let items = path::get(value, list).as_array().map_or(0, Vec::len);
        let row = |index| {
            let remove = InputKind::Checkbox { is_checked: false };
            let remove =
                Input::new(remove, format!("{list}[{index}]"), "Remove").with_value("remove");
            inputs(index).chain((index < items).then_some(remove)).collect()
        };
        (0..items + SPARE_ROWS).map(row).collect()
    }

    fn write_values(&self, value: &mut Value, submitted: &Fields) -> Result<(), DomainError> {
        let is_chosen = |(choice, values): (&str, &[&str])| {
            values.iter().any(|expected| path::get(value, choice) == expected)
        };
        if !self.condition.is_none_or(is_chosen) {
            self.fields.iter().for_each(|field| path::set(value, &field.path, Value::Null));
            return Ok(());
        }
        let Some(list) = self.list else { return self.write_row(value, 0, submitted) };
        let mut items = Vec::new();
        for index in 0..MAX_ROWS {
            let item_path = format!("{list}[{index}]");
            let is_empty = self
                .get_row_fields(index)
                .all(|field| submitted.get_text(&field.path).trim().is_empty());
            if !is_empty && submitted.get_text(&item_path).is_empty() {
                let item = items.push_mut(path::get(value, &item_path).clone());
                self.write_row(item, index, submitted)?;
            }
        }
        path::set(value, list, items.into());
        Ok(())
    }

    fn write_row(
        &self,
        value: &mut Value,
        index: usize,
        submitted: &Fields,
    ) -> Result<(), DomainError> {
        for (field, in_row) in self.fields.iter().zip(self.get_row_fields(index)) {
            path::set(value, &field.path, in_row.parse_value(submitted)?);
        }
        Ok(())
    }
}

#[derive(Clone)]
pub(crate) struct Form {
    pub title: String,
    pub groups: Vec<Group>,
    /// The initial value.
    pub value: Value,
}

impl Form {
    /// Returns each group with its rows of inputs, filled from `submitted` if it is set.
    pub fn build_inputs(&self, submitted: Option<&Fields>) -> Vec<(&Group, Vec<Vec<Input>>)> {
        let fill = |row: Vec<Input>| match submitted {
            Some(submitted) => {
                row.into_iter().map(|input| input.with_submitted_value(submitted)).collect()
            }
            None => row,
        };
        let rows = |group: &Group| group.build_inputs(&self.value).into_iter().map(fill).collect();
        self.groups.iter().map(|group| (group, rows(group))).collect()
    }

    pub fn parse_value(&self, submitted: &Fields) -> Result<Value, DomainError> {
        let mut value = self.value.clone();
        self.groups.iter().try_for_each(|group| group.write_values(&mut value, submitted))?;
        path::prune(&mut value);
        Ok(value)
    }

    /// Creates the hidden input with the hash of the value that the form was first opened with.
    pub fn create_etag_input(&self, submitted: Option<&Fields>) -> Input {
        Input::hidden(
            "seen",
            submitted.map_or_else(|| self.compute_etag(), |it| it.get_text("seen").into()),
        )
    }

    /// Fails if the stored value has changed since the form was opened, unless it already equals
    /// `new`, as it does after a second click on Save.
    pub fn ensure_unchanged(&self, submitted: &Fields, new: &Value) -> Result<(), DomainError> {
        if submitted.get_text("seen") == self.compute_etag() || *new == self.value {
            return Ok(());
        }
        let reason = "somebody has changed this since you opened it, so nothing was saved";
        Err(DomainError::InvalidState(format!(
            "{reason}. What you typed is below: open the form again to see their change"
        )))
    }

    fn compute_etag(&self) -> String {
        hex::encode(Sha256::digest(self.value.to_string()))
    }

    /// Formats `error`, with the field's label if it refers to one of the form's fields.
    pub fn format_error(&self, error: &DomainError) -> String {
        let DomainError::Invalid { field, message } = error else {
            return display::format_error(error);
        };
        // A form can produce several updates with the same fields, so the index is dropped.
        let update = field.strip_prefix("updates[").and_then(|rest| rest.split_once("]."));
        let label = self.find_label(update.map_or(field, |(_, field)| field));
        label.map_or_else(|| display::format_error(error), |label| format!("{label}: {message}."))
    }

    fn find_label(&self, path: &str) -> Option<String> {
        let is_within = |inner: &str, outer: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with(['.', '[']))
        };
        let iter_fields = || {
            self.groups.iter().flat_map(|group| {
                let rows = 0..if group.list.is_some() { MAX_ROWS } else { 1 };
                rows.flat_map(move |index| {
                    group.get_row_fields(index).map(move |it| (group, index, it))
                })
            })
        };
        let exact = iter_fields().find(|(.., it)| it.path == path || is_within(path, &it.path));
        let label = exact.as_ref().map(|(.., field)| field.label.clone());
        let (group, index, _) =
            exact.or_else(|| iter_fields().find(|it| is_within(&it.2.path, path)))?;
        let row = group.list.map(|_| format!("row {}", index + 1));
        let title = (row.is_some() || label.is_none()).then(|| group.title.to_owned());
        Some([title, row, label].into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

/// Deserializes a form's `value` into the type that the API accepts.
pub(crate) fn decode<T: DeserializeOwned>(value: &Value) -> Result<T, DomainError> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let (path, message) = (error.path().to_string(), error.inner().to_string());
        DomainError::from_serde_error(&path, &message, reword_message)
    })
}

/// Rewords serde's `message` in terms of the form.
fn reword_message(message: &str) -> String {
    if message.ends_with("a single key") {
        "give only one of nights, a percentage and an amount".into()
    } else if message.starts_with("invalid value") {
        "is out of range".into()
    } else if message.starts_with("invalid type") {
        "is incomplete".into()
    } else {
        message.into()
    }
}
