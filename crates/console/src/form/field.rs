//! One field of a form: how a JSON value is rendered, and how submitted text is parsed.

use roomnight_domain::types::{Amount, Currency, DomainError};
use serde_json::{Value, json};

use crate::{
    fields::{Fields, parse_amount_field},
    input::{Input, InputKind},
};

/// The values and labels of a `<select>` or of a group of checkboxes.
pub(crate) type Options = Vec<(String, String)>;

pub(crate) fn to_options(pairs: &[(&str, &str)]) -> Options {
    pairs.iter().map(|&(value, label)| (value.into(), label.into())).collect()
}

#[derive(Clone)]
pub(crate) enum FieldKind {
    Text,
    /// An ISO code, such as a country code. It is converted to uppercase.
    Uppercase,
    Paragraph,
    /// A list, with an item on each line.
    Lines,
    Integer,
    Number,
    Percent,
    Money(Currency),
    /// Money that may have a minus sign.
    SignedMoney(Currency),
    Date,
    Time,
    Checkbox,
    /// An optional boolean: yes, no or unchanged.
    OptionalBool,
    Select(Options),
    /// A list of the checked options.
    Checkboxes(Options),
}

#[derive(Clone)]
pub(crate) struct Field {
    /// The JSON path of the value, as in API errors: `cancellation[0].penalty.nights`.
    pub path: String,
    pub label: String,
    pub kind: FieldKind,
    pub hint: &'static str,
    pub is_required: bool,
}

impl FieldKind {
    pub fn field(self, path: impl Into<String>, label: impl Into<String>) -> Field {
        Field { path: path.into(), label: label.into(), kind: self, hint: "", is_required: false }
    }
}

impl Field {
    pub fn with_hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }

    pub fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    /// Returns one input or, for `Checkboxes`, a heading and a checkbox for each option.
    pub(super) fn build_inputs(&self, value: &Value) -> Vec<Input> {
        let checkbox = |label: &str, value: &str, is_checked| {
            Input::new(InputKind::Checkbox { is_checked }, &self.path, label).with_value(value)
        };
        let items = || value.as_array().into_iter().flatten();
        let (kind, text) = match &self.kind {
            FieldKind::Checkbox => {
                return vec![checkbox(&self.label, "true", *value == true).with_hint(self.hint)];
            }
            FieldKind::Checkboxes(options) => {
                let heading = Input::new(InputKind::Heading, "", &self.label);
                let is_selected = |option: &str| items().any(|item| *item == option);
                let checkboxes =
                    options.iter().map(|(it, label)| checkbox(label, it, is_selected(it)));
                return [heading].into_iter().chain(checkboxes).collect();
            }
            FieldKind::Money(currency) | FieldKind::SignedMoney(currency) => {
                let amount =
                    value.as_i64().map(|amount| currency.format_major_units(Amount(amount)));
                let label = format!("{} ({currency})", self.label);
                return vec![self.build_input(
                    InputKind::SingleLine("text"),
                    &label,
                    amount.unwrap_or_default(),
                )];
            }
            FieldKind::Lines => {
                (InputKind::TextArea, items().map(format_value).collect::<Vec<_>>().join("\n"))
            }
            FieldKind::Paragraph => (InputKind::TextArea, format_value(value)),
            FieldKind::Text | FieldKind::Uppercase | FieldKind::Number | FieldKind::Percent => {
                (InputKind::SingleLine("text"), format_value(value))
            }
            FieldKind::Integer => (InputKind::SingleLine("number"), format_value(value)),
            FieldKind::Date => (InputKind::SingleLine("date"), format_value(value)),
            FieldKind::Time => (InputKind::SingleLine("time"), format_value(value)),
            FieldKind::Select(options) => (InputKind::Select(options.clone()), format_value(value)),
            FieldKind::OptionalBool => {
                let choices =
                    to_options(&[("", "Leave as it is"), ("true", "Yes"), ("false", "No")]);
                (InputKind::Select(choices), format_value(value))
            }
        };
        vec![self.build_input(kind, &self.label, text)]
    }

    fn build_input(&self, kind: InputKind, label: &str, text: String) -> Input {
        let input = Input::new(kind, &self.path, label).with_value(text).with_hint(self.hint);
        Input { is_required: self.is_required, ..input }
    }

    /// Parses this field from `submitted`. Returns `Value::Null` if it is empty.
    pub(super) fn parse_value(&self, submitted: &Fields) -> Result<Value, DomainError> {
        let text = submitted.get_text(&self.path).trim();
        let reject = |message| DomainError::invalid(&self.path, message);
        let money = |text, currency| parse_amount_field(&self.path, text, currency);
        Ok(match self.kind {
            FieldKind::Checkbox => json!(!text.is_empty()),
            _ if text.is_empty() && self.is_required => return Err(reject("is required")),
            _ if text.is_empty() => Value::Null,
            FieldKind::OptionalBool => json!(text == "true"),
            FieldKind::Checkboxes(_) => submitted.get_all(&self.path).collect(),
            FieldKind::Lines => text.lines().map(str::trim).filter(|it| !it.is_empty()).collect(),
            FieldKind::Uppercase => json!(text.to_uppercase()),
            FieldKind::Paragraph => json!(text.replace("\r\n", "\n")),
            FieldKind::Integer => {
                json!(text.parse::<i64>().map_err(|_| reject("must be a whole number"))?)
            }
            FieldKind::Number => {
                let number = text.replace(',', ".").parse().ok().filter(|it: &f64| it.is_finite());
                json!(number.ok_or_else(|| reject("must be a number"))?)
            }
            FieldKind::Percent => json!(text.trim_end_matches(['%', ' ']).replace(',', ".")),
            FieldKind::Money(currency) => json!(money(text, currency)?),
            FieldKind::SignedMoney(currency) => json!(match text.strip_prefix('-') {
                Some(magnitude) => -money(magnitude, currency)?,
                None => money(text.trim_start_matches('+'), currency)?,
            }),
            FieldKind::Text | FieldKind::Date | FieldKind::Time | FieldKind::Select(_) => {
                json!(text)
            }
        })
    }
}

/// Formats `value` for an input. An enum variant with data, such as `{"days_before": 7}`, is
/// represented by its key.
fn format_value(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Object(choice) => choice.keys().next().cloned().unwrap_or_default(),
        other => other.to_string(),
    }
}
