//! The HTML inputs of a form, and the merge of concurrent edits.

use uuid::Uuid;

use crate::fields::Fields;

#[derive(Clone, PartialEq)]
pub(crate) enum InputKind {
    /// An `<input>` of this type.
    SingleLine(&'static str),
    TextArea,
    /// A `<select>` with these values and labels.
    Select(Vec<(String, String)>),
    Checkbox {
        is_checked: bool,
    },
    Hidden,
    /// A heading for the inputs that follow it. It submits no value.
    Heading,
}

pub(crate) struct Input {
    pub kind: InputKind,
    pub name: String,
    pub label: String,
    pub value: String,
    pub hint: String,
    pub is_required: bool,
    /// Whether the input edits a stored value, which another user may edit concurrently.
    pub is_stored: bool,
}

impl Input {
    pub const CARD_TOKEN_HINT: &str =
        "The provider's token (pm_…) for the guest's card, and never its number.";

    pub fn new(kind: InputKind, name: impl Into<String>, label: impl Into<String>) -> Self {
        let (name, label) = (name.into(), label.into());
        let (value, hint) = (String::new(), String::new());
        Self { kind, name, label, value, hint, is_required: true, is_stored: false }
    }

    pub fn text(name: impl Into<String>, label: impl Into<String>) -> Self {
        Self::new(InputKind::SingleLine("text"), name, label)
    }

    pub fn card_token() -> Self {
        Self::text("card_token", "Card token").with_hint(Self::CARD_TOKEN_HINT)
    }

    pub fn hidden(name: &str, value: impl ToString) -> Self {
        Self::new(InputKind::Hidden, name, "").with_value(value)
    }

    /// Creates a hidden input with a new idempotency key, so that resubmitting the form has no
    /// further effect.
    pub fn new_idempotency_key() -> Self {
        Self::hidden("key", format!("console-{}", Uuid::new_v4()))
    }

    pub fn with_value(self, value: impl ToString) -> Self {
        Self { value: value.to_string(), ..self }
    }

    /// Sets a stored `value`, which `merge_concurrent_edits` checks for concurrent changes.
    pub fn with_stored_value(self, value: impl ToString) -> Self {
        Self { is_stored: true, ..self.with_value(value) }
    }

    /// For a stored value, returns the hidden input that records the form's initial value.
    pub fn to_initial_value(&self) -> Option<Self> {
        self.is_stored.then(|| Self::hidden(&format!("initial:{}", self.name), &self.value))
    }

    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    pub fn optional(self) -> Self {
        Self { is_required: false, ..self }
    }

    /// Replaces the default value with the one in `fields`, if there is one.
    pub fn with_submitted_value(mut self, fields: &Fields) -> Self {
        let mut submitted = fields.get_all(&self.name);
        match &mut self.kind {
            // Browsers omit an unchecked checkbox, so `step` shows that the form was submitted.
            InputKind::Checkbox { is_checked } if !fields.get_text("step").is_empty() => {
                *is_checked = submitted.any(|value| value == self.value);
            }
            InputKind::Checkbox { .. } => {}
            _ => self.value = submitted.next().map_or(self.value, str::to_owned),
        }
        drop(submitted);
        self
    }

    /// Converts the input to a hidden one. Returns `None` if it would submit no value.
    pub fn into_hidden(self) -> Option<Self> {
        let is_submitted =
            !matches!(self.kind, InputKind::Heading | InputKind::Checkbox { is_checked: false });
        is_submitted.then_some(Self { kind: InputKind::Hidden, ..self })
    }
}

/// Does a three-way merge of the stored values in `inputs`, the form's initial values and the
/// `submitted` values. An unedited field takes the stored value. A field that both sides changed
/// keeps the submitted value, and is described in the returned list of conflicts.
pub(crate) fn merge_concurrent_edits(
    inputs: &[Input],
    submitted: &Fields,
) -> (Fields, Vec<String>) {
    let (mut merged, mut conflicts) = (submitted.clone(), Vec::new());
    for input in inputs {
        let Some(initial_input) = input.to_initial_value() else { continue };
        let (stored, initial) = (input.value.as_str(), submitted.get_text(&initial_input.name));
        let entered = submitted.get_text(&input.name).trim();
        if entered == initial {
            merged.set(&input.name, stored);
        } else if stored != initial && stored != entered {
            conflicts.push(format!("{} to “{stored}”", input.label));
        }
        merged.set(&initial_input.name, stored);
    }
    (merged, conflicts)
}
