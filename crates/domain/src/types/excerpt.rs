//! Limits on how much of its input an error message quotes.

use std::fmt::Display;

const EXCERPT_CHARS: usize = 40;
/// This limit exceeds the length of any valid code, id or field path.
const MAX_NAME_CHARS: usize = 100;
/// This limit exceeds the length of any message that quotes no input.
const MAX_MESSAGE_CHARS: usize = 700;
/// The end of a message is kept, because it says what was expected or what to do.
const MESSAGE_TAIL_CHARS: usize = 400;

/// The start of a value, for quoting in an error.
pub fn get_excerpt(input: &str) -> String {
    elide(input, EXCERPT_CHARS, 0)
}

/// Returns `name` if it is short enough to be a real field, heading or element name, and otherwise
/// an excerpt.
pub fn shorten_name(name: &str) -> String {
    if exceeds(name, MAX_NAME_CHARS) { get_excerpt(name) } else { name.into() }
}

/// Limits the length of an error message. Libraries quote their input in backticks, so those spans
/// are shortened first.
pub fn shorten_message(message: impl Display) -> String {
    let message = message.to_string();
    if !exceeds(&message, MAX_NAME_CHARS) {
        return message;
    }
    let mut shortened = String::new();
    for (index, span) in message.split('`').enumerate() {
        shortened.extend((index > 0).then_some('`'));
        if index % 2 == 1 { shortened += &shorten_name(span) } else { shortened += span }
    }
    if exceeds(&shortened, MAX_MESSAGE_CHARS) {
        return elide(&shortened, MAX_NAME_CHARS, MESSAGE_TAIL_CHARS);
    }
    shortened
}

fn exceeds(text: &str, max_chars: usize) -> bool {
    text.len() > max_chars && text.chars().nth(max_chars).is_some()
}

/// Replaces all but the first `head_chars` and the last `tail_chars` with an ellipsis.
fn elide(text: &str, head_chars: usize, tail_chars: usize) -> String {
    let mut offsets = text.char_indices().map(|(offset, _)| offset);
    let Some(head_end) = offsets.nth(head_chars) else { return text.into() };
    let tail_start = offsets.rev().take(tail_chars).last().unwrap_or(text.len());
    format!("{}…{}", &text[..head_end], &text[tail_start..])
}

#[cfg(test)]
mod tests {
    use crate::types::DomainError;

    #[test]
    fn an_error_quotes_only_an_excerpt_of_its_input() {
        let input = "é ".repeat(100_000);
        let excerpt = "é ".repeat(20);
        let quoted =
            DomainError::invalid(&input, format!("unknown field `{input}`, expected `name`"));
        assert_eq!(
            quoted.to_string(),
            format!("{excerpt}…: unknown field `{excerpt}…`, expected `name`")
        );

        let unquoted = DomainError::invalid("name", format!("{input} is unknown")).to_string();
        assert!(unquoted.chars().count() < 520 && unquoted.ends_with(" is unknown"), "{unquoted}");
    }

    #[test]
    fn a_long_message_without_input_is_not_truncated() {
        let message = format!("expected one of {}", "`hold_seconds`, ".repeat(30));
        assert_eq!(
            DomainError::invalid("hotel", &message).to_string(),
            format!("hotel: {message}")
        );
    }
}
