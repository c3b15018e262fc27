//! Formats the API's responses as text.

use roomnight_domain::types::{Actor, Amount, Currency};
use serde_json::Value;

fn to_text(value: &Value) -> String {
    match value {
        // Text from guests must not contain terminal control characters.
        Value::String(text) => text.replace(char::is_control, " "),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn as_slice(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Formats a timestamp in UTC, to the second.
fn format_timestamp(instant: &Value) -> String {
    let instant = to_text(instant).parse::<jiff::Timestamp>();
    instant.map(|instant| instant.strftime("%F %T UTC").to_string()).unwrap_or_default()
}

/// Labelled lines of text about an object that has a currency.
struct TextTable {
    currency: Option<Currency>,
    lines: String,
}

impl TextTable {
    fn for_object(subject: &Value) -> Self {
        Self { currency: to_text(&subject["currency"]).parse().ok(), lines: String::new() }
    }

    fn format_amount(&self, amount: &Value) -> String {
        let amount = Amount(amount.as_i64().unwrap_or_default());
        self.currency.map_or_else(|| amount.to_string(), |currency| currency.format(amount))
    }

    fn add_line(&mut self, label: &str, parts: &[String]) {
        let parts: Vec<_> =
            parts.iter().map(String::as_str).filter(|part| !part.is_empty()).collect();
        if !parts.is_empty() {
            self.lines += &format!("{label:<13}{}\n", parts.join("  "));
        }
    }

    /// Adds a line for the first of `fields`, and for each other field that is not zero.
    fn add_amounts(&mut self, subject: &Value, fields: &[&str]) {
        for (index, field) in fields.iter().enumerate() {
            if subject[field].as_i64().is_some_and(|amount| index == 0 || amount != 0) {
                self.add_line(&field.replace('_', " "), &[self.format_amount(&subject[field])]);
            }
        }
    }

    fn add_stay(&mut self, subject: &Value) {
        let dates =
            format!("{} to {}", to_text(&subject["check_in"]), to_text(&subject["check_out"]));
        self.add_line("stay", &[to_text(&subject["hotel"]), dates]);
        for room in as_slice(&subject["rooms"]) {
            let selection = format!(
                "{}:{}:{}",
                to_text(&room["room_type"]),
                to_text(&room["rate_plan"]),
                room["adults"]
            );
            self.add_line(
                "room",
                &[
                    to_text(&room["id"]),
                    selection,
                    self.format_amount(&room["total"]),
                    to_text(&room["status"]),
                ],
            );
            for tier in
                as_slice(&room["cancellation"]).iter().filter(|_| room["status"] == "active")
            {
                self.add_line(
                    "",
                    &[format!(
                        "cancelling from {} costs {}",
                        format_timestamp(&tier["from"]),
                        self.format_amount(&tier["penalty"])
                    )],
                );
            }
        }
    }
}

pub fn format_quote(quote: &Value) -> String {
    let mut table = TextTable::for_object(quote);
    table.add_line(
        "quote",
        &[to_text(&quote["id"]), format!("until {}", format_timestamp(&quote["expires_at"]))],
    );
    table.add_stay(quote);
    for item in as_slice(&quote["items"]) {
        table.add_line(
            &to_text(&item["type"]),
            &[table.format_amount(&item["amount"]), to_text(&item["code"])],
        );
    }
    table.add_amounts(quote, &["total", "due_now", "due_at_hotel"]);
    table.add_amounts(&quote["change"], &["penalty", "refund"]);
    table.lines
}

pub fn format_booking(booking: &Value) -> String {
    let mut table = TextTable::for_object(booking);
    table.add_line(
        "booking",
        &[to_text(&booking["id"]), to_text(&booking["reference"]), to_text(&booking["status"])],
    );
    table.add_line(
        "guest",
        &[to_text(&booking["guest"]["name"]), to_text(&booking["guest"]["email"])],
    );
    table.add_line("held until", &[format_timestamp(&booking["hold_expires_at"])]);
    table.add_stay(booking);
    table.add_amounts(
        booking,
        &["total", "penalty", "credited", "paid", "refunded", "refund_due", "balance_due"],
    );
    for (label, list) in [("payment", "payments"), ("refund", "refunds")] {
        for item in as_slice(&booking[list]) {
            table.add_line(
                label,
                &[
                    to_text(&item["id"]),
                    table.format_amount(&item["amount"]),
                    to_text(&item["status"]),
                    to_text(&item["provider_id"]),
                ],
            );
        }
    }
    let operation = &booking["operation"];
    table.add_line(
        "operation",
        &[&operation["id"], &operation["type"], &operation["status"], &operation["error"]["code"]]
            .map(to_text),
    );
    table.add_line("guest goes to", &[to_text(&operation["next_action"]["redirect_url"])]);
    table.lines
}

pub fn format_cancellation(price: &Value) -> String {
    let mut table = TextTable::for_object(price);
    table.add_amounts(price, &["penalty", "refund", "balance_due"]);
    table.lines
}

pub fn format_history(history: &Value) -> String {
    let [summary, zone, notice] =
        ["summary", "time_zone", "notice"].map(|field| to_text(&history[field]));
    let mut lines = format!("{summary}\n\nTimes are the hotel's ({zone}).\n");
    // The timeline contains every event, in the same order as `events`.
    let mut events = as_slice(&history["events"]).iter();
    for entry in as_slice(&history["timeline"]) {
        let [time, kind, description, actor, detail] =
            ["local_time", "kind", "text", "actor", "detail"].map(|field| to_text(&entry[field]));
        let (time, mark) = match kind.as_str() {
            "step" => (time, "  "),
            "trouble" => (time, "! "),
            "waiting" => ("now".into(), ""),
            _ => (time, ""),
        };
        let principal = Some(to_text(&entry["principal"])).filter(|name| !name.is_empty());
        let actor = Actor { name: actor, principal };
        let actor = if actor.name.is_empty() { actor.name } else { format!("by {actor}") };
        let event = (kind == "event").then(|| events.next()).flatten();
        let code = event.map(|event| format!("[{}]", to_text(&event["type"]))).unwrap_or_default();
        let parts = [description, detail, actor, code].into_iter().filter(|part| !part.is_empty());
        lines += &format!("{time:<21}{mark}{}\n", parts.collect::<Vec<_>>().join("  "));
    }
    if !notice.is_empty() {
        lines += &format!("\n{notice}\n");
    }
    lines
}
